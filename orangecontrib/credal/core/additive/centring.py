"""Turns the solver's coefficients into lines that are centred on the average training row."""

import numpy as np

from ..common.arrays import Bools, Floats
from .bases import Basis
from .curvature import Curvature
from .lines import Line
from .solver import Solver


def fitted_lines(solver: Solver, covariances: Curvature) -> list[Line]:
    """Return the intercept, and then a line for each of the design's other bases.

    A line's variance is taken about its mean under the rows' curvatures. About that mean it is
    uncorrelated with the intercept, whose own variance is 1 / Σ curvatures.
    """
    design, sample = solver.design, solver.design.sample
    # The usual allowance for few groups: their share of a variance rests on those left over.
    effects = 1 + (solver.design_effects - 1) / solver.groups_left()
    covariances = covariances.widened(effects)
    is_class = sample.classes == np.arange(sample.n_classes)[:, None]
    rows = design.by_slot(is_class * sample.weights)
    rows[rows < 1e-9] = 0  # a sparse column's zeros are counted by subtraction
    curvatures = design.by_slot(solver.row_curvatures()).clip(1e-300)
    shares, points = curvatures / curvatures[0], design.shapes @ solver.coefficients.T
    intercept, lines, first_shape = points[0].copy(), [], 1
    for basis, start, stop in zip(
        design.bases[1:], design.layout.starts[1:-1], design.layout.starts[2:], strict=True
    ):
        slots, shapes = slice(start, stop), basis.shapes
        own = slice(first_shape, first_shape := first_shape + shapes.shape[1])
        variances = covariances.variances(shapes, own, shares[slots])
        sags = np.zeros_like(variances)
        if len(basis.axes) == 1 and (n_knots := len(basis.axes[0].knots)) > 1:
            steps = np.diff(shapes[:n_knots], axis=0)
            sags[: n_knots - 1] = covariances.variances(
                steps, own, np.zeros_like(sags[: n_knots - 1])
            )
        line, mean = _centred(basis, Line(basis.axes, points[slots], variances, sags, rows[slots]))
        lines.append(line)
        intercept += mean
    variance = effects[0] / (curvatures[0] + solver.precisions[0])
    return [Line((), intercept, variance, np.zeros_like(variance), rows[0]), *lines]


def _centred(basis: Basis, flat: Line) -> tuple[Line, Floats]:
    """Return the line, and the mean that was taken out of its points."""
    _, points, variances, sags, rows = flat
    shares = rows.sum(axis=1) / rows.sum()
    mean, usual_variance = shares @ points, shares @ variances
    shape = (*(axis.size for axis in basis.axes), -1)
    points, variances, sags, rows = (x.reshape(shape) for x in (points - mean, *flat[2:]))
    is_unseen = _unseen_gaps(rows.sum(axis=-1)) & (not basis.is_gap_merged)
    points[is_unseen], variances[is_unseen] = 0, usual_variance
    if sign := basis.parts[0].sign:  # rounding must not leave a step the wrong way
        curve = points[: len(basis.axes[0].knots)]
        rising = sign * np.maximum.accumulate(sign * curve[:, 1])
        curve[:] = np.column_stack([-rising, rising])
    return Line(basis.axes, points, variances, sags, rows), mean


def _unseen_gaps(rows: Floats) -> Bools:
    """Return the slots of gaps that training never had. They stand for the average row."""
    is_unseen = np.zeros(rows.shape, dtype=bool)
    for axis in range(rows.ndim):
        np.moveaxis(is_unseen, axis, 0)[-1] |= not rows.take(-1, axis).any()
    return is_unseen
