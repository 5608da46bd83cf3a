"""Structure rules: weigh the arcs, choose a forest, direct it. Ties go to the earlier column."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..common import limits
from ..common.arrays import MAR, Bools, Floats, Ints, Progress, no_progress, part_of
from ..counting.codes import recoded
from ..counting.counts import Sample
from .branching import best_branching
from .cautious import helpful_arcs
from .constraints import Constraints, GrowingForest, arcs_of
from .mutual_information import arc_gains

RULES = ("cautious", "mdl", "chow-liu", "naive")
#: The cautious rule tries this many of the strongest arcs per feature.
_TRIES_PER_FEATURE = 5


def learn_parents(
    sample: Sample,
    rule: str,
    progress: Progress = no_progress,
    constraints: Constraints | None = None,
) -> Ints:
    """Return each feature's parent, or -1."""
    constraints = constraints or Constraints.none(len(sample.cardinalities))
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
    gain = arc_gains(sample, part_of(progress, 0, 0.5))
    cost = sample.n_classes * np.outer(sample.cardinalities - 1, sample.cardinalities - 1)
    if rule == "cautious":
        # Half the cost is what independent features gain by chance.
        candidates = _ranked(gain - cost / 2, allowed)[: _TRIES_PER_FEATURE * len(required)]
        links = helpful_arcs(sample, candidates, required, part_of(progress, 0.5, 1))
    else:
        # N is all rows. An arc's own rows would make a column of gaps everyone's cheapest parent.
        penalty = np.log(max(sample.row_weights.sum(), 1)) / 2 * cost if rule == "mdl" else 0
        links = _best_links(gain - penalty, required, allowed, part_of(progress, 0.5, 1))
    return _directed(links, required)


def _ranked(scores: Floats, allowed: Bools) -> Ints:
    """Return the allowed pairs, best first. Rounding makes equal scores tie on any machine."""
    first, second = np.nonzero(np.triu(allowed, 1))
    order = np.argsort(-scores[first, second].round(6), kind="stable")
    return np.column_stack([first[order], second[order]])


def _best_links(scores: Floats, required: Ints, allowed: Bools, progress: Progress) -> Ints:
    """Return the pairs that complete the required arcs to the best of the fullest forests."""
    given, has_parent = arcs_of(required), required >= 0
    allowed = allowed & ~np.outer(has_parent, has_parent)
    allowed[tuple(given.T)] = allowed[tuple(given.T[::-1])] = False
    tree = _spanning_tree(np.vstack([given, _ranked(scores, allowed)]), len(required))
    links = tree[allowed[tuple(tree.T)]]
    if _grown(links, required) is not None:  # the best undirected forest can be directed
        return links
    directed = np.where(allowed & ~has_parent, (scores * 1e6).round(), -np.inf)
    directed[tuple(given.T)] = 0
    return arcs_of(np.where(has_parent, -1, best_branching(directed, ~has_parent, progress)))


def _spanning_tree(ranked: Ints, n_features: int) -> Ints:
    # Ranks as weights are distinct, so the tree is unique, and never 0, which would mean no arc.
    ranks = np.arange(1.0, len(ranked) + 1)
    graph = sparse.csr_matrix((ranks, tuple(ranked.T)), shape=(n_features, n_features))
    return np.column_stack(csgraph.minimum_spanning_tree(graph).nonzero())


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
