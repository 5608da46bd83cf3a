"""One class whose nonMAR training gaps lie in features with children.

Such a gap enters its own factor and its children's, so no completion makes all of them extreme at
once. The methods of `relaxation` bound the joint of a complete test row. Here they are extended
to rows with MAR gaps, where the joint is a sum over the gaps' values v:

    Σ_v min_z P_z(row, v)  ≤  min_z Σ_v P_z(row, v)  ≤  Σ_v P_z*(row, v)

for completions z, and any one completion z*. For the greatest joint, turn the signs round.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints, blocks
from ..common.progress import Progress
from ..network.factors import Factors
from ..network.tree_pass import Side, least
from .gap_rows import GapRows
from .relaxation import Relaxed
from .search import Bracket, hides_in_sum, search_hidden_row, with_likely_hidden_row

#: Bounds a side for complete test rows, leaving out the factors of the nodes that are not used.
Method: TypeAlias = Callable[[GapRows, Ints, Bools, Side], Relaxed]

#: Completions × table cells that may be tried for one row and class.
_ENUMERATION_BUDGET = 400_000


class EntangledClass:
    """Class `index`. `settled` holds, by sign, the tables of all the cells but its `gaps`."""

    def __init__(self, index: int, gaps: GapRows, settled: dict[int, Factors]) -> None:
        self.index, self.gaps, self._settled = index, gaps, settled
        self._forest = gaps.forest
        self._n_cells = sum(hits[0].size for hits in next(iter(settled.values())).hits)
        #: The numbers that a method holds for one test row.
        self.cells_per_row = 4 * int((gaps.codes == NON_MAR).sum()) + self._n_cells // 4
        self._enumerated: dict[int, Factors] = {}

    def bracket(
        self,
        method: Method,
        codes: Ints,
        filled: Ints,
        side: Side,
        most_terms: int,
        progress: Progress,
    ) -> Bracket:
        """Apply `method`. `filled` is `codes` with likely values in the MAR gaps.

        A sum of more than `most_terms` terms gets no bound, only a value that is attained.
        """
        side = side._replace(factors=self._settled[side.sign])
        side = with_likely_hidden_row(self._forest, codes, filled, side)
        summed = self._forest.summed(codes)
        bound, attained, matches = method(self.gaps, filled, summed | (codes != MAR), side)

        # With a sum that was only its likeliest term, of which just the completion z* is of use.
        rows = np.flatnonzero(summed.any(axis=1))
        if len(rows):
            tables = self._completed(side.sign, filled[rows], matches[rows])
            under_z = side.take(rows)._replace(factors=tables, classes=np.arange(len(rows)))
            bound[rows], attained[rows] = -np.inf, least(self._forest, codes[rows], under_z)
            log_terms = summed[rows] @ np.log(self._forest.cardinalities)
            rows = rows[log_terms < np.log(most_terms + 0.5)]
            bound[rows] = self._by_term(
                method, codes[rows], filled[rows], side.take(rows), progress
            )
        return Bracket(bound, attained)

    def _completed(self, sign: int, rows: Ints, matches: Bools) -> Factors:
        """Return tables per test row, with each gap given the row's value or else the next one."""
        nodes = self.gaps.links.node
        values = (rows[:, nodes] + ~matches) % self._forest.cardinalities[nodes]
        return self.gaps.completed(self._settled[sign], self.index, values)

    def any_tables(self, sign: int) -> Factors:
        """Return the tables under one completion, which deals out the values in turn."""
        nodes = self.gaps.links.node
        values = np.arange(len(nodes)) % self._forest.cardinalities[nodes]
        return self.gaps.completed(self._settled[sign], self.index, values[None])

    def _by_term(
        self, method: Method, codes: Ints, filled: Ints, side: Side, progress: Progress
    ) -> Floats:
        """Return the signed log of Σ_v (the bound for the row with v in its summed gaps)."""
        summed = self._forest.summed(codes)
        used = summed | (codes != MAR)
        # A term's number, written in the mixed radix of `sizes`, gives the gaps' values.
        sizes = np.where(summed, self._forest.cardinalities, 1)
        n_terms, strides = sizes.prod(axis=1), np.cumprod(sizes, axis=1) // sizes
        total = np.full(len(codes), -np.inf)
        for term in range(n_terms.max(initial=0)):
            progress(0)
            r = np.flatnonzero(n_terms > term)
            complete = np.where(summed[r], term // strides[r] % sizes[r], filled[r])
            found = method(self.gaps, complete, used[r], side.take(r))
            total[r] = np.logaddexp(total[r], side.sign * found.bound)
        return side.sign * total

    @cached_property
    def completions(self) -> tuple[GapRows, Ints] | None:
        """The gaps as single rows, and every completion of them; None if there are too many."""
        return self.gaps.all_completions(_ENUMERATION_BUDGET // self._n_cells)

    def enumerate(self, codes: Ints, side: Side, width: int, progress: Progress) -> Bracket:
        """Try every completion, if there are few enough."""
        result, sign = Bracket.unknown(len(codes)), side.sign
        if self.completions is not None:
            single_rows, values = self.completions
            if sign not in self._enumerated:
                tables = single_rows.completed(self._settled[sign], self.index, values)
                self._enumerated[sign] = tables
            side = side._replace(factors=self._enumerated[sign])
            cells = 4 * len(values) * len(self._forest)
            for block in blocks(len(codes), cells, progress):
                found = self._best(codes[block], side.take(block), width, progress)
                result.tighten(block, found)
        return result

    def _best(self, codes: Ints, side: Side, width: int, progress: Progress) -> Bracket:
        """Return the least over the completions, which are the "classes" of the side's tables."""
        n = len(side.factors.class_counts)
        row, completion = np.divmod(np.arange(len(codes) * n), n)
        each = side.take(row)._replace(classes=completion)
        bounds = least(self._forest, codes[row], each, progress=progress).reshape(-1, n)
        attained = bounds.min(axis=1)

        # Where the pass was inexact, search the hidden row under the most promising completions.
        rows = np.flatnonzero(hides_in_sum(self._forest, codes, side))
        if len(rows):
            promising = np.argsort(bounds[rows], axis=1, kind="stable")[:, :width]
            items = (rows[:, None] * n + promising).ravel()
            found = search_hidden_row(
                self._forest, codes[row[items]], each.take(items), width, progress
            )
            bounds.flat[items] = found.bound
            attained[rows] = found.attained.reshape(promising.shape).min(axis=1)
        return Bracket(bounds.min(axis=1), attained)
