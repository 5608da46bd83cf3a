"""Draws one feature for shaping: its points, over the share of the class and the rows."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from math import isnan
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QLineF, QRectF, QSizeF, Qt
from AnyQt.QtGui import QPalette, QPen
from AnyQt.QtWidgets import QGraphicsRectItem

from ...additive.constraints import Member
from ...additive.portraits import FeatureRows, FittedFeature, share_of
from ...additive.ruler import Ruler
from ...core.common.arrays import Floats
from ...data.words import BLANK, DASH, amount, counted, percent, text_of
from ..views import painting
from ..views.point_drawing import COLOURS, Drawing, PictureScale, points_hint, points_label, printed
from ..views.scene import SceneView
from ..views.text import shortened
from .shapes import Shape

#: In lines of text: the least and the greatest height of a number's three panels together.
_PANELS = 10, 24
_SHARE_SPANS = (0.01, 0.02, 0.05, *(tenths / 10 for tenths in range(1, 11)))


class Sight(NamedTuple):
    """All that a card shows."""

    rows: FeatureRows
    shape: Shape
    pair: tuple[str, str]
    scale: PictureScale
    #: None if the model has no points for the feature. The `note` then says why.
    fitted: FittedFeature | None
    note: str

    @property
    def cuts(self) -> list[float]:
        """The user's, or else those that the fit chose."""
        if self.shape.cuts is not None:
            return list(self.shape.cuts)
        return [] if self.fitted is None or self.fitted.cuts is None else self.fitted.cuts.tolist()

    @property
    def members(self) -> list[Member]:
        """The values that are listed, with merged ones side by side."""
        listed = self.rows.values
        together = (x for member in listed for x in self.shape.group_of(member) or [member])
        return [member for member in dict.fromkeys(together) if member in listed]

    def name_of(self, member: Member) -> str:
        if member is None or isinstance(member, str):
            return BLANK if member is None else member
        return text_of(self.rows.feature, member)


class Pointed(NamedTuple):
    """What the user is pointing at."""

    ticked: Collection[Member] = ()
    #: The values that have the keyboard's focus, or that a dragged one is over.
    framed: Collection[Member] = ()
    #: The cut that is selected or dragged, and the number that a click would pick.
    cut: float | None = None
    ghost: float | None = None


_NO_MARKS = Pointed()


def _share_scale(shares: Sequence[float]) -> tuple[float, float]:
    """Return the ends of the axis. It leaves out the half that a common or rare class is not in."""
    least, most = np.nanmin(shares), np.nanmax(shares)
    if least + most > 1:
        return 1 - next(x for x in _SHARE_SPANS if x >= 1 - least - 1e-9), 1
    return 0, next(x for x in _SHARE_SPANS if x >= most - 1e-9)


