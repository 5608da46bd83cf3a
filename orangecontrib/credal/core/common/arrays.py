"""The array types and conventions that the whole core shares."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .progress import Progress, no_progress, part_of

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]


#: The code of a gap that is missing at random. Values are coded from 0 up.
MAR = -1
#: The code of a gap that may hide any value.
NON_MAR = -2

#: A log margin must exceed this to count, so that a tie is never dominance.
TOLERANCE = 1e-9


#: How many numbers a temporary array may hold.
_BLOCK_CELLS = 2_000_000


def blocks(
    n_items: int, cells_each: int, progress: Progress = no_progress, most: int = 4096
) -> Iterator[slice]:
    """Cut `n_items` into slices whose temporary arrays stay small, reporting progress."""
    size = max(1, min(most, _BLOCK_CELLS // max(cells_each, 1)))
    for start in range(0, n_items, size):
        progress(start / n_items)
        yield slice(start, min(start + size, n_items))


def reported_blocks(
    n_items: int, cells_each: int, progress: Progress, most: int = 4096
) -> Iterator[tuple[slice, Progress]]:
    """Yield the slices of `blocks`, each with its own part of the progress."""
    for block in blocks(n_items, cells_each, progress, most):
        yield block, part_of(progress, block.start / n_items, block.stop / n_items)


def distinct_rows(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """Return one index per distinct row, and each row's place among the distinct ones."""
    if rows.shape[1] == 0:
        return np.arange(min(len(rows), 1)), np.zeros(len(rows), dtype=np.intp)
    # Comparing rows as raw bytes is several times faster than np.unique(axis=0).
    as_bytes = np.dtype((np.void, rows.dtype.itemsize * rows.shape[1]))
    keys = np.ascontiguousarray(rows).view(as_bytes).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


def row_sums(terms: Floats) -> Floats:
    """Return sum(axis=1), several times faster for short rows."""
    return np.asarray(np.einsum("ij->i", terms))


def stored_rows(matrix: sparse.csr_array) -> Ints:
    """Return the row of each stored entry, as `matrix.indices` gives its column."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def features_with_gaps(cells: Any) -> Bools:
    """Tell the columns that have a NaN, in an array or a sparse matrix."""
    if not sparse.issparse(cells):
        # This copies nothing, and the least of all cells is much the faster to find.
        if not np.isnan(cells.min(initial=0)):
            return np.zeros(cells.shape[1], dtype=bool)
        return np.asarray(np.isnan(cells.min(axis=0)))
    stored = sparse.csr_array(cells)
    return np.bincount(stored.indices[np.isnan(stored.data)], minlength=cells.shape[1]) > 0


def summing(groups: Ints, n_groups: int, weights: Floats | None = None) -> sparse.csr_array:
    """Return the matrix that adds up items by group, as groups × items."""
    weights = np.ones(len(groups)) if weights is None else weights
    places = groups, np.arange(len(groups))
    return sparse.csr_array((weights, places), shape=(n_groups, len(groups)))
