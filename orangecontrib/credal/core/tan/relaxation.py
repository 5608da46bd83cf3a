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

from ..common.arrays import Bools, Floats, Ints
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


def relax(gaps: GapRows, codes: Ints, used: Bools, side: Side, rounds: int) -> Relaxed:
    """Bound `side`, which has the settled tables of the class of `gaps`, for complete test rows.

    `used` is False for the nodes whose factors are left out.
    """
    problem = _GapCompletions(gaps, codes, used, side)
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
    problem = _GapCompletions(gaps, codes, used, side)
    problem.descend(counts)
    return problem.result(bound)


class _GapCompletions:
    """One class's gaps against a block of test rows, which are the last axis of every array.

    A completion is gaps × test rows: whether the gap takes the test row's value.
    """

    def __init__(self, gaps: GapRows, codes: Ints, used: Bools, side: Side) -> None:
        self.side, self.used, self.n_real_gaps = side, used.T, len(gaps.links.node)
        own, above = np.ascontiguousarray(codes.T), gaps.forest.parent_codes(codes).T
        cells = [(side.classes, *values) for values in zip(above, own, strict=True)]
        self.hits = np.array([t[at] for t, at in zip(side.factors.hits, cells, strict=True)])
        self.totals = np.array([t[at] for t, at in zip(side.factors.totals, cells, strict=True)])

        # Only in a least joint is there a choice of hidden row. In a greatest it always matches.
        self.hidden_mass = side.mass if side.has_hidden_row and side.sign == LOWER else None
        if side.mass is not None and self.hidden_mass is None:
            self.totals += side.mass
            if side.sign == UPPER:
                self.hits += side.mass
        self.links = links = gaps.links if self.hidden_mass is None else gaps.links_with_hidden_row
        #: Whether a gap's parent is known and matches, and whether a cell under a gap matches.
        self.parent_matches = links.above[:, None] == above[links.node]
        self.under_matches = links.under_code[:, None] == own[links.under_node]
        self.attained, self.best = np.full(len(codes), np.inf), self.uniform(False)

    def uniform(self, match: bool) -> Bools:
        return np.full(self.parent_matches.shape, match)

    def try_slopes(self, per_hit: Floats, per_total: Floats) -> tuple[Floats, Floats]:
        """Return N and D of the best completion for these slopes of the logs, and remember it."""
        scale = self.side.sign * self.used
        matches = self._cheapest(scale * per_hit, scale * per_total)
        counts = self.tally(matches)
        value = (signed_log(self.side.sign, *counts) * self.used).sum(axis=0)
        better = value < self.attained
        self.attained[better] = value[better]
        self.best = (matches & better) | (self.best & ~better)
        return counts

    def descend(self, counts: Sequence[Floats]) -> None:
        """Look for better completions along the true gradient, starting at these N and D."""
        for _ in range(_DESCENT_STEPS):
            counts = self.try_slopes(*(1 / np.maximum(count, _TINY) for count in counts))

    def tally(self, matches: Bools) -> tuple[Floats, Floats]:
        """Return N and D under a completion, as nodes × test rows."""
        links, above = self.links, self.parent_matches.copy()
        above[links.chained] = matches[links.gap_above[links.chained]]
        both, over = above & matches, matches[links.under_gap]
        hits = self.hits + links.sum_by_node @ both
        hits += links.sum_under_by_node @ (over & self.under_matches)
        totals = self.totals + links.sum_by_node @ above + links.sum_under_by_node @ over
        if self.hidden_mass is not None:
            hits += self.hidden_mass * both[self.n_real_gaps :]
            totals += self.hidden_mass * above[self.n_real_gaps :]
        return hits, totals

    def _cheapest(self, per_hit: Floats, per_total: Floats) -> Bools:
        """Return the completion with the least Σ per_hit·N - per_total·D."""
        links = self.links
        # What matching costs in the factors below each gap: of known cells, then of other gaps.
        under = per_hit[links.under_node] * self.under_matches
        under -= per_total[links.under_node]
        costs = links.sum_under_by_gap @ under
        for node, gaps in reversed(links.chained_by_node):
            own = costs[gaps]
            change = np.minimum(own + per_hit[node], 0) - np.minimum(own, 0)
            costs[links.gap_above[gaps]] += change - per_total[node]

        matches = costs + per_hit[links.node] * self.parent_matches < 0
        for node, gaps in links.chained_by_node:
            matches[gaps] = costs[gaps] + per_hit[node] * matches[links.gap_above[gaps]] < 0
        return np.asarray(matches)

    def result(self, bound: Floats) -> Relaxed:
        attained = self.attained + self.side.class_term()
        return Relaxed(bound, attained, self.best[: self.n_real_gaps].T)
