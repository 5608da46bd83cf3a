"""Draws one term of a model as a card: bars for categories, steps for a number, a grid for two."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from AnyQt.QtCore import QLineF, QRectF, Qt
from AnyQt.QtGui import QBrush, QColor, QPen
from AnyQt.QtWidgets import QGraphicsItem, QGraphicsRectItem

from ...base.points import Axis, Term
from ...core.common.arrays import Floats
from ...data.words import amount, condition, number
from . import painting
from .scene import SceneView
from .text import tooltip

#: For the class, and for the rival.
COLOURS = painting.RED, painting.BLUE
THIN = QBrush(painting.faded(painting.AMBER, 0.75), Qt.BDiagPattern)
_MOST_BARS, _MOST_CELLS = 12, 12
_NO_PEN = QPen(Qt.NoPen)


def _commonest(rows: Floats, most: int) -> list[int]:
    return sorted(np.argsort(-rows, kind="stable")[:most].tolist())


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
        term = self.term
        if term.kind == "feature" and len(term.axes[0].cuts):
            return self._steps(top)
        if term.kind == "pair" or (term.kind == "given" and term.lower.size > _MOST_BARS):
            return self._grid(top)
        return self._bars(top)

    def _text(
        self, text: str, x: float, y: float, room: float, align: float = 0, **style: object
    ) -> None:
        """`align` is 0 for text that starts at x, and 1 for text that ends there."""
        short = self._view.fontMetrics().elidedText(
            " ".join(text.split()), Qt.ElideMiddle, int(room)
        )
        item = self._view.add_text(short, x, y, parent=self, **style)  # type: ignore[arg-type]
        item.moveBy(-align * item.boundingRect().width(), 0)
        if short != text:
            item.setToolTip(tooltip(text))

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
        """Draw the values from the `first` on."""
        term, line, width = self.term, self._line, self._width
        cells, names = (
            list(np.ndindex(term.lower.shape))[first:],
            [axis.values for axis in term.axes],
        )
        shown = _commonest(np.ravel(term.hits.sum(axis=0))[first:], _MOST_BARS)
        middle, half = 0.53 * width, 0.15 * width
        for place, index in enumerate(shown):
            cell, y = cells[index], top + place * line
            label = "  |  ".join(own[v] for own, v in zip(names[::-1], cell[::-1], strict=True))
            if term.is_thin[cell]:
                self._fill(QRectF(middle - half, y + 1, 2 * half, line - 2), THIN)
            self._text(label or "any row", middle - half - 6, y + line / 2, middle - half - 12, 1)
            for share, colour in self._spans(cell):
                self._fill(QRectF(middle, y + 3, share * half, line - 6), colour)
            if term.points is not None:
                x = middle + half * float(np.clip(term.points[cell] / self._reach, -1, 1))
                self._fill(QRectF(x - 1, y + 1, 2, line - 2), self._view.palette().text())
            for side, x in enumerate((0.835 * width, width - 8)):
                # Long totals have no room, and are in the tooltip.
                parts = (term.hits, term.totals) if term.totals.max() < 1000 else (term.hits,)
                counts = (amount(part[side][cell]) for part in parts)
                self._text("/".join(counts), x, y + line / 2, 0.15 * width, 1, colour=COLOURS[side])
            self._cover(QRectF(0, y, width, line), cell)
        bottom = top + len(shown) * line
        self._rule(QLineF(middle, top, middle, bottom))
        for x, sign in ((middle - half, -1), (middle, 0), (middle + half, 1)):
            self._text(
                f"{sign * self._reach:+g}" if sign else "0",
                x,
                bottom + line / 2,
                60,
                0.5,
                colour=painting.GREY,
            )
        if len(cells) > len(shown):
            self._text(
                f"{len(cells) - len(shown):,} rarer values",
                width - 8,
                bottom + line / 2,
                0.27 * width,
                1,
                colour=painting.GREY,
            )
        return bottom + line

    def _steps(self, top: float) -> float:
        term, line, (axis,) = self.term, self._line, self.term.axes
        cuts, left, right, half = axis.cuts, 40.0, self._width - 12, 2.4 * self._line
        # The outer intervals have no ends, and get a sixth of the width each.
        inner = (
            (cuts / 2 - cuts[0] / 2) / (cuts[-1] / 2 - cuts[0] / 2)
            if len(cuts) > 1
            else np.array([0.5])
        )
        edges = left + (right - left) * np.r_[0, (1 + 4 * inner) / 6, 1]
        middle, floor = top + half, top + 2 * half + 1.3 * line
        for value, (start, stop) in enumerate(pairwise(edges.tolist())):
            if term.is_thin[value]:
                self._fill(QRectF(start, top, stop - start, 2 * half), THIN)
            for share, colour in self._spans((value,)):
                self._fill(QRectF(start, middle, stop - start, -share * half), colour)
        self._frame(edges, top, half, floor)
        self._mark_cuts(axis, edges[1:-1].tolist(), floor + line / 2 + 2, floor)
        return floor + line

    def _frame(self, edges: Floats, top: float, half: float, floor: float) -> None:
        """Draw a number's scale, and the rows and tooltips of the values between `edges`."""
        line, middle, left, right = self._line, top + half, edges[0], edges[-1]
        density = self.term.hits[:, : len(edges) - 1] / np.maximum(np.diff(edges), 1)
        for value, (start, stop) in enumerate(pairwise(edges.tolist())):
            y = floor
            for side, colour in enumerate(COLOURS):
                height = 1.1 * line * density[side, value] / max(density.sum(axis=0).max(), 1e-300)
                self._fill(
                    QRectF(start, y, max(stop - start - 1, 0.5), -height),
                    painting.faded(colour, 0.6),
                )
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
            self._text(label, left - 4, y, 40, 1, colour=painting.GREY)

    def _mark_cuts(self, axis: Axis, places: list[float], y: float, tick: float) -> None:
        """Label as many of a number's cuts as have room."""
        free, metrics = 0.0, self._view.fontMetrics()
        for label, x in zip(axis.cut_texts(), places, strict=True):
            room = metrics.horizontalAdvance(label)
            if (middle := min(x, self._width - 3 - room / 2)) - room / 2 > free:
                self._rule(QLineF(x, tick, x, tick + 3))
                self._text(label, middle, y, room + 2, 0.5)
                free = middle + room / 2 + 6

    def _grid(self, top: float) -> float:
        """Categories run down if they can, as their names have more room there."""
        term, line, left = self.term, self._line, 0.27 * self._width
        down = max((0, 1), key=lambda n: (not term.axes[n].is_number, len(term.axes[n].values)))
        (side, rows), (head, columns) = (
            (term.axes[n], _commonest(term.hits.sum(axis=(0, 2 - n)), _MOST_CELLS))
            for n in (down, 1 - down)
        )
        step = min((self._width - left - 8) / len(columns), 110)
        span, y = step * len(columns), top + 1.5 * line
        self._text(head.feature.name, left + span / 2, y - line, span, 0.5, colour=painting.GREY)
        self._text(side.feature.name, left - 6, y, left - 12, 1, colour=painting.GREY)
        if len(head.cuts) == len(columns) - 1 > 2:
            places = [left + step * n for n in range(1, len(columns))]
            self._mark_cuts(head, places, y - 2, y + line / 2 - 3)
        elif head.feature.is_time and len(head.knots) == len(columns):
            places = [left + step * (n + 0.5) for n in range(len(columns))]
            self._mark_cuts(head, places, y - 2, y + line / 2 - 3)
        else:
            for place, column in enumerate(columns):
                self._text(
                    head.short_values()[column], left + (place + 0.5) * step, y, step - 4, 0.5
                )
        for row in rows:
            y += line
            self._text(side.short_values()[row], left - 6, y, left - 12, 1)
            for place, column in enumerate(columns):
                rect = QRectF(left + place * step, y - line / 2, step - 1, line - 1)
                self._cell(rect, (column, row) if down else (row, column))
        if len(rows) * len(columns) < term.lower.size:
            y += line
            self._text(
                "Rarer values are left out.", left, y, self._width - left, colour=painting.GREY
            )
        return y + line / 2

    def _cell(self, rect: QRectF, cell: tuple[int, int]) -> None:
        sure = float((self.term.sure if self.term.points is None else self.term.points)[cell])
        colour = COLOURS[sure < 0] if sure else painting.GREY
        self._fill(rect, painting.faded(colour, 0.1 + 0.75 * min(abs(sure) / self._reach, 1)))
        if self.term.is_thin[cell]:
            self._fill(rect, THIN)
        if abs(sure) >= 0.05:
            self._text(f"{sure:+.1f}", rect.center().x(), rect.center().y(), rect.width(), 0.5)
        self._cover(rect, cell)
