"""Each rule's set as formulas: a condition per class. They follow `deciding/rules`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.common.arrays import Floats
from ..deciding.rules import Utility
from .description import Description
from .program import Program, added

#: The low ends and the high ends, by class.
Ends = tuple[list[str], list[str]]


class Chances(NamedTuple):
    """What a rule works on, by the place of a class among its own. The calls add their steps."""

    probabilities: list[str]
    tolerance: float
    #: The conditions that the model itself keeps each class.
    base_sets: Callable[[], list[str]]
    bounds: Callable[[], Ends]
    #: How far each probability can move with the cells that are in doubt.
    span: Callable[[], Ends]


class Sets(NamedTuple):
    """A rule's conditions for a row with no cell in doubt, and for an open one."""

    closed: list[str]
    opened: list[str]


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


def _may_lead(p: Program, span: Ends, tolerance: float) -> tuple[str, list[str]]:
    """Return the greatest of the low ends, and the conditions that each class can reach it."""
    top = p.let("greatest low end", "", p.greatest(span[0]))
    return top, [f"{most} >= {top} - {p.number(tolerance)}" for most in span[1]]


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


def _open_utility(p: Program, rule: Description, chances: Chances) -> list[str]:
    base, span = chances.base_sets(), chances.span()
    top, may_lead = _may_lead(p, span, chances.tolerance)
    ratio = p.number(Utility(rule["u"]).least_ratio(len(base)))
    return [
        p.any_of([base[c], may_lead[c], f"{most} > {ratio} * {top}"])
        for c, most in enumerate(span[1])
    ]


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


def _open_error_limit(p: Program, rule: Description, chances: Chances) -> list[str]:
    """A class is out if two are surely ahead of it, and the rest hold at most the error."""
    base, (least, most), tolerance = chances.base_sets(), chances.span(), chances.tolerance
    top, may_lead = _may_lead(p, (least, most), tolerance)
    kept, is_undecided = [p.any_of(both) for both in zip(base, may_lead, strict=True)], "1 = 1"
    if rule["threshold"] is not None:
        is_sure = [f"{p.count(kept)} = 1", f"{top} >= {p.number(rule['threshold'] - tolerance)}"]
        is_undecided = p.flag("undecided if open", "", p.negated(p.all_of(is_sure)))
    if len(base) == 2:
        return [p.any_of([is_kept, is_undecided]) for is_kept in kept]
    sets = []
    for c, name in enumerate(rule["classes"]):
        others = (b for b in range(len(base)) if b != c)
        ahead = {b: f"{least[b]} > {most[c]} + {p.number(tolerance)}" for b in others}
        shares = (p.where(holds, "0", p.least([most[b], most[c]])) for b, holds in ahead.items())
        rest = p.let("probability from", name, added([most[c], *shares]))
        n_ahead = p.let("classes surely before", name, p.count(ahead.values()))
        is_needed = p.any_of([f"{n_ahead} < 2", f"{rest} > {p.number(rule['error'])}"])
        sets.append(p.any_of([kept[c], p.all_of([is_undecided, is_needed])]))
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


def _open_coverage(p: Program, rule: Description, chances: Chances) -> list[str]:
    span, tolerance = chances.span(), chances.tolerance
    reached, may_lead = _reached(p, rule, span[1], tolerance), _may_lead(p, span, tolerance)[1]
    return [p.any_of(each) for each in zip(chances.base_sets(), reached, may_lead, strict=True)]


def _miss_limit(p: Program, rule: Description, chances: Chances, may_be_open: bool) -> Sets:
    """A class with no limit is kept where it is the most probable.

    A row that keeps no class gets the one that is nearest to its threshold, as a ratio.
    """
    names, thresholds, tolerance = rule["classes"], rule["thresholds"], chances.tolerance
    limited = [c for c, has_none in enumerate(rule["unlimited"]) if not has_none]
    upper, are_all_limited = chances.bounds()[1], len(limited) == len(names)
    closed = _reached(p, rule, upper, tolerance)
    opened, may_lead = closed.copy(), ["1 = 1"] * len(names)
    if may_be_open and not are_all_limited:
        may_lead = _may_lead(p, chances.span(), tolerance)[1]
    for c in np.flatnonzero(rule["unlimited"]).tolist():
        closed[c], opened[c] = _is_first(p, chances.probabilities, c), may_lead[c]
    is_one_reached = (
        are_all_limited and len(names) == 2 and all(thresholds) and sum(thresholds) <= 1
    )
    if is_one_reached or not limited or not all(thresholds[c] for c in limited):
        return Sets(closed, opened if may_be_open else closed)

    def ratios(values: Sequence[str]) -> list[str]:
        return [
            p.let("share of threshold", names[c], f"{values[c]} / {p.number(thresholds[c])}")
            for c in limited
        ]

    def add_nearest(sets: list[str], if_empty: str, are_nearest: Sequence[str]) -> None:
        is_empty = p.flag("no threshold reached", "", if_empty)
        for c, is_nearest in zip(limited, are_nearest, strict=True):
            sets[c] = p.any_of([sets[c], p.all_of([is_empty, is_nearest])])

    highest = ratios(upper)
    are_first = [_is_first(p, highest, place) for place in range(len(limited))]
    add_nearest(closed, p.negated(p.any_of(closed)), are_first)
    if not may_be_open:
        return Sets(closed, closed)
    reached = _reached(p, rule, least := chances.span()[0], tolerance)
    is_sure, is_led = (p.any_of(each[c] for c in limited) for each in (reached, may_lead))
    may_be_nearest = _may_lead(p, (ratios(least), highest), tolerance)[1]
    add_nearest(opened, p.all_of([p.negated(is_sure), is_led]), may_be_nearest)
    return Sets(closed, opened)


