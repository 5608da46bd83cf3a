"""One table view for all widgets. Cells are made on demand, and numpy sorts and filters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRectF,
    Qt,
    Signal,
)
from AnyQt.QtGui import QColor, QPainter, QPalette, QPen
from AnyQt.QtWidgets import QComboBox, QStyle, QStyledItemDelegate, QTableView, QWidget

from ...core.arrays import Bools, Ints
from .painting import faded
from .text import shortened, tooltip

#: Draws one row's cell in a rectangle. The painter's pen has the text colour.
Paint = Callable[[QPainter, QRectF, int], None]

_REPORT_ROWS = 100
_MEASURED_ROWS, _MEASURED_COLUMNS, _WIDEST = 40, 60, 260


@dataclass
class Column:
    """Every callable takes a row's index in the source, whatever the sorting."""

    title: str
    #: The cell as text; for a painted cell, what reports say instead.
    text: Callable[[int], str]
    #: Returns all rows' sort keys. By default rows sort by their text.
    keys: Callable[[], Any] | None = None
    help: str = ""
    tip: Callable[[int], str] | None = None
    paint: Paint | None = None
    width: int = 0
    #: A shorter title for the header.
    short: str = ""
    is_number: bool = False
    background: Callable[[int], QColor | None] | None = None
    checked: Callable[[int], bool] | None = None
    choices: Callable[[int], Sequence[str]] | None = None
    #: Told the new state of a check box, or the index of a choice.
    edit: Callable[[int, int], None] | None = None

    @property
    def heading(self) -> str:
        return self.short or "\n".join(shortened(line, 34) for line in self.title.split("\n"))


def text_column(title: str, texts: Sequence[str], **options: Any) -> Column:
    return Column(title, lambda row: texts[row], **options)


def number_column(title: str, values: Any, show: Callable[[float], str], **options: Any) -> Column:
    values = np.asarray(values, dtype=float)
    return Column(title, lambda row: show(values[row]), lambda: values, is_number=True, **options)


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.order: Ints = np.zeros(0, dtype=int)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        if orientation == Qt.Vertical:
            is_shown = role == Qt.DisplayRole and section < len(self.order)
            return str(self.order[section] + 1) if is_shown else None
        if section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Qt.ToolTipRole:
            return tooltip(column.help or column.title)
        return column.heading if role == Qt.DisplayRole else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        column, row = self.columns[index.column()], int(self.order[index.row()])
        if role == Qt.DisplayRole:
            return "" if column.paint else column.text(row)
        if role == Qt.ToolTipRole:
            return tooltip((column.tip or column.text)(row))
        if role == Qt.AccessibleTextRole:
            return column.text(row)
        if role == Qt.TextAlignmentRole:
            return Qt.AlignVCenter | (Qt.AlignRight if column.is_number else Qt.AlignLeft)
        if role == Qt.BackgroundRole and column.background:
            return column.background(row)
        if role == Qt.CheckStateRole and column.checked:
            return Qt.Checked if column.checked(row) else Qt.Unchecked
        return None

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemIsEnabled | Qt.ItemIsSelectable
        if index.isValid() and (column := self.columns[index.column()]).edit:
            flags |= Qt.ItemIsUserCheckable if column.checked else Qt.ItemIsEditable
        return flags

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.EditRole) -> bool:
        column = self.columns[index.column()]
        if role == Qt.CheckStateRole:
            value = Qt.CheckState(value) == Qt.Checked
        if column.edit:
            column.edit(int(self.order[index.row()]), value)
            self.dataChanged.emit(index, index)
        return column.edit is not None


class _Delegate(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: QModelIndex) -> None:
        """Select with a light tint, since a full highlight would hide the classes' colours."""
        super().initStyleOption(option, index)
        palette = option.palette
        palette.setColor(QPalette.Highlight, faded(palette.color(QPalette.Highlight), 0.35))
        palette.setColor(QPalette.HighlightedText, palette.color(QPalette.Text))

    def paint(self, painter: QPainter, option: Any, index: QModelIndex) -> None:
        if option.state & QStyle.State_Selected:  # the view has already laid a full highlight
            painter.fillRect(option.rect, option.palette.brush(QPalette.Base))
        super().paint(painter, option, index)
        model = index.model()
        if paint := model.columns[index.column()].paint:
            painter.save()
            painter.setClipRect(option.rect, Qt.IntersectClip)
            painter.setRenderHint(QPainter.Antialiasing)
            painter.setPen(QPen(option.palette.color(QPalette.Text)))
            paint(
                painter, QRectF(option.rect).adjusted(4, 3, -4, -3), int(model.order[index.row()])
            )
            painter.restore()

    def createEditor(self, parent: QWidget, _option: Any, index: QModelIndex) -> QComboBox:
        model, editor = index.model(), QComboBox(parent)
        column, row = model.columns[index.column()], int(model.order[index.row()])
        editor.addItems(column.choices(row))
        editor.setCurrentText(column.text(row))
        editor.activated.connect(lambda choice: model.setData(index, choice))
        return editor

    def setEditorData(self, *_args: Any) -> None:
        """The editor is filled when it is made."""

    def setModelData(self, *_args: Any) -> None:
        """A choice takes effect when it is made."""


