"""Reads an ARFF file whole, or not at all."""

import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from Orange.data import Table
from Orange.data.io import Compression, open_compressed

from ..data.notices import CredalWarning, collect
from .assembly import assemble
from .header import Header
from .plain_rows import read_plain_rows
from .rows import Block, RowReader
from .syntax import BLANKS, ArffError
from .text import decode

#: Rows are parsed about this many characters at a time, which bounds pandas's memory.
_BLOCK_SIZE = 1_000_000
#: pandas has a fixed cost for each column of each block, so a wide file gets larger blocks.
_BLOCK_SIZE_PER_COLUMN = 8_000


def read_table(filename: str) -> Table:
    path = Path(filename)
    with collect() as notices:
        table = assemble(*_parse(_text(path), path.name))
    table.name = Path(path.stem).stem if path.suffix in Compression.all else path.stem
    if notices:
        # File shows only the last warning, so there is one. Given no registry, Python does not
        # hide it as a repeat when the file is reloaded.
        message, place = "\n".join(notices), f"<{path.name}>"
        warnings.warn_explicit(message, CredalWarning, place, 1, module=__name__, registry=None)
    return table


def _text(path: Path) -> str:
    with open_compressed(str(path), "rb") as file:
        try:
            text = decode(file.read())
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if path.suffix not in Compression.all:
                raise
            raise ArffError(
                f"{path.name} is damaged or not compressed ({error}); "
                f"copy it again or, if it is plain text, remove {path.suffix} from its name."
            ) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n")
        text = text.replace("\r", "\n")
    return text


def _parse(text: str, name: str) -> tuple[Header, list[Block]]:
    header, number, start = Header(), 0, 0
    for number, line in enumerate(_pieces(text, 0, 0), start=1):
        _read_line(header.read_line, line, number, name)
        start += len(line)
        if header.after_data is not None:
            break
    else:
        last = text.rstrip(BLANKS).count("\n") + 1
        raise ArffError(f"Line {last} of {name}: the file ends with no @data line.")
    blocks = [_read_rows(header.after_data, header, number, name)]
    size = max(_BLOCK_SIZE, _BLOCK_SIZE_PER_COLUMN * len(header.attributes))
    for lines in _pieces(text, start, size):
        plain = read_plain_rows(lines, header.attributes)
        blocks.append(plain or _read_rows(lines, header, number + 1, name))
        number += lines.count("\n")
    return header, blocks


def _pieces(text: str, start: int, size: int) -> Iterator[str]:
    """Cut text at the first line end past each `size` characters."""
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        yield text[start:end]
        start = end


def _read_rows(lines: str, header: Header, first_number: int, name: str) -> Block:
    reader = RowReader(header.attributes)
    for number, line in enumerate(lines.split("\n"), start=first_number):
        _read_line(reader.read_line, line, number, name)
    return reader.block()


def _read_line(read: Callable[[str], None], line: str, number: int, name: str) -> None:
    try:
        read(line)
    except ArffError as error:
        raise ArffError(f"Line {number} of {name}: {error}.") from None
