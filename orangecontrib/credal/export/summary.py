"""What a reader is told of an exported model, in the card, the workbook and the widget."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone

import numpy as np

from ..additive.wording import BY_FEATURE, label_for, reason_for, text_for
from ..data.names import alike_spellings
from ..data.words import amount, counted, listed, quoted
from .description import Description

#: In seconds since 1970.
_YEAR_1, _YEAR_9999 = -62_135_596_800, 253_402_214_400
_BLANKS = {
    "any": "may hide any value",
    "average": "has its own points or those of an average value, whichever is worse",
    "own": "has its own points",
    "filled": "is filled in",
    "doubted": "makes the row unfamiliar",
}
_NOT_ASSESSED = (
    "None. The model has no decision rule, so it was not tried on rows that it did not see. "
    "Decision Rule gives an assessment."
)


def title_of(model: Description) -> str:
    return model["wording"].get("title", model["name"])


def risk_class(model: Description) -> str:
    return model["wording"].get("risk_of", model["usual_risk_of"])


def names_of(feature: Description) -> tuple[str, str]:
    """The user may know a feature by its column's name, or by the model's name for it."""
    return feature["column"], feature["label"]


def label_of(model: Description, feature: Description) -> str:
    return label_for(model["wording"], names_of(feature))


def unit_of(model: Description, feature: Description) -> str:
    return text_for(model["wording"], "units", names_of(feature))


def reason_of(model: Description, feature: Description) -> str:
    return reason_for(model["wording"], names_of(feature))


def heading_of(model: Description, feature: Description) -> str:
    """Return "Bilirubin (mg/dl)"."""
    label, unit = label_of(model, feature), unit_of(model, feature)
    return f"{label} ({unit})" if unit else label


def check_headings(model: Description) -> None:
    columns: dict[str, str] = {}
    for feature in model["features"]:
        heading, column = heading_of(model, feature), feature["column"]
        if columns.setdefault(heading, column) != column:
            raise ValueError(
                f"'{columns[heading]}' and '{column}' would both be called '{heading}', so a "
                "reader could not tell them apart. Give one another label."
            )


def feature_texts(model: Description) -> dict[str, str]:
    """Return, by column, "Bilirubin (mg/dl). As a reason: Jaundice" for those that have texts."""
    texts = {}
    for feature in model["features"]:
        label, unit, reason = (text_for(model["wording"], x, names_of(feature)) for x in BY_FEATURE)
        parts = [
            heading_of(model, feature) if label or unit else "",
            f"As a reason: {reason}" if reason else "",
        ]
        if any(parts):
            texts[feature["column"]] = ". ".join(filter(None, parts))
    return texts


def cell_label(feature: Description, value: float, digits: int = 12) -> str:
    if feature["type"] == "number":
        return f"{value:z.{digits}g}".replace("-", "−")
    value += feature["utc_offset"] or 0
    if feature["type"] == "time":  # a range may reach past midnight, either way
        minutes, seconds = divmod(abs(value), 60)
        return f"{'−' * (value < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:02.6g}"
    moment = datetime(1970, 1, 1) + timedelta(seconds=min(max(value, _YEAR_1), _YEAR_9999))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def zone_text(feature: Description) -> str:
    """Return "UTC+05:00", in which the feature's times are printed and typed; "" if it has none."""
    offset = feature.get("utc_offset")
    return "" if offset is None else str(timezone(timedelta(seconds=offset)))


def range_text(feature: Description, which: str) -> str:
    """Return one of a checked number's two ranges, as "20 to 80"."""
    ends = zip(feature["check"][which], ("−∞", "∞"), strict=True)
    span = " to ".join(endless if x is None else cell_label(feature, x) for x, endless in ends)
    return f"{span} {zone_text(feature)}".rstrip()


def familiar_text(feature: Description) -> str:
    """Return "20 to 80 or exactly −9", or "" if any number is familiar."""
    if not (check := feature["check"]) or check["familiar_range"] == [None, None]:
        return ""
    special = (f"exactly {cell_label(feature, span['number'])}" for span in check["special"])
    return " or ".join([range_text(feature, "stated_range"), *special])


def axes_of(model: Description, column: str) -> Iterator[tuple[Description, int]]:
    """Yield each line that reads the column, and the place of that axis in it."""
    for line in model["lines"]:
        for place, axis in enumerate(line["axes"]):
            if model["features"][axis["feature"]]["column"] == column:
                yield line, place


