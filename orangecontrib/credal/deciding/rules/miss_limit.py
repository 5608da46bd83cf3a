"""Limits how much of each class is missed: Tong, Feng and Li's (2018) rule, once per class."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import compress
from math import floor
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.binomial import fewest_rows
from ...core.common.progress import Progress
from ...core.decisions.sets import Span, top_class
from ...data.words import as_percent, counted, listed, percent, quoted, told_apart
from ..counts import RuleCounts
from .card import Card, when
from .formulas import (
    Chances,
    Formulas,
    by_openness,
    is_first,
    possible_leaders,
    reaching,
)
from .rule import (
    CONFIDENCE,
    Forecast,
    Review,
    Rule,
    Settled,
    check_named,
    checked_share,
    finite,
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

    TITLE = KIND = "miss limit"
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
    def named(self) -> Mapping[str, float]:
        return self.limit if isinstance(self.limit, Mapping) else {}

    def limit_of(self, name: str | None) -> float:
        if isinstance(self.limit, Mapping):
            return self.limit.get(name, self.others)  # type: ignore[arg-type]
        return self.limit

    def __str__(self) -> str:
        named, usual = self.named.items(), self.limit_of(None)
        parts = [f"{as_percent(share)} of '{name}'" for name, share in named if share < 1]
        aims = [listed(parts)] if parts else []
        if usual < 1:
            free = [name for name, share in named if share == 1]
            but = f" but {quoted(free)}" if free else ""
            aims.append(f"{as_percent(usual)} of each {'other ' if parts else ''}class{but}")
        return f"at most {' and '.join(aims)} missed, at {as_percent(self.confidence)} confidence"

    def check_classes(self, declared: Sequence[str]) -> None:
        check_named("The limits name", self.named, declared)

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
                lacking.append((name, len(values), floor(ranks.max(initial=0))))
        if not lacking:
            return Settled(thresholds)
        shortfall = {"lacking": lacking, "is_held_out": inner is not None}
        return Settled(thresholds, shortfall, met=len(lacking) == 1)

    def advice(self, shortfall: Mapping[str, Any]) -> str:
        row, lacking = "held-out row" if shortfall["is_held_out"] else "row", []
        for name, n_rows, worth in shortfall["lacking"]:
            limit = self.limit_of(name)
            needed = counted(fewest_rows(limit, self.confidence), row)
            has = f"{n_rows:,}" if worth == n_rows else f"{n_rows:,}, which are worth {worth:,}"
            lacking.append(f"'{name}' needs {needed} for {as_percent(limit)} and has {has}")
        return (
            f"A class with too few rows stays in every set: {'; '.join(lacking[:4])}"
            f"{f'; so do {len(lacking) - 4} more' if lacking[4:] else ''}. "
            "Add rows, or raise that limit."
        )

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

    def review(self, counts: RuleCounts) -> Review:
        by_class = counts.by_class
        missed = by_class["missed"] / by_class["rows"]
        forced = counts.missed_if_forced / by_class["rows"]
        if not (limited := [name for name in by_class.index if self.limit_of(name) < 1]):
            return Review()

        def worst_first(shares: Any, most: int) -> str:
            worst = shares.sort_values(ascending=False, kind="stable").items()
            return listed((f"{percent(share)} of '{name}'" for name, share in worst), most)

        return Review(
            clause=f"the sets missed {worst_first(missed, 4)}",
            headline=f"Misses {worst_first(missed[limited], 3)}. Always answering "
            f"would miss {worst_first(forced[limited].nlargest(1), 1)}.",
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

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        return {"thresholds": finite(thresholds), "unlimited": np.isposinf(thresholds).tolist()}

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        names, upper = chances.classes, chances.bounds()[1]
        unlimited = np.flatnonzero(np.isposinf(thresholds)).tolist()
        limited = [c for c in range(len(names)) if c not in unlimited]
        closed = reaching(p, upper, thresholds)
        opened, may_lead = closed.copy(), ["1 = 1"] * len(names)
        if chances.is_open and unlimited:
            may_lead = possible_leaders(p, chances.span())[1]
        for c in unlimited:
            closed[c], opened[c] = is_first(p, chances.probabilities, c), may_lead[c]

        def ratios(values: Sequence[str]) -> list[str]:
            return [
                p.let("share of threshold", names[c], f"{values[c]} / {p.number(thresholds[c])}")
                for c in limited
            ]

        def add_nearest(sets: list[str], if_empty: str, are_nearest: Sequence[str]) -> None:
            is_empty = p.flag("no threshold reached", "", if_empty)
            for c, is_nearest in zip(limited, are_nearest, strict=True):
                sets[c] = p.any_of([sets[c], p.all_of([is_empty, is_nearest])])

        may_be_empty = limited and (thresholds > 0).all() and (names[2:] or thresholds.sum() > 1)
        if may_be_empty:
            highest = ratios(upper)
            are_first = [is_first(p, highest, place) for place in range(len(limited))]
            add_nearest(closed, p.negated(p.any_of(closed)), are_first)
        if not chances.is_open:
            return closed
        if may_be_empty:
            reached = reaching(p, least := chances.span()[0], thresholds)
            is_sure, is_led = (p.any_of(each[c] for c in limited) for each in (reached, may_lead))
            may_be_nearest = possible_leaders(p, (ratios(least), highest))[1]
            add_nearest(opened, p.all_of([p.negated(is_sure), is_led]), may_be_nearest)
        return by_openness(p, chances.is_open, closed, opened)

    def two_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        (first, second), (high, low), (top, bottom) = card.names, card.ends, card.totals
        of_first, of_second = thresholds
        least, most, even = map(card.scale.total, (of_second, 1 - of_first, 0.5))
        steps = []
        if np.isposinf(thresholds).any():
            steps.append(f"Keep {second}: {when((top, 'above', even))}.")
            steps.append(f"Keep {first}: {when((bottom, 'below', even))}.")
        if of_second < np.inf:
            steps.append(f"Keep {second}: {when((high, 'above', least))}.")
        if of_first < np.inf:
            steps.append(f"Keep {first}: {when((low, 'below', most))}.")
        steps.append("If one class is kept, it is the answer. If both are, the row is undecided.")
        if most >= least or np.isposinf(thresholds).any():
            return steps
        steps.append(
            f"If neither is, answer {second} if P({high}) / {of_second:.4g} is greater than "
            f"(1 − P({low})) / {of_first:.4g}, and otherwise {first}."
        )
        if card.may_be_open:
            steps.append(
                f"For an open row, skip the line above. Instead also keep {second} if "
                f"P({high}) / {of_second:.4g} reaches (1 − P({top})) / {of_first:.4g}, and "
                f"{first} if (1 − P({low})) / {of_first:.4g} reaches P({bottom}) / {of_second:.4g}."
            )
        return steps

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        least = card.each_threshold(thresholds)
        first = f"Keep each class whose Upper reaches its threshold: {least}."
        if_none = (
            "If no class is kept, keep the one whose Upper divided by its threshold is greatest."
        )
        if_unsure = (
            "no class's Least reaches its threshold, also keep each class whose Upper divided by "
            "its threshold reaches every class's Least divided by its own."
        )
        if not (unlimited := list(compress(card.names, np.isposinf(thresholds)))):
            return card.among_many(first=first, closed=if_none, opened=f"If {if_unsure}")
        return card.among_many(
            first=f"{first} There is no threshold for {', '.join(unlimited)}.",
            closed=f"Also keep the most probable class, if it has no threshold. {if_none}",
            opened="A class may lead if its Most reaches the greatest Least. Also keep each that "
            "may lead and has no threshold. Then look only at the classes that have one. If one of "
            f"them may lead, and {if_unsure}",
        )


def _upper(rows: Forecast) -> Floats:
    """The thresholds are set on the precise probabilities, which LNCC's bounds may not hold."""
    return np.maximum(rows.upper, rows.probabilities)
