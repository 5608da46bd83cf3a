"""Draws one term of a model as a card: bars for values, steps or a curve, or a pair's grid."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import numpy as np
from AnyQt.QtCore import QLineF, QRectF
from AnyQt.QtGui import QPen

from ...base.points import Term, TermAxis
from ...core.common.arrays import Floats
from ...data.words import amount, condition
from . import painting
from .point_drawing import (
    COLOURS,
    THIN,
    Drawing,
    PictureScale,
    points_hint,
    points_label,
    shown_points,
    signed,
)
from .scene import SceneView

_MOST_BARS, _MOST_CELLS = 12, 12
#: Whole points are read line by line, so more of them are listed.
_MOST_WHOLE_BARS = 30
_WIDEST_CELL = 110


def commonest(rows: Floats, most: int) -> list[int]:
    return sorted(np.argsort(-rows, kind="stable")[:most].tolist())


def value_label(term: Term, cell: tuple[int, ...]) -> str:
    """A value comes before its parent's."""
    names = [axis.short_values()[v] for axis, v in zip(term.axes, cell, strict=True)]
    if len(cell) == 1 and 0 in np.diff(term.axes[0].knots[cell[0] :][:2]):
        return f"just below {names[0]}"
    return "  |  ".join(names[::-1]) or "any row"


def has_bar(term: Term) -> bool:
    """The constant of whole points only moves the total, and may be far off the scale."""
    return bool(term.axes) or not term.is_whole


def has_plot(term: Term) -> bool:
    """Whole points are listed band by band, as on their printed card."""
    return term.kind == "feature" and term.axes[0].is_number and not term.is_whole


class TermCard(Drawing):
    def __init__(
        self, view: SceneView, term: Term, pair: Sequence[str], width: float, scale: PictureScale
    ) -> None:
        super().__init__(view, width, scale)
        self.term, self._pair = term, pair
        self.setPen(QPen(painting.faded(painting.GREY, 0.5)))
        self._text(term.name, 8, self._line * 0.8, width / 1.15 - 16, bold=True)
        self.setRect(0, 0, width, self._body(1.6 * self._line) + 6)

    def _body(self, top: float) -> float:
        """Draw the points from the height `top`, and return where they end."""
        return self._bars(top)

    def _row_label(self, label: str, right: float, y: float) -> float:
        """Return the height of the row. It moves down if its label needs a line of its own."""
        if self._room_for([label]) <= right - 8:
            self._text(label, right, y, align=1)
            return y
        self._text(label, 8, y, self._width - 16)
        return y + self._line - 3

    def _cover(self, rect: QRectF, cell: tuple[int, ...]) -> None:
        """Lay the value's tooltip over its area."""
        term = self.term
        values = (
            condition(a.feature.name, a.values[v]) for a, v in zip(term.axes, cell, strict=True)
        )
        lines = [*values, points_hint(term, cell)]
        for name, hits, totals in zip(self._pair, term.hits, term.totals, strict=True):
            lines.append(f"In {name}: {amount(hits[cell])} of {amount(totals[cell])} rows")
        self._hint(rect, lines)

    def _bars(self, top: float, first: int = 0) -> float:
        """Draw the values from the `first` on, each with its points and its rows."""
        term, line, grey = self.term, self._line, painting.GREY
        every = list(np.ndindex(term.lower.shape))[first:]
        most = _MOST_WHOLE_BARS if term.is_whole else _MOST_BARS
        cells = [every[n] for n in commonest(np.ravel(term.hits.sum(axis=0))[first:], most)]
        columns = [[points_label(term, cell) for cell in cells]]
        columns += [[amount(hits[cell]) for cell in cells] for hits in term.hits]
        widths = [self._room_for([*texts, "0,00"]) + 10 for texts in columns]
        rights = self._width - 8 - np.cumsum([0, *widths[:0:-1]])[::-1]
        half = 0.12 * self._width
        middle, y = rights[0] - widths[0] - half, top + line / 2
        if has_bars := has_bar(term):
            self._bar_scale(middle - half, middle + half - 4, y)
        self._text("points", rights[0] + 4, y, align=1, colour=grey)
        self._text("rows", (rights[0] + rights[2]) / 2 + 6, y, align=0.5, colour=grey)
        for place, cell in enumerate(cells):
            start = y + line / 2
            y = self._row_label(value_label(term, cell), middle - half - 6, y + line)
            if has_bars:
                self._bar(term, QRectF(middle - half, y - line / 2, 2 * half, line), cell)
            for texts, x, colour in zip(columns, rights, (None, *COLOURS), strict=True):
                self._text(texts[place], x, y, align=1, colour=colour)
            self._cover(QRectF(0, start, self._width, y + line / 2 - start), cell)
        if n_more := len(every) - len(cells):
            self._text(f"{n_more:,} rarer values", rights[2], y := y + line, align=1, colour=grey)
        return y + line / 2


