"""The baseline for any credal classifier: an ordinary one that abstains when it is unsure."""

from copy import copy
from typing import Any, Self

import numpy as np
from Orange.base import Learner as AnyLearner
from Orange.base import Model as AnyModel
from Orange.classification import Learner, Model
from Orange.data import Domain, Table

from .core.common.arrays import Bools, Floats, Progress, no_progress
from .data.precise import precise_prediction
from .data.targets import target_problem
from .interface.parameters import checked
from .prediction import SetPrediction


def top_classes(probabilities: Floats, threshold: float) -> Bools:
    """Return the fewest most probable classes whose probabilities add up to `threshold`."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    is_needed = (np.cumsum(ranked, axis=1) - ranked < threshold) & (ranked > 0)
    is_needed[:, 0] = True
    return np.take_along_axis(is_needed, np.argsort(order, axis=1), axis=1)


class AbstainingModel(Model):
    """Names one class when its probability reaches the threshold, and otherwise several."""

    def __init__(self, model: AnyModel, threshold: float) -> None:
        super().__init__(model.domain, model.original_domain)
        self.model, self.threshold = model, threshold
        self.format = 1

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        return self.model(data, ret)

    def predict_set(self, data: Table, callback: Progress = no_progress) -> SetPrediction:
        class_var, _, probabilities = precise_prediction(self.model, data)
        callback(1)
        mask = top_classes(probabilities, self.threshold)
        return SetPrediction(mask, class_var, np.zeros(len(data), dtype=bool), self)

    def probability_bounds(
        self, data: Table, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        probabilities = precise_prediction(self.model, data)[2]
        callback(1)
        return probabilities, probabilities


class AbstainingLearner(Learner):
    """Wraps an ordinary learner so that it answers with sets."""

    __returns__ = AbstainingModel
    caution_parameter = "threshold"

    def __init__(self, learner: AnyLearner, threshold: float = 0.9) -> None:
        super().__init__()
        self.learner, self.threshold = learner, checked("threshold", threshold)
        self.name = learner.name

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> AbstainingModel:
        if reason := self.incompatibility_reason(data.domain):
            raise ValueError(reason)
        model = AbstainingModel(self.learner(data), self.threshold)
        model.name = self.name
        (progress_callback or no_progress)(1)
        return model

    def with_caution(self, value: float) -> Self:
        learner = copy(self)
        learner.threshold = checked("threshold", value)
        return learner
