"""Structure rules: weigh the arcs, choose a forest, direct it. Ties go to the earlier column.

The best directed forest, by the method of Chu, Liu and Edmonds.

A spanning tree is not enough once arcs are required: it may give a feature a second parent.
scipy has no directed version, and networkx's is far slower on a full graph. This is quadratic.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..common import limits
from ..common.arrays import MAR, Bools, Floats, Ints, blocks
from ..common.progress import Progress, no_progress, part_of, pulse
from ..counting.codes import recoded
from ..counting.counts import Sample
from .cautious import helpful_arcs
from .constraints import ArcConstraints, GrowingForest, arcs_of
from .mutual_information import arc_gains

#: The cautious rule tries this many of the strongest arcs per feature.
_TRIES_PER_FEATURE = 5


def learn_parents(
    sample: Sample,
    rule: str,
    progress: Progress = no_progress,
    constraints: ArcConstraints | None = None,
) -> Ints:
    """Return each feature's parent, or -1."""
    constraints = constraints or ArcConstraints.none(len(sample.cardinalities))
    parents = constraints.required.copy()
    linkable = sample.cardinalities <= limits.MAX_LINKED_VALUES
    if rule == "naive" or linkable.sum() < 2:
        return parents
    nodes = np.union1d(np.flatnonzero(linkable), arcs_of(parents))
    limits.check_linked_features(len(nodes))
    limits.check_count_cells(int(sample.cardinalities.sum()) * sample.n_classes)

    allowed = np.outer(linkable[nodes], linkable[nodes])
    forbidden = constraints.forbidden[np.isin(constraints.forbidden, nodes).all(axis=1)]
    first, second = np.searchsorted(nodes, forbidden).T
    allowed[first, second] = allowed[second, first] = False
    required = np.where(parents[nodes] >= 0, np.searchsorted(nodes, parents[nodes]), -1)
    learned = _learn(_part(sample, nodes, linkable), rule, required, allowed, progress)
    parents[nodes] = np.where(learned >= 0, nodes[learned], -1)
    for parent, child in (constraints.removed.T, constraints.removed.T[::-1]):
        parents[child[parents[child] == parent]] = -1
    return parents


def _part(sample: Sample, nodes: Ints, linkable: Bools) -> Sample:
    """Return these features. One that is there only for a required arc is left blank."""
    if linkable.all():
        return sample
    codes = recoded(
        sample.codes[:, nodes], lambda cells, j: np.where(linkable[nodes[j]], cells, MAR)
    )
    cardinalities = np.where(linkable, sample.cardinalities, 2)[nodes]
    return replace(sample, codes=codes, cardinalities=cardinalities)


def _learn(sample: Sample, rule: str, required: Ints, allowed: Bools, progress: Progress) -> Ints:
    scores, choosing = arc_gains(sample, part_of(progress, 0, 0.5)), part_of(progress, 0.5, 1)
    # Each parameter that an arc adds has a price. Half a nat is what independent features gain by
    # chance. MDL's N is all rows: an arc's own would make a column of gaps the cheapest parent.
    log_n, free = np.log(max(sample.row_weights.sum(), 1)), sample.cardinalities - 1
    price = {"cautious": 0.5, "mdl": log_n / 2, "chow-liu": 0}[rule]
    for block in blocks(len(free), len(free), pulse(choosing)):
        scores[block] -= price * (sample.n_classes * np.outer(free[block], free))
    if rule == "cautious":
        most = _TRIES_PER_FEATURE * len(required)
        candidates = _sifted(scores, allowed, lambda pairs: pairs[:most], most, pulse(choosing))
        links = helpful_arcs(sample, candidates, required, choosing)
    else:
        links = _best_links(scores, required, allowed, choosing)
    return _directed(links, required)


def _sifted(
    scores: Floats, allowed: Bools, keep: Callable[[Ints], Ints], most: int, progress: Progress
) -> Ints:
    """Return what `keep` leaves of the allowed pairs, which it gets best first.

    Sorting millions of pairs at once could not be cancelled. So they join a block at a time,
    and `keep` must drop only pairs that it would drop among more. Once it has the `most`
    that it can keep, only better pairs than its last need to be sorted.
    """
    kept = np.zeros((0, 2), dtype=np.intp)
    for block in blocks(len(scores), 16 * len(scores), progress):
        joining = np.argwhere(np.triu(allowed[block], block.start + 1))
        joining[:, 0] += block.start
        if 0 < most <= len(kept):
            joining = joining[scores[tuple(joining.T)] > scores[tuple(kept[-1])] - 1e-5]
        pairs = np.vstack([kept, joining])
        # Rounding makes equal scores tie on any machine.
        kept = keep(pairs[np.argsort(-scores[tuple(pairs.T)].round(6), kind="stable")])
    return kept


def _best_links(scores: Floats, required: Ints, allowed: Bools, progress: Progress) -> Ints:
    """Return the pairs that complete the required arcs to the best of the fullest forests."""
    given, has_parent = arcs_of(required), required >= 0
    allowed = allowed & ~np.outer(has_parent, has_parent)
    allowed[tuple(given.T)] = allowed[tuple(given.T[::-1])] = False

    def completing(ranked: Ints) -> Ints:
        tree = _spanning_tree(np.vstack([given, ranked]), len(required))
        return tree[allowed[tuple(tree.T)]]

    links = _sifted(scores, allowed, completing, len(required) - 1 - len(given), pulse(progress))
    if _grown(links, required) is not None:  # the best undirected forest can be directed
        return links
    directed = np.where(allowed & ~has_parent, (scores * 1e6).round(), -np.inf)
    directed[tuple(given.T)] = 0
    return arcs_of(np.where(has_parent, -1, best_branching(directed, ~has_parent, progress)))


def _spanning_tree(ranked: Ints, n_features: int) -> Ints:
    """Return, in their order, the pairs that close no cycle with earlier ones."""
    # Ranks as weights are distinct, so the tree is unique, and never 0, which would mean no arc.
    ranks = np.arange(1.0, len(ranked) + 1)
    graph = sparse.csr_matrix((ranks, tuple(ranked.T)), shape=(n_features, n_features))
    return ranked[np.sort(csgraph.minimum_spanning_tree(graph).data).astype(int) - 1]


def _grown(links: Ints, required: Ints) -> GrowingForest | None:
    """Return the forest with these links, unless they would give a feature two parents."""
    forest = GrowingForest(required)
    for first, second in links.tolist():
        if not forest.can_link(first, second):
            return None
        forest.link(first, second)
    return forest


def _directed(links: Ints, required: Ints) -> Ints:
    """Root each tree at the possible root with the most arcs, which keeps the tree shallow."""
    forest, n_features = _grown(links, required), len(required)
    assert forest is not None
    arcs = np.vstack([forest.required, links])
    graph = sparse.csr_matrix((np.ones(len(arcs)), tuple(arcs.T)), shape=(n_features, n_features))
    degrees = np.bincount(arcs.ravel(), minlength=n_features)
    parents = np.full(n_features, -1)
    for root in np.argsort(-degrees, kind="stable"):
        if degrees[root] and parents[root] < 0 and forest.can_be_root[root]:
            order, predecessors = csgraph.breadth_first_order(graph, root, directed=False)
            parents[order[1:]] = predecessors[order[1:]]
    return parents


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
