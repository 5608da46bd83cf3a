"""The cautious structure rule: keep an arc only if it improves TANC's own answers.

Likelihood rewards any dependence, but each arc also thins the counts, which costs determinacy.
So arcs are judged by leave-one-out u65, which needs no refitting: a row's own count is subtracted.
"""

from collections.abc import Callable

import numpy as np

from ..common.arrays import TOLERANCE, Floats, Ints, blocks
from ..common.progress import Progress, pulse
from ..counting.codes import Codes, SparseCodes, column_of
from ..counting.counts import Sample
from ..counting.slots import FIRST_VALUE
from .constraints import GrowingForest
from .standing import Standing, Terms, u65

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
        trial.terms(feature).add_to(joints)
    naive, forest, kept = u65(joints, trial.true_class), GrowingForest(required), []
    for parent, child in forest.required.tolist():
        progress(0)
        trial.change(child, parent).add_to(joints)
    standing = Standing(joints, trial.true_class)
    start = standing.scores
    for done, (parent, child) in enumerate(candidates.tolist()):
        progress(done / len(candidates))
        if not forest.can_link(parent, child):
            continue
        if forest.size(parent) < forest.size(child):
            parent, child = child, parent
        # An arc's effect on the joint hardly depends on its direction, which is chosen later.
        change = trial.change(child, parent)
        if trial.exceeds(standing.scores_after(change) - standing.scores, _ARC_ERRORS):
            standing = Standing(change.add_to(joints), trial.true_class)
            forest.link(parent, child)
            kept.append((parent, child))
    # Requiring a forest's best arc must not cost it the others, so either baseline will do.
    gains = (standing.scores - base for base in (naive, start))
    worthwhile = any(trial.exceeds(gain, _FOREST_ERRORS) for gain in gains)
    return np.array(kept if worthwhile else [], dtype=int).reshape(-1, 2)


class _LeaveOneOut:
    """Gives each row's log factors as if it had been left out of training.

    With k the class's rows that match the row at a feature and its parent, and d those that match
    at the parent, the feature's factor has three forms, by where the adversary's mass S is:

        lower = k / (d + S)        plain = k / d        upper = (k + S) / (d + S)

    Leaving the row out subtracts its own weight from k and d, in its own class only.
    """

    def __init__(self, sample: Sample, progress: Progress) -> None:
        self._sizes, self._n_classes = sample.cardinalities, sample.n_classes
        self._codes, self._classes, self._weights = _merged_rows(sample, progress)
        self._scored, self._worth = _scored_rows(self._weights)
        self.true_class = self._classes[self._scored]
        #: What a scored row takes with it: one of its repeats, or all of a fractional weight.
        self._own_weight = np.minimum(self._weights[self._scored], 1)
        self._light = np.flatnonzero(self._own_weight < 1)
        self._without_parent: dict[int, Floats] = {}

    def class_terms(self) -> Floats:
        """Return log n, log n and log(n + S), where n is the class's count."""
        totals = np.bincount(self._classes, self._weights, self._n_classes)
        n = np.tile(totals, (len(self._scored), 1)) + _SMOOTHING / len(totals)
        n[np.arange(len(n)), self.true_class] -= self._own_weight
        return np.log(np.array([n, n, n + _MASS]))

    def terms(self, feature: int) -> Terms:
        """Return the log factors of a feature with no parent."""
        cells, counts = self._counted(feature, -1)
        self._without_parent[feature] = counts
        return self._by_row(cells, counts, _log_factors)

    def change(self, child: int, parent: int) -> Terms:
        """Return what an arc adds, after the child's `terms`. Under a gap it adds nothing."""
        cells, counts = self._counted(child, parent)
        both = np.array([counts, np.tile(self._without_parent[child], (self._sizes[parent], 1))])
        return self._by_row(cells, both, lambda x: _log_factors(x[0]) - _log_factors(x[1]))

    def _counted(self, child: int, parent: int) -> tuple[Ints, Floats]:
        """Return the scored rows' cells (parent's value, own), and (k, d) × cells × classes."""
        own, n_values = column_of(self._codes, child), self._sizes[child]
        above = column_of(self._codes, parent) if parent >= 0 else np.zeros_like(own)
        n_cells = n_values * (self._sizes[parent] if parent >= 0 else 1)
        cells = above.astype(np.intp) * n_values + own
        cells[(own | above) < 0] = n_cells
        size = n_cells * self._n_classes
        counts = np.bincount(cells * self._n_classes + self._classes, self._weights, size)
        k = counts[:size].reshape(n_cells, -1) + _SMOOTHING / size
        per_parent_value = k.reshape(-1, n_values, self._n_classes).sum(axis=1)
        return cells.take(self._scored), np.array([k, per_parent_value.repeat(n_values, axis=0)])

    def _by_row(self, cells: Ints, counts: Floats, logs: Callable[[Floats], Floats]) -> Terms:
        """Rows that take 1 from their counts share a table. A lighter row has logs of its own."""
        n_cells = counts.shape[-2]
        table, less_one = np.zeros((2, 3, n_cells + 1, self._n_classes))
        table[:, :-1], less_one[:, :-1] = logs(counts), logs(np.maximum(counts - 1, 1e-12))
        own = less_one.reshape(3, -1).take(cells * self._n_classes + self.true_class, axis=1)
        if len(rows := self._light[cells[self._light] < n_cells]):
            left = counts[..., cells[rows], self.true_class[rows]] - self._own_weight[rows]
            own[:, rows] = logs(np.maximum(left, 1e-12))
        return Terms(table, cells, self.true_class, own)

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


def _log_factors(counts: Floats) -> Floats:
    k, d = counts
    return np.log(np.array([k / (d + _MASS), k / d, (k + _MASS) / (d + _MASS)]))
