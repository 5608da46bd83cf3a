"""One row's answer in plain words: which class rules out which, on what evidence, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from Orange.data import Instance, Table

from ..core.reasons.diagnosis import Cause
from ..data.tables import as_table
from ..data.words import quoted

CLASS_TERM = "(class frequencies)"
EVIDENCE_COLUMNS = ["value", "lower", "upper", "worst", "count_a", "total_a", "count_b", "total_b"]


@dataclass(frozen=True)
class Measurement:
    """What measuring one missing feature would give."""

    feature: str
    #: The set that each value would give.
    sets: dict[str, tuple[str, ...]]
    #: The chance, by the precise counterpart, that the row is decided afterwards.
    chance_decided: float


@dataclass(frozen=True, eq=False)
class Explanation:
    #: The row's set, most probable class first.
    classes: tuple[str, ...]
    approximate: bool
    #: Every (a, b) where a is more probable than b under all models of the credal set.
    rules_out: list[tuple[str, str]]
    #: "decided", "balanced", "few cases", "training gaps", "row gaps" or a decision "rule"
    cause: Cause
    cause_features: tuple[str, ...]
    sentence: str
    #: The classes that `evidence` compares; None if the model has only one.
    pair: tuple[str, str] | None
    #: A row per term: its `value`; the `lower` and `upper` log evidence for the pair's first class;
    #: the term under the `worst` prior; and `count_a`, `total_a`, `count_b`, `total_b`.
    evidence: pd.DataFrame
    #: A lower bound on the pair's log odds. Where `worst` is given it is exact, and their sum.
    margin: float
    #: For an undecided row, one per gap, the most useful first.
    measure_next: list[Measurement]
    #: The classes that `pair` may name.
    all_classes: tuple[str, ...] = ()
    #: For an undecided row, the class that `sentence` says the best guess cannot rule out.
    rival: str = ""

    def __str__(self) -> str:
        return self.sentence


class Reason(NamedTuple):
    """The short form of an explanation, which `explain_all` gives for every row."""

    cause: Cause
    sentence: str
    #: The leading class of the set.
    best_guess: str
    #: The missing feature that is most worth measuring, or "" if none would change the set.
    measure_next: str = ""
    cause_features: tuple[str, ...] = ()
    #: For an undecided row, the class that the best guess cannot rule out.
    rival: str = ""


def reasons_frame(reasons: Sequence[Reason], details: bool) -> pd.DataFrame:
    frame = pd.DataFrame(list(reasons), columns=list(Reason._fields))
    return frame if details else frame[["cause", "sentence", "best_guess", "measure_next"]]


def worth_measuring(classes: Sequence[str], measurements: Sequence[Measurement]) -> str:
    """Return the first feature with a value that would make the set of `classes` smaller."""
    helpful = (m for m in measurements if min(map(len, m.sets.values())) < len(classes))
    return next((m.feature for m in helpful), "")


def no_evidence() -> pd.DataFrame:
    return pd.DataFrame(columns=EVIDENCE_COLUMNS)


def checked_pair(pair: Sequence[str], classes: Sequence[str]) -> list[int]:
    if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(classes):
        raise ValueError(f"pair must be two different classes among {quoted(classes)}.")
    return [classes.index(name) for name in pair]


def one_row(row: Table | Instance) -> Table:
    table = as_table(row)
    if len(table) != 1:
        raise ValueError(f"This takes one row, like data[3], not {len(table):,}.")
    return table


def condition(feature: str, value: str) -> str:
    """Return "colour = red", or "age < 40" for an interval that has its own sign."""
    return f"{feature} {value}" if value.startswith(("< ", "≥ ")) else f"{feature} = {value}"
