"""What the classifiers with an adversarial prior share: NCC, NCC-EDM and TANC.

Margins in closed form, for rows in which every factor is one ratio of counts.

Give class b a mass S that matches the row everywhere, and class a a mass S that matches nowhere:

    upper_b(S) = log(n_b + S) + Σ_j log (k_bj + S) / (d_bj + S)
    lower_a(S) = log n_a      + Σ_j log  k_aj      / (d_aj + S)

The margin lies between lower_a(S) - upper_b(S), where both have the whole mass, and
lower_a(0) - upper_b(S), which the adversary attains by putting it all on b.
"""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks, row_sums
from ..common.progress import Progress, pulse
from ..common.roots import last_positive, rising_root
from ..counting.counts import Counts
from ..network.precise import PreciseClassifier
from .dominance import CredalClassifier, Pairs

#: A count and total so large that no prior moves their ratio from 1. It stands for a MAR gap.
NEUTRAL = 1e100
#: Few enough rows for the processor's cache.
_BLOCK_ROWS = 1024
#: A row that this little mass unsettles was never determinate.
_LEAST_MASS = 1e-9
_PRECISION = 1e-7
_JUST_BELOW = 1 - 10 * _PRECISION


class Attack(NamedTuple):
    """n per class; k and d as slots × classes, both NEUTRAL in the slot of a MAR gap."""

    n: Floats
    k: Floats
    d: Floats

    def breaking_mass(
        self, slots: Ints, b: Ints, lead: Floats, low: Floats, high: Floats
    ) -> Floats:
        """Return the S in [low, high] at which upper_b(S) catches up with lead = lower_a(0)."""
        cells = slots * len(self.n) + b[:, None]
        n, k, d = self.n[b], self.k.take(cells), self.d.take(cells)

        def overtaking(log_mass: Floats, which: Ints) -> tuple[Floats, Floats]:
            mass = np.exp(log_mass)
            classes = n[which] + mass
            hits = k[which] + mass[:, None]
            totals = d[which] + mass[:, None]
            upper = np.log(classes) + row_sums(np.log(hits / totals))
            slope = 1 / classes + row_sums(1 / hits - 1 / totals)
            return upper - lead[which] + TOLERANCE, slope * mass

        # upper_b is concave in S, so its tangent at `low` gives a start just short of the root.
        value, slope = overtaking(np.log(low), np.arange(len(b)))
        start = np.clip(low * (1 - value / slope), low, high)
        top = np.where(value < 0, high, low)
        found = np.exp(rising_root(overtaking, np.log(low), np.log(top), np.log(start), 1e-7))
        return np.clip(found, low, top)

    def sure_margins(self, slots: Ints, a: Ints, lead: Floats, mass: Floats) -> Floats:
        """Return lower_a(S) - upper_b(S) as rows × every class b, with lead = lower_a(0)."""
        margins = np.empty((len(slots), len(self.n)))
        for block in blocks(len(slots), slots.shape[1] * len(self.n), most=_BLOCK_ROWS):
            own, added = slots[block], mass[block, None]
            hits, totals = self.k.take(own, axis=0), self.d.take(own, axis=0)
            hits += added[..., None]
            hits /= totals + added[..., None]
            upper = np.log(self.n + added) + np.einsum("ijk->ik", np.log(hits))
            d_a = totals[np.arange(len(own)), :, a[block]]
            with np.errstate(divide="ignore"):
                lower = lead[block] - row_sums(np.log1p(added / d_a))
            margins[block] = lower[:, None] - upper
        return margins


