"""Writes a model as a card to print, from which a person can score a row by hand."""

from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from ..base.pages import render
from ..core.additive.classifier import reach
from ..data.words import amount, percent, quoted
from ..deciding.rules.card import DECIMALS, Card, Scale, figure
from .card_tables import (
    AVERAGE,
    BLANK_NOTES,
    EXACT_ONLY,
    Grid,
    columns_of,
    is_two_class,
    line_tables,
)
from .description import Description, rule_of
from .summary import (
    can_be_open,
    doubts_unfamiliar,
    facts,
    has_declared_range,
    is_checked,
    is_required,
    title_of,
)

#: More would be a book.
MOST_NUMBERS = 200_000


class _Step(NamedTuple):
    title: str
    #: Empty ones are left out.
    sentences: Sequence[str]
    lines: Sequence[str] = ()
    grid: Grid | None = None


def card_html(model: Description) -> str:
    with_variance = _needs_variance(model)
    size = sum(np.size(line["points"]) for line in model["lines"]) * (1 + with_variance)
    if size > MOST_NUMBERS:
        raise ValueError(
            f"The card would have {size:,} numbers, and the limit is {MOST_NUMBERS:,}. Limit the "
            "model's features, or export it as .json."
        )
    # In em, with room for a wide font: what sticks out of the last column is not printed.
    width = 13 + 6 * with_variance if is_two_class(model) else 8 + 6 * len(model["scored_classes"])
    return render(
        "card.html",
        name=title_of(model),
        facts=facts(model),
        by_class=_by_class(model),
        steps=list(_steps(model, with_variance)),
        decimals=DECIMALS,
        column_width=width,
        grids=[grid for line in model["lines"] for grid in line_tables(model, line, with_variance)],
    )


def _by_class(model: Description) -> Grid | None:
    if not (counts := model["assessment"] and model["assessment"]["by_class"]):
        return None
    kinds = "rows", "right", "undecided", "missed"
    rows = ([line["class"], *(amount(line[kind]) for kind in kinds)] for line in counts)
    return Grid([["true class", "tested rows", "decided rightly", *kinds[2:]], *rows])


def _uses_bounds(model: Description) -> bool:
    return bool(model["rule"]) and rule_of(model)[0].NEEDS_BOUNDS


def _greatest_margin(model: Description) -> float:
    """Return a number that no row's z·σ exceeds."""
    n_classes = len(model["scored_classes"])
    tables = [
        np.reshape(x["variances"], (-1, n_classes)) for x in (model["intercept"], *model["lines"])
    ]
    most = sum(np.sort(table, axis=1)[:, -2:].sum(axis=1).max() for table in tables)
    return float(reach(model["alpha"]) * np.sqrt(most))


def _needs_variance(model: Description) -> bool:
    """The lead that a decided row needs anyway may be more than any row's margin."""
    if model["rule"] and not rule_of(model)[0].HEEDS_BASE:
        return False
    lead = 0 if _uses_bounds(model) else log(model["odds"])
    if lead and model["rule"] and is_two_class(model):
        rule, thresholds = rule_of(model)
        below, above = _scale(model).cut_offs(rule.sure_from(thresholds))
        lead = max(lead, min(above, -below))
    return _greatest_margin(model) > lead


def _scale(model: Description) -> Scale:
    if not model["rule"] or not is_two_class(model):
        return Scale()
    calibration = model["rule"]["calibration"]
    return Scale(
        low=calibration["floor"] * calibration["shares"][1],
        span=1 - calibration["floor"],
        slope=calibration["temperature"],
        shift=calibration["offsets"][1] - calibration["offsets"][0],
    )


def _answer(model: Description, with_variance: bool) -> _Step:
    classes = model["rule"]["classes"] if model["rule"] else model["scored_classes"]
    card = Card(classes, _scale(model), model["odds"], with_variance, can_be_open(model))
    if not model["rule"]:
        return _Step("Answer", [], card.by_cut_offs() if is_two_class(model) else card.among_many())
    rule, thresholds = rule_of(model)
    if is_two_class(model):
        return _Step("Answer", [], rule.two_class_steps(card, thresholds))
    grid = Grid(rows) if (rows := rule.card_table(classes)) else None
    steps = rule.many_class_steps(card, thresholds)
    if order := model["rule"]["order"]:
        steps.append(
            f"The classes rise in the order {quoted(order, len(order))}. An undecided row's answer "
            "is the range from the lowest class that is kept to the highest."
        )
    return _Step("Answer", [], steps, grid)


