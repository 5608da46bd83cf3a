"""Controls and layouts that Orange's `gui` module lacks."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from .painting import GREY


def show_placeholders(window: QWidget) -> None:
    """Orange's dark palettes leave the hints in empty fields black. Grey reads on any palette."""
    palette = QPalette()
    palette.setColor(QPalette.PlaceholderText, GREY)
    window.setPalette(palette)


def show_check_boxes(view: QWidget) -> None:
    """Qt outlines a list's check boxes in a shade of the window, which a dark palette hides."""
    palette = QPalette()
    palette.setColor(QPalette.Window, GREY.lighter(150))
    view.setPalette(palette)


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


def in_column(*parts: QWidget | list[QWidget]) -> QWidget:
    """Stack widgets. Those in a list share a line, where labels take no spare room."""
    box = QWidget()
    layout = QVBoxLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        if isinstance(part, list):
            layout.addLayout(line := QHBoxLayout())
            for control in part:
                line.addWidget(control, 0 if isinstance(control, QLabel) else 1)
        else:
            layout.addWidget(part)
    return box


def side_by_side(*parts: tuple[QWidget, int], along: Qt.Orientation = Qt.Horizontal) -> QSplitter:
    """Take widgets with their shares of the room."""
    splitter = QSplitter(along, childrenCollapsible=False)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([1000 * share for _, share in parts])
    return splitter


def stacked(parent: QWidget, top: QWidget, bottom: QWidget, heights: tuple[int, int]) -> None:
    """Put two views in the parent, with a handle between them."""
    parts = (top, heights[0]), (bottom, heights[1])
    parent.layout().addWidget(side_by_side(*parts, along=Qt.Vertical), 1)
