"""Draws one term of a model as a card: bars for categories, and steps or a curve for a number."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QBrush, QColor, QPainterPath, QPalette, QPen, QPolygonF
from AnyQt.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsPolygonItem,
    QGraphicsRectItem,
)

from ...base.points import Term, TermAxis
from ...core.common.arrays import Floats
from ...data.words import amount, condition, number
from ..views import painting
from ..views.scene import SceneView
from ..views.text import elided, tooltip

#: For the class, and for the rival.
COLOURS = painting.RED, painting.BLUE
THIN = QBrush(painting.faded(painting.AMBER, 0.75), Qt.BDiagPattern)
MOST_BARS = 12
_NO_PEN = QPen(Qt.NoPen)
#: Each stretch between two knots is drawn in this many pieces, so that it can be cut off.
_PIECES = 16


def commonest(rows: Floats, most: int) -> list[int]:
    return sorted(np.argsort(-rows, kind="stable")[:most].tolist())


def shown_points(term: Term) -> Floats:
    """Return the one number that is printed for each value: the fitted points, or the sure ones."""
    return term.sure if term.points is None else term.points


def signed(points: float | Floats, decimals: int = 2) -> str:
    text = number(float(points), decimals)
    return f"+{text}" if round(float(points), decimals) > 0 else text


def value_label(term: Term, cell: tuple[int, ...]) -> str:
    """A value comes before its parent's."""
    names = [axis.short_values()[v] for axis, v in zip(term.axes, cell, strict=True)]
    if len(cell) == 1 and 0 in np.diff(term.axes[0].knots[cell[0] :][:2]):
        return f"just below {names[0]}"
    return "  |  ".join(names[::-1]) or "any row"


