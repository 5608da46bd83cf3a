"""Chooses an additive model's lines, and fits them."""

from collections.abc import Collection, Mapping, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from ..common import limits
from ..common.progress import Progress, nth_part, part_of
from .bases import (
    INTERCEPT,
    Basis,
    Form,
    PairSide,
    ValueWeights,
    category_basis,
    number_basis,
    pair_basis,
    pair_side,
)
from .centring import fitted_lines
from .curvature import Curvature
from .dependence import correlation
from .design import Design
from .lines import Line
from .sample import TrainingSample
from .search import Break, BreakScan, pair_gains
from .selection import chosen_features
from .solver import Memory, Solver

#: The most rounds of learning the penalties: from scratch, and after the lines have changed.
_FIRST_ROUNDS, _LATER_ROUNDS = 9, 2
#: How often the residuals are searched for breaks, and for pairs, while that finds any.
_BREAK_SEARCHES, _PAIR_SEARCHES = 4, 3
#: A number is searched again if its best break was within this much log evidence of passing.
_NEAR_MISS = 4.0
#: A pair must gain this times log(pairs tried) in log evidence, and at least the second.
_PAIR_PRICE, _LEAST_PAIR_PRICE = 1.0, 2.5
#: Pairs are sought among this many features, those whose points vary most.
_MOST_PAIRED = 40
#: With many classes they are fewer, so that at most this many products are tested.
_MOST_PRODUCTS = 4e6
#: Data contradict a direction if the free curve goes against it by so many standard errors: as a
#: whole, or between some two of its knots, of which there are many to try.
_WRONG_TREND, _WRONG_STEP = 1.96, 3.0
#: Lines with less log evidence than this, taken together, may be noise. Their priors shrink so.
_LEAST_EVIDENCE, _DAMPING = 4.0, 0.2
#: A pair with under this share of the best one's gain may only echo it, and waits a search.
_ECHO = 0.25


class Constraints(NamedTuple):
    """What the user asks of the model, with features by their column."""

    max_features: int | None = None
    max_pairs: int = 10
    forms: Mapping[int, Form] = {}
    #: The features that a short model must have.
    kept: Collection[int] = ()


class Fit(NamedTuple):
    #: The intercept, the features in the sample's order, and the pairs.
    lines: list[Line]
    #: The features whose direction the data contradict.
    contradicted: Sequence[int] = ()
    #: The others whose direction leaves their whole curve flat.
    flattened: Sequence[int] = ()


def fit(sample: TrainingSample, constraints: Constraints, progress: Progress) -> Fit:
    if sample.n_classes == 1:
        return Fit([Line((), np.zeros(1), np.zeros(1), np.zeros(1), np.array([sample.total]))])
    if constraints.max_features is None or len(sample.features) <= constraints.max_features:
        return Builder(sample, constraints, progress).run()
    # Fitted afresh, a short model owes nothing to the features that it leaves out.
    chosen = Builder(sample, constraints, part_of(progress, 0, 0.5)).shortlist()
    fitted = Builder(sample, constraints, part_of(progress, 0.5, 0.8), chosen).run()
    directed = [j for j, form in constraints.forms.items() if form.direction and j not in chosen]
    if not directed:
        return fitted
    # A wrong direction may be why a feature was left out, so the user hears of that too.
    contradicted, flattened = Builder(sample, constraints, part_of(progress, 0.8, 1)).objections()
    return fitted._replace(
        contradicted=[*fitted.contradicted, *(j for j in contradicted if j in directed)],
        flattened=[*fitted.flattened, *(j for j in flattened if j in directed)],
    )


