"""Compares a batch's answers and risks with those of the rows that tested the rule.

One of these must have moved beyond chance, at 1% for all tests together:

- the share of an answer, by as much as from 59% to 49%, or from 2% to 6% (Cohen's h of 0.2);
- the mean risk, by a fifth of its standard deviation;
- the risk's distribution, by a stability index of 0.25. This is skipped for a base with few
  distinct risks, such as a tree.

The folds' models answer a little otherwise than the final one, so any share or mean between theirs
counts as expected.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.reading import Reading
from ..core.common.arrays import Floats, Ints
from ..core.monitoring.answers import BANDS, AnswerShift, AnswerSummary, answer_shift, rows_worth
from ..core.monitoring.clusters import Clusters
from ..data.words import as_percent, percent, told_apart
from ..deciding.expectation import expectation_of
from ..deciding.point_reasons import risk_classes
from .slices import Slices

EXPECTED, ALL_ROWS = "expected", "all rows"


class CheckedPart(NamedTuple):
    n_rows: int
    summary: AnswerSummary
    #: None if the model expects nothing.
    shift: AnswerShift | None


class CheckedAnswers:
    """Its classes are those of the model's domain."""

    def __init__(self, reading: Reading, weights: Floats, worth_of_a_row: float) -> None:
        """`worth_of_a_row` is below 1 if rows are related in a way that the table does not show."""
        self._sets, self._risks = reading.sets()[0], reading.guesses.probabilities
        self._weights, self._worth = weights, worth_of_a_row
        expectation, model = expectation_of(reading.model), reading.model
        self.expected = expectation.answers if expectation else None
        self.classes: tuple[str, ...] = model.domain.class_var.values
        self.kinds = [*(f"answered {name}" for name in self.classes), "undecided"]
        #: The classes whose risks are shown. Of two, one says all.
        self.shown = list(range(len(self.classes)))
        if len(self.classes) == 2:
            self.shown = [self.classes.index(risk_classes(reading)[0])]

    def part(self, rows: Ints, measured: Ints, clusters: Clusters, n_looks: int) -> CheckedPart:
        """The `clusters` are those of the `measured` rows, which may be only some of the `rows`."""
        sets, risks, weights = self._sets, self._risks, self._weights
        worth = rows_worth(sets[measured], risks[measured], weights[measured], clusters)
        summary = AnswerSummary.of(sets[rows], risks[rows], weights[rows], worth * self._worth)
        shift = answer_shift(self.expected, summary, n_looks) if self.expected else None
        return CheckedPart(len(rows), summary, shift)

    def periods(self, periods: Slices, clusters: Clusters) -> dict[str, CheckedPart]:
        parts = {}
        for n, name in enumerate(periods.names):
            if len(rows := np.flatnonzero((periods.labels == n) & (self._weights > 0))):
                parts[name] = self.part(rows, rows, clusters.take(rows), 2 * len(periods.names))
        return parts

    def frame(self, parts: dict[str, CheckedPart], title: str | None) -> pd.DataFrame:
        columns = ["rows", *self.kinds, *(f"risk of {self.classes[c]}" for c in self.shown)]
        lines = [(n_rows, *x.shares, *x.means[self.shown]) for n_rows, x, _ in parts.values()]
        frame = pd.DataFrame(lines, pd.Index(list(parts), name=title), columns)
        return frame.assign(shifted=[bool(x.shift and x.shift.is_any) for x in parts.values()])

    def distribution(self, part: CheckedPart, c: int) -> pd.DataFrame:
        assert self.expected is not None
        ends = list(map(as_percent, BANDS))
        labels = [f"< {ends[0]}", *map("{} to < {}".format, ends, ends[1:]), f"≥ {ends[-1]}"]
        both = {"training": self.expected.bands[c], "batch": part.summary.bands[c]}
        frame = pd.DataFrame(both, pd.Index(labels, name=f"risk of {self.classes[c]}"))
        return frame[frame.any(axis=1)]

    def on_shift(self, part: CheckedPart) -> str:
        """Name the answers whose shares have moved most, and the risk."""
        expected, (_, batch, shift), clauses = self.expected, part, []
        assert expected is not None
        assert shift is not None
        names = [*(f"answered '{name}'" for name in self.classes), "left undecided"]
        moved = np.argsort(-np.abs(batch.shares - expected.shares), kind="stable")
        for k in moved[shift.answers[moved]][:2]:
            now, before = told_apart(batch.shares[k], expected.shares[k])
            clauses.append(f"{now} are {names[k]}, where {before} were expected")
        gaps = np.abs(batch.means - expected.means)
        if risen := [c for c in self.shown if shift.risks[c]]:
            c = max(risen, key=gaps.__getitem__)
            now, before = percent(batch.means[c]), percent(expected.means[c])
            risk = f"the risk of '{self.classes[c]}' is {now} on average, against {before}"
            clauses.append(risk + ", and is spread otherwise" * bool(gaps[c] < 0.02))
        return "; ".join(clauses)
