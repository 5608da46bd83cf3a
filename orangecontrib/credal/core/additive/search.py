"""Score tests of the residuals, which find jumps, special values and pairs without fitting them."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats, Ints
from .bases import Basis, Form, Side
from .layout import Locator, Position, dense_columns, locate
from .sample import Column
from .solver import USUAL_VARIANCE, Solver

#: A number with more distinct values is scanned at about this many thresholds.
_THRESHOLDS = 1000
#: A special value needs this many independent rows, and so does each side of a jump.
_LEAST_ROWS = 5
#: The prior variances under which a pair is tried.
_PAIR_VARIANCES = (0.01, 0.05, 0.25)


def log_evidence(slopes: Floats, curvatures: Floats, variance: float) -> Floats:
    """Return the log Bayes factor for adding a shape. The first axis is for the classes.

    With slope U, curvature V and prior variance τ, a class gains  U·b - ½·V·b² - ½·b² / τ  from a
    coefficient b, and pays ½·log(1 + τ·V). Where a class is rare, V grows with b as for a Poisson
    count. Without that, two or three of its rows would pass for a discovery.
    """
    scale = len(slopes) / (len(slopes) - 1)
    slopes, curvatures = np.abs(slopes), np.maximum(curvatures, 1e-12)
    step = slopes / (curvatures + 1 / variance)
    step = np.minimum(step, np.log1p(scale * slopes / curvatures) / scale)
    cost = curvatures * (np.expm1(scale * step) - scale * step) / scale**2 + step**2 / variance / 2
    gains = slopes * step - cost - np.log1p(variance * curvatures) / scale / 2
    return np.asarray(gains.sum(axis=0))


class Break(NamedTuple):
    gain: float
    #: The curve's form with one more jump or special value.
    form: Form


class BreakScan:
    """Tests every threshold and every single value of a number."""

    def __init__(self, solver: Solver) -> None:
        self._sample, self._memory = solver.design.sample, solver.memory
        self._by_row = [*solver.residuals(), *solver.row_curvatures(), self._sample.counts]
        self._totals = [float(numbers.sum()) for numbers in self._by_row]

    def best(self, basis: Basis, form: Form) -> Break:
        column = self._sample.column(basis.features[0])
        values, (slopes, curvatures, counts) = column.values, self._by_value(column)
        is_ordinary = ~np.isin(values, form.special)
        # Special values that are not declared would be a hidden exception to a monotone curve.
        singles = np.flatnonzero(is_ordinary & (counts >= _LEAST_ROWS) & (not form.direction))
        singles = singles[np.argsort(-counts[singles], kind="stable")[:_THRESHOLDS]]
        starts = _run_starts(len(values))
        run_slopes, run_curvatures, run_counts = (
            np.add.reduceat(x * is_ordinary, starts, axis=-1) for x in (slopes, curvatures, counts)
        )
        on_runs, on_singles, covariances = self._curve(
            basis, values, starts, singles, run_curvatures
        )

        def gains(slopes: Floats, raw: Floats, shared: Floats) -> Floats:
            """What the curve can do already is no evidence for a new shape."""
            left = raw - ((shared @ covariances) * shared).sum(axis=2)
            return log_evidence(slopes, left, USUAL_VARIANCE["jump"])

        def above(by_run: Floats) -> Floats:
            return np.asarray(by_run[:, :0:-1].cumsum(axis=1)[:, ::-1])

        found = [Break(-np.inf, form)]
        if len(singles):
            own = curvatures[:, singles]
            gain = gains(slopes[:, singles], own, own[:, :, None] * on_singles)
            value = float(values[singles[gain.argmax()]])
            found.append(Break(gain.max(), form._replace(special=(*form.special, value))))
        shared = above(run_curvatures[:, :, None] * on_runs)
        gain = gains(above(run_slopes), above(run_curvatures), shared)
        cuts, (higher,) = _cuts(values, starts, is_ordinary), above(run_counts[None])
        is_open = np.minimum(higher, run_counts.sum() - higher) >= _LEAST_ROWS
        if len(
            open_cuts := np.flatnonzero(is_open & np.isfinite(cuts) & ~np.isin(cuts, form.jumps))
        ):
            best = open_cuts[gain[open_cuts].argmax()]
            found.append(
                Break(gain[best] - 1e-6, form._replace(jumps=(*form.jumps, float(cuts[best]))))
            )
        return max(found, key=lambda own: own.gain)

    def _by_value(self, column: Column) -> tuple[Floats, Floats, Floats]:
        sums = np.array(list(map(column.sums, self._by_row, self._totals)))[:, :-1]
        n_classes = self._sample.n_classes
        return sums[:n_classes], sums[n_classes:-1].clip(0), sums[-1]

    def _curve(
        self, basis: Basis, values: Floats, starts: Ints, singles: Ints, curvatures: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the curve's shapes at the runs and at the single values, and their covariances."""
        shapes = np.hstack([np.ones((basis.axes[0].size, 1)), *(p.shapes for p in basis.parts)])
        variances = [self._memory[basis.features, p.kind, p.key][1] for p in basis.parts]
        sizes = [1, *(part.shapes.shape[1] for part in basis.parts)]
        precisions = 1 / np.repeat([USUAL_VARIANCE["intercept"], *variances], sizes)
        middles = (starts + np.append(starts[1:], len(values))) // 2
        ordinary = basis.axes[0]._replace(special=np.zeros(0))
        read = locate(ordinary, values[np.append(middles, singles)]).read(shapes)
        on_runs = read[: len(starts)]
        grams = (curvatures[:, None, :] * on_runs.T) @ on_runs
        ridge = np.diag(precisions + 1e-12 * grams.max())
        return on_runs, read[len(starts) :], np.linalg.inv(grams + ridge)


