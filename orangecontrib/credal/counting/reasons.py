"""Why a counting model gives a row its set, in the names of its features and classes."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ..base.explanation import (
    CLASS_TERM,
    Explanation,
    GapTrial,
    Measurement,
    Reason,
    comparing,
    evidence_frame,
    with_answer,
)
from ..base.reading import own_sets
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.logs import softmax, with_infinities
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..core.counting.codes import Codes, distinct_blocks
from ..core.credal.dominance import CredalClassifier
from ..core.reasons.diagnosis import CountsBehind, Diagnosis, balanced_or_thin, ranked
from ..data.words import amount, condition, counted, quoted
from ..explain.reasons import about_probable, balanced_reason, thin_reason, with_classes
from .family import CodedModel
from .gaps import blame_marks, try_gaps


class Explainer:
    """`describe_firmness` says why a row is decided, given its robustness and `about_probable`.

    Unless it `measures`, the explainer does not try what measuring a gap would give.
    """

    def __init__(
        self,
        coded: CodedModel,
        describe_firmness: Callable[[float, str], str],
        measures: bool = True,
    ) -> None:
        self._coded, self._classifier, self._precise = coded, coded.classifier, coded.precise
        self._features, self._classes = coded.encoder.features, coded.classes
        self._describe_firmness, self._measures = describe_firmness, measures
        self._counts = CountsBehind(coded.counts)

    def explain(self, row: Ints, pair: Sequence[str] | None) -> Explanation:
        codes = row[None]
        sets, (approximate,) = self._classifier.undominated(codes)
        (order,) = ranked(sets, self._precise.log_joint(codes))
        beats = self._classifier.dominance(row)
        why = comparing(self._classes, order, beats, pair, partial(self._evidence, row))
        ((reason, to_measure),) = self._reasons(codes, sets, no_progress)
        classes = [self._classes[c] for c in order[: sets.sum()]]
        return with_answer(why, classes, approximate, reason, to_measure)

    def reasons(self, codes: Codes, progress: Progress) -> list[Reason]:
        """Return the reasons of many rows. Equal rows share the work."""
        found: dict[int, Reason] = {}
        every, twin = np.arange(len(codes)), np.arange(len(codes))
        cells, progress = codes.shape[1] + len(self._classes), never_falling(progress)
        for rows, report in distinct_blocks(codes, every, twin, cells, progress):
            own = np.asarray(codes[rows])
            sets, _ = self._classifier.undominated(own, part_of(report, 0, 0.1))
            reasons = (reason for reason, _ in self._reasons(own, sets, part_of(report, 0.1, 1)))
            found |= zip(rows.tolist(), reasons, strict=True)
        progress(1)
        return [found[row] for row in twin.tolist()]

    def _reasons(
        self, codes: Ints, sets: Bools, progress: Progress
    ) -> list[tuple[Reason, list[Measurement]]]:
        is_decided = sets.sum(axis=1) == 1
        firmness = self._classifier.robustness(codes[is_decided], part_of(progress, 0, 0.4))
        answers = sets[is_decided].argmax(axis=1)
        chances = self._precise.probabilities(codes[is_decided])[np.arange(len(answers)), answers]
        decided = map(self._decided, answers.tolist(), firmness.tolist(), chances.tolist())
        report = part_of(progress, 0.4, 1)
        undecided = iter(self._undecided(codes[~is_decided], sets[~is_decided], report))
        return [(next(decided), []) if own else next(undecided) for own in is_decided.tolist()]

    def _decided(self, c: int, robustness: float, chance: float) -> Reason:
        why = f"training had no class but '{self._classes[0]}'"
        if len(self._classes) > 1:
            why = self._describe_firmness(robustness, about_probable(self._classes[c], chance))
        return Reason("decided", f"Decided: {why}.", self._classes[c])

    def _undecided(
        self, codes: Ints, sets: Bools, progress: Progress
    ) -> list[tuple[Reason, list[Measurement]]]:
        """Give each row the first cause that holds: marks, gaps worth measuring, or its counts."""
        if not len(codes):
            return []
        report, log_joint = part_of(progress, 0, 0.9), self._precise.log_joint(codes)
        if self._measures:
            trials = try_gaps(self._coded, codes, own_sets, report)
        else:
            blames = blame_marks(self._coded, codes, own_sets, report)
            trials = [GapTrial(blames.get(row), []) for row in range(len(codes))]
        rest = [row for row, trial in enumerate(trials) if trial.blame is None]
        given = codes[rest], sets[rest], log_joint[rest], part_of(progress, 0.9, 1)
        diagnoses = dict(zip(rest, balanced_or_thin(self._unmarked, *given), strict=True))
        found, chances = [], softmax(log_joint)
        for row, pair in enumerate(ranked(sets, log_joint)[:, :2].tolist()):
            (reason, to_measure), leader = trials[row], pair[0]
            if reason is None:
                reason = self._by_counts(diagnoses[row], codes[row], chances[row])
                pair = diagnoses[row].pair
            reason = with_classes(reason, leader, pair, sets[row], self._classes, to_measure)
            found.append((reason, to_measure))
        return found

    @cached_property
    def _unmarked(self) -> CredalClassifier:
        counts = self._coded.counts
        marked = [j for j in range(len(self._features)) if counts.gap_weights(j)[1]]
        return self._coded.assuming_mar(np.array(marked)) if marked else self._classifier

    def _by_counts(self, diagnosis: Diagnosis, row: Ints, chances: Floats) -> Reason:
        if diagnosis.cause == "balanced":
            return balanced_reason(diagnosis.pair, chances, self._classes)
        names = [self._features[j].name for j in diagnosis.features]
        return thin_reason(self._thin(diagnosis, row), names)

    def _thin(self, diagnosis: Diagnosis, row: Ints) -> str:
        feature = diagnosis.features[0] if diagnosis.features else None
        hits, totals = self._counts.of(row, feature)
        if feature is None:
            return " and ".join(
                f"{counted(hits[c], 'row')} of '{self._classes[c]}'" for c in diagnosis.pair
            )
        known = self._counts.recorded(feature)
        if lacking := [self._classes[c] for c in diagnosis.pair if not known[c]]:
            return f"'{self._features[feature].name}' is never recorded for {quoted(lacking)}"
        seen = " and ".join(
            f"{amount(hits[c])} of {counted(totals[c], 'row')} of '{self._classes[c]}'"
            for c in diagnosis.pair
        )
        value = condition(self._features[feature].name, self._value(row, feature))
        return f"{value} occurs in {seen}"

    def _value(self, row: Ints, feature: int) -> str:
        """Return the feature's value in this row, with its parent's if it has one."""

        def of(j: int) -> str:
            return str(self._features[j].values[row[j]]) if row[j] >= 0 else "?"

        parent = self._classifier.counts.parents[feature]
        if parent < 0:
            return of(feature)
        return f"{of(feature)} (given {condition(self._features[parent].name, of(parent))})"

    def _evidence(self, row: Ints, *pair: int) -> tuple[pd.DataFrame, float]:
        found = self._classifier.evidence(row, *pair)
        names = [CLASS_TERM, *(feature.name for feature in self._features)]
        values = ["", *(self._value(row, j) for j in range(len(row)))]
        counts = [np.array(self._counts.of(row, j))[:, pair] for j in (None, *range(len(row)))]
        for link in found.links:
            names.append(f"{names[link.first + 1]} & {names[link.second + 1]}")
            values.append(f"{values[link.first + 1]} & {values[link.second + 1]}")
            counts.append(np.array([link.hits, link.totals]))
        terms = map(with_infinities, (found.lower, found.upper, found.worst))
        by_class = np.transpose(counts).reshape(4, -1)
        margin = float(with_infinities(np.array(found.odds))[0])
        return evidence_frame(names, (values, *terms, *by_class)), margin
