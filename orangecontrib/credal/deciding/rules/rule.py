"""What a decision rule is, and what it works on.

For an open row, each class's probability has a least and a greatest value over the fillings, and
calibration keeps their order. Besides the classes that may lead, such a row keeps a class in these
cases:

- `Utility`: Its greatest probability exceeds the leader's least one times (1 - u) / u.
- `ErrorLimit`: The leader's least probability is under the threshold, and the class may be second
  or be needed to hold 1 - error.
- `Coverage`: Its greatest probability reaches its threshold.
- `MissLimit`: Its greatest upper probability reaches its threshold. Here a class *leads* if it is
  nearest to its threshold where none is reached.
- `Costs`: No other answer is cheaper over the whole range. Here the cheapest answer *leads*, and
  the next cheapest joins it if a person may cost less.

The ends of several classes, and those of the additive model's lines, are taken apart. So a row is
flagged as approximate unless a filling is found for each class.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import floor
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.stats import binom

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats, Ints
from ...core.common.binomial import squares_by_group
from ...core.common.progress import Progress, pulse
from ...core.decisions.sets import Span
from ...data.words import percent, quoted
from ..counts import RuleCounts
from .card import Card
from .formulas import (
    Chances,
    Formulas,
)

#: The range of a share that can be neither 0 nor 1, for a `NumberParameter`.
OPEN: dict[str, Any] = {"least": 0, "most": 1, "excludes_least": True, "excludes_most": True}
CONFIDENCE = NumberParameter("confidence", "Confidence", least=0.5, most=1, excludes_most=True)
_ALL = slice(None)
#: "wrong" is a share of the decided rows, and "missed" of all rows.
Measure: TypeAlias = Literal["wrong", "missed"]


@dataclass(frozen=True, eq=False)
class Forecast:
    """What a base says of some rows, with a column per name in `classes`."""

    classes: Sequence[str]
    base_sets: Bools
    probabilities: Floats
    #: The probabilities again, unless the rule needs bounds and the base has them.
    lower: Floats
    upper: Floats
    #: For rows that test a rule: their classes, weights and groups.
    truth: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    groups: Ints = field(default_factory=lambda: np.zeros(0, dtype=int))
    #: None if no row is open. An open row's sets and bounds hold those of all its fillings.
    span: Span | None = None

    @property
    def n_groups(self) -> int:
        return int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def answers(self) -> tuple[Any, Any, Any, Any]:
        return self.base_sets, self.probabilities, self.lower, self.upper

    def take(self, rows: int | Ints | None) -> "Forecast":
        """Index the answers as arrays: a number gives one row, and None makes a table of that."""
        part = Forecast(self.classes, *(answer[rows] for answer in self.answers))
        return replace(part, span=self.span.take(rows)) if self.span else part

    def tested_rows(self, rows: Bools) -> "Forecast":
        known = {name: getattr(self, name)[rows] for name in ("truth", "weights", "groups")}
        return replace(self.take(np.flatnonzero(rows)), **known)

    def of_classes(self, columns: Ints) -> "Forecast":
        if len(columns) == len(self.classes):
            return self
        part = Forecast([self.classes[c] for c in columns], *(x[:, columns] for x in self.answers))
        truth, span = np.searchsorted(columns, self.truth), self.span
        span = span and Span(span.is_open, span.least[:, columns], span.most[:, columns])
        return replace(part, truth=truth, weights=self.weights, groups=self.groups, span=span)

    def ends(self) -> Span:
        """Return the `span`, also where no row is open."""
        return self.span or Span.at(self.probabilities)

    def n_independent(self, rows: Bools | slice = _ALL) -> float:
        """Return how many independent rows of equal weight say as much as these."""
        weights = self.weights[rows]
        return float(weights.sum() ** 2 / squares_by_group(weights, self.groups[rows]))

    def in_order(self, rows: Bools) -> tuple[Floats, Floats]:
        """Return these rows' probabilities of their true classes, rising, and their ranks."""
        return self.ranked(self.probabilities[np.flatnonzero(rows), self.truth[rows]], rows)

    def ranked(self, values: Floats, rows: Bools | slice = _ALL) -> tuple[Floats, Floats]:
        """Return these rows' values, rising, and their ranks.

        The rows share out `n_independent` ranks by weight, so equal weights give 1, 2, 3…
        """
        order, weights = np.argsort(values), self.weights[rows]
        per_weight = self.n_independent(rows) / weights.sum() if len(values) else 0
        return values[order], (weights[order].cumsum() * per_weight).round(6)

    def chance(self, c: int) -> str:
        return f"'{self.classes[c]}' is {percent(self.probabilities[c], 0)} probable"


