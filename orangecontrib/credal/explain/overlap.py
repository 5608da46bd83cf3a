"""Whether a model is being scored on the rows that it was trained on."""

import numpy as np
from Orange.base import Model
from Orange.data import Table
from scipy import sparse

from ..data.classes import true_classes
from ..data.notices import collect


def count_training_rows(model: Model, data: Table) -> int:
    """Return how many rows are known to be training rows. A saved model does not know its own."""
    training = getattr(model, "original_data", None)
    if not isinstance(training, Table):
        return 0
    if _have_equal_cells(training, data):  # one file, read twice
        return len(data)
    shared, there, here = np.intersect1d(training.ids, data.ids, return_indices=True)
    with collect():
        class_var = model.domain.class_var
        then, now = true_classes(class_var, training)[there], true_classes(class_var, data)[here]
    # A pickled table brings ids from another session, which may match by chance.
    if ((then != now) & (then >= 0) & (now >= 0)).any():
        return 0
    return int(np.isin(data.ids, shared).sum())


def _have_equal_cells(first: Table, second: Table) -> bool:
    if sparse.issparse(first.X) or sparse.issparse(second.X) or not first.X.size:
        return False
    pairs = (first.X, second.X), (first.Y, second.Y)
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)
