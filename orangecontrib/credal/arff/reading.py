"""Reads an ARFF file whole, or not at all."""

import codecs
import re
from array import array
from functools import cached_property
from pathlib import Path
from typing import Any

import chardet
import numpy as np
from Orange.data import Domain, Table, TimeVariable, Variable
from scipy import sparse

from ..data.notices import counted, notify
from .header import NOTES_PREFIX, ROLES, Attribute, default_roles, parse_attribute, parse_notes
from .syntax import ArffError, Token, fields, joined, tokens, unquote

#: A mostly empty table with more cells than this stays sparse.
_MOST_DENSE_CELLS = 25_000_000
_NEEDS_TOKENS = re.compile(r"""['"%{}]""")


def read_table(filename: str) -> Table:
    path, reader = Path(filename), _Reader()
    lines = re.split(r"\r\n|\r|\n", _decode(path.read_bytes()).rstrip("\x1a").rstrip())
    for number, line in enumerate(lines, start=1):
        try:
            reader.read_line(line.strip())
        except ArffError as error:
            raise ArffError(f"Line {number} of {path.name}: {error}.") from None
    if not reader.in_data:
        raise ArffError(f"Line {len(lines)} of {path.name}: the file ends with no @data line.")
    table = reader.table()
    table.name = path.stem
    return table


def _decode(raw: bytes) -> str:
    for encoding in ("utf-32", "utf-16"):
        marks = (getattr(codecs, f"BOM_UTF{encoding[-2:]}_{order}") for order in ("LE", "BE"))
        if raw.startswith(tuple(marks)):
            return _decode_as(raw, encoding)
    if b"\0" in raw[:2]:  # UTF-16 with no byte-order mark
        return _decode_as(raw, "utf-16-le" if raw[0] else "utf-16-be")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    # Lone accented letters are Western text. Other scripts come in runs, which can be recognised.
    runs = re.findall(rb"[\x80-\xff]+", raw)
    is_western = sum(len(run) if len(run) < 3 else -len(run) for run in runs) > -4
    words = b" ".join(re.findall(rb"[\x80-\xff]\S*", raw)[:2000])
    encoding = "cp1252" if is_western else chardet.detect(words)["encoding"] or "cp1252"
    text = _decode_as(raw, encoding)
    notify(
        f"The file is not UTF-8 and was read as {encoding}. If names look wrong, save it as UTF-8."
    )
    return text


def _decode_as(raw: bytes, encoding: str) -> str:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        number = raw.count(b"\n", 0, error.start) + 1
        raise ArffError(
            f"Line {number}: the text's encoding is unknown; save it as UTF-8."
        ) from None


