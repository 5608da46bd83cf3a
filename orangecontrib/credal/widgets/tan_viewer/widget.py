from functools import partial
from typing import Any

from Orange.classification import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import AttributeList, Input, Msg, Output, OWWidget

from ...counting.models import TANModel, TreeAugmentedModel
from ...data.arcs import saved_edits
from ...data.recipes import source_features
from ...data.words import DASH, counted, quoted
from ...evaluation.tree_trials import Tree, Trials, check_data, tree_of
from .. import icon_path
from ..base.background import BackgroundWidget, show_messages
from ..base.selection import SelectionGuard
from ..views.controls import stacked
from ..views.table import TableView
from ..views.text import plain_label, report_items, shortened, tooltip
from .arc_editor import ArcEditor
from .edit_panel import OPTIMISTIC, EditList, ScoreGrid, conditional_columns
from .editable_forest import EditableForestView
from .forest import legend, view_box


class OWTANViewer(SelectionGuard, BackgroundWidget):
    name = "TAN Viewer"
    description = "Shows which features depend on which, and lets you edit the arcs."
    icon = icon_path("TANViewer")
    priority = 70
    window_size = 1150, 740
    replaces = ["orangecontrib.credal.widgets.owtanviewer.OWTANViewer"]
    keywords = "tanc, tree, forest, structure, bayesian network, conditional probability, edit arcs"

    class Inputs:
        model = Input("Model", TreeAugmentedModel, default=True)
        data = Input("Data", Table)

    class Outputs:
        arcs = Output("Arcs", Table, explicit=True)
        features = Output("Features", AttributeList, default=True)
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", TreeAugmentedModel, dynamic=False)

    class Warning(OWWidget.Warning):
        refused = Msg("{}")
        fit = Msg("{}")
        edits_need_data = Msg("The edits are not applied. Connect Data, or press Reset.")

    class Information(OWWidget.Information):
        no_arcs = Msg(
            "This model has no arcs.\nBy default, an arc is kept only if it improves the answers."
        )
        folds = Msg("{}")

    settings_version = 2
    show_class = Setting(False)
    sideways = Setting(False)
    cross_validates = Setting(True, schema_only=True)
    selection = Setting([], schema_only=True)
    #: Each is (kind, parent's name, child's name).
    edits = Setting([], schema_only=True)

    graph_name = "forest.picture"

    def __init__(self) -> None:
        super().__init__()
        self.model: TreeAugmentedModel | None = None
        self.data: Table | None = None
        self.tree: Tree | None = None
        self._trials: Trials | None = None
        self.forest, self.table = EditableForestView(), TableView(selectable=False, fits=True)
        self.forest.selected.connect(self._selection_changed)
        self.editor = ArcEditor(self.forest, saved_edits(self.edits))
        self.editor.edited.connect(self._edited)
        self.editor.refused.connect(lambda reason: show_messages(self.Warning.refused, [reason]))
        self._add_controls()
        upper, lower = gui.vBox(None), gui.vBox(None)
        for part, stretch in ((self.editor, 0), (self.forest, 1), (legend(), 0)):
            upper.layout().addWidget(part, stretch)
        self.caption = plain_label(lower)
        lower.layout().addWidget(self.table)
        stacked(self.mainArea, upper, lower, (3, 1))
        self.handleNewSignals()

    def _add_controls(self) -> None:
        self.summary = plain_label(gui.vBox(self.controlArea, "Model"))
        self.search = view_box(self, self._find, self._draw)
        self.edit_list, self.scores = EditList(self.editor), ScoreGrid()
        gui.vBox(self.controlArea, "Edits").layout().addWidget(self.edit_list)
        self._score_box = box = gui.vBox(self.controlArea, "Effect")
        gui.checkBox(
            box,
            self,
            "cross_validates",
            "Cross-validate, in 10 folds",
            tooltip=tooltip("Both trees get the same folds, and learn their other arcs in each."),
            callback=self._start,
        )
        box.layout().addWidget(self.scores)
        plain_label(box, OPTIMISTIC)
        gui.rubber(self.controlArea)

    @Inputs.model
    def set_model(self, model: TreeAugmentedModel | None) -> None:
        self.model, self._trials = model, None
        if not self.keeps_selection(_source(model), has_selection=bool(self.selection)):
            self.selection = []

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self._trials = data, None

    def handleNewSignals(self) -> None:
        if self._trials is None:  # and not just resuming
            if self.model is not None and self.data is not None:
                self._trials = Trials(self.model, self.data)
            params = None if self.model is None else self.model.params
            self.editor.set_model(params, self._trials.usable if self._trials else None)
            self._show(None)
        self._start()

    def _edited(self) -> None:
        self.edits = [tuple(edit) for edit in self.editor.edits]
        self._start()

    def _start(self) -> None:
        self.stop_job()
        self._send(None)
        self.Warning.refused.clear()
        model, data, edits = self.model, self.data, self.editor.edits
        self.Warning.edits_need_data(shown=bool(edits) and model is not None and data is None)
        if self._trials is not None:
            self.start_job(partial(self._trials.fit, edits), self._fitted)
        elif model is not None:
            self.start_job(lambda _: tree_of(model), self._fitted)
        elif data is not None:
            self.start_job(lambda _: check_data(data), self._show)
        self._show_scores(is_working=self._trials is not None)

    def _fitted(self, tree: Tree) -> None:
        self._show(tree)
        self._send(tree)
        self._score_next()

    def _score_next(self, _result: None = None) -> None:
        """Cross-validate the unedited tree and then the edited one, unless that has been done."""
        trials = self._trials
        if trials is not None and self.cross_validates:
            for edits in ([], self.editor.edits):
                if trials.scores(edits) is None:
                    self.start_job(partial(trials.cross_validate, edits), self._score_next)
                    self._show_scores(is_working=True)
                    return
        self._show_scores()

    def job_stopped(self) -> None:
        self._show_scores()

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self._show(None)
        self._send(None)
        self._show_scores()

    def _send(self, tree: Tree | None) -> None:
        self.Outputs.arcs.send(tree.arcs if tree else None)
        self.Outputs.learner.send(tree.learner if tree else None)
        self.Outputs.model.send(tree.model if tree and tree.learner else None)

    def _show(self, tree: Tree | None) -> None:
        is_edit, self.tree = self.tree is not None, tree
        structure: Any = tree.model.structure if tree else {}
        self.Information.no_arcs(shown=tree is not None and not structure and not self.edits)
        show_messages(self.Warning.fit, self._fit_notices())
        self._describe()
        self.editor.set_tree(structure.features if tree else (), structure)
        self._draw(keeps_view=is_edit)
        if is_edit:
            self.forest.show_highlighted()
        else:
            self.editor.follow_selection()
        self._show_selection()

    def _fit_notices(self) -> list[str]:
        if self.tree is None or self._trials is None:
            return []
        notices = [self._trials.mismatch(), *self.tree.notices]
        if missing := self._trials.missing(self.editor.edits):
            notices.insert(
                0,
                f"Edits at {quoted(missing)} are not applied: the data has no such features. "
                "They wait for data that has them; to drop one, press Take Back.",
            )
        return list(filter(None, notices))

    def _describe(self) -> None:
        self.summary.setText("Connect a TANC or TAN model." if self.model is None else "")
        self.summary.setToolTip("")
        if self.tree is not None:
            model, unused = self.tree.model, self.tree.model.unused_features
            features, arcs = len(model.structure.features), len(model.structure)
            sizes = f"{counted(features, 'feature')}, {counted(arcs, 'arc')}"
            left_out = f"\n{len(unused):,} more with nothing to say." if unused else ""
            self.summary.setText(f"{shortened(model.name)}: {sizes}.{left_out}")
            self.summary.setToolTip(tooltip(quoted(unused, 20)))

    def _show_scores(self, is_working: bool = False) -> None:
        trials, sides = self._trials, [DASH, DASH]
        notices: list[str] = []
        self._score_box.setEnabled(trials is not None)
        if trials is not None and self.cross_validates and not self.Error.active:
            edits = trials.usable(self.editor.edits)
            for place, scores in enumerate(map(trials.scores, [[], edits] if edits else [[]])):
                if scores is None:
                    sides[place] = "…" if is_working else DASH
                else:
                    sides[place] = DASH if scores.values is None else scores.values
                    notices += scores.notices
        self.scores.set_scores(not isinstance(self.model, TANModel), *sides)
        show_messages(self.Information.folds, [f"In cross-validation: {text}" for text in notices])

    def _draw(self, keeps_view: bool = False) -> None:
        tree = self.tree
        class_name = tree.model.domain.class_var.name if tree and self.show_class else None
        self.forest.set_edits(self.editor.standing.values())
        nodes = tree.nodes if tree else None
        self.forest.set_forest(nodes, class_name, self.sideways, keeps_view=keeps_view)
        self.forest.select(self.selection)

    def _find(self, step: int) -> None:
        text = self.search.text().casefold()
        found = [name for name in self.forest.nodes if text and text in name.casefold()]
        found.sort(key=lambda name: name.casefold() != text)
        if found:
            current = next((found.index(n) for n in self.selection if step and n in found), -step)
            name = found[(current + step) % len(found)]
            self.forest.select([name])
            self.forest.reveal(name)
            self.forest.selected.emit()
        elif text:
            self.caption.setText("No feature of this model has such a name.")

    def _selection_changed(self) -> None:
        self.selection = self.forest.selected_names()
        self.remember_selection(_source(self.model))
        self._show_selection()

    def _show_selection(self) -> None:
        names, tree = self.forest.selected_names(), self.tree
        self.table.clear()
        self.caption.setText("Select one feature to see its table.")
        if tree is not None and len(names) == 1:
            self.table.set_columns(*conditional_columns(tree.model, names[0]))
            self.caption.setText(
                f"How likely each value of '{shortened(names[0], 60)}' is in each group:"
            )
        chosen = None
        if tree is not None and names:
            # Select Columns needs the table's own columns, not the discretised ones.
            features = [tree.model.domain[name] for name in names]
            chosen = AttributeList(source_features(features, tree.model.original_domain))
        self.Outputs.features.send(chosen)

    def save_graph(self) -> None:
        with self.forest.at_image_size():
            super().save_graph()

    def copy_to_clipboard(self) -> None:
        with self.forest.at_image_size():
            super().copy_to_clipboard()

    def send_report(self) -> None:
        if self.tree is None:
            return
        report_items(self, "", [("Model", self.summary.text())])
        if self._trials is not None:
            edits = self._trials.usable(self.editor.edits)
            notes = [("Note", text) for text in self._fit_notices()]
            report_items(self, "", [("Edits", "; ".join(map(str, edits)) or "None"), *notes])
            if self.cross_validates:
                report_items(self, "Cross-validation in 10 folds", self.scores.report_items())
        with self.forest.at_image_size():
            self.report_plot()
        if self.table.columns:
            self.report_raw("Selected feature", self.table.html(-1))


def _source(model: TreeAugmentedModel | None) -> object:
    """Return the model's training table. A loaded model has none, so its columns stand for it."""
    if model is None:
        return None
    if model.original_data is not None:
        return model.original_data
    return [(variable.name, variable.values) for variable in model.domain.variables]
