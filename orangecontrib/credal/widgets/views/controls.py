"""Controls that Orange's `gui` module lacks."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QSplitter, QWidget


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


def stacked(parent: QWidget, top: QWidget, bottom: QWidget, heights: tuple[int, int]) -> None:
    """Put two views in the parent, with a handle between them."""
    splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
    splitter.addWidget(top)
    splitter.addWidget(bottom)
    splitter.setSizes([1000 * height for height in heights])
    parent.layout().addWidget(splitter, 1)
