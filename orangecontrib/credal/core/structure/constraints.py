"""What the user has settled about the arcs, and a forest that grows within that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..common.arrays import Bools, Ints


@dataclass(frozen=True)
class ArcConstraints:
    #: Each feature's required parent, or -1. There is no cycle.
    required: Ints
    #: Pairs that get no arc in either direction, a row each.
    forbidden: Ints
    #: Pairs whose arc is taken out after learning, so that no other takes its place.
    removed: Ints

    @classmethod
    def none(cls, n_features: int) -> Self:
        no_pairs = np.zeros((0, 2), dtype=int)
        return cls(np.full(n_features, -1), no_pairs, no_pairs)


def arcs_of(parents: Ints) -> Ints:
    """Return a row (parent, child) per arc."""
    children = np.flatnonzero(parents >= 0)
    return np.column_stack([parents[children], children])


class GrowingForest:
    """The required arcs, and further links whose direction is still open.

    Arcs point away from their tree's root. So a feature can be the root only if no required arc
    of its tree points towards it, and a link needs one end that can: the other is its parent.
    """

    def __init__(self, required: Ints) -> None:
        self.required = arcs_of(required)
        self.can_be_root: Bools = required < 0
        self._trees = DisjointSet(range(len(required)))
        for parent, child in self.required.tolist():
            self._trees.merge(parent, child)

    def size(self, feature: int) -> int:
        return self._trees.subset_size(feature)

    def can_link(self, first: int, second: int) -> bool:
        is_open = self.can_be_root[first] or self.can_be_root[second]
        return bool(is_open) and not self._trees.connected(first, second)

    def link(self, first: int, second: int) -> None:
        for parent, child in ((first, second), (second, first)):
            if not self.can_be_root[parent]:
                self.can_be_root[list(self._trees.subset(child))] = False
                break
        self._trees.merge(first, second)
