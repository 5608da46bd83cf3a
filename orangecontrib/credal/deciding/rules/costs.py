"""Answers at the least expected cost. `loss[a, y]` is the cost of answering a when y is true."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.progress import Progress
from ...core.decisions.costs import answer_costs, cost_sets, open_cost_sets, upper_cost
from ...core.decisions.sets import Span
from ...data.words import listed, percent, told_apart
from ..counts import RuleCounts
from .card import Card, when
from .formulas import (
    Chances,
    Ends,
    Formulas,
    added,
    by_openness,
    is_first,
)
from .rule import Forecast, Review, Rule, check_named

_GIVEN_COSTS = "given what each mistake costs"
_COSTS_MORE = (
    "The rule costs more than always answering. Many rows are left undecided, "
    "so try a bolder classifier, or check the cost of an undecided row."
)


@dataclass(frozen=True)
class Costs(Rule):
    """Answer at the least expected cost. `costs` maps a true class, then an answer, to its cost.

    Other errors cost 1, and right answers 0. `undecided` is the cost of giving no single answer.

    >>> Costs({"ill": {"well": 10}}, undecided=0.5).matrix(["ill", "well"]).tolist()
    [[0.0, 10.0], [1.0, 0.0]]
    """

    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict, hash=False)
    undecided: float | None = None

    TITLE = KIND = "costs"
    LEADER = "cheapest answer"
    NEEDS_BOUNDS = True

    def __post_init__(self) -> None:
        given = self.costs
        if not isinstance(given, Mapping) or not all(
            isinstance(x, Mapping) for x in given.values()
        ):
            raise ValueError(
                "costs must map each true class to its answers' costs, like {'ill': {'well': 10}}."
            )
        costs = {
            str(true): {
                str(answer): _cost(f"The cost of answering '{answer}' when '{true}' is true", cost)
                for answer, cost in answers.items()
            }
            for true, answers in given.items()
        }
        object.__setattr__(self, "costs", costs)
        if self.undecided is not None:
            object.__setattr__(
                self, "undecided", _cost("The cost of an undecided row", self.undecided)
            )

    def matrix(self, classes: Sequence[str]) -> Floats:
        """Return the costs as true classes × answers, refusing a class that is not among these."""
        self.check_classes(classes)
        return self._loss(classes).T

    def __str__(self) -> str:
        parts = [
            f"'{true}' taken for '{answer}' costs {cost:g}"
            for true, answers in self.costs.items()
            for answer, cost in answers.items()
        ]
        parts = [listed(parts), "any other error 1"] if parts else ["every error costs 1"]
        if self.undecided is not None:
            parts.append(f"an undecided row {self.undecided:g}")
        return f"the least cost, where {', '.join(parts)}"

    def check_classes(self, declared: Sequence[str]) -> None:
        check_named("The costs name", classes_named(self.costs), declared)

    def _loss(self, classes: Sequence[str], answers: Iterable[int] | None = None) -> Floats:
        """Return the costs as answers × true classes."""
        names = classes if answers is None else [classes[a] for a in answers]
        rows = [[self.costs.get(y, {}).get(a, a != y) for y in classes] for a in names]
        return np.array(rows, dtype=float).reshape(len(names), len(classes))

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        loss, bounds = self._loss(rows.classes), (rows.lower, rows.upper)
        return cost_sets(loss, self.undecided, rows.probabilities, bounds, progress)

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        loss, bounds = self._loss(rows.classes), (rows.lower, rows.upper)
        return open_cost_sets(loss, self.undecided, span, bounds, progress)

    def preference(self, classes: Sequence[str], probabilities: Floats) -> Floats:
        return -probabilities @ self._loss(classes).T

    def guarding(self, classes: Sequence[str], shares: Floats) -> Floats:
        return np.asarray(self._loss(classes).max(axis=0))

    def mean_cost(self, tested: Forecast, sets: Bools) -> float:
        costs = answer_costs(self._loss(tested.classes), self.undecided, sets, tested.truth)
        return float(np.average(costs, weights=tested.weights))

    def review(self, counts: RuleCounts) -> Review:
        cost, forced = counts.cost or 0, counts.cost_if_forced or 0
        is_dear = cost > 1.1 * forced + TOLERANCE and counts.decided < 0.8 * counts.rows
        return Review(
            clause=f"a row cost {cost:.3g} on average, against {forced:.3g} for "
            "always naming the most probable class",
            advice=_COSTS_MORE if is_dear else "",
            headline=f"Costs {cost:.3g} a row. "
            f"Always naming the most probable class costs {forced:.3g}.",
        )

    def why_decided(self, row: Forecast, thresholds: Floats, answer: int) -> str:
        """The sentences speak of chances. A cost has no unit that their reader would know."""
        top, chances, own = int(row.probabilities.argmax()), row.probabilities, row.chance(answer)
        loss = self._loss(row.classes, (answer, top))
        of_answer, of_top = loss @ chances
        if of_top < of_answer - TOLERANCE:
            return f"Decided by the costs: {own}, and is the safest answer on such thin evidence."
        if chances[top] <= chances[answer] + TOLERANCE:
            return f"Decided: {own}, and is the safest answer, {_GIVEN_COSTS}."
        why, (alarm, miss) = f"is the safer answer, {_GIVEN_COSTS}", (loss[0, top], loss[1, answer])
        if miss * chances[answer] >= alarm * chances[top] > 0:
            why = f"missing it counts {miss / alarm:,.4g} times as much as a false alarm"
        return f"Decided by the costs, though {row.chance(top)}: {own}, and {why}."

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        loss = self._loss(row.classes, kept)
        most = upper_cost(loss, row.lower[None], row.upper[None])
        if self.undecided is None or most.min() <= self.undecided:
            first, second = (row.classes[c] for c in kept[:2])
            return f"either '{first}' or '{second}' may be the safer answer, {_GIVEN_COSTS}"
        answer, costs = kept[most.argmin()], loss[most.argmin()]
        safest = f"even the safest answer, '{row.classes[answer]}',"
        if loss[range(len(kept)), kept].any() or not self.undecided:  # then no chance tells why
            return f"{safest} is expected to cost more than leaving the row to a person"
        if len(costs) == 2:
            return _between_limits(row, self._loss(row.classes), self.undecided)
        worst = int((costs * row.upper).argmax())
        up_to = "" if np.allclose(row.lower, row.upper) else "up to "
        return (
            f"{safest} is too risky. The main risk is missing '{row.classes[worst]}', which is "
            f"{up_to}{percent(row.upper[worst], 0)} probable"
        )

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        return {"costs": self._loss(classes).tolist(), "undecided": self.undecided}

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        """a beats b if it is cheaper for every distribution within the bounds."""
        names, loss = chances.classes, self._loss(chances.classes)
        box, tolerance, unbeaten = _Box(p, names, chances.bounds()), TOLERANCE * loss.max(), []
        for b, name in enumerate(names):
            savings = (
                box.least_expectation(loss[b] - loss[a]) for a in range(len(names)) if a != b
            )
            beats = [p.where(f"{saving} > {p.number(tolerance)}", "1") for saving in savings]
            unbeaten.append(f"{p.total('answers cheaper than', name, beats)} = 0")
        if self.undecided is None:
            return unbeaten
        never, worst, expected = p.number(2 * loss.max() + self.undecided + 1), [], []
        for a, name in enumerate(names):
            upper_cost = f"0 - {box.least_expectation(-loss[a])}"
            worst.append(p.let("greatest cost", name, p.where(unbeaten[a], upper_cost, never)))
            cost = _weighted(p, loss[a], chances.probabilities)
            expected.append(p.let("cost if beaten", name, p.where(unbeaten[a], never, cost)))
        best = p.let("least greatest cost", "", p.least(worst))
        is_within = f"{best} <= {p.number(self.undecided + tolerance)}"
        is_single = p.flag("one answer is unbeaten", "", f"{p.count(unbeaten)} = 1")
        is_best, sets = [f"{cost} <= {best} + {p.number(tolerance)}" for cost in worst], []
        for a in range(len(names)):
            decided = p.all_of([is_within, is_best[a], p.negated(p.any_of(is_best[:a]))])
            is_kept = p.any_of([unbeaten[a], p.all_of([is_single, is_first(p, expected, a, "<")])])
            sets.append(p.any_of([decided, p.all_of([p.negated(is_within), is_kept])]))
        if not chances.is_open:
            return sets
        may_be_next, opened = _may_be_next(p, loss, chances), []
        for a, name in enumerate(names):
            lowest = p.let("least cost", name, box.least_expectation(loss[a]))
            is_safe = p.all_of(
                [is_within, unbeaten[a], f"{lowest} <= {best} + {p.number(tolerance)}"]
            )
            is_kept = p.all_of([p.negated(is_within), p.any_of([unbeaten[a], may_be_next[a]])])
            opened.append(p.any_of([is_safe, is_kept]))
        return by_openness(p, chances.is_open, sets, opened)

    def two_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        """Answering a costs loss[a, 0] + slopes[a]·P."""
        loss = self._loss(card.classes)
        slopes = loss[:, 1] - loss[:, 0]

        def if_cheaper(a: int, at_zero: float, slope: float) -> str:
            """Say when a costs less than at_zero + slope·P over the row's whole range."""
            at_zero, slope = at_zero - loss[a, 0], slope - slopes[a]
            if not slope:
                return "always" if at_zero > 0 else "never"
            side = "above" if slope > 0 else "below"
            return when((card.ends[int(slope > 0)], side, card.scale.total(-at_zero / slope)))

        limits = {a: if_cheaper(a, loss[1 - a, 0], slopes[1 - a]) for a in (1, 0)}
        if self.undecided is None:
            steps = [f"Answer {card.names[a]}: {limit}." for a, limit in limits.items()]
            return [*steps, "Otherwise the row is undecided."]
        most = self.undecided + TOLERANCE * loss.max()
        steps = [f"Answer {card.names[a]}: {if_cheaper(a, most, 0)}." for a in (1, 0)]
        if _least_of_greatest(loss, slopes) <= self.undecided:
            costs = (
                f"{name} costs {loss[a, 0]:g} {'−+'[int(slopes[a] >= 0)]} {abs(slopes[a]):g} × "
                f"P({card.ends[int(slopes[a] < 0)]})"
                for a, name in enumerate(card.names)
            )
            steps.append(f"If both hold, take the cheaper: {', and '.join(costs)}.")
            if card.may_be_open:
                stands = (f"{card.names[a]} stands {limit}" for a, limit in limits.items())
                steps.append(f"In an open row the answer {', and '.join(stands)}.")
        return [*steps, "Otherwise the row is undecided."]

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        first = (
            "An answer's cost is the sum of its costs in the table, each times the chance of that "
            "true class. The chances may lie anywhere between Lower and Upper, as long as they add "
            "up to 1. Keep each answer, unless another is cheaper at all such chances."
        )
        if self.undecided is None:
            return card.among_many(first=first)
        if_cheap = f"If some answer cannot cost more than {self.undecided:g},"
        return card.among_many(
            first=first,
            closed=f"{if_cheap} keep only the one whose greatest cost is least. If none is that "
            "cheap and only one was kept, also keep the next cheapest at the chances P.",
            opened=f"{if_cheap} drop each answer whose least cost is above another's greatest. If "
            "none is that cheap, work out the costs again with chances between Least and Most, and "
            "also keep each answer unless its least cost is above the greatest of two others.",
        )

    def card_table(self, classes: Sequence[str]) -> list[list[str]]:
        both = zip(classes, self._loss(classes), strict=True)
        rows = ([name, *(f"{cost:g}" for cost in costs)] for name, costs in both)
        return [["answer ↓, true class →", *classes], *rows]


