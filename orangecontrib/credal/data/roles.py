"""Gives a raw table's columns their roles: the group, the time, and what is no feature."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from Orange.data import Domain, Table

from .cases import automatic_group
from .cells import Cells
from .copies import copy_labels
from .grouping import (
    NO_GROUP,
    Grouping,
    GroupName,
    check_column,
    group_labels,
    grouping_of,
    moved_to_metas,
)
from .identifiers import Kind, names_of_cases, row_naming_features
from .labels import coded, is_repeat
from .notices import notify
from .recipes import lineage
from .words import listed, quoted

KINDS: dict[Kind, str] = {
    "number": "a row's number",
    "name": "a row's name",
    "date": "a date",
    "case": "a case's name",
}


class Roles(NamedTuple):
    """Only names, so the roles that a table gave also serve any part of its rows."""

    group: str | None
    #: The group was detected, not chosen.
    is_automatic: bool
    time: str | None
    #: The features that are not learned from, other than the group and the time.
    aside: Mapping[str, Kind]
    #: The features that the user has left out.
    ignored: Collection[str] = ()

    def ignoring(self, names: Collection[str]) -> "Roles":
        aside = {name: kind for name, kind in self.aside.items() if name not in names}
        return self._replace(aside=aside, ignored=names)

    def applied(self, data: Table) -> Table:
        """Return the table with all these columns among its metas; the very table if they are."""
        return moved_to_metas(data, {self.group, self.time, *self.aside, *self.ignored})

    def grouping(self, rows: Table) -> Grouping:
        """The rows all have a class. Its `splitter.groups` has a group's number for each."""
        # A preprocessor may have dropped the metas.
        group, time = (x if x and x in rows.domain else None for x in (self.group, self.time))
        return grouping_of(self.applied(rows), group, time, is_automatic=self.is_automatic)

    def saved_aside(self, domain: Domain) -> tuple[tuple[str, str], ...]:
        """Return each feature that is not learned from, and why.

        It goes by the column that it was made from, as its own name may be "patient=Smith".
        """
        kinds = {**self.aside, **dict.fromkeys(self.ignored, "ignored")}
        origins = {name: [*lineage(domain[name])][-1].name for name in self.aside if name in domain}
        return tuple({origins.get(name, name): kind for name, kind in kinds.items()}.items())

    def tell_group(self) -> None:
        if self.is_automatic:
            notify(
                f"'{self.group}' looks like a case's id, so it is the group, and is not learned "
                f"from. To undo that, choose another or {NO_GROUP}."
            )

    def tell_aside(self) -> None:
        if not self.aside:
            return
        columns = listed(f"'{name}' ({KINDS[kind]})" for name, kind in self.aside.items())
        dates = [] if self.time else [name for name, kind in self.aside.items() if kind == "date"]
        offer = (
            f" To test a rule on later rows, choose '{dates[0]}', loaded as a date, as Time."
            if dates
            else ""
        )
        notify(
            f"Set aside, as new rows will have other values: {columns}. To learn from such a "
            f"column, tick it under Keep (keep={[*self.aside][:1]!r}).{offer}"
        )


def find_roles(
    rows: Table, *, group: GroupName = None, time: str | None = None, keep: Collection[str] = ()
) -> Roles:
    """Check the chosen columns, and detect the other roles among the columns not in `keep`."""
    check_column(rows, "group", group or None)
    check_column(rows, "time", time)
    if group:
        group_labels(rows, group)  # refuses gaps
    table = moved_to_metas(rows, {group or None, time})
    copies = copy_labels(table)
    kinds = row_naming_features(table, np.flatnonzero(~is_repeat(copies)))
    aside = {name: kind for name, kind in kinds.items() if name not in keep}
    is_automatic = False
    if group is None:
        # A running number hides that rows are copies.
        group = automatic_group(
            moved_to_metas(table, aside),
            ignored={time, *keep, *aside},
            copies=None if aside else copies,
        )
        is_automatic = group is not None
    if group:
        twins = names_of_cases(table, coded(table.domain[group], Cells(table))[0] + 1)
        aside = {name: kind for name, kind in twins.items() if name not in (group, *keep)} | aside
    return Roles(group or None, is_automatic=is_automatic, time=time, aside=aside)


def check_ignored(data: Table, ignore: Collection[str], keep: Collection[str]) -> None:
    if unknown := [
        x for x in ignore if x not in data.domain or data.domain[x] is data.domain.class_var
    ]:
        raise ValueError(
            f"The data has no feature {quoted(unknown)} to leave out. Correct the name, or remove "
            "it from ignore."
        )
    if both := [name for name in ignore if name in keep]:
        raise ValueError(
            f"{quoted(both)} cannot be left out and also be kept, required or given a range. "
            "Choose one."
        )


def check_kept(data: Table, keep: Collection[str]) -> None:
    if unknown := [name for name in keep if name not in data.domain]:
        raise ValueError(
            f"The data has no column {quoted(unknown)} to keep. Correct the name, or remove it "
            "from Keep."
        )
