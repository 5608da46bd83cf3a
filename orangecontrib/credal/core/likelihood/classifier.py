"""LNCC: maximality over the naive Bayes models whose likelihood is near the best.

The likelihood is Σ_c P(training data)·P(c, row), and each term has a closed-form maximum
M_c = exp g_c(1). The look-ups of `bounds` prove most dominances; EM decides the rest,
and `worst_filling` does so where there are nonMAR gaps.

Look-up bounds on probabilities, over the credal set of every filling of the nonMAR gaps.

Let F be a product of one class's factors. In the credal set threshold·F^λ ≤ likelihood·F^λ, whose
terms have closed-form maxima. A negative λ gives a lower bound, which is least at the least k.
"""

from collections.abc import Callable
from functools import cached_property
from math import log

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints, blocks
from ..common.logs import log_sum, log_sum_of_others
from ..common.progress import Progress, pulse
from ..counting.codes import Codes, rows_with
from ..counting.counts import Counts, Sample
from ..credal.dominance import CredalClassifier, Evidence, Judge, Pairs
from ..credal.family import CountFamily, CredalFamily, Parameters
from ..credal.posterior import interval_bounds
from .bounds import Corners, TermBounds, corners_of, screen
from .fillings import Fillings, TrainingGaps, count_for_fillings
from .gains import GainRange, Gains
from .one_summit import best_and_upset, has_one_summit
from .solver import TIE, Climbs, climb, most_likely, most_likely_upset
from .worst_filling import worst_upsets

#: The sizes of λ.
_POWERS = (0.25, 0.5, 0.9, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0)


