"""Ways to put widgets together."""

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QSplitter, QVBoxLayout, QWidget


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


def side_by_side(*parts: tuple[QWidget, int]) -> QSplitter:
    """Take widgets with their shares of the width."""
    return _splitter(Qt.Horizontal, parts)


def stacked(parent: QWidget, top: QWidget, bottom: QWidget, heights: tuple[int, int]) -> None:
    """Put two views in the parent, with a handle between them."""
    parts = (top, heights[0]), (bottom, heights[1])
    parent.layout().addWidget(_splitter(Qt.Vertical, parts), 1)


def _splitter(orientation: Qt.Orientation, parts: tuple[tuple[QWidget, int], ...]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([1000 * share for _, share in parts])
    return splitter
