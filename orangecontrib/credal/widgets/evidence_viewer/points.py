"""The picture of Evidence Viewer: a model's terms as cards, in columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, Qt, Signal
from AnyQt.QtGui import QBrush, QPalette, QPen

from ...base.points import Term
from ..views import painting
from ..views.scene import SceneView
from ..views.text import shortened
from .curve_card import CurveCard, is_curve
from .grid_card import GridCard, is_grid
from .point_cards import COLOURS, THIN, Card

#: In lines of text.
_LEAST_CARD_WIDTH = 23
_GAP = 8
_REACHES = (0.1, 0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 8)


def card_of(view: SceneView, term: Term, pair: Sequence[str], width: float, reach: float) -> Card:
    kind = CurveCard if is_curve(term) else GridCard if is_grid(term) else Card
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
        self.setVerticalScrollBarPolicy(
            Qt.ScrollBarAlwaysOn
        )  # or its coming would reflow the cards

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
        names = [
            name for name, card in self.cards.items() if card.sceneBoundingRect().contains(place)
        ]
        if names and event.button() == Qt.LeftButton:
            self.clicked.emit(names[0], bool(event.modifiers() & Qt.ControlModifier))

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
            *(
                (QBrush(c), f"for {shortened(name)}")
                for c, name in zip(COLOURS, self._pair, strict=True)
            ),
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
