"""The card's tables of points."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..additive.wording import text_for
from ..core.common.arrays import Floats
from ..data.words import BLANK
from ..deciding.rules.card import figure
from .description import Description
from .summary import (
    cell_label,
    familiar_text,
    has_declared_range,
    heading_of,
    is_required,
    label_of,
    names_of,
    zone_text,
)

AVERAGE = "(average)"
#: How a table's heading says what a blank counts as.
BLANK_NOTES = {
    "any": "blank: any value",
    "average": "blank: own line or average",
    "own": "blank: own line",
    "filled": "blank: filled in",
}
EXACT_ONLY = "exact numbers only"


class Grid(NamedTuple):
    """The first row and the first column are headings."""

    rows: Sequence[Sequence[str]]
    title: str = ""
    #: "line" and "pair" are tables of points.
    kind: str = ""
    note: str = ""


def is_two_class(model: Description) -> bool:
    """Then one total, the second class's lead, says all."""
    scored = model["scored_classes"]
    return len(scored) == 2 and (not model["rule"] or model["rule"]["classes"] == scored)


class CardColumn(NamedTuple):
    title: str
    #: By slot.
    values: Floats


def columns_of(
    model: Description, line: Description, with_variance: bool
) -> list[list[CardColumn]]:
    """Return a line's points and, if wanted, its variances and dips; each for every total."""
    kinds = [("points", "points")]
    kinds += [("variances", "variance"), ("sags", "dip")] * with_variance
    columns = []
    for key, title in kinds:
        if key not in line or (key == "sags" and not np.any(line[key])):
            continue
        table = np.array(line[key])
        for place, axis in enumerate(line.get("axes", ())):
            if model["features"][axis["feature"]]["blank"] == "average":
                mean = np.tensordot(axis["known_shares"], table, axes=(0, place)) * (key != "sags")
                table = np.concatenate([table, np.expand_dims(mean, place)], axis=place)
        if is_two_class(model):
            sign = -1 if key == "points" else 1
            columns.append([CardColumn(title, table[..., 1] + sign * table[..., 0])])
        else:
            names = enumerate(model["scored_classes"])
            columns.append([CardColumn(f"{title} of {name}", table[..., c]) for c, name in names])
    return columns


def slot_labels(axis: Description, feature: Description) -> list[str]:
    blank = [BLANK, AVERAGE] if feature["blank"] == "average" else [BLANK]
    if "knots" not in axis:
        both = zip(feature["values"], feature["value_labels"], strict=True)
        values = (value if value == own else f"{value} ({own})" for value, own in both)
        return [*values, *(f"(hidden: {label})" for label in feature["hidden_values"]), *blank]
    knots = axis["knots"]
    # Only a jump needs every digit. The others may be off by a thousandth of their gap.
    span = min(np.diff(np.unique(knots)), default=1)
    digits = int(np.clip(np.ceil(np.log10(max(map(abs, knots)) / span + 1)) + 4, 6, 12))
    labels = [cell_label(feature, x, 12 if knots.count(x) > 1 else digits) for x in knots]
    for slot in np.flatnonzero(np.diff(knots) == 0):
        labels[slot] = f"just below {labels[slot]}"
    return [*labels, *(f"exactly {cell_label(feature, x)}" for x in axis["special"]), *blank]


def _title(model: Description, feature: Description) -> str:
    heading, names = heading_of(model, feature), names_of(feature)
    is_plain = heading != feature["column"] or len(set(names)) == 1
    return heading if is_plain else f"{heading} ({feature['label']})"


def _notes(model: Description, feature: Description) -> str:
    check, notes = feature["check"], [BLANK_NOTES[feature["blank"]]]
    if is_required(feature):
        notes.append("required")
    elif feature["fill_is_doubted"] or (check and check["gap_is_unfamiliar"]):
        notes.append("a blank is unfamiliar")
    if zone := zone_text(feature):
        notes.append(f"times are in {zone}")
    if familiar := familiar_text(feature):
        notes.append(f"{'allowed' if has_declared_range(feature) else 'familiar'}: {familiar}")
    notes += [EXACT_ONLY] * (feature["type"] == "number" and not feature["one_sided"])
    if feature.get("gap_values"):
        notes.append(f"as a blank: {', '.join(feature['gap_values'])}")
    if label_of(model, feature) != feature["column"]:
        notes.append(f"column: {feature['column']}")
    if reason := text_for(model["wording"], "reasons", names_of(feature)):
        notes.append(f"as a reason: {reason}")
    return "; ".join(notes)


def line_tables(model: Description, line: Description, with_variance: bool) -> Iterator[Grid]:
    features = [model["features"][axis["feature"]] for axis in line["axes"]]
    labels = [slot_labels(*both) for both in zip(line["axes"], features, strict=True)]
    kinds = columns_of(model, line, with_variance)
    if len(features) == 2:
        title = f"{_title(model, features[0])} ↓ × {_title(model, features[1])} →"
        for name, values in (column for kind in kinds for column in kind):
            rows = (
                [label, *map(figure, row)] for label, row in zip(labels[0], values, strict=True)
            )
            yield Grid([[name, *labels[1]], *rows], title, "pair")
        return
    for columns in [[kind[0] for kind in kinds]] if is_two_class(model) else kinds:
        rows = (
            [label, *(_entry(column, slot) for column in columns)]
            for slot, label in enumerate(labels[0])
        )
        headings = ["", *(column.title for column in columns)]
        title, notes = _title(model, features[0]), _notes(model, features[0])
        yield Grid([headings, *rows], title, "line", notes)


def _entry(column: CardColumn, slot: int) -> str:
    value = column.values[slot]
    return "" if column.title.startswith("dip") and not value else figure(value)
