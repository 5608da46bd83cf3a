"""A column's values as labels of rows, and labels joined into groups."""

from typing import Any

import numpy as np
import pandas as pd
from Orange.data import Variable
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..core.common.arrays import Bools, Ints
from .cells import Cells
from .matching.conversion import is_known
from .names import loosely


def coded(variable: Variable, cells: Cells) -> tuple[Ints, Any]:
    """Return each row's index among the column's distinct values, or -1 for a gap; and those."""
    column = cells.raw(variable)
    if not variable.is_string:
        column = np.asarray(column, dtype=float)
    codes, values = pd.factorize(np.where(is_known(variable, column), column, np.nan))
    return codes, [variable.values[int(c)] for c in values] if variable.is_discrete else values


def spelled_alike(variable: Variable, codes: Ints, values: Any) -> Ints:
    """Names that differ only in letter case or blanks are one group: merging is the safe side."""
    if variable.is_continuous:
        return codes
    merged = pd.factorize(np.array([loosely(str(value)) for value in values], dtype=object))[0]
    return np.append(merged, -1)[codes]


def joined(labellings: list[Ints]) -> Ints:
    """Put rows in one group if any labelling does, directly or through other rows."""
    rows = np.arange(len(labellings[0]))
    labellings = [labels for labels in labellings if np.bincount(labels).max() > 1]
    if len(labellings) < 2:
        return pd.factorize(labellings[0])[0] if labellings else rows
    # Each row is linked with the first row that has its label.
    firsts = []
    for labels in labellings:
        first = np.empty(labels.max() + 1, dtype=np.intp)
        first[labels[::-1]] = rows[::-1]
        firsts.append(first[labels])
    ends = np.tile(rows, len(firsts)), np.concatenate(firsts)
    links = sparse.coo_array((np.ones(len(ends[0]), dtype=bool), ends), shape=(len(rows),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1])[0]


def is_repeat(labels: Ints) -> Bools:
    """Per row: an earlier row has its label. The labels are numbered by their first rows."""
    return np.asarray(np.diff(np.maximum.accumulate(labels), prepend=-1) == 0)
