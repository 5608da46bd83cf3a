"""The pane that explains the selected row, and the bars of its evidence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QLineF, QRectF, Signal
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QLabel, QTextBrowser, QVBoxLayout, QWidget
from Orange.data import DiscreteVariable

from ...base.explanation import CLASS_TERM, Explanation
from ...core.common.arrays import Floats
from ...data.words import DASH, amount, condition, is_range, listed, number, percent, set_text
from ..views import painting
from ..views.columns import ViewColumn, text_column
from ..views.controls import in_column, name_box, set_names, side_by_side
from ..views.table import TableView
from ..views.text import clipped

_MOST_LINES = 5
#: Log odds past this fill the bar.
_MOST_REACH = 12


def answer_text(classes: tuple[str, ...], order: tuple[str, ...]) -> str:
    is_short = len(classes) < 5 or is_range(classes, order)
    return set_text(classes, order=order) if is_short else f"{len(classes)} classes"


class ExplanationPane(QWidget):
    pair_chosen = Signal()
    #: The user double-clicked this feature, to try other values.
    feature_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.pair_boxes = [name_box(partial(self._keep_apart, side)) for side in (0, 1)]
        self.story, self.story_html = QTextBrowser(), ""
        self.evidence = TableView(selectable=False, fits=True, cuts_ends=True)
        self.evidence.doubleClicked.connect(self._double_clicked)
        header = [QLabel("Evidence for"), self.pair_boxes[0], QLabel("against"), self.pair_boxes[1]]
        self._evidence_box = in_column(header, self.evidence)
        QVBoxLayout(self).addWidget(side_by_side((self.story, 1), (self._evidence_box, 2)))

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
        self._evidence_box.setVisible(len(found.evidence) > 0)
        if found.pair and len(found.evidence):
            for box, name in zip(self.pair_boxes, found.pair, strict=True):
                set_names(box, found.all_classes or found.pair, name)
            columns = _evidence_columns(found, found.pair, pair_colours(found.pair, class_var))
            self.evidence.set_columns(columns, len(found.evidence))
            self.evidence.scrollToTop()

    def html(self) -> str:
        return self.story_html + (self.evidence.html() if self.evidence.columns else "")

    def _double_clicked(self, index: Any) -> None:
        row = self.evidence.shown_rows[index.row()]
        self.feature_chosen.emit(self.evidence.columns[0].text(row))

    def _keep_apart(self, side: int) -> None:
        chosen, other = self.pair_boxes[side], self.pair_boxes[1 - side]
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

    answer = answer_text(found.classes, found.order)
    doubt = ["This set may hold an extra class."] if found.approximate else []
    text = paragraph(f"Row {row + 1}: {answer}", [found.sentence, *doubt])
    for name, values in (
        (found.classes[0], found.factors_for),
        (found.runner_up, found.factors_against),
    ):
        text += f"<p><b>For {escape(name)}:</b> {escape(values)}</p>" if values else ""
    if found.measure_next and (best := found.measure_next[0]).chance_decided:
        chance = f"{percent(best.chance_decided, 0)} chance of deciding"
        outcomes = [
            f"{condition(best.feature, v)} → {set_text(s, order=found.order)}"
            for v, s in best.sets.items()
        ]
        text += paragraph(f"Measure next: {best.feature} ({chance})", outcomes)
    elif found.measure_next:
        text += paragraph("Measure next", ["No single missing value would decide this row."])
    if not len(found.evidence):
        hint = "This model has no points by feature. What if shows how each value moves its answer."
        return text + paragraph("Evidence", [hint])
    beaten: dict[str, list[str]] = {}
    for winner, loser in found.rules_out:
        beaten.setdefault(winner, []).append(loser)
    lines = [f"{winner} rules out {listed(losers)}" for winner, losers in beaten.items()]
    return text + paragraph("Ruled out", lines or ["No class rules out another."])


def _evidence_columns(
    found: Explanation, pair: tuple[str, str], colours: list[QColor]
) -> list[ViewColumn]:
    frame, named = by_strength(found), set(named_in_reason(found))
    names = list(frame.index)

    def counts(name: str, side: str) -> ViewColumn:
        hits, totals = frame[f"count_{side}"].to_numpy(), frame[f"total_{side}"].to_numpy()
        return ViewColumn(
            f"In {clipped(name, 14)}",
            lambda row: (
                DASH if np.isnan(hits[row]) else f"{amount(hits[row])} of {amount(totals[row])}"
            ),
            lambda: hits,
            f"How many training rows of '{name}' have this value.",
            is_number=True,
        )

    def tint(row: int) -> QColor | None:
        return painting.faded(painting.AMBER, 0.3) if names[row] in named else None

    ends = frame["lower"].to_numpy(), frame["upper"].to_numpy()
    bars = bars_column(f"Log odds of {pair[0]} to {pair[1]}", *ends, reach_of([frame]), colours)
    hint = "What the reason names comes first, tinted. Then the strongest evidence."
    return [
        text_column("Feature", names, help=hint, background=tint),
        text_column("Value", list(frame["value"]), background=tint),
        counts(pair[0], "a"),
        counts(pair[1], "b"),
        replace(bars, width=140, short="← against  |  for →"),
    ]


def named_in_reason(found: Explanation) -> tuple[str, ...]:
    is_about_classes = found.cause == "few cases" and not found.cause_features
    return (CLASS_TERM,) if is_about_classes else found.cause_features


def by_strength(found: Explanation) -> pd.DataFrame:
    """Return the evidence with what the reason names first, and then by what is certain."""
    frame = found.evidence
    lower, upper = frame[["lower", "upper"]].to_numpy(float).T
    certain, possible = np.max([lower, -upper], axis=0).clip(0), np.max([-lower, upper], axis=0)
    keys = -possible, -certain
    return frame.iloc[np.lexsort((*keys, ~frame.index.isin(named_in_reason(found))))]


def reach_of(frames: Iterable[pd.DataFrame]) -> float:
    """Return the log odds at a bar's end, so that these frames share one scale."""
    sizes = np.abs(np.vstack([frame[["lower", "upper"]].to_numpy(float) for frame in frames]))
    return float(1.05 * min(sizes[np.isfinite(sizes)].max(initial=1), _MOST_REACH))


