"""The formulas from a row's cells to its scores, and to how far each class leads each other."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from ..core.common.arrays import Floats
from .description import Description
from .program import GAP, KNOWN, UNREADABLE, Program

Pair = tuple[int, int]
#: A spreadsheet nests at most 64 functions.
_MOST_CASES = 50


class Cell(NamedTuple):
    """One feature's cell. `value` is a number, or a category's slot."""

    state: str
    value: str


class Place(NamedTuple):
    """A cell lies `share` of the way from `slot` to the next. Only a curve has shares."""

    slot: str
    share: str = ""
    n_knots: int = 0

    def steps(self, table: Floats, axis: int = 0) -> Floats:
        """Return how much the table changes from each knot to the next; 0 at the other slots."""
        steps = np.zeros_like(table)
        if self.share:
            along = np.moveaxis(table, axis, 0)[: self.n_knots]
            np.moveaxis(steps, axis, 0)[: self.n_knots - 1] = np.diff(along, axis=0)
        return steps


def read_cell(p: Program, feature: Description) -> Cell:
    if feature["type"] != "category":
        state, number = p.read_number(feature)
        return Cell(state, _restored(p, feature, number))
    code, gap = p.read_category(feature), str(len(feature["values"]) + 1)
    states = [(f"{code} = 0", str(UNREADABLE)), (f"{code} = {gap}", str(GAP))]
    return Cell(
        p.let("state", feature["column"], p.choose(states, str(KNOWN))),
        p.let("slot", feature["column"], p.where(f"{code} = 0", gap, code)),
    )


def _restored(p: Program, feature: Description, x: str) -> str:
    """Find a special value or a jump again in a number that has been through a four-byte float."""
    cases = [
        (
            p.all_of([f"{x} >= {p.number(span['from'])}", f"{x} <= {p.number(span['to'])}"]),
            p.number(span["number"]),
        )
        for span in feature["rounded"]
    ]
    for start in range(0, len(cases), _MOST_CASES):
        x = p.let("number", feature["column"], p.choose(cases[start : start + _MOST_CASES], x))
    return x


class _Line:
    """One line, with the steps that say where a row falls on it."""

    def __init__(
        self, p: Program, line: Description, features: list[Description], cells: Sequence[Cell]
    ) -> None:
        own = [(axis, features[axis["feature"]], cells[axis["feature"]]) for axis in line["axes"]]
        self._p, self.name = p, " × ".join(feature["column"] for _, feature, _ in own)
        self.points, self.variances = np.array(line["points"]), np.array(line["variances"])
        self.sags = np.array(line["sags"]) if "sags" in line else np.zeros_like(self.points)
        self._places = [_place(p, axis, feature["column"], cell) for axis, feature, cell in own]
        #: For each axis, the condition that its gap may hide any value; "" if it never does.
        self._hidden = [f"{cell.state} <> {KNOWN}" if f["non_mar"] else "" for _, f, cell in own]
        self._slot = self._places[0].slot
        if len(own) == 2:
            formula = f"({self._slot} - 1) * {self.points.shape[1]} + {self._places[1].slot}"
            self._slot = p.let("slot", self.name, formula)

    def terms(self, about: str, table: Floats, sags: Floats | None = None) -> Iterator[str]:
        """Read a table of the slots: straight between knots, along each axis."""
        parts = [("", "", table)]
        for axis, place in enumerate(self._places):
            if place.share:
                parts += [
                    (f"{factor}{place.share} * ", f"step of {kind}", place.steps(values, axis))
                    for factor, kind, values in parts
                ]
        if sags is not None and (share := self._places[0].share):
            parts.append((f"{share} * ({share} - 1) * ", "sag of ", sags))
        for factor, kind, values in parts:
            if values.any():
                title = f"{self.name}: {kind}{about}"
                yield factor + self._p.lookup(title, values.ravel(), self._slot)

    def worst(self, about: str, table: Floats, sign: int) -> Iterator[str]:
        """Say what nonMAR gaps add, if each takes the slot with the least `sign` × table."""
        p, hidden, cases = self._p, self._hidden, []
        if all(hidden):
            extreme = sign * (sign * table).min()
            cases.append((p.all_of(hidden), p.number(extreme - table.flat[-1])))
        for axis in range(2) if len(hidden) == 2 else ():
            if hidden[axis]:
                along = np.moveaxis(table, axis, 0)
                title = f"{self.name}: {about}, at worst"
                worst = _worst_along(p, title, along - along[-1], self._places[1 - axis], sign)
                cases.append((hidden[axis], worst))
        if cases:
            yield p.choose(cases, "0")


def _place(p: Program, axis: Description, name: str, cell: Cell) -> Place:
    if "knots" not in axis:
        return Place(cell.value)
    knots, special, x = np.array(axis["knots"]), axis["special"], cell.value
    size = len(knots) + len(special) + 1
    cases = [(f"{cell.state} <> {KNOWN}", str(size))]
    cases += [(f"{x} = {p.number(v)}", str(len(knots) + 1 + k)) for k, v in enumerate(special)]
    on_curve = f"1 + {p.count_reached(name, knots[1:], x)}" if len(knots) > 1 else "1"
    slot = p.let("slot", name, p.choose(cases, on_curve))
    if len(set(knots)) == 1:
        return Place(slot)
    # Off the curve, and beyond its ends, the share is 0.
    widths = np.diff(knots)
    start = p.lookup(f"{name}: knot", knots[:-1], slot)
    width = p.lookup(f"{name}: way to the next knot", np.where(widths > 0, widths, 1), slot)
    is_inside = p.all_of([f"{slot} < {len(knots)}", f"{x} > {p.number(knots[0])}"])
    share = p.let("share", name, p.where(is_inside, f"({x} - {start}) / {width}"))
    return Place(slot, share, len(knots))


def _worst_along(p: Program, about: str, table: Floats, known: Place, sign: int) -> str:
    """Take the extreme over the rows of hidden slots × known slots, at the known place.

    Between two knots each row is a straight line, and only those that no other is worse than at
    both ends can be the worst.
    """
    steps, rivals = known.steps(table, 1), []
    for starts, ends in zip(sign * table.T, sign * (table + steps).T, strict=True):
        order = np.lexsort((ends, starts))
        is_new_low = ends[order] < np.minimum.accumulate(np.append(np.inf, ends[order]))[:-1]
        rivals.append(order[is_new_low])
    every, formulas = np.arange(table.shape[1]), []
    for turn in range(max(map(len, rivals))):
        chosen = [own[min(turn, len(own) - 1)] for own in rivals], every
        formula = p.lookup(about, table[chosen], known.slot)
        if steps[chosen].any():
            formula += f" + {known.share} * {p.lookup(f'{about}, step', steps[chosen], known.slot)}"
        formulas.append(formula)
    return p.least(formulas) if sign > 0 else p.greatest(formulas)


class Scores(NamedTuple):
    """Classes go by their place in `scored_classes`."""

    scores: list[str]
    #: For (a, b): d, the least that a leads b by, and d - z·σ.
    leads: dict[Pair, str]
    least_leads: dict[Pair, str]


def score(p: Program, model: Description, cells: Sequence[Cell]) -> Scores:
    lines = [_Line(p, line, model["features"], cells) for line in model["lines"]]
    names, intercept, scores, variances = model["scored_classes"], model["intercept"], [], []
    for c, name in enumerate(names):
        points, spread = [p.number(intercept["points"][c])], [p.number(intercept["variances"][c])]
        for line in lines:
            points += line.terms(f"points of {name}", line.points[..., c])
            spread += line.terms(f"variance of {name}", line.variances[..., c], line.sags[..., c])
        scores.append(p.total("score", name, points))
        variances.append(p.total("variance", name, spread))
    z, margins, leads, least_leads = np.sqrt(2 * np.log(1 / model["alpha"])), {}, {}, {}
    for a, b in combinations(range(len(names)), 2):
        about, terms = f"{names[a]} against {names[b]}", [variances[a], variances[b]]
        for line in lines:
            table = line.variances[..., a] + line.variances[..., b]
            terms += line.worst(f"variance of {about}", table, -1)
        both = p.total("variance", about, terms) if terms[2:] else " + ".join(terms)
        margins[a, b] = margins[b, a] = f"{p.number(z)} * SQRT(ABS({both}))"
    for a, b in permutations(range(len(names)), 2):
        about, terms = f"{names[a]} against {names[b]}", [f"{scores[a]} - {scores[b]}"]
        for line in lines:
            terms += line.worst(f"points of {about}", line.points[..., a] - line.points[..., b], 1)
        leads[a, b] = p.total("lead", about, terms) if terms[1:] else terms[0]
        least_leads[a, b] = f"{leads[a, b]} - {margins[a, b]}"
    return Scores(scores, leads, least_leads)
