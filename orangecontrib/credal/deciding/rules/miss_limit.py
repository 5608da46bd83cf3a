"""Limits how much of each class is missed: Tong, Feng and Li's (2018) rule, once per class."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from math import floor

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.binomial import fewest_rows
from ...core.common.progress import Progress
from ...core.decisions.sets import Span, top_class
from ...data.words import as_percent, counted, listed, percent, quoted, told_apart
from .rule import (
    CONFIDENCE,
    Forecast,
    Review,
    Rule,
    Settled,
    check_named,
    checked_share,
    safe_threshold,
)

MISS = NumberParameter("limit", "Miss limit", least=0, most=1, excludes_least=True)
_USUAL = 0.1


@dataclass(frozen=True)
class MissLimit(Rule):
    """Miss at most a share of each class. A row is missed if its set lacks its true class.

    `limit` is that share, or maps some classes to shares of their own; `others` is then the share
    for the rest, by default 10%. `confidence` is how sure it must be that a class keeps its limit.
    A share of 1 is no limit: such a class is kept where it is the most probable.

    >>> print(MissLimit(0.1))
    at most 10% of each class missed, at 90% confidence
    >>> print(MissLimit({"ill": 0.05}, others=0.2))
    at most 5% of 'ill' and 20% of each other class missed, at 90% confidence
    >>> print(MissLimit({"ill": 0.05}, others=1))
    at most 5% of 'ill' missed, at 90% confidence
    """

    limit: float | Mapping[str, float] = field(default=_USUAL, hash=False)
    _: KW_ONLY
    others: float | None = None
    confidence: float = 0.9

    TITLE = "miss limit"
    LEADER = "leading answer"
    NEEDS_BOUNDS = True
    CALIBRATING_SHARE = 0.0

    def __post_init__(self) -> None:
        self._check_shares(CONFIDENCE)
        if not isinstance(self.limit, Mapping):
            self._check_shares(replace(MISS, excludes_most=True))
            if self.others is not None:
                raise ValueError(
                    "others goes with limits by name, like MissLimit({'ill': 0.05}, others=0.1)."
                )
            return
        limits = {
            str(name): checked_share(replace(MISS, name=f"The limit of '{name}'"), share)
            for name, share in self.limit.items()
        }
        object.__setattr__(self, "limit", limits)
        object.__setattr__(self, "others", _USUAL if self.others is None else self.others)
        self._check_shares(replace(MISS, name="others"))
        if min([*limits.values(), self.limit_of(None)]) == 1:
            raise ValueError("No class has a miss limit. Give at least one a share below 1.")

    @property
    def _named(self) -> Mapping[str, float]:
        return self.limit if isinstance(self.limit, Mapping) else {}

    def limit_of(self, name: str | None) -> float:
        if isinstance(self.limit, Mapping):
            return self.limit.get(name, self.others)  # type: ignore[arg-type]
        return self.limit

    def __str__(self) -> str:
        named, usual = self._named.items(), self.limit_of(None)
        parts = [f"{as_percent(share)} of '{name}'" for name, share in named if share < 1]
        aims = [listed(parts)] if parts else []
        if usual < 1:
            free = [name for name, share in named if share == 1]
            but = f" but {quoted(free)}" if free else ""
            aims.append(f"{as_percent(usual)} of each {'other ' if parts else ''}class{but}")
        return f"at most {' and '.join(aims)} missed, at {as_percent(self.confidence)} confidence"

    def check_classes(self, declared: Sequence[str]) -> None:
        check_named("The limits name", self._named, declared)

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        """A class's threshold comes from the probabilities that its own rows gave it.

        It is -∞ if they are too few, and ∞ if the class has no limit.
        """
        thresholds, lacking = np.full(len(tested.classes), np.inf), []
        for c, name in enumerate(tested.classes):
            if (limit := self.limit_of(name)) == 1:
                continue
            values, ranks = tested.in_order(tested.truth == c)
            thresholds[c] = safe_threshold(values, ranks, limit, self.confidence)
            if np.isinf(thresholds[c]):
                n = floor(ranks.max(initial=0))
                needed = counted(
                    fewest_rows(limit, self.confidence), "held-out row" if inner else "row"
                )
                has = f"{n:,}" if n == len(values) else f"{len(values):,}, which are worth {n:,}"
                lacking.append(f"'{name}' needs {needed} for {as_percent(limit)} and has {has}")
        if not lacking:
            return Settled(thresholds)
        advice = (
            f"A class with too few rows stays in every set: {'; '.join(lacking[:4])}"
            f"{f'; so do {len(lacking) - 4} more' if lacking[4:] else ''}. "
            "Add rows, or raise that limit."
        )
        return Settled(thresholds, advice, met=len(lacking) == 1)

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        """A row that reaches no threshold gets the class that is nearest to its own, as a ratio."""
        upper = _upper(rows)
        sets = upper >= thresholds - TOLERANCE
        sets |= top_class(rows.probabilities) & np.isposinf(thresholds)
        if (is_empty := ~sets.any(axis=1)).any():
            sets[is_empty] = top_class(upper[is_empty] / thresholds)
        return sets

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        upper = np.maximum(rows.upper, span.most)
        sets = upper >= thresholds - TOLERANCE
        may_lead, has_no_limit = span.may_lead(), np.isposinf(thresholds)
        sets |= may_lead & has_no_limit
        may_be_empty = ~(span.least >= thresholds - TOLERANCE).any(axis=1)
        if (may_be_empty := may_be_empty & (may_lead & ~has_no_limit).any(axis=1)).any():
            ratios = span._replace(least=span.least / thresholds, most=upper / thresholds)
            sets[may_be_empty] |= ratios.may_lead()[may_be_empty]
        return sets

    def review(self, tested: Forecast, sets: Bools) -> Review:
        every, size = np.arange(len(sets)), len(tested.classes)
        kinds = 1, ~sets[every, tested.truth], tested.probabilities.argmax(axis=1) != tested.truth
        rows, missed, forced = (np.bincount(tested.truth, tested.weights * x, size) for x in kinds)
        limited = [c for c in np.flatnonzero(rows) if self.limit_of(tested.classes[c]) < 1]
        if not limited:
            return Review()

        def worst_first(counts: np.ndarray, among: Sequence[int], most: int) -> str:
            worst = sorted(among, key=lambda c: -counts[c] / rows[c])
            shares = (f"{percent(counts[c] / rows[c])} of '{tested.classes[c]}'" for c in worst)
            return listed(shares, most)

        neglected = max(limited, key=lambda c: forced[c] / rows[c])
        return Review(
            f"the sets missed {worst_first(missed, np.flatnonzero(rows).tolist(), 4)}",
            headline=f"Misses {worst_first(missed, limited, 3)}. "
            f"Naming one class for every row misses {worst_first(forced, [neglected], 1)}.",
        )

    def guarding(self, classes: Sequence[str], shares: Floats) -> Floats:
        """The lowest limit comes first, and of equal ones that of the rarest class."""
        limits = np.array([self.limit_of(name) for name in classes])
        keys = np.column_stack([limits, shares.round(9) * (limits < 1)])
        return -np.unique(keys, axis=0, return_inverse=True)[1].ravel().astype(float)

    def promise(self) -> str:
        return f"a guarantee of {self}, for each class by itself and whatever the classes' shares"

    def why_decided(self, row: Forecast, thresholds: Floats, answer: int) -> str:
        top = int(row.probabilities.argmax())
        if top == answer:
            return f"Decided: {row.chance(answer)}."
        return (
            f"Decided by the miss limit, though {row.chance(top)}: few rows of "
            f"'{row.classes[top]}' were given so little. The answer is a flag to follow up, as "
            f"{row.chance(answer)}."
        )

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        c = next((c for c in kept[1:] if thresholds[c] < np.inf), kept[0])
        name, upper = row.classes[c], _upper(row)[c]
        if np.isinf(thresholds[c]):
            return f"too few rows of '{name}' were tested to rule it out within its miss limit"
        has, least = told_apart(upper, thresholds[c])
        up_to = "up to " if upper > row.probabilities[c] + TOLERANCE else ""
        return (
            f"'{name}' is {up_to}{has} probable. To miss at most {as_percent(self.limit_of(name))} "
            f"of its cases, it is ruled out only below {least}"
        )


def _upper(rows: Forecast) -> Floats:
    """The thresholds are set on the precise probabilities, which LNCC's bounds may not hold."""
    return np.maximum(rows.upper, rows.probabilities)