class Settled(NamedTuple):
    """All that a rule learns from the rows that test it."""

    thresholds: Floats = np.zeros(0)
    #: What keeps the rule from deciding, as plain data for its own `advice`.
    shortfall: Mapping[str, Any] | None = None
    #: False if the aim is out of reach. A limit on errors then decides nothing.
    met: bool = True
    #: The thresholds that do to the folds' models what those above do to the final base, if others.
    in_folds: Floats | None = None


class Review(NamedTuple):
    """The words that a rule adds to its assessment."""

    clause: str = ""
    advice: str = ""
    #: What the rule achieves and what naming one class would, if its aim is not about errors.
    headline: str = ""


class Rule(ABC):
    """A rule is a frozen dataclass of the user's numbers, which are all that is saved of it.

    The methods are for `DecisionLearner` and its model, and are no part of the public API.
    """

    #: For a model's name.
    TITLE: ClassVar[str]
    #: Its name in an exported file.
    KIND: ClassVar[str]
    #: What the first class of a set is called on screen.
    LEADER: ClassVar[str] = "best guess"
    #: Whether the base's own doubt counts. Otherwise only its probabilities and their span do.
    HEEDS_BASE: ClassVar[bool] = True
    #: Whether that doubt comes in through its bounds. Otherwise its sets are joined in.
    NEEDS_BOUNDS: ClassVar[bool] = False
    #: The share of new rows that `retune` sets aside for the calibration. A rule that ranks its
    #: tested rows needs none, and one that `PLANS` its thresholds always takes it.
    CALIBRATING_SHARE: ClassVar[float] = 0.5
    PLANS: ClassVar[bool] = False
    #: That of the assessment's bound on the error.
    confidence = 0.9

    def check_classes(self, declared: Sequence[str]) -> None:  # noqa: B027
        """Refuse a rule that names a class which is not among these."""

    def check_weighed(self, classes: Sequence[str]) -> None:  # noqa: B027
        """Refuse to decide among these classes, if the rule cannot."""

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        """Set the thresholds. If the tested rows are held out, `inner` has the inner folds'."""
        return Settled()

    def resettle(
        self, settled: Settled, tested: Forecast, refitted: Callable[[], Forecast], is_card: bool
    ) -> Settled:
        """Allow for how the final base differs from the folds' models, if no rows are held out.

        `refitted` gives its answers to the tested rows, which it has seen. `is_card` tells whether
        it has whole points.
        """
        return settled

    def answers(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        """Return the sets of any rows, open or not."""
        sets = self.sets(rows, thresholds, progress)
        if rows.span is None or not len(opened := np.flatnonzero(rows.span.is_open)):
            return sets
        span, report = rows.span.take(opened), pulse(progress, 1)
        rows = rows.take(opened)
        sets[opened] = self.open_sets(rows, span, thresholds, report)
        # Two classes with no further doubt lie on a line, where the answer turns only at cut-offs.
        # Asking at both ends is then exact even on a cut-off, where whole points often are.
        is_line = (rows.upper <= span.most + TOLERANCE).all(axis=1) & (len(rows.classes) == 2)
        if is_line.any():
            ends = (
                np.where(side, span.least, span.most)[is_line] for side in np.eye(2, dtype=bool)
            )
            exact = (Forecast(rows.classes, rows.base_sets[is_line], end, end, end) for end in ends)
            low, high = (self.sets(end, thresholds, report) for end in exact)
            sets[opened[is_line]] = low | high
        return sets

    @abstractmethod
    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        """Return the sets of rows whose cells are all taken as they stand."""

    @abstractmethod
    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        """Return every class that `sets` may give for probabilities within the `span`.

        A wider span must never give fewer classes, as a filling may itself be open.
        """

    def preference(self, classes: Sequence[str], probabilities: Floats) -> Floats:
        """Return a score that is highest for the single best answer."""
        return probabilities

    def guarding(self, classes: Sequence[str], shares: Floats) -> Floats:
        """Return a score that is highest for the class which the rule tries most not to miss."""
        return np.zeros(len(classes))

    def mean_cost(self, tested: Forecast, sets: Bools) -> float | None:
        return None

    def review(self, counts: RuleCounts) -> Review:
        return Review()

    def advice(self, shortfall: Mapping[str, Any]) -> str:
        """Say what `settle` found to keep the rule from deciding, and what would help."""
        return ""

    def limit_of(self, name: str) -> float:
        """Return the share of a class that the aim allows to be missed, if it says."""
        return 0.0

    def overall_limit(self) -> tuple[Measure, float] | None:
        """Return what the aim limits over all classes together, and the limit, if it does."""
        return None

    def most_undecided(self) -> float | None:
        """Return the share of the rows that the aim allows to be undecided, if it says."""
        return None

    def promise(self) -> str:
        """Say what held-out rows prove, if they set a threshold. Otherwise they prove a bound."""
        return ""

    def why_decided(self, row: Forecast, thresholds: Floats, answer: int) -> str:
        return f"Decided: {row.chance(answer)}."

    @abstractmethod
    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        """Return the rule's own reason, as a clause. `kept` is the set, best answer first."""

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        """Return the numbers that its sets depend on, for a programmer who reads the JSON file."""
        return {**vars(self), "thresholds": finite(thresholds)}

    @abstractmethod
    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        """Return `answers` for SQL and workbooks: a condition per class."""

    def sure_from(self, thresholds: Floats) -> Sequence[float]:
        """Return the probability from which the rule alone names each of two classes."""
        raise NotImplementedError

    def two_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        """Return `answers` as a card words them. A rule that `NEEDS_BOUNDS` writes its own."""
        return card.by_cut_offs(self.sure_from(thresholds), self.HEEDS_BASE)

    @abstractmethod
    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]: ...

    def card_table(self, classes: Sequence[str]) -> list[list[str]]:
        """Return the rows of a table that `many_class_steps` refer to."""
        return []

    def _check_shares(self, *parameters: NumberParameter) -> None:
        for parameter in parameters:
            value = checked_share(parameter, getattr(self, parameter.name))
            object.__setattr__(self, parameter.name, value)


