"""Lays a worklist out as a workbook that can be worked in, and printed, as it is.

The first two sheets have a frozen header and filters, print on the width of a landscape page, and
say on each page if there are warnings. Text such as `=1+1` or `007` stays text, and an id of 15
digits or more is written as text.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Table, Variable
from xlsxwriter.utility import xl_rowcol_to_cell

from ..core.common.progress import Progress, no_progress, nth_part
from ..data.cells import Cells
from ..data.words import counted
from ..export.files import FileName, workbook
from .record import (
    ABOUT,
    CHECK,
    CLASS_LIST,
    DECIDED,
    DECISION,
    OUTCOME,
    RECORD,
    TO_CHECK,
    TO_DECIDE,
    VALUES,
    Record,
    record_cells,
)
from .values import NO_VALUES, PLAIN_NUMBER, number_cell, sheet_cells

#: By title: the least and the greatest width in letters. Together they fill a landscape page.
_WIDTHS = {
    "Possible answers": (12, 34),
    "Risk range": (9, 16),
    "Reason": (20, 38),
    "Main factors": (14, 44),
    "What to measure": (11, 18),
    "Problems with the data": (12, 22),
    DECISION: (14, 14),
    OUTCOME: (14, 14),
}
#: In points: a line of text, and the most that a row can have.
_LINE_HEIGHT, _TALLEST = 14.5, 409
_USUAL_WIDTH, _MEASURED_ROWS = (8, 20), 2000
#: No estimate is shown as certain.
_RISK_FORMAT = '[<0.001]"<0.1%";[>0.999]">99.9%";0.0%'
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
_GREY, _LINE, _TINT, _ALARM, _DRAWN = "#666666", "#BFBFBF", "#FFF8DC", "#B00020", "#CDE8D0"
#: What a spreadsheet leaves as it is typed, unlike 1-2, 007, May 5 or =a.
_WORDS = re.compile(r"[^\W\d_]\D*")
_FOLLOW_UP = (
    "These rows were drawn at random, to check the model. Follow up every one, and enter what the "
    "case turned out to be. Leave the cell empty until that is known."
)
_ON_RECORD = (
    "Leave this sheet as it is: Orange needs it to read the list back.",
    "Its hidden column holds the titles and types of the columns, and for each row's number the "
    "answer and whether it was drawn.",
    "It holds no value and no id of any row. What you delete from the other sheets is gone.",
)


class Contents(NamedTuple):
    undecided: pd.DataFrame
    decided: pd.DataFrame
    to_check: pd.DataFrame
    about: Sequence[tuple[str, str]]
    warnings: Sequence[str]
    by_class: pd.DataFrame
    record: Record
    data: Table
    #: By title: those for the sheet of values.
    variables: dict[str, Variable]


def check_path(path: FileName) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"A worklist is a workbook, so '{Path(path).name}' must end in .xlsx.")


def write_book(contents: Contents, path: FileName, progress: Progress) -> None:
    with workbook(path) as book:
        writer = _Writer(book, contents)
        writer.answers(TO_DECIDE, contents.undecided, nth_part(progress, 0, 4))
        writer.answers(DECIDED, contents.decided, nth_part(progress, 1, 4))
        if len(contents.to_check):
            writer.sample()
        writer.values(nth_part(progress, 2, 4))
        writer.about()
        progress(0.75)
        writer.record()
    progress(1)


class _Writer:
    def __init__(self, book: Any, contents: Contents) -> None:
        self._book, self._contents, self._codes = book, contents, contents.record.row_codes()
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
        record = self._contents.record
        origin = f"List {record.identity} of {record.date}, model {record.fingerprint}"
        sheet.set_footer(f"&L&F&C{origin}&RPage &P of &N")
        return sheet

    def _grid(self, name: str, titles: Sequence[str], rows: Sequence[int]) -> Any:
        """The rows' codes are at the far end, so that sorting only some columns shows."""
        sheet, record, last = self._sheet(name), self._contents.record, len(titles)
        sheet.write_row(0, 0, [*titles, record.code_title], self._head)
        sheet.set_column(last, last, len(self._codes[0]) + 2)
        self._column(sheet, last, [self._codes[row] for row in rows], no_progress, font_color=_GREY)
        sheet.freeze_panes(1, len(record.keys))
        sheet.autofilter(0, 0, len(rows), last)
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

    def answers(self, name: str, frame: pd.DataFrame, progress: Progress) -> None:
        sheet, n_keys = self._grid(name, list(frame), frame.index), len(self._contents.record.keys)
        sheet.fit_to_pages(1, 0)
        looks: dict[str, dict[str, Any]] = {
            frame.columns[n_keys]: {"bold": True},
            frame.columns[n_keys + 1]: {"num_format": _RISK_FORMAT, "align": "center"},
            "Problems with the data": {"font_color": _ALARM},
            DECISION: {"num_format": "@", "bg_color": _TINT},
            OUTCOME: self._outcome_look(),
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
        if len(frame):
            self._offer_classes(sheet, frame)
            self._mark_drawn(sheet, frame)
        else:  # in a box, as a cell would pass for a row
            other = DECIDED if frame is self._contents.undecided else TO_DECIDE
            box = {"width": 520, "height": 40, "y_offset": 12, "line": {"none": True}}
            sheet.insert_textbox(
                1, 0, f"There are no rows here. All are on the sheet {other}.", box
            )

    def _outcome_look(self) -> dict[str, str]:
        """A cell for text would take no formula, such as one that looks the outcome up."""
        classes = self._contents.record.classes
        are_safe = all(_WORDS.fullmatch(x) or PLAIN_NUMBER.fullmatch(x) for x in classes)
        return {"num_format": "General" if are_safe else "@", "bg_color": _TINT}

    def _offer_classes(self, sheet: Any, frame: pd.DataFrame) -> None:
        """A decision may be any other text too. For such an outcome, the spreadsheet asks."""
        asking = {
            "error_type": "warning",
            "error_message": "That is none of the classes on the sheet About. For a class that "
            "the model lacks, type 'new: its name'.",
        }
        for title, options in ((DECISION, {"show_error": False}), (OUTCOME, asking)):
            if title in frame:
                place = frame.columns.get_loc(title)
                choices = {"validate": "list", "source": f"={CLASS_LIST}", **options}
                sheet.data_validation(1, place, len(frame), place, choices)

    def _mark_drawn(self, sheet: Any, frame: pd.DataFrame) -> None:
        first, last = map(frame.columns.get_loc, (CHECK, OUTCOME))
        rule = {
            "type": "formula",
            "criteria": f'={xl_rowcol_to_cell(1, first, col_abs=True)}="yes"',
            "format": self._book.add_format({"bg_color": _DRAWN}),
        }
        sheet.conditional_format(1, first, len(frame), last, rule)

    def sample(self) -> None:
        """It shows no answer, which could sway the person who finds the outcomes out."""
        frame = self._contents.to_check
        sheet = self._grid(TO_CHECK, list(frame), frame.index)
        sheet.fit_to_pages(1, 0)
        sheet.set_tab_color(_DRAWN)
        for place, (title, column) in enumerate(frame.items()):
            cells = column.tolist()
            look = self._outcome_look() | {"bg_color": _DRAWN} if title == OUTCOME else {}
            width = 24 if title == OUTCOME else _width(title, cells, (10, 50))
            sheet.set_column(place, place, width)
            self._column(sheet, place, cells, no_progress, align="left", **look)
        self._offer_classes(sheet, frame)
        # With a fixed place, it stays in view when rows are filtered or deleted.
        box = {"width": 340, "height": 100, "x_offset": 24, "object_position": 3}
        sheet.insert_textbox(1, frame.shape[1] + 1, _FOLLOW_UP, box)

    def record(self) -> None:
        sheet = self._sheet(RECORD)
        sheet.fit_to_pages(1, 1)
        sheet.hide_gridlines(2)
        sheet.set_tab_color(_LINE)
        sheet.set_column(0, 0, 130)
        sheet.set_column(1, 1, options={"hidden": True})
        sheet.write_column(0, 0, _ON_RECORD)
        sheet.write_column(0, 1, record_cells(self._contents.record))
        sheet.print_area(0, 0, len(_ON_RECORD) - 1, 0)
        sheet.protect()  # with no password: it only keeps Replace All away

    def values(self, progress: Progress) -> None:
        """It has the data's own order, and starts with the columns that name a row."""
        contents, record = self._contents, self._contents.record
        data, cells = contents.data, Cells(contents.data)
        frames = contents.undecided, contents.decided
        names = pd.concat(frame[record.keys] for frame in frames if len(frame)).sort_index()
        columns = {title: names[title].tolist() for title in record.keys}
        columns |= {title: sheet_cells(v, cells) for title, v in contents.variables.items()}
        for title in record.titles_of("weight"):
            columns[title] = [*map(number_cell, data.W.ravel().tolist())]
        features = [columns[title] for title in record.titles_of("feature")]
        for row, line in enumerate(zip(*features, strict=True)):
            if all(cell is None for cell in line):
                features[0][row] = NO_VALUES
        sheet = self._grid(VALUES, list(columns), range(len(data)))
        sheet.repeat_columns(0, len(record.keys) - 1)
        for place, (title, own) in enumerate(columns.items()):
            sheet.set_column(place, place, _width(title, [title + "   ", *own], (8, 50)))
            self._column(sheet, place, own, nth_part(progress, place, len(columns)), align="left")

    def about(self) -> None:
        sheet, contents = self._sheet(ABOUT), self._contents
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
        classes = f"={ABOUT}!$A${top + 2}:$A${top + 1 + len(contents.by_class)}"
        self._book.define_name(CLASS_LIST, classes)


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
