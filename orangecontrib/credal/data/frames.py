"""Makes a table of a pandas DataFrame, whose columns are then matched by name like any others."""

from typing import Any

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)

from .matching.remarks import undeclared_codes
from .matching.sources import RARE
from .names import as_number


def is_named_frame(rows: Any) -> bool:
    """A frame whose columns are only numbered is an array."""
    return isinstance(rows, pd.DataFrame) and any(isinstance(c, str) for c in rows.columns)


def frame_as_table(frame: pd.DataFrame, original: Domain) -> Table:
    """Return the frame's rows, for a model that was trained on `original`."""
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"The frame has two columns named '{twice}'. Rename or drop one.")
    numbers: dict[Variable, np.ndarray] = {}
    texts: dict[Variable, np.ndarray] = {}
    for label, column in frame.items():
        name = str(label)
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            cells = column.to_numpy(float, na_value=np.nan)
            numbers[_numeric_variable(name, cells, original)] = cells
        elif name in original and original[name].is_discrete:
            codes, values = pd.factorize(column.astype("string"))
            numbers[DiscreteVariable(name, list(values))] = np.where(codes < 0, np.nan, codes)
        else:
            texts[StringVariable(name)] = np.where(column.isna(), "", column.astype(str))
    X = np.array(list(numbers.values()), dtype=float).reshape(len(numbers), len(frame)).T
    metas = np.array(list(texts.values()), dtype=object).reshape(len(texts), len(frame)).T
    return Table.from_numpy(Domain(list(numbers), metas=list(texts)), X, metas=metas)


def _numeric_variable(name: str, cells: np.ndarray, original: Domain) -> Variable:
    """Numbers for a category whose values are all words can only be the values' indices."""
    if name not in original:
        return ContinuousVariable(name)
    if not (trained := original[name]).is_discrete:
        return trained if trained.is_time else ContinuousVariable(name)
    if trained.values == (RARE,) or any(as_number(value) is not None for value in trained.values):
        return ContinuousVariable(name)
    if not np.isin(cells[~np.isnan(cells)], np.arange(len(trained.values))).all():
        raise undeclared_codes([name])
    return trained
