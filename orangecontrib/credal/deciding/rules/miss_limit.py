"""Limits how much of each class is missed: Tong, Feng and Li's (2018) rule, once per class."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from math import floor

import numpy as np
from scipy.stats import binom

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.binomial import fewest_rows
from ...core.common.progress import Progress
from ...core.decisions.sets import Span, top_class
from ...data.words import as_percent, counted, listed, percent, told_apart
from .rule import (
    CONFIDENCE,
    OPEN,
    Forecast,
    Review,
    Rule,
    Settled,
    check_named,
    checked_share,
    kth_value,
)

MISS = NumberParameter("limit", "Miss limit", **OPEN)
_USUAL = 0.1


@dataclass(frozen=True)
class MissLimit(Rule):
    """Miss at most a share of each class. A row is missed if its set lacks its true class.

    `limit` is that share, or maps some classes to shares of their own; `others` is then the share
    for the rest, by default 10%. `confidence` is how sure it must be that a class keeps its limit.

    >>> print(MissLimit(0.1))
    at most 10% of each class missed, at 90% confidence
    >>> print(MissLimit({"ill": 0.05}, others=0.2))
    at most 5% of 'ill' and 20% of each other class missed, at 90% confidence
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
            self._check_shares(MISS)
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

    @property
    def _named(self) -> Mapping[str, float]:
        return self.limit if isinstance(self.limit, Mapping) else {}

    def limit_of(self, name: str | None) -> float:
        if isinstance(self.limit, Mapping):
            return self.limit.get(name, self.others)  # type: ignore[arg-type]
        return self.limit

    def __str__(self) -> str:
        parts = [f"{as_percent(share)} of '{name}'" for name, share in self._named.items()]
        rest = f"{as_percent(self.limit_of(None))} of each {'other ' if parts else ''}class"
        aim = f"{listed(parts)} and {rest}" if parts else rest
        return f"at most {aim} missed, at {as_percent(self.confidence)} confidence"

    def check_classes(self, declared: Sequence[str]) -> None:
        check_named("The limits name", self._named, declared)

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        """A class's threshold is the k-th smallest probability that its own n rows gave it."""
        thresholds, lacking = np.empty(len(tested.classes)), []
        for c, name in enumerate(tested.classes):
            values, ranks = tested.in_order(tested.truth == c)
            n, limit = floor(ranks.max(initial=0)), self.limit_of(name)
            # k is the greatest with P(Binomial(n, limit) ≤ k - 1) ≤ 1 - confidence.
            chances = binom.cdf(np.arange(floor(n * limit) + 1), n, limit)
            k = np.count_nonzero(chances <= 1 - self.confidence + 1e-12)
            thresholds[c] = kth_value(values, ranks, int(k))
            if not k:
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
        if (is_empty := ~sets.any(axis=1)).any():
            sets[is_empty] = top_class(upper[is_empty] / thresholds)
        return sets

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        upper = np.maximum(rows.upper, span.most)
        sets = upper >= thresholds - TOLERANCE
        if (may_be_empty := ~(span.least >= thresholds - TOLERANCE).any(axis=1)).any():
            ratios = span._replace(least=span.least / thresholds, most=upper / thresholds)
            sets[may_be_empty] |= ratios.may_lead()[may_be_empty]
        return sets

    def review(self, tested: Forecast, sets: Bools) -> Review:
        is_missed, size = ~sets[np.arange(len(sets)), tested.truth], len(tested.classes)
        rows, missed = (np.bincount(tested.truth, tested.weights * x, size) for x in (1, is_missed))
        present = np.flatnonzero(rows)
        worst = present[np.argsort(-missed[present] / rows[present], kind="stable")]
        parts = [f"{percent(missed[c] / rows[c])} of '{tested.classes[c]}'" for c in worst]
        return Review(f"the sets missed {listed(parts, 4)}")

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
        c = kept[1]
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
