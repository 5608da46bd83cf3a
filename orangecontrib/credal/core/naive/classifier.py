"""The naive credal classifier, under the global IDM (NCC) or its extremes (NCC-EDM)."""

from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from scipy.special import expit

from ..common.arrays import NON_MAR, TOLERANCE, Bools, Floats, Ints, blocks
from ..common.logs import log_lower, log_sum_of_others, log_upper
from ..common.progress import Progress, pulse
from ..counting.codes import Codes, rows_with
from ..counting.counts import Counts
from ..counting.slots import MAR_SLOT, NON_MAR_SLOT, VALUES
from ..credal.dominance import Evidence, Judge, Pairs, not_below_best
from ..credal.family import CountFamily, CredalFamily, Parameters, adversary_mass
from ..credal.points import Points, table_points
from ..credal.posterior import Joints, hidden_row_bounds
from ..credal.prior import NEUTRAL, PriorClassifier
from .margin import RANGE_PRIORS, Duel, least_of_convex, worst_prior, worst_values

#: NCC's look-ups split the adversary's mass between a class and its rivals in this many steps.
_BOUND_STEPS = 8


class NaiveCredal(PriorClassifier):
    """Exact for any mix of MAR and nonMAR gaps, in training and in test."""

    def __init__(self, counts: Counts, s: float, epsilon: float, *, extremes_only: bool) -> None:
        super().__init__(counts, s, epsilon)
        self._extremes_only = extremes_only
        # Per slot and class: the count if no training gap hides the value, if all do; the total.
        self._fewest, self._most, self._totals = np.empty((3, *counts.table.shape))
        for n_values, slots in self.slots.by_cardinality(self.n_classes):
            raw = counts.table[slots]  # own slots × features × classes
            fewest, most, totals = np.empty((3, *raw.shape))
            fewest[VALUES] = raw[VALUES] + self.smoothing / (self.n_classes * n_values)
            most[VALUES] = fewest[VALUES] + raw[NON_MAR_SLOT]
            totals[:] = fewest[VALUES].sum(axis=0) + raw[NON_MAR_SLOT]
            fewest[NON_MAR_SLOT] = fewest[VALUES].min(axis=0)
            most[NON_MAR_SLOT] = most[VALUES].max(axis=0)
            fewest[MAR_SLOT] = most[MAR_SLOT] = totals[MAR_SLOT] = NEUTRAL
            self._fewest[slots], self._most[slots], self._totals[slots] = fewest, most, totals

    def _lookup(self, mass: float) -> tuple[Floats, Floats]:
        """Return the slots' lower and upper terms and the class terms, with `mass` on the class."""
        lower = log_lower(self._fewest, self._totals + mass)
        upper = log_upper(self._most + mass, self._totals + mass)
        class_counts = self._class_counts + mass
        class_terms = np.concatenate([log_lower(class_counts), log_upper(class_counts)])
        return np.hstack([lower, upper]), class_terms

    def _has_closed_form(self, codes: Ints) -> Bools:
        return ~rows_with(codes, NON_MAR)

    def _upper_counts(self) -> tuple[Floats, Floats]:
        return self._most, self._totals

    def _joints(self, codes: Codes) -> Joints:
        one_hot = self.slots.one_hot(codes)
        sums = [one_hot @ table + terms for table, terms in (self._with_mass, self._without_mass)]
        return Joints(*np.hsplit(sums[0], 2), *np.hsplit(sums[1], 2))

    def _screen(self, codes: Codes) -> Bools:
        table, class_terms = self._with_mass
        sums = self.slots.one_hot(codes) @ table
        # The lower class term goes without the mass, so that it also holds for a row of gaps.
        k = self.n_classes
        sums += np.concatenate([self._without_mass[1][:k], class_terms[k:]])
        return not_below_best(sums[:, :k], sums[:, k:])

    def _by_ends(self, codes: Codes) -> tuple[Floats, Judge]:
        """Settle what the two priors with all the mass on one class can."""
        joints = self._joints(codes)
        lowest = np.minimum(joints.lower, joints.lower_plain)
        has_gap = rows_with(codes, NON_MAR)

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            row, a, b = pairs
            at_ends = np.minimum(
                joints.lower[row, a] - joints.upper_plain[row, b],
                joints.lower_plain[row, a] - joints.upper[row, b],
            )
            bound = at_ends if self._extremes_only else lowest[row, a] - joints.upper[row, b]
            proved = bound > TOLERANCE
            # A winner is ahead at both ends; with a nonMAR gap, at least in its worst filling.
            ahead = joints.lower_plain[row, a] > joints.lower_plain[row, b]
            return proved, ~proved & ~np.where(has_gap[row], ahead, at_ends > TOLERANCE)

        return joints.lower_plain, judge

    def _quick_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge]:
        (score, by_ends), has_gap = self._by_ends(codes), rows_with(codes, NON_MAR)

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            proved, refuted = by_ends(pairs)
            if (unsure := ~proved & ~refuted & ~has_gap[pairs.row]).any():
                row, a, b = pairs.take(unsure)
                rows, row = np.unique(row, return_inverse=True)
                lower, upper = np.swapaxes(self._stepped_joints(codes[rows]), 0, 1)
                grid = lower[::-1, row, a] - upper[:, row, b]
                proved[unsure] = least_of_convex(grid) > TOLERANCE
                refuted[unsure] = grid.min(axis=0) <= TOLERANCE
            return proved, refuted

        return score, judge

    def _judge(self, codes: Ints, progress: Progress) -> tuple[Floats, Judge]:
        (score, by_ends), mass = self._by_ends(codes), np.full(len(codes), self.mass)

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            proved, refuted = by_ends(pairs)
            unsure = ~proved & ~refuted
            proved[unsure] = self.margins(codes, pairs.take(unsure), mass, progress) > TOLERANCE
            return proved, ~proved

        return score, judge

    def margins(self, codes: Ints, pairs: Pairs, mass: Floats, progress: Progress) -> Floats:
        margins = np.full(len(pairs.row), np.inf)
        gappy = (codes == NON_MAR).any(axis=0)
        widest = int(self.slots.cardinalities[gappy].max(initial=1))
        for block in blocks(len(margins), 8 * len(self.slots) * widest, progress):
            row, a, b = pairs.take(block)
            item, filled = self._fill_gaps(codes[row], a, b, mass[row])
            for part in blocks(len(item), 8 * len(self.slots), pulse(progress)):
                some = item[part]
                duel = self._duel(filled[part], a[some], b[some], mass[row[some]])
                np.minimum.at(margins[block], some, worst_prior(duel, self._extremes_only)[0])
        return margins

    def _fill_gaps(self, codes: Ints, a: Ints, b: Ints, mass: Floats) -> tuple[Ints, Ints]:
        """Return the fillings of nonMAR gaps among which the worst lies, each with its row."""
        is_gap = codes == NON_MAR
        features = np.flatnonzero(is_gap.any(axis=0))
        if not len(features):
            return np.arange(len(codes)), codes
        cardinalities = self.slots.cardinalities[features, None]
        values = np.arange(cardinalities.max())
        is_real = is_gap[:, features, None] & (values < cardinalities)
        first_slots = self.slots.of(np.zeros_like(codes[:1]))[0, features, None]
        slots = first_slots + np.minimum(values, cardinalities - 1)
        k_a = np.where(is_real, self._fewest[slots, a[:, None, None]], NEUTRAL)
        k_b = np.where(is_real, self._most[slots, b[:, None, None]], 0)
        item, worst = worst_values(k_a, k_b, mass)
        filled = codes[item]
        filled[:, features] = np.where(is_gap[item][:, features], worst, filled[:, features])
        return item, filled

    def _duel(self, codes: Ints, a: Ints, b: Ints, mass: Floats) -> Duel:
        slots = self.slots.of(codes)
        of_a, of_b = slots * self.n_classes + a[:, None], slots * self.n_classes + b[:, None]
        return Duel(
            self._class_counts[a],
            self._fewest.take(of_a),
            self._totals.take(of_a),
            self._class_counts[b],
            self._most.take(of_b),
            self._totals.take(of_b),
            mass,
        )

    def _probability_bounds(self, codes: Codes, progress: Progress) -> tuple[Floats, Floats]:
        if self._extremes_only:
            return hidden_row_bounds(self._joints(codes))
        steps = self._stepped_joints(codes)
        # With a share of the mass on one class, no rival has more than the rest.
        least_plain = steps[0][0]
        rivals_most = [log_sum_of_others(upper) for _, upper in steps]
        rivals_least = [log_sum_of_others(np.minimum(lower, least_plain)) for lower, _ in steps]
        lower, upper = np.full(least_plain.shape, np.inf), np.full(least_plain.shape, -np.inf)
        for step, (before, after) in enumerate(pairwise(steps)):
            rest = _BOUND_STEPS - step
            lower = np.minimum(lower, np.minimum(before[0], after[0]) - rivals_most[rest])
            upper = np.maximum(upper, after[1] - rivals_least[rest])
        return expit(lower), expit(upper)

    def _stepped_joints(self, codes: Codes) -> list[list[Floats]]:
        """Return the least and the greatest log joints, for each step of mass on the class."""
        one_hot = self.slots.one_hot(codes)
        return [np.hsplit(one_hot @ table + terms, 2) for table, terms in self._stepped]

    @cached_property
    def _stepped(self) -> list[tuple[Floats, Floats]]:
        return [self._lookup(mass) for mass in np.linspace(0, self.mass, _BOUND_STEPS + 1)]

    def evidence(self, row: Ints, a: int, b: int) -> Evidence:
        least, worst = self._least_terms(np.array([row, row]), np.array([a, b]), np.array([b, a]))
        return Evidence(least[0], -least[1], worst[0], (worst[0].sum(), -worst[1].sum()))

    def _term_ranges(self, codes: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        return self._least_terms(codes, a, b)[0], -self._least_terms(codes, b, a)[0]

    def _least_terms(self, codes: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """Return each term's own least value, and the terms under the worst prior of all."""
        mass = np.full(len(codes), self.mass)
        item, filled = self._fill_gaps(codes, a, b, mass)
        duel = self._duel(filled, a[item], b[item], mass[item])
        margins, x = worst_prior(duel, self._extremes_only)
        order = np.lexsort((margins, item))
        starts = np.searchsorted(item[order], np.arange(len(codes)))
        worst = np.column_stack(duel.terms(x))[order[starts]]
        grid = np.linspace(0, self.mass, 2 if self._extremes_only else RANGE_PRIORS)
        least = reduce(
            np.minimum, (np.column_stack(duel.terms(np.full(len(item), x))) for x in grid)
        )
        return np.minimum(np.minimum.reduceat(least[order], starts), worst), worst


class NaiveFamily(CountFamily, CredalFamily[Counts]):
    def __init__(self, *, extremes_only: bool) -> None:
        self._extremes_only = extremes_only

    def build(self, state: Counts, parameters: Parameters) -> NaiveCredal:
        prior = parameters["s"], parameters["epsilon"]
        return NaiveCredal(state, *prior, extremes_only=self._extremes_only)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return adversary_mass(parameters)

    def points(self, state: Counts, parameters: Parameters, a: int, b: int) -> list[Points]:
        """The worst split may lie between the ends, so NCC's ranges are taken over a grid."""
        mass = adversary_mass(parameters)
        on_rival = np.linspace(0, mass, 2 if self._extremes_only else RANGE_PRIORS)
        return table_points(
            state, parameters["s"] - mass, [(mass - x, x) for x in on_rival], [a, b]
        )
