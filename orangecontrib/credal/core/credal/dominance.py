"""Maximality: from pairwise dominance to the set of undominated classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks
from ..common.progress import Progress, never_falling, no_progress, part_of, pulse
from ..counting.codes import Codes, SparseCodes, distinct_blocks
from ..counting.counts import Counts


class Link(NamedTuple):
    """A line of evidence for what two features say together, beyond their own lines."""

    first: int
    second: int
    #: The training rows with both of the row's values, and their totals, in the two classes.
    hits: tuple[float, float]
    totals: tuple[float, float]


class Evidence(NamedTuple):
    """Log evidence for one class against another: class frequencies, features, then links."""

    lower: Floats
    upper: Floats
    #: The terms under the least favourable prior. NaN where the model has no such split.
    worst: Floats
    #: The least and the greatest log odds of the whole row.
    odds: tuple[float, float]
    links: tuple[Link, ...] = ()


class Pairs(NamedTuple):
    """Questions of the form: in this row, does class a dominate class b?"""

    row: Ints
    a: Ints
    b: Ints

    def take(self, chosen: Ints | Bools | slice) -> "Pairs":
        return Pairs(self.row[chosen], self.a[chosen], self.b[chosen])


#: Answers pairs with two masks: dominance is proved, and dominance is refuted.
Judge: TypeAlias = Callable[[Pairs], tuple[Bools, Bools]]


class CredalClassifier(ABC):
    """A cheap screen settles most rows; a judge compares the classes of the rest in pairs."""

    #: The log odds by which a class must lead another, to dominate it.
    lead = 0.0

    def __init__(self, counts: Counts) -> None:
        #: Explanations quote these. A family may keep more.
        self.counts = counts
        self.slots = counts.slots
        self.n_classes = len(counts.per_class)
        #: The numbers that comparing a row's classes in pairs may hold.
        self._pair_cells = self.n_classes * (self.n_classes + len(self.slots))

    def _cells_per_row(self, codes: Codes) -> int:
        """Return how many numbers the screen holds for one of these rows."""
        return self.slots.cells_per_row(codes) + 4 * self.n_classes

    def _cells_per_open_row(self, codes: Codes) -> int:
        """Return how many numbers the quick judge holds for one of these rows."""
        return self._cells_per_row(codes) + self.n_classes**2

    def _cells_per_bounded_row(self, codes: Codes) -> int:
        return 16 * (self.slots.cells_per_row(codes) + 4 * self.n_classes)

    @abstractmethod
    def _screen(self, codes: Codes) -> Bools:
        """Return classes × rows: False where a class is surely dominated."""

    @abstractmethod
    def _judge(self, codes: Ints, progress: Progress) -> tuple[Floats, Judge]:
        """Return a score that puts each row's likely winner first, and a judge of these rows."""

    def _quick_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge] | None:
        """As `_judge`, but it spares most sparse rows from being written out."""
        return None

    @abstractmethod
    def _probability_bounds(self, codes: Codes, progress: Progress) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _robustness(self, codes: Ints, progress: Progress) -> Floats: ...

    @abstractmethod
    def evidence(self, row: Ints, a: int, b: int) -> Evidence:
        """Return what each part of one row says for class a against class b."""

    def term_widths(self, codes: Ints, a: Ints, b: Ints) -> Floats:
        """Return upper - lower of `evidence` for many rows, as rows × (class term, features)."""
        widths = np.empty((len(codes), len(self.slots) + 1))
        for block in blocks(len(codes), 16 * widths.shape[1] * self.n_classes):
            lower, upper = self._term_ranges(codes[block], a[block], b[block])
            widths[block] = upper - lower
        return widths

    def _term_ranges(self, codes: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
        """Return `evidence`'s lower and upper without its links. A family does this in a batch."""
        n_terms, of_rows = len(self.slots) + 1, map(self.evidence, codes, a, b)
        ends = np.array([(lower[:n_terms], upper[:n_terms]) for lower, upper, *_ in of_rows])
        return ends[:, 0], ends[:, 1]

    def undominated(self, codes: Codes, progress: Progress = no_progress) -> tuple[Bools, Bools]:
        """Return the sets as rows × classes, and the rows whose set may hold an extra class."""
        progress = never_falling(progress)
        mask = np.empty((len(codes), self.n_classes), dtype=bool)
        is_open = np.empty(len(codes), dtype=bool)
        for block in blocks(len(codes), self._cells_per_row(codes), part_of(progress, 0, 0.2)):
            kept = self._screen(codes[block])
            mask[block], is_open[block] = kept.T, kept.sum(axis=0, dtype=np.int16) > 1
        open_rows, judging = np.flatnonzero(is_open), part_of(progress, 0.2, 1)
        if isinstance(codes, SparseCodes):
            for block in blocks(len(open_rows), self._cells_per_open_row(codes), pulse(judging)):
                rows = open_rows[block]
                if quick := self._quick_judge(codes[rows], pulse(judging)):
                    mask[rows], is_open[rows] = _maximal(mask[rows], *quick)
            open_rows = np.flatnonzero(is_open)
        approximate, twin = np.zeros(len(codes), dtype=bool), np.arange(len(codes))
        for rows, report in distinct_blocks(
            codes, open_rows, twin, self._pair_cells, judging, 16384
        ):
            score, judge = self._judge(np.asarray(codes[rows]), report)
            mask[rows], approximate[rows] = _maximal(mask[rows], score, judge)
        mask[open_rows] = mask[twin[open_rows]]
        return mask, approximate[twin]

    def dominance(self, row: Ints) -> Bools:
        """Return classes × classes for one row: True where a is proved to dominate b."""
        a, b = np.nonzero(~np.eye(self.n_classes, dtype=bool))
        matrix = np.zeros((self.n_classes, self.n_classes), dtype=bool)
        if len(a):
            _, judge = self._judge(row[None], no_progress)
            matrix[a, b] = judge(Pairs(np.zeros_like(a), a, b))[0]
        return matrix

    def probability_bounds(
        self, codes: Codes, progress: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return bounds on each class's probability that hold for every model in the credal set."""
        lower, upper = np.ones((2, len(codes), self.n_classes))
        if self.n_classes > 1:
            for block in blocks(len(codes), self._cells_per_bounded_row(codes), progress):
                still = pulse(progress, block.start / len(codes))
                lower[block], upper[block] = self._probability_bounds(codes[block], still)
        return lower, upper

    def robustness(self, codes: Codes, progress: Progress = no_progress) -> Floats:
        """Return how much caution it takes to make each row indeterminate."""
        if self.n_classes == 1:
            return np.full(len(codes), np.inf)
        values, every, twin = np.empty(len(codes)), np.arange(len(codes)), np.arange(len(codes))
        for rows, report in distinct_blocks(
            codes, every, twin, self._pair_cells, never_falling(progress)
        ):
            values[rows] = self._robustness(np.asarray(codes[rows]), report)
        return values[twin]


def not_below_best(lower: Floats, upper: Floats) -> Bools:
    """Screen log joint intervals, given as rows × classes. Returns classes × rows."""
    # numpy reduces over a short last axis slowly, hence the transposed copies.
    best = np.ascontiguousarray(lower.T).max(axis=0)
    return np.ascontiguousarray(upper.T) >= best - TOLERANCE


def _maximal(candidates: Bools, score: Floats, judge: Judge) -> tuple[Bools, Bools]:
    """Drop the dominated candidates. Dominance is transitive, so dropped classes need no turn."""
    kept = candidates.copy()
    rows = np.arange(len(kept))
    leader = np.where(kept, score, -np.inf).argmax(axis=1)
    is_leader = np.zeros_like(kept)
    is_leader[rows, leader] = True

    row, b = np.nonzero(kept & ~is_leader)
    doubts = [_drop_dominated(kept, Pairs(row, leader[row], b), judge)]

    rows = np.flatnonzero(kept.sum(axis=1) > 1)
    challenges = (kept & ~is_leader)[rows, :, None] & kept[rows, None, :]
    row, a, b = np.nonzero(challenges & ~np.eye(kept.shape[1], dtype=bool))
    doubts.append(_drop_dominated(kept, Pairs(rows[row], a, b), judge))

    approximate = np.zeros(len(kept), dtype=bool)
    for row, a, b in doubts:
        approximate[row[kept[row, a] & kept[row, b]]] = True
    return kept, approximate


def _drop_dominated(kept: Bools, pairs: Pairs, judge: Judge) -> Pairs:
    """Update `kept`, and return the pairs that the judge could not settle."""
    if not len(pairs.row):
        return pairs
    proved, refuted = judge(pairs)
    kept[pairs.row[proved], pairs.b[proved]] = False
    return pairs.take(~proved & ~refuted)
