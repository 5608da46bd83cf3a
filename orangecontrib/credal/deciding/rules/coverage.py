"""Sets that hold the true class a stated share of the time (conformal prediction)."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import compress
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.binomial import fewest_rows
from ...core.common.progress import Progress
from ...core.decisions.sets import Span, top_class
from ...data.words import as_percent, counted, percent, quoted
from ..counts import RuleCounts
from .card import Card
from .formulas import (
    Chances,
    Formulas,
    closed_or_open,
    is_first,
    possible_leaders,
    reaching,
)
from .rule import CONFIDENCE, OPEN, Forecast, Measure, Review, Rule, Settled, safe_threshold

SHARE = NumberParameter("share", "Coverage", **OPEN)


@dataclass(frozen=True)
class Coverage(Rule):
    """Keep the true class in the set `share` of the time.

    With `per_class`, that must hold for the rows of each class, and not only on average.
    `confidence` sets the margin that is left for chance: a higher one gives larger sets.

    >>> print(Coverage(0.95, per_class=True))
    the true class in the set 95% of the time, for each class, at 90% confidence
    """

    share: float = 0.95
    per_class: bool = False
    _: KW_ONLY
    confidence: float = 0.9

    TITLE = KIND = "coverage"
    CALIBRATING_SHARE = 0.0

    def __post_init__(self) -> None:
        self._check_shares(SHARE, CONFIDENCE)
        if self.per_class not in (False, True):
            raise ValueError(f"per_class must be True or False, not {self.per_class!r}.")

    def __str__(self) -> str:
        scope = ", for each class" if self.per_class else ""
        aim = f"the true class in the set {as_percent(self.share)} of the time{scope}"
        return f"{aim}, at {as_percent(self.confidence)} confidence"

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        """Each class gets the probability that keeps it in a set. -∞ keeps it always."""
        truth, classes = tested.truth, range(len(tested.classes))
        parts = [truth == c for c in classes] if self.per_class else [truth >= 0]
        aim = 1 - self.share, self.confidence
        thresholds = np.resize(
            [safe_threshold(*tested.in_order(x), *aim) for x in parts], len(classes)
        )
        if not (always := list(compress(tested.classes, np.isinf(thresholds)))):
            return Settled(thresholds)
        shortfall = {"always": always, "is_held_out": inner is not None}
        return Settled(thresholds, shortfall, met=self.per_class and len(always) == 1)

    def advice(self, shortfall: Mapping[str, Any]) -> str:
        row = "held-out row" if shortfall["is_held_out"] else "row"
        needed = counted(fewest_rows(1 - self.share, self.confidence), row)
        if not self.per_class:
            return f"Leaving out any class takes {needed}. Add rows, or aim lower."
        return (
            f"Every set holds {quoted(shortfall['always'])}, as a class needs {needed} to be left "
            "out. Add rows, aim lower, or aim over all classes together."
        )

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        reached = rows.probabilities >= thresholds - TOLERANCE
        return reached | top_class(rows.probabilities) | rows.base_sets

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        return np.asarray((span.most >= thresholds - TOLERANCE) | span.may_lead() | rows.base_sets)

    def review(self, counts: RuleCounts) -> Review:
        held = percent(counts.covered / counts.rows)
        right = percent(1 - counts.wrong_if_forced / counts.rows)
        return Review(
            clause=f"the set held the true class in {held} of the rows",
            headline=f"Keeps the true class in {held} of the answers. "
            f"Always answering would get {right} right.",
        )

    def guarding(self, classes: Sequence[str], shares: Floats) -> Floats:
        return -shares.round(9) * self.per_class

    def limit_of(self, name: str) -> float:
        return 1 - self.share if self.per_class else 0.0

    def overall_limit(self) -> tuple[Measure, float] | None:
        return None if self.per_class else ("missed", 1 - self.share)

    def promise(self) -> str:
        return f"a guarantee of {self}"

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        aim = f"a coverage of {as_percent(self.share)}"
        c = next(c for c in kept[1:] if row.probabilities[c] >= thresholds[c] - TOLERANCE)
        name, least = row.classes[c], thresholds[c]
        if np.isinf(least):
            return f"{aim} keeps '{name}' in every set: too few rows were tested to rule it out"
        has = percent(row.probabilities[c])
        return f"'{name}' is {has} probable, and {aim} rules it out only below {percent(least)}"

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        def closed() -> list[str]:
            q, base = chances.probabilities, chances.base_sets()
            reached = reaching(p, q, thresholds)
            return [p.any_of([base[c], reached[c], is_first(p, q, c)]) for c in range(len(q))]

        def opened() -> list[str]:
            span = chances.span()
            reached, may_lead = reaching(p, span[1], thresholds), possible_leaders(p, span)[1]
            return list(map(p.any_of, zip(chances.base_sets(), reached, may_lead, strict=True)))

        return closed_or_open(p, chances, closed, opened)

    def sure_from(self, thresholds: Floats) -> Sequence[float]:
        return np.maximum(1 - thresholds[::-1], 0.5).tolist()

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        least = card.each_threshold(thresholds)
        return card.among_many(
            closed=f"Also keep the most probable class, and each whose P reaches {least}.",
            opened="Also keep each class whose Most reaches the greatest Least, "
            f"or reaches {least}.",
        )
