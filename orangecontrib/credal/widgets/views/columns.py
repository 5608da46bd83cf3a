"""A table's columns, as plain callables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF
from AnyQt.QtGui import QColor, QPainter

from .text import shortened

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
    return ViewColumn(
        title, lambda row: show(values[row]), lambda: values, is_number=True, **options
    )
