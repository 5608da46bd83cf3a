"""The four aims that a decision rule can have. They only hold and check their numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ..core.common.arrays import Floats
from ..data.words import listed, quoted
from ..interface.parameters import NumberParameter

_OPEN: dict[str, Any] = {"least": 0, "most": 1, "excludes_least": True, "excludes_most": True}
UTILITY = NumberParameter("u", "Worth of a right pair", least=0.5, most=1, excludes_most=True)
ERROR = NumberParameter("error", "Error limit", **_OPEN)
CONFIDENCE = NumberParameter("confidence", "Confidence", least=0.5, most=1, excludes_most=True)
SHARE = NumberParameter("share", "Coverage", **_OPEN)
HOLDOUT = NumberParameter("holdout", "Held out", **_OPEN)


def as_percent(share: float) -> str:
    """Return an aim as the user gave it: 5%, 2.5%."""
    return f"{100 * share:.6g}%"


def _check_shares(rule: object, *parameters: NumberParameter) -> None:
    for parameter in parameters:
        try:
            object.__setattr__(
                rule, parameter.name, parameter.checked(getattr(rule, parameter.name))
            )
        except ValueError as error:
            raise ValueError(f"{error} Write a share as a fraction: 0.9 for 90%.") from None


@dataclass(frozen=True)
class Utility:
    """Doubt close calls. `u` is what a right set of two classes is worth, beside 1 for one class.

    With two classes a row is undecided below a probability of `u`.

    >>> print(Utility(0.65))
    doubt close calls (below about 65%)
    """

    u: float = 0.65

    def __post_init__(self) -> None:
        _check_shares(self, UTILITY)

    def __str__(self) -> str:
        return f"doubt close calls (below about {as_percent(self.u)})"


@dataclass(frozen=True)
class ErrorLimit:
    """Decide as many rows as possible while at most `error` of them are wrong.

    >>> print(ErrorLimit(0.05))
    at most 5% wrong among decided rows, at 90% confidence
    """

    error: float = 0.05
    confidence: float = 0.9

    def __post_init__(self) -> None:
        _check_shares(self, ERROR, CONFIDENCE)

    def __str__(self) -> str:
        limit, confidence = as_percent(self.error), as_percent(self.confidence)
        return f"at most {limit} wrong among decided rows, at {confidence} confidence"


@dataclass(frozen=True)
class Coverage:
    """Keep the true class in the set `share` of the time, over all rows or in each class.

    >>> print(Coverage(0.95, per_class=True))
    the true class in the set 95% of the time, for each class
    """

    share: float = 0.95
    per_class: bool = False

    def __post_init__(self) -> None:
        _check_shares(self, SHARE)
        if self.per_class not in (False, True):
            raise ValueError(f"per_class must be True or False, not {self.per_class!r}.")

    def __str__(self) -> str:
        scope = ", for each class" if self.per_class else ""
        return f"the true class in the set {as_percent(self.share)} of the time{scope}"


@dataclass(frozen=True)
class Costs:
    """Answer at the least expected cost. `costs` maps a true class, then an answer, to its cost.

    Other errors cost 1, and right answers 0. `undecided` is the cost of giving no single answer.

    >>> Costs({"ill": {"well": 10}}, undecided=0.5).matrix(["ill", "well"]).tolist()
    [[0.0, 10.0], [1.0, 0.0]]
    """

    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict, hash=False)
    undecided: float | None = None

    def __post_init__(self) -> None:
        given = self.costs
        if not isinstance(given, Mapping) or not all(
            isinstance(x, Mapping) for x in given.values()
        ):
            raise ValueError(
                "costs must map each true class to its answers' costs, like {'ill': {'well': 10}}."
            )
        costs = {
            str(true): {
                str(answer): _cost(f"The cost of answering '{answer}' when '{true}' is true", cost)
                for answer, cost in answers.items()
            }
            for true, answers in given.items()
        }
        object.__setattr__(self, "costs", costs)
        if self.undecided is not None:
            object.__setattr__(
                self, "undecided", _cost("The cost of an undecided row", self.undecided)
            )

    def matrix(self, classes: Sequence[str]) -> Floats:
        """Return the costs as true classes × answers, refusing a class that is not among these."""
        place = {name: index for index, name in enumerate(classes)}
        if unknown := [name for name in classes_named(self.costs) if name not in place]:
            raise ValueError(
                f"The costs name {quoted(unknown)}, but the classes are {quoted(classes)}. "
                "Correct the names, or remove those costs."
            )
        matrix = 1 - np.eye(len(classes))
        for true, answers in self.costs.items():
            matrix[place[true], [place[answer] for answer in answers]] = list(answers.values())
        return matrix

    def __str__(self) -> str:
        parts = [
            f"'{true}' taken for '{answer}' costs {cost:g}"
            for true, answers in self.costs.items()
            for answer, cost in answers.items()
        ]
        parts = [listed(parts), "any other error 1"] if parts else ["every error costs 1"]
        if self.undecided is not None:
            parts.append(f"an undecided row {self.undecided:g}")
        return f"the least cost, where {', '.join(parts)}"


def classes_named(costs: Mapping[str, Mapping[str, float]]) -> list[str]:
    """Return the classes that have a cost, as the true class or as an answer."""
    return list(dict.fromkeys(name for true in costs for name in (true, *costs[true])))


def _cost(name: str, cost: Any) -> float:
    return NumberParameter(name, "", least=0, most=1e15).checked(cost)


Rule: TypeAlias = Utility | ErrorLimit | Coverage | Costs


def checked_rule(rule: object) -> Rule:
    if not isinstance(rule, Rule):
        raise ValueError(
            "The rule must be a Utility, ErrorLimit, Coverage or Costs, like ErrorLimit(0.05), "
            f"not {rule!r}."
        )
    return rule
