from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QTableView, QTabWidget
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting, SettingProvider
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from ..core.common.arrays import Progress, part_of
from ..data.notices import collect, notify
from ..evaluation import EvaluationResults, SetConfusion
from ..evaluation.folds import Folds, make_folds
from ..evaluation.results import joined
from ..evaluation.run import evaluate_folds
from . import icon_path
from .base.multi_learner import MultiLearnerWidget
from .base.sampling_controls import ON_TEST, SamplingControls
from .views import scores
from .views.controls import choice_box, name_box, set_names, stacked
from .views.outcomes import OutcomesView
from .views.table import TableView
from .views.text import describe_data, report_items

_DETAILS = {
    "pooled": "Over all rows",
    "spread": "With the spread over folds",
    "folds": "Fold by fold",
}

#: By a learner's id: its results, which keep the learner and so its id alive, and its notices.
_Cache = dict[int, tuple[EvaluationResults, list[str]]]


def _test_new_learners(
    folds: Callable[[], Folds],
    learners: Sequence[Learner],
    preprocessor: Preprocess | None,
    cache: _Cache,
    progress: Progress,
) -> EvaluationResults:
    """Finished learners go into the cache at once, so a cancelled run does not lose them."""
    made, new = folds(), {id(x): x for x in learners if id(x) not in cache}
    for done, learner in enumerate(new.values()):
        report = part_of(progress, done / len(new), (done + 1) / len(new))
        with collect() as notices:
            results = evaluate_folds(made, [learner], preprocessor, callback=report)
        cache[id(learner)] = results, notices
    parts = [cache[id(learner)] for learner in learners]
    for _, notices in sorted(parts, key=lambda part: not part[0].errors):
        for notice in notices:
            notify(notice)
    together = joined([results for results, _ in parts])
    together.fold_scores()  # slow with thousands of folds, and kept
    return together