def _step(title: str, *sentences: str, grid: Grid | None = None) -> _Step:
    return _Step(title, sentences, grid=grid)


def _steps(model: Description, with_variance: bool) -> Iterable[_Step]:
    is_two, may_be_open = is_two_class(model), can_be_open(model)
    ends = [""] if is_two else [f" for '{name}'" for name in model["scored_classes"]]
    points, *variances = (
        ", ".join(
            figure(float(column.values)) + end for column, end in zip(kind, ends, strict=True)
        )
        for kind in columns_of(model, model["intercept"], with_variance)
    )
    favour = f" Points above 0 speak for '{model['scored_classes'][-1]}'." if is_two else ""
    if is_checked(model):
        effect = _DOUBTED if doubts_unfamiliar(model) else _NOT_DOUBTED
        yield _step("Check", _ON_UNFAMILIAR, *_further_checks(model), effect)
    yield _step(
        "Total",
        f"Start with {points}, and add the row's points from every table below.",
        f"The sum is {'T' if is_two else 'the total T of that class'}.{favour}",
        _ON_NUMBERS * any("knots" in line["axes"][0] for line in model["lines"]),
        _ON_LIMITS * any(f["used"] and f["one_sided"] for f in model["features"]),
        "An empty cell, or a value that is not listed, is a blank and takes the line (blank).",
        _ON_GRIDS * any(len(line["axes"]) == 2 for line in model["lines"]),
    )
    yield _probability(model)
    if with_variance:
        yield _step(
            "Variance",
            f"Start with {variances[0]}, and add the variances in the same way.",
            f"The sum is {'V' if is_two else 'the V of that class'}.",
            _ON_DIPS * any("sags" in line for line in model["lines"]),
        )
    if may_be_open:
        yield _step("Doubt", *_on_doubt(model, with_variance))
    if with_variance or may_be_open or not is_two:
        yield _step("Range", *(_range_of_two if is_two else _range_of_many)(model, with_variance))
    yield _answer(model, with_variance)


_ON_UNFAMILIAR = (
    "A row is unfamiliar if a number lies outside its table's familiar range, if a value is not "
    "listed or cannot be read, or if all its cells are empty."
)
_DOUBTED = "An unfamiliar row is undecided, and keeps every class: stop here."
_NOT_DOUBTED = "An unfamiliar row may be answered wrongly, so check its values and their units."
_ON_NUMBERS = (
    "Between two numbers, go in proportion: a quarter of the way from one to the next takes a "
    "quarter of the change in points. Beyond the first or last number, use that number's points. "
    "A line that starts with 'exactly' is for that number alone."
)
_ON_LIMITS = "Read >20 as just above 20, <20 as just below it, and ≥20 or ≤20 as 20."
_ON_GRIDS = "In a grid, go in proportion down the side and then across."
_ON_DIPS = (
    "At a share t of the way between two numbers, take off t × (1 − t) × the dip of the first."
)


def _further_checks(model: Description) -> Iterable[str]:
    features = model["features"]
    if any(is_required(feature) or has_declared_range(feature) for feature in features):
        yield (
            "So it is if a required feature is empty, or if a number lies outside its allowed "
            "range. These are listed above, even where they have no table."
        )
    if any(f["fill_is_doubted"] or (f["check"] or {}).get("gap_is_unfamiliar") for f in features):
        yield "So it is with a blank, where a table's heading says so."
    numbers = [f["one_sided"] for f in features if f["type"] == "number" and f["check"]]
    if any(numbers):
        yield "A number such as >20 lies outside a range only if all that it may be does."
    if not all(numbers):
        yield f"Where a heading says '{EXACT_ONLY}', one such as >20 cannot be read."


