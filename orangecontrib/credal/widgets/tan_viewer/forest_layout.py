"""Places a forest on a grid, with each parent centred over its children.

networkx's layouts do not centre parents, so this is the usual tidy-tree method: subtrees are pushed
together until their outlines touch.
"""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from ...core.common.arrays import Floats
from ...core.network.forest import topological_order

ALONE_STEP = 0.72


class _Outline(NamedTuple):
    """A subtree's leftmost and rightmost place at each depth, measured from its root."""

    left: Floats
    right: Floats


def _side_by_side(outlines: Sequence[_Outline]) -> tuple[Floats, _Outline]:
    """Return the subtrees' offsets from their parent, and the outline with that parent on top."""
    depth = max((len(outline.left) for outline in outlines), default=0)
    left, right, offsets = np.full(depth, np.inf), np.full(depth, -np.inf), np.zeros(len(outlines))
    for index, outline in enumerate(outlines):
        levels = slice(len(outline.left))
        offsets[index] = (right[levels] - outline.left).max() + 1 if index else 0
        left[levels] = np.minimum(left[levels], outline.left + offsets[index])
        right[levels] = outline.right + offsets[index]
    middle = offsets[-1] / 2 if len(offsets) else 0
    return offsets - middle, _Outline(np.r_[0, left - middle], np.r_[0, right - middle])


def place_forest(parents: Sequence[int], across: float) -> Floats:
    """Return each node's (place in its level, level). Features with no arc fill a block at the end.

    `across` is how many places take the room of one level, for keeping the whole compact.
    """
    order = topological_order(np.array(parents, dtype=int))
    children: list[list[int]] = [[] for _ in parents]
    for node in order:
        if parents[node] >= 0:
            children[parents[node]].append(node)
    places = np.zeros((len(parents), 2))
    outlines: dict[int, _Outline] = {}
    for node in reversed(order):
        offsets, outlines[node] = _side_by_side([outlines.pop(child) for child in children[node]])
        places[children[node], 0] = offsets

    roots = sorted((n for n in outlines if children[n]), key=lambda n: (-len(outlines[n].left), n))
    alone = sorted(n for n in outlines if not children[n])
    widths = [outlines[n].right.max() - outlines[n].left.min() + 1 for n in roots]
    area = len(alone) + sum(w * len(outlines[n].left) for n, w in zip(roots, widths, strict=True))
    limit = max([*widths, ceil(sqrt(area * across))])
    x = top = bottom = 0.0
    for root, width in zip(roots, widths, strict=True):
        if x + width > limit + 0.5:
            x, top = 0, bottom
        places[root] = x - outlines[root].left.min(), top
        x, bottom = x + width + 0.2, max(bottom, top + len(outlines[root].left))
    for node in order:
        if parents[node] >= 0:
            places[node] += places[parents[node]] + (0, 1)
    # No arcs run between these, so their rows can be closer than levels are.
    rows, columns = np.divmod(
        np.arange(len(alone)), max(1, min(int(limit), ceil(sqrt(len(parents) * across))))
    )
    places[alone] = np.column_stack([columns, bottom + rows * ALONE_STEP])
    return places
