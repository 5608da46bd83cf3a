"""Turns the curves of two classes into bands with whole points.

The curves are the best estimate of each row's risk, penalties and all. So the whole points are
fitted to those risks and not to the bare outcomes. Points here are for the second class, in whole
units, unless they are called log odds.

1. The curves are fitted, with all constraints.
2. Each curve is cut into bands at round numbers, by dynamic programming, to lose the least log
   likelihood. A band has five cases and 5% of one class at least, so a rare class gets narrow bands
   where its rows are. A category's values are grouped by their points.
3. The points are rounded, and then moved by whole steps while that brings the rows' probabilities
   nearer to those of the curves. No step between two bands turns round. Neighbouring bands with
   equal points are joined, unless the user cut them.

Where a blank may be an average value, that average is rounded away from the blank's own points.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..common.arrays import Floats, Ints
from ..common.blanks import are_few
from ..common.progress import Progress, part_of
from .banding import Curve, best_runs, even_cuts, free_cuts
from .bases import Form
from .layout import locate
from .lines import Axis, Line, banded_axis
from .options import slot_numbers
from .rounding import as_typed
from .rounding_search import Levels, best_whole_points
from .sample import TrainingSample

#: A further band must explain this share of the variance of the rows' log odds.
_BAND_PRICE = 0.001
#: Beyond this many distinct points, a category's values are grouped by rounded ones.
_MOST_DISTINCT = 200


class PointScale(NamedTuple):
    #: The log odds of one point.
    unit: float
    max_bands: int
    #: If given, log odds of the second class that some whole total must have exactly.
    anchor: float | None = None


class _CurveAtCells(NamedTuple):
    """A feature's curve at some cells: its distinct values, and then the gap."""

    line: Line
    form: Form
    cells: Floats
    #: Each row's place among the cells.
    codes: Ints
    #: In log odds.
    points: Floats

    def sums(self, by_row: Floats) -> Floats:
        return np.bincount(self.codes, by_row, len(self.cells)).astype(float)


def whole_lines(
    sample: TrainingSample,
    curves: Sequence[Line],
    scale: PointScale,
    forms: Mapping[int, Form],
    kept: Collection[int],
    progress: Progress,
) -> list[Line]:
    """Return centred lines as usual. One that gives no points goes, unless it is kept or cut."""
    intercept, *lines = curves
    columns = [_column(sample, line, forms.get(line.features[0], Form())) for line in lines]
    targets = np.full(len(sample), float(np.diff(intercept.points)[0]))
    for column in columns:
        targets += column.points[column.codes]
    by_class = expit([-targets, targets]) * sample.weights
    shares = by_class / by_class.sum(axis=1, keepdims=True)
    # An error in a row's log odds costs  ½·p·(1 - p)  times its square in log loss.
    weights = (by_class.prod(axis=0) / sample.weights + 1e-9 * sample.weights) / sample.total
    spread = weights @ (targets - np.average(targets, weights=weights)) ** 2
    price, axes, levels = _BAND_PRICE * spread / scale.unit**2, [], []
    for done, column in enumerate(columns):
        progress(0.5 * done / len(columns))
        axes.append(_axis(sample, column, weights, shares, scale, price))
        levels.append(_levels(column, axes[-1], weights, scale))
    wholes, offset = best_whole_points(
        levels, targets, sample.weights, scale.unit, part_of(progress, 0.5, 1)
    )
    if scale.anchor is not None:
        offset = scale.anchor + scale.unit * round((offset - scale.anchor) / scale.unit)
    banded, variance = [], float(intercept.variances.sum())
    for column, axis, level, whole in zip(columns, axes, levels, wholes, strict=True):
        line, mean = _line(sample, column, axis, whole[level.of_slots], scale.unit)
        offset += mean
        if np.ptp(line.points[:, 1]) or column.form.cuts is not None or axis.feature in kept:
            banded.append(line)
        else:  # what the feature would have said is now part of every row's uncertainty
            variance += float(line.rows.sum(axis=1) @ line.variances.sum(axis=1) / sample.total)
    variance += (offset - float(np.diff(intercept.points)[0])) ** 2
    points, variances = np.array([-offset, offset]) / 2, np.full(2, variance / 2)
    return [intercept._replace(points=points, variances=variances), *banded]


def _column(sample: TrainingSample, line: Line, form: Form) -> _CurveAtCells:
    distinct, (axis,) = sample.column(line.features[0]), line.axes
    values = distinct.values
    if len(axis.knots) and form.cuts is None:  # 0.69999999 will be read as on a cut at 0.7
        values = np.where(np.isin(values, axis.special), values, as_typed(values))
    cells = np.append(values, np.nan)
    return _CurveAtCells(line, form, cells, distinct.of_rows(len(sample)), _log_odds(line, cells))


def _log_odds(line: Line, cells: Floats) -> Floats:
    return locate(line.axes[0], cells).read(np.diff(line.points))[:, 0]