class _Box:
    """The distributions within a row's bounds."""

    def __init__(self, p: Program, names: Sequence[str], ends: Ends) -> None:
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


def _weighted(p: Program, weights: Floats, values: Sequence[str]) -> str:
    return added(f"{p.number(w)} * {x}" for w, x in zip(weights, values, strict=True) if w)


def _costs(p: Program, rule: Description, chances: Chances, may_be_open: bool) -> Sets:
    """a beats b if it is cheaper for every distribution within the bounds."""
    names, loss = rule["classes"], np.array(rule["costs"])
    box, tolerance, unbeaten = _Box(p, names, chances.bounds()), chances.tolerance * loss.max(), []
    for b, name in enumerate(names):
        savings = (box.least_expectation(loss[b] - loss[a]) for a in range(len(names)) if a != b)
        beats = [p.where(f"{saving} > {p.number(tolerance)}", "1") for saving in savings]
        unbeaten.append(f"{p.total('answers cheaper than', name, beats)} = 0")
    if rule["undecided"] is None:
        return Sets(unbeaten, unbeaten)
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
    if not may_be_open:
        return Sets(sets, sets)
    may_be_next, opened = _may_be_next(p, names, loss, chances), []
    for a, name in enumerate(names):
        lowest = p.let("least cost", name, box.least_expectation(loss[a]))
        is_safe = p.all_of([is_within, unbeaten[a], f"{lowest} <= {best} + {p.number(tolerance)}"])
        is_kept = p.all_of([p.negated(is_within), p.any_of([unbeaten[a], may_be_next[a]])])
        opened.append(p.any_of([is_safe, is_kept]))
    return Sets(sets, opened)


def _may_be_next(p: Program, names: Sequence[str], loss: Floats, chances: Chances) -> list[str]:
    """Return the conditions that an answer is one of the two cheapest somewhere in the span."""
    if len(names) == 2:
        return ["1 = 1"] * 2
    box, tolerance = _Box(p, names, chances.span()), p.number(chances.tolerance * loss.max())
    lowest, highest = [], []
    for name, costs in zip(names, loss, strict=True):
        lowest.append(p.let("least cost in the span", name, box.least_expectation(costs)))
        most = f"{tolerance} - {box.least_expectation(-costs)}"
        highest.append(p.let("greatest cost in the span", name, most))
    return [f"{p.count(f'{most} < {least}' for most in highest)} < 2" for least in lowest]


#: The rules that go by the probabilities: their sets for closed rows, and for open ones.
_BY_PROBABILITIES = {
    "utility": (_utility, _open_utility),
    "error limit": (_error_limit, _open_error_limit),
    "coverage": (_coverage, _open_coverage),
}
_BY_BOUNDS = {"miss limit": _miss_limit, "costs": _costs}


def rule_sets(p: Program, rule: Description, chances: Chances, is_open: str) -> list[str]:
    """`is_open` is the condition that a row has a cell in doubt, or "" if none can."""
    if rule["kind"] in _BY_BOUNDS:
        closed, opened = _BY_BOUNDS[rule["kind"]](p, rule, chances, bool(is_open))
    else:
        of_closed, of_open = _BY_PROBABILITIES[rule["kind"]]
        # With two classes both come down to the same cut-offs, as a closed row's span is a point.
        if not is_open or len(rule["classes"]) == 2:
            return (of_open if is_open else of_closed)(p, rule, chances)
        closed, opened = of_closed(p, rule, chances), of_open(p, rule, chances)
    if closed == opened:
        return closed
    return [
        p.any_of([p.all_of([is_open, if_open]), p.all_of([p.negated(is_open), if_closed])])
        for if_closed, if_open in zip(closed, opened, strict=True)
    ]
