"""Orders, merges and samples rows by their content, so that their given order cannot matter."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..common.arrays import Floats, Ints
from ..common.progress import Progress
from ..counting.codes import as_mar
from ..counting.counts import Sample
from .bins import Binning

N_FOLDS = 5


class Drawn(NamedTuple):
    """The rows that the pairs and the weights are learned from."""

    sample: Sample
    folds: Ints
    #: What to take from the counts to leave each row out: one row, or its weight if that is less.
    units: Floats


class DistinctRows:
    """A sample's distinct rows, with all gaps as MAR. `columns` has each feature's finest bins."""

    def __init__(self, sample: Sample, columns: list[Binning], progress: Progress) -> None:
        keys = _mixed(sample.classes.astype(np.uint64))
        for done, column in enumerate(columns):
            progress(done / len(columns))
            keys = _mixed(keys + (column.of(sample.codes) + 1).astype(np.uint64))
        order = np.lexsort((sample.row_weights, keys))
        #: All rows, in an order that makes sums of weights round the same way each time.
        self.ordered = sample if sample.weights is None else sample.rows(order)
        self._sample = sample
        keys, starts = np.unique(keys[order], return_index=True)
        weights = np.add.reduceat(sample.row_weights[order], starts)
        # A repeated row is dealt over the folds. Kept whole, its fold would give its class away.
        n_parts = np.clip(np.ceil(weights.round(9)), 1, N_FOLDS).astype(np.intp)
        whole = np.repeat(np.arange(len(keys)), n_parts)
        keys = keys[whole] + (np.arange(len(whole)) - np.searchsorted(whole, whole)).astype(
            np.uint64
        )
        self._rows, self._weights = order[starts][whole], (weights / n_parts)[whole]
        self._folds = (keys % np.uint64(N_FOLDS)).astype(np.intp)
        self._units = np.minimum(weights, 1)[whole]
        self._priorities = self._weights / ((_mixed(keys).astype(float) + 1) / 2.0**64)

    def at_most(self, n_rows: int) -> Drawn:
        """Return all rows, or a weighted sample of that many.

        This is priority sampling (Duffield, Lund and Thorup, 2007): a row's priority is its weight
        over a uniform number, and a chosen row stands for at least the highest priority left out.
        """
        chosen, weights = np.arange(len(self._rows)), self._weights
        if n_rows < len(chosen):
            ranking = np.argsort(-self._priorities, kind="stable")
            chosen, left_out = ranking[:n_rows], self._priorities[ranking[n_rows]]
            # Scaled down, as the sample must not count for more rows than it has.
            weights = np.maximum(weights[chosen], left_out) / max(left_out, 1)
        rows = self._sample.rows(self._rows[chosen])
        rows = replace(rows, codes=as_mar(rows.codes), weights=weights)
        return Drawn(rows, self._folds[chosen], self._units[chosen])


def _mixed(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of the SplitMix64 generator (Steele, Lea and Flood, 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
