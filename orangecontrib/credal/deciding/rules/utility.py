"""Doubts close calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.progress import Progress
from ...core.common.scores import utility
from ...core.decisions.sets import Span, first_classes
from ...data.words import as_percent
from .card import Card
from .formulas import (
    Chances,
    Formulas,
    closed_or_open,
    possible_leaders,
    ranking,
)
from .rule import Forecast, Rule

UTILITY = NumberParameter("u", "Worth of a right pair", least=0.5, most=1, excludes_most=True)


@dataclass(frozen=True)
class Utility(Rule):
    """Doubt close calls. `u` is what a right set of two classes is worth, beside 1 for one class.

    With two classes a row is undecided below a probability of `u`.

    >>> print(Utility(0.65))
    doubt close calls (below about 65%)
    """

    u: float = 0.65

    TITLE, KIND = "close calls", "utility"

    def __post_init__(self) -> None:
        self._check_shares(UTILITY)

    def __str__(self) -> str:
        return f"doubt close calls (below about {as_percent(self.u)})"

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        return utility_sets(rows.probabilities, self.u) | rows.base_sets

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        top = span.least.max(axis=1, keepdims=True)
        is_close = span.most > self.least_ratio(len(rows.classes)) * top
        return np.asarray(is_close | span.may_lead() | rows.base_sets)

    def least_ratio(self, n_classes: int) -> float:
        """Return the share of the top probability that any other class in a set exceeds.

        If k classes beat k - 1 and also one, then q_k > (1/g(k) - 1/g(k - 1))·q_1.
        """
        gains = utility(1 / np.arange(1.0, n_classes + 1), self.u)
        return float(np.diff(1 / gains).min(initial=1))

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        return f"it is a close call: {row.chance(kept[0])} and {row.chance(kept[1])}"

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        return {"u": self.u}

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        def closed() -> list[str]:
            q, bonus = chances.probabilities, 4 * self.u - 2
            (ranks, before), worths = ranking(p, chances), []
            for c, (name, k) in enumerate(zip(chances.classes, ranks, strict=True)):
                gain = f"{p.number(1 + bonus)} / {k} - {p.number(bonus)} / {k} / {k}"
                worth = f"({gain}) * ({before[c]} + {q[c]})"
                worths.append(p.let("worth of the set up to", name, worth))
            best = p.let("best worth", "", f"{p.greatest(worths)} - {p.number(TOLERANCE)}")
            sets = []
            for c, in_base in enumerate(chances.base_sets()):
                ends_before = (
                    p.all_of([f"{ranks[b]} < {ranks[c]}", f"{worths[b]} >= {best}"])
                    for b in range(len(q))
                    if b != c
                )
                sets.append(p.any_of([in_base, p.negated(p.any_of(ends_before))]))
            return sets

        def opened() -> list[str]:
            base, span = chances.base_sets(), chances.span()
            top, may_lead = possible_leaders(p, span)
            ratio = p.number(self.least_ratio(len(base)))
            return [
                p.any_of([base[c], may_lead[c], f"{most} > {ratio} * {top}"])
                for c, most in enumerate(span[1])
            ]

        return closed_or_open(p, chances, closed, opened)

    def sure_from(self, thresholds: Floats) -> Sequence[float]:
        return self.u, self.u

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        sizes, ratio = np.arange(1.0, len(card.classes) + 1), self.least_ratio(len(card.classes))
        gains = ", ".join(f"{gain:.4g}" for gain in utility(1 / sizes, self.u))
        return card.among_many(
            closed="Multiply the greatest P, the sum of the two greatest, and so on, by "
            f"{gains} in turn. Also keep the classes of the greatest product.",
            opened=f"Also keep each class whose Most reaches {ratio:.4g} × the greatest Least.",
        )


def utility_sets(probabilities: Floats, value_of_half: float) -> Bools:
    """Return the k most probable classes that maximise g(k)·(q_1 + … + q_k).

    g(k) is the utility of a right set of k classes. A tie goes to the smaller set.

    >>> utility_sets(np.array([[0.65, 0.35], [0.36, 0.64]]), 0.65).astype(int).tolist()
    [[1, 0], [1, 1]]
    """
    gains = utility(1 / np.arange(1.0, probabilities.shape[1] + 1), value_of_half)
    # No set of several classes can earn more than g(2), so most rows need no sorting.
    sets = probabilities > gains[1:].max(initial=0.5) + TOLERANCE
    rows = np.flatnonzero(~sets.any(axis=1))
    order = np.argsort(-probabilities[rows], axis=1, kind="stable")
    worth = gains * np.take_along_axis(probabilities[rows], order, axis=1).cumsum(axis=1)
    is_best = worth >= worth.max(axis=1, keepdims=True) - TOLERANCE
    sets[rows] = first_classes(order, 1 + is_best.argmax(axis=1))
    return sets
