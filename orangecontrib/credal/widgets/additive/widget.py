from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from AnyQt.QtCore import QSizeF
from AnyQt.QtWidgets import QAbstractSpinBox, QFormLayout, QLabel, QToolButton
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.widget import Msg

from ...additive.learner import AdditiveLearner
from ...additive.portraits import ModelPortrait, portray
from ...base.parameters import CountParameter, Parameter
from ...core.common.progress import Progress
from ...data.notices import collect
from ...data.typed import whole_number
from ...data.words import counted, listed
from ...deciding.totals import card_of
from .. import DECISIONS, icon_path
from ..base.background import show_messages
from ..base.grouping import GroupChoice
from ..views.number_box import number_box
from ..views.point_report import drawing_html, points_html
from ..views.report import FITS_PAGE
from ..views.text import plain_label, report_items, tooltip
from .auc_bar import OPTIMISTIC, AucBar
from .blanks import BlankList
from .board import Board
from .feature_card import FeatureCard
from .fields import NumberList
from .history import History
from .point_controls import PointControls
from .shapes import FeatureConstraints, Shape, from_version_1
from .side_work import SideWork

_BLANKS = (
    "A blank decides no row by itself, as the value may just not be in yet. Trust it only if it "
    "will always mean the same, such as 'never had a loan'."
)
#: The settings that Undo restores.
_OF_THE_MODEL = (
    *("alpha", "odds", "max_features", "max_pairs", "group_column"),
    *("shapes", "kept_columns", "trusted_gaps", *PointControls.POINT_SETTINGS),
)
_MOST_REPORTED = 30
_REPORTED_SIZE = QSizeF(620, 420)


class _FitDetails(NamedTuple):
    blanks: pd.DataFrame
    #: None if training had only one class.
    portrait: ModelPortrait | None
    #: The class and the rival that were asked for when it was made.
    asked_pair: tuple[str, str]


