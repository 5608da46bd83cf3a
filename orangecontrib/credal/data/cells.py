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
            return values[:, [index]].toarray().ravel()
        return values if values.ndim == 1 else values[:, index]

    def numbers(self, variable: Variable) -> Floats:
        return np.asarray(self.raw(variable), dtype=float)
