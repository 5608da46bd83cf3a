"""The picture of a TAN's forest, with its controls and its legend."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QColor, QPainter, QPainterPath, QPalette, QPen, QPolygonF, QTransform
from AnyQt.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsView, QLabel, QLineEdit
from Orange.widgets import gui

from ...counting.structure import THIN_ROWS
from ...data.words import amount, counted, percent
from ..views import painting
from ..views.scene import SceneView
from ..views.text import tooltip
from .forest_layout import place_forest

#: The shares of thin groups from which a node is amber, and red.
SOME_THIN, MANY_THIN = 0.2, 0.35
_MARKS = {"both": "nonMAR", "training": "nonMAR train", "test": "nonMAR test", "none": ""}
_READABLE_ZOOM, _ZOOMS = 0.65, (0.002, 4.0)
_LONGEST_IMAGE = 8000


def thinness_colour(share: float) -> QColor:
    if share >= MANY_THIN:
        return painting.RED
    return painting.AMBER if share >= SOME_THIN else painting.BLUE


def _rounded(rows: float) -> float:
    return round(rows, 0 if rows >= 10 else 1)


class _Node(QGraphicsRectItem):
    def __init__(self, name: str, rect: QRectF, colour: QColor, palette: QPalette) -> None:
        super().__init__(rect)
        self.name, self.colour, self._palette = name, colour, palette

    def paint(self, painter: QPainter, *_args: Any) -> None:
        painter.setPen(Qt.NoPen)
        painter.setBrush(self._palette.brush(QPalette.Base))
        painter.drawRoundedRect(self.rect(), 5, 5)
        is_selected = self.isSelected()
        outline = self._palette.color(QPalette.Text) if is_selected else self.colour
        painter.setPen(QPen(outline, 3 if is_selected else 1.2))
        painter.setBrush(painting.faded(self.colour, 0.4 if is_selected else 0.16))
        painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 5, 5)


class ForestView(SceneView):
    """Drag to pan, roll the wheel to zoom, and drag with Shift to select an area."""

    selected = Signal()

    def __init__(self) -> None:
        self._frame: pd.DataFrame | None = None
        self._class_name: str | None = None
        self._sideways = self._is_updating = self._is_zoomed = False
        self.nodes: dict[str, _Node] = {}
        #: The line of each (parent, child), and the arcs to draw as kept.
        self.arcs: dict[tuple[str, str], QPainterPath] = {}
        self.kept: set[tuple[str, str]] = set()
        super().__init__()
        self.setDragMode(QGraphicsView.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.AnchorUnderMouse)
        self.scene().selectionChanged.connect(self._selection_changed)

    def set_forest(
        self,
        nodes: pd.DataFrame | None,
        class_name: str | None,
        sideways: bool,
        *,
        keeps_view: bool = False,
    ) -> None:
        """Show `Structure.nodes()` with its thinness, and the class if it is named."""
        self._frame, self._class_name, self._sideways = nodes, class_name, sideways
        self.redraw()
        self._is_zoomed = self._is_zoomed and keeps_view
        if not self._is_zoomed:
            self._first_view()

    def selected_names(self) -> list[str]:
        return [name for name, node in self.nodes.items() if node.isSelected()]

    def select(self, names: Iterable[str]) -> None:
        """Select without emitting `selected`."""
        wanted, self._is_updating = set(names), True
        for name, node in self.nodes.items():
            node.setSelected(name in wanted)
        self._is_updating = False

    def reveal(self, name: str) -> None:
        self.zoom(max(1, 1 / self.transform().m11()))
        self.centerOn(self.nodes[name])

    def zoom(self, factor: float) -> None:
        scale = self.transform().m11()
        factor = min(max(scale * factor, _ZOOMS[0]), _ZOOMS[1]) / scale
        self._is_zoomed = True
        self.scale(factor, factor)

    def fit(self) -> None:
        self._is_zoomed = True
        self._fit(_ZOOMS[0])

    def _fit(self, least: float) -> None:
        rect, room = self.sceneRect(), self.maximumViewportSize()
        scale = min(1, (room.width() - 4) / rect.width(), (room.height() - 4) / rect.height())
        self.setTransform(QTransform.fromScale(*[max(scale, least)] * 2))

    def redraw(self) -> None:
        names = self.selected_names()
        self.nodes, self.arcs, self._is_updating = {}, {}, True
        super().redraw()
        self.select(names)

    def wheelEvent(self, event: Any) -> None:
        self.zoom(1.0015 ** event.angleDelta().y())

    def mousePressEvent(self, event: Any) -> None:
        has_shift = event.modifiers() & Qt.ShiftModifier
        self.setDragMode(
            QGraphicsView.RubberBandDrag if has_shift else QGraphicsView.ScrollHandDrag
        )
        super().mousePressEvent(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if not self._is_zoomed:
            self._first_view()

    def _first_view(self) -> None:
        """Show everything if it stays readable, and otherwise the top of the deepest tree."""
        self._fit(_READABLE_ZOOM)
        if self.nodes:
            step = 1 if self._sideways else -1
            self.centerOn(min(self.nodes.values(), key=lambda node: (node.x(), node.y())[::step]))

    @contextmanager
    def at_image_size(self) -> Iterator[None]:
        """Orange draws images at the view's zoom, which may be illegible or too large to hold."""
        shown, centre = self.transform(), self.mapToScene(self.viewport().rect().center())
        longest = max(self.sceneRect().width(), self.sceneRect().height())
        self.setTransform(QTransform.fromScale(*[min(1, _LONGEST_IMAGE / longest)] * 2))
        try:
            yield
        finally:
            self.setTransform(shown)
            self.centerOn(centre)

    def _selection_changed(self) -> None:
        if not self._is_updating:
            self.selected.emit()

    def draw(self) -> None:
        frame = self._frame
        if frame is None or not len(frame):
            return
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        has_gaps = (frame["gap_share"] > 0).any() or (frame["non_mar"] != "none").any()
        longest = 1.15 * max(map(metrics.horizontalAdvance, frame.index))
        width = min(max(longest, line * (9 if has_gaps else 8)), line * 11) + 14
        box = QRectF(-width / 2, 0, width, line * (3 + has_gaps) + 10)
        steps = width + 10, box.height() + 2.2 * line
        if self._sideways:
            steps = box.height() + 8, width * 1.5
        parents = frame.index.get_indexer(frame["parent"]).tolist()
        shape = steps[1] / steps[0] * (0.5 if self._sideways else 1.8)
        places = place_forest(parents, shape)
        for (name, facts), place in zip(frame.iterrows(), places, strict=True):
            self.nodes[name] = self._add_node(name, facts, box)
            self.nodes[name].setPos(*(place * steps)[:: -1 if self._sideways else 1])
        strongest = max(frame["strength"].fillna(0).max(), 1e-12)
        for name, facts in frame[frame["parent"].notna()].iterrows():
            self._add_arc(facts["parent"], name, facts["strength"], strongest)
        if self._class_name is not None:
            self._add_class(self._class_name, box)

    def _add_box(self, name: str, box: QRectF, colour: QColor, lines: list[str]) -> _Node:
        node, metrics = _Node(name, box, colour, self.palette()), self.fontMetrics()
        self.scene().addItem(node)
        for index, text in enumerate(lines):
            room = int((box.width() - 10) / (1 if index else 1.15))
            short = metrics.elidedText(" ".join(text.split()), Qt.ElideMiddle, room)
            y = 5 + (index + 0.5) * metrics.height()
            self.add_text(short, 0, y, bold=not index, centred=True, parent=node)
        return node

    def _add_node(self, name: str, facts: Any, box: QRectF) -> _Node:
        mean, share = facts["rows_per_configuration"], facts["thin_share"]
        mark = _MARKS[facts["non_mar"]]
        gaps = f"{percent(facts['gap_share'], 0)} gaps" if facts["gap_share"] else ""
        thinness = f"{counted(_rounded(mean), 'row')} / group", f"{percent(share, 0)} thin groups"
        shown = [name, *thinness, ", ".join(filter(None, [gaps, mark]))]
        node = self._add_box(name, box, thinness_colour(share), shown)
        group = "class" if pd.isna(facts["parent"]) else f"class and value of {facts['parent']}"
        lines = [
            name,
            f"Rows per {group}: {amount(mean)} on average, {amount(facts['fewest_rows'])} at least",
            f"Thinnest class: {facts['thinnest_class']}, with "
            f"{amount(facts['thinnest_rows_per_configuration'])} on average",
            f"Of the groups that a row meets, {percent(share, 0)} have under {THIN_ROWS} rows",
        ]
        node.setToolTip(tooltip("\n".join(filter(None, [*lines, gaps, mark]))))
        node.setFlag(QGraphicsItem.ItemIsSelectable)
        node.setCursor(Qt.PointingHandCursor)
        return node

    def _ends(self, parent: _Node, child: _Node) -> QLineF:
        start, end = (node.mapRectToScene(node.rect()) for node in (parent, child))
        if self._sideways:
            return QLineF(start.right(), start.center().y(), end.left(), end.center().y())
        return QLineF(start.center().x(), start.bottom(), end.center().x(), end.top())

    def _add_arc(self, parent: str, child: str, strength: float, strongest: float) -> None:
        is_kept, width = (parent, child) in self.kept, 1 + 5 * strength / strongest
        colour = self.palette().color(QPalette.Text) if is_kept else painting.GREY
        ends, size = self._ends(self.nodes[parent], self.nodes[child]), 4 + width
        ahead = QPointF(1, 0) if self._sideways else QPointF(0, 1)
        aside, neck = QPointF(ahead.y(), ahead.x()) * size * 0.7, ends.p2() - ahead * size
        bend = ahead * QPointF.dotProduct(neck - ends.p1(), ahead) * 0.7
        path = QPainterPath(ends.p1())
        path.cubicTo(ends.p1() + bend, neck - bend, neck)
        arc = self.scene().addPath(path, QPen(colour, width, Qt.SolidLine, Qt.FlatCap))
        head = QPolygonF([ends.p2(), neck + aside, neck - aside])
        self.scene().addPolygon(head, QPen(Qt.NoPen), colour)
        title = f"{parent} → {child}, kept" if is_kept else f"{parent} → {child}"
        arc.setToolTip(tooltip(f"{title}\nStrength: {strength:.3f} nats"))
        arc.setZValue(-0.5 if is_kept else -1)
        if is_kept:
            pin = QRectF(-5, -5, 10, 10).translated(path.pointAtPercent(0.55))
            self.scene().addEllipse(pin, QPen(self.palette().color(QPalette.Base)), colour)
        path.lineTo(ends.p2())
        self.arcs[parent, child] = path

    def _add_class(self, name: str, box: QRectF) -> None:
        area, gap = self.scene().itemsBoundingRect(), 2 * box.height()
        node = self._add_box(name, box, painting.GREY, [name, "class"])
        node.setToolTip(tooltip(f"{name}\nThe class is a parent of every feature."))
        if self._sideways:
            node.setPos(area.left() - box.width() - gap, area.center().y() - box.height() / 2)
        else:
            node.setPos(area.center().x(), area.top() - gap)
        pen = QPen(painting.faded(painting.GREY, 0.5), 1, Qt.DashLine)
        for feature in self.nodes.values():
            self.scene().addLine(self._ends(node, feature), pen).setZValue(-2)


