"""Converts a table's column to a training column through the names of its values."""

import numpy as np
import pandas as pd
from Orange.data import Variable

from ...core.common.arrays import Bools, Ints
from ..names import as_number, is_respelled, match_values
from ..words import counted, quoted
from .remarks import Remark, Remarks, undeclared_codes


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
    if wanted.is_discrete:
        matches = match_values(names, wanted.values)
        place = {value: float(code) for code, value in enumerate(wanted.values)}
        cells = {name: place[match] for name, match in matches.items()}
        for name, match in matches.items():
            if name in used and not own.is_continuous and is_respelled(name, match):
                remarks.add(Remark.RESPELLED, f"'{name}' as '{match}' in '{own.name}'")
    else:
        cells = {name: float(n) for name in names if (n := as_number(name)) is not None}
    if unknown := [name for name in used if name not in cells]:
        rows = counted(sum(used[name] for name in unknown), "row")
        remarks.add(Remark.UNKNOWN, f"{quoted(unknown, 3)} in '{own.name}' ({rows})")
        if not cells:
            return None
    return np.array([*(cells.get(name, np.nan) for name in names), np.nan])[codes]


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
