"""Edits tables with the code of Orange's own widgets, and gathers what a model says."""

import pickle
import re

import numpy as np
from Orange.data import Domain, Table
from Orange.widgets.data import oweditdomain as edit_domain
from Orange.widgets.data import owfeatureconstructor as constructor

from orangecontrib.credal import predict_set
from orangecontrib.credal.data.notices import collect

IRIS, HEART, ZOO = Table("iris"), Table("heart_disease"), Table("zoo")


def loaded(thing):
    return pickle.loads(pickle.dumps(thing))


def from_file(data, folder):
    data.save(path := str(folder / "saved.tab"))
    return Table(path)


def replaced(data, name, variable):
    """Compute `variable` in the place of a column."""
    parts = data.domain.attributes, data.domain.class_vars, data.domain.metas
    return data.transform(Domain(*([variable if v.name == name else v for v in p] for p in parts)))


def edited(data, name, *changes):
    """Apply Edit Domain's changes to one column."""
    variable = edit_domain.apply_transform(data.domain[name], data, list(changes))
    return replaced(data, name, variable)


def relabelled(data, name, labels):
    pairs = [(value, labels.get(value, value)) for value in data.domain[name].values]
    return edited(data, name, edit_domain.CategoriesMapping(pairs))


def unlinked(data):
    """The same cells with no recipes, as a file would hold them."""
    parts = data.domain.attributes, data.domain.class_vars, data.domain.metas
    domain = Domain(*([v.copy(compute_value=None) for v in part] for part in parts))
    return Table.from_numpy(domain, data.X, data.Y, data.metas)


def formula(data, name, expression, categorical=False):
    """Return the variable that Formula makes."""
    if categorical:
        descriptor = constructor.DiscreteDescriptor(name, expression, (), False, False)
    else:
        descriptor = constructor.ContinuousDescriptor(name, expression, 3, False)
    return constructor.construct_variables([descriptor], data)[0]


def with_features(data, features):
    features = [data.domain[v] if isinstance(v, str) else v for v in features]
    return data.transform(Domain(features, data.domain.class_vars, data.domain.metas))


def without(data, *names):
    return with_features(data, [v for v in data.domain.attributes if v.name not in names])


def said(model, data):
    """Return the answers by class name, and all the notices as one text."""
    with collect() as notices:
        sets = predict_set(model, data, bounds=True)
    order = np.argsort(sets.class_var.values)
    labels = [sorted(names) for names in sets.labels()]
    return (labels, sets.bounds[1][:, order].round(7).tolist()), " ".join(notices)


def answers(model, data, has_unfamiliar_rows=False):
    """Return the answers for a table that must need no notice about its columns."""
    result, notices = said(model, data)
    about_rows = r"[\w ]+ unlike the training data, and .* their units\."
    is_checked = hasattr(model, "predict_set")  # Orange's own models keep no profile
    assert re.fullmatch(about_rows if has_unfamiliar_rows and is_checked else "", notices), notices
    return result
