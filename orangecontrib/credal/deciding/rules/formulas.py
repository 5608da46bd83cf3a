"""What a rule writes its sets with, for the files that answer without Orange.

Those write arithmetic and comparisons alike, so a formula is plain text. A step that says yes or no
holds 1 or 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from ...core.common.arrays import TOLERANCE, Floats

#: Databases limit how deep a formula may be, and each term of a sum is a level.
_MOST_TERMS = 100
#: The low ends and the high ends, by class.
Ends = tuple[list[str], list[str]]


class Formulas(ABC):
    """Named steps, each over those before it. The methods return formulas, and `let` a name."""

    #: The operator that joins texts.
    JOIN: ClassVar[str]
    #: The length at which a sum is split into steps.
    LONGEST_SUM: ClassVar[float]

    @abstractmethod
    def let(self, kind: str, about: str, formula: str) -> str:
        """Add a step. `kind` is a few words of ours, and `about` may hold users' text."""

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def text(self, value: str) -> str: ...

    @abstractmethod
    def choose(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        """Take the formula of the first condition that holds."""

    @abstractmethod
    def all_of(self, conditions: Iterable[str]) -> str: ...

    @abstractmethod
    def any_of(self, conditions: Iterable[str]) -> str: ...

    @abstractmethod
    def least(self, formulas: Sequence[str]) -> str: ...

    @abstractmethod
    def greatest(self, formulas: Sequence[str]) -> str: ...

    def where(self, condition: str, then: str, otherwise: str = "0") -> str:
        return self.choose([(condition, then)], otherwise)

    def flag(self, kind: str, about: str, condition: str) -> str:
        """Add a step that says yes or no, and return the condition that it says yes."""
        return f"{self.let(kind, about, self.where(condition, '1'))} = 1"

    def negated(self, condition: str) -> str:
        return f"NOT({condition})"

    def count(self, conditions: Iterable[str]) -> str:
        return added(self.where(condition, "1") for condition in conditions)

    def total(self, kind: str, about: str, terms: Sequence[str], operator: str = "+") -> str:
        """Add a step for a sum of any length, or for texts with the operator `JOIN`."""
        parts: list[list[str]] = [[]]
        for term in terms:
            is_long = sum(map(len, parts[-1])) + len(term) > self.LONGEST_SUM
            if len(parts[-1]) == _MOST_TERMS or (parts[-1] and is_long):
                parts.append([])
            parts[-1].append(term)
        formulas = [f"\n{operator} ".join(part) for part in parts]
        if len(parts) == 1:
            return self.let(kind, about, formulas[0])
        partial = [self.let(f"part of {kind}", about, formula) for formula in formulas]
        return self.total(kind, about, partial, operator)


def added(terms: Iterable[str]) -> str:
    return f"({' + '.join(terms) or 0})"


class Chances(NamedTuple):
    """What a rule's formulas work on, by class. The calls add their steps when first needed."""

    classes: Sequence[str]
    probabilities: list[str]
    #: The condition that a row has a cell in doubt, or "" if none can.
    is_open: str
    #: The conditions that the model itself keeps each class.
    base_sets: Callable[[], list[str]]
    bounds: Callable[[], Ends]
    #: How far each probability can move with the cells that are in doubt.
    span: Callable[[], Ends]

    def ends(self) -> Ends:
        """Return the span, which is the probabilities themselves if no row can be open."""
        return self.span() if self.is_open else (self.probabilities, self.probabilities)


def by_openness(p: Formulas, is_open: str, closed: list[str], opened: list[str]) -> list[str]:
    """Take the conditions `opened` for a row with a cell in doubt, and `closed` for any other."""
    if closed == opened:
        return closed
    return [
        p.any_of([p.all_of([is_open, if_open]), p.all_of([p.negated(is_open), if_closed])])
        for if_closed, if_open in zip(closed, opened, strict=True)
    ]


def closed_or_open(
    p: Formulas, chances: Chances, closed: Callable[[], list[str]], opened: Callable[[], list[str]]
) -> list[str]:
    """With two classes the open conditions serve all rows, as a closed row's span is a point."""
    if not chances.is_open:
        return closed()
    if len(chances.classes) == 2:
        return opened()
    return by_openness(p, chances.is_open, closed(), opened())


def _ahead(values: Sequence[str], c: int, sign: str = ">") -> dict[int, str]:
    """Return the conditions that each other class comes before c. A tie goes to the earlier."""
    others = (b for b in range(len(values)) if b != c)
    return {b: f"{values[b]} {sign}{'=' * (b < c)} {values[c]}" for b in others}


def is_first(p: Formulas, values: Sequence[str], c: int, sign: str = ">") -> str:
    return p.negated(p.any_of(_ahead(values, c, sign).values()))


def ranking(p: Formulas, chances: Chances) -> tuple[list[str], list[str]]:
    """Return each class's rank by probability, and the probability of those before it."""
    q, ranks, before = chances.probabilities, [], []
    for c, name in enumerate(chances.classes):
        ahead = _ahead(q, c)
        ranks.append(p.let("rank", name, f"1 + {p.count(ahead.values())}"))
        shares = added(p.where(is_ahead, q[b]) for b, is_ahead in ahead.items())
        before.append(p.let("probability before", name, shares))
    return ranks, before


def possible_leaders(p: Formulas, span: Ends) -> tuple[str, list[str]]:
    """Return the greatest of the low ends, and the conditions that each class can reach it."""
    top = p.let("greatest low end", "", p.greatest(span[0]))
    return top, [f"{most} >= {top} - {p.number(TOLERANCE)}" for most in span[1]]


def reaching(p: Formulas, values: Sequence[str], thresholds: Floats) -> list[str]:
    """An infinite threshold is none."""
    return [
        "1 = 1" if np.isinf(least) else f"{value} >= {p.number(least - TOLERANCE)}"
        for value, least in zip(values, thresholds.tolist(), strict=True)
    ]
