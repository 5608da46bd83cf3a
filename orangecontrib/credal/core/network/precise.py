"""A family's precise counterpart, which takes every gap as MAR."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from ..common.arrays import Floats, Ints, blocks
from ..common.logs import log_lower, softmax
from ..common.progress import Progress, no_progress, pulse
from ..counting.codes import Codes, as_mar
from ..counting.counts import Counts
from ..counting.slots import MAR_SLOT, VALUES
from .factors import LOWER, lookup_table, mar_factors
from .forest import Forest
from .tree_pass import Side, least


class Precise(ABC):
    @abstractmethod
    def log_joint(self, codes: Codes, progress: Progress = no_progress) -> Floats:
        """Return log P(class, row) as rows × classes, up to a constant."""

    @abstractmethod
    def value_weights(self, codes: Ints, a: Ints, b: Ints) -> Floats:
        """Return rows × features: what each value adds to the log odds of the row's a to its b."""

    def probabilities(self, codes: Codes, progress: Progress = no_progress) -> Floats:
        joint = self.log_joint(codes, progress)
        for block in blocks(len(joint), joint.shape[1]):
            joint[block] = softmax(joint[block])
        return joint


class PreciseClassifier(Precise):
    """Naive Bayes or TAN, with the Perks prior: a mass `s` spread evenly over each table."""

    def __init__(self, counts: Counts, s: float) -> None:
        self._slots, self._counts = counts.slots, counts
        self._forest = Forest(counts.parents, counts.cardinalities)
        self._factors = factors = mar_factors(counts, s)
        logs = [log_lower(*pair) for pair in zip(factors.hits, factors.totals, strict=True)]
        self._table = lookup_table(counts, logs, LOWER)

    def factor_bounds(self) -> list[tuple[Floats, Floats]]:
        """Return each feature's table twice, as its own lower and upper bound."""
        tables = zip(self._factors.hits, self._factors.totals, strict=True)
        return [(hits / totals, hits / totals) for hits, totals in tables]

    def log_joint(self, codes: Codes, progress: Progress = no_progress) -> Floats:
        class_terms = log_lower(self._factors.class_counts)
        joint = np.empty((len(codes), len(class_terms)))
        cells = self._slots.cells_per_row(codes) + len(class_terms)
        for block in blocks(len(codes), cells, progress):
            rows, still = as_mar(codes[block]), pulse(progress, block.start / len(codes))
            joint[block] = self._slots.one_hot(rows) @ self._table + class_terms
            summed = np.flatnonzero(self._forest.may_sum(rows))
            for part in blocks(len(summed), len(self._slots)):
                joint[block][summed[part]] = self._passed(np.asarray(rows[summed[part]]), still)
        return joint

    def value_weights(self, codes: Ints, a: Ints, b: Ints) -> Floats:
        """A value speaks only for a class that had it. The prior alone would favour a rare one."""
        (logs, seen), slots = self._by_value, self._slots.of(as_mar(codes))
        weights = logs[slots, a[:, None]] - logs[slots, b[:, None]]
        return np.where(seen[slots, np.where(weights > 0, a[:, None], b[:, None])] > 0, weights, 0)

    @cached_property
    def _by_value(self) -> tuple[Floats, Floats]:
        """Each slot's log factors and counts. Under a gap, those over all the parent's values."""
        logs, seen = self._table.copy(), self._counts.table.copy()
        for feature in self._forest.linked.tolist():
            hits, own = self._factors.hits[feature].sum(axis=1).T, self._slots.view(seen, feature)
            self._slots.view(logs, feature)[MAR_SLOT, VALUES] = log_lower(hits, hits.sum(axis=0))
            own[MAR_SLOT] = own[VALUES].sum(axis=0)
        return logs, seen

    def _passed(self, codes: Ints, progress: Progress) -> Floats:
        """A gap with something below it is summed over by a pass up the forest."""
        classes = range(len(self._factors.class_counts))
        sides = (Side(self._factors, LOWER, np.full(len(codes), c)) for c in classes)
        return np.transpose([least(self._forest, codes, side, progress=progress) for side in sides])
