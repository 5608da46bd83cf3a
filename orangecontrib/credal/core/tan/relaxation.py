"""A polynomial bound on a class's joint over all completions of its nonMAR training gaps.

The log joint is Σ log N_i - Σ log D_i, where N_i and D_i count the rows that match the test row
at both ends of arc i, and at its parent. Replace each log by a straight line on the safe side of
it: its chord where it must not be overrated, and a tangent where it must not be underrated. The
sum then falls apart into one small problem per training row, which a two-state pass solves
exactly. That gives a sound bound and a real completion at once. Moving the tangents towards the
completions found tightens both (Frank and Wolfe's method). The hidden row is one more row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints
from ..network.factors import LOWER, UPPER, signed_log
from ..network.tree_pass import Side
from .gap_rows import GapRows
from .tallies import tally_bound

_DESCENT_STEPS = 3
_TINY = 1e-12


class Relaxed(NamedTuple):
    """Per test row: a bound on the least signed log joint, and the best completion found."""

    bound: Floats
    attained: Floats
    #: test rows × gaps: whether the gap takes the test row's value.
    matches: Bools


class _Arc(NamedTuple):
    """How a node's gaps, and its parent's, enter the node's factor."""

    weights: Floats
    #: test rows × own gaps: the parent is known there, and matches.
    parent_matches: Bools
    #: The rows with a gap at both ends, as places among the own and the parent's gaps.
    both_own: Ints
    both_above: Ints
    #: The parent's gaps in rows where this node is known: places, weights, and whether it matches.
    under: Ints
    under_weights: Floats
    under_matches: Bools


def relax(gaps: GapRows, codes: Ints, used: Bools, side: Side, rounds: int) -> Relaxed:
    """Bound `side`, which has the settled tables of the class of `gaps`, for complete test rows.

    `used` is False for the nodes whose factors are left out.
    """
    problem = _Problem(gaps, codes, used, side)
    fewest, most = problem.tally(problem.uniform(False)), problem.tally(problem.uniform(True))
    chord_side, tangent_side = (0, 1) if side.sign == LOWER else (1, 0)
    start = np.maximum(fewest[chord_side], _TINY)
    span = np.maximum(most[chord_side] - start, _TINY * start)
    chord = np.log1p(span / start) / span
    touch = np.maximum(most[tangent_side], _TINY)
    bound = np.full(len(codes), -np.inf)
    for done in range(rounds):
        counts = problem.try_slopes(
            *((chord, 1 / touch) if side.sign == LOWER else (1 / touch, chord))
        )
        lines = np.log(start / touch) + chord * (counts[chord_side] - start)
        lines -= counts[tangent_side] / touch - 1
        bound = np.maximum(bound, (lines * used.T).sum(axis=0))
        touch = np.maximum(touch + (counts[tangent_side] - touch) / (done + 1), _TINY)
    if rounds > 1:
        problem.descend(most if side.sign == UPPER else counts)
    # No line lies below the log of a count that may be zero.
    bound[((fewest[chord_side] < _TINY) & used.T).any(axis=0)] = -np.inf
    return problem.result(bound + side.class_term())


def by_tallies(gaps: GapRows, codes: Ints, used: Bools, side: Side) -> Relaxed:
    """As `relax`, with the bound of `tallies` and a completion near that bound's optimum."""
    bound, *counts = tally_bound(gaps, codes, used, side)
    problem = _Problem(gaps, codes, used, side)
    problem.descend(counts)
    return problem.result(bound)


