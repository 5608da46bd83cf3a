"""Gathers what a validation report says: from the rule's own test, and from other data."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Table, Variable

from ..base.parameters import column_names
from ..core.common.progress import Progress, part_of
from ..data.matching import name_in
from ..data.tables import NewRows
from ..data.words import quoted
from ..deciding.assessment import Assessment
from ..deciding.figures import Figures
from ..deciding.measuring import MeasuredByClass, TestedRows
from ..deciding.outcomes import Outcomes, outcomes_of, read_with_outcomes
from ..monitoring.audit import Audit, audit_of
from ..monitoring.batch import BatchCheck, batch_check_of
from ..monitoring.performance import answers_by_part, risks_by_part, rival_risks
from ..monitoring.slices import by_values


class Study(NamedTuple):
    """What a report is made of, beside the model's description."""

    model: Model
    data: NewRows | None = None
    rival: Model | None = None
    by: Iterable[str | Variable] | str | Variable | None = None


class OwnTest(NamedTuple):
    assessment: Assessment
    figures: Figures
    #: A frame per column to compare by, as `Audit.performance_by_group` gives it.
    parts: list[pd.DataFrame]


class OtherTest(NamedTuple):
    outcomes: Outcomes
    audit: Audit
    batch: BatchCheck
    figures: Figures
    parts: list[pd.DataFrame]
    #: The verdicts of subgroups for which the promise is broken, where that of all rows hides it.
    broken_parts: list[str]


def tests_of(
    study: Study, risk_of: str, progress: Progress
) -> tuple[OwnTest | None, OtherTest | None]:
    model, by = study.model, study.by
    columns = column_names("by", [by] if isinstance(by, str | Variable) else by)
    if study.data is None and study.rival is not None:
        raise ValueError(
            "A rival is compared on rows that neither model has seen. Give such data too, or "
            "remove the rival."
        )
    own = _own_test(model, risk_of, columns) if hasattr(model, "assessment") else None
    if study.data is None and not (own and own.figures.rows):
        why = " ".join(own.figures.notes) if own else "Put the model under a Decision Rule."
        raise ValueError(
            f"There is nothing to report, as the model has no figures of its own. {why} Or give "
            "the report rows with outcomes that the model has not seen."
        )
    other = None if study.data is None else _other_test(study, risk_of, columns, progress)
    if absent := [x for x in columns if not _is_in(x, _training_rows(model), other)]:
        raise ValueError(
            f"There is no column {quoted(absent)} to compare by. Correct the name, or give data "
            "that has it: a saved or retuned model keeps none of its training rows."
        )
    return own, other


def _is_in(column: str, training: Table | None, other: OtherTest | None) -> bool:
    tables = training, other.outcomes.reading.table if other else None
    return any(x is not None and name_in(x.domain, column) in x.domain for x in tables)


def _tested_rows(model: Model) -> TestedRows | None:
    figures = model.assessment._figures if hasattr(model, "assessment") else None
    return figures.tested if isinstance(figures, MeasuredByClass) else None


def _training_rows(model: Model) -> Table | None:
    """Return the rows that tested the rule, in that order, if the model still has them."""
    tested, table = _tested_rows(model), model.original_data
    if tested is None or table is None or model.assessment._circumstances.is_retuned:
        return None
    ids, first = np.unique(table.ids, return_index=True)  # rows with one id are copies
    return table[first[np.searchsorted(ids, tested.ids)]]


def _own_test(model: Model, risk_of: str, columns: Sequence[str]) -> OwnTest:
    figures, parts = model.assessment.figures(risk_of), []
    if columns and (table := _training_rows(model)) is not None:
        tested = _tested_rows(model)
        assert tested is not None
        for column in (x for x in columns if name_in(table.domain, x) in table.domain):
            slices, rows = by_values(table, name := name_in(table.domain, column)), tested.rows
            answers = answers_by_part(tested.sets, tuple(rows.classes), rows.weights, slices)
            risks = risks_by_part(tested.scored(risk_of), slices)
            parts.append(risks.join(answers).rename_axis(name))
    return OwnTest(model.assessment, figures, parts)


def _other_test(
    study: Study, risk_of: str, columns: Sequence[str], progress: Progress
) -> OtherTest:
    assert study.data is not None
    reading = read_with_outcomes(study.model, study.data)
    outcomes, domain = outcomes_of(reading, part_of(progress, 0, 0.5)), reading.table.domain
    rival = None if study.rival is None else rival_risks(study.rival, reading)
    audit = audit_of(outcomes, by=None, limit=None, group=None, time=None, rival=rival)
    batch = batch_check_of(reading, part_of(progress, 0.5, 0.7))
    compared = [
        audit_of(outcomes, by=x, limit=None, group=None, time=None)
        for x in columns
        if name_in(domain, x) in domain
    ]
    parts = [x.performance_by_group(risk_of) for x in compared]
    broken = [x.headline for x in compared if x.verdict == "broken" and audit.verdict != "broken"]
    return OtherTest(outcomes, audit, batch, audit.figures(risk_of), parts, broken)
