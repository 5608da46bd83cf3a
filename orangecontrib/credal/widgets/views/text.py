"""Text for labels, tooltips and reports. Qt reads these as HTML, so users' text is escaped here."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QFontMetrics
from AnyQt.QtWidgets import QLabel, QWidget
from Orange.data import Table

from ...data.words import counted

_NUMBER = re.compile(r"[-+]?\d+(?:(?:[.,:]|[eE][-+]?)\d+)*")


def tooltip(text: str) -> str:
    """Return plain text as a tooltip that wraps, and that is never taken for markup."""
    return "<qt>" + escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def plain_label(parent: QWidget | None = None, text: str = "") -> QLabel:
    """Return a wrapping label that takes no text for markup, in the parent's layout if given."""
    label = QLabel(text, textFormat=Qt.PlainText, wordWrap=True)
    if parent is not None:
        parent.layout().addWidget(label)
    return label


def shortened(text: str, most: int = 28) -> str:
    """Cut in the middle, as long names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def clipped(text: str, most: int = 28) -> str:
    """Cut at the end, so that what is left can be read."""
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def elided(metrics: QFontMetrics, text: str, room: float) -> str:
    """Cut in the middle to fit `room` pixels. A number goes whole, as a part would be misread."""
    short = metrics.elidedText(text, Qt.ElideMiddle, int(room))
    if short == text:
        return text
    head, _, tail = short.partition("…")
    start, stop = len(head), len(text) - len(tail)
    for found in _NUMBER.finditer(text):
        start = found.start() if found.start() < start < found.end() else start
        stop = found.end() if found.start() < stop < found.end() else stop
    return f"{text[:start]}…{text[stop:]}"


def report_items(widget: Any, title: str, items: Iterable[tuple[str, object]]) -> None:
    widget.report_items(title, [(escape(key), escape(str(value))) for key, value in items])


def describe_data(data: Table) -> list[tuple[str, object]]:
    features = counted(len(data.domain.attributes), "feature")
    items: list[tuple[str, object]] = [
        ("Data", f"{data.name}, {counted(len(data), 'row')}, {features}")
    ]
    return items + [("Target", variable.name) for variable in data.domain.class_vars]