class TableView(QTableView):
    """Keeps its selection by source row, through sorting and filtering."""

    #: The user changed the selection.
    selected = Signal()

    def __init__(
        self, *, sortable: bool = True, selectable: bool = True, fits: bool = False
    ) -> None:
        """With `fits`, long names give way so that the last column stays in view."""
        super().__init__(wordWrap=False, showGrid=False, alternatingRowColors=True)
        self._model = _Model(self)
        self._visible: Bools = np.zeros(0, dtype=bool)
        self._sorting: tuple[str, bool] | None = None
        self._is_updating, self._fits = False, fits
        self._widths: list[int] = []
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setSelectionMode(
            QTableView.ExtendedSelection if selectable else QTableView.NoSelection
        )
        self.setEditTriggers(QTableView.AllEditTriggers)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.setTextElideMode(Qt.ElideMiddle)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        # With the view's selection, each repaint would ask every row whether it is selectable.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.setStretchLastSection(fits)
        header.setSectionsClickable(sortable)
        header.sectionClicked.connect(self._header_clicked)

    @property
    def columns(self) -> Sequence[Column]:
        return self._model.columns

    @property
    def shown_rows(self) -> Ints:
        return self._model.order

    def set_columns(self, columns: Sequence[Column], n_rows: int) -> None:
        self._visible = np.ones(n_rows, dtype=bool)
        self._rearrange(columns, np.zeros(0, dtype=int))
        metrics, self._widths = self.fontMetrics(), []
        for column in columns[:_MEASURED_COLUMNS]:
            rows = range(0 if column.paint else min(n_rows, _MEASURED_ROWS))
            texts = [*column.heading.split("\n"), *map(column.text, rows)]
            needed = max(map(metrics.horizontalAdvance, texts)) + (44 if column.edit else 22)
            self._widths.append(max(column.width, min(needed, _WIDEST)))
        # Qt's eliding would join the lines of a title.
        has_lines = any("\n" in column.heading for column in columns[:_MEASURED_COLUMNS])
        self.horizontalHeader().setTextElideMode(Qt.ElideNone if has_lines else Qt.ElideMiddle)
        self._set_widths()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._fits:
            self._set_widths()

    def _set_widths(self) -> None:
        widths, room = np.array(self._widths, dtype=int), self.viewport().width()
        caps = range(_WIDEST, 100, -5) if self._fits else [10 * _WIDEST]
        cap = next((cap for cap in caps if widths.clip(max=cap).sum() <= room), caps[-1])
        for place, width in enumerate(widths.clip(max=cap).tolist()):
            self.setColumnWidth(place, width)

    def clear(self) -> None:
        self.set_columns([], 0)

    def set_visible_rows(self, visible: Bools) -> None:
        self._visible = visible
        self._rearrange(self.columns, self.selected_rows())

    def sort_by(self, column: int | None, descending: bool = False) -> None:
        self._sorting = None if column is None else (self.columns[column].title, descending)
        self._rearrange(self.columns, self.selected_rows())

    def selected_rows(self) -> Ints:
        is_selected = np.zeros(len(self.shown_rows), dtype=bool)
        for block in self.selectionModel().selection():
            is_selected[block.top() : block.bottom() + 1] = True
        return np.sort(self.shown_rows[is_selected])

    def select_rows(self, rows: Sequence[int] | Ints) -> None:
        """Select without emitting `selected`."""
        is_selected = np.isin(self.shown_rows, rows)
        edges = np.flatnonzero(np.diff(is_selected, prepend=False, append=False)).tolist()
        selection, index = QItemSelection(), self._model.index
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            selection.select(index(start, 0), index(end - 1, len(self.columns) - 1))
        self._select(selection)

    def select_cells(self, cells: Iterable[tuple[int, int]]) -> None:
        selection = QItemSelection()
        for cell in cells:
            selection.select(self._model.index(*cell), self._model.index(*cell))
        self._select(selection)

    def _select(self, selection: QItemSelection) -> None:
        self._is_updating = True
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        self._is_updating = False

    def selectionChanged(self, *args: Any) -> None:
        if self._is_updating:  # Qt would work out the area of every range, one by one
            self.viewport().update()
        else:
            super().selectionChanged(*args)
            self.selected.emit()

    def html(self, n_columns: int | None = None) -> str:
        """Return the first rows as they are shown, for a report."""
        columns = self.columns[:n_columns]
        lines = ["".join(f"<th>{escape(column.title)}</th>" for column in columns)]
        for row in self.shown_rows[:_REPORT_ROWS].tolist():
            lines.append("".join(f"<td>{escape(column.text(row))}</td>" for column in columns))
        if (n_more := len(self.shown_rows) - _REPORT_ROWS) > 0:
            lines.append(f"<td>+ {n_more:,} more</td>")
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"

    def _header_clicked(self, column: int) -> None:
        """Clicks go round: ascending, descending, the original order."""
        title = self.columns[column].title
        self.sort_by(
            None if self._sorting == (title, True) else column, self._sorting == (title, False)
        )

    def _rearrange(self, columns: Sequence[Column], selected: Ints) -> None:
        order, header = np.flatnonzero(self._visible), self.horizontalHeader()
        title, descending = self._sorting or (None, False)
        place = next((i for i, column in enumerate(columns) if column.title == title), -1)
        if place >= 0:
            order = order[_sorted(columns[place], order, descending)]
        widths = [header.sectionSize(i) for i in range(len(columns)) if columns is self.columns]
        self._is_updating = True
        self._model.beginResetModel()
        self._model.columns, self._model.order = columns, order
        self._model.endResetModel()
        for index, width in enumerate(widths):
            header.resizeSection(index, width)
        header.setSortIndicatorShown(place >= 0)
        header.setSortIndicator(place, Qt.DescendingOrder if descending else Qt.AscendingOrder)
        self.select_rows(selected)


def _sorted(column: Column, rows: Ints, descending: bool) -> Ints:
    """Return a stable order, with unknown numbers last."""
    if column.keys:
        keys = np.asarray(column.keys(), dtype=float)[rows]
    else:
        texts = np.array([column.text(row).casefold() for row in rows.tolist()], dtype=object)
        keys = np.unique(texts, return_inverse=True)[1].astype(float)
    return np.argsort(-keys if descending else keys, kind="stable")
