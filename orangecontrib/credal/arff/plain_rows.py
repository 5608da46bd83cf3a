"""Lets pandas parse rows that are plain: one value between each two commas, and no braces.

This only saves time. It gives what `RowReader` would give, or it declines, so every error and
its line number come from there.
"""

import csv
import io
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .header import Attribute
from .rows import Block
from .syntax import QUOTED, WORD

_ONE_VALUE = re.compile(rf"[ \t]*+({QUOTED}|{WORD}(?:[ \t]++{WORD})*+)[ \t]*+")
_COMMENT_LINE = re.compile(r"\n[ \t]*+%.*")
_QUOTED = re.compile(f"({QUOTED})")
#: Stands for a comma inside quotes while pandas splits the rows.
_HIDDEN_COMMA = "\x01"
#: pandas ends a value at a null, and drops a byte-order mark.
_UNSAFE = ("\0", "\ufeff", _HIDDEN_COMMA)
_NUMBER_SHAPES = bytes.maketrans(b"123456789.E", b"0000000000e")
#: Minus this is the integer by which pandas marks a gap.
_GAP_INTEGER = str(2**63).encode()


class _NotPlainError(ValueError):
    pass


def read_plain_rows(text: str, attributes: list[Attribute]) -> Block | None:
    """Return the rows in these lines, or None unless they are all plain and valid."""
    if text.startswith("{") or "\n{" in text or any(sign in text for sign in _UNSAFE):
        return None
    if "%" in text:
        text = _COMMENT_LINE.sub("", "\n" + text)
    try:
        return Block(_cells(text, attributes), {})
    except ValueError:
        if "'" not in text and '"' not in text:
            return None
    try:
        return Block(_cells(_with_commas_hidden(text), attributes), {})
    except ValueError:
        return None


def _with_commas_hidden(text: str) -> str:
    # An apostrophe can mislead this. The cell then holds more than one value, and is declined.
    parts = _QUOTED.split(text)
    if len(parts) == 1 or any("\n" in part for part in parts[1::2]):
        raise _NotPlainError
    parts[1::2] = [part.replace(",", _HIDDEN_COMMA) for part in parts[1::2]]
    return "".join(parts)


def _cells(text: str, attributes: list[Attribute]) -> NDArray[np.float64]:
    raw, width = text.encode(), len(attributes)
    variables = [attribute.variable for attribute in attributes]
    textual = [i for i, v in enumerate(variables) if v.is_time or not v.is_continuous]
    frame = pd.read_csv(
        io.BytesIO(raw),
        header=None,
        # Numeric columns get no type, because pandas would cast True to 1.0.
        dtype=dict.fromkeys(textual, object),
        na_values=["?"],
        keep_default_na=False,
        quoting=csv.QUOTE_NONE,
        skipinitialspace=True,
        float_precision=_float_precision(raw) if len(textual) < width else None,
        low_memory=False,
    )
    # pandas refuses a row that is longer than the first, but pads a shorter one.
    if frame.shape[1] != width or raw.count(b",") != len(frame) * (width - 1):
        raise _NotPlainError
    cells = np.empty(frame.shape, order="F")
    is_parsed = np.array([dtype.kind in "fi" for dtype in frame.dtypes])
    cells[:, is_parsed] = frame.loc[:, is_parsed].to_numpy(np.float64)
    texts = frame.loc[:, ~is_parsed].to_numpy(object)
    for index, column in zip(np.flatnonzero(~is_parsed), texts.T, strict=True):
        cells[:, index] = _converted(column, attributes[index])
    cells += 0.0  # -0 is 0
    return cells


def _float_precision(raw: bytes) -> str | None:
    """pandas's quick parser rounds exactly up to 15 digits with no exponent."""
    shapes = raw.translate(_NUMBER_SHAPES)
    if b"0" * 17 in shapes or (b"e" in shapes and re.search(rb"e(?<=0e)", shapes)):
        if _GAP_INTEGER in raw:
            raise _NotPlainError
        return "round_trip"
    return None


def _converted(column: NDArray[np.object_], attribute: Attribute) -> NDArray[np.float64]:
    """Read each distinct text of a column once."""
    codes, texts = pd.factorize(column)
    numbers = [_number(text, attribute) for text in texts.tolist()]
    return np.array([*numbers, np.nan])[codes]  # a gap's code is -1


def _number(text: object, attribute: Attribute) -> float:
    found = isinstance(text, str) and _ONE_VALUE.fullmatch(text.replace(_HIDDEN_COMMA, ","))
    if not found:
        raise _NotPlainError
    return attribute.read(found[1])
