"""The baseline for any credal classifier: an ordinary one that abstains when it is unsure."""

from typing import Any, Self

import numpy as np
from Orange.base import Learner as AnyLearner
from Orange.base import Model as AnyModel
from Orange.data import Domain, Table

from .base.any_model import profile_of
from .base.declarations import THRESHOLD
from .base.learner import SetLearner, fit, settings_of
from .base.model import MatchedModel, read
from .base.reading import Guesses, OuterSets, Reading
from .core.common.arrays import Floats
from .core.common.progress import Progress
from .core.decisions.sets import top_classes
from .data.tables import NewRows
from .prediction import CautiousModel


class _AbstainingReading(Reading):
    def __init__(self, model: AnyModel, table: Table, guesses: Guesses) -> None:
        super().__init__(model, table)
        self.guesses = guesses

    def _sets(self, progress: Progress) -> OuterSets:
        progress(1)
        mask = top_classes(self.guesses.probabilities, THRESHOLD.checked(self.model.threshold))
        return OuterSets(mask, np.zeros(len(mask), dtype=bool))

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        progress(1)
        return self.guesses.probabilities, self.guesses.probabilities

    def with_caution(self, value: float) -> Reading:
        return _AbstainingReading(self.model.with_caution(value), self.table, self.guesses)


class AbstainingModel(CautiousModel):
    """Names one class when its probability reaches the threshold, and otherwise several."""

    def __init__(self, model: AnyModel, threshold: float) -> None:
        super().__init__(model.domain, model.original_domain)
        self.model, self.threshold = model, threshold
        self.name = getattr(model, "name", "Model")
        self.training_profile = profile_of(model)

    def __call__(self, data: Any, ret: int = MatchedModel.Value) -> Any:
        is_named = isinstance(data, NewRows)
        return super().__call__(data, ret) if is_named else self.model(data, ret)

    def _read(self, table: Table) -> Reading:
        return _AbstainingReading(self, table, read(self.model, table).guesses)

    def with_caution(self, value: float) -> Self:
        """Return this model with `value` as its threshold."""
        model = type(self)(self.model, THRESHOLD.checked(value))
        model.name, model.training_profile = self.name, self.training_profile
        return model


class AbstainingLearner(SetLearner):
    """Wraps an ordinary learner so that it answers with sets.

    A row is decided if the `learner` gives its best class a probability of at least `threshold`.
    Otherwise its set is the most probable classes that reach the threshold together.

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
