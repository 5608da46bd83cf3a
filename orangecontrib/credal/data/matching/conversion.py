"""Converts a table's column to a training column through the names of its values."""

import numpy as np
import pandas as pd
from Orange.data import Variable

from ...core.common.arrays import Bools, Floats, Ints
from ..names import (
    PLACEHOLDERS,
    as_number,
    as_truth,
    is_respelled,
    loosely,
    match_values,
    shared_numbers,
)
from ..typed import typed_numbers
from ..words import counted, quoted
from .one_sided import measured
from .remarks import Remark, Remarks, undeclared_codes
from .sources import RARE, edits, has_pool


def gaps(variable: Variable, n_rows: int) -> np.ndarray:
    return np.full(n_rows, "", dtype=object) if variable.is_string else np.full(n_rows, np.nan)


def is_known(variable: Variable, column: np.ndarray) -> Bools:
    if variable.is_string:
        return np.asarray(~pd.isna(column) & (column != "") & (column != "?"))
    return np.asarray(~np.isnan(np.asarray(column, dtype=float)))


def converted(
    own: Variable, column: np.ndarray, wanted: Variable, remarks: Remarks
) -> np.ndarray | None:
    """Return the column as `wanted` codes it, or None if it has values and none of them fits."""
    names, codes = named_values(own, column)
    if wanted.is_string:
        return np.array([*names, ""], dtype=object)[codes]
    uses = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
    used = {name: int(n) for name, n in zip(names, uses, strict=True) if n}
    cells = (_categories if wanted.is_discrete else _numbers)(own, names, used, wanted, remarks)
    if used and not cells:
        return None
    return np.array([*(cells.get(name, np.nan) for name in names), np.nan])[codes]


def one_sided_ends(own: Variable, column: np.ndarray, wanted: Variable) -> Floats | None:
    """Return the low and the high end of each cell such as >20, or None if there is none."""
    names, codes = named_values(own, column)
    ranges, neither = measured(names, wanted).ranges, (np.nan, np.nan)
    ends = np.array([*(ranges.get(name, neither) for name in names), neither])[codes].T
    return None if np.isnan(ends).all() else ends


def _categories(
    own: Variable, names: list[str], used: dict[str, int], wanted: Variable, remarks: Remarks
) -> dict[str, float]:
    matches, numbers = match_values(names, wanted.values), {}
    if any(earlier.is_continuous for earlier in edits(own)):
        numbers = {name: float(n) for name in names if (n := as_number(name)) is not None}
    elif len(matches) < len(names) and any(as_number(v) is not None for v in wanted.values):
        numbers = typed_numbers(n for n in names if "," in n and n not in matches).cells
        with_points = {name: repr(number) for name, number in numbers.items()}
        found = match_values(list(set(with_points.values())), wanted.values)
        matches |= {name: found[x] for name, x in with_points.items() if x in found}
    # As a number, 250.10 has lost what tells it from 250.1.
    shared = shared_numbers(wanted.values) if numbers else set()
    unclear = {name for name, number in numbers.items() if number in shared}
    matches = {name: match for name, match in matches.items() if name not in unclear}
    if ambiguous := [name for name in used if name in unclear]:
        remarks.add(Remark.AMBIGUOUS_CODES, _counted(ambiguous, own, used))
        remarks.explained.add(own.name)
    for name, match in matches.items():
        if name in used and not own.is_continuous and is_respelled(name, match):
            remarks.add(Remark.RESPELLED, f"'{name}' as '{match}' in '{own.name}'")
    unknown = [name for name in used if name not in matches and name not in unclear]
    if has_pool(wanted):  # a placeholder is no new value, and may hide a common one
        matches |= {name: RARE for name in unknown if loosely(name) not in PLACEHOLDERS}
        unknown = [name for name in unknown if name not in matches]
    if unknown:
        remarks.add(Remark.UNKNOWN, _counted(unknown, own, used), wanted)
    place = {value: float(code) for code, value in enumerate(wanted.values)}
    return {name: place[match] for name, match in matches.items()}


def _numbers(
    own: Variable, names: list[str], used: dict[str, int], wanted: Variable, remarks: Remarks
) -> dict[str, float]:
    numbers, ranges, ambiguous = measured(names, wanted)
    cells = numbers | dict.fromkeys(ranges, np.nan)
    if any(name in used for name in ranges):
        remarks.explained.add(own.name)
    unclear, unread = set(ambiguous), Remark.NOT_TIMES if wanted.is_time else Remark.NOT_NUMBERS
    for remark, lost in (
        (Remark.AMBIGUOUS, [name for name in used if name in unclear]),
        (unread, [name for name in used if name not in cells and name not in unclear]),
    ):
        if lost:
            remarks.add(remark, _counted(lost, own, used))
            remarks.explained.add(own.name)
    respelled = (n for n in used if n in numbers and as_number(n) is None and as_truth(n) is None)
    if not wanted.is_time and (name := next(respelled, None)):
        remarks.add(Remark.PUNCTUATED, f"'{name}' as {cells[name]:.12g} in '{own.name}'")
        remarks.explained.add(own.name)
    return cells


def _counted(names: list[str], own: Variable, used: dict[str, int]) -> str:
    rows = counted(sum(used[name] for name in names), "row")
    return f"{quoted(names, 3)} in '{own.name}' ({rows})"


def named_values(own: Variable, column: np.ndarray) -> tuple[list[str], Ints]:
    """Return the column's values as text, and each row's index among them; -1 is a gap."""
    if own.is_discrete:
        codes = np.nan_to_num(column, nan=-1).astype(int)
        if len(codes) and not -1 <= codes.min() <= codes.max() < len(own.values):
            raise undeclared_codes([own.name])
        return list(own.values), codes
    codes, values = pd.factorize(np.where(is_known(own, column), column, np.nan))
    if own.is_string:
        return [str(value) for value in values], codes
    return [str(float(value)).removesuffix(".0") for value in values], codes
