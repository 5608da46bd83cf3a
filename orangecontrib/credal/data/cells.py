"""Reads a table's own columns, dense or sparse, without copying the table."""

from weakref import finalize

import numpy as np
from Orange.data import Domain, Table, Variable
from scipy import sparse

from ..core.common.arrays import Floats, Ints

#: By a living domain's id, since domains that differ compare equal. No variable is kept here, as
#: its recipe could keep the domain alive.
_places: dict[int, dict[str, tuple[str, int]]] = {}
#: A table's arrays, and what a domain calls their variables.
_ROLES = {"X": "attributes", "Y": "class_vars", "metas": "metas"}


def places_in(domain: Domain) -> dict[str, tuple[str, int]]:
    """Return each column's array and index, by name.

    A domain is indexed once, as that takes longer than answering a row of a wide table.
    """
    if (places := _places.get(id(domain))) is None:
        places = _places[id(domain)] = {
            variable.name: (part, index)
            for part, role in _ROLES.items()
            for index, variable in enumerate(getattr(domain, role))
        }
        finalize(domain, _places.pop, id(domain), None)
    return places


def variable_named(domain: Domain, name: str) -> Variable | None:
    place = places_in(domain).get(name)
    return None if place is None else getattr(domain, _ROLES[place[0]])[place[1]]


class Cells:
    """The columns of one table, by name. A sparse part is turned column-wise once."""

    def __init__(self, table: Table) -> None:
        self._domain, self._places = table.domain, places_in(table.domain)
        self._parts = {"X": table.X, "Y": table.Y, "metas": table.metas}
        self._by_column: dict[str, sparse.csc_matrix] = {}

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

    def values(self, variable: Variable) -> np.ndarray:
        """Return a string's texts, or any other column's `numbers`."""
        return self.raw(variable) if variable.is_string else self.numbers(variable)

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
