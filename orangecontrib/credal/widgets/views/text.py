"""Text for labels, tooltips and reports. Qt reads these as HTML, so users' text is escaped here."""

from collections.abc import Iterable
from html import escape
from math import isnan
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLabel, QWidget
from Orange.data import Table

from ...data.notices import counted

DASH = "–"


def tooltip(text: str) -> str:
    """Return plain text as a tooltip that wraps, and that is never taken for markup."""
    return "<qt>" + escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def plain_label(parent: QWidget, text: str = "") -> QLabel:
    """Add a wrapping label to the parent's layout."""
    label = QLabel(text, textFormat=Qt.PlainText, wordWrap=True)
    parent.layout().addWidget(label)
    return label


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds to 0% or 100% what is not: "100% right" must mean no mistakes."""
    if isnan(share):
        return DASH
    step = 10.0 ** -(decimals + 2)
    if 0 < share < step / 2 or 1 - step / 2 <= share < 1 - 1e-12:
        return f"<{step:.{decimals}%}" if share < 0.5 else f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"


def number(value: float, decimals: int = 2) -> str:
    return DASH if isnan(value) else f"{value:,.{decimals}f}".replace("inf", "∞")


def amount(count: float) -> str:
    """Return a count of rows, which weights may have made fractional."""
    return number(count, 0 if count % 1 == 0 else 1)


def shortened(text: str, most: int = 28) -> str:
    """Cut in the middle, as long names tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def report_items(widget: Any, title: str, items: Iterable[tuple[str, object]]) -> None:
    widget.report_items(title, [(escape(key), escape(str(value))) for key, value in items])


def describe_data(data: Table) -> list[tuple[str, object]]:
    features = counted(len(data.domain.attributes), "feature")
    items: list[tuple[str, object]] = [
        ("Data", f"{data.name}, {counted(len(data), 'row')}, {features}")
    ]
    return items + [("Target", variable.name) for variable in data.domain.class_vars]
