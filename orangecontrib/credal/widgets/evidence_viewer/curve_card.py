"""Draws a number's points as a curve inside the band of its 95% interval."""

from itertools import pairwise

import numpy as np
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtGui import QPainterPath, QPalette, QPen, QPolygonF
from AnyQt.QtWidgets import QGraphicsPathItem, QGraphicsPolygonItem

from ...base.points import Term
from ...core.common.arrays import Floats
from ..views import painting
from .point_cards import COLOURS, THIN, Card

#: Each stretch between two knots is drawn in this many pieces, so that it can be cut off.
_PIECES = 16


def is_curve(term: Term) -> bool:
    return term.kind == "feature" and len(term.axes[0].knots) > 1


class CurveCard(Card):
    """Special values and the gap are bars under the curve."""

    def _body(self, top: float) -> float:
        term, line, (axis,) = self.term, self._line, self.term.axes
        knots, left, right, half = axis.knots, self._margin, self._width - 12, 2.4 * self._line
        top += line
        # The curve is flat beyond its end knots, and a margin shows that.
        places = left + (right - left) * (0.06 + 0.88 * (knots - knots[0]) / np.ptp(knots))
        edges = np.r_[left, (places[1:] + places[:-1]) / 2, right]
        middle, floor = top + half, top + 2 * half + 1.3 * line
        for knot, (start, stop) in enumerate(pairwise(edges.tolist())):
            if term.hits[:, knot].sum() < 5:
                self._fill(QRectF(start, top, stop - start, 2 * half), THIN)
        self._curve(np.r_[left, places, right], middle, half)
        self._frame(edges, top, half, floor)
        self._print_points(places, top, half)
        self._mark_cuts(axis, places.tolist(), floor + line / 2 + 2, floor)
        if len(axis.values) == len(knots):
            return floor + line
        return self._bars(floor + 1.1 * line, first=len(knots))

    def _curve(self, places: Floats, middle: float, half: float) -> None:
        """`places` are those of the left edge, the knots and the right edge."""
        assert self.term.points is not None
        n_knots = len(places) - 2
        fine = np.linspace(0, n_knots + 1, _PIECES * (n_knots + 1) + 1)
        xs = np.interp(fine, np.arange(n_knots + 2), places)

        def outline(points: Floats, least: float = -1, most: float = 1) -> list[QPointF]:
            shares = np.interp(fine, 1 + np.arange(n_knots), points[:n_knots]) / self._reach
            ys = middle - half * shares.clip(least, most)
            return list(map(QPointF, xs.tolist(), ys.tolist()))

        for colour, side in zip(COLOURS, ((0, 1), (-1, 0)), strict=True):
            ring = outline(self.term.upper, *side) + outline(self.term.lower, *side)[::-1]
            band = QGraphicsPolygonItem(QPolygonF(ring), self)
            band.setPen(QPen(Qt.NoPen))
            band.setBrush(painting.faded(colour, 0.4))
        path = QPainterPath()
        path.addPolygon(QPolygonF(outline(self.term.points)))
        self.curve = QGraphicsPathItem(path, self)
        self.curve.setPen(QPen(self._view.palette().color(QPalette.Text), 2))