def _on_doubt(model: Description, with_variance: bool) -> Iterable[str]:
    used = [feature for feature in model["features"] if feature["used"]]
    kinds = {feature["blank"] for feature in used}
    yield "Some cells may take several lines, in their own table and in any grid."
    if "any" in kinds:
        yield f"Under '{BLANK_NOTES['any']}', a blank may take any line."
    if "average" in kinds:
        yield f"Under '{BLANK_NOTES['average']}', it may take (blank) or {AVERAGE}."
    if any(feature["one_sided"] for feature in used):
        yield (
            "A number such as >20 or <20 may also be any other number on that side, and so take "
            f"any line there.{' It has no dip.' * with_variance}"
        )
    yield "A row with such a cell is open."


def _probability(model: Description) -> _Step:
    if not is_two_class(model):
        return _probabilities_of_many(model)
    scale, totals = _scale(model), np.arange(-4, 4.1, 0.5)
    formula = "1 / (1 + exp(−T))"
    if model["rule"]:
        shift = f"{'−+'[int(scale.shift >= 0)]} {abs(scale.shift):.4f}"
        formula = (
            f"{scale.low:.4f} + {scale.span:.4f} / (1 + exp(−({scale.slope:.4f} × T {shift})))"
        )
    shares = (percent(scale.probability(total)) for total in totals)
    table = Grid([["T", *(figure(total, 1) for total in totals)], ["P(T)", *shares]], kind="scale")
    name = model["scored_classes"][1]
    return _step("Probability", f"That of '{name}' is P(T) = {formula}.", grid=table)


def _probabilities_of_many(model: Description) -> _Step:
    if not model["rule"]:
        return _step("Probability", "A class's P is exp(T), divided by the sum of all exp(T).")
    calibration, names = model["rule"]["calibration"], model["rule"]["classes"]
    rows = [
        [name, figure(offset, 4), figure(calibration["floor"] * share, 4)]
        for name, offset, share in zip(
            names, calibration["offsets"], calibration["shares"], strict=True
        )
    ]
    return _step(
        "Probability",
        f"A class's weight is exp({calibration['temperature']:.4f} × T + its offset).",
        "A class with no points has the weight 0." * (names != model["scored_classes"]),
        f"Its P is its floor + {1 - calibration['floor']:.4f} × its weight",
        "/ the sum of all weights.",
        grid=Grid([["class", "offset", "floor"], *rows]),
    )


def _range_of_two(model: Description, with_variance: bool) -> list[str]:
    margin, (low, high), sentences = f"{reach(model['alpha']):.4f} × √V", ("T", "T"), []
    if can_be_open(model):
        low, high = "T low", "T high"
        sentences.append(
            "From each table take the lowest points that the row may take to get T low, and the "
            "highest to get T high. Both are T if the row is not open. An open row's probability "
            "lies anywhere from P(T low) to P(T high)."
        )
        sentences += ["For V, take each table's greatest variance."] * with_variance
    if with_variance:
        most = figure(_greatest_margin(model) + 0.005, 2)
        sentences.append(
            f"Low = {low} − {margin}, and High = {high} + {margin}. That margin is never above "
            f"{most}, so V is needed only where a margin from 0 to {most} could change the answer."
        )
    return sentences


def _range_of_many(model: Description, with_variance: bool) -> list[str]:
    sentences = ["The Lead of one class over another is the difference of their T."]
    if with_variance:
        z = reach(model["alpha"])
        sentences.append(f"Its Low is the Lead − {z:.4f} × √(the sum of their V).")
    if may_be_open := can_be_open(model):
        sentences.append(
            "In an open row, a Lead takes from each table the least difference of points that the "
            f"row may have{', and its Low the greatest sum of variances' * with_variance}."
        )
    if may_be_open or _uses_bounds(model):
        sentences.append(
            "A class's least T is −ln(1 + the sum of exp(−its Lead over each other class)), "
            "and its greatest T is −ln(1 + the sum of exp(each other class's Lead over it))."
        )
        sentences.append(
            "Its Least is its P when it has its least T and the others their greatest, and its "
            "Most the reverse."
            if model["rule"]
            else "Its Least is exp(its least T), and its Most exp(its greatest T)."
        )
    sentences += ["An open row's probability lies anywhere from Least to Most."] * may_be_open
    if _uses_bounds(model):
        how = "found in the same way from each Low" if with_variance else "its Least and Most"
        sentences.append(f"Its Lower and Upper are {how}.")
    return sentences
