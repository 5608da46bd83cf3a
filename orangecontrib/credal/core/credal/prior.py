"""What the classifiers with an adversarial prior share: NCC, NCC-EDM and TANC."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from ..common.arrays import TOLERANCE, Floats, Ints, Progress
from ..common.roots import last_positive
from ..counting.counts import Counts
from ..network.precise import PreciseClassifier
from .dominance import CredalClassifier, Pairs

#: A row that this little mass unsettles was never determinate.
_LEAST_MASS = 1e-9
_PRECISION = 1e-7
_JUST_BELOW = 1 - 10 * _PRECISION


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

    @cached_property
    def _with_mass(self) -> tuple[Floats, Floats]:
        return self._lookup(self.mass)

    @cached_property
    def _without_mass(self) -> tuple[Floats, Floats]:
        return self._lookup(0)

    def _robustness(self, codes: Ints, progress: Progress) -> Floats:
        """Find the mass at which the leading class first fails to dominate a rival."""
        sets, _ = self.undominated(codes, lambda _: progress(0))
        determinate = sets.sum(axis=1) == 1
        score = PreciseClassifier(self.counts, self.smoothing).log_joint(codes)
        leader = np.where(sets, score, -np.inf).argmax(axis=1)
        score[np.arange(len(codes)), leader] = -np.inf
        # Starting the bracket at the model's own mass makes the result agree with its sets.
        own = max(self.mass, _LEAST_MASS)
        overwhelming = 4 * (len(self.slots) + 2) * self._class_counts.sum() + 2 * own
        low = np.where(determinate, own, _LEAST_MASS)
        limit = np.where(determinate, overwhelming, own)

        # Solve for the nearest rival only, then look for one that breaks sooner.
        rows, rival = np.arange(len(codes)), score.argmax(axis=1)
        while len(rows):
            pairs = Pairs(rows, leader[rows], rival)
            limit[rows] = self._breaking_mass(codes, pairs, low[rows], limit[rows], progress)
            rows = rows[limit[rows] > low[rows]]
            rows, rival = self._unbeaten_rivals(codes, rows, leader, limit, progress)
            limit[rows] = np.maximum(limit[rows] * _JUST_BELOW, low[rows])
        limit[limit <= _LEAST_MASS] = 0
        return np.where(determinate, np.maximum(limit, np.nextafter(self.mass, np.inf)), limit)

    def _breaking_mass(
        self, codes: Ints, pairs: Pairs, low: Floats, high: Floats, progress: Progress
    ) -> Floats:
        def excess(log_mass: Floats, which: Ints) -> Floats:
            progress(0.5)
            row, a, b = pairs.take(which)
            local = Pairs(np.arange(len(row)), a, b)
            margins = self.margins(codes[row], local, np.exp(log_mass), lambda _: progress(0.5))
            return np.clip(margins - TOLERANCE, -1e3, 1e3)

        ends = np.log(low), np.log(high)
        found = last_positive(excess, *ends, _PRECISION)
        # The ends are returned as they came, since exp(log(x)) need not be x.
        return np.select([found <= ends[0], found >= ends[1]], [low, high], np.exp(found))

    def _unbeaten_rivals(
        self, codes: Ints, rows: Ints, leader: Ints, limit: Floats, progress: Progress
    ) -> tuple[Ints, Ints]:
        """Return the rows that are indeterminate just below their limit, with the worst rival."""
        row, b = np.nonzero(np.arange(self.n_classes) != leader[rows, None])
        margins = np.full((len(rows), self.n_classes), np.inf)
        if len(rows):
            pairs, mass = Pairs(row, leader[rows][row], b), limit[rows] * _JUST_BELOW
            margins[row, b] = self.margins(codes[rows], pairs, mass, lambda _: progress(0.9))
        broken = margins.min(axis=1) <= TOLERANCE
        return rows[broken], margins[broken].argmin(axis=1)
