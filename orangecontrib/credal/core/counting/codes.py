"""Coded rows: a plain array of rows × features or, for a sparse table, `SparseCodes`.

The functions here take both. Work that needs every cell calls `np.asarray` on a block of rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from ..common.arrays import MAR, NON_MAR, Bools, Ints, distinct_rows, reported_blocks, stored_rows
from ..common.progress import Progress


@dataclass(frozen=True, eq=False)
class SparseCodes:
    """Each row as its few differences from one usual row.

    >>> cells = sparse.csr_array([[0, 2], [-1, 0], [0, 0]])
    >>> np.asarray(SparseCodes.of(np.array([1, 0]), cells)[1:]).tolist()
    [[-1, 0], [1, 0]]
    """

    usual: Ints
    #: rows × features: the code less the feature's usual one. No 0 is stored.
    offsets: sparse.csr_array

    @classmethod
    def of(cls, usual: Ints, cells: sparse.csr_array) -> Self:
        """The stored entries of `cells` are codes, so there a stored 0 is the code 0."""
        entries = (cells.data - usual[cells.indices]).astype(np.int32), cells.indices, cells.indptr
        offsets = sparse.csr_array(entries, shape=cells.shape, copy=True)
        offsets.eliminate_zeros()
        return cls(usual.astype(np.int32), offsets)

    @property
    def shape(self) -> tuple[int, int]:
        return self.offsets.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, chosen: Any) -> Self:
        """Take some rows, or rows and features, as from an array."""
        rows, features = chosen if isinstance(chosen, tuple) else (chosen, None)
        if features is None:
            return type(self)(self.usual, self.offsets[rows])
        return type(self)(self.usual[features], self.offsets[rows][:, features])

    def __array__(self, *_args: Any, **_kwargs: Any) -> Ints:
        codes = self.offsets.toarray()
        codes += self.usual
        return codes

    @property
    def rows(self) -> Ints:
        """The row of each stored cell. `features` and `stored` give its feature and its code."""
        return stored_rows(self.offsets)

    @property
    def features(self) -> Ints:
        return self.offsets.indices

    @property
    def stored(self) -> Ints:
        return self.usual[self.features] + self.offsets.data

    def at(self, rows: Ints, features: Ints) -> Ints:
        """Return the code of each (row, feature)."""
        offsets = self.offsets[rows, features] if len(rows) else 0
        return self.usual[features] + offsets

    @cached_property
    def _by_column(self) -> sparse.csc_array:
        return self.offsets.tocsc()

    def column(self, feature: int) -> Ints:
        # Slicing through scipy would build and check a matrix for each column.
        cells, column = self._by_column, np.full(len(self), self.usual[feature])
        own = slice(cells.indptr[feature], cells.indptr[feature + 1])
        column[cells.indices[own]] += cells.data[own]
        return column


Codes: TypeAlias = Ints | SparseCodes
SomeCodes = TypeVar("SomeCodes", bound=Codes)


def from_columns(columns: Callable[[int], Ints], n_rows: int, n_features: int) -> SparseCodes:
    """Take one column at a time, and keep only the cells that lack its commonest code."""
    usual, rows, offsets = np.empty(n_features, dtype=np.int32), [], []
    for feature in range(n_features):
        column = columns(feature)
        usual[feature] = np.bincount(column - column.min()).argmax() + column.min()
        rows.append(np.flatnonzero(column != usual[feature]))
        offsets.append((column[rows[-1]] - usual[feature]).astype(np.int32))
    entries = np.concatenate(offsets), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return SparseCodes(usual, sparse.csc_array(entries, shape=(n_rows, n_features)).tocsr())


def variants(codes: Ints, rows: Ints, features: Ints) -> SparseCodes:
    """Return copies of the first row, each with one feature's code taken from one of the rows."""
    entries = codes[rows, features], features, np.arange(len(rows) + 1)
    return SparseCodes.of(codes[0], sparse.csr_array(entries, (len(rows), codes.shape[1])))


def column_of(codes: Codes, feature: int) -> Ints:
    return codes.column(feature) if isinstance(codes, SparseCodes) else codes[:, feature]


def recoded(codes: SomeCodes, change: Callable[[Ints, Ints], Ints]) -> SomeCodes:
    """Return new codes. `change(cells, features)` is given the feature of each cell."""
    every = np.arange(codes.shape[1])
    if not isinstance(codes, SparseCodes):
        return change(codes, every)  # type: ignore[return-value]
    entries = change(codes.stored, codes.features), codes.features, codes.offsets.indptr
    return codes.of(change(codes.usual, every), sparse.csr_array(entries, shape=codes.shape))


def as_mar(codes: SomeCodes) -> SomeCodes:
    """Return the codes with every gap as MAR."""
    return recoded(codes, lambda cells, _: np.maximum(cells, MAR))


def with_non_mar(codes: Codes, chosen: Bools) -> Codes:
    """Make the gaps of the chosen features nonMAR. Plain codes are changed in place."""
    if not chosen.any():
        return codes
    if isinstance(codes, SparseCodes):
        return recoded(codes, lambda cells, j: np.where((cells == MAR) & chosen[j], NON_MAR, cells))
    codes[(codes == MAR) & chosen] = NON_MAR
    return codes


def rows_with(codes: Codes, code: int, among: Bools | None = None) -> Bools:
    """Return the rows that hold this code in any feature, or in one `among` those given."""
    if not isinstance(codes, SparseCodes):
        return np.asarray(((codes if among is None else codes[:, among]) == code).any(axis=1))
    among = np.ones(codes.shape[1], dtype=bool) if among is None else among
    is_usual = (codes.usual == code) & among
    gained = 1 * ((codes.stored == code) & among[codes.features]) - is_usual[codes.features]
    return np.asarray(np.bincount(codes.rows, gained, len(codes)) + is_usual.sum() > 0)


def features_with(codes: Codes, code: int) -> Bools:
    """Return the features that hold this code in any row."""
    if not isinstance(codes, SparseCodes):
        return np.asarray((codes == code).any(axis=0))
    n_features = codes.shape[1]
    has_usual = np.bincount(codes.features, minlength=n_features) < len(codes)
    is_stored = np.bincount(codes.features, codes.stored == code, n_features) > 0
    return np.asarray(is_stored | (has_usual & (codes.usual == code)))


def gaps_of(codes: Codes) -> tuple[Ints, Ints]:
    """Return the row and the feature of every gap, row after row."""
    gappy = np.flatnonzero(features_with(as_mar(codes), MAR))
    rows, places = np.nonzero(np.asarray(codes[:, gappy]) < 0)
    return rows, gappy[places]


def distinct_blocks(
    codes: Codes, rows: Ints, twin: Ints, cells_each: int, progress: Progress, most: int = 4096
) -> Iterator[tuple[Ints, Progress]]:
    """Yield the distinct `rows` in `reported_blocks`. `twin` is told which row stands for each.

    Equal rows are sought a stretch at a time, since one sort of them all could not be cancelled.
    """
    for stretch, report in reported_blocks(len(rows), codes.shape[1] // 2, progress, 131_072):
        first, inverse = distinct_rows(np.asarray(codes[rows[stretch]]))
        distinct = rows[stretch][first]
        twin[rows[stretch]] = distinct[inverse]
        for block, block_report in reported_blocks(len(distinct), cells_each, report, most):
            yield distinct[block], block_report
