"""Each rule's set as formulas: a condition per class. They follow `deciding/rules`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.common.arrays import Floats
from .description import Description
from .program import Program, added


class Chances(NamedTuple):
    """What a rule works on, by the place of a class among its own. The calls add their steps."""

    probabilities: list[str]
    tolerance: float
    #: The conditions that the model itself keeps each class.
    base_sets: Callable[[], list[str]]
    bounds: Callable[[], tuple[list[str], list[str]]]


def _ahead(values: Sequence[str], c: int, sign: str = ">") -> dict[int, str]:
    """Return the conditions that each other class comes before c. A tie goes to the earlier."""
    others = (b for b in range(len(values)) if b != c)
    return {b: f"{values[b]} {sign}{'=' * (b < c)} {values[c]}" for b in others}


def _is_first(p: Program, values: Sequence[str], c: int, sign: str = ">") -> str:
    return p.negated(p.any_of(_ahead(values, c, sign).values()))


def _order(p: Program, names: Sequence[str], q: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return each class's rank by probability, and the probability of those before it."""
    ranks, before = [], []
    for c, name in enumerate(names):
        ahead = _ahead(q, c)
        ranks.append(p.let("rank", name, f"1 + {p.count(ahead.values())}"))
        shares = added(p.where(is_ahead, q[b]) for b, is_ahead in ahead.items())
        before.append(p.let("probability before", name, shares))
    return ranks, before


def _utility(p: Program, rule: Description, chances: Chances) -> list[str]:
    """Keep the k most probable classes that maximise g(k)·(q_1 + … + q_k); the fewest in a tie."""
    names, q, bonus = rule["classes"], chances.probabilities, 4 * rule["u"] - 2
    ranks, before = _order(p, names, q)
    worths = [
        p.let("worth of the set up to", name, f"({gain}) * ({before[c]} + {q[c]})")
        for c, (name, k) in enumerate(zip(names, ranks, strict=True))
        for gain in [f"{p.number(1 + bonus)} / {k} - {p.number(bonus)} / {k} / {k}"]
    ]
    best = p.let("best worth", "", f"{p.greatest(worths)} - {p.number(chances.tolerance)}")
    sets = []
    for c, in_base in enumerate(chances.base_sets()):
        others = (b for b in range(len(q)) if b != c)
        ends = (p.all_of([f"{ranks[b]} < {ranks[c]}", f"{worths[b]} >= {best}"]) for b in others)
        sets.append(p.any_of([in_base, p.negated(p.any_of(ends))]))
    return sets


def _error_limit(p: Program, rule: Description, chances: Chances) -> list[str]:
    """An undecided row gets the fewest classes that hold 1 - error, and at least two."""
    q, base = chances.probabilities, chances.base_sets()
    ranks, before = _order(p, rule["classes"], q)
    is_open = "1 = 1"
    if rule["threshold"] is not None:
        least = p.number(rule["threshold"] - chances.tolerance)
        sure = (p.all_of([base[c], f"{k} = 1", f"{q[c]} >= {least}"]) for c, k in enumerate(ranks))
        is_sure = p.all_of([f"{p.count(base)} = 1", p.any_of(sure)])
        is_open = p.flag("undecided", "", p.negated(is_sure))
    aim, sets = p.number(1 - rule["error"] - 1e-12), []
    for c, rank in enumerate(ranks):
        is_needed = p.any_of([f"{rank} = 2", p.all_of([f"{before[c]} < {aim}", f"{q[c]} > 0"])])
        sets.append(p.any_of([base[c], f"{rank} = 1", p.all_of([is_open, is_needed])]))
    return sets


def _reached(p: Program, rule: Description, values: Sequence[str], tolerance: float) -> list[str]:
    return [
        "1 = 1" if least is None else f"{value} >= {p.number(least - tolerance)}"
        for value, least in zip(values, rule["thresholds"], strict=True)
    ]


def _coverage(p: Program, rule: Description, chances: Chances) -> list[str]:
    q, base = chances.probabilities, chances.base_sets()
    reached = _reached(p, rule, q, chances.tolerance)
    return [p.any_of([base[c], reached[c], _is_first(p, q, c)]) for c in range(len(q))]


def _miss_limit(p: Program, rule: Description, chances: Chances) -> list[str]:
    """A row that reaches no threshold gets the class that is nearest to its own, as a ratio."""
    names, thresholds, upper = rule["classes"], rule["thresholds"], chances.bounds()[1]
    reached = _reached(p, rule, upper, chances.tolerance)
    if not all(thresholds):  # some class is in every set
        return reached
    is_empty = p.flag("no threshold reached", "", p.negated(p.any_of(reached)))
    ratios = [
        p.let("share of threshold", name, f"{upper[c]} / {p.number(thresholds[c])}")
        for c, name in enumerate(names)
    ]
    return [
        p.any_of([own, p.all_of([is_empty, _is_first(p, ratios, c)])])
        for c, own in enumerate(reached)
    ]


class _Box:
    """The distributions within a row's bounds."""

    def __init__(self, p: Program, names: Sequence[str], chances: Chances) -> None:
        self._p, (self._lower, upper) = p, chances.bounds()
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


def _weighted(p: Program, weights: Floats, values: Sequence[str]) -> str:
    return added(f"{p.number(w)} * {x}" for w, x in zip(weights, values, strict=True) if w)


def _costs(p: Program, rule: Description, chances: Chances) -> list[str]:
    """a beats b if it is cheaper for every distribution within the bounds."""
    names, loss = rule["classes"], np.array(rule["costs"])
    box, tolerance, unbeaten = _Box(p, names, chances), chances.tolerance * loss.max(), []
    for b, name in enumerate(names):
        savings = (box.least_expectation(loss[b] - loss[a]) for a in range(len(names)) if a != b)
        beats = [p.where(f"{saving} > {p.number(tolerance)}", "1") for saving in savings]
        unbeaten.append(f"{p.total('answers cheaper than', name, beats)} = 0")
    if rule["undecided"] is None:
        return unbeaten
    never, worst, expected = p.number(2 * loss.max() + rule["undecided"] + 1), [], []
    for a, name in enumerate(names):
        upper_cost = f"0 - {box.least_expectation(-loss[a])}"
        worst.append(p.let("greatest cost", name, p.where(unbeaten[a], upper_cost, never)))
        cost = _weighted(p, loss[a], chances.probabilities)
        expected.append(p.let("cost if beaten", name, p.where(unbeaten[a], never, cost)))
    best = p.let("least greatest cost", "", p.least(worst))
    is_within = f"{best} <= {p.number(rule['undecided'] + tolerance)}"
    is_single = p.flag("one answer is unbeaten", "", f"{p.count(unbeaten)} = 1")
    is_best, sets = [f"{cost} <= {best} + {p.number(tolerance)}" for cost in worst], []
    for a in range(len(names)):
        decided = p.all_of([is_within, is_best[a], p.negated(p.any_of(is_best[:a]))])
        is_kept = p.any_of([unbeaten[a], p.all_of([is_single, _is_first(p, expected, a, "<")])])
        sets.append(p.any_of([decided, p.all_of([p.negated(is_within), is_kept])]))
    return sets


RULE_SETS: dict[str, Callable[[Program, Description, Chances], list[str]]] = {
    "utility": _utility,
    "error limit": _error_limit,
    "coverage": _coverage,
    "miss limit": _miss_limit,
    "costs": _costs,
}