def view_box(widget: Any, find: Callable[[int], None], redraw: Callable[[], None]) -> QLineEdit:
    """Add the View box and return its search field. `find` is told how many matches to move on."""
    box = gui.vBox(widget.controlArea, "View")
    search = QLineEdit(placeholderText="Find a feature…", clearButtonEnabled=True)
    search.setToolTip("Press Enter for the next match.")
    search.textEdited.connect(lambda _: find(0))
    search.returnPressed.connect(lambda: find(1))
    box.layout().addWidget(search)
    gui.checkBox(box, widget, "show_class", "Show the class and its arcs", callback=redraw)
    gui.checkBox(
        box, widget, "sideways", "Grow to the right", tooltip="Suits wide trees.", callback=redraw
    )
    line = gui.hBox(box)
    for label, action in (
        ("−", lambda: widget.forest.zoom(0.8)),
        ("+", lambda: widget.forest.zoom(1.25)),
        ("Fit", lambda: widget.forest.fit()),
    ):
        gui.button(line, widget, label, callback=action, autoDefault=False, width=56)
    return search


def legend() -> QLabel:
    steps = [(0.0, f"under {SOME_THIN:.0%}"), (SOME_THIN, f"under {MANY_THIN:.0%}")]
    steps.append((MANY_THIN, "more"))
    colours = " ".join(
        f'<font color="{thinness_colour(share).name()}">■</font>&nbsp;{text}'
        for share, text in steps
    )
    label = QLabel(
        f"<qt>Thin groups: {colours}. &emsp; "
        "Arcs: wider is stronger, "
        f'●&nbsp;kept, <font color="{painting.RED.name()}"><b>····</b></font>&nbsp;forbidden.</qt>',
        wordWrap=True,
    )
    label.setToolTip(
        tooltip(
            "A group is one class with one value of the feature's parent. "
            f"It is thin with under {THIN_ROWS} rows. Thin groups leave rows undecided."
        )
    )
    return label
