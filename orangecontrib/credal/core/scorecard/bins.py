"""Cuts a number into a fine grid, and groups the grid's intervals into several binnings.

Nothing here sees the classes, so leaving a row out of the counts hides its class completely.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats, Ints
from ..counting.codes import Codes, column_of
from ..counting.slots import FIRST_VALUE

_GRID = 12
#: The grid's even steps span all but this share of the rows at each end.
_TAIL = 0.01
#: Bins with equal numbers of rows, and of equal width. Each has a table, and may join pairs.
_EQUAL_ROWS, _EQUAL_WIDTH = (2, 3, 6), 4


class Binning(NamedTuple):
    """A feature's values in groups. A categorical feature has one, with a bin per value."""

    feature: int
    #: The bin of each of the feature's values.
    bins: Ints

    @property
    def size(self) -> int:
        return int(self.bins.max()) + 1

    @property
    def slots(self) -> Ints:
        """The binning's slot for each of the feature's. The two kinds of gap keep theirs."""
        return np.concatenate([np.arange(FIRST_VALUE), self.bins + FIRST_VALUE])

    def of(self, codes: Codes) -> Ints:
        """Return each row's bin, or -1 for a gap of either kind."""
        return np.append(self.bins, [-1, -1])[column_of(codes, self.feature)]

    def merged(self, counts: Floats, axis: int = 0) -> Floats:
        """Add up counts whose `axis` runs over the feature's slots."""
        slots = self.slots
        order = np.argsort(slots, kind="stable")
        starts = np.searchsorted(slots[order], np.arange(self.size + FIRST_VALUE))
        return np.add.reduceat(counts.take(order, axis), starts, axis)


def grid_cuts(column: Floats, weights: Floats | None) -> list[float]:
    """Cut at each twelfth of the rows, and at each twelfth of the range that is not near those.

    >>> grid_cuts(np.array([1, 2, 2, 5, np.nan]), None)
    [1.5, 3.5]
    """
    is_finite = np.isfinite(column)
    if weights is None:
        values, rows = np.unique(column[is_finite], return_counts=True)
    else:
        values, places = np.unique(column[is_finite], return_inverse=True)
        rows = np.bincount(places, weights[is_finite])
    # Halves cannot overflow. Between neighbouring floats the cut must be the upper one.
    cuts = np.maximum(values[:-1] / 2 + values[1:] / 2, np.nextafter(values[:-1], np.inf))
    if len(values) <= _GRID:
        return list(cuts.tolist())
    below = _shares_below(rows)
    by_rows = cuts[_nearest(below, np.arange(1, _GRID) / _GRID)]
    low, high = values[np.searchsorted(below, [_TAIL, 1 - _TAIL])]
    step = high / _GRID - low / _GRID
    steps = np.arange(1, _GRID) / _GRID
    above = np.searchsorted(values, low * (1 - steps) + high * steps)
    by_width = cuts[np.clip(above - 1, 0, len(cuts) - 1)]
    is_far = np.abs(by_width[:, None] / 2 - by_rows / 2).min(axis=1) > step / 4
    return list(np.union1d(by_rows, by_width[is_far]).tolist())


def coarse_binnings(feature: int, rows: Floats, cuts: Floats) -> list[Binning]:
    """Return the distinct binnings that are coarser than the grid, given each interval's rows."""
    below = _shares_below(rows)
    places = np.round((cuts / 2 - cuts[0] / 2) / (cuts[-1] / 2 - cuts[0] / 2 or 1), 9)
    # The grid's outer cuts lie about one of its steps inside the range.
    even = (np.arange(1, _EQUAL_WIDTH) / _EQUAL_WIDTH * _GRID - 1) / (_GRID - 2)
    choices = [_nearest(below, np.arange(1, n) / n) for n in _EQUAL_ROWS if n < len(rows)]
    if len(rows) > _EQUAL_WIDTH:
        choices.append(_nearest(places, even))
    return [
        Binning(feature, np.searchsorted(chosen, np.arange(len(rows))))
        for chosen in dict.fromkeys(tuple(choice.tolist()) for choice in choices)
    ]


def _shares_below(rows: Floats | Ints) -> Floats:
    """Return the share of the rows below each cut, without the noise that would break ties."""
    return np.round(rows.cumsum()[:-1] / rows.sum(), 9)


def _nearest(rising: Floats, targets: Floats) -> Ints:
    """Return the distinct places of the entries nearest to the targets. A tie takes the lower."""
    return np.unique(np.searchsorted((rising[:-1] + rising[1:]) / 2 + 1e-8, targets))
