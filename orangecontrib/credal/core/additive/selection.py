"""Chooses a short model's features one at a time, each for what it adds to those before.

A feature's gain depends only on itself and on the features chosen so far. So leaving out a column
that is never chosen changes no choice.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import isotonic_regression

from ..common.arrays import Floats
from .bases import PairSide
from .curvature import Curvature, FullCurvature
from .dependence import correlation
from .search import pair_gains
from .solver import USUAL_VARIANCE, Solver

#: A feature is tried with these multiples of the usual prior variances.
_PRIOR_SCALES = np.array([0.05, 0.25, 1.0, 4.0])
#: The log evidence that a pair must gain to speak for its features, however many are tried.
_PAIR_PRICE = 6.0
#: The shapes of a longer line are taken as uncorrelated.
_MOST_ROTATED = 60
#: A long list grows by this share of itself at a time.
_GROWTH = 0.15


def chosen_features(
    solver: Solver,
    *,
    most: int,
    kept: Sequence[int],
    directions: Mapping[int, int],
    sides_among: Callable[[Sequence[int]], Mapping[int, PairSide]] | None,
    pulse: Callable[[], object],
) -> set[int]:
    """Return `most` of the features of a new solver, which has free curves and no pairs.

    `sides_among` gives the sides of ranked features, if the model may have pairs.
    """
    selection, sides, next_scan = _Selection(solver, directions), None, 0
    of_pairs: dict[tuple[int, int], float] = {}
    if kept:
        selection.add(kept)
    while room := most - len(selection.chosen):
        pulse()
        gains = selection.gains()
        # Pairs are dear to test, and their gains change less and less.
        if sides_among is not None and most > 1 and len(selection.chosen) >= next_scan:
            sides = sides_among([*kept, *_ranked(gains)]) if sides is None else sides
            of_pairs = pair_gains(solver, [*sides.values()], pulse) if len(sides) > 1 else {}
            next_scan = 2 * len(selection.chosen) + 1
        gains = _with_pairs(gains, of_pairs, room)
        best = _ranked(gains)[: max(int(_GROWTH * len(selection.chosen)), 1)]
        if len(best) >= room:
            return {*selection.chosen, *best[:room]}
        selection.add(best)
    return set(selection.chosen)


def _ranked(gains: Mapping[int, float]) -> list[int]:
    return sorted(gains, key=lambda feature: -round(gains[feature], 6))


def _with_pairs(
    gains: Mapping[int, float], of_pairs: Mapping[tuple[int, int], float], room: int
) -> dict[int, float]:
    """A feature also gains by its best pair: with a chosen one, or half with one yet to come."""
    best = dict(gains)
    for pair, evidence in of_pairs.items():
        new = [feature for feature in pair if feature in gains]
        if evidence > _PAIR_PRICE and 0 < len(new) <= room:
            together = evidence - _PAIR_PRICE + sum(gains[feature] for feature in new)
            leader = max(new, key=lambda feature: round(gains[feature], 6))
            best[leader] = max(best[leader], together / len(new))
    return best


class _Selection:
    """The fit of the features chosen so far, in a design that holds the others at 0."""

    def __init__(self, solver: Solver, directions: Mapping[int, int]) -> None:
        self._solver, self._directions, design = solver, directions, solver.design
        self.chosen: list[int] = []
        #: Each feature's place among the design's lines.
        self._lines = {basis.features[0]: n for n, basis in enumerate(design.bases) if basis.axes}
        self._usual = np.array([USUAL_VARIANCE[part.kind] for _, part in design.parts])
        self._first_parts = np.cumsum([0, *(len(basis.parts) for basis in design.bases)])
        #: The multiple of the usual prior that suited each feature when it was last tried.
        self._scales: dict[int, float] = {}
        solver.is_left_out[1:] = True
        self._curvature = solver.rough_curvature()

    def add(self, features: Sequence[int]) -> None:
        solver, sample = self._solver, self._solver.design.sample
        for feature in features:
            line = self._lines[feature]
            parts = slice(*self._first_parts[line : line + 2])
            solver.variances[parts] = self._usual[parts] * self._scales.get(feature, 1.0)
            solver.is_left_out[self._shapes(feature)] = False
        self.chosen += features
        solver.approach(self._curvature)
        solver.correlation = correlation(sample, solver.probabilities)
        self._curvature = solver.rough_curvature()

    def _shapes(self, feature: int) -> slice:
        line = self._lines[feature]
        return slice(*self._solver.design.line_starts[line : line + 2])

    def gains(self) -> dict[int, float]:
        """Return about the log evidence for adding each other feature.

        Its shapes are rotated until their curvatures V are uncorrelated. With slope U and prior
        variance τ, each then gains  ½·U² / (V + 1/τ) - ½·log(1 + τ·V)  per class.
        """
        solver, design = self._solver, self._solver.design
        usual, effects = np.repeat(self._usual, design.sizes), solver.design_effects
        # In these units the usual prior variance is 1, and a group's rows count as they should.
        units = np.sqrt(usual / effects)
        slopes = design.by_shape(solver.residuals()) * units / np.sqrt(effects)
        left, gains = self._curvature_left(), {}
        diagonal = left.diagonal * units**2
        free_share, scales = 1 - 1 / len(slopes), _PRIOR_SCALES[:, None, None]
        for feature in (j for j in self._lines if j not in self.chosen):
            shapes = self._shapes(feature)
            along, sizes, rotation = slopes[:, shapes], diagonal[:, shapes], None
            if isinstance(left, FullCurvature) and along.shape[1] <= _MOST_ROTATED:
                block = left.matrices[:, shapes, shapes] * np.outer(units[shapes], units[shapes])
                rotation = np.linalg.eigh(block.mean(axis=0))[1]
                along, sizes = along @ rotation, ((block @ rotation) * rotation).sum(axis=1)
            sizes = np.broadcast_to(sizes.clip(0), along.shape)
            steps = along / (sizes + 1 / scales)
            fits = (along * steps).sum(axis=(1, 2)) / 2
            prices = np.log1p(scales * sizes).sum(axis=(1, 2)) * free_share / 2
            if self._directions.get(feature):
                step = steps[(fits - prices).argmax(), -1]
                step = step if rotation is None else rotation @ step
                fits *= self._share_allowed(feature, step * np.sqrt(usual[shapes]))
            self._scales[feature] = float(_PRIOR_SCALES[(fits - prices).argmax()])
            gains[feature] = float((fits - prices).max())
        return gains

    def _curvature_left(self) -> Curvature:
        """Take out what the chosen shapes could do in the others' place: H - Cᵀ·H_chosen⁻¹·C."""
        if not isinstance(self._curvature, FullCurvature):
            return self._curvature
        matrices, chosen = self._curvature.matrices, np.flatnonzero(~self._solver.is_left_out)
        shared = matrices[:, chosen]
        covariances = FullCurvature(shared[:, :, chosen]).inverse(self._solver.precisions[chosen])
        return FullCurvature(matrices - shared.transpose(0, 2, 1) @ covariances.matrices @ shared)

    def _share_allowed(self, feature: int, coefficients: Floats) -> float:
        """Return the share of a free line's variance that is left if it keeps its direction."""
        design, line = self._solver.design, self._lines[feature]
        basis, slots = design.bases[line], slice(*design.layout.starts[line : line + 2])
        rows, n_knots = design.slot_rows[slots] + 1e-9, len(basis.axes[0].knots)
        free = np.hstack([part.shapes for part in basis.parts]) @ coefficients
        curve = isotonic_regression(
            free[:n_knots], weights=rows[:n_knots], increasing=self._directions[feature] > 0
        )
        mean, allowed = np.average(free, weights=rows), np.append(curve.x, free[n_knots:])
        return float(rows @ (allowed - mean) ** 2 / (rows @ (free - mean) ** 2 + 1e-300))
