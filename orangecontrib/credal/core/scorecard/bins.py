"""Cuts a number into a fine grid, and groups the grid's intervals into several binnings.

The grid does not see the classes, so leaving a row out of the counts hides its class. A cut at a
jump does see them, and would flatter its table. So it needs far more evidence than luck gives.

A fixed grid would blur a sharp threshold, a risk in a far tail, or a code such as -9 for "not
asked". So each number is also split by its classes, again and again, either at a threshold or
around a single value. A split must pass a likelihood-ratio test at the level 0.001, with
Bonferroni's correction for all the splits that were tried. It is kept only if the twelfth of the
rows on either side passes the same test, which a gentle slope does not. A number gets about twelve
such cuts at most.

A narrow band inside the range is found only if it shifts the class shares of everything on one side
of it.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ..common.arrays import Bools, Floats, Ints
from ..common.progress import Progress
from ..counting.codes import Codes, column_of
from ..counting.slots import FIRST_VALUE

_GRID = 12
#: The grid's even steps span all but this share of the rows at each end.
_TAIL = 0.01
#: Bins with equal numbers of rows, and of equal width. Each has a table, and may join pairs.
_EQUAL_ROWS, _EQUAL_WIDTH = (2, 3, 6), 4
#: A jump is sought between about this many slices of the rows, and around this many common values.
_SLICES, _COMMON = 1000, 200
#: The chance that a number which says nothing gets a jump, at most; and about the most it gets.
_FALSE_JUMP, _MOST_JUMPS = 0.001, 12
#: A grid cut within this many cases of a jump gives way to it.
_NEAR = 5
#: Sums of weights that should be equal may not be. This keeps rounding from deciding a comparison.
_PAST_TIES = 1 + 1e-9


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
        return np.concatenate([self.bins, [-1, -1]])[column_of(codes, self.feature)]

    def merged(self, counts: Floats, axis: int = 0) -> Floats:
        """Add up counts whose `axis` runs over the feature's slots."""
        order, starts = _runs(self.slots.astype(np.int64, copy=False).tobytes())
        return np.add.reduceat(counts.take(order, axis), starts, axis)


@lru_cache(maxsize=512)
def _runs(slots: bytes) -> tuple[Ints, Ints]:
    """Return the order that brings equal slots together, and where each run starts.

    Every table of a fit asks for these, and few binnings differ.
    """
    numbers = np.frombuffer(slots, dtype=np.int64)
    order = np.argsort(numbers, kind="stable")
    return order, np.searchsorted(numbers[order], np.arange(numbers.max() + 1))


def number_cuts(
    effective: Floats, column: Floats, classes: Ints, weights: Floats | None, progress: Progress
) -> list[float]:
    """Return the cuts of the grid and of the jumps. `effective` has each class's number of cases.

    >>> number_cuts(np.ones(1), np.array([1, 2, 2, 5, np.nan]), np.zeros(5, int), None, print)
    [1.5, 3.5]
    """
    totals = np.bincount(classes, weights)
    if not (is_finite := np.isfinite(column)).all():
        column, classes = column[is_finite], classes[is_finite]
        weights = None if weights is None else weights[is_finite]
    values, places = np.unique(column, return_inverse=True)
    # Halves cannot overflow. Between neighbouring floats the cut must be the upper one.
    cuts = np.maximum(values[:-1] / 2 + values[1:] / 2, np.nextafter(values[:-1], np.inf))
    if len(values) <= _GRID:
        return list(cuts.tolist())
    progress(0.5)
    rows = np.bincount(places, weights)
    below = _shares_below(rows)
    is_end = _slice_ends(rows, below)
    slices, n_classes = np.append(0, is_end.cumsum()), len(effective)
    hits = np.bincount(slices[places] * n_classes + classes, weights, (slices[-1] + 1) * n_classes)
    steps = np.flatnonzero(is_end)[jumps(hits.reshape(-1, n_classes) / totals * effective)]
    grid = _grid(values, below, cuts)
    # A grid cut right beside a jump would leave an interval with next to no rows.
    between = np.abs(below[grid, None] - below[steps]) * effective.sum()
    is_near = (between.round(3) < _NEAR).any(axis=1)
    return list(cuts[np.union1d(grid[~is_near], steps)].tolist())


