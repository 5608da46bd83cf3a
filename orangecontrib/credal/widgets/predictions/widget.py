from collections.abc import Sequence
from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QTextBrowser
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget

from ...base.reading import SHOWN_LEVEL
from ...core.common.arrays import Bools, Ints
from ...core.common.progress import Progress, never_falling, nth_part, pulse
from ...data.notices import collect, notify
from ...deciding.outcomes import read_with_outcomes
from ...explain.overlap import count_training_rows
from ...monitoring.batch import batch_check_of
from ...prediction import prediction_of
from .. import icon_path
from ..base.background import BackgroundWidget, reason, show_messages
from ..base.selection import SelectionGuard
from ..views.controls import choice_box, name_box, set_names, stacked
from ..views.note import WarningList
from ..views.table import TableView
from ..views.text import clipped, describe_data, plain_label, report_items
from .details import Details
from .table import ModelAnswers, all_columns, shown_bounds

_FILTERS = {
    "all": "All rows",
    "decided": "Decided",
    "undecided": "Undecided",
    "wrong": "Wrong",
    "unfamiliar": "Unfamiliar",
}


class _Extras(NamedTuple):
    """Which columns the output gets besides the sets."""

    bounds: bool
    robustness: bool
    reasons: bool


def _summary(answers: ModelAnswers) -> str:
    return "\n".join([f"{answers.summary()}.", *answers.remarks()])


def _answers(
    name: str, model: Model, data: Table, extras: _Extras, progress: Progress
) -> ModelAnswers:
    reading = read_with_outcomes(model, data)
    sets = prediction_of(reading, True, extras.robustness, extras.reasons, progress)
    if interval := reading.interval(SHOWN_LEVEL, pulse(progress, 1)):
        shown = reading.for_user(interval[0]), reading.for_user(interval[1])
    else:
        shown = shown_bounds(reading, sets)
    batch = batch_check_of(reading, pulse(progress, 1)) if len(data) else None
    right, n_trained_on = sets.holds_true_class(reading.table), count_training_rows(model, data)
    return ModelAnswers(name, reading, sets, shown, right, n_trained_on, bool(interval), batch)


def _predict(
    models: Sequence[Model], data: Table, extras: _Extras, progress: Progress
) -> tuple[list[ModelAnswers], list[str], Table]:
    """Return each model's answers, the failures, and the output table."""
    answers, failures, table, progress = [], [], data, never_falling(progress)
    names = get_unique_names_duplicates([str(getattr(m, "name", "Model")) for m in models])
    warned, all_notices = dict[str, list[str]](), list[str]()
    for done, (name, model) in enumerate(zip(names, models, strict=True)):
        try:
            with collect() as notices:
                own = _answers(name, model, data, extras, nth_part(progress, done, len(models)))
        except Exception as error:  # any model may be connected, and the others must go on
            failures.append(f"{name}: {reason(error)}")
            continue
        for text in own.warnings():
            warned.setdefault(text, []).append(name)
        all_notices += notices
        answers.append(own)
        added = extras._replace(robustness=own.sets.robustness is not None)
        table = own.sets.to_table(table, name=name, **added._asdict())
    for text, whose in warned.items():  # most models find the same shift
        notify(f"{', '.join(whose)}: {text}" if len(models) > 1 else text)
    for notice in all_notices:
        notify(notice)
    return answers, failures, table


