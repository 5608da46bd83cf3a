"""An audit's lines: the model's promise, the counts of each part of the rows, and the verdicts."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from Orange.base import Model

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.binomial import effective_rows
from ..core.monitoring import rates
from ..data.targets import weights_or_ones
from ..deciding.model import DecisionModel
from ..deciding.outcomes import Outcomes
from ..deciding.rules.rule import Measure
from .slices import Slices

Verdict: TypeAlias = Literal["broken", "holds", "unclear"]
#: The count that each rate is a share of.
AMONG = {"wrong": "decided", "missed": "rows"}


class Promise(NamedTuple):
    measure: Measure
    #: Whose limit it is, for the sentence.
    source: str
    #: The limit over all classes, or NaN; or else one per class.
    overall: float = np.nan
    by_class: Mapping[str, float] = {}

    def of_class(self, name: str) -> float:
        return self.by_class.get(name, 0.0)


def promise_of(model: Model, limit: float | None) -> Promise:
    """The user's `limit` takes the place of the model's number."""
    if not isinstance(model, DecisionModel):
        return Promise("wrong", "your limit", limit or np.nan)
    rule, source = model.rule, "your limit" if limit else "the promise"
    if overall := rule.overall_limit():
        return Promise(overall[0], source, limit or overall[1])
    own = {name: rule.limit_of(name) for name in model.domain.class_var.values}
    if any(own.values()):
        by_class = {name: limit or x if x < 1 else np.nan for name, x in own.items()}
        return Promise("missed", source, by_class=by_class)
    bound = model.assessment.error_upper if model.assessment.decided else np.nan
    return Promise("wrong", source if limit else "the model's own bound", limit or bound)


class Breakdown(NamedTuple):
    lines: pd.DataFrame
    #: The line that each row is in.
    labels: Ints


class AuditedRows:
    """The rows that have an outcome. Those of one of the `groups` are not independent."""

    def __init__(self, outcomes: Outcomes, groups: Ints, promise: Promise) -> None:
        reading, is_known = outcomes.reading, outcomes.truth >= 0
        sets, truth = reading.for_user(reading.sets()[0])[is_known], outcomes.truth[is_known]
        decided, missed = sets.sum(axis=1) == 1, ~sets[np.arange(len(sets)), truth]
        self._kinds: dict[str, Bools] = {
            "rows": np.ones(len(sets), dtype=bool),
            "decided": decided,
            "right": decided & ~missed,
            "undecided": ~decided & ~missed,
            "missed": missed,
            "wrong": decided & missed,
        }
        self._weights = weights_or_ones(reading.table)[is_known]
        self._groups, self._promise = groups, promise
        present, labels = np.unique(truth, return_inverse=True)
        self._classes = Slices([reading.class_var.values[c] for c in present], labels)
        self._limits = np.array([promise.by_class.get(c, np.nan) for c in self._classes.names])

    def overall(self) -> Breakdown:
        labels, (measure, _, limit, _) = np.zeros_like(self._groups), self._promise
        return self._part(labels, pd.Index(["all rows"]), measure, limit)

    def by_class(self) -> Breakdown:
        names, labels = self._classes
        return self._part(labels, pd.Index(names, name="class"), "missed", self._limits)

    def by_slices(self, column: str, slices: Slices) -> Breakdown:
        """If each class has a limit of its own, each slice has a line per class."""
        promise, classes = self._promise, self._classes
        if not promise.by_class:
            index = pd.Index(slices.names, name=column)
            return self._part(slices.labels, index, promise.measure, promise.overall)
        n_classes = len(classes.names)
        pairs, labels = np.unique(slices.labels * n_classes + classes.labels, return_inverse=True)
        index = pd.MultiIndex.from_product([slices.names, classes.names], names=[column, "class"])
        return self._part(labels, index[pairs], "missed", self._limits[pairs % n_classes])

    def _part(
        self, labels: Ints, index: pd.Index, measure: Measure, limits: Floats | float
    ) -> Breakdown:
        size, weights, among = len(index), self._weights, AMONG[measure]
        counts = {name: np.bincount(labels, weights * x, size) for name, x in self._kinds.items()}
        lines = pd.DataFrame(counts, index).astype(float if (weights % 1).any() else int)
        # A group is one heavy row, so each line counts it once at most.
        pairs, pair_of_row = np.unique(self._groups * size + labels, return_inverse=True)
        totals = np.bincount(pair_of_row, weights * self._kinds[among])
        n_rows = effective_rows(counts[among], np.bincount(pairs % size, totals**2, size))
        rate = (lines[measure] / lines[among]).to_numpy()
        lower, upper = rates.interval(rate, n_rows)
        found = {"rate": rate, "lower": lower, "upper": upper, "limit": limits, "verdict": ""}
        return Breakdown(lines.assign(**found, independent=n_rows), labels)


def tested(lines: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
    """Return what the tests in `rates` take."""
    return lines["rate"].to_numpy(), lines["independent"].to_numpy(), lines["limit"].to_numpy()


def judge(frames: list[pd.DataFrame]) -> Verdict:
    """Fill in the verdict of every line that has a limit. They are one family of tests."""
    given = tested(pd.concat(frames, ignore_index=True))
    cases = np.isnan(given[2]), rates.are_above(*given), rates.are_below(*given)
    verdicts = np.select(cases, ["", "broken", "holds"], "unclear").tolist()
    found = set(verdicts) - {""}
    for frame in frames:
        frame["verdict"], verdicts = verdicts[: len(frame)], verdicts[len(frame) :]
    return "broken" if "broken" in found else "holds" if found == {"holds"} else "unclear"
