"""The picture of Evidence Viewer: a model's terms as cards in columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, Qt, Signal
from AnyQt.QtGui import QBrush, QPalette, QPen

from ...base.points import Term
from ..views import painting
from ..views.point_cards import TermCard, card_for
from ..views.point_drawing import COLOURS, THIN, common_scale
from ..views.scene import SceneView
from ..views.text import shortened

#: In lines of text.
_LEAST_CARD_WIDTH = 23
_GAP = 8


class PointsView(SceneView):
    #: A card was clicked: its term's name, and whether Ctrl was held.
    clicked = Signal(str, bool)

    def __init__(self) -> None:
        self._terms: Sequence[Term] = ()
        self._pair: Sequence[str] = ()
        self._selected: set[str] = set()
        self.cards: dict[str, TermCard] = {}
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
        bottoms, scale = np.full(n_columns, self._legend(room)), common_scale(self._terms)
        for term, before in zip(self._terms, [None, *self._terms], strict=False):
            if term.kind == "pair" and (before is None or before.kind != "pair"):
                self.add_text(
                    "What pairs add to their features' own points", 0, bottoms.max() + 14, bold=True
                )
                bottoms[:] = bottoms.max() + 28
            column = int(bottoms.argmin())
            self.cards[term.name] = card = card_for(self, term, self._pair, width, scale)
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
        if self._terms[0].is_whole:
            del keys[2]
        x, y, line = 0.0, 0.0, self.fontMetrics().height() + 4
        for brush, label in keys:
            width = self.fontMetrics().horizontalAdvance(label) + 36
            if x and x + width > room:
                x, y = 0, y + line
            self.scene().addRect(QRectF(x, y - 6, 14, 12), QPen(Qt.NoPen), brush)
            self.add_text(label, x + 19, y)
            x += width
        return y + line
