"""The precise counterpart: naive Bayes or TAN with the Perks prior, all gaps taken as MAR."""

import numpy as np

from ..common.arrays import (
    MAR,
    Floats,
    Ints,
    Progress,
    blocks,
    log_lower,
    no_progress,
    pulse,
    softmax,
)
from ..counting.counts import Counts
from .factors import LOWER, lookup_table, mar_factors
from .forest import Forest
from .tree_pass import Side, least


class PreciseClassifier:
    """Relative frequencies, with a prior of mass `s` spread evenly over each table."""

    def __init__(self, counts: Counts, s: float) -> None:
        self._slots = counts.slots
        self._forest = Forest(counts.parents, counts.cardinalities)
        self._factors = factors = mar_factors(counts, s)
        logs = [log_lower(*pair) for pair in zip(factors.hits, factors.totals, strict=True)]
        self._table = lookup_table(counts, logs, LOWER)

    def factor_bounds(self) -> list[tuple[Floats, Floats]]:
        """Return each feature's table twice, as its own lower and upper bound."""
        tables = zip(self._factors.hits, self._factors.totals, strict=True)
        return [(hits / totals, hits / totals) for hits, totals in tables]

    def log_joint(self, codes: Ints, progress: Progress = no_progress) -> Floats:
        """Return log P(class, row) as rows × classes, up to a constant."""
        class_terms = log_lower(self._factors.class_counts)
        n_classes = len(class_terms)
        joint = np.empty((len(codes), n_classes))
        for block in blocks(len(codes), len(self._slots) + n_classes, progress):
            rows, still = np.maximum(codes[block], MAR), pulse(progress, block.start / len(codes))
            joint[block] = self._slots.one_hot(rows) @ self._table + class_terms
            summed = np.flatnonzero(self._forest.summed(rows).any(axis=1))
            if len(summed):
                for c in range(n_classes):
                    side = Side(self._factors, LOWER, np.full(len(summed), c))
                    joint[block][summed, c] = least(
                        self._forest, rows[summed], side, progress=still
                    )
        return joint

    def probabilities(self, codes: Ints, progress: Progress = no_progress) -> Floats:
        joint = self.log_joint(codes, progress)
        for block in blocks(len(joint), joint.shape[1]):
            joint[block] = softmax(joint[block])
        return joint
