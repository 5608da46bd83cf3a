"""Describes a model as plain data. It is the JSON file, and all that the other writers are given.

`model` is what the model saves, from which it is loaded again. The other fields are its arithmetic
on the user's own columns. The package's docstring defines them, and a change of meaning needs a new
`VERSION`.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from hashlib import sha256
from typing import Any

import numpy as np
from Orange.base import Model

from ..additive.constraints import settings_in_force, without_features
from ..additive.model import AdditiveModel
from ..additive.wording import reworded
from ..base.fingerprint import fingerprint
from ..core.additive.lines import Axis, Line
from ..core.common.arrays import TOLERANCE, Floats
from ..data.words import answer_text, set_text
from ..deciding.model import DecisionModel
from ..deciding.point_reasons import usual_risk_of
from ..deciding.rules.rule import Rule, rule_kinds
from ..deciding.totals import answers_by_total, card_of
from .columns import Source, on_columns, shares_on_column
from .features import Description, described_features
from .plain import revived, to_plain

__all__ = ["FORMAT", "VERSION", "Description", "checksum", "describe", "rule_of", "worded"]

FORMAT, VERSION = "Orange3-Credal additive model", 2
#: The fields that answers depend on.
_SUMMED = (
    "classes",
    "scored_classes",
    "alpha",
    "odds",
    "features",
    "intercept",
    "lines",
    "rule",
    "model",
)
#: Those that the first files of this version lack.
_SUMMED_IF_THERE = "wording", "fingerprint", "usual_risk_of", "whole_points"


def describe(model: Model) -> Description:
    """Refuse, with the reason, a model whose answers the description would not give exactly."""
    base = _additive_base(model)
    named, declared = base._named, list(base.domain.class_var.values)
    sources = [Source(feature) for feature in named.features]
    intercept, *lines = named.classifier.lines
    if named.totals:  # a blank's average value has whole points too
        counting = zip(lines, named.totals.counting_lines[1:], strict=True)
        lines = [line._replace(rows=counted.rows) for line, counted in counting]
    has_rule = model is not base
    order = model.order if has_rule else ()
    description = {
        "format": FORMAT,
        "version": VERSION,
        "name": model.name,
        "wording": model.wording,
        "exported": None,
        "fingerprint": fingerprint(model),
        "target": base.domain.class_var.name,
        "classes": declared,
        "class_texts": [set_text([name], order=order) for name in declared],
        "decided_texts": [answer_text([name], declared, order) for name in declared],
        "scored_classes": list(named.classes),
        "usual_risk_of": usual_risk_of(model),
        "alpha": float(named.alpha),
        "odds": float(named.odds),
        "tolerance": TOLERANCE,
        "features": described_features(model, base, sources),
        "intercept": {
            "points": intercept.points.tolist(),
            "variances": intercept.variances.tolist(),
        },
        "lines": [_line(line, sources) for line in lines],
        "whole_points": _whole_points(model, base, sources),
        "rule": _rule(model, declared) if has_rule else None,
        "training": _training(model, base),
        "assessment": _assessment(model) if has_rule else None,
        "model": to_plain(model),
    }
    return worded(description, {})


def worded(description: Description, changes: Mapping[str, Any]) -> Description:
    """Return the description with these `changes` to its texts, and with today's date."""
    wording = reworded(description["wording"], changes)
    description = description | {"wording": wording, "exported": date.today().isoformat()}
    return description | {"checksum": checksum(description)}


def checksum(description: Description) -> str:
    """It is the same however a program lays the file out, orders its keys or writes 1.0 as 1."""
    keys = *_SUMMED, *(key for key in _SUMMED_IF_THERE if key in description)
    content = json.loads(json.dumps([description[key] for key in keys]), parse_int=float)
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _additive_base(model: Model) -> AdditiveModel:
    """A subclass may answer otherwise than its numbers say, so the types must be the very ones."""
    if not isinstance(model, Model):
        raise ValueError(
            "Export takes a fitted model, like AdditiveLearner()(data), "
            f"not {type(model).__name__}."
        )
    base = model.base if type(model) is DecisionModel else model
    if type(base) is not AdditiveModel:
        raise ValueError(
            f"'{getattr(base, 'name', type(base).__name__)}' cannot be exported, as it is not the "
            "table of points that these files hold. Use a Credal Additive Model, alone or under "
            "one decision rule, or keep this model with Save Model."
        )
    return base