def spare_spellings(model: Description, feature: Description) -> set[str]:
    """Return the values such as YES and yes that a reader needs not see beside Yes."""
    values, spare = feature["values"], set[str]()
    axes = [*axes_of(model, feature["column"])]
    if any(model["features"][x["axes"][k]["feature"]] is not feature for x, k in axes):
        return spare  # another feature of the column may tell them apart
    for alike in alike_spellings(values):
        tables = (np.take(line["points"], alike, place).swapaxes(0, place) for line, place in axes)
        if all((points == points[0]).all() for points in tables):
            names = [values[slot] for slot in alike]
            spare |= set(names) - {min(names, key=lambda x: (x.isupper(), len(x), x))}
    return spare


def is_required(feature: Description) -> bool:
    return bool(feature["check"] and feature["check"]["required"])


def has_declared_range(feature: Description) -> bool:
    return bool(feature["check"] and feature["check"]["range_is_declared"])


def is_only_required(feature: Description) -> bool:
    """Then anything may stand in its cell."""
    return not feature["used"] and not has_declared_range(feature)


def doubts_blank(feature: Description) -> bool:
    return feature["blank"] in ("any", "average")


def can_be_open(model: Description) -> bool:
    """Tell whether a row may have a cell in doubt."""
    return any(doubts_blank(f) or (f["used"] and f["one_sided"]) for f in model["features"])


def is_checked(model: Description) -> bool:
    return any(feature["check"] or feature["fill_is_doubted"] for feature in model["features"])


def doubts_unfamiliar(model: Description) -> bool:
    return bool(is_checked(model) and model["rule"] and model["rule"]["doubts_unfamiliar"])


def _blanks_text(features: Sequence[Description]) -> str:
    """The commonest kind needs no list."""
    names: dict[str, list[str]] = {}
    for feature in features:
        if feature["used"]:
            kind = "doubted" if feature["fill_is_doubted"] else feature["blank"]
            names.setdefault(_BLANKS[kind], []).append(feature["column"])
    if not names:
        return ""
    *rare, usual = sorted(names, key=lambda meaning: len(names[meaning]))
    sentences = [f"In {quoted(names[meaning], 30)}, a blank {meaning}." for meaning in rare]
    return " ".join(
        [*sentences, f"In {'any other' if rare else 'every'} feature, a blank {usual}."]
    )


def on_totals(model: Description) -> str:
    """Say what the columns of a total and its reasons hold; "" if the points are not whole."""
    if not model["whole_points"]:
        return ""
    return (
        f"The total counts toward '{model['whole_points']['toward']}'. Where a cell may stand for "
        "several values, the answer goes by the lowest and the highest total. The reasons are the "
        f"features whose points speak most for '{risk_class(model)}', each against its best band."
    )


def identity(model: Description) -> list[tuple[str, str]]:
    """Return the titles and texts that every format has: which model it is, and what for."""
    training, wording = model["training"], model["wording"]
    counts = zip(model["scored_classes"], training["class_rows"], strict=True)
    classes = listed((f"{amount(round(n, 1))} of '{name}'" for name, n in counts), 30)
    table = f" of '{training['table']}'" if training["table"] else ""
    texts = [
        ("Version", wording.get("version", "")),
        ("Intended use", wording.get("intended_use", "")),
        ("Predicts", model["target"]),
        ("Outcome", wording.get("outcome", "")),
        ("Trained on", f"{counted(round(training['rows'], 1), 'row')}{table}: {classes}."),
        ("Exported", f"{model['exported']}, with the fingerprint {model['fingerprint']}."),
    ]
    return [(title, text) for title, text in texts if text]


def facts(model: Description) -> list[tuple[str, str]]:
    """Return titles and plain texts: the `identity`, and then how the model answers."""
    training, rule = model["training"], model["rule"]
    required = [feature["column"] for feature in model["features"] if is_required(feature)]
    ranged = (f for f in model["features"] if has_declared_range(f))
    ranges = [f"'{f['column']}' {familiar_text(f) or 'any number'}" for f in ranged]
    zones = [f"'{f['column']}' in {zone}" for f in model["features"] if (zone := zone_text(f))]
    found = [
        *identity(model),
        ("Not used", quoted(training["unused_features"], 12)),
        ("Settings", "; ".join(f"{label}: {text}" for label, text in training["settings"].items())),
        ("Blanks", _blanks_text(model["features"])),
        ("Required", quoted(required, len(required))),
        ("Allowed ranges", "; ".join(ranges)),
        ("Times", f"Give {listed(zones, len(zones))}." if zones else ""),
        ("Aim", f"{rule['aim'][0].upper()}{rule['aim'][1:]}." if rule else ""),
        ("Assessment", model["assessment"]["sentence"] if rule else _NOT_ASSESSED),
    ]
    return [(title, text) for title, text in found if text]
