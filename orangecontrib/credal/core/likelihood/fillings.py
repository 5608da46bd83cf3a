"""The counts of some rows under any filling of the nonMAR gaps.

A filling gives each of the row's gaps a value, and says how much of each class's training gaps
matches the row's value. The rest hides other values, and it does not matter which.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints
from ..common.logs import log_sum
from ..common.progress import Progress
from ..counting.codes import Codes, features_with, recoded
from ..counting.counts import Counts, Sample, count
from .gains import GainRange, RowCounts

#: In `Counts.gap_rows`: features × classes, True where a row with a nonMAR gap has a broken weight.
_FRACTIONAL = "fractional"


def count_for_fillings(sample: Sample, progress: Progress) -> Counts:
    """Count, and note which gaps cannot be filled one unit of weight at a time."""
    counts = count(sample, progress=progress)
    if sample.weights is None or not _gap_weights(counts).any():
        return counts
    broken = count(sample.rows(sample.weights % 1 > 0), progress=lambda _: progress(1))
    return replace(counts, gap_rows={_FRACTIONAL: _gap_weights(broken) > 0})


def _gap_weights(counts: Counts) -> Floats:
    slots = counts.slots
    return counts.table[slots.of(np.full((1, len(slots)), NON_MAR, dtype=np.int32))[0]]


class TrainingGaps(NamedTuple):
    """The nonMAR gaps of the training data, as features × classes."""

    #: In how many equal steps their weight is moved to the row's value; 0 for no gap.
    steps: Floats
    #: Where those steps leave out some fillings.
    is_coarse: Bools

    @classmethod
    def of(cls, counts: Counts) -> "TrainingGaps":
        weights = _gap_weights(counts)
        is_coarse = counts.gap_rows.get(_FRACTIONAL, False) & (weights > 0)
        return cls(np.where(is_coarse, 1, np.round(weights)), is_coarse)


class Duels(NamedTuple):
    """Class a against class b in a row, in which some gaps may have been given values."""

    row: Ints
    a: Ints
    b: Ints
    #: duels × the features that have a nonMAR gap, in training or in one of the rows.
    codes: Ints

    def take(self, chosen: Ints | Bools | slice) -> "Duels":
        return Duels(self.row[chosen], self.a[chosen], self.b[chosen], self.codes[chosen])


class Fillings:
    """Features that no filling touches are looked up once, so a wide row costs little more."""

    def __init__(self, gains: GainRange, gaps: TrainingGaps, codes: Codes) -> None:
        self._gains, self._slots = gains, gains.fewest.slots
        is_gappy = features_with(codes, NON_MAR) | gaps.steps.any(axis=1)
        features = np.flatnonzero(is_gappy)
        self.codes = np.asarray(codes[:, features])
        self.cardinalities = self._slots.cardinalities[features]
        self.gaps = TrainingGaps(gaps.steps[features], gaps.is_coarse[features])
        self.n_classes = gaps.steps.shape[1]
        self._first_slots = self._slots.of(np.zeros((1, len(is_gappy)), np.int32))[0, features]

        untouched = recoded(codes, lambda cells, j: np.where(is_gappy[j], MAR, cells))
        one_hot, rows = self._slots.one_hot(untouched), gains.fewest.of_rows(untouched)
        self._untouched_peaks = gains.fewest.gain(one_hot, 1)
        self._untouched_joints = rows.plain, gains.fewest.log_joint(one_hot, 1)
        # No filling changes a total, so the gappy features' totals are kept here too.
        totals, times = gains.fewest.totals(self._slots.ones_at(self._first_slots + self.codes))
        powers = np.hstack([rows.powers, -times])
        is_used = powers.any(axis=0)
        self._fixed = RowCounts(
            np.dstack([rows.counts, totals.swapaxes(1, 2)])[..., is_used],
            powers[:, is_used],
            rows.plain - np.einsum("rg,rgc->rc", times, np.log(totals)),
            rows.depth,
        )
        #: How many counts a duel has in one class.
        self.width = int(is_used.sum()) + len(features)

    def counts(self, duels: Duels, classes: Ints, matching: Floats | Bools) -> RowCounts:
        """Return the counts of `classes`, which is duels × any number.

        `matching` is duels × classes × features: 0 for the least k, and 1 for the greatest.
        """
        fixed, row = self._fixed, duels.row[:, None]
        cells = (self._first_slots + duels.codes)[:, None], classes[..., None]
        hits = (1 - matching) * self._gains.fewest.hits(*cells)
        hits += matching * self._gains.most.hits(*cells)
        powers = 1.0 * (duels.codes != MAR)
        return RowCounts(
            np.dstack([fixed.counts[row, classes], hits]),
            np.hstack([fixed.powers[duels.row], powers]),
            fixed.plain[row, classes] + np.einsum("df,dcf->dc", powers, np.log(hits)),
            np.minimum(fixed.depth[row, classes], hits.min(axis=2, initial=np.inf)),
        )

    def peaks(self, duels: Duels) -> tuple[Floats, Floats]:
        """Return the least and the greatest g(1), as duels × classes."""
        one_hot = self._slots.ones_at(self._first_slots + duels.codes)
        least, most = (
            self._untouched_peaks[duels.row] + one_hot @ gains.terms(1)[0] for gains in self._gains
        )
        return least, most

    def _lead(self, duels: Duels, share_a: int, share_b: int) -> Floats:
        """Return the least u_a - u_b, when each class has none of the row or all of it."""
        slots, (row, a, b, _) = self._first_slots + duels.codes, duels
        of_a = self._gains.fewest.log_factors(share_a)[slots, a[:, None]].sum(axis=1)
        of_b = self._gains.most.log_factors(share_b)[slots, b[:, None]].sum(axis=1)
        joints = self._untouched_joints
        return joints[share_a][row, a] + of_a - joints[share_b][row, b] - of_b

    def surely_attained(self, duels: Duels) -> Floats:
        """Return a log relative likelihood that a filling reaches with a no more probable than b.

        The duels have no gaps. A model with the whole row in class c has at least the likelihood
        M_c = exp g_c(1), and no model has more than Σ M_c.
        """
        every, a, b = np.arange(len(duels.row)), duels.a, duels.b
        peaks, highest = self.peaks(duels)
        peaks[every, b] = highest[every, b]
        by_b = np.where(self._lead(duels, 0, 1) <= 0, peaks[every, b] - log_sum(peaks), -np.inf)

        highest[every, a] = highest[every, b] = -np.inf
        third = every, highest.argmax(axis=1)
        peaks[third] = np.maximum(peaks[third], highest[third])
        by_third = np.where(self._lead(duels, 0, 0) <= 0, highest[third] - log_sum(peaks), -np.inf)
        return np.where(self._lead(duels, 1, 0) <= 0, 0, np.maximum(by_b, by_third))

    def greedily_filled(self, duels: Duels) -> tuple[Duels, Ints]:
        """Give each gap the value that speaks most for b against a.

        Also returns the gap whose value falls furthest short of a's least k with b's greatest.
        """
        codes, shortfall = duels.codes.copy(), np.full(duels.codes.shape, -1.0)
        # A little of the row in a, and most of it in b, is typical where the two are level.
        of_a, of_b = self._gains.fewest.log_factors(0.05), self._gains.most.log_factors(0.5)
        for feature in np.flatnonzero((codes == NON_MAR).any(axis=0)):
            gappy = np.flatnonzero(codes[:, feature] == NON_MAR)
            tried = np.append(NON_MAR, np.arange(self.cardinalities[feature]))
            slots = self._first_slots[feature] + tried
            leads = of_a[slots, duels.a[gappy, None]] - of_b[slots, duels.b[gappy, None]]
            codes[gappy, feature] = leads[:, 1:].argmin(axis=1)
            shortfall[gappy, feature] = leads[:, 1:].min(axis=1) - leads[:, 0]
        return duels._replace(codes=codes), shortfall.argmax(axis=1)
