"""What the best naive Bayes model gains when the test row counts w times in a class.

With k the count of the row's value and d the feature's total, in one class:

    u(w) = log(n + w) + Σ_j log (k_j + w) / (d_j + w)          the row's log joint
    g(w) = max over models of  log P(training data) + w·u,  less its value at w = 0

g is a sum over features, so for a fixed w it is a table look-up. NonMAR gaps leave each k in a
range. g' = u + 1 rises with k, so g(w) rises with k for w > 0, and falls for w < 0.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlog1py, xlogy

from ..common.arrays import MAR, Floats, Ints, distinct_rows
from ..counting.codes import Codes, SparseCodes
from ..counting.counts import Counts
from ..counting.lookups import OneHot, tally
from ..counting.slots import FIRST_VALUE, MAR_SLOT, NON_MAR_SLOT, VALUES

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
    """Look-up tables of g and u, made on demand.

    Each k is the least that the nonMAR gaps allow or, with `most`, the greatest.
    """

    def __init__(self, counts: Counts, *, most: bool = False) -> None:
        self.slots = slots = counts.slots
        self._n = np.maximum(counts.per_class, _TINY)
        hits, totals = counts.table.copy(), np.empty(counts.table.shape)
        for feature in range(len(slots)):
            part = slots.view(hits, feature)[0]
            slots.view(totals, feature)[0] = part[VALUES].sum(axis=0) + part[NON_MAR_SLOT]
            if most:
                part[VALUES] += part[NON_MAR_SLOT]
            part[NON_MAR_SLOT] = part[VALUES].max(axis=0) if most else part[VALUES].min(axis=0)
            part[MAR_SLOT] = np.inf
        #: k as slots × classes, and infinite for a MAR gap.
        self._depth = np.maximum(hits, _TINY)
        self._hits = np.where(hits >= totals, _NEUTRAL, self._depth)
        self._totals = np.where(hits >= totals, _NEUTRAL, totals)
        # Features with the same totals, which is all of them on complete data, share their logs.
        firsts = slots.of(np.zeros((1, len(slots)), dtype=np.int32))[0]
        distinct, group = distinct_rows(totals[firsts])
        self._group_totals = np.maximum(totals[firsts[distinct]], _TINY)
        #: Per slot. A MAR gap has no total, and is in the group after the last.
        self._group = np.repeat(group, slots.cardinalities + FIRST_VALUE)
        self._group[np.isinf(hits[:, 0])] = len(distinct)
        self._log_factors: dict[float, Floats] = {}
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
        return one_hot @ self.log_factors(w) + np.log(self._n + w)

    def log_factors(self, w: float) -> Floats:
        """Return u(w)'s terms per slot and class."""
        if w not in self._log_factors:
            self._log_factors[w] = np.log((self._hits + w) / (self._totals + w))
        return self._log_factors[w]

    def hits(self, slots: Ints, classes: Ints) -> Floats:
        """Return k. A MAR gap's is large, so that it limits no weight."""
        return np.minimum(self._depth[slots, classes], _NEUTRAL)

    def totals(self, one_hot: OneHot) -> tuple[Floats, Ints]:
        """Return the distinct d as rows × groups × classes, and how many features have each."""
        times = tally(one_hot, self._group, len(self._group_totals) + 1)[:, :-1]
        return np.where(times[..., None] > 0, self._group_totals, _NEUTRAL), times

    @cached_property
    def _slopes(self) -> Floats:
        # A factor that is 1 stays so only until the weight reaches -k, which counts as steep.
        return np.where(self._depth < 1, 1 / self._depth, 1 / self._hits - 1 / self._totals)

    def slopes(self, one_hot: OneHot) -> Floats:
        """Return u'(0) as rows × classes."""
        return one_hot @ self._slopes + 1 / self._n

    def of_rows(self, codes: Codes) -> RowCounts:
        one_hot = self.slots.one_hot(codes)
        if isinstance(codes, SparseCodes) or codes.shape[1] >= _WIDE:
            hits, powers = self._equal_hits_merged(one_hot)
        else:
            hits, powers = self._depth[self.slots.of(codes)], 1.0 * (codes != MAR)
        totals, times = self.totals(one_hot)
        classes = np.broadcast_to(self._n, (len(codes), 1, len(self._n)))
        counts = np.hstack([classes, np.minimum(hits, _NEUTRAL), totals]).swapaxes(1, 2)
        return RowCounts(
            np.ascontiguousarray(counts),
            np.column_stack([np.ones(len(codes)), powers, -times]),
            self.log_joint(one_hot, 0),
            np.minimum(hits.min(axis=1, initial=np.inf), self._n),
        )

    @cached_property
    def _levels(self) -> list[tuple[Floats, Ints]]:
        """Each class's distinct k in rising order, and every slot's place among them."""
        return [np.unique(column, return_inverse=True) for column in self._depth.T]

    @property
    def most_merged(self) -> int:
        """How many numbers a row's merged counts may take in one class."""
        n_levels = [len(values) for values, _ in self._levels]
        return max(min(sum(n_levels), len(self.slots)), *n_levels) + len(self._group_totals)

    def _equal_hits_merged(self, one_hot: OneHot) -> tuple[Floats, Floats]:
        """Return fewer k as rows × runs × classes, and how many features each run stands for.

        A class's product does not depend on the order of its k, so each class sorts its own, by
        counting. A run ends wherever any class steps up. Gaps, whose k is infinite, come last and
        stand for none. Places are counted through all rows, as if they were laid end to end.
        """
        ends, levels = [], []
        for values, places in self._levels:
            times = tally(one_hot, places, len(values)).ravel()
            used = np.flatnonzero(times)
            ends.append(times[used].cumsum())
            levels.append(values[used % len(values)])
        run_ends = np.sort(np.concatenate(ends), kind="stable")  # which merges sorted parts
        run_ends = run_ends[np.diff(run_ends, prepend=0) > 0]
        row = (run_ends - 1) // len(self.slots)
        run = np.arange(len(row)) - np.searchsorted(row, row)
        merged = np.full((one_hot.shape[0], run.max(initial=0) + 1, len(ends)), np.inf)
        for c, (own_ends, own_levels) in enumerate(zip(ends, levels, strict=True)):
            merged[row, run, c] = own_levels[np.searchsorted(own_ends, run_ends)]
        lengths = np.zeros(merged.shape[:2])
        lengths[row, run] = np.diff(run_ends, prepend=0)
        return merged, lengths * np.isfinite(merged[..., 0])


class GainRange(NamedTuple):
    """The gains at both ends of every k. For rows with no nonMAR gap in play they are the same."""

    fewest: Gains
    most: Gains

    def gain(self, one_hot: OneHot, w: float) -> Floats:
        """Return the greatest g(w) of any filling, as rows × classes."""
        return (self.most if w > 0 else self.fewest).gain(one_hot, w)
