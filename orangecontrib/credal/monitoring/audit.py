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
from ..data.grouping import GroupArgument, GroupName, check_column, column_name, group_name
from ..data.matching import name_in
from ..data.notices import notify
from ..data.tables import NewRows, frame_to_table
from ..data.words import cell_text
from ..deciding.figures import Figures
from ..deciding.outcomes import Outcomes, outcomes_of, read_with_outcomes
from ..deciding.rules.rule import OPEN, Measure, checked_share
from .columns import cases_of, time_column, time_name
from .lines import WORKING, AuditedRows, Verdict, judge, measure_of
from .performance import AuditedRisks, RivalRisks, rival_risks
from .promise import promise_of
from .slices import by_values, timeline_of
from .verdict import VerdictFindings

LIMIT = NumberParameter("limit", "Limit", **OPEN)


@dataclass(frozen=True, eq=False)
class Audit:
    """Each frame counts, for its part of the rows with an outcome: the `rows`; those `decided`;
    those decided `right`, `undecided` with the true class in the set, or `missed`; and those
    decided `wrong`. `no_outcome` counts the rows that may belong to it too.

    Its `rate` has a 95% interval from `lower` to `upper`, a `limit` and a `verdict`. If outcomes
    that were chosen leave the rate open, it is NaN, and lies between `least` and `most`. Over time,
    `since` names the period in which a broken rate seems to have risen.
    """

    #: "broken" if some rate is above its limit, "holds" if every rate is below, "unknown" if these
    #: rows cannot tell, and "unclear" if they could but are too few.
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
    #: A line per answer: the `rate` at which it missed, what the rule's trial `expected`, and
    #: whether it `is_worse` than that beyond chance.
    by_answer: pd.DataFrame
    #: The outcomes are known for some answers more than for others, or some answer is absent.
    are_chosen: bool
    #: The verdict in one sentence, and then the details.
    headline: str
    details: tuple[str, ...]
    #: What may make these rows a poor test. They were also given as warnings.
    warnings: tuple[str, ...]
    #: By frame, the line that each row is in, or -1.
    _members: dict[str, Ints] = field(repr=False)
    _risks: AuditedRisks = field(repr=False)

    @property
    def performance(self) -> pd.DataFrame:
        """The AUC, the calibration and more, with 95% intervals. It is `figures().performance`."""
        return self.figures()._told()

    def figures(self, risk_of: str | None = None) -> Figures:
        """Return the `performance`, with its curves and notes. Chosen outcomes give only blanks.

        They are for the class `risk_of` against the rest: by default the one that the rule guards
        most, or else the rarest.
        """
        return self._risks.figures(risk_of)

    def performance_by_group(self, risk_of: str | None = None) -> pd.DataFrame:
        """Return, per value of `by`, the AUC and the calibration for the class `risk_of`.

        Each answer's share follows, of `all_rows` with or without an outcome, and then its
        ratio to the part that gets the answer most often.
        """
        return self._risks.parts(risk_of)

    def rows(self, part: str, line: int) -> Ints:
        """Return the rows behind the `line` at this index of a `part`, like "by_class"."""
        if part not in self._members:
            raise ValueError(f"part must be one of {', '.join(self._members)}, not {part!r}.")
        return np.flatnonzero(self._members[part] == line)

    def to_table(self) -> Table:
        """Return the lines of all frames but `by_answer`. `part` and `value` say whose they are."""
        frames = []
        for name in (name for name in self._members if name != "by_answer"):
            lines = getattr(self, name)
            index = lines.index.to_frame(index=False).map(cell_text)
            of_class = index.iloc[:, -1] if name == "by_class" or index.shape[1] > 1 else ""
            is_split = name in ("by_group", "by_period")
            labels = {
                "part": cell_text(lines.index.names[0] or "all rows"),
                "value": index.iloc[:, 0] if is_split else "",
                "true class": of_class,
                "rate of": measure_of(name, self.measure),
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
            "Rate of missed rows, by answer": self.by_answer if self.are_chosen else None,
            "By group": self.by_group,
            "By period": self.by_period,
        }
        sentences = [self.headline, *self.warnings]
        shares = "rate", "least", "most", "lower", "upper", "limit", "expected"
        return summary_html(f"Audit: {self.verdict}", sentences, tables, shares=shares)


