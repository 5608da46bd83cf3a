"""Tests a model's promise on new rows whose outcomes are known."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Table, Variable

from ..base.notebook import short_repr, summary_html
from ..base.parameters import NumberParameter
from ..core.common.arrays import Ints
from ..core.common.progress import Progress, no_progress, part_of
from ..data.grouping import (
    GroupArgument,
    GroupName,
    check_column,
    column_name,
    group_name,
    related_rows,
)
from ..data.matching import name_in
from ..data.notices import notify
from ..data.tables import NewRows, frame_to_table
from ..data.words import cell_text
from ..deciding.assessment import on_neglected
from ..deciding.counts import neglected_classes
from ..deciding.model import DecisionModel
from ..deciding.outcomes import Outcomes, outcomes_of, read_with_outcomes
from ..deciding.rules.rule import OPEN, Measure, checked_share
from . import verdict as words
from .lines import AuditedRows, Verdict, judge, promise_of
from .slices import by_periods, by_values

LIMIT = NumberParameter("limit", "Limit", **OPEN)


@dataclass(frozen=True, eq=False)
class Audit:
    """Each frame counts, for its part of the rows: the `rows`; those `decided`; those decided
    `right`, `undecided` with the true class in the set, or `missed`; and those decided `wrong`.

    Its `rate` has a 95% interval from `lower` to `upper`, a `limit` and a `verdict`.
    """

    #: "broken" if some rate is above its limit, "holds" if every rate is below, else "unclear".
    verdict: Verdict
    #: The rates are of the "wrong" rows among the decided ones, or of the "missed" among all.
    measure: Measure
    #: One line, for all rows with an outcome.
    overall: pd.DataFrame
    #: A line per true class. Here the rate is always of the missed rows.
    by_class: pd.DataFrame
    #: A line per value of `by`, or None. If each class has a limit: per value and class.
    by_group: pd.DataFrame | None
    #: The same per period of `time`. Periods show a course, and get no verdict.
    by_period: pd.DataFrame | None
    #: The verdict in one sentence, and then the details.
    headline: str
    details: tuple[str, ...]
    #: What may make these rows a poor test. They were also given as warnings.
    warnings: tuple[str, ...]
    #: The rows that have an outcome and, by frame, the line that each is in.
    _known: Ints = field(repr=False)
    _members: dict[str, Ints] = field(repr=False)

    def rows(self, part: str, line: int) -> Ints:
        """Return the rows behind the `line` at this index of a `part`, like "by_class"."""
        if part not in self._members:
            raise ValueError(f"part must be one of {', '.join(self._members)}, not {part!r}.")
        return self._known[self._members[part] == line]

    def to_table(self) -> Table:
        """Return the lines of all frames. `part` and `value` say which rows a line is about."""
        frames = []
        for name in self._members:
            lines = getattr(self, name)
            index = lines.index.to_frame(index=False).map(cell_text)
            of_class = index.iloc[:, -1] if name == "by_class" or index.shape[1] > 1 else ""
            is_split = name in ("by_group", "by_period")
            labels = {
                "part": cell_text(lines.index.names[0] or "all rows"),
                "value": index.iloc[:, 0] if is_split else "",
                "true class": of_class,
                "rate of": "missed" if name == "by_class" else self.measure,
            }
            frames.append(lines.reset_index(drop=True).assign(**labels))
        frame = pd.concat(frames, ignore_index=True)
        return frame_to_table(frame.assign(verdict=frame.pop("verdict")), "Audit")

    def __str__(self) -> str:
        return " ".join([self.headline, *self.warnings, *self.details])

    def __repr__(self) -> str:
        return short_repr(self, f"{self.verdict}. {self.headline}")

    def _repr_html_(self) -> str:
        tables = {
            f"Rate of {self.measure} rows": self.overall,
            "Rate of missed rows, by true class": self.by_class,
            "By group": self.by_group,
            "By period": self.by_period,
        }
        sentences, shares = [self.headline, *self.warnings], ("rate", "lower", "upper", "limit")
        return summary_html(f"Audit: {self.verdict}", sentences, tables, shares=shares)


def audit(
    model: Model,
    data: NewRows,
    by: str | Variable | None = None,
    limit: float | None = None,
    *,
    group: GroupArgument = None,
    time: str | Variable | None = None,
    callback: Progress = no_progress,
) -> Audit:
    """Tell whether a `model` keeps its promise on `data`, whose true classes have become known.

    The promise is the rule's limit or coverage, and otherwise the bound in its assessment. `limit`
    takes the place of that number; a model without a rule needs one for its wrong decisions.

    `by` names a column for each of whose values the promise is tested too, and `time` one by which
    the rates are given over time. `group` names one, such as a patient's id, whose rows are not
    independent; by default the model's own, or else one that is detected, and False means none.
    `callback` is told the share of the work done.

    >>> from orangecontrib.credal import DecisionLearner, ErrorLimit, NCCLearner
    >>> heart = Table("heart_disease")
    >>> model = DecisionLearner(NCCLearner(), ErrorLimit(0.15))(heart[::2])
    >>> found = audit(model, heart[1::2], by="gender")
    >>> found.verdict != "broken", found.by_group["rows"].to_dict()
    (True, {'female': 53, 'male': 98})
    """
    by, group, time = column_name("by", by), group_name(group), column_name("time", time)
    limit = None if limit is None else checked_share(LIMIT, limit)
    outcomes = outcomes_of(read_with_outcomes(model, data), part_of(callback, 0, 0.8))
    found = audit_of(outcomes, by, limit, group, time)
    for warning in found.warnings:
        notify(warning)
    callback(1)
    return found


def audit_of(
    outcomes: Outcomes, by: str | None, limit: float | None, group: GroupName, time: str | None
) -> Audit:
    model, is_known = outcomes.reading.model, outcomes.truth >= 0
    promise, table = promise_of(model, limit), outcomes.reading.table[is_known]
    by, time = name_in(table.domain, by), name_in(table.domain, time)
    check_column(table, "group", name_in(table.domain, group or None))
    if group is None and isinstance(model, DecisionModel):
        group = model.assessment.group
    related = related_rows(table, group)
    rows = AuditedRows(outcomes, related.labels, promise)
    parts = {"overall": rows.overall(), "by_class": rows.by_class()}
    if by is not None:
        parts["by_group"] = rows.by_slices(by, by_values(table, by))
    frames = {name: part.lines for name, part in parts.items()}
    verdict = judge(list(frames.values()))
    warnings = words.warnings(outcomes)
    headline, *details = words.sentences(verdict, promise, bool(warnings), **frames)
    details.append(
        on_neglected(frames["by_class"], neglected_classes(frames["by_class"], promise.of_class))
    )
    details += words.on_rows(int((~is_known).sum()), related)
    if time is not None:
        parts["by_period"] = rows.by_slices(time, by_periods(table, time))
    shown = {name: part.lines.drop(columns="independent") for name, part in parts.items()}
    return Audit(
        verdict,
        promise.measure,
        shown["overall"],
        shown["by_class"],
        shown.get("by_group"),
        shown.get("by_period"),
        headline,
        tuple(filter(None, details)),
        warnings,
        np.flatnonzero(is_known),
        {name: part.labels for name, part in parts.items()},
    )
