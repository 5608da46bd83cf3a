from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from AnyQt.QtWidgets import QWidget
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ...base.reading import Reading
from ...core.common.progress import Progress, part_of
from ...data.grouping import GroupName
from ...data.notices import collect, notify
from ...data.typed import ANY_PERCENT
from ...deciding.model import DecisionModel
from ...deciding.outcomes import NoOutcomesError, Outcomes, outcomes_of, read_with_outcomes
from ...monitoring.audit import LIMIT, audit_of
from ...monitoring.batch import batch_check_of
from ...monitoring.performance import RivalRisks, rival_risks
from ...prediction import prediction_of
from .. import DECISIONS, icon_path
from ..base.background import BackgroundWidget, show_messages
from ..base.grouping import GroupChoice
from ..base.selection import SelectionGuard, fingerprint
from ..views.aim_controls import share_of
from ..views.controls import name_box, set_names
from ..views.note import Note
from ..views.number_box import number_box
from ..views.text import describe_data, report_items, tooltip
from .pages import AuditFindings, AuditView
from .performance import Performance

_T = TypeVar("_T")
_NO_INPUT = "Connect a Model, and Data that it has not seen. The data needs no target."
_LIMIT_HELP = (
    "Test against this number in place of the rule's own. For a model without a rule, it is the "
    "share of the decided rows that may be wrong."
)
_RISK_HELP = "The performance figures are for this class against all others."
_RETUNE_HELP = (
    "Outputs the same classifier with its rule set on these rows, which need outcomes. Use it when "
    "the promise is broken and the data is sound. Audit the new model on later rows."
)


class _ReadBatch(NamedTuple):
    reading: Reading
    outcomes: Outcomes | None
    #: The rows with the model's answers.
    answered: Table


def _read(model: Model, data: Table, progress: Progress) -> _ReadBatch:
    reading = read_with_outcomes(model, data)
    try:
        outcomes = outcomes_of(reading, progress)
    except NoOutcomesError:
        outcomes = None
    return _ReadBatch(reading, outcomes, prediction_of(reading).to_table(data))


def _retune(model: Model, data: Table, group: GroupName, progress: Progress) -> DecisionModel | str:
    """Return the new model, or why there is none. The findings are of use either way."""
    if not isinstance(model, DecisionModel):
        return f"{model.name} has no rule to set. Train it in a Decision Rule widget."
    try:
        return model.retune(data, group=group, callback=progress)
    except ValueError as error:
        return str(error)


def _rival(rival: Model, reading: Reading) -> RivalRisks | None:
    """The audit is of use without it."""
    try:
        return rival_risks(rival, reading)
    except ValueError as error:
        notify(f"The Rival is left out. {error}")
        return None


@dataclass
class _Work:
    """Keeps the long steps while only the options change. The worker fills it in."""

    model: Model
    data: Table
    rival: Model | None
    done: dict[object, tuple[Any, list[str]]] = field(default_factory=dict)

    def _once(self, key: object, step: Callable[[], _T]) -> _T:
        if key not in self.done:
            with collect() as notices:
                self.done[key] = step(), notices
        for notice in self.done[key][1]:
            notify(notice)
        return self.done[key][0]

    def run(
        self, options: dict[str, Any], retunes: bool, risk_of: str, progress: Progress
    ) -> "_AuditResult":
        inputs, group, time = (self.model, self.data), options["group"], options["time"]
        read = self._once("read", partial(_read, *inputs, part_of(progress, 0, 0.4)))
        check = partial(batch_check_of, read.reading, part_of(progress, 0.4, 0.5), group, time)
        batch = self._once(("check", group, time), check)
        listing = partial(batch.unfamiliar_table, part_of(progress, 0.5, 0.6))
        unfamiliar = self._once("unfamiliar", listing)
        audit = performance = rival = None
        if read.outcomes:
            if self.rival is not None:
                rival = self._once("rival", partial(_rival, self.rival, read.reading))
            audit = audit_of(read.outcomes, **options, rival=rival)
            performance = Performance.of(audit, risk_of)
        retune = partial(_retune, *inputs, group, part_of(progress, 0.6, 1))
        retuned = self._once(("retune", group), retune) if retunes else None
        findings = AuditFindings(batch, unfamiliar, audit, performance)
        return _AuditResult(findings, read.answered, retuned)


