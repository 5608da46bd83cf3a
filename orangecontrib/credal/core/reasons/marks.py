"""Which nonMAR marks keep a row undecided, found by clearing them and deciding again."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Ints, distinct_rows
from ..common.progress import Progress, nth_part, part_of, pulse
from ..credal.dominance import CredalClassifier

#: After the search for enough marks, this many of them are tried for being unneeded.
_MOST_SPARED = 30
#: Takes some rows and, as rows × features, the marks to clear. Tells which are then decided.
Decides: TypeAlias = Callable[[Ints, Bools, Progress], Bools]


class Marks(NamedTuple):
    """Which of a feature's two marks are meant."""

    training: bool = False
    test: bool = False


class MarkTrials:
    """`assuming_mar` gives the classifier without some features' training marks, and `decide`
    the sets that follow from a classifier: its own, or those of a rule.
    """

    def __init__(
        self,
        classifier: CredalClassifier,
        assuming_mar: Callable[[Ints], CredalClassifier],
        decide: Callable[[CredalClassifier, Ints, Progress], Bools],
    ) -> None:
        counts, self._decide = classifier.counts, decide
        weights = np.array([counts.gap_weights(j)[1] for j in range(len(counts.cardinalities))])
        self._in_training = weights > 0
        #: Features with more training gaps are suspected first.
        self._order = np.argsort(-weights, kind="stable")
        self._without = lru_cache(16)(
            lambda features: assuming_mar(np.array(features)) if features else classifier
        )

    def _classifier(self, cleared: Bools) -> CredalClassifier:
        return self._without(tuple(np.flatnonzero(cleared).tolist()))

    def blamed(self, codes: Ints, progress: Progress) -> dict[int, tuple[Marks, list[int]]]:
        """Return, by row, the first kind of marks that is enough, and the features."""
        found: dict[int, tuple[Marks, list[int]]] = {}
        kinds = Marks(test=True), Marks(training=True), Marks(training=True, test=True)
        for done, marks in enumerate(kinds):
            rows = np.setdiff1d(np.arange(len(codes)), list(found)).astype(int)
            needed = self._needed(codes[rows], marks, nth_part(progress, done, len(kinds)))
            for row in np.flatnonzero(needed.any(axis=1)):
                found[int(rows[row])] = marks, np.flatnonzero(needed[row]).tolist()
        return found

    def _needed(self, codes: Ints, marks: Marks, progress: Progress) -> Bools:
        """Return rows × features: a few whose `marks`, once cleared, decide the row; or none."""
        suspects = ((codes == NON_MAR) & marks.test) | (self._in_training & marks.training)

        def decides(rows: Ints, cleared: Bools, report: Progress) -> Bools:
            return self._decides(codes[rows], cleared, marks, report)

        return fewest_needed(decides, suspects, self._order, progress)

    def _decides(self, codes: Ints, cleared: Bools, marks: Marks, progress: Progress) -> Bools:
        """Rows that clear the same training marks are decided together."""
        if marks.test:
            codes = np.where(cleared & (codes == NON_MAR), MAR, codes).astype(codes.dtype)
        in_training = cleared & self._in_training & marks.training
        first, group = distinct_rows(np.packbits(in_training, axis=1))
        decides = np.empty(len(codes), dtype=bool)
        for done, row in enumerate(first):
            report = nth_part(progress, done, len(first))
            sets = self._decide(self._classifier(in_training[row]), codes[group == done], report)
            decides[group == done] = sets.sum(axis=1) == 1
        return decides


def fewest_needed(decides: Decides, suspects: Bools, order: Ints, progress: Progress) -> Bools:
    """Return rows × features: a few of the suspects that decide the row once cleared; or none."""
    rows = np.flatnonzero(suspects.any(axis=1))
    rows = rows[decides(rows, suspects[rows], part_of(progress, 0, 0.2))]
    needed = np.zeros_like(suspects)
    needed[rows] = _fewest(decides, rows, suspects[rows], order, part_of(progress, 0.2, 1))
    return needed


def _fewest(
    decides: Decides, chosen: Ints, suspects: Bools, order: Ints, progress: Progress
) -> Bools:
    """Bisect for how many of the first suspects are enough, then spare those that can be."""
    rank = np.empty(suspects.shape, dtype=np.int32)
    rank[:, order] = suspects[:, order].cumsum(axis=1)
    too_few, enough = np.zeros(len(chosen), dtype=int), suspects.sum(axis=1)
    while len(rows := np.flatnonzero(enough - too_few > 1)):
        middle = (too_few[rows] + enough[rows]) // 2
        tried = suspects[rows] & (rank[rows] <= middle[:, None])
        works = decides(chosen[rows], tried, part_of(progress, 0, 0))
        enough[rows[works]], too_few[rows[~works]] = middle[works], middle[~works]

    needed = suspects & (rank <= enough[:, None])
    n_turns = min(int(enough.max(initial=0)) - 1, _MOST_SPARED)
    for turn in range(1, n_turns + 1):
        rows, report = np.flatnonzero(enough > turn), pulse(progress, turn / n_turns)
        tried = needed[rows] & (rank[rows] != turn)
        works = decides(chosen[rows], tried, report)
        needed[rows[works]] = tried[works]
    return needed
