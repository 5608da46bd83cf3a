"""What a reader is told of an exported model, in the card, the workbook and the widget."""

from ..data.words import amount, counted, listed, quoted
from .description import Description

_NOT_ASSESSED = (
    "None. The model has no decision rule, so it was not tried on rows that it did not see. "
    "Decision Rule gives an assessment."
)


def facts(model: Description) -> list[tuple[str, str]]:
    """Return titles and plain texts."""
    training, rule = model["training"], model["rule"]
    counts = zip(model["scored_classes"], training["class_rows"], strict=True)
    classes = listed((f"{amount(round(n, 1))} of '{name}'" for name, n in counts), 30)
    table = f" of '{training['table']}'" if training["table"] else ""
    rows = counted(round(sum(training["class_rows"]), 1), "row")
    marked = [feature["column"] for feature in model["features"] if feature["non_mar"]]
    found = [
        ("Predicts", model["target"]),
        ("Trained on", f"{rows}{table}: {classes}."),
        ("Not used", quoted(training["unused_features"], 12)),
        ("Settings", "; ".join(f"{label}: {text}" for label, text in training["settings"].items())),
        ("Gaps that may hide any value", quoted(marked, 30)),
        ("Aim", f"{rule['aim'][0].upper()}{rule['aim'][1:]}." if rule else ""),
        ("Assessment", model["assessment"]["sentence"] if rule else _NOT_ASSESSED),
    ]
    return [(title, text) for title, text in found if text]
