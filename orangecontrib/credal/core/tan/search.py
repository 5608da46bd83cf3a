"""Branch and bound within a fixed budget, on many rows at once.

Choosing the hidden row when the test row has MAR gaps to sum over.

With a summed gap, the joint is Σ_v P_h(row, gap = v), and one hidden row h serves every term. The
tree pass lets each term choose its own, which gives only a bound:

    Σ_v min_h P_h(row, v)  ≤  min_h Σ_v P_h(row, v)

Once h is given at the nodes in and just below the sums, the pass is exact. The functions below
guess those values, or search for them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..common.arrays import MAR, TOLERANCE, Bools, Floats, Ints
from ..common.progress import Progress
from ..network.factors import UPPER
from ..network.forest import Forest
from ..network.tree_pass import Side, least


class Bracket(NamedTuple):
    """bound ≤ the least value over all models ≤ attained, which some model reaches."""

    bound: Floats
    attained: Floats

    @classmethod
    def unknown(cls, *shape: int) -> "Bracket":
        return cls(np.full(shape, -np.inf), np.full(shape, np.inf))

    def tighten(self, where: Ints | Bools | slice | tuple[Ints, Ints], by: "Bracket") -> None:
        self.bound[where] = np.maximum(self.bound[where], by.bound)
        self.attained[where] = np.minimum(self.attained[where], by.attained)

    @property
    def is_open(self) -> Bools:
        """For a margin: dominance is neither proved nor refuted."""
        return (self.bound <= TOLERANCE) & (self.attained > TOLERANCE)


class Leaves(NamedTuple):
    """The complete assignments that a search reached, and a bound on all that it did not."""

    row: Ints
    values: Ints
    bound: Floats
    #: Per row, the least bound of a branch that was cut.
    unexplored: Floats


def beam_search(
    forest: Forest,
    bound: Callable[[Ints, Ints], Floats],
    start: Ints,
    options: tuple[Ints, Ints],
    cutoff: Floats,
    width: int,
) -> Leaves:
    """Minimise over the values of some nodes, fixing one at a time, parents first.

    `bound(rows, values)` never exceeds what a partial assignment can reach. `options` holds, as
    rows × nodes, the first value to try and how many to try from there on, which is 0 for a node
    that is not searched. A row keeps its `width` best branches that are below its `cutoff`.
    """
    first, n_options = options
    order = np.array(forest.order)
    queue = order[np.argsort(n_options[:, order] == 0, axis=1, kind="stable")]
    depths = (n_options > 0).sum(axis=1)
    unexplored = np.full(len(start), np.inf)
    row, values = np.arange(len(start)), start
    bounds = np.full(len(row), -np.inf)
    bounds[depths == 0] = bound(row[depths == 0], values[depths == 0])
    found = []
    for depth in range(depths.max(initial=0) + 1):
        done = depths[row] == depth
        found.append((row[done], values[done], bounds[done]))
        row, values = row[~done], values[~done]
        if not len(row):
            break
        sizes = n_options[row, queue[row, depth]]
        row, values = np.repeat(row, sizes), np.repeat(values, sizes, axis=0)
        node, branch = queue[row, depth], np.arange(len(row))
        step = branch - np.repeat(np.cumsum(sizes) - sizes, sizes)
        values[branch, node] = (first[row, node] + step) % forest.cardinalities[node]
        bounds = bound(row, values)

        ranking = np.lexsort((bounds, row))
        row, values, bounds = row[ranking], values[ranking], bounds[ranking]
        kept = (branch - np.searchsorted(row, row) < width) & (bounds < cutoff[row])
        np.minimum.at(unexplored, row[~kept], bounds[~kept])
        row, values, bounds = row[kept], values[kept], bounds[kept]
    row, values, bounds = (np.concatenate(part) for part in zip(*found, strict=True))
    return Leaves(row, values, bounds, unexplored)


def least_by_row(row: Ints, values: Floats, n_rows: int) -> Floats:
    """Return each row's least value, or infinity for a row that has none."""
    least = np.full(n_rows, np.inf)
    np.minimum.at(least, row, values)
    return least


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