class _Problem:
    """One class's gaps against a block of test rows. The hidden row is each node's last gap."""

    def __init__(self, gaps: GapRows, codes: Ints, used: Bools, side: Side) -> None:
        self.forest = forest = gaps.forest
        self.n_rows, self.side, self.used = len(codes), side, used.T
        self.is_gap = gaps.codes == NON_MAR
        training = np.vstack([gaps.codes, np.full(len(forest), NON_MAR)])
        weights = np.append(gaps.weights, 0)
        self.arcs = [self._arc(training, weights, codes, node) for node in range(len(forest))]

        above, factors = forest.parent_codes(codes), side.factors
        cells = [(side.classes, above[:, node], codes[:, node]) for node in range(len(forest))]
        self.hits = np.array([t[cell] for t, cell in zip(factors.hits, cells, strict=True)])
        self.totals = np.array([t[cell] for t, cell in zip(factors.totals, cells, strict=True)])
        self.mass: Floats | float = 0.0
        if side.mass is not None and side.local:
            self.totals += side.mass
            self.hits += side.mass * (side.sign == UPPER)
        elif side.mass is not None:
            self.mass = side.mass
        self.attained, self.best = np.full(len(codes), np.inf), self.uniform(False)

    def try_slopes(self, per_hit: Floats, per_total: Floats) -> tuple[Floats, Floats]:
        """Return N and D of the best completion for these slopes of the logs, and remember it."""
        scale = self.side.sign * self.used
        matches = self._cheapest(scale * per_hit, scale * per_total)
        counts = self.tally(matches)
        value = (signed_log(self.side.sign, *counts) * self.used).sum(axis=0)
        better = value < self.attained
        self.attained[better] = value[better]
        for kept, new in zip(self.best, matches, strict=True):
            kept[better] = new[better]
        return counts

    def descend(self, counts: Sequence[Floats]) -> None:
        """Look for better completions along the true gradient, starting at these N and D."""
        for _ in range(_DESCENT_STEPS):
            counts = self.try_slopes(*(1 / np.maximum(count, _TINY) for count in counts))

    def _arc(self, training: Ints, weights: Floats, codes: Ints, node: int) -> _Arc:
        parent = self.forest.parents[node]
        own = np.flatnonzero(training[:, node] == NON_MAR)
        if parent < 0:
            above, matches = own[:0], np.ones((len(codes), len(own)), dtype=bool)
        else:
            above = np.flatnonzero(training[:, parent] == NON_MAR)
            matches = training[own, parent] == codes[:, parent, None]
        _, both_own, both_above = np.intersect1d(own, above, True, return_indices=True)
        under = np.flatnonzero(training[above, node] > MAR)
        under_matches = training[above[under], node] == codes[:, node, None]
        return _Arc(
            weights[own], matches, both_own, both_above, under, weights[above[under]], under_matches
        )

    def uniform(self, match: bool) -> list[Bools]:
        return [np.full(arc.parent_matches.shape, match) for arc in self.arcs]

    def _parent_matches(self, matches: list[Bools], node: int) -> Bools:
        arc, parent = self.arcs[node], self.forest.parents[node]
        if parent < 0:
            return arc.parent_matches
        above = arc.parent_matches.copy()
        above[:, arc.both_own] = matches[parent][:, arc.both_above]
        return above

    def tally(self, matches: list[Bools]) -> tuple[Floats, Floats]:
        """Return N and D under a completion, as nodes × test rows."""
        hits, totals = self.hits.copy(), self.totals.copy()
        for node, arc in enumerate(self.arcs):
            above = self._parent_matches(matches, node)
            both = above & matches[node]
            hits[node] += both @ arc.weights + self.mass * both[:, -1]
            totals[node] += above @ arc.weights + self.mass * above[:, -1]
            if len(arc.under):
                above = matches[self.forest.parents[node]][:, arc.under]
                hits[node] += (above & arc.under_matches) @ arc.under_weights
                totals[node] += above @ arc.under_weights
        return hits, totals

    def _cheapest(self, per_hit: Floats, per_total: Floats) -> list[Bools]:
        """Return the completion with the least Σ per_hit·N - per_total·D."""
        costs = [np.zeros(arc.parent_matches.shape) for arc in self.arcs]  # of matching
        for node in self.forest.order[::-1]:
            arc, parent = self.arcs[node], self.forest.parents[node]
            if parent >= 0:
                hit, total = per_hit[node, :, None], per_total[node, :, None]
                costs[parent][:, arc.under] += hit * arc.under_matches - total
                own = costs[node][:, arc.both_own]
                change = np.minimum(own + hit, 0) - np.minimum(own, 0)
                costs[parent][:, arc.both_above] += change - total
        matches = self.uniform(False)
        for node in self.forest.order:
            above = self._parent_matches(matches, node)
            matches[node] = costs[node] + per_hit[node, :, None] * above < 0
        return matches

    def result(self, bound: Floats) -> Relaxed:
        nodes = np.nonzero(self.is_gap)[1]
        matches = np.empty((self.n_rows, len(nodes)), dtype=bool)
        matches[:, np.argsort(nodes, kind="stable")] = np.hstack([m[:, :-1] for m in self.best])
        return Relaxed(bound, self.attained + self.side.class_term(), matches)