class _Box:
    """The distributions within a row's bounds."""

    def __init__(self, p: Formulas, names: Sequence[str], ends: Ends) -> None:
        self._p, (self._lower, upper) = p, ends
        self._room = [
            p.let("room", name, f"{upper[c]} - {self._lower[c]}") for c, name in enumerate(names)
        ]
        self._rest = p.let("rest", "", f"1 - {added(self._lower)}")

    def least_expectation(self, values: Floats) -> str:
        """Every class starts at its lower bound, and the rest goes to the smallest values first.

        So the rest starts at the least value, and climbs each step to the next as far as the
        classes below that step have no room for it.
        """
        p, levels = self._p, np.unique(values)
        terms = [_weighted(p, values, self._lower), f"{p.number(levels[0])} * {self._rest}"]
        for level, step in zip(levels[:-1], np.diff(levels), strict=True):
            room = added(self._room[c] for c in np.flatnonzero(values <= level))
            terms.append(f"{p.number(step)} * {p.greatest([f'{self._rest} - {room}', '0'])}")
        return added(terms)


def _weighted(p: Formulas, weights: Floats, values: Sequence[str]) -> str:
    return added(f"{p.number(w)} * {x}" for w, x in zip(weights, values, strict=True) if w)


def _may_be_next(p: Formulas, loss: Floats, chances: Chances) -> list[str]:
    """Return the conditions that an answer is one of the two cheapest somewhere in the span."""
    if len(names := chances.classes) == 2:
        return ["1 = 1"] * 2
    box, tolerance = _Box(p, names, chances.span()), p.number(TOLERANCE * loss.max())
    lowest, highest = [], []
    for name, costs in zip(names, loss, strict=True):
        lowest.append(p.let("least cost in the span", name, box.least_expectation(costs)))
        most = f"{tolerance} - {box.least_expectation(-costs)}"
        highest.append(p.let("greatest cost in the span", name, most))
    return [f"{p.count(f'{most} < {least}' for most in highest)} < 2" for least in lowest]


