"""Finds the rows that are unlike anything in training, and says what is wrong with each."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Table, Variable

from ..core.additive.layout import dense_columns
from ..core.common.arrays import Bools, Floats
from ..core.monitoring.bins import blank_rows, outside
from .cells import Cells
from .columns import as_matrix, read_cells
from .matching.conversion import is_known
from .matching.reader import Reader
from .matching.steps import Gaps, Opaque, Read
from .profile import Profile
from .words import counted, limit_text, quoted, text_of

_BLANK = "every feature that the model uses is blank"
#: A row's sentence names at most this many of its values.
_NAMED = 3


class Problem(NamedTuple):
    #: Empty if the whole row is blank.
    feature: str
    text: str
    #: Whether the model took the value for a gap.
    is_unread: bool = False
    #: Whether the value is not there, so that measuring it would end the problem.
    is_blank: bool = False


class _Finding(NamedTuple):
    """One kind of problem in one feature."""

    rows: Bools
    problem: Callable[[int], Problem]


class Unfamiliar:
    """A row is unfamiliar if a feature that the model uses has a number far outside the training
    range, or a value that could not be read, or if all those features are gaps. So it is with a
    number outside the user's own range, and with a blank where the user requires a value.

    With no profile none of that is checked. `inputs` gives the model's own features, which the
    table may hold in place of the columns that they were made from. The model can use numbers such
    as >20 in the columns `ranged`. `untried` has, by column, the rows in which it could not allow
    for all the values that a cell may stand for.
    """

    def __init__(
        self,
        profile: Profile | None,
        table: Table,
        inputs: Callable[[], Sequence[Variable]],
        ranged: Collection[str] = (),
        untried: Mapping[str, Bools] = {},
    ) -> None:
        self.rows = np.zeros(len(table), dtype=bool)
        #: For each feature, in how many rows it has such a value.
        self.by_feature: Counter[str] = Counter()
        self._findings: list[_Finding] = []
        self._has_far_date = False
        if profile is not None and profile.checked_features and len(table):
            self._profile = profile
            self._check(table, inputs, ranged)
        is_reported = self.rows
        for name, rows in untried.items():
            self._add(name, rows & ~is_reported, partial(_untried, name))

    def _add(self, name: str, rows: Bools, problem: Callable[[int], Problem]) -> None:
        if n_rows := int(rows.sum()):
            self._findings.append(_Finding(rows, problem))
            self.rows = self.rows | rows
            self.by_feature.update({name: n_rows} if name else {})

    def _check(
        self, table: Table, inputs: Callable[[], Sequence[Variable]], ranged: Collection[str]
    ) -> None:
        profile, places = self._profile, np.flatnonzero(self._profile.is_checked)
        reader = Reader.of(table, profile.domain)
        if (ready := profile.checked_columns(reader)) is None:
            cells, columns = read_cells(reader, profile.checked_features), np.arange(len(places))
            is_blank = ~self._read_sources(reader, inputs(), ranged)
        else:  # the usual case, which copies nothing
            cells, columns = as_matrix(table.X), ready
            used, is_blank = columns[profile.is_used[places]], np.zeros(len(table), dtype=bool)
            if 0 < len(used) == profile.is_used.sum():
                is_blank = blank_rows(cells, used)
        ends = np.full((2, cells.shape[1]), [[-np.inf], [np.inf]])
        for by_column, by_feature in zip(ends, profile.familiar, strict=True):
            by_column[columns] = by_feature[places]
        may_be_far = outside(cells, *ends)[1][columns] > 0
        for place in range(len(places)) if ready is None else ():
            self._check_limits(places[place], reader)
        for place in np.flatnonzero(may_be_far).tolist():
            self._check_range(places[place], dense_columns(cells, [columns[place]])[:, 0])
        for j in np.flatnonzero(profile.is_required).tolist():
            self._check_required(profile.domain.attributes[j], reader)
        self._add("", is_blank & ~self.rows, lambda _: Problem("", _BLANK))

    def _read_sources(
        self, reader: Reader, inputs: Sequence[Variable], ranged: Collection[str]
    ) -> Bools:
        """Look at the table's own columns, since a recipe may fill in what they lack.

        Return the rows that have any value that the model uses.
        """
        reader.check_overlap(inputs)
        profile, cells = self._profile, Cells(reader.table)
        demanded = compress(profile.domain.attributes, profile.is_declared & ~profile.is_used)
        used = dict.fromkeys(reader.plan.leaves(inputs))
        has_value = np.zeros(len(self.rows), dtype=bool)
        for source in dict.fromkeys(reader.plan.leaves(demanded)) | used:
            if isinstance(source, Opaque):
                has_value[:] = True
            elif source.own is not None:
                known = is_known(source.own, column := cells.raw(source.own))
                has_value |= known & (source in used)
                name, is_lost = source.wanted.name, known & _is_lost(reader, source)
                if is_lost.any() and (ends := reader.one_sided(source.wanted)) is not None:
                    is_limit, is_lost = ~np.isnan(ends[0]), is_lost & np.isnan(ends[0])
                    if source in used and name not in ranged:
                        self._add(name, is_limit, partial(_unusable_limit, source, column))
                self._add(name, is_lost, partial(_unread, source, column))
        return has_value

    def _check_range(self, j: int, cells: Floats) -> None:
        profile = self._profile
        feature, (least, most) = profile.domain.attributes[j], profile.familiar
        is_far = (cells < least[j]) | (cells > most[j])
        if j in profile.curves:
            is_far &= ~profile.curves[j].is_special(cells)
        self._has_far_date |= feature.is_time and bool(is_far.any())
        self._add(feature.name, is_far, lambda row: self._far(j, cells[row]))

    def _check_limits(self, j: int, reader: Reader) -> None:
        """A number such as >20 is far if all the numbers that it may be are."""
        feature, (least, most) = self._profile.domain.attributes[j], self._profile.familiar
        if (ends := reader.one_sided(feature)) is not None:
            is_far = (ends[1] < least[j]) | (ends[0] > most[j])
            self._add(feature.name, is_far, lambda row: self._far(j, *ends[:, row]))

    def _check_required(self, feature: Variable, reader: Reader) -> None:
        """The table's own column counts, as a recipe may have filled the feature in."""
        is_blank, cells = np.isnan(reader.column(feature)), Cells(reader.table)
        sources = [s for s in reader.plan.leaves([feature]) if isinstance(s, Read)]
        if sources:
            is_blank = ~np.all([is_known(s.own, cells.raw(s.own)) for s in sources], axis=0)
        problem = Problem(feature.name, f"{feature.name} is blank, and is required", is_blank=True)
        self._add(feature.name, is_blank, lambda _: problem)

    def problems(self, row: int) -> list[Problem]:
        return [finding.problem(row) for finding in self._findings if finding.rows[row]]

    def _far(self, j: int, cell: float, upper_end: float | None = None) -> Problem:
        profile = self._profile
        feature, (scale, shift) = profile.domain.attributes[j], profile.bins.units
        if upper_end is not None:
            shown = limit_text(upper_end if np.isinf(cell) else cell, bool(np.isinf(upper_end)))
        elif feature.compute_value is None:
            shown = text_of(feature, cell)
        else:
            shown = text_of(feature, float(f"{cell * scale[j] + shift[j]:.9g}"))
        if profile.is_declared[j]:
            allowed = range_text(feature, profile.least[j], profile.most[j])
            return Problem(feature.name, f"{feature.name} is {shown}; it must be {allowed}")
        had = range_text(feature, profile.low[j], profile.high[j])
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
        if all(problem.is_blank for problem in self.problems(first)):
            cure = "Fill in what is blank."
        if are_doubted and self._has_far_date:
            cure = "A date soon leaves its range: remove it, or allow it an open range."
        return f"{rows} unlike the training data, and {effect}. {where}{self.text(first)}. {cure}"


