"""The single changes that would decide a row or turn its answer, found by trying them all.

Of a feature's one-hot columns, the others follow the one that is changed. The row's gaps are listed
first, and blanks last. The `value` of an interval is one that the training data or the row's table
has. For a lone row and a saved model it is a round one.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, groupby, islice
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import RowInstance, Variable

from ..base.any_model import training_domain
from ..base.model import read
from ..base.reading import NoGapsError
from ..core.common.arrays import Floats, Ints, distinct_rows, reported_blocks
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..data.cells import Cells
from ..data.matching.planner import Plan
from ..data.matching.steps import only_read
from ..data.notices import collect, notify
from ..data.tables import NewRows, one_row
from ..data.words import BLANK, condition, in_order, quoted, text_of
from ..prediction import prediction_of
from .editing import EditableRow, OneHotColumns, Value
from .numbers import (
    Stretch,
    cuts_by_column,
    grid,
    interval_text,
    seen_values,
    stretches,
    value_within,
)

_Classes: TypeAlias = tuple[str, ...]


class Change(NamedTuple):
    feature: str
    #: Like "thal = normal" or "age ≥ 54.5". Every value that it covers gives `classes`.
    change: str
    classes: _Classes
    #: One such value, for `what_if`; None is a blank.
    value: Value
    #: The ends of a number's interval. Both are `value` if the model has no cuts to go by.
    low: float = np.nan
    high: float = np.nan


def single_changes(
    model: Model,
    row: NewRows,
    callback: Progress = no_progress,
    *,
    fixed: Iterable[str] | str = (),
) -> pd.DataFrame:
    """List the changes of one value that decide an undecided row, or rule out a decided answer.

    The columns are `feature`, `change`, the new `classes`, a `value` to try and, for a number,
    `low` and `high`. They describe the model, not causes in the world. The features named in
    `fixed`, such as an age, are left as they are. `model` is any classifier, and `row` one row of
    a table. `callback` is told the share of the work done, and cancels it by raising.

    >>> from Orange.data import Table
    >>> from orangecontrib.credal import NCCLearner
    >>> iris = Table("iris")
    >>> single_changes(NCCLearner()(iris), iris[52], fixed="sepal length")["change"].tolist()
    ['2.45 ≤ petal length < 4.75', 'petal length = (blank)']
    """
    training = getattr(model, "original_data", None)
    whole, row = row.table if isinstance(row, RowInstance) else None, one_row(row, model)
    tables = [Cells(table) for table in (whole, training, row) if table]
    reading = read(model, row)
    (now,) = prediction_of(reading).labels()
    editable = EditableRow(model, row)
    cuts = cuts_by_column(model, editable.table.domain) | reading.innermost.cuts()
    columns = [_column(editable, place, cuts, tables) for place in _free_places(editable, fixed)]
    landmarks = reading.innermost.landmarks()
    columns = [
        own if own.place in editable.one_hots else _with_values(own, landmarks) for own in columns
    ]
    if training is None:
        _note_untried(columns)
    answers = _answers(model, editable, columns, never_falling(callback))
    found = [
        change
        for column, own in zip(columns, answers, strict=True)
        for change in _changes(editable, column, own)
        if change.classes
        and (len(change.classes) == 1 if now[1:] else now[0] not in change.classes)
    ]
    # What is yet to be measured comes first, and forgetting a value last.
    is_gap = dict(zip(editable.places, np.isnan(editable.cells), strict=True))
    found.sort(key=lambda change: (change.value is None, not is_gap[change.feature]))
    frame = pd.DataFrame(found, columns=list(Change._fields), dtype=object)
    return frame.astype({"low": float, "high": float})


def _free_places(editable: EditableRow, fixed: Iterable[str] | str) -> list[int]:
    """One-hot columns are fixed together, by the name of any of them or of their feature."""
    one_hots, taken = {own.feature: own for own in editable.one_hots.values()}, set()
    for name in [fixed] if isinstance(fixed, str) else map(str, fixed):
        own = one_hots.get(name) or editable.one_hots.get(editable.place(name))
        taken |= set(own.places.tolist()) if own else {editable.place(name)}
    return [place for place in range(len(editable.variables)) if place not in taken]


class _TriedColumn(NamedTuple):
    place: int
    variable: Variable
    #: The values to try, in their order.
    trials: list[Stretch]
    #: For a number: the values that rows have, and whether the model reads only its intervals.
    seen: Floats = np.zeros(0)
    is_cut: bool = True


def _column(
    editable: EditableRow, place: int, cuts: dict[str, list[float] | None], tables: Sequence[Cells]
) -> _TriedColumn:
    variable = editable.variables[place]
    if variable.is_discrete:
        codes = range(len(variable.values))
        return _TriedColumn(place, variable, [Stretch(c, c, c) for c in codes])
    if one_hot := editable.one_hots.get(place):
        switches = _switches(editable, one_hot, place, tables)
        return _TriedColumn(place, variable, [Stretch(x, x, x) for x in switches])
    seen, points = seen_values(variable, tables), cuts.get(variable.name, [])
    if points is None:
        return _TriedColumn(place, variable, grid(variable, seen), seen, is_cut=False)
    return _TriedColumn(place, variable, stretches(variable, points), seen)


def _with_values(column: _TriedColumn, landmarks: Mapping[str, Floats]) -> _TriedColumn:
    """A grid misses special values, and without the training rows it has no range."""
    if column.is_cut or (values := landmarks.get(column.variable.name)) is None:
        return column
    more = grid(column.variable, np.unique(values[np.isfinite(values)]))
    return column._replace(trials=sorted({*column.trials, *more}))


def _switches(
    editable: EditableRow, own: OneHotColumns, place: int, tables: Sequence[Cells]
) -> list[float]:
    """A column can be turned on; and off, if it is the one that is on and a row may have none."""
    (index,) = np.flatnonzero(own.places == place)
    if not np.isclose(editable.cells[place], own.on[index]):
        return [own.on[index]]
    variables = [editable.variables[p] for p in own.places]
    rows = (
        np.transpose([t.numbers(v) for v in variables])
        for t in tables
        if all(map(t.has, variables))
    )
    may_have_none = own.omitted or any(np.isclose(x, own.off).all(axis=1).any() for x in rows)
    return [own.off[index]] if may_have_none else []


def _note_untried(columns: Sequence[_TriedColumn]) -> None:
    if untried := [own.variable.name for own in columns if not own.trials and not own.is_cut]:
        notify(
            f"No other numbers were tried for {quoted(untried)}, as a saved model does not know "
            "their range. Take the row from a table in which they vary, like data[3]."
        )


def _answers(
    model: Model, editable: EditableRow, columns: Sequence[_TriedColumn], progress: Progress
) -> list[list[_Classes]]:
    """Return each column's answers: for its trials, then for a blank."""

    def answered(places: list[int], cells: list[float], progress: Progress) -> list[_Classes]:
        found = []
        for block, report in reported_blocks(len(places), len(editable.cells), progress):
            with collect():  # they would speak of rows that the user never gave
                rows = editable.each_changed(places[block], cells[block])
                found += prediction_of(read(model, rows), progress=report).labels()
        return found

    places = [own.place for own in columns for _ in own.trials]
    cells = [stretch.tried for own in columns for stretch in own.trials]
    trying = part_of(progress, 0, 0.8)
    quick = _quick_answers(model, editable, np.array(places), np.array(cells), trying)
    if_tried = iter(answered(places, cells, trying) if quick is None else quick)
    try:
        places = [own.place for own in columns]
        if_blank = answered(places, [np.nan] * len(places), part_of(progress, 0.8, 1))
    except NoGapsError:
        if_blank = [()] * len(columns)
    progress(1)
    pairs = zip(columns, if_blank, strict=True)
    return [[*islice(if_tried, len(own.trials)), blank] for own, blank in pairs]


