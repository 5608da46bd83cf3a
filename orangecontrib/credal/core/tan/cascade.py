"""TANC's margin between two classes, bracketed only as tightly as its sign needs.

The hidden row is either in class b or in class a. With L and U a class's least and greatest log
joint, marked * when the class has the hidden row:

    margin(a, b) = min(L_a - U*_b,  L*_a - U_b)

TANC* gives every class the mass at once, so it has the one case L*_a - U*_b. If the row has
nonMAR gaps, the margin is the least over their values, which both classes share.
"""

import numpy as np

from ..common.arrays import NON_MAR, TOLERANCE, Floats, Ints, blocks, distinct_rows
from ..common.progress import Progress, no_progress, pulse
from ..credal.dominance import Pairs
from ..network.factors import LOWER, UPPER
from ..network.tree_pass import Side, least
from .extremes import BEAM_WIDTH, Extremes, Step
from .search import Bracket, beam_search, least_by_row

_QUICK_WIDTH = 4


class _KnownJoints:
    """What is known of L, L*, -U or -U* for rows × classes. Many pairs share each entry."""

    def __init__(self, codes: Ints, side: Side) -> None:
        """`side` has a mass per row of `codes`. Its classes are filled in as they are asked for."""
        self._codes, self._side = codes, side
        self._known = Bracket.unknown(len(codes), len(side.factors.class_counts))

    def refined(self, step: Step, row: Ints, c: Ints, progress: Progress) -> Bracket:
        """Return these entries, after running `step` once on each that is not yet exact."""
        known = self._known
        is_asked = np.zeros(known.bound.shape, dtype=bool)
        is_asked[row, c] = True
        rows, classes = np.nonzero(is_asked)
        loose = known.attained[rows, classes] - known.bound[rows, classes] > TOLERANCE / 1000
        rows, classes = rows[loose], classes[loose]
        if len(rows):
            side = self._side.take(rows)._replace(classes=classes)
            known.tighten((rows, classes), step(self._codes[rows], side, progress))
        return Bracket(known.bound[row, c], known.attained[row, c])


class Cascade:
    """Brackets the least log P(a, row) / P(b, row). The adversary's mass is given per row."""

    def __init__(self, extremes: Extremes, *, local: bool, quick: bool = False) -> None:
        """A quick cascade stops after the cheap steps, and so leaves more pairs open."""
        self._extremes, self._forest, self._local = extremes, extremes.forest, local
        self._steps = extremes.cheap_steps if quick else extremes.steps
        self._widths = (_QUICK_WIDTH,) if quick else (1, BEAM_WIDTH)

    def side(self, sign: int, classes: Ints, mass: Floats | None) -> Side:
        return Side(self._extremes.factors[sign], sign, classes, mass, self._local)

    def _cases(self, a: Ints, b: Ints, mass: Floats) -> list[tuple[Side, Side]]:
        """Return the sides of a and b for each place where the mass may be."""
        places = [(mass, mass)] if self._local else [(None, mass), (mass, None)]
        return [(self.side(LOWER, a, on_a), self.side(UPPER, b, on_b)) for on_a, on_b in places]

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
        any_class = np.zeros(len(codes), dtype=int)
        joints = [
            [_KnownJoints(codes, side) for side in sides]
            for sides in self._cases(any_class, any_class, mass)
        ]
        bound, attained = Bracket.unknown(len(joints), len(pairs.row))  # cases × pairs
        for step in self._steps:
            for case, (lower, minus_upper) in enumerate(joints):
                # Dominance needs a proof in every case, and falls with a refutation in any.
                unsure = (bound[case] <= TOLERANCE) & (attained.min(axis=0) > TOLERANCE)
                if not unsure.any():
                    continue
                row, a, b = pairs.take(unsure)
                of_a = lower.refined(step, row, a, pulse(progress))
                of_b = minus_upper.refined(step, row, b, pulse(progress))
                bound[case, unsure] = of_a.bound + of_b.bound
                attained[case, unsure] = of_a.attained + of_b.attained
        return Bracket(bound.min(axis=0), attained.min(axis=0))

    def pair_bound(
        self, codes: Ints, a: Ints, b: Ints, mass: Floats, progress: Progress = no_progress
    ) -> Floats:
        """Bound the margin by one pass for both classes, which share each nonMAR gap's value."""
        bounds = []
        for of_a, of_b in self._cases(a, b, mass):
            # The pass wants the side with the hidden row first.
            sides = (of_b, of_a) if of_a.mass is None else (of_a, of_b)
            bounds.append(least(self._forest, codes, *sides, progress=pulse(progress)))
        return np.min(bounds, axis=0)

    def _over_gaps(
        self, codes: Ints, a: Ints, b: Ints, mass: Floats, progress: Progress
    ) -> Bracket:
        """Minimise over the values of the nonMAR gaps too. Here each pair has a row of its own."""
        result = Bracket.unknown(len(codes))
        entangled = self._extremes.entangled
        exact = ~(entangled[a] | entangled[b] | self._forest.summed(codes).any(axis=1))

        # Any one filling can refute. Only a bound on all of them can prove.
        rows = np.flatnonzero(~exact)
        guess = self._likely_worst(codes[rows], a[rows], b[rows])
        result.attained[rows] = self._filled(guess, a[rows], b[rows], mass[rows], progress).attained

        rows = np.flatnonzero(result.is_open)
        bound = self.pair_bound(codes[rows], a[rows], b[rows], mass[rows], progress)
        result.tighten(rows, Bracket(bound, np.where(exact[rows], bound, np.inf)))

        for width in self._widths:
            rows = np.flatnonzero(result.is_open)
            for block in blocks(len(rows), 8 * width * len(self._forest), pulse(progress)):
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
        """Branch on the gaps' values, and run the per-class steps on the fillings that remain."""

        def bound(rows: Ints, filled: Ints) -> Floats:
            return self.pair_bound(filled, a[rows], b[rows], mass[rows], progress)

        options = np.zeros_like(codes), self._forest.cardinalities * (codes == NON_MAR)
        cutoff = np.full(len(codes), np.nextafter(TOLERANCE, 1))
        row, filled, _, unexplored = beam_search(self._forest, bound, codes, options, cutoff, width)
        found = self._filled(filled, a[row], b[row], mass[row], progress)
        return Bracket(
            np.minimum(unexplored, least_by_row(row, found.bound, len(codes))),
            least_by_row(row, found.attained, len(codes)),
        )
