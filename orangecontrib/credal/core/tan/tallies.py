"""A bound for classes with few rows and many gaps, where straight lines fit the logs badly.

A node's state is how many of its gaps match the test row, and whether the hidden row does. Given
the states at both ends of an arc, the least and the greatest factor have closed forms. Arcs may
disagree on which rows match, so the pass up the tree gives a bound, not a completion.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import NON_MAR, Bools, Floats, Ints
from ..network.factors import LOWER, UPPER, signed_log
from ..network.tree_pass import Side
from .gap_rows import GapRows


class _GapWeights(NamedTuple):
    """The weight of one end's gaps by the other end: it matches, misses, is a gap, or is MAR."""

    matching: Floats
    missing: Floats
    gap: float
    absent: float


def states_per_arc(gaps: GapRows) -> Floats:
    """Return each arc's work for one test row. Fractional weights cannot be tallied at all."""
    sizes = 2 * (gaps.per_node + 1)
    return np.asarray(sizes * np.append(sizes, 1)[gaps.forest.parents] if gaps.is_whole else np.inf)


def tally_bound(
    gaps: GapRows, codes: Ints, used: Bools, side: Side
) -> tuple[Floats, Floats, Floats]:
    """Bound `side` as `relax` does, for whole weights. Also returns N and D at the optimum."""
    forest, n_rows, sign = gaps.forest, len(codes), side.sign
    above, rows = forest.parent_codes(codes), np.arange(n_rows)
    n_gaps = gaps.per_node.astype(int)
    hidden = np.arange(1 + side.has_hidden_row)
    mass = np.zeros(n_rows) if side.mass is None else side.mass
    # A state is (gaps that match, h), flattened. The class is a parent with one state.
    states = [(np.repeat(np.arange(n + 1.0), len(hidden)), np.tile(hidden, n + 1)) for n in n_gaps]
    states.append((np.zeros(1), hidden[-1:]))
    below = [np.zeros((n_rows, len(matches))) for matches, _ in states]
    choices = {}
    for node in forest.order[::-1]:
        parent = int(forest.parents[node])
        (x, h_above), (y, h) = states[parent], states[node]
        hits, totals = _added(gaps, codes, node, x[:, None], y, sign)
        cell, extra = (side.classes, above[:, node], codes[:, node]), mass[:, None, None]
        on_hits = (sign == UPPER) if side.local else h_above[:, None] * h
        on_totals = 1 if side.local else h_above[:, None]
        hits = hits + side.factors.hits[node][cell][:, None, None] + extra * on_hits
        totals = totals + side.factors.totals[node][cell][:, None, None] + extra * on_totals
        terms = signed_log(sign, hits, totals) * used[:, node, None, None] + below[node][:, None]
        best = terms.argmin(axis=2)[..., None]
        picked = [
            np.take_along_axis(np.broadcast_to(t, terms.shape), best, 2)[..., 0]
            for t in (terms, hits, totals)
        ]
        below[parent] += picked[0]
        choices[node] = best[..., 0], picked[1], picked[2]

    chosen, counts = {-1: np.zeros(n_rows, dtype=int)}, np.empty((2, len(forest), n_rows))
    for node in forest.order:
        at = rows, chosen[int(forest.parents[node])]
        chosen[node], counts[0, node], counts[1, node] = (table[at] for table in choices[node])
    return below[-1][:, 0] + side.class_term(), counts[0], counts[1]


def _split(gaps: GapRows, codes: Ints, node: int, other: int) -> _GapWeights:
    is_gap = gaps.codes[:, node] == NON_MAR
    weights, others = gaps.weights[is_gap], gaps.codes[is_gap, other]
    matching = ((others == codes[:, other, None]) @ weights)[:, None, None]
    known, gap = weights[others >= 0].sum(), weights[others == NON_MAR].sum()
    return _GapWeights(matching, known - matching, gap, weights.sum() - known - gap)


def _added(
    gaps: GapRows, codes: Ints, node: int, x: Floats, y: Floats, sign: int
) -> tuple[Floats, Floats]:
    """Return what the gaps add to N and D when x of the parent's match, and y of the node's."""
    parent = int(gaps.forest.parents[node])
    if parent < 0:
        return x + y, np.full((1, 1), y.max())
    upper, own = _split(gaps, codes, parent, node), _split(gaps, codes, node, parent)
    if sign == LOWER:
        # Matches go first where they meet no match at the other end.
        x_left = np.maximum(x - upper.missing - upper.absent, 0)
        y_left = np.maximum(y - own.missing - own.absent, 0)
        counted = np.minimum(x, upper.matching + upper.missing + upper.gap)
        return np.maximum(x_left + y_left - own.gap, 0), own.matching + counted
    x_met, y_met = np.minimum(x, upper.matching), np.minimum(y, own.matching)
    overlap = np.minimum(np.minimum(x - x_met, y - y_met), own.gap)
    unseen = np.minimum(x - x_met - overlap, upper.absent)
    return x_met + y_met + overlap, own.matching + x - unseen