def range_text(feature: Variable, low: float, high: float) -> str:
    if np.isinf(low) != np.isinf(high):
        end, word = (high, "most") if np.isinf(low) else (low, "least")
        return f"at {word} {text_of(feature, end)}"
    first, last = text_of(feature, low), text_of(feature, high)
    return f"{first} to {last}" if first != last else f"only {first}"


def _is_lost(reader: Reader, source: Read | Gaps) -> Bools | bool:
    if isinstance(source, Read) and source.as_is:
        return False
    column = reader.result(source)
    return True if column is None else ~is_known(source.wanted, column)


def _shown(source: Read | Gaps, cell: Any) -> str:
    assert source.own is not None
    return (
        f"{source.wanted.name} is '{cell if source.own.is_string else text_of(source.own, cell)}'"
    )


def _unread(source: Read | Gaps, column: np.ndarray, row: int) -> Problem:
    wanted, text = source.wanted, f"{_shown(source, column[row])}, which could not be read"
    if wanted.is_discrete:
        text += f"; training had {quoted(wanted.values, 4)}"
    elif source.own is not None and not source.own.is_continuous and wanted.is_continuous:
        text += f" as a {'date' if wanted.is_time else 'number'}"
    return Problem(wanted.name, text, is_unread=True)


def _unusable_limit(source: Read | Gaps, column: np.ndarray, row: int) -> Problem:
    text = f"{_shown(source, column[row])}, and this model needs an exact number"
    return Problem(source.wanted.name, text, is_unread=True)


def _untried(name: str, _row: int) -> Problem:
    text = f"{name} is not known, and the model cannot try all that it may be"
    return Problem(name, text, is_blank=True)
