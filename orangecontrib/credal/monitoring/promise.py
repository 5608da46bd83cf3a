"""What an audit holds a model to, and how many rows it takes to see that broken."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

import numpy as np
from Orange.base import Model

from ..core.monitoring.sequential import rows_to_see
from ..deciding.model import DecisionModel
from ..deciding.rules.rule import Measure

#: The count that each rate is a share of.
AMONG = {"wrong": "decided", "missed": "rows"}


class Promise(NamedTuple):
    measure: Measure
    #: Whose limit it is, for the sentence.
    source: str
    #: The limit over all classes, or NaN; or else one per class.
    overall: float = np.nan
    by_class: Mapping[str, float] = {}


def promise_of(model: Model, limit: float | None) -> Promise:
    """The user's `limit` takes the place of the model's number."""
    if not isinstance(model, DecisionModel):
        return Promise("wrong", "your limit", limit or np.nan)
    rule, source = model.rule, "your limit" if limit else "the promise"
    if overall := rule.overall_limit():
        return Promise(overall[0], source, limit or overall[1])
    limits = {name: rule.limit_of(name) for name in model.domain.class_var.values}
    if any(limits.values()):
        by_class = {name: limit or x if x < 1 else np.nan for name, x in limits.items()}
        return Promise("missed", source, by_class=by_class)
    bound = model.assessment.error_upper if model.assessment.decided else np.nan
    return Promise("wrong", source if limit else "the model's own bound", limit or bound)


class FollowUp(NamedTuple):
    #: How many rows must be drawn at random from all rows, and followed up.
    rows: int
    #: The rate that is then seen at twice its `limit`. With no class, it is over all of them.
    measure: Measure
    class_name: str | None
    limit: float


def follow_up_needed(model: Model) -> FollowUp | None:
    """Return what it takes for an audit over time to find a rate at twice its limit.

    It does so four times in five, and sooner if the rate was that high from the first list. Of
    several limits, this is the one that takes longest. None means that the model has no limit that
    could be doubled, or decides nothing. The rows are taken to be of different cases.
    """
    if not isinstance(model, DecisionModel):
        return None
    promise, tested = promise_of(model, None), model.assessment
    # Each rate is of a part of the rows, so it takes that many more of all.
    parts: dict[str | None, tuple[float, float]] = {
        name: (promise.by_class[name], rows / tested.rows)
        for name, rows in tested.by_class["rows"].items()
        if not np.isnan(promise.by_class.get(name, np.nan))
    }
    if not promise.by_class:
        among = tested.decided / tested.rows if promise.measure == "wrong" else 1
        parts = {None: (promise.overall, among)}
    needs = [
        FollowUp(
            ceil(rows_to_see(2 * limit, limit, len(parts)) / share), promise.measure, name, limit
        )
        for name, (limit, share) in parts.items()
        if 0 < limit < 0.5 and share and tested.decided
    ]
    return max(needs, key=lambda need: need.rows, default=None)
