"""The tree-augmented naive credal classifier: TANC, and TANC* with local priors.

TANC's exact joints where no gap needs a sum or a completion: `tree_pass`, cut to two states.

With h_i = 1 if the hidden row matches the test row at node i, the factor of child i under parent j
is (k + S·h_i·h_j) / (d + S·h_j). The class is a parent with h = 1.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common.arrays import NON_MAR, TOLERANCE, Bools, Floats, Ints, blocks
from ..common.logs import log_lower, log_upper
from ..common.progress import Progress, part_of, pulse
from ..counting.codes import Codes, recoded, rows_with
from ..counting.counts import Counts, Sample
from ..counting.slots import MAR_SLOT
from ..credal.dominance import Evidence, Judge, Pairs, not_below_best
from ..credal.family import CountFamily, CredalFamily, Parameters, adversary_mass
from ..credal.points import Points, table_points
from ..credal.posterior import Joints, hidden_row_bounds, interval_bounds
from ..credal.prior import NEUTRAL, Attack, PriorClassifier
from ..network.factors import LOWER, UPPER, Factors, lookup_table, signed_log
from ..network.forest import Forest
from ..network.tree_pass import least
from ..structure.rules import learn_parents
from .cascade import Cascade
from .extremes import Extremes
from .gap_rows import count_with_gap_rows, with_mar
from .search import Bracket

_ROUGH_PRECISION = 0.02


class ClassCounts(NamedTuple):
    """One class per row: its n, and k and d as features × rows. All are positive."""

    n: Floats
    k: Floats
    d: Floats

    @classmethod
    def of(cls, counts: Attack, slots: Ints, classes: Ints) -> "ClassCounts":
        cells = np.ascontiguousarray(slots.T) * len(counts.n) + classes
        return cls(counts.n[classes], counts.k.take(cells), counts.d.take(cells))


def exact_margins(forest: Forest, a: ClassCounts, b: ClassCounts, mass: Floats) -> Floats:
    """Return min(L_a - U*_b, L*_a - U_b), from a's least counts and b's greatest."""
    plain = np.log(a.n / b.n) + np.log(a.k / a.d * (b.d / b.k)).sum(axis=0)
    b_gains = np.log1p(mass / b.n) + np.log((1 + mass / b.k) / (1 + mass / b.d)).sum(axis=0)
    return plain + np.minimum(-b_gains, least_change(forest, a, mass))


def least_change(forest: Forest, counts: ClassCounts, mass: Floats | float) -> Floats:
    """Return L* - L: the least that a hidden row in the class adds to its log joint."""
    if_missing = -np.log1p(mass / counts.d)
    # By a node's h: the least change in the factors below it. The last node is the class.
    below = np.zeros((2, len(forest) + 1, len(counts.n)))
    # A leaf does worst where the hidden row misses it, so the leaves need no turns.
    below[1] = forest.leaves_by_parent @ if_missing
    for node in forest.inner[::-1]:
        (missing, matching), above = below[:, node], below[:, forest.parents[node]]
        above[0] += np.minimum(missing, matching)
        above[1] += if_missing[node] + np.minimum(
            missing, matching + np.log1p(mass / counts.k[node])
        )
    return np.log1p(mass / counts.n) + below[1, -1]


class TreeCredal(PriorClassifier):
    """Never drops a class that the definition keeps, and says where it may keep an extra one."""

    def __init__(self, counts: Counts, s: float, epsilon: float, *, local: bool) -> None:
        super().__init__(counts, s, epsilon)
        self._local = local
        self._extremes = Extremes(counts, self.smoothing)
        self._forest = self._extremes.forest
        self._cascade = Cascade(self._extremes, local=local)
        self._quick_cascade = Cascade(self._extremes, local=local, quick=True)

    def _cells_per_bounded_row(self, codes: Codes) -> int:
        """Bounds take a pass up the forest, with the row written out for every class."""
        return self.n_classes * (len(self.slots) + 64)

    @cached_property
    def _is_rough(self) -> bool:
        """Beyond enumeration, the dear steps would cost much and only raise a bound a little."""
        return not self._extremes.can_enumerate()

    @property
    def _precision(self) -> float:
        return _ROUGH_PRECISION if self._is_rough else super()._precision

    def _signed_logs(self, sign: int, mass: float, factors: Factors | None = None) -> list[Floats]:
        factors, added = factors or self._extremes.factors[sign], mass * (sign == UPPER)
        tables = zip(factors.hits, factors.totals, strict=True)
        return [signed_log(sign, hits + added, totals + mass) for hits, totals in tables]

    def factor_bounds(self) -> list[tuple[Floats, Floats]]:
        """Return each feature's lower and upper table, as classes × parent's values × values."""
        logs = zip(*(self._signed_logs(s, self.mass) for s in (LOWER, UPPER)), strict=True)
        return [(np.exp(lower), np.exp(-upper)) for lower, upper in logs]

    def _lookup(self, mass: float) -> tuple[Floats, Floats]:
        """Return the slots' terms and the class terms with every factor at its own extreme."""
        tables = [lookup_table(self.counts, self._signed_logs(s, mass), s) for s in (LOWER, UPPER)]
        class_terms = [log_lower(self._class_counts), log_upper(self._class_counts + mass)]
        return np.hstack(tables), np.concatenate(class_terms)

    @cached_property
    def _one_model(self) -> tuple[Floats, Floats]:
        """A look-up of lower and upper joints that one real model attains, for any two classes."""
        masses = {LOWER: self.mass if self._local else 0, UPPER: self.mass}
        logs = {
            s: self._signed_logs(s, masses[s], self._extremes.attainable_factors(s)) for s in masses
        }
        return np.hstack([lookup_table(self.counts, logs[s], s) for s in logs]), self._with_mass[1]

    def _attained(self, codes: Codes) -> tuple[Floats, Floats]:
        """Return that model's joints, with the first value in each nonMAR gap; unknown in sums."""
        filled = recoded(codes, lambda cells, _: np.where(cells == NON_MAR, 0, cells))
        lower, upper = self._looked_up(filled, self._one_model)
        summed = self._forest.may_sum(codes)
        lower[summed], upper[summed] = np.inf, -np.inf
        return lower, upper

    def _looked_up(self, codes: Codes, lookup: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        sums = self.slots.one_hot(codes) @ lookup[0]
        sums += lookup[1]
        lower, upper = sums[:, : self.n_classes], sums[:, self.n_classes :]
        if self.smoothing == 0:
            # An empty table does not sum to 1, which the look-up takes a summed gap to do.
            summed = self._forest.may_sum(codes)
            lower[summed], upper[summed] = -np.inf, np.inf
        return lower, upper

    def _screen(self, codes: Codes) -> Bools:
        return not_below_best(*self._looked_up(codes, self._with_mass))

    def _is_wide(self, codes: Codes) -> Bools:
        return rows_with(codes, NON_MAR) | self._forest.may_sum(codes)

    def _has_closed_form(self, codes: Codes) -> Bools:
        if self._local or self.smoothing == 0 or self._extremes.entangled.any():
            return np.zeros(len(codes), dtype=bool)
        return ~self._is_wide(codes)

    def _upper_counts(self) -> tuple[Floats, Floats]:
        return self._counts_by_slot(UPPER)

    @cached_property
    def _least_counts(self) -> Attack:
        """A nonMAR gap in a leaf counts for the row's value in an upper bound, and not here."""
        return Attack(self._class_counts, *self._counts_by_slot(LOWER))

    def _counts_by_slot(self, sign: int) -> tuple[Floats, Floats]:
        factors = self._extremes.factors[sign]
        k, d = (lookup_table(self.counts, t, LOWER) for t in (factors.hits, factors.totals))
        for feature in range(len(self.slots)):
            for table in (k, d):
                self.slots.view(table, feature)[:, MAR_SLOT] = NEUTRAL
        return k, d

    def _quick_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge]:
        lower, upper = self._looked_up(codes, self._with_mass)
        lower_plain, upper_plain = (
            (lower, upper) if self._local else self._looked_up(codes, self._without_mass)
        )
        is_wide, entangled = self._is_wide(codes), self._extremes.entangled
        attained_joints = self._attained(codes) if entangled.any() else None

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            row, a, b = pairs
            hidden_in_b = lower_plain[row, a] - upper[row, b]
            proved = np.minimum(hidden_in_b, lower[row, a] - upper_plain[row, b]) > TOLERANCE
            refuted = (hidden_in_b <= TOLERANCE) & ~(is_wide[row] | entangled[a] | entangled[b])
            if attained_joints:
                refuted |= attained_joints[0][row, a] - attained_joints[1][row, b] <= TOLERANCE
            return proved, refuted

        return np.maximum(lower_plain, np.finfo(float).min), judge

    def _judge(self, codes: Ints, progress: Progress) -> tuple[Floats, Judge]:
        (score, quick), mass = self._quick_judge(codes, progress), np.full(len(codes), self.mass)

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            proved, refuted = quick(pairs)
            if (unsure := ~proved & ~refuted).any():
                asked = pairs.take(unsure)
                bound, attained = self._bracket(self._cascade, codes, asked, mass, progress)
                proved[unsure], refuted[unsure] = bound > TOLERANCE, attained <= TOLERANCE
            return proved, refuted

        return score, judge

    def margins(self, codes: Ints, pairs: Pairs, mass: Floats, progress: Progress) -> Floats:
        cascade = self._quick_cascade if self._is_rough else self._cascade
        bound, attained = self._bracket(cascade, codes, pairs, mass, progress)
        return np.where(attained <= TOLERANCE, attained, bound)

    def _bracket(
        self, cascade: Cascade, codes: Ints, pairs: Pairs, mass: Floats, progress: Progress
    ) -> Bracket:
        """Bracket the margins: in closed form where a row has one, and else by the cascade."""
        found, is_closed = Bracket.unknown(len(pairs.row)), self._has_closed_form(codes)[pairs.row]
        closed = np.flatnonzero(is_closed)
        for block in blocks(len(closed), 8 * len(self.slots), pulse(progress)):
            row, a, b = pairs.take(closed[block])
            slots = self.slots.of(codes[row])
            of_a = ClassCounts.of(self._least_counts, slots, a)
            of_b = ClassCounts.of(self._attack, slots, b)
            margins = exact_margins(self._forest, of_a, of_b, mass[row])
            found.tighten(closed[block], Bracket(margins, margins))
        if not is_closed.all():
            rest = cascade.margins(codes, pairs.take(~is_closed), mass, progress)
            found.tighten(~is_closed, rest)
        return found

    def _probability_bounds(self, codes: Codes, progress: Progress) -> tuple[Floats, Floats]:
        def per_class(rows: Ints) -> tuple[Ints, Ints]:
            """Return each row once for every class, and those classes."""
            repeated = np.repeat(np.asarray(codes[rows]), self.n_classes, axis=0)
            return repeated, np.tile(np.arange(self.n_classes), len(rows))

        def passed(rows: Ints, sign: int, mass: float | None) -> Floats:
            """Return a bound on every class's log joint by a pass up the forest."""
            repeated, classes = per_class(rows)
            side = self._cascade.side(
                sign, classes, None if mass is None else np.full(len(classes), mass)
            )
            values = least(self._forest, repeated, side, progress=progress)
            return sign * values.reshape(len(rows), self.n_classes)

        lower, upper = self._looked_up(codes, self._with_mass)
        wide = np.flatnonzero(self._is_wide(codes))
        upper[wide] = passed(wide, UPPER, self.mass)
        if self._local:
            lower[wide] = passed(wide, LOWER, self.mass)
            return interval_bounds(lower, upper)
        lower_plain, upper_plain = self._looked_up(codes, self._without_mass)
        lower_plain[wide], upper_plain[wide] = passed(wide, LOWER, None), passed(wide, UPPER, None)
        is_closed = self._has_closed_form(codes)
        lower[~is_closed] = passed(np.flatnonzero(~is_closed), LOWER, self.mass)
        if is_closed.any():
            repeated, classes = per_class(np.flatnonzero(is_closed))
            counts = ClassCounts.of(self._least_counts, self.slots.of(repeated), classes)
            changes = least_change(self._forest, counts, self.mass).reshape(-1, self.n_classes)
            lower[is_closed] = lower_plain[is_closed] + changes
        return hidden_row_bounds(Joints(lower, upper, lower_plain, upper_plain))

    def evidence(self, row: Ints, a: int, b: int) -> Evidence:
        rows, first, second = np.array([row, row]), np.array([a, b]), np.array([b, a])
        terms = self._least_terms(rows, first, second)
        odds = self._cascade.pair_bound(rows, first, second, np.full(2, self.mass))
        no_split = np.full(terms.shape[1], np.nan)
        return Evidence(terms[0], -terms[1], no_split, (odds[0], -odds[1]))

    def _term_ranges(self, codes: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        return self._least_terms(codes, a, b), -self._least_terms(codes, b, a)

    def _least_terms(self, codes: Ints, a: Ints, b: Ints) -> Floats:
        """Return each term's least log ratio, with the hidden row in one class or the other."""
        slots = self.slots.of(codes)

        def terms(lookup: tuple[Floats, Floats], columns: Ints) -> Floats:
            return np.column_stack([lookup[1][columns], lookup[0][slots, columns[:, None]]])

        full, upper_b = self._with_mass, self.n_classes + b
        plain = full if self._local else self._without_mass
        return np.minimum(
            terms(full, a) - terms(plain, upper_b), terms(plain, a) - terms(full, upper_b)
        )


class TreeFamily(CountFamily):
    """`structure` is the name of a rule, or each feature's parent. A rule obeys `constraints`."""

    uses_marks = False

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Counts:
        parents = parameters["structure"]
        if isinstance(parents, str):
            learning, progress = part_of(progress, 0, 0.9), part_of(progress, 0.9, 1)
            parents = learn_parents(sample, parents, learning, parameters.get("constraints"))
        return count_with_gap_rows(sample, parents, progress)

    def factor_bounds(self, state: Counts, parameters: Parameters) -> list[tuple[Floats, Floats]]:
        """Return each feature's lower and upper table, as classes × parent's values × values."""
        return self.precise(state, parameters).factor_bounds()


class CredalTreeFamily(TreeFamily, CredalFamily[Counts]):
    uses_marks = True

    def build(self, state: Counts, parameters: Parameters) -> TreeCredal:
        prior = parameters["s"], parameters["epsilon"]
        return TreeCredal(state, *prior, local=parameters["prior"] == "local")

    def factor_bounds(self, state: Counts, parameters: Parameters) -> list[tuple[Floats, Floats]]:
        return self.build(state, parameters).factor_bounds()

    def assuming_mar(self, state: Counts, features: Ints) -> Counts:
        return with_mar(state, features)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return adversary_mass(parameters)

    def points(self, state: Counts, parameters: Parameters, a: int, b: int) -> list[Points]:
        mass = adversary_mass(parameters)
        splits = [(mass, mass)] if parameters["prior"] == "local" else [(0, mass), (mass, 0)]
        return table_points(state, parameters["s"] - mass, splits, [a, b])
