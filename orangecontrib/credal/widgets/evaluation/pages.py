"""The tabs of Credal Test and Score that have controls. Their settings are the widget's."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QStandardItem, QStandardItemModel
from AnyQt.QtWidgets import QTableView
from Orange.base import Learner
from Orange.widgets import gui

from ...core.common.arrays import Ints
from ...data.typed import NumberEntry
from ...data.words import quoted
from ...deciding.learner import DecisionLearner
from ...deciding.rules import Costs
from ...deciding.rules.costs import classes_named
from ...evaluation.confusion import SetConfusion
from ...evaluation.results import EvaluationResults
from ..views import scores
from ..views.columns import ViewColumn
from ..views.controls import name_box, set_names
from ..views.cost_matrix import CostEditor
from ..views.number_box import add_labelled, number_box
from ..views.table import TableView
from ..views.text import plain_label, report_items, shortened, tooltip
from . import score_tables


class LabelledTableView(TableView):
    """Shows the first column as the rows' headers, which do not scroll sideways. It is unsorted."""

    def __init__(self) -> None:
        super().__init__(sortable=False)
        self._labels = QStandardItemModel(self)
        self.verticalHeader().setModel(self._labels)
        self.verticalHeader().show()

    def set_columns(self, columns: Sequence[ViewColumn], n_rows: int) -> None:
        self._labels.clear()
        super().set_columns(columns, n_rows)
        for row in range(n_rows):
            label = QStandardItem(shortened(columns[0].text(row)))
            label.setToolTip(tooltip(f"{columns[0].title}: {columns[0].text(row)}"))
            self._labels.setVerticalHeaderItem(row, label)
        if columns:
            self.hideColumn(0)
        self.updateGeometries()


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
        rope = number_box(widget, "rope", 0.005, self._update, entry=NumberEntry(least=0))
        rope.setToolTip("0.01 is one percentage point, or 0.01 of mean cost, AUC or log loss.")
        rope.setFixedWidth(80)
        add_labelled(line, "Negligible difference:", rope)
        gui.rubber(line)
        self.view = TableView(selectable=False)
        self.page.layout().addWidget(self.view, 1)
        self.verdict = plain_label(self.page)
        self.verdict.setTextInteractionFlags(Qt.TextSelectableByMouse)

    @property
    def _score(self) -> str:
        """The saved choice waits until there are costs, or more classes."""
        chosen = self._widget.compared_score
        return chosen if chosen in self._offered else "u65"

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
            title, rope = scores.score_title(self._score), self._widget.rope
            report_items(self._widget, "Comparison", [("Score", title), ("Negligible", rope)])
            self._widget.report_raw(self.view.html(n_keys=2))
            report_items(self._widget, "", [("Verdict", self.verdict.text())])


class ConfusionPage:
    def __init__(self, widget: Any, selected: Callable[[], None]) -> None:
        self._widget, self._selected, self.page = widget, selected, gui.vBox(None, margin=4)
        self._results: EvaluationResults | None = None
        self._confusion: SetConfusion | None = None
        self._untested: Sequence[str] = ()
        line = gui.hBox(self.page)
        gui.widgetLabel(line, "Answers of")
        self.learner_box = name_box(self._learner_chosen)
        line.layout().addWidget(self.learner_box, 1)
        hint = "True classes down, answers across. Click cells to output their rows."
        line.layout().addWidget(gui.widgetLabel(None, hint), 2)
        self.view = LabelledTableView()
        self.view.setSelectionBehavior(QTableView.SelectItems)
        self.view.selected.connect(self._cells_selected)
        self.page.layout().addWidget(self.view)

    def show(self, results: EvaluationResults | None, untested: Sequence[str]) -> None:
        self._untested = untested
        names = results.succeeded if results else []
        set_names(self.learner_box, names, self._widget.confusion_learner)
        self._results, self._confusion = results, None
        self.view.clear()
        if results:
            self._confusion = confusion = results.set_confusion(self.learner_box.currentText())
            self.view.set_columns(score_tables.confusion_columns(confusion), len(confusion.counts))
            self.view.select_cells((row, column + 1) for row, column in self._cells(confusion))

    def selected_rows(self) -> Ints:
        """Return rows of the results' table."""
        table = self._confusion
        parts = [] if table is None else [table.rows(*cell) for cell in self._cells(table)]
        return np.sort(np.concatenate([np.zeros(0, dtype=int), *parts]))

    def _cells(self, confusion: SetConfusion) -> list[tuple[int, int]]:
        if self._widget.confusion_learner in self._untested:
            return []  # another learner's table stands in until then
        classes, sets = list(confusion.counts.index), list(confusion.counts.columns)
        known = [(c, s) for c, s in self._widget.selected_cells if c in classes and s in sets]
        return [(classes.index(c), sets.index(s)) for c, s in known]

    def _learner_chosen(self) -> None:
        self._widget.confusion_learner = self.learner_box.currentText()
        self._widget.selected_cells = []
        self.show(self._results, self._untested)
        self._selected()

    def _cells_selected(self) -> None:
        if self._confusion is not None:
            counts, places = self._confusion.counts, self.view.selectedIndexes()
            self._widget.confusion_learner = self.learner_box.currentText()
            self._widget.selected_cells = sorted(
                (counts.index[x.row()], counts.columns[x.column() - 1])
                for x in places
                if x.column()
            )
            self._selected()

    def report(self) -> None:
        report_items(self._widget, "Confusion", [("Learner", self.learner_box.currentText())])
        self._widget.report_raw(self.view.html())


