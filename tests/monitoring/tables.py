import pickle

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.credal.data.notices import collect
from tests.tables import changed

HEART = Table("heart_disease")
TRAIN, BATCH = HEART[::2], HEART[1::2]


def with_cells(data, name, values, rows=slice(None)):
    X = data.X.copy()
    X[rows, data.domain.index(name)] = values
    return changed(data, X=X)


def times(data, name, factor):
    return with_cells(data, name, data.get_column(name) * factor)


def respelled(data, name, values):
    """The table with other names for a column's values, as another file would have them."""
    own = [DiscreteVariable(name, values) if v.name == name else v for v in data.domain.attributes]
    return Table.from_numpy(Domain(own, data.domain.class_var), data.X, data.Y)


def without_outcomes(data, rows=slice(None)):
    Y = data.Y.copy()
    Y[rows] = np.nan
    return changed(data, Y=Y)


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


def quietly(call, *args, **options):
    with collect():
        return call(*args, **options)
