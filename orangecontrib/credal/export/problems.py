"""The formulas that say what is wrong with a row's cells. They follow `data/unfamiliar.py`."""

from collections.abc import Sequence
from typing import NamedTuple

from .description import Description
from .program import DROPPED, GAP, KNOWN, UNREADABLE, ProblemFormula, Program
from .scoring import Cell
from .summary import is_only_required, range_text

_BLANK_ROW = "The row has no value in any feature that the model uses."


class Problems(NamedTuple):
    #: The step that has the row's sentences.
    sentences: str
    #: The conditions that make the row unfamiliar.
    unfamiliar: list[str]
    each: list[ProblemFormula]


def find_problems(p: Program, model: Description, cells: Sequence[Cell]) -> Problems:
    problems: dict[tuple[str, str], str] = {}
    unfamiliar: list[str] = []
    gaps = []
    for feature, cell in zip(model["features"], cells, strict=True):
        name, state = feature["column"], cell.state
        checked = _checked(p, feature, cell) if feature["check"] else {}
        if feature["fill_is_doubted"]:
            is_filled = p.any_of([f"{state} = {GAP}", f"{state} = {DROPPED}"])
            checked["is not known, and the model cannot try all that it may be."] = (
                is_filled if feature["check"] else f"{state} <> {KNOWN}"
            )
        unfamiliar += checked.values()
        if not is_only_required(feature):
            problems[name, f"is not {_wanted(feature)}."] = f"{state} = {UNREADABLE}"
            unfamiliar += [f"{state} = {UNREADABLE}"] * bool(feature["check"])
        problems |= {(name, text): holds for text, holds in checked.items()}
        gaps += [f"{state} = {GAP}"] * bool(feature["check"] and feature["used"])
    if gaps:
        n_gaps = p.total("gaps", "", [p.where(is_gap, "1") for is_gap in gaps])
        unfamiliar.append(problems.setdefault(("", _BLANK_ROW), f"{n_gaps} = {len(gaps)}"))
    each = [ProblemFormula(name, text, holds) for (name, text), holds in problems.items()]
    pieces = [
        p.where(holds, p.text(f"'{name}' {text} " if name else f"{text} "), p.text(""))
        for name, text, holds in each
    ]
    notes = p.total("notes", "", [p.text(""), *pieces], p.JOIN)
    return Problems(p.let("problems", "", f"TRIM({notes})"), unfamiliar, each)


def _wanted(feature: Description) -> str:
    if feature["type"] == "number" and not feature["one_sided"]:
        return "an exact number"
    return "a known value" if feature["type"] == "category" else f"a {feature['type']}"


def _checked(p: Program, feature: Description, cell: Cell) -> dict[str, str]:
    """Return each problem's condition by what follows the column's name."""
    check, problems = feature["check"], {}
    if check["familiar_range"] != [None, None]:
        where = (
            f"outside its allowed range, {range_text(feature, 'stated_range')}"
            if check["range_is_declared"]
            else f"far outside the training range, {range_text(feature, 'training_range')}"
        )
        problems[f"is {where}."] = _is_far(p, check, cell)
    if check["required"]:
        problems["is empty, and is required."] = f"{cell.state} = {GAP}"
    elif check["gap_is_unfamiliar"]:
        problems["is empty, and what fills it in is out of range."] = f"{cell.state} = {GAP}"
    return problems


def _is_far(p: Program, check: Description, cell: Cell) -> str:
    """A number such as >20 is far if all the numbers that it may be are."""
    x, sign, beyond = cell.unrounded, cell.sign, []
    for side, end in zip("<>", check["familiar_range"], strict=True):
        if end is not None:
            is_past = f"{x} {side} {p.number(end)}"
            beyond.append(p.all_of([is_past, f"{sign} {side}= 0"]) if sign else is_past)
    conditions = [f"{cell.state} = {KNOWN}", p.any_of(beyond)]
    if check["special"]:
        is_special = p.any_of(p.is_within(x, span) for span in check["special"])
        conditions.append(p.negated(p.all_of([f"{sign or 0} = 0", is_special])))
    return p.all_of(conditions)
