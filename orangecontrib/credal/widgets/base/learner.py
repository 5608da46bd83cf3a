"""What all learner widgets share: declared controls, background fitting, and predictions."""

from functools import partial
from typing import Any, NamedTuple

from AnyQt.QtCore import Qt, QTimer
from AnyQt.QtWidgets import QFormLayout, QLabel, QWidget
from Orange.data import Table
from Orange.preprocess.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from ...base.learner import DeclaredLearner
from ...base.parameters import ChoiceParameter, NumberParameter, Parameter
from ...core.common.progress import Progress, no_progress, part_of
from ...data.marks import non_mar_marks
from ...data.notices import collect
from ...data.words import counted, quoted
from ...prediction import predict_set
from ..views.controls import choice_box, show_placeholders
from ..views.number_box import number_box
from ..views.text import describe_data, plain_label, report_items, tooltip
from .background import BackgroundMixin, CommonHabits, show_messages

#: A table with up to this many cells, and no nonMAR mark, is predicted in a moment.
_QUICK_CELLS = 20_000


class _Fitted(NamedTuple):
    model: Any
    predictions: Table | None
    #: What the widget's `examine` gave.
    findings: Any = None


def _predictions(model: Any, data: Table, progress: Progress) -> Table:
    return predict_set(model, data, bounds=True, callback=progress).to_table(data, bounds=True)


def _fit_and_predict(
    learner: Any, examine: Any, data: Table, target: Table | None, progress: Progress
) -> _Fitted:
    model = learner(data, part_of(progress, 0, 0.5))
    findings = examine(model, data, part_of(progress, 0.5, 0.55))
    if target is None:
        return _Fitted(model, None, findings)
    return _Fitted(model, _predictions(model, target, part_of(progress, 0.55, 1)), findings)


class OWLearner(CommonHabits, OWBaseLearner, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    """A subclass names its `LEARNER`, and gets a setting and a control for each parameter."""

    LEARNER: type[DeclaredLearner]
    _DEFAULTS: dict[str, Any]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "LEARNER" in vars(cls):
            cls._DEFAULTS = cls.LEARNER().params
            for name, default in cls._DEFAULTS.items():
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

    class Information(OWBaseLearner.Information):
        empty_classes = Msg("Left out for having no training rows: the classes {}.")

    def __init__(self) -> None:
        self.test_data: Table | None = None
        self.model: Any = None
        #: By parameter: what names it on the form.
        self._labels: dict[str, QWidget] = {}
        BackgroundMixin.__init__(self)
        OWBaseLearner.__init__(self)
        show_placeholders(self)

    def add_main_layout(self) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, "Parameters", orientation=form)
        for parameter in self.LEARNER.PARAMETERS:
            self._add_control(form, parameter)
        hint = (
            "Orange gives a new widget the last one's settings. Those in bold are not the defaults."
        )
        self.defaults_button = gui.button(
            None,
            self,
            "Restore Defaults",
            self._restore_defaults,
            tooltip=tooltip(hint),
            autoDefault=False,
        )
        form.addRow("", self.defaults_button)
        self._mark_changed_settings()
        self.add_other_settings()
        self.summary = plain_label(gui.vBox(self.controlArea, "Model"))
        self.summary.setAlignment(Qt.AlignTop)
        self.summary.setMinimumSize(300, 4 * self.fontMetrics().lineSpacing())
        self._describe()

    def add_other_settings(self) -> None:
        """Add any boxes between the parameters and the model's summary."""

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
        self._labels[name] = form.labelForField(control) or control

    def add_bottom_buttons(self) -> None:
        super().add_bottom_buttons()
        self.add_stop_button()

    def _mark_changed_settings(self) -> None:
        is_changed = {name: getattr(self, name) != self._DEFAULTS[name] for name in self._labels}
        for name, label in self._labels.items():
            font = label.font()
            font.setBold(is_changed[name])
            label.setFont(font)
        self.defaults_button.setEnabled(any(is_changed.values()))

    def _restore_defaults(self) -> None:
        for name in self._labels:
            setattr(self, name, self._DEFAULTS[name])
        self.settings_changed()

    def settings_changed(self, *args: Any, **kwargs: Any) -> None:
        self._mark_changed_settings()
        super().settings_changed(*args, **kwargs)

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
        """An optional parameter has no setting."""
        return {name: getattr(self, name) for name in self._DEFAULTS}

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
            job = partial(_fit_and_predict, self.learner, self.examine, self.data, target)
            self.start_job(job, self._show)
        self._describe()

    def examine(self, model: Any, data: Table, progress: Progress) -> Any:
        """Work out, off the GUI thread, what `show_findings` shows of a new model."""

    def show_findings(self, findings: Any) -> None:
        """Called for each fitted model."""

    def learner_name_changed(self) -> None:
        # The name is also in the prediction columns, and a running fit has the old one.
        self.apply_as(self._UPDATE)

    def _show(self, fitted: _Fitted) -> None:
        self.model = model = fitted.model
        empty = getattr(model, "empty_classes", ())
        self.Information.empty_classes(quoted(empty), shown=bool(empty))
        if model is not None:
            self.show_findings(fitted.findings)
        self._send_model()
        if model is None or self.test_data is not None:
            self.Outputs.predictions.send(fitted.predictions)
        else:
            self.predictions_wanted = False
            getter = partial(self._training_predictions, model, self.data, fitted.predictions)
            self.Outputs.predictions.send(LazyValue[Table](getter, length=len(self.data)))
        self._describe()

    def _training_predictions(self, model: Any, data: Table, ready: Table | None) -> Table | None:
        """Run when a connected widget asks. From then on they are made along with the model."""
        self.predictions_wanted = True
        self._describe()
        if ready is not None:
            return ready
        if len(data) * len(data.domain.attributes) <= _QUICK_CELLS and not non_mar_marks(data):
            with collect():  # fitting has shown the same notices
                return _predictions(model, data, no_progress)
        # That widget waits for them. Orange is delivering signals now, so the job starts after.
        QTimer.singleShot(0, self._predict_training_rows)
        return None

    def _predict_training_rows(self) -> None:
        if self.model is None or self.test_data is not None or self.task is not None:
            return
        notices = self.job_notices

        def send(predictions: Table) -> None:
            show_messages(self.Warning.notices, notices)
            self.Outputs.predictions.send(predictions)

        self.start_job(partial(_predictions, self.model, self.data), send)

    def resume(self) -> None:
        self.update_model()

    def job_stopped(self) -> None:
        self._describe()

    def describe_model(self) -> list[str]:
        """Return sentences about the fitted model."""
        unused = getattr(self.model, "unused_features", ())
        n_features = len(self.model.domain.attributes)
        if unused:
            hint = f"Not used, for telling nothing about the class: {quoted(unused, 20)}"
            self.summary.setToolTip(tooltip(hint))
        return [f"Uses {n_features - len(unused):,} of {counted(n_features, 'feature')}."]

    def _describe(self) -> None:
        self.summary.setToolTip("")
        if self.model is None:
            self.summary.setText(self._why_no_model())
            return
        lines = [" ".join(self.describe_model())]
        if self.test_data is not None:
            lines.append("Predictions are for Test Data.")
        elif self.predictions_wanted:
            lines.append("Predictions are for the training data, so they are optimistic.")
        self.summary.setText("\n".join(lines))

    def _why_no_model(self) -> str:
        if self.Error.active:
            return f"No model. {self.error_text()}"
        if self.data is not None:
            return "No model." if self.Warning.stopped.is_shown() else "Fitting…"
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