class NumberCard(TermCard):
    """Steps or a curve. Special values and the blank are bars underneath."""

    def _body(self, top: float) -> float:
        term, line, (axis,) = self.term, self._line, self.term.axes
        left = self._room_for(["points", *self._scale.marks().values()]) + 10
        area = QRectF(left, top + line, self._width - 12 - left, 4.8 * line)
        floor = area.bottom() + 1.3 * line
        edges, places, ticks = self._plot(area)
        self._standing_scale(area)
        self._rows(edges, area.top(), floor)
        self._print_points(term, area, places)
        self._mark_cuts(axis, ticks.tolist(), floor + line / 2 + 2, floor)
        if len(axis.values) == len(places):
            return floor + line
        return self._bars(floor + 1.1 * line, first=len(places))

    def _plot(self, area: QRectF) -> tuple[Floats, Floats, Floats]:
        """Return where each value's stretch ends, where its points are, and the axis's ticks."""
        cuts = self.term.axes[0].cuts
        # The outer intervals have no ends, and get a sixth of the width each.
        halves = cuts / 2 - cuts[0] / 2  # whole differences may overflow
        inner = halves / halves[-1] if len(cuts) > 1 else np.array([0.5])
        edges = area.left() + area.width() * np.r_[0, (1 + 4 * inner) / 6, 1]
        self._steps(self.term, area, edges)
        return edges, (edges[1:] + edges[:-1]) / 2, edges[1:-1]

    def _rows(self, edges: Floats, top: float, floor: float) -> None:
        """Draw the rows and tooltips of the values between `edges`."""
        line = self._line
        density = self.term.hits[:, : len(edges) - 1] / np.maximum(np.diff(edges), 1)
        for value, (start, stop) in enumerate(pairwise(edges.tolist())):
            y = floor
            for side, colour in enumerate(COLOURS):
                height = 1.1 * line * density[side, value] / max(density.sum(axis=0).max(), 1e-300)
                bar = QRectF(start, y, max(stop - start - 1, 0.5), -height)
                self._fill(bar, painting.faded(colour, 0.6))
                y -= height
            self._cover(QRectF(start, top, stop - start, floor - top), (value,))
        self._text("rows", edges[0] - 4, floor - line / 2, align=1, colour=painting.GREY)

    def _mark_cuts(self, axis: TermAxis, places: list[float], y: float, tick: float) -> None:
        """Label as many of a number's cuts as have room."""
        free, metrics = 0.0, self._view.fontMetrics()
        for label, x in zip(axis.cut_texts(), places, strict=True):
            room = metrics.horizontalAdvance(label)
            if (middle := min(x, self._width - 3 - room / 2)) - room / 2 > free:
                self._rule(QLineF(x, tick, x, tick + 3))
                self._text(label, middle, y, align=0.5)
                free = middle + room / 2 + 6


class CurveCard(NumberCard):
    def _plot(self, area: QRectF) -> tuple[Floats, Floats, Floats]:
        term, knots = self.term, self.term.axes[0].knots

        def place(numbers: Floats) -> Floats:
            """The curve is flat beyond its end knots, and a margin shows that."""
            shares = 0.06 + 0.88 * (numbers - knots[0]) / np.ptp(knots)
            return np.asarray(area.left() + area.width() * shares)

        places = place(knots)
        edges = np.r_[area.left(), (places[1:] + places[:-1]) / 2, area.right()]
        for knot, (start, stop) in enumerate(pairwise(edges.tolist())):
            if term.hits[:, knot].sum() < 5:
                self._fill(QRectF(start, area.top(), stop - start, area.height()), THIN)
        self.curve = self._curve(term, area, knots, place)
        return edges, places, places


def is_grid(term: Term) -> bool:
    return term.kind == "pair" or (term.kind == "given" and term.lower.size > _MOST_BARS)


def grid_places(term: Term, most: int) -> tuple[int, list[int], list[int]]:
    """Return the axis that runs down, and the commonest values down and across.

    Categories run down if they can, as their names have more room there.
    """
    down = max((0, 1), key=lambda n: (not term.axes[n].is_number, len(term.axes[n].values)))
    rows, columns = (commonest(term.hits.sum(axis=(0, 2 - n)), most) for n in (down, 1 - down))
    return down, rows, columns


class GridCard(TermCard):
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
        self._fill(
            rect, painting.faded(colour, 0.1 + 0.75 * min(abs(points) / self._scale.high, 1))
        )
        if self.term.is_thin[cell]:
            self._fill(rect, THIN)
        if abs(points) >= 0.05:
            self._text(signed(points, 1), rect.center().x(), rect.center().y(), align=0.5)
        self._cover(rect, cell)


def card_for(
    view: SceneView, term: Term, pair: Sequence[str], width: float, scale: PictureScale
) -> TermCard:
    kind: type[TermCard] = GridCard if is_grid(term) else TermCard
    if has_plot(term) and len(term.axes[0].knots) != 1:
        kind = CurveCard if len(term.axes[0].knots) else NumberCard
    return kind(view, term, pair, width, scale)
