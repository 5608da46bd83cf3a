"""Finds what people have typed into a worklist, and in which of its rows."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from math import isclose
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from ..core.common.arrays import Bools
from ..core.common.progress import Progress, nth_part
from ..data.cells import Cells
from ..data.matching import name_in
from ..data.names import (
    PLACEHOLDERS,
    as_number,
    by_key,
    loosely,
    match_names,
    match_values,
    shared_numbers,
)
from ..data.notices import notify
from ..data.words import counted, listed, quoted
from .opening import is_named, lines_of, opened_worklist
from .record import ABOUT, DECIDED, DECISION, OUTCOME, TO_CHECK, TO_DECIDE, VALUES, Record
from .writing import sheet_cells, value_columns

#: The titles are looked for in this many rows.
_TOP = 30
_NEW_CLASS = re.compile(r"(?i)new\s*:\s*(.+)")
#: What comes along unseen when text is pasted.
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
#: As an outcome, "none" may well mean that nothing happened.
_NOT_KNOWN = {*PLACEHOLDERS, "?", "–", "—"} - {"none", "nil"}


class Outcome(NamedTuple):
    name: str
    #: The file, the sheet and the cell.
    place: str


@dataclass(eq=False)
class FilledList:
    """A row is known by its place in the record's data."""

    file_names: list[str]
    record: Record
    #: The rows that are still on a sheet of answers.
    is_listed: Bools
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    decisions: dict[int, str] = field(default_factory=dict)

    def add_outcome(self, row: int, outcome: Outcome) -> None:
        earlier = self.outcomes.setdefault(row, outcome)
        if loosely(earlier.name) != loosely(outcome.name) or (
            earlier.name != outcome.name and outcome.name in self.record.classes
        ):
            raise ConflictError(
                f"One row has two outcomes: '{earlier.name}' in {earlier.place}, and "
                f"'{outcome.name}' in {outcome.place}. Correct one, or remove the older file."
            )


class ConflictError(ValueError):
    """Its message names the files by itself."""


def read_filled(path: Path, progress: Progress) -> FilledList:
    with opened_worklist(path) as (record, sheets):
        reader = _SheetReader(path.name, record, [sheet.title for sheet in sheets])
        for place, sheet in enumerate(sheets):
            reader.read(sheet, nth_part(progress, place, len(sheets)))
    reader.finish()
    return reader.filled


class _Layout(NamedTuple):
    """The places of a sheet's columns, from 0."""

    key: int
    outcomes: list[int]
    decisions: list[int]
    #: With what was written there: the columns that show whether a row was torn apart.
    witnesses: Mapping[int, Sequence[Any]]
    #: On the sheet of values: by the data's name for it.
    values: dict[str, int]