def _run_starts(n_values: int) -> Ints:
    """Group many values into runs, which are shortest in the tails."""
    if n_values <= _THRESHOLDS:
        return np.arange(n_values)
    shares = np.sin(np.linspace(0, np.pi / 2, _THRESHOLDS, endpoint=False)) ** 2
    return np.unique((shares * n_values).astype(int))


def _cuts(values: Floats, starts: Ints, is_ordinary: np.ndarray) -> Floats:
    """Return the midpoint before each run but the first; NaN where no jump can be."""
    last_ordinary = np.maximum.accumulate(np.where(is_ordinary, values, -np.inf))
    below, above = last_ordinary[starts[1:] - 1], values[starts[1:]]
    with np.errstate(invalid="ignore"):
        cuts = below / 2 + above / 2
    return np.where(is_ordinary[starts[1:]] & (cuts > below) & (np.abs(cuts) < 1e300), cuts, np.nan)


def pair_gains(
    solver: Solver, sides: Sequence[Side], pulse: Callable[[], object]
) -> dict[tuple[int, int], float]:
    """Return the log evidence for each pair of features, whose products are tested one by one."""
    sample, locator = solver.design.sample, Locator([side.axis for side in sides])
    features = [side.axis.feature for side in sides]
    starts = np.cumsum([0, *(side.shapes.shape[1] for side in sides)])
    slopes, curvatures = np.zeros((2, sample.n_classes, starts[-1], starts[-1]))
    residuals, row_curvatures = solver.residuals(), solver.row_curvatures()
    for block, cells in sample.blocks(starts[-1]):
        slot, share = locator.locate(dense_columns(cells, features), np.arange(len(sides)))
        z = np.hstack(
            [Position(slot[:, k], share[:, k]).read(s.shapes) for k, s in enumerate(sides)]
        )
        squares = z**2
        for c in range(sample.n_classes):
            pulse()
            slopes[c] += (z.T * residuals[c, block]) @ z
            curvatures[c] += (squares.T * row_curvatures[c, block]) @ squares
    each = np.array([log_evidence(slopes, curvatures, variance) for variance in _PAIR_VARIANCES])
    gains = np.add.reduceat(np.add.reduceat(each, starts[:-1], 1), starts[:-1], 2).max(axis=0)
    return {
        (features[i], features[j]): float(gains[i, j])
        for i, j in combinations(range(len(sides)), 2)
    }
