"""A table's columns as plain callables, and the Qt model and delegate that show them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from AnyQt.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QRectF,
    Qt,
)
from AnyQt.QtGui import QColor, QPainter, QPalette, QPen
from AnyQt.QtWidgets import (
    QComboBox,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from ...core.common.arrays import Ints
from .painting import faded
from .text import shortened, tooltip

#: Draws one row's cell in a rectangle. The painter's pen has the text colour.
Paint = Callable[[QPainter, QRectF, int], None]


@dataclass
class ViewColumn:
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
    #: None for a row that has no check box.
    checked: Callable[[int], bool | None] | None = None
    choices: Callable[[int], Sequence[str]] | None = None
    #: Told the new state of a check box, or the index of a choice.
    edit: Callable[[int, int], None] | None = None
    #: Told the text that was typed into a cell that has no choices.
    typed: Callable[[int, str], None] | None = None
    #: Which rows can be edited; by default all.
    editable: Callable[[int], bool] | None = None

    def can_edit(self, row: int) -> bool:
        return bool(self.edit or self.typed) and (self.editable is None or self.editable(row))

    def is_typed(self, row: int) -> bool:
        return self.typed is not None and not (self.choices and self.choices(row))

    @property
    def heading(self) -> str:
        return self.short or "\n".join(shortened(line, 34) for line in self.title.split("\n"))


def text_column(title: str, texts: Sequence[str], **options: Any) -> ViewColumn:
    return ViewColumn(title, lambda row: texts[row], **options)


def number_column(
    title: str, values: Any, show: Callable[[float], str], **options: Any
) -> ViewColumn:
    values = np.asarray(values, dtype=float)
    is_number = "paint" not in options  # a bar is not set to the right
    return ViewColumn(
        title, lambda row: show(values[row]), lambda: values, is_number=is_number, **options
    )


class ColumnsModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: Sequence[ViewColumn] = ()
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
            text = "" if column.paint else column.text(row)
            if column.typed and column.can_edit(row):
                return f"{'✎' if column.is_typed(row) else '▾'} {text}"
            return f"▾ {text}" if column.choices and text and column.can_edit(row) else text
        if role == Qt.ToolTipRole:
            return tooltip((column.tip or column.text)(row))
        if role == Qt.AccessibleTextRole:
            return column.text(row)
        if role == Qt.TextAlignmentRole:
            return Qt.AlignVCenter | (Qt.AlignRight if column.is_number else Qt.AlignLeft)
        if role == Qt.BackgroundRole and column.background:
            return column.background(row)
        if role == Qt.CheckStateRole and column.checked and column.checked(row) is not None:
            return Qt.Checked if column.checked(row) else Qt.Unchecked
        return None

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemIsEnabled | Qt.ItemIsSelectable
        column = self.columns[index.column()] if index.isValid() else None
        if column and column.can_edit(int(self.order[index.row()])):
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


def _frame(painter: QPainter, rect: QRectF, _row: int) -> None:
    painter.setPen(QPen(painter.pen().color(), 2))
    painter.drawRect(rect.adjusted(-3, -2, 3, 2))


class ColumnsDelegate(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: QModelIndex) -> None:
        """Select with a light tint, since a full highlight would hide the classes' colours."""
        super().initStyleOption(option, index)
        palette = option.palette
        palette.setColor(QPalette.Highlight, faded(palette.color(QPalette.Highlight), 0.35))
        palette.setColor(QPalette.HighlightedText, palette.color(QPalette.Text))

    def paint(self, painter: QPainter, option: Any, index: QModelIndex) -> None:
        model, is_selected = index.model(), bool(option.state & QStyle.State_Selected)
        if is_selected:  # the view has already laid a full highlight
            painter.fillRect(option.rect, option.palette.brush(QPalette.Base))
        # A cell that is selected alone gets a frame, as its colour has a meaning of its own.
        is_framed = is_selected and self.parent().selectionBehavior() == QTableView.SelectItems
        plain = QStyleOptionViewItem(option)
        if is_framed:
            plain.state &= ~(QStyle.State_Selected | QStyle.State_HasFocus)
        super().paint(painter, plain, index)
        if paint := _frame if is_framed else model.columns[index.column()].paint:
            painter.save()
            painter.setClipRect(option.rect, Qt.IntersectClip)
            painter.setRenderHint(QPainter.Antialiasing)
            painter.setPen(QPen(option.palette.color(QPalette.Text)))
            paint(
                painter, QRectF(option.rect).adjusted(4, 3, -4, -3), int(model.order[index.row()])
            )
            painter.restore()

    def createEditor(self, parent: QWidget, _option: Any, index: QModelIndex) -> QWidget:
        model = index.model()
        column, row = model.columns[index.column()], int(model.order[index.row()])
        if column.is_typed(row):
            return QLineEdit(column.text(row), parent)
        editor = QComboBox(parent)
        editor.addItems(column.choices(row))
        editor.setCurrentText(column.text(row))
        editor.activated.connect(lambda choice: model.setData(index, choice))
        editor.activated.connect(lambda _: self.closeEditor.emit(editor))
        return editor

    def setEditorData(self, *_args: Any) -> None:
        """The editor is filled when it is made."""

    def setModelData(self, editor: QWidget, model: ColumnsModel, index: QModelIndex) -> None:
        """Hand over typed text. A choice has taken effect when it was made."""
        if isinstance(editor, QLineEdit) and editor.isModified() and index.isValid():
            editor.setModified(False)  # Qt commits again when the editor loses the focus
            if typed := model.columns[index.column()].typed:
                typed(int(model.order[index.row()]), editor.text())
