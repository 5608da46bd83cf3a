"""Builds output tables, leaving the input as it was."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain, Instance, StringVariable, Table, Variable
from scipy import sparse


def copied(data: Table, domain: Domain, **arrays: object) -> Table:
    """Return a copy under another domain, with any of X, Y and metas replaced.

    `Table.copy` would make sparse data dense, and `Table.transform` would run every recipe.
    """
    table = Table.from_table_rows(data, slice(None))
    table.ensure_copy()
    table.domain = domain
    with table.unlocked_reference():
        for name, values in arrays.items():
            setattr(table, name, values)
    return table


def with_metas(data: Table, columns: Sequence[tuple[Variable, np.ndarray]]) -> Table:
    added = np.empty((len(data), len(columns)), dtype=object)
    for index, (_, values) in enumerate(columns):
        added[:, index] = values
    own = data.metas.toarray() if sparse.issparse(data.metas) else data.metas
    metas = data.domain.metas + tuple(variable for variable, _ in columns)
    domain = Domain(data.domain.attributes, data.domain.class_vars, metas)
    return copied(data, domain, metas=np.hstack([own, added]))


def frame_to_table(frame: pd.DataFrame, name: str) -> Table:
    """Return a table with the numeric columns as features and the text columns as metas."""
    numbers, texts = frame.select_dtypes("number"), frame.select_dtypes(exclude="number")
    domain = Domain(
        [ContinuousVariable(c) for c in numbers], metas=[StringVariable(c) for c in texts]
    )
    table = Table.from_numpy(
        domain, numbers.to_numpy(float, copy=True), metas=texts.to_numpy(object)
    )
    table.name = name
    return table


def as_table(rows: Table | Instance) -> Table:
    """Return a table as it is, and one row as a table."""
    if isinstance(rows, Table):
        return rows
    if not isinstance(rows, Instance):
        raise TypeError(f"Expected an Orange Table or one of its rows, not {type(rows).__name__}.")
    # Table.from_numpy would turn infinities into gaps.
    X, Y, metas = (np.array(part).reshape(1, -1) for part in (rows.x, rows.y, rows.metas))
    return copied(Table.from_domain(rows.domain, 1), rows.domain, X=X, Y=Y, metas=metas)