class OWCredalTestAndScore(MultiLearnerWidget):
    name = "Credal Test and Score"
    description = "Measures and compares classifiers that may answer with several classes."
    icon = icon_path("CredalTestAndScore")
    priority = 120
    keywords = "cross validation, evaluate, determinacy, u65, compare, confusion"

    class Inputs(MultiLearnerWidget.Inputs):
        test_data = Input("Test Data", Table)
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs:
        predictions = Output("Predictions", Table, default=True)
        selected_data = Output("Selected Data", Table)
        scores = Output("Scores", Table)
        results = Output("Evaluation Results", Results)

    class Information(OWWidget.Information):
        needs = Msg("Connect {}.")
        approximate = Msg("Some sets may hold an extra class: {}.")
        test_data_unused = Msg("Test Data is not used. Choose 'Test on test data' to use it.")

    sampler = SettingProvider(SamplingControls)
    detail = Setting("pooled")
    compared_score = Setting("u65")
    rope = Setting(0.01)
    tab = Setting(0)
    confusion_learner = Setting("", schema_only=True)
    #: The selected cells of the confusion table, as (true class, set).
    selected_cells = Setting([], schema_only=True)

    graph_name = "outcomes.picture"

    def __init__(self) -> None:
        super().__init__()
        self.test_data: Table | None = None
        self.preprocessor: Preprocess | None = None
        self.results: EvaluationResults | None = None
        self._confusion: SetConfusion | None = None
        self._predictions: Any = None
        self._cache: _Cache = {}
        self.sampler = SamplingControls(self, self._sampling_changed)
        box = gui.vBox(self.controlArea, "Scores")
        box.layout().addWidget(choice_box(self, "detail", _DETAILS, self._show_scores))
        gui.rubber(self.controlArea)

        self.score_view, self.outcomes = TableView(selectable=False), OutcomesView()
        self.tabs = QTabWidget()
        self.tabs.addTab(self.outcomes, "Outcomes")
        self.tabs.addTab(self._comparison_page(), "Comparison")
        self.tabs.addTab(self._confusion_page(), "Confusion")
        self.tabs.setCurrentIndex(self.tab)
        self.tabs.currentChanged.connect(partial(setattr, self, "tab"))
        stacked(self.mainArea, self.score_view, self.tabs, (1, 2))
        self.handleNewSignals()

    def _comparison_page(self) -> Any:
        page = gui.vBox(None, margin=4)
        line = gui.hBox(page)
        gui.widgetLabel(line, "Bayesian comparison of")
        titles = {score: scores.score_title(score) for score in scores.SCORES}
        line.layout().addWidget(choice_box(self, "compared_score", titles, self._show_comparison))
        gui.doubleSpin(
            line,
            self,
            "rope",
            0,
            1,
            0.005,
            decimals=3,
            label="Negligible difference:",
            tooltip="0.01 is one percentage point.",
            alignment=Qt.AlignRight,
            callback=self._show_comparison,
        )
        gui.rubber(line)
        self.comparison_view = TableView(selectable=False)
        page.layout().addWidget(self.comparison_view)
        return page

    def _confusion_page(self) -> Any:
        page = gui.vBox(None, margin=4)
        line = gui.hBox(page)
        gui.widgetLabel(line, "Answers of")
        self.learner_box = name_box(self._confusion_learner_chosen)
        line.layout().addWidget(self.learner_box, 1)
        line.layout().addWidget(gui.widgetLabel(None, "Click cells to output their rows."), 2)
        self.confusion_view = TableView(sortable=False)
        self.confusion_view.setSelectionBehavior(QTableView.SelectItems)
        self.confusion_view.selected.connect(self._cells_selected)
        page.layout().addWidget(self.confusion_view)
        return page

    def sizeHint(self) -> QSize:
        return QSize(1120, 560)

    def data_changed(self) -> None:
        self.sampler.set_data(self.data)
        self._cache = {}

    @Inputs.test_data
    @check_sql_input
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data
        if self.sampler.method == ON_TEST:
            self._cache = {}

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor, self._cache = preprocessor, {}

    def _sampling_changed(self) -> None:
        self._cache = {}
        self.handleNewSignals()

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._show(None)
        on_test = self.sampler.method == ON_TEST
        is_lacking = {
            "Data": self.data is None,
            "a learner": not self.learners,
            "Test Data": on_test and self.test_data is None,
        }
        lacking = [name for name in is_lacking if is_lacking[name]]
        self.Information.needs(" and ".join(lacking), shown=bool(lacking))
        self.Information.test_data_unused(shown=not on_test and self.test_data is not None)
        self._cache = {id(x): self._cache[id(x)] for x in self.learners if id(x) in self._cache}
        if not lacking:
            test_data = self.test_data if on_test else None
            folds = partial(make_folds, self.data, self.sampler.sampling(), test_data)
            job = partial(
                _test_new_learners, folds, list(self.learners), self.preprocessor, self._cache
            )
            self.start_job(job, self._show)

    def _show(self, results: EvaluationResults | None) -> None:
        if results is not None and not results.succeeded:
            self.show_total_failure(results.errors)
            results = None
        self.results, self._predictions = results, None
        if results is not None:
            self._predictions = LazyValue[Table](results.to_table, length=len(results.actual))
        set_names(self.learner_box, results.succeeded if results else [], self.confusion_learner)
        flagged = scores.approximate_text(results) if results else ""
        self.Information.approximate(flagged, shown=bool(flagged))
        self.outcomes.set_results(results)
        self._show_scores()
        self._show_comparison()
        self._show_confusion()
        self.Outputs.predictions.send(self._predictions)
        self.Outputs.scores.send(results and results.scores_table())
        self.Outputs.results.send(results and results.to_orange())

    def _show_scores(self) -> None:
        self.score_view.clear()
        if self.results:
            self.score_view.set_columns(*scores.score_columns(self.results, self.detail))

    def _show_comparison(self) -> None:
        self.comparison_view.clear()
        if self.results:
            table = scores.comparison_columns(self.results, self.compared_score, self.rope)
            self.comparison_view.set_columns(*table)

    def _confusion_learner_chosen(self) -> None:
        self.confusion_learner, self.selected_cells = self.learner_box.currentText(), []
        self._show_confusion()

    def _show_confusion(self) -> None:
        view, self._confusion = self.confusion_view, None
        view.clear()
        if self.results:
            self._confusion = self.results.set_confusion(self.learner_box.currentText())
            view.set_columns(scores.confusion_columns(self._confusion), len(self._confusion.counts))
            view.select_cells((row, column + 1) for row, column in self._cells(self._confusion))
        self._send_selection()

    def _cells(self, confusion: SetConfusion) -> list[tuple[int, int]]:
        classes, sets = list(confusion.counts.index), list(confusion.counts.columns)
        known = [(c, s) for c, s in self.selected_cells if c in classes and s in sets]
        return [(classes.index(c), sets.index(s)) for c, s in known]

    def _cells_selected(self) -> None:
        if self._confusion is not None:
            counts, cells = self._confusion.counts, set()
            for index in self.confusion_view.selectedIndexes():
                # The class's own cell stands for its whole row.
                sets = [counts.columns[index.column() - 1]] if index.column() else counts.columns
                cells |= {(counts.index[index.row()], label) for label in sets}
            self.selected_cells = sorted(cells)
            self._send_selection()

    def _send_selection(self) -> None:
        selected = None
        if (confusion := self._confusion) is not None:
            parts = [confusion.rows(*cell) for cell in self._cells(confusion)]
            if len(rows := np.sort(np.concatenate([np.zeros(0, dtype=int), *parts]))):
                selected = self._predictions.get_value()[rows]
        self.Outputs.selected_data.send(selected)

    def send_report(self) -> None:
        if not self.results:
            return
        sampling = [("Sampling", self.sampler.description()), *self.results.errors.items()]
        report_items(self, "", [*describe_data(self.data), *sampling])
        self.report_raw("Scores", self.score_view.html())
        self.report_plot("Outcomes", self.outcomes.picture)
        if len(self.comparison_view.shown_rows):
            self.report_name("Comparison")
            compared = [
                ("Score", scores.score_title(self.compared_score)),
                ("Negligible", self.rope),
            ]
            report_items(self, "", compared)
            self.report_raw(self.comparison_view.html())
        report_items(self, "Confusion", [("Learner", self.learner_box.currentText())])
        self.report_raw(self.confusion_view.html())