def _grid(values: Floats, below: Floats, cuts: Floats) -> Ints:
    """Choose a cut at each twelfth of the rows, and each twelfth of the range not near those."""
    by_rows = _nearest(below, np.arange(1, _GRID) / _GRID)
    low, high = values[np.searchsorted(below, [_TAIL, 1 - _TAIL])]
    step = high / _GRID - low / _GRID
    steps = np.arange(1, _GRID) / _GRID
    above = np.searchsorted(values, low * (1 - steps) + high * steps)
    by_width = np.clip(above - 1, 0, len(cuts) - 1)
    is_far = np.abs(cuts[by_width, None] / 2 - cuts[by_rows] / 2).min(axis=1) > step / 4
    return np.union1d(by_rows, by_width[is_far])


def _slice_ends(rows: Floats | Ints, below: Floats) -> Bools:
    """Return the cuts at which to seek a jump: closest in the tails, and around common values."""
    if len(rows) <= _SLICES:
        return np.ones(len(rows) - 1, dtype=bool)
    is_common = rows > np.partition(rows, -_COMMON)[-_COMMON] * _PAST_TIES
    is_end = is_common[:-1] | is_common[1:]
    is_end[_nearest(below, (1 - np.cos(np.linspace(0, np.pi, _SLICES))) / 2)] = True
    return is_end


def jumps(hits: Floats) -> Ints:
    """Return after which values the classes change abruptly, given values × classes of cases.

    The run of values that gains most is split, at a threshold or around one special value.
    """
    if len(hits) <= 2:  # the finest table has its one cut already
        return np.zeros(0, dtype=np.intp)
    # Twice a gain is about χ², so luck takes the best of 2·values splits this far only rarely.
    least = chdtri(hits.shape[1], _FALSE_JUMP / (2 * len(hits))) / 2
    runs = {(0, len(hits)): _best_split(hits)}
    while len(runs) <= _MOST_JUMPS and max(runs.values())[0] >= least:
        start, stop = max(runs, key=runs.__getitem__)
        edges = sorted({start, stop, *(start + end for end in runs.pop((start, stop))[1])})
        runs |= {(a, b): _best_split(hits[a:b]) for a, b in pairwise(edges)}

    # A slope is split too, but the grid serves it better. So the rows close by must show the jump.
    edges, below = [0, *sorted(stop for _, stop in runs)], np.append(0, hits.sum(axis=1).cumsum())
    reach = np.array([-1, 1]) * below[-1] / _GRID

    def local_gain(start: int, end: int, stop: int) -> float:
        first, last = np.searchsorted(below, (below[end] + reach) * _PAST_TIES).tolist()
        first, last = min(max(first, start), end - 1), min(max(last, end + 1), stop)
        return float(_gains(hits[first:end].sum(axis=0)[:, None], hits[first:last].sum(axis=0))[0])

    while (gains := list(map(local_gain, edges, edges[1:], edges[2:]))) and min(gains) < least:
        del edges[1 + gains.index(min(gains))]
    return np.array(edges[1:-1], dtype=np.intp) - 1


def _best_split(hits: Floats) -> tuple[float, tuple[int, int]]:
    """Return the most that the first values or a single one gain, and the ends of that part."""
    parts = np.hstack([hits.T.cumsum(axis=1), hits.T]).copy(order="C")
    gains = _gains(parts, hits.sum(axis=0))
    is_single, last = divmod(int(gains.argmax()), len(hits))
    return float(gains.max()), (last if is_single else 0, last + 1)


def _gains(parts: Floats, whole: Floats) -> Floats:
    """Return the log likelihood that each part, a column, gains with class shares of its own."""

    def n_log_n(counts: Floats) -> Floats:
        return counts * np.log(np.maximum(counts, 1e-300))

    def fit(counts: Floats) -> Floats:
        return n_log_n(counts).sum(axis=0) - n_log_n(counts.sum(axis=0))

    # Rounded, so that the order of the classes cannot break a tie.
    return (fit(parts) + fit(np.maximum(whole[:, None] - parts, 0)) - fit(whole)).round(5)


def coarse_binnings(feature: int, rows: Floats, cuts: Floats, steps: Ints) -> list[Binning]:
    """Return the distinct coarser binnings, given each interval's rows and those before a jump."""
    below = _shares_below(rows)
    places = np.round((cuts / 2 - cuts[0] / 2) / (cuts[-1] / 2 - cuts[0] / 2 or 1), 9)
    # The grid's outer cuts lie about one of its steps inside the range.
    even = (np.arange(1, _EQUAL_WIDTH) / _EQUAL_WIDTH * _GRID - 1) / (_GRID - 2)
    choices = [_nearest(below, np.arange(1, n) / n) for n in _EQUAL_ROWS if n < len(rows)]
    if len(rows) > _EQUAL_WIDTH:
        choices.append(_nearest(places, even))
    if 0 < len(steps) < len(cuts):
        choices.append(steps)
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
