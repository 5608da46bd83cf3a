"""Describes a model as plain data. It is the JSON file, and all that the other writers are given.

doc/export.md defines each field. A change to their meaning needs a new `VERSION`.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from Orange.base import Model
from Orange.data import Variable

from ..additive import AdditiveModel
from ..base.reading import profile_of
from ..core.additive.lines import Axis, Line
from ..core.additive.options import Doubt
from ..core.common.arrays import TOLERANCE, Floats
from ..data.profile import Profile
from ..data.words import answer_text, quoted, set_text
from ..deciding.model import DecisionModel
from ..deciding.rules import Costs, Coverage, ErrorLimit, MissLimit, Utility
from .columns import Source, on_columns

FORMAT, VERSION = "Orange3-Credal additive model", 1
Description: TypeAlias = dict[str, Any]


def describe(model: Model) -> Description:
    """Refuse, with the reason, a model whose answers the description would not give exactly."""
    base = _additive_base(model)
    named, declared = base._named, list(base.domain.class_var.values)
    sources = [Source(feature) for feature in named.features]
    lines = [on_columns(line, sources) for line in named.classifier.lines]
    checks = _checks(profile_of(model))
    own_lines = [line for line in named.classifier.lines if len(line.axes) == 1]
    features = [
        _feature(source, mark.test or doubt == Doubt.ANY)
        | {"check": checks.get(source.name), "rounded": _rounded(source, line)}
        for source, mark, doubt, line in zip(
            sources, base._marks, named.blank_doubts, own_lines, strict=True
        )
    ]
    has_rule = model is not base
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": model.name,
        "target": base.domain.class_var.name,
        "classes": declared,
        "class_texts": [set_text([name]) for name in declared],
        "decided_texts": [answer_text([name], declared) for name in declared],
        "scored_classes": list(named.classes),
        "alpha": float(named.alpha),
        "odds": float(named.odds),
        "tolerance": TOLERANCE,
        "features": features,
        "intercept": {"points": lines[0].points.tolist(), "variances": lines[0].variances.tolist()},
        "lines": [_line(line) for line in lines[1:]],
        "rule": _rule(model, declared) if has_rule else None,
        "training": _training(model, base),
        "assessment": _assessment(model) if has_rule else None,
    }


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


def _feature(source: Source, is_marked: bool) -> Description:
    variable, feature = source.variable, source.feature
    is_non_mar = bool(is_marked and np.isnan(source.fill))
    found = {"column": source.name, "label": feature.name, "type": "number", "non_mar": is_non_mar}
    if variable.is_time and (variable.have_date or variable.have_time):
        found["type"] = "date" if variable.have_date else "time"
        found["utc_offset"] = _utc_offset(variable)
    if variable.is_discrete:
        labels = [feature.values[int(code)] for code in source.codes]
        found |= {"type": "category", "values": source.values, "value_labels": labels}
        found["gap_values"] = source.dropped
        if is_non_mar and (unreached := [v for v in feature.values if v not in labels]):
            raise ValueError(
                f"A gap in '{feature.name}' may hide {quoted(unreached)}, which its column never "
                "holds, and an exported file cannot say that. Remove the unused values."
            )
    return found


def _rounded(source: Source, line: Line) -> list[Description]:
    spans = source.rounded(line.axes[0])
    return [{"number": number, "from": low, "to": high} for number, low, high in spans]


def _utc_offset(variable: Variable) -> float | None:
    """Return seconds; None if the times named no zone, and 0 if their offset is not fixed."""
    if variable._timezone is None:  # `timezone` would say UTC
        return None
    offset = variable.timezone.utcoffset(None)
    return 0.0 if offset is None else float(offset.total_seconds())


def _checks(profile: Profile | None) -> dict[str, Description]:
    """Say, by column, what makes a row unfamiliar beside a cell that cannot be read."""
    checks: dict[str, Description] = {}
    if profile is None:
        return checks
    for j, feature in zip(
        np.flatnonzero(profile.is_checked), profile.checked_features, strict=True
    ):
        source, ends = Source(feature), np.array(profile.familiar)[:, j]
        if feature.is_continuous or source.name not in checks:
            checks[source.name] = {
                "training_range": _finite(np.array([profile.low[j], profile.high[j]])),
                "familiar_range": _finite(ends),
                "gap_is_unfamiliar": bool(source.fill < ends[0] or source.fill > ends[1]),
            }
    return checks


def _line(line: Line) -> Description:
    found = {
        "axes": [_axis(axis) for axis in line.axes],
        "points": line.points.tolist(),
        "variances": line.variances.tolist(),
    }
    is_curve = len(line.axes) == 1 and len(line.axes[0].knots)
    return found | ({"sags": line.sags.tolist()} if is_curve else {})


def _axis(axis: Axis) -> Description:
    curve = {"knots": axis.knots.tolist(), "special": axis.special.tolist()}
    return {"feature": int(axis.feature)} | (curve if len(axis.knots) else {})


def _finite(numbers: Floats) -> list[float | None]:
    return [float(x) if np.isfinite(x) else None for x in numbers]


#: Each rule's kind, and the numbers that its sets depend on, given its classes and thresholds.
_RULES: dict[type, tuple[str, Callable[[Any, Sequence[str], Floats], Description]]] = {
    Utility: ("utility", lambda rule, _, __: {"u": rule.u}),
    ErrorLimit: (
        "error limit",
        lambda rule, _, found: {"error": rule.error, "threshold": _finite(found)[0]},
    ),
    Coverage: ("coverage", lambda _, __, found: {"thresholds": _finite(found)}),
    MissLimit: ("miss limit", lambda _, __, found: {"thresholds": _finite(found)}),
    Costs: (
        "costs",
        lambda rule, classes, _: {
            "costs": rule._loss(classes).tolist(),
            "undecided": rule.undecided,
        },
    ),
}


def _rule(model: DecisionModel, declared: Sequence[str]) -> Description:
    fitted, rule = model._fitted, model.rule
    if type(rule) not in _RULES:
        raise ValueError(
            f"The rule {type(rule).__name__} has no formula to export. "
            f"Use one of {', '.join(kind.__name__ for kind in _RULES)}."
        )
    (kind, numbers), calibration = _RULES[type(rule)], fitted.calibration
    classes = [declared[c] for c in fitted.classes]
    return {
        "kind": kind,
        "aim": str(rule),
        "classes": classes,
        "doubts_unfamiliar": bool(model.doubt_unfamiliar),
        "calibration": {
            "temperature": float(calibration.temperature),
            "offsets": np.broadcast_to(calibration.offsets, len(classes)).tolist(),
            "floor": float(calibration.floor),
            "shares": calibration.shares.tolist(),
        },
        **numbers(rule, classes, fitted.thresholds),
    }


def _training(model: Model, base: AdditiveModel) -> Description:
    """A saved model has no table, and so does not know its name."""
    data, params = model.original_data, base.params
    return {
        "table": None if data is None or data.name == "untitled" else str(data.name),
        "class_rows": base._named.class_rows.round(6).tolist(),
        "unused_features": list(base.unused_features),
        "settings": {p.label: p.text(params[p.name]) for p in base.PARAMETERS if p.name in params},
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