class _AuditResult(NamedTuple):
    findings: AuditFindings
    answered: Table
    retuned: DecisionModel | str | None


class OWModelAudit(GroupChoice, SelectionGuard, BackgroundWidget):
    name = "Model Audit"
    description = "Checks whether new data is like the training data, and the promise still holds."
    icon = icon_path("ModelAudit")
    category = DECISIONS
    priority = 80
    window_size = 1180, 760
    replaces = ["orangecontrib.credal.widgets.owmodelaudit.OWModelAudit"]
    keywords = (
        "monitor, drift, shift, stability, psi, validate, fairness, subgroup, recalibrate, auc, "
        "roc, calibration, decision curve, net benefit"
    )

    class Inputs:
        model = Input("Model", Model, default=True)
        data = Input("Data", Table)
        rival = Input("Rival", Model)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        unfamiliar = Output("Unfamiliar Data", Table)
        features = Output("Features", Table)
        rates = Output("Rates", Table)
        performance = Output("Performance", Table)
        model = Output("Model", Model, dynamic=False)

    class Warning(OWWidget.Warning):
        findings = Msg("{}")
        no_model = Msg("{}")

    COLUMN_CHOICES = {
        "by_column": (
            "Compare by:",
            "Tests the promise for each value of this column, such as men and women.",
        ),
        "time_column": (
            "Over time:",
            "Follows the answers and the rates over this column, such as a date, with a test that "
            "may be repeated every month. Automatic is the date of returned worklists.",
        ),
        "group_column": (
            "Same case:",
            "Rows with the same value here, such as one patient's visits, count for less if they "
            "are alike. Automatic is the rule's own group, or else a column that looks like an id.",
        ),
    }

    AUTOMATIC_COLUMNS = "group_column", "time_column"

    by_column = Setting("", schema_only=True)
    #: A class's name, or "" for the model's usual one.
    risk_of = Setting("", schema_only=True)
    has_limit = Setting(False, schema_only=True)
    #: In percent.
    limit = Setting(10.0, schema_only=True)
    retunes = Setting(False, schema_only=True)
    #: A table's key in the view, and its lines.
    selection = Setting(None, schema_only=True)

    graph_name = "picture"

    def __init__(self) -> None:
        super().__init__()
        self.model: Model | None = None
        self.data: Table | None = None
        self.rival: Model | None = None
        self.result: _AuditResult | None = None
        self._work: _Work | None = None
        self._source: object = None
        self._add_controls()
        self.view = AuditView()
        self.view.selected.connect(self._selection_changed)
        self.mainArea.layout().addWidget(self.view)
        self.handleNewSignals()

    def _add_controls(self) -> None:
        changed = self.handleNewSignals
        self.add_group_choice(changed, "Columns")
        line = gui.hBox(self.controlArea, "Performance", tooltip=tooltip(_RISK_HELP))
        gui.widgetLabel(line, "Risk of:")
        self.controls.risk_of = name_box(self._risk_chosen)
        line.layout().addWidget(self.controls.risk_of, 1)
        line = gui.hBox(self.controlArea, "Limit")
        hint = tooltip(_LIMIT_HELP)
        gui.checkBox(line, self, "has_limit", "Test against", tooltip=hint, callback=changed)
        steps = (1, 2, 5, 10, 15, 20)
        line.layout().addWidget(
            number_box(self, "limit", steps, self._limit_typed, entry=ANY_PERCENT)
        )
        self.controls.limit.setFixedWidth(62)
        gui.widgetLabel(line, "%")
        box, hint = gui.vBox(self.controlArea, "Model output"), tooltip(_RETUNE_HELP)
        label = "Set the rule again on these rows"
        gui.checkBox(box, self, "retunes", label, tooltip=hint, callback=changed)
        self.new_promise = Note()
        box.layout().addWidget(self.new_promise)
        self.controlArea.layout().setStretchFactor(box, 1)

    @property
    def picture(self) -> QWidget:
        return self.view.picture

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model, self._work = model, None

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self._work = data, None
        self.offer_columns(data)

    @Inputs.rival
    def set_rival(self, rival: Model | None) -> None:
        self.rival, self._work = rival, None

    def _risk_chosen(self) -> None:
        self.risk_of = self.controls.risk_of.currentText()
        self.handleNewSignals()

    def _limit_typed(self) -> None:
        self.has_limit = True
        self.handleNewSignals()

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._show(None)
        if self.model is None or self.data is None:
            self.view.show_text(_NO_INPUT)
            return
        try:
            limit = share_of(LIMIT, "The limit", self.limit) if self.has_limit else None
        except ValueError as error:
            self.on_exception(error)
            return
        options = {"by": self.by_column or None, "limit": limit, **self.grouping}
        self._work = self._work or _Work(self.model, self.data, self.rival)
        self.start_job(partial(self._work.run, options, self.retunes, self.risk_of), self._show)

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self.view.show_text(self.error_text())

    def _show(self, result: _AuditResult | None) -> None:
        self.result = result
        found, retuned = (result.findings, result.retuned) if result else (None, None)
        self.view.show_findings(found)
        show_messages(self.Warning.findings, found.alarms if found else [])
        refusals = [f"There is no Model. {retuned}"] if isinstance(retuned, str) else []
        show_messages(self.Warning.no_model, refusals)
        model = retuned if isinstance(retuned, DecisionModel) else None
        self.new_promise.setText(str(model.assessment) if model else "".join(refusals))
        self.Outputs.model.send(model)
        self.Outputs.unfamiliar.send(found.unfamiliar if found and found.unfamiliar else None)
        self.Outputs.features.send(found and found.batch.to_table())
        self.Outputs.rates.send(found.audit.to_table() if found and found.audit else None)
        self._show_performance(found.performance if found else None)
        self._restore_selection()

    def _show_performance(self, shown: Performance | None) -> None:
        classes, chosen = (shown.classes, shown.figures.risk_of) if shown else ([], None)
        set_names(self.controls.risk_of, classes, chosen)
        has_figures = shown is not None and shown.figures.rows
        self.Outputs.performance.send(shown.figures.to_table() if shown and has_figures else None)

    def _restore_selection(self) -> None:
        """Lines mean the same rows only with the same data, columns and unfamiliar rows."""
        self._source = None
        if self.result is not None:
            rows = self.result.findings.unfamiliar
            self._source = fingerprint(self.data), self.by_column, self.time_column, len(rows)
        if not self.keeps_selection(self._source, has_selection=self.selection is not None):
            self.selection = None
        self.view.select(self.selection)
        self._send_selected()

    def _selection_changed(self) -> None:
        self.selection = self.view.selection
        self.remember_selection(self._source)
        self._send_selected()

    def _send_selected(self) -> None:
        rows = self.view.selected_rows()
        self.Outputs.selected.send(
            self.result.answered[rows] if self.result and len(rows) else None
        )

    def send_report(self) -> None:
        if self.result is None or self.model is None:
            return
        items: list[tuple[str, object]] = [("Model", self.model.name)]
        if isinstance(self.model, DecisionModel):
            items.append(("Aim", self.model.rule))
        if self.rival is not None:
            items.append(("Rival", self.rival.name))
        report_items(self, "", [*items, *describe_data(self.data)])
        self.report_raw(self.view.html())
        notes = [("Note", notice) for notice in self.job_notices]
        if isinstance(self.result.retuned, DecisionModel):
            notes.append(("With the rule set again", str(self.result.retuned.assessment)))
        report_items(self, "", notes)
