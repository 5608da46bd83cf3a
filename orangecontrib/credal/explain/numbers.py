"""Where along a numeric column a model's answer can change."""

from collections import defaultdict
from collections.abc import Iterable
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.transformation import Identity, Normalizer

from ..base.any_model import training_domain
from ..core.common.arrays import Floats
from ..data.cells import Cells
from ..data.cuts import farthest_alike
from ..data.matching.planner import Plan
from ..data.matching.sources import is_imputed
from ..data.matching.steps import Computed, Opaque, Read, Step, leaves
from ..data.words import number_text, text_of
from .editing import cell_of

#: A column that the model does not cut is tried at about this many values.
_GRID = 100
_DAY = 86400


class Stretch(NamedTuple):
    """An open interval, or one number if its ends are equal, and a value to try for it."""

    low: float
    high: float
    tried: float


def cuts_by_column(model: Model, domain: Domain) -> dict[str, list[float] | None]:
    """Return the cuts in each column's own units; None where the model uses more than intervals."""
    plan = Plan(domain, training_domain(model))
    cuts: dict[str, list[float]] = defaultdict(list)
    uncut: set[str] = set()
    for step in plan.steps(model.domain.attributes):
        if found := _cuts_of(step):
            cuts[found[0]] += found[1]
            continue
        for leaf in leaves(step):
            if isinstance(leaf, Opaque):
                return dict.fromkeys(v.name for v in domain.attributes)
            if leaf.own is not None:
                uncut.add(leaf.own.name)
    return {**cuts, **dict.fromkeys(uncut)}


def _cuts_of(step: Step) -> tuple[str, list[float]] | None:
    """Follow a discretised column back through the recipes that only fill, rename or scale."""
    if not isinstance(step, Computed) or type(step.wanted.compute_value) is not Discretizer:
        return None
    points, step = np.array(step.wanted.compute_value.points, dtype=float), step.sources[0]
    while isinstance(step, Computed):
        recipe = step.wanted.compute_value
        if type(recipe) is Normalizer and recipe.factor:
            points = points / recipe.factor + recipe.offset
        elif len(step.sources) > 1 or not (type(recipe) is Identity or is_imputed(step.wanted)):
            return None
        step = step.sources[0]
    return (step.own.name, points.tolist()) if isinstance(step, Read) else None


def stretches(variable: Variable, cuts: Iterable[float]) -> list[Stretch]:
    """Return the intervals and, between them, each cut as it is printed.

    Printing rounds a cut, so only trying the printed value tells on which side it falls.
    """
    cuts = sorted(set(cuts))
    shown = _as_printed(variable, cuts)
    found, ends = [], [-np.inf, *shown, np.inf]
    # The outer intervals are tried just past their cuts, as a rule doubts any far value.
    step = 1e-9 * (max(map(abs, cuts), default=0) or 1)
    for place, cut in enumerate(cuts):
        below = (cuts[place - 1] + cut) / 2 if place else _least_equal(variable, cut) - step
        found += [Stretch(ends[place], shown[place], below), Stretch(*[shown[place]] * 3)]
    return [*found, Stretch(ends[-2], np.inf, cuts[-1] + step)] if cuts else []


def _least_equal(variable: Variable, cut: float) -> float:
    return cut if variable.is_time else float(farthest_alike(np.array([cut]), -np.inf)[0])


def _as_printed(variable: Variable, cells: Iterable[float]) -> list[float]:
    if variable.is_time:
        return [cell_of(variable, text_of(variable, cell)) for cell in cells]
    return [float(number_text(cell)) for cell in cells]


def seen_values(variable: Variable, tables: Iterable[Cells]) -> Floats:
    """Return the distinct numbers that the column has in these tables."""
    columns = [table.numbers(variable) for table in tables if table.has(variable)]
    values = np.concatenate([[], *columns])
    return np.unique(values[np.isfinite(values)])


def grid(variable: Variable, seen: Floats) -> list[Stretch]:
    """Return the values that were seen or, if they are many, round ones across their range."""
    if len(seen) > _GRID:
        unit = max(_unit(variable, seen), 10.0 ** floor(log10(np.ptp(seen) / _GRID) + 0.5))
        steps = np.linspace(ceil(seen[0] / unit), floor(seen[-1] / unit), _GRID + 1)
        seen = np.unique(np.round(steps)) * unit
    shown = _as_printed(variable, seen.tolist())
    return [Stretch(x, x, x) for x in shown] if len(shown) > 1 else []


def _unit(variable: Variable, seen: Floats) -> float:
    """Return the smallest difference that the column shows. Orange gives a count decimals too."""
    if variable.is_time:
        return 1 if variable.have_time or not variable.have_date else _DAY
    most = min(variable.number_of_decimals, 12)
    return 10.0 ** -next((n for n in range(most) if (seen.round(n) == seen).all()), most)


def value_within(
    variable: Variable, first: Stretch, last: Stretch, now: float, seen: Floats
) -> float | None:
    """Return a value from `first` to `last` that a row can have, at the end nearest to `now`.

    That is one that was seen, or else a round one. None if no round one lies there.
    """
    low, high = first.low, last.high
    is_below = np.isfinite(high) and (now >= high or np.isinf(low))
    is_end = np.isin(seen, [x.low for x in (first, last) if x.low == x.high])
    if len(inside := seen[((low < seen) & (seen < high)) | is_end]):
        return float(inside[-1 if is_below else 0])
    if not is_below and np.isinf(low):
        return first.tried
    # A cut lies midway between two values, so twice the cuts show the column's unit too.
    ends = np.array([2 * x for x in (low, high) if np.isfinite(x)])
    unit = _unit(variable, np.append(seen, ends if len(seen) < 2 else []))
    nearest, away = (floor(high / unit), -1) if is_below else (ceil(low / unit), 1)
    for value in _as_printed(variable, [nearest * unit, (nearest + away) * unit]):
        if low < value < high or (value, value) in (first[:2], last[:2]):
            return value
    return None


def interval_text(variable: Variable, first: Stretch, last: Stretch) -> str:
    """Return "age < 40", "40 ≤ age < 55" or the like, for all from `first` to `last`."""
    name = variable.name
    low, high = (text_of(variable, x) if np.isfinite(x) else "" for x in (first.low, last.high))
    has_low, under = first.low == first.high, "≤" if last.low == last.high else "<"
    if first.low == last.high:
        return f"{name} = {low}"
    if np.isinf(first.low):
        return f"{name} = any value" if np.isinf(last.high) else f"{name} {under} {high}"
    if np.isinf(last.high):
        return f"{name} {'≥' if has_low else '>'} {low}"
    return f"{low} {'≤' if has_low else '<'} {name} {under} {high}"
