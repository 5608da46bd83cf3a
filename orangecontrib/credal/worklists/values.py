"""The data's columns as a spreadsheet's cells, and those cells as columns again."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from math import isinf, isnan, nan
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from openpyxl.utils.datetime import from_excel
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    StringVariable,
    TimeVariable,
    Variable,
)
from Orange.misc.collections import natural_sorted

from ..data.cases import NO_GROUP
from ..data.cells import Cells
from ..data.marks import KEY, portable_attributes
from ..data.matching.conversion import gaps, is_known
from ..data.names import PLACEHOLDERS, loosely, match_values
from ..data.rare_values import MOST_VALUES
from ..data.typed import typed_numbers
from ..data.words import listed
from ..export.long_ids import are_long_ids, exact_digits
from .record import Described

#: A number that a spreadsheet gives back digit for digit, unlike 007 or 1.50.
PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,10}|-?(0|[1-9][0-9]{0,5})\.[0-9]{0,3}[1-9]")
#: Stands in a row that never had a value, which would otherwise pass for one that was emptied.
NO_VALUES = "(no values)"
NOT_KNOWN = {*PLACEHOLDERS, "", "?", "–", "—"}
WEIGHTS = {"role": "weight", "marks": {}, "has_values": True, "type": "number", "decimals": None}
#: Spreadsheets disagree on dates before March 1900. Python has none outside the years 1 to 9999.
_FIRST_DATE, _EARLIEST, _LATEST = -2_203_804_800, -62_135_510_400, 253_402_214_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: How a workbook spells control characters.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F])_", re.IGNORECASE)


def sheet_cells(variable: Variable, cells: Cells) -> list[Any]:
    """Return a column as numbers, dates or texts, with None for a gap."""
    if variable.is_continuous:
        numbers = cells.numbers(variable).tolist()
        if _has_clock(variable):
            zone = _zone(_zone_name(variable))
            return [_time_cell(variable, cell, zone) for cell in numbers]
        if are_long_ids(numbers):
            return [exact_digits(cell) or number_cell(cell) for cell in numbers]
        return [number_cell(cell) for cell in numbers]
    if variable.is_discrete:
        codes = cells.numbers(variable).tolist()
        texts = [None if isnan(code) else variable.values[int(code)] for code in codes]
    else:
        texts = [None if pd.isna(x) or x == "" else str(x) for x in cells.raw(variable)]
    if all(map(PLAIN_NUMBER.fullmatch, filter(None, set(texts)))):
        return [text and (float(text) if "." in text else int(text)) for text in texts]
    return texts


def number_cell(number: float) -> float | str | None:
    if isnan(number) or isinf(number):
        return None if isnan(number) else str(number)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _time_cell(variable: TimeVariable, seconds: float, zone: tzinfo) -> object:
    if not _EARLIEST <= seconds <= _LATEST:
        return None if isnan(seconds) else str(seconds)
    moment = (_EPOCH + timedelta(seconds=seconds)).astimezone(zone)
    local = moment.replace(tzinfo=None)
    if seconds < _FIRST_DATE or moment.fold:  # an hour comes twice when the clocks go back
        return str(moment if moment.fold else local)
    if not variable.have_date and local.date() == _EPOCH.date():
        return local.time()
    return local if variable.have_time or local.time() != time() else local.date()


def _has_clock(variable: Variable) -> bool:
    return bool(variable.is_time and (variable.have_date or variable.have_time))


def _zone_name(variable: TimeVariable) -> float | str:
    offset = variable.timezone.utcoffset(None)
    return str(variable.timezone) if offset is None else offset.total_seconds()


def _zone(name: float | str) -> tzinfo:
    with suppress(LookupError, ValueError, OSError):
        return ZoneInfo(name) if isinstance(name, str) else timezone(timedelta(seconds=name))
    return UTC


def described(variable: Variable, role: str, cells: Cells, trained: Variable | None) -> Described:
    """A category's values are the data's, so only those of the model's short features are kept."""
    marks = {key: x for key, x in portable_attributes(variable).items() if key in (KEY, NO_GROUP)}
    has_values = bool(is_known(variable, cells.raw(variable)).any())
    common = {"role": role, "marks": marks, "has_values": has_values}
    if variable.is_discrete:
        values = getattr(trained, "values", ()) if role == "feature" else ()
        is_covered = set(variable.values) <= set(values) and len(values) <= MOST_VALUES
        return common | {"type": "category", "values": list(values) * is_covered}
    if variable.is_time:
        clock = {"have_date": int(variable.have_date), "have_time": int(variable.have_time)}
        return common | {"type": "time", "clock": clock, "zone": _zone_name(variable)}
    if variable.is_continuous:
        decimals = None if variable.format_str == "%g" else int(variable.number_of_decimals)
        return common | {"type": "number", "decimals": decimals}
    return common | {"type": "text"}


