"""Reads an ARFF file whole, or not at all."""

import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from bs4 import UnicodeDammit
from Orange.data import Domain, Table, TimeVariable, Variable
from Orange.data.io import Compression, open_compressed
from scipy import sparse

from ..data.notices import CredalWarning, collect, notify
from ..data.tables import dense
from ..data.words import counted
from .header import ROLES, Header, default_roles
from .plain_rows import read_plain_rows
from .rows import Block, RowReader
from .syntax import BLANKS, ArffError

#: Rows are parsed about this many characters at a time, which bounds pandas's memory.
_BLOCK_SIZE = 1_000_000
#: pandas has a fixed cost for each column of each block, so a wide file gets larger blocks.
_BLOCK_SIZE_PER_COLUMN = 8_000
#: A mostly empty table with more cells than this stays sparse.
_MOST_DENSE_CELLS = 25_000_000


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


def decode(raw: bytes) -> str:
    decoded = UnicodeDammit(raw, user_encodings=["utf-8"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    if text and decoded.contains_replacement_characters:
        number = text.count("\n", 0, text.find("\ufffd")) + 1
        raise ArffError(f"Line {number}: the text's encoding is unknown; save it as UTF-8.")
    if text and encoding not in ("utf-8", decoded.detector.sniffed_encoding):
        notify(
            f"The file is not UTF-8 and was read as {encoding}. "
            "If names look wrong, save it as UTF-8."
        )
    return text


def assemble(header: Header, blocks: list[Block]) -> Table:
    variables, roles = _variables_and_roles(header)
    parts = [[i for i, role in enumerate(roles) if role == wanted] for wanted in ROLES]
    domain = Domain(*([variables[index] for index in part] for part in parts))
    if n_infinite := sum(_blank_infinities(block.cells) for block in blocks):
        notify(f"Orange reads infinities as gaps: {counted(n_infinite, 'value')}.")
    n_cells = sum(block.cells.shape[0] for block in blocks) * len(variables)
    if n_cells > max(_MOST_DENSE_CELLS, 4 * sum(block.cells.size for block in blocks)):
        X = sparse.vstack([sparse.csr_matrix(b.cells[:, parts[0]]) for b in blocks], format="csr")
    else:
        X = _dense(blocks, parts[0])
    metas = _metas(_dense(blocks, parts[2]), domain, header.strings)
    return Table.from_numpy(domain, X, _dense(blocks, parts[1]), metas, _weights(blocks))


def _blank_infinities(cells: Any) -> int:
    values = cells.data if sparse.issparse(cells) else cells
    is_infinite = np.isinf(values)
    if count := np.count_nonzero(is_infinite):
        values[is_infinite] = np.nan
    return int(count)


def _dense(blocks: list[Block], columns: list[int]) -> np.ndarray:
    whole, start = np.empty((sum(block.cells.shape[0] for block in blocks), len(columns))), 0
    for block in blocks:
        part = block.cells[:, columns]
        whole[start : start + part.shape[0]] = dense(part)
        start += part.shape[0]
    return whole


def _metas(numbers: np.ndarray, domain: Domain, strings: list[str]) -> np.ndarray:
    metas, pool = np.empty(numbers.shape, object), np.array(strings, object)
    for index, (variable, column) in enumerate(zip(domain.metas, numbers.T, strict=True)):
        metas[:, index] = pool[np.nan_to_num(column).astype(int)] if variable.is_string else column
    return metas


def _weights(blocks: list[Block]) -> np.ndarray | None:
    if not any(block.weights for block in blocks):
        return None
    return np.array([b.weights.get(row, 1.0) for b in blocks for row in range(b.cells.shape[0])])


def _variables_and_roles(header: Header) -> tuple[list[Variable], list[str]]:
    variables = [attribute.variable for attribute in header.attributes]
    notes = [header.notes.get(variable.name) for variable in variables]
    roles = default_roles(variables)
    if any(note and note["role"] == "target" for note in notes):
        roles = [role.replace("target", "feature") for role in roles]
    for index, (variable, note) in enumerate(zip(variables, notes, strict=True)):
        if not note:
            continue
        if note["time"] and variable.is_continuous:
            has_date, has_time = note["time"]
            variables[index] = TimeVariable(variable.name, have_date=has_date, have_time=has_time)
        variables[index].attributes.update(note["attributes"])
        roles[index] = "meta" if variable.is_string else note["role"]
    return variables, roles