class CostsPage:
    """The analyst's own costs or, while there are none, those of a connected Decision Rule."""

    def __init__(self, widget: Any, changed: Callable[[], None]) -> None:
        self._widget, self._changed, self.page = widget, changed, gui.vBox(None, margin=4)
        self._classes: Sequence[str] | None = None
        #: Says whose costs are borrowed, if any are.
        self.borrowed = ""
        self.editor = CostEditor()
        self.editor.changed.connect(self._edited)
        self.page.layout().addWidget(self.editor)
        self.source = plain_label(self.page)
        gui.rubber(self.page)

    def costs(self, classes: Sequence[str] | None, learners: Sequence[Learner]) -> Costs | None:
        """Show and return the costs that hold. A bad one raises `ValueError`."""
        self._show(classes, self._widget.costs)
        self.borrowed, unused = "", self.editor.unused_classes
        rule = self.editor.rule()
        is_own = bool(rule.undecided is not None or any(rule.costs.values()))
        lenders = [] if is_own or not classes else _with_costs(learners, classes)
        if lenders:
            name, rule = lenders[0]
            self.borrowed = f"Cost is scored with the costs of {shortened(name, 50)}."
            if any(other != rule for _, other in lenders):
                self.borrowed += " Other learners aim at other costs."
            kept = self.editor.saved["costs"]
            merged = {c: {**kept.get(c, {}), **rule.costs.get(c, {})} for c in {*kept, *rule.costs}}
            self._show(classes, {"costs": merged, "undecided": rule.undecided})
            source = f"{self.borrowed} Change one to use your own."
        elif is_own:
            source = "Cost is scored with these costs. They do not change any learner's answers."
        else:
            source = "Set a cost to get each learner's mean cost per row."
        if unused:
            source += f" The costs of {quoted(unused)} are not used: the data lacks them."
        self.source.setText(source)
        return rule if is_own or lenders else None

    def report(self, costs: Costs) -> None:
        undecided = "the mean over its set" if costs.undecided is None else f"{costs.undecided:g}"
        items = [("Source", self.borrowed or "Set here"), ("An undecided row costs", undecided)]
        report_items(self._widget, "Costs", items)
        self._widget.report_raw(self.editor.html() or escape(str(costs)))

    def _show(self, classes: Sequence[str] | None, saved: dict[str, Any]) -> None:
        if classes != self._classes or saved != self.editor.saved:  # or the cell would lose focus
            self._classes = classes
            self.editor.set_costs(classes, saved)

    def _edited(self) -> None:
        self._widget.costs = self.editor.saved
        self._changed()


def _with_costs(learners: Sequence[Learner], classes: Sequence[str]) -> list[tuple[str, Costs]]:
    """Return the names and rules of the learners that aim at costs among these classes."""
    return [
        (learner.name, learner.rule)
        for learner in learners
        if isinstance(learner, DecisionLearner)
        and isinstance(learner.rule, Costs)
        and set(classes_named(learner.rule.costs)) <= set(classes)
    ]
