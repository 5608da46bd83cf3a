"""The widget's own controls: for a class, and for a list of numbers."""

from collections.abc import Callable, Sequence
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QComboBox, QLineEdit, QPushButton
from Orange.data import Variable

from ..views.refusal import clear_refusal, show_refusal
from ..views.text import tooltip
from .shapes import typed_list, typed_text

_MOST_NUMBERS = 100


def push_button(text: str, hint: str, run: Callable[[], object]) -> QPushButton:
    button = QPushButton(text, autoDefault=False, toolTip=tooltip(hint))
    button.clicked.connect(lambda: run())
    return button


class ClassBox(QComboBox):
    """With no data the name is typed, as a learner that goes to Decision Rule needs none."""

    #: A class, or "" for the first line, which names none.
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=12, insertPolicy=QComboBox.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self._current = ""
        self.activated.connect(self._tell)

    def offer(self, none_text: str, classes: Sequence[str] | None, current: str) -> None:
        """The `current` class stays, whether or not the data has it."""
        self._current = current
        if self.isEditable() != (classes is None):
            self.setEditable(classes is None)
            if classes is None:
                self.setCompleter(None)  # it would change a name that only begins like a known one
                self.lineEdit().editingFinished.connect(self._tell)
        names = [name for name in dict.fromkeys([*(classes or ()), current]) if name]
        if [none_text, *names] != [self.itemText(n) for n in range(self.count())]:
            self.clear()
            self.addItems([none_text, *names])
        self.setCurrentIndex(1 + names.index(current) if current else 0)

    def _tell(self) -> None:
        if not self.count():
            return
        name = "" if self.currentText() == self.itemText(0) else self.currentText()
        if name != self._current:
            self._current = name
            self.chosen.emit(name)

    def wheelEvent(self, event: Any) -> None:
        """Scrolling past the box must not turn a direction round."""
        event.ignore()


class NumberList(QLineEdit):
    """Takes an entry as it was typed, or keeps its numbers and says why."""

    #: A list, or None if the field was emptied.
    entered = Signal(object)

    def __init__(self, *, none_word: str = "", most: int = _MOST_NUMBERS) -> None:
        """The `none_word` stands for an empty list, where that is not the same as no entry."""
        super().__init__()
        self._none_word, self._most, self._shown = none_word, most, ""
        self._feature: Variable | None = None
        self.editingFinished.connect(self._commit)

    def show_numbers(
        self, numbers: Sequence[float] | None, feature: Variable | None, *, is_fitted: bool = False
    ) -> None:
        """What is half typed stays. Numbers that the fit chose are in italics."""
        self._feature = feature
        self._shown = "" if numbers is None else typed_text(numbers, feature) or self._none_word
        if not self.isModified() and self.text() != self._shown:
            self.setText(self._shown)
            self.setCursorPosition(0)
        font = self.font()
        font.setItalic(is_fitted)
        self.setFont(font)

    def _commit(self) -> None:
        if not self.isModified():
            return
        text = self.text().strip()
        self.setText(self._shown)
        try:
            numbers = self._read(text) if text else None
        except ValueError as error:
            show_refusal(self, f"{error} Nothing was changed.")
        else:
            clear_refusal(self)
            self.entered.emit(numbers)

    def _read(self, text: str) -> list[float]:
        numbers = [] if text.casefold() == self._none_word else typed_list(text, self._feature)
        if len(numbers) > self._most:
            raise ValueError(f"These are {len(numbers)} numbers. Type at most {self._most}.")
        return numbers

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key_Escape and self.isModified():
            self.setText(self._shown)
        else:
            super().keyPressEvent(event)