class _Reader:
    """Gathers rows in compressed sparse form, which serves both kinds of row."""

    def __init__(self) -> None:
        self.in_data = False
        self._attributes: dict[str, Attribute] = {}
        self._columns: list[Attribute] = []
        self._notes: dict[str, dict[str, Any]] = {}
        self._pool = [""]
        self._values, self._indices, self._starts = array("d"), array("i"), array("q", [0])
        self._weights: dict[int, float] = {}

    def read_line(self, line: str) -> None:
        if line.startswith(NOTES_PREFIX + "{") and not self.in_data:
            self._notes = parse_notes(line.removeprefix(NOTES_PREFIX))
        elif line.startswith("%") or not line.strip(", \t"):
            return
        elif self.in_data:
            self._read_row(line)
        elif not line.lower().startswith("@relation"):
            self._read_declaration(line)

    def _read_declaration(self, line: str) -> None:
        keyword = line.split()[0].lower()
        if keyword == "@attribute":
            attribute = parse_attribute(tokens(line.rstrip(", \t"))[1:], self._pool)
            if self._attributes.setdefault(attribute.variable.name, attribute) is not attribute:
                raise ArffError(f"'{attribute.variable.name}' is declared twice; rename one")
        elif re.fullmatch(r"@data[\s,]*(%.*)?", line, re.IGNORECASE):
            if not self._attributes:
                raise ArffError("no @attribute comes before @data")
            self.in_data, self._columns = True, list(self._attributes.values())
        else:
            raise ArffError(
                f"expected @relation, @attribute or @data, not '{line[:40]}'; "
                "rows must follow a @data line, and comments start with %"
            )

    def _read_row(self, line: str) -> None:
        width = len(self._columns)
        texts = [] if _NEEDS_TOKENS.search(line) else [text.strip() for text in line.split(",")]
        indices: range | list[int] = range(width)
        if len(texts) != width or not all(texts):
            words = self._without_weight(tokens(line))
            if words and words[0].text == "{":
                indices, texts = self._sparse_cells(words)
            else:
                texts = self._dense_cells(words)
        self._values.extend(
            np.nan if text == "?" else self._columns[index].convert(unquote(text))
            for index, text in zip(indices, texts, strict=True)
        )
        self._indices.extend(indices)
        self._starts.append(len(self._values))

    def _without_weight(self, words: list[Token]) -> list[Token]:
        while words and words[-1].text == ",":
            words = words[:-1]
        if len(words) < 4 or (words[-3].text, words[-1].text) != ("{", "}"):
            return words
        text = words[-2].text
        if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2}|[eE]-\d+)?", text):
            raise ArffError(f"the row's weight '{text}' is not a number of 0 or more")
        self._weights[len(self._starts) - 1] = float(text)
        return words[:-4] if words[-4].text == "," else words[:-3]

    def _dense_cells(self, words: list[Token]) -> list[str]:
        groups, width = fields(words), len(self._columns)
        if len(groups) < width and all(groups) and sum(map(len, groups)) == width:
            groups = [[word] for group in groups for word in group]  # blanks separate values too
        if len(groups) != width:
            cure = "write ? for a gap" if len(groups) < width else "quote values that have a comma"
            raise ArffError(
                f"the row has {counted(len(groups), 'value')} for {counted(width, 'attribute')}; "
                f"separate values with commas, and {cure}"
            )
        return [joined(group) for group in groups]

    def _sparse_cells(self, words: list[Token]) -> tuple[list[int], list[str]]:
        if words[-1].text != "}":
            raise ArffError("a sparse row must end with }")
        cells: dict[int, str] = {}
        for group in fields(words[1:-1]):
            if len(group) < 2 or not re.fullmatch("[0-9]{1,9}", group[0].text):
                raise ArffError("a sparse row holds pairs of an index and a value, like {0 a, 3 b}")
            index = int(group[0].text)
            if index in cells or index >= len(self._columns):
                raise ArffError(f"the index {index} is repeated, or is past the last attribute")
            cells[index] = joined(group[1:])
        for index in self._valueless:
            cells.setdefault(index, "?")  # a category with no values has no first one to imply
        return list(cells), list(cells.values())

    @cached_property
    def _valueless(self) -> list[int]:
        variables = (column.variable for column in self._columns)
        return [i for i, v in enumerate(variables) if v.is_discrete and not v.values]

    def table(self) -> Table:
        shape = (len(self._starts) - 1, len(self._columns))
        cells = sparse.csr_matrix((self._values, self._indices, self._starts), shape, float).tocsc()
        if (is_infinite := np.isinf(cells.data)).any():
            cells.data[is_infinite] = np.nan
            notify(f"Orange reads infinities as gaps: {counted(is_infinite.sum(), 'value')}.")
        variables, roles = self._variables_and_roles()
        parts = [[i for i, role in enumerate(roles) if role == wanted] for wanted in ROLES]
        X, Y, metas = (cells[:, part] for part in parts)
        stays_sparse = shape[0] * shape[1] > max(_MOST_DENSE_CELLS, 4 * cells.nnz)
        metas = metas.toarray().astype(object)
        for column, index in zip(metas.T, parts[2], strict=True):
            if variables[index].is_string:
                column[:] = [
                    self._pool[int(place)] for place in np.nan_to_num(column.astype(float))
                ]
        weights = np.ones(shape[0])
        weights[list(self._weights)] = list(self._weights.values())
        domain = Domain(*([variables[index] for index in part] for part in parts))
        X = X.tocsr() if stays_sparse else X.toarray(order="C")
        return Table.from_numpy(domain, X, Y.toarray(), metas, weights if self._weights else None)

    def _variables_and_roles(self) -> tuple[list[Variable], list[str]]:
        variables = [column.variable for column in self._columns]
        roles = default_roles(variables)
        if any(
            note["role"] == "target" for n, note in self._notes.items() if n in self._attributes
        ):
            roles = [role.replace("target", "feature") for role in roles]
        for index, variable in enumerate(variables):
            if note := self._notes.get(variable.name):
                if note["time"] and variable.is_continuous:
                    has_date, has_time = note["time"]
                    variables[index] = TimeVariable(
                        variable.name, have_date=has_date, have_time=has_time
                    )
                variables[index].attributes.update(note["attributes"])
                roles[index] = "meta" if variable.is_string else note["role"]
        return variables, roles
