from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QGridLayout, QLabel
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import CrossValidation
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ...core.common.progress import Progress
from ...counting.learners import NCCLearner
from ...data.marks import WORDS, Mark, mark_from_word, mark_of, with_marks
from ...data.notices import collect
from ...data.words import counted
from ...evaluation.assumption import AssumptionCost, assumption_cost, resting_by_feature
from ...evaluation.folds import make_folds
from ...missing.gaps import gap_map, gap_summary
from .. import icon_path
from ..base.background import BackgroundWidget, show_messages
from ..base.grouping import GroupChoice
from ..views.controls import filter_box, stacked
from ..views.table import TableView
from ..views.text import describe_data, plain_label, report_items
from .gap_table import GapCostPanel, GapMapView, gap_columns, legend_html

_CAVEAT = (
    "MAR means missing at random. Data alone can never prove it: "
    "only you can know whether a gap has a reason."
)


def _sampling(data: Table) -> CrossValidation:
    return CrossValidation(k=max(2, min(10, len(data))))


def _measure(
    data: Table, learner: Learner, grouping: dict[str, Any], progress: Progress
) -> tuple[AssumptionCost, Table] | str:
    """Return the cost and its table, or why there is none. The marks are of use either way."""
    try:
        cost = assumption_cost(data, learner, _sampling(data), callback=progress, **grouping)
    except ValueError as error:
        return str(error)
    return cost, cost.to_table()


def _rank(
    data: Table, learner: Learner, grouping: dict[str, Any], progress: Progress
) -> pd.DataFrame | str:
    """Return what `assumption_cost(by_feature=True)` adds, or why it cannot."""
    try:
        with collect():  # measuring the cost has shown these notices
            folds = make_folds(data, _sampling(data), None, **grouping)
        return resting_by_feature(folds, learner, callback=progress)
    except ValueError as error:
        return str(error)


