"""Branch and bound within a fixed budget, on many rows at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats, Ints
from ..network.forest import Forest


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
