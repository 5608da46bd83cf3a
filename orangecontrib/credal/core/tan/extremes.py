"""A class's least or greatest joint for rows with no nonMAR gap, in steps from cheap to dear.

The adversary chooses a hidden row h of weight S, and a completion z of the nonMAR training gaps:

    P(c, row) = (n_c + S) · Π_i N_i(z, h) / D_i(z, h),   summed over the row's MAR gaps

N_i counts the class's rows that match the test row at feature i and at its parent, and D_i those
that match at the parent. Every step brackets min over (z, h) of sign · log P(c, row), where the
sign is +1 for the least joint and -1 for the greatest.

On complete data the first step is exact. Two things make it a mere bound:

- a gap in a feature with children ties several factors to one z (see `entangled`);
- a sum ties several terms to one h (see `search`).

A step leaves the bracket unknown in the rows where it has nothing to add.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from ..common.arrays import MAR, Ints, blocks
from ..common.progress import Progress
from ..counting.counts import Counts
from ..network.factors import LOWER, UPPER, Factors, extreme_factors, settled_factors
from ..network.forest import Forest
from ..network.tree_pass import Side, least
from .entangled import EntangledClass, Method
from .gap_rows import GapRows
from .relaxation import by_tallies, relax
from .search import Bracket, hides_in_sum, search_hidden_row, with_likely_hidden_row
from .tallies import states_per_arc

# The budgets count work and not time, so that results repeat.
#: Branches kept per row in a search.
BEAM_WIDTH = 48
#: Pairs of states that the bound by tallies may visit for one row and class.
_TALLY_BUDGET = 1_000_000
#: Where no feature lacks this share of a class, lines fit the logs well, and tallies get less.
_FEW_GAPS, _TALLY_BUDGET_FOR_FEW_GAPS = 0.1, 30_000
#: How often the relaxation moves its tangents.
_ROUNDS = 6
#: Terms of a sum over MAR gaps that may be bounded one by one.
_MOST_TERMS = 16

Step: TypeAlias = Callable[[Ints, Side, Progress], Bracket]


class Extremes:
    """Each of `steps` brackets the least signed log joint of a `Side` that has `self.factors`."""

    def __init__(self, counts: Counts, smoothing: float) -> None:
        self.forest = Forest(counts.parents, counts.cardinalities)
        self.factors = {sign: extreme_factors(counts, smoothing, sign) for sign in (LOWER, UPPER)}
        gaps = GapRows.by_class(counts, self.forest)
        settled = {sign: settled_factors(counts, smoothing, sign) for sign in self.factors if gaps}
        self._classes = [EntangledClass(c, rows, settled) for c, rows in gaps.items()]
        #: The classes in which one completion cannot make every factor extreme at once.
        self.entangled = np.isin(np.arange(len(counts.per_class)), list(gaps))
        #: classes × features: the most frequent value.
        usual = [hits.sum(axis=1).argmax(axis=1) for hits in self.factors[LOWER].hits]
        self._usual = np.array(usual, dtype=int).reshape(-1, len(self.entangled)).T
        self.cheap_steps: list[Step] = [self._by_factor, self._guess]
        self.steps = [*self.cheap_steps, self._relax, self._tally, self._search, self._enumerate]

    def can_enumerate(self) -> bool:
        """Say whether every class has few enough completions to try them all."""
        return all(own.completions is not None for own in self._classes)

    def attainable_factors(self, sign: int) -> Factors:
        """Return tables whose product, for any complete row, some real completion gives."""
        class_counts, *parts = self.factors[sign]
        hits, totals = ([table.copy() for table in part] for part in parts)
        for own in self._classes:
            completed = own.any_tables(sign)
            for table, new in zip(hits + totals, completed.hits + completed.totals, strict=True):
                table[own.index] = new[0]
        return Factors(class_counts, hits, totals)

    def _by_factor(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Let each factor have its own completion: Π_i min_z N_i / D_i ≤ min_z Π_i N_i / D_i."""
        bound = least(self.forest, codes, side, progress=progress)
        inexact = self.entangled[side.classes] | hides_in_sum(self.forest, codes, side)
        return Bracket(bound, np.where(inexact, np.inf, bound))

    def _guess(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Try one likely hidden row, and one likely completion."""
        result = self._per_class(partial(relax, rounds=1), codes, side, 0, progress)
        plain = ~self.entangled[side.classes]
        codes, side = codes[plain], side.take(plain)
        side = with_likely_hidden_row(self.forest, codes, self._filled(codes, side), side)
        result.attained[plain] = least(self.forest, codes, side, progress=progress)
        return result

    def _relax(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Replace the logs by straight lines. That is tight for large counts."""
        return self._per_class(partial(relax, rounds=_ROUNDS), codes, side, _MOST_TERMS, progress)

    def _tally(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Track how many of each feature's gaps match. That is tight for small classes."""
        result = Bracket.unknown(len(codes))
        for own, rows in self._entangled_rows(side):
            work = states_per_arc(own.gaps)
            has_few = own.gaps.per_node.max() < _FEW_GAPS * side.factors.class_counts[own.index]
            if work.sum() <= (_TALLY_BUDGET_FOR_FEW_GAPS if has_few else _TALLY_BUDGET):
                for block in blocks(len(rows), int(work.max())):
                    r = rows[block]
                    found = self._per_class(
                        by_tallies, codes[r], side.take(r), _MOST_TERMS, progress
                    )
                    result.tighten(r, found)
        return result

    def _search(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Search for the one hidden row that is worst for a whole sum."""
        result = Bracket.unknown(len(codes))
        rows = np.flatnonzero(hides_in_sum(self.forest, codes, side))
        for block in blocks(len(rows), BEAM_WIDTH * 8 * len(self.forest), progress):
            r = rows[block]
            found = search_hidden_row(self.forest, codes[r], side.take(r), BEAM_WIDTH, progress)
            result.tighten(r, found)
        # These tables belong to no single completion, so no model attains their value.
        result.attained[self.entangled[side.classes]] = np.inf
        return result

    def _enumerate(self, codes: Ints, side: Side, progress: Progress) -> Bracket:
        """Try every completion, in the classes that have few enough."""
        result = Bracket.unknown(len(codes))
        for own, rows in self._entangled_rows(side):
            progress(0)
            result.tighten(rows, own.enumerate(codes[rows], side.take(rows), BEAM_WIDTH, progress))
        return result

    def _per_class(
        self, method: Method, codes: Ints, side: Side, most_terms: int, progress: Progress
    ) -> Bracket:
        """Apply a method to each entangled class, a block of rows at a time."""
        result, filled = Bracket.unknown(len(codes)), self._filled(codes, side)
        for own, rows in self._entangled_rows(side):
            for block in blocks(len(rows), own.cells_per_row, progress):
                r = rows[block]
                found = own.bracket(method, codes[r], filled[r], side.take(r), most_terms, progress)
                result.tighten(r, found)
        return result

    def _entangled_rows(self, side: Side) -> Iterator[tuple[EntangledClass, Ints]]:
        """Yield each entangled class that the side asks about, with its rows."""
        for own in self._classes:
            if len(rows := np.flatnonzero(side.classes == own.index)):
                yield own, rows

    def _filled(self, codes: Ints, side: Side) -> Ints:
        return np.where(codes == MAR, self._usual[side.classes], codes)
