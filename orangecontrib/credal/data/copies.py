"""Finds rows that are equal in features and class, where that is too unlikely for chance.

Equal rows are not taken for copies if the number of rows times the product of each value's share is
at least 0.001. That product assumes independent features, so they are not taken for copies either
if, in two columns or more, some other row differs from them in that one cell alone.

Rows that are equal in features but differ in class, such as those with -9 in every column, are no
copies.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import Table
from scipy import sparse

from ..core.common.arrays import Floats, Ints, blocks
from .labels import joined
from .targets import class_column

#: Equal rows are copies if fewer than this many such rows are to be expected by chance.
_BY_CHANCE = 0.001
#: That count takes the columns as independent. Where they are not, common rows are equal by chance
#: far more often. Such a row shows by near twins, which differ in one cell, in this many columns.
_NEAR_TWINS = 2
#: So many cells stay in the processor's cache while they are hashed.
_CACHED_CELLS = 30_000

_Hashes: TypeAlias = NDArray[np.uint64]
#: The rows in which a column is not 0, and those cells' hashes.
_Column: TypeAlias = tuple[Ints, _Hashes]


def copy_labels(data: Table) -> Ints:
    """Return a label per row, numbered by first rows. Copies share it, by their ids or cells."""
    return joined([pd.factorize(data.ids)[0], _equal_rows(data)])


def _equal_rows(data: Table) -> Ints:
    """Return a label per row, which copies share. Rows that are equal by chance do not."""
    X = _by_column(data.X)
    classes = class_column(data) if data.domain.class_var else np.zeros(len(data))
    feature_hashes = row_hashes(X)
    hashes = feature_hashes + _hashes(classes) * _multipliers(X.shape[1] + 1)[-1]
    labels = pd.factorize(hashes)[0]
    is_copy = np.bincount(labels)[labels] > 1
    if is_copy.any():
        # Equal rows that differ in class are cases of which nothing is known, and so are the rest.
        alike = pd.factorize(feature_hashes)[0]
        is_copy &= np.bincount(alike)[alike] == np.bincount(labels)[labels]
    if is_copy.any():
        is_copy &= _log_expected(_columns(X, classes), len(labels)) < np.log(_BY_CHANCE)
    if is_copy.any():
        is_copy &= _near_twins(_columns(X, classes), hashes) < _NEAR_TWINS
    return np.where(is_copy, labels, len(labels) + np.arange(len(labels)))


def _by_column(X: Any) -> Any:
    if sparse.issparse(X):
        X = sparse.csc_array(X, dtype=float, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def _columns(X: Any, classes: Floats) -> Iterator[_Column]:
    multipliers = _multipliers(X.shape[1] + 1)
    for j, multiplier in enumerate(multipliers):
        if j < X.shape[1] and sparse.issparse(X):
            cells = slice(X.indptr[j], X.indptr[j + 1])
            rows, values = X.indices[cells], X.data[cells]
        else:
            column = np.ascontiguousarray(X[:, j]) if j < X.shape[1] else classes
            values = column[rows := np.flatnonzero(column)]
        if len(rows):
            yield rows, _hashes(values) * multiplier


def _hashes(values: Floats) -> _Hashes:
    """A zero, of either sign, has the hash 0. A gap has one hash, whatever its bit pattern."""
    plain = values + 0.0
    plain[np.isnan(plain)] = np.nan
    # This is pandas's `hash_array`, which is SplitMix64's last step, without its copies.
    bits = plain.view(f"u{plain.itemsize}").astype(np.uint64, copy=False)
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


@lru_cache(maxsize=8)
def _multipliers(n_columns: int) -> _Hashes:
    """Saved profiles rest on the hashes, so these come from no random generator that may change."""
    return pd.util.hash_array(np.arange(1, n_columns + 1)) | np.uint64(1)


def row_hashes(X: Any) -> _Hashes:
    """A row's hash is the sum of its cells', so one cell can be taken out of it again."""
    multipliers, hashes = _multipliers(X.shape[1]), np.zeros(X.shape[0], dtype=np.uint64)
    if sparse.issparse(X):
        stored = X.tocoo()
        np.add.at(hashes, stored.row, _hashes(stored.data) * multipliers[stored.col])
    else:
        for block in blocks(len(X), X.shape[1], most=_CACHED_CELLS // max(X.shape[1], 1)):
            hashes[block] = np.einsum("ij,j->i", _hashes(X[block]), multipliers)
    return hashes


def _log_expected(columns: Iterable[_Column], n_rows: int) -> Floats:
    """Return log(rows × the product of each value's share): how many such rows chance gives."""
    logs, of_zeros = np.zeros(n_rows), np.log(n_rows)
    for rows, cells in columns:
        codes, of_zero = pd.factorize(cells)[0], np.log(max(n_rows - len(rows), 1) / n_rows)
        logs[rows] += np.log(np.bincount(codes) / n_rows)[codes] - of_zero
        of_zeros += of_zero
    return logs + of_zeros


def _near_twins(columns: Iterable[_Column], hashes: _Hashes) -> Ints:
    """Return, for each row, in how many columns another row differs there and only there."""
    labels, distinct = pd.factorize(hashes)
    index, found = pd.Index(distinct), np.zeros(len(distinct), dtype=int)
    is_first = np.diff(np.maximum.accumulate(labels), prepend=-1) > 0
    for rows, cells in columns:
        rows, cells = rows[is_first[rows]], cells[is_first[rows]]
        # Near twins have the same hash without this cell. One of them may have a zero here.
        family, rests = pd.factorize(hashes[rows] - cells)
        with_zero = index.get_indexer(rests)
        found[labels[rows]] += (np.bincount(family) + (with_zero >= 0) > 1)[family]
        found[with_zero[with_zero >= 0]] += 1
    return found[labels]
