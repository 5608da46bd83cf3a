"""Structure rules: weigh the arcs, choose a forest, direct it. Ties go to the earlier column."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..common import limits
from ..common.arrays import Floats, Ints, Progress, no_progress, part_of
from ..counting.counts import Sample
from .cautious import helpful_arcs
from .mutual_information import arc_gains

RULES = ("cautious", "mdl", "chow-liu", "naive")
#: The cautious rule tries this many of the strongest arcs per feature.
_TRIES_PER_FEATURE = 5


def learn_parents(sample: Sample, rule: str, progress: Progress = no_progress) -> Ints:
    """Return each feature's parent, or -1."""
    parents = np.full(len(sample.cardinalities), -1)
    linkable = np.flatnonzero(sample.cardinalities <= limits.MAX_LINKED_VALUES)
    if rule == "naive" or len(linkable) < 2:
        return parents
    limits.check_linked_features(len(linkable))
    limits.check_count_cells(int(sample.cardinalities.sum()) * sample.n_classes)
    if len(linkable) < len(parents):
        codes = np.ascontiguousarray(sample.codes[:, linkable])
        sample = replace(sample, codes=codes, cardinalities=sample.cardinalities[linkable])

    gain = arc_gains(sample, part_of(progress, 0, 0.5))
    cost = sample.n_classes * np.outer(sample.cardinalities - 1, sample.cardinalities - 1)
    if rule == "cautious":
        # Half the cost is what independent features gain by chance.
        candidates = _ranked(gain - cost / 2)[: _TRIES_PER_FEATURE * len(linkable)]
        arcs = helpful_arcs(sample, candidates, part_of(progress, 0.5, 1))
    else:
        # N is all rows. An arc's own rows would make a column of gaps everyone's cheapest parent.
        penalty = np.log(max(sample.row_weights.sum(), 1)) / 2 * cost if rule == "mdl" else 0
        arcs = _spanning_tree(_ranked(gain - penalty), len(linkable))
    directed = _directed(arcs, len(linkable))
    parents[linkable] = np.where(directed >= 0, linkable[directed], -1)
    return parents


def _ranked(scores: Floats) -> Ints:
    """Return all pairs of features, best first. Rounding makes equal scores tie on any machine."""
    first, second = np.triu_indices(len(scores), 1)
    order = np.argsort(-scores[first, second].round(6), kind="stable")
    return np.column_stack([first[order], second[order]])


def _spanning_tree(ranked: Ints, n_features: int) -> Ints:
    # Ranks as weights are distinct, so the tree is unique, and never 0, which would mean no arc.
    ranks = np.arange(1.0, len(ranked) + 1)
    graph = sparse.csr_matrix((ranks, tuple(ranked.T)), shape=(n_features, n_features))
    return np.column_stack(csgraph.minimum_spanning_tree(graph).nonzero())


def _directed(arcs: Ints, n_features: int) -> Ints:
    """Root each tree at its feature with the most arcs, which keeps the tree shallow."""
    graph = sparse.csr_matrix((np.ones(len(arcs)), tuple(arcs.T)), shape=(n_features, n_features))
    degrees = np.bincount(arcs.ravel(), minlength=n_features)
    parents = np.full(n_features, -1)
    for root in np.argsort(-degrees, kind="stable"):
        if degrees[root] and parents[root] < 0:
            order, predecessors = csgraph.breadth_first_order(graph, root, directed=False)
            parents[order[1:]] = predecessors[order[1:]]
    return parents