def _axis(
    sample: TrainingSample,
    column: _CurveAtCells,
    weights: Floats,
    shares: Floats,
    scale: PointScale,
    price: float,
) -> Axis:
    """Cut a number into bands, unless the user has."""
    (axis,) = column.line.axes
    if axis.n_values or column.form.cuts is not None:
        return axis
    is_ordinary = np.append(~np.isin(column.cells[:-1], axis.special), False)
    if is_ordinary.sum() < 2:
        return banded_axis(axis.feature, np.zeros(0), axis.special)
    by_class = np.array([column.sums(of_class)[is_ordinary] for of_class in shares])
    curve = Curve(
        values=column.cells[is_ordinary],
        points=column.points[is_ordinary] / scale.unit,
        weights=column.sums(weights)[is_ordinary],
        shares=by_class / by_class.sum(axis=1, keepdims=True),
        cases=sample.cases(axis.feature)[is_ordinary[:-1]],
    )
    if column.form.is_straight:
        cuts = even_cuts(curve, scale.max_bands, price)
    else:
        cuts = free_cuts(curve, axis.jumps, scale.max_bands, price)
    return banded_axis(axis.feature, cuts, axis.special)


def _means(
    column: _CurveAtCells, axis: Axis, places: Ints, values: Floats, weights: Floats
) -> Floats:
    """Average by the `places` of the axis's slots. `values` are at `_all_cells`."""
    slots = np.append(locate(axis, column.cells).slot, np.arange(axis.size))
    # A place with no rows takes the values at its own slots.
    weights = np.append(weights, np.full(axis.size, 1e-15 * weights.sum()))
    return np.bincount(places[slots], weights * values) / np.bincount(places[slots], weights)


def _all_cells(column: _CurveAtCells, axis: Axis) -> Floats:
    return np.r_[column.cells, slot_numbers(axis), np.nan]


def _levels(column: _CurveAtCells, axis: Axis, weights: Floats, scale: PointScale) -> Levels:
    """Say which of the axis's slots share their points, and what the curve gives them."""
    of_slots = np.unique(axis.bands[column.form.shared_slots(axis)], return_inverse=True)[1]
    points = _log_odds(column.line, _all_cells(column, axis)) / scale.unit
    by_cell, slots = column.sums(weights), locate(axis, column.cells).slot
    if axis.n_values:
        means = _means(column, axis, of_slots, points, by_cell)
        sizes = np.bincount(of_slots[slots], by_cell, len(means)) + 1e-12
        n_known = int(of_slots[:-1].max()) + 1
        groups = _groups(means[:n_known], sizes[:n_known], scale.max_bands)
        of_slots = np.append(groups, groups.max() + 1)[of_slots]
    means = _means(column, axis, of_slots, points, by_cell)
    return Levels(
        of_slots=of_slots,
        of_rows=of_slots[slots][column.codes],
        points=means,
        n_bands=len(axis.jumps) + 1 if len(axis.knots) else 0,
        direction=column.form.direction,
        is_straight=column.form.is_straight,
    )


def _groups(points: Floats, weights: Floats, most: int) -> Ints:
    """Put a category's values with like points together, if there are more than `most`."""
    if len(points) <= most:
        return np.arange(len(points))
    steps = np.rint((points - points.min()) / (np.ptp(points) + 1e-9) * _MOST_DISTINCT)
    distinct, places = np.unique(steps, return_inverse=True)
    sizes = np.bincount(places, weights).astype(float)
    starts = best_runs(np.bincount(places, weights * points) / sizes, sizes, most, price=0)
    return np.searchsorted(starts, np.arange(len(distinct)), side="right")[places]


def _line(
    sample: TrainingSample, column: _CurveAtCells, axis: Axis, whole: Floats, unit: float
) -> tuple[Line, float]:
    """Return the line with these points by slot, and the mean log odds taken out of it."""
    if len(axis.jumps) and column.form.cuts is None:
        axis, whole = _without_idle_cuts(axis, whole)
    is_class = sample.classes[:, None] == np.arange(2)
    slots = locate(axis, column.cells).slot[column.codes]
    rows = np.column_stack([np.bincount(slots, x * sample.weights, axis.size) for x in is_class.T])
    by_slot = rows.sum(axis=1)
    if are_few(by_slot[-1]) and not column.form.is_gap_merged:
        # So few blanks should not set where the line starts, or widen what a blank may hide.
        usual = whole[-1] if by_slot[-1] else np.rint(by_slot @ whole / by_slot.sum())
        whole[-1] = np.clip(usual, whole[:-1].min(), whole[:-1].max())
    mean = float(by_slot @ whole / by_slot.sum())
    log_odds = (whole - mean) * unit
    # A row's true points are unsure as the curve's are, and differ from its band's besides.
    cells = _all_cells(column, axis)
    of_cells = np.append(locate(axis, column.cells).slot, np.arange(axis.size))
    errors = (log_odds[of_cells] - _log_odds(column.line, cells)) ** 2
    errors += locate(column.line.axes[0], cells).read(column.line.variances).sum(axis=1)
    variances = _means(column, axis, axis.bands, errors, column.sums(sample.weights))[axis.bands]
    line = Line(
        axes=(axis,),
        points=np.column_stack([-log_odds, log_odds]) / 2,
        variances=np.column_stack([variances, variances]) / 2,
        sags=np.zeros((axis.size, 2)),
        rows=rows.astype(float),
    )
    return line, mean * unit


def _without_idle_cuts(axis: Axis, whole: Floats) -> tuple[Axis, Floats]:
    """Join the neighbouring bands that have the same points."""
    sides, others = whole[: len(axis.knots)].reshape(-1, 2), whole[len(axis.knots) :]
    is_step = sides[:, 0] != sides[:, 1]
    at_knots = sides[is_step].ravel() if is_step.any() else whole[:1]
    return banded_axis(axis.feature, axis.jumps[is_step], axis.special), np.append(at_knots, others)
