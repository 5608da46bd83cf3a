"""The best directed forest, by the method of Chu, Liu and Edmonds.

A spanning tree is not enough once arcs are required: it may give a feature a second parent.
scipy has no directed version, and networkx's is far slower on a full graph. This is quadratic.
"""

import numpy as np

from ..common.arrays import Bools, Floats, Ints
from ..common.progress import Progress


def best_branching(scores: Floats, can_be_root: Bools, progress: Progress) -> Ints:
    """Return the parents of the best-scoring forest among those with the most arcs.

    `scores[parent, child]` is -inf where there may be no arc. Every group of features takes its
    best arc from outside. Groups that thereby form a cycle merge, and choose again.
    """
    groups, settled = _Groups(scores, can_be_root), {-1}
    for start in range(len(scores)):
        path, group = [], int(groups.of[start])
        while group not in settled:
            progress(len(groups.chosen) / (2 * len(scores)))
            path.append(group)
            group = groups.choose(group)
            if group in path:
                first = path.index(group)
                path, group = path[:first], groups.merge(path[first:])
        settled.update(path)
    return groups.parents()


class _Groups:
    """Groups are numbered as they arise. The first ones hold a feature each."""

    def __init__(self, scores: Floats, can_be_root: Bools) -> None:
        n = len(scores)
        self.of = np.arange(n)
        #: Each group's arc from outside, as (parent, child).
        self.chosen: dict[int, tuple[int, int]] = {}
        self._merged_into: dict[int, int] = {}
        # For each parent, and last for none: its best score into the group, and the child there.
        as_root = np.where(can_be_root, 0, -np.inf)
        self._offers = {
            j: (np.append(scores[:, j], as_root[j]), np.broadcast_to(np.int32(j), n + 1))
            for j in range(n)
        }

    def choose(self, group: int) -> int:
        """Take the best arc into a group, and return the group that it comes from, or -1."""
        scores, children = self._offers[group]
        outside = np.where(self.of == group, -np.inf, scores[:-1])
        parent = int(outside.argmax()) if outside.max() > -np.inf else -1
        self.chosen[group] = parent, int(children[parent])
        scores -= scores[parent]  # another arc would replace this one
        return int(self.of[parent]) if parent >= 0 else -1

    def merge(self, cycle: list[int]) -> int:
        merged = max(self._offers) + 1
        scores, children = self._offers.pop(cycle[0])
        for other_scores, other_children in map(self._offers.pop, cycle[1:]):
            children = np.where(other_scores > scores, other_children, children)
            scores = np.maximum(scores, other_scores)
        self._offers[merged] = scores, children
        self._merged_into |= dict.fromkeys(cycle, merged)
        self.of[np.isin(self.of, cycle)] = merged
        return merged

    def parents(self) -> Ints:
        """Open the cycles, latest first. The arc into one replaces those to the same child."""
        parents, replaced = np.full(len(self.of), -1), set()
        for group in sorted(self.chosen, reverse=True):
            if group not in replaced:
                parent, inner = self.chosen[group]
                parents[inner] = parent
                while inner != group:
                    replaced.add(inner)
                    inner = self._merged_into[inner]
        return parents
