"""Makes a saved state of an exported file that holds only the arithmetic, as version 1 does.

Each state is in the oldest format that can say it, and `pickles` takes it from there.
"""

import re
from collections.abc import Mapping, Sequence
from math import inf, nan
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, TimeVariable, Variable
from Orange.data.util import get_unique_names
from Orange.preprocess.transformation import Identity, Lookup

from ..core.common.binomial import upper_bound
from ..core.monitoring.bins import DECILES, Bins
from ..data.columns import value_counts
from ..data.profile_rows import units_of
from .pickles import State

Fields: TypeAlias = Mapping[str, Any]
_SHARE = r"([\d.e+-]+)%"


def additive_state(exported: Fields) -> State:
    columns = {feature["column"]: _column(feature) for feature in exported["features"][::-1]}
    used = [feature for feature in exported["features"] if feature.get("used", True)]
    features: list[Variable] = []
    for feature in used:
        features.append(_feature(feature, columns[feature["column"]], features))
    target = DiscreteVariable(exported["target"], exported["classes"])
    original = Domain(list(columns.values())[::-1], target)
    lines = [_line(line, features) for line in (exported["intercept"], *exported["lines"])]
    lines[0]["rows"] = np.array(exported["training"]["class_rows"], dtype=float)
    settings = exported["training"]["settings"]
    limits = {"max_features": settings.get("Most features"), "max_pairs": settings["Most pairs"]}
    if not (0 < exported["alpha"] <= 1 <= exported["odds"]):
        raise ValueError("Its caution is out of range.")
    return {
        "format": 1,
        "name": exported["name"],
        "params": {name: float(exported[name]) for name in ("alpha", "odds")}
        | {name: int(text.replace(",", "")) for name, text in limits.items() if text},
        "original_domain": original,
        "domain": Domain(features, target),
        "columns": list(range(len(features))),
        "marks": [(False, bool(feature.get("non_mar"))) for feature in used],
        "classes": np.array([target.values.index(name) for name in exported["scored_classes"]]),
        "lines": lines,
        "profile": _profile(exported, original),
    }


def _column(feature: Fields) -> Variable:
    name, kind = feature["column"], feature["type"]
    if kind == "category":
        return DiscreteVariable(name, [*feature["gap_values"], *feature["values"]])
    if kind == "number":
        return ContinuousVariable(name)
    return TimeVariable(name, have_date=kind == "date", have_time=True)


def _feature(feature: Fields, column: Variable, earlier: Sequence[Variable]) -> Variable:
    """A column may stand behind several features, and have values that count as a gap."""
    name = get_unique_names([variable.name for variable in earlier], column.name)
    dropped, hidden = feature.get("gap_values", []), feature.get("hidden_values", [])
    if dropped or hidden:
        codes = np.append([nan] * len(dropped), np.arange(len(feature["values"])))
        return DiscreteVariable(name, [*feature["values"], *hidden], Lookup(column, codes))
    return column if name == column.name else column.copy(Identity(column), name=name)


def _line(line: Fields, features: Sequence[Variable]) -> State:
    axes = [
        {
            "feature": axis["feature"],
            "knots": np.array(axis.get("knots", ()), dtype=float),
            "special": np.array(axis.get("special", ()), dtype=float),
            "n_values": int(value_counts([features[axis["feature"]]])[0]),
        }
        for axis in line.get("axes", ())
    ]
    none = np.zeros(np.shape(line["points"]))
    tables = {name: np.array(line[name], dtype=float) for name in ("points", "variances")}
    return {"axes": axes, **tables, "sags": np.array(line.get("sags", none), float), "rows": none}


