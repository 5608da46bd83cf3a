"""One table view for all widgets. Cells are made on demand, and numpy sorts and filters."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    Qt,
    Signal,
)
from AnyQt.QtGui import QKeySequence
from AnyQt.QtWidgets import QApplication, QTableView
from Orange.widgets.utils.tableview import lines_to_csv_string

from ...core.common.arrays import Bools, Ints
from ...data.words import cell_text
from .columns import ColumnsDelegate, ColumnsModel, ViewColumn
from .report import Field, table_html

_REPORT_ROWS = 100
_MEASURED_ROWS, _MEASURED_COLUMNS, _WIDEST = 40, 60, 260


class TableView(QTableView):
    """Keeps its selection by source row, through sorting and filtering."""

    #: The user changed the selection.
    selected = Signal()
    sorting_changed = Signal()

    def __init__(
        self,
        *,
        sortable: bool = True,
        selectable: bool = True,
        fits: bool = False,
        cuts_ends: bool = False,
    ) -> None:
        """With `fits`, long names give way so that the last column stays in view.

        A long name is cut in its middle or, with `cuts_ends`, at its end.
        """
        super().__init__(wordWrap=False, showGrid=False, alternatingRowColors=True)
        self._model = ColumnsModel(self)
        self._visible: Bools = np.zeros(0, dtype=bool)
        #: A column's title, and whether it descends. It outlasts a change of columns.
        self.sorting: tuple[str, bool] | None = None
        self._elision = Qt.ElideRight if cuts_ends else Qt.ElideMiddle
        self._cuts_ends = cuts_ends
        self._is_updating, self._fits = False, fits
        self._widths: list[int] = []
        self._n_lines: int | None = None
        self.setModel(self._model)
        self.setItemDelegate(ColumnsDelegate(self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setSelectionMode(
            QTableView.ExtendedSelection if selectable else QTableView.NoSelection
        )
        self.setEditTriggers(QTableView.EditKeyPressed)
        self.clicked.connect(self._offer_choices)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.setTextElideMode(self._elision)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        # With the view's selection, each repaint would ask every row whether it is selectable.
        header.setSelectionModel(QItemSelectionModel(self._model, header))
        header.setStretchLastSection(fits)
        header.setSectionsClickable(sortable)
        header.sectionClicked.connect(self._header_clicked)
        self.horizontalScrollBar().rangeChanged.connect(self._set_height)

    @property
    def columns(self) -> Sequence[ViewColumn]:
        return self._model.columns

    @property
    def shown_rows(self) -> Ints:
        return self._model.order

    def set_columns(self, columns: Sequence[ViewColumn], n_rows: int) -> None:
        self._visible = np.ones(n_rows, dtype=bool)
        self._rearrange(columns, np.zeros(0, dtype=int))
        metrics, self._widths = self.fontMetrics(), []
        widest = _WIDEST + 100 if self._cuts_ends else _WIDEST
        for column in columns[:_MEASURED_COLUMNS]:
            rows = range(0 if column.paint else min(n_rows, _MEASURED_ROWS))
            texts = [*column.heading.split("\n"), *map(column.text, rows)]
            needed = max(map(metrics.horizontalAdvance, texts)) + (44 if column.edit else 22)
            self._widths.append(max(column.width, min(needed, widest)))
        # Qt's eliding would join the lines of a title.
        has_lines = any("\n" in column.heading for column in columns[:_MEASURED_COLUMNS])
        self.horizontalHeader().setTextElideMode(Qt.ElideNone if has_lines else self._elision)
        self._set_widths()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._fits:
            self._set_widths()

    def _set_widths(self) -> None:
        widths, room = np.array(self._widths, dtype=int), self.viewport().width()
        if self._fits:
            # With `cuts_ends`, the first column holds the names, and gives way last.
            scale = np.where(np.arange(len(widths)), 1, 2 if self._cuts_ends else 1)
            caps = range(_WIDEST, 80 if self._cuts_ends else 100, -5)
            cap = next((c for c in caps if np.minimum(widths, c * scale).sum() <= room), caps[-1])
            widths = np.minimum(widths, cap * scale)
        for place, width in enumerate(widths.tolist()):
            self.setColumnWidth(place, width)

    def show_lines(self, n_lines: int) -> None:
        """Be as tall as so many lines with the header, and the scroll bar if one is needed."""
        self._n_lines = n_lines
        self._set_height()

    def _set_height(self) -> None:
        if self._n_lines is not None:
            bar, line = self.horizontalScrollBar(), self.verticalHeader().defaultSectionSize()
            for_bar = bar.sizeHint().height() if bar.maximum() else 0
            self.setFixedHeight(self._n_lines * line + for_bar + 6)

    def update_columns(self, columns: Sequence[ViewColumn]) -> None:
        """Show new cells in the same rows and columns, leaving an open editor alone."""
        self._model.columns = columns
        self.viewport().update()

    def clear(self) -> None:
        self.set_columns([], 0)

    def set_visible_rows(self, visible: Bools) -> None:
        self._visible = visible
        self._rearrange(self.columns, self.selected_rows())

    def sort_by(self, column: int | None, descending: bool = False) -> None:
        self.sorting = None if column is None else (self.columns[column].title, descending)
        self._rearrange(self.columns, self.selected_rows())
        self.sorting_changed.emit()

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

    def keyPressEvent(self, event: Any) -> None:
        if event.matches(QKeySequence.Copy) and self.selectionBehavior() == QTableView.SelectRows:
            self.copy_selection()
        else:
            super().keyPressEvent(event)

    def copy_selection(self) -> None:
        """Copy the selected rows in the order shown, as Data Table does. Qt copies one cell."""
        rows = self.shown_rows[np.isin(self.shown_rows, self.selected_rows())].tolist()
        if lines := [[cell_text(column.text(row)) for column in self.columns] for row in rows]:
            mime, tabbed = QMimeData(), lines_to_csv_string(lines, "excel-tab").encode()
            mime.setData("text/csv", lines_to_csv_string(lines).encode())
            mime.setData("text/tab-separated-values", tabbed)
            mime.setData("text/plain", tabbed)
            QApplication.clipboard().setMimeData(mime)

    def html(self, n_columns: int | None = None, numbered: bool = False, n_keys: int = 1) -> str:
        """Return the first rows as they are shown, for a report.

        A wide table comes in parts, which each start with the first `n_keys` columns.
        """
        rows = self.shown_rows[:_REPORT_ROWS].tolist()
        fields = [
            Field(column.title, list(map(column.text, rows)), column.is_number)
            for column in self.columns[:n_columns]
        ]
        if numbered:
            fields.insert(0, Field("Row", [str(row + 1) for row in rows], is_number=True))
        return table_html(fields, n_keys, len(self.shown_rows) - len(rows))

    def _offer_choices(self, index: Any) -> None:
        column, row = self.columns[index.column()], int(self.shown_rows[index.row()])
        if (column.choices or column.typed) and column.can_edit(row):
            self.edit(index)
            if not column.is_typed(row):
                self.indexWidget(index).showPopup()

    def _header_clicked(self, column: int) -> None:
        """Clicks go round: ascending, descending, the original order."""
        title = self.columns[column].title
        self.sort_by(
            None if self.sorting == (title, True) else column, self.sorting == (title, False)
        )

    def _rearrange(self, columns: Sequence[ViewColumn], selected: Ints) -> None:
        order, header = np.flatnonzero(self._visible), self.horizontalHeader()
        title, descending = self.sorting or (None, False)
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


def _sorted(column: ViewColumn, rows: Ints, descending: bool) -> Ints:
    """Return a stable order, with unknown numbers last."""
    if column.keys:
        keys = np.asarray(column.keys(), dtype=float)[rows]
    else:
        texts = np.array([column.text(row).casefold() for row in rows.tolist()], dtype=object)
        keys = np.unique(texts, return_inverse=True)[1].astype(float)
    return np.argsort(-keys if descending else keys, kind="stable")


class WrappingView(TableView):
    """For sentences: the long columns share the width, and the rows in view grow to fit them."""

    def __init__(self) -> None:
        super().__init__(sortable=False, selectable=False, cuts_ends=True)
        self.setWordWrap(True)
        self.setVerticalScrollMode(QTableView.ScrollPerItem)
        self.verticalScrollBar().valueChanged.connect(self._fit_rows)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._set_widths()

    def _set_widths(self) -> None:
        if len(self._widths) != len(self.columns):  # new columns are not measured yet
            return
        advance, rows = self.fontMetrics().horizontalAdvance, self.shown_rows[:_MEASURED_ROWS]
        widths = np.minimum(self._widths, _WIDEST / 2)
        lengths = np.array([sum(advance(c.text(row)) for row in rows) for c in self.columns])
        shares = np.sqrt(lengths) * (np.array(self._widths) > widths)
        widths += max(self.viewport().width() - widths.sum(), 0) * shares / max(shares.sum(), 1)
        for place, width in enumerate(widths.tolist()):
            self.setColumnWidth(place, int(width))
        self._fit_rows()

    def _fit_rows(self) -> None:
        """Measuring every row would freeze the window on a long table."""
        first = max(self.rowAt(0), 0)
        for row in range(first, min(first + _MEASURED_ROWS, len(self.shown_rows))):
            self.setRowHeight(row, self.sizeHintForRow(row) + 8)
