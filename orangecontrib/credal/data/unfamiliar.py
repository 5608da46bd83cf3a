"""Finds the rows that are unlike anything in training, and says what is wrong with each."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Orange.data import Table, Variable

from ..core.common.arrays import Bools
from ..core.monitoring.bins import blank_rows, outside
from .cells import Cells
from .columns import as_matrix, read_cells
from .matching.conversion import is_known
from .matching.planner import Plan
from .matching.reader import Reader
from .matching.steps import Gaps, Opaque, Read, leaves
from .profile import Profile
from .tables import dense
from .words import counted, quoted, text_of

_BLANK = "every feature that the model uses is blank"
#: A row's sentence names at most this many of its values.
_NAMED = 3


class Problem(NamedTuple):
    #: Empty if the whole row is blank.
    feature: str
    text: str
    #: Whether the model took the value for a gap.
    is_unread: bool = False


class _Unread(NamedTuple):
    own: Variable
    wanted: Variable
    column: np.ndarray
    rows: Bools


class Unfamiliar:
    """A row is unfamiliar if a feature that the model uses has a number far outside the training
    range, or a value that could not be read, or if all those features are gaps.

    With no profile, no row is. `inputs` are the model's own features, which the table may hold in
    place of the columns that they were made from.
    """

    def __init__(self, profile: Profile | None, table: Table, inputs: Sequence[Variable]) -> None:
        self.rows = self._is_blank = np.zeros(len(table), dtype=bool)
        #: For each feature, in how many rows it has such a value.
        self.by_feature: Counter[str] = Counter()
        self._unread: list[_Unread] = []
        if profile is None or not profile.checked_features or not len(table):
            return
        self._profile, self._used = profile, np.flatnonzero(profile.is_checked)
        reader = Reader(table, Plan(table.domain, profile.domain))
        ready = [reader.ready_index(feature) for feature in profile.checked_features]
        if None in ready:
            self._cells = read_cells(reader, profile.checked_features)
            self._columns = np.arange(len(ready))
            self._read_sources(reader, inputs)
        else:  # the usual case, which copies nothing
            self._cells, self._columns = as_matrix(table.X), np.array(ready)
        self._ends = np.repeat([[-np.inf], [np.inf]], self._cells.shape[1], axis=1)
        self._ends[:, self._columns] = np.array(profile.familiar)[:, self._used]
        is_far, n_far = outside(self._cells, *self._ends)
        for place in np.flatnonzero(n_far[self._columns]).tolist():
            self.by_feature[profile.checked_features[place].name] += int(
                n_far[self._columns[place]]
            )
        if None not in ready and (profile.is_checked == profile.is_used).all():
            self._is_blank = blank_rows(self._cells, self._columns)
        self.rows = self.rows | is_far | self._is_blank

    def _read_sources(self, reader: Reader, inputs: Sequence[Variable]) -> None:
        """Look at the table's own columns, since a recipe may fill in what they lack."""
        reader.check_overlap(inputs)
        steps = map(reader.plan.step, inputs)
        sources = {id(leaf): leaf for step in steps for leaf in leaves(step)}.values()
        cells, has_value = Cells(reader.table), np.zeros(len(self.rows), dtype=bool)
        for source in sources:
            if isinstance(source, Opaque):
                has_value[:] = True
            elif source.own is not None:
                has_value |= (known := is_known(source.own, column := cells.raw(source.own)))
                if (rows := known & _is_lost(reader, source)).any():
                    self._unread.append(_Unread(source.own, source.wanted, column, rows))
                    self.by_feature[source.wanted.name] += int(rows.sum())
                    self.rows = self.rows | rows
        self._is_blank = ~has_value

    def problems(self, row: int) -> list[Problem]:
        if not self.rows[row]:
            return []
        found = [_unread(unread, row) for unread in self._unread if unread.rows[row]]
        cells = dense(self._cells[row : row + 1])[0]
        is_far = (cells < self._ends[0]) | (cells > self._ends[1])
        for place in np.flatnonzero(is_far[self._columns]).tolist():
            found.append(self._far(self._used[place], cells[self._columns[place]]))
        return found or [Problem("", _BLANK)]

    def _far(self, j: int, cell: float) -> Problem:
        profile = self._profile
        feature, (scale, shift) = profile.domain.attributes[j], profile.bins.units
        value = (
            cell if feature.compute_value is None else float(f"{cell * scale[j] + shift[j]:.9g}")
        )
        shown, low, high = (text_of(feature, x) for x in (value, profile.low[j], profile.high[j]))
        had = f"{low} to {high}" if low != high else f"only {low}"
        return Problem(feature.name, f"{feature.name} is {shown}; training had {had}")

    def text(self, row: int) -> str:
        """Return "age is 450; training had 7 to 78", or "" for a familiar row."""
        problems = self.problems(row)
        more = len(problems) - _NAMED
        rest = [f"{counted(more, 'more value')} like that"] if more > 0 else []
        return ". ".join([*(problem.text for problem in problems[:_NAMED]), *rest])

    def notice(self, are_doubted: bool) -> str:
        """Say how many rows are unfamiliar, with an example; or nothing, if none is."""
        if not (n := int(self.rows.sum())):
            return ""
        first, total = int(self.rows.argmax()), len(self.rows)
        rows = f"{n:,} of {total:,} rows {'is' if n == 1 else 'are'}" if total > 1 else "The row is"
        effect = "left undecided" if are_doubted else "may be answered wrongly"
        where = f"In row {first + 1:,}, " if total > 1 else "Here "
        cure = "Check the values and their units."
        if are_doubted and any(self._profile.domain[f].is_time for f in self._far_features):
            cure = "A date soon leaves its range: remove it, or turn off doubting unfamiliar rows."
        return f"{rows} unlike the training data, and {effect}. {where}{self.text(first)}. {cure}"

    @property
    def _far_features(self) -> set[str]:
        return set(self.by_feature) - {unread.wanted.name for unread in self._unread}


def _is_lost(reader: Reader, source: Read | Gaps) -> Bools | bool:
    if isinstance(source, Read) and source.as_is:
        return False
    column = reader.result(source)
    return True if column is None else ~is_known(source.wanted, column)


def _unread(unread: _Unread, row: int) -> Problem:
    own, wanted, column, _ = unread
    value = column[row] if own.is_string else text_of(own, column[row])
    text = f"{wanted.name} is '{value}', which could not be read"
    if wanted.is_discrete:
        text += f"; training had {quoted(wanted.values, 4)}"
    elif not own.is_continuous and wanted.is_continuous:
        text += f" as a {'date' if wanted.is_time else 'number'}"
    return Problem(wanted.name, text, is_unread=True)
