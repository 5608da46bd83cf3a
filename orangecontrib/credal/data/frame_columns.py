"""One column of a pandas DataFrame as an Orange variable and its cells."""

from collections.abc import Collection, Sequence
from datetime import timezone
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    StringVariable,
    TimeVariable,
    Variable,
)
from Orange.misc.collections import natural_sorted
from pandas.api.types import infer_dtype

from ..core.common.arrays import Floats, Ints

Kind: TypeAlias = Literal["number", "truth", "moment", "duration", "category", "text"]

#: By what pandas infers of a column's cells. Anything else is text.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date", "period"), "moment"),
    **dict.fromkeys(("timedelta64", "timedelta"), "duration"),
    "boolean": "truth",
    "categorical": "category",
}
#: From here on a float, or a spreadsheet, may not keep a whole number's last digit.
_FIRST_LONG = 1e15
_SECONDS_A_DAY = 86_400
#: A text that has more values than this may be free text, or name the rows.
_FEW_VALUES = 20
#: Values of this mean length are sentences.
_SENTENCE = 50


class FrameColumn(NamedTuple):
    variable: Variable
    cells: np.ndarray


class DistinctTexts(NamedTuple):
    """A column's distinct values as text, and each row's index among them; -1 is a gap."""

    values: list[str]
    codes: Ints

    def spread(self, by_value: np.ndarray) -> Floats:
        return np.append(by_value, np.nan)[self.codes]

    def reordered(self, values: Sequence[str]) -> "DistinctTexts":
        """Take these `values` instead. A row with any other gets a gap."""
        places = {value: place for place, value in enumerate(values)}
        moved = np.array([*(places.get(value, -1) for value in self.values), -1])
        return DistinctTexts(list(values), moved[self.codes])


def kind_of(series: pd.Series) -> Kind:
    inferred = infer_dtype(series.dropna() if series.dtype == object else series)
    if inferred == "complex":
        raise ValueError(f"'{series.name}' holds complex numbers. Split it in two, or drop it.")
    return _KINDS.get(inferred, "text")


def names_in(series: pd.Series, trained: Collection[str] = ()) -> DistinctTexts:
    """Categories keep their declared order and their unused values. Numbers are sorted.

    A "?" is a gap, unless it is a category, or among the values that were `trained` on.
    """
    kind = kind_of(series)
    if kind == "category":
        codes, values = series.cat.codes.to_numpy(int), series.cat.categories
    elif kind == "text" and infer_dtype(series) != "string":
        codes, values = pd.factorize(series.map(_text, na_action="ignore"))  # a list has no hash
    else:
        codes, values = pd.factorize(series, sort=kind in ("number", "truth"))
    texts = DistinctTexts([_text(value) for value in values.array], codes)
    gaps = ("",) if kind == "category" or "?" in trained else ("", "?")
    return texts.reordered([value for value in dict.fromkeys(texts.values) if value not in gaps])


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    # One blank makes floats of a column of whole numbers.
    return (
        str(value).removesuffix(".0")
        if isinstance(value, float | np.floating)
        else str(value).strip()
    )


def spelled_numbers(texts: Sequence[str]) -> Floats | None:
    """Return the numbers if every text is a plain one."""
    if any("_" in text for text in texts):  # which Python allows between digits
        return None
    try:
        return np.array(texts, dtype=float)
    except ValueError:
        return None


def are_long(numbers: Floats) -> bool:
    return bool((np.abs(numbers[np.isfinite(numbers)]) >= _FIRST_LONG).any())


def as_numbers(series: pd.Series) -> FrameColumn:
    cells = series.to_numpy(float, na_value=np.nan)
    return FrameColumn(ContinuousVariable(series.name), cells)


def as_categories(name: str, names: DistinctTexts) -> FrameColumn:
    return FrameColumn(
        DiscreteVariable(name, names.values), names.spread(np.arange(len(names.values)))
    )


def as_texts(name: str, names: DistinctTexts) -> FrameColumn:
    return FrameColumn(
        StringVariable(name), np.array([*names.values, ""], dtype=object)[names.codes]
    )


def as_moments(series: pd.Series) -> FrameColumn:
    """Orange counts seconds in UTC, which it also takes a time without a zone to be in."""
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype == object:  # Python's own dates, or times in several zones
        codes, values = pd.factorize(series)
        stamps = [x.start_time if isinstance(x, pd.Period) else pd.Timestamp(x) for x in values]
        local = np.append([_seconds(x.tz_localize(None).asm8) for x in stamps], np.nan)[codes]
        seconds = np.append([_seconds(x.asm8) for x in stamps], np.nan)[codes]
    else:
        local = _seconds(series.dt.tz_localize(None).to_numpy())
        seconds = _seconds(series.dt.tz_convert(None).to_numpy()) if series.dt.tz else local
    is_known = ~np.isnan(seconds)
    has_time = bool((local[is_known] % _SECONDS_A_DAY).any())
    variable = TimeVariable(series.name, have_date=True, have_time=has_time)
    offsets = np.unique((local - seconds)[is_known].round())
    if len(offsets) == 1:
        variable.timezone = timezone(pd.Timedelta(seconds=offsets[0]).to_pytimedelta())
    elif len(offsets):  # shown in UTC, where a local midnight is a time of day
        variable.have_time = True
    return FrameColumn(variable, seconds)


def _seconds(moments: Any) -> Any:
    return (moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def as_meant(series: pd.Series) -> FrameColumn:
    """Type a column by its cells alone. What cannot be a feature becomes text."""
    name, kind = series.name, kind_of(series)
    if kind == "moment":
        return as_moments(series)
    if kind == "duration":
        days = pd.to_timedelta(series).dt.total_seconds() / _SECONDS_A_DAY
        return as_numbers(days)
    if kind == "number":
        numbers = as_numbers(series)
        is_long = are_long(numbers.cells) and infer_dtype(series.dropna()) in ("integer", "decimal")
        return as_texts(name, names_in(series)) if is_long else numbers
    names = names_in(series)
    if kind == "truth":
        return as_categories(name, names.reordered(["False", "True"]))
    if kind == "category":
        return as_categories(name, names)
    if _is_free_text(names):
        return as_texts(name, names)
    return as_categories(name, names.reordered(natural_sorted(names.values)))


def as_carried(series: pd.Series) -> FrameColumn:
    """Type a column that no model reads. Orange would show and save 12345678 as 1.23457e+07."""
    variable, cells = as_meant(series)
    if type(variable) is ContinuousVariable and np.array_equal(cells, cells.round(), True):
        variable.number_of_decimals = 0
    return FrameColumn(variable, cells)


def _is_free_text(names: DistinctTexts) -> bool:
    n_values, n_known = len(names.values), int((names.codes >= 0).sum())
    if n_values <= _FEW_VALUES:
        return n_values == n_known >= _FEW_VALUES / 2
    return n_values > n_known / 2 or sum(map(len, names.values)) > _SENTENCE * n_values
