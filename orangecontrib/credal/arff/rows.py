"""Reads rows of any form, word by word. This defines what a row means."""

import re
from array import array
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..data.words import counted
from .header import Attribute
from .syntax import BLANKS, ArffError, Token, fields, joined, tokens

_NEEDS_TOKENS = re.compile(r"""['"%{}]""")
_INDEX = re.compile("[0-9]{1,9}")


class Block(NamedTuple):
    """Consecutive rows, with a column for each attribute."""

    #: An array or a sparse matrix. In both, `size` counts the cells that the file spells out.
    cells: Any
    #: By row, for the rows that state one.
    weights: dict[int, float]


class RowReader:
    """Gathers rows in compressed sparse form, which serves both kinds of row."""

    def __init__(self, attributes: list[Attribute]) -> None:
        self._attributes = attributes
        variables = enumerate(attribute.variable for attribute in attributes)
        self._valueless = [i for i, v in variables if v.is_discrete and not v.values]
        self._values, self._indices, self._starts = array("d"), array("i"), array("q", [0])
        self._weights: dict[int, float] = {}

    def read_line(self, line: str) -> None:
        line = line.strip(BLANKS + ",")
        if not line or line.startswith("%"):
            return
        width = len(self._attributes)
        texts = [] if _NEEDS_TOKENS.search(line) else [t.strip(BLANKS) for t in line.split(",")]
        indices: range | list[int] = range(width)
        if len(texts) != width or not all(texts):
            words = self._without_weight(tokens(line))
            if words and words[0].text == "{":
                indices, texts = self._sparse_cells(words)
            else:
                texts = self._dense_cells(words)
        self._values.extend(
            self._attributes[index].read(text) for index, text in zip(indices, texts, strict=True)
        )
        self._indices.extend(indices)
        self._starts.append(len(self._values))

    def block(self) -> Block:
        shape = (len(self._starts) - 1, len(self._attributes))
        cells = sparse.csr_matrix((self._values, self._indices, self._starts), shape, np.float64)
        return Block(cells.toarray() if cells.nnz == shape[0] * shape[1] else cells, self._weights)

    def _without_weight(self, words: list[Token]) -> list[Token]:
        words = _without_last_commas(words)
        if len(words) < 4 or (words[-3].text, words[-1].text) != ("{", "}"):
            return words
        text = words[-2].text
        if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2}|[eE]-\d+)?", text):
            raise ArffError(f"the row's weight '{text}' is not a number of 0 or more")
        self._weights[len(self._starts) - 1] = float(text)
        return _without_last_commas(words[:-3])

    def _dense_cells(self, words: list[Token]) -> list[str]:
        groups, width = fields(words), len(self._attributes)
        if sum(map(len, groups)) == width:
            groups = [[word] for group in groups for word in group]  # blanks separate values too
        if len(groups) != width:
            is_short = len(groups) < width
            raise ArffError(
                f"the row has {counted(len(groups), 'value')} for {counted(width, 'attribute')}; "
                "separate values with commas, and "
                + ("write ? for an empty one" if is_short else "quote values that have a comma")
            )
        return [joined(group) for group in groups]

    def _sparse_cells(self, words: list[Token]) -> tuple[list[int], list[str]]:
        if words[-1].text != "}":
            raise ArffError("a sparse row must end with }")
        cells: dict[int, str] = {}
        for pair in self._pairs(words[1:-1]):
            if len(pair) < 2 or not _INDEX.fullmatch(pair[0].text):
                raise ArffError("a sparse row holds pairs of an index and a value, like {0 a, 3 b}")
            index = int(pair[0].text)
            if index in cells or index >= len(self._attributes):
                raise ArffError(f"the index {index} is repeated, or is past the last attribute")
            cells[index] = joined(pair[1:])
        for index in self._valueless:
            cells.setdefault(index, "?")  # a category with no values has no first one to imply
        return list(cells), list(cells.values())

    def _pairs(self, words: list[Token]) -> list[list[Token]]:
        """Take words two by two where WEKA could, and else let commas end each pair."""
        bare = [word for word in words if word.text != ","]
        if len(bare) % 2 == 0 and all(_INDEX.fullmatch(word.text) for word in bare[::2]):
            indices = [int(word.text) for word in bare[::2]]
            if indices == sorted(set(indices)) and max(indices, default=0) < len(self._attributes):
                return [bare[start : start + 2] for start in range(0, len(bare), 2)]
        return fields(words)


def _without_last_commas(words: list[Token]) -> list[Token]:
    end = len(words)
    while end and words[end - 1].text == ",":
        end -= 1
    return words[:end]
