"""Chooses the pairs of binnings that get a table, once without each fold of the rows.

A pair that was chosen with a row in view fits that row too well, even when the row is left out of
its counts. So a row meets only the pairs that were chosen without its fold.
"""

import numpy as np
from scipy import sparse

from ..common import limits
from ..common.arrays import Bools, Floats, Ints
from ..common.progress import Progress
from ..counting.codes import column_of
from ..counting.counts import Sample
from ..counting.slots import FIRST_VALUE
from ..structure.mutual_information import gain_of_counts
from .bins import Binning
from .rows import N_FOLDS, Drawn
from .state import CountTable

_PAIRS_PER_BINNING, _MOST_PAIRS = 5, 800
#: What a pair's gain in log likelihood is charged for each degree of freedom.
_CHARGE = 0.25
#: A feature with more values joins no pair.
_MOST_VALUES = 100
#: The candidates have at most this many bins together, and this many pairs of bins × classes.
_MOST_BINS, _MOST_CELLS = 1200, 15_000_000


def screened(binnings: list[Binning], hits: list[Floats], candidates: list[int]) -> list[int]:
    """Keep as many candidates as can be paired, those that say most about the class first.

    `hits` has each binning's counts, as bins × classes.
    """
    candidates = [b for b in candidates if binnings[b].size <= _MOST_VALUES]
    if not candidates:
        return []
    gains = [_own_gain(hits[b]) for b in candidates]
    ranking = np.array(candidates)[np.argsort(np.negative(gains), kind="stable")]
    room = min(_MOST_BINS, np.sqrt(_MOST_CELLS / hits[0].shape[1]))
    return sorted(ranking[np.cumsum([binnings[b].size for b in ranking]) <= room].tolist())


def _own_gain(hits: Floats) -> float:
    """Return what a binning tells of the class, less what it would gain by chance."""
    return gain_of_counts(hits[None]) - (len(hits) - 1) * (hits.shape[1] - 1) / 2


def choose_pairs(
    drawn: Drawn, binnings: list[Binning], candidates: list[int], progress: Progress
) -> tuple[list[CountTable], Bools]:
    """Return the pair tables, and as tables × folds whether each was chosen without that fold."""
    features = np.array([binnings[b].feature for b in candidates], dtype=np.intp)
    first, second = np.nonzero(np.triu(features[:, None] != features))
    if not len(first):
        return [], np.zeros((0, N_FOLDS), dtype=bool)
    gains = _gains(drawn, [binnings[b] for b in candidates], progress)[:, first, second]
    chosen = np.zeros(gains.shape, dtype=bool)
    most = min(_PAIRS_PER_BINNING * len(candidates), _MOST_PAIRS)
    np.put_along_axis(chosen, np.argsort(-gains, axis=1, kind="stable")[:, :most], True, axis=1)
    chosen &= gains > 0
    kept = np.flatnonzero(chosen.any(axis=0))
    kept = kept[np.argsort(-gains[:, kept].sum(axis=0), kind="stable")]
    kept = kept[_within_limit(drawn.sample, features[first[kept]], features[second[kept]])]
    # The binning with fewer bins is the parent, which keeps the groups large.
    tables = [
        CountTable(*sorted((candidates[i], candidates[j]), key=lambda b: binnings[b].size))
        for i, j in zip(first[kept], second[kept], strict=True)
    ]
    return tables, chosen[:, kept].T


def _within_limit(sample: Sample, first: Ints, second: Ints) -> Bools:
    """Return which pairs, from the first on, have counts that fit in the limit on cells."""
    widths = sample.cardinalities + 2
    cells = np.zeros(len(first))
    new = np.unique(first * len(widths) + second, return_index=True)[1]
    cells[new] = widths[first[new]] * widths[second[new]] * sample.n_classes
    return cells.cumsum() <= limits.MAX_COUNT_CELLS / 4


def _gains(drawn: Drawn, binnings: list[Binning], progress: Progress) -> Floats:
    """Return folds × binnings × binnings: the charged gain of each pair without each fold."""
    sample, sizes = drawn.sample, [binning.size for binning in binnings]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    by_binning = sparse.csr_array(owners == np.arange(len(sizes))[:, None], dtype=np.float32)
    in_bin = np.hstack([b.of(sample.codes)[:, None] == np.arange(b.size) for b in binnings])
    # Large weights would cost float32 its range, and only scale the gain.
    unit = max(float(sample.row_weights.mean()), 1)
    roots = np.sqrt(sample.row_weights / unit).astype(np.float32)
    gains = np.zeros((N_FOLDS, len(sizes), len(sizes)))
    for c in range(sample.n_classes):
        progress(c / sample.n_classes)
        by_fold = np.empty((N_FOLDS, len(owners), len(owners)), dtype=np.float32)
        for fold in range(N_FOLDS):
            rows = (sample.classes == c) & (drawn.folds == fold)
            weighted = in_bin[rows] * roots[rows, None]
            by_fold[fold] = weighted.T @ weighted
        together = by_fold.sum(axis=0)
        for fold in range(N_FOLDS):
            gain, freedom = _dependence(together - by_fold[fold], by_binning)
            gains[fold] += unit * gain.astype(float) - _CHARGE * freedom
    return gains.round(3)


def _dependence(together: Floats, by_binning: sparse.csr_array) -> tuple[Floats, Floats]:
    """Return each pair's rows × mutual information, and its degrees of freedom.

    `together` counts the rows with both of two bins, and `by_binning` adds up a binning's bins.
    """
    margins = (by_binning @ together).T
    cells = by_binning @ (by_binning @ _n_log_n(together)).T
    sides = by_binning @ _n_log_n(margins)
    spare = np.maximum(by_binning @ (margins > 0) - 1, 0)
    return cells - sides - sides.T + _n_log_n(by_binning @ margins), spare * spare.T


def _n_log_n(counts: Floats) -> Floats:
    return counts * np.log(np.maximum(counts, np.float32(1e-30)))


def count_pairs(
    sample: Sample, pairs: list[tuple[int, int]], progress: Progress
) -> dict[tuple[int, int], Floats]:
    """Count every (slot of the first feature, slot of the second, class) of each pair."""
    widths, counts = sample.cardinalities + FIRST_VALUE, {}
    slots = {
        j: (column_of(sample.codes, j) + FIRST_VALUE).astype(np.min_scalar_type(widths[j]))
        for j in set().union(*pairs)
    }
    for done, (first, second) in enumerate(pairs):
        progress(done / len(pairs))
        shape = (int(widths[first]), int(widths[second]), sample.n_classes)
        cells = (slots[first].astype(np.intp) * shape[1] + slots[second]) * shape[2]
        found = np.bincount(cells + sample.classes, sample.weights, int(np.prod(shape)))
        counts[first, second] = found.astype(float).reshape(shape)
    return counts
