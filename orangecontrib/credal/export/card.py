"""Writes a model as a card to print, from which a person can score a row by hand."""

from collections.abc import Iterable
from html import escape

import numpy as np

from ..core.additive.classifier import reach
from ..data.words import amount, percent
from .card_rules import Scale, answer_lines, greatest_margin, needs_variance, uses_bounds
from .card_tables import (
    AVERAGE,
    BLANK_NOTES,
    DECIMALS,
    EXACT_ONLY,
    columns_of,
    figure,
    grid,
    is_two_class,
    line_tables,
)
from .description import Description
from .summary import (
    can_be_open,
    doubts_unfamiliar,
    facts,
    has_declared_range,
    is_checked,
    is_required,
)

#: More would be a book.
MOST_NUMBERS = 200_000
_STYLE = """
@page { margin: 12mm; }
html { color: #000; background: #fff; font: 8.5pt/1.3 Arial, Helvetica, sans-serif; }
@media screen { html { font-size: 11pt; } body { max-width: 64em; margin: 2em auto; } }
@media print { body { margin: 0; } }
h1 { font-size: 1.7em; margin: 0 0 .3em; }
h2 { font-size: 1.2em; margin: .8em 0 .3em; border-bottom: 1px solid; break-after: avoid; }
dl { display: grid; grid-template-columns: 8em 1fr; gap: .15em .8em; margin: 0 0 .4em; }
dt { font-weight: bold; } dd, p { margin: 0; } dd, caption, h1 { overflow-wrap: anywhere; }
ol, ul { margin: 0; padding-left: 1.6em; } ol > li { margin-bottom: .3em; }
table { border-collapse: collapse; margin: .2em 0 .6em; font-size: .94em; line-height: 1.2; }
caption { font-weight: bold; text-align: left; background: #e6e6e6; padding: .15em .3em; }
caption small { font-weight: normal; display: block; }
th, td { padding: .05em .3em; border-bottom: 1px solid #ccc; text-align: right; }
th { font-weight: normal; } thead th { font-style: italic; border-color: #000; }
td { white-space: nowrap; font-variant-numeric: tabular-nums; }
th:first-child { text-align: left; }
.line th:first-child { overflow-wrap: anywhere; min-width: 4em; }
.whole { break-inside: avoid; }
.lines { column-gap: 1.2em; } .line table { width: 100%; margin-top: 0; }
.pair { display: inline-block; vertical-align: top; margin-right: 1em; font-size: .86em; }
.signed { display: flex; gap: 2em; margin-top: 3em; }
.signed span { flex: 1; border-top: 1px solid; }
"""


