"""Fayyad and Irani's supervised cuts, in time and memory that do not depend on the classes.

With L(n) = n·log n, a group of rows with class counts n_c has N·entropy = L(N) - Σ_c L(n_c).
Moving one row across a cut changes one n_c on each side, so a cumulative sum over the sorted rows
scores every cut of an interval.
"""

from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from ..common.arrays import Floats, Ints
from ..common.progress import Progress, no_progress

#: Costs this close, as a share of L(N), may differ by rounding alone.
_TIE = 1e-11


def mdl_cuts(
    column: Floats, classes: Ints, weights: Floats | None, progress: Progress = no_progress
) -> list[float]:
    """Return the cuts of a column that may hold gaps and infinities, in rising order.

    The total weight is taken for the sample size.

    >>> mdl_cuts(np.arange(20.0), np.arange(20) // 10, None)
    [9.5]
    """
    is_finite = np.isfinite(column)
    finite = column if is_finite.all() else column[is_finite]
    if not len(finite) or finite.min() == finite.max():
        return []
    if len(finite) < len(column):
        known = ~np.isnan(column)
        # An infinity belongs to the outermost interval; a cut halfway to it would be infinite.
        column, classes = np.clip(column[known], finite.min(), finite.max()), classes[known]
        weights = None if weights is None else weights[known]
    rows = _SortedRows(column, classes, weights)
    every = rows.counts(0, len(column))
    # An interval comes with the class counts of its rows, and of all rows before it.
    cuts, intervals, n_settled = [], [(0, len(column), every, np.zeros_like(every))], 0
    while intervals:
        progress(n_settled / len(column))
        start, stop, within, before = intervals.pop()
        if (split := rows.best_split(start, stop, within, before)) is None:
            n_settled += stop - start
        else:
            middle, left, right = split.middle, split.left.counts, split.right.counts
            cuts.append(float(rows.values[middle - 1] + rows.values[middle]) / 2)
            intervals += [(start, middle, left, before), (middle, stop, right, before + left)]
    return sorted(set(cuts))


class _ClassMix:
    """Some rows' total weight, number of classes, and class entropy in bits."""

    def __init__(self, counts: Floats) -> None:
        self.counts, present = counts, counts[counts > 0].tolist()
        self.size, self.n_classes, self.entropy = float(counts.sum()), len(present), 0.0
        for share in (count / self.size for count in present):
            self.entropy -= share * log(share) / log(2)


class _Split(NamedTuple):
    middle: int
    whole: _ClassMix
    left: _ClassMix
    right: _ClassMix

    @property
    def entropy(self) -> float:
        return sum(side.entropy * side.size / self.whole.size for side in (self.left, self.right))

    def pays(self) -> bool:
        """Test gain > [log2(N - 1) + log2(3^k - 2) - k·H + k_1·H_1 + k_2·H_2] / N."""
        whole, n = self.whole, self.whole.size
        sides = sum(side.n_classes * side.entropy for side in (self.left, self.right))
        cost = log(3**whole.n_classes - 2, 2) - whole.n_classes * whole.entropy + sides
        return n > 1 and whole.entropy - self.entropy > (log(n - 1, 2) + cost) / n


class _SortedRows:
    def __init__(self, column: Floats, classes: Ints, weights: Floats | None) -> None:
        order = np.argsort(column)
        self.values, self._classes = column[order], classes.astype(np.int16)[order]
        self._n_classes = int(classes.max()) + 1
        self._weights = None if weights is None else weights[order]
        self._is_step = self.values[1:] > self.values[:-1]
        if self._weights is None:
            self._table = xlogy(counts := np.arange(len(column) + 1.0), counts)
            self._rises = np.diff(self._table)

        # The weight of the earlier rows in each row's class, as a whole number if it is a count.
        by_class = np.argsort(self._classes, kind="stable")
        sizes = self.counts(0, len(column))
        own = np.ones(len(column), int) if self._weights is None else self._weights[by_class]
        self._earlier: np.ndarray = np.empty_like(own)
        self._earlier[by_class] = (
            own.cumsum() - own - (sizes.cumsum() - sizes)[self._classes[by_class]]
        )

    def counts(self, start: int, stop: int) -> np.ndarray:
        weights = None if self._weights is None else self._weights[start:stop]
        return np.bincount(self._classes[start:stop], weights, self._n_classes)

    def best_split(
        self, start: int, stop: int, whole: np.ndarray, passed: np.ndarray
    ) -> _Split | None:
        """Return the interval's best split, or None if it does not pay."""
        is_step = self._is_step[start : stop - 1]
        if np.count_nonzero(whole) < 2 or not is_step.any():
            return None
        costs = np.where(is_step, self._costs(start, stop, whole, passed), np.inf)
        slack = _TIE * (1 + abs(xlogy(whole.sum(), whole.sum())))
        # Near ties are scored again term by term, so that the choice is that of Orange's MDL.
        middles = (start + 1 + np.flatnonzero(costs <= costs.min() + slack)[:8]).tolist()
        group = _ClassMix(whole)
        splits = [
            _Split(m, group, _ClassMix(self.counts(start, m)), _ClassMix(self.counts(m, stop)))
            for m in middles
        ]
        best = min(splits, key=lambda split: split.entropy)
        return best if best.pays() else None

    def _costs(self, start: int, stop: int, whole: np.ndarray, passed: np.ndarray) -> Floats:
        """Return both sides' N·entropy, less a constant, for a cut after each row but the last."""
        classes = self._classes[start : stop - 1].astype(np.intp)
        before = self._earlier[start : stop - 1] - passed[classes]
        if self._weights is None:
            n, after = stop - start, (whole - 1)[classes] - before
            sides = self._table[1:n] + self._table[n - 1 : 0 : -1]
            return sides - np.cumsum(self._rises[before] - self._rises[after])
        own = self._weights[start : stop - 1]
        after, left = whole[classes] - before - own, own.cumsum()
        change = _n_log_n(before + own) - _n_log_n(before) + _n_log_n(after) - _n_log_n(after + own)
        return _n_log_n(left) + _n_log_n(whole.sum() - left) - np.cumsum(change)


def _n_log_n(weights: Floats) -> Floats:
    weights = np.maximum(weights, 0)  # a difference of sums may round below 0
    return xlogy(weights, weights)
