"""The rows that stand for a table, in a profile or in a batch, and what is counted from them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from Orange.data import Table, Variable
from Orange.preprocess.transformation import Identity, Normalizer

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.deferred import Deferred
from ..core.monitoring.bins import Bins, Matrix, Units, rounded_deciles, slack_of
from ..core.monitoring.clusters import Clusters, upper_half
from ..core.monitoring.remainder import Remainder
from ..core.monitoring.sketch import Sketch
from .columns import value_counts
from .copies import row_hashes
from .grouping import GroupName, related_rows
from .matching.sources import is_imputed
from .recipes import lineage
from .tables import copied
from .targets import weights_or_ones

#: Counts are taken from at most this many random rows. More would not change which columns shift.
_MOST_ROWS = 5000
#: A row is recognised by its cells only if this share of the unrelated rows are distinct.
_DISTINCT = 0.9


class Counted(NamedTuple):
    """The rows that stand for a table."""

    rows: Ints
    cells: Matrix
    weights: Floats
    #: Related rows, such as copies and a patient's visits, and the column that groups them.
    clusters: Clusters
    group: str | None

    @classmethod
    def of(cls, table: Table, cells: Matrix, group: GroupName) -> "Counted":
        rows = _standing_for(table)
        if len(rows) < len(table):
            table, cells = table[rows], cells[rows]
        related = related_rows(table, group)
        clusters = Clusters(related.copies, related.labels)
        return cls(rows, cells, _relative_weights(table), clusters, related.column)

    def n_independent(self) -> Floats:
        """Return what the rows are worth per column. In a sparse table a group is one heavy row."""
        clusters, weights, cells = self.clusters, self.weights, self.cells
        if not isinstance(cells, np.ndarray) or not clusters.has_groups:
            return np.full(cells.shape[1], clusters.worth(weights))
        return np.array([clusters.worth(weights, upper_half(x), np.isnan(x)) for x in cells.T])


def _standing_for(table: Table) -> Ints:
    if len(table) <= _MOST_ROWS:
        return np.arange(len(table))
    return np.sort(np.random.default_rng(0).choice(len(table), _MOST_ROWS, replace=False))


def _relative_weights(table: Table) -> Floats:
    weights = counting_weights(table)
    return np.asarray(weights / weights.max())


class ForBatches(NamedTuple):
    """What a batch is compared with, beside the counts."""

    #: How many independent rows the counts are worth.
    n_independent: Floats
    remainder: Remainder


class Sketches(NamedTuple):
    #: The rows that the base learned from, and those together with any that set a rule.
    learned: Sketch
    seen: Sketch


class Binned:
    """A copy of the rows that stand for a table, and their counts.

    The search for related rows among them costs more than a counting model's fit, and most models,
    such as those of folds, never meet a batch. So it waits until its results are asked for.
    """

    def __init__(
        self, table: Table, cells: Matrix, features: Sequence[Variable], group: GroupName
    ) -> None:
        rows = _standing_for(table)
        some = table[rows] if len(rows) < len(table) else copied(table, table.domain)
        self.cells = some_cells = some.X if cells is table.X else cells[rows]
        units = units_of(features)
        cuts = rounded_deciles(some_cells, units)
        self.bins = Bins(value_counts(features), cuts, units, slack_of(cuts))
        self.counts = self.bins.tally(some_cells, _relative_weights(some))
        self._counted = Deferred(lambda: Counted.of(some, some_cells, group))

    def fields(self, is_used: Bools) -> dict[str, Any]:
        """Return the fields of a profile that batches are compared with."""
        return {
            "cuts": self.bins.cuts,
            "slack": self.bins.slack,
            "counts": self.counts,
            "for_batches": Deferred(lambda: self._for_batches(is_used)),
        }

    def _for_batches(self, is_used: Bools) -> ForBatches:
        counted = self._counted()
        rows = self.cells, counted.weights, counted.clusters.groups
        remainder = Remainder.of(*rows, self.bins, self.counts, is_used)
        return ForBatches(counted.n_independent(), remainder)

    def sketches(self, hashes: NDArray[np.uint64]) -> Sketches:
        """`hashes` are those of all the table's rows."""
        n_distinct = len(np.unique(row_hashes(self.cells)))
        n_cases = self._counted().clusters.groups.max() + 1
        sketch = Sketch.of(hashes, n_distinct >= _DISTINCT * n_cases)
        return Sketches(sketch, sketch)


def counting_weights(table: Table) -> Floats:
    """Whole weights are numbers of rows. Others balance or correct, and no batch is like that."""
    weights = weights_or_ones(table)
    return np.ones(len(table)) if (weights % 1).any() or not weights.any() else weights


def units_of(features: Sequence[Variable]) -> Units:
    """Undo any normalising that was done before the learner got the table."""
    scale, shift = np.ones(len(features)), np.zeros(len(features))
    for j, feature in enumerate(features):
        for step in lineage(feature) if feature.compute_value else ():
            recipe = step.compute_value
            if isinstance(recipe, Normalizer) and recipe.factor:
                scale[j], shift[j] = scale[j] / recipe.factor, shift[j] / recipe.factor
                shift[j] += recipe.offset
            elif not (is_imputed(step) or type(recipe) is Identity):
                break
    return Units(scale, shift)
