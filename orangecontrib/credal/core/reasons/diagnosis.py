"""Whether the counts behind an undecided row are balanced, or thin."""

from typing import Literal, NamedTuple

import numpy as np

from ..common.arrays import MAR, Bools, Floats, Ints
from ..common.progress import Progress
from ..counting.counts import Counts
from ..counting.slots import FIRST_VALUE, VALUES
from ..credal.dominance import CredalClassifier

#: "rule" is a decision rule's own doubt, where the evidence alone would decide.
Cause = Literal[
    "decided", "few cases", "balanced", "row gaps", "training gaps", "rule", "unfamiliar"
]

#: The evidence is balanced when the precise counterpart's odds are within the first ratio, and
#: no single count is so thin that its evidence ranges over more than the second.
_EVEN_ODDS, _THIN_RANGE = 2, 3
#: Even odds say little while a class has under ten rows per feature, counting ten features at most.
_ROWS_PER_FEATURE = 10
#: A fit with penalties makes a close call of any row, while a class has fewer rows than this.
_TINY_CLASS = 20


class Diagnosis(NamedTuple):
    cause: Cause
    #: The feature whose counts are thin, if it is not the classes' own.
    features: list[int]
    #: The leading class, and a rival that it cannot rule out.
    pair: tuple[int, int]


def ranked(sets: Bools, log_joint: Floats) -> Ints:
    """Return each row's classes: first those in its set, and the most probable first."""
    return np.lexsort((-log_joint, ~sets), axis=1)


def are_tiny(class_rows: Floats) -> Bools:
    return np.asarray(class_rows < _TINY_CLASS)


def balanced_or_thin(
    unmarked: CredalClassifier, codes: Ints, sets: Bools, log_joint: Floats, progress: Progress
) -> list[Diagnosis]:
    """A row is balanced only if it is so against every rival, which are tried in turn."""
    # Classes that only the marks keep in the set say nothing about the counts.
    codes = np.maximum(codes, MAR)
    remaining = sets & unmarked.undominated(codes, progress)[0]
    sets = np.where(remaining.sum(axis=1, keepdims=True) > 1, remaining, sets)
    order, sizes = ranked(sets, log_joint), sets.sum(axis=1)
    # More rows decide even odds in the papers' models. A scorecard asks for a lead, so not there.
    class_rows, asks_lead = unmarked.counts.per_class, bool(unmarked.lead)
    is_small = class_rows < _ROWS_PER_FEATURE * min(codes.shape[1], 10)
    is_small = are_tiny(class_rows) if asks_lead else is_small
    found = [
        Diagnosis("few cases" if is_small[a] or is_small[b] else "balanced", [], (a, b))
        for a, b in order[:, :2].tolist()
    ]
    is_term = np.column_stack([np.ones(len(codes), dtype=bool), codes >= 0])
    even = np.arange(len(codes))
    for turn in range(1, sets.shape[1]):
        even = even[sizes[even] > turn]
        if not len(even):
            break
        progress(1)
        a, b = order[even, 0], order[even, turn]
        widths = np.where(is_term[even], unmarked.term_widths(codes[even], a, b), -1).round(9)
        lead = np.abs(log_joint[even, a] - log_joint[even, b])
        if asks_lead:  # while a close rival is left, ruling out a distant one decides nothing
            is_thin = (lead > unmarked.lead) & (turn == 1)
        else:
            is_thin = (lead > np.log(_EVEN_ODDS)) | (widths.max(axis=1) > np.log(_THIN_RANGE))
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
