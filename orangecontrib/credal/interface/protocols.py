"""What a model or a learner may offer. Only `predict_set` is needed to answer with sets."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, runtime_checkable

import pandas as pd
from Orange.data import Table

from ..core.common.arrays import Floats
from ..core.common.progress import Progress, no_progress

if TYPE_CHECKING:
    from ..inspection.explanation import Explanation
    from ..inspection.points import EvidencePoints
    from ..prediction import SetPrediction


@runtime_checkable
class SetModel(Protocol):
    """An Orange classifier that also answers with sets. It need not inherit from this."""

    def predict_set(self, data: Table, callback: Progress = no_progress) -> "SetPrediction": ...


@runtime_checkable
class BoundedModel(Protocol):
    def probability_bounds(
        self, data: Table, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]: ...


@runtime_checkable
class RobustModel(Protocol):
    def robustness(self, data: Table, callback: Progress = no_progress) -> Floats: ...


@runtime_checkable
class ExplainingModel(Protocol):
    def explain(self, row: Table, pair: tuple[str, str] | None = None) -> "Explanation": ...


@runtime_checkable
class BatchExplainingModel(Protocol):
    def explain_all(
        self, data: Table, callback: Progress = no_progress, *, details: bool = False
    ) -> pd.DataFrame: ...


@runtime_checkable
class ScoringModel(Protocol):
    def points(self, pair: tuple[str, str] | None = None) -> "EvidencePoints": ...


@runtime_checkable
class CautiousModel(Protocol):
    """Takes another value of its learner's `caution_parameter` without a new fit."""

    def with_caution(self, value: float) -> Self: ...


@runtime_checkable
class CautiousLearner(CautiousModel, Protocol):
    caution_parameter: str


class Offers(NamedTuple):
    """A model's optional methods, each None if it lacks it."""

    predict_set: Callable[[Table, Progress], "SetPrediction"] | None
    probability_bounds: Callable[[Table, Progress], tuple[Floats, Floats]] | None
    robustness: Callable[[Table, Progress], Floats] | None
    explain: Callable[[Table, tuple[str, str] | None], "Explanation"] | None
    explain_all: Callable[..., pd.DataFrame] | None
    points: Callable[[tuple[str, str] | None], "EvidencePoints"] | None
    with_caution: Callable[[float], Any] | None
    #: What the robustness means, in plain words.
    robustness_help: str


def offers(model: object) -> Offers:
    """Ask any model what it can do. Nothing else needs to know its type."""
    return Offers(
        model.predict_set if isinstance(model, SetModel) else None,
        model.probability_bounds if isinstance(model, BoundedModel) else None,
        model.robustness if isinstance(model, RobustModel) else None,
        model.explain if isinstance(model, ExplainingModel) else None,
        model.explain_all if isinstance(model, BatchExplainingModel) else None,
        model.points if isinstance(model, ScoringModel) else None,
        model.with_caution if isinstance(model, CautiousModel) else None,
        getattr(model, "robustness_help", "How firm the answer is."),
    )
