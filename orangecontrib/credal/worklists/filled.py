"""Reads a worklist as people have left it: its values, what they typed, and in which rows.

An outcome may be on any of the list's sheets, in another letter case, with blanks, or a number for
a numeric class. A changed cell of Values is a correction: a category that the model lacks gets a
warning, and an unreadable number or date is an error that names the cell. An emptied row counts as
deleted.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from openpyxl.utils import get_column_letter

from ..core.common.arrays import Bools
from ..core.common.progress import Progress, nth_part
from ..data.names import as_number, by_key, loosely, match_names, match_values, shared_numbers
from ..data.notices import notify
from ..data.words import counted, listed, quoted
from .opening import is_named, lines_of, opened_worklist
from .record import ABOUT, DECIDED, DECISION, OUTCOME, TO_CHECK, TO_DECIDE, VALUES, Record
from .values import NOT_KNOWN, column_from, exact_text, is_number
from .words import TOO_WIDE

#: The titles are looked for in this many rows.
_TOP = 30
_NEW_CLASS = re.compile(r"(?i)new\s*:\s*(.+)")
#: What comes along unseen when text is pasted.
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
#: As an outcome, "none" may well mean that nothing happened.
_NO_OUTCOME = NOT_KNOWN - {"none", "nil"}
_PUT_BACK = "If it was deleted, copy it back from the list as that was first saved."


class TypedOutcome(NamedTuple):
    name: str
    #: The file, the sheet and the cell.
    place: str


@dataclass(eq=False)
class FilledList:
    """A row is known by its place in the data, and the arrays have an entry for each."""

    file_names: list[str]
    record: Record
    #: The rows that are still on a sheet of answers, and those that still have their values.
    is_listed: Bools
    has_values: Bools
    #: By title: the columns that are still on the sheet of values.
    values: dict[str, np.ndarray] = field(default_factory=dict)
    outcomes: dict[int, TypedOutcome] = field(default_factory=dict)
    decisions: dict[int, str] = field(default_factory=dict)

    @property
    def has_outcome(self) -> Bools:
        return np.isin(np.arange(self.record.n_rows), list(self.outcomes)) & self.has_values

    def add_outcome(self, row: int, outcome: TypedOutcome) -> None:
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
        if not record.is_whole:
            raise ValueError(TOO_WIDE)
        reader = _SheetReader(path.name, record, [sheet.title for sheet in sheets])
        values = _values_sheet(sheets, record)
        reader.read_values(values, nth_part(progress, 0, len(sheets)))
        others = (x for x in sheets if x is not values and not is_named(x.title, ABOUT))
        for place, sheet in enumerate(others, 1):
            reader.read_answers(sheet, nth_part(progress, place, len(sheets)))
    reader.finish()
    return reader.filled


def _values_sheet(sheets: Sequence[Any], record: Record) -> Any:
    """It is known by its name, or else by its titles."""
    needed = [record.code_title, *record.titles_of("feature", "weight")]
    named = [sheet for sheet in sheets if is_named(sheet.title, VALUES)]
    for sheet in named or sheets:
        places = _title_places(_lines(sheet), record, list(record.columns))
        if not (lacking := [title for title in needed if title not in places]):
            return sheet
    if named:
        raise ValueError(
            f"Its sheet {VALUES} lacks {quoted(lacking)}, which an audit needs. {_PUT_BACK}"
        )
    raise ValueError(f"It lacks the sheet {VALUES}, which alone holds its rows. {_PUT_BACK}")


class _SheetLine(NamedTuple):
    sheet: str
    number: int
    cells: tuple[Any, ...]

    def at(self, place: int | None) -> Any:
        return self.cells[place] if place is not None and place < len(self.cells) else None

    def cell_name(self, place: int) -> str:
        return f"{self.sheet}!{get_column_letter(place + 1)}{self.number}"


def _lines(sheet: Any) -> Iterator[_SheetLine]:
    return (
        _SheetLine(sheet.title, number, cells) for number, cells in enumerate(lines_of(sheet), 1)
    )


class _SheetReader:
    def __init__(self, file_name: str, record: Record, sheet_names: list[str]) -> None:
        self.filled = FilledList([file_name], record, *np.zeros((2, record.n_rows), dtype=bool))
        self._file_name, self._record = file_name, record
        self._lacks_sample = not any(is_named(name, TO_CHECK) for name in sheet_names)
        self._by_code = {loosely(code): row for row, code in enumerate(record.row_codes())}
        #: By key: what the sheet of values calls each row, and the row of each name.
        self._names: dict[str, dict[int, str]] = {}
        self._by_name: dict[str, dict[str, int]] = {}
        self._class_of = cache(self._class_named)
        #: Each holds the cells for a message.
        self._strays: list[str] = []
        self._unclear: list[str] = []

    def read_values(self, sheet: Any, progress: Progress) -> None:
        record, lines = self._record, _lines(sheet)
        places = _title_places(lines, record, [*record.columns, OUTCOME, record.target])
        titles = dict.fromkeys([*record.keys, *record.columns, record.code_title])
        own = {title: places[title].pop(0) for title in titles if places[title]}
        features, kept = (
            [own[title] for title in record.titles_of("feature")],
            dict[int, _SheetLine](),
        )
        for line in self._reported(lines, progress):
            row = self._by_code.get(loosely(_text(line.at(own[record.code_title]))))
            self._take(line, row, places[OUTCOME] + places[record.target])
            is_emptied = features and all(line.at(place) is None for place in features)
            if row is None or is_emptied or kept.setdefault(row, line).cells == line.cells:
                continue
            raise ValueError(
                f"Rows {kept[row].number} and {line.number} of its sheet {sheet.title} have the "
                f"same {record.code_title}. Delete the one that was added."
            )
        self.filled.has_values[list(kept)] = True
        by_row = [kept.get(row) or _SheetLine("", 0, ()) for row in range(record.n_rows)]
        for title, column in record.columns.items():
            cells = [line.at(own.get(title)) for line in by_row]
            if column["role"] != "meta" and column["has_values"] and kept and {*cells} == {None}:
                notify(
                    f"The column '{title}' of '{self._file_name}' has no value left. {_PUT_BACK}"
                )
            if title in own:
                cell_name = partial(_cell_name, by_row, own[title])
                self.filled.values[title] = values = column_from(title, column, cells, cell_name)
                if column.get("values") and (new := sorted({*values} - {"", *column["values"]})):
                    notify(
                        f"The model does not know {quoted(new)}, which was typed under '{title}' "
                        f"in '{self._file_name}'. It knows {quoted(column['values'])}."
                    )
        for key in (key for key in record.keys if key in own):
            self._names[key] = {row: _text(line.at(own[key])) for row, line in kept.items()}
            rows = {name: row for row, name in self._names[key].items() if name}
            spellings = by_key(rows, _loose_id).items()
            self._by_name[key] = {loose: rows[x] for loose, x in spellings if x} | rows

    def read_answers(self, sheet: Any, progress: Progress) -> None:
        record, name, lines = self._record, sheet.title, _lines(sheet)
        places = _title_places(lines, record, [*record.titles, record.target])
        is_ours = is_named(name, TO_DECIDE, DECIDED, TO_CHECK)
        keys = {title: places[title].pop(0) for title in record.keys if places[title]}
        code = next(iter(places[record.code_title]), None)
        if code is None and record.keys[-1] not in keys:
            if is_ours:
                raise ValueError(
                    f"Its sheet {name} has no column '{record.code_title}', which tells whose row "
                    "it is. Put that column and its title back."
                )
            return
        # A column with the target's name is as good, unless one of our own is called so.
        outcomes = places[OUTCOME] + places[record.target] * (record.target not in record.titles)
        if is_ours and not outcomes:
            raise ValueError(
                f"Its sheet {name} has no column {OUTCOME}. Give the outcomes' column that title "
                "again, or add an empty one."
            )
        if not (is_ours or places[record.risk_title] or self._lacks_sample):  # nor renamed
            if outcomes:
                notify(
                    f"The sheet '{name}' was added to '{self._file_name}', and is not read. If its "
                    f"outcomes are nowhere else, copy them to the list's own column {OUTCOME}."
                )
            return
        for line in self._reported(lines, progress):
            is_typed = any(_text(line.at(place)) for place in outcomes)
            row = self._row_of(line, code, keys, is_typed=is_typed)
            self._take(line, row, outcomes)
            if row is not None:
                for decision in filter(None, (_text(line.at(x)) for x in places[DECISION])):
                    self.filled.decisions[row] = decision
                self.filled.is_listed[row] |= not is_named(name, TO_CHECK)

    def _reported(self, lines: Iterator[_SheetLine], progress: Progress) -> Iterator[_SheetLine]:
        for line in lines:
            if not line.number % 512:
                progress(min(line.number / self._record.n_rows, 1))
            yield line

    def _row_of(
        self, line: _SheetLine, code: int | None, keys: dict[str, int], *, is_typed: bool
    ) -> int | None:
        """The code tells the row, and its names show whether it was torn apart."""
        if text := _text(line.at(code)):
            row = self._by_code.get(loosely(text))
        else:
            last = self._record.keys[-1]
            row = self._row_named(last, _text(line.at(keys.get(last))))
        if row is None:
            return None
        for key, place in keys.items():
            name, expected = _text(line.at(place)), self._names.get(key, {}).get(row)
            if name and expected and _loose_id(name) != _loose_id(expected):
                if is_typed and self._row_named(key, name) is not None:
                    raise ValueError(
                        f"The cell {line.cell_name(place)} is not what the sheet {VALUES} has for "
                        "that row, so outcomes may stand in the wrong rows. Only some columns were "
                        "sorted: undo that. If you changed that column on purpose, delete it."
                    )
                return None
        return row

    def _row_named(self, key: str, name: str) -> int | None:
        rows = self._by_name.get(key, {})
        return rows.get(name, rows.get(_loose_id(name)))

    def _take(self, line: _SheetLine, row: int | None, places: list[int]) -> None:
        for place in places:
            if not (text := _text(cell := line.at(place))):
                continue
            if row is None:
                if not is_named(text, OUTCOME, self._record.target):  # titles may be repeated
                    self._strays.append(line.cell_name(place))
            elif (outcome := self._class_of(text, is_number=is_number(cell))) is None:
                self._unclear.append(f"'{text[:40]}' in {line.cell_name(place)}")
            elif outcome:
                where = f"{line.cell_name(place)} of '{self._file_name}'"
                self.filled.add_outcome(row, TypedOutcome(outcome, where))

    def _class_named(self, text: str, *, is_number: bool) -> str | None:
        """Return the class, "" if the text says that it is not known, or else None."""
        classes = self._record.classes
        if is_number and float(text) in shared_numbers(classes):  # 1.10 is saved as 1.1
            return None
        if match := match_values([text], classes):
            return match[text]
        if new := _NEW_CLASS.fullmatch(text):
            return match_values([new[1]], classes).get(new[1], new[1])
        return "" if loosely(text) in _NO_OUTCOME else None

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
                f"row is not on that list: {listed(self._strays, 4)}. Its '{self._record.keys[0]}' "
                f"and '{self._record.code_title}' must be as on the sheet {VALUES}. Rows that were "
                "added cannot be used."
            )


def _cell_name(lines: Sequence[_SheetLine], place: int, row: int) -> str:
    return lines[row].cell_name(place)


def _title_places(
    lines: Iterator[_SheetLine], record: Record, known: list[str]
) -> dict[str, list[int]]:
    """Return each title's places, in the first line that has the rows' key and another."""
    exact = dict.fromkeys([record.code_title, *record.keys, *known])
    alone: dict[str, list[int]] = defaultdict(list)
    for line in islice(lines, _TOP):
        titles = [x if x in exact else _UNSEEN.sub("", x) for x in map(exact_text, line.cells)]
        matches, places = match_names(list(dict.fromkeys(titles)), list(exact)), defaultdict(list)
        for place, title in enumerate(titles):
            if title in matches:
                places[matches[title]].append(place)
        if record.code_title in places or record.keys[-1] in places:
            if len(places) > 1:
                return places
            alone = places
    return alone


def _text(cell: object) -> str:
    return _UNSEEN.sub("", exact_text(cell)).strip()


def _loose_id(name: str) -> str:
    """A spreadsheet makes 7 of 007 as soon as the cell is edited."""
    number = as_number(name) if name.replace(".", "", 1).isdecimal() else None
    return loosely(name) if number is None else f"{number:f}".removesuffix(".0")
