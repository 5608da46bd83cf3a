from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any, Self

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLabel, QTabWidget
from Orange.base import Learner, Model
from Orange.data import Table, Variable
from Orange.widgets import gui
from Orange.widgets.settings import Setting, SettingProvider
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ...additive.learner import AdditiveLearner
from ...base.learner import settings_of
from ...counting.scorecard import ScorecardLearner
from ...data.profile import Profile
from ...data.targets import classes_by_size, merged_class_names
from ...data.words import listed, quoted
from ...deciding.assessment import Assessment
from ...deciding.learner import DecisionLearner
from ...deciding.model import DecisionModel
from .. import DECISIONS, icon_path
from ..base.background import BackgroundWidget, show_messages
from ..base.grouping import GroupChoice
from ..views.aim_controls import COSTS, CUTOFFS, MISS_LIMIT, AimControls
from ..views.class_table import ClassTable
from ..views.cost_matrix import CostEditor
from ..views.text import describe_data, plain_label, report_items, shortened, tooltip
from .cutoff_page import CutoffPage
from .demands import NewRowChecks
from .fitting import RuleResult, SharedFit, fit_and_predict
from .plots import DecisionPlots
from .target_choice import TargetChoice

_DEFAULT_BASES = {"additive": AdditiveLearner, "scorecard": ScorecardLearner}
_NO_DATA = "Connect Data to see what the aim buys, or use the Learner output as it is."
_DETAILS = '<a href="details">How this was tested, and what it assumes</a>'
_CAPTION = (
    "An undecided row gets a short list of classes instead of one answer, and should go to a "
    "person. Points on the dotted diagonal mean that the probabilities can be taken at their word."
)
_ORDER_HELP = (
    "For stages or grades. An answer then skips no class, and reads as a range such as 2 to 4. "
    "The order is the target's own, which Edit Domain changes."
)


def _shortfall(found: Assessment) -> list[str]:
    if not found.met and not found.decided:
        return [str(found)]
    return [found.advice] if found.advice else []