def variable_of(name: str, column: Described, values: Iterable[str] = ()) -> Variable:
    match column["type"]:
        case "category":
            others = natural_sorted(sorted(set(values) - {"", *column["values"]}))
            variable = DiscreteVariable(name, [*column["values"], *others])
        case "time":
            variable = TimeVariable(name, **column["clock"])
            variable.timezone = _zone(column["zone"])
        case "number":
            variable = ContinuousVariable(name, column["decimals"])
        case _:
            variable = StringVariable(name)
    variable.attributes.update(column["marks"])
    return variable


def exact_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else _ESCAPED.sub(lambda x: chr(int(x[1], 16)), str(cell))


def is_number(cell: object) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def column_from(
    title: str, column: Described, cells: Sequence[Any], cell_name: Callable[[int], str]
) -> np.ndarray:
    """Return the cells as numbers, or as texts if they are a category's."""
    cells = [None if cell == NO_VALUES else cell for cell in cells]
    if column["type"] in ("category", "text"):
        return _texts(cells, column.get("values"))
    variable, texts = variable_of(title, column), {x for x in cells if isinstance(x, str)}
    has_clock, typed = _has_clock(variable), {"inf": np.inf, "-inf": -np.inf}
    typed |= {text: nan for text in texts if loosely(text) in NOT_KNOWN}
    # Among whole numbers 25.000 may well be thousands, as it may where commas mark the decimals.
    is_whole = not column.get("decimals") and not any(is_number(x) and x % 1 for x in cells)
    typed |= typed_numbers([*texts, *["0,5"] * is_whole]).cells
    if has_clock:
        typed = {text: x for text, x in typed.items() if not _EARLIEST <= x <= _LATEST}
    numbers, unread = gaps(variable, len(cells)), []
    for row, cell in enumerate(cells):
        try:
            if cell in typed:
                numbers[row] = typed[cell]
            elif cell is not None:
                numbers[row] = _seconds(cell, variable.timezone) if has_clock else cell + 0
        except (TypeError, ValueError, OverflowError):
            unread.append(f"'{exact_text(cell)[:40]}' in {cell_name(row)}")
    if unread:
        wanted = "a date such as 2026-05-31, or a time" if has_clock else "a number in plain digits"
        raise ValueError(
            f"Some values of '{title}' cannot be read: {listed(unread, 4)}. Type {wanted}, or "
            "leave the cell empty."
        )
    return numbers


def _texts(cells: Sequence[Any], declared: list[str] | None) -> np.ndarray:
    """`declared` is None unless they are a category's, whose cells may have been typed again."""
    texts = [exact_text(cell) for cell in cells]
    if declared is not None:
        # A spreadsheet makes 7 of 007, and TRUE of true, as soon as the cell is edited.
        kept = {text for text, cell in zip(texts, cells, strict=True) if isinstance(cell, str)}
        is_text = not all(map(PLAIN_NUMBER.fullmatch, kept))
        matches = match_values(sorted(set(texts) - {""}), declared or sorted(kept) * is_text)
        texts = [matches.get(text, text) for text in texts]
    return np.array(texts, dtype=object)


def _seconds(cell: Any, zone: tzinfo) -> float:
    if isinstance(cell, str):
        cell = (time if cell[2:3] == ":" else datetime).fromisoformat(cell.strip())
    elif is_number(cell):  # a date that has lost its format
        cell = from_excel(cell)
    if isinstance(cell, time):
        cell = datetime.combine(_EPOCH.date(), cell)
    if not isinstance(cell, datetime):
        raise TypeError(cell)
    return (cell.replace(tzinfo=cell.tzinfo or zone) - _EPOCH).total_seconds()