def audit(
    model: Model,
    data: NewRows,
    by: str | Variable | None = None,
    limit: float | None = None,
    *,
    group: GroupArgument = None,
    time: GroupArgument = None,
    rival: Model | None = None,
    callback: Progress = no_progress,
) -> Audit:
    """Tell whether a `model` keeps its promise on `data`, whose true classes have become known.

    The promise is the rule's limit or coverage, and otherwise the bound in its assessment. `limit`
    takes the place of that number; a model without a rule needs one for its wrong decisions.

    Where outcomes are known for some answers more than for others, rates are ranges and the verdict
    may be "unknown". Of returned worklists, the rows that were drawn for checking are used.

    `by` names a column for each of whose values the promise is tested too. With a `time` column
    the audit may be repeated as rows are added; by default that is a worklist's date, and False
    means none. `group` names one, such as a patient's id, whose rows are not independent; by
    default the model's own, or else one that is detected, and False means none. `rival` is
    another model of the same target, whose risks are measured on the same rows. `callback` is told
    the share of the work done.

    >>> from orangecontrib.credal import DecisionLearner, ErrorLimit, NCCLearner
    >>> heart = Table("heart_disease")
    >>> model = DecisionLearner(NCCLearner(), ErrorLimit(0.15))(heart[::2])
    >>> found = audit(model, heart[1::2], by="gender")
    >>> found.verdict != "broken", found.by_group["rows"].to_dict()
    (True, {'female': 53, 'male': 98})
    """
    by, group, time = column_name("by", by), group_name(group), time_name(time)
    limit = None if limit is None else checked_share(LIMIT, limit)
    outcomes = outcomes_of(read_with_outcomes(model, data), part_of(callback, 0, 0.8))
    of_rival = None if rival is None else rival_risks(rival, outcomes.reading)
    found = audit_of(outcomes, by, limit, group, time, of_rival)
    for warning in found.warnings:
        notify(warning)
    callback(1)
    return found


def audit_of(
    outcomes: Outcomes,
    by: str | None,
    limit: float | None,
    group: GroupName,
    time: GroupName,
    rival: RivalRisks | None = None,
) -> Audit:
    model, table = outcomes.reading.model, outcomes.reading.table
    by, time = name_in(table.domain, by), time_column(table, time)
    check_column(table, "column to compare by", by)
    promise, timeline = promise_of(model, limit), timeline_of(table, time) if time else None
    cases = cases_of(model, table, group, ignored={by, time})
    rows = AuditedRows(outcomes, cases.clusters, promise, timeline)
    parts = {"overall": rows.overall(), "by_class": rows.by_class()}
    if compared := None if by is None else (by, by_values(table, by)):
        parts["by_group"] = rows.by_slices(*compared)
    verdict = judge([part.lines for part in parts.values()], can_be_judged=not cases.lacking)
    if time and timeline:
        parts["by_period"] = rows.by_slices(time, timeline.periods, is_tested=False)
    parts["by_answer"] = rows.by_answer()
    frames = {name: part.lines for name, part in parts.items()}
    for lines in frames.values() if cases.lacking else ():
        lines[["lower", "upper"]] = np.nan
    frames["by_answer"]["is_worse"] &= not cases.lacking
    findings = VerdictFindings(verdict, promise, outcomes, cases, frames)
    headline, *details = filter(None, findings.sentences())
    shown = {name: lines.drop(columns=WORKING, errors="ignore") for name, lines in frames.items()}
    return Audit(
        verdict=verdict,
        measure=promise.measure,
        overall=shown["overall"],
        by_class=shown["by_class"],
        by_group=shown.get("by_group"),
        by_period=shown.get("by_period"),
        by_answer=shown["by_answer"],
        are_chosen=outcomes.are_chosen,
        headline=headline,
        details=tuple(details),
        warnings=findings.warnings(),
        _members={name: part.labels for name, part in parts.items()},
        _risks=AuditedRisks(outcomes, cases, rival, compared),
    )
