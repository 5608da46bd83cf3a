"""Finds the independent cases among the rows, and samples them by content, never by their order.

Rows that are equal in features and class are taken for copies in two situations:

- The counts of ten or more distinct rows, in the table or in one class, have a common factor.
- With independent features, fewer than one such row would be expected, and as many as were seen
  have a probability below 0.001. Their features must not also occur with another class, and the
  table must have at least ten distinct rows.

A case is left out whole when the weights are fitted. The counts are divided by Σw² / Σw over the
cases, so that they add up to Kish's effective sample size. Explanations still show the counts
undivided. Outside the counts, no case stands for more than four times the median number of copies
in its class.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc

from ..common.arrays import Bools, Floats, Ints
from ..common.progress import Progress
from ..common.repeats import ENOUGH_ROWS, are_counts, members, without_common_factor
from ..counting.codes import as_mar
from ..counting.counts import Sample
from .bins import Binning

N_FOLDS = 5
#: Equal rows are copies of one case if they have less than this chance of being equal by luck.
_UNLIKELY = 0.001
#: Outside the counts, no case has more than this many times its class's median number of copies.
_MOST_COPIES = 4

#: Yields the features' columns as they were before any cut, anew at each call.
Columns: TypeAlias = Callable[[], Iterator[Floats]]


class Drawn(NamedTuple):
    """The rows that the pairs and the weights are learned from, weighed in cases."""

    sample: Sample
    folds: Ints
    #: What to take from the counts to leave each row's case out.
    units: Floats


class Cases(NamedTuple):
    """The independent observations. One may be a row, a row with its copies, or 1 of a count."""

    #: Per row: what its case weighs, or each of its cases.
    units: Floats
    #: Per row: the share of its weight that pairs and weights are fitted to. Mostly 1.
    kept: Floats
    #: Per class: Kish's effective number of cases, (Σw)² / Σw².
    effective: Floats
    #: The weight that is worth one case, Σw² / Σw.
    weight: float


def find_cases(columns: Columns, classes: Ints, weights: Floats, progress: Progress) -> Cases:
    """Whole weights are numbers of equal rows. With any others, each row was seen once."""
    times = weights if are_counts(weights) else np.ones(len(weights))
    keys = np.zeros(len(classes), dtype=np.uint64)
    for column in columns():
        progress(0)
        # Adding 0 turns -0 into 0, and a gap may come with any of many patterns of bits.
        keys = _mixed(keys ^ np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64))
    order = np.lexsort((classes, keys))
    is_new = np.append(True, np.diff(keys[order]) != 0)
    starts = np.flatnonzero(is_new | np.append(True, np.diff(classes[order]) != 0))
    rows, repeats = order[starts], np.add.reduceat(times[order], starts)
    n_cases = without_common_factor(repeats, classes[rows])
    # Features that recur with another class show that luck does make such rows equal.
    is_pure = is_new[starts] & np.append(is_new[starts[1:]], True)
    if len(rows) >= ENOUGH_ROWS and len(suspects := np.flatnonzero(is_pure & (n_cases > 1))):
        cells = (column[rows] for column in columns())
        n_cases[suspects[_are_unlikely(cells, n_cases, suspects, progress)]] = 1

    copies = np.empty(len(classes))
    copies[order] = np.repeat(repeats / n_cases, np.diff(starts, append=len(order)))
    # A few much copied rows, which dependent features may also make, must not outweigh the rest.
    most = [_MOST_COPIES * np.median(copies[rows[own]]) for own in members(classes[rows])]
    units, kept = weights / times * copies, np.minimum(np.array(most)[classes] / copies, 1)
    capped = units * kept
    effective = [_sum(weights[own]) / _mean(capped[own], weights[own]) for own in members(classes)]
    return Cases(units, kept, np.array(effective), _mean(capped, weights))


def _are_unlikely(
    columns: Iterator[Floats], repeats: Floats, suspects: Ints, progress: Progress
) -> Bools:
    """Return which of the suspects among the distinct rows recur too often for luck."""
    # A row expects λ = rows × Π (each of its values' share) twins, and has k - 1.
    expected = np.full(len(suspects), total := repeats.sum())
    for column in columns:
        progress(0)
        values = np.unique(column, return_inverse=True)[1]
        expected *= np.bincount(values, repeats)[values[suspects]] / total
    # P(Poisson(λ) ≥ k - 1). A row that is expected at all may owe any count to dependent features.
    return (expected < 1) & (gammainc(repeats[suspects] - 1, expected) < _UNLIKELY)


def _sum(terms: Floats) -> float:
    """Return a sum that rounds alike in any order."""
    return float(np.sort(terms).sum())


def _mean(values: Floats, weights: Floats) -> float:
    """Return a weighted mean that cannot overflow."""
    return float(values.max()) * (_sum(weights * (values / values.max())) / _sum(weights))


class DistinctRows:
    """A sample's distinct rows, with all gaps as MAR. `columns` has each feature's finest bins."""

    def __init__(
        self, sample: Sample, cases: Cases, columns: list[Binning], progress: Progress
    ) -> None:
        keys = _mixed(sample.classes.astype(np.uint64))
        for done, column in enumerate(columns):
            progress(done / len(columns))
            keys = _mixed(keys + (column.of(sample.codes) + 1).astype(np.uint64))
        order = np.lexsort((sample.row_weights, cases.kept, cases.units, keys))
        #: All rows, in an order that makes sums of weights round the same way each time.
        self.ordered = sample if sample.weights is None else sample.rows(order)
        self._sample = sample
        keys, units = keys[order], cases.units[order]
        starts = np.flatnonzero(np.append(True, (np.diff(keys) != 0) | (np.diff(units) != 0)))
        weights = np.add.reduceat(sample.row_weights[order], starts)
        # Equal cases are dealt over the folds. In one fold they would give their class away.
        n_parts = np.clip((weights / units[starts]).round(), 1, N_FOLDS).astype(np.intp)
        parts = np.repeat(starts, n_parts)
        keys = keys[parts]
        keys += (np.arange(len(keys)) - np.searchsorted(keys, keys)).astype(np.uint64)
        self._rows, self._units = order[parts], units[parts] / cases.weight
        kept = np.add.reduceat((sample.row_weights * cases.kept)[order], starts)
        self._weights = np.repeat(kept / n_parts, n_parts) / cases.weight
        self._folds = (keys % np.uint64(N_FOLDS)).astype(np.intp)
        self._priorities = self._weights / ((_mixed(keys).astype(float) + 1) / 2.0**64)

    def at_most(self, n_rows: int) -> Drawn:
        """Return all rows, or a weighted sample of that many.

        This is priority sampling (Duffield, Lund and Thorup, 2007): a row's priority is its weight
        over a uniform number, and a chosen row stands for at least the highest priority left out.
        """
        chosen, weights = np.arange(len(self._rows)), self._weights
        if n_rows < len(chosen):
            ranking = np.argsort(-self._priorities, kind="stable")
            chosen, left_out = ranking[:n_rows], self._priorities[ranking[n_rows]]
            # Scaled down, as the sample must not count for more rows than it has.
            weights = np.maximum(weights[chosen], left_out) / max(left_out, 1)
        rows = self._sample.rows(self._rows[chosen])
        rows = replace(rows, codes=as_mar(rows.codes), weights=weights)
        return Drawn(rows, self._folds[chosen], self._units[chosen])


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of the SplitMix64 generator (Steele, Lea and Flood, 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
