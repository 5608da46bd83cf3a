"""Finds a special value or a jump again in a number that has been through a four-byte float.

99.9 comes back from such a column as 99.9000015, and 5.7 as 5.6999998.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from ..common.arrays import Floats
from .layout import Cells


def short(numbers: Floats) -> Floats:
    """Round to four-byte floats. Numbers that are too large or too small for those stay."""
    with np.errstate(over="ignore", under="ignore"):
        rounded = np.asarray(numbers).astype(np.float32).astype(float)
    return np.where(np.isinf(rounded) | (np.abs(rounded) < 1e-37), numbers, rounded)


def told_apart(marks: Floats, values: Floats) -> Floats:
    """Return the marks that share their four bytes with two distinct values, or with another mark.

    >>> told_apart(np.array([99.9, 99999999]), np.array([99.9000015, 99999999, 100000001]))
    array([99999999.])
    """
    is_shared = np.zeros(len(marks), dtype=bool)
    for numbers in (values, marks) if len(marks) else ():
        rounded, counts = np.unique(short(np.unique(numbers)), return_counts=True)
        is_shared |= np.isin(short(marks), rounded[counts > 1])
    return marks[is_shared]


def snapped(cells: Cells, marks: Mapping[int, Floats]) -> Cells:
    """Return the cells with each column's marks restored. They are copied only if one changes."""
    result = cells
    for column, numbers in marks.items():
        is_sparse = sparse.issparse(cells)
        where = np.flatnonzero(cells.indices == column) if is_sparse else (slice(None), column)
        values = (cells.data if is_sparse else cells)[where]
        restored, rounded = values.astype(float), short(values)
        for number, near in zip(numbers, short(numbers), strict=True):
            restored[rounded == near] = number
        if not np.array_equal(restored, values, equal_nan=True):
            result = cells.astype(float) if result is cells else result
            (result.data if is_sparse else result)[where] = restored
    return result
