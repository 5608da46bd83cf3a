from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QObject, QSize, Qt
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import ConcurrentMixin
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, MultiInput, Output

from ..core.common.arrays import Progress, part_of
from ..data.notices import collect, notify
from ..interface.protocols import offers
from ..prediction import predict_set
from . import icon_path
from .base.background import BackgroundWidget, Finished, reason, run_job, show_messages
from .base.selection import SelectionGuard
from .views.controls import choice_box, name_box, set_names, stacked
from .views.explanation import ExplanationPane
from .views.predictions import ModelAnswers, data_columns, model_columns
from .views.table import TableView
from .views.text import describe_data, plain_label, report_items, shortened

_FILTERS = {"all": "All rows", "decided": "Decided", "undecided": "Undecided", "wrong": "Wrong"}


def _predict(
    models: Sequence[Model], data: Table, bounds: bool, robustness: bool, progress: Progress
) -> tuple[list[ModelAnswers], list[str], Table]:
    """Return each model's answers, the failures, and the output table."""
    answers, failures, table = [], [], data
    names = get_unique_names_duplicates([str(getattr(m, "name", "Model")) for m in models])
    for done, (name, model) in enumerate(zip(names, models, strict=True)):
        report = part_of(progress, done / len(models), (done + 1) / len(models))
        try:
            with collect() as notices:
                sets = predict_set(model, data, True, robustness, report)
        except Exception as error:  # any model may be connected, and the others must go on
            failures.append(f"{name}: {reason(error)}")
            continue
        for notice in notices:
            notify(notice)
        answers.append(ModelAnswers(name, sets, sets.holds_true_class(data)))
        has_robustness = sets.robustness is not None
        table = sets.to_table(table, name=name, bounds=bounds, robustness=has_robustness)
    return answers, failures, table


class _Explainer(QObject, ConcurrentMixin):
    """Has a thread of its own, so that selecting a row never cancels the predictions."""

    def __init__(self, pane: ExplanationPane) -> None:
        QObject.__init__(self, pane)
        ConcurrentMixin.__init__(self)
        self._pane = pane

    def explain(self, answers: ModelAnswers, data: Table, row: int, pair: Any) -> None:
        explain, class_var = offers(answers.sets.model).explain, answers.sets.class_var
        if explain:
            self.start(run_job, lambda _: (row, explain(data[[row]], pair), class_var))

    def on_done(self, finished: Finished) -> None:
        self._pane.show_explanation(*finished.result)

    def on_exception(self, error: Exception) -> None:
        self._pane.show_message(reason(error))


