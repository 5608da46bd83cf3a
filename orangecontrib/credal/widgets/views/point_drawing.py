"""The parts of a picture of points: their scale, and a bar, steps or a curve on it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QBrush, QColor, QPainterPath, QPalette, QPen, QPolygonF
from AnyQt.QtWidgets import (
    QGraphicsItem,
    QGraphicsLineItem,
    QGraphicsPathItem,
    QGraphicsPolygonItem,
    QGraphicsRectItem,
)

from ...base.points import Term
from ...core.common.arrays import Floats
from ...data.words import number
from . import painting
from .scene import SceneView
from .text import elided, tooltip

#: For the class, and for the rival.
COLOURS = painting.RED, painting.BLUE
THIN = QBrush(painting.faded(painting.AMBER, 0.75), Qt.BDiagPattern)
IMPORTANCE_HELP = "How far a training row's points here are from the usual ones, on average."
_NO_PEN = QPen(Qt.NoPen)
#: Each stretch between two knots is drawn in this many pieces, so that it can be cut off.
_PIECES = 16
_REACHES = (0.1, 0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 8)


class PictureScale(NamedTuple):
    """The points at the two ends of a picture. All terms of a model share it."""

    low: float
    high: float

    def share(self, points: Floats | float) -> Floats:
        return np.asarray(np.clip((points - self.low) / (self.high - self.low), 0, 1))

    def marks(self) -> dict[float, str]:
        sign = "+" if self.low < 0 < self.high else ""
        return {x: f"{x:{sign}g}" if x else "0" for x in (self.low, 0, self.high)}


def common_scale(terms: Sequence[Term]) -> PictureScale:
    """Sure points set the scale. A range that is wide for want of rows runs off the edge."""
    if terms[0].is_whole:  # each feature starts at 0, and the constant gets no bar
        points = np.hstack([0, *(shown_points(term) for term in terms if term.axes)]).round()
        return PictureScale(float(points.min()), float(points.max()) if points.any() else 1)
    sizes, has_intervals = [term.sure for term in terms], terms[0].points is not None
    if has_intervals:  # a pair's cells show their numbers, and its corners reach far
        sizes = [t.points for t in terms if t.points is not None and t.kind != "pair"]
    most = max(float(np.abs(points).max()) for points in sizes)
    # A curve that was cut off would look flat.
    widest = ceil(1.1 * most) if has_intervals else _REACHES[-1]
    reach = next((reach for reach in _REACHES if reach >= 1.1 * most), widest)
    return PictureScale(-reach, reach)


def shown_points(term: Term) -> Floats:
    """Return the one number that is printed for each value: the fitted points, or the sure ones."""
    return term.sure if term.points is None else term.points


def signed(points: float | Floats, decimals: int = 2) -> str:
    text = number(float(points), decimals)
    return f"+{text}" if round(float(points), decimals) > 0 else text


def points_label(term: Term, cell: tuple[int, ...]) -> str:
    return printed(shown_points(term)[cell], term)


def printed(points: float | Floats, term: Term) -> str:
    return number(float(points), 0) if term.is_whole else signed(points)


def points_hint(term: Term, cell: tuple[int, ...]) -> str:
    decimals = 0 if term.is_whole else 2
    span = f"{number(term.lower[cell], decimals)} to {number(term.upper[cell], decimals)}"
    if term.points is not None:
        span = f"{number(term.points[cell], decimals)} (95% interval: {span})"
    return f"Points: {span}" + "\nHatched: too few rows to say." * bool(term.is_thin[cell])


def value_bars(
    term: Term, cell: tuple[int, ...], scale: PictureScale
) -> list[tuple[float, QColor]]:
    """Return the points at which each bar from 0 ends, and its colour."""
    reach, lower, upper = max(-scale.low, scale.high), term.lower[cell], term.upper[cell]
    if term.is_whole:  # 0 is only where they start, so being surely above it means nothing
        lower = upper = shown_points(term)[cell]
    bars = painting.range_bars(lower, upper, reach, COLOURS)
    return [(share * reach, colour) for share, colour in bars]


class Drawing(QGraphicsRectItem):
    """A picture of some `width` in the view's scene. A subclass lays the parts out."""

    def __init__(self, view: SceneView, width: float, scale: PictureScale) -> None:
        super().__init__()
        self._view, self._width, self._scale = view, width, scale
        self._line = view.fontMetrics().height() + 3
        self._ink = view.palette().color(QPalette.Text)
        view.scene().addItem(self)

    def _room_for(self, texts: Sequence[str]) -> int:
        return max(map(self._view.fontMetrics().horizontalAdvance, texts), default=0)

    def _text(
        self, text: str, x: float, y: float, room: float = 0, align: float = 0, **style: object
    ) -> None:
        """`align` is 0 for text that starts at x, and 1 for text that ends there.

        A name gives way to fit its `room`. Numbers get none, as the layout is made to fit them.
        """
        short = " ".join(text.split())
        short = elided(self._view.fontMetrics(), short, room) if room else short
        item = self._view.add_text(short, x, y, parent=self, **style)  # type: ignore[arg-type]
        item.moveBy(-align * item.boundingRect().width(), 0)
        if short != text:
            item.setToolTip(tooltip(text))

    def _fill(self, rect: QRectF, brush: QBrush | QColor) -> QGraphicsItem:
        item = QGraphicsRectItem(rect.normalized(), self)
        item.setPen(_NO_PEN)
        item.setBrush(brush)
        return item

    def _hint(self, rect: QRectF, lines: Sequence[str]) -> None:
        """Lay a tooltip over an area."""
        self._fill(rect, QBrush(Qt.NoBrush)).setToolTip(tooltip("\n".join(lines)))

    def _rule(self, line: QLineF, pen: QPen | None = None) -> None:
        QGraphicsLineItem(line, self).setPen(pen or QPen(painting.GREY))

    def _dot(self, x: float, y: float, colour: QColor) -> None:
        dot = QRectF(x - 2.5, y - 2.5, 5, 5)
        self._view.scene().addEllipse(dot, _NO_PEN, QBrush(colour)).setParentItem(self)

    def _bar_scale(self, left: float, right: float, y: float) -> None:
        marks = self._scale.marks()
        if len(marks) > 2 and self._room_for(["  ".join(marks.values())]) > right - left:
            del marks[0]
        for points, label in marks.items():
            share = float(self._scale.share(points))
            self._text(label, left + share * (right - left), y, align=share, colour=painting.GREY)

    def _bar(self, term: Term, rect: QRectF, cell: tuple[int, ...]) -> None:
        def place(points: float) -> float:
            return rect.left() + rect.width() * float(self._scale.share(points))

        zero = place(0)
        if term.is_thin[cell]:
            self._fill(rect.adjusted(0, 1, 0, -1), THIN)
        for end, colour in value_bars(term, cell, self._scale):
            self._fill(QRectF(zero, rect.top() + 3, place(end) - zero, rect.height() - 6), colour)
        self._rule(QLineF(zero, rect.top(), zero, rect.bottom()))
        if term.points is not None and not term.is_whole:
            tick = QRectF(place(term.points[cell]) - 1, rect.top() + 1, 2, rect.height() - 2)
            self._fill(tick, self._ink)

    def _level(self, area: QRectF, points: float) -> float:
        return float(area.bottom() - area.height() * self._scale.share(points))

    def _standing_scale(self, area: QRectF) -> None:
        zero = self._level(area, 0)
        self._rule(QLineF(area.left(), zero, area.right(), zero))
        for points, label in self._scale.marks().items():
            y = min(max(self._level(area, points), area.top() + 4), area.bottom() - 4)
            self._text(label, area.left() - 4, y, align=1, colour=painting.GREY)

    def _steps(self, term: Term, area: QRectF, edges: Floats) -> None:
        """Draw the term's first values, each flat between two of the `edges`."""
        zero = self._level(area, 0)
        for value, (start, stop) in enumerate(pairwise(edges.tolist())):
            if term.is_thin[value]:
                self._fill(QRectF(start, area.top(), stop - start, area.height()), THIN)
            for end, colour in value_bars(term, (value,), self._scale):
                self._fill(QRectF(start, zero, stop - start, self._level(area, end) - zero), colour)
            if term.points is not None:
                y = self._level(area, term.points[value])
                self._rule(QLineF(start, y, stop, y), QPen(self._ink, 2, cap=Qt.FlatCap))

    def _curve(
        self, term: Term, area: QRectF, knots: Floats, place: Callable[[Floats], Floats]
    ) -> QGraphicsPathItem:
        """Draw a curve in its interval, flat beyond its `knots`. `place` gives a number's x."""
        assert term.points is not None
        slots = np.arange(len(knots))
        along = np.linspace(0, slots[-1], _PIECES * slots[-1] + 1)
        xs = np.r_[area.left(), place(np.interp(along, slots, knots)), area.right()]
        along = np.r_[0, along, slots[-1]]

        def outline(points: Floats, least: float = -np.inf, most: float = np.inf) -> list[QPointF]:
            levels = np.interp(along, slots, points[: len(knots)]).clip(least, most)
            ys = area.bottom() - area.height() * self._scale.share(levels)
            return list(map(QPointF, xs.tolist(), ys.tolist()))

        for colour, side in zip(COLOURS, ((0, np.inf), (-np.inf, 0)), strict=True):
            ring = outline(term.upper, *side) + outline(term.lower, *side)[::-1]
            band = QGraphicsPolygonItem(QPolygonF(ring), self)
            band.setPen(_NO_PEN)
            band.setBrush(painting.faded(colour, 0.4))
        path = QPainterPath()
        path.addPolygon(QPolygonF(outline(term.points)))
        curve = QGraphicsPathItem(path, self)
        curve.setPen(QPen(self._ink, 2))
        return curve

    def _print_points(self, term: Term, area: QRectF, places: Floats) -> None:
        """Print a number's points over its picture, with a dot where each belongs.

        The least and the greatest come first, and then as many as have room.
        """
        points, y = shown_points(term)[: len(places)], area.top() - self._line / 2 - 2
        self._text("points", area.left() - 4, y, align=1, colour=painting.GREY)
        taken: list[tuple[float, float]] = []
        for value in (int(points.argmin()), int(points.argmax()), *range(len(places))):
            label = points_label(term, (value,))
            side = self._room_for([label]) / 2 + 3
            x = float(np.clip(places[value], area.left() + side - 3, self._width - side))
            if all(abs(x - other) >= side + its_side for other, its_side in taken):
                taken.append((x, side))
                self._text(label, x, y, align=0.5, bold=term.is_whole)
                if not term.is_whole:
                    self._dot(places[value], self._level(area, points[value]), self._ink)