class PriorClassifier(CredalClassifier):
    """A prior of mass s: the share epsilon is spread evenly, and an adversary places the rest."""

    def __init__(self, counts: Counts, s: float, epsilon: float) -> None:
        super().__init__(counts)
        self.smoothing = s * epsilon
        self.mass = s * (1 - epsilon)
        self._class_counts = counts.per_class + self.smoothing / self.n_classes

    @abstractmethod
    def margins(self, codes: Ints, pairs: Pairs, mass: Floats, progress: Progress) -> Floats:
        """Return the least log P(a, row) / P(b, row), with the adversary's mass given per row.

        A value may be a bound, but is above the tolerance only if the true margin is.
        """

    @abstractmethod
    def _lookup(self, mass: float) -> tuple[Floats, Floats]:
        """Return the slots' terms and the class terms: lower for each class, then upper."""

    @abstractmethod
    def _has_closed_form(self, codes: Ints) -> Bools:
        """Return the rows for which the formulas of `Attack` hold."""

    @abstractmethod
    def _upper_counts(self) -> tuple[Floats, Floats]:
        """Return the k and d of those formulas."""

    @property
    def _precision(self) -> float:
        """The share by which a search for robustness may fall short."""
        return _PRECISION

    @cached_property
    def _with_mass(self) -> tuple[Floats, Floats]:
        return self._lookup(self.mass)

    @cached_property
    def _without_mass(self) -> tuple[Floats, Floats]:
        return self._lookup(0)

    @cached_property
    def _attack(self) -> Attack:
        return Attack(self._class_counts, *self._upper_counts())

    @cached_property
    def _precise(self) -> PreciseClassifier:
        return PreciseClassifier(self.counts, self.smoothing)

    def _robustness(self, codes: Ints, progress: Progress) -> Floats:
        """Find the mass at which the leading class first fails to dominate a rival."""
        sets, _ = self.undominated(codes, pulse(progress))
        determinate = sets.sum(axis=1) == 1
        score = self._precise.log_joint(codes, pulse(progress))
        leader = np.where(sets, score, -np.inf).argmax(axis=1)
        score[np.arange(len(codes)), leader] = -np.inf
        # Starting the bracket at the model's own mass makes the result agree with its sets.
        own = max(self.mass, _LEAST_MASS)
        overwhelming = 4 * (len(self.slots) + 2) * self._class_counts.sum() + 2 * own
        low = np.where(determinate, own, _LEAST_MASS)
        high = np.where(determinate, overwhelming, own)

        nearest = Pairs(np.arange(len(codes)), leader, score.argmax(axis=1))
        limit = self._first_break(codes, nearest, low, high, pulse(progress, 0.5))
        limit[limit <= _LEAST_MASS] = 0
        return np.where(determinate, np.maximum(limit, np.nextafter(self.mass, np.inf)), limit)

    def _first_break(
        self, codes: Ints, nearest: Pairs, low: Floats, high: Floats, progress: Progress
    ) -> Floats:
        """Solve for the nearest rival, then look for an attack that succeeds with less."""
        limit, is_closed = high.copy(), self._has_closed_form(codes)
        rows, a, b = nearest.take(is_closed)
        if len(rows):
            slots, lead = self.slots.of(codes[rows]), self._leads(codes[rows], a)
            limit[rows] = self._attack.breaking_mass(slots, b, lead, low[rows], high[rows])
        pairs, rows = nearest.take(~is_closed), nearest.row
        while len(rows):
            r = pairs.row
            limit[r] = self._breaking_mass(codes, pairs, low[r], limit[r], progress)
            rows = rows[limit[rows] * _JUST_BELOW > low[rows]]
            below = limit[rows] * _JUST_BELOW
            margins = self._against_all(codes[rows], nearest.a[rows], below, progress)
            broken = margins.min(axis=1) <= TOLERANCE
            rows = rows[broken]
            # Each round lowers the limit of the rows that go on, so the loop ends.
            limit[rows] = below[broken]
            pairs = Pairs(rows, nearest.a[rows], margins[broken].argmin(axis=1))
        return limit

    def _leads(self, codes: Ints, a: Ints) -> Floats:
        """Return class a's least log joint when it has none of the mass."""
        table, class_terms = self._without_mass
        cells = self.slots.of(codes) * table.shape[1] + a[:, None]
        return row_sums(table.take(cells)) + class_terms[a]

    def _breaking_mass(
        self, codes: Ints, pairs: Pairs, low: Floats, high: Floats, progress: Progress
    ) -> Floats:
        """Return the most mass in [low, high] under which each pair's dominance is proved."""

        def excess(log_mass: Floats, which: Ints) -> Floats:
            row, a, b = pairs.take(which)
            local = Pairs(np.arange(len(row)), a, b)
            margins = self.margins(codes[row], local, np.exp(log_mass), progress)
            return np.clip(margins - TOLERANCE, -1e3, 1e3)

        if not len(low):
            return low
        ends = np.log(low), np.log(high)
        found = last_positive(excess, *ends, self._precision)
        # The ends are returned as they came, since exp(log(x)) need not be x.
        return np.select([found <= ends[0], found >= ends[1]], [low, high], np.exp(found))

    def _against_all(self, codes: Ints, a: Ints, mass: Floats, progress: Progress) -> Floats:
        """Return `margins` as rows × every class b. Class a is infinitely ahead of itself."""
        margins = np.full((len(codes), self.n_classes), -np.inf)
        rows = np.flatnonzero(self._has_closed_form(codes))
        if len(rows):
            slots, lead = self.slots.of(codes[rows]), self._leads(codes[rows], a[rows])
            margins[rows] = self._attack.sure_margins(slots, a[rows], lead, mass[rows])
        margins[np.arange(len(codes)), a] = np.inf
        row, b = np.nonzero(margins <= TOLERANCE)
        if len(row):
            margins[row, b] = self.margins(codes, Pairs(row, a[row], b), mass, progress)
        return margins
