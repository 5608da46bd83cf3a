"""A class's least or greatest joint for rows with no nonMAR gap, in steps from cheap to dear."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints, Progress, blocks
from ..counting.counts import Counts
from ..network.factors import LOWER, UPPER, Factors, extreme_factors, settled_factors
from ..network.forest import Forest
from ..network.tree_pass import Side, least
from .gap_rows import GapRows
from .relaxation import Relaxed, by_tallies, relax
from .search import beam_search, least_by_row
from .tallies import states_per_arc

# The budgets count work and not time, so that results repeat.
#: Branches kept per row in a search.
BEAM_WIDTH = 48
#: Completions × table cells that may be tried for one row and class.
_ENUMERATION_BUDGET = 400_000
#: Pairs of states that the bound by tallies may visit for one row and class.
_TALLY_BUDGET = 1_000_000
_ROUNDS = 6
#: Terms of a sum over MAR gaps that may be bounded one by one.
_MOST_FILLINGS = 16


class Bracket(NamedTuple):
    """A least value lies between `bound` and `attained`, which some model reaches."""

    bound: Floats
    attained: Floats

    @classmethod
    def unknown(cls, *shape: int) -> "Bracket":
        return cls(np.full(shape, -np.inf), np.full(shape, np.inf))

    def tighten(self, where: Ints | Bools | slice | tuple[Ints, Ints], by: "Bracket") -> None:
        self.bound[where] = np.maximum(self.bound[where], by.bound)
        self.attained[where] = np.minimum(self.attained[where], by.attained)


Step: TypeAlias = Callable[[Ints, Side, Progress], Bracket]
_Method: TypeAlias = Callable[[GapRows, Ints, Bools, Side], Relaxed]


class Extremes:
    """Each step brackets the least signed log joint of a `Side` that has `self.factors`."""

    def __init__(self, counts: Counts, smoothing: float) -> None:
        self._counts, self._smoothing = counts, smoothing
        self.forest = Forest(counts.parents, counts.cardinalities)
        self.factors = {sign: extreme_factors(counts, smoothing, sign) for sign in (LOWER, UPPER)}
        self._gaps = GapRows.by_class(counts, self.forest)
        #: The classes in which one completion cannot make every factor extreme at once.
        self.entangled = np.isin(np.arange(len(counts.per_class)), list(self._gaps))
        self._n_cells = sum(hits[0].size for hits in self.factors[LOWER].hits)
        self._enumerated: dict[tuple[int, int], Factors | None] = {}
        self.steps: list[Step] = [
            self._by_factor,
            self._guess,
            self._relax,
            self._tally,
            self._search,
            self._enumerate,
        ]

    @cached_property
    def _settled(self) -> dict[int, Factors]:
        return {sign: settled_factors(self._counts, self._smoothing, sign) for sign in self.factors}

    @cached_property
    def _usual_values(self) -> Ints:
        """Each class's most frequent value of each feature."""
        return np.array([hits.sum(axis=1).argmax(axis=1) for hits in self.factors[LOWER].hits]).T

    def _hides_in_sum(self, codes: Ints, side: Side) -> Bools:
        """Return the rows where the pass chooses the hidden row inside a sum, so is inexact."""
        return np.asarray(self.forest.summed(codes).any(axis=1) & side.has_hidden_row)

    def _by_factor(self, codes: Ints, side: Side, _progress: Progress) -> Bracket:
        bound = least(self.forest, codes, side)
        inexact = self.entangled[side.classes] | self._hides_in_sum(codes, side)
        return Bracket(bound, np.where(inexact, np.inf, bound))

    def _with_likely_hidden_row(self, codes: Ints, side: Side) -> tuple[Ints, Side]:
        """Return the rows with usual values in their gaps, and a side whose pass is exact."""
        filled = np.where(codes == MAR, self._usual_values[side.classes], codes)
        if not side.has_hidden_row:
            return filled, side
        other = (filled + 1) % self.forest.cardinalities
        guess = np.where((codes == MAR) | (side.sign == UPPER), filled, other)
        return filled, side._replace(hidden=np.where(self._undecided_nodes(codes), guess, -1))

    def _guess(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Try one likely hidden row, and one likely completion."""
        result = self._per_class(partial(relax, rounds=1), codes, side, progress)
        plain = ~self.entangled[side.classes]
        _, side = self._with_likely_hidden_row(codes[plain], side.take(plain))
        result.attained[plain] = least(self.forest, codes[plain], side)
        return result

    def _relax(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        return self._per_class(
            partial(relax, rounds=_ROUNDS), codes, side, progress, _MOST_FILLINGS
        )

    def _tally(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        result = Bracket.unknown(len(codes))
        for c, gaps in self._gaps.items():
            rows, work = np.flatnonzero(side.classes == c), states_per_arc(gaps)
            if work.sum() <= _TALLY_BUDGET:
                for block in blocks(len(rows), int(work.max()), progress):
                    some = rows[block]
                    found = self._per_class(
                        by_tallies, codes[some], side.take(some), progress, _MOST_FILLINGS
                    )
                    result.tighten(some, found)
        return result

    def _per_class(
        self, method: _Method, codes: Ints, side: Side, progress: Progress, most_fillings: int = 0
    ) -> Bracket:
        """Apply a method for complete rows to the entangled classes."""
        result = Bracket.unknown(len(codes))
        for c, gaps in self._gaps.items():
            rows = np.flatnonzero(side.classes == c)
            cells = int((gaps.codes == NON_MAR).sum()) // 4 + self._n_cells // 4
            for block in blocks(len(rows), cells, progress):
                some = rows[block]
                result.tighten(
                    some, self._one_class(method, c, codes[some], side.take(some), most_fillings)
                )
        return result

    def _one_class(
        self, method: _Method, c: int, codes: Ints, side: Side, most_fillings: int
    ) -> Bracket:
        gaps, settled = self._gaps[c], self._settled[side.sign]
        filled, side = self._with_likely_hidden_row(codes, side._replace(factors=settled))
        summed = self.forest.summed(codes)
        used = summed | (codes != MAR)
        bound, attained, matches = method(gaps, filled, used, side)
        rows = np.flatnonzero(summed.any(axis=1))
        if not len(rows):
            return Bracket(bound, attained)

        # One value stood in for each summed gap, so only the completion is of use.
        nodes = np.nonzero(gaps.codes == NON_MAR)[1]
        values = (filled[rows][:, nodes] + ~matches[rows]) % self.forest.cardinalities[nodes]
        concrete = side.take(rows)._replace(
            factors=gaps.completed(settled, c, values), classes=np.arange(len(rows))
        )
        bound[rows], attained[rows] = -np.inf, least(self.forest, codes[rows], concrete)
        # A short sum is bounded term by term.
        sizes = np.where(summed, self.forest.cardinalities, 1)
        rows = rows[np.log(sizes[rows]).sum(axis=1) < np.log(most_fillings + 0.5)]
        n_terms, totals = sizes[rows].prod(axis=1), np.full(len(codes), -np.inf)
        strides = np.cumprod(sizes[rows], axis=1) // sizes[rows]
        for term in range(n_terms.max(initial=0)):
            r, stride = rows[n_terms > term], strides[n_terms > term]
            each = np.where(summed[r], term // stride % sizes[r], filled[r])
            totals[r] = np.logaddexp(
                totals[r], side.sign * method(gaps, each, used[r], side.take(r)).bound
            )
        bound[rows] = side.sign * totals[rows]
        return Bracket(bound, attained)

    def _undecided_nodes(self, codes: Ints) -> Bools:
        """Return the nodes whose hidden value, once given, makes the pass exact."""
        summed = self.forest.summed(codes)
        under_sum = summed[:, self.forest.parents] & (self.forest.parents >= 0)
        return summed | (under_sum & (codes >= 0) & self.forest.has_children)

    def _search(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        result = Bracket.unknown(len(codes))
        rows = np.flatnonzero(self._hides_in_sum(codes, side))
        for block in blocks(len(rows), BEAM_WIDTH * 8 * len(self.forest), progress):
            some = rows[block]
            result.tighten(some, self._search_hidden_row(codes[some], side.take(some), progress))
        result.attained[self.entangled[side.classes]] = np.inf
        return result

    def _search_hidden_row(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        def bound(rows: Ints, hidden: Ints) -> Floats:
            progress(0)
            return least(self.forest, codes[rows], side.take(rows)._replace(hidden=hidden))

        # At an observed node only "matches" and "does not" differ.
        sizes = np.where(codes == MAR, self.forest.cardinalities, 2) * self._undecided_nodes(codes)
        options, free = (np.maximum(codes, 0), sizes), np.full(codes.shape, -1)
        best = np.full(len(codes), np.inf)
        for width in (1, BEAM_WIDTH):
            leaves = beam_search(self.forest, bound, free, options, best - 1e-12, width)
            best = np.minimum(best, least_by_row(leaves.row, leaves.bound, len(codes)))
        return Bracket(np.minimum(best, leaves.unexplored), best)

    def _enumerate(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Try every completion, in the classes that have few enough."""
        result = Bracket.unknown(len(codes))
        for c in self._gaps:
            rows = np.flatnonzero(side.classes == c)
            tables = self._all_tables(c, side.sign) if len(rows) else None
            if tables is None:
                continue
            n = len(tables.class_counts)
            for block in blocks(len(rows), 4 * n * len(self.forest), progress):
                some = rows[block]
                each = side.take(np.repeat(some, n))
                each = each._replace(factors=tables, classes=np.tile(np.arange(n), len(some)))
                result.tighten(some, self._best_completion(codes[some], each, progress))
        return result

    def _best_completion(self, codes: Ints, each: Side, progress: Progress) -> Bracket:
        n = len(each.classes) // len(codes)
        bounds = least(self.forest, np.repeat(codes, n, axis=0), each).reshape(-1, n)
        attained = bounds.min(axis=1)
        rows = np.flatnonzero(self._hides_in_sum(codes, each))
        if len(rows):
            top = np.argsort(bounds[rows], axis=1, kind="stable")[:, :BEAM_WIDTH]
            items = (rows[:, None] * n + top).ravel()
            found = self._search_hidden_row(codes[items // n], each.take(items), progress)
            bounds.flat[items] = found.bound
            attained[rows] = found.attained.reshape(top.shape).min(axis=1)
        return Bracket(bounds.min(axis=1), attained)

    def _all_tables(self, c: int, sign: int) -> Factors | None:
        if (c, sign) not in self._enumerated:
            found = self._gaps[c].all_completions(_ENUMERATION_BUDGET // self._n_cells)
            self._enumerated[c, sign] = found and found[0].completed(
                self._settled[sign], c, found[1]
            )
        return self._enumerated[c, sign]
