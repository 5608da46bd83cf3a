"""What one line may give a row whose cells are not all known: the worst over their options."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..common.arrays import Bools, Floats, Ints, blocks
from .layout import locate
from .lines import NO_NUMBERS, Axis, Line


class Doubt(IntEnum):
    """What a cell may stand for, beside its own points."""

    NONE = 0
    #: A blank that may hide any value.
    ANY = 1
    #: A blank that may be an average one of the known values.
    AVERAGE = 2
    #: A number such as >20, which may be any above it, or any below.
    ABOVE = 3
    BELOW = 4


class Contrasts(NamedTuple):
    """Rows × a × b: the least d of a against b, and its greatest variance."""

    leads: Floats
    variances: Floats

    def least(self, z: float) -> Floats:
        return self.leads - z * np.sqrt(self.variances)


def contrasts_of(points: Floats, variances: Floats) -> Contrasts:
    """Compare every two classes, which are on the last axis."""
    return Contrasts(
        points[..., :, None] - points[..., None, :],
        variances[..., :, None] + variances[..., None, :],
    )


def line_contrasts(line: Line, values: Floats, doubts: Ints) -> Contrasts:
    """Return one line's share of each row's contrasts. The arguments are rows × its axes.

    Between slots the points run straight and the variances never bulge, so the worst is at a slot
    or at the cell itself.
    """
    n_classes = line.points.shape[-1]
    leads, variances = np.empty((2, len(values), n_classes, n_classes))
    patterns = doubts @ len(Doubt) ** np.arange(len(line.axes))
    for pattern in np.unique(patterns):
        rows = np.flatnonzero(patterns == pattern)
        kinds = doubts[rows[0]]
        if not kinds.any():
            exact = line_values(line, line.points, values[rows]), _variances(line, values[rows])
            leads[rows], variances[rows] = contrasts_of(*exact)
        elif set(kinds.tolist()) <= {Doubt.ANY, Doubt.AVERAGE}:  # the rows are then all alike
            leads[rows], variances[rows] = _worst(_options(line, values[rows[:1]], kinds))
        else:
            leads[rows], variances[rows] = _worst(_options(line, values[rows], kinds))
    return Contrasts(leads, variances)


def _worst(options: Floats) -> Contrasts:
    points, variances = np.split(options, 2, axis=-1)
    least, most = np.array(np.inf), np.array(0.0)
    for some in blocks(options.shape[1], len(options) * points.shape[-1] ** 2):
        each = contrasts_of(points[:, some], variances[:, some])
        least = np.minimum(least, each.leads.min(axis=1))
        most = np.maximum(most, each.variances.max(axis=1))
    return Contrasts(least, most)


def _options(line: Line, values: Floats, kinds: Ints) -> Floats:
    """Return rows × options × the classes' points and then their variances."""
    # Known cells go first, as they make the table smaller.
    order = np.argsort(kinds, kind="stable").tolist()
    table = np.concatenate([line.points, line.variances], axis=-1).transpose(*order, -1)
    table = np.broadcast_to(table, (len(values), *table.shape))
    for place in order:
        axis, cells = line.axes[place], values[:, place]
        if kinds[place] == Doubt.NONE:
            table = _read(axis, table, cells)[:, None]
        elif kinds[place] == Doubt.AVERAGE:
            mean = np.tensordot(table, known_shares(line, place), axes=(1, 0))
            table = np.stack([table[:, -1], mean], axis=1)
        elif kinds[place] != Doubt.ANY:
            at_limit = _read(axis._replace(special=NO_NUMBERS), table, cells)[:, None]
            is_beyond = slots_beyond(axis, cells, is_above=kinds[place] == Doubt.ABOVE)
            is_beyond = is_beyond.reshape(*is_beyond.shape, *(1,) * (table.ndim - 2))
            table = np.where(is_beyond, table, at_limit)  # the blank's slot always takes the limit
        table = np.moveaxis(table, 1, -2)
    return table.reshape(len(values), -1, table.shape[-1])


def known_shares(line: Line, place: int) -> Floats:
    """Return each slot's share of the training rows that had a value on one of the line's axes."""
    rows = np.moveaxis(line.rows, place, 0).reshape(line.axes[place].size, -1).sum(axis=1)
    rows[-1] = 0
    return np.asarray(rows / max(rows.sum(), 1e-300))


def slot_numbers(axis: Axis) -> Floats:
    """Return the cell that has each slot's points, but for the blank's slot."""
    # The first slot of a jump stands for the numbers just below it.
    is_below_jump = np.diff(axis.knots, append=np.inf) == 0
    knots = np.where(is_below_jump, np.nextafter(axis.knots, -np.inf), axis.knots)
    return np.r_[knots, axis.special, np.arange(axis.n_values)]


def slots_beyond(axis: Axis, limits: Floats, is_above: bool) -> Bools:
    """Return limits × slots: those that a number at or beyond its limit can reach."""
    numbers, limits = np.append(slot_numbers(axis), np.nan), limits[:, None]
    return np.asarray(numbers >= limits if is_above else numbers <= limits)


def line_values(line: Line, table: Floats, values: Floats) -> Floats:
    """Read one of the line's tables at each row's values, which are rows × its axes."""
    table = np.broadcast_to(table, (len(values), *table.shape))
    for axis, cells in zip(line.axes, values.T, strict=True):
        table = _read(axis, table, cells)
    return table


def _variances(line: Line, values: Floats) -> Floats:
    variances = line_values(line, line.variances, values)
    if len(line.axes) != 1:
        return variances
    slot, share = locate(line.axes[0], values[:, 0])
    return np.asarray((variances - (share * (1 - share))[:, None] * line.sags[slot]).clip(0))


def _read(axis: Axis, table: Floats, cells: Floats) -> Floats:
    """Read a table of rows × the axis's slots × anything, at each row's cell."""
    every = np.arange(len(cells))
    low, high = (table[every, slot].T * weight for slot, weight in locate(axis, cells).ends())
    return np.asarray((low + high).T)
