"""A model as named formulas. SQL and a spreadsheet spell them apart. Slots count from 1."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ..core.common.arrays import Floats
from ..deciding.rules.formulas import Formulas
from .description import Description

#: The texts that Orange reads as a gap, unless a category declares them.
GAP_TEXTS = ("", "?", ".", "~", "NA", "nan", "NaN")
#: The states of a cell. A dropped value was filled in, but the model takes it for a gap.
KNOWN, GAP, UNREADABLE, DROPPED = 0, 1, 2, 3
#: Formulas compare every two classes, and those for costs every three.
MOST_CLASSES = 30


class ProblemFormula(NamedTuple):
    #: Empty for a problem of the whole row.
    column: str
    #: What follows the column's name in a sentence.
    text: str
    condition: str


class TotalSteps(NamedTuple):
    """The steps of a model of whole points."""

    total: str
    lowest: str
    highest: str
    #: The texts, of which the last may be empty.
    reasons: list[str]
    #: By feature, the lowest and the highest points.
    line_ends: list[tuple[str, str]]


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
    #: By class name, the condition that the answer holds it.
    kept: dict[str, str]
    each_problem: list[ProblemFormula]
    totals: TotalSteps | None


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


class Program(Formulas):
    """Adds the reading of cells, which gives a step's name, and of tables of points."""

    @abstractmethod
    def read_number(self, feature: Description) -> NumberSteps: ...

    @abstractmethod
    def read_presence(self, column: str) -> str:
        """Return the state of a cell of which it matters only whether it is a gap."""

    @abstractmethod
    def read_category(self, feature: Description) -> str:
        """Return the slot of the cell's value: as in `Spellings`, and 0 if it is not declared."""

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
    def clipped(self, formula: str, low: str, high: str) -> str: ...

    def wait(self) -> None:
        """Compute later steps after those so far, where only so many can be held at once."""

    def is_within(self, value: str, span: Description) -> str:
        low, high = self.number(span["from"]), self.number(span["to"])
        return self.all_of([f"{value} >= {low}", f"{value} <= {high}"])

    def exp(self, formula: str, most: int = 200) -> str:
        """Databases raise an error where a number overflows, and some where it underflows."""
        return f"EXP({self.clipped(formula, self.number(-most), self.number(most))})"
