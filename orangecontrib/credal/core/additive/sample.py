"""The training rows as the fit takes them: each distinct row once, with its weight as evidence.

Equal rows are taken for copies if the counts of ten or more distinct rows have a common factor, or
if independent features would give fewer than 0.001 such rows and no other class has the same
features. The weights are then scaled to add up to about Kish's effective sample size, (Σw)² / Σw².
A warning tells if that leaves under ten rows' worth of more than a hundred.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints, blocks, stored_rows
from ..common.progress import Progress
from ..common.repeats import are_counts, members, without_common_factor
from .layout import Cells

#: A sparse table is made dense if it has no more cells than this.
_FEW_CELLS = 100_000
#: Up to this many cells, a column is sorted only once.
_KEPT_CELLS = 25_000_000
#: Beyond this many distinct rows, the fit saves on passes over them.
_MANY_ROWS = 10_000
#: Larger weights are whole only because floats have no more digits.
_MOST_COUNT = 2.0**53
#: No table counts as more rows than this, as rounding would then outweigh the penalties.
_MOST_ROWS = 1e9
#: Equal rows are copies if fewer than this many such rows are expected by chance.
_TOO_UNLIKELY = 0.001


class DistinctValues(NamedTuple):
    """One feature, by its distinct values."""

    #: Rising, with no gap among them.
    values: Floats
    #: Each stored cell's place among `values`. A gap comes after the last.
    codes: Ints
    #: For a sparse column, the rows of the stored cells. The others are 0.
    rows: Ints | None = None

    def sums(self, by_row: Floats, total: float) -> Floats:
        """Add up by value, with the gaps last. `total` is the sum over all rows."""
        if self.rows is None:
            return np.bincount(self.codes, by_row, len(self.values) + 1).astype(float)
        sums = np.bincount(self.codes, by_row[self.rows], len(self.values) + 1).astype(float)
        if len(self.rows) < len(by_row):
            sums[np.searchsorted(self.values, 0)] += total - sums.sum()
        return sums

    def joined(self, starts: Ints, alone: Ints) -> tuple[Ints, "DistinctValues"]:
        """Join the values from each start to the next, but for those that stay `alone`, and 0.

        Return the place of each stretch's first value, and the column with those for all.
        """
        alone = np.append(alone, np.searchsorted(self.values, 0))
        n_values = len(self.values)
        ends = np.unique(np.r_[0, starts, alone, alone + 1, n_values].clip(0, n_values))
        of_values = np.repeat(np.arange(len(ends), dtype=np.int32), np.append(np.diff(ends), 1))
        codes = of_values[self.codes].astype(np.intp)
        return ends[:-1], DistinctValues(self.values[ends[:-1]], codes, self.rows)

    def of_rows(self, n_rows: int) -> Ints:
        """Return every row's place among `values`, also in a sparse column."""
        if self.rows is None:
            return self.codes
        codes = np.full(n_rows, np.searchsorted(self.values, 0))
        codes[self.rows] = self.codes
        return codes