def safe_threshold(values: Floats, ranks: Floats, limit: float, confidence: float) -> float:
    """Return the greatest of the `ranked` values that at most `limit` of new rows fall below.

    It is the k-th of n, for the greatest k with P(Binomial(n, limit) ≤ k - 1) ≤ 1 - confidence,
    and -∞ if there is none.
    """
    n = floor(ranks.max(initial=0))
    chances = binom.cdf(np.arange(floor(n * limit) + 1), n, limit)
    k = np.count_nonzero(chances <= 1 - confidence + 1e-12)
    return float(values[np.searchsorted(ranks[:-1], k - 1 + 1e-6)]) if k else -np.inf


def finite(numbers: Floats | Sequence[float]) -> list[float | None]:
    return [float(x) if np.isfinite(x) else None for x in numbers]


def checked_share(parameter: NumberParameter, share: object) -> float:
    try:
        return parameter.checked(share)
    except ValueError as error:
        raise ValueError(f"{error} Write a share as a fraction: 0.9 for 90%.") from None


def rule_kinds() -> dict[str, type[Rule]]:
    """Return the rules by the names that saved models know them by."""
    return {kind.__name__: kind for kind in Rule.__subclasses__()}


def checked_rule(rule: object) -> Rule:
    if not isinstance(rule, Rule):
        raise ValueError(
            f"The rule must be one of {', '.join(sorted(rule_kinds()))}, like ErrorLimit(0.05), "
            f"not {rule!r}."
        )
    return rule


def check_named(subject: str, named: Iterable[str], declared: Sequence[str]) -> None:
    if unknown := [name for name in named if name not in declared]:
        raise ValueError(
            f"{subject} {quoted(unknown)}, but the classes are {quoted(declared)}. "
            "Correct those names, or remove them."
        )
