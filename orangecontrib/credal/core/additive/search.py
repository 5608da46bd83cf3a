"""Score tests of the residuals, which find jumps, special values and pairs without fitting them."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from ..common.arrays import Bools, Floats, Ints
from ..common.round_numbers import FEWEST_CASES, roundest
from .bases import Basis, Form, PairSide
from .layout import Locator, Position, dense_columns, locate
from .lines import NO_NUMBERS
from .solver import USUAL_VARIANCE, Memory, Solver

#: A number with more distinct values is scanned at about this many thresholds.
_THRESHOLDS = 1000
#: A break must gain this times log(rows × numbers) in log evidence.
_BREAK_PRICE = 0.6
#: A jump that moves no log odds by this much only mends a curve, as very many rows allow.
_SLIGHT_JUMP = 0.5
#: The prior variances under which a pair is tried.
_PAIR_VARIANCES = (0.01, 0.05, 0.25)


def log_evidence(
    slopes: Floats, curvatures: Floats, variance: float, skews: Floats | float = 1.0
) -> Floats:
    """Return the log Bayes factor for adding a shape. The first axis is for the classes.

    With slope U, curvature V and prior variance τ, a class gains  U·b - ½·V·b² - ½·b² / τ  from a
    coefficient b, and pays ½·log(1 + τ·V). A rare class's V grows with b, at a skew of 1 as for a
    Poisson count. Without that, two or three of its rows would pass for a discovery.
    """
    free_share = (len(slopes) - 1) / len(slopes)
    slopes, curvatures, growth = np.abs(slopes), np.maximum(curvatures, 1e-12), skews / free_share
    step = slopes / (curvatures + 1 / variance)
    step = np.minimum(step, np.log1p(growth * slopes / curvatures) / growth)
    cost = curvatures * (np.expm1(growth * step) - growth * step) / growth**2
    cost += (step**2 / variance + free_share * np.log1p(variance * curvatures)) / 2
    return np.asarray((slopes * step - cost).sum(axis=0))


class Break(NamedTuple):
    #: Its log evidence, less the price of having tried so many.
    gain: float
    #: The curve's form with one more jump or special value.
    form: Form
    #: Whether anything but slight jumps passes the test, so that it may hide another break.
    is_marked: bool


_NO_BREAK = Break(-np.inf, Form(), False)


class BreakScan:
    """Tests every threshold and every single value of a number, which is one of `n_numbers`."""

    def __init__(self, solver: Solver, n_numbers: int) -> None:
        self._sample, self._memory, self._n_numbers = solver.design.sample, solver.memory, n_numbers
        self._solver = solver
        expected = solver.probabilities * self._sample.weights
        self._by_row = [*solver.residuals(), *solver.row_curvatures(), *expected]
        self._totals = [float(numbers.sum()) for numbers in self._by_row]
        self._price = _BREAK_PRICE * log(max(self._sample.total * n_numbers, 100))

    def best(self, basis: Basis, form: Form) -> Break:
        (feature,) = basis.features
        column = self._sample.column(feature)
        is_ordinary = ~np.isin(column.values, form.special)
        cases = self._cases(feature, is_ordinary)
        spread = float(np.ptp(basis.axes[0].knots))
        cuts = _cuts(column.values[is_ordinary], spread, np.array(form.special))
        tried = np.flatnonzero(cases.counts >= FEWEST_CASES)
        tried = tried[np.argsort(-cases.counts[tried], kind="stable")[:_THRESHOLDS]]
        firsts, summed = np.arange(len(column.values)), column
        if self._sample.is_long:  # far fewer sums will do than one for each value
            alone = np.append(tried, np.flatnonzero(~is_ordinary))
            firsts, summed = column.joined(np.searchsorted(column.values, cuts), alone)
        sums = np.array(list(map(summed.sums, self._by_row, self._totals)))[:, :-1]
        slopes, curvatures, expected = np.split(sums * is_ordinary[firsts], 3)
        by_value = _Sums(column.values, slopes, curvatures.clip(0), expected, cases, firsts)
        effect = 1 + self._solver.correlation * self._solver.clumping_of(feature)
        curve = _PresentShapes(basis, self._memory, by_value, cuts, effect)
        jump = self._jump(by_value, curve, form)
        special = self._special(by_value, tried, curve, form)
        # At either end of the values the two are the same shape, and rounding must not choose.
        best = jump if jump.gain > special.gain + 1e-6 else special
        return best._replace(is_marked=jump.is_marked or special.is_marked)

    def _cases(self, feature: int, is_ordinary: Bools) -> "_CasesByValue":
        if self._sample.groups is None:
            counts = self._sample.cases(feature) * is_ordinary
            return _CasesByValue(counts, counts, counts, np.ones(len(counts)))
        rows, n_values = self._sample.rows_by_group(feature), len(is_ordinary)
        places, by_group = np.flatnonzero(is_ordinary), rows[:, is_ordinary].tocsr()
        by_group.sort_indices()
        starts = np.unique(by_group.indptr)
        lowest, highest = (places[by_group.indices[end]] for end in (starts[:-1], starts[1:] - 1))
        clumping = (rows.power(2).sum(axis=0) / rows.sum(axis=0) - 1).clip(0)
        return _CasesByValue(
            np.diff(rows.indptr) * is_ordinary,
            np.bincount(lowest, minlength=n_values).astype(float),
            np.bincount(highest, minlength=n_values).astype(float),
            1 + self._solver.correlation * clumping,
        )

    def _special(self, sums: "_Sums", tried: Ints, curve: "_PresentShapes", form: Form) -> Break:
        # One that is not declared would be a hidden exception to a monotone curve.
        if form.direction or not len(tried):
            return _NO_BREAK
        slopes, curvatures, expected = (x[:, sums.places(tried)] for x in sums[1:4])
        shared = curvatures[:, :, None] * curve.at(sums.values[tried])
        slopes, left = curve.beyond(slopes, curvatures, shared)
        skews = np.sign(slopes) * (1 - 2 * expected / expected.sum(axis=0))
        effects, variance = sums.cases.design_effects[tried], USUAL_VARIANCE["special"]
        gains = log_evidence(slopes / effects, left / effects, variance, skews.clip(0.01))
        # Where few values repeat, those that do are likely to be codes.
        price = min(self._price, 1 + log(len(tried) * self._n_numbers))
        value, gain = float(sums.values[tried[gains.argmax()]]), float(gains.max() - price)
        return Break(gain, form._replace(special=(*form.special, value)), gain > 0)

    def _jump(self, sums: "_Sums", curve: "_PresentShapes", form: Form) -> Break:
        def above(by_run: Floats) -> Floats:
            return np.asarray(by_run[:, :0:-1].cumsum(axis=1)[:, ::-1])

        if not len(cuts := curve.cuts):
            return _NO_BREAK
        ends = np.array([sums.cases.lowest, sums.cases.highest])
        all_above, any_above = above(np.add.reduceat(ends, curve.starts, axis=1))
        slopes, curvatures = (above(sums.by_run(x, curve.starts)) for x in sums[1:3])
        is_open = np.minimum(any_above, ends[0].sum() - all_above) >= FEWEST_CASES
        if not (is_open := is_open & ~np.isin(cuts, form.jumps)).any():
            return _NO_BREAK
        both = curve.beyond(slopes, curvatures, above(curve.by_run))
        slopes, left = (x / curve.design_effect for x in both)
        gains = np.where(is_open, log_evidence(slopes, left, USUAL_VARIANCE["jump"]), -np.inf)
        jumps = *form.jumps, float(cuts[gains.argmax()])
        sizes = np.ptp(slopes / (left.clip(0) + 1 / USUAL_VARIANCE["jump"]), axis=0)
        is_marked = bool((sizes[gains > self._price] >= _SLIGHT_JUMP).any())
        return Break(gains.max() - self._price, form._replace(jumps=jumps), is_marked)


class _CasesByValue(NamedTuple):
    """By distinct value: the cases that have it, and those whose lowest or highest it is."""

    counts: Floats
    lowest: Floats
    highest: Floats
    design_effects: Floats


class _Sums(NamedTuple):
    """The three sums are classes × stretches of the distinct values. Special values have 0."""

    values: Floats
    slopes: Floats
    curvatures: Floats
    expected: Floats
    cases: _CasesByValue
    #: Each stretch's first value. Every run starts one, and a value that is tried is one.
    firsts: Ints

    def places(self, values: Ints) -> Ints:
        return np.searchsorted(self.firsts, values)

    def by_run(self, sums: Floats, starts: Ints) -> Floats:
        return np.asarray(np.add.reduceat(sums, self.places(starts), axis=1))


class _PresentShapes:
    """What a number's present shapes could do is no evidence for a new one.

    They are given at least their usual prior here. Where the fit has shrunk them further, any new
    shape would otherwise win merely by being freer.
    """

    def __init__(
        self, basis: Basis, memory: Memory, sums: _Sums, cuts: Floats, design_effect: float
    ) -> None:
        self.cuts, self.design_effect = cuts, design_effect
        (axis,), parts = basis.axes, basis.parts
        self._axis = axis._replace(special=NO_NUMBERS)
        self._shapes = np.hstack([np.ones((axis.size, 1)), *(part.shapes for part in parts)])
        fitted = [memory[basis.features, part.kind, part.key] for part in parts]
        coefficients = np.hstack([np.zeros((len(sums.slopes), 1)), *(own for own, _ in fitted)])
        variances = [
            max(v, USUAL_VARIANCE[p.kind]) for p, (_, v) in zip(parts, fitted, strict=True)
        ]
        sizes = [1, *(part.shapes.shape[1] for part in parts)]
        precisions = design_effect / np.repeat([USUAL_VARIANCE["intercept"], *variances], sizes)
        #: Where the runs of values between the cuts start.
        self.starts = np.append(0, np.searchsorted(sums.values, cuts))
        middles = (self.starts + np.append(self.starts[1:], len(sums.values))) // 2
        shapes = self.at(sums.values[middles])
        #: Classes × runs × shapes: each run's curvature times its shapes.
        self.by_run = sums.by_run(sums.curvatures, self.starts)[:, :, None] * shapes
        grams = shapes.T @ self.by_run
        self._covariances = np.linalg.inv(grams + np.diag(precisions + 1e-12 * grams.max()))
        slopes = sums.by_run(sums.slopes, self.starts) @ shapes
        self._slopes = (slopes - precisions * coefficients)[:, :, None]

    def at(self, values: Floats) -> Floats:
        return locate(self._axis, values).read(self._shapes)

    def beyond(self, slopes: Floats, curvatures: Floats, shared: Floats) -> tuple[Floats, Floats]:
        """Return U - cᵀ·H⁻¹·g and V - cᵀ·H⁻¹·c, for new shapes whose cross terms are c."""
        along = shared @ self._covariances
        return (
            slopes - (along @ self._slopes)[:, :, 0],
            curvatures - np.einsum("kij,kij->ki", along, shared),
        )


def _run_starts(n_values: int) -> Ints:
    """Group many values into runs, which are shortest in the tails."""
    if n_values <= _THRESHOLDS:
        return np.arange(n_values)
    shares = np.sin(np.linspace(0, np.pi / 2, _THRESHOLDS, endpoint=False)) ** 2
    return np.unique((shares * n_values).astype(int))


def _cuts(ordinary: Floats, spread: float, special: Floats) -> Floats:
    """Return the round numbers at which a jump is tried. Each parts the values in its own way."""
    starts = _run_starts(len(ordinary))[1:]
    below, above = ordinary[starts - 1], ordinary[starts]
    is_finite = np.maximum(np.abs(below), np.abs(above)) < 1e300
    below, above = below[is_finite], above[is_finite]
    middles, leeway = below / 2 + above / 2, (above - below) / 4
    cuts = np.setdiff1d(
        roundest(middles, middles - leeway, middles + leeway, spread, special), special
    )
    places, firsts = np.unique(np.searchsorted(ordinary, cuts), return_index=True)
    return cuts[firsts[(places > 0) & (places < len(ordinary))]]


def pair_gains(
    solver: Solver, sides: Sequence[PairSide], pulse: Callable[[], object]
) -> dict[tuple[int, int], float]:
    """Return the log evidence for each pair of features, whose products are tested one by one."""
    sample, locator = solver.design.sample, Locator([side.axis for side in sides])
    features = [side.axis.feature for side in sides]
    starts = np.cumsum([0, *(side.shapes.shape[1] for side in sides)])
    slopes, curvatures, scatters = np.zeros((3, sample.n_classes, starts[-1], starts[-1]))
    residuals, row_curvatures = solver.residuals(), solver.row_curvatures()
    # Heavy rows, a rare class or a poor fit make the slopes scatter more than the curvature says.
    row_scatters = residuals**2 / sample.counts * (sample.n_classes / (sample.n_classes - 1))
    # Single precision halves the time, and each sum in it is over one block of rows.
    kind = np.float32 if sample.is_long else float
    n_summed = 1 if sample.n_classes == 2 else sample.n_classes  # two classes mirror each other
    residuals, curvature_roots, scatter_roots = (
        x.astype(kind, copy=False) for x in (residuals, row_curvatures**0.5, row_scatters**0.5)
    )
    for block, cells in sample.blocks(starts[-1]):
        slot, share = locator.locate(dense_columns(cells, features), np.arange(len(sides)))
        z = np.empty((starts[-1], len(slot)), dtype=kind)
        for k, side in enumerate(sides):
            z[starts[k] : starts[k + 1]] = Position(slot[:, k], share[:, k]).read(side.shapes).T
        squares = z**2
        for c in range(n_summed):
            pulse()
            slopes[c] += (z * residuals[c, block]) @ z.T
            for sums, roots in ((curvatures, curvature_roots), (scatters, scatter_roots)):
                scaled = squares * roots[c, block]
                sums[c] += scaled @ scaled.T
    if n_summed == 1:
        slopes[1], curvatures[1], scatters[1] = -slopes[0], curvatures[0], scatters[0]
    curvatures = np.maximum(curvatures, scatters)
    if most := solver.clumping[0]:  # a product is as alike in a group as both of its factors are
        alike = np.repeat([min(solver.clumping_of(j) / most, 1) for j in features], np.diff(starts))
        effects = 1 + solver.correlation * most * np.outer(alike, alike)
        slopes, curvatures = slopes / effects, curvatures / effects
    each = np.array([log_evidence(slopes, curvatures, variance) for variance in _PAIR_VARIANCES])
    gains = np.add.reduceat(np.add.reduceat(each, starts[:-1], 1), starts[:-1], 2).max(axis=0)
    return {
        (features[i], features[j]): float(gains[i, j])
        for i, j in combinations(range(len(sides)), 2)
    }
