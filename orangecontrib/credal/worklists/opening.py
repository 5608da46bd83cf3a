"""Opens a workbook that should be a worklist, or says why it is none."""

import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook

from ..data.names import loosely
from .record import CLASS_LIST, DECIDED, RECORD, TO_DECIDE, Record, record_from

WORKBOOKS, OTHER_SPREADSHEETS = (".xlsx", ".xlsm"), (".ods", ".fods", ".xls", ".xlsb", ".numbers")
#: Unpacked, the largest worklist has about half of this. Rows of cells shrink about tenfold.
MOST_BYTES, _MOST_SHRINKING, _SMALL = 2 * 2**30, 100, 20 * 2**20
#: How a workbook with a password starts, and also one of Excel 2003.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0")
_DAMAGED = (
    "It is damaged or cut short, or is not a workbook. If a spreadsheet program opens it, save it "
    "again as .xlsx."
)
#: What zipfile and openpyxl raise for content that they cannot read. XML gives a SyntaxError.
_FAULTS = (
    *(BadZipFile, zlib.error, EOFError, NotImplementedError, SyntaxError, OSError),
    *(LookupError, TypeError, ValueError, AttributeError, ArithmeticError),
)


class NoWorklistError(ValueError):
    """A sound file of another kind, which may well lie in the same folder."""


@contextmanager
def opened_worklist(path: Path) -> Iterator[tuple[Record, list[Any]]]:
    """Give the record and the other sheets. An error's message speaks of the file as "it"."""
    if path.suffix.lower() not in WORKBOOKS:
        raise NoWorklistError(
            "Only .xlsx workbooks are read. If it is a worklist, save the whole workbook in that "
            "format."
        )
    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            raise ValueError(
                "It has a password, or is in the format of Excel 2003. Save it as .xlsx with no "
                "password."
            )
        _check_outline(file, path.stat().st_size)
        with _as_damage():
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            records = [sheet for sheet in book.worksheets if is_named(sheet.title, RECORD)]
            cells = [cell for sheet in records for line in lines_of(sheet) for cell in line]
            yield record_from(cells), [sheet for sheet in book.worksheets if sheet not in records]


def is_named(title: str, *names: str) -> bool:
    return loosely(title) in map(loosely, names)


def lines_of(sheet: Any) -> Iterator[tuple[Any, ...]]:
    """Yield every row from the first, hidden or not. Each is as long as its own cells."""
    with _as_damage():
        sheet.reset_dimensions()  # a stray format may make a sheet claim billions of cells
        yield from sheet.iter_rows(values_only=True)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise ValueError(_DAMAGED) from error


def _check_outline(file: Any, size: int) -> None:
    """Look at the names of the sheets, as loading a workbook starts by reading all of its texts."""
    with _as_damage():
        archive = ZipFile(file)
    with archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > min(MOST_BYTES, _SMALL + _MOST_SHRINKING * size):
            raise ValueError(
                f"It unpacks to {unpacked >> 20:,} MB, which is too much for a worklist. Remove "
                "what was added to it, or check that it is the right file."
            )
        with _as_damage():
            outline = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheets = [sheet.get("name", "") for sheet in outline.iterfind(".//{*}sheet")]
    has_classes = CLASS_LIST in (x.get("name") for x in outline.iterfind(".//{*}definedName"))
    has_answers = any(is_named(name, TO_DECIDE, DECIDED) for name in sheets)
    if (has_classes or has_answers) and any(is_named(name, RECORD) for name in sheets):
        return
    if has_classes:
        raise ValueError(
            f"It lacks the sheet {RECORD}, which tells how to read it. Copy that sheet from the "
            "list as it was first saved."
        )
    if has_answers:
        raise NoWorklistError(
            f"It has no sheet {RECORD}. Worklists of earlier releases have neither that nor an "
            "Outcome column. Make the list again from its data, and fill in the new one."
        )
    raise NoWorklistError("It is not a worklist. Choose a workbook that Worklist saved.")
