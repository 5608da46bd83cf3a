"""Finds the group and the time among the columns of rows that are checked or audited."""

from collections.abc import Collection
from typing import NamedTuple

from Orange.base import Model
from Orange.data import Table

from ..core.monitoring.clusters import Clusters
from ..data.grouping import GroupName, check_column, column_name, distinct_values, related_rows
from ..data.matching import name_in
from ..deciding.model import DecisionModel
from ..deciding.outcomes import WORKLIST_DATE, worklist_column


class AuditedCases(NamedTuple):
    clusters: Clusters
    #: The column that was taken as the group.
    column: str | None
    #: The model's own group, if the table lacks it or leaves it mostly blank.
    lacking: str | None


def group_in(model: Model, table: Table, group: GroupName) -> tuple[GroupName, str | None]:
    """Return the table's name for the chosen group, or the model's own; and `Cases.lacking`."""
    if group:
        check_column(table, "group", group := name_in(table.domain, group))
    elif group is None and isinstance(model, DecisionModel) and model.assessment.group:
        group = name_in(table.domain, trained_with := model.assessment.group)
        if group not in table.domain or _is_mostly_blank(table, group):
            return None, trained_with
    return group, None


def cases_of(
    model: Model, table: Table, group: GroupName, ignored: Collection[str | None] = ()
) -> AuditedCases:
    """A group that is detected is none of the `ignored` columns."""
    group, lacking = group_in(model, table, group)
    related = related_rows(table, group, ignored)
    return AuditedCases(Clusters(related.copies, related.labels), related.column, lacking)


def _is_mostly_blank(table: Table, column: str) -> bool:
    return bool((distinct_values(table, column)[0] < 0).mean() > 0.5)


def time_name(time: object) -> GroupName:
    """A time is given as a group is: by name, as None for automatic, or as False for none."""
    return False if time is False else column_name("time", time)


def time_column(table: Table, time: GroupName) -> str | None:
    if time is None:
        return worklist_column(table, WORKLIST_DATE)
    return name_in(table.domain, time or None)