class FeatureCard(Drawing):
    def __init__(
        self, view: SceneView, sight: Sight, size: QSizeF, marks: Pointed = _NO_MARKS
    ) -> None:
        super().__init__(view, size.width(), sight.scale)
        self._sight, self._marks, line = sight, marks, self._line
        self._accent = view.palette().color(QPalette.Highlight)
        #: A number's panels and axis, and each listed value's line.
        self.area = QRectF()
        self.value_rects: dict[Member, QRectF] = {}
        self.setPen(QPen(Qt.NoPen))
        name = sight.rows.feature.name
        room = max(self._width - self._room_for([sight.note]) - 16, self._width / 2)
        self._text(name, 0, line / 2, room / 1.15, bold=True)
        rest = self._width - min(room, 1.15 * self._room_for([name])) - 10
        self._text(sight.note, self._width, line / 2, rest, align=1, colour=painting.GREY)
        bottom = 1.4 * line
        if (ruler := sight.rows.ruler) is not None:
            height = size.height() / line - 8.6 - 1.2 * len(sight.members)
            bottom = self._number(ruler, bottom, float(np.clip(height, *_PANELS)) * line)
        self.setRect(0, 0, self._width, self._values(bottom))

    def _xs(self, places: Floats) -> Floats:
        return np.asarray(self.area.left() + self.area.width() * places)

    def cut_xs(self, cuts: Sequence[float] | Floats) -> Floats:
        assert self._sight.rows.ruler is not None
        return self._xs(self._sight.rows.ruler.cut_places(np.array(cuts, dtype=float)))

    def _edges(self, cuts: Sequence[float] | Floats) -> Floats:
        return np.asarray(np.r_[self.area.left(), self.cut_xs(cuts), self.area.right()])

    def _number(self, ruler: Ruler, top: float, height: float) -> float:
        line, left = self._line, self._room_for(["points", "100%"]) + 10
        width, top = self._width - left - 8, top + line
        points = QRectF(left, top, width, 0.48 * height)
        shares = QRectF(left, points.bottom() + 1.4 * line, width, 0.34 * height)
        rows = QRectF(left, shares.bottom() + 0.3 * line, width, 0.18 * height)
        self.area = QRectF(left, top, width, rows.bottom() + 2.4 * line - top)
        self._points(ruler, points)
        self._shares(shares)
        self._histogram(ruler, rows)
        self._axis(ruler, rows.bottom())
        self._band_hints()
        self._cuts([points, shares.united(rows)])
        return float(self.area.bottom()) + 0.4 * line

    def _points(self, ruler: Ruler, area: QRectF) -> None:
        if (fitted := self._sight.fitted) is None:
            self._fill(area, painting.faded(painting.GREY, 0.08))
            middle = area.center()
            self._text("No points", middle.x(), middle.y(), align=0.5, colour=painting.GREY)
            return
        if fitted.cuts is None:
            self._curve(fitted.term, area, fitted.knots, lambda x: self._xs(ruler.places(x)))
            places = self._xs(ruler.places(fitted.knots))
        else:
            self._steps(fitted.term, area, edges := self._edges(fitted.cuts))
            places = (edges[1:] + edges[:-1]) / 2
        self._standing_scale(area)
        self._print_points(fitted.term, area, places)

    def _shares(self, area: QRectF) -> None:
        """Dots follow the data whatever the cuts are, and each band has a line."""
        sight, line, grey = self._sight, self._line, painting.GREY
        places, shares = sight.rows.trend()
        bands = list(map(share_of, sight.rows.by_band(sight.cuts).T)) if sight.cuts else []
        overall = share_of(sight.rows.total)
        lowest, highest = _share_scale([*shares, *bands, overall])

        def level(share: float) -> float:
            return float(area.bottom() - area.height() * (share - lowest) / (highest - lowest))

        title = f"share of {shortened(sight.pair[0])} (dashed: in all rows)"
        self._fill(area, painting.faded(grey, 0.08))
        self._text(title, area.left(), area.top() - line / 2, colour=grey)
        for share, y in ((highest, area.top() + 4), (lowest, area.bottom() - 4)):
            self._text(percent(share, 0), area.left() - 4, y, align=1, colour=grey)
        dashed = QPen(grey, 1, Qt.DashLine)
        self._rule(QLineF(area.left(), level(overall), area.right(), level(overall)), dashed)
        dots = list(zip(self._xs(places).tolist(), map(level, shares), strict=True))
        colour = painting.faded(COLOURS[0], 0.45 if bands else 1)
        for one, other in pairwise(dots):
            self._rule(QLineF(*one, *other), QPen(colour))
        for dot in dots:
            self._dot(*dot, colour)
        edges = pairwise(self._edges(sight.cuts).tolist())
        for share, (start, stop) in zip(bands, edges, strict=False):
            if not isnan(share):
                y, label = level(share), percent(share, int(highest - lowest < 0.1))
                self._rule(QLineF(start, y, stop, y), QPen(COLOURS[0], 2.5, cap=Qt.FlatCap))
                if self._room_for([label]) < stop - start:
                    y += line / 2 if y - line < area.top() else -line / 2
                    self._text(label, (start + stop) / 2, y, align=0.5)

    def _histogram(self, ruler: Ruler, area: QRectF) -> None:
        bars, edges = self._sight.rows.by_band(ruler.edges[1:-1]), self.cut_xs(ruler.edges)
        heights = bars / np.maximum(np.diff(edges), 1)
        heights *= area.height() / heights.max()
        for (start, stop), pair in zip(pairwise(edges.tolist()), heights.T.tolist(), strict=True):
            (of_class, every), width, floor = pair, max(stop - start - 1, 0.5), area.bottom()
            others = QRectF(start, floor - of_class, width, of_class - every)
            self._fill(QRectF(start, floor, width, -of_class), painting.faded(COLOURS[0], 0.6))
            self._fill(others, painting.faded(painting.GREY, 0.5))
        self._text("rows", area.left() - 4, area.center().y(), align=1, colour=painting.GREY)

    def _axis(self, ruler: Ruler, floor: float) -> None:
        """A number gives way to a cut that would cross it out."""
        y, free, cut_xs = floor + self._line / 2 + 2, 0.0, self.cut_xs(self._sight.cuts)
        room = self._room_for([self._sight.name_of(x) for x in ruler.ticks(5).tolist()]) + 30
        ticks = ruler.ticks(int(np.clip(self.area.width() // room, 2, 10)))
        self._rule(QLineF(self.area.left(), floor, self.area.right(), floor))
        if ruler.bend:
            self._text("log", 0, y, colour=painting.GREY)
            free = self._room_for(["log"]) + 6
        for tick, x in zip(ticks.tolist(), self._xs(ruler.places(ticks)).tolist(), strict=True):
            half = self._room_for([label := self._sight.name_of(tick)]) / 2
            if x - half > free and not (np.abs(cut_xs - x) < half + 2).any():
                self._rule(QLineF(x, floor, x, floor + 3))
                self._text(label, min(x, self._width - half), y, align=0.5, colour=painting.GREY)
                free = x + half + 6

    def _band_hints(self) -> None:
        sight, area = self._sight, self.area
        cuts, fitted = sight.cuts, sight.fitted
        is_fitted = fitted is not None and fitted.cuts is not None and fitted.cuts.tolist() == cuts
        # A curve has no bands, so the histogram's bars tell of the rows.
        assert sight.rows.ruler is not None
        cuts = cuts if cuts or is_fitted else sight.rows.ruler.edges[1:-1].tolist()
        names, by_band = list(map(sight.name_of, cuts)), sight.rows.by_band(cuts)
        for band, (start, stop) in enumerate(pairwise(self._edges(cuts).tolist())):
            ends = [f"from {name}" for name in names[:band][-1:]]
            ends += [f"below {name}" for name in names[band:][:1]]
            lines = [", ".join(ends) or "any number", self._rows_hint(by_band[:, band])]
            if fitted is not None and is_fitted:
                lines.append(points_hint(fitted.term, (band,)))
            self._hint(QRectF(start, area.top(), stop - start, area.height()), lines)

    def _rows_hint(self, rows: Floats) -> str:
        share = f", {percent(share_of(rows))} of them {self._sight.pair[0]}" * bool(rows[1])
        return counted(round(rows[1], 6), "row") + share

    def _cuts(self, panels: Sequence[QRectF]) -> None:
        """The user's cuts are solid, and the fit's dashed. The selected one is drawn last."""
        sight, marks, y = self._sight, self._marks, panels[-1].bottom() + 1.7 * self._line

        def draw_line(x: float, pen: QPen) -> None:
            self._rule(QLineF(x, panels[0].top(), x, panels[0].bottom()), pen)
            self._rule(QLineF(x, panels[1].top(), x, y), pen)

        usual = QPen(self._ink, 1, Qt.DashLine if sight.shape.cuts is None else Qt.SolidLine)
        free = -np.inf
        for cut, x in zip(sight.cuts, self.cut_xs(sight.cuts).tolist(), strict=True):
            draw_line(x, usual)
            if x - (half := self._room_for([sight.name_of(cut)]) / 2 + 5) > free:
                self._handle(cut, x, y, usual)
                free = x + half
        ghost, selected = QPen(painting.GREY, 1, Qt.DotLine), QPen(self._accent, 2.5)
        for number, pen in ((marks.ghost, ghost), (marks.cut, selected)):
            if number is not None:
                draw_line(x := float(self.cut_xs([number])[0]), pen)
                self._handle(number, x, y, pen)

    def _handle(self, cut: float, x: float, y: float, pen: QPen) -> None:
        half = self._room_for([label := self._sight.name_of(cut)]) / 2 + 5
        x = min(x, self._width + 8 - half)
        box = QGraphicsRectItem(x - half, y - self._line / 2, 2 * half, self._line, self)
        box.setPen(pen)
        box.setBrush(self._view.palette().base())
        self._text(label, x, y, align=0.5)

    def _values(self, top: float) -> float:
        """List the values, each with a box to tick, its points, its share and its rows."""
        sight, grey, step = self._sight, painting.GREY, 1.2 * self._line
        counts = [amount(round(rows[1], 6)) for rows in sight.rows.values.values()]
        bar, number = max(0.3 * self._width - 75, 30), self._room_for(["points", "+00.00"]) + 8
        shares_x = self._width - self._room_for([*counts, "rows"]) - 16 - number - bar
        points_x, y = shares_x - 20 - number - bar, top + step / 2
        if sight.fitted is not None:
            self._bar_scale(points_x, points_x + bar - 4, y)
        self._text("points", points_x + bar + number, y, align=1, colour=grey)
        self._text(f"share of {sight.pair[0]}", shares_x, y, bar + number, colour=grey)
        self._text("rows", self._width - 4, y, align=1, colour=grey)
        shares = {member: share_of(rows) for member, rows in sight.rows.values.items()}
        most = max([1e-9, *(share for share in shares.values() if not isnan(share))])
        for member in sight.members:
            y += step
            rows, share = sight.rows.values[member], shares[member]
            self.value_rects[member] = rect = QRectF(0, y - step / 2, self._width, step)
            self._value_name(member, rect, points_x - 8)
            hints = [sight.name_of(member), self._rows_hint(rows)]
            label, slot = DASH, sight.fitted and sight.fitted.slot_of(member)
            if sight.fitted is not None and slot is not None:
                term = sight.fitted.term
                self._bar(term, QRectF(points_x, y - self._line / 2, bar, self._line), (slot,))
                label, hints = points_label(term, (slot,)), [*hints, points_hint(term, (slot,))]
            elif sight.fitted is not None and member is None and sight.shape.group_of(None):
                label = printed(sight.fitted.blank_points, sight.fitted.term)
            self._text(label, points_x + bar + number, y, align=1, bold=True)
            if not isnan(share):
                length = QRectF(shares_x, y - 4, bar * share / most, 8)
                self._fill(length, painting.faded(COLOURS[0], 0.6))
            self._text(percent(share, int(most < 0.1)), shares_x + bar + number, y, align=1)
            self._text(amount(round(rows[1], 6)), self._width - 4, y, align=1)
            self._hint(rect, hints)
        if sight.rows.n_more:
            self._text(f"{sight.rows.n_more:,} rarer values", 30, y := y + step, colour=grey)
        return y + step / 2

    def _value_name(self, member: Member, rect: QRectF, right: float) -> None:
        """A bracket joins merged values."""
        sight, y = self._sight, rect.center().y()
        box = QGraphicsRectItem(12, y - 5.5, 11, 11, self)
        box.setPen(QPen(painting.GREY))
        if member in self._marks.ticked:
            self._fill(rect, painting.faded(self._accent, 0.2))
            box.setBrush(self._accent)
        if member in self._marks.framed:
            QGraphicsRectItem(rect, self).setPen(QPen(self._accent, 1.5))
        name, group = sight.name_of(member), sight.shape.group_of(member)
        if ordinary := sight.shape.ordinary_in(group):
            name += f", as {sight.name_of(ordinary[0])}"
        self._text(name, 30, y, right - 30)
        if len(listed := [x for x in group if x in sight.rows.values]) > 1 and member in listed:
            pen = QPen(self._ink, 2)
            self._rule(QLineF(3, y, 8, y), pen)
            if member != listed[0]:
                self._rule(QLineF(3, y - rect.height(), 3, y), pen)