class OWCredalPredictions(SelectionGuard, BackgroundWidget):
    name = "Credal Predictions"
    description = "Shows each row's set of possible classes, how firm it is, and why."
    icon = icon_path("CredalPredictions")
    priority = 110
    keywords = "predict, set, undecided, explain, robustness, probability bounds"

    class Inputs:
        data = Input("Data", Table)
        models = MultiInput("Models", Model, filter_none=True)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        selected_data = Output("Selected Data", Table)

    class Warning(BackgroundWidget.Warning):
        model_failed = Msg("{}")

    row_filter = Setting("all")
    filter_model = Setting("", schema_only=True)
    show_bounds = Setting(True)
    with_robustness = Setting(False)
    output_bounds = Setting(False)
    selection = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.models: list[Model] = []
        self.answers: list[ModelAnswers] = []
        self._table: Table | None = None
        self._add_controls()
        self.view, self.pane = TableView(), ExplanationPane()
        self.view.verticalHeader().show()
        self.view.selected.connect(self._selection_changed)
        self._explainer = _Explainer(self.pane)
        self.pane.model_chosen.connect(self._explain)
        self.pane.pair_chosen.connect(lambda: self._explain(self.pane.pair))
        stacked(self.mainArea, self.view, self.pane, (3, 2))
        self._show(([], [], None))

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Show")
        box.layout().addWidget(choice_box(self, "row_filter", _FILTERS, self._filter_changed))
        self.filter_box = name_box(self._filter_model_changed)
        self.filter_box.setToolTip("Whose answers the filter looks at.")
        box.layout().addWidget(self.filter_box)
        gui.checkBox(box, self, "show_bounds", "Probability bars", callback=self._fill_view)
        box = gui.vBox(self.controlArea, "Add")
        for setting, label, hint in (
            ("with_robustness", "Robustness", "Show and output how firm each answer is."),
            ("output_bounds", "Probabilities to the output", "Each class's lowest and highest."),
        ):
            gui.checkBox(box, self, setting, label, tooltip=hint, callback=self.handleNewSignals)
        self.summary = plain_label(gui.vBox(self.controlArea, "Summary"))
        self.summary.setFixedWidth(200)
        self.summary.setAlignment(Qt.AlignTop)
        gui.rubber(self.controlArea)

    def sizeHint(self) -> QSize:
        return QSize(1180, 700)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        if not self.keeps_selection(data, has_selection=bool(self.selection)):
            self.selection = []
        self.data = data

    @Inputs.models
    def set_model(self, index: int, model: Model) -> None:
        self.models[index] = model

    @Inputs.models.insert
    def insert_model(self, index: int, model: Model) -> None:
        self.models.insert(index, model)

    @Inputs.models.remove
    def remove_model(self, index: int) -> None:
        del self.models[index]

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._show(([], [], None))
        if self.data is not None and self.models:
            options = self.output_bounds, self.with_robustness
            self.start_job(partial(_predict, list(self.models), self.data, *options), self._show)

    def _show(self, result: tuple[list[ModelAnswers], list[str], Table | None]) -> None:
        self.answers, failures, table = result
        self._table = table if self.answers else None
        show_messages(self.Warning.model_failed, failures if self.answers else [])
        show_messages(self.Error.failed, [] if self.answers else failures)
        lines = [f"{shortened(answers.name)}: {answers.summary()}." for answers in self.answers]
        needs = (
            "Connect Data and at least one model." if self.data is None or not self.models else ""
        )
        self.summary.setText("\n\n".join(lines) or needs)
        names = [answers.name for answers in self.answers]
        set_names(self.filter_box, ["by any model", *names], self.filter_model)
        self.filter_box.setEnabled(len(names) > 1)
        set_names(self.pane.model_box, [answers.name for answers in self._credal_answers()])
        self.Outputs.predictions.send(self._table)
        self._fill_view()

    def _credal_answers(self) -> list[ModelAnswers]:
        return [answers for answers in self.answers if offers(answers.sets.model).explain]

    def _fill_view(self) -> None:
        self.view.clear()
        if self.data is not None and self.answers:
            domain, columns = self.data.domain, []
            for answers in self.answers:
                columns += model_columns(answers, self.view.fontMetrics(), self.show_bounds)
            targets = data_columns(self.data, domain.class_vars)
            columns += [replace(column, title=f"{column.title}\n(true)") for column in targets]
            self._n_reported = len(columns)
            columns += data_columns(self.data, domain.metas + domain.attributes)
            self.view.set_columns(columns, len(self.data))
            self._apply_filter()
            self.view.select_rows(self.selection)
        self._send_selection()

    def _apply_filter(self) -> None:
        index = self.filter_box.currentIndex()
        judges = self.answers[index - 1 : index] if index > 0 else self.answers
        if judges:
            visible = np.any([answers.rows(self.row_filter) for answers in judges], axis=0)
            self.view.set_visible_rows(visible | (self.row_filter == "all"))

    def _filter_model_changed(self) -> None:
        self.filter_model = self.filter_box.currentText()
        self._filter_changed()

    def _filter_changed(self) -> None:
        self._apply_filter()
        self._selection_changed()

    def _selection_changed(self) -> None:
        if self.answers:  # with nothing shown, a saved selection still waits for its rows
            self.selection = self.view.selected_rows().tolist()
            self.remember_selection(self.data)
        self._send_selection()

    def _send_selection(self) -> None:
        rows = self.view.selected_rows()
        has_rows = self._table is not None and len(rows)
        self.Outputs.selected_data.send(self._table[rows] if has_rows else None)  # type: ignore[index]
        self._explain()

    def _explain(self, pair: tuple[str, str] | None = None) -> None:
        self._explainer.cancel()
        rows, credal = self.view.selected_rows(), self._credal_answers()
        if len(rows) == 1 and credal:
            if pair is None:
                self.pane.show_message("Working…")
            answers = credal[self.pane.model_box.currentIndex()]
            self._explainer.explain(answers, self.data, int(rows[0]), pair)
        elif self.answers and not credal:
            self.pane.show_message("Only credal models, such as NCC, explain their answers.")
        else:
            self.pane.show_message("Select one row to see why it gets its answer.")

    def send_report(self) -> None:
        if not self.answers:
            return
        summaries = [(answers.name, answers.summary()) for answers in self.answers]
        report_items(self, "", [*describe_data(self.data), *summaries])
        if self.pane.story_html:
            self.report_raw("Explanation", self.pane.story_html + self.pane.evidence.html())
        self.report_raw(_FILTERS[self.row_filter], self.view.html(self._n_reported))

    def onDeleteWidget(self) -> None:
        self._explainer.shutdown()
        super().onDeleteWidget()