class OWCredalPredictions(SelectionGuard, BackgroundWidget):
    name = "Credal Predictions"
    description = "Shows each row's set of possible classes, how firm it is, and why."
    icon = icon_path("CredalPredictions")
    priority = 100
    window_size = 1260, 760
    replaces = ["orangecontrib.credal.widgets.owcredalpredictions.OWCredalPredictions"]
    keywords = "predict, set, undecided, explain, robustness, probability bounds, what if, reasons"

    class Inputs:
        data = Input("Data", Table)
        models = MultiInput("Models", Model, filter_none=True)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        selected_data = Output("Selected Data", Table)
        undecided_data = Output("Undecided Data", Table)

    class Warning(OWWidget.Warning):
        model_failed = Msg("{}")

    settings_version = 3
    row_filter = Setting("all")
    filter_model = Setting("", schema_only=True)
    show_bounds = Setting(True)
    with_robustness = Setting(False)
    with_reasons = Setting(False)
    output_bounds = Setting(False)
    tab = Setting(0, schema_only=True)
    explained_model = Setting("", schema_only=True)
    fixed_features = Setting([], schema_only=True)
    sorting = Setting(None, schema_only=True)
    selection = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.models: list[Model] = []
        self.answers: list[ModelAnswers] = []
        self._table: Table | None = None
        self._add_controls()
        self._add_views()
        self._show(([], [], None))

    def _add_views(self) -> None:
        self.view, self.details = TableView(cuts_ends=True), Details()
        self.view.verticalHeader().show()
        self.view.sorting = self.sorting and tuple(self.sorting)
        self.details.setCurrentIndex(self.tab)
        self.details.what_if.fixed = list(self.fixed_features)
        self.details.what_if.fixed_changed.connect(self._remember_view)
        self.view.selected.connect(self._selection_changed)
        self.view.sorting_changed.connect(self._remember_view)
        self.details.currentChanged.connect(self._remember_view)
        self.details.model_chosen.connect(partial(setattr, self, "explained_model"))
        self.details.group_chosen.connect(self._shown_rows_changed)
        self.warning_list = WarningList()
        self.mainArea.layout().addWidget(self.warning_list)
        self.group_box = gui.hBox(self.mainArea)
        self.group_label = plain_label(self.group_box)
        self.group_box.layout().setStretch(0, 1)
        self.leave_group_button = gui.button(
            self.group_box, self, "Clear Filter", self._filter_changed, autoDefault=False
        )
        stacked(self.mainArea, self.view, self.details, (1, 1))

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Show")
        box.layout().addWidget(choice_box(self, "row_filter", _FILTERS, self._filter_changed))
        self.filter_box = name_box(self._filter_model_changed)
        self.filter_box.setToolTip("Whose answers the filter looks at.")
        box.layout().addWidget(self.filter_box)
        gui.checkBox(box, self, "show_bounds", "Probability bars", callback=self._fill_view)
        box = gui.vBox(self.controlArea, "Add")
        for setting, label, hint in (
            ("with_reasons", "Reasons", "Each row's cause, main factors and what to measure next."),
            ("with_robustness", "Robustness", "Show and output how firm each answer is."),
            (
                "output_bounds",
                "Probabilities to the output",
                "Each class's lowest and highest under the model's caution.",
            ),
        ):
            gui.checkBox(box, self, setting, label, tooltip=hint, callback=self.handleNewSignals)
        self.summary = plain_label(gui.vBox(self.controlArea, "Summary"))
        self.summary.setFixedWidth(200)
        self.summary.setAlignment(Qt.AlignTop)
        gui.rubber(self.controlArea)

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
            extras = _Extras(self.output_bounds, self.with_robustness, self.with_reasons)
            self.start_job(partial(_predict, list(self.models), self.data, extras), self._show)

    def _show(self, result: tuple[list[ModelAnswers], list[str], Table | None]) -> None:
        self.answers, failures, table = result
        self._table = table if self.answers else None
        show_messages(self.Warning.model_failed, failures if self.answers else [])
        show_messages(self.Error.failed, [] if self.answers else failures)
        self.warning_list.set_warnings([*failures, *self.job_notices] if self.answers else [])
        lines = [f"{clipped(own.name, 40)}: {_summary(own)}" for own in self.answers]
        lacks_input = self.data is None or not self.models
        needs = "Connect Data and at least one model." if lacks_input else ""
        self.summary.setText("\n\n".join(lines) or needs)
        names = [answers.name for answers in self.answers]
        set_names(self.filter_box, ["by any model", *names], self.filter_model)
        self.filter_box.setEnabled(len(names) > 1)
        self.details.set_answers(self.answers, self.data, self.explained_model)
        self.Outputs.predictions.send(self._table)
        self._send_undecided()
        self._fill_view()

    def _fill_view(self) -> None:
        self.view.clear()
        if self.data is not None and self.answers:
            options = self.view.fontMetrics(), self.show_bounds
            columns, self._n_reported = all_columns(self.data, self.answers, *options)
            self.view.set_columns(columns, len(self.data))
        self._apply_filter()
        self.view.select_rows(self.selection)
        self._send_selection()

    def _rows(self, kind: str) -> Bools:
        """Return the rows that are of this kind for the filter's model, or for any."""
        index = self.filter_box.currentIndex()
        judges = self.answers[index - 1 : index] if index > 0 else self.answers
        return np.any([answers.rows(kind) for answers in judges], axis=0) | (kind == "all")

    def _apply_filter(self) -> None:
        """A group from the overview takes the place of the filter."""
        pane = self.details.overview
        self.group_label.setText(f"Showing the {pane.describe_group()}.")
        self.group_box.setVisible(pane.group is not None)
        if self.answers:
            visible = self._rows(self.row_filter)
            if pane.overview and pane.group:
                visible = np.isin(np.arange(len(visible)), pane.overview.rows(*pane.group))
            self.view.set_visible_rows(visible)

    def _filter_model_changed(self) -> None:
        self.filter_model = self.filter_box.currentText()
        self._send_undecided()
        self._filter_changed()

    def _filter_changed(self) -> None:
        self.details.overview.clear_group()
        self._shown_rows_changed()

    def _shown_rows_changed(self) -> None:
        self._apply_filter()
        self._selection_changed()

    def _selection_changed(self) -> None:
        if self.answers:  # with nothing shown, a saved selection still waits for its rows
            self.selection = self.view.selected_rows().tolist()
            self.remember_selection(self.data)
        self._send_selection()

    def _remember_view(self) -> None:
        self.sorting, self.tab = self.view.sorting, self.details.currentIndex()
        self.fixed_features = list(self.details.what_if.fixed)

    def _part(self, rows: Ints) -> Table | None:
        return self._table[rows] if self._table is not None and len(rows) else None

    def _send_undecided(self) -> None:
        self.Outputs.undecided_data.send(self._part(np.flatnonzero(self._rows("undecided"))))

    def _send_selection(self) -> None:
        rows = self.view.selected_rows()
        self.Outputs.selected_data.send(self._part(rows))
        self.details.set_row(int(rows[0]) if len(rows) == 1 else None)

    def copy_to_clipboard(self) -> None:
        """Orange takes the shortcut, also from a pane's text."""
        if isinstance(focused := self.focusWidget(), QTextBrowser):
            focused.copy()
        else:
            self.view.copy_selection()

    def send_report(self) -> None:
        if not self.answers:
            return
        summaries = [(answers.name, _summary(answers)) for answers in self.answers]
        report_items(self, "", [*describe_data(self.data), *summaries])
        report_items(self, "", [("Warning", text) for text in self.warning_list.warnings])
        for title, text in self.details.reports():
            self.report_raw(title, text)
        shown = escape(self.details.overview.describe_group()) or _FILTERS[self.row_filter]
        self.report_raw(shown, self.view.html(self._n_reported, numbered=True))

    def onDeleteWidget(self) -> None:
        self.details.jobs.shutdown()
        super().onDeleteWidget()
