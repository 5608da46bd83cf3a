"""A model of whole points, whose every answer comes from a row's lowest and highest total."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..common.arrays import Floats, Ints
from ..common.progress import Progress, no_progress
from .classifier import AdditiveClassifier, Rows
from .layout import dense_columns
from .lines import Line
from .options import Contrasts, known_shares, line_contrasts


class TotalsClassifier(AdditiveClassifier):
    """The points of the `lines` differ by whole multiples of `unit`, for the class `toward`.

    They are added up as whole numbers, so equal totals get exactly equal probabilities. `at` is a
    total and the log odds that it has, if a constant is to be added.
    """

    def __init__(
        self, lines: Sequence[Line], unit: float, toward: int, at: tuple[int, float] | None
    ) -> None:
        super().__init__(lines)
        self.unit, self.toward = unit, toward
        intercept, *leads = (
            line.points[..., toward] - line.points[..., 1 - toward] for line in lines
        )
        #: By feature: the whole points of each slot, from 0.
        self.whole = [np.rint((lead - lead.min()) / unit).astype(int) for lead in leads]
        at_zero = float(intercept + sum(lead.min() for lead in leads))
        self._at = at or (0, at_zero)
        self.constant = self._at[0] + round((at_zero - self._at[1]) / unit)
        #: The same lines in whole points, with the rows that make an average value whole too.
        self.counting_lines = [
            self._counting(line, whole)
            for line, whole in zip(lines, [np.array(self.constant), *self.whole], strict=True)
        ]
        self._counter = AdditiveClassifier(self.counting_lines)

    def _counting(self, line: Line, whole: Ints) -> Line:
        points = np.zeros(line.points.shape)
        points[..., self.toward] = whole
        rows = _whole_average(line, whole)[:, None] * [0.5, 0.5] if line.axes else line.rows
        return line._replace(points=points, rows=rows)

    def log_odds(self, totals: Floats | Ints) -> Floats:
        """Return those of the class `toward`."""
        total, log_odds = self._at
        return np.asarray(log_odds + (totals - total) * self.unit)

    def scores_at(self, totals: Floats | Ints) -> Floats:
        return np.outer(self.log_odds(totals), np.where(np.arange(2) == self.toward, 0.5, -0.5))

    def scores(self, rows: Rows) -> Floats:
        return self.scores_at(self.plain_totals(rows))

    def plain_totals(self, rows: Rows) -> Ints:
        """Return the totals that give the probabilities. In them a blank has its own points."""
        return np.rint(self._counter.scores(rows)[:, self.toward]).astype(int)

    def line_ends(self, rows: Rows, feature: int) -> tuple[Floats, Floats]:
        """Return the lowest and the highest points that each row may have in one feature."""
        cells, doubts = dense_columns(rows.cells, [feature]), rows.doubts([feature])
        return self._ends(line_contrasts(self.counting_lines[1 + feature], cells, doubts))

    def costs(self, rows: Rows, unwelcome: int) -> Ints:
        """Return rows × features: the points by which a cell is surely worse than the best band."""
        costs = np.zeros((len(rows), len(self.whole)), dtype=int)
        for feature, whole in enumerate(self.whole):
            (lowest, highest), bands = self.line_ends(rows, feature), whole[:-1]
            is_toward = unwelcome == self.toward
            costs[:, feature] = lowest - bands.min() if is_toward else bands.max() - highest
        return costs

    def contrasts(self, rows: Rows, progress: Progress) -> Iterator[tuple[slice, Contrasts]]:
        for block, counted in self._counter.contrasts(rows, progress):
            yield block, Contrasts(self.leads_at(*self._ends(counted)), counted.variances)

    def leads_at(self, lowest: Floats | Ints, highest: Floats | Ints) -> Floats:
        leads = np.zeros((len(lowest), 2, 2))
        leads[:, self.toward, 1 - self.toward] = self.log_odds(lowest)
        leads[:, 1 - self.toward, self.toward] = -self.log_odds(highest)
        return leads

    def totals(self, rows: Rows, progress: Progress = no_progress) -> tuple[Ints, Ints]:
        """Return each row's lowest and highest total."""
        lowest, highest = np.empty((2, len(rows)), dtype=int)
        for block, counted in self._counter.contrasts(rows, progress):
            lowest[block], highest[block] = self._ends(counted)
        return lowest, highest

    def _ends(self, counted: Contrasts) -> tuple[Floats, Floats]:
        a, b = self.toward, 1 - self.toward
        return np.rint(counted.leads[:, a, b]), -np.rint(counted.leads[:, b, a])


def _whole_average(line: Line, whole: Ints) -> Floats:
    """Return shares of the known slots whose mean is the true mean, rounded away from the blank.

    The range from the blank's own points to that whole number holds the range to the true mean.
    """
    mean, known, shares = known_shares(line, 0) @ whole, whole[:-1], np.zeros(len(whole))
    average = np.ceil(mean - 1e-6) if mean > whole[-1] else np.floor(mean + 1e-6)
    way = np.clip((average - known.min()) / max(np.ptp(known), 1), 0, 1)
    shares[known.argmin()] = 1 - way
    shares[known.argmax()] += way
    return shares
