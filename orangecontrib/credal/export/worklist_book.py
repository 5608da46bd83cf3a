"""Lays a worklist out as a workbook that can be worked in, and printed, as it is."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from math import ceil, isinf, isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Table, TimeVariable, Variable

from ..core.common.progress import Progress, nth_part
from ..data.cells import Cells
from ..data.words import counted
from .files import MOST_COLUMNS, FileName, workbook
from .long_ids import are_long_ids, exact_digits

#: The sheet of values takes as many of the data's columns as stay within this many cells.
_MOST_VALUES = 3_000_000
#: By title: the least and the greatest width in letters. Together they fill a landscape page.
_WIDTHS = {
    "Possible answers": (12, 34),
    "Risk range": (9, 16),
    "Reason": (20, 38),
    "Main factors": (14, 44),
    "What to measure": (11, 18),
    "Problems with the data": (12, 22),
    "Decision": (14, 14),
}
#: In points: a line of text, and the most that a row can have.
_LINE_HEIGHT, _TALLEST = 14.5, 409
_USUAL_WIDTH, _MEASURED_ROWS = (8, 20), 2000
#: No estimate is shown as certain.
_RISK_FORMAT = '[<0.001]"<0.1%";[>0.999]">99.9%";0.0%'
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
#: A number that a spreadsheet gives back digit for digit, unlike 007 or 1.50.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(0|[1-9][0-9]{0,5})\.[0-9]{0,3}[1-9]")
#: Spreadsheets disagree on dates before March 1900.
_FIRST_DATE, _LAST_DATE = -2_203_804_800, 253_402_214_400
_LINE, _TINT, _ALARM = "#BFBFBF", "#FFF8DC", "#B00020"


class Contents(NamedTuple):
    undecided: pd.DataFrame
    decided: pd.DataFrame
    #: The titles of the frames' first columns, which name a row. The answer and the risk follow.
    keys: Sequence[str]
    data: Table
    about: Sequence[tuple[str, str]]
    warnings: Sequence[str]
    by_class: pd.DataFrame


def check_path(path: FileName) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"A worklist is a workbook, so '{Path(path).name}' must end in .xlsx.")


def value_columns(data: Table) -> Sequence[Variable]:
    domain, room = data.domain, min(_MOST_VALUES // len(data), MOST_COLUMNS - 2)
    return (domain.metas + domain.class_vars + domain.attributes)[:room]


def sheet_cells(variable: Variable, cells: Cells) -> list[Any]:
    """Return a column as numbers, dates or texts, with None for a gap."""
    if variable.is_continuous:
        numbers = cells.numbers(variable).tolist()
        if not variable.is_time and are_long_ids(numbers):
            return [exact_digits(cell) or _number(variable, cell) for cell in numbers]
        return [_number(variable, cell) for cell in numbers]
    if variable.is_discrete:
        codes = cells.numbers(variable).tolist()
        texts = [None if isnan(code) else variable.values[int(code)] for code in codes]
    else:
        texts = [None if pd.isna(x) or x == "" else str(x) for x in cells.raw(variable)]
    if all(map(_PLAIN_NUMBER.fullmatch, filter(None, set(texts)))):
        return [text and (float(text) if "." in text else int(text)) for text in texts]
    return texts


def _number(variable: Variable, cell: float) -> Any:
    if isnan(cell) or isinf(cell):
        return None if isnan(cell) else str(cell)
    if not isinstance(variable, TimeVariable) or not (variable.have_date or variable.have_time):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if not _FIRST_DATE <= cell <= _LAST_DATE:
        return variable.str_val(cell)
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=cell)
    local = moment.astimezone(variable.timezone).replace(tzinfo=None)
    if not variable.have_date:
        return local.time()
    return local if variable.have_time else local.date()


def write_book(contents: Contents, path: FileName, progress: Progress) -> None:
    with workbook(path) as book:
        writer = _Writer(book, contents)
        first = writer.answers("To decide", contents.undecided, nth_part(progress, 0, 4))
        writer.answers("Decided", contents.decided, nth_part(progress, 1, 4))
        writer.values(nth_part(progress, 2, 4))
        writer.offer_classes(first, writer.about())
        progress(0.75)
    progress(1)


class _Writer:
    def __init__(self, book: Any, contents: Contents) -> None:
        self._book, self._contents = book, contents
        self._style = cache(lambda **own: book.add_format({"valign": "top", **own}))
        self._head = self._style(
            bold=True, text_wrap=True, font_color="#FFFFFF", bg_color="#2F5D8A", align="left"
        )

    def _sheet(self, name: str) -> Any:
        sheet, n_warnings = self._book.add_worksheet(name), len(self._contents.warnings)
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.set_margins(0.4, 0.4, 0.7, 0.7)
        alarm = f"&R&BSee the {counted(n_warnings, 'warning')} on the sheet About"
        sheet.set_header(f"&L&A{alarm if n_warnings else ''}")
        sheet.set_footer("&L&F&RPage &P of &N")
        return sheet

    def _grid(self, name: str, titles: Sequence[str], n_rows: int) -> Any:
        sheet, n_keys = self._sheet(name), len(self._contents.keys)
        sheet.write_row(0, 0, titles, self._head)
        sheet.freeze_panes(1, n_keys)
        sheet.autofilter(0, 0, n_rows, len(titles) - 1)
        sheet.repeat_rows(0)
        # What is text here is so on purpose, as the class '1' or the id '007' is.
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return sheet

    def _column(
        self, sheet: Any, place: int, cells: Sequence[Any], progress: Progress, **style: Any
    ) -> None:
        style |= {"bottom": 1, "bottom_color": _LINE}
        styles = {
            kind: self._style(**style | {"num_format": x}) for kind, x in _TIME_FORMATS.items()
        }
        # The general format would show 123456789012 as 1.23457E+11.
        styles[int], usual = self._style(**{"num_format": "0"} | style), self._style(**style)
        for row, cell in enumerate(cells):
            if not row % 4096:
                progress(row / len(cells))
            sheet.write(row + 1, place, cell, styles.get(type(cell), usual))

    def answers(self, name: str, frame: pd.DataFrame, progress: Progress) -> Any:
        sheet, n_keys = self._grid(name, list(frame), len(frame)), len(self._contents.keys)
        sheet.fit_to_pages(1, 0)
        looks: dict[str, dict[str, Any]] = {
            frame.columns[n_keys]: {"bold": True},
            frame.columns[n_keys + 1]: {"num_format": _RISK_FORMAT, "align": "center"},
            "Problems with the data": {"font_color": _ALARM},
            "Decision": {"num_format": "@", "bg_color": _TINT},
        }
        n_lines = np.ones(1 + len(frame), dtype=int)
        for place, (title, column) in enumerate(frame.items()):
            cells, look = column.tolist(), {"text_wrap": True, "align": "left"}
            shown = ["100.0%"] if place == n_keys + 1 else cells
            width = _width(title, shown, _WIDTHS.get(title, _USUAL_WIDTH))
            sheet.set_column(place, place, width)
            n_lines = np.maximum(n_lines, [_n_lines(cell, width) for cell in (title, *cells)])
            report = nth_part(progress, place, frame.shape[1])
            self._column(sheet, place, cells, report, **look | looks.get(title, {}))
        for row, own in enumerate(n_lines.tolist()):
            _set_height(sheet, row, own)
        if not len(frame):  # in a box, as a cell would pass for a row
            other = "Decided" if frame is self._contents.undecided else "To decide"
            box = {"width": 520, "height": 40, "y_offset": 12, "line": {"none": True}}
            sheet.insert_textbox(
                1, 0, f"There are no rows here. All are on the sheet {other}.", box
            )
        return sheet

    def values(self, progress: Progress) -> None:
        """It has the data's own order, and starts with the columns that name a row."""
        data, keys, cells = self._contents.data, self._contents.keys, Cells(self._contents.data)
        frames = self._contents.undecided, self._contents.decided
        names = pd.concat(frame[list(keys)] for frame in frames if len(frame)).sort_index()
        # A column of the data may be called Row, too.
        others = [
            v
            for v in value_columns(data)
            if v.name not in keys or sheet_cells(v, cells) != names[v.name].tolist()
        ]
        titles = [*keys, *(variable.name for variable in others)]
        sheet = self._grid("Values", titles, len(data))
        sheet.repeat_columns(0, len(keys) - 1)
        for place, title in enumerate(titles):
            is_key = place < len(keys)
            own = names[title].tolist() if is_key else sheet_cells(others[place - len(keys)], cells)
            sheet.set_column(place, place, _width(title, [title + "   ", *own], (8, 50)))
            self._column(sheet, place, own, nth_part(progress, place, len(titles)), align="left")

    def about(self) -> str:
        """Return the range that lists the classes."""
        sheet, contents = self._sheet("About"), self._contents
        sheet.fit_to_pages(1, 0)
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, 24)
        sheet.set_column(1, 1, 110)
        if contents.warnings:
            sheet.set_tab_color(_ALARM)
        summary, *rest = contents.about
        lines = [summary, *(("Warning", text) for text in contents.warnings), *rest]
        for row, (title, text) in enumerate(lines):
            look = {"text_wrap": True, "bottom": 1, "bottom_color": _LINE}
            look |= {"font_color": _ALARM} if title == "Warning" else {}
            sheet.write(row, 0, title, self._style(bold=True, **look))
            sheet.write(row, 1, text, self._style(**look))
            _set_height(sheet, row, _n_lines(text, 110))
        top = len(lines) + 1
        sheet.write_row(top, 0, ["Class", "In these rows"], self._head)
        for row, (name, n_decided, n_open) in enumerate(contents.by_class.itertuples(), top + 1):
            text = f"The answer in {counted(n_decided, 'row')}, and possible in {n_open:,} more."
            sheet.write_row(row, 0, [name, text], self._style(text_wrap=True))
            _set_height(sheet, row, _n_lines(name, 24))
        sheet.ignore_errors({"number_stored_as_text": "A1:A1048576"})
        return f"=About!$A${top + 2}:$A${top + 1 + len(contents.by_class)}"

    def offer_classes(self, sheet: Any, source: str) -> None:
        """The decision has a list of the classes, and takes any other text too."""
        n_rows, n_columns = self._contents.undecided.shape
        if n_rows:
            choices = {"validate": "list", "source": source, "show_error": False}
            sheet.data_validation(1, n_columns - 1, n_rows, n_columns - 1, choices)


def _width(title: str, cells: Sequence[Any], limits: tuple[int, int]) -> int:
    """A title may wrap between its words, and leaves room for the filter's button."""
    needed = [len(word) + 3 for word in title.split()]
    needed += (len(str(cell)) + 2 for cell in cells[:_MEASURED_ROWS] if cell is not None)
    # A number or a date cannot wrap, and would be shown as ###.
    is_time = any(isinstance(cell, datetime) for cell in cells[:_MEASURED_ROWS])
    return max(min(max(needed, default=0), limits[1]), limits[0], 20 * is_time)


def _n_lines(cell: object, width: int) -> int:
    """Estimate the lines of a wrapped text. A line loses a few letters to its last word."""
    if not isinstance(cell, str):
        return 1
    lengths = map(len, cell.split("\n"))
    return sum(1 if n <= width - 2 else ceil(n / max(width - 5, 0.7 * width)) for n in lengths)


def _set_height(sheet: Any, row: int, n_lines: int) -> None:
    """Not every program fits a row to its text when it opens a file."""
    sheet.set_row(row, min(n_lines * _LINE_HEIGHT + 3, _TALLEST))
