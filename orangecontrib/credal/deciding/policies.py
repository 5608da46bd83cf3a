"""What each rule does: set itself on trial rows, give sets, and say why."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import ceil
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..core.common.arrays import TOLERANCE, Bools, Floats, Ints
from ..core.common.progress import Progress
from ..core.decisions import costs, coverage, error_limit
from ..core.decisions.sets import utility_sets
from ..data.words import amount, counted, percent, quoted
from .rules import Costs, Coverage, ErrorLimit, Rule, Utility, as_percent


class Chances(NamedTuple):
    """Calibrated probabilities and the base's own sets. The bounds are there if the rule asks."""

    base_sets: Bools
    probabilities: Floats
    lower: Floats
    upper: Floats

    def row(self, index: int) -> "Chances":
        return Chances(*(part[index] for part in self))


class Labelled(NamedTuple):
    chances: Chances
    truth: Ints
    weights: Floats

    def tally(self, thresholds: Floats | None = None) -> error_limit.Tally:
        probabilities = self.chances.probabilities
        confidence = error_limit.confidence_of(probabilities, self.chances.base_sets)
        is_wrong = probabilities.argmax(axis=1) != self.truth
        return error_limit.tally(confidence, is_wrong, self.weights, thresholds)


class Shortfall(NamedTuple):
    """Why the rule decides less than it should, and what would help."""

    advice: str
    decides_nothing: bool = True


class Policy(ABC):
    """`classes` names the columns of every array. `thresholds` is all that `settle` learns."""

    #: For a model's name.
    TITLE: ClassVar[str]
    needs_bounds = False

    def __init__(self, rule: Any, classes: Sequence[str], declared: Sequence[str]) -> None:
        self.rule, self.classes = rule, classes
        self.thresholds: Floats = np.zeros(0)

    def settle(self, inner: Labelled, held_out: Labelled | None) -> Shortfall | None:
        """Set the thresholds from the inner folds, or from held-out rows if there are any."""
        return None

    @abstractmethod
    def sets(self, chances: Chances, progress: Progress) -> Bools: ...

    def preference(self, probabilities: Floats) -> Floats:
        """Return a score that is highest for the single best answer."""
        return probabilities

    def why_decided(self, row: Chances, answer: int) -> str:
        return f"Decided: {self._chance(row, answer)}."

    @abstractmethod
    def why_open(self, row: Chances, kept: list[int]) -> str:
        """Return the rule's own reason, as a clause. `kept` is the set, best answer first."""

    def _chance(self, row: Chances, c: int) -> str:
        return f"'{self.classes[c]}' is {percent(row.probabilities[c], 0)} probable"


class UtilityPolicy(Policy):
    TITLE = "close calls"

    def sets(self, chances: Chances, progress: Progress) -> Bools:
        return utility_sets(chances.probabilities, self.rule.u) | chances.base_sets

    def why_open(self, row: Chances, kept: list[int]) -> str:
        return f"it is a close call: {self._chance(row, kept[0])} and {self._chance(row, kept[1])}"


class ErrorLimitPolicy(Policy):
    TITLE = "error limit"

    def settle(self, inner: Labelled, held_out: Labelled | None) -> Shortfall | None:
        aim, counts = (self.rule.error, self.rule.confidence), inner.tally()
        if held_out is None:
            threshold = error_limit.boldest_threshold(counts, *aim)
        else:
            ratio = len(held_out.truth) / len(inner.truth)
            counts = held_out.tally(error_limit.planned_thresholds(counts, ratio, aim[1]))
            threshold = error_limit.tested_threshold(counts, *aim)
            counts = counts.take(slice(1))  # had this one passed, some rows would be decided
        self.thresholds = np.array([threshold])
        n_rows = len(inner.truth) + (len(held_out.truth) if held_out else 0)
        return Shortfall(self._advice(counts, n_rows)) if np.isinf(threshold) else None

    def _advice(self, counts: error_limit.Tally, n_rows: int) -> str:
        error, confidence = self.rule.error, self.rule.confidence
        if not counts.decided.any():
            return "The classifier decides no tested row. Make it bolder, or add rows."
        bounds, needed = counts.error_upper(confidence), error_limit.fewest_rows(error, confidence)
        best = bounds.argmin()
        why = (
            f"Of the {amount(counts.decided[best])} surest rows, {amount(counts.wrong[best])} "
            f"{'was' if counts.wrong[best] == 1 else 'were'} wrong."
        )
        if counts.effective[best] < needed:
            why += f" Even with none wrong, this limit needs {needed} decided rows."
        cures = (
            [f"A limit of {ceil(1000 * bounds[best]) / 10:g}% can be met"]
            if bounds[best] < 0.999
            else []
        )
        if growth := error_limit.growth_needed(counts, error, confidence):
            cures.append(
                f"this one may be with about {float(f'{growth * n_rows:.2g}'):,.0f} rows in all"
            )
        else:
            cures.append("this one needs more rows, better features or a better classifier")
        text = "; ".join(cures)
        return f"{why} {text[0].upper()}{text[1:]}."

    def sets(self, chances: Chances, progress: Progress) -> Bools:
        given = chances.probabilities, chances.base_sets
        return error_limit.error_limit_sets(*given, self.thresholds[0], self.rule.error)

    def why_decided(self, row: Chances, answer: int) -> str:
        return f"Decided: {self._chance(row, answer)}, which is enough for {self._limit}."

    def why_open(self, row: Chances, kept: list[int]) -> str:
        if np.isinf(self.thresholds[0]):
            return f"{self._limit} could not be met, so no row is decided"
        # As many decimals as it takes to show that one number is below the other.
        both = row.probabilities[kept[0]], self.thresholds[0]
        places = next((n for n in range(4) if percent(both[0], n) != percent(both[1], n)), 4)
        has, needs = (percent(share, places) for share in both)
        return f"{self._limit} asks for {needs}, and '{self.classes[kept[0]]}' is {has} probable"

    @property
    def _limit(self) -> str:
        return f"the error limit of {as_percent(self.rule.error)}"


