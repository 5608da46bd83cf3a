from functools import partial
from math import isnan

from AnyQt.QtCore import QSize, Qt
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import CrossValidation
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from ..evaluation import CautionCurve, caution_curve
from . import icon_path
from .base.multi_learner import MultiLearnerWidget
from .views.controls import choice_box, name_box, set_names
from .views.curve import CurvePlot, point_text
from .views.text import describe_data, percent, plain_label, report_items

_PLOTS = {
    "single_accuracy": "Accuracy against rows decided",
    "u65": "u65 against the setting",
    "u80": "u80 against the setting",
}
_CAVEAT = "A score picked on this curve is optimistic. Confirm it on fresh data."


class OWCautionCurve(MultiLearnerWidget):
    name = "Caution Curve"
    description = "Shows what more caution buys, and outputs a learner with the setting you pick."
    icon = icon_path("CautionCurve")
    priority = 130
    keywords = "tune, sweep, accuracy rejection, abstain, coverage, determinacy"

    class Outputs:
        learner = Output("Learner", Learner, default=True, dynamic=False)
        curve = Output("Curve", Table, explicit=True)

    class Warning(MultiLearnerWidget.Warning):
        out_of_reach = Msg("No setting is right at least {}% of the time when decided{}.")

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
        options = {"alignment": Qt.AlignRight, "keyboardTracking": False}
        box = gui.vBox(self.controlArea, "Cross-validation")
        gui.spin(
            box, self, "n_folds", 2, 100, label="Folds:", callback=self.handleNewSignals, **options
        )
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
        gui.doubleSpin(
            inner,
            self,
            "aim",
            0,
            100,
            1,
            decimals=1,
            suffix="%",
            callback=self._aim_changed,
            **options,
        )
        self.learner_box = name_box(self._aim_learner_chosen)
        inner.layout().addWidget(self.learner_box)
        self.verdict = plain_label(gui.vBox(self.controlArea, "Output"))
        gui.rubber(self.controlArea)
        self.plot = CurvePlot()
        # Queued, because choosing redraws the item that is still handling the click.
        self.plot.clicked.connect(self._point_clicked, Qt.QueuedConnection)
        self.mainArea.layout().addWidget(self.plot)
        self._show(None)

    def sizeHint(self) -> QSize:
        return QSize(920, 540)

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._show(None)
        if self.data is not None and self.learners:
            sweep = partial(
                caution_curve, self.data, list(self.learners), CrossValidation(k=self.n_folds)
            )
            self.start_job(lambda progress: sweep(callback=progress), self._show)

    def _show(self, curve: CautionCurve | None) -> None:
        if curve is not None and not len(curve.points):
            self.show_total_failure(curve.errors)
            curve = None
        self.curve = curve
        names = list(curve.points["learner"].unique()) if curve else []
        set_names(self.learner_box, ["with any learner", *names], self.aim_learner)
        swept = curve.parameters if curve else {}
        if swept and self.parameter not in swept:
            self.parameter = next(iter(swept))
        current = swept[self.parameter].label if swept else ""
        set_names(self.parameter_box, [parameter.label for parameter in swept.values()], current)
        self.Outputs.curve.send(curve and curve.to_table())
        self._choose()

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

    def _choose(self) -> None:
        curve, point, learner = self.curve, self._chosen_point(), None
        self.Warning.out_of_reach.clear()
        if curve is None:
            self.verdict.setText(
                "Connect Data and a learner." if self.data is None or not self.learners else ""
            )
        elif point is not None:
            learner = curve.learner_at(point)
            self.verdict.setText(f"{point_text(curve, point)}\n\n{_CAVEAT}")
        elif self.use_aim:
            name = self._aimed_learner()
            own = curve.points if name is None else curve.points[curve.points["learner"] == name]
            self.Warning.out_of_reach(
                f"{self.aim:g}", f"; the best is {percent(own['single_accuracy'].max())}"
            )
            self.verdict.setText("No setting reaches the aim. Lower it, or add data.")
        else:
            self.verdict.setText("Click a point, or set an aim.")
        self._plot()
        self.Outputs.learner.send(learner)

    def _plot(self) -> None:
        self.parameter_box.setEnabled(self.plotted != "single_accuracy")
        aim = self.aim / 100 if self.use_aim else None
        self.plot.show_curve(self.curve, self.plotted, self.parameter, self._chosen_point(), aim)

    def send_report(self) -> None:
        if self.curve is not None:
            items = [("Folds", self.n_folds), ("Output", self.verdict.text())]
            report_items(self, "", [*describe_data(self.data), *items])
            self.report_plot()
