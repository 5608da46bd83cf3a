"""The border with pandas: a frame's new rows come in as a table, and results get its index back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable, Variable

from .frame_columns import (
    DistinctTexts,
    FrameColumn,
    as_carried,
    as_categories,
    as_meant,
    as_numbers,
    as_texts,
    kind_of,
    names_in,
    spelled_numbers,
)
from .names import match_names, match_values, shared_numbers
from .recipes import lineage
from .typed import typed_times

#: The attribute of a frame's column that is named as the target. A frame has no roles to set, so
#: that column is a meta, which changes no prediction, until a call asks for the true classes.
OUTCOME = "outcome"


def is_pandas(rows: Any) -> bool:
    return isinstance(rows, pd.DataFrame | pd.Series)


def is_named_frame(rows: Any) -> bool:
    """A frame whose columns are only numbered is an array."""
    return isinstance(rows, pd.DataFrame) and any(isinstance(c, str) for c in rows.columns)


def index_of(rows: Any) -> pd.Index | None:
    """Return a frame's index, or that of a Series as one row. Orange's rows have none."""
    if isinstance(rows, pd.Series):
        return pd.Index([0 if rows.name is None else rows.name])
    return rows.index if isinstance(rows, pd.DataFrame) else None


def indexed(result: Any, rows: Any, class_var: DiscreteVariable | None = None) -> Any:
    """Return a `result` per row with the index of the `rows`, if they came from pandas.

    One number per row becomes a Series, and rows × classes a frame. A tuple is taken part by part.
    """
    if (index := index_of(rows)) is None or result is None:
        return result
    if isinstance(result, tuple):
        return tuple(indexed(part, rows, class_var) for part in result)
    if isinstance(result, pd.DataFrame):
        return result.set_axis(index)
    if result.ndim == 1:
        return pd.Series(result, index)
    return pd.DataFrame(result, index, None if class_var is None else list(class_var.values))


def named_columns(frame: pd.DataFrame) -> Iterator[pd.Series]:
    """Yield the columns with text as their names, and then each level of the index that has one."""
    names = pd.Index([str(label) for label in frame.columns])
    if names.has_duplicates:
        twice = names[names.duplicated()][0]
        raise ValueError(f"The data has two columns named '{twice}'. Rename or drop one.")
    if "" in names:
        raise ValueError("A column of the data has an empty name. Rename it, or drop it.")
    for name, (_, series) in zip(names, frame.items(), strict=True):
        yield pd.Series(series, name=name, copy=False)
    levels = {str(name): n for n, name in enumerate(frame.index.names) if name not in (None, "")}
    for name, level in levels.items():
        if name not in names:
            yield pd.Series(frame.index.get_level_values(level), name=name)


def table_of(
    n_rows: int,
    features: Sequence[FrameColumn],
    metas: Sequence[FrameColumn],
    target: FrameColumn | None = None,
) -> Table:
    parts = features, [target] if target else [], metas
    domain = Domain(*([column.variable for column in part] for part in parts))
    # Table.from_numpy would turn infinities into gaps.
    table = Table.from_domain(domain, n_rows)
    with table.unlocked_reference():
        table.X, table.metas = _stacked(features, n_rows, float), _stacked(metas, n_rows, object)
        if target:
            table.Y = target.cells
    return table


def _stacked(columns: Sequence[FrameColumn], n_rows: int, dtype: type) -> np.ndarray:
    cells: np.ndarray = np.empty((n_rows, len(columns)), dtype=dtype)
    for place, column in enumerate(columns):
        cells[:, place] = column.cells
    return cells


def frame_as_table(rows: pd.DataFrame | pd.Series, original: Domain) -> Table:
    """Return new rows with the types that their columns had in the training table, `original`."""
    frame = rows.to_frame().T if isinstance(rows, pd.Series) else rows
    columns = list(named_columns(frame))
    trained = defaultdict(list)  # a recipe's result may have its source's name
    for variable in (own for feature in original.attributes for own in lineage(feature)):
        trained[variable.name].append(variable)
    targets = {target.name: target for target in original.class_vars}
    known = list({*trained, *targets, *(meta.name for meta in original.metas)})
    namesakes = match_names([series.name for series in columns], known)
    features, metas = list[FrameColumn](), list[FrameColumn]()
    for series in columns:
        name = namesakes.get(series.name)
        if name in trained:
            column, is_meta = _as_trained(series, trained[name]), False
        elif name in targets and targets[name].is_discrete and targets[name].compute_value is None:
            column, is_meta = _as_classes(series, targets[name].values), True
        else:
            column, is_meta = as_carried(series), name is not None
        if name in targets:
            column.variable.attributes[OUTCOME] = True
        (metas if is_meta or column.variable.is_string else features).append(column)
    return table_of(len(frame), features, metas)


def _as_trained(series: pd.Series, forms: Sequence[Variable]) -> FrameColumn:
    """What does not fit keeps a type of its own, so that the matching of columns reports it."""
    name, kind = series.name, kind_of(series)
    number = next((form for form in forms if form.is_continuous), None)
    category = next((form for form in forms if form.is_discrete), None)
    if kind in ("moment", "duration"):
        return as_meant(series)
    if number is not None and kind in ("number", "truth"):
        return FrameColumn(_like(number, name), as_numbers(series).cells)
    if kind == "number" and category is not None and shared_numbers(category.values):
        return as_numbers(series)  # as a number, 250.10 has lost what tells it from 250.1
    names = names_in(series, () if category is None else category.values)
    if number is not None and (cells := _read(names.values, number)) is not None:
        return FrameColumn(_like(number, name), names.spread(cells))
    if category is None:
        return as_texts(name, names)
    return as_categories(name, _in_order(names, category.values))


def _like(number: ContinuousVariable, name: str) -> ContinuousVariable:
    if not number.is_time:
        return ContinuousVariable(name)
    variable = TimeVariable(name, have_date=number.have_date, have_time=number.have_time)
    variable.timezone = number.timezone
    return variable


def _read(texts: list[str], like: ContinuousVariable) -> np.ndarray | None:
    if not (like.is_time and (like.have_date or like.have_time)):
        return spelled_numbers(texts)
    cells = typed_times(texts, like).cells
    return np.array([cells[text] for text in texts]) if len(cells) == len(texts) else None


def _as_classes(series: pd.Series, classes: Sequence[str]) -> FrameColumn:
    """A class that no row has is declared too, as in a part of the training table."""
    names = names_in(series, classes)
    present = set(match_values(names.values, classes).values())
    values = [*names.values, *(name for name in classes if name not in present)]
    return as_categories(series.name, _in_order(names.reordered(values), classes))


def _in_order(names: DistinctTexts, trained: Sequence[str]) -> DistinctTexts:
    """Put the values, as the frame spells them, in training's order, and any new ones last."""
    places = {value: place for place, value in enumerate(trained)}
    matches = match_values(names.values, trained)
    known = sorted(matches, key=lambda value: places[matches[value]])
    return names.reordered([*known, *(value for value in names.values if value not in matches)])