class _SheetReader:
    def __init__(self, file_name: str, record: Record, sheet_names: list[str]) -> None:
        self.filled = FilledList([file_name], record, np.zeros(len(record.data), dtype=bool))
        self._file_name, self._record = file_name, record
        self._lacks_sample = not any(is_named(name, TO_CHECK) for name in sheet_names)
        self._own_target = name_in(record.data.domain, record.target)
        cells, numbers = Cells(record.data), range(1, len(record.data) + 1)
        self._written = cache(
            lambda name: sheet_cells(record.data.domain[name], cells) if name else numbers
        )
        *_, self._key = record.keys
        names = [_text(cell) for cell in self._written(record.keys[self._key])]
        self._rows = {name: row for row, name in enumerate(names)}
        self._spellings = by_key(names, _loose_id)
        self._class_of = cache(self._class_named)
        #: Each holds the cells for a message.
        self._strays: list[str] = []
        self._unclear: list[str] = []
        self._changed: list[str] = []

    def read(self, sheet: Any, progress: Progress) -> None:
        if is_named(sheet.title, ABOUT):
            return
        lines = enumerate(lines_of(sheet), 1)
        if (layout := self._layout(sheet.title, lines)) is None:
            return
        for number, line in lines:
            if not number % 512:
                progress(min(number / len(self._rows), 1))
            if any(cell is not None for cell in line):
                self._read_line(sheet.title, number, dict(enumerate(line)), layout)

    def _layout(self, name: str, lines: Iterator[tuple[int, tuple[Any, ...]]]) -> _Layout | None:
        """Read up to the titles. None means that the sheet is not one to read."""
        record, is_values = self._record, is_named(name, VALUES)
        shown = [v.name for v in value_columns(record.data)] if is_values else record.titles
        places = _title_places(lines, self._key, [*record.keys, *shown, OUTCOME, record.target])
        is_ours = is_named(name, TO_DECIDE, DECIDED, TO_CHECK)
        if not places:
            if is_ours:
                raise ValueError(
                    f"Its sheet {name} has no column '{self._key}', which tells whose row it is. "
                    "Put that column and its title back."
                )
            return None
        keys = {title: places[title].pop(0) for title in record.keys if places[title]}
        values = {x: places[x].pop(0) for x in shown if places[x]} if is_values else {}
        # A column with the target's name is as good, unless one of our own is called so.
        outcomes = places[OUTCOME] + places[record.target] * (record.target not in record.titles)
        if is_ours and not outcomes:
            raise ValueError(
                f"Its sheet {name} has no column {OUTCOME}. Give the outcomes' column that title "
                "again, or add an empty one."
            )
        key = keys.pop(self._key)
        witnesses = {place: self._written(record.keys[title]) for title, place in keys.items()}
        if is_values:
            return _Layout(key, outcomes, [], witnesses, values)
        risks = dict.fromkeys(places[record.risk_title], record.risks.tolist())
        if is_ours or risks or self._lacks_sample:  # it may have been renamed
            return _Layout(key, outcomes, places[DECISION], witnesses | risks, {})
        if outcomes:
            notify(
                f"The sheet '{name}' was added to '{self._file_name}', and is not read. If its "
                f"outcomes are nowhere else, copy them to the list's own column {OUTCOME}."
            )
        return None

    def _read_line(self, sheet: str, number: int, line: dict[int, Any], layout: _Layout) -> None:
        def cell_name(place: int) -> str:
            return f"{sheet}!{get_column_letter(place + 1)}{number}"

        typed = {place: line[place] for place in layout.outcomes if _text(line.get(place))}
        name = _text(line.get(layout.key))
        row = self._rows.get(name if name in self._rows else self._spelled(name))
        if row is None:
            if typed and not is_named(name, self._key):  # the titles may be repeated
                self._strays.append(cell_name(next(iter(typed))))
            return
        for place, written in layout.witnesses.items():
            if _text(cell := line.get(place)) and not _may_be(cell, written[row]):
                if not typed:
                    return
                raise ValueError(
                    f"The cell {cell_name(place)} is not what the list had for {self._key} {name}, "
                    "so outcomes may stand in the wrong rows. Only some columns were sorted, or "
                    "rows were pasted from another list: undo that. If you changed that column on "
                    "purpose, delete it."
                )
        for title, place in layout.values.items():
            if not _is_same(cell := line.get(place), self._written(title)[row]):
                if title == self._own_target:
                    typed[place] = cell
                else:
                    self._changed.append(cell_name(place))
        for place, cell in typed.items():
            outcome = self._class_of(_text(cell), is_number=_is_number(cell))
            if outcome is None:
                self._unclear.append(f"'{_text(cell)[:40]}' in {cell_name(place)}")
            elif outcome:
                where = f"{cell_name(place)} of '{self._file_name}'"
                self.filled.add_outcome(row, Outcome(outcome, where))
        for decision in filter(None, (_text(line.get(place)) for place in layout.decisions)):
            self.filled.decisions[row] = decision
        self.filled.is_listed[row] |= not is_named(sheet, TO_CHECK, VALUES)

    def _spelled(self, name: str) -> str:
        return self._spellings.get(_loose_id(name)) or ""

    def _class_named(self, text: str, *, is_number: bool) -> str | None:
        """Return the class, "" if the text says that it is not known, or else None."""
        classes = self._record.classes
        if is_number and float(text) in shared_numbers(classes):  # 1.10 is saved as 1.1
            return None
        if match := match_values([text], classes):
            return match[text]
        if new := _NEW_CLASS.fullmatch(text):
            return match_values([new[1]], classes).get(new[1], new[1])
        return "" if not text or loosely(text) in _NOT_KNOWN else None

    def finish(self) -> None:
        if self._unclear:
            raise ValueError(
                f"It has {counted(len(self._unclear), 'outcome')} of no known class: "
                f"{listed(self._unclear, 4)}. Type one of {quoted(self._record.classes, 12)}, or "
                "leave the cell empty. For a class that the model lacks, type 'new: its name'."
            )
        if self._strays:
            notify(
                f"Left out {counted(len(self._strays), 'outcome')} of '{self._file_name}' whose "
                f"'{self._key}' is not on that list: {listed(self._strays, 4)}. Correct the "
                f"'{self._key}' if it was changed. Rows that were added cannot be used."
            )
        if self._changed:
            notify(
                f"'{self._file_name}' has {counted(len(self._changed), 'changed value')}: "
                f"{listed(self._changed, 4)}. The table keeps the values that the model answered "
                "from."
            )


def _title_places(
    lines: Iterator[tuple[int, tuple[Any, ...]]], key: str, known: list[str]
) -> dict[str, list[int]]:
    """Return the places of each known title, in the first line that has `key` and another."""
    known = list(dict.fromkeys(known))
    alone: dict[str, list[int]] = {}
    for _, line in islice(lines, _TOP):
        titles = ["" if cell is None else _UNSEEN.sub("", unescape(str(cell))) for cell in line]
        matches, places = match_names(list(dict.fromkeys(titles)), known), defaultdict(list)
        for place, title in enumerate(titles):
            if title in matches:
                places[matches[title]].append(place)
        if key in places:
            if len(places) > 1:
                return places
            alone = places
    return alone


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return _UNSEEN.sub("", unescape(str(cell))).strip()


def _loose_id(name: str) -> str:
    """A spreadsheet makes 7 of 007 as soon as the cell is edited."""
    number = as_number(name) if name.replace(".", "", 1).isdecimal() else None
    return loosely(name) if number is None else f"{number:f}".removesuffix(".0")


def _is_same(cell: Any, written: Any) -> bool:
    """Tell whether a cell holds what was written, as far as a spreadsheet keeps that."""
    if cell == written:
        return True
    if _is_number(cell) and _is_number(written):
        return isclose(cell, written, rel_tol=1e-13)
    if isinstance(cell, datetime.datetime) and isinstance(written, datetime.date):
        moment = datetime.datetime.fromisoformat(written.isoformat())
        return abs(cell - moment) <= datetime.timedelta(seconds=1)
    if isinstance(cell, datetime.time) and isinstance(written, datetime.time):
        return cell.isoformat("minutes") == written.isoformat("minutes")
    return _loose_id(_text(cell)) == _loose_id(_text(written))


def _may_be(cell: Any, written: Any) -> bool:
    """A risk may also have been rounded, or turned into text."""
    if _is_same(cell, written):
        return True
    if not isinstance(written, float):
        return False
    return not _is_number(cell) or any(isclose(cell, round(written, n)) for n in range(2, 13))