def _profile(exported: Fields, original: Domain) -> State | None:
    """It checks single rows. As it stands for no rows, no batch is compared with it."""
    by_name, columns = {x["column"]: x for x in exported["features"][::-1]}, original.attributes
    features = [by_name[column.name] for column in columns]
    if not any(checks := [feature["check"] or {} for feature in features]):
        return None

    def ends(name: str, endless: tuple[float, float]) -> Any:
        given = np.array([check.get(name, [None, None]) for check in checks], dtype=float)
        is_number = np.array([[column.is_continuous] for column in columns])
        return np.where(np.isnan(given) & is_number, endless, given).T

    low, high = ends("training_range", (-inf, inf))
    cuts = np.zeros((len(columns), len(DECILES)))
    profile = {
        "format": 1,
        "is_used": np.array([bool(x["check"]) and x.get("used", True) for x in features]),
        "low": low,
        "high": high,
        "cuts": cuts,
        "counts": np.ones(Bins(value_counts(columns), cuts, units_of(columns)).starts[-1]),
        "n_independent": 0.0,
        "sketch": (np.zeros(0, dtype=int), 0, ()),
    }
    if exported["version"] == 1:
        return profile
    least, most = ends("stated_range", (-inf, inf))
    return profile | {
        "format": 2,
        "least": least,
        "most": most,
        "is_declared": np.array([check.get("range_is_declared", False) for check in checks]),
        "is_required": np.array([check.get("required", False) for check in checks]),
        "is_seldom_blank": np.ones(len(columns), dtype=bool),
    }


def rule_state(exported: Fields, base: Any) -> State:
    rule, counts = exported["rule"], exported["assessment"]
    kind, numbers, thresholds = _rule(rule)
    lines = list(
        map(itemgetter("class", "rows", "right", "undecided", "missed"), counts["by_class"])
    )
    error = counts["wrong"] / (counts["decided"] or inf)
    assessment = {
        **{name: counts[name] for name in ("rows", "decided", "wrong", "guaranteed", "met")},
        "sentence": counts["sentence"],
        "covered": sum(rows - missed for _, rows, _, _, missed in lines),
        "wrong_if_forced": nan,
        "error_upper": float(upper_bound(error, counts["decided"], numbers.get("confidence", 0.9))),
        "class_counts": tuple(lines),
    }
    calibration = {name: np.array(x, dtype=float)[()] for name, x in rule["calibration"].items()}
    return {
        "format": 2,
        "name": exported["name"],
        "base": base,
        "rule": (kind, numbers),
        "thresholds": np.array(thresholds, dtype=float),
        "classes": np.array([exported["classes"].index(name) for name in rule["classes"]]),
        "calibration": calibration,
        "joins_base": True,
        "doubt_unfamiliar": bool(rule["doubts_unfamiliar"]),
        "profile": _profile(exported, base.original_domain),
        "assessment": assessment,
    }


def _rule(rule: Fields) -> tuple[str, State, list[float]]:
    """Return its class, numbers and thresholds. The user's own numbers stand only in its `aim`."""
    kind, aim, classes = rule["kind"], rule["aim"], rule["classes"]

    def share_before(words: str) -> float | None:
        match = re.search(f"{_SHARE} {re.escape(words)}", aim)
        return round(float(match[1]) / 100, 14) if match else None

    if kind == "utility":
        return "Utility", {"u": rule["u"]}, []
    if kind == "costs":
        loss = np.array(rule["costs"], dtype=float).reshape(len(classes), len(classes))
        costs: dict[str, dict[str, float]] = {}
        for a, y in np.argwhere(loss != 1 - np.eye(len(loss))).tolist():
            costs.setdefault(classes[y], {})[classes[a]] = float(loss[a, y])
        return "Costs", {"costs": costs, "undecided": rule["undecided"]}, []
    numbers: State = {"confidence": x} if (x := share_before("confidence")) else {}
    if kind == "error limit":
        threshold = inf if rule["threshold"] is None else rule["threshold"]
        return "ErrorLimit", numbers | {"error": rule["error"]}, [threshold]
    unlimited = rule.get("unlimited", [False] * len(classes))
    thresholds = [
        inf if has_none else -inf if least is None else least
        for _, least, has_none in zip(classes, rule["thresholds"], unlimited, strict=True)
    ]
    if kind == "coverage":
        numbers |= {"share": share_before("of the time"), "per_class": "for each class" in aim}
        return "Coverage", numbers, thresholds
    if kind != "miss limit" or re.search(r"' and [\d,]+ more ", aim):
        raise ValueError("It does not say all of its rule.")
    usual = share_before("of each ") or 1
    limits = {
        name: 1 if has_none else share_before(f"of '{name}'") or usual
        for name, has_none in zip(classes, unlimited, strict=True)
    }
    named = {name: limit for name, limit in limits.items() if limit != usual}
    numbers |= {"limit": named, "others": usual} if named else {"limit": usual}
    return "MissLimit", numbers, thresholds
