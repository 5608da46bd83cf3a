"""Makes a training table of a pandas DataFrame."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Table
from Orange.misc.collections import natural_sorted

from ..core.common.arrays import Floats
from .frame_columns import (
    FrameColumn,
    are_long,
    as_carried,
    as_categories,
    as_meant,
    as_texts,
    kind_of,
    names_in,
    spelled_numbers,
)
from .frames import named_columns, table_of
from .identifiers import has_id_name
from .matching.one_sided import sign_and_limit
from .names import PLACEHOLDERS, loosely
from .notices import notify
from .spelled_numbers import obstacle_in, on_limits
from .words import quoted

#: With fewer values, a column that is called "account" or "ward_id" holds kinds, and no ids.
_FEWEST_IDS = 15
#: With fewer values, whole numbers that came as text are codes.
_FEWEST_NUMBERS = 10
_LEADING_ZERO = re.compile(r"0\d")
#: A number, which may have a currency's sign or a percent sign. A code has a leading zero.
_AMOUNT = re.compile(r"-?[$€£¥₹]? ?-?(?!0\d)[\d.,]*\d ?[%$€£¥₹]?")
#: The share of a column's distinct values that must be amounts for the rest to be strays.
_MOSTLY = 0.85


def to_table(frame: pd.DataFrame, target: Hashable | None = None) -> Table:
    """Return a pandas `frame` as a table to train on, with the column `target` as its class.

    Numbers, dates and categories keep their type, bools and repeated texts become categories, and
    durations become days. Ids, free text and a named index become metas, from which nothing is
    learned; the dtype "category" keeps such a column a feature. The target may hold bools or whole
    numbers too. New rows need no conversion: every call takes them as a frame.

    >>> frame = pd.DataFrame({"id": [7, 8, 9], "smokes": [True, None, False], "ill": [1, 0, 1]})
    >>> table = to_table(frame, target="ill")
    >>> print(table.domain, table.domain.class_var.values)
    [smokes | ill] {id} ('0', '1')
    """
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"to_table takes a pandas DataFrame, not {type(frame).__name__}.")
    if not isinstance(target, Hashable):
        raise ValueError("target must be the name of one of the frame's columns, like 'outcome'.")
    columns = {series.name: series for series in named_columns(frame)}
    if target is not None and str(target) not in columns:
        raise ValueError(
            f"The frame has no column '{target}' to use as the target. "
            f"Choose one of {quoted(columns, 20)}."
        )
    classes = None if target is None else _as_target(columns.pop(str(target)))
    in_index = set(columns) - set(map(str, frame.columns))
    features, metas = list[FrameColumn](), list[FrameColumn]()
    for name, series in columns.items():
        is_id = name in in_index or _is_id(series)
        column = _as_id(series) if is_id else _numbers_in_text(series) or as_meant(series)
        (metas if is_id or column.variable.is_string else features).append(column)
    return table_of(len(frame), features, metas, classes)


def _as_target(series: pd.Series) -> FrameColumn:
    kind, names = kind_of(series), names_in(series)
    if kind in ("moment", "duration") or (kind == "number" and not _are_codes(names.values)):
        raise ValueError(
            f"The target '{series.name}' holds measurements such as {names.values[-1]}, and must "
            "hold classes. Cut it into classes with pandas.cut, or give it the dtype 'category'."
        )
    if kind == "truth":
        names = names.reordered(["False", "True"])
    elif kind == "text":
        names = names.reordered(natural_sorted(names.values))
    return as_categories(series.name, names)


def _are_codes(texts: list[str]) -> bool:
    return all(float(text).is_integer() for text in texts)


def _is_id(series: pd.Series) -> bool:
    if not has_id_name(series.name) or (kind := kind_of(series)) not in ("number", "text"):
        return False
    names = names_in(series)
    if kind == "number" and not _are_codes(names.values):  # such as a body mass "index"
        return False
    return len(names.values) >= min(_FEWEST_IDS, max((names.codes >= 0).sum(), 1))


def _as_id(series: pd.Series) -> FrameColumn:
    if kind_of(series) == "text":
        return as_texts(series.name, names_in(series))
    return as_carried(series)


def _numbers_in_text(series: pd.Series) -> FrameColumn | None:
    """A single "?" or "n/a" in a file makes pandas load the whole column as text."""
    if kind_of(series) != "text":
        return None
    names = names_in(series)
    words = [value for value in names.values if loosely(value) in PLACEHOLDERS]
    names = names.reordered([value for value in names.values if value not in words])
    obstacle = obstacle_in(sorted(names.values))
    has_limits = obstacle == "bounds"
    numbers = _at_limits(names.values) if has_limits else spelled_numbers(names.values)
    if numbers is None and obstacle is None:  # the learner names the other obstacles
        _note_unread(series.name, names.values)
    if numbers is None or are_long(numbers) or any(map(_LEADING_ZERO.match, names.values)):
        return None
    if len(numbers) < _FEWEST_NUMBERS and np.array_equal(numbers, numbers.round()):
        return None
    if words:
        notify(f"'{series.name}' holds numbers, so {quoted(words)} in it count as gaps.")
    if has_limits:
        notify(on_limits(series.name))
    return FrameColumn(ContinuousVariable(series.name), names.spread(numbers))


def _note_unread(name: str, texts: list[str]) -> None:
    """One stray word would else cost a whole feature unseen. Only the user knows what it means."""
    n_amounts = sum(_AMOUNT.fullmatch(text) is not None for text in texts)
    if n_amounts >= max(_FEWEST_NUMBERS, _MOSTLY * len(texts)):
        unread = [text for text in texts if spelled_numbers([text]) is None]
        notify(
            f"'{name}' is not used as a number, as it holds {quoted(unread, 3)}. Make such cells "
            "plain numbers or empty them. If its values are codes, give it the dtype 'category'."
        )


def _at_limits(texts: list[str]) -> Floats | None:
    return spelled_numbers([sign_and_limit(text)[1] for text in texts])
