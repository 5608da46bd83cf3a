"""Why rows are undecided, found by changing one thing at a time and deciding again."""

from typing import Literal, NamedTuple

import numpy as np

from ..common.arrays import MAR, Bools, Floats, Ints
from ..common.progress import Progress, part_of
from ..counting.counts import Counts
from ..counting.slots import FIRST_VALUE, VALUES
from ..credal.dominance import CredalClassifier
from .marks import Marks, MarkTrials
from .outlook import Outlook

#: "rule" is a decision rule's own doubt, where the evidence alone would decide.
Cause = Literal["decided", "few cases", "balanced", "row gaps", "training gaps", "rule"]

#: The evidence is balanced when the precise counterpart's odds are within the first ratio, and
#: no single count is so thin that its evidence ranges over more than the second.
_EVEN_ODDS, _THIN_RANGE = 2, 3
#: A MAR gap is to blame when measuring it would decide the row with at least this chance.
_NEARLY_SURE = 0.9
#: Each trial clears just the marks that its sentence names.
_TRIALS = (Marks(test=True), Marks(training=True), Marks(training=True, test=True))


class Diagnosis(NamedTuple):
    cause: Cause
    #: The features to blame. With "few cases", none means the class frequencies.
    features: list[int]
    #: The leading class, and a rival that it cannot rule out.
    pair: tuple[int, int]
    #: The features' marks that decide the row once they are cleared, if that is the cause.
    marks: Marks = Marks()


class OpenRows(NamedTuple):
    """Undecided rows, with their sets and the precise counterpart's log scores."""

    codes: Ints
    sets: Bools
    log_joint: Floats

    def take(self, rows: Ints) -> "OpenRows":
        return OpenRows(self.codes[rows], self.sets[rows], self.log_joint[rows])


def ranked(sets: Bools, log_joint: Floats) -> Ints:
    """Return each row's classes: first those in its set, and the most probable first."""
    return np.lexsort((-log_joint, ~sets), axis=1)


def diagnose(
    trials: MarkTrials, rows: OpenRows, prospects: list[list[Outlook]], progress: Progress
) -> list[Diagnosis]:
    """Give each row the first cause that holds: marks, a gap worth measuring, or its counts."""
    pairs = [(a, b) for a, b in ranked(rows.sets, rows.log_joint)[:, :2].tolist()]
    found: dict[int, Diagnosis] = {}

    def left() -> Ints:
        return np.array([row for row in range(len(pairs)) if row not in found], dtype=int)

    for step, marks in enumerate(_TRIALS):
        cause: Cause = "training gaps" if marks.training else "row gaps"
        tried, report = left(), part_of(progress, 0.3 * step, 0.3 * step + 0.3)
        needed = trials.needed(rows.codes[tried], marks, report)
        for row, features in zip(tried.tolist(), needed, strict=True):
            if features.any():
                found[row] = Diagnosis(cause, np.flatnonzero(features).tolist(), pairs[row], marks)
    for row in left().tolist():
        if blamed := [o.feature for o in prospects[row] if o.chance_decided >= _NEARLY_SURE]:
            found[row] = Diagnosis("row gaps", blamed, pairs[row])
    rest = left()
    by_counts = _balanced_or_thin(trials.unmarked, rows.take(rest), part_of(progress, 0.9, 1))
    found |= zip(rest.tolist(), by_counts, strict=True)
    return [found[row] for row in range(len(pairs))]


def _balanced_or_thin(
    unmarked: CredalClassifier, rows: OpenRows, progress: Progress
) -> list[Diagnosis]:
    """A row is balanced only if it is so against every rival, which are tried in turn."""
    # Classes that only the marks keep in the set say nothing about the counts.
    codes = np.maximum(rows.codes, MAR)
    remaining = rows.sets & unmarked.undominated(codes, progress)[0]
    sets = np.where(remaining.sum(axis=1, keepdims=True) > 1, remaining, rows.sets)
    order, sizes = ranked(sets, rows.log_joint), sets.sum(axis=1)
    found = [Diagnosis("balanced", [], (a, b)) for a, b in order[:, :2].tolist()]
    is_term = np.column_stack([np.ones(len(codes), dtype=bool), codes >= 0])
    even = np.arange(len(codes))
    for turn in range(1, sets.shape[1]):
        even = even[sizes[even] > turn]
        if not len(even):
            break
        progress(1)
        a, b = order[even, 0], order[even, turn]
        widths = np.where(is_term[even], unmarked.term_widths(codes[even], a, b), -1).round(9)
        lead = np.abs(rows.log_joint[even, a] - rows.log_joint[even, b])
        is_thin = (lead > max(np.log(_EVEN_ODDS), unmarked.lead)) | (
            widths.max(axis=1) > np.log(_THIN_RANGE)
        )
        thin = np.column_stack([even, widths.argmax(axis=1), a, b])[is_thin]
        for row, widest, leader, rival in thin.tolist():
            found[row] = Diagnosis("few cases", [widest - 1] if widest else [], (leader, rival))
        even = even[~is_thin]
    return found


class CountsBehind:
    """The training counts that a row's evidence rests on."""

    def __init__(self, counts: Counts) -> None:
        self._counts, self._slots = counts, counts.slots

    def recorded(self, feature: int) -> Floats:
        """Return, by class, the rows that have any value of the feature."""
        return self._slots.view(self._counts.table, feature)[:, VALUES].sum(axis=(0, 1))

    def of(self, row: Ints, feature: int | None) -> tuple[Floats, Floats]:
        """Return, by class, the rows with this row's value and their total; for None, all rows."""
        counts = self._counts
        if feature is None:
            return counts.per_class, np.full(len(counts.per_class), counts.per_class.sum())
        part, parent = self._slots.view(counts.table, feature)[:, VALUES], counts.parents[feature]
        is_given = parent >= 0 and row[parent] >= 0
        by_value = part[FIRST_VALUE + row[parent]] if is_given else part.sum(axis=0)
        totals = by_value.sum(axis=0)
        return (by_value[row[feature]] if row[feature] >= 0 else totals * np.nan), totals
