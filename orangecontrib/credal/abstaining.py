"""The baseline for any credal classifier: an ordinary one that abstains when it is unsure."""

from typing import Any, Self

import numpy as np
from Orange.base import Learner as AnyLearner
from Orange.base import Model as AnyModel
from Orange.data import Domain, Instance, Table

from .core.common.progress import Progress, no_progress
from .core.decisions.sets import top_classes
from .data.classes import shared_classes
from .data.tables import as_table
from .interface.declarations import THRESHOLD
from .interface.learner import SetLearner, fit, settings_of
from .interface.model import Guesses, MatchedModel, guesses
from .interface.saving import check_format
from .prediction import SetPrediction, precise_bounds

_FORMAT = 1


class AbstainingModel(MatchedModel):
    """Names one class when its probability reaches the threshold, and otherwise several."""

    def __init__(self, model: AnyModel, threshold: float) -> None:
        super().__init__(model.domain, model.original_domain)
        self.model, self.threshold = model, threshold
        self.name, self.format = getattr(model, "name", "Model"), _FORMAT

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, _FORMAT)
        self.__dict__.update(state)

    def __call__(self, data: Any, ret: int = MatchedModel.Value) -> Any:
        is_named = isinstance(data, Table | Instance)
        return super().__call__(data, ret) if is_named else self.model(data, ret)

    def _guesses(self, data: Table) -> Guesses:
        return guesses(self.model, data)

    def predict_set(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> SetPrediction:
        data, own = as_table(data), self.domain.class_var
        class_var = shared_classes(own, data)
        probabilities = self._guesses(data).in_classes(own, class_var).probabilities
        callback(1)
        mask = top_classes(probabilities, THRESHOLD.checked(self.threshold))
        return SetPrediction(mask, class_var, np.zeros(len(data), dtype=bool), self)

    def probability_bounds(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> tuple[np.ndarray, np.ndarray]:
        bounds = precise_bounds(self, as_table(data))
        callback(1)
        return bounds

    def with_caution(self, value: float) -> Self:
        """Return this model with another threshold."""
        model = type(self)(self.model, THRESHOLD.checked(value))
        model.name = self.name
        return model


class AbstainingLearner(SetLearner):
    """Wraps an ordinary learner so that it answers with sets.

    >>> from Orange.classification import NaiveBayesLearner
    >>> iris = Table("iris")
    >>> AbstainingLearner(NaiveBayesLearner(), 0.99)(iris).predict_set(iris[50]).labels()
    [('Iris-versicolor', 'Iris-virginica')]
    """

    __returns__ = AbstainingModel
    PARAMETERS = (THRESHOLD,)
    caution_parameter = "threshold"

    def __init__(self, learner: AnyLearner, threshold: float = 0.9) -> None:
        super().__init__(threshold=threshold)
        self.learner, self.name = learner, learner.name

    def describe_settings(self) -> list[tuple[str, str]]:
        return [*super().describe_settings(), *settings_of(self.learner)]

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> AbstainingModel:
        return AbstainingModel(fit(self.learner, rows, progress), self.threshold)
