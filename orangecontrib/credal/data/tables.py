"""Builds output tables, leaving the input as it was."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import (
    ContinuousVariable,
    Domain,
    Instance,
    RowInstance,
    StringVariable,
    Table,
    Variable,
)
from scipy import sparse

from .frames import frame_as_table, is_pandas
from .words import cell_text

NO_YES = ("no", "yes")
MetaColumns = Sequence[tuple[Variable, np.ndarray]]
#: What a user may give as new rows. A Series is one row.
NewRows: TypeAlias = Table | Instance | pd.DataFrame | pd.Series


class FrameWithoutRolesError(TypeError, ValueError):
    """A frame was given where only a table will do."""


def dense(cells: Any) -> np.ndarray:
    """Return a part of a table as an array, whether or not it is stored as a sparse matrix."""
    return cells.toarray() if sparse.issparse(cells) else cells


def copied(data: Table, domain: Domain, **arrays: object) -> Table:
    """Return a copy of the same class under another domain, with any of X, Y and metas replaced.

    `Table.copy` would make sparse data dense, and `Table.transform` would run every recipe.
    """
    table = data[:]  # a corpus keeps its tokens and text columns only when it is indexed
    table.domain = domain
    with table.unlocked_reference():
        for name, values in arrays.items():
            setattr(table, name, values)
        table.ensure_copy()
    return table


def with_only(
    data: Table, variables: Sequence[Variable], X: object, texts: MetaColumns = ()
) -> Table:
    """Return the rows with these features and no target. Text columns stay, for a corpus's sake."""
    taken = {variable.name for variable in variables} | {variable.name for variable, _ in texts}
    kept = [
        (variable, data.metas[:, index])
        for index, variable in enumerate(data.domain.metas)
        if variable.is_string and variable.name not in taken
    ]
    metas = _side_by_side(len(data), texts := [*texts, *kept])
    domain = Domain(variables, None, [variable for variable, _ in texts])
    return copied(data, domain, X=X, Y=np.empty((len(data), 0)), metas=metas)


def _side_by_side(n_rows: int, columns: MetaColumns) -> np.ndarray:
    cells = np.empty((n_rows, len(columns)), dtype=object)
    for index, (_, values) in enumerate(columns):
        cells[:, index] = values
    return cells


def with_metas(data: Table, columns: MetaColumns) -> Table:
    added = _side_by_side(len(data), columns)
    own = dense(data.metas)
    metas = data.domain.metas + tuple(variable for variable, _ in columns)
    domain = Domain(data.domain.attributes, data.domain.class_vars, metas)
    return copied(data, domain, metas=np.hstack([own, added]))


def frame_to_table(frame: pd.DataFrame, name: str) -> Table:
    """Return a table with the numeric columns as features and the text columns as metas."""
    numbers, texts = frame.select_dtypes("number"), frame.select_dtypes(exclude="number")
    texts = texts.map(lambda cell: cell_text(cell) if isinstance(cell, str) else cell)
    domain = Domain(
        [ContinuousVariable(cell_text(c)) for c in numbers],
        metas=[StringVariable(cell_text(c)) for c in texts],
    )
    table = Table.from_numpy(
        domain, numbers.to_numpy(float, copy=True), metas=texts.to_numpy(object)
    )
    table.name = name
    return table


def as_table(rows: NewRows, trained: Model | Domain | None = None) -> Table:
    """Return new rows as a table. A frame's columns get the types that they were `trained` with."""
    if isinstance(rows, Table):
        return rows
    if is_pandas(rows):
        if isinstance(trained, Model):
            original = getattr(trained, "original_domain", None)
            trained = trained.domain if original is None else original
        return frame_as_table(rows, Domain([]) if trained is None else trained)
    if isinstance(rows, RowInstance):
        return rows.table[[rows.row_index]]
    if not isinstance(rows, Instance):
        raise TypeError(f"Expected an Orange Table or a DataFrame, not {type(rows).__name__}.")
    # Table.from_numpy would turn infinities into gaps.
    X, Y, metas = (np.array(part).reshape(1, -1) for part in (rows.x, rows.y, rows.metas))
    return copied(Table.from_domain(rows.domain, 1), rows.domain, X=X, Y=Y, metas=metas)


def refuse_frame(data: object) -> None:
    """Training needs what a frame does not say: its target, and which columns are features."""
    if is_pandas(data):
        raise FrameWithoutRolesError(
            "A DataFrame does not say which column is its target. Pass "
            "to_table(frame, target='its name'), with to_table from orangecontrib.credal."
        )


def one_row(row: NewRows, trained: Model | None = None) -> Table:
    table = as_table(row, trained)
    if len(table) != 1:
        raise ValueError(f"This takes one row, like data[3], not {len(table):,}.")
    return table
