"""The formulas from a row's cells to its scores, and to how far each class leads each other."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from ..core.common.arrays import Floats
from .description import Description
from .doubts import AxisCases, Case, least_options
from .program import DROPPED, GAP, KNOWN, UNREADABLE, Program
from .summary import doubts_blank, is_only_required

Pair = tuple[int, int]
#: A spreadsheet nests at most 64 functions.
_MOST_CASES = 50
#: About how many steps a database has room for at once, beside those that read the cells.
_ROOM = 1400


class Cell(NamedTuple):
    """One feature's cell. `value` is a number, or a category's slot."""

    state: str
    value: str = ""
    #: The number before a special value or a jump is found in it, and its sign as in `Reading`.
    unrounded: str = ""
    sign: str = ""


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
    name = feature["column"]
    if feature["type"] != "category":
        if is_only_required(feature):
            return Cell(p.read_presence(name))
        state, number, sign = p.read_number(feature)
        if sign:
            number = p.let("limit", name, _inclusive(p, number, sign))
        return Cell(state, _restored(p, feature, number), number, sign)
    code = p.read_category(feature)
    gap = len(feature["values"]) + len(feature["hidden_values"]) + 1
    states = [(f"{code} = 0", str(UNREADABLE))]
    states += [(f"{code} > {gap}", str(DROPPED))] * bool(feature["gap_values"])
    slot = p.choose([(holds, str(gap)) for holds, _ in states], code)
    state = p.choose([*states, (f"{code} = {gap}", str(GAP))], str(KNOWN))
    return Cell(p.let("state", name, state), p.let("slot", name, slot))


def _inclusive(p: Program, x: str, sign: str) -> str:
    """Move the limit of > or < to the next four-byte float, as the library does."""

    def short(number: str) -> str:
        """Veltkamp's splitting rounds to 24 bits with no cast."""
        scaled = f"{number} * {p.number(2**29 + 1)}"
        return f"({scaled} - ({scaled} - {number}))"

    # The sign is ±2, so this moves by 0.625 to 1.25 steps, which rounds to one.
    moved = f"{short(x)} * (1 + {sign} * SIGN({x}) * {p.number(1.25 * 2**-25)})"
    cases = [
        (p.any_of([f"ABS({sign}) < 2", f"ABS({x}) > {p.number(1e290)}"]), x),
        (f"{x} = 0", f"{sign} * {p.number(2**-150)}"),
    ]
    return p.choose(cases, short(moved))


def _restored(p: Program, feature: Description, x: str) -> str:
    """Find a special value or a jump again in a number that has been through a four-byte float."""
    cases = [(p.is_within(x, span), p.number(span["number"])) for span in feature["rounded"]]
    for start in range(0, len(cases), _MOST_CASES):
        x = p.let("number", feature["column"], p.choose(cases[start : start + _MOST_CASES], x))
    return x


def doubts_of(feature: Description, cell: Cell) -> list[str]:
    """Return the conditions that put a cell in doubt."""
    blank = [f"{cell.state} <> {KNOWN}"] * doubts_blank(feature)
    return blank + [f"{cell.sign} <> 0"] * bool(cell.sign and feature["used"])


def _tables(line: Description, key: str) -> Floats:
    """Of two classes only the lead and its variance matter, so the second carries both."""
    tables = np.array(line[key], dtype=float)
    if tables.shape[-1] == 2:
        tables[..., 1] += -tables[..., 0] if key == "points" else tables[..., 0]
        tables[..., 0] = 0
    return tables


