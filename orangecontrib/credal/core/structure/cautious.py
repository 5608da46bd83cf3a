"""The cautious structure rule: keep an arc only if it improves TANC's own answers.

Likelihood rewards any dependence, but each arc also thins the counts, which costs determinacy.
So arcs are judged by leave-one-out u65, which needs no refitting: a row's own count is subtracted.
"""

import numpy as np

from ..common.arrays import TOLERANCE, Floats, Ints, blocks
from ..common.progress import Progress, pulse
from ..common.scores import utility
from ..counting.codes import Codes, SparseCodes, column_of
from ..counting.counts import Sample
from ..counting.slots import FIRST_VALUE
from .constraints import GrowingForest

# The default prior, whatever the learner's: the structure must not change along a sweep of s.
_SMOOTHING, _MASS = 0.05, 0.95
#: How many standard errors an arc must gain, and the whole forest over having no arcs.
_ARC_ERRORS, _FOREST_ERRORS = 1.0, 2.0
#: Counts come from all rows, but at most this many are scored.
_MOST_SCORED = 10_000


def helpful_arcs(sample: Sample, candidates: Ints, required: Ints, progress: Progress) -> Ints:
    """Try the candidate arcs in order beside the `required` parents, and return those that help."""
    trial = _LeaveOneOut(sample, pulse(progress))
    joints = trial.class_terms()
    for feature in range(len(sample.cardinalities)):
        progress(0)
        joints += trial.terms(feature, -1)
    naive, forest, kept = trial.u65(joints), GrowingForest(required), []
    for parent, child in forest.required.tolist():
        progress(0)
        joints += trial.change(child, parent)
    start = current = trial.u65(joints)
    for done, (parent, child) in enumerate(candidates.tolist()):
        progress(done / len(candidates))
        if not forest.can_link(parent, child):
            continue
        if forest.size(parent) < forest.size(child):
            parent, child = child, parent
        # An arc's effect on the joint hardly depends on its direction, which is chosen later.
        linked = joints + trial.change(child, parent)
        scores = trial.u65(linked)
        if trial.exceeds(scores - current, _ARC_ERRORS):
            joints, current = linked, scores
            forest.link(parent, child)
            kept.append((parent, child))
    # Requiring a forest's best arc must not cost it the others, so either baseline will do.
    worthwhile = any(trial.exceeds(current - base, _FOREST_ERRORS) for base in (naive, start))
    return np.array(kept if worthwhile else [], dtype=int).reshape(-1, 2)


