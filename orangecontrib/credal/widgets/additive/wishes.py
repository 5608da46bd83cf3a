"""Lets the user make numeric features monotone, and name their special values."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QTableWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)
from Orange.data import Domain

from ...additive.constraints import MONOTONE, SPECIAL
from ...data.targets import target_problem
from ...data.typed import typed_number
from ..views.text import plain_label, tooltip

#: A feature, the class that never falls with it or "", and its special values as they were typed.
Wish: TypeAlias = tuple[str, str, str]

_COLUMNS = {
    "Feature": "Choose a numeric feature, or type its name.",
    "Class that never falls": MONOTONE.help,
    "Special values": f"{SPECIAL.help} Put a space between two of them.",
}
#: Such as 1,5 and 1 000.
_ONE_OR_SEVERAL = re.compile(r"[-−]?[\d.]*(,\d+)+|(?<![\d.])[-−]?[1-9]\d{0,2}(\s0\d\d)+(?!\d)")
#: In pixels.
_WIDEST_LIST = 600


def wishes_of(wishes: Sequence[Wish]) -> dict[str, Any]:
    """Return the learner's `monotone` and `special`."""
    monotone: dict[str, str] = {}
    special: dict[str, list[float]] = {}
    for feature, rising, typed in wishes:
        if not feature and (rising or typed):
            raise ValueError("A line under Numeric features names no feature. Choose one.")
        if rising and monotone.setdefault(feature, rising) != rising:
            raise ValueError(f"Two lines give '{feature}' opposite directions. Remove one.")
        try:
            numbers = _special_values(typed)
        except ValueError as error:
            raise ValueError(f"Among the special values of '{feature}', {error}") from None
        if numbers:
            special.setdefault(feature, []).extend(numbers)
    return {"monotone": monotone, "special": special}


def _special_values(typed: str) -> list[float]:
    if unclear := _ONE_OR_SEVERAL.search(typed):
        raise ValueError(
            f"'{unclear[0]}' may be one number or several. Put spaces only between the values, "
            "and a point before decimals, like -9 1000 99.5."
        )
    return [typed_number(text) for text in re.split(r"[;,\s]", typed) if text]


class WishEditor(QWidget):
    """Names can also be typed, since a learner that goes to Test and Score has no data."""

    changed = Signal()

    def __init__(self, wishes: Sequence[Wish]) -> None:
        super().__init__()
        self._choices: tuple[Sequence[str], Sequence[str]] = (), ()
        self.table = QTableWidget(0, len(_COLUMNS) + 1, selectionMode=QTableWidget.NoSelection)
        self.table.setHorizontalHeaderLabels([*_COLUMNS, ""])
        header = self.table.horizontalHeader()
        for column, hint in enumerate(_COLUMNS.values()):
            self.table.horizontalHeaderItem(column).setToolTip(tooltip(hint))
            header.setSectionResizeMode(column, QHeaderView.Stretch)
        header.setSectionResizeMode(len(_COLUMNS), QHeaderView.Fixed)
        header.resizeSection(len(_COLUMNS), 28)
        self.table.verticalHeader().hide()
        self.table.setMinimumWidth(
            3 * self.fontMetrics().horizontalAdvance(max(_COLUMNS, key=len)) + 110
        )
        self.table.setMinimumHeight(11 * self.fontMetrics().lineSpacing())
        # It takes the room that a larger window gives, but asks for none.
        self.table.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Ignored)
        self.add_button = QPushButton("Add Feature", autoDefault=False)
        self.add_button.setToolTip(tooltip("Make a feature monotone, or name its special values."))
        self.add_button.clicked.connect(self._add_clicked)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        plain_label(self, "Optional: make a curve go only one way, or name codes such as -9.")
        layout.addWidget(self.table, stretch=1)
        layout.addWidget(self.add_button, alignment=Qt.AlignLeft)
        for wish in wishes:
            self._add(wish)
        self._told = self.wishes()

    def controls(self, row: int) -> list[Any]:
        return [self.table.cellWidget(row, column) for column in range(self.table.columnCount())]

    def wishes(self) -> list[Wish]:
        rows = map(self.controls, range(self.table.rowCount()))
        return [(name.currentText(), rising.currentText(), x.text()) for name, rising, x, _ in rows]

    def set_domain(self, domain: Domain | None) -> None:
        """Offer the domain's names. Those that were chosen stay, whether or not it has them."""
        self._choices = (), ()
        if domain is not None:
            classes = () if target_problem(domain) else domain.class_var.values
            self._choices = [v.name for v in domain.attributes if v.is_continuous], ["", *classes]
        for row, wish in enumerate(self.wishes()):
            self._offer(row, wish)

    def _offer(self, row: int, wish: Wish) -> None:
        for box, names, chosen in zip(self.controls(row), self._choices, wish, strict=False):
            box.clear()
            box.addItems(names)
            box.setCurrentIndex(list(names).index(chosen) if chosen in names else -1)
            box.setEditText(chosen)
            box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, _WIDEST_LIST))
        self._show_names(row)

    def _show_names(self, row: int) -> None:
        """A long name shows its beginning, and the whole of it as a tooltip."""
        for box in self.controls(row)[:2]:
            box.lineEdit().setCursorPosition(0)
            box.setToolTip(tooltip(box.currentText()))

    def _add_clicked(self) -> None:
        taken = {name for name, _, _ in self.wishes()}
        self._add((next((name for name in self._choices[0] if name not in taken), ""), "", ""))
        self.table.scrollToBottom()
        self._tell()

    def _add(self, wish: Wish) -> None:
        self.table.insertRow(row := self.table.rowCount())
        boxes = [QComboBox(editable=True, insertPolicy=QComboBox.NoInsert) for _ in range(2)]
        for box, hint in zip(boxes, ("name", "none"), strict=True):
            box.setCompleter(None)  # it would change a name that only begins like a known one
            box.lineEdit().setPlaceholderText(hint)
            box.lineEdit().editingFinished.connect(self._tell)
            box.activated.connect(self._tell)
        special = QLineEdit(wish[2], placeholderText="none")
        special.editingFinished.connect(self._tell)
        remove = QToolButton(text="×", toolTip="Remove this line.", autoRaise=True)
        remove.clicked.connect(self._remove_clicked)
        for column, control in enumerate([*boxes, special, remove]):
            self.table.setCellWidget(row, column, control)
        self._offer(row, wish)

    def _remove_clicked(self) -> None:
        rows = range(self.table.rowCount())
        self.table.removeRow(next(row for row in rows if self.sender() in self.controls(row)))
        self._tell()

    def _tell(self) -> None:
        """Leaving a box as it was must not start a fit."""
        if (wishes := self.wishes()) != self._told:
            self._told = wishes
            for row in range(len(wishes)):
                self._show_names(row)
            self.changed.emit()
