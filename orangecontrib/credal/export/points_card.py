"""Writes a model of whole points as one page, from which a pencil gets its very answers."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, inf, log
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..additive.wording import text_for
from ..base.pages import render
from ..data.words import estimated, quoted
from .description import Description
from .summary import (
    cell_label,
    doubts_unfamiliar,
    facts,
    familiar_text,
    heading_of,
    is_only_required,
    label_of,
    names_of,
    risk_class,
    spare_spellings,
    title_of,
    zone_text,
)

STOP = "STOP"
#: The titles of facts: by paragraph those that head the card, and those that it says line by line.
_AT_THE_TOP = ("Version", "Exported"), ("Intended use",), ("Predicts", "Outcome")
_IN_THE_TABLES = "Blanks", "Times", "Required", "Allowed ranges"
#: The table of risks has every total up to so many. Otherwise it has fewer, round ones.
_MOST_TOTALS, _MOST_ROUND_TOTALS, _TOTALS_IN_A_ROW = 64, 32, 17
#: With more lines the card needs small type to stay on its page.
_MOST_ROOMY_LINES = 50


class _PrintedLine(NamedTuple):
    """The first line that fits a value counts."""

    #: Our own words, for numbers and blanks.
    words: str
    points: str
    #: A category's values.
    values: Sequence[str] = ()


class _PrintedBox(NamedTuple):
    heading: str
    notes: list[str]
    lines: list[_PrintedLine]


def points_card_html(model: Description) -> str:
    whole, stops = model["whole_points"], doubts_unfamiliar(model)
    tables = [
        _table(model, j, stops)
        for j, feature in enumerate(model["features"])
        if feature["used"] or stops
    ]
    texts, labelled = dict(facts(model)), _labelled_columns(model)
    heading = [[(x, texts.pop(x)) for x in titles if x in texts] for titles in _AT_THE_TOP]
    making = [(title, text) for title, text in texts.items() if title not in _IN_THE_TABLES]
    return render(
        "points_card.html",
        title=title_of(model),
        heading=heading,
        steps=list(_steps(model, stops)),
        tables=tables,
        constant=_signed(whole["constant"]),
        answers=[_answer_row(model, place) for place in range(len(whole["answers"]))],
        risk_of=risk_class(model),
        risks=_risk_rows(model),
        has_every_total=len(_totals(model)) <= _MOST_TOTALS,
        making=making + [("Columns", labelled)] * bool(labelled),
        is_roomy=sum(2 + len(table.lines) for table in tables) <= _MOST_ROOMY_LINES,
    )


def _labelled_columns(model: Description) -> str:
    labels = {feature["column"]: label_of(model, feature) for feature in model["features"]}
    return "; ".join(f"{label} is '{name}'" for name, label in labels.items() if label != name)


def _steps(model: Description, stops: bool) -> Iterator[list[str]]:
    constant, used = model["whole_points"]["constant"], [f for f in model["features"] if f["used"]]
    yield [
        "In each box, find the first line that fits, and write down its points.",
        "If no line fits, that is a STOP." if stops else "If no line fits, use the line 'blank'.",
        "Check any value that is not usual, and its unit." * (not stops and bool(used)),
    ]
    yield [
        "Where a line has a range of points, write down both ends.",
        "For a result such as >20, write down the lowest and the highest points that it may have."
        * any(feature["one_sided"] for feature in used),
    ]
    start = f", starting from {_signed(constant)}" if constant else ""
    yield [f"Add up the points{start}.", "With ranges, add up a lowest and a highest total."]
    has_reasons = any(text_for(model["wording"], "reasons", names_of(x)) for x in used)
    best = "lowest" if risk_class(model) == model["whole_points"]["toward"] else "highest"
    yield [
        "Look up the answer.",
        "If the two totals have different answers, the case is undecided.",
        f"The reasons for '{risk_class(model)}' are the boxes farthest from their {best} points, "
        "four at most; for a range, take its nearer end." * has_reasons,
    ]
    if stops:
        checked = [heading_of(model, feature) for feature in used if feature["check"]]
        which = "every box with points is"
        if len(checked) < len(used):
            which = f"{quoted(checked, len(checked))} are all"
        yield [
            "Any STOP makes the case undecided: check that value and its unit.",
            "A result such as >20 is a STOP only if all that it may be is out of range."
            * any(feature["one_sided"] for feature in model["features"]),
            f"The case is also undecided if {which} blank." * bool(checked),
        ]


def _table(model: Description, j: int, stops: bool) -> _PrintedBox:
    feature, check = model["features"][j], model["features"][j]["check"]
    line = model["whole_points"]["lines"][j] if feature["used"] else {"blank": [0, 0]}
    blank = " to ".join(map(str, dict.fromkeys(line["blank"])))
    unknown = STOP if stops and feature["fill_is_doubted"] else blank
    is_needed = stops and check and (check["required"] or check["gap_is_unfamiliar"])
    last = [_PrintedLine("blank", STOP if is_needed else unknown)]
    if is_only_required(feature):
        lines = [*last, _PrintedLine("anything else", "0")]
    elif feature["type"] == "category":
        as_blanks = [_PrintedLine("", unknown, feature["gap_values"])] * bool(feature["gap_values"])
        spare = spare_spellings(model, feature)
        lines = [*as_blanks, *_category_lines(feature, line["points"], spare), *last]
    else:
        axis = model["lines"][j]["axes"][0] if feature["used"] else {"knots": [0], "special": []}
        lines = [*_number_lines(feature, axis, line.get("points", [0]), stops), *last]
    if stops and not check:  # nothing is known of its training values, so none is a STOP
        lines.append(_PrintedLine("anything else", unknown))
    return _PrintedBox(heading_of(model, feature), _notes(model, feature, stops), lines)


def _category_lines(
    feature: Description, points: Sequence[int], spare: set[str]
) -> list[_PrintedLine]:
    """The last value may stand for all that are not listed."""
    n_named, groups = len(feature["values"]) - feature["takes_new_values"], dict[int, list[str]]()
    for value, of_value in zip(feature["values"][:n_named], points, strict=False):
        if value not in spare:
            groups.setdefault(of_value, []).append(value)
    lines = [_PrintedLine("", str(of_group), groups[of_group]) for of_group in sorted(groups)]
    if feature["takes_new_values"]:
        lines.append(_PrintedLine("any other value", str(points[n_named])))
    return lines


def _number_lines(
    feature: Description, axis: Description, points: Sequence[int], stops: bool
) -> Iterator[_PrintedLine]:
    knots, check, is_date = axis["knots"], feature["check"], feature["type"] != "number"
    least, most = _familiar_ends(feature) if stops and check else (-inf, inf)
    below, above = ("before", "after") if is_date else ("below", "above")
    familiar = [span["number"] for span in check["special"]] if stops and check else []
    special = {x: points[int(np.searchsorted(knots[1:], x, side="right"))] for x in familiar}
    special |= zip(axis["special"], points[len(knots) :], strict=False)
    for number in sorted(special):
        is_far = number not in familiar and not least <= number <= most
        yield _PrintedLine(
            f"exactly {cell_label(feature, number)}", STOP if is_far else str(special[number])
        )
    ends = (below, least), (above, most)
    if outside := [f"{side} {cell_label(feature, x)}" for side, x in ends if abs(x) < inf]:
        both = (
            f"outside {cell_label(feature, least)} to {cell_label(feature, most)}"
            if outside[1:]
            else ""
        )
        yield _PrintedLine(both or outside[0], STOP)
    cuts = [cell_label(feature, cut) for cut in knots[1::2]]
    if not cuts:
        yield _PrintedLine(
            f"any {'other ' * bool(special or outside)}{feature['type']}", str(points[0])
        )
        return
    yield _PrintedLine(f"{below} {cuts[0]}", str(points[0]))
    for k, cut in enumerate(cuts):
        end = "or later" if is_date else "or more"
        if k + 1 < len(cuts):
            end = f"to {'before' if is_date else 'under'} {cuts[k + 1]}"
        yield _PrintedLine(f"{cut} {end}", str(points[2 * k + 1]))


def _familiar_ends(feature: Description) -> tuple[float, float]:
    """The stated ends, unless four-byte floats carry them on by a hundredth or more."""
    check = feature["check"]
    (least, most), (low, high) = check["stated_range"], check["familiar_range"]
    return (
        -inf if low is None else min(least, ceil(100 * low) / 100),
        inf if high is None else max(most, floor(100 * high) / 100),
    )


def _notes(model: Description, feature: Description, stops: bool) -> list[str]:
    notes = []
    if not stops and (usual := familiar_text(feature)):
        notes.append(f"usual: {usual}")
    if zone := zone_text(feature):
        notes.append(f"in {zone}")
    if feature["type"] == "number" and not feature["one_sided"] and not is_only_required(feature):
        notes.append("a result such as >20 fits no line")
    if feature.get("takes_new_values"):
        notes.append("a remark such as n/a or unknown fits no line")
    notes += _rounding_notes(feature)
    if reason := text_for(model["wording"], "reasons", names_of(feature)):
        notes.append(f"as a reason: {reason}")
    return notes


def _rounding_notes(feature: Description) -> list[str]:
    """A large sum of money may be a cent from a cut, and yet equal it as a four-byte float."""
    notes = []
    for span in feature["rounded"] if feature["type"] == "number" else ():
        low, high = ceil(100 * span["from"]) / 100, floor(100 * span["to"]) / 100
        if low < high:
            low_text, high_text, number = (
                cell_label(feature, x) for x in (low, high, span["number"])
            )
            notes.append(f"read {low_text} to {high_text} as {number}")
    return notes


def _signed(total: int) -> str:
    return str(total).replace("-", "−")


def _totals(model: Description) -> range:
    answers = model["whole_points"]["answers"]
    return range(answers[0]["lowest"], answers[-1]["highest"] + 1)


def _risk(model: Description, total: int) -> float:
    whole = model["whole_points"]
    log_odds = whole["log_odds"] + (total - whole["constant"]) * log(2) / whole["doubling"]
    return float(expit(log_odds if risk_class(model) == whole["toward"] else -log_odds))


class _AnswerRow(NamedTuple):
    totals: str
    #: Empty for the totals that are undecided.
    answer: str
    risks: str


def _answer_row(model: Description, place: int) -> _AnswerRow:
    answers = model["whole_points"]["answers"]
    ends, classes = (answers[place]["lowest"], answers[place]["highest"]), answers[place]["classes"]
    totals = " to ".join(dict.fromkeys(map(_signed, ends)))
    risks = dict.fromkeys(map(estimated, sorted(_risk(model, total) for total in ends)))
    return _AnswerRow(totals, classes[0] if len(classes) == 1 else "", " to ".join(risks))


def _risk_rows(model: Description) -> list[list[tuple[str, str]]]:
    totals = _totals(model)
    shown = list(totals)
    if len(totals) > _MOST_TOTALS:
        # Beyond eight doublings from even odds, the risk hardly moves.
        reach = min(len(totals), 16 * model["whole_points"]["doubling"])
        steps = (n * 10**power for power in range(9) for n in (1, 2, 5))
        step = next(step for step in steps if reach <= step * _MOST_ROUND_TOTALS)
        round_totals = totals[-totals[0] % step :: step]
        inner = (total for total in round_totals if 1 / 257 <= _risk(model, total) <= 256 / 257)
        shown = sorted({totals[0], *inner, totals[-1]})
    cells = [(_signed(total), estimated(_risk(model, total))) for total in shown]
    width = ceil(len(cells) / ceil(len(cells) / _TOTALS_IN_A_ROW))
    return [cells[start : start + width] for start in range(0, len(cells), width)]
