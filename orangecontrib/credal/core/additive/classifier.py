"""Sets, bounds and robustness of an additive model.

For classes a and b, d is the difference of their scores and σ² its variance. Over the models whose
relative likelihood is at least α, d ranges over d ± z·σ with z = √(2·log(1/α)).
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks, stored_rows
from ..common.progress import Progress, no_progress
from .layout import Cells, Layout, dense_columns, locate
from .lines import Line


def reach(alpha: float) -> float:
    """Return z, the number of standard deviations at which the relative likelihood is `alpha`."""
    return float(np.sqrt(2 * np.log(1 / alpha)))


class Rows(NamedTuple):
    cells: Cells
    #: Whether a gap may hide any value: per feature, or as rows × features.
    non_mar: Bools

    def __len__(self) -> int:
        return int(self.cells.shape[0])

    def take(self, rows: Ints | slice) -> "Rows":
        return Rows(self.cells[rows], self.non_mar[rows] if self.non_mar.ndim > 1 else self.non_mar)


class Contrasts(NamedTuple):
    """Rows × a × b: the least d of a against b, and its greatest variance."""

    leads: Floats
    variances: Floats

    def least(self, z: float) -> Floats:
        return self.leads - z * np.sqrt(self.variances)

    def dominance(self, z: float, odds: float) -> Bools:
        """a dominates b if d > log(odds) and d - z·σ > 0."""
        return (self.leads > np.log(odds) + TOLERANCE) & (self.least(z) > TOLERANCE)


def contrasts_of(points: Floats, variances: Floats) -> Contrasts:
    """Compare every two classes, which are on the last axis."""
    return Contrasts(
        points[..., :, None] - points[..., None, :],
        variances[..., :, None] + variances[..., None, :],
    )


class AdditiveClassifier:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines, self.n_classes = lines, len(lines[0].points)
        self._layout = Layout([line.axes for line in lines], has_sags=True)
        points, variances, sags = (
            np.vstack([table.reshape(-1, self.n_classes) for table in tables])
            for tables in zip(*(line[1:4] for line in lines), strict=True)
        )
        self._by_slot = np.block([[points, variances], [np.zeros_like(sags), -sags]])

    @cached_property
    def lines_of(self) -> dict[int, list[int]]:
        """The places of each feature's lines, its own first."""
        places: dict[int, list[int]] = {}
        for place, line in enumerate(self.lines):
            for feature in line.features:
                places.setdefault(feature, []).append(place)
        return places

    def scores(self, cells: Cells) -> Floats:
        """Return rows × classes. Every gap takes its own points."""
        scores = np.empty((cells.shape[0], self.n_classes))
        for block in blocks(len(scores), self._layout.entries_per_row(cells)):
            scores[block] = self._sums(cells[block])[0]
        return scores

    def undominated(
        self, rows: Rows, alpha: float, odds: float, progress: Progress = no_progress
    ) -> Bools:
        sets = np.empty((len(rows), self.n_classes), dtype=bool)
        for block, contrasts in self._blocks(rows, progress):
            sets[block] = ~contrasts.dominance(reach(alpha), odds).any(axis=1)
        return sets

    def bounds(
        self, rows: Rows, z: float, progress: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """P(a) = 1 / Σ_b exp(-d_ab), with every d at its end of d ± z·σ."""
        lower, upper = np.empty((2, len(rows), self.n_classes))
        own = np.arange(self.n_classes)
        for block, contrasts in self._blocks(rows, progress):
            least = contrasts.least(z).clip(-700, 700)
            least[:, own, own] = 0
            lower[block] = 1 / np.exp(-least).sum(axis=2)
            upper[block] = 1 / np.exp(least).sum(axis=1)
        return lower, upper

    def robustness(self, rows: Rows, odds: float, progress: Progress = no_progress) -> Floats:
        """Return the leader's least d² / 2σ² against a rival, and 0 for a close call."""
        found, own = np.empty(len(rows)), np.arange(self.n_classes)
        for block, (leads, variances) in self._blocks(rows, progress):
            each = np.where(leads > np.log(odds) + TOLERANCE, leads**2, 0) / (
                2 * variances + 1e-300
            )
            each[:, own, own] = np.inf
            found[block] = each.min(axis=2).max(axis=1)
        return found

    def variances_by_line(self, cells: Floats, a: Ints, b: Ints) -> Floats:
        """Return rows × lines: each line's share of σ², for each dense row's classes a and b."""
        placed, starts = self._layout.place(cells).stored, self._layout.starts
        rows, slots, variances = (
            stored_rows(placed),
            placed.indices,
            self._by_slot[:, self.n_classes :],
        )
        places = rows * len(self.lines) + np.searchsorted(starts, slots % starts[-1], "right") - 1
        shares = placed.data * (variances[slots, a[rows]] + variances[slots, b[rows]])
        sums = np.bincount(places, shares, len(cells) * len(self.lines)).astype(float)
        return sums.reshape(-1, len(self.lines))

    def _blocks(self, rows: Rows, progress: Progress) -> Iterator[tuple[slice, Contrasts]]:
        cells_each = self._layout.entries_per_row(rows.cells) + 4 * self.n_classes**2
        for block in blocks(len(rows), cells_each, progress):
            yield block, self.contrasts(rows.take(block))

    def _sums(self, cells: Cells) -> tuple[Floats, Floats]:
        sums = self._layout.place(cells).read(self._by_slot)
        return sums[:, : self.n_classes], sums[:, self.n_classes :].clip(0)

    def contrasts(self, rows: Rows) -> Contrasts:
        leads, variances = contrasts_of(*self._sums(rows.cells))
        marked = np.flatnonzero(np.atleast_2d(rows.non_mar).any(axis=0)).tolist()
        places = {place for feature in marked for place in self.lines_of.get(feature, ())}
        for line in (self.lines[place] for place in sorted(places)):
            values = dense_columns(rows.cells, line.features)
            is_hidden = np.isnan(values) & rows.non_mar[..., list(line.features)]
            if not len(hit := np.flatnonzero(is_hidden.any(axis=1))):
                continue
            at_gap = line_contrasts(line, values[hit], np.zeros_like(is_hidden[hit]))
            worst = line_contrasts(line, values[hit], is_hidden[hit])
            leads[hit] += worst.leads - at_gap.leads
            variances[hit] += worst.variances - at_gap.variances
        return Contrasts(leads, variances)


def features_with_gaps(cells: Cells) -> Bools:
    if sparse.issparse(cells):
        return np.bincount(cells.indices[np.isnan(cells.data)], minlength=cells.shape[1]) > 0
    return np.asarray(np.isnan(cells).any(axis=0))


def line_contrasts(line: Line, values: Floats, is_hidden: Bools) -> Contrasts:
    """Return one line's share of each row's contrasts. The arguments are rows × its axes.

    A hidden value takes the worst over its axis. Between slots the points run straight and the
    variances never bulge, so the worst is at a slot.
    """
    n_classes, both = line.points.shape[-1], np.concatenate([line.points, line.variances], axis=-1)
    leads, variances = np.empty((2, len(values), n_classes, n_classes))
    patterns = is_hidden @ 2 ** np.arange(len(line.axes))
    for pattern in np.unique(patterns):
        rows = np.flatnonzero(patterns == pattern)
        known = np.flatnonzero(~is_hidden[rows[0]])
        own = values[rows if len(known) else rows[:1]]
        table = _read_axes(line, both, known.tolist(), own).reshape(len(own), -1, 2 * n_classes)
        if len(known) == len(line.axes):
            table = np.hstack([table[:, 0, :n_classes], _line_variances(line, own)])[:, None]
        least, most = np.inf, 0.0
        for slots in blocks(table.shape[1], len(own) * n_classes**2):
            each = contrasts_of(table[:, slots, :n_classes], table[:, slots, n_classes:])
            least = np.minimum(least, each.leads.min(axis=1))
            most = np.maximum(most, each.variances.max(axis=1))
        leads[rows], variances[rows] = least, most
    return Contrasts(leads, variances)


def line_values(line: Line, table: Floats, values: Floats) -> Floats:
    """Read one of the line's tables at each row's values, which are rows × its axes."""
    return _read_axes(line, table, range(len(line.axes)), values)


def _line_variances(line: Line, values: Floats) -> Floats:
    variances = line_values(line, line.variances, values)
    if len(line.axes) != 1:
        return variances
    slot, share = locate(line.axes[0], values[:, 0])
    return np.asarray((variances - (share * (1 - share))[:, None] * line.sags[slot]).clip(0))


def _read_axes(line: Line, table: Floats, known: Sequence[int], values: Floats) -> Floats:
    """Read a table of the line's slots along the `known` axes. The rows come first instead."""
    table = np.moveaxis(table, known, range(len(known)))
    table, every = np.broadcast_to(table, (len(values), *table.shape)), np.arange(len(values))
    for axis in known:
        ends = locate(line.axes[axis], values[:, axis]).ends()
        low, high = (table[every, slot].T * weight for slot, weight in ends)
        table = (low + high).T
    return table
