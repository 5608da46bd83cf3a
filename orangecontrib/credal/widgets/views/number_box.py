"""The one field for numbers. Qt's own drops the keys that it dislikes, so that 1/2 becomes 12."""

from collections.abc import Callable, Iterable
from typing import Any

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QValidator
from AnyQt.QtWidgets import QDoubleSpinBox, QWidget
from Orange.widgets import gui

from ...data.typed import ANY_NUMBER, NumberEntry
from .refusal import clear_refusal, show_refusal


class NumberBox(QDoubleSpinBox):
    """Never rounds or clips an entry: it takes it as typed, or keeps its value and says why.

    The arrows go through `steps`, or by it if it is one number. `zero_text` stands for 0.
    """

    def __init__(
        self,
        steps: Iterable[float] | float = 1,
        entry: NumberEntry = ANY_NUMBER,
        zero_text: str = "",
    ) -> None:
        self._entry, self._zero_text = entry, zero_text
        self._stops = sorted(steps) if isinstance(steps, Iterable) else []
        self._is_typed_in = False
        super().__init__(keyboardTracking=False, alignment=Qt.AlignRight)
        self.setDecimals(323)
        self.setRange(entry.least, entry.most)
        self.setSingleStep(1 if isinstance(steps, Iterable) else steps)
        self.lineEdit().textEdited.connect(self._typed_in)
        self.editingFinished.connect(self._finished)
        self.valueChanged.connect(self._clear_refusal)

    def sizeHint(self) -> QSize:
        """Qt measures the ends of the range, and a number between them may be longer."""
        hint = super().sizeHint()
        return hint.expandedTo(QSize(self.fontMetrics().horizontalAdvance("0.000") + 30, 0))

    def textFromValue(self, value: float) -> str:
        return self._zero_text if self._zero_text and not value else self._entry.text(value)

    def valueFromText(self, text: str) -> float:
        is_zero = self._zero_text and text.strip().casefold() == self._zero_text.casefold()
        return 0 if is_zero else self._entry.read(text)

    def validate(self, text: str, position: int) -> tuple[Any, str, int]:
        try:
            self.valueFromText(text)
        except ValueError:
            return QValidator.Intermediate, text, position
        return QValidator.Acceptable, text, position

    def fixup(self, text: str) -> str:
        """Qt calls this when the user leaves an entry that `validate` has not accepted."""
        try:
            self.valueFromText(text)
        except ValueError as error:
            text = self.textFromValue(self.value())
            if self._is_typed_in:
                self._is_typed_in = False
                show_refusal(self, f"{error} The value is still {text}.")
        return text

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        value = self.value()
        ahead = [x for x in self._stops[:: 1 if steps > 0 else -1] if (x - value) * steps > 0]
        if ahead:
            self.setValue(ahead[: abs(steps)][-1])
        elif not self._stops:
            self.setValue(round(value + steps * self.singleStep(), 12))

    def _typed_in(self) -> None:
        self._is_typed_in = True

    def _finished(self) -> None:
        if self._is_typed_in:  # typing the old value again also settles it
            self._is_typed_in = False
            self._clear_refusal()

    def _clear_refusal(self) -> None:
        clear_refusal(self)


def number_box(
    widget: Any,
    setting: str,
    steps: Iterable[float] | float = 1,
    callback: Callable[[], object] | None = None,
    *,
    entry: NumberEntry = ANY_NUMBER,
    zero_text: str = "",
) -> NumberBox:
    """Return a box for a setting. A learner or a rule checks its own range, and needs no limits."""
    box = NumberBox(steps, entry, zero_text)

    def change(value: float) -> None:
        if value != getattr(widget, setting):
            setattr(widget, setting, int(value) if entry.is_whole else value)
            if callback:
                callback()

    box.setValue(getattr(widget, setting))
    box.valueChanged.connect(change)
    widget.connect_control(setting, box.setValue)
    setattr(widget.controls, setting, box)
    return box


def add_labelled(parent: QWidget, label: str, box: NumberBox) -> NumberBox:
    """Add a line with the label and the box to one of Orange's boxes."""
    line = gui.hBox(parent)
    gui.widgetLabel(line, label)
    line.layout().addWidget(box)
    return box
