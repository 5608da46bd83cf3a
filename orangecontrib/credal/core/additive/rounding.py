"""Finds a special value or a jump again in a number that has been through a four-byte float.

99.9 comes back from such a column as 99.9000015, and 5.7 as 5.6999998.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from ..common.arrays import Floats
from ..common.round_numbers import magnitude, rounded
from .layout import Cells


def short(numbers: Floats) -> Floats:
    """Round to four-byte floats. Numbers that are too large or too small for those stay."""
    with np.errstate(over="ignore", under="ignore"):
        near = np.asarray(numbers).astype(np.float32).astype(float)
    return np.where(np.isinf(near) | (np.abs(near) < 1e-37), numbers, near)


def told_apart(marks: Floats, values: Floats) -> Floats:
    """Return the marks that share their four bytes with two distinct values, or with another mark.

    >>> told_apart(np.array([99.9, 99999999]), np.array([99.9000015, 99999999, 100000001]))
    array([99999999.])
    """
    is_shared = np.zeros(len(marks), dtype=bool)
    for numbers in (values, marks) if len(marks) else ():
        distinct, counts = np.unique(short(np.unique(numbers)), return_counts=True)
        is_shared |= np.isin(short(marks), distinct[counts > 1])
    return marks[is_shared]


def as_typed(values: Floats) -> Floats:
    """Return distinct numbers as the short decimals that they equal in four bytes, if any.

    A number that shares its four bytes with another stays, as it will be told from that one.

    >>> as_typed(np.array([0.7 - 0.4, 5.6999998, 6.1234567])).tolist()
    [0.3, 5.7, 6.1234567]
    """
    with np.errstate(over="ignore", invalid="ignore"):
        decimals = rounded(values, 5 - magnitude(np.abs(values)), np.rint)
    _, places, counts = np.unique(short(values), return_inverse=True, return_counts=True)
    return np.where((short(decimals) == short(values)) & (counts[places] == 1), decimals, values)


def snapped(cells: Cells, marks: Mapping[int, Floats]) -> Cells:
    """Return the cells with each column's marks restored. They are copied only if one changes."""
    result = cells
    for column, numbers in marks.items():
        is_sparse = sparse.issparse(cells)
        where = np.flatnonzero(cells.indices == column) if is_sparse else (slice(None), column)
        values = (cells.data if is_sparse else cells)[where]
        restored, shortened = values.astype(float), short(values)
        for number, near in zip(numbers, short(numbers), strict=True):
            restored[shortened == near] = number
        if not np.array_equal(restored, values, equal_nan=True):
            result = cells.astype(float) if result is cells else result
            (result.data if is_sparse else result)[where] = restored
    return result
