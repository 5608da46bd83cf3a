"""Reads a table's own columns, dense or sparse, without copying the table."""

import numpy as np
from Orange.data import Table, Variable
from scipy import sparse

from ..core.common.arrays import Floats, Ints


class Cells:
    """The columns of one table, by name. A sparse part is turned column-wise once."""

    def __init__(self, table: Table) -> None:
        self._domain = domain = table.domain
        self._parts = {"X": table.X, "Y": table.Y, "metas": table.metas}
        self._by_column: dict[str, sparse.csc_matrix] = {}
        roles = zip(self._parts, (domain.attributes, domain.class_vars, domain.metas), strict=True)
        self._places = {
            variable.name: (part, index)
            for part, variables in roles
            for index, variable in enumerate(variables)
        }

    def has(self, variable: Variable) -> bool:
        return variable.name in self._places and self._domain[variable.name] == variable

    def raw(self, variable: Variable) -> np.ndarray:
        """Return the column as the table holds it: text for a string, else numbers."""
        part, index = self._places[variable.name]
        values = self._parts[part]
        if stored := self.stored(variable):
            column = np.zeros(values.shape[0])
            column[stored[0]] = stored[1]
            return column
        return values if values.ndim == 1 else values[:, index]

    def stored(self, variable: Variable) -> tuple[Ints, Floats] | None:
        """Return a sparse column's stored rows and their values, or None if it is dense."""
        part, index = self._places[variable.name]
        if not sparse.issparse(values := self._parts[part]):
            return None
        if part not in self._by_column:
            self._by_column[part] = sparse.csc_matrix(values, copy=True)
            self._by_column[part].sum_duplicates()
        # Slicing through scipy would build and check a matrix for each column.
        values = self._by_column[part]
        cells = slice(values.indptr[index], values.indptr[index + 1])
        return values.indices[cells], values.data[cells].astype(float, copy=False)

    def index_in_x(self, variable: Variable) -> int | None:
        """Return the variable's column in X, or None if it is a target or a meta."""
        part, index = self._places[variable.name]
        return index if part == "X" else None

    def numbers(self, variable: Variable) -> Floats:
        return np.asarray(self.raw(variable), dtype=float)
