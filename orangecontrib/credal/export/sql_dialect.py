"""What databases spell differently, and the steps that each must compute once and in order.

A database copies the formulas of a plain subquery into all their uses, so that those of a model
would grow without bound. What stops that for a whole table, such as DISTINCT, also stops an index
from finding one row. So each dialect computes the steps beside a row, from that row alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import ClassVar, NamedTuple

#: The query's name for the table that it reads.
GIVEN = "given"
#: Stands for a line break in users' text while the query is indented.
BREAK = "\0"


class SqlStep(NamedTuple):
    name: str
    formula: str
    #: A comment, which may hold users' text.
    about: str
    #: Counted from 1. It is the first after those of the steps that this one reads.
    stage: int
    is_text: bool


class Stage(NamedTuple):
    """Steps that read none of one another."""

    steps: list[SqlStep]
    #: The names of the earlier steps that are read after this stage.
    carried: list[str]


class Dialect(ABC):
    """The methods return SQL. A `cell` is a column of the table, of any type."""

    #: As users know them.
    DATABASES: ClassVar[tuple[str, ...]]

    @abstractmethod
    def select(self, source: str, stages: Sequence[Stage], shown: Mapping[str, SqlStep]) -> str:
        """Return the query, which puts the `shown` steps before the columns of the `source`."""

    @abstractmethod
    def reference(self, step: SqlStep) -> str:
        """Return what later formulas call the step."""

    @abstractmethod
    def name(self, name: str) -> str:
        """Quote the name of a table or a column."""

    @abstractmethod
    def literal(self, text: str) -> str: ...

    def shown_literal(self, text: str) -> str:
        """Return a text that is on its way into the result."""
        return self.literal(text)

    def double(self, number: str) -> str:
        """Make a literal with an exponent a floating-point number."""
        return number

    @abstractmethod
    def joined(self, texts: Sequence[str]) -> str: ...

    @abstractmethod
    def as_text(self, cell: str) -> str: ...

    @abstractmethod
    def as_number(self, cell_or_text: str) -> str: ...

    @abstractmethod
    def exactly(self, text: str) -> str:
        """Have a comparison heed case, accents and blanks, whatever the column's collation."""

    @abstractmethod
    def trimmed(self, text: str) -> str: ...

    @abstractmethod
    def split_start(self, text: str, letters: str) -> tuple[str, str]:
        """Return the start of a text that is made of the letters, and the rest."""

    @abstractmethod
    def is_number_text(self, text: str) -> str:
        """A sign, digits with at most one point, and perhaps an exponent, in lower case."""

    @abstractmethod
    def without_zeros(self, text: str, *, has_point: bool) -> str:
        """Drop the zeros at the start, and with a point also those at the end, and a last point."""

    @abstractmethod
    def is_stored_as_number(self, cell: str) -> str: ...


def in_quotes(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the null character in {text!r}. Rename it.")
    return quote + text.replace(quote, 2 * quote).replace("\n", BREAK) + quote


def comment(text: str) -> str:
    """Some programs cut a script at every semicolon, even in a comment."""
    words = "".join(c if c.isprintable() else " " for c in text.replace(";", ","))
    return "".join(f"-- {line}\n" for line in wrap(words, 110))


def indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def listed(items: Sequence[str]) -> str:
    return indented(",\n".join(items))