class TrainingSample:
    """`features` are the columns of `cells` to use, and `n_values` is 0 for each number.

    Rows get an order that depends only on what they hold, so their given order changes nothing,
    and a whole weight is the same as repeating the row. `groups` numbers each row's group.
    """

    def __init__(
        self,
        cells: Cells,
        features: Ints,
        n_values: Ints,
        classes: Ints,
        weights: Floats,
        progress: Progress,
        groups: Ints | None = None,
    ) -> None:
        if sparse.issparse(cells):
            cells = sparse.csr_array(cells, dtype=float, copy=True)
            cells.sum_duplicates()
            cells.eliminate_zeros()
            cells = cells.toarray() if cells.shape[0] * cells.shape[1] <= _FEW_CELLS else cells
        self.cells, self.features, self.n_values = cells, features, n_values
        self.n_classes = int(classes.max()) + 1
        keys = _fingerprints(cells, features, classes)
        distinct, self.rows, twin = np.unique(keys, return_index=True, return_inverse=True)
        self.classes = classes[self.rows]
        self._feature_keys = distinct - _class_keys(self.classes)
        self._columns: dict[int, DistinctValues] = {}

        is_count = are_counts(weights) and bool(weights.max() < _MOST_COUNT)
        weights = weights if is_count else weights / weights.max()
        merged = np.bincount(twin, weights).astype(float)
        #: How many independent rows each distinct row stands for.
        self.counts: Floats
        if is_count:
            repeats = without_common_factor(merged, self.classes)
            self.counts = np.where(self._are_copies(repeats, progress), 1.0, repeats)
        else:
            self.counts = merged**2 / np.bincount(twin, weights**2)
        self.weights = merged / self._weight_of_one(merged, is_count)
        self.weights *= min(1, _MOST_ROWS / self.weights.sum())
        self.total = float(self.weights.sum())
        #: Groups × distinct rows: the share of each row's weight that the group has.
        self.groups: sparse.csr_array | None = None
        if groups is not None:
            places = np.unique(groups, return_inverse=True)[1], twin
            self.groups = sparse.csr_array((weights / merged[twin], places))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_long(self) -> bool:
        return len(self) > _MANY_ROWS

    def blocks(self, cells_each: int) -> Iterator[tuple[slice, Cells]]:
        for block in blocks(len(self), max(cells_each, self._cells_per_row), most=16_384):
            yield block, self.cells[self.rows[block]]

    @property
    def _cells_per_row(self) -> int:
        return 1 if sparse.issparse(self.cells) else int(self.cells.shape[1])

    def numbers(self, feature: int) -> Floats:
        """Return each row's cell."""
        if sparse.issparse(self.cells):
            return np.asarray(self._by_column[:, [feature]].toarray()[:, 0])
        return np.asarray(self.cells[:, feature].take(self.rows), dtype=float)

    def column(self, feature: int) -> DistinctValues:
        if feature in self._columns:
            return self._columns[feature]
        if sparse.issparse(self.cells):
            stored = self._by_column
            part = slice(stored.indptr[feature], stored.indptr[feature + 1])
            rows, numbers = stored.indices[part], stored.data[part]
            values = np.unique(np.append(numbers, [0] * (len(rows) < len(self))))
            codes = np.searchsorted(values, numbers)
        else:
            rows = None
            values, codes = np.unique(self.numbers(feature), return_inverse=True)
        column = DistinctValues(values[~np.isnan(values)], codes, rows)
        if self.cells.size > _KEPT_CELLS:  # a column is mostly asked for twice in a row
            self._columns.clear()
        self._columns[feature] = column
        return column

    def forget_columns(self) -> None:
        """Make room for a larger design."""
        self._columns.clear()

    def cases(self, feature: int) -> Floats:
        """Return how many groups, or else independent rows, have each of the column's values."""
        if self.groups is not None:
            return np.diff(self.rows_by_group(feature).indptr).astype(float)
        return self.column(feature).sums(self.counts, float(self.counts.sum()))[:-1]

    def rows_by_group(self, feature: int) -> sparse.csc_array:
        """Return groups × the column's values: how many rows the group has with the value."""
        assert self.groups is not None
        column = self.column(feature)
        codes = column.of_rows(len(self))
        shares, shape = self.groups.tocoo(), (self.groups.shape[0], len(column.values) + 1)
        rows = shares.data * self.counts[shares.col]
        return sparse.csc_array((rows, (shares.row, codes[shares.col])), shape)[:, :-1]

    @cached_property
    def _by_column(self) -> sparse.csc_array:
        return sparse.csc_array(self.cells[self.rows])

    def _are_copies(self, merged: Floats, progress: Progress) -> np.ndarray:
        """Tell which rows are too unlikely to have come twice.

        Chance gives  distinct rows × Π their values' shares  of them, however often all are copied.
        Rows that are equal in features but differ in class are cases of which nothing is known.
        """
        if merged.max() <= 1:
            return np.zeros(len(self), dtype=bool)
        total = float(merged.sum())
        logs, of_zeros = (
            np.log(np.bincount(self.classes, merged) * len(self) / total)[self.classes],
            0.0,
        )
        for done, feature in enumerate(self.features.tolist()):
            progress(done / len(self.features))
            column = self.column(feature)
            shares = np.log(np.maximum(column.sums(merged, total), 1) / total)
            if column.rows is None or len(column.rows) == len(self):
                logs += shares[column.codes]
            else:
                of_zeros += (zero := shares[np.searchsorted(column.values, 0)])
                logs[column.rows] += shares[column.codes] - zero
        _, alike, n_classes = np.unique(self._feature_keys, return_inverse=True, return_counts=True)
        return np.asarray((logs + of_zeros < np.log(_TOO_UNLIKELY)) & (n_classes[alike] == 1))

    def _weight_of_one(self, merged: Floats, is_count: bool) -> float:
        """Return the weight that counts as one row, so that heavy rows add no evidence.

        It is Σw² / Σw, as in Kish's effective sample size. Among counts it is each class's
        median instead, so that a few rows which are mistaken for copies change nothing.
        """
        each = merged / self.counts
        if is_count and each.max() > 1:
            for own in members(self.classes):
                each[own] = np.quantile(each[own], 0.5, weights=merged[own], method="inverted_cdf")
        return float(merged @ each / merged.sum())


def _fingerprints(cells: Cells, features: Ints, classes: Ints) -> np.ndarray:
    """Return 64 bits per row, whatever the storage and the places of the features' columns."""
    salts = np.zeros(cells.shape[1], dtype=np.uint64)
    salts[features] = _scrambled(np.arange(1.0, len(features) + 1)) | np.uint64(1)
    keys = _class_keys(classes)
    if sparse.issparse(cells):
        np.add.at(keys, stored_rows(cells), _scrambled(cells.data, salts[cells.indices]))
        return keys
    for block in blocks(*cells.shape):
        keys[block] += _scrambled(cells[block], salts).sum(axis=1, dtype=np.uint64)
    return keys


def _class_keys(classes: Ints) -> np.ndarray:
    return _scrambled(classes + 0.123)


def _scrambled(numbers: Floats, salts: np.ndarray | int = 1) -> np.ndarray:
    """Mix each number's bits by shifts and odd factors. A zero, or a salt of 0, gives 0."""
    bits = np.where(np.isnan(numbers), np.nan, numbers + 0.0).astype(float).view(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, salts, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.asarray(factor, dtype=np.uint64)
    return bits ^ (bits >> np.uint64(31))
