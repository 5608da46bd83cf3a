"""What a family of models is: `fit(sample)` gives a state, and `build(state)` a classifier.

A new family is a folder with a subclass of `CredalFamily`. Parameters arrive by name, checked,
and with features as indices.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Generic, TypeAlias, TypeVar

from ..common.arrays import Ints
from ..common.progress import Progress
from ..counting.counts import Counts, Sample, assume_mar, count
from ..network.precise import Precise, PreciseClassifier
from .dominance import CredalClassifier
from .points import Points

#: All that a fitted model keeps of its training data.
State = TypeVar("State")
Parameters: TypeAlias = Mapping[str, Any]


class Family(ABC, Generic[State]):
    #: Whether the method has a meaning for nonMAR gaps. If not, it never sees one.
    uses_marks = True

    @abstractmethod
    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> State: ...

    @abstractmethod
    def precise(self, state: State, parameters: Parameters) -> Precise: ...

    @abstractmethod
    def to_arrays(self, state: State) -> dict[str, Any]:
        """Return the state as numpy arrays, in plain containers. Saved files hold this."""

    @abstractmethod
    def from_arrays(self, arrays: Mapping[str, Any]) -> State: ...


class CredalFamily(Family[State]):
    """A family whose models answer with sets."""

    @abstractmethod
    def build(self, state: State, parameters: Parameters) -> CredalClassifier: ...

    @abstractmethod
    def assuming_mar(self, state: State, features: Ints) -> State:
        """Return the state that `fit` would give if these features' training gaps were MAR."""

    @abstractmethod
    def robustness_threshold(self, parameters: Parameters) -> float:
        """Return the robustness above which a row is decided."""

    def points(self, state: State, parameters: Parameters, a: int, b: int) -> list[Points] | None:
        """Return the terms whose sum is the evidence for a against b, or None if it is no sum."""
        return None


class CountFamily(Family[Counts]):
    """The state is one table of counts, which the precise counterpart reads with an even prior."""

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Counts:
        return count(sample, progress=progress)

    def precise(self, state: Counts, parameters: Parameters) -> PreciseClassifier:
        return PreciseClassifier(state, parameters.get("s", 1.0))

    def assuming_mar(self, state: Counts, features: Ints) -> Counts:
        return assume_mar(state, features)

    def to_arrays(self, state: Counts) -> dict[str, Any]:
        return {field.name: getattr(state, field.name) for field in fields(Counts)}

    def from_arrays(self, arrays: Mapping[str, Any]) -> Counts:
        return Counts(**arrays)


def adversary_mass(parameters: Parameters) -> float:
    """Return S = s(1 - epsilon), the part of the prior that is not spread evenly."""
    return float(parameters["s"] * (1 - parameters["epsilon"]))
