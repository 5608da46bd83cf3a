"""Makes gaps on purpose, to see what a selective process does to a classifier."""

from collections.abc import Iterable, Mapping
from zlib import crc32

import numpy as np
from Orange.data import Table, Variable
from scipy import sparse

from ..core.common.arrays import Bools, Floats
from ..data.cells import Cells
from ..data.marks import feature_names, mark_non_mar
from ..data.notices import notify
from ..data.tables import refuse_frame
from ..data.targets import class_column, target_problem
from ..data.words import quoted

#: The two "values" of a numeric feature: at most its median, and above it.
NUMERIC_HALVES = ("low", "high")

Features = Iterable[str | Variable] | str | None


def removable_values(variable: Variable) -> tuple[str, ...]:
    return tuple(variable.values) if variable.is_discrete else NUMERIC_HALVES


def pick_values(data: Table, features: Features = None, seed: int = 0) -> dict[str, str]:
    """Pick at random, for each of the `features` (default: all), a value that occurs in `data`.

    The same `seed` picks the same values.
    """
    refuse_frame(data)
    columns, picked = Cells(data), {}
    for name in feature_names(data.domain, features):
        variable = data.domain[name]
        codes = _codes(variable, columns.numbers(variable))
        if len(present := np.unique(codes[~np.isnan(codes)])):
            picked[name] = removable_values(variable)[int(_random(seed, name, 0).choice(present))]
    return picked


def remove_values(
    data: Table,
    features: Features | Mapping[str, str | None] = None,
    share: float = 0.5,
    *,
    selective: bool = True,
    in_class: str | None = None,
    mark: bool = False,
    seed: int = 0,
) -> Table:
    """Return a copy of `data` where `share` of some cells of `features` (default: all) are gaps.

    The cells are those that hold one value: the one that `features` maps the feature to, or else
    the one from `pick_values`. If not `selective`, any value may go. `in_class` spares the
    other classes' rows, and `mark` marks the features that lost cells as nonMAR. The same `seed`
    gives the same gaps.
    """
    refuse_frame(data)
    if not 0 <= share <= 1:
        raise ValueError(f"share must be in [0, 1], not {share!r}.")
    names = feature_names(data.domain, features)
    values = pick_values(data, names, seed)
    if isinstance(features, Mapping):
        values |= {str(name): value for name, value in features.items() if value is not None}
    columns, allowed, removed = Cells(data), _rows_of_class(data, in_class), {}
    for name in names:
        variable = data.domain[name]
        column = columns.numbers(variable)
        eligible = allowed & ~np.isnan(column)
        if selective and name in values:
            eligible &= _codes(variable, column) == _index(values[name], variable)
        rows = _random(seed, name, 1).permutation(np.flatnonzero(eligible))
        if n_removed := int(share * len(rows) + 0.5):
            removed[name] = rows[:n_removed]
    if share and (untouched := [name for name in names if name not in removed]):
        notify(f"Nothing was removed from {quoted(untouched)}: too few cells fit the choice.")

    result = mark_non_mar(data, list(removed) if mark else [])
    X = result.X.tolil() if sparse.issparse(result.X) else result.X.copy()
    for name, rows in removed.items():
        X[rows, data.domain.index(name)] = np.nan
    with result.unlocked_reference():
        result.X = X.tocsr() if sparse.issparse(X) else X
    return result


def _random(seed: int, name: str, stream: int) -> np.random.Generator:
    """Each feature has its own numbers, so that choosing another one changes nothing here."""
    return np.random.default_rng([seed, crc32(name.encode()), stream])


def _codes(variable: Variable, column: Floats) -> Floats:
    if variable.is_discrete or np.isnan(column).all():
        return column
    return np.where(np.isnan(column), np.nan, column > np.nanmedian(column))


def _index(value: str, variable: Variable) -> int:
    known = removable_values(variable)
    if value not in known:
        raise ValueError(f"'{variable.name}' has no value '{value}'. Choose from {quoted(known)}.")
    return known.index(value)


def _rows_of_class(data: Table, name: str | None) -> Bools:
    if name is None:
        return np.ones(len(data), dtype=bool)
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    return np.asarray(class_column(data) == _index(name, data.domain.class_var))
