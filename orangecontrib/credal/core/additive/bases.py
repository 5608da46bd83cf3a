"""The shapes that a line may take. Its points are a weighted sum of them."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints
from ..common.round_numbers import FEWEST_CASES, round_quantiles
from .layout import locate
from .lines import NO_NUMBERS, Axis, banded_axis

Kind = Literal["intercept", "slope", "bends", "steps", "jump", "special", "values", "gap", "pair"]

_KNOTS = 9
_PAIR_KNOTS = 5
#: The share of the rows beyond each end knot, so that an outlier does not flatten the slope.
_TAIL = 0.015
#: A category with more values than this is not centred until the fit is done.
_MOST_CENTRED = 50
#: A category with more values than this joins no pair.
_MOST_PAIRED = 15
#: A pair takes these multiples of a number's slope and first bends, so that it prefers the slope.
_PAIR_SCALES = (1.0, 0.5, 0.3)
#: And this multiple of a category's contrasts, which brings them to about the slope's size.
_CONTRAST_SCALE = 1.4
#: Differences of larger numbers could overflow, so a curve is flat beyond them.
_HUGE = 1e300


class ShapeGroup(NamedTuple):
    """Shapes whose coefficients share a prior variance."""

    kind: Kind
    #: Slots × shapes
    shapes: Floats | sparse.csr_array
    #: Tells the part from the line's others, and from those it had before.
    key: Hashable = ()
    #: If not 0, the sign that the coefficients must have for the second of two classes.
    sign: int = 0


class Basis(NamedTuple):
    axes: tuple[Axis, ...]
    parts: list[ShapeGroup]
    #: The gap is merged with a value, so it has that one's points even if training had no gap.
    is_gap_merged: bool = False

    @property
    def features(self) -> tuple[int, ...]:
        return tuple(axis.feature for axis in self.axes)

    @property
    def shapes(self) -> Floats | sparse.csr_array:
        """Slots × the shapes of all parts."""
        shapes = [part.shapes for part in self.parts]
        if any(map(sparse.issparse, shapes)):
            return sparse.hstack(list(map(sparse.csr_array, shapes)), format="csr")
        return np.hstack(shapes)


class ValueWeights(NamedTuple):
    """The training weight of a feature's distinct values, and of its gaps."""

    values: Floats
    weights: Floats
    gaps: float
    #: How many cases have each value.
    cases: Floats


class Form(NamedTuple):
    """What is known of a feature's line before its points are fitted."""

    special: tuple[float, ...] = ()
    jumps: tuple[float, ...] = ()
    #: 1 if the second of two classes may only rise with the number, and -1 if only fall.
    direction: int = 0
    #: If given, the number is flat between these.
    cuts: tuple[float, ...] | None = None
    #: The curve is one slope or, if it is in bands, they rise in equal steps.
    is_straight: bool = False
    #: Groups of cells that all have the points of their first. NaN is the gap.
    merged: tuple[tuple[float, ...], ...] = ()

    @property
    def is_drawn(self) -> bool:
        """Whether the user has said what the curve looks like, so that no break is sought in it."""
        return self.cuts is not None or self.is_straight

    @property
    def is_gap_merged(self) -> bool:
        return any(np.isnan(group).any() for group in self.merged)

    def shared_slots(self, axis: Axis) -> Ints:
        """Return the slot whose points each slot has, on an axis of bands or of values."""
        slots = np.arange(axis.size)
        for group in self.merged:
            first, *others = locate(axis, np.array(group)).slot
            slots[others] = first
        return slots


INTERCEPT = Basis((), [ShapeGroup("intercept", np.ones((1, 1)))])


def category_basis(feature: int, n_values: int, tally: ValueWeights, form: Form) -> Basis:
    """Merged values are one value to the fit."""
    if not form.merged:
        return _values_basis(feature, n_values, tally)
    axis = Axis(feature, n_values=n_values)
    places = np.unique(form.shared_slots(axis), return_inverse=True)[1]
    n_groups = int(places[:-1].max()) + 1
    seen = np.append(places[tally.values.astype(int)], places[-1])
    weights = np.bincount(seen, np.append(tally.weights, tally.gaps), n_groups + 1).astype(float)
    groups = np.flatnonzero(weights[:-1])
    by_group = ValueWeights(groups.astype(float), weights[groups], float(weights[-1]), NO_NUMBERS)
    parts = _values_basis(feature, n_groups, by_group).parts
    parts = [part._replace(shapes=part.shapes[places]) for part in parts]
    return Basis((axis,), parts, form.is_gap_merged)


