"""Sums up columns as ranges, deciles and counts. A sparse matrix is never made dense as a whole."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ..common.arrays import Bools, Floats, Ints, blocks, stored_rows
from ..common.round_numbers import magnitude, round_quantiles, rounded

Matrix: TypeAlias = Floats | sparse.csr_array
DECILES = np.arange(1, 10) / 10


class Units(NamedTuple):
    """Per column: the user's number is cell·scale + shift."""

    scale: Floats
    shift: Floats

    def take(self, columns: Ints | list[int]) -> "Units":
        return Units(self.scale[columns], self.shift[columns])


class Bins(NamedTuple):
    """A category has a bin per value, and a number has ten. A column's last bin is for its gaps."""

    #: Each category's number of values, and 0 for a number.
    n_values: Ints
    #: columns × 9 deciles, in the user's units
    cuts: Floats
    units: Units
    #: columns × 9: a number this near a cut equals it, as after a four-byte float.
    slack: Floats | float = 0.0

    @property
    def starts(self) -> Ints:
        """Where each column's bins start among all bins, and where the last column's end."""
        sizes = np.where(self.n_values > 0, self.n_values, len(DECILES) + 1) + 1
        return np.append(0, sizes.cumsum())

    @property
    def edges(self) -> Floats:
        """A bin includes its lower edge. A value that spans two deciles gets a bin of its own."""
        is_repeat = np.diff(self.cuts, axis=1, prepend=np.nan) == 0
        return np.where(
            is_repeat, np.nextafter(self.cuts + self.slack, np.inf), self.cuts - self.slack
        )

    def tally(self, X: Matrix, weights: Floats) -> Floats:
        starts, edges = self.starts, np.ascontiguousarray(self.edges.T)
        counts = np.zeros(starts[-1])
        for columns, cells, cell_weights in weighted_cells(X, weights):
            bins = cells
            if not self.n_values.all():
                values = cells * self.units.scale[columns] + self.units.shift[columns]
                deciles = sum((values >= edge[columns]).view(np.int8) for edge in edges)
                bins = np.where(self.n_values[columns] > 0, cells, deciles)
            gaps = starts[columns + 1] - 1
            bins = np.where(np.isnan(cells), gaps, starts[columns] + bins).astype(np.intp)
            every = np.broadcast_to(cell_weights, bins.shape)
            counts += np.bincount(bins.ravel(), every.ravel(), len(counts))
        return counts


def slack_of(cuts: Floats) -> Floats:
    """Return the error of a four-byte float at each cut, or less where the cuts are that near."""
    gaps = np.diff(cuts, axis=1)
    nearest = np.where(gaps > 0, gaps, np.inf).min(axis=1, keepdims=True)
    return np.nan_to_num(np.minimum(np.abs(cuts) * 2.0**-23, nearest / 1000))


def weighted_cells(X: Matrix, weights: Floats) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Yield columns, cells and weights, which broadcast. A sparse column's zeros are one cell."""
    every = np.arange(X.shape[1])
    if not isinstance(X, sparse.csr_array):
        yield from ((every, X[block], weights[block, None]) for block in blocks(*X.shape))
        return
    stored = weights[stored_rows(X)]
    yield X.indices, X.data, stored
    yield every, np.zeros(len(every)), weights.sum() - np.bincount(X.indices, stored, len(every))


def rounded_range(X: Matrix, units: Units) -> tuple[Floats, Floats]:
    """Return each column's finite range, rounded outward to two digits of its width; or NaN.

    >>> rounded_range(np.array([[126.0], [564.0]]), Units(np.ones(1), np.zeros(1)))
    (array([120.]), array([570.]))
    """
    ends = np.array(_finite_range(X)) * units.scale + units.shift
    low, high = np.sort(ends, axis=0)
    return rounded_outward(low, high, high - low)


def rounded_outward(low: Floats, high: Floats, width: Floats) -> tuple[Floats, Floats]:
    digits = 1 - magnitude(np.where(width > 0, width, np.abs(high)))
    return rounded(low, digits, np.floor, 1e-6), rounded(high, digits, np.ceil, -1e-6)


