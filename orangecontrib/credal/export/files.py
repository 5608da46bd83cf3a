"""Writes a file whole or not at all, and workbooks in which users' text stays text."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from xlsxwriter import Workbook

FileName: TypeAlias = str | os.PathLike[str]

#: What a sheet can hold.
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767


@contextmanager
def _private_folder(parent: Path) -> Iterator[Path]:
    """On Windows `tempfile` takes a lack of rights for a name in use, and retries for hours."""
    folder = parent / f".credal-{uuid4().hex[:8]}"
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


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
        with _private_folder(target.parent) as folder:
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


def _seal(archive: ZipFile) -> bytes:
    """Return the zip comment of a workbook of ours. It no longer fits once any part is changed."""
    parts = sorted((part.filename, part.file_size, part.CRC) for part in archive.infolist())
    return b"Orange3-Credal " + hashlib.sha256(repr(parts).encode()).hexdigest().encode()


def _may_hold_work(path: Path) -> bool:
    """Cells are not compared, as a note, a colour or a new sheet is someone's work too."""
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        with ZipFile(path) as archive:
            return archive.comment != _seal(archive)
    except (BadZipFile, NotImplementedError, OSError, ValueError):
        return True


def check_untouched(path: FileName) -> None:
    """Refuse to replace a file, unless it is a workbook just as `workbook` wrote it."""
    if _may_hold_work(Path(path)):
        raise FileExistsError(
            f"'{Path(path).name}' was not replaced, as it may hold decisions or other work that "
            "someone typed in: it was changed, or saved by another program or release. "
            "Choose another name, or pass overwrite=True to erase it."
        )


@contextmanager
def whole_workbook(path: FileName, *, overwrite: bool) -> Iterator[Path]:
    """Like `whole_file`, but only `overwrite` lets it replace a file that may hold work."""
    if not overwrite:
        check_untouched(path)
    with whole_file(path) as draft:
        yield draft
        if not overwrite:  # a long save leaves time to type
            check_untouched(path)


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
def workbook(path: FileName, amended: Callable[[BytesIO], BytesIO] | None = None) -> Iterator[Any]:
    """Give an xlsxwriter workbook, which is saved if the block ends well.

    A sheet's `write` and `write_row` keep every string as text, be it `=1+1` or `internal:a`.
    Formulas need `write_formula`. `amended` may change the finished archive.
    """
    with whole_file(path) as draft:
        content = BytesIO()
        book = _TextWorkbook(
            content, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        )
        yield book
        book.close()
        content = amended(content) if amended else content
        with ZipFile(content, "a") as archive:
            archive.comment = _seal(archive)
        draft.write_bytes(content.getbuffer())