def _values_basis(feature: int, n_values: int, tally: ValueWeights) -> Basis:
    axis, parts = Axis(feature, n_values=n_values), []
    if len(tally.values) > 1 and n_values <= _MOST_CENTRED:
        parts.append(ShapeGroup("values", _padded(_contrasts(n_values, tally), axis)))
    elif len(tally.values) > 1:
        parts.append(ShapeGroup("values", sparse.eye_array(axis.size, n_values, format="csr")))
    return Basis((axis,), parts + _gap_parts(axis, tally))


def _contrasts(n_values: int, tally: ValueWeights) -> Floats:
    # A value with no rows must keep a shape of its own, to have a variance.
    weights = np.bincount(tally.values.astype(int), tally.weights, n_values) + 1e-3
    return _principal(np.eye(n_values), weights / weights.sum())


def number_basis(feature: int, tally: ValueWeights, form: Form) -> Basis:
    axis, parts = (_curve if form.cuts is None else _bands)(feature, tally, form)
    for slot, value in enumerate(axis.special.tolist(), len(axis.knots)):
        parts.append(ShapeGroup("special", np.eye(axis.size, 1, -slot), value))
    parts += _gap_parts(axis, tally)
    for first, *others in form.merged:
        slots, source = locate(axis, np.array(others)).slot, locate(axis, np.array([first]))
        for part in parts:
            part.shapes[slots] = source.read(part.shapes)
    return Basis((axis,), [part for part in parts if part.shapes.any()], form.is_gap_merged)


def _bands(feature: int, tally: ValueWeights, form: Form) -> tuple[Axis, list[ShapeGroup]]:
    """The bands are a curve over their own numbers 0, 1, 2…, so a thin one leans on the next."""
    cuts = np.array(form.cuts, dtype=float)
    axis = banded_axis(feature, cuts, np.array(form.special))
    is_ordinary = ~np.isin(tally.values, form.special)
    bands = np.searchsorted(cuts, tally.values[is_ordinary], side="right")
    rows = np.bincount(bands, tally.weights[is_ordinary], len(cuts) + 1) + 1e-3
    shapes = _curve_shapes(np.arange(len(rows), dtype=float), rows / rows.sum(), form.direction)
    of_knots = axis.bands[: len(axis.knots)]
    return axis, [
        ShapeGroup(kind, _padded(by_band[of_knots], axis), form.special, form.direction)
        for kind, by_band in shapes[: 1 if form.is_straight else None]
    ]


def _curve(feature: int, tally: ValueWeights, form: Form) -> tuple[Axis, list[ShapeGroup]]:
    knots, shares = _knots(tally, form, _KNOTS)
    by_kind = _curve_shapes(knots, shares, form.direction)
    if form.is_straight and by_kind:  # the slope alone, which needs only its ends
        (kind, slope), knots = by_kind[0], knots[[0, -1]]
        by_kind = [(kind, slope[[0, -1]])]
    jumps, special = np.sort(form.jumps), np.sort(form.special)
    axis = Axis(feature, np.sort(np.r_[np.setdiff1d(knots, jumps), jumps, jumps]), special)
    parts = []
    for kind, shapes in by_kind:
        shapes = locate(Axis(feature, knots), axis.knots).read(shapes) if len(jumps) else shapes
        parts.append(ShapeGroup(kind, _padded(shapes, axis), form.special, form.direction))
    for jump in jumps.tolist():
        is_above = np.arange(len(axis.knots)) > np.searchsorted(axis.knots, jump)
        above = tally.weights[tally.values >= jump].sum() / tally.weights.sum()
        parts.append(
            ShapeGroup("jump", _padded((is_above - above)[:, None], axis), jump, form.direction)
        )
    return axis, parts


def _knots(tally: ValueWeights, form: Form, most: int) -> tuple[Floats, Floats]:
    """Return round knots near quantiles of the ordinary values, and their shares of the rows."""
    is_ordinary = np.ones(len(tally.values), dtype=bool)
    for value in form.special:
        is_ordinary &= tally.values != value
    values, weights = tally.values[is_ordinary], tally.weights[is_ordinary]
    is_finite = np.abs(values) < _HUGE
    if not is_finite.any():  # one knot stands for any other number, so it must be no special one
        return np.setdiff1d(np.arange(len(form.special) + 1.0), form.special)[:1], np.ones(1)
    knots = values[is_finite]
    # The steps of a short scale stay as they are, unless they are a few cases' own.
    is_short = len(knots) <= _KNOTS
    steps = knots[tally.cases[is_ordinary][is_finite] >= FEWEST_CASES] if is_short else NO_NUMBERS
    if len(knots) > most:
        # By the root of its weight, a very common value such as 0 leaves knots for the others.
        below = np.sqrt(weights[is_finite]).cumsum()
        wanted = np.linspace(0, 1, most).clip(_TAIL, 1 - _TAIL) * below[-1] * (1 - 1e-9)
        chosen = np.unique(knots[np.searchsorted(below, wanted)])
        knots = chosen if len(chosen) > 1 else knots[[0, -1]]
    knots = np.unique(round_quantiles(knots, np.isin(knots, steps), np.array(form.special)))
    place = np.interp(values, knots, np.arange(len(knots)))
    # The rows between two knots are shared out by how far along they lie.
    starts = np.searchsorted(place, np.arange(len(knots) + 1))
    rows = np.zeros(len(knots) + 1)
    for slot, (start, stop) in enumerate(pairwise(starts.tolist())):
        onward = weights[start:stop] @ (place[start:stop] - slot)
        rows[slot : slot + 2] += weights[start:stop].sum() - onward, onward
    rows = rows[:-1]
    rows = np.maximum(rows, 1e-9 * rows.sum())
    return knots, rows / rows.sum()


