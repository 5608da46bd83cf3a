"""Tables that each read one or two features, looked up for many rows by one product.

A row has one cell in each table. For plain codes the product is with a matrix of ones. A sparse
row has the usual row's cell in nearly every table, so only the others are visited:

    Σ over its cells = Σ over the usual cells - Σ over those it leaves + Σ over those it takes
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints, stored_rows
from ..common.logs import STAND_INS
from .codes import Codes, SparseCodes


class Moves(NamedTuple):
    """The cells of some sparse rows, where they may not be the usual row's."""

    #: rows × tables, with a 1 for each move.
    left: sparse.csr_array
    #: The cell that each move takes, and the usual row's cell in each table.
    taken: Ints
    usual: Ints
    n_cells: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.n_cells

    def __matmul__(self, values: Floats) -> Floats:
        entries = self.left.data, self.taken, self.left.indptr
        sums = sparse.csr_array(entries, shape=self.shape) @ values
        usual = values.take(self.usual, axis=0)
        # A stand-in would swallow the other terms, even once it is taken out again. Alone,
        # stand-ins add up exactly.
        if (is_huge := np.abs(usual) > STAND_INS).any():
            huge = np.where(is_huge, usual, 0)
            usual -= huge
            sums += huge.sum(axis=0) - self.left @ huge
        return sums + (np.ones(len(usual)) @ usual - self.left @ usual)


#: Its product with an array of cells × columns sums each row's cells.
OneHot: TypeAlias = sparse.csr_array | Moves


def tally(one_hot: OneHot, labels: Ints, n_labels: int) -> Ints:
    """Return rows × labels: how many of each row's cells have the label."""
    n_rows = one_hot.shape[0]

    def counted(matrix: sparse.csr_array, cells: Ints) -> Ints:
        places = stored_rows(matrix) * n_labels + labels.take(cells)
        return np.bincount(places, minlength=n_rows * n_labels).reshape(n_rows, n_labels)

    if not isinstance(one_hot, Moves):
        return counted(one_hot, one_hot.indices)
    left, taken, usual, _ = one_hot
    moved = counted(left, taken) - counted(left, usual.take(left.indices))
    return moved + np.bincount(labels.take(usual), minlength=n_labels)


class Lookup(ABC):
    #: The number of cells in all tables.
    size: int
    #: 2 × tables: the features that each one reads, or -1.
    reads: Ints

    @abstractmethod
    def of(self, codes: Ints) -> Ints:
        """Return each row's cells, as rows × tables."""

    @abstractmethod
    def _cells_at(self, tables: Ints, first: Ints, second: Ints) -> Ints:
        """Return the cell in each of `tables`, given the codes of the features that it reads."""

    @cached_property
    def _readers(self) -> sparse.csr_array:
        """features × tables. Features after the last one that is read are left out."""
        place, table = np.nonzero(self.reads >= 0)
        shape = self.reads.max(initial=0) + 1, self.reads.shape[1]
        return sparse.csr_array((np.ones(len(table)), (self.reads[place, table], table)), shape)

    def cells_per_row(self, codes: Codes) -> int:
        """Return how many numbers `one_hot` holds for a row, on average."""
        if not isinstance(codes, SparseCodes):
            return self.reads.shape[1]
        read = codes.features[codes.features < len(self._n_readers)]
        return 4 * int(self._n_readers[read].sum()) // max(len(codes), 1)

    @cached_property
    def _n_readers(self) -> Ints:
        return np.bincount(self.reads[self.reads >= 0])

    def one_hot(self, codes: Codes) -> OneHot:
        return self.moves(codes) if isinstance(codes, SparseCodes) else self.ones_at(self.of(codes))

    def ones_at(self, cells: Ints) -> sparse.csr_array:
        starts = np.arange(len(cells) + 1, dtype=np.int32) * cells.shape[1]
        entries = np.ones(cells.size), cells.ravel(), starts
        return sparse.csr_array(entries, shape=(len(cells), self.size))

    def moves(self, codes: SparseCodes) -> Moves:
        left = abs(codes.offsets[:, : self._readers.shape[0]]) @ self._readers
        left.data[:] = 1
        rows, tables = stored_rows(left), left.indices
        first, second = (codes.at(rows, features) for features in self.reads[:, tables].clip(0))
        usual = self.of(codes.usual[None])[0]
        return Moves(left, self._cells_at(tables, first, second), usual, self.size)
