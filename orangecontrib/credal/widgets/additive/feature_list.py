"""The list in which features are ticked in or out, and one is chosen to be shaped."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QItemSelectionModel, QRectF, Qt, Signal
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QGridLayout, QHeaderView, QTableView, QWidget

from ..views import painting
from ..views.columns import ViewColumn
from ..views.controls import filter_box, show_check_boxes
from ..views.point_drawing import IMPORTANCE_HELP
from ..views.table import TableView
from .fields import push_button

SET_ASIDE = "set aside"
_USE = "The model may learn from the ticked features. Click a name to shape it."
_KEEP = (
    "A ticked feature is in the model even under a limit on features, and even if it looks like "
    "an id or a date."
)
_CONSTRAINTS = "What you have asked of the feature. ↗ names the class that higher values favour."
_DIRECTIONS = (
    "Give each number that has no direction the one in which the data lean. Check that each "
    "makes sense."
)


class FeatureLine(NamedTuple):
    name: str
    is_ticked: bool
    is_kept: bool
    #: None for a feature with no points. The `status` then says why, if that is known.
    importance: float | None
    status: str
    constraints: Sequence[str]


def _in_short(phrases: Sequence[str]) -> str:
    """A count such as +1 would read as points."""
    return f"{phrases[0]}, …" if phrases[1:] else "".join(phrases)


class _View(TableView):
    #: Space was pressed outside the Keep column.
    toggled = Signal()

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key_Space and self.currentIndex().column() != 1:
            self.toggled.emit()
        else:
            super().keyPressEvent(event)


class FeatureList(QWidget):
    #: Some names, and whether they are to be used.
    ticked = Signal(object, bool)
    kept = Signal(str, bool)
    #: The name that was clicked or, with no data, typed.
    chosen = Signal(str)
    directions_asked = Signal()
    all_cleared = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[FeatureLine] = ()
        self._takes_names, self._most = False, 1.0
        self.search, self.view = filter_box(self._filter), _View()
        self.search.returnPressed.connect(self._name_typed)
        self.view.setSelectionMode(QTableView.SingleSelection)
        self.view.setMinimumWidth(330)
        self.view.horizontalHeader().setMinimumSectionSize(40)
        self.view.selected.connect(self._selection_changed)
        self.view.toggled.connect(self._toggle)
        show_check_boxes(self.view)
        self.every = push_button("All", "Tick all listed features.", partial(self._tick_all, True))
        self.none = push_button(
            "None", "Untick all listed features.", partial(self._tick_all, False)
        )
        self.suggest = push_button("Suggest Directions", _DIRECTIONS, self.directions_asked.emit)
        self.clear = push_button(
            "Clear All", "Remove all features' constraints.", self.all_cleared.emit
        )
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.search, 0, 0)
        layout.addWidget(self.every, 0, 1)
        layout.addWidget(self.none, 0, 2)
        layout.addWidget(self.view, 1, 0, 1, 3)
        layout.addWidget(self.suggest, 2, 0)
        layout.addWidget(self.clear, 2, 1, 1, 2)
        for button in (self.every, self.none):
            button.setFixedWidth(self.fontMetrics().horizontalAdvance("None") + 22)

    def _columns(self) -> list[ViewColumn]:
        """They read the present lines, so a new fit needs only a repaint."""
        return [
            ViewColumn(
                "Feature",
                lambda row: self.lines[row].name,
                help=_USE,
                checked=lambda row: self.lines[row].is_ticked,
                edit=lambda row, is_on: self.ticked.emit([self.lines[row].name], bool(is_on)),
            ),
            ViewColumn(
                "Keep",
                lambda _: "",
                keys=lambda: [not line.is_kept for line in self.lines],
                help=_KEEP,
                tip=lambda _: _KEEP,
                checked=lambda row: self.lines[row].is_kept,
                edit=lambda row, is_on: self.kept.emit(self.lines[row].name, bool(is_on)),
            ),
            ViewColumn(
                "Importance",
                lambda row: self.lines[row].status or f"{self.lines[row].importance or 0:.2f}",
                keys=lambda: [-(line.importance or 0) for line in self.lines],
                help=IMPORTANCE_HELP,
                paint=self._paint_importance,
            ),
            ViewColumn(
                "Constraints",
                lambda row: _in_short(self.lines[row].constraints),
                help=_CONSTRAINTS,
                tip=lambda row: ", ".join(self.lines[row].constraints),
            ),
        ]

    def _paint_importance(self, painter: QPainter, rect: QRectF, row: int) -> None:
        if (importance := self.lines[row].importance) is None:
            painter.setPen(painting.GREY)
            painter.drawText(rect.adjusted(-2, -2, 4, 2), Qt.AlignVCenter, self.lines[row].status)
        else:
            rest = (importance / self._most - 1) * (rect.width() - 1)
            painter.fillRect(rect.adjusted(0, 3, rest, -3), painting.GREY)

    def show_lines(self, lines: Sequence[FeatureLine], current: str, *, takes_names: bool) -> None:
        names = [line.name for line in lines]
        are_new = names != [line.name for line in self.lines] or not self.view.columns
        self.lines, self._takes_names = lines, takes_names
        self._most = max((line.importance or 0 for line in lines), default=0) or 1
        self.search.setPlaceholderText("Type a name to add it…" if takes_names else "Filter…")
        if are_new:
            self.view.set_columns(self._columns(), len(lines))
            header, advance = self.view.horizontalHeader(), self.fontMetrics().horizontalAdvance
            header.setSectionResizeMode(0, QHeaderView.Stretch)
            for place, column in enumerate(self.view.columns[1:], start=1):
                header.resizeSection(place, advance(column.title) + (28 if place == 3 else 12))
            self._filter()
        self.view.viewport().update()
        rows = [names.index(current)] if current in names else []
        if rows != self.view.selected_rows().tolist():
            self.view.select_rows(rows)
            for index in self.view.selectedIndexes()[:1]:
                self.view.selectionModel().setCurrentIndex(index, QItemSelectionModel.NoUpdate)
        for button in (self.every, self.none):
            button.setEnabled(bool(lines))

    def _filter(self) -> None:
        text = self.search.text().strip().casefold()
        is_shown = [text in line.name.casefold() for line in self.lines]
        self.view.set_visible_rows(np.array(is_shown, dtype=bool))

    def _name_typed(self) -> None:
        name, shown = self.search.text().strip(), self.view.shown_rows
        if name and self._takes_names:
            self.search.clear()
            self.chosen.emit(name)
        elif len(shown):
            self.chosen.emit(self.lines[shown[0]].name)

    def _selection_changed(self) -> None:
        for row in self.view.selected_rows():
            self.chosen.emit(self.lines[row].name)

    def _toggle(self) -> None:
        for row in self.view.selected_rows():
            self.ticked.emit([self.lines[row].name], not self.lines[row].is_ticked)

    def _tick_all(self, is_on: bool) -> None:
        """An id that was set aside is not learned from unless it is ticked by itself."""
        lines = (self.lines[row] for row in self.view.shown_rows)
        self.ticked.emit([x.name for x in lines if x.status != SET_ASIDE], is_on)
