"""The sampling choices of Credal Test and Score, as in Orange's own Test and Score."""

from collections.abc import Callable
from functools import partial
from typing import Any

from Orange.data import Table
from Orange.evaluation import (
    CrossValidationFeature,
    LeaveOneOut,
    ShuffleSplit,
    TestOnTestData,
    TestOnTrainingData,
)
from Orange.widgets import gui
from orangewidget.gui import OWComponent
from orangewidget.settings import Setting

from ...data.typed import NumberEntry, whole_number
from ...evaluation.sampling import RepeatedCrossValidation
from ..views.controls import name_box, set_names
from ..views.number_box import add_labelled, number_box

# Saved workflows hold these numbers: only append.
FOLDS, BY_FEATURE, RANDOM, LEAVE_ONE_OUT, ON_TRAINING, ON_TEST = range(6)
_LABELS = (
    "Cross-validation",
    "Cross-validation by feature",
    "Random sampling",
    "Leave one out",
    "Test on training data",
    "Test on test data",
)
_TRAINING_SHARE = NumberEntry(least=5, most=95, is_whole=True, is_percent=True)


class SamplingControls(OWComponent):
    method = Setting(FOLDS)
    n_folds = Setting(10)
    n_repeats = Setting(1)
    stratified_folds = Setting(True)
    fold_feature = Setting("", schema_only=True)
    n_samples = Setting(10)
    training_percent = Setting(66)
    stratified_samples = Setting(True)

    def __init__(self, widget: Any, changed: Callable[[], None]) -> None:
        super().__init__(widget)
        self._changed = changed
        radio = gui.radioButtons(
            widget.controlArea, self, "method", box="Sampling", callback=changed
        )
        for method, label in enumerate(_LABELS):
            gui.appendRadioButton(radio, label)
            if method == FOLDS:
                spins = (
                    ("n_folds", "Folds:", whole_number(2, 100)),
                    ("n_repeats", "Repeats:", whole_number(1, 100)),
                )
                self._add_options(radio, method, spins, "stratified_folds")
            elif method == RANDOM:
                spins = (
                    ("n_samples", "Repeats:", whole_number(1, 1000)),
                    ("training_percent", "Training %:", _TRAINING_SHARE),
                )
                self._add_options(radio, method, spins, "stratified_samples")
            elif method == BY_FEATURE:
                self.feature_box = name_box(self._feature_chosen)
                self.feature_box.setToolTip("Each value of this column is one fold.")
                gui.indentedBox(radio).layout().addWidget(self.feature_box)
        self.set_data(None)

    def _add_options(self, radio: Any, method: int, spins: Any, stratified: str) -> None:
        box, use = gui.indentedBox(radio), partial(self._use, method)
        for setting, label, entry in spins:
            add_labelled(box, label, number_box(self, setting, callback=use, entry=entry))
        hint = "Keep the classes' shares the same in every part."
        gui.checkBox(box, self, stratified, "Stratified", tooltip=hint, callback=use)

    def _use(self, method: int) -> None:
        self.method = method
        self._changed()

    def _feature_chosen(self) -> None:
        self.fold_feature = self.feature_box.currentText()
        self._use(BY_FEATURE)

    def set_data(self, data: Table | None) -> None:
        columns = () if data is None else data.domain.metas + data.domain.attributes
        set_names(self.feature_box, [v.name for v in columns if v.is_discrete], self.fold_feature)

    def sampling(self) -> Any:
        if self.method == FOLDS:
            return RepeatedCrossValidation(self.n_folds, self.n_repeats, self.stratified_folds)
        if self.method == BY_FEATURE:
            return CrossValidationFeature(feature=self.feature_box.currentText())
        if self.method == RANDOM:
            return ShuffleSplit(
                n_resamples=self.n_samples,
                train_size=self.training_percent / 100,
                test_size=None,
                stratified=self.stratified_samples,
            )
        if self.method == LEAVE_ONE_OUT:
            return LeaveOneOut()
        return TestOnTrainingData() if self.method == ON_TRAINING else TestOnTestData()

    def description(self) -> str:
        details = []
        if self.method == FOLDS:
            details = [f"{self.n_folds} folds", f"repeated {self.n_repeats}×"]
        elif self.method == RANDOM:
            details = [f"{self.n_samples} samples", f"{self.training_percent}% for training"]
        elif self.method == BY_FEATURE:
            details = [self.feature_box.currentText()]
        if {FOLDS: self.stratified_folds, RANDOM: self.stratified_samples}.get(self.method):
            details.append("stratified")
        return ": ".join(filter(None, [_LABELS[self.method], ", ".join(details)]))