class _LineFormulas:
    """One line, with the steps that say where a row falls on it."""

    def __init__(
        self, p: Program, line: Description, features: list[Description], cells: Sequence[Cell]
    ) -> None:
        own = [(axis, features[axis["feature"]], cells[axis["feature"]]) for axis in line["axes"]]
        self._p, self.name = p, " × ".join(feature["column"] for _, feature, _ in own)
        self._axes, self._sags = own, _tables(line, "sags") if "sags" in line else None
        self.tables = {"points": _tables(line, "points"), "variance": _tables(line, "variances")}
        self._places = [place_of(p, axis, feature["column"], cell) for axis, feature, cell in own]
        self._sizes = self.tables["points"].shape[:-1]
        self._slot = self._joined("slot", [place.slot for place in self._places], self._sizes[-1])
        self.may_be_doubted = any(doubts_of(feature, cell) for _, feature, cell in own)
        if self.may_be_doubted:
            steps, self._cases = zip(*map(self._cases_of, range(len(own))), strict=True)
            self._case = self._joined("case", steps, len(self._cases[-1]))

    def _joined(self, kind: str, places: Sequence[str], width: int) -> str:
        if len(places) == 1:
            return places[0]
        return self._p.let(kind, self.name, f"({places[0]} - 1) * {width} + {places[1]}")

    def _cases_of(self, k: int) -> tuple[str, list[Case]]:
        """Return the step that says which case an axis is in, and the cases."""
        p, (axis, feature, cell), slot = self._p, self._axes[k], self._places[k].slot
        kinds, is_pair, choices = AxisCases(axis, self._sizes[k]), len(self._axes) == 2, []
        # A known cell's slot matters only beside another cell that is in doubt.
        cases = [kinds.known(each) for each in range(self._sizes[k] if is_pair else 1)]
        if doubts_blank(feature):
            cases.append(kinds.blank(feature["blank"]))
            choices.append((f"{cell.state} <> {KNOWN}", str(len(cases))))
        if cell.sign:
            passed = passed_step(p, axis, feature["column"], cell.value, slot)
            for side in "><":
                choices.append((f"{cell.sign} {side} 0", f"{len(cases)} + {passed}"))
                cases += kinds.one_sided(is_above=side == ">")
        known = slot if is_pair else "1"
        step = p.let("case", feature["column"], p.choose(choices, known)) if choices else known
        return step, cases

    def terms(self, kind: str, c: int, name: str) -> Iterator[str]:
        """Read a class's points or variance: straight between knots, along each axis."""
        parts = [("", "", self.tables[kind][..., c])]
        for axis, place in enumerate(self._places):
            if place.share:
                parts += [
                    (f"{factor}{place.share} * ", f"step of {steps}", place.steps(values, axis))
                    for factor, steps, values in parts
                ]
        for factor, steps, values in parts:
            if values.any():
                title = f"{self.name}: {steps}{kind} of {name}"
                yield factor + self._p.lookup(title, values.ravel(), self._slot)

    def sag(self, c: int, name: str) -> Iterator[str]:
        """The variance at the limit of a number such as >20 is taken with no sag."""
        p, share, sign = self._p, self._places[0].share, self._axes[0][2].sign
        if self._sags is not None and share and self._sags[..., c].any():
            sag = p.lookup(f"{self.name}: sag of {name}", self._sags[..., c], self._slot)
            term = f"{share} * ({share} - 1) * {sag}"
            yield p.where(f"{sign} = 0", term) if sign else term

    def worst(
        self, kind: str, own: Sequence[str], pairs: Sequence[Pair], names: Sequence[str]
    ) -> Iterator[str]:
        """Yield each pair's least lead or greatest variance. `own` is the cells', by class."""
        is_lead, tables, shares = (
            kind == "points",
            self.tables[kind],
            [x.share for x in self._places],
        )
        first, second = (tables[..., list(classes)] for classes in zip(*pairs, strict=True))
        contrasts = first - second if is_lead else -first - second
        options = least_options(contrasts, self._cases, [bool(share) for share in shares])
        by_axis = (["", f"{share} * "] if share else [""] for share in shares)
        factors = ["".join(parts) for parts in product(*by_axis)]
        for (a, b), cases in zip(pairs, options, strict=True):
            if not is_lead:
                cases = [rivals._replace(weights=-rivals.weights) for rivals in cases]
            about = f"{self.name}: {kind} of {names[a]} against {names[b]}, at worst"
            contrast = _contrast(own[a], own[b], is_lead)
            yield self._p.worst(about, contrast, cases, self._case, factors, is_least=is_lead)


def _contrast(first: str, second: str, is_lead: bool) -> str:
    if second == "0" or (first == "0" and not is_lead):
        return first if second == "0" else second
    return f"({first} {'-' if is_lead else '+'} {second})"


def passed_step(p: Program, axis: Description, name: str, x: str, slot: str) -> str:
    """Return the place of a limit's case among those of `Cases.one_sided`."""
    if not len(special := np.array(axis["special"])):
        return slot
    reached = p.count_reached(f"{name}, special too", np.sort([*axis["knots"][1:], *special]), x)
    ahead = p.count_reached(f"{name}, special and negated", np.sort(-special), f"(0 - {x})")
    return p.let("passed", name, f"{1 + len(special)} + {reached} - {ahead}")