def _least_of_greatest(loss: Floats, slopes: Floats) -> float:
    """Return the lowest cost that both answers can keep to at one probability."""
    crossing = (loss[1, 0] - loss[0, 0]) / ((slopes[0] - slopes[1]) or np.inf)
    return float(min((loss[:, 0] + slopes * p).max() for p in (0, 1, np.clip(crossing, 0, 1))))


def _between_limits(row: Forecast, loss: Floats, undecided: float) -> str:
    """With two classes, the costs come down to two limits on the chance of the dearer to miss."""
    c = int(loss[0, 1] >= loss[1, 0])
    name, other = row.classes[c], row.classes[1 - c]
    low, most = told_apart(undecided / loss[1 - c, c], row.upper[c])
    high, least = told_apart(1 - undecided / loss[c, 1 - c], row.lower[c])
    is_precise = least == most or np.isclose(row.lower[c], row.upper[c])
    chance = max(least, most, key=len) if is_precise else f"{least} to {most}"
    return (
        f"neither answer is safe enough. '{name}' is {chance} probable, and the costs allow "
        f"answering '{other}' only up to {low}, and '{name}' only from {high}"
    )


def classes_named(costs: Mapping[str, Mapping[str, float]]) -> list[str]:
    """Return the classes that have a cost, as the true class or as an answer."""
    return list(dict.fromkeys(name for true in costs for name in (true, *costs[true])))


def _cost(name: str, cost: Any) -> float:
    return NumberParameter(name, "", least=0, most=1e15).checked(cost)
