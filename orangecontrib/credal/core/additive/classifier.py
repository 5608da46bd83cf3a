"""Sets, bounds and robustness of an additive model.

For classes a and b, d is the difference of their scores and σ² its variance. Over the models whose
relative likelihood is at least α, d ranges over d ± z·σ with z = √(2·log(1/α)).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks, stored_rows
from ..common.progress import Progress, no_progress
from .layout import Cells, Layout, dense_columns
from .lines import Line
from .options import Contrasts, Doubt, contrasts_of, line_contrasts


def reach(alpha: float) -> float:
    """Return z, the number of standard deviations at which the relative likelihood is `alpha`."""
    return float(np.sqrt(2 * np.log(1 / alpha)))


@dataclass(frozen=True, eq=False)
class Rows:
    cells: Cells
    #: The `Doubt` of a blank: per feature, or as rows × features.
    blanks: Ints
    #: For each feature that has numbers such as >20, the `Doubt` of every row's cell.
    sides: Mapping[int, Ints] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.cells.shape[0])

    def take(self, rows: Ints | slice) -> "Rows":
        blanks = self.blanks[rows] if self.blanks.ndim > 1 else self.blanks
        return Rows(self.cells[rows], blanks, {j: side[rows] for j, side in self.sides.items()})

    def trusting(self) -> "Rows":
        """Return the rows with every cell at its own points."""
        return Rows(self.cells, np.zeros(self.cells.shape[1], dtype=np.int8))

    def measure(self, feature: int, rows: Ints, values: Floats) -> None:
        """Write values into dense rows that were taken from others."""
        self.cells[rows, feature] = values
        if feature in self.sides:
            self.sides[feature][rows] = Doubt.NONE

    def unknown_cells(self) -> Bools:
        """Tell the blank and the one-sided cells of dense rows."""
        is_unknown = np.isnan(self.cells)
        for feature, side in self.sides.items():
            is_unknown[:, feature] |= side != Doubt.NONE
        return is_unknown

    def allowed(self, feature: int, values: Floats) -> Bools:
        """Return dense rows × values: all, but for those on the wrong side of a row's limit."""
        side = self.sides.get(feature, np.zeros(len(self), dtype=np.int8))[:, None]
        limits = self.cells[:, [feature]]
        is_wrong = np.where(side == Doubt.ABOVE, values < limits, values > limits)
        return np.asarray(~is_wrong | (side == Doubt.NONE))

    def doubted_features(self) -> list[int]:
        return sorted(
            {*np.flatnonzero(np.atleast_2d(self.blanks).any(axis=0)).tolist(), *self.sides}
        )

    def doubts(self, features: Sequence[int]) -> Ints:
        """Return the `Doubt` of each cell, as rows × these features."""
        is_blank = np.isnan(dense_columns(self.cells, features))
        doubts = np.where(is_blank, self.blanks[..., list(features)], Doubt.NONE)
        for place, feature in enumerate(features):
            if feature in self.sides:
                doubts[:, place] += self.sides[feature]
        return doubts

    def are_open(self) -> Bools:
        """Tell the rows that have a cell in doubt."""
        is_open, features = np.zeros(len(self), dtype=bool), self.doubted_features()
        for block in blocks(len(self) if features else 0, len(features)):
            is_open[block] = self.take(block).doubts(features).any(axis=1)
        return is_open


def dominance(contrasts: Contrasts, z: float, odds: float) -> Bools:
    """a dominates b if d > log(odds) and d - z·σ > 0."""
    return (contrasts.leads > np.log(odds) + TOLERANCE) & (contrasts.least(z) > TOLERANCE)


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

    @cached_property
    def feature_lines(self) -> list[Line]:
        """Each feature's own line."""
        return [self.lines[places[0]] for _, places in sorted(self.lines_of.items())]

    @cached_property
    def training_blanks(self) -> Floats:
        return np.array([line.rows[-1].sum() for line in self.feature_lines])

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
            sets[block] = ~dominance(contrasts, reach(alpha), odds).any(axis=1)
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
        places = {p for feature in rows.doubted_features() for p in self.lines_of.get(feature, ())}
        for line in (self.lines[place] for place in sorted(places)):
            doubts = rows.doubts(line.features)
            if not len(hit := np.flatnonzero(doubts.any(axis=1))):
                continue
            values = dense_columns(rows.cells, line.features)[hit]
            at_gap = line_contrasts(line, values, np.zeros_like(doubts[hit]))
            worst = line_contrasts(line, values, doubts[hit])
            leads[hit] += worst.leads - at_gap.leads
            variances[hit] += worst.variances - at_gap.variances
        return Contrasts(leads, variances)


def features_with_gaps(cells: Cells) -> Bools:
    if sparse.issparse(cells):
        return np.bincount(cells.indices[np.isnan(cells.data)], minlength=cells.shape[1]) > 0
    return np.asarray(np.isnan(cells).any(axis=0))
