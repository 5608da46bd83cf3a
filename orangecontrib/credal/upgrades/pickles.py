"""The formats of what is pickled, and a step from each format to the next.

To change what some kind of object saves, append a step to its list in `_STEPS`.
"""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from math import isnan
from typing import Any, TypeAlias

import numpy as np
from Orange.data import Domain

from ..core.common.arrays import Floats
from ..core.common.blanks import are_seldom
from ..core.monitoring.bins import Bins, Units, rounded_outward
from ..core.monitoring.reach import Ends, reached
from ..core.monitoring.remainder import Remainder
from ..data.columns import value_counts
from ..data.profile import blank_shares_of, by_place_in
from ..data.profile_rows import units_of
from ..data.ranges import SpecialValues

State: TypeAlias = dict[str, Any]
_PACKAGE = "orangecontrib.credal"
#: Pickles name the module of each class.
_MOVED_TO_COUNTING = "learners", "models", "scorecard"
#: The arguments that each learner has gained, with the values that stand for their absence.
_NEW_ARGUMENTS: dict[str, State] = {
    "_TreeLearner": {"required": None, "forbidden": None, "removed": None},
    "RawTableLearner": {"group": None, "time": None, "keep": None},
    "AdditiveLearner": dict.fromkeys(
        ("trusted_gaps", "whole_points", "cuts", "straight", "merge", "ignore")
    ),
    "DecisionLearner": {"doubt_unfamiliar": True, "required": (), "ranges": {}, "order": None},
}


def register_moved_modules() -> None:
    for name in _MOVED_TO_COUNTING:
        sys.modules[f"{_PACKAGE}.{name}"] = import_module(f"{_PACKAGE}.counting.{name}")


def new_arguments(learner: type) -> State:
    added = (_NEW_ARGUMENTS.get(kind.__name__, {}) for kind in learner.__mro__)
    return {name: value for arguments in added for name, value in arguments.items()}


def format_of(kind: str) -> int:
    """Return the format in which this release saves a kind of object."""
    return len(_STEPS[kind]) + 1


def upgraded(kind: str, saved: Mapping[str, Any], *context: Any) -> State:
    """Return a state in today's format. `context` is what the kind's steps need beside it."""
    if (saved_format := saved.get("format", 1)) > format_of(kind):
        raise ValueError(f"A later release of Orange3-Credal saved this {kind}. Update the add-on.")
    state = dict(saved)
    for step in _STEPS[kind][saved_format - 1 :]:
        state |= step(state, *context)
    return state | {"format": format_of(kind)}


def _unchanged(_state: State) -> State:
    """The next format only allows what an earlier release would misread."""
    return {}


def _lncc_1(_state: State) -> State:
    """It counted all gaps as MAR, and so goes on ignoring marks."""
    return {"uses_marks": False}


def _scorecard_1(state: State) -> State:
    """It saved no priors, and was always fitted with these."""
    priors = {
        "class_mass": 1.0,
        "single_mass": 2.0,
        "pair_mass": 10.0,
        "even_mass": 1.0,
        "case_weight": 1.0,
    }
    return {"counts": {**state["counts"], "priors": priors}}


def _rule_1(state: State) -> State:
    """It had no profile and no offsets, and always joined the base's sets."""
    assessment = state["assessment"]
    if state["rule"][1].get("undecided") is not None:  # it left rows that an answer cost less for
        warning = (
            "This rule now decides more rows than when it was saved, so what follows is out of "
            "date and no guarantee; retune it, or fit it again."
        )
        sentence = f"{warning} {assessment['sentence']}"
        assessment = {**assessment, "guaranteed": False, "sentence": sentence}
    calibration = {**state["calibration"], "offsets": np.zeros(len(state["classes"]))}
    return {"joins_base": True, "calibration": calibration, "assessment": assessment}


def _rule_2(state: State) -> State:
    """A coverage had no margin, and so held about every other time."""
    kind, numbers = state["rule"]
    numbers = {"confidence": 0.5, **numbers} if kind == "Coverage" else numbers
    return {"rule": (kind, numbers), "doubt_unfamiliar": state.get("doubt_unfamiliar", True)}


