"""The base of learners that declare their parameters."""

from copy import copy
from typing import Any, ClassVar, Self

from Orange.base import Learner as AnyLearner
from Orange.base import Model
from Orange.classification import Learner
from Orange.data import Domain, Instance, Table

from ..core.common.progress import Progress, no_progress, part_of
from ..data.matching.planner import planning_once
from ..data.tables import as_table, refuse_frame
from ..data.targets import (
    note_alike_classes,
    target_problem,
    training_rows,
    with_used_classes_first,
)
from ..upgrades.pickles import new_arguments
from .any_model import new_profile, offers
from .model import MatchedModel, ReorderedModel
from .parameters import NumberParameter, Parameter, checked_params


class DeclaredLearner(Learner):
    """Checks its parameters and the table, runs any preprocessors, and calls `fit_rows`."""

    PARAMETERS: ClassVar[tuple[Parameter, ...]] = ()
    supports_weights = True

    def __init__(self, preprocessors: Any = None, **params: Any) -> None:
        super().__init__(preprocessors)
        for parameter in self.PARAMETERS:
            setattr(self, parameter.name, parameter.checked(params.pop(parameter.name)))
        if params:
            raise TypeError(f"{type(self).__name__} declares no parameter '{next(iter(params))}'.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(new_arguments(type(self)) | state)

    @property
    def params(self) -> dict[str, Any]:
        values = {p.name: getattr(self, p.name) for p in self.PARAMETERS}
        return checked_params(self.PARAMETERS, values)

    def describe_settings(self) -> list[tuple[str, str]]:
        """Return each parameter's label and value, as text."""
        params = self.params
        return [(p.label, p.text(params[p.name])) for p in self.PARAMETERS if p.name in params]

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> Any:
        """Return a model of `rows`, which all have a class and a positive weight.

        `original` is the domain that they had before the preprocessors.
        """
        raise NotImplementedError

    def _prepared(self, rows: Table) -> Table:
        """Return the rows as the preprocessors get them, and as the model remembers its columns."""
        return rows

    @planning_once()
    def __call__(self, data: Table | Instance, progress_callback: Progress | None = None) -> Any:
        refuse_frame(data)
        progress, data = progress_callback or no_progress, as_table(data)
        self.describe_settings()  # an attribute may have been set out of range since __init__
        if reason := self.incompatibility_reason(data.domain):
            raise ValueError(reason)
        progress(0)
        rows = given = self._prepared(training_rows(data))
        if self.preprocessors:
            rows = training_rows(self.preprocess(rows, part_of(progress, 0, 0.1)))
        note_alike_classes(rows)
        model = self.fit_rows(rows, given.domain, part_of(progress, 0.1, 1))
        model.name = self.name
        if isinstance(model, MatchedModel) and model.training_profile is None:
            model.training_profile = new_profile(model, given)
        model.original_data = data  # as Orange's models have; it is never saved
        progress(1)
        return model

    def fit_storage(self, data: Table) -> Any:
        return self(data)


class SetLearner(DeclaredLearner):
    """The base of a learner whose models answer with sets of classes.

    A subclass lists its `PARAMETERS`, passes their values to `__init__`, and writes `fit_rows`,
    which returns a `SetModel`. If it names one parameter as `caution_parameter`, the caution curve
    sweeps it.
    """

    caution_parameter: ClassVar[str] = ""

    def with_caution(self, value: float) -> Self:
        """Return a copy with `value` as its `caution_parameter`."""
        caution = caution_of(self)
        if caution is None:
            raise ValueError(f"{self.name} has no parameter that sets its caution.")
        learner = copy(self)
        setattr(learner, caution.name, caution.checked(value))
        return learner


def caution_of(learner: AnyLearner) -> NumberParameter | None:
    """Return the parameter that sets any learner's caution, if it has one."""
    name = getattr(learner, "caution_parameter", "")
    if not name or not offers(learner, "with_caution"):
        return None
    declared = learner.PARAMETERS if isinstance(learner, DeclaredLearner) else ()
    found = (p for p in declared if p.name == name and isinstance(p, NumberParameter))
    return next(found, NumberParameter(name, name))


def fit(learner: AnyLearner, data: Table, progress: Progress) -> Model:
    """Fit any learner. Those from elsewhere may take no callback, so they report only their end."""
    if isinstance(learner, DeclaredLearner):
        return learner(data, progress)
    try:
        model = learner(data)
    except ValueError:
        if (reordered := with_used_classes_first(data)) is data:
            raise
        # XGBoost wants the classes that have rows to be 0, 1, 2…, and a fold may lack one.
        model = ReorderedModel(inner := learner(reordered), data)
        inner.original_data = None
    progress(1)
    return model


def settings_of(learner: AnyLearner) -> list[tuple[str, str]]:
    """Return any learner's settings as text: ours by label, others' by their arguments' names."""
    if isinstance(learner, DeclaredLearner):
        return learner.describe_settings()
    # A Fitter, which Orange's widgets give for both kinds of target, keeps its arguments so.
    given = getattr(learner, "kwargs", None) or getattr(learner, "params", None)
    arguments = given.items() if isinstance(given, dict) else ()
    return [(name, str(value)) for name, value in arguments if isinstance(value, int | float | str)]
