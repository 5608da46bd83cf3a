"""The base of the learners that take a table as it comes: the additive one and the rules."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

from Orange.base import Learner
from Orange.data import Instance, Table

from ..core.common.progress import Progress
from ..data.grouping import GroupName, group_name
from ..data.roles import Roles, check_ignored, check_kept, find_roles
from ..data.spelled_numbers import note_spelled_numbers
from ..data.tables import as_table, refuse_frame
from ..data.targets import training_rows, with_alike_classes_merged
from .learner import SetLearner
from .parameters import NamesParameter, Parameter, column_names


class _GroupParameter(Parameter):
    def checked(self, value: Any) -> GroupName:
        return group_name(value)

    def text(self, value: GroupName) -> str:
        return value or "None"


GROUP = _GroupParameter("group", "Group", needs_fit=True, optional=True)
KEEP = NamesParameter("keep", "Keep", needs_fit=True, optional=True)


class RawTableLearner(SetLearner):
    """Sets aside the columns that are no features, and merges classes that are spelled alike.

    In `fit_rows`, `self._roles.grouping(rows).splitter.groups` has each row's group as a number.
    """

    group: GroupName
    keep: list[str] | None
    time: str | None = None
    #: An evaluation's columns. Its group takes the place of the automatic one.
    _outer_group: GroupName = None
    _outer_keep: Sequence[str] = ()
    #: Set only on the copy that fits one table, or that is a rule's base.
    _roles: Roles | None = None

    def _chosen_group(self) -> GroupName:
        return group_name(self.group)

    def _kept(self) -> list[str]:
        """A subclass adds the features that its other arguments name: they are meant as such."""
        return [*column_names("keep", self.keep), *self._outer_keep]

    def _ignored(self) -> list[str]:
        """Return the features that the user has left out."""
        return []

    def _with_roles(self, roles: Roles) -> Self:
        learner = copy(self)
        learner._roles = roles
        return learner

    def _find_roles(self, rows: Table) -> Roles:
        group, outer = self._chosen_group(), self._outer_group
        is_inherited = group is None and (outer is False or bool(outer and outer in rows.domain))
        keep = self._kept()
        roles = find_roles(rows, group=False if is_inherited else group, time=self.time, keep=keep)
        roles = roles.ignoring(self._ignored())
        return roles._replace(group=outer or None) if is_inherited else roles

    def __call__(self, data: Table | Instance, progress_callback: Progress | None = None) -> Any:
        refuse_frame(data)
        data = as_table(data)
        check_kept(data, column_names("keep", self.keep))
        if self._roles is not None or self.incompatibility_reason(data.domain):
            return super().__call__(data, progress_callback)
        self.describe_settings()  # refuses bad arguments before the data is judged by them
        check_ignored(data, self._ignored(), set(self._kept()) - set(self._outer_keep))
        rows = training_rows(data)
        note_spelled_numbers(rows)  # a widget shows the first notice, and this one needs an action
        rows = with_alike_classes_merged(rows, self._kept())
        roles = self._find_roles(rows)
        roles.tell_group()
        roles.tell_aside()
        model = self._with_roles(roles)(roles.applied(rows), progress_callback)
        model.original_data = data
        return model


def group_of(learner: Learner) -> GroupName:
    return learner._chosen_group() if isinstance(learner, RawTableLearner) else None


def kept_by(learner: Learner) -> list[str]:
    return learner._kept() if isinstance(learner, RawTableLearner) else []


def ignored_by(learner: Learner) -> list[str]:
    return learner._ignored() if isinstance(learner, RawTableLearner) else []


def as_base(learner: Learner, roles: Roles) -> Learner:
    """Return a rule's base with the rule's roles, so that no fold detects others."""
    if not isinstance(learner, RawTableLearner) or learner.time:
        return learner
    return learner._with_roles(roles._replace(time=None))


def inheriting(learner: Learner, *, group: GroupName, time: str | None, keep: list[str]) -> Learner:
    """Return the learner with an evaluation's columns, wherever it has chosen none of its own."""
    if not isinstance(learner, RawTableLearner) or (group is None and not time and not keep):
        return learner
    learner = copy(learner)
    learner._outer_group, learner._outer_keep, learner.time = group, keep, learner.time or time
    return learner