def _curve_shapes(knots: Floats, shares: Floats, direction: int) -> list[tuple[Kind, Floats]]:
    """Return a standardised slope, and a random walk over the knots. All are centred."""
    if len(knots) < 2:
        return []
    slope = (knots - knots[0]) / (knots[-1] - knots[0])
    slope -= shares @ slope
    if len(knots) == 2:  # the same prior as for a category with two values
        return [("values", np.sqrt(2) * slope[:, None])]
    # A number that is nearly always the same would get a huge slope for the few others.
    slope /= max(np.sqrt(shares @ slope**2), 0.1)
    steps = np.tri(len(knots), len(knots) - 1, -1) / np.sqrt(len(knots) - 1)
    if direction:
        return [("slope", slope[:, None]), ("steps", steps - shares @ steps)]
    # The bends leave the straight line to the slope, so that each has a penalty of its own.
    steps = steps - np.outer(slope, (shares * slope) @ steps / (shares @ slope**2))
    return [("slope", slope[:, None]), ("bends", _principal(steps, shares))]


def _principal(shapes: Floats, shares: Floats) -> Floats:
    """Centre the shapes, and rotate them until they are uncorrelated, the largest first.

    A rotation leaves their prior as it is, and makes the curvature nearly diagonal.
    """
    shapes = shapes - shares @ shapes
    sizes, rotation = np.linalg.eigh(shapes.T @ (shares[:, None] * shapes))
    return np.asarray(shapes @ rotation[:, sizes > 1e-13][:, ::-1])


def _gap_parts(axis: Axis, tally: ValueWeights) -> list[ShapeGroup]:
    has_both = tally.gaps > 0 and len(tally.values) > 0
    return [ShapeGroup("gap", np.eye(axis.size, 1, 1 - axis.size))] if has_both else []


def _padded(shapes: Floats, axis: Axis) -> Floats:
    """Give the special values and the gap 0 in every shape."""
    padded = np.zeros((axis.size, shapes.shape[1]))
    padded[: len(shapes)] = shapes
    return padded


class PairSide(NamedTuple):
    """One feature's axis in a pair, and the centred shapes that are multiplied."""

    axis: Axis
    shapes: Floats


def pair_side(feature: int, n_values: int, tally: ValueWeights, form: Form) -> PairSide | None:
    """Return None for a feature that can join no pair."""
    is_constrained = form.direction or form.is_drawn or form.merged  # a pair would undo that
    if len(tally.values) < 2 or n_values > _MOST_PAIRED or is_constrained:
        return None
    if n_values:
        axis = Axis(feature, n_values=n_values)
        return PairSide(axis, _padded(_contrasts(n_values, tally) * _CONTRAST_SCALE, axis))
    knots, shares = _knots(tally, form, _PAIR_KNOTS)
    if len(knots) < 2:
        return None
    shapes = np.hstack([own for _, own in _curve_shapes(knots, shares, 0)])[:, : len(_PAIR_SCALES)]
    bends = shapes[:, 1:]
    bends /= np.maximum(np.sqrt(shares @ bends**2), 0.3 * np.abs(bends).max(axis=0))
    shapes *= _CONTRAST_SCALE if len(knots) == 2 else np.array(_PAIR_SCALES[: shapes.shape[1]])
    axis = Axis(feature, knots, np.sort(form.special) if form.special else NO_NUMBERS)
    return PairSide(axis, _padded(shapes, axis))


def pair_basis(first: PairSide, second: PairSide) -> Basis:
    """Products of centred shapes hold only what the pair adds to its features' own lines."""
    part = ShapeGroup("pair", np.kron(first.shapes, second.shapes))
    return Basis((first.axis, second.axis), [part])
