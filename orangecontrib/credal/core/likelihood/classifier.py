"""LNCC: maximality over the naive Bayes models whose likelihood is near the best.

The likelihood is Σ_c P(training data)·P(c, row), and each term has a closed-form maximum
M_c = exp g_c(1). The look-ups of `bounds` prove most dominances; EM decides the rest.
"""

from collections.abc import Callable

import numpy as np

from ..common.arrays import Bools, Floats, Ints, blocks
from ..common.logs import log_sum, log_sum_of_others
from ..common.progress import Progress, pulse
from ..counting.codes import Codes
from ..counting.counts import Counts
from ..credal.dominance import CredalClassifier, Judge, Pairs
from ..credal.evidence import Evidence
from ..credal.posterior import interval_bounds
from .bounds import TermBounds, screen
from .gains import Gains, RowCounts
from .one_summit import best_and_upset, has_one_summit
from .solver import Climbs, Summit, climb

#: Log likelihoods this close are a tie. It is wider than elsewhere because EM is iterative.
_TIE = 1e-7
#: The powers λ that bound a product of factors.
_POWERS = (0.25, 0.5, 0.9, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0)
#: EM starts from every class whose term can reach this share of the likelihood in question.
_START_SHARE = 0.02


class LikelihoodCredal(CredalClassifier):
    """All gaps are MAR."""

    def __init__(self, counts: Counts, alpha: float) -> None:
        super().__init__(counts)
        self._log_alpha = float(np.log(alpha))
        self._gains = Gains(counts)
        self._log_start_share = np.log(min(_START_SHARE, 1 / self.n_classes))

    def _cells_per_row(self, codes: Codes) -> int:
        """The screen makes some twenty look-ups of every feature and class."""
        return super()._cells_per_row(codes) + self.slots.cells_per_row(codes) * self.n_classes // 4

    def _corners(self, codes: Codes) -> tuple[Floats, Floats]:
        """Return log M, and the log likelihood of the model with the whole row in the top class."""
        one_hot = self.slots.one_hot(codes)
        gains, log_joint = self._gains.gain(one_hot, 1), self._gains.log_joint(one_hot, 0)
        top = np.arange(len(codes)), gains.argmax(axis=1)
        log_joint[top] = self._gains.log_joint(one_hot, 1)[top]
        return gains, gains[top] - log_joint[top] + log_sum(log_joint)

    def _screen(self, codes: Codes) -> Bools:
        gains, reached = self._corners(codes)
        return screen(self._gains, codes, gains, reached + self._log_alpha - _TIE).T

    def _most_likely(self, codes: Codes, rows: RowCounts, progress: Progress) -> Summit:
        gains, reached = self._corners(codes)
        starts = np.where(gains >= reached[:, None] + self._log_start_share - _TIE, gains, -np.inf)
        return climb(rows, Climbs(np.arange(len(codes)), starts, None, reached), progress)

    def _constrained(
        self,
        rows: RowCounts,
        pairs: Pairs,
        terms: Floats,
        floor: Floats,
        stop: bool,
        progress: Progress,
    ) -> Summit:
        """Find the best models with P(a, row) ≤ P(b, row), where they may reach `floor`."""
        in_reach = log_sum(terms) >= floor
        is_worthy = in_reach[:, None] & (terms >= floor[:, None] + self._log_start_share)
        starts = np.where(is_worthy, terms, -np.inf)
        return climb(rows, Climbs(pairs.row, starts, (pairs.a, pairs.b), floor, stop), progress)

    def _cells_per_open_row(self, codes: Codes) -> int:
        return super()._cells_per_open_row(codes) + self.n_classes * self._gains.most_merged

    def _quick_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge]:
        """EM needs only a row's distinct counts, which a sparse row gives as it is."""
        return self._judge(codes, progress)

    def _judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge]:
        rows, term_bounds = self._gains.of_rows(codes), TermBounds(self._gains, codes)
        progress = pulse(progress)
        best = self._most_likely(codes, rows, progress)
        threshold = best.value + self._log_alpha - _TIE

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            refuted = best.log_joint[pairs.row, pairs.a] <= best.log_joint[pairs.row, pairs.b]
            proved = np.zeros_like(refuted)
            unsure = np.flatnonzero(~refuted)
            for block in blocks(len(unsure), self.n_classes, most=65536):
                some = pairs.take(unsure[block])
                floor = threshold[some.row]
                found = self._constrained(rows, some, term_bounds(some), floor, True, progress)
                refuted[unsure[block]] = found.value >= floor
                proved[unsure[block]] = (found.value < floor) & ~found.unfinished
            # Below the true summit the threshold is too low: proofs hold, refutations may not.
            return proved, refuted & ~best.unfinished[pairs.row]

        return best.log_joint, judge

    def _robustness(self, codes: Ints, progress: Progress) -> Floats:
        slopes = self._gains.slopes(self.slots.one_hot(codes))
        simple = has_one_summit(slopes)
        best, upset = np.empty((2, len(codes)))
        if simple.any():
            rows = self._gains.of_rows(codes[simple])
            best[simple], upset[simple] = best_and_upset(rows, slopes[simple], progress)
        if not simple.all():
            best[~simple], upset[~simple] = self._from_every_start(codes[~simple], pulse(progress))
        return np.maximum(best - upset - _TIE, 0)

    def _from_every_start(self, codes: Ints, progress: Progress) -> tuple[Floats, Floats]:
        """Return the best log likelihood, and the best at which the leader does not win."""
        rows, term_bounds = self._gains.of_rows(codes), TermBounds(self._gains, codes)
        best = self._most_likely(codes, rows, progress)
        every, leader = np.arange(len(codes)), best.log_joint.argmax(axis=1)
        is_rival = np.arange(self.n_classes) != leader[:, None]

        # One climb against the nearest rival gives a floor that spares most of the others.
        nearest = np.where(is_rival, self._corners(codes)[0], -np.inf).argmax(axis=1)
        first = Climbs(
            every, np.where(is_rival, -np.inf, 0), (leader, nearest), np.full(len(codes), -np.inf)
        )
        upset = climb(rows, first, progress).value
        row, b = np.nonzero(is_rival)
        pairs = Pairs(row, leader[row], b)
        terms = term_bounds(pairs)
        found = self._constrained(rows, pairs, terms, upset[row], False, progress)
        # An unfinished climb could still rise as far as its bound.
        np.maximum.at(upset, row, np.where(found.unfinished, log_sum(terms), found.value))
        return best.value, upset

    def _log_range(
        self, corners: tuple[Floats, Floats], gain: Callable[[float], Floats]
    ) -> tuple[Floats, Floats]:
        """Bound the log of a product F of one class's factors, whose gain is `gain`.

        In the credal set, threshold·F^λ ≤ likelihood·F^λ, whose terms have closed-form maxima.
        """
        gains, reached = corners
        threshold = (reached + self._log_alpha - _TIE)[..., None]
        others, apart = log_sum_of_others(gains), gains - gain(1)

        def bound(power: float) -> Floats:
            return (np.logaddexp(others + gain(power), apart + gain(1 + power)) - threshold) / power

        lower = np.max([bound(-power) for power in _POWERS], axis=0)
        return lower, np.min([bound(power) for power in _POWERS], axis=0)

    def _joint_range(self, codes: Codes, corners: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        one_hot = self.slots.one_hot(codes)
        return self._log_range(corners, lambda w: self._gains.gain(one_hot, w))

    def _probability_bounds(self, codes: Codes, progress: Progress) -> tuple[Floats, Floats]:
        gains, reached = corners = self._corners(codes)
        lower, upper = interval_bounds(*self._joint_range(codes, corners))
        # Likelihood × P(c | row) is class c's term, so it is at most M_c.
        threshold = (reached + self._log_alpha - _TIE)[:, None]
        upper = np.minimum(upper, np.exp(np.minimum(gains - threshold, 0)))
        return np.maximum(lower, 1 - (upper.sum(axis=1, keepdims=True) - upper)), upper

    def evidence(self, row: Ints, a: int, b: int) -> Evidence:
        (least,), (most,) = self._term_ranges(row[None], np.array([a]), np.array([b]))
        low, high = (bound[0] for bound in self._joint_range(row[None], self._corners(row[None])))
        return Evidence(
            least, most, np.full(len(least), np.nan), (low[a] - high[b], high[a] - low[b])
        )

    def _term_ranges(self, codes: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        (gains, reached), slots = self._corners(codes), self.slots.of(codes)

        def by_factor(w: float) -> Floats:
            """Return rows × terms × classes."""
            table, class_terms = self._gains.terms(w)
            return np.hstack([np.tile(class_terms, (len(codes), 1, 1)), table[slots]])

        lower, upper = self._log_range((gains[:, None], reached[:, None]), by_factor)
        upper[:, 1:] = np.minimum(upper[:, 1:], 0)
        rows, is_gap = np.arange(len(codes)), np.insert(codes < 0, 0, False, axis=1)
        least, most = (
            np.where(is_gap, 0, x[rows, :, a] - y[rows, :, b])
            for x, y in ((lower, upper), (upper, lower))
        )
        return least, most
