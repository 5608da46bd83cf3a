from functools import partial
from math import isnan
from typing import Any

from AnyQt.QtCore import Qt
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.evaluation import CrossValidation
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output, OWWidget

from ...base.learner import fit
from ...core.common.progress import Progress
from ...data.grouping import moved_to_metas
from ...data.notices import collect
from ...data.roles import find_roles
from ...data.targets import training_rows, with_alike_classes_merged
from ...data.typed import PERCENTAGE, whole_number
from ...data.words import percent
from ...evaluation.caution import CautionCurve, caution_curve
from .. import icon_path
from ..base.background import reason, show_messages
from ..base.grouping import GroupChoice
from ..base.multi_learner import MultiLearnerWidget
from ..base.selection import SelectionGuard
from ..views.controls import choice_box, name_box, set_names
from ..views.note import Note
from ..views.number_box import add_labelled, number_box
from ..views.text import describe_data, report_items
from .curve import CurvePlot, point_text

_PLOTS = {
    "single_accuracy": "Accuracy against rows decided",
    "u65": "u65 against the setting",
    "u80": "u80 against the setting",
}
_CAVEAT = (
    "A point read off this curve is optimistic: on new rows it often misses its aim. "
    "To keep within an error limit, use the Decision Rule widget."
)
_INVITATION = f"Click a point, or set an aim.\n\n{_CAVEAT}"


def _fitted(
    learner: Learner, data: Table, grouping: dict[str, Any], progress: Progress
) -> Model | str:
    """Return the model, or why there is none. The curve and the learner are of use either way."""
    try:
        with collect():  # the curve's folds have said all this
            rows = with_alike_classes_merged(training_rows(data), grouping["keep"])
            roles = find_roles(rows, **grouping)
        return fit(learner, moved_to_metas(rows, {roles.group, roles.time}), progress)
    except Exception as error:  # any learner may be connected
        return reason(error)


