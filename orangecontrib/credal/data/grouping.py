"""Which rows belong together, and which came first: a table's groups, copies and times."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from scipy import sparse

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.folds import Splitter
from .cases import automatic_group
from .cells import Cells
from .copies import copy_labels
from .labels import coded, is_repeat, joined, spelled_alike
from .matching import name_in
from .names import loosely
from .tables import copied, with_metas
from .words import counted, quoted

#: A column's name, None for the automatic group, or False for no group.
GroupName: TypeAlias = str | Literal[False] | None
#: The same, as a user may give it.
GroupArgument: TypeAlias = str | Variable | Literal[False] | None

NO_GROUP = "set the Group to none (group=False)"


class Grouping(NamedTuple):
    splitter: Splitter
    #: The names of the columns.
    group: str | None
    time: str | None
    #: Per row: it repeats an earlier one.
    is_copy: Bools
    #: The group was detected, not chosen.
    is_automatic: bool

    def too_few(self, n_groups: int, needed: int, purpose: str) -> ValueError:
        why = f"'{self.group}' has" if self.group else "Once copies are kept together there are"
        cure = "Choose a column with more values, or add data." if self.group else "Add rows."
        if self.is_automatic:
            cure = f"If it is no case's id, {NO_GROUP}. Otherwise use fewer folds, or add data."
        return ValueError(
            f"{why} only {counted(n_groups, 'group')} for {purpose}, which takes {needed}. {cure}"
        )

    def no_later_rows(self, purpose: str) -> ValueError:
        if self.group:
            return ValueError(
                f"A group goes where its first row falls, and too many of '{self.group}' start at "
                f"the same '{self.time}' to leave later ones for {purpose}. Choose a calendar date "
                f"as the time, or none. To test on later rows of the same cases, {NO_GROUP}."
            )
        return ValueError(
            f"'{self.time}' has too few different times to leave later rows for {purpose}. "
            "Choose another column as the time, or none."
        )


def column_name(role: str, column: object) -> str | None:
    if column is not None and not isinstance(column, str | Variable):
        raise ValueError(f"{role} must be the name of a column, like 'patient', not {column!r}.")
    return None if column is None else str(column)


def group_name(group: object) -> GroupName:
    return False if group is False else column_name("group", group)


def check_column(data: Table, role: str, name: str | None) -> None:
    domain = data.domain
    if name is not None and name not in domain:
        others = [v.name for v in domain.metas + domain.attributes]
        raise ValueError(
            f"The data has no column '{name}' to use as the {role}. "
            f"Choose one of {quoted(others)}, or none."
        )
    if name is not None and domain[name] in domain.class_vars:
        raise ValueError(f"'{name}' is the target, so it cannot be the {role}. Choose another.")


def moved_to_metas(data: Table, names: Collection[str | None]) -> Table:
    """Return the table with these features among its metas, where no learner looks."""
    domain = data.domain
    moved = [v for v in domain.attributes if v.name in names]
    if not moved:
        return data
    cells, kept = Cells(data), [j for j, v in enumerate(domain.attributes) if v.name not in names]
    features = [domain.attributes[j] for j in kept]
    X = (data.X.tocsr() if sparse.issparse(data.X) else data.X)[:, kept]
    rest = copied(data, Domain(features, domain.class_vars, domain.metas), X=X)
    return with_metas(rest, [(variable, cells.numbers(variable)) for variable in moved])


def grouping_of(
    data: Table, group: str | None, time: str | None, *, is_automatic: bool = False
) -> Grouping:
    """The group and the time are metas, and all rows have a class. A row of no group is alone."""
    groups = copies = copy_labels(data)
    if group:
        groups = joined([copies, _with_gaps_alone(data, group)])
    times = None
    if time is not None:
        first = np.full(groups.max() + 1, np.inf)
        np.minimum.at(first, groups, times_of(data, time))
        times = first[groups]
    return Grouping(Splitter(groups, times), group, time, is_repeat(copies), is_automatic)


class Related(NamedTuple):
    labels: Ints
    #: The column that was taken as the group.
    column: str | None
    #: The labels that only copies share.
    copies: Ints


def related_rows(data: Table, group: GroupName, ignored: Collection[str | None] = ()) -> Related:
    """Label the rows that are not independent, for tests that must not count them twice.

    If the table lacks the `group`, it is automatic, and none of the `ignored` columns. A gap in it
    stands alone.
    """
    copies, group = copy_labels(data), name_in(data.domain, group)
    if group is None or (group and group not in data.domain):
        group = automatic_group(data, ignored=ignored, copies=copies)
    if not group:
        return Related(copies, None, copies)
    return Related(joined([copies, _with_gaps_alone(data, group)]), group, copies)


def _with_gaps_alone(data: Table, name: str) -> Ints:
    codes = spelled_alike(data.domain[name], *distinct_values(data, name))
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def distinct_values(data: Table, name: str) -> tuple[Ints, Any]:
    """Return each row's index among the column's distinct values, or -1 for a gap; and those."""
    return coded(data.domain[name], Cells(data))


def _without_gaps(data: Table, name: str, role: str) -> tuple[Ints, Any]:
    codes, values = distinct_values(data, name)
    if n_gaps := int((codes < 0).sum()):
        raise ValueError(
            f"'{name}' is empty in {counted(n_gaps, 'row')}, so their {role} is not known. "
            "Fill it in, or remove those rows with Select Rows."
        )
    return codes, values


def group_labels(data: Table, name: str) -> Ints:
    return spelled_alike(data.domain[name], *_without_gaps(data, name, "group"))


def times_of(data: Table, name: str) -> Floats:
    """Text and categories must spell numbers or ISO dates, whose order is beyond doubt."""
    codes, values = _without_gaps(data, name, "time")
    if data.domain[name].is_continuous:
        return np.asarray(values, dtype=float)[codes]
    texts = pd.Series([str(value).strip() for value in values])
    times = pd.to_numeric(texts, errors="coerce")
    if times.isna().any():
        times = pd.to_datetime(texts, errors="coerce", format="ISO8601", utc=True)
    if times.isna().any():
        raise ValueError(
            f"'{name}' cannot be the time: '{texts[times.isna()].iloc[0]}' is neither a number nor "
            "a date like 2024-12-31. Set its type to Time in Edit Domain, or choose another column."
        )
    return times.rank(method="dense").to_numpy(float)[codes]


def shared_groups(first: Table, second: Table, name: str) -> int:
    """Return how many values of the first table's column the second has too."""
    if (second_name := name_in(second.domain, name)) not in second.domain:
        return 0
    one, other = (
        {loosely(str(x).removesuffix(".0")) for x in distinct_values(table, column)[1]}
        for table, column in ((first, name), (second, second_name))
    )
    return len(one & other)
