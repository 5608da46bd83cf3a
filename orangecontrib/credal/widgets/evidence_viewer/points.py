"""The picture of Evidence Viewer: a model's terms as cards in columns, and a pair's as a grid."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from AnyQt.QtCore import QLineF, QRectF, Qt, Signal
from AnyQt.QtGui import QBrush, QPalette, QPen

from ...base.points import Term, TermAxis
from ..views import painting
from ..views.scene import SceneView
from ..views.text import shortened
from .point_cards import (
    COLOURS,
    MOST_BARS,
    THIN,
    Card,
    CurveCard,
    commonest,
    shown_points,
    signed,
)

_MOST_CELLS = 12
_WIDEST_CELL = 110
#: In lines of text.
_LEAST_CARD_WIDTH = 23
_GAP = 8
_REACHES = (0.1, 0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 8)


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


def card_of(view: SceneView, term: Term, pair: Sequence[str], width: float, reach: float) -> Card:
    is_curve = term.kind == "feature" and len(term.axes[0].knots) > 1
    kind = CurveCard if is_curve else GridCard if is_grid(term) else Card
    return kind(view, term, pair, width, reach)


def common_reach(terms: Sequence[Term]) -> float:
    """Sure points set the scale. A range that is wide for want of rows runs off the edge."""
    sizes, has_intervals = [term.sure for term in terms], terms[0].points is not None
    if has_intervals:  # a pair's cells show their numbers, and its corners reach far
        sizes = [t.points for t in terms if t.points is not None and t.kind != "pair"]
    most = max(float(np.abs(points).max()) for points in sizes)
    # A curve that was cut off would look flat.
    widest = float(np.ceil(1.1 * most)) if has_intervals else _REACHES[-1]
    return next((reach for reach in _REACHES if reach >= 1.1 * most), widest)


class PointsView(SceneView):
    #: A card was clicked: its term's name, and whether Ctrl was held.
    clicked = Signal(str, bool)

    def __init__(self) -> None:
        self._terms: Sequence[Term] = ()
        self._pair: Sequence[str] = ()
        self._selected: set[str] = set()
        self.cards: dict[str, Card] = {}
        super().__init__()
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)
        # A bar that came and went would reflow the cards.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOn)

    def set_terms(self, terms: Sequence[Term], pair: Sequence[str], selected: set[str]) -> None:
        self._terms, self._pair, self._selected = terms, pair, selected
        self.redraw()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.redraw()

    def redraw(self) -> None:
        self.cards = {}
        super().redraw()

    def mouseReleaseEvent(self, event: Any) -> None:
        super().mouseReleaseEvent(event)
        place = self.mapToScene(event.pos())
        for name, card in self.cards.items():
            if event.button() == Qt.LeftButton and card.sceneBoundingRect().contains(place):
                self.clicked.emit(name, bool(event.modifiers() & Qt.ControlModifier))
                return

    def draw(self) -> None:
        if not self._terms:
            return
        least = _LEAST_CARD_WIDTH * self.fontMetrics().height()
        room = max(self.viewport().width() - 28, least)
        n_columns = max(room // least, 1)
        width = (room + _GAP) / n_columns - _GAP
        bottoms, reach = np.full(n_columns, self._legend(room)), common_reach(self._terms)
        for term, before in zip(self._terms, [None, *self._terms], strict=False):
            if term.kind == "pair" and (before is None or before.kind != "pair"):
                self.add_text(
                    "What pairs add to their features' own points", 0, bottoms.max() + 14, bold=True
                )
                bottoms[:] = bottoms.max() + 28
            column = int(bottoms.argmin())
            self.cards[term.name] = card = card_of(self, term, self._pair, width, reach)
            card.setPos(column * (width + _GAP), bottoms[column])
            bottoms[column] += card.rect().height() + _GAP
            if term.name in self._selected:
                card.setPen(QPen(self.palette().color(QPalette.Text), 2.5))

    def _legend(self, room: float) -> float:
        """Draw the keys, and return the height under them."""
        pale = "95% interval" if self._terms[0].points is not None else "may reach this far"
        keys = [
            (QBrush(COLOURS[0]), f"for {shortened(self._pair[0])}"),
            (QBrush(COLOURS[1]), f"for {shortened(self._pair[1])}"),
            (QBrush(painting.faded(painting.GREY, 0.4)), f"pale: {pale}"),
            (THIN, "too few rows to say"),
        ]
        x, y, line = 0.0, 0.0, self.fontMetrics().height() + 4
        for brush, label in keys:
            width = self.fontMetrics().horizontalAdvance(label) + 36
            if x and x + width > room:
                x, y = 0, y + line
            self.scene().addRect(QRectF(x, y - 6, 14, 12), QPen(Qt.NoPen), brush)
            self.add_text(label, x + 19, y)
            x += width
        return y + line