class OWCautionCurve(GroupChoice, SelectionGuard, MultiLearnerWidget):
    name = "Caution Curve"
    description = "Shows what more caution buys, and outputs a model with the setting you pick."
    icon = icon_path("CautionCurve")
    priority = 120
    window_size = 980, 680
    replaces = ["orangecontrib.credal.widgets.owcautioncurve.OWCautionCurve"]
    keywords = "tune, sweep, accuracy rejection, abstain, coverage, determinacy"

    class Outputs:
        learner = Output("Learner", Learner, default=True, dynamic=False)
        curve = Output("Curve", Table, explicit=True)
        model = Output("Model", Model, dynamic=False)

    class Warning(OWWidget.Warning):
        no_model = Msg("{}")
        out_of_reach = Msg("No setting is right at least {}% of the time when decided{}.")

    settings_version = 2
    n_folds = Setting(10)
    plotted = Setting("single_accuracy")
    parameter = Setting("s")
    use_aim = Setting(False)
    aim = Setting(95.0)
    aim_learner = Setting("", schema_only=True)
    #: The clicked point, as (learner's name, value).
    clicked = Setting(None, schema_only=True)

    graph_name = "plot"  # the view, as pyqtgraph's own SVG export fails on Qt 6's closed paths

    def __init__(self) -> None:
        super().__init__()
        self.curve: CautionCurve | None = None
        self._sweep_notices: list[str] = []
        #: The point whose learner was sent last.
        self._sent: int | None = None
        self._add_controls()
        self.plot = CurvePlot()
        # Queued, because choosing redraws the item that is still handling the click.
        self.plot.clicked.connect(self._point_clicked, Qt.QueuedConnection)
        self.mainArea.layout().addWidget(self.plot)
        self._show(None)

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Cross-validation")
        folds = number_box(self, "n_folds", 1, self.handleNewSignals, entry=whole_number(2, 100))
        add_labelled(box, "Folds:", folds)
        self.add_group_choice(self.handleNewSignals)
        box = gui.vBox(self.controlArea, "Plot")
        box.layout().addWidget(choice_box(self, "plotted", _PLOTS, self._plot))
        self.parameter_box = name_box(self._parameter_chosen)
        box.layout().addWidget(self.parameter_box)
        box = gui.vBox(self.controlArea, "Choose a setting")
        hint = "Picks the setting that decides the most rows with this accuracy."
        gui.checkBox(
            box,
            self,
            "use_aim",
            "Right when decided, at least:",
            tooltip=hint,
            callback=self._choose,
        )
        inner = gui.indentedBox(box)
        line = gui.hBox(inner)
        line.layout().addWidget(number_box(self, "aim", 1, self._aim_changed, entry=PERCENTAGE), 1)
        gui.widgetLabel(line, "%")
        self.learner_box = name_box(self._aim_learner_chosen)
        inner.layout().addWidget(self.learner_box)
        # A label would be clipped, as the control area takes no account of wrapped lines.
        self.verdict = Note()
        box = gui.vBox(self.controlArea, "Output")
        box.layout().addWidget(self.verdict)
        self.controlArea.layout().setStretchFactor(box, 1)

    def data_changed(self) -> None:
        self.offer_columns(self.data)

    def handleNewSignals(self) -> None:
        self.stop_job()
        if self.use_aim:
            self.clicked = None
        if not self.keeps_selection(self.data, has_selection=self.clicked is not None):
            self.clicked = None
        self._show(None)
        if self.data is not None and self.learners:
            learners, sampling = list(self.learners), CrossValidation(k=self.n_folds)
            sweep = partial(caution_curve, self.data, learners, sampling, **self.grouping)
            self.start_job(lambda progress: sweep(callback=progress), self._show)

    def resume(self) -> None:
        if self.curve is None:
            self.handleNewSignals()
        else:
            self._send(self._sent)

    def _show(self, curve: CautionCurve | None) -> None:
        if curve is not None and not len(curve.points):
            self.show_total_failure(curve.errors)
            curve = None
        self.curve, self._sweep_notices = curve, self.job_notices if curve else []
        names = list(curve.points["learner"].unique()) if curve else []
        set_names(self.learner_box, ["with any learner", *names], self.aim_learner)
        swept = curve.parameters if curve else {}
        if swept and self.parameter not in swept:
            self.parameter = next(iter(swept))
        current = swept[self.parameter].label if swept else ""
        set_names(self.parameter_box, [parameter.label for parameter in swept.values()], current)
        self.Outputs.curve.send(curve and curve.to_table())
        self._choose(is_new=True)

    def _parameter_chosen(self) -> None:
        if self.curve is not None:
            self.parameter = list(self.curve.parameters)[self.parameter_box.currentIndex()]
            self._plot()

    def _aim_learner_chosen(self) -> None:
        self.aim_learner = self.learner_box.currentText()
        self._aim_changed()

    def _aim_changed(self) -> None:
        self.use_aim = True
        self._choose()

    def _point_clicked(self, point: int) -> None:
        if self.curve is not None and point in self.curve.points.index:
            name, value = self.curve.points.loc[point, ["learner", "value"]]
            self.clicked, self.use_aim = (name, None if isnan(value) else float(value)), False
            self.remember_selection(self.data)
            self._choose()

    def _aimed_learner(self) -> str | None:
        return self.learner_box.currentText() if self.learner_box.currentIndex() > 0 else None

    def _chosen_point(self) -> int | None:
        if self.curve is None:
            return None
        if self.use_aim:
            return self.curve.point_for(self.aim / 100, self._aimed_learner())
        keys = [
            (n, None if isnan(v) else v) for n, v in self.curve.points[["learner", "value"]].values
        ]
        return keys.index(self.clicked) if self.clicked in keys else None

    def _choose(self, *, is_new: bool = False) -> None:
        curve, point = self.curve, self._chosen_point()
        self.Warning.out_of_reach.clear()
        if curve is None:
            self.verdict.setText(
                "Connect Data and a learner." if self.data is None or not self.learners else ""
            )
        elif point is not None:
            self.verdict.setText(f"{point_text(curve, point)}\n\n{_CAVEAT}")
        elif self.use_aim:
            name = self._aimed_learner()
            own = curve.points if name is None else curve.points[curve.points["learner"] == name]
            self.Warning.out_of_reach(
                f"{self.aim:g}", f"; the best is {percent(own['single_accuracy'].max())}"
            )
            self.verdict.setText("No setting reaches the aim. Lower it, or add data.")
        else:
            self.verdict.setText(_INVITATION)
        self._plot()
        if is_new or point != self._sent:
            self._send(point)

    def _send(self, point: int | None) -> None:
        """Send the learner at once, and its model when that is fitted."""
        self._sent, learner = point, None
        self.Warning.no_model.clear()
        if self.curve is not None:  # so no sweep is running
            self.stop_job()
            show_messages(self.Warning.notices, self._sweep_notices)
            if point is not None:
                learner = self.curve.learner_at(point)
                self.start_job(
                    partial(_fitted, learner, self.data, self.grouping), self._send_model
                )
        self.Outputs.learner.send(learner)
        self.Outputs.model.send(None)

    def _send_model(self, model: Model | str) -> None:
        show_messages(self.Warning.notices, self._sweep_notices + self.job_notices)
        if isinstance(model, str):
            show_messages(self.Warning.no_model, [f"There is no Model. {model}"])
        else:
            self.Outputs.model.send(model)

    def _plot(self) -> None:
        self.parameter_box.setEnabled(self.plotted != "single_accuracy")
        aim = self.aim / 100 if self.use_aim else None
        self.plot.show_curve(self.curve, self.plotted, self.parameter, self._chosen_point(), aim)

    def send_report(self) -> None:
        if self.curve is not None:
            verdict = self.verdict.text()
            last = ("Note", _CAVEAT) if verdict == _INVITATION else ("Output", verdict)
            items = [("Folds", self.n_folds), *self.describe_grouping(), last]
            if self.use_aim:
                items.insert(1, ("Aim", f"at least {self.aim:g}% right when decided"))
            report_items(self, "", [*describe_data(self.data), *items])
            self.report_plot()