def pair_colours(pair: Sequence[str], class_var: DiscreteVariable) -> list[QColor]:
    colours = dict(zip(class_var.values, painting.class_colours(class_var), strict=True))
    return [colours.get(name, painting.GREY) for name in pair]


def bars_column(
    title: str,
    lower: Floats,
    upper: Floats,
    reach: float,
    colours: Sequence[QColor],
    shared_width: Callable[[], float] | None = None,
) -> ViewColumn:
    """A line whose ends are NaN has no evidence, and stays empty.

    Columns with one `reach` and one `shared_width` have one scale, however wide each is.
    """

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        middle, width = rect.center().x(), shared_width() if shared_width else rect.width()
        for share, colour in painting.range_bars(lower[row], upper[row], reach, colours):
            bar = QRectF(middle, rect.top() + 2, share * width / 2, rect.height() - 4)
            painter.fillRect(bar.normalized(), colour)
        painter.setPen(painting.GREY)
        painter.drawLine(QLineF(middle, rect.top() - 3, middle, rect.bottom() + 3))

    return ViewColumn(
        title,
        lambda row: "" if np.isnan(lower[row]) else f"{number(lower[row])} to {number(upper[row])}",
        lambda: lower.clip(-reach, reach) + upper.clip(-reach, reach),
        f"{title}: how strongly the value speaks for one class or the other. "
        "The solid part is certain, and the pale part depends on too few rows to be sure.",
        paint=paint,
    )