def _line(fitted: Line, sources: list[Source]) -> Description:
    line = on_columns(fitted, sources)
    found = {
        "axes": [
            _axis(axis, shares_on_column(fitted, place, sources[axis.feature]))
            for place, axis in enumerate(line.axes)
        ],
        "points": line.points.tolist(),
        "variances": line.variances.tolist(),
    }
    is_curve = len(line.axes) == 1 and len(line.axes[0].knots)
    return found | ({"sags": line.sags.tolist()} if is_curve else {})


def _axis(axis: Axis, known_shares: Floats) -> Description:
    curve = {"knots": axis.knots.tolist(), "special": axis.special.tolist()}
    described = {"feature": int(axis.feature), "known_shares": known_shares.tolist()}
    return described | (curve if len(axis.knots) else {})


def _whole_points(model: Model, base: AdditiveModel, sources: list[Source]) -> Description | None:
    card, classifier = card_of(model), base._named.totals
    if card is None or classifier is None:
        return None
    lines = []
    for source, line, counting in zip(
        sources, card.lines, classifier.counting_lines[1:], strict=True
    ):
        points = np.rint(on_columns(counting, sources).points[:, classifier.toward]).astype(int)
        blank = line.blank_range if np.isnan(source.fill) else [int(points[-1])] * 2
        lines.append({"points": points.tolist(), "blank": list(blank)})
    return {
        "toward": card.toward,
        "other": card.other,
        "doubling": card.doubling,
        "constant": card.constant,
        "log_odds": card.log_odds,
        "lines": lines,
        "answers": [
            {"lowest": lowest, "highest": highest, "classes": list(classes)}
            for lowest, highest, classes in answers_by_total(model)
        ],
    }


def _rule(model: DecisionModel, declared: Sequence[str]) -> Description:
    saved, rule = model.__getstate__(), model.rule
    if type(rule) not in rule_kinds().values():  # a subclass may answer otherwise
        raise ValueError(
            f"The rule {type(rule).__name__} has no formula to export. "
            f"Use one of {', '.join(sorted(rule_kinds()))}."
        )
    classes, thresholds = [declared[c] for c in saved["classes"]], saved["thresholds"]
    return {
        "kind": rule.KIND,
        "aim": str(rule),
        "classes": classes,
        "order": list(model.order) or None,
        "doubts_unfamiliar": bool(saved["doubt_unfamiliar"]),
        "calibration": {name: np.asarray(x).tolist() for name, x in saved["calibration"].items()},
        **rule.exported(classes, thresholds),
    }


def rule_of(model: Description) -> tuple[Rule, Floats]:
    """Return the rule, which writes its own formulas and words, and its thresholds."""
    (state,) = model["model"]["state"].values()
    kind, numbers = revived(state["rule"])
    return rule_kinds()[kind](**numbers), revived(state["thresholds"])


def _training(model: Model, base: AdditiveModel) -> Description:
    """A saved model has no table, and so does not know its name."""
    # "Higher age favours 'bad'" has no place on a card that does not use age.
    data, params = model.original_data, without_features(base.params, base.unused_features)
    return {
        "table": None if data is None or data.name == "untitled" else str(data.name),
        "rows": round(float(base._named.class_rows.sum()), 6),
        "class_rows": base._named.class_rows.round(6).tolist(),
        "unused_features": list(base.unused_features),
        "settings": dict(settings_in_force(base.PARAMETERS, params)),
    }


def _assessment(model: DecisionModel) -> Description:
    found = model.assessment
    names = "class", "rows", "right", "undecided", "missed"
    return {
        "sentence": found.sentence,
        "guaranteed": bool(found.guaranteed),
        "met": bool(found.met),
        **{name: float(getattr(found, name)) for name in ("rows", "decided", "wrong")},
        "by_class": [dict(zip(names, counts, strict=True)) for counts in found.class_counts],
    }
