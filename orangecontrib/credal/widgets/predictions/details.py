"""The tabs under Credal Predictions' table. Only the one in view is worked out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QLabel, QProgressBar, QTabWidget
from Orange.data import Table

from ...base.any_model import offers
from ...core.common.progress import Progress
from ...explain.changes import single_changes
from ...explain.editing import EditableRow, Value
from ...explain.overview import overview_of
from ...explain.what_if import Answer, answer, compared
from ..base.side_jobs import SideJobs, Steps
from ..views.controls import in_column, name_box, set_names
from .explanation import ExplanationPane
from .overview import OverviewPane
from .table import ModelAnswers
from .what_if import WhatIfPane

_WORKING = "Working…"


@dataclass(eq=False)
class _ShownRow:
    """One model's view of one row, with what has been worked out so far."""

    answers: ModelAnswers
    data: Table
    row: int
    pair: tuple[str, str] | None = None
    before: Answer | None = None
    editable: EditableRow | None = None
    has_suggestions: bool = False


class Details(QTabWidget):
    #: The user chose another model, by name, or another group of undecided rows.
    model_chosen, group_chosen = Signal(str), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.why, self.what_if, self.overview = ExplanationPane(), WhatIfPane(), OverviewPane()
        self.addTab(self.why, "Why this row")
        self.addTab(self.what_if, "What if")
        self.addTab(self.overview, "Why rows are undecided")
        self.model_box = name_box(self._model_changed)
        self.model_box.setMinimumContentsLength(22)
        bar = QProgressBar(textVisible=False, maximumWidth=100, visible=False)
        self.setCornerWidget(in_column([bar, QLabel("Model:"), self.model_box]))
        self.jobs = SideJobs(bar)
        self._answers: dict[str, ModelAnswers] = {}
        self._data: Table | None = None
        self._case: _ShownRow | None = None
        self._row: int | None = None
        self._sought = ""
        self.jobs.failed.connect(self._show_failure)
        self.currentChanged.connect(self._work)
        self.why.pair_chosen.connect(self._pair_changed)
        self.why.feature_chosen.connect(self._try_feature)
        self.what_if.edited.connect(self._work)
        self.what_if.fixed_changed.connect(self._suggest_again)
        self.overview.group_chosen.connect(self.group_chosen)

    def set_answers(self, answers: Sequence[ModelAnswers], data: Table | None, name: str) -> None:
        """Show the model of this name, or else the first that explains."""
        ranked = sorted(answers, key=lambda own: not offers(own.sets.model, "explain"))
        self._answers, self._data, self._row = {own.name: own for own in ranked}, data, None
        set_names(self.model_box, self._answers, name)
        self._start_afresh()

    def set_row(self, row: int | None) -> None:
        if row != self._row:
            self._row = row
            self._new_case()
            if self.currentWidget() is not self.overview:
                self._work()

    def reports(self) -> list[tuple[str, str]]:
        """Return the title and the HTML of what has been worked out."""
        titles = "Explanation", "What if", "Undecided rows"
        texts = self.why.html(), self.what_if.html(), self.overview.html()
        return [(title, text) for title, text in zip(titles, texts, strict=True) if text]

    @property
    def _chosen(self) -> ModelAnswers | None:
        return self._answers.get(self.model_box.currentText())

    def _model_changed(self) -> None:
        had_group = self.overview.group is not None
        self._start_afresh()
        self.model_chosen.emit(self.model_box.currentText())
        if had_group:
            self.group_chosen.emit()

    def _start_afresh(self) -> None:
        self.overview.show_message(_WORKING if self._answers else "")
        self._new_case()
        self._work()

    def _new_case(self) -> None:
        self._case = None
        if self._chosen and self._data is not None and self._row is not None:
            self._case = _ShownRow(self._chosen, self._data, self._row)
        for pane, aim in (
            (self.why, "see why it gets its answer"),
            (self.what_if, "try other values"),
        ):
            pane.show_message(_WORKING if self._case else f"Select one row to {aim}.")

    def _pair_changed(self) -> None:
        if self._case:
            self._case.pair, self._case.before = self.why.pair, None
            self._work()

    def _suggest_again(self) -> None:
        if self._case:
            self._case.has_suggestions = False
            self._work()

    def _try_feature(self, name: str) -> None:
        self._sought = name
        self.setCurrentWidget(self.what_if)

    def _show_failure(self, text: str) -> None:
        if self._case:
            self._case.has_suggestions = False
        self.currentWidget().show_message(text)

    def _work(self) -> None:
        self.jobs.stop()
        pane, case = self.currentWidget(), self._case
        if pane is self.overview:
            if self._chosen and self.overview.overview is None:
                self.jobs.run(partial(self._group, self._chosen))
        elif case and pane is self.what_if:
            self.jobs.run(partial(self._try, case, dict(self.what_if.changes), self.what_if.fixed))
        elif case and case.before is None:
            self.jobs.run(partial(self._explain, case))

    # The next three run in the worker, and so change nothing themselves.

    def _group(self, answers: ModelAnswers, progress: Progress) -> Steps:
        yield partial(self.overview.show_overview, overview_of(answers.reading, progress))

    def _explain(self, case: _ShownRow, _progress: Progress) -> Steps:
        yield partial(self._explained, case, _answer(case))

    def _try(
        self, case: _ShownRow, changes: dict[str, Value], fixed: list[str], progress: Progress
    ) -> Steps:
        sets = case.answers.sets
        if (before := case.before) is None:
            yield partial(self._explained, case, before := _answer(case))
        editable = case.editable or EditableRow(sets.model, case.data[[case.row]])
        yield partial(setattr, case, "editable", editable)
        found = compared(sets.model, before, editable.changed(changes))
        yield partial(self.what_if.show_what_if, case.row, editable, found, case.answers)
        yield self._go_to_sought
        if not case.has_suggestions:
            yield partial(self.what_if.suggestions_title.setText, "Trying single changes…")
            fixed = [name for name in fixed if name in editable.places]
            listed = single_changes(sets.model, case.data[case.row], progress, fixed=fixed)
            yield partial(
                self.what_if.show_suggestions, listed, sets.determinate[case.row], sets.order
            )
            yield partial(setattr, case, "has_suggestions", True)

    def _explained(self, case: _ShownRow, found: Answer) -> None:
        case.before = found
        self.why.show_explanation(case.row, found.explanation, case.answers.sets.class_var)

    def _go_to_sought(self) -> None:
        name, self._sought = self._sought, ""
        if name:
            self.what_if.go_to(name)


def _answer(case: _ShownRow) -> Answer:
    return answer(case.answers.reading.take(np.array([case.row])), case.pair)
