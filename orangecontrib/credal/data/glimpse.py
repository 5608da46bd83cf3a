"""A first look at a table's features, which rules most of them out at little cost."""

from typing import Any

import numpy as np
from Orange.data import Table
from scipy import sparse

from ..core.common.arrays import Bools, Floats, Ints
from .tables import dense

_ROWS = 400


def some_rows(rows: Ints, most: int = _ROWS) -> Ints:
    """Return at most so many of the rows, in their order. The same rows give the same choice."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def filled_features(data: Table, fewest: float) -> Ints:
    """Return the features that may have so many cells other than 0: all, unless X is sparse."""
    if not sparse.issparse(data.X):
        return np.arange(data.X.shape[1])
    n_stored = np.bincount(sparse.csr_array(data.X).indices, minlength=data.X.shape[1])
    return np.flatnonzero(n_stored >= fewest)


def cells_at(X: Any, rows: Ints, columns: Ints) -> Floats:
    if sparse.issparse(X):
        return np.asarray(dense(sparse.csr_array(X)[rows][:, columns]), dtype=float)
    return np.asarray(X[rows[:, None], columns], dtype=float)


def are_whole(columns: Floats) -> Bools:
    is_whole = np.isfinite(columns) & (columns == np.floor(columns))
    return np.asarray((is_whole | np.isnan(columns)).all(axis=0))


def count_distinct(columns: Floats) -> Ints:
    """Per column: how many different numbers it has. A gap is none."""
    ordered = np.sort(columns, axis=0)
    return np.asarray((ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0]))