def _rule_3(state: State) -> State:
    return {"assessment": _from_worded_assessment(state["assessment"])}


def _rule_4(state: State) -> State:
    """It kept nothing of its answers and risks: neither for a batch, nor as figures."""
    return {"assessment": {**state["assessment"], "_expectation": None, "_figures": None}}


def _from_worded_assessment(worded: Mapping[str, Any]) -> State:
    """An assessment held its sentences, and not the findings behind them."""
    counts = "rows", "decided", "wrong", "covered", "wrong_if_forced", "cost", "cost_if_forced"
    circumstances, words = ("group", "time", "copies"), ("sentence", "headline", "choice", "advice")
    return {
        **{name: worded.get(name) for name in (*counts, "error_upper", "guaranteed", "met")},
        "class_counts": worded.get("class_counts", ()),
        "missed_if_forced": (),
        "_circumstances": {name: worded[name] for name in circumstances if name in worded},
        "_shortfall": None,
        "_never_named": (),
        "_recorded": {name: worded.get(name, "") for name in words},
    }


def _rule_5(_state: State) -> State:
    """Its classes had no order."""
    return {"order": ()}


def _profile_1(state: State, domain: Domain, curves: Mapping[str, SpecialValues]) -> State:
    """It had only the training range, with special values in it, and no count of blanks."""
    features, n_rows = domain.attributes, state["n_independent"]
    bins = Bins(value_counts(features), state["cuts"], units_of(features))
    ends = _ends_of_profile_1(state["low"], state["high"], by_place_in(curves, domain), bins.units)
    return ends._asdict() | {
        "is_declared": np.zeros(len(features), dtype=bool),
        "is_required": np.zeros(len(features), dtype=bool),
        "is_seldom_blank": are_seldom(blank_shares_of(bins, state["counts"]) * n_rows, n_rows),
    }


def _profile_2(state: State, domain: Domain, _curves: object) -> State:
    """It counted numbers at their exact cuts, each group as one row, and no remainders."""
    return {
        "slack": np.zeros_like(state["cuts"]),
        "n_independent": np.full(len(domain.attributes), state["n_independent"]),
        "remainder": tuple(Remainder.none()),
        "learned": None,
    }


def _ends_of_profile_1(
    low: Floats, high: Floats, curves: Mapping[int, SpecialValues], units: Units
) -> Ends:
    """Where a special value lies far from the curve, the curve's knots stand for the range."""
    low, high = low.copy(), high.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        least, most = 1.5 * low - high / 2, 1.5 * high - low / 2
    least, most = np.where(np.isinf(low), low, least), np.where(np.isinf(high), high, most)
    for j, curve in curves.items():
        knots = np.array([curve.first, curve.last])
        if isnan(curve.first) or units.scale[j] != 1 or units.shift[j] or np.isinf(low[j]):
            continue
        first, last = rounded_outward(knots[:1], knots[1:], np.diff(knots))
        # Knots leave out a column's tails, so each end reaches as if the mean were at the other.
        (lowest,), (highest,) = reached(first, last, last)[0], reached(first, last, first)[1]
        if curve.special.min() < lowest or curve.special.max() > highest:
            low[j], high[j], least[j], most[j] = first[0], last[0], lowest, highest
    return Ends(low, high, np.where(low >= 0, np.maximum(least, 0), least), most)


#: By the kind's name in a message, the steps from format 1 on. Each returns the entries it changes.
_STEPS: dict[str, list[Callable[..., State]]] = {
    "model": [],
    "LNCC model": [_lncc_1],
    "scorecard": [_scorecard_1],
    "additive model": [_unchanged, _unchanged],
    "decision rule": [_rule_1, _rule_2, _rule_3, _rule_4, _rule_5],
    "profile": [_profile_1, _profile_2],
    "table of predictions": [lambda _state: {"reasons": False}, _unchanged],
}