class _LeaveOneOut:
    """Scores each row as if it had been left out of training.

    With k the class's rows that match the row at a feature and its parent, and d those that match
    at the parent, the feature's factor has three forms, by where the adversary's mass S is:

        lower = k / (d + S)        plain = k / d        upper = (k + S) / (d + S)

    Leaving the row out subtracts its own weight from k and d, in its own class only. Terms and
    joints are logs, laid out as (lower, plain, upper) × classes × scored rows.
    """

    def __init__(self, sample: Sample, progress: Progress) -> None:
        self._sizes, self._n_classes = sample.cardinalities, sample.n_classes
        self._codes, self._classes, self._weights = _merged_rows(sample, progress)
        self._scored, self._worth = _scored_rows(self._weights)
        self._true_class = self._classes[self._scored]
        self._every = np.arange(len(self._scored))
        #: What a scored row takes with it: one of its repeats, or all of a fractional weight.
        self._own_weight = np.minimum(self._weights[self._scored], 1)

    def class_terms(self) -> Floats:
        """Return log n, log n and log(n + S), where n is the class's count."""
        totals = np.bincount(self._classes, self._weights, self._n_classes)
        n = np.repeat(totals[:, None], len(self._scored), axis=1) + _SMOOTHING / len(totals)
        n[self._true_class, self._every] -= self._own_weight
        return np.log(np.array([n, n, n + _MASS]))

    def terms(self, child: int, parent: int) -> Floats:
        """Return the log factors of a feature under a parent, or under none for -1."""
        cells, k, d = self._table(child, parent)
        cells = cells[self._scored]
        # The cell after the last is that of the rows with a gap. Its factor is 1.
        terms = np.pad(_log_factors(k, d), ((0, 0), (0, 0), (0, 1))).take(cells, axis=2)

        rows = np.flatnonzero(cells < k.shape[1])
        c, cell, own = self._true_class[rows], cells[rows], self._own_weight[rows]
        k_left, d_left = np.maximum(k[c, cell] - own, 1e-12), np.maximum(d[c, cell] - own, 1e-12)
        terms[:, c, rows] = _log_factors(k_left, d_left)
        return terms

    def _table(self, child: int, parent: int) -> tuple[Ints, Floats, Floats]:
        """Return every row's cell (parent's value, own value), and k and d as classes × cells."""
        own, n_values = column_of(self._codes, child), self._sizes[child]
        above = column_of(self._codes, parent) if parent >= 0 else np.zeros_like(own)
        n_cells = n_values * (self._sizes[parent] if parent >= 0 else 1)
        cells = np.where((own >= 0) & (above >= 0), above * np.int32(n_values) + own, n_cells)
        width = n_cells + 1
        counts = np.bincount(self._classes * width + cells, self._weights, self._n_classes * width)
        k = counts.reshape(-1, width)[:, :n_cells] + _SMOOTHING / (self._n_classes * n_cells)
        per_parent_value = k.reshape(self._n_classes, -1, n_values).sum(axis=2)
        return cells, k, np.repeat(per_parent_value, n_values, axis=1)

    def change(self, child: int, parent: int) -> Floats:
        """Return what an arc adds to the joints. Where the parent is missing it adds nothing."""
        change = self.terms(child, parent) - self.terms(child, -1)
        change[..., column_of(self._codes, parent)[self._scored] < 0] = 0
        return change

    def u65(self, joints: Floats) -> Floats:
        """Score each row's set, taken as the classes that the leading one does not dominate.

        Class a dominates b when lower_a > plain_b and plain_a > upper_b.
        """
        lower, plain, upper = joints
        leader = plain.argmax(axis=0), self._every
        kept = (plain >= lower[leader] - TOLERANCE) | (upper >= plain[leader] - TOLERANCE)
        return utility(kept[self._true_class, self._every] / kept.sum(axis=0), 0.65)

    def exceeds(self, gains: Floats, n_errors: float) -> bool:
        """Say whether Σ gain > n_errors · √(Σ gain²), the sum's standard error if it is chance."""
        return bool(gains @ self._worth > n_errors * np.sqrt(gains**2 @ self._worth) + TOLERANCE)


def _merged_rows(sample: Sample, progress: Progress) -> tuple[Codes, Ints, Floats]:
    """Return the distinct rows, with their classes and their total weights.

    They come sorted, which makes the result independent of row order and of repeats. A row's key
    has a digit per feature. Before the keys could overflow, their ranks take their place.
    """
    keys, n_keys = np.zeros(len(sample.classes), dtype=np.int64), 1
    for feature, width in enumerate((sample.cardinalities + FIRST_VALUE).tolist()):
        progress(0)
        if n_keys * width * sample.n_classes >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            n_keys = len(distinct)
        keys, n_keys = keys * width + column_of(sample.codes, feature) % width, n_keys * width
    keys = keys * sample.n_classes + sample.classes
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(inverse, sample.weights).astype(float)
    return _for_columns(sample.codes, first, progress), sample.classes[first], weights


def _for_columns(codes: Codes, rows: Ints, progress: Progress) -> Codes:
    """Return these rows, laid out so that a column is quick to read."""
    if isinstance(codes, SparseCodes):
        return codes[rows]
    columns = np.empty((len(rows), codes.shape[1]), dtype=np.int16, order="F")
    for block in blocks(*columns.shape, progress):
        columns[block] = codes[rows[block]]
    return columns


def _scored_rows(weights: Floats) -> tuple[Ints, Floats]:
    """Return the rows to score, and how many cases each stands for."""
    if len(weights) <= _MOST_SCORED:
        return np.arange(len(weights)), weights
    # Evenly spaced marks along the cumulative weight draw each row in proportion to its weight.
    marks = (np.arange(_MOST_SCORED) + 0.5) * weights.sum() / _MOST_SCORED
    rows, times = np.unique(np.searchsorted(np.cumsum(weights), marks), return_counts=True)
    return rows, np.minimum(times, weights[rows])


def _log_factors(k: Floats, d: Floats) -> Floats:
    return np.log(np.array([k / (d + _MASS), k / d, (k + _MASS) / (d + _MASS)]))
