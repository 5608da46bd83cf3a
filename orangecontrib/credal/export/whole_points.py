"""The formulas of a model of whole points. They add and compare whole numbers, as a pencil does."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from ..deciding.point_reasons import REASON_TITLES
from ..deciding.rules.formulas import Ends
from .description import Description
from .doubts import AxisCases
from .program import KNOWN, Program, TotalSteps
from .scoring import Cell, passed_step, place_of
from .summary import doubts_blank, reason_of, risk_class


class _LinePoints(NamedTuple):
    #: With a blank's own points, and those at the limit of a number such as >20.
    plain: str
    lowest: str
    highest: str


def add_up(p: Program, model: Description, cells: Sequence[Cell]) -> TotalSteps:
    whole = model["whole_points"]
    lines = [_line_points(p, model, j, cells[j]) for j in range(len(whole["lines"]))]
    total, lowest, highest = (
        p.total(kind, "", [f"({whole['constant']})", *(line[k] for line in lines)])
        for k, kind in enumerate(["total", "lowest total", "highest total"])
    )
    ends = [(line.lowest, line.highest) for line in lines]
    return TotalSteps(total, lowest, highest, _reasons(p, model, lines), ends)


def _line_points(p: Program, model: Description, j: int, cell: Cell) -> _LinePoints:
    feature, line = model["features"][j], model["whole_points"]["lines"][j]
    name, (axis,), points = feature["column"], model["lines"][j]["axes"], np.array(line["points"])
    slot = place_of(p, axis, name, cell, with_share=False).slot
    plain = p.let("points", name, p.lookup(f"{name}: points", points, slot))
    passed = cell.sign and passed_step(p, axis, name, cell.value, slot)
    ends = []
    for kind, extreme, of_blank in zip(
        ("lowest", "highest"), (min, max), line["blank"], strict=True
    ):
        cases = [(f"{cell.state} <> {KNOWN}", str(of_blank))] * doubts_blank(feature)
        for side in "><" * bool(cell.sign):
            limits = AxisCases(axis, len(points)).one_sided(is_above=side == ">")
            values = [extreme(case.read(points)[:, 0]) for case in limits]
            about = f"{name}: {kind} points {'above' if side == '>' else 'below'} a limit"
            cases.append((f"{cell.sign} {side} 0", p.lookup(about, np.round(values), passed)))
        ends.append(p.let(f"{kind} points", name, p.choose(cases, plain)) if cases else plain)
    return _LinePoints(plain, *ends)


def _reasons(p: Program, model: Description, lines: Sequence[_LinePoints]) -> list[str]:
    """As `totals_and_reasons` defines them."""
    whole, features = model["whole_points"], model["features"][: len(lines)]
    costs, ranks = [], []
    for feature, line, described in zip(features, lines, whole["lines"], strict=True):
        bands = described["points"][:-1]
        if risk_class(model) == whole["toward"]:
            costs.append(p.let("cost", feature["column"], f"{line.lowest} - {min(bands)}"))
        else:
            costs.append(p.let("cost", feature["column"], f"{max(bands)} - {line.highest}"))
    for j, (feature, cost) in enumerate(zip(features, costs, strict=True)):
        ahead = (f"{x} {'>=' if k < j else '>'} {cost}" for k, x in enumerate(costs) if k != j)
        ranks.append(
            p.let("rank", feature["column"], p.where(f"{cost} > 0", f"1 + {p.count(ahead)}"))
        )
    nothing, texts = p.text(""), [p.text(reason_of(model, feature)) for feature in features]
    reasons = []
    for place in range(1, len(REASON_TITLES) + 1):
        both = zip(ranks, texts, strict=True)
        pieces = [p.where(f"{rank} = {place}", text, nothing) for rank, text in both]
        reasons.append(p.total("reason", str(place), [nothing, *pieces], p.JOIN))
    return reasons


def probabilities_at(p: Program, model: Description, kind: str, totals: Sequence[str]) -> list[str]:
    """Return them by scored class. Of the `totals`, the first is for the class `toward`."""
    whole, steps = model["whole_points"], {}
    for name, total, sign in zip((whole["toward"], whole["other"]), totals, (-1, 1), strict=True):
        slope, start = sign * log(2) / whole["doubling"], sign * whole["log_odds"]
        against = f"{p.number(start)} + {p.number(slope)} * ({total} - ({whole['constant']}))"
        steps[name] = p.let(kind, name, f"{p.number(1)} / ({p.number(1)} + {p.exp(against)})")
    return [steps[name] for name in model["scored_classes"]]


def span_of(p: Program, model: Description, totals: TotalSteps) -> Ends:
    return (
        probabilities_at(p, model, "least probability", [totals.lowest, totals.highest]),
        probabilities_at(p, model, "greatest probability", [totals.highest, totals.lowest]),
    )


def kept_by_cut_offs(p: Program, model: Description, totals: TotalSteps) -> list[str]:
    """A class stays if the row's totals reach any whose answer holds it."""
    return [
        p.any_of(
            p.all_of(
                [f"{totals.highest} >= ({x['lowest']})", f"{totals.lowest} <= ({x['highest']})"]
            )
            for x in model["whole_points"]["answers"]
            if name in x["classes"]
        )
        for name in model["scored_classes"]
    ]