def card_html(model: Description) -> str:
    with_variance = needs_variance(model)
    size = sum(np.size(line["points"]) for line in model["lines"]) * (1 + with_variance)
    if size > MOST_NUMBERS:
        raise ValueError(
            f"The card would have {size:,} numbers, and the limit is {MOST_NUMBERS:,}. Limit the "
            "model's features, or export it as .json."
        )
    tables = {1: "", 2: ""}
    for line in model["lines"]:
        tables[len(line["axes"])] += "".join(line_tables(model, line, with_variance))
    # In em, with room for a wide font: what sticks out of the last column is not printed.
    width = 13 + 6 * with_variance if is_two_class(model) else 8 + 6 * len(model["scored_classes"])
    about = "".join(f"<dt>{title}</dt><dd>{escape(text)}</dd>\n" for title, text in facts(model))
    steps = "".join(f"<li>{step}</li>\n" for step in _steps(model, with_variance))
    name = escape(model["name"])
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{name}</title><style>{_STYLE}</style></head>
<body><h1>{name}</h1>
<dl>{about}</dl>
{_by_class(model)}<h2>How to score a row</h2>
<ol>{steps}</ol>
<p>{_ON_ROUNDING}</p>
<h2>Points</h2>
<div class="lines" style="column-width: {width}em">{tables[1]}</div>
<div>{tables[2]}</div>
<p class="signed"><span>Reviewed by</span><span>Date</span><span>Signature</span></p>
</body></html>
"""


def _by_class(model: Description) -> str:
    if not (counts := model["assessment"] and model["assessment"]["by_class"]):
        return ""
    kinds = "rows", "right", "undecided", "missed"
    rows = ([own["class"], *(amount(own[kind]) for kind in kinds)] for own in counts)
    return grid([["true class", "tested rows", "decided rightly", *kinds[2:]], *rows])


def _step(title: str, *sentences: str, then: str = "") -> str:
    return f"<b>{title}.</b> {escape(' '.join(filter(None, sentences)))}{then}"


def _steps(model: Description, with_variance: bool) -> Iterable[str]:
    is_two, may_be_open = is_two_class(model), can_be_open(model)
    ends = [""] if is_two else [f" for '{name}'" for name in model["scored_classes"]]
    points, *variances = (
        ", ".join(figure(float(own.values)) + end for own, end in zip(kind, ends, strict=True))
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
    lines = "".join(f"<li>{escape(line)}</li>" for line in answer_lines(model))
    yield _step("Answer", then=f"<ul>{lines}</ul>{_costs(model)}")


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
_ON_ROUNDING = (
    f"The numbers are rounded to {DECIMALS} decimals. For a row that comes within about 0.01 of a "
    "cut-off, use the exported workbook, which has every digit. Points describe the model, and not "
    "causes in the world."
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


def _probability(model: Description) -> str:
    if not is_two_class(model):
        return _probabilities_of_many(model)
    scale, totals = Scale(model), np.arange(-4, 4.1, 0.5)
    formula = "1 / (1 + exp(−T))"
    if model["rule"]:
        shift = f"{'−+'[int(scale.shift >= 0)]} {abs(scale.shift):.4f}"
        formula = (
            f"{scale.low:.4f} + {scale.span:.4f} / (1 + exp(−({scale.slope:.4f} × T {shift})))"
        )
    shares = (percent(scale.probability(total)) for total in totals)
    table = grid([["T", *(figure(total, 1) for total in totals)], ["P(T)", *shares]], kind="scale")
    name = model["scored_classes"][1]
    return _step("Probability", f"That of '{name}' is P(T) = {formula}.", then=table)


def _probabilities_of_many(model: Description) -> str:
    if not model["rule"]:
        return _step("Probability", "A class's P is exp(T), divided by the sum of all exp(T).")
    found, names = model["rule"]["calibration"], model["rule"]["classes"]
    rows = [
        [name, figure(offset, 4), figure(found["floor"] * share, 4)]
        for name, offset, share in zip(names, found["offsets"], found["shares"], strict=True)
    ]
    return _step(
        "Probability",
        f"A class's weight is exp({found['temperature']:.4f} × T + its offset).",
        "A class with no points has the weight 0." * (names != model["scored_classes"]),
        f"Its P is its floor + {1 - found['floor']:.4f} × its weight / the sum of all weights.",
        then=grid([["class", "offset", "floor"], *rows]),
    )


def _range_of_two(model: Description, with_variance: bool) -> list[str]:
    margin, (low, high), found = f"{reach(model['alpha']):.4f} × √V", ("T", "T"), []
    if can_be_open(model):
        low, high = "T low", "T high"
        found.append(
            "From each table take the lowest points that the row may take to get T low, and the "
            "highest to get T high. Both are T if the row is not open. An open row's probability "
            "lies anywhere from P(T low) to P(T high)."
        )
        found += ["For V, take each table's greatest variance."] * with_variance
    if with_variance:
        most = figure(greatest_margin(model) + 0.005, 2)
        found.append(
            f"Low = {low} − {margin}, and High = {high} + {margin}. That margin is never above "
            f"{most}, so V is needed only where a margin from 0 to {most} could change the answer."
        )
    return found


def _range_of_many(model: Description, with_variance: bool) -> list[str]:
    found = ["The Lead of one class over another is the difference of their T."]
    if with_variance:
        z = reach(model["alpha"])
        found.append(f"Its Low is the Lead − {z:.4f} × √(the sum of their V).")
    if may_be_open := can_be_open(model):
        found.append(
            "In an open row, a Lead takes from each table the least difference of points that the "
            f"row may have{', and its Low the greatest sum of variances' * with_variance}."
        )
    if may_be_open or uses_bounds(model):
        found.append(
            "A class's least T is −ln(1 + the sum of exp(−its Lead over each other class)), "
            "and its greatest T is −ln(1 + the sum of exp(each other class's Lead over it))."
        )
        found.append(
            "Its Least is its P when it has its least T and the others their greatest, and its "
            "Most the reverse."
            if model["rule"]
            else "Its Least is exp(its least T), and its Most exp(its greatest T)."
        )
    found += ["An open row's probability lies anywhere from Least to Most."] * may_be_open
    if uses_bounds(model):
        how = "found in the same way from each Low" if with_variance else "its Least and Most"
        found.append(f"Its Lower and Upper are {how}.")
    return found


def _costs(model: Description) -> str:
    if is_two_class(model) or "costs" not in (rule := model["rule"] or {}):
        return ""
    both = zip(rule["classes"], rule["costs"], strict=True)
    rows = ([name, *(f"{cost:g}" for cost in costs)] for name, costs in both)
    return grid([["answer ↓, true class →", *rule["classes"]], *rows])
