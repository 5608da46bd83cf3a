"""Reads a text table cell for cell. Orange's reader would make the number 71 of the id 0000071."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import NamedTuple

import pandas as pd
from Orange.data.io import CSVReader, Flags

from ..core.common.progress import Progress
from ..data.names import match_names
from ..data.notices import notify
from ..data.words import counted

#: Orange's, with the usual ones first.
_DELIMITERS = ",;\t|:$ "
#: The header is looked for in this many lines.
TOP = 30
#: A type and a role before a name, as in "cD#outcome".
_PREFIX = re.compile(r"^([cimw][CNDST]?|[CNDST][cimw]?)#")
#: What Orange takes for a gap.
GAPS = ("", "?", ".", "~", "NA", "nan")


class DelimitedHeader(NamedTuple):
    delimiter: str
    names: list[str]
    #: By name, what a three-line header says of a column, such as its nonMAR mark.
    attributes: dict[str, dict[str, object]]
    #: How many lines come before the first row.
    n_lines: int


def _lines(content: bytes) -> TextIOWrapper:
    return TextIOWrapper(BytesIO(content), encoding="utf-8", newline="")


def find_header(content: bytes, known: Collection[str]) -> DelimitedHeader:
    """The header is the line that has most `known` names. That also settles the delimiter."""

    def fit(choice: tuple[int, str]) -> tuple[int, int, int]:
        line, delimiter = choice
        names = _names(next(csv.reader([top[line]], delimiter=delimiter), []))
        return len(match_names(names, list(known))), -line, len(names) * (delimiter in ",;\t")

    top = list(islice(_lines(content), TOP))
    if not any(line.strip() for line in top):
        raise ValueError("It is empty.")
    line, delimiter = max(((n, d) for n in range(len(top)) for d in _DELIMITERS), key=fit)
    if any(text.strip(f"{delimiter}\r\n ") for text in top[:line]):
        notify(f"The header is in line {line + 1}, so the text above it was left out.")
    reader = csv.reader(islice(_lines(content), line, None), delimiter=delimiter)
    rows = [(row, reader.line_num) for row in islice(reader, 3)]
    headers = CSVReader.parse_headers(row for row, _ in rows)[0]
    is_annotated = len(headers) == 3
    names = _names(rows[0][0])
    flags = zip(names, headers[2] if is_annotated else (), strict=False)
    attributes = {name: Flags(Flags.split(text)).attributes for name, text in flags}
    return DelimitedHeader(delimiter, names, attributes, line + rows[2 * is_annotated][1])


def _names(cells: list[str]) -> list[str]:
    return [_PREFIX.sub("", cell.strip().strip('"')) for cell in cells]


def _rows(content: bytes, header: DelimitedHeader) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its line's number, also the empty ones."""
    lines = islice(_lines(content), header.n_lines, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    start = header.n_lines + 1
    try:
        for row in reader:
            yield start, row
            start = header.n_lines + reader.line_num + 1
    except csv.Error as error:  # it would swallow the rows up to the next quote
        raise ValueError(
            f"A quote in line {start:,} is not closed at its cell's end. Close it, or remove it."
        ) from error


def first_rows(content: bytes, header: DelimitedHeader, n_rows: int) -> list[list[str]]:
    return list(islice((row for _, row in _rows(content, header) if any(row)), n_rows))


def checked_rows(content: bytes, header: DelimitedHeader, progress: Progress) -> list[bool]:
    """Return, per row, whether it has any cell. Refuse cells that may be in the wrong column."""
    width, n_lines = len(header.names), content.count(b"\n") + 1
    while width and not header.names[width - 1]:  # after a delimiter at the line's end
        width -= 1
    are_filled, short, line = list[bool](), [], 0
    for line, row in _rows(content, header):
        are_filled.append(is_filled := any(map(str.strip, row)))
        if len(row) > len(header.names) and any(map(str.strip, row[len(header.names) :])):
            raise ValueError(
                f"Line {line:,} has {len(row)} cells, and the header has {len(header.names)}. "
                f"Put quotes around any cell that holds a {header.delimiter!r}."
            )
        if is_filled and len(row) < width:
            short.append(line)
        if not len(are_filled) % 20_000:
            progress(min(line / n_lines, 1))
    if short == [line] and not content.endswith((b"\n", b"\r")):
        raise ValueError(f"Its last line, {line:,}, breaks off. Copy the file again.")
    if short:
        notify(
            f"The header has more cells than {counted(len(short), 'row')}, first in line "
            f"{short[0]:,}. Their last cells count as gaps. Check that no other is missing."
        )
    return are_filled


def read_columns(
    content: bytes, header: DelimitedHeader, types: Mapping[int, type | str | None]
) -> pd.DataFrame:
    """Return the columns at some places. One with the type None is numbers if all its cells are."""
    lines = _lines(content)
    start = sum(len(line.encode()) for line in islice(lines, header.n_lines))
    stream = BytesIO(content)
    stream.seek(start)
    return pd.read_csv(
        stream,
        sep=header.delimiter,
        header=None,
        names=range(len(header.names)),
        index_col=False,
        usecols=list(types),
        dtype={place: kind for place, kind in types.items() if kind is not None},
        keep_default_na=False,
        na_values={place: GAPS if kind is None else () for place, kind in types.items()},
        skipinitialspace=True,
        skip_blank_lines=False,
        float_precision="round_trip",
        low_memory=False,
    )
