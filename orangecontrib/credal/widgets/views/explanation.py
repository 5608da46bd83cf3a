"""The pane that explains the selected row."""

from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QLineF, QRectF, Signal
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QTextBrowser, QWidget
from Orange.data import DiscreteVariable

from ...data.notices import listed
from ...inspection.explanation import Explanation, condition
from ...prediction import set_text
from . import painting
from .controls import name_box, set_names
from .table import TableView
from .table_model import Column, text_column
from .text import DASH, amount, number, percent, shortened

_MOST_LINES = 5


class ExplanationPane(QWidget):
    #: The user chose another model, or another pair of classes.
    model_chosen, pair_chosen = Signal(), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model_box = name_box(self.model_chosen.emit)
        self.pair_boxes = name_box(self._first_chosen), name_box(self._second_chosen)
        self.story, self.evidence = QTextBrowser(), TableView(selectable=False, fits=True)
        self.story_html = ""
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 0)
        headers = (
            (QLabel("Why, for"), self.model_box),
            (QLabel("Evidence for"), self.pair_boxes[0], QLabel("against"), self.pair_boxes[1]),
        )
        for column, (header, view) in enumerate(
            zip(headers, (self.story, self.evidence), strict=True)
        ):
            line = QHBoxLayout()
            for control in header:
                line.addWidget(control, 0 if isinstance(control, QLabel) else 1)
            grid.addLayout(line, 0, column)
            grid.addWidget(view, 1, column)
            grid.setColumnStretch(column, 1 + column)

    @property
    def pair(self) -> tuple[str, str]:
        return self.pair_boxes[0].currentText(), self.pair_boxes[1].currentText()

    def show_message(self, text: str) -> None:
        self.story_html = ""
        self.story.setPlainText(text)
        self.evidence.clear()
        for box in self.pair_boxes:
            set_names(box, [])

    def show_explanation(self, row: int, found: Explanation, class_var: DiscreteVariable) -> None:
        self.show_message("")
        self.story_html = _story(row, found)
        self.story.setHtml(self.story_html)
        if found.pair:
            for box, name in zip(self.pair_boxes, found.pair, strict=True):
                set_names(box, found.all_classes or found.pair, name)
            colours = painting.class_colours(class_var)
            of_pair = [colours[class_var.values.index(name)] for name in found.pair]
            self.evidence.set_columns(
                _evidence_columns(found, found.pair, of_pair), len(found.evidence)
            )

    def _first_chosen(self) -> None:
        self._keep_apart(*self.pair_boxes)

    def _second_chosen(self) -> None:
        self._keep_apart(*self.pair_boxes[::-1])

    def _keep_apart(self, chosen: Any, other: Any) -> None:
        if chosen.currentIndex() == other.currentIndex():
            other.setCurrentIndex(int(chosen.currentIndex() == 0))
        self.pair_chosen.emit()


def _story(row: int, found: Explanation) -> str:
    def paragraph(title: str, lines: list[str]) -> str:
        if len(lines) > _MOST_LINES:
            lines = [*lines[:_MOST_LINES], f"… and {len(lines) - _MOST_LINES} more"]
        return (
            f"<p><b>{escape(title)}</b><br>{'<br>'.join(map(escape, lines))}</p>" if lines else ""
        )

    answer = set_text(found.classes) if len(found.classes) < 5 else f"{len(found.classes)} classes"
    doubt = ["This set may hold an extra class."] if found.approximate else []
    text = paragraph(f"Row {row + 1}: {answer}", [found.sentence, *doubt])
    if found.measure_next and (best := found.measure_next[0]).chance_decided:
        chance = f"{percent(best.chance_decided, 0)} chance of deciding"
        outcomes = [f"{condition(best.feature, v)} → {set_text(s)}" for v, s in best.sets.items()]
        text += paragraph(f"Measure next: {best.feature} ({chance})", outcomes)
    elif found.measure_next:
        text += paragraph("Measure next", ["No single missing value would decide this row."])
    beaten: dict[str, list[str]] = {}
    for winner, loser in found.rules_out:
        beaten.setdefault(winner, []).append(loser)
    lines = [f"{winner} rules out {listed(losers)}" for winner, losers in beaten.items()]
    return text + paragraph("Ruled out", lines or ["No class rules out another."])


def _evidence_columns(
    found: Explanation, pair: tuple[str, str], colours: list[QColor]
) -> list[Column]:
    frame = found.evidence
    lower, upper = frame["lower"].to_numpy(), frame["upper"].to_numpy()
    sizes = np.abs(np.r_[lower, upper])
    reach = 1.05 * min(sizes[np.isfinite(sizes)].max(initial=1), 12)

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        middle = rect.center().x()
        ends = np.clip([lower[row], upper[row]], -reach, reach) / reach * rect.width() / 2
        for side, colour in zip((ends.clip(0), ends.clip(None, 0)), colours, strict=True):
            sure, possible = sorted(side, key=abs)
            for end, alpha in ((possible, 0.4), (sure, 1)):
                bar = QRectF(middle, rect.top() + 2, end, rect.height() - 4).normalized()
                painter.fillRect(bar, painting.faded(colour, alpha))
        painter.setPen(painting.GREY)
        painter.drawLine(QLineF(middle, rect.top() - 3, middle, rect.bottom() + 3))

    def counts(name: str, side: str) -> Column:
        hits, totals = frame[f"count_{side}"].to_numpy(), frame[f"total_{side}"].to_numpy()
        return Column(
            f"In {shortened(name, 14)}",
            lambda row: (
                DASH if np.isnan(hits[row]) else f"{amount(hits[row])} of {amount(totals[row])}"
            ),
            lambda: hits,
            f"How many training rows of '{name}' have this value.",
            is_number=True,
        )

    bars = Column(
        f"Log odds of {pair[0]} to {pair[1]}",
        lambda row: f"{number(lower[row])} to {number(upper[row])}",
        lambda: np.nan_to_num(lower.clip(-reach) + upper.clip(None, reach)),
        "How strongly the value speaks for one class or the other, as log odds. "
        "The solid part is certain, and the pale part depends on too few rows to be sure.",
        paint=paint,
        width=160,
        short="← against  |  for →",
    )
    names = text_column("Feature", list(frame.index)), text_column("Value", list(frame["value"]))
    return [*names, counts(pair[0], "a"), counts(pair[1], "b"), bars]
