"""The Confusion tab of Credal Test and Score. Its settings are the widget's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from AnyQt.QtWidgets import QTableView
from Orange.widgets import gui

from ...core.common.arrays import Ints
from ...evaluation import EvaluationResults, SetConfusion
from ..views import score_tables
from ..views.controls import name_box, set_names
from ..views.labelled_table import LabelledTableView
from ..views.text import report_items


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