class OWDecisionRule(TargetChoice, GroupChoice, NewRowChecks, BackgroundWidget):
    name = "Decision Rule"
    description = "Makes any classifier answer only when it is sure enough for your aim."
    icon = icon_path("DecisionRule")
    category = DECISIONS
    priority = 20
    window_size = 1120, 800
    replaces = ["orangecontrib.credal.widgets.owdecisionrule.OWDecisionRule"]
    keywords = (
        "cost matrix, error limit, miss limit, sensitivity, rare class, calibration, conformal, "
        "abstain, reject, threshold, risk, group, time, cut-off, review, refer, approve, decline, "
        "ordinal, order, stage"
    )

    LEARNER = DecisionLearner

    class Inputs:
        learner = Input("Learner", Learner)
        data = Input("Data", Table, default=True)
        test_data = Input("Test Data", Table)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", Model, dynamic=False)
        predictions = Output("Predictions", Table, explicit=True)

    class Error(OWWidget.Error):
        no_target = Msg("The data has no categorical target. Choose one under Target.")

    class Warning(OWWidget.Warning):
        short_of_aim = Msg("{}")
        unused_costs = Msg("The costs of {} are not used, as the data has no such class.")
        unused_limits = Msg("The limits of {} are not used, as the data has no such class.")

    aims = SettingProvider(AimControls)
    learner_name = Setting("", schema_only=True)
    #: By the classes' names; see `SavedCosts`.
    costs = Setting({}, schema_only=True)
    #: The miss limits of single classes, in percent, by the classes' names.
    miss_limits = Setting({}, schema_only=True)
    is_ordered = Setting(False, schema_only=True)
    #: The percentage that the lines in the table of cut-offs leave undecided.
    table_undecided = Setting(15.0)
    #: The classifier to use with no Learner connected: "additive" or "scorecard".
    default_base = Setting("additive", schema_only=True)
    settings_version = 3

    graph_name = "plots"

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        """A workflow from before the additive model keeps the scorecard.

        `migrate_settings` cannot do this, as it also runs on the defaults of new widgets.
        """
        saved = kwargs.get("stored_settings")
        is_older = bool(saved) and "default_base" not in saved  # type: ignore[operator]
        widget = super().__new__(cls, *args, **kwargs)
        if is_older:
            widget.default_base = "scorecard"
        return widget

    def __init__(self) -> None:
        super().__init__()
        self.base: Learner | None = None
        self.data: Table | None = None
        self.test_data: Table | None = None
        self._classes: Sequence[str] = ()
        self._has_two_classes = self._shows_details = False
        self._shown_aim: int | None = None
        self.learner: DecisionLearner | None = None
        self.model: DecisionModel | None = None
        self._fit, self._made_of = SharedFit(), tuple[object, ...]()
        self.name_edit = gui.lineEdit(
            self.controlArea, self, "learner_name", box="Name", callback=self.handleNewSignals
        )
        self.add_target_choice(self._target_chosen)
        self.aims = AimControls(self, self.handleNewSignals, self._guarded_chosen)
        self._add_order_choice()
        self.add_group_choice(self._columns_changed)
        self.add_new_row_checks(self.handleNewSignals)
        self.summary = plain_label(gui.vBox(self.controlArea, "Model"))
        gui.rubber(self.controlArea)
        self._add_main_area()
        self.set_data(None)
        self.handleNewSignals()

    def _add_order_choice(self) -> None:
        self._order_box = box = gui.vBox(self.controlArea, "Classes")
        box.setToolTip(tooltip(_ORDER_HELP))
        gui.checkBox(box, self, "is_ordered", "They have an order", callback=self.handleNewSignals)
        self.order_label = plain_label(box)

    def _add_main_area(self) -> None:
        self.cost_editor = CostEditor()
        self.cost_editor.changed.connect(self._costs_changed)
        self._cost_box = gui.vBox(self.mainArea, "Costs")
        self._cost_box.layout().addWidget(self.cost_editor)
        box = gui.vBox(self.mainArea, "What you can rely on")
        self.headline, self.advice = plain_label(box), plain_label(box)
        self.details_link = QLabel(_DETAILS, textInteractionFlags=Qt.TextBrowserInteraction)
        self.details_link.linkActivated.connect(self._toggle_details)
        box.layout().addWidget(self.details_link)
        self.assessment = plain_label(box)
        self.headline.setStyleSheet("font-weight: bold")
        self.assessment.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self.class_table = ClassTable(self.miss_limits)
        self.class_table.changed.connect(self._limits_changed)
        box.layout().addWidget(self.class_table)
        self.plots = DecisionPlots()
        self.cutoff_page = CutoffPage(self, self._show_cutoffs)
        self.cutoff_page.chosen.connect(self.aims.use_cutoffs)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.plots, "Pictures")
        self.tabs.addTab(self.cutoff_page, "Cut-offs")
        self.mainArea.layout().addWidget(self.tabs, 1)

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.base, self._fit = learner, SharedFit()

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self._fit = self.with_chosen_target(data), SharedFit()
        self._show_classes()
        self.offer_columns(self.data)

    def _target_chosen(self, data: Table | None) -> None:
        self.set_data(data)
        self.handleNewSignals()

    def _known_columns(self) -> tuple[Sequence[Variable], Profile | None]:
        features = () if self.data is None else self.data.domain.attributes
        return features, self._fit.model.training_profile if self._fit.model else None

    def _guarded_chosen(self) -> None:
        index = self.aims.guarded_box.currentIndex()
        if index <= len(self._classes):
            self.class_table.guard_only(self._classes[index - 1] if index else None)

    def _toggle_details(self) -> None:
        self._shows_details = not self._shows_details
        self.assessment.setVisible(self._shows_details)

    def _show_classes(self) -> None:
        classes = merged_class_names(self.data, self.kept_columns)
        self._classes = classes or ()
        self.cost_editor.set_costs(classes, self.costs)
        self.class_table.set_classes(classes)
        with_rows = classes_by_size(self.data, self.kept_columns)
        self.aims.offer_risks(self._classes, rarer=with_rows[0] if with_rows else "")
        self._has_two_classes = len(with_rows) == 2
        self.tabs.setTabVisible(self.tabs.indexOf(self.cutoff_page), self._has_two_classes)
        self.tabs.tabBar().setVisible(self._has_two_classes)
        self._order_box.setVisible(not self._has_two_classes or self.is_ordered)

    def _columns_changed(self) -> None:
        self._show_classes()
        self.handleNewSignals()

    @Inputs.test_data
    @check_sql_input
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data

    def _costs_changed(self) -> None:
        self.costs = self.cost_editor.saved
        self.handleNewSignals()

    def _limits_changed(self) -> None:
        self.miss_limits = dict(self.class_table.limits)
        self.handleNewSignals()

    def handleNewSignals(self) -> None:
        self.stop_job()
        unused = self.cost_editor.unused_classes if self.aims.aim == COSTS else []
        self.Warning.unused_costs(quoted(unused), shown=bool(unused))
        unused = [name for name in self.miss_limits if name not in self.class_table.used_limits]
        self.Warning.unused_limits(
            quoted(unused), shown=bool(unused) and self.aims.aim == MISS_LIMIT
        )
        self.aims.show_chosen(self._classes, self.class_table.used_limits)
        self._cost_box.setVisible(self.aims.aim == COSTS)
        if self.aims.aim == CUTOFFS != self._shown_aim and self._has_two_classes:
            self.tabs.setCurrentWidget(self.cutoff_page)
        self._shown_aim = self.aims.aim if self._has_two_classes else None
        self.order_label.setText(f"Lowest first: {listed(map(shortened, self._classes), 8)}")
        self.order_label.setVisible(self.is_ordered and bool(self._classes))
        self._update_learner()
        self._show(None)
        self.Error.no_target(shown=self.lacks_target)
        if self.learner is not None and self.data is not None and not self.lacks_target:
            settings = self.learner.holdout, self.is_ordered, self.grouping, self.new_row_checks
            if self._fit.settings != settings:
                self._fit = SharedFit(settings)
            target = self.data if self.test_data is None else self.test_data
            self.headline.setText("Testing the rule…")
            self.start_job(
                partial(fit_and_predict, self.learner, self._fit, self.data, target), self._show
            )

    def _update_learner(self) -> None:
        """An unchanged learner is not sent again, or the widgets after it would start anew."""
        try:
            rule = self.aims.rule(self.cost_editor.rule, self.class_table.used_limits)
            base = _DEFAULT_BASES[self.default_base]() if self.base is None else self.base
            options = {**self.grouping, **self.new_row_checks, "order": self.is_ordered}
            learner = DecisionLearner(base, rule, self.aims.holdout(), **options)
        except ValueError as error:
            self.learner = None
            self.Outputs.learner.send(None)
            super().on_exception(error)
            return
        self.name_edit.setPlaceholderText(learner.name)
        learner.name = self.learner_name or learner.name
        made_of = self.base, rule, learner.holdout, options, learner.name
        if self.learner is None or made_of != self._made_of:
            self.learner, self._made_of = learner, made_of
            self.Outputs.learner.send(learner)

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self._show(None)

    def stop_job(self) -> None:
        super().stop_job()
        self.headline.setText("")

    def _show(self, result: RuleResult | None) -> None:
        self.model = None if result is None else result.model
        found = None if result is None else result.model.assessment
        if found is not None:
            self.headline.setText(found.headline)
            self.advice.setText(" ".join(filter(None, [found.advice, found.choice])))
            self.assessment.setText(str(found))
        else:
            self.headline.setText("")
            self.advice.setText("")
            self.assessment.setText(self.error_text() or (_NO_DATA if self.data is None else ""))
        self.advice.setVisible(bool(self.advice.text()))
        self.details_link.setVisible(found is not None)
        self.assessment.setVisible(found is None or self._shows_details)
        show_messages(self.Warning.short_of_aim, [] if found is None else _shortfall(found))
        self.summary.setText("\n".join(self._describe()))
        self.class_table.show_classes(
            found, self.aims.missed if self.aims.aim == MISS_LIMIT else None
        )
        self.plots.show_model(result and result.pictured)
        self._show_cutoffs()
        self.Outputs.model.send(self.model)
        self.Outputs.predictions.send(result and result.predictions)

    def _show_cutoffs(self) -> None:
        """The table needs no rule, so it stays while one is tested, or refused."""
        model = (self.model or self._fit.model) if self._has_two_classes else None
        self.cutoff_page.show_model(model, self.aims.class_at_risk, self.table_undecided / 100)

    def _describe(self) -> list[str]:
        if self.learner is None:
            return []
        lines = [f"Built on {shortened(self.learner.base.name)}."]
        if self.base is None:
            lines.append("Connect a Learner to use another.")
        if self.model is not None:
            rows = "the training rows" if self.test_data is None else "Test Data"
            lines.append(f"Predictions are for {rows}.")
        return lines

    def send_report(self) -> None:
        if self.model is None or self.learner is None:
            return
        base, found = self.learner.base, self.model.assessment
        settings = ", ".join(f"{label}: {text}" for label, text in settings_of(base)[:6])
        items = [
            ("Aim", self.model.rule),
            ("Classifier", f"{base.name} ({settings})" if settings else base.name),
            *([("Order of the classes", listed(self.model.order, 50))] if self.is_ordered else []),
            *self.describe_grouping(),
            ("Unfamiliar rows", "Left undecided" if self.doubt_unfamiliar else "Answered"),
            *self.learner.describe_demands(),
        ]
        report_items(self, "", [*describe_data(self.data), *items])
        if self.aims.aim == COSTS and (matrix := self.cost_editor.html()):
            self.report_raw("Costs", matrix)
        text = f"<p><b>{escape(found.headline)}</b></p><p>{escape(str(found))}</p>"
        self.report_raw("What you can rely on", text)
        self.report_raw("By true class", self.class_table.html())
        if self.aims.aim == CUTOFFS:
            self.report_raw("Cut-offs to compare", self.cutoff_page.view.html(n_keys=2))
        self.report_plot()
        self.report_caption(_CAPTION)