class Card(QGraphicsRectItem):
    """`reach` is the size of points that fills a card. It is the same on all of them."""

    def __init__(
        self, view: SceneView, term: Term, pair: Sequence[str], width: float, reach: float
    ) -> None:
        super().__init__()
        self.term, self._view, self._pair, self._width, self._reach = term, view, pair, width, reach
        self._line = view.fontMetrics().height() + 3
        self.setPen(QPen(painting.faded(painting.GREY, 0.5)))
        view.scene().addItem(self)
        self._text(term.name, 8, self._line * 0.8, width / 1.15 - 16, bold=True)
        self.setRect(0, 0, width, self._body(1.6 * self._line) + 6)

    def _body(self, top: float) -> float:
        """Draw the points from the height `top`, and return where they end."""
        is_number = self.term.kind == "feature" and len(self.term.axes[0].cuts)
        return self._steps(top) if is_number else self._bars(top)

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

    def _row_label(self, label: str, right: float, y: float) -> float:
        """Return the height of the row. It moves down if its label needs a line of its own."""
        if self._room_for([label]) <= right - 8:
            self._text(label, right, y, align=1)
            return y
        self._text(label, 8, y, self._width - 16)
        return y + self._line - 3

    def _fill(self, rect: QRectF, brush: QBrush | QColor) -> QGraphicsItem:
        item = QGraphicsRectItem(rect.normalized(), self)
        item.setPen(_NO_PEN)
        item.setBrush(brush)
        return item

    def _rule(self, line: QLineF) -> None:
        self._view.scene().addLine(line, QPen(painting.GREY)).setParentItem(self)

    def _cover(self, rect: QRectF, cell: tuple[int, ...]) -> None:
        """Lay the value's tooltip over its area."""
        term = self.term
        values = (
            condition(a.feature.name, a.values[v]) for a, v in zip(term.axes, cell, strict=True)
        )
        span = f"{number(term.lower[cell])} to {number(term.upper[cell])}"
        if term.points is not None:
            span = f"{number(term.points[cell])} (95% interval: {span})"
        lines = [*values, f"Points: {span}"]
        for name, hits, totals in zip(self._pair, term.hits, term.totals, strict=True):
            lines.append(f"In {name}: {amount(hits[cell])} of {amount(totals[cell])} rows")
        self._fill(rect, QBrush(Qt.NoBrush)).setToolTip(tooltip("\n".join(lines)))

    def _spans(self, cell: tuple[int, ...]) -> list[tuple[float, QColor]]:
        lower, upper = self.term.lower[cell], self.term.upper[cell]
        return painting.range_bars(lower, upper, self._reach, COLOURS)

    def _bars(self, top: float, first: int = 0) -> float:
        """Draw the values from the `first` on, each with its points and its rows."""
        term, line, grey = self.term, self._line, painting.GREY
        every = list(np.ndindex(term.lower.shape))[first:]
        cells = [every[n] for n in commonest(np.ravel(term.hits.sum(axis=0))[first:], MOST_BARS)]
        columns = [[signed(shown_points(term)[cell]) for cell in cells]]
        columns += [[amount(hits[cell]) for cell in cells] for hits in term.hits]
        widths = [self._room_for([*texts, "0,00"]) + 10 for texts in columns]
        rights = self._width - 8 - np.cumsum([0, *widths[:0:-1]])[::-1]
        half = 0.12 * self._width
        middle, y = rights[0] - widths[0] - half, top + line / 2
        for sign in (-1, 0, 1):
            scale = f"{sign * self._reach:+g}" if sign else "0"
            self._text(scale, middle + sign * half, y, align=(sign + 1) / 2, colour=grey)
        self._text("points", rights[0] + 4, y, align=1, colour=grey)
        self._text("rows", (rights[0] + rights[2]) / 2 + 6, y, align=0.5, colour=grey)
        for place, cell in enumerate(cells):
            start = y + line / 2
            y = self._row_label(value_label(term, cell), middle - half - 6, y + line)
            self._bar(QRectF(middle - half, y - line / 2, 2 * half, line), cell)
            for texts, x, colour in zip(columns, rights, (None, *COLOURS), strict=True):
                self._text(texts[place], x, y, align=1, colour=colour)
            self._cover(QRectF(0, start, self._width, y + line / 2 - start), cell)
        if n_more := len(every) - len(cells):
            self._text(f"{n_more:,} rarer values", rights[2], y := y + line, align=1, colour=grey)
        return y + line / 2

    def _bar(self, rect: QRectF, cell: tuple[int, ...]) -> None:
        term, middle, half = self.term, rect.center().x(), rect.width() / 2
        if term.is_thin[cell]:
            self._fill(rect.adjusted(0, 1, 0, -1), THIN)
        for share, colour in self._spans(cell):
            self._fill(QRectF(middle, rect.top() + 3, share * half, rect.height() - 6), colour)
        self._rule(QLineF(middle, rect.top(), middle, rect.bottom()))
        if term.points is not None:
            x = middle + half * float(np.clip(term.points[cell] / self._reach, -1, 1))
            tick = QRectF(x - 1, rect.top() + 1, 2, rect.height() - 2)
            self._fill(tick, self._view.palette().text())

    def _steps(self, top: float) -> float:
        term, line, (axis,) = self.term, self._line, self.term.axes
        cuts, left, right, half = axis.cuts, self._margin, self._width - 12, 2.4 * self._line
        top += line
        # The outer intervals have no ends, and get a sixth of the width each.
        halves = cuts / 2 - cuts[0] / 2  # whole differences may overflow
        inner = halves / halves[-1] if len(cuts) > 1 else np.array([0.5])
        edges = left + (right - left) * np.r_[0, (1 + 4 * inner) / 6, 1]
        middle, floor = top + half, top + 2 * half + 1.3 * line
        for value, (start, stop) in enumerate(pairwise(edges.tolist())):
            if term.is_thin[value]:
                self._fill(QRectF(start, top, stop - start, 2 * half), THIN)
            for share, colour in self._spans((value,)):
                self._fill(QRectF(start, middle, stop - start, -share * half), colour)
        self._frame(edges, top, half, floor)
        self._print_points((edges[1:] + edges[:-1]) / 2, top, half)
        self._mark_cuts(axis, edges[1:-1].tolist(), floor + line / 2 + 2, floor)
        if len(axis.values) == len(cuts) + 1:
            return floor + line
        return self._bars(floor + 1.1 * line, first=len(cuts) + 1)

    @property
    def _margin(self) -> float:
        return self._room_for(["points", f"{self._reach:+g}"]) + 10

    def _print_points(self, places: Floats, top: float, half: float) -> None:
        """Print a number's points over its picture, with a dot where each belongs.

        The least and the greatest come first, and then as many as have room.
        """
        points, y = shown_points(self.term)[: len(places)], top - self._line / 2 - 2
        self._text("points", self._margin - 4, y, align=1, colour=painting.GREY)
        taken: list[tuple[float, float]] = []
        for value in (int(points.argmin()), int(points.argmax()), *range(len(places))):
            label = signed(points[value])
            side = self._room_for([label]) / 2 + 3
            x = float(np.clip(places[value], self._margin + side - 3, self._width - side))
            if all(abs(x - other) >= side + its_side for other, its_side in taken):
                taken.append((x, side))
                self._text(label, x, y, align=0.5)
                level = top + half * (1 - np.clip(points[value] / self._reach, -1, 1))
                dot = QRectF(places[value] - 2.5, level - 2.5, 5, 5)
                self._view.scene().addEllipse(
                    dot, _NO_PEN, self._view.palette().text()
                ).setParentItem(self)

    def _frame(self, edges: Floats, top: float, half: float, floor: float) -> None:
        """Draw a number's scale, and the rows and tooltips of the values between `edges`."""
        line, middle, left, right = self._line, top + half, edges[0], edges[-1]
        density = self.term.hits[:, : len(edges) - 1] / np.maximum(np.diff(edges), 1)
        for value, (start, stop) in enumerate(pairwise(edges.tolist())):
            y = floor
            for side, colour in enumerate(COLOURS):
                height = 1.1 * line * density[side, value] / max(density.sum(axis=0).max(), 1e-300)
                bar = QRectF(start, y, max(stop - start - 1, 0.5), -height)
                self._fill(bar, painting.faded(colour, 0.6))
                y -= height
            self._cover(QRectF(start, top, stop - start, floor - top), (value,))
        self._rule(QLineF(left, middle, right, middle))
        labels = {
            top + 4: f"{self._reach:+g}",
            middle: "0",
            middle + half - 4: f"{-self._reach:+g}",
            floor - line / 2: "rows",
        }
        for y, label in labels.items():
            self._text(label, left - 4, y, align=1, colour=painting.GREY)

    def _mark_cuts(self, axis: TermAxis, places: list[float], y: float, tick: float) -> None:
        """Label as many of a number's cuts as have room."""
        free, metrics = 0.0, self._view.fontMetrics()
        for label, x in zip(axis.cut_texts(), places, strict=True):
            room = metrics.horizontalAdvance(label)
            if (middle := min(x, self._width - 3 - room / 2)) - room / 2 > free:
                self._rule(QLineF(x, tick, x, tick + 3))
                self._text(label, middle, y, align=0.5)
                free = middle + room / 2 + 6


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