class OWMissingness(GroupChoice, BackgroundWidget):
    name = "Missingness"
    description = "Declare which gaps may have a reason, and see which answers depend on that."
    icon = icon_path("Missingness")
    priority = 80
    window_size = 1120, 660
    replaces = ["orangecontrib.credal.widgets.owmissingness.OWMissingness"]
    keywords = "missing values, gaps, mar, mnar, nonmar, unknown, not at random"

    class Inputs:
        data = Input("Data", Table)
        learner = Input("Learner", Learner)

    class Outputs:
        data = Output("Data", Table, default=True)
        predictions = Output("Predictions", Table)

    class Warning(OWWidget.Warning):
        no_cost = Msg("{}")

    settings_version = 2
    #: The analyst's own choices, as the marks' words by feature name. Other features keep theirs.
    choices = Setting({}, schema_only=True)
    only_with_gaps = Setting(False)
    measure_cost = Setting(True)

    graph_name = "map.picture"

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learner: Learner | None = None
        self._names: list[str] = []
        #: It does not depend on the marks, so it lasts while the data and the learner do.
        self.ranking: pd.DataFrame | None = None
        self._has_gaps = np.zeros(0, dtype=bool)
        self._add_marking_controls()
        self.add_group_choice(self._grouping_changed)
        self._add_cost_controls()
        upper = gui.vBox(None)
        line = gui.hBox(upper)
        self.search = filter_box(self._filter)
        line.layout().addWidget(self.search)
        gui.checkBox(line, self, "only_with_gaps", "Only with gaps", callback=self._filter)
        self.view, self.map = TableView(fits=True), GapMapView()
        self.view.selected.connect(self._update_scope)
        upper.layout().addWidget(self.view)
        self.legend = QLabel(textFormat=Qt.RichText, wordWrap=True)
        upper.layout().addWidget(self.legend)
        stacked(self.mainArea, upper, self.map, (5, 2))
        self.set_data(None)
        self.handleNewSignals()

    def _add_marking_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Declare")
        plain_label(box, _CAVEAT)
        self.scope = plain_label(box)
        grid = QGridLayout()
        box.layout().addLayout(grid)
        self.buttons = {}
        for row, phase in enumerate(("training", "test", "both")):
            grid.addWidget(QLabel(f"In {phase}:"), row, 0)
            for state, label in enumerate(("MAR", "nonMAR")):
                action = partial(self._mark_scope, phase, bool(state))
                button = gui.button(None, self, label, action, autoDefault=False)
                self.buttons[phase, label] = button
                grid.addWidget(button, row, 1 + state)
        hint = "Forget your choices, and keep only the marks that came with the data."
        gui.button(box, self, "Reset", self._reset, tooltip=hint, autoDefault=False)

    def _grouping_changed(self) -> None:
        self.ranking = None
        self.handleNewSignals()

    def _add_cost_controls(self) -> None:
        box = gui.vBox(self.controlArea, "What the declaration costs")
        gui.checkBox(
            box, self, "measure_cost", "Measure by cross-validation", callback=self.handleNewSignals
        )
        self.panel = GapCostPanel()
        box.layout().addWidget(self.panel, 1)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.offer_columns(data)
        self.data, self._problem, self.ranking = data, "", None
        self.legend.clear()
        self._names, self._has_gaps = [], np.zeros(0, dtype=bool)
        self.view.clear()
        self.map.set_map(np.zeros((0, 0)), [], 0)
        if data is not None:
            try:
                summary = gap_summary(data)
            except ValueError as error:  # a mark that this release cannot read
                self.data, self._problem = None, str(error)
            else:
                self._names, self._has_gaps = list(summary.index), summary["gaps"].to_numpy() > 0
                self.view.set_columns(
                    gap_columns(data, summary, self._mark, self._set_marks), len(summary)
                )
                self.map.set_map(gap_map(data), self._names, len(data))
                self.legend.setText(legend_html(data))
        self._filter()

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner, self.ranking = learner, None

    def _mark(self, name: str) -> Mark:
        if name in self.choices or self.data is None:
            return mark_from_word(self.choices[name], name)
        return mark_of(self.data.domain[name])

    def _set_marks(self, names: Sequence[str], phase: str, state: bool) -> None:
        change = dict.fromkeys(Mark._fields if phase == "both" else [phase], state)
        self.choices = self.choices | {n: WORDS[self._mark(n)._replace(**change)] for n in names}
        self.handleNewSignals()

    def _scope(self) -> list[str]:
        rows = self.view.selected_rows()
        return [self._names[row] for row in (rows if len(rows) else self.view.shown_rows)]

    def _mark_scope(self, phase: str, state: bool, *_checked: bool) -> None:
        self._set_marks(self._scope(), phase, state)

    def _reset(self) -> None:
        self.choices = {}
        self.handleNewSignals()

    def _filter(self) -> None:
        text = self.search.text().casefold()
        matches = np.array([text in name.casefold() for name in self._names], dtype=bool)
        self.view.set_visible_rows(matches & (self._has_gaps | (not self.only_with_gaps)))
        self._update_scope()

    def _update_scope(self) -> None:
        n = len(self._scope())
        which = "selected" if len(self.view.selected_rows()) else "listed"
        self.scope.setText(
            f"Set the {counted(n, f'{which} feature')}:" if self.data else "Connect Data."
        )
        for button in self.buttons.values():
            button.setEnabled(n > 0)

    def handleNewSignals(self) -> None:
        self.stop_job()
        show_messages(self.Error.failed, filter(None, [self._problem]))
        self.view.viewport().update()
        self.Warning.no_cost.clear()
        self.panel.clear()
        self.Outputs.predictions.send(None)
        marked = None
        if self.data is not None:
            # This also spells out marks inherited through Discretize, so that text files keep them.
            marked = with_marks(self.data, {name: self._mark(name) for name in self._names})
            if self.measure_cost:
                learner = self.learner or NCCLearner()
                self.panel.show_learner(learner, is_default=self.learner is None)
                self.panel.show_ranking(self.ranking)
                show = partial(self._show_cost, marked, learner)
                self.start_job(partial(_measure, marked, learner, self.grouping), show)
        self.Outputs.data.send(marked)

    def _show_cost(
        self, data: Table, learner: Learner, result: tuple[AssumptionCost, Table] | str
    ) -> None:
        if isinstance(result, str):
            show_messages(self.Warning.no_cost, [f"The cost is not measured. {result}"])
            return
        cost, table = result
        is_marked = np.array([any(self._mark(name)) for name in self._names], dtype=bool)
        if (is_marked & self._has_gaps).any():
            self.panel.show_cost(cost, learner)
        else:
            self.panel.show_unmarked(bool(self._has_gaps.any()), bool(is_marked.any()), learner)
            if self._has_gaps.any() and self.ranking is None:
                show = partial(self._show_ranking, self.job_notices)
                self.start_job(
                    partial(_rank, data, learner, self.grouping), show, changes_outputs=False
                )
        self.Outputs.predictions.send(table)

    def _show_ranking(self, notices: list[str], ranking: pd.DataFrame | str) -> None:
        show_messages(self.Warning.notices, self.job_notices + notices)
        if isinstance(ranking, str):
            show_messages(self.Warning.no_cost, [f"The features are not ranked. {ranking}"])
        else:
            self.ranking = ranking
            self.panel.show_ranking(ranking)

    def send_report(self) -> None:
        if self.data is None:
            return
        report_items(self, "", [*describe_data(self.data), *self.describe_grouping()])
        self.report_raw("Features", self.view.html())
        self.report_caption(_CAVEAT)
        self.report_plot("Where the gaps lie", self.map.picture)
        self.panel.report(self)
