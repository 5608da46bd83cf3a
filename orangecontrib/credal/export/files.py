"""Writes a file whole or not at all, and workbooks in which users' text stays text."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from xlsxwriter import Workbook

FileName: TypeAlias = str | os.PathLike[str]

#: What a sheet can hold.
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767


@contextmanager
def whole_file(path: FileName) -> Iterator[Path]:
    """Give a draft of the same name to write to. It replaces `path` only if the block ends well."""
    target = Path(os.path.realpath(path))  # a link stays a link
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder '{target.parent}'. Choose another.")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"'{target.name}' is read-only. Choose another name.")
    try:
        # Beside the target, as only a move within one disk is a single step.
        with TemporaryDirectory(prefix=".credal-", dir=target.parent) as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            # A draft in a private folder would bring that folder's rights along on Windows.
            beside = Path(f"{folder}.part")
            try:
                shutil.copyfile(draft, beside)
                if target.is_file():
                    shutil.copymode(target, beside)
                os.replace(beside, target)
            finally:
                beside.unlink(missing_ok=True)
    except OSError as error:
        if error.errno is None:  # already in our words
            raise
        raise type(error)(
            f"'{target.name}' could not be written: {error.strerror}. "
            "Close it if another program has it open, or choose another name or folder."
        ) from error


def write_text(path: FileName, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(text.encode("utf-8"))


class _TextWorkbook(Workbook):
    def add_worksheet(self, *args: Any, **kwargs: Any) -> Any:
        sheet = super().add_worksheet(*args, **kwargs)
        sheet.add_write_handler(str, _write_as_text)  # no option covers "{=...}"
        return sheet


def _write_as_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    if len(text) > LONGEST_TEXT:
        raise ValueError(
            f"A cell of a workbook holds {LONGEST_TEXT:,} characters, and the text that starts "
            f"'{text[:20]}' is longer. Shorten it, or leave its column out."
        )
    if not text:
        return sheet.write_blank(row, column, None, style)
    if text.startswith("<r>") and text.endswith("</r>"):  # would be copied as the file's own XML
        return sheet.write_rich_string(
            row, column, text[0], text[1], text[2:], *filter(None, [style])
        )
    return sheet.write_string(row, column, text, style)


@contextmanager
def workbook(path: FileName) -> Iterator[Any]:
    """Give an xlsxwriter workbook, which is saved if the block ends well.

    A sheet's `write` and `write_row` keep every string as text, be it `=1+1` or `internal:a`.
    Formulas need `write_formula`.
    """
    with whole_file(path) as draft:
        content = BytesIO()
        book = _TextWorkbook(
            content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        )
        yield book
        book.close()
        draft.write_bytes(content.getbuffer())
