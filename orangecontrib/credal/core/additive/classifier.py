"""Sets, bounds and robustness of an additive model.

For classes a and b, d is the difference of their scores and σ² its variance. Over the models whose
relative likelihood is at least α, d ranges over d ± z·σ with z = √(2·log(1/α)).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks, stored_rows
from ..common.progress import Progress, no_progress
from .layout import Cells, Layout, dense_columns
from .lines import Line
from .options import Contrasts, Doubt, contrasts_of, line_contrasts

#: Rows keep their sums up to this many numbers, which are a million rows of four classes. More
#: rows are summed anew, a block at a time.
_MOST_KEPT = 8_000_000


def reach(alpha: float) -> float:
    """Return z, the number of standard deviations at which the relative likelihood is `alpha`."""
    return float(np.sqrt(2 * np.log(1 / alpha)))


@dataclass(eq=False)
class Rows:
    """Rows as one classifier reads them."""

    cells: Cells
    #: The `Doubt` of a blank: per feature, or as rows × features.
    blanks: Ints
    #: For each feature that has numbers such as >20, the `Doubt` of every row's cell.
    sides: Mapping[int, Ints] = field(default_factory=dict)
    #: Each class's score and then its variance, with every cell at its own points. The classifier
    #: fills them in when it first needs them.
    sums: Floats | None = field(default=None, init=False)

    def __len__(self) -> int:
        return int(self.cells.shape[0])

    def take(self, rows: Ints | slice) -> "Rows":
        blanks = self.blanks[rows] if self.blanks.ndim > 1 else self.blanks
        sides = {feature: side[rows] for feature, side in self.sides.items()}
        return Rows(self.cells[rows], blanks, sides)._summed_as(self, rows)

    def dense(self) -> "Rows":
        cells = dense_columns(self.cells, np.arange(self.cells.shape[1]))
        return Rows(cells, self.blanks, self.sides)._summed_as(self)

    def with_blanks(self, blanks: Ints) -> "Rows":
        return Rows(self.cells, blanks, self.sides)._summed_as(self)

    def trusting(self) -> "Rows":
        """Return the rows with every cell at its own points."""
        return Rows(self.cells, np.zeros(self.cells.shape[1], dtype=np.int8))._summed_as(self)

    def _summed_as(self, source: "Rows", rows: Ints | slice = slice(None)) -> "Rows":
        self.sums = None if source.sums is None else source.sums[rows]
        return self

    def measure(self, feature: int, rows: Ints, values: Floats) -> None:
        """Write values into dense rows that were taken from others."""
        self.cells[rows, feature] = values
        self.sums = None
        if feature in self.sides:
            self.sides[feature][rows] = Doubt.NONE

    def unknown_cells(self) -> Bools:
        """Tell the blank and the one-sided cells of dense rows."""
        is_unknown = np.isnan(self.cells)
        for feature, side in self.sides.items():
            is_unknown[:, feature] |= side != Doubt.NONE
        return is_unknown

    def allowed(self, feature: int, values: Floats, rows: Ints | slice = slice(None)) -> Bools:
        """Return dense rows × values: all, but for those on the wrong side of a row's limit."""
        side = self.sides.get(feature, np.zeros(len(self), dtype=np.int8))[rows, None]
        limits = self.cells[rows, feature, None]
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


def probability_ends(least: Floats) -> tuple[Floats, Floats]:
    """P(a) = 1 / Σ_b exp(-d_ab), with every d at its worst. `least` is rows × a × b."""
    least, classes = least.clip(-700, 700), np.arange(least.shape[-1])
    least[:, classes, classes] = 0
    return 1 / np.exp(-least).sum(axis=2), 1 / np.exp(least).sum(axis=1)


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

    def scores(self, rows: Rows) -> Floats:
        """Return rows × classes. Every gap takes its own points."""
        scores = np.empty((len(rows), self.n_classes))
        for block, sums in self._summed_blocks(rows, 2 * self.n_classes, no_progress):
            scores[block] = sums[:, : self.n_classes]
        return scores

    def undominated(
        self, rows: Rows, alpha: float, odds: float, progress: Progress = no_progress
    ) -> Bools:
        sets = np.empty((len(rows), self.n_classes), dtype=bool)
        for block, contrasts in self.contrasts(rows, progress):
            sets[block] = ~dominance(contrasts, reach(alpha), odds).any(axis=1)
        return sets

    def bounds(
        self, rows: Rows, z: float, progress: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        lower, upper = np.empty((2, len(rows), self.n_classes))
        for block, contrasts in self.contrasts(rows, progress):
            lower[block], upper[block] = probability_ends(contrasts.least(z))
        return lower, upper

    def robustness(self, rows: Rows, odds: float, progress: Progress = no_progress) -> Floats:
        """Return the leader's least d² / 2σ² against a rival, and 0 for a close call."""
        robustness, classes = np.empty(len(rows)), np.arange(self.n_classes)
        for block, (leads, variances) in self.contrasts(rows, progress):
            is_clear = leads > np.log(odds) + TOLERANCE
            by_pair = np.where(is_clear, leads**2, 0) / (2 * variances + 1e-300)
            by_pair[:, classes, classes] = np.inf
            robustness[block] = by_pair.min(axis=2).max(axis=1)
        return robustness

    def variances_by_line(self, cells: Floats, a: Ints, b: Ints) -> Floats:
        """Return rows × lines: each line's share of σ², for each dense row's classes a and b."""
        placed, starts = self._layout.place(cells).stored, self._layout.starts
        rows, slots = stored_rows(placed), placed.indices
        variances = self._by_slot[:, self.n_classes :]
        places = rows * len(self.lines) + np.searchsorted(starts, slots % starts[-1], "right") - 1
        shares = placed.data * (variances[slots, a[rows]] + variances[slots, b[rows]])
        sums = np.bincount(places, shares, len(cells) * len(self.lines)).astype(float)
        return sums.reshape(-1, len(self.lines))

    def contrasts(self, rows: Rows, progress: Progress) -> Iterator[tuple[slice, Contrasts]]:
        """Yield the contrasts in blocks, as a row's grow with the square of the classes."""
        for block, sums in self._summed_blocks(rows, 4 * self.n_classes**2, progress):
            yield block, self._worst_contrasts(rows.take(block), sums)

    def _summed_blocks(
        self, rows: Rows, cells_each: int, progress: Progress
    ) -> Iterator[tuple[slice, Floats]]:
        known, shape = rows.sums, (len(rows), 2 * self.n_classes)
        kept = np.empty(shape) if known is None and prod(shape) <= _MOST_KEPT else None
        cells_each += self._layout.entries_per_row(rows.cells)
        for block in blocks(len(rows), cells_each, progress):
            sums = self._sums(rows.cells[block]) if known is None else known[block]
            if kept is not None:
                kept[block] = sums
            yield block, sums
        if kept is not None:  # only now, as the work may have been cancelled
            rows.sums = kept

    def _sums(self, cells: Cells) -> Floats:
        return self._layout.place(cells).read(self._by_slot)

    def _worst_contrasts(self, rows: Rows, sums: Floats) -> Contrasts:
        """Swap the share of each line that has a cell in doubt for its worst."""
        scores, score_variances = np.hsplit(sums, 2)
        leads, variances = contrasts_of(scores, score_variances.clip(0))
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
