"""Sets that hold the true class a stated share of the time (conformal prediction)."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import compress

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.binomial import fewest_rows
from ...core.common.progress import Progress
from ...core.decisions.sets import Span, top_class
from ...data.words import as_percent, counted, percent, quoted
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

    TITLE = "coverage"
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
        needed = counted(fewest_rows(*aim), "held-out row" if inner else "row")
        if not self.per_class:
            advice = f"Leaving out any class takes {needed}. Add rows, or aim lower."
            return Settled(thresholds, advice, met=False)
        advice = (
            f"Every set holds {quoted(always)}, as a class needs {needed} to be left out. "
            "Add rows, aim lower, or aim over all classes together."
        )
        return Settled(thresholds, advice, met=len(always) == 1)

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        reached = rows.probabilities >= thresholds - TOLERANCE
        return reached | top_class(rows.probabilities) | rows.base_sets

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        return np.asarray((span.most >= thresholds - TOLERANCE) | span.may_lead() | rows.base_sets)

    def review(self, tested: Forecast, sets: Bools) -> Review:
        held = np.average(sets[np.arange(len(sets)), tested.truth], weights=tested.weights)
        clause = f"the set held the true class in {percent(held)} of the rows"
        right = np.average(
            tested.probabilities.argmax(axis=1) == tested.truth, None, tested.weights
        )
        headline = (
            f"Keeps the true class in {percent(held)} of the answers. "
            f"Naming one class for every row gets {percent(right)} right."
        )
        return Review(clause, headline=headline)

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
