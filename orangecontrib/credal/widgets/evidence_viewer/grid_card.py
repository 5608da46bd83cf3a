"""Draws the points of two features as a grid, in which no number is cut short."""

from math import ceil

from AnyQt.QtCore import QLineF, QRectF

from ...base.points import Term, TermAxis
from ..views import painting
from .point_cards import COLOURS, MOST_BARS, THIN, Card, commonest, shown_points, signed

_MOST_CELLS = 12
_WIDEST_CELL = 110


def is_grid(term: Term) -> bool:
    return term.kind == "pair" or (term.kind == "given" and term.lower.size > MOST_BARS)


def grid_places(term: Term, most: int) -> tuple[int, list[int], list[int]]:
    """Return the axis that runs down, and the commonest values down and across.

    Categories run down if they can, as their names have more room there.
    """
    down = max((0, 1), key=lambda n: (not term.axes[n].is_number, len(term.axes[n].values)))
    rows, columns = (commonest(term.hits.sum(axis=(0, 2 - n)), most) for n in (down, 1 - down))
    return down, rows, columns


class GridCard(Card):
    """Columns that do not fit beside the others are continued underneath."""

    def _body(self, top: float) -> float:
        term, line, grey = self.term, self._line, painting.GREY
        self._down, rows, columns = grid_places(term, _MOST_CELLS)
        side, head = term.axes[self._down], term.axes[1 - self._down]
        names = [side.short_values()[row] for row in rows]
        self._left = left = min(self._room_for([*names, side.feature.name]) + 14, 0.4 * self._width)
        bands, step = self._bands(head, columns)
        y = top + line / 2
        room = self._width - left - 8
        self._text(head.feature.name, left + len(bands[0]) * step / 2, y, room, 0.5, colour=grey)
        for band in bands:
            y = self._heads(head, band, step, y + line, len(columns) == len(head.values))
            if band is bands[0]:
                self._text(side.feature.name, left - 6, top + line / 2, left - 12, 1, colour=grey)
            for row, name in zip(rows, names, strict=True):
                y = self._row_label(name, left - 6, y + line)
                for place, column in enumerate(band):
                    rect = QRectF(left + place * step, y - line / 2, step - 1, line - 1)
                    self._cell(rect, (column, row) if self._down else (row, column))
            y += 4
        if len(rows) * len(columns) < term.lower.size:
            self._text("Rarer values are left out.", 8, y := y + line, colour=grey)
        return y + line / 2

    def _bands(self, head: TermAxis, columns: list[int]) -> tuple[list[list[int]], float]:
        """Return the columns in even parts that fit the card, and a column's width."""
        texts = [signed(points, 1) for points in shown_points(self.term).ravel().tolist()]
        is_whole = len(columns) == len(head.values)
        labels = head.cut_texts() if len(head.cuts) and is_whole else head.short_values()
        # Headings may take two lines by turns, so each has two columns' width.
        heading = self._room_for(labels) / 2 + 4
        least = max(self._room_for(texts) + 4, heading if head.is_number else min(heading, 50))
        room = self._width - self._left - 8
        size = ceil(len(columns) / ceil(len(columns) / max(room // least, 1)))
        bands = [columns[start : start + size] for start in range(0, len(columns), size)]
        return bands, min(room / size, max(least, _WIDEST_CELL))

    def _heads(
        self, head: TermAxis, band: list[int], step: float, y: float, is_whole: bool
    ) -> float:
        """Label the columns or, for intervals, the cuts between them. Return the last height."""
        if len(head.cuts) and is_whole:
            edges = range(max(band[0], 1), min(band[-1] + 1, len(head.cuts)) + 1)
            labels = [(head.cut_texts()[edge - 1], edge - band[0] + 0.0) for edge in edges]
        else:
            labels = [(head.short_values()[column], n + 0.5) for n, column in enumerate(band)]
        n_lines = 1 + (self._room_for([text for text, _ in labels]) + 6 > step)
        last = y + (n_lines - 1) * (self._line - 3)
        for n, (text, place) in enumerate(labels):
            x, own = self._left + place * step, y if n % 2 else last
            room = self._room_for([text]) + 1.0
            room = room if head.is_number else min(room, n_lines * step - 6)
            self._text(text, min(x, self._width - 3 - room / 2), own, room, 0.5)
            self._rule(QLineF(x, own + self._line / 2 - 2, x, last + self._line / 2 + 2))
        return last + 2

    def _cell(self, rect: QRectF, cell: tuple[int, int]) -> None:
        points = float(shown_points(self.term)[cell])
        colour = COLOURS[points < 0] if points else painting.GREY
        self._fill(rect, painting.faded(colour, 0.1 + 0.75 * min(abs(points) / self._reach, 1)))
        if self.term.is_thin[cell]:
            self._fill(rect, THIN)
        if abs(points) >= 0.05:
            self._text(signed(points, 1), rect.center().x(), rect.center().y(), align=0.5)
        self._cover(rect, cell)
