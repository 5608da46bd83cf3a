"""Reads a table's own columns, dense or sparse, without copying the table."""

import numpy as np
from Orange.data import Table, Variable
from scipy import sparse

from ..core.common.arrays import Floats


class Cells:
    """The columns of one table, by name. A sparse part is turned column-wise once."""

    def __init__(self, table: Table) -> None:
        domain = table.domain
        self._parts = {"X": table.X, "Y": table.Y, "metas": table.metas}
        roles = zip(self._parts, (domain.attributes, domain.class_vars, domain.metas), strict=True)
        self._places = {
            variable.name: (part, index)
            for part, variables in roles
            for index, variable in enumerate(variables)
        }

    def raw(self, variable: Variable) -> np.ndarray:
        """Return the column as the table holds it: text for a string, else numbers."""
        part, index = self._places[variable.name]
        values = self._parts[part]
        if sparse.issparse(values):
            self._parts[part] = values = values.tocsc()
            # Slicing through scipy would build and check a matrix for each column.
            stored = slice(values.indptr[index], values.indptr[index + 1])
            column = np.bincount(values.indices[stored], values.data[stored], values.shape[0])
            return column.astype(float, copy=False)
        return values if values.ndim == 1 else values[:, index]

    def index_in_x(self, variable: Variable) -> int | None:
        """Return the variable's column in X, or None if it is a target or a meta."""
        part, index = self._places[variable.name]
        return index if part == "X" else None

    def numbers(self, variable: Variable) -> Floats:
        return np.asarray(self.raw(variable), dtype=float)