class CoveragePolicy(Policy):
    TITLE = "coverage"

    def settle(self, inner: Labelled, held_out: Labelled | None) -> Shortfall | None:
        chances, truth, weights = held_out or inner
        self.thresholds = coverage.coverage_thresholds(
            chances.probabilities, truth, weights, self.rule.share, self.rule.per_class
        )
        always = [self.classes[c] for c in np.flatnonzero(np.isinf(self.thresholds))]
        if not always:
            return None
        needed = counted(
            coverage.fewest_rows(self.rule.share), "held-out row" if held_out else "row"
        )
        if not self.rule.per_class:
            return Shortfall(f"Leaving out any class takes {needed}. Add rows, or aim lower.")
        advice = (
            f"Every set holds {quoted(always)}, as a class needs {needed} to be left out. "
            "Add rows, aim lower, or aim over all classes together."
        )
        return Shortfall(advice, decides_nothing=len(always) > 1)

    def sets(self, chances: Chances, progress: Progress) -> Bools:
        return coverage.coverage_sets(chances.probabilities, self.thresholds) | chances.base_sets

    def why_open(self, row: Chances, kept: list[int]) -> str:
        aim = f"a coverage of {as_percent(self.rule.share)}"
        c = next(c for c in kept[1:] if row.probabilities[c] >= self.thresholds[c] - TOLERANCE)
        name, least = self.classes[c], self.thresholds[c]
        if np.isinf(least):
            return f"{aim} keeps '{name}' in every set: too few rows were tested to rule it out"
        has = percent(row.probabilities[c])
        return f"{aim} keeps '{name}' from a probability of {percent(least)}, and it has {has}"


class CostPolicy(Policy):
    TITLE = "costs"
    needs_bounds = True

    def __init__(self, rule: Costs, classes: Sequence[str], declared: Sequence[str]) -> None:
        super().__init__(rule, classes, declared)
        places = [declared.index(name) for name in classes]
        self.loss = rule.matrix(declared).T[np.ix_(places, places)]

    def sets(self, chances: Chances, progress: Progress) -> Bools:
        bounds = chances.lower, chances.upper
        return costs.cost_sets(
            self.loss, self.rule.undecided, chances.probabilities, bounds, progress
        )

    def preference(self, probabilities: Floats) -> Floats:
        return -probabilities @ self.loss.T

    def why_decided(self, row: Chances, answer: int) -> str:
        top, expected = int(row.probabilities.argmax()), self.loss @ row.probabilities
        own = f"answering '{self.classes[answer]}' is expected to cost {expected[answer]:.3g}"
        if row.probabilities[top] <= row.probabilities[answer] + TOLERANCE:
            return f"Decided: {self._chance(row, answer)}, and {own}."
        return (
            f"Decided by the costs, though {self._chance(row, top)}: {own}, "
            f"and '{self.classes[top]}' {expected[top]:.3g}."
        )

    def why_open(self, row: Chances, kept: list[int]) -> str:
        (most,) = costs.upper_cost(self.loss, np.array(kept[:1]), row.lower[None], row.upper[None])
        first, second = (self.classes[c] for c in kept[:2])
        if self.rule.undecided is not None and most > self.rule.undecided:
            up_to = "" if np.allclose(row.lower, row.upper) else "up to "
            return (
                f"of the costs: answering '{first}' is expected to cost {up_to}{most:.3g}, "
                f"and leaving the row undecided {self.rule.undecided:g}"
            )
        return f"of the costs: either '{first}' or '{second}' may be the cheaper answer"


POLICIES: dict[type, type[Policy]] = {
    Utility: UtilityPolicy,
    ErrorLimit: ErrorLimitPolicy,
    Coverage: CoveragePolicy,
    Costs: CostPolicy,
}


def policy_kind(rule: Rule) -> type[Policy]:
    return next(policy for kind, policy in POLICIES.items() if isinstance(rule, kind))