class OWAdditive(PointControls, GroupChoice, SideWork):
    name = "Credal Additive Model"
    description = "Adds up points per feature. Shape them by eye, as curves or as a whole score."
    icon = icon_path("Additive")
    category = DECISIONS
    priority = 10
    replaces = ["orangecontrib.credal.widgets.owadditive.OWAdditive"]
    keywords = (
        "credal additive model, gam, ebm, scorecard, points, monotone, logistic, blanks, "
        "credit score, risk score, binning, bands, cuts"
    )

    want_main_area = True
    resizing_enabled = True
    window_size = 1260, 680
    graph_name = "board.editor.plot.picture"
    settings_version = 2

    LEARNER = AdditiveLearner
    COLUMN_CHOICES = {
        "group_column": (
            "Group:",
            "The column that says whose row it is, such as a patient's id. It is not used as a "
            "feature. Automatic takes a column that looks like one, if there is one.",
        ),
        "kept_columns": (
            "Keep:",
            "A ticked feature is in the model even under a limit on features, and even if it looks "
            "like an id or a date. Tick the target to keep classes such as 'Yes' and 'yes' apart.",
        ),
    }

    #: 0 stands for all.
    max_features = Setting(0)
    #: By feature: what `Shape.saved` gives.
    shapes = Setting({}, schema_only=True)
    trusted_gaps = Setting([], schema_only=True)
    shown_feature = Setting("", schema_only=True)
    #: What an older workflow held that was no valid constraint. It is told until the next edit.
    unread = Setting([], schema_only=True)

    class Warning(OWBaseLearner.Warning):
        absent = Msg("Not applied, as the data lacks them: the constraints on {}.")
        unread = Msg("{}")
        no_toward = Msg(
            "The score counts toward the rarer class. Under 'Count toward', type the class that a "
            "high total should mean, or connect Data."
        )

    def __init__(self) -> None:
        self._DEFAULTS = self._DEFAULTS | {"max_features": 0}
        #: The data and the preprocessor that the views were made for.
        self._inputs: tuple[Any, Any] = None, None
        super().__init__()
        self.controlArea.layout().setStretchFactor(self.summary.parentWidget(), 1)
        self.history = History(self, self._state())
        self.history.stepped.connect(self._go_to)
        for field in self.findChildren((QAbstractSpinBox, NumberList)):
            field.installEventFilter(self.history)
        for action in (self.history.undo, self.history.redo):
            self._top.layout().addWidget(button := QToolButton())
            button.setDefaultAction(action)
        self._show_settings()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if "wishes" in settings:
            settings["shapes"], settings["unread"] = from_version_1(settings.pop("wishes"))
        if (version or 0) < 2:  # the window was a third as wide
            settings.pop("savedWidgetGeometry", None)

    def _add_control(self, form: QFormLayout, parameter: Parameter) -> None:
        if not isinstance(parameter, CountParameter):
            super()._add_control(form, parameter)
            return
        label, name = QLabel(f"{parameter.label}:"), parameter.name
        box = number_box(
            self,
            name,
            callback=self.settings_changed,
            entry=whole_number(0, int(parameter.most)),
            zero_text="All" if parameter.optional else "None",
        )
        form.addRow(label, box)
        for part in (label, box):
            part.setToolTip(tooltip(parameter.help))
        self._labels[name] = label

    def add_other_settings(self) -> None:
        self.add_point_controls()
        self.add_group_choice(self.settings_changed)
        self._top, auc = gui.hBox(self.mainArea), AucBar()
        self._top.layout().addWidget(auc, 1)
        self.board = Board(self.shown_feature)
        self.board.edited.connect(self._edited)
        self.board.chosen.connect(partial(setattr, self, "shown_feature"))
        self.add_side_work(auc)
        self.blank_list = BlankList()
        self.blank_list.changed.connect(self._trust_changed)
        self.tabs = gui.tabWidget(self.mainArea)
        self.mainArea.layout().setStretchFactor(self.tabs, 1)
        gui.createTabPage(self.tabs, "Features").layout().addWidget(self.board)
        plain_label(page := gui.createTabPage(self.tabs, "Blanks"), _BLANKS)
        page.layout().addWidget(self.blank_list, 1)

    # The settings

    def _state(self) -> dict[str, Any]:
        return deepcopy({name: getattr(self, name) for name in _OF_THE_MODEL})

    @property
    def _constraints(self) -> FeatureConstraints:
        shapes = {name: Shape(**saved) for name, saved in self.shapes.items()}
        return FeatureConstraints(shapes, list(self.kept_columns), list(self.trusted_gaps))

    def _store(self, constraints: FeatureConstraints) -> None:
        """To keep a feature is also to tick it."""
        shapes, kept, trusted = constraints
        ticked = {x: replace(shapes[x], is_left_out=False) for x in kept if x in shapes}
        saved = {name: shape.saved() for name, shape in {**shapes, **ticked}.items()}
        self.shapes = {name: shape for name, shape in saved.items() if shape}
        self.kept_columns, self.trusted_gaps = list(kept), list(trusted)

    def _edited(self, constraints: FeatureConstraints) -> None:
        before = self._state()
        self._store(constraints)
        if self._state() == before:
            self._show_settings()
        else:
            self.unread = []
            self.settings_changed()

    def _trust_changed(self, trusted: list[str]) -> None:
        self._edited(self._constraints._replace(trusted=trusted))

    def _go_to(self, state: dict[str, Any]) -> None:
        """Show the feature that the step changes, if it is one."""
        then = state["shapes"]
        changed = [x for x in {*then, *self.shapes} if then.get(x) != self.shapes.get(x)]
        if len(changed) == 1:
            self.board.current = self.shown_feature = changed[0]
        for name, value in deepcopy(state).items():
            setattr(self, name, value)
        self.settings_changed()

    def settings_changed(self, *args: Any, **kwargs: Any) -> None:
        self._store(self._constraints)
        self.history.record(self._state())
        self._show_settings()
        super().settings_changed(*args, **kwargs)

    def pair_changed(self) -> None:
        self.history.record(self._state())
        self._show_settings()
        if self.model is not None:
            self.board.set_portrait(self._portrait(self.model, (self.toward, self.rival)))

    def _show_settings(self) -> None:
        is_whole = self.points_kind != "curves"
        self.board.refresh(self._constraints, (self.toward, self.rival), is_whole=is_whole)
        self.show_point_controls(self.board.classes)
        for name in ("alpha", "max_pairs"):  # whole points have no use for them
            self._labels[name].setVisible(not is_whole)
            getattr(self.controls, name).setVisible(not is_whole)
        self.offer_columns(self.data)
        self.blank_list.show_trusted(self.trusted_gaps)
        self._count_blanks()
        absent = self._usable()[1]
        self.Warning.absent(listed(absent), shown=bool(absent))
        self.Warning.no_toward(shown=self.lacks_toward)
        show_messages(self.Warning.unread, self.unread)

    def _usable(self) -> tuple[FeatureConstraints, list[str]]:
        """Return the constraints that the data can take, and what it lacks for the others."""
        if self.data is None or self.preprocessors:  # which may make features of its own
            return self._constraints, []
        return self._constraints.usable(self.data.domain)

    def learner_arguments(self) -> dict[str, Any]:
        size = {"max_features": self.max_features or None, "whole_points": self.asked_points}
        return super().learner_arguments() | size | self.grouping | self._usable()[0].arguments()

    # The fit

    def handleNewSignals(self) -> None:
        if self.data is not self._inputs[0] or self.preprocessors is not self._inputs[1]:
            self._inputs = self.data, self.preprocessors
            self.suggesting.stop()
            self.board.set_data(self.data)
            self.auc.set_data(self.data)
            self.blank_list.show_blanks(None)
            if self._constraints.names():  # the new table may take other ones
                self.learner = None
        self._show_settings()
        if self.lacks_toward and self.board.classes:
            self.toward, self.learner = self.board.classes[0], None
            self.pair_changed()
        super().handleNewSignals()

    def update_model(self) -> None:
        super().update_model()
        if self.task is None or self.learner is None:
            self.board.set_portrait(None)
        else:
            self.auc.set_learner(self.learner)
            self.board.set_portrait(self.board.portrait, is_stale=True)

    @staticmethod
    def _portrait(model: Any, pair: Sequence[str]) -> ModelPortrait | None:
        n_classes = len(model.domain.class_var.values) - len(model.empty_classes)
        return portray(model, *pair) if n_classes > 1 else None

    def examine(self, model: Any, data: Table, progress: Progress) -> _FitDetails:
        pair = self.toward, self.rival
        with collect():  # fitting has shown the same notices
            return _FitDetails(model.blanks(data, progress), self._portrait(model, pair), pair)

    def show_findings(self, findings: _FitDetails) -> None:
        self.blank_list.show_blanks(findings.blanks)
        self._count_blanks()
        pair = self.toward, self.rival
        is_asked = pair == findings.asked_pair
        self.board.set_portrait(findings.portrait if is_asked else self._portrait(self.model, pair))
        self._estimate_auc()

    def _count_blanks(self) -> None:
        n_features = self.blank_list.topLevelItemCount()
        self.tabs.setTabText(1, f"Blanks ({n_features})" if n_features else "Blanks")

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        if self.model is None:
            self.board.set_portrait(None)
            if self.learner is not None:
                self.auc.forget(self.learner)

    # What is told of the model

    def describe_model(self) -> list[str]:
        lines, pairs = super().describe_model(), [" & ".join(pair) for pair in self.model.pairs]
        hints = [f"Pairs: {listed(pairs, 20)}"] if pairs else []
        if unused := self.model.unused_features:
            hints.append(f"Not used: {listed(unused, 20)}")
        self.summary.setToolTip(tooltip("\n".join(hints)) if hints else "")
        if left_out := self.model.params.get("ignore"):
            lines.append(f"Leaves out {len(left_out):,} more.")
        if (card := card_of(self.model)) is None:
            return [*lines, f"Has {counted(len(pairs), 'pair') if pairs else 'no pairs'}."]
        bands = counted(sum(len(line.bands) for line in card.lines), "line")
        return [*lines, f"Its card has {bands}, and totals from {card.lowest} to {card.highest}."]

    def send_report(self) -> None:
        super().send_report()
        if self.model is None or (portrait := self.board.portrait) is None:
            return
        if self.auc.sentences:
            report_items(self, "", [("AUC", " ".join([*self.auc.sentences, OPTIMISTIC]))])
        if (sight := self.board.editor.plot.sight) is not None:
            picture = drawing_html(partial(FeatureCard, sight=sight, size=_REPORTED_SIZE))
            self.report_raw(f'{FITS_PAGE}<div class="credal">{picture}</div>')
        terms = portrait.terms[: 1 + _MOST_REPORTED]
        shown = f"{len(terms) - 1:,} of {len(portrait.terms) - 1:,} features and pairs"
        report_items(self, "Points", [("Shown", shown)])
        self.report_raw(points_html(terms, portrait.pair))
