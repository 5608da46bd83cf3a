"""Finds columns of measurements that were loaded as text or as categories."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Table, Variable
from Orange.preprocess.discretize import Discretizer

from .cells import Cells
from .matching.one_sided import measured
from .matching.sources import edits, is_retyped
from .names import as_number
from .notices import notify
from .words import counted, listed, quoted

#: What kept the column from being read as numbers.
Obstacle: TypeAlias = Literal["commas", "bounds"]

_ANY_NUMBER = ContinuousVariable("number")
#: With fewer numbers a column does well as a category, as 0, 1, 2 and >2 do.
_FEWEST_NUMBERS = 10
#: The share of the values that must be numbers or bounds. The rest may be words like "n/a".
_READABLE = 0.85
_MOST_ROWS, _MOST_VALUES = 5000, 300

_CURES: dict[Obstacle, tuple[str, str]] = {
    "commas": (
        "numbers with commas",
        "Load the file with CSV File Import and set its number separators, or give "
        "pandas.read_csv decimal=',' or thousands=','.",
    ),
    "bounds": (
        "numbers, some with a sign like > or <",
        "Remove the signs, so that >20 becomes 20, and load the file again. Edit Domain would "
        "empty those cells, and so hide the most extreme cases. New rows may keep their signs.",
    ),
}


def obstacle_in(texts: Sequence[str]) -> Obstacle | None:
    """Tell why these distinct values did not load as numbers, or None if they are no measurements.

    Whole numbers alone may be codes, so they give None.

    >>> obstacle_in([f"{n},5" for n in range(12)]), obstacle_in([">11", *map(str, range(12))])
    ('commas', 'bounds')
    """
    if len(texts) < _FEWEST_NUMBERS:
        return None
    # Categories are sorted, so the signs come last.
    texts = [*texts[: _MOST_VALUES // 2], *texts[_MOST_VALUES // 2 :][-_MOST_VALUES // 2 :]]
    parsed = measured(texts, _ANY_NUMBER)
    numbers = [*parsed.numbers, *parsed.ambiguous]
    if len(numbers) < max(_FEWEST_NUMBERS, _READABLE * len(texts) - len(parsed.ranges)):
        return None
    if any("," in text for text in numbers):
        return "commas"
    return "bounds" if parsed.ranges else None


def obstacle_of(variable: Variable, cells: Cells) -> Obstacle | None:
    if isinstance(variable.compute_value, Discretizer):  # its labels are intervals
        return None
    if variable.is_discrete:
        return obstacle_in(variable.values)
    if not variable.is_string:
        return None
    column = cells.raw(variable)
    texts = pd.unique(column[:: max(len(column) // _MOST_ROWS, 1)])
    return obstacle_in(sorted(x for x in texts if isinstance(x, str) and x not in ("", "?")))


def on_limits(name: str) -> str:
    return (
        f"'{name}' holds numbers with a sign like > or <. In training each counts as its limit, "
        "so >20 is 20."
    )


def note_spelled_numbers(data: Table) -> None:
    cells, columns = Cells(data), data.domain.attributes + data.domain.metas
    obstacles = {v.name: obstacle_of(v, cells) for v in columns if not v.is_continuous}
    for obstacle, (holding, cure) in _CURES.items():
        if names := [name for name in obstacles if obstacles[name] == obstacle]:
            verb = "holds" if len(names) == 1 else "hold"
            notify(
                f"{quoted(names)} {verb} {holding}, which were loaded as text or categories, so "
                f"they are not used as numbers. {cure}"
            )
    _note_emptied(data.domain.attributes, cells)


def _note_emptied(features: Sequence[Variable], cells: Cells) -> None:
    suspects = (v for v in features if v.is_continuous and any(map(_may_empty, edits(v))))
    blanks = {v.name: int(np.isnan(cells.numbers(v)).sum()) for v in suspects}
    if emptied := [f"'{name}' ({counted(n, 'blank')})" for name, n in blanks.items() if n]:
        notify(
            f"Edit Domain empties cells such as >20 or 1,5, and made numbers of {listed(emptied)}. "
            "If the file has such cells, write them there as 20 or 1.5, and load it again."
        )


def _may_empty(variable: Variable) -> bool:
    """Categories still show what was lost, but a text's cells are gone from the table."""
    if not (variable.is_continuous and is_retyped(variable)):
        return False
    if (source := variable.compute_value.variable).is_string:
        return True
    lost = (name for name in source.values if as_number(name) is None)
    return any(measured(lost, _ANY_NUMBER))
