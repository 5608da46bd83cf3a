from collections.abc import Iterable, Mapping
from functools import partial
from html import escape
from typing import Any

from AnyQt.QtWidgets import QSizePolicy, QTabWidget, QTextBrowser
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting, SettingProvider
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from ...data.targets import merged_class_names
from ...data.words import listed
from ...deciding.rules import Costs
from ...evaluation.folds import make_folds
from ...evaluation.results import EvaluationResults, unique_names
from ...evaluation.run import Bench
from .. import icon_path
from ..base.background import show_messages
from ..base.grouping import GroupChoice
from ..base.multi_learner import MultiLearnerWidget
from ..base.selection import SelectionGuard
from ..views import scores
from ..views.controls import choice_box, stacked
from ..views.scores import settings_text
from ..views.table import TableView
from ..views.text import describe_data, report_items
from . import score_tables
from .outcomes import OutcomesView
from .pages import ComparisonPage, ConfusionPage, CostsPage
from .sampling_controls import ON_TEST, SamplingControls

_DETAILS = {
    "pooled": "Over all rows",
    "spread": "With the spread over folds",
    "folds": "Fold by fold",
}


class LearnerList(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        self.setMinimumSize(230, 5 * self.fontMetrics().height())

    def show_learners(self, learners: Mapping[str, Learner], states: Mapping[str, str]) -> None:
        """Both mappings go by name. A learner that has finished has no state."""
        parts = []
        for name, learner in learners.items():
            state = f" <i>({states[name]})</i>" if name in states else ""
            settings = escape(settings_text(learner) or "No settings")
            parts.append(
                f'<p style="margin: 0 0 5px 0"><b>{escape(name)}</b>{state}<br>{settings}</p>'
            )
        place = self.verticalScrollBar().value()
        self.setHtml("".join(parts))
        self.verticalScrollBar().setValue(place)


class OWCredalTestAndScore(GroupChoice, SelectionGuard, MultiLearnerWidget):
    name = "Credal Test and Score"
    description = "Measures and compares classifiers that may answer with several classes."
    icon = icon_path("CredalTestAndScore")
    priority = 110
    window_size = 1280, 760
    replaces = ["orangecontrib.credal.widgets.owcredaltestandscore.OWCredalTestAndScore"]
    keywords = "cross validation, evaluate, determinacy, u65, compare, confusion, cost, per class"

    class Inputs(MultiLearnerWidget.Inputs):
        test_data = Input("Test Data", Table)
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        selected_data = Output("Selected Data", Table)
        scores = Output("Scores", Table)
        results = Output("Evaluation Results", Results)

    class Warning(OWWidget.Warning):
        incomplete = Msg("Stopped: the scores and outputs leave out {}. Press Resume to go on.")

    class Information(OWWidget.Information):
        needs = Msg("Connect {}.")
        borrowed_costs = Msg("{}")
        approximate = Msg("Some sets may hold an extra class: {}.")
        test_data_unused = Msg("Test Data is not used. Choose 'Test on test data' to use it.")

    settings_version = 2
    sampler = SettingProvider(SamplingControls)
    detail = Setting("pooled")
    compared_score = Setting("u65")
    rope = Setting(0.01)
    tab = Setting(0)
    confusion_learner = Setting("", schema_only=True)
    #: The selected cells of the confusion table, as (true class, set).
    selected_cells = Setting([], schema_only=True)
    #: The analyst's own costs, as `CostEditor` saves them.
    costs = Setting({"costs": {}, "undecided": None}, schema_only=True)

    graph_name = "outcomes.picture"

    def __init__(self) -> None:
        super().__init__()
        self.test_data: Table | None = None
        self.preprocessor: Preprocess | None = None
        #: Those of the learners that have finished.
        self.results: EvaluationResults | None = None
        self._predictions: Any = None
        self._bench: Bench | None = None
        #: The names of the learners that have not.
        self._untested: list[str] = []
        self._add_controls()
        self._add_views()
        self.handleNewSignals()

    def _add_controls(self) -> None:
        self.sampler = SamplingControls(self, self._sampling_changed)
        self.add_group_choice(self._sampling_changed)
        box = gui.vBox(self.controlArea, "Scores")
        box.layout().addWidget(choice_box(self, "detail", _DETAILS, self._show_scores))
        self.learner_list = LearnerList()
        box = gui.vBox(self.controlArea, "Learners")
        box.layout().addWidget(self.learner_list)
        self.controlArea.layout().setStretchFactor(box, 1)

    def _add_views(self) -> None:
        self.score_view, self.class_view = TableView(selectable=False), TableView(selectable=False)
        self.outcomes, self.comparison = OutcomesView(), ComparisonPage(self)
        self.confusion = ConfusionPage(self, self._cells_selected)
        self.costs_page = CostsPage(self, self.handleNewSignals)
        self.tabs = QTabWidget()
        # Saved workflows hold a tab's number: only append.
        self.tabs.addTab(self.outcomes, "Outcomes")
        self.tabs.addTab(self.comparison.page, "Comparison")
        self.tabs.addTab(self.confusion.page, "Confusion")
        self.tabs.addTab(self.class_view, "By Class")
        self.tabs.addTab(self.costs_page.page, "Costs")
        self.tabs.setCurrentIndex(self.tab)
        self.tabs.currentChanged.connect(partial(setattr, self, "tab"))
        stacked(self.mainArea, self.score_view, self.tabs, (1, 2))

    def data_changed(self) -> None:
        self.sampler.set_data(self.data)
        self.offer_columns(self.data)
        self._bench = None

    @Inputs.test_data
    @check_sql_input
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data
        if self.sampler.method == ON_TEST:
            self._bench = None

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor, self._bench = preprocessor, None

    def _sampling_changed(self) -> None:
        self._bench = None
        self.handleNewSignals()

    @property
    def _tested_table(self) -> Table | None:
        return self.test_data if self.sampler.method == ON_TEST else self.data

    def handleNewSignals(self) -> None:
        self.stop_job()
        self.Warning.incomplete.clear()
        if not self.keeps_selection(self._tested_table, has_selection=bool(self.selected_cells)):
            self.selected_cells = []
        self._untested = unique_names(self.learners)
        self._show(None)
        self._send(None)
        if self._bench is not None:
            self._bench.keep_only(self.learners)
        is_ready = self._has_inputs()
        try:
            costs = self._costs()
        except ValueError as error:
            show_messages(self.Error.failed, [str(error)])
        else:
            if is_ready:
                self._start(costs)
        self._show_learners(is_running=self.task is not None)

    def _has_inputs(self) -> bool:
        on_test = self.sampler.method == ON_TEST
        is_lacking = {
            "Data": self.data is None,
            "a learner": not self.learners,
            "Test Data": on_test and self.test_data is None,
        }
        lacking = [name for name in is_lacking if is_lacking[name]]
        self.Information.needs(" and ".join(lacking), shown=bool(lacking))
        self.Information.test_data_unused(shown=not on_test and self.test_data is not None)
        return not lacking

    def _costs(self) -> Costs | None:
        self.Information.borrowed_costs.clear()
        classes = merged_class_names(self.data, self.kept_columns)
        costs = self.costs_page.costs(classes, self.learners)
        show_messages(self.Information.borrowed_costs, filter(None, [self.costs_page.borrowed]))
        return costs

    def _start(self, costs: Costs | None) -> None:
        if self._bench is None:
            test_data = self.test_data if self.sampler.method == ON_TEST else None
            folds = partial(
                make_folds, self.data, self.sampler.sampling(), test_data, **self.grouping
            )
            self._bench = Bench(folds, self.preprocessor)
        bench, learners = self._bench, list(self.learners)

        def step_done(results: EvaluationResults) -> None:
            self._untested = [n for n in unique_names(learners) if n not in results.names]
            if self._untested:
                self.start_job(partial(bench.test_next, learners, costs), step_done)
            elif not results.succeeded:
                self.show_total_failure(results.errors)
            self._show(results if results.succeeded else None)
            self._show_learners(is_running=True, failed=results.errors)
            if not self._untested:
                self._send(self.results)

        # What is known already is shown before a new learner starts.
        has_results = len(bench.waiting(learners)) < len(learners)
        first = bench.results if has_results else bench.test_next
        self.start_job(partial(first, learners, costs), step_done)

    def job_stopped(self) -> None:
        self._show_learners(is_running=False, failed=self.results.errors if self.results else ())
        if self.results is not None:
            self.Warning.stopped.clear()
            self.Warning.incomplete(listed(self._untested))
            show_messages(self.Warning.notices, self.job_notices)
            self._send(self.results)

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self._show(None)
        self._show_learners(is_running=False)

    def _show_learners(self, *, is_running: bool, failed: Iterable[str] = ()) -> None:
        states = dict.fromkeys(self._untested, "waiting" if is_running else "not tested")
        if is_running:
            states |= dict.fromkeys(self._untested[:1], "testing…")
        learners = dict(zip(unique_names(self.learners), self.learners, strict=True))
        self.learner_list.show_learners(learners, states | dict.fromkeys(failed, "failed"))

    def _show(self, results: EvaluationResults | None) -> None:
        self.results = results
        flagged = scores.approximate_text(results) if results else ""
        self.Information.approximate(flagged, shown=bool(flagged))
        self._show_scores()
        self.outcomes.set_results(results)
        self.comparison.show(results, len(self._untested))
        self.confusion.show(results, self._untested)
        self.class_view.set_columns(*(score_tables.class_columns(results) if results else ([], 0)))

    def _show_scores(self) -> None:
        self.score_view.clear()
        if self.results:
            self.score_view.set_columns(*score_tables.score_columns(self.results, self.detail))

    def _send(self, results: EvaluationResults | None) -> None:
        """Outputs wait until every learner has finished, or the user has stopped the rest."""
        self._predictions = results and LazyValue[Table](
            results.to_table, length=len(results.actual)
        )
        self.Outputs.predictions.send(self._predictions)
        self.Outputs.scores.send(results and results.scores_table())
        self.Outputs.results.send(results and results.to_orange())
        self._send_selection()

    def _cells_selected(self) -> None:
        self.remember_selection(self._tested_table)
        self._send_selection()

    def _send_selection(self) -> None:
        selected = None
        if self._predictions is not None and len(rows := self.confusion.selected_rows()):
            selected = self._predictions.get_value()[rows]
        self.Outputs.selected_data.send(selected)

    def send_report(self) -> None:
        if not (results := self.results):
            return
        items = [*describe_data(self.data), ("Sampling", self.sampler.description())]
        items += self.describe_grouping()
        if self._untested:
            items.append(("Not tested", ", ".join(self._untested)))
        report_items(self, "", items)
        settings = [
            (name, results.errors.get(name) or scores.settings_text(learner) or "No settings")
            for name, learner in zip(results.names, results.learners, strict=True)
        ]
        report_items(self, "Learners", settings)
        self.report_raw("Scores", self.score_view.html(n_keys=1 + (self.detail == "folds")))
        self.report_raw("By true class", self.class_view.html(n_keys=2))
        if results.costs is not None:
            self.costs_page.report(results.costs)
        self.report_plot("Outcomes", self.outcomes.picture)
        self.comparison.report()
        self.confusion.report()