def _quick_answers(
    model: Model, editable: EditableRow, places: Ints, cells: Floats, progress: Progress
) -> list[_Classes] | None:
    """Read all columns' n-th trials as one row, and let the model take them a cell at a time.

    That needs a model of ours whose features each come from a column of their own.
    """
    if editable.one_hots or not len(places):
        return None
    rows = 1 + np.arange(len(places)) - np.searchsorted(places, places)
    X = np.tile(editable.cells, (rows.max() + 1, 1))
    X[rows, places] = cells
    with collect():
        reading = read(model, editable.with_rows(X))
        if (found := reading.variants()) is None or not found[0]:
            return None
    (features, sets_of), plan = found, Plan(editable.table.domain, training_domain(model))
    sources = [only_read(plan.step(feature)) for feature in features]
    own = {
        editable.places.get(source.own.name, -1) if source else -1: j
        for j, source in enumerate(sources)
    }
    if -1 in own or len(own) < len(features):
        return None
    changed = np.array([own.get(place, -1) for place in places.tolist()])
    # A column that the model does not use leaves the row as it is.
    sets = sets_of(np.where(changed < 0, 0, rows), changed.clip(0), progress)
    first, twin = distinct_rows(sets)
    names = reading.class_var.values
    labels = [in_order(compress(names, x), reading.order) for x in reading.for_user(sets[first])]
    return [labels[k] for k in twin.tolist()]


def _changes(
    editable: EditableRow, column: _TriedColumn, answers: list[_Classes]
) -> Iterator[Change]:
    variable, now = column.variable, editable.cells[column.place]
    name, tried = variable.name, list(zip(column.trials, answers, strict=False))
    if own := editable.one_hots.get(column.place):
        index = own.places.tolist().index(column.place)
        for (_, _, cell), classes in tried:
            value = own.values[index] if cell == own.on[index] else own.omitted or "another value"
            yield Change(name, condition(own.feature, value), classes, float(cell))
        if not index:
            yield Change(name, f"{own.feature} = {BLANK}", answers[-1], None)
        return
    if variable.is_discrete:
        for value, classes in zip(variable.values, answers, strict=False):
            yield Change(name, condition(name, value), classes, value)
    elif column.is_cut:
        for classes, run in groupby(tried, key=lambda trial: trial[1]):
            first, *_, last = [stretch for stretch, _ in run] * 2
            if (number := value_within(variable, first, last, now, column.seen)) is not None:
                text = interval_text(variable, first, last)
                yield Change(name, text, classes, number, first.low, last.high)
    else:
        yield from _nearest(variable, now, tried)
    yield Change(name, f"{name} = {BLANK}", answers[-1], None)


def _nearest(
    variable: Variable, now: float, tried: list[tuple[Stretch, _Classes]]
) -> Iterator[Change]:
    """Between two tried values anything may happen, so name only the nearest on each side."""
    if np.isnan(now) and tried:
        now = tried[len(tried) // 2][0].tried
    nearest: dict[tuple[bool, _Classes], float] = {}
    for stretch, classes in sorted(tried, key=lambda trial: abs(trial[0].tried - now)):
        nearest.setdefault((stretch.tried >= now, classes), stretch.tried)
    for (_, classes), value in sorted(nearest.items(), key=lambda item: item[1]):
        text = f"{variable.name} = {text_of(variable, value)}"
        yield Change(variable.name, text, classes, value, value, value)
