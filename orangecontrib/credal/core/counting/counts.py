"""Training data as arrays, and its weighted counts."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..common import limits
from ..common.arrays import Bools, Floats, Ints, blocks, stored_rows
from ..common.progress import Progress, no_progress
from .codes import Codes, SparseCodes
from .slots import MAR_SLOT, NON_MAR_SLOT, Slots, slots_of


@dataclass(frozen=True)
class Sample:
    """Labelled rows. Every feature has at least two values; weights are positive."""

    codes: Codes
    classes: Ints
    weights: Floats | None
    cardinalities: Ints
    n_classes: int
    #: Per feature: its values are the intervals of a number, in rising order. None for none.
    numeric: Bools | None = None

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.classes)) if self.weights is None else self.weights

    def rows(self, chosen: Ints | Bools | slice) -> Self:
        weights = None if self.weights is None else self.weights[chosen]
        return replace(
            self, codes=self.codes[chosen], classes=self.classes[chosen], weights=weights
        )


@dataclass(frozen=True)
class Counts:
    """All that a model keeps of its training data. Fields are plain arrays, as they are saved."""

    cardinalities: Ints
    parents: Ints
    per_class: Floats
    #: slots × classes
    table: Floats
    #: NonMAR inference needs more than counts: see `tan.gap_rows` and `likelihood.fillings`.
    gap_rows: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def slots(self) -> Slots:
        return slots_of(self.cardinalities, self.parents)

    def gap_weights(self, feature: int) -> tuple[float, float]:
        """Return the weight of the feature's MAR gaps and of its nonMAR gaps."""
        by_slot = self.slots.view(self.table, feature).sum(axis=(0, 2))
        return float(by_slot[MAR_SLOT]), float(by_slot[NON_MAR_SLOT])


def count(sample: Sample, parents: Ints | None = None, progress: Progress = no_progress) -> Counts:
    """Count every (class, parent's code, own code). With no parents the counts are naive."""
    if parents is None:
        parents = np.full(len(sample.cardinalities), -1)
    slots = Slots(sample.cardinalities, parents)
    n_cells = slots.size * sample.n_classes
    limits.check_count_cells(n_cells)
    per_class = np.bincount(sample.classes, sample.weights, sample.n_classes).astype(float)
    if isinstance(sample.codes, SparseCodes):
        table = _count_sparse(sample.codes, sample, slots, progress)
        return Counts(slots.cardinalities, slots.parents, per_class, table)
    table = np.zeros(n_cells)
    # A block that is smaller than the table would spend its time on clearing the table.
    most = max(4096, n_cells // max(len(slots), 1))
    for block in blocks(len(sample.classes), len(slots), progress, most):
        cells = slots.of(sample.codes[block]) * np.intp(sample.n_classes)
        cells += sample.classes[block, None]
        weights = None if sample.weights is None else np.repeat(sample.weights[block], len(slots))
        table += np.bincount(cells.ravel(), weights, n_cells)
    return Counts(slots.cardinalities, slots.parents, per_class, table.reshape(-1, len(per_class)))


def _count_sparse(codes: SparseCodes, sample: Sample, slots: Slots, progress: Progress) -> Floats:
    """Count the rows that move from a feature's usual slot. The rest of their class stays in it."""
    n_classes, row_weights = sample.n_classes, sample.row_weights
    table = np.zeros((slots.size, n_classes))
    moved, n_moved = np.zeros((2, len(slots), n_classes))
    for block in blocks(len(codes), slots.cells_per_row(codes), progress, most=65536):
        moves = slots.moves(codes[block])
        rows = block.start + stored_rows(moves.left)
        classes, weights = sample.classes[rows], row_weights[rows]
        np.add.at(table, (moves.taken, classes), weights)
        np.add.at(moved, (moves.left.indices, classes), weights)
        np.add.at(n_moved, (moves.left.indices, classes), 1)
    staying = np.maximum(np.bincount(sample.classes, row_weights, n_classes) - moved, 0)
    # Where every row moves, subtracting weights might leave a crumb in place of 0.
    staying[n_moved == np.bincount(sample.classes, minlength=n_classes)] = 0
    table[slots.of(codes.usual[None])[0]] += staying
    return table


def assume_mar(counts: Counts, features: Ints) -> Counts:
    """Return the counts as they would be if these features' gaps were MAR."""
    slots, table = counts.slots, counts.table.copy()
    for feature in features:
        own = slots.view(table, feature).swapaxes(0, 1)
        as_parent = [slots.view(table, int(c)) for c in np.flatnonzero(counts.parents == feature)]
        for part in (own, *as_parent):
            part[MAR_SLOT] += part[NON_MAR_SLOT]
            part[NON_MAR_SLOT] = 0
    return replace(counts, table=table)
