"""The picture of one feature, in which the mouse and the keys move cuts and merge values."""

from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QPointF, QSizeF, Qt, Signal
from AnyQt.QtWidgets import QApplication

from ...additive.constraints import Member
from ..views import painting
from ..views.scene import SceneView
from .feature_card import FeatureCard, Pointed, Sight

#: In pixels: how near the mouse must be to a cut, and how far a cut may jump to a round number.
_GRIP, _SNAP = 7, 6
_MARGINS = 28


class _Drag(NamedTuple):
    start: QPointF
    #: What was picked up: a cut, or else some values.
    cut: float | None = None
    members: tuple[Member, ...] = ()
    has_moved: bool = False


class FeaturePlot(SceneView):
    #: All cuts, after one was added, moved or removed.
    cuts_changed = Signal(object)
    #: Values that were dropped on another one, or on a number. That one is among them.
    dropped = Signal(object)
    ticks_changed = Signal()

    def __init__(self) -> None:
        self.sight: Sight | None = None
        self.card: FeatureCard | None = None
        self.marks, self._message = Pointed(), ""
        self._drag: _Drag | None = None
        super().__init__()
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.setMinimumSize(400, 200)
        self.setMouseTracking(True)

    def show_sight(self, sight: Sight | None, message: str = "") -> None:
        """The `message` stands in the place of no picture."""
        if sight is None or self.sight is None or sight.rows.feature is not self.sight.rows.feature:
            self.marks, self._drag = Pointed(), None
            self.verticalScrollBar().setValue(0)
        elif self._drag is None:
            cut = self.marks.cut if self.marks.cut in sight.cuts else None
            ticked = [member for member in self.marks.ticked if member in sight.rows.values]
            self.marks = self.marks._replace(cut=cut, ticked=ticked)
        self.sight, self._message = sight, message
        self.redraw()

    def draw(self) -> None:
        self.card = None
        if (sight := self.sight) is None:
            self.add_text(self._message, 0, 0, colour=painting.GREY)
            return
        if self._drag is not None and self._drag.cut is not None and self._drag.has_moved:
            cuts = self._cuts_with(self._drag.cut, self.marks.cut)
            sight = sight._replace(shape=sight.shape.with_cuts(cuts))
        # The scroll bar has room whether it is there or not, or it would make itself come and go.
        width = self.width() - self.verticalScrollBar().sizeHint().width() - _MARGINS
        self.card = FeatureCard(self, sight, QSizeF(width, self.height() - _MARGINS), self.marks)

    def redraw(self) -> None:
        """The scene keeps to the card, so that a label at its edge does not shift it."""
        scrolled = self.verticalScrollBar().value()
        super().redraw()
        if self.card is not None:
            self.scene().setSceneRect(self.card.rect().adjusted(-12, -12, 12, 12))
        self.verticalScrollBar().setValue(scrolled)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.redraw()

    def mark(self, **changes: Any) -> None:
        if (marks := self.marks._replace(**changes)) != self.marks:
            self.marks = marks
            self.redraw()
        if "ticked" in changes:
            self.ticks_changed.emit()

    def _cuts_with(self, old: float | None, new: float | None) -> list[float]:
        assert self.sight is not None
        return sorted({*self.sight.cuts} - {old} | ({new} if new is not None else set()))

    def _replace_cut(self, old: float | None, new: float | None) -> None:
        cuts = self._cuts_with(old, new)
        self.marks = self.marks._replace(cut=new, ghost=None)
        if new != old:
            self.cuts_changed.emit(cuts)
        else:
            self.redraw()

    def _is_on_number(self, point: QPointF) -> bool:
        return self.card is not None and self.card.area.contains(point)

    def _number_at(self, point: QPointF) -> float:
        assert self.card is not None
        assert self.sight is not None
        area, ruler = self.card.area, self.sight.rows.ruler
        assert ruler is not None
        place = min(max((point.x() - area.left()) / area.width(), 0), 1)
        return ruler.cut_near(place, leeway=_SNAP / area.width())

    def _cut_at(self, point: QPointF) -> float | None:
        if self.card is None or self.sight is None or not self.card.area:
            return None
        if not self.sight.cuts or not self.card.area.top() < point.y() < self.card.area.bottom():
            return None
        distances = np.abs(self.card.cut_xs(self.sight.cuts) - point.x())
        is_on_handles = point.y() > self.card.area.bottom() - 1.4 * self.fontMetrics().height()
        grip = 2.5 * _GRIP if is_on_handles else _GRIP
        return self.sight.cuts[int(distances.argmin())] if distances.min() <= grip else None

    def _values_at(self, point: QPointF) -> tuple[Member, ...]:
        """Return the value under the mouse, if there is one. None would be the blank."""
        rects = {} if self.card is None else self.card.value_rects
        return tuple(member for member, rect in rects.items() if rect.contains(point))[:1]

    def _toggle(self, member: Member) -> None:
        others = [x for x in self.marks.ticked if x != member]
        self.mark(ticked=others if member in self.marks.ticked else [*others, member])

    def mousePressEvent(self, event: Any) -> None:
        if event.button() == Qt.LeftButton:
            point = self.mapToScene(event.pos())
            cut, members = self._cut_at(point), self._values_at(point)
            self._drag = _Drag(point, cut, members) if cut is not None or members else None
            self.mark(cut=cut, framed=())

    def mouseDoubleClickEvent(self, event: Any) -> None:
        point = self.mapToScene(event.pos())
        cut, self._drag = self._cut_at(point), None
        if event.button() != Qt.LeftButton or (cut is None and not self._is_on_number(point)):
            self.mousePressEvent(event)
        else:
            self._replace_cut(cut, self._number_at(point) if cut is None else None)

    def mouseMoveEvent(self, event: Any) -> None:
        point, drag = self.mapToScene(event.pos()), self._drag
        ghost = self._number_at(point) if self._is_on_number(point) else None
        if drag is None:
            is_on_cut = self._cut_at(point) is not None
            self.viewport().setCursor(Qt.SplitHCursor if is_on_cut else Qt.ArrowCursor)
            self.mark(ghost=None if is_on_cut else ghost)
            return
        is_far = (point - drag.start).manhattanLength() >= QApplication.startDragDistance() / 2
        if not (drag.has_moved or is_far):
            return
        self._drag = drag._replace(has_moved=True)
        if drag.cut is not None:
            self.mark(cut=self._number_at(point), ghost=None)
        else:
            self.viewport().setCursor(Qt.DragMoveCursor)
            self.mark(framed=drag.members + self._values_at(point), ghost=ghost)

    def mouseReleaseEvent(self, event: Any) -> None:
        if (drag := self._drag) is None or event.button() != Qt.LeftButton:
            return
        point, self._drag = self.mapToScene(event.pos()), None
        self.viewport().unsetCursor()
        if drag.cut is not None:
            self._replace_cut(drag.cut, self.marks.cut)
            return
        self.mark(framed=(), ghost=None)
        targets = (self._number_at(point),) if self._is_on_number(point) else self._values_at(point)
        if targets == drag.members:
            self._toggle(drag.members[0])
        elif targets:
            is_ticked = drag.members[0] in self.marks.ticked
            self.dropped.emit([*targets, *(self.marks.ticked if is_ticked else drag.members)])

    def leaveEvent(self, event: Any) -> None:
        super().leaveEvent(event)
        self.mark(ghost=None)

    def keyPressEvent(self, event: Any) -> None:
        key, marks = event.key(), self.marks
        if self._drag is not None:
            if key == Qt.Key_Escape:
                self._drag = None
                self.mark(cut=None, framed=(), ghost=None)
        elif key in (Qt.Key_Delete, Qt.Key_Backspace) and marks.cut is not None:
            self._replace_cut(marks.cut, None)
        elif key in (Qt.Key_Left, Qt.Key_Right) and marks.cut is not None:
            self._nudge(marks.cut, is_up=key == Qt.Key_Right)
        elif key in (Qt.Key_Up, Qt.Key_Down) and self.card is not None:
            self._move_frame(self.card, 1 if key == Qt.Key_Down else -1)
        elif key == Qt.Key_Space and marks.framed:
            self._toggle(next(iter(marks.framed)))
        else:
            super().keyPressEvent(event)

    def _nudge(self, cut: float, *, is_up: bool) -> None:
        """Move a cut to the next free edge of the histogram."""
        assert self.sight is not None
        assert self.sight.rows.ruler is not None
        edges = [x for x in self.sight.rows.ruler.edges[1:-1].tolist() if x not in self.sight.cuts]
        if ahead := [x for x in edges if (x > cut) == is_up]:
            self._replace_cut(cut, ahead[0 if is_up else -1])

    def _move_frame(self, card: FeatureCard, step: int) -> None:
        members = list(card.value_rects)
        place = next((n + step for n, x in enumerate(members) if x in self.marks.framed), 0)
        member = members[min(max(place, 0), len(members) - 1)]
        self.mark(framed=(member,))
        self.ensureVisible(card.value_rects[member], 0, 10)
