"""The Comparison tab of Credal Test and Score. Its settings are the widget's."""

from typing import Any

from AnyQt.QtCore import Qt
from Orange.widgets import gui

from ...evaluation import EvaluationResults
from ..views import score_tables, scores
from ..views.controls import name_box, set_names
from ..views.table import TableView
from ..views.text import plain_label, report_items


class ComparisonPage:
    def __init__(self, widget: Any) -> None:
        self._widget, self.page = widget, gui.vBox(None, margin=4)
        self._results: EvaluationResults | None = None
        self._offered: list[str] = []
        self._n_untested = 0
        line = gui.hBox(self.page)
        gui.widgetLabel(line, "Compare by")
        self.score_box = widget.controls.compared_score = name_box(self._score_chosen)
        self.score_box.setMinimumContentsLength(20)
        line.layout().addWidget(self.score_box)
        gui.doubleSpin(
            line,
            widget,
            "rope",
            0,
            1e6,
            0.005,
            decimals=3,
            label="Negligible difference:",
            tooltip="0.01 is one percentage point, or a mean cost of 0.01.",
            alignment=Qt.AlignRight,
            keyboardTracking=False,
            callback=self._update,
        )
        gui.rubber(line)
        self.view = TableView(selectable=False)
        self.page.layout().addWidget(self.view, 1)
        self.verdict = plain_label(self.page)
        self.verdict.setTextInteractionFlags(Qt.TextSelectableByMouse)

    @property
    def _score(self) -> str:
        """The saved choice waits until there are costs, or more classes."""
        return (
            self._widget.compared_score if self._widget.compared_score in self._offered else "u65"
        )

    def show(self, results: EvaluationResults | None, n_untested: int) -> None:
        self._results, self._n_untested = results, n_untested
        self._offered = scores.telling_scores(results) if results else []
        titles = map(scores.score_title, self._offered)
        set_names(self.score_box, titles, scores.score_title(self._score))
        self._update()

    def _score_chosen(self) -> None:
        self._widget.compared_score = self._offered[self.score_box.currentIndex()]
        self._update()

    def _update(self) -> None:
        self.view.clear()
        self.verdict.clear()
        if results := self._results:
            options = self._score, self._widget.rope
            self.view.set_columns(*score_tables.comparison_columns(results, *options))
            start = "Among the learners tested so far: " if self._n_untested else ""
            self.verdict.setText(start + results.verdict(*options))

    def report(self) -> None:
        if len(self.view.shown_rows):
            compared = [
                ("Score", scores.score_title(self._score)),
                ("Negligible", self._widget.rope),
            ]
            report_items(self._widget, "Comparison", compared)
            self._widget.report_raw(self.view.html())
            report_items(self._widget, "", [("Verdict", self.verdict.text())])
