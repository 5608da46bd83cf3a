"""What all learner widgets share: declared controls, background fitting, and predictions."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from ...core.common.arrays import Progress, part_of
from ...data.notices import collect, counted, quoted
from ...prediction import predict_set
from ..views.controls import choice_box
from ..views.text import describe_data, plain_label, report_items, tooltip
from .background import BackgroundMixin, reason, show_messages


class Parameter(NamedTuple):
    """A learner's argument, kept in the widget's setting of the same name."""

    name: str
    label: str
    help: str
    #: A number's least value, greatest value and step; or choices as {value: label}.
    values: tuple[float, float, float] | dict[str, str] | None = None


class _Fitted(NamedTuple):
    model: Any
    predictions: Table | None


def _predictions(model: Any, data: Table, progress: Progress) -> Table:
    return predict_set(model, data, bounds=True, callback=progress).to_table(data, bounds=True)


def _fit_and_predict(
    learner: Any, data: Table, target: Table | None, progress: Progress
) -> _Fitted:
    model = learner(data, part_of(progress, 0, 0.5))
    if target is None:
        return _Fitted(model, None)
    return _Fitted(model, _predictions(model, target, part_of(progress, 0.5, 1)))


class OWCountLearner(OWBaseLearner, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    PARAMETERS: Sequence[Parameter] = ()
    settings_version = 1

    #: Whether anything took the last predictions for the training data.
    predictions_wanted = Setting(False, schema_only=True)

    # Orange's own inputs are declared again, since with two tables one must be the default.
    class Inputs:
        data = Input("Data", Table, default=True)
        preprocessor = Input("Preprocessor", Preprocess)
        test_data = Input("Test Data", Table)

    class Outputs(OWBaseLearner.Outputs):
        predictions = Output("Predictions", Table, explicit=True)

    class Error(OWBaseLearner.Error):
        failed = Msg("{}")

    class Warning(OWBaseLearner.Warning):
        notices = Msg("{}")

    class Information(OWBaseLearner.Information):
        empty_classes = Msg("Left out for having no training rows: the classes {}.")

    def __init__(self) -> None:
        self.test_data: Table | None = None
        self.model: Any = None
        BackgroundMixin.__init__(self)
        OWBaseLearner.__init__(self)

    def add_main_layout(self) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, "Parameters", orientation=form)
        for parameter in self.PARAMETERS:
            control = self._control(parameter)
            control.setToolTip(tooltip(parameter.help))
            form.addRow(*([parameter.label + ":"] if parameter.values else []), control)
            if label := form.labelForField(control):
                label.setToolTip(control.toolTip())
        self.summary = plain_label(gui.vBox(self.controlArea, "Model"))
        self.summary.setAlignment(Qt.AlignTop)
        self.summary.setMinimumSize(300, 4 * self.fontMetrics().lineSpacing())
        self._describe()

    def _control(self, parameter: Parameter) -> Any:
        name, label, _, values = parameter
        if values is None:
            return gui.checkBox(None, self, name, label, callback=self.settings_changed)
        if isinstance(values, dict):
            return choice_box(self, name, values, self.settings_changed)
        options = {"decimals": 3, "alignment": Qt.AlignRight, "keyboardTracking": False}
        return gui.doubleSpin(None, self, name, *values, callback=self.settings_changed, **options)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        super().set_preprocessor(preprocessor)

    @Inputs.test_data
    @check_sql_input
    def set_test_data(self, data: Table | None) -> None:
        self.test_data, self.model = data, None

    def learner_arguments(self) -> dict[str, Any]:
        return {parameter.name: getattr(self, parameter.name) for parameter in self.PARAMETERS}

    def create_learner(self) -> Any:
        self.stop_job()
        try:
            return self.LEARNER(preprocessors=self.preprocessors, **self.learner_arguments())
        except ValueError as error:
            self.on_exception(error)
            return None

    def update_model(self) -> None:
        if self.learner is not None:
            self.stop_job()
        self._show(_Fitted(None, None))
        if self.check_data():
            target = self.data if self.predictions_wanted else None
            target = target if self.test_data is None else self.test_data
            self.start_job(partial(_fit_and_predict, self.learner, self.data, target), self._show)

    def learner_name_changed(self) -> None:
        # The name is also in the prediction columns, and a running fit has the old one.
        self.apply_as(self._UPDATE)

    def _show(self, fitted: _Fitted) -> None:
        self.model = model = fitted.model
        empty = () if model is None else model.empty_classes
        self.Information.empty_classes(quoted(empty), shown=bool(empty))
        self._describe()
        self._send_model()
        if model is None or self.test_data is not None:
            self.Outputs.predictions.send(fitted.predictions)
        else:
            self.predictions_wanted = False
            getter = partial(self._training_predictions, model, self.data, fitted.predictions)
            self.Outputs.predictions.send(LazyValue[Table](getter, length=len(self.data)))

    def _training_predictions(self, model: Any, data: Table, ready: Table | None) -> Table | None:
        """Run when a connected widget asks. From then on they are made in the background."""
        self.predictions_wanted = True
        try:
            with collect():  # fitting has shown the same notices
                return _predictions(model, data, lambda _: None) if ready is None else ready
        except MemoryError as error:
            show_messages(self.Error.failed, [reason(error)])
            return None

    def describe_model(self) -> list[str]:
        unused, n_features = self.model.unused_features, len(self.model.domain.attributes)
        self.summary.setToolTip(
            tooltip(f"No informative cut, or a single value: {quoted(unused, 20)}" * bool(unused))
        )
        return [f"Uses {n_features - len(unused):,} of {counted(n_features, 'feature')}."]

    def _describe(self) -> None:
        if self.model is None:
            self.summary.setToolTip("")
            self.summary.setText(
                "No model. Connect Data to fit one, or use the Learner output as it is."
            )
            return
        target = (
            "the training data, so they are optimistic" if self.test_data is None else "Test Data"
        )
        self.summary.setText(" ".join(self.describe_model()) + f"\nPredictions are for {target}.")

    def get_learner_parameters(self) -> list[tuple[str, object]]:
        items: list[tuple[str, object]] = []
        for name, label, _, values in self.PARAMETERS:
            value = getattr(self, name)
            text = values[value] if isinstance(values, dict) else value
            items.append((label, ("No", "Yes")[value] if values is None else text))
        return items

    def send_report(self) -> None:
        name = [("Name", self.effective_learner_name())]
        report_items(self, "", [*name, *self.get_learner_parameters()])
        if self.model is not None:
            report_items(
                self, "Model", [*describe_data(self.data), ("Summary", self.summary.text())]
            )

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()
