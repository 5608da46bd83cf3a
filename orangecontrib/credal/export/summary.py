"""What a reader is told of an exported model, in the card, the workbook and the widget."""

from datetime import datetime, timedelta, timezone

from ..data.words import amount, counted, listed, quoted
from .description import Description

#: In seconds since 1970.
_YEAR_1, _YEAR_9999 = -62_135_596_800, 253_402_214_400
_NOT_ASSESSED = (
    "None. The model has no decision rule, so it was not tried on rows that it did not see. "
    "Decision Rule gives an assessment."
)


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


def doubts_unfamiliar(model: Description) -> bool:
    is_checked = any(feature["check"] for feature in model["features"])
    return bool(is_checked and model["rule"] and model["rule"]["doubts_unfamiliar"])


def facts(model: Description) -> list[tuple[str, str]]:
    """Return titles and plain texts."""
    training, rule = model["training"], model["rule"]
    counts = zip(model["scored_classes"], training["class_rows"], strict=True)
    classes = listed((f"{amount(round(n, 1))} of '{name}'" for name, n in counts), 30)
    table = f" of '{training['table']}'" if training["table"] else ""
    rows = counted(round(sum(training["class_rows"]), 1), "row")
    marked = [feature["column"] for feature in model["features"] if feature["non_mar"]]
    zones = [f"'{f['column']}' in {zone}" for f in model["features"] if (zone := zone_text(f))]
    found = [
        ("Predicts", model["target"]),
        ("Trained on", f"{rows}{table}: {classes}."),
        ("Not used", quoted(training["unused_features"], 12)),
        ("Settings", "; ".join(f"{label}: {text}" for label, text in training["settings"].items())),
        ("Gaps that may hide any value", quoted(marked, 30)),
        ("Times", f"Give {listed(zones, len(zones))}." if zones else ""),
        ("Aim", f"{rule['aim'][0].upper()}{rule['aim'][1:]}." if rule else ""),
        ("Assessment", model["assessment"]["sentence"] if rule else _NOT_ASSESSED),
    ]
    return [(title, text) for title, text in found if text]
