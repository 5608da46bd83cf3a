"""The picture of a forest, with the gestures that choose a pair of features or draw an arc."""

from collections.abc import Iterable
from typing import Any

from AnyQt.QtCore import QLineF, QPoint, QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPalette, QPen
from AnyQt.QtWidgets import QApplication, QGraphicsView, QMenu

from ...data.arcs import Edit
from ..views import painting
from ..views.text import tooltip
from .forest import ForestView

_ARROWS = {Qt.Key_Left: (-1, 0), Qt.Key_Right: (1, 0), Qt.Key_Up: (0, -1), Qt.Key_Down: (0, 1)}
#: How near a click must come to an arc, in pixels.
_REACH = 7


class EditableForestView(ForestView):
    """Its context menu holds its `actions()`."""

    #: The user clicked an arc, or the line between a forbidden pair: parent and child.
    pair_picked = Signal(str, str)
    #: The user dragged from one feature to another.
    arc_drawn = Signal(str, str)

    def __init__(self) -> None:
        self.is_editable = False
        self._forbidden: list[Edit] = []
        self._lines: dict[tuple[str, str], QPainterPath] = {}
        self._pair: tuple[str, str] = ("", "")
        self._press: tuple[str, QPoint] | None = None
        self._dragged_to: QPoint | None = None
        super().__init__()

    def set_edits(self, edits: Iterable[Edit]) -> None:
        """Say what to mark when the forest is next drawn."""
        edits = list(edits)
        self.kept = {(edit.parent, edit.child) for edit in edits if edit.kind == "required"}
        self._forbidden = [edit for edit in edits if edit.kind == "forbidden"]

    def highlight(self, parent: str, child: str) -> None:
        self._pair = parent, child
        self.viewport().update()

    def show_highlighted(self) -> None:
        if self._pair[1] in self.nodes:
            self.ensureVisible(self.nodes[self._pair[1]], 120, 90)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self.is_editable and event.size().height() < event.oldSize().height():
            self.show_highlighted()  # the text above has grown by a line

    def draw(self) -> None:
        super().draw()
        self._lines = dict(self.arcs)
        for edit in self._forbidden:
            if edit.pair <= self.nodes.keys():
                self._lines[edit.parent, edit.child] = self._add_forbidden(edit)

    def _centre(self, name: str) -> QPointF:
        return self.nodes[name].sceneBoundingRect().center()

    def _add_forbidden(self, edit: Edit) -> QPainterPath:
        """Draw a bow, since a straight line between neighbours would be hidden by them."""
        ends = QLineF(self._centre(edit.parent), self._centre(edit.child))
        aside = ends.normalVector()
        aside.setLength(1.6 * self.nodes[edit.child].rect().height())
        path = QPainterPath(ends.p1())
        path.quadTo(ends.center() + aside.p2() - aside.p1(), ends.p2())
        line = self.scene().addPath(path, QPen(painting.RED, 1.5, Qt.DotLine))
        line.setToolTip(tooltip(f"Forbidden: {edit.parent} – {edit.child}"))
        line.setZValue(-1.5)
        return path

    def drawForeground(self, painter: QPainter, _rect: Any) -> None:
        """What is drawn here stays out of saved images."""
        colour = self.palette().color(QPalette.Highlight)
        if line := self._lines.get(self._pair) or self._lines.get(self._pair[::-1]):
            painter.strokePath(line, QPen(painting.faded(colour, 0.45), 12, cap=Qt.FlatCap))
        if self._press and self._dragged_to is not None and self._press[0] in self.nodes:
            painter.setPen(QPen(colour, 3, Qt.DashLine))
            painter.drawLine(self._centre(self._press[0]), self.mapToScene(self._dragged_to))

    def _node_at(self, place: QPoint) -> str | None:
        under = self.items(place)
        return next((name for name, node in self.nodes.items() if node in under), None)

    def _line_at(self, place: QPoint) -> tuple[str, str] | None:
        """Return the nearest line within reach. Arcs from one parent run close together."""
        point, stroker = self.mapToScene(place), QPainterPathStroker()
        most = _REACH / self.transform().m11()
        area = QRectF(point.x() - most, point.y() - most, 2 * most, 2 * most)
        near = [pair for pair, line in self._lines.items() if line.intersects(area)]
        for reach in range(_REACH, 0, -2):
            stroker.setWidth(2 * reach / self.transform().m11())
            nearer = [p for p in near if stroker.createStroke(self._lines[p]).contains(point)]
            if not nearer:
                return None if reach == _REACH else near[0]
            near = nearer
        return near[0]

    def _pick(self, names: list[str]) -> None:
        self.select(names)
        self.selected.emit()

    def mousePressEvent(self, event: Any) -> None:
        place = event.pos()
        node = self._node_at(place)
        is_plain = event.button() == Qt.LeftButton and event.modifiers() == Qt.NoModifier
        is_menu = event.button() == Qt.RightButton
        self._press = (node, place) if is_plain and self.is_editable and node is not None else None
        if (is_plain or is_menu) and node is None and (pair := self._line_at(place)):
            self.setDragMode(QGraphicsView.NoDrag)  # or the release would clear the selection
            self._pick([pair[1]] if pair in self.arcs else list(pair))
            self.pair_picked.emit(*pair)
        elif not is_menu:
            super().mousePressEvent(event)
        elif node is not None and not self.nodes[node].isSelected():
            self._pick([node])

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        if self._press is None:
            super().mouseMoveEvent(event)
        elif (event.pos() - self._press[1]).manhattanLength() >= QApplication.startDragDistance():
            self._dragged_to = event.pos()
            point = self.mapToScene(event.pos())
            self.ensureVisible(point.x(), point.y(), 1, 1, 10, 10)
            self.viewport().update()

    def mouseReleaseEvent(self, event: Any) -> None:
        press, was_dragged = self._press, self._dragged_to is not None
        self._press = self._dragged_to = None
        super().mouseReleaseEvent(event)
        self.viewport().update()
        child = self._node_at(event.pos()) if was_dragged else None
        if press and child not in (None, press[0]):
            self._pick([child])
            self.arc_drawn.emit(press[0], child)

    def contextMenuEvent(self, event: Any) -> None:
        if self.is_editable:
            menu = QMenu(self)
            menu.setAttribute(Qt.WA_DeleteOnClose)
            menu.addActions(self.actions())
            menu.popup(event.globalPos())

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key_Escape and self._press:
            self._press = self._dragged_to = None
            self.viewport().update()
        elif event.key() in _ARROWS and self.nodes:
            name = self._next_node(*_ARROWS[event.key()])
            self._pick([name])
            self.ensureVisible(self.nodes[name])
        else:
            super().keyPressEvent(event)

    def _next_node(self, right: int, down: int) -> str:
        """Return the nearest feature in a direction, preferring those straight ahead."""
        current = next(iter(self.selected_names()), None)
        if current is None:
            return min(self.nodes, key=lambda name: (self.nodes[name].y(), self.nodes[name].x()))
        distances = {}
        for name, node in self.nodes.items():
            step = node.pos() - self.nodes[current].pos()
            ahead, aside = step.x() * right + step.y() * down, step.x() * down + step.y() * right
            if ahead > 1:
                # Sideways steps stay in their level, and steps between levels skip none.
                distances[name] = (abs(aside) > 1, ahead) if right else (ahead, abs(aside))
        return min(distances, key=distances.__getitem__, default=current)
