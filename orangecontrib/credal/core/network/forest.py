"""The arcs between features, and what they mean for a row's gaps."""

from functools import cached_property

import numpy as np
from scipy import sparse

from ..common.arrays import MAR, Bools, Ints, summing
from ..counting.codes import Codes, SparseCodes, rows_with


class Forest:
    """Each feature's parent (-1 for a root), with an order that puts parents before children."""

    def __init__(self, parents: Ints, cardinalities: Ints) -> None:
        self.parents = parents
        self.cardinalities = cardinalities
        self.order = topological_order(parents)
        self.linked = np.flatnonzero(parents >= 0)
        self.has_children = np.zeros(len(parents), dtype=bool)
        self.has_children[parents[self.linked]] = True
        #: The features with children, parents first.
        self.inner = [node for node in self.order if self.has_children[node]]

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def leaves_by_parent(self) -> sparse.csr_array:
        """The matrix that adds up each feature's leaves and, last, the leaves that are roots."""
        n_groups = len(self) + 1
        return summing(self.parents % n_groups, n_groups, 1.0 * ~self.has_children)

    def summed(self, codes: Ints) -> Bools:
        """Return the MAR gaps that must be summed over: those with something below them.

        Any other MAR gap sums to 1 and is simply left out.
        """
        is_gap = codes == MAR
        if not is_gap[:, self.has_children].any():
            return np.zeros_like(is_gap)
        matters = np.ascontiguousarray(~is_gap.T)
        for node in self.order[::-1]:
            if self.parents[node] >= 0:
                matters[self.parents[node]] |= matters[node]
        return is_gap & matters.T

    def may_sum(self, codes: Codes) -> Bools:
        """Return the rows with a summed gap. Of sparse rows, a few more may be returned."""
        if isinstance(codes, SparseCodes):
            return rows_with(codes, MAR, self.has_children)
        return np.asarray(self.summed(codes).any(axis=1))

    def parent_codes(self, codes: Ints) -> Ints:
        """Return each cell's parent's code. A root's parent has the single value 0."""
        return np.where(self.parents >= 0, codes[:, self.parents], 0)


def topological_order(parents: Ints) -> list[int]:
    """Return the nodes that a root reaches, parents first. A node on a cycle is not among them."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(parents.tolist()):
        children.setdefault(parent, []).append(node)
    order = list(children.get(-1, []))
    for node in order:
        order.extend(children.get(node, []))
    return order