def _finite_range(X: Matrix) -> tuple[Floats, Floats]:
    low, high = np.full((2, X.shape[1]), np.nan)
    if isinstance(X, sparse.csr_array):
        has_zeros = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
        low[has_zeros] = high[has_zeros] = 0
        cells = np.where(np.isinf(X.data), np.nan, X.data)
        np.fmin.at(low, X.indices, cells)
        np.fmax.at(high, X.indices, cells)
        return low, high
    for block in blocks(*X.shape):
        cells = np.where(np.isinf(X[block]), np.nan, X[block])
        low, high = np.fmin(low, np.fmin.reduce(cells)), np.fmax(high, np.fmax.reduce(cells))
    return low, high


def quantiles(X: Matrix, shares: Floats) -> Floats:
    """Return columns × shares, over each column's finite cells. Each is one of those cells."""
    found, columns = np.zeros((X.shape[1], len(shares))), np.arange(X.shape[1])
    if isinstance(X, sparse.csr_array):  # the other columns are 0 at every share
        fewest = min(shares.min(), 1 - shares.max()) * X.shape[0]
        columns, X = np.flatnonzero(np.bincount(X.indices) >= fewest), X.tocsc()
    for block in blocks(len(columns), X.shape[0]):
        part: Any = X[:, columns[block]]
        cells = np.ascontiguousarray((part.toarray() if sparse.issparse(part) else part).T)
        cells = np.sort(np.where(is_finite := np.isfinite(cells), cells, np.nan), axis=1)
        places = (is_finite.sum(axis=1)[:, None] * shares).astype(np.intp)
        found[columns[block]] = np.take_along_axis(cells, places.clip(0, X.shape[0] - 1), axis=1)
    return found


def rounded_deciles(X: Matrix, units: Units) -> Floats:
    """Return columns × 9 round numbers near the deciles, which are some rows' own."""
    cuts = quantiles(X, DECILES) * units.scale[:, None] + units.shift[:, None]
    return round_quantiles(np.sort(cuts, axis=1))


def outside(X: Matrix, least: Floats, most: Floats) -> tuple[Bools, Ints]:
    """Return the rows with a cell beyond its column's ends, and each column's count of those."""
    rows, by_column = np.zeros(X.shape[0], dtype=bool), np.zeros(X.shape[1], dtype=np.intp)
    if isinstance(X, sparse.csr_array):
        is_far = (X.data < least[X.indices]) | (X.data > most[X.indices])
        zero_is_far = (least > 0) | (most < 0)
        # Start from a row of zeros, and correct for each stored cell.
        change = is_far.astype(np.intp) - zero_is_far[X.indices]
        rows = np.bincount(stored_rows(X), change, len(rows)) + zero_is_far.sum() > 0
        counts = np.bincount(X.indices, change, X.shape[1]) + zero_is_far * len(rows)
        return rows, counts.astype(np.intp)
    for block in blocks(*X.shape):
        is_far = (X[block] < least) | (X[block] > most)
        if is_far.any():
            rows[block], by_column = is_far.any(axis=1), by_column + is_far.sum(axis=0)
    return rows, by_column


def blank_rows(X: Matrix, columns: Ints) -> Bools:
    """Return the rows that have a gap in all of these columns, of which there is at least one."""
    if isinstance(X, sparse.csr_array):
        is_gap = np.isnan(X.data)
        is_gap[is_gap] = np.isin(X.indices[is_gap], columns)
        return np.asarray(np.bincount(stored_rows(X)[is_gap], None, X.shape[0]) == len(columns))
    is_blank = np.isnan(X[:, columns[0]])
    rows = np.flatnonzero(is_blank)
    for block in blocks(len(rows), len(columns)):
        is_blank[rows[block]] = np.isnan(X[np.ix_(rows[block], columns)]).all(axis=1)
    return is_blank
