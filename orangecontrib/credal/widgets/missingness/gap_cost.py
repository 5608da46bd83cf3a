"""The Missingness widget's panel on what the marks cost, or would cost."""

from typing import Any

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSizePolicy, QVBoxLayout, QWidget
from Orange.base import Learner

from ...additive.learner import AdditiveLearner
from ...data.marks import USE_MARKS
from ...data.words import counted
from ...evaluation.assumption import AssumptionCost
from ...evaluation.resting import is_known_to_use_marks
from ..views.columns import text_column
from ..views.scores import approximate_text, score_column, settings_text
from ..views.table import TableView
from ..views.text import plain_label, report_items, shortened, tooltip
from .gap_table import ranking_columns

_WIDTH = 320
_RANKING = "Answers that would rest on MAR, if one feature alone were marked in:"


class GapCostPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        layout, line = QVBoxLayout(self), self.fontMetrics().height()
        layout.setContentsMargins(0, 0, 0, 0)
        self.setFixedWidth(_WIDTH)
        self.learner_label = plain_label(self)
        self.cost_view = TableView(sortable=False, selectable=False, fits=True)
        self.cost_view.setFixedHeight(4 * line + 34)
        self.cost_view.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        layout.addWidget(self.cost_view)
        self.verdict, self._ranking_title = plain_label(self), plain_label(self, _RANKING)
        self.ranking_view = TableView(selectable=False, fits=True)
        self.ranking_view.setMinimumHeight(5 * line)
        self.ranking_view.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Ignored)
        layout.addWidget(self.ranking_view, 100)
        layout.addStretch(1)
        self.clear()

    def clear(self) -> None:
        self._settings = ""
        self.learner_label.clear()
        self.learner_label.setToolTip("")
        self.verdict.clear()
        self.cost_view.clear()
        self.cost_view.hide()
        self.show_ranking(None)

    def show_learner(self, learner: Learner, *, is_default: bool) -> None:
        source = "as no Learner is connected" if is_default else "from the Learner input"
        self.learner_label.setText(f"Measured with {shortened(learner.name)}, {source}.")
        self._settings = settings_text(learner)
        self.learner_label.setToolTip(tooltip(self._settings))

    def show_cost(self, cost: AssumptionCost, learner: Learner) -> None:
        scores, rests = cost.results.scores(), cost.rests_on_mar
        shown = [score_column(score, scores) for score in ("determinacy", "single_accuracy")]
        self.cost_view.set_columns([text_column("", cost.results.names), *shown], len(scores))
        self.cost_view.show()
        sentences = [
            f"The answer rests on assuming MAR in {rests.sum():,} of {counted(len(rests), 'row')}."
        ]
        if not rests.any():
            sentences += _doubt(learner)
        if flagged := approximate_text(cost.results):
            sentences.append(f"Some sets may hold an extra class: {flagged}.")
        self.verdict.setText(" ".join(sentences))

    def show_unmarked(self, has_gaps: bool, has_marks: bool, learner: Learner) -> None:
        """No gap is declared nonMAR, so a count of 0 would be false comfort."""
        if not has_gaps:
            self.verdict.setText("This table has no gaps, so there is nothing to measure.")
            return
        state = "No feature with gaps is marked" if has_marks else "Nothing is marked"
        sentences = [f"{state}, so every gap is assumed to be MAR.", *_doubt(learner)]
        self.verdict.setText(" ".join(sentences))

    def show_ranking(self, ranking: pd.DataFrame | None) -> None:
        self.ranking_view.clear()
        if ranking is not None:
            self.ranking_view.set_columns(ranking_columns(ranking), len(ranking))
        for part in (self._ranking_title, self.ranking_view):
            part.setVisible(ranking is not None)

    def report(self, widget: Any) -> None:
        if not self.verdict.text():
            return
        items = [
            ("Learner", f"{self.learner_label.text()} {self._settings}"),
            ("Result", self.verdict.text()),
        ]
        report_items(widget, "What the declaration costs", items)
        if self.cost_view.columns:
            widget.report_raw(self.cost_view.html())
        if self.ranking_view.columns:
            widget.report_paragraph(_RANKING)
            widget.report_raw(self.ranking_view.html())


def _doubt(learner: Learner) -> list[str]:
    if isinstance(getattr(learner, "base", learner), AdditiveLearner):
        return ["This learner uses only the marks for test, so a 0 for training says nothing."]
    if is_known_to_use_marks(learner):
        return []
    return [f"This learner may ignore the marks, and then 0 says nothing. {USE_MARKS}"]
