"""The cautious structure rule: keep an arc only if it improves TANC's own answers.

Likelihood rewards any dependence, but each arc also thins the counts, which costs determinacy.
So arcs are judged by leave-one-out u65, which needs no refitting: a row's own count is subtracted.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..common.arrays import Floats, Ints, Progress, distinct_rows
from ..common.scores import utility
from ..counting.counts import Sample

# The default prior, whatever the learner's: the structure must not change along a sweep of s.
_SMOOTHING, _MASS = 0.05, 0.95
#: How many standard errors an arc must gain, and the whole forest over having no arcs.
_ARC_ERRORS, _FOREST_ERRORS = 1.0, 2.0
#: Counts come from all rows, but at most this many are scored.
_MOST_SCORED = 10_000


def helpful_arcs(sample: Sample, candidates: Ints, progress: Progress) -> Ints:
    """Try the candidate arcs in order, and return those that are kept."""
    trial = _LeaveOneOut(sample)
    joints = trial.class_terms + sum(trial.terms(i, -1) for i in range(len(sample.cardinalities)))
    naive = current = trial.u65(joints)
    trees, kept = DisjointSet(range(len(sample.cardinalities))), []
    for done, (parent, child) in enumerate(candidates.tolist()):
        progress(done / len(candidates))
        if trees.connected(parent, child):
            continue
        if trees.subset_size(parent) < trees.subset_size(child):
            parent, child = child, parent
        # An arc's effect on the joint hardly depends on its direction, which is chosen later.
        linked = joints + trial.change(child, parent)
        scores = trial.u65(linked)
        if trial.exceeds(scores - current, _ARC_ERRORS):
            joints, current = linked, scores
            trees.merge(parent, child)
            kept.append((parent, child))
    worthwhile = trial.exceeds(current - naive, _FOREST_ERRORS)
    return np.array(kept if worthwhile else [], dtype=int).reshape(-1, 2)


class _LeaveOneOut:
    """Log factors of the scored rows, as (lower, plain, upper) × classes × rows."""

    def __init__(self, sample: Sample) -> None:
        # Distinct rows in sorted order make the result independent of row order and of repeats.
        # A byte per cell is enough, as linked features have few values.
        class_bytes = np.column_stack(np.divmod(sample.classes, 256)).astype(np.uint8)
        rows = np.hstack([sample.codes.astype(np.uint8), class_bytes])
        first, inverse = distinct_rows(rows)
        self._weights = np.bincount(inverse, sample.weights).astype(float)
        self._columns = np.ascontiguousarray(sample.codes.astype(np.int16)[first].T)
        self._classes, self._sample = sample.classes[first], sample
        self._scored, self._worth = np.arange(len(first)), self._weights
        if len(first) > _MOST_SCORED:
            marks = (np.arange(_MOST_SCORED) + 0.5) * self._weights.sum() / _MOST_SCORED
            drawn = np.searchsorted(np.cumsum(self._weights), marks)
            self._scored, times = np.unique(drawn, return_counts=True)
            self._worth = np.minimum(times, self._weights[self._scored])
        self._truth = self._classes[self._scored], np.arange(len(self._scored))
        self._own = np.minimum(self._weights[self._scored], 1)

        totals = np.bincount(self._classes, self._weights, sample.n_classes)
        left = np.repeat(totals[:, None], len(self._own), axis=1) + _SMOOTHING / len(totals)
        left[self._truth] -= self._own
        self.class_terms = np.log(np.array([left, left, left + _MASS]))

    def terms(self, child: int, parent: int) -> Floats:
        sizes, n_classes = self._sample.cardinalities, self._sample.n_classes
        own = self._columns[child]
        above = self._columns[parent] if parent >= 0 else np.zeros_like(own)
        shape = (n_classes, sizes[parent] if parent >= 0 else 1, sizes[child])
        size = shape[1] * shape[2]
        # Rows with a gap go to one more cell, whose factor is 1.
        cells = np.where((own >= 0) & (above >= 0), above * np.int32(shape[2]) + own, size)
        counts = np.bincount(
            self._classes * (size + 1) + cells, self._weights, n_classes * (size + 1)
        )
        hits = counts.reshape(n_classes, -1)[:, :size] + _SMOOTHING / (n_classes * size)
        totals = np.repeat(hits.reshape(shape).sum(axis=2), shape[2], axis=1)
        cells = cells[self._scored]
        terms = np.pad(_log_factors(hits, totals), ((0, 0), (0, 0), (0, 1))).take(cells, axis=2)

        rows = np.flatnonzero(cells < size)
        c, own_weight = self._truth[0][rows], self._own[rows]
        left = (np.maximum(t[c, cells[rows]] - own_weight, 1e-12) for t in (hits, totals))
        terms[:, c, rows] = _log_factors(*left)
        return terms

    def change(self, child: int, parent: int) -> Floats:
        """Return what an arc adds to the joints. Where the parent is missing it adds nothing."""
        change = self.terms(child, parent) - self.terms(child, -1)
        change[..., self._columns[parent, self._scored] < 0] = 0
        return change

    def u65(self, joints: Floats) -> Floats:
        """Score each row's set, taken as the classes that the leading one does not dominate."""
        lower, plain, upper = joints
        leader = plain.argmax(axis=0), self._truth[1]
        kept = (plain >= lower[leader] - 1e-9) | (upper >= plain[leader] - 1e-9)
        return utility(kept[self._truth] / kept.sum(axis=0), 0.65)

    def exceeds(self, gains: Floats, n_errors: float) -> bool:
        return bool(gains @ self._worth > n_errors * np.sqrt(gains**2 @ self._worth) + 1e-9)


def _log_factors(hits: Floats, totals: Floats) -> Floats:
    return np.log(
        np.array([hits / (totals + _MASS), hits / totals, (hits + _MASS) / (totals + _MASS)])
    )
