"""The gain of every possible arc, from one matrix product per class."""

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints, blocks, summing
from ..common.progress import Progress, nth_part
from ..counting.codes import Codes
from ..counting.counts import Sample

#: Values per side of one tile of pair counts.
_TILE = 1024


def arc_gains(sample: Sample, progress: Progress) -> Floats:
    """Return N·I(F_i; F_j | C) in nats for all i and j, over the rows in which both are known."""
    n_features = len(sample.cardinalities)
    gain = np.zeros((n_features, n_features))
    ends = np.cumsum(sample.cardinalities)
    groups = np.split(np.arange(n_features), np.flatnonzero(np.diff(ends // _TILE)) + 1)
    spans = [slice(group[0], group[-1] + 1) for group in groups if len(group)]
    tiles = [(first, second) for i, first in enumerate(spans) for second in spans[i:]]
    by_class = []
    for c in np.unique(sample.classes):
        progress(0)
        by_class.append(sample.rows(sample.classes == c))
    for done, (first, second) in enumerate(tiles):
        report, sizes = nth_part(progress, done, len(tiles)), sample.cardinalities
        by_row, by_column = _by_feature(sizes[first]), _by_feature(sizes[second]).T
        for index, rows in enumerate(by_class):
            counts = _pair_counts(rows, first, second, nth_part(report, index, len(by_class)))
            gain[first, second] += _information(counts, by_row, by_column)
        tile = gain[first, second].clip(0)
        if first == second:
            tile = np.triu(tile, 1) + np.triu(tile, 1).T
        gain[first, second], gain[second, first] = tile, tile.T
    return gain


def _pair_counts(rows: Sample, first: slice, second: slice, progress: Progress) -> Floats:
    sizes = rows.cardinalities[first], rows.cardinalities[second]
    counts = np.zeros((sizes[0].sum(), sizes[1].sum()))
    for block in blocks(len(rows.classes), sum(counts.shape), progress):
        left = _indicators(rows.codes[block, first], sizes[0])
        right = left if first == second else _indicators(rows.codes[block, second], sizes[1])
        # Single precision is exact for a block's whole counts, and twice as fast.
        counts += (left if rows.weights is None else left * rows.weights[block, None]).T @ right
    return counts


def _indicators(codes: Codes, sizes: Ints) -> Floats:
    wanted = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    spread = np.repeat(np.asarray(codes).astype(np.int16), sizes, axis=1)
    return (spread == wanted.astype(np.int16)).astype(np.float32)


def _information(counts: Floats, by_row: sparse.csr_array, by_column: sparse.csc_array) -> Floats:
    """Return Σ n·log n over cells, less the same over both margins, plus that of the total."""
    left, right = counts @ by_column, by_row @ counts
    cells_less_right = (by_row @ _n_log_n(counts) - _n_log_n(right)) @ by_column
    return cells_less_right - by_row @ _n_log_n(left) + _n_log_n(by_row @ left)


def _n_log_n(counts: Floats) -> Floats:
    """As scipy's xlogy, in a third of its time."""
    terms = counts + (counts == 0)
    return np.multiply(counts, np.log(terms, out=terms), out=terms)


def _by_feature(sizes: Ints) -> sparse.csr_array:
    """Return the matrix that adds up each feature's values."""
    return summing(np.repeat(np.arange(len(sizes)), sizes), len(sizes))


def gain_of_counts(counts: Floats) -> float:
    """Return one arc's gain from its counts, as classes × parent's values × own values."""
    margins = (counts, counts.sum(axis=1), counts.sum(axis=2), counts.sum(axis=(1, 2)))
    cells, own, parents, classes = (_n_log_n(margin).sum() for margin in margins)
    return max(0.0, float(cells - own - parents + classes))
