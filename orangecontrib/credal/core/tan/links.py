"""Where one class's nonMAR training gaps enter the counts N and D, as index arrays."""

import numpy as np

from ..common.arrays import NON_MAR, Floats, Ints, summing
from ..network.forest import Forest


class GapLinks:
    """Gaps are numbered as `np.nonzero` finds them in `codes`.

    A gap enters its own node's factor. It also enters the factor of each child in its row, which
    is either another gap or a known cell, here said to be *under* the gap.
    """

    def __init__(self, forest: Forest, codes: Ints, weights: Floats) -> None:
        is_gap, above = codes == NON_MAR, forest.parent_codes(codes)
        number = np.cumsum(is_gap).reshape(codes.shape) - 1

        row, node = np.nonzero(is_gap)
        #: Per gap: its node, its parent's code, and its parent's number if that is a gap too.
        self.node, self.above = node, above[row, node]
        self.gap_above = number[row, forest.parents[node]]
        #: The gaps whose parent is a gap: all of them, and node by node from the roots down.
        self.chained = np.flatnonzero(self.above == NON_MAR)
        chained_nodes = set(node[self.chained].tolist())
        self.chained_by_node = [
            (n, self.chained[node[self.chained] == n]) for n in forest.order if n in chained_nodes
        ]
        self.sum_by_node = summing(node, len(forest), weights[row])

        row, node = np.nonzero((above == NON_MAR) & (codes >= 0))
        #: Per cell under a gap: its node, its code, and the gap's number.
        self.under_node, self.under_code = node, codes[row, node]
        self.under_gap = number[row, forest.parents[node]]
        self.sum_under_by_node = summing(node, len(forest), weights[row])
        self.sum_under_by_gap = summing(self.under_gap, len(self.node))
