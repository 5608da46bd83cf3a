"""Which rows belong together, and which came first: a table's groups, copies and times."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.folds import Splitter
from .cells import Cells
from .copies import equal_rows
from .identifiers import ID_NAME
from .matching.conversion import is_known
from .names import loosely
from .tables import copied, with_metas
from .words import counted, quoted

#: A column that is to be suggested has this many values, and repeats them in this share of rows.
_FEWEST_IDS, _REPEATED = 20, 0.1


class Grouping(NamedTuple):
    splitter: Splitter
    #: The names of the columns that the user chose.
    group: str | None
    time: str | None
    #: Per row: it repeats an earlier one.
    is_copy: Bools
    #: A column that looks as if it should have been chosen as the group.
    suggested: str | None

    def suggestion(self) -> str:
        return (
            f"'{self.suggested}' looks like an identifier, and repeats its values. If rows with "
            "the same one belong together, such as a patient's visits, choose it as the group, or "
            "the results will be too good. If not, remove it with Select Columns."
        )

    def too_few(self, n_groups: int, needed: int, purpose: str) -> ValueError:
        why = f"'{self.group}' has" if self.group else "Once copies are kept together there are"
        cure = "Choose a column with more values, or add data." if self.group else "Add rows."
        return ValueError(
            f"{why} only {counted(n_groups, 'group')} for {purpose}, which takes {needed}. {cure}"
        )

    def no_later_rows(self, purpose: str) -> ValueError:
        if self.group:
            return ValueError(
                f"A group goes where its first row falls, and too many of '{self.group}' start at "
                f"the same '{self.time}' to leave later ones for {purpose}. Choose a calendar date "
                "as the time, or none."
            )
        return ValueError(
            f"'{self.time}' has too few different times to leave later rows for {purpose}. "
            "Choose another column as the time, or none."
        )


def column_name(role: str, column: object) -> str | None:
    if column is not None and not isinstance(column, str | Variable):
        raise ValueError(f"{role} must be the name of a column, like 'patient', not {column!r}.")
    return None if column is None else str(column)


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


def set_aside(data: Table, group: str | None, time: str | None) -> Table:
    """Return the table with these columns among its metas, where no learner looks."""
    domain = data.domain
    check_column(data, "group", group)
    check_column(data, "time", time)
    moved = [v for v in domain.attributes if v.name in (group, time)]
    if not moved:
        return data
    cells, kept = Cells(data), [j for j, v in enumerate(domain.attributes) if v not in moved]
    features = [domain.attributes[j] for j in kept]
    X = (data.X.tocsr() if sparse.issparse(data.X) else data.X)[:, kept]
    rest = copied(data, Domain(features, domain.class_vars, domain.metas), X=X)
    return with_metas(rest, [(variable, cells.numbers(variable)) for variable in moved])


def grouping_of(data: Table, group: str | None, time: str | None) -> Grouping:
    """`data` has been through `set_aside`, and all its rows have a class."""
    copies = _copies(data)
    groups = copies if group is None else _joined([copies, group_labels(data, group)])
    times = None
    if time is not None:
        first = np.full(groups.max() + 1, np.inf)
        np.minimum.at(first, groups, times_of(data, time))
        times = first[groups]
    is_copy = np.diff(np.maximum.accumulate(copies), prepend=-1) == 0
    suggested = None if group else _likely_group(data, int(groups.max()) + 1, time)
    return Grouping(Splitter(groups, times), group, time, is_copy, suggested)


class Related(NamedTuple):
    labels: Ints
    #: The column that was taken as the group.
    column: str | None


def related_rows(data: Table, group: str | None) -> Related:
    """Label the rows that are not independent, for tests that must not count them twice.

    With no `group` in the table, a column that looks like one is used. A gap in it stands alone.
    """
    copies = _copies(data)
    if group is None or group not in data.domain:
        group = _likely_group(data, int(copies.max()) + 1, None)
    if group is None:
        return Related(copies, None)
    codes = _spelled_alike(data, group, *distinct_values(data, group))
    alone = codes.max() + 1 + np.arange(len(codes))
    return Related(_joined([copies, np.where(codes < 0, alone, codes)]), group)


def _copies(data: Table) -> Ints:
    return _joined([pd.factorize(data.ids)[0], equal_rows(data)])


def _joined(labellings: list[Ints]) -> Ints:
    """Put rows in one group if any labelling does, directly or through other rows."""
    rows = np.arange(len(labellings[0]))
    if all(np.bincount(labels).max() == 1 for labels in labellings):
        return rows
    # Each row is linked with the first row that has its label.
    firsts = []
    for labels in labellings:
        first = np.empty(labels.max() + 1, dtype=np.intp)
        first[labels[::-1]] = rows[::-1]
        firsts.append(first[labels])
    ends = np.tile(rows, len(firsts)), np.concatenate(firsts)
    links = sparse.coo_array((np.ones(len(ends[0]), dtype=bool), ends), shape=(len(rows),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1])[0]


def distinct_values(data: Table, name: str) -> tuple[Ints, Any]:
    """Return each row's index among the column's distinct values, or -1 for a gap; and those."""
    variable = data.domain[name]
    column = Cells(data).raw(variable)
    if not variable.is_string:
        column = np.asarray(column, dtype=float)
    codes, values = pd.factorize(np.where(is_known(variable, column), column, np.nan))
    return codes, [variable.values[int(c)] for c in values] if variable.is_discrete else values


def _without_gaps(data: Table, name: str, role: str) -> tuple[Ints, Any]:
    codes, values = distinct_values(data, name)
    if n_gaps := int((codes < 0).sum()):
        raise ValueError(
            f"'{name}' is empty in {counted(n_gaps, 'row')}, so their {role} is not known. "
            "Fill it in, or remove those rows with Select Rows."
        )
    return codes, values


def group_labels(data: Table, name: str) -> Ints:
    return _spelled_alike(data, name, *_without_gaps(data, name, "group"))


def _spelled_alike(data: Table, name: str, codes: Ints, values: Any) -> Ints:
    """Names that differ only in letter case or blanks are one group: merging is the safe side."""
    if data.domain[name].is_continuous:
        return codes
    merged = pd.factorize(np.array([loosely(str(value)) for value in values], dtype=object))[0]
    return np.append(merged, -1)[codes]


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


def _likely_group(data: Table, n_groups: int, time: str | None) -> str | None:
    """Return a column with an identifier's name, or a meta of many names, that repeats values."""
    domain = data.domain
    named = [v for v in domain.metas + domain.attributes if ID_NAME.search(v.name)]
    texts = [v for v in domain.metas if not v.is_continuous and v.compute_value is None]
    for variable in (v for v in named + texts if v.name != time):
        codes, values = distinct_values(data, variable.name)
        # Copies repeat their values too, and are kept together already.
        n_rows = n_groups * np.mean(codes >= 0)
        fewest = _FEWEST_IDS / 2 if variable in named else max(_FEWEST_IDS, n_rows / 50)
        if fewest <= len(values) <= (1 - _REPEATED) * n_rows:
            return variable.name
    return None


def shared_groups(first: Table, second: Table, name: str) -> int:
    """Return how many values of a column both tables have."""
    one, other = (
        {loosely(str(x).removesuffix(".0")) for x in distinct_values(t, name)[1]}
        for t in (first, second)
    )
    return len(one & other)