class LikelihoodCredal(CredalClassifier):
    """With nonMAR gaps, a dominates b only if it does for every way of filling them."""

    def __init__(self, counts: Counts, alpha: float) -> None:
        super().__init__(counts)
        self._log_alpha = float(np.log(alpha))
        self._gains = Gains(counts)
        self._training_gaps = TrainingGaps.of(counts)
        self._has_training_gaps = bool(self._training_gaps.steps.any())

    @cached_property
    def _over_fillings(self) -> GainRange:
        return GainRange(self._gains, Gains(self.counts, most=True))

    def _has_fillings(self, codes: Codes) -> Bools:
        """Return the rows whose answer must hold for several fillings."""
        return rows_with(codes, NON_MAR) | self._has_training_gaps

    def _range(self, codes: Codes) -> GainRange:
        has_fillings = self._has_fillings(codes).any()
        return self._over_fillings if has_fillings else GainRange(self._gains, self._gains)

    def _cells_per_row(self, codes: Codes) -> int:
        """The screen makes some twenty look-ups of every feature and class."""
        return super()._cells_per_row(codes) + self.slots.cells_per_row(codes) * self.n_classes // 4

    def _screen(self, codes: Codes) -> Bools:
        gains = self._range(codes)
        corners = corners_of(gains, codes)
        return screen(gains, codes, corners, corners.reached + self._log_alpha - TIE).T

    def _cells_per_open_row(self, codes: Codes) -> int:
        return super()._cells_per_open_row(codes) + self.n_classes * self._gains.most_merged

    def _quick_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge] | None:
        """EM needs only a row's distinct counts, which a sparse row gives as it is."""
        return None if self._has_fillings(codes).any() else self._plain_judge(codes, progress)

    def _judge(self, codes: Ints, progress: Progress) -> tuple[Floats, Judge]:
        has_fillings = self._has_fillings(codes)
        score, parts = np.empty((len(codes), self.n_classes)), []
        kinds = (~has_fillings, self._plain_judge), (has_fillings, self._judge_over_fillings)
        for is_of_kind, make_judge in kinds:
            if is_of_kind.any():
                score[is_of_kind], judge_of_kind = make_judge(codes[is_of_kind], pulse(progress))
                parts.append((is_of_kind, judge_of_kind))

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            proved, refuted = np.zeros((2, len(pairs.row)), dtype=bool)
            for is_of_kind, judge_of_kind in parts:
                chosen, place = is_of_kind[pairs.row], is_of_kind.cumsum() - 1
                row, a, b = pairs.take(chosen)
                proved[chosen], refuted[chosen] = judge_of_kind(Pairs(place[row], a, b))
            return proved, refuted

        return score, judge

    def _plain_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge]:
        gains, rows = self._range(codes), self._gains.of_rows(codes)
        corners = corners_of(gains, codes)
        term_bounds = TermBounds(gains, codes, corners)
        best = most_likely(rows, corners.peaks, corners.reached, progress)
        threshold = best.value + self._log_alpha - TIE

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            refuted = best.log_joint[pairs.row, pairs.a] <= best.log_joint[pairs.row, pairs.b]
            proved = np.zeros_like(refuted)
            unsure = np.flatnonzero(~refuted)
            for block in blocks(len(unsure), self.n_classes, most=65536):
                some = pairs.take(unsure[block])
                floor = threshold[some.row]
                upset = most_likely_upset(rows, some, term_bounds(some), floor, progress, stop=True)
                refuted[unsure[block]] = upset.value >= floor
                proved[unsure[block]] = (upset.value < floor) & ~upset.unfinished
            # Below the true summit the threshold is too low: proofs hold, refutations may not.
            return proved, refuted & ~best.unfinished[pairs.row]

        return best.log_joint, judge

    def _judge_over_fillings(self, codes: Ints, progress: Progress) -> tuple[Floats, Judge]:
        gains, floor = self._over_fillings, self._log_alpha - TIE
        term_bounds = TermBounds(gains, codes, corners_of(gains, codes))
        fillings = Fillings(gains, self._training_gaps, codes)

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            proved, refuted = np.zeros((2, len(pairs.row)), dtype=bool)
            for block in blocks(len(proved), 4 * self.n_classes, progress, most=65536):
                proved[block] = term_bounds.relative(pairs.take(block)) < floor
            unsure = np.flatnonzero(~proved)
            floors = np.full(len(unsure), floor)
            reached, highest = worst_upsets(
                fillings, pairs.take(unsure), floors, progress, stop=True
            )
            proved[unsure], refuted[unsure] = highest < floor, reached >= floor
            if (is_open := ~proved & ~refuted).any():
                # What the evidence of an explanation proves, the set must not leave open.
                (row, a, b), (low, high) = pairs.take(is_open), self._joint_range(codes)
                proved[is_open] = low[row, a] > high[row, b]
            return proved, refuted

        return self._gains.gain(self.slots.one_hot(codes), 1), judge

    def _robustness(self, codes: Ints, progress: Progress) -> Floats:
        robustness, has_fillings = np.empty(len(codes)), self._has_fillings(codes)
        if not has_fillings.all():
            robustness[~has_fillings] = self._plain_robustness(codes[~has_fillings], progress)
        if has_fillings.any():
            gappy = codes[has_fillings]
            robustness[has_fillings] = self._robustness_over_fillings(gappy, pulse(progress))
        return robustness

    def _plain_robustness(self, codes: Ints, progress: Progress) -> Floats:
        slopes = self._gains.slopes(self.slots.one_hot(codes))
        simple = has_one_summit(slopes)
        best, upset = np.empty((2, len(codes)))
        if simple.any():
            rows = self._gains.of_rows(codes[simple])
            best[simple], upset[simple] = best_and_upset(rows, slopes[simple], progress)
        if not simple.all():
            best[~simple], upset[~simple] = self._from_every_start(codes[~simple], pulse(progress))
        return np.maximum(best - upset - TIE, 0)

    def _from_every_start(self, codes: Ints, progress: Progress) -> tuple[Floats, Floats]:
        """Return the best log likelihood, and the best at which the leader does not win."""
        gains, rows = self._range(codes), self._gains.of_rows(codes)
        corners = corners_of(gains, codes)
        best = most_likely(rows, corners.peaks, corners.reached, progress)
        every, leader = np.arange(len(codes)), best.log_joint.argmax(axis=1)
        is_rival = np.arange(self.n_classes) != leader[:, None]

        # One climb against the nearest rival gives a floor that spares most of the others.
        nearest = np.where(is_rival, corners.peaks, -np.inf).argmax(axis=1)
        first = Climbs(
            every, np.where(is_rival, -np.inf, 0), (leader, nearest), np.full(len(codes), -np.inf)
        )
        upset = climb(rows, first, progress).value
        row, b = np.nonzero(is_rival)
        pairs = Pairs(row, leader[row], b)
        terms = TermBounds(gains, codes, corners)(pairs)
        others = most_likely_upset(rows, pairs, terms, upset[row], progress, stop=False)
        # An unfinished climb could still rise as far as its bound.
        np.maximum.at(upset, row, np.where(others.unfinished, log_sum(terms), others.value))
        return best.value, upset

    def _robustness_over_fillings(self, codes: Ints, progress: Progress) -> Floats:
        """Return the least robustness of any filling or, where the search gives up, less."""
        gains, every = self._over_fillings, np.arange(len(codes))
        # A class that wins under every filling wins under this one.
        filled = np.where(codes == NON_MAR, 0, codes)
        peaks, _, reached = corners_of(GainRange(self._gains, self._gains), filled)
        best = most_likely(self._gains.of_rows(filled), peaks, reached, progress)
        leader = best.log_joint.argmax(axis=1)
        is_rival = np.arange(self.n_classes) != leader[:, None]

        # The nearest rival gives a floor that spares most of the others.
        fillings = Fillings(gains, self._training_gaps, codes)
        highest_peaks = gains.most.gain(self.slots.one_hot(codes), 1)
        nearest = np.where(is_rival, highest_peaks, -np.inf).argmax(axis=1)
        no_floor, first = np.full(len(codes), -np.inf), Pairs(every, leader, nearest)
        _, upset = worst_upsets(fillings, first, no_floor, progress, stop=False)
        is_rival[every, nearest] = False
        row, b = np.nonzero(is_rival)
        pairs = Pairs(row, leader[row], b)
        bounds = TermBounds(gains, codes, corners_of(gains, codes)).relative(pairs)
        pairs, bounds = pairs.take(is_close := bounds > upset[row]), bounds[is_close]
        _, highest = worst_upsets(fillings, pairs, upset[pairs.row], progress, stop=False)
        np.maximum.at(upset, pairs.row, np.minimum(highest, bounds))

        # The sets spend their budget on one question, so they may settle what this could not.
        robustness, threshold = np.maximum(-upset - TIE, 0), abs(self._log_alpha)
        is_decided = self.undominated(codes, progress)[0].sum(axis=1) == 1
        just_above = np.nextafter(threshold, np.inf)
        return np.where(
            is_decided, np.maximum(robustness, just_above), np.minimum(robustness, threshold)
        )

    def _joint_range(self, codes: Codes) -> tuple[Floats, Floats]:
        gains = self._range(codes)
        return joint_range(gains, codes, corners_of(gains, codes), self._log_alpha)

    def _probability_bounds(self, codes: Codes, progress: Progress) -> tuple[Floats, Floats]:
        return probability_range(self._range(codes), codes, self._log_alpha)

    def evidence(self, row: Ints, a: int, b: int) -> Evidence:
        (least,), (most,) = self._term_ranges(row[None], np.array([a]), np.array([b]))
        (low,), (high,) = self._joint_range(row[None])
        return Evidence(
            least, most, np.full(len(least), np.nan), (low[a] - high[b], high[a] - low[b])
        )

    def _term_ranges(self, codes: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        lower, upper = factor_ranges(self._range(codes), codes, self._log_alpha)
        rows, is_summed_out = np.arange(len(codes)), np.insert(codes == MAR, 0, False, axis=1)
        least, most = (
            np.where(is_summed_out, 0, x[rows, :, a] - y[rows, :, b])
            for x, y in ((lower, upper), (upper, lower))
        )
        return least, most


class LikelihoodFamily(CountFamily, CredalFamily[Counts]):
    def __init__(self, *, uses_marks: bool = True) -> None:
        self.uses_marks = uses_marks

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Counts:
        return count_for_fillings(sample, progress)

    def build(self, state: Counts, parameters: Parameters) -> LikelihoodCredal:
        return LikelihoodCredal(state, parameters["alpha"])

    def robustness_threshold(self, parameters: Parameters) -> float:
        return abs(log(parameters["alpha"]))


def joint_range(
    gains: GainRange, codes: Codes, corners: Corners, log_alpha: float
) -> tuple[Floats, Floats]:
    """Bound log P(class, row), as rows × classes."""
    one_hot = gains.fewest.slots.one_hot(codes)
    threshold = (corners.reached + log_alpha - TIE)[:, None]
    return _log_range(gains, corners.peaks, threshold, lambda end, w: end.gain(one_hot, w))


def probability_range(gains: GainRange, codes: Codes, log_alpha: float) -> tuple[Floats, Floats]:
    """Bound P(class | row), as rows × classes."""
    corners = corners_of(gains, codes)
    lower, upper = interval_bounds(*joint_range(gains, codes, corners, log_alpha))
    # Likelihood × P(c | row) is class c's term, so it is at most its peak.
    threshold = (corners.reached + log_alpha - TIE)[:, None]
    upper = np.minimum(upper, np.exp(np.minimum(corners.peaks - threshold, 0)))
    return np.maximum(lower, 1 - (upper.sum(axis=1, keepdims=True) - upper)), upper


def factor_ranges(gains: GainRange, codes: Ints, log_alpha: float) -> tuple[Floats, Floats]:
    """Bound the log of each factor, as rows × (class term, features) × classes."""
    corners, slots = corners_of(gains, codes), gains.fewest.slots.of(codes)

    def by_factor(end: Gains, w: float) -> Floats:
        table, class_terms = end.terms(w)
        return np.hstack([np.tile(class_terms, (len(codes), 1, 1)), table[slots]])

    threshold = (corners.reached + log_alpha - TIE)[:, None, None]
    lower, upper = _log_range(gains, corners.peaks[:, None], threshold, by_factor)
    upper[:, 1:] = np.minimum(upper[:, 1:], 0)
    return lower, upper


def _log_range(
    gains: GainRange, peaks: Floats, threshold: Floats, gain: Callable[[Gains, float], Floats]
) -> tuple[Floats, Floats]:
    """`gain` gives F's part of g, at one end of the counts."""
    others = log_sum_of_others(peaks)

    def bounds(end: Gains, sign: int) -> list[Floats]:
        apart = peaks - gain(end, 1)
        return [
            (np.logaddexp(others + gain(end, power), apart + gain(end, 1 + power)) - threshold)
            / power
            for power in (sign * size for size in _POWERS)
        ]

    return np.max(bounds(gains.fewest, -1), axis=0), np.min(bounds(gains.most, 1), axis=0)
