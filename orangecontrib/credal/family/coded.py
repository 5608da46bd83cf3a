"""A model as the core sees it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from Orange.data import DiscreteVariable, Table

from ..core.counting.codes import Codes
from ..core.credal.dominance import CredalClassifier
from ..core.network.precise import Precise
from .credal import CredalModel
from .model import FamilyModel


class CodedModel(NamedTuple):
    """A family's model as the core sees it, for trying out values that no table holds."""

    encode: Callable[[Table], Codes]
    features: list[DiscreteVariable]
    class_names: list[str]
    precise: Precise
    #: None if the model always names one class.
    classifier: CredalClassifier | None
    state: Any


def coded(model: object) -> CodedModel | None:
    if not isinstance(model, FamilyModel):
        return None
    classifier = model._classifier if isinstance(model, CredalModel) else None
    features = model._encoder.features
    return CodedModel(
        model._codes, features, model._class_names, model._precise, classifier, model._state
    )
