"""Writes a model as a page that answers one case at a time, and needs no network.

The form starts empty, also when one comes back to it. `1,5` is read as 1.5, and `1,500` is refused,
as it has two readings. With curves, the reasons are the library's main factors.
"""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from ..additive.wording import text_for
from ..base.factors import LEAST_WEIGHT, MOST_NAMED
from ..base.pages import render
from ..data.matching.sources import RARE
from ..data.names import TRUTHS
from .answers import build
from .calculator_script import Script, choices_of
from .description import Description
from .program import GAP, GAP_TEXTS, KNOWN, UNREADABLE, Outputs
from .scoring import feature_points, read_cell
from .spelling import SIGNS
from .summary import (
    axes_of,
    cell_label,
    facts,
    familiar_text,
    feature_texts,
    is_only_required,
    is_required,
    label_of,
    names_of,
    risk_class,
    spare_spellings,
    title_of,
    unit_of,
    zone_text,
)

_EXAMPLES = {"date": "YYYY-MM-DD", "time": "hh:mm"}
_BLANKS = {
    "any": "Blank, so it may be any value.",
    "average": "Blank, so it counts as the blanks in training did, or as an average value.",
    "own": "Blank, which counts as the blanks in training did.",
    "filled": "Blank, so the model fills in a value of its own.",
    None: "",
}


class _FormField(NamedTuple):
    label: str
    unit: str
    #: The user's own, or "".
    reason: str
    #: A category's; None for a field to type in.
    choices: list[str] | None
    hint: str
    #: Whether a keyboard of digits will usually do.
    is_unsigned: bool
    is_number: bool
    if_blank: str


def calculator_html(model: Description) -> str:
    columns = {feature["column"]: _offered(model, feature) for feature in model["features"]}
    fields = [_field(model, feature) for feature in columns.values()]
    script = Script(columns)
    score = script.function(_result(script, model, build(script, model), [*columns]))
    code = render("calculator.js", KNOWN=KNOWN, GAP=GAP, UNREADABLE=UNREADABLE) + score
    settings = {
        "fields": [field._asdict() for field in fields],
        "riskOf": risk_class(model),
        "scoredClasses": model["scored_classes"],
        "gapTexts": GAP_TEXTS,
        "signs": SIGNS,
        "truths": TRUTHS,
        "leastWeight": LEAST_WEIGHT,
        "mostNamed": MOST_NAMED,
        "tables": script.tables,
    }
    return render(
        "calculator.html",
        title=title_of(model),
        wording=model["wording"],
        fields=fields,
        facts=[*facts(model), *((f"Column '{x}'", y) for x, y in feature_texts(model).items())],
        fingerprint=model["fingerprint"],
        exported=model["exported"],
        settings=settings,
        code=code,
        code_hash=b64encode(sha256(code.encode()).digest()).decode(),
    )


def _offered(model: Description, feature: Description) -> Description:
    """Return the feature with only the values that its field lists."""
    if feature["type"] != "category":
        return feature
    spare = spare_spellings(model, feature)
    return feature | {"values": [value for value in feature["values"] if value not in spare]}


def _codes_text(model: Description, feature: Description) -> str:
    """A code among the accepted numbers would pass for a measurement."""
    axes = (line["axes"][place] for line, place in axes_of(model, feature["column"]))
    named = {span["number"] for span in feature["check"]["special"]} if feature["check"] else set()
    codes = sorted({number for axis in axes for number in axis.get("special", ())} - named)
    labels = ", ".join(cell_label(feature, code) for code in codes)
    return labels and f"{labels} {'are codes' if codes[1:] else 'is a code'}"


def _field(model: Description, feature: Description) -> _FormField:
    choices, kind = None, feature["type"]
    if kind == "category":
        names = {None: "(not listed)", RARE: "(any other value)"}
        choices = [names.get(value, str(value)) for value in choices_of(feature)]
    familiar, check = familiar_text(feature), feature["check"]
    lowest = check["stated_range"][0] if familiar else None
    is_number = kind == "number" and not is_only_required(feature)
    hints = (
        "required" * is_required(feature),
        _EXAMPLES.get(kind, ""),
        f"accepts {familiar}" if familiar else zone_text(feature),
        _codes_text(model, feature),
    )
    return _FormField(
        label=label_of(model, feature),
        unit=unit_of(model, feature),
        reason=text_for(model["wording"], "reasons", names_of(feature)),
        choices=choices,
        hint="; ".join(filter(None, hints)),
        is_unsigned=is_number
        and lowest is not None
        and min([lowest, *(span["number"] for span in check["special"])]) >= 0,
        is_number=is_number,
        if_blank=_BLANKS[feature["blank"]],
    )


def _result(script: Script, model: Description, outputs: Outputs, columns: list[str]) -> str:
    """Return all that the page shows, as a formula. Classes are in order, and fields by place."""
    places = [columns.index(feature["column"]) for feature in model["features"]]
    classes = (
        _object(
            name=script.text(name),
            isKept=outputs.kept[name],
            probability=probability,
            span=_array(outputs.spans.get(name, [probability] * 2)),
        )
        for name, probability in outputs.probabilities.items()
    )
    problems = (
        _object(field=str(columns.index(name) if name else -1), text=script.text(text), holds=holds)
        for name, text, holds in outputs.each_problem
    )
    parts = {"answer": outputs.answer, "classes": _array(classes), "problems": _array(problems)}
    if totals := outputs.totals:
        lines = zip(places, totals.line_ends, strict=False)
        parts["total"] = _array([totals.lowest, totals.highest])
        parts["reasons"] = _array(totals.reasons)
        parts["points"] = _array(_object(field=str(k), ends=_array(ends)) for k, ends in lines)
    else:
        cells = [read_cell(script, feature) for feature in model["features"]]
        weights = zip(places, feature_points(script, model, cells), strict=True)
        parts["weights"] = _array(_object(field=str(k), byClass=_array(x)) for k, x in weights)
    return _object(**parts)


def _array(formulas: Iterable[str]) -> str:
    return f"[{', '.join(formulas)}]"


def _object(**formulas: str) -> str:
    return f"{{{', '.join(f'{key}: {formula}' for key, formula in formulas.items())}}}"