class Builder:
    """Holds the choices so far, and the solver for them. It may be held to some `features`."""

    def __init__(
        self,
        sample: TrainingSample,
        constraints: Constraints,
        progress: Progress,
        features: Collection[int] | None = None,
    ) -> None:
        self._sample, self._constraints, self._progress = sample, constraints, progress
        every = zip(sample.features.tolist(), sample.n_values.tolist(), strict=True)
        self._n_values = {j: n for j, n in every if features is None or j in features}
        self._forms = {j: constraints.forms.get(j, Form()) for j in self._n_values}
        self._singles: dict[int, Basis] = {}
        self._pairs: dict[tuple[int, int], Basis] = {}
        #: The numbers with enough distinct values to have a jump or a special one.
        self._may_break: set[int] = set()
        self._is_bound, self._share = False, 0.0
        self._solver: Solver | None = None
        self._awaits_refit = False
        # At first no feature is known to explain why a group's rows are alike.
        shares = np.bincount(sample.classes, sample.weights) / sample.total
        self._correlation = correlation(sample, shares[:, None])

    def run(self) -> Fit:
        self._shape_all()
        self._refit(_FIRST_ROUNDS)
        self._learn_correlation()
        self._share = 0.35
        self._add_breaks()
        self._share = 0.55
        self._add_pairs()
        if self._awaits_refit:
            self._refit()
        self._share = 0.7
        contradicted, flattened = self._bind()
        self._share = 0.9
        return Fit(self._lines(), contradicted, flattened)

    def shortlist(self) -> set[int]:
        """Return the features of a model that has at most `max_features`."""
        self._shape_all()
        most, max_pairs, forms, kept = self._constraints
        if most is None or len(self._singles) <= most:
            return set(self._singles)
        design = Design(self._sample, [INTERCEPT, *self._singles.values()], self._pulse)
        return chosen_features(
            Solver(design, {}, self._correlation),
            most=most,
            kept=[j for j in self._singles if j in kept],
            directions={j: form.direction for j, form in forms.items()},
            sides_among=self._sides if max_pairs else None,
            pulse=self._pulse,
        )

    def objections(self) -> tuple[list[int], list[int]]:
        """Test the directions alone, with no search for breaks or pairs."""
        self._shape_all()
        self._refit(_FIRST_ROUNDS)
        self._learn_correlation()
        return self._bind()

    @property
    def solver(self) -> Solver:
        assert self._solver is not None
        return self._solver

    def _pulse(self) -> None:
        self._progress(self._share)

    def _tally(self, feature: int) -> ValueWeights:
        column = self._sample.column(feature)
        weights = column.sums(self._sample.weights, self._sample.total).clip(0)
        return ValueWeights(
            column.values, weights[:-1], float(weights[-1]), self._sample.cases(feature)
        )

    def _shape_all(self) -> None:
        for done, feature in enumerate(self._n_values):
            nth_part(self._progress, 0, 10)(done / len(self._n_values))
            self._shape(feature)
        slots = sum(basis.axes[0].size for basis in self._singles.values())
        limits.check_point_cells(slots * self._sample.n_classes)
        self._share = 0.1

    def _shape(self, feature: int) -> None:
        """Make the feature's basis, unless its column is constant."""
        tally, form = self._tally(feature), self._forms[feature]
        if n_values := self._n_values[feature]:
            basis = category_basis(feature, n_values, tally, form)
        else:
            if len(tally.values) > 2 and not form.is_drawn:
                self._may_break.add(feature)
            is_infinite = np.isinf(tally.values)
            is_free = not form.direction and form.cuts is None
            if is_infinite.any() and (~is_infinite).sum() < 2 and is_free:
                # With no curve to lie at an end of, an infinity would not be told from the rest.
                form = form._replace(special=tuple({*form.special, *tally.values[is_infinite]}))
                self._forms[feature] = form
            basis = number_basis(
                feature, tally, form if self._is_bound else form._replace(direction=0)
            )
        if basis.parts and len(tally.values) + (tally.gaps > 0) > 1:
            self._singles[feature] = basis

    def _refit(self, rounds: int = _LATER_ROUNDS) -> None:
        memory: Memory = {} if self._solver is None else self._solver.memory
        self._solver = None  # two designs at once would double the memory
        bases = [INTERCEPT, *self._singles.values(), *self._pairs.values()]
        self._solver = Solver(Design(self._sample, bases, self._pulse), memory, self._correlation)
        self._solver.learn(rounds)
        self._awaits_refit = False

    def _learn_correlation(self) -> None:
        if self._correlation:
            solver = self.solver
            left = correlation(self._sample, solver.probabilities, solver.groups_left())
            self._correlation = solver.correlation = left
            solver.learn(_FIRST_ROUNDS)

    def _lines(self) -> list[Line]:
        curvature = self.solver.converge()
        # Damping is no reason to be sure that a line is flat, so the variances go without it.
        precisions = self.solver.precisions
        if self.solver.log_evidence(curvature) < _LEAST_EVIDENCE:
            self.solver.variances[1:] *= _DAMPING
            curvature = self.solver.converge()
        return fitted_lines(self.solver, self.solver.covariances_by_line(curvature, precisions))

    def _add_breaks(self) -> None:
        tried = numbers = [j for j in self._singles if j in self._may_break]
        for _ in range(_BREAK_SEARCHES if numbers else 0):
            found = self._breaks(tried, len(numbers))
            if not (forms := {j: best.form for j, best in found.items() if best.gain > 0}):
                return
            self._forms |= forms
            for feature in forms:
                self._shape(feature)
            if not any(best.is_marked for best in found.values()):
                self._awaits_refit = True  # slight jumps hide nothing, and can wait for the pairs
                return
            self._refit()
            tried = [j for j in found if found[j].gain > -_NEAR_MISS]

    def _breaks(self, tried: list[int], n_numbers: int) -> dict[int, Break]:
        scan, found = BreakScan(self.solver, n_numbers), {}
        for feature in tried:
            self._pulse()
            found[feature] = scan.best(self._singles[feature], self._forms[feature])
        return found

    def _add_pairs(self) -> None:
        if len(self._pairs) >= self._constraints.max_pairs:
            return
        sides = self._sides(self._by_importance())
        if self._sample.is_long:
            self._sample.forget_columns()
        for _ in range(_PAIR_SEARCHES):
            if len(sides) < 2 or not (room := self._constraints.max_pairs - len(self._pairs)):
                return
            gains = pair_gains(self.solver, list(sides.values()), self._pulse)
            price = max(_PAIR_PRICE * log(len(gains)), _LEAST_PAIR_PRICE)
            new = [pair for pair in gains if gains[pair] > price and pair not in self._pairs]
            if not new:
                return
            new.sort(key=lambda pair: -round(gains[pair], 6))
            for first, second in [p for p in new if gains[p] >= _ECHO * gains[new[0]]][:room]:
                self._pairs[first, second] = pair_basis(sides[first], sides[second])
            self._refit()

    def _sides(self, ranked: Sequence[int]) -> dict[int, PairSide]:
        """Return the sides of the first few of these features that may join a pair."""
        sides: dict[int, PairSide] = {}
        most_shapes = (_MOST_PRODUCTS / self._sample.n_classes) ** 0.5
        for j in ranked:
            if side := pair_side(j, self._n_values[j], self._tally(j), self._forms[j]):
                sides[j] = side
                most_shapes -= side.shapes.shape[1]
            if len(sides) == _MOST_PAIRED or most_shapes < 0:
                break
        return {j: sides[j] for j in self._singles if j in sides}

    def _by_importance(self) -> list[int]:
        """Return the features by the variance of their points, with half of their pairs'."""
        design = self.solver.design
        points, starts = design.shapes @ self.solver.coefficients.T, design.layout.starts[:-1]
        shares = design.slot_rows[:, None] / self._sample.total
        means, squares = (np.add.reduceat(shares * x, starts) for x in (points, points**2))
        importance = dict.fromkeys(self._singles, 0.0)
        for basis, variance in zip(design.bases, (squares - means**2).sum(axis=1), strict=True):
            for feature in basis.features:
                importance[feature] += variance / len(basis.features)
        return sorted(importance, key=lambda j: -round(importance[j], 9))

    def _bind(self) -> tuple[list[int], list[int]]:
        """Refit with the curves held to their directions. Return those contradicted, and flat."""
        if not (directed := [j for j in self._singles if self._forms[j].direction]):
            return [], []
        # Here a line's variance must allow for what correlated features could do in its place.
        covariances = self.solver.converge().inverse(self.solver.precisions)
        covariances = covariances.widened(self.solver.design_effects)
        contradicted = [j for j in directed if self._goes_against(j, covariances)]
        self._is_bound = True
        for feature in directed:
            self._shape(feature)
        self._refit(_FIRST_ROUNDS)
        return contradicted, [
            j for j in directed if j not in contradicted and self._is_held_flat(j)
        ]

    def _is_held_flat(self, feature: int) -> bool:
        if not (bound := [part for part in self._singles[feature].parts if part.sign]):
            return False
        memory = self.solver.memory
        return not any(memory[(feature,), part.kind, part.key][0].any() for part in bound)

    def _goes_against(self, feature: int, covariances: Curvature) -> bool:
        """Test the feature's free curve against its direction."""
        design, basis = self.solver.design, self._singles[feature]
        place, n_knots = 1 + list(self._singles).index(feature), len(basis.axes[0].knots)
        own, first = slice(*design.line_starts[place : place + 2]), design.layout.starts[place]
        shapes = np.hstack([part.shapes for part in basis.parts])[:n_knots]
        rows = design.slot_rows[first : first + n_knots] + 1e-9
        ranks = rows.cumsum() - rows / 2
        trend = (rows * (ranks - np.average(ranks, weights=rows))) @ shapes / rows.sum() ** 2
        lower, upper = np.triu_indices(n_knots, 1)
        contrasts = np.vstack([trend, shapes[upper] - shapes[lower]])
        rises = contrasts @ np.diff(self.solver.coefficients[:, own], axis=0)[0]
        variances = covariances.variances(contrasts, own, np.zeros((len(contrasts), 2))).sum(axis=1)
        errors = -self._forms[feature].direction * rises / np.sqrt(variances + 1e-12)
        return bool(errors[0] > _WRONG_TREND or (errors[1:] > _WRONG_STEP).any())
