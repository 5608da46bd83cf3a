"""What all learner widgets share: declared controls, background fitting, and predictions."""

from functools import partial
from typing import Any, NamedTuple

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFormLayout, QLabel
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
from ...interface.learner import DeclaredLearner
from ...interface.parameters import ChoiceParameter, NumberParameter, Parameter
from ...prediction import predict_set
from ..views.controls import choice_box, number_box
from ..views.text import describe_data, plain_label, report_items, tooltip
from .background import BackgroundMixin, reason, show_messages
from .versioned import Versioned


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


class OWLearner(Versioned, OWBaseLearner, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    """A subclass names its `LEARNER`, and gets a setting and a control for each parameter."""

    LEARNER: type[DeclaredLearner]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "LEARNER" in vars(cls):
            for name, default in cls.LEARNER().params.items():
                setattr(cls, name, Setting(default))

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
        for parameter in self.LEARNER.PARAMETERS:
            self._add_control(form, parameter)
        self.summary = plain_label(gui.vBox(self.controlArea, "Model"))
        self.summary.setAlignment(Qt.AlignTop)
        self.summary.setMinimumSize(300, 4 * self.fontMetrics().lineSpacing())
        self._describe()

    def _add_control(self, form: QFormLayout, parameter: Parameter) -> None:
        name, changed, label = parameter.name, self.settings_changed, QLabel(f"{parameter.label}:")
        if isinstance(parameter, NumberParameter):
            form.addRow(label, control := number_box(self, name, parameter.sweep, changed))
        elif not isinstance(parameter, ChoiceParameter):
            return
        elif set(parameter.choices) == {False, True}:
            form.addRow(
                control := gui.checkBox(None, self, name, parameter.label, callback=changed)
            )
        else:
            form.addRow(label, control := choice_box(self, name, parameter.choices, changed))
        for part in (label, control):
            part.setToolTip(tooltip(parameter.help))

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
        return {
            parameter.name: getattr(self, parameter.name) for parameter in self.LEARNER.PARAMETERS
        }

    def create_learner(self) -> Any:
        self.stop_job()
        try:
            return self.LEARNER(preprocessors=self.preprocessors, **self.learner_arguments())
        except ValueError as error:
            self.model = None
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
        self._describe()

    def learner_name_changed(self) -> None:
        # The name is also in the prediction columns, and a running fit has the old one.
        self.apply_as(self._UPDATE)

    def _show(self, fitted: _Fitted) -> None:
        self.model = model = fitted.model
        empty = getattr(model, "empty_classes", ())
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
        """Return sentences about the fitted model."""
        unused = getattr(self.model, "unused_features", ())
        n_features = len(self.model.domain.attributes)
        if unused:
            hint = f"No informative cut, or a single value: {quoted(unused, 20)}"
            self.summary.setToolTip(tooltip(hint))
        return [f"Uses {n_features - len(unused):,} of {counted(n_features, 'feature')}."]

    def _describe(self) -> None:
        self.summary.setToolTip("")
        if self.model is None:
            self.summary.setText(self._why_no_model())
            return
        target = (
            "the training data, so they are optimistic" if self.test_data is None else "Test Data"
        )
        self.summary.setText(" ".join(self.describe_model()) + f"\nPredictions are for {target}.")

    def _why_no_model(self) -> str:
        if self.Error.active:
            return "No model. " + " ".join(" ".join(map(str, self.Error.active)).split())
        if self.data is not None:
            return "Fitting…"
        return "No model. Connect Data to fit one, or use the Learner output as it is."

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self._describe()

    def get_learner_parameters(self) -> list[tuple[str, str]]:
        return [] if self.learner is None else self.learner.describe_settings()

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
