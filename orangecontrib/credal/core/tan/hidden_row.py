"""Choosing the hidden row when the test row has MAR gaps to sum over.

With a summed gap, the joint is Σ_v P_h(row, gap = v), and one hidden row h serves every term. The
tree pass lets each term choose its own, which gives only a bound:

    Σ_v min_h P_h(row, v)  ≤  min_h Σ_v P_h(row, v)

Once h is given at the nodes in and just below the sums, the pass is exact. This module guesses
those values, or searches for them.
"""

import numpy as np

from ..common.arrays import MAR, Bools, Floats, Ints
from ..common.progress import Progress
from ..network.factors import UPPER
from ..network.forest import Forest
from ..network.tree_pass import Side, least
from .bracket import Bracket
from .search import beam_search, least_by_row


def hides_in_sum(forest: Forest, codes: Ints, side: Side) -> Bools:
    """Return the rows where the pass chooses the hidden row inside a sum, so is inexact."""
    return np.asarray(forest.summed(codes).any(axis=1) & side.has_hidden_row)


def with_likely_hidden_row(forest: Forest, codes: Ints, filled: Ints, side: Side) -> Side:
    """Return a side whose pass is exact. `filled` is `codes` with likely values in the gaps."""
    if not side.has_hidden_row:
        return side
    # Matching an observed value raises its factor, and any other value lowers it.
    other = (filled + 1) % forest.cardinalities
    guess = np.where((codes == MAR) | (side.sign == UPPER), filled, other)
    return side._replace(hidden=np.where(_shared_by_terms(forest, codes), guess, -1))


def search_hidden_row(
    forest: Forest, codes: Ints, side: Side, width: int, progress: Progress
) -> Bracket:
    """Bracket the least value over hidden rows: greedily, then keeping `width` branches."""

    def bound(rows: Ints, hidden: Ints) -> Floats:
        given = side.take(rows)._replace(hidden=hidden)
        return least(forest, codes[rows], given, progress=progress)

    # At an observed node only "matches" and "does not" differ.
    sizes = np.where(codes == MAR, forest.cardinalities, 2) * _shared_by_terms(forest, codes)
    options, free = (np.maximum(codes, 0), sizes), np.full(codes.shape, -1)
    best = np.full(len(codes), np.inf)
    for branches in (1, width):
        leaves = beam_search(forest, bound, free, options, best - 1e-12, branches)
        best = np.minimum(best, least_by_row(leaves.row, leaves.bound, len(codes)))
    return Bracket(np.minimum(best, leaves.unexplored), best)


def _shared_by_terms(forest: Forest, codes: Ints) -> Bools:
    """Return the nodes at which the terms of a sum could disagree about the hidden row."""
    summed = forest.summed(codes)
    under_sum = summed[:, forest.parents] & (forest.parents >= 0)
    return summed | (under_sum & (codes >= 0) & forest.has_children)
