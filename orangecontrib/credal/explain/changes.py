"""The single changes that would decide a row or turn its answer, found by trying them all."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Instance, RowInstance, Table, Variable

from ..core.common.arrays import reported_blocks
from ..core.common.progress import Progress, never_falling, no_progress
from ..data.notices import collect, notify
from ..data.tables import one_row
from ..data.words import condition, quoted
from ..prediction import predict_set
from .editing import BLANK, EditableRow, Value, text_of
from .numbers import Stretch, cuts_by_column, grid, interval_text, round_value, stretches

_Classes: TypeAlias = tuple[str, ...]
_BLANK = Stretch(np.nan, np.nan, np.nan)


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
    model: Model, row: Table | Instance, callback: Progress = no_progress
) -> pd.DataFrame:
    """List the changes of one value that decide an undecided row, or rule out a decided answer.

    The columns are `feature`, `change`, the new `classes`, a `value` to try and, for a number,
    `low` and `high`. They describe the model, not causes in the world.

    >>> from orangecontrib.credal import NCCLearner
    >>> iris = Table("iris")
    >>> single_changes(NCCLearner()(iris), iris[52])["change"].tolist()
    ['sepal length < 6.15', '2.45 ≤ petal length < 4.75', 'petal length = (blank)']
    """
    training = getattr(model, "original_data", None)
    tables = [t for t in (row.table if isinstance(row, RowInstance) else None, training) if t]
    (now,) = predict_set(model, table := one_row(row)).labels()
    editable = EditableRow(model, table)
    cuts = cuts_by_column(model, editable.table.domain)
    trials = [_trials(variable, cuts, tables) for variable in editable.variables]
    if training is None:
        _note_untried(editable.variables, trials, cuts)
    answers = iter(_answers(model, editable, trials, never_falling(callback)))
    found = []
    for variable, cell, own in zip(editable.variables, editable.cells, trials, strict=True):
        tried = [(stretch, next(answers)) for stretch in own]
        found += [
            change
            for change in _changes(variable, cell, tried, bool(cuts.get(variable.name)))
            if (len(change.classes) == 1 if len(now) > 1 else now[0] not in change.classes)
        ]
    # What is yet to be measured comes first, and forgetting a value last.
    is_gap = dict(zip(editable.places, np.isnan(editable.cells), strict=True))
    found.sort(key=lambda change: (change.value is None, not is_gap[change.feature]))
    frame = pd.DataFrame(found, columns=list(Change._fields), dtype=object)
    return frame.astype({"low": float, "high": float})


def _trials(
    variable: Variable, cuts: dict[str, list[float] | None], tables: Sequence[Table]
) -> list[Stretch]:
    """Return a blank, and then the values in their order."""
    if variable.is_discrete:
        return [_BLANK, *(Stretch(code, code, code) for code in range(len(variable.values)))]
    points = cuts.get(variable.name, [])
    return [_BLANK, *(grid(variable, tables) if points is None else stretches(variable, points))]


def _note_untried(
    variables: Sequence[Variable], trials: list[list[Stretch]], cuts: dict[str, list[float] | None]
) -> None:
    alone = (v.name for v, own in zip(variables, trials, strict=True) if len(own) == 1)
    if untried := [name for name in alone if cuts.get(name, []) is None]:
        notify(
            f"No other numbers were tried for {quoted(untried)}, as a saved model does not know "
            "their range. Take the row from a table in which they vary, like data[3]."
        )


def _answers(
    model: Model, editable: EditableRow, trials: list[list[Stretch]], progress: Progress
) -> list[_Classes]:
    places = [place for place, own in enumerate(trials) for _ in own]
    cells, found = [stretch.tried for own in trials for stretch in own], []
    for block, report in reported_blocks(len(places), len(trials), progress):
        with collect():  # the row as it is has given the notices
            rows = editable.each_changed(places[block], cells[block])
            found += predict_set(model, rows, callback=report).labels()
    progress(1)
    return found


def _changes(
    variable: Variable, now: float, tried: list[tuple[Stretch, _Classes]], is_cut: bool
) -> Iterator[Change]:
    name, ((_, if_blank), *tried) = variable.name, tried
    if variable.is_discrete:
        for value, (_, classes) in zip(variable.values, tried, strict=True):
            yield Change(name, condition(name, value), classes, value)
    elif is_cut:
        for classes, run in groupby(tried, key=lambda trial: trial[1]):
            first, *_, last = [stretch for stretch, _ in run] * 2
            number = round_value(variable, first, last, now)
            text = interval_text(variable, first, last)
            yield Change(name, text, classes, number, first.low, last.high)
    else:
        yield from _nearest(variable, now, tried)
    yield Change(name, f"{name} = {BLANK}", if_blank, None)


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
