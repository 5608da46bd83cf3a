"""Controls that Orange's `gui` module lacks."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QPalette, QValidator
from AnyQt.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QWidget

from .painting import GREY


def show_placeholders(window: QWidget) -> None:
    """Orange's dark palettes leave the hints in empty fields black. Grey reads on any palette."""
    palette = QPalette()
    palette.setColor(QPalette.PlaceholderText, GREY)
    window.setPalette(palette)


def choice_box(
    widget: Any, setting: str, labels: Mapping[str, str], callback: Callable[[], object]
) -> QComboBox:
    """Return a combo box that saves a choice's key, which outlives a change of order or wording."""
    box, keys = QComboBox(), list(labels)
    box.addItems(labels.values())

    def show(key: str) -> None:
        box.setCurrentIndex(keys.index(key))

    def choose(index: int) -> None:
        setattr(widget, setting, keys[index])
        callback()

    show(getattr(widget, setting))
    box.activated.connect(choose)
    widget.connect_control(setting, show)
    setattr(widget.controls, setting, box)
    return box


def name_box(callback: Callable[[], object]) -> QComboBox:
    """Return a combo box for users' names, which long ones do not widen."""
    box = QComboBox(minimumContentsLength=10)
    box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
    box.activated.connect(lambda _: callback())
    return box


def set_names(box: QComboBox, names: Iterable[str], current: str | None = None) -> None:
    """Refill the box, keeping its choice if that is still there."""
    names, current = list(names), box.currentText() if current is None else current
    box.clear()
    box.addItems(names)
    box.setCurrentIndex(names.index(current) if current in names else 0)
    box.setEnabled(len(names) > 1)


def filter_box(callback: Callable[[], object]) -> QLineEdit:
    box = QLineEdit(placeholderText="Filter features…", clearButtonEnabled=True)
    box.textChanged.connect(lambda _: callback())
    return box


class NumberBox(QDoubleSpinBox):
    """Takes any number, also 1e-9, and never rounds or clips it. The arrows go through `steps`."""

    def __init__(self, steps: Iterable[float]) -> None:
        super().__init__(keyboardTracking=False, alignment=Qt.AlignRight)
        self._steps = sorted(steps)
        self.setDecimals(323)
        self.setRange(-1e300, 1e300)

    def textFromValue(self, value: float) -> str:
        return f"{value:.12g}"

    def valueFromText(self, text: str) -> float:
        return float(text.replace(",", "."))

    def validate(self, text: str, position: int) -> tuple[Any, str, int]:
        state = QValidator.Invalid
        if re.fullmatch(r"\s*-?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?\s*", text):
            state = QValidator.Acceptable
        elif re.fullmatch(r"\s*-?\d*[.,]?\d*([eE][-+]?)?\s*", text):
            state = QValidator.Intermediate
        return state, text, position

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        value = self.value()
        ahead = [
            step for step in self._steps[:: 1 if steps > 0 else -1] if (step - value) * steps > 0
        ]
        if ahead or not self._steps:
            self.setValue(ahead[: abs(steps)][-1] if ahead else value + steps)


def number_box(
    widget: Any, setting: str, steps: Iterable[float], callback: Callable[[], object]
) -> NumberBox:
    """Return a box for a learner's number. The learner checks the range, and says what it is."""
    box = NumberBox(steps)

    def change(value: float) -> None:
        if value != getattr(widget, setting):
            setattr(widget, setting, value)
            callback()

    box.setValue(getattr(widget, setting))
    box.valueChanged.connect(change)
    widget.connect_control(setting, box.setValue)
    setattr(widget.controls, setting, box)
    return box