def place_of(
    p: Program, axis: Description, name: str, cell: Cell, with_share: bool = True
) -> Place:
    if "knots" not in axis:
        return Place(cell.value)
    knots, special, x = np.array(axis["knots"]), axis["special"], cell.value
    size = len(knots) + len(special) + 1
    cases = [(f"{cell.state} <> {KNOWN}", str(size))]
    cases += [(f"{x} = {p.number(v)}", str(len(knots) + 1 + k)) for k, v in enumerate(special)]
    on_curve = f"1 + {p.count_reached(name, knots[1:], x)}" if len(knots) > 1 else "1"
    slot = p.let("slot", name, p.choose(cases, on_curve))
    if len(set(knots)) == 1 or not with_share:
        return Place(slot)
    # Off the curve, and beyond its ends, the share is 0.
    widths = np.diff(knots)
    start = p.lookup(f"{name}: knot", knots[:-1], slot)
    width = p.lookup(f"{name}: way to the next knot", np.where(widths > 0, widths, 1), slot)
    is_inside = p.all_of([f"{slot} < {len(knots)}", f"{x} > {p.number(knots[0])}"])
    share = p.let("share", name, p.where(is_inside, f"({x} - {start}) / {width}"))
    return Place(slot, share, len(knots))


class Scores(NamedTuple):
    """Classes go by their place in `scored_classes`."""

    scores: list[str]
    #: For (a, b): d, the least that a leads b by, and d - z·σ.
    leads: dict[Pair, str]
    least_leads: dict[Pair, str]


def score(p: Program, model: Description, cells: Sequence[Cell]) -> Scores:
    lines = [_LineFormulas(p, line, model["features"], cells) for line in model["lines"]]
    names, classes = model["scored_classes"], range(len(model["scored_classes"]))
    doubted = [line for line in lines if line.may_be_doubted]
    # These sums are of all that no doubt can change.
    scores, spreads = [], []
    for c, name in enumerate(names):
        points, spread = (
            [p.number(_tables(model["intercept"], key)[c])] for key in ("points", "variances")
        )
        for line in lines:
            spread += line.sag(c, name)
            if not line.may_be_doubted:
                points += line.terms("points", c, name)
                spread += line.terms("variance", c, name)
        scores.append(p.total("score", name, points))
        spreads.append(p.total("variance", name, spread))
    leads = {(a, b): f"{scores[a]} - {scores[b]}" for a, b in permutations(classes, 2)}
    variances = {(a, b): f"{spreads[a]} + {spreads[b]}" for a, b in combinations(classes, 2)}
    at_once = max((_ROOM - len(leads) - len(variances)) // (4 * len(names)), 1)
    for start in range(0, len(doubted), at_once):
        if start:
            p.wait()
        some = doubted[start : start + at_once]
        own_points, leads = _with_worst(p, "points", some, names, leads)
        variances = _with_worst(p, "variance", some, names, variances)[1]
        scores = [
            p.total("score", name, [scores[c], *terms]) if terms else scores[c]
            for c, name in enumerate(names)
            for terms in [[own[c] for own in own_points if own[c] != "0"]]
        ]
    z = p.number(np.sqrt(2 * np.log(1 / model["alpha"])))
    least_leads = {
        (a, b): f"{lead} - {z} * SQRT(ABS({variances[min(a, b), max(a, b)]}))"
        for (a, b), lead in leads.items()
    }
    return Scores(scores, leads, least_leads)


def feature_points(p: Program, model: Description, cells: Sequence[Cell]) -> list[list[str]]:
    """Return each feature's points by scored class. A pair gives half to each of its features."""
    names = model["scored_classes"]
    terms: list[list[list[str]]] = [[["0"] for _ in names] for _ in model["features"]]
    for line in model["lines"]:
        formulas, share = _LineFormulas(p, line, model["features"], cells), 1 / len(line["axes"])
        for axis, (c, name) in product(line["axes"], enumerate(names)):
            parts = formulas.terms("points", c, name)
            terms[axis["feature"]][c] += (f"{p.number(share)} * {part}" for part in parts)
    return [[" + ".join(of_class) for of_class in of_feature] for of_feature in terms]


def _with_worst(
    p: Program,
    kind: str,
    lines: Sequence[_LineFormulas],
    names: Sequence[str],
    sums: dict[Pair, str],
) -> tuple[list[list[str]], dict[Pair, str]]:
    """Return each line's own value by class, and the sums with its worst added."""
    own_values, terms = [], [list(sums.values())]
    for line in lines:
        own = [
            p.let(kind, f"{line.name}, for {name}", formula) if formula else "0"
            for c, name in enumerate(names)
            for formula in [" + ".join(line.terms(kind, c, name))]
        ]
        own_values.append(own)
        terms.append(list(line.worst(kind, own, list(sums), names)) if sums else [])
    title = "lead" if kind == "points" else kind
    return own_values, {
        (a, b): p.total(title, f"{names[a]} against {names[b]}", of_pair)
        for (a, b), of_pair in zip(sums, zip(*terms, strict=True), strict=True)
    }
