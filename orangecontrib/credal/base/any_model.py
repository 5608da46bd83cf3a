"""What can be asked of any classifier, ours or not, without knowing its type."""

import numpy as np
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ..data.matching import aligned
from ..data.matching.reader import Reader
from ..data.profile import Profile
from ..data.tables import copied

#: What a model may offer beside Orange's single answers. doc/scripting.md describes each.
OPTIONAL_METHODS = (
    *("predict_set", "probability_bounds", "probability_interval", "robustness", "with_caution"),
    *("explain", "explain_all", "points"),
)


def offers(model: object, method: str) -> bool:
    """Tell whether any model has one of `OPTIONAL_METHODS`. Nothing needs to know its type."""
    assert method in OPTIONAL_METHODS, method
    return callable(getattr(model, method, None))


def classes_of(model: Model) -> DiscreteVariable:
    own = model.domain.class_var
    if own is None or not own.is_discrete:
        raise ValueError("This model does not predict one categorical target. Use a classifier.")
    return own


def has_whole_points(model: Model) -> bool:
    """A total of whole points has its odds printed beside it, so no rule may recalibrate them."""
    return getattr(model, "_whole_points", None) is not None


def profile_of(model: Model) -> Profile | None:
    """Orange's own models have none, nor have ours that were saved by release 0.2 or earlier."""
    return getattr(model, "training_profile", None)


def new_profile(model: Model, rows: Table, group: str | None = None) -> Profile:
    """Return the profile of any model's training rows."""
    curves = model._curves() if hasattr(model, "_curves") else {}
    return Profile.of(rows, training_domain(model), inputs_of(model), curves, group)


def inputs_of(model: Model) -> list[Variable]:
    """Return the features, after its preprocessors, that any model's answers may depend on."""
    unused = set(getattr(model, "unused_features", ()))
    return [feature for feature in model.domain.attributes if feature.name not in unused]


def training_domain(model: Model) -> Domain:
    """Return the columns that any model was trained on, before its preprocessors."""
    original = getattr(model, "original_domain", None)
    return model.domain if original is None else original


def as_expected(model: Model, data: Table) -> Table:
    """Return the rows with no target, so that no class is lost, and with columns matched."""
    original, domain = training_domain(model), data.domain
    is_ready = list(map(id, domain.attributes)) == list(map(id, original.attributes))
    if is_ready or getattr(model, "matches_columns", False):
        unlabelled = Domain(domain.attributes, None, domain.metas)
        return copied(data, unlabelled, Y=np.empty((len(data), 0)))
    reader, features = Reader.of(data, original), model.domain.attributes
    holds = reader.plan.holds
    if features and not all(map(holds, original.attributes)) and all(map(holds, features)):
        return _preprocessed(model, reader)
    return aligned(data, original, original.attributes)


def _preprocessed(model: Model, reader: Reader) -> Table:
    """Return rows that have the model's own features under its very domain.

    Under any other, Orange would go back to the original columns and impute those that are gone.
    """
    domain, n_rows = model.domain, len(reader.table)
    metas = np.tile(np.array([v.Unknown for v in domain.metas], dtype=object), (n_rows, 1))
    X, Y = reader.matrix(domain.attributes), np.full(n_rows, np.nan)
    return copied(reader.table, domain, X=X, Y=Y, metas=metas)
