"""TANC's margin between two classes, bracketed only as tightly as its sign needs."""

import numpy as np

from ..common.arrays import NON_MAR, TOLERANCE, Bools, Floats, Ints, Progress, blocks, distinct_rows
from ..credal.dominance import Pairs
from ..network.factors import LOWER, UPPER
from ..network.tree_pass import Side, least
from .extremes import BEAM_WIDTH, Bracket, Extremes
from .search import beam_search, least_by_row


def _is_open(bracket: Bracket) -> Bools:
    return (bracket.bound <= TOLERANCE) & (bracket.attained > TOLERANCE)


class Cascade:
    """Brackets the least log P(a, row) / P(b, row). The adversary's mass is given per row."""

    def __init__(self, extremes: Extremes, *, local: bool) -> None:
        self._extremes, self._forest, self._local = extremes, extremes.forest, local
        #: Whether class a and class b have the mass. The hidden row is in one of them.
        self._cases = [(True, True)] if local else [(False, True), (True, False)]

    def side(self, sign: int, classes: Ints, mass: Floats | None) -> Side:
        return Side(self._extremes.factors[sign], sign, classes, mass, self._local)

    def margins(self, codes: Ints, pairs: Pairs, mass: Floats, progress: Progress) -> Bracket:
        result = Bracket.unknown(len(pairs.row))
        has_gap = (codes == NON_MAR).any(axis=1)[pairs.row]
        result.tighten(~has_gap, self._by_class(codes, pairs.take(~has_gap), mass, progress))
        gappy = np.flatnonzero(has_gap)
        for block in blocks(len(gappy), 8 * len(self._forest), progress, most=16384):
            row, a, b = pairs.take(gappy[block])
            result.tighten(gappy[block], self._over_gaps(codes[row], a, b, mass[row], progress))
        return result

    def _by_class(self, codes: Ints, pairs: Pairs, mass: Floats, progress: Progress) -> Bracket:
        """With no nonMAR gap in the row, the two classes' extremes are separate problems."""
        result = Bracket.unknown(len(self._cases), len(pairs.row))
        n_classes = len(self._extremes.entangled)
        known = {
            (sign, has_mass): Bracket.unknown(len(codes), n_classes)
            for case in self._cases
            for sign, has_mass in zip((LOWER, UPPER), case, strict=True)
        }
        for step in self._extremes.steps:
            for case, bound, attained in zip(self._cases, *result, strict=True):
                unsure = (bound <= TOLERANCE) & (result.attained.min(axis=0) > TOLERANCE)
                if not unsure.any():
                    continue
                row, *classes = pairs.take(unsure)
                bound[unsure] = attained[unsure] = 0
                for sign, has_mass, cs in zip((LOWER, UPPER), case, classes, strict=True):
                    joints = known[sign, has_mass]
                    r, c = np.divmod(np.unique(row * n_classes + cs), n_classes)
                    loose = joints.attained[r, c] - joints.bound[r, c] > TOLERANCE / 1000
                    r, c = r[loose], c[loose]
                    if len(r):
                        progress(0)
                        side = self.side(sign, c, mass[r] if has_mass else None)
                        joints.tighten((r, c), step(codes[r], side, progress))
                    bound[unsure] += joints.bound[row, cs]
                    attained[unsure] += joints.attained[row, cs]
        return Bracket(result.bound.min(axis=0), result.attained.min(axis=0))

    def pair_bound(self, codes: Ints, a: Ints, b: Ints, mass: Floats) -> Floats:
        """Bound the margin by one pass for both classes, which share each nonMAR gap's value."""
        bounds = []
        for a_has_mass, b_has_mass in self._cases:
            sides = [
                self.side(LOWER, a, mass if a_has_mass else None),
                self.side(UPPER, b, mass if b_has_mass else None),
            ]
            bounds.append(least(self._forest, codes, *(sides if a_has_mass else sides[::-1])))
        return np.min(bounds, axis=0)

    def _over_gaps(
        self, codes: Ints, a: Ints, b: Ints, mass: Floats, progress: Progress
    ) -> Bracket:
        """Minimise over the values of the nonMAR gaps too. Here each pair has a row of its own."""
        result = Bracket.unknown(len(codes))
        entangled = self._extremes.entangled
        exact = ~(entangled[a] | entangled[b] | self._forest.summed(codes).any(axis=1))

        rows = np.flatnonzero(~exact)
        guess = self._likely_worst(codes[rows], a[rows], b[rows])
        result.attained[rows] = self._filled(guess, a[rows], b[rows], mass[rows], progress).attained

        rows = np.flatnonzero(_is_open(result))
        bound = self.pair_bound(codes[rows], a[rows], b[rows], mass[rows])
        result.tighten(rows, Bracket(bound, np.where(exact[rows], bound, np.inf)))

        for width in (1, BEAM_WIDTH):
            rows = np.flatnonzero(_is_open(result))
            for block in blocks(len(rows), 8 * width * len(self._forest), progress):
                r = rows[block]
                result.tighten(r, self._search(codes[r], a[r], b[r], mass[r], width, progress))
        return result

    def _likely_worst(self, codes: Ints, a: Ints, b: Ints) -> Ints:
        """Fill the gaps from the roots down, each with the worst value for its own factor."""
        filled, factors = codes.copy(), self._extremes.factors
        for node in self._forest.order:
            rows = np.flatnonzero(codes[:, node] == NON_MAR)
            parent = self._forest.parents[node]
            above = np.maximum(filled[rows, parent], 0) if parent >= 0 else 0
            for_a = factors[LOWER].hits[node][a[rows], above]
            for_b = factors[UPPER].hits[node][b[rows], above]
            filled[rows, node] = (for_a / (for_b + 0.5)).argmin(axis=1)
        return filled

    def _filled(self, codes: Ints, a: Ints, b: Ints, mass: Floats, progress: Progress) -> Bracket:
        """Run the per-class steps on filled rows, sharing the work among equal ones."""
        first, row = distinct_rows(np.column_stack([codes, mass]))
        return self._by_class(codes[first], Pairs(row, a, b), mass[first], progress)

    def _search(
        self, codes: Ints, a: Ints, b: Ints, mass: Floats, width: int, progress: Progress
    ) -> Bracket:
        def bound(rows: Ints, filled: Ints) -> Floats:
            progress(0)
            return self.pair_bound(filled, a[rows], b[rows], mass[rows])

        options = np.zeros_like(codes), self._forest.cardinalities * (codes == NON_MAR)
        cutoff = np.full(len(codes), np.nextafter(TOLERANCE, 1))
        row, filled, _, unexplored = beam_search(self._forest, bound, codes, options, cutoff, width)
        found = self._filled(filled, a[row], b[row], mass[row], progress)
        return Bracket(
            np.minimum(unexplored, least_by_row(row, found.bound, len(codes))),
            least_by_row(row, found.attained, len(codes)),
        )
