"""What the best naive Bayes model gains when the test row counts w times in a class.

With k the count of the row's value and d the feature's total, in one class:

    u(w) = log(n + w) + Σ_j log (k_j + w) / (d_j + w)          the row's log joint
    g(w) = max over models of  log P(training data) + w·u,  less its value at w = 0

g is a sum over features, so for a fixed w it is a table look-up.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlog1py, xlogy

from ..common.arrays import Bools, Floats, Ints, distinct_rows
from ..counting.counts import Counts
from ..counting.lookups import OneHot
from ..counting.slots import FIRST_VALUE, VALUES

#: Stands for a zero count. Likelihoods are continuous in the counts, and logs stay finite.
_TINY = 1e-30
#: Stands for k and d where they are equal, or the feature is missing: the factor is then 1.
_NEUTRAL = 1e15
#: Stands for the gain of a negative weight that the counts cannot bear, which has no bound.
_UNBOUNDED = 1e9
#: From this many features on, many k are equal, and EM takes the log of each only once.
_WIDE = 500


class RowCounts(NamedTuple):
    """The counts in u, for some rows."""

    #: rows × classes × (n, every k, every distinct d)
    counts: Floats
    #: rows × counts: how often each count's log is added, or subtracted.
    powers: Floats
    #: u(0)
    plain: Floats
    #: The least k: a class's weight cannot go below its negative.
    depth: Floats


def _gain(count: Floats, w: float) -> Floats:
    """Return (count + w)·log(count + w) - count·log(count), accurately for large counts."""
    with np.errstate(invalid="ignore"):
        return xlog1py(count, w / count) + xlogy(w, count + w)


class Gains:
    """Look-up tables of g and u, made on demand."""

    def __init__(self, counts: Counts) -> None:
        self.slots = slots = counts.slots
        self._n = np.maximum(counts.per_class, _TINY)
        hits, totals = counts.table.copy(), np.empty(counts.table.shape)
        for feature in range(len(slots)):
            own = slots.view(hits, feature)[0]
            slots.view(totals, feature)[0] = own[VALUES].sum(axis=0)
            own[:FIRST_VALUE] = np.inf
        self._depth = np.maximum(hits, _TINY)
        self._hits = np.where(hits >= totals, _NEUTRAL, self._depth)
        self._totals = np.where(hits >= totals, _NEUTRAL, totals)
        # Features with the same totals, which is all of them on complete data, share their logs.
        firsts = slots.of(np.zeros((1, len(slots)), dtype=np.int32))[0]
        distinct, self._group = distinct_rows(totals[firsts])
        self._group_totals = np.maximum(totals[firsts[distinct]], _TINY)
        self._tables: dict[float, tuple[Floats, Floats]] = {}

    def terms(self, w: float) -> tuple[Floats, Floats]:
        """Return g(w)'s terms: per slot and class, and per class."""
        if w not in self._tables:
            table = np.where(
                self._depth + w > 0, _gain(self._hits, w) - _gain(self._totals, w), _UNBOUNDED
            )
            self._tables[w] = table, np.where(self._n + w > 0, _gain(self._n, w), _UNBOUNDED)
        return self._tables[w]

    def gain(self, one_hot: OneHot, w: float) -> Floats:
        """Return g(w) as rows × classes."""
        if w == 0:
            return np.zeros((one_hot.shape[0], len(self._n)))
        table, class_terms = self.terms(w)
        return one_hot @ table + class_terms

    def log_joint(self, one_hot: OneHot, w: float) -> Floats:
        """Return u(w) as rows × classes."""
        return one_hot @ np.log((self._hits + w) / (self._totals + w)) + np.log(self._n + w)

    @cached_property
    def _slopes(self) -> Floats:
        # A factor that is 1 stays so only until the weight reaches -k, which counts as steep.
        return np.where(self._depth < 1, 1 / self._depth, 1 / self._hits - 1 / self._totals)

    def slopes(self, one_hot: OneHot) -> Floats:
        """Return u'(0) as rows × classes."""
        return one_hot @ self._slopes + 1 / self._n

    def of_rows(self, codes: Ints) -> RowCounts:
        hits = self._depth[self.slots.of(codes)]
        is_known = codes >= 0
        powers: Floats | Bools = is_known
        times = is_known @ np.eye(len(self._group_totals))[self._group]
        totals = np.where(times[..., None] > 0, self._group_totals, _NEUTRAL)
        classes = np.broadcast_to(self._n, (len(codes), 1, len(self._n)))
        if codes.shape[1] >= _WIDE:
            hits, powers = _equal_hits_merged(hits)
        counts = np.hstack([classes, np.minimum(hits, _NEUTRAL), totals]).swapaxes(1, 2)
        return RowCounts(
            np.ascontiguousarray(counts),
            np.column_stack([np.ones(len(codes)), powers, -times]),
            self.log_joint(self.slots.one_hot(codes), 0),
            np.minimum(hits.min(axis=1, initial=np.inf), self._n),
        )


def _equal_hits_merged(hits: Floats) -> tuple[Floats, Floats]:
    """Return fewer k as rows × runs × classes, and how many features each run stands for.

    A class's product does not depend on the order of its k, so each class sorts its own. A run
    ends wherever any class steps up. Gaps, whose k is infinite, come last and stand for none.
    """
    rising = np.sort(np.ascontiguousarray(hits.swapaxes(1, 2)))
    is_first = np.ones(hits.shape[:2], dtype=bool)
    is_first[:, 1:] = (rising[..., 1:] != rising[..., :-1]).any(axis=1)
    run = is_first.cumsum(axis=1) - 1
    row, start = np.nonzero(is_first)
    merged = np.full((len(hits), run.max() + 1, hits.shape[2]), np.inf)
    lengths = np.zeros(merged.shape[:2])
    merged[row, run[row, start]] = rising[row, :, start]
    lengths[row, run[row, start]] = np.diff(row * hits.shape[1] + start, append=is_first.size)
    return merged, lengths * np.isfinite(merged[..., 0])
