"""A model as named formulas, each over those before it. SQL and a spreadsheet spell them apart.

Both write arithmetic and comparisons alike, so a formula is plain text. A step that says yes or no
holds 1 or 0, and slots count from 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from ..core.common.arrays import Floats
from .description import Description

#: The texts that Orange reads as a gap, unless a category declares them.
GAP_TEXTS = ("", "?", ".", "~", "NA", "nan", "NaN")
#: The states of a cell. A dropped value was filled in, but the model takes it for a gap.
KNOWN, GAP, UNREADABLE, DROPPED = 0, 1, 2, 3
#: Formulas compare every two classes, and those for costs every three.
MOST_CLASSES = 30
#: Databases limit how deep a formula may be, and each term of a sum is a level.
_MOST_TERMS = 100


class Outputs(NamedTuple):
    """The steps that a user is shown."""

    answer: str
    #: By class name.
    probabilities: dict[str, str]
    #: Says what is wrong with the row's cells.
    problems: str
    #: By class name, the least and the greatest probability. It is empty if no row can be open.
    spans: dict[str, tuple[str, str]]
    #: The condition that the row has a cell in doubt.
    is_open: str


class NumberSteps(NamedTuple):
    """The steps that hold a cell of a column of numbers."""

    state: str
    #: 0 if the cell has none, and the limit of a text such as >20.
    number: str
    #: As in `spelling.SIGNS`, and 0 for any other cell. It is "" where such texts are not read.
    sign: str = ""


class Rivals(NamedTuple):
    """What may be the worst of a line in one case."""

    #: Whether the cell's own value may.
    has_own: bool
    #: Each other option's weights for the factors.
    weights: Floats


class Program(ABC):
    """The methods return formulas. `let` and those that read cells return a step's name."""

    #: The operator that joins texts.
    JOIN: ClassVar[str]
    #: The length at which a sum is split into steps.
    LONGEST_SUM: ClassVar[float]

    @abstractmethod
    def let(self, kind: str, about: str, formula: str) -> str:
        """Add a step. `kind` is a few words of ours, and `about` may hold users' text."""

    @abstractmethod
    def read_number(self, feature: Description) -> NumberSteps: ...

    @abstractmethod
    def read_presence(self, column: str) -> str:
        """Return the state of a cell of which it matters only whether it is a gap."""

    @abstractmethod
    def read_category(self, feature: Description) -> str:
        """Return the slot of the cell's value: as in `Spellings`, and 0 if it is not declared."""

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def text(self, value: str) -> str: ...

    @abstractmethod
    def lookup(self, about: str, values: Floats, slot: str) -> str: ...

    @abstractmethod
    def worst(
        self,
        about: str,
        own: str,
        cases: Sequence[Rivals],
        case: str,
        factors: Sequence[str],
        is_least: bool,
    ) -> str:
        """Take the least or the greatest of `own` and the rivals of the `case`, counted from 1.

        A factor is "" or a product that ends in *.
        """

    @abstractmethod
    def count_reached(self, about: str, knots: Floats, value: str) -> str:
        """Count the knots that are no greater than the value."""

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

    @abstractmethod
    def clipped(self, formula: str, low: str, high: str) -> str: ...

    def wait(self) -> None:  # noqa: B027
        """Compute later steps after those so far, where only so many can be held at once."""

    def is_within(self, value: str, span: Description) -> str:
        low, high = self.number(span["from"]), self.number(span["to"])
        return self.all_of([f"{value} >= {low}", f"{value} <= {high}"])

    def where(self, condition: str, then: str, otherwise: str = "0") -> str:
        return self.choose([(condition, then)], otherwise)

    def flag(self, kind: str, about: str, condition: str) -> str:
        """Add a step that says yes or no, and return the condition that it says yes."""
        return f"{self.let(kind, about, self.where(condition, '1'))} = 1"

    def negated(self, condition: str) -> str:
        return f"NOT({condition})"

    def count(self, conditions: Iterable[str]) -> str:
        return added(self.where(condition, "1") for condition in conditions)

    def exp(self, formula: str, most: int = 200) -> str:
        """Databases raise an error where a number overflows, and some where it underflows."""
        return f"EXP({self.clipped(formula, self.number(-most), self.number(most))})"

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
