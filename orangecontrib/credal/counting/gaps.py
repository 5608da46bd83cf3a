"""Tries a counting model on a row with its gaps filled in, or its marks cleared."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from Orange.data import Variable

from ..base.explanation import GapTrial, Reason
from ..base.reading import Decide, VariantSets, own_sets
from ..core.common.arrays import Bools, Floats, Ints, distinct_rows, reported_blocks
from ..core.common.progress import Progress, part_of, pulse
from ..core.counting.codes import Codes, variants
from ..core.credal.dominance import CredalClassifier
from ..core.decisions.sets import top_class
from ..core.reasons.marks import MarkTrials
from ..core.reasons.outlook import chance_if_all_measured, outlooks
from ..explain.gaps import gap_trials, marks_reason, measurement
from .family import CodedModel, FamilyReading


def try_gaps(coded: CodedModel, codes: Codes, decide: Decide, progress: Progress) -> list[GapTrial]:
    """Marks are blamed first, then one gap, then all the gaps together."""
    trials = []
    for block, report in reported_blocks(len(codes), codes.shape[1], progress):
        trials += _try_block(coded, np.asarray(codes[block]), decide, report)
    return trials


def _try_block(
    coded: CodedModel, codes: Ints, decide: Decide, progress: Progress
) -> list[GapTrial]:
    features, classifier = coded.encoder.features, coded.classifier if coded.is_credal else None
    sets_of = partial(_sets, coded, decide, classifier)
    sizes = coded.counts.cardinalities
    prospects = outlooks(sets_of, coded.precise, sizes, codes, part_of(progress, 0, 0.3))
    blames = blame_marks(coded, codes, decide, part_of(progress, 0.3, 0.7))
    classes, report = coded.encoder.domain.class_var.values, part_of(progress, 0.7, 1)
    measurements = [
        [measurement(o, features[o.feature].name, features[o.feature].values, classes) for o in own]
        for own in prospects
    ]

    def chance_with_all(rows: list[int]) -> Floats:
        return chance_if_all_measured(sets_of, coded.precise, coded.counts, codes[rows], report)

    return gap_trials(measurements, blames, chance_with_all)


def _sets(
    coded: CodedModel,
    decide: Decide,
    classifier: CredalClassifier | None,
    codes: Codes,
    progress: Progress,
) -> Bools:
    """Return the final sets of coded rows, with a column per declared class."""
    if classifier is None:
        raw = coded.probabilities(codes)
        return decide(top_class(raw), raw, lambda: (raw, raw), None)
    sets = coded.declared(classifier.undominated(codes, progress)[0])
    if decide is own_sets:
        return sets

    def bounds() -> tuple[Floats, Floats]:
        lower, upper = classifier.probability_bounds(codes, pulse(progress, 1))
        return coded.declared(lower), coded.declared(upper)

    return decide(sets, coded.probabilities(codes), bounds, None)


def blame_marks(
    coded: CodedModel, codes: Ints, decide: Decide, progress: Progress
) -> dict[int, Reason]:
    if not coded.is_credal:
        return {}
    trials = MarkTrials(coded.classifier, coded.assuming_mar, partial(_sets, coded, decide))
    return {
        row: marks_reason(marks, [coded.encoder.features[j].name for j in features], decide)
        for row, (marks, features) in trials.blamed(codes, progress).items()
    }


class GapReading(FamilyReading):
    def gap_trials(self, decide: Decide, progress: Progress) -> list[GapTrial]:
        return try_gaps(self.coded, self.codes, decide, progress)

    def variants(self, decide: Decide = own_sets) -> tuple[Sequence[Variable], VariantSets]:
        coded, codes = self.coded, np.asarray(self.codes)
        classifier = coded.classifier if coded.is_credal else None

        def sets(rows: Ints, features: Ints, progress: Progress) -> Bools:
            # Many values share a code, and the row's own code is the same change in any feature.
            cells = np.column_stack([features, codes[rows, features]])
            cells[cells[:, 1] == codes[0, features]] = -1
            first, twin = distinct_rows(cells)
            changed = variants(codes, rows[first], features[first])
            return _sets(coded, decide, classifier, changed, progress)[twin]

        return coded.encoder.features, sets
