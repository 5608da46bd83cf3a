"""Whether gaps keep a row undecided, found by filling them in or clearing marks, and trying again.

The trial goes through any decision rule, so that its advice holds for the answer that users see.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress

import numpy as np
from Orange.data import Variable

from ..base.explanation import GapTrial, Measurement, Reason
from ..base.family import CodedModel, FamilyReading
from ..base.reading import Decide, VariantSets, own_sets
from ..core.common.arrays import Bools, Floats, Ints, distinct_rows, reported_blocks
from ..core.common.progress import Progress, part_of, pulse
from ..core.counting.codes import Codes, variants
from ..core.credal.dominance import CredalClassifier
from ..core.decisions.sets import top_class
from ..core.reasons.marks import Marks, MarkTrials
from ..core.reasons.outlook import Outlook, chance_if_all_measured, outlooks
from ..data.words import quoted

#: One gap is named if measuring it decides the row with this chance, and all of them with that.
_NEARLY_SURE, _LIKELY = 0.9, 0.5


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


def gap_trials(
    measurements: Sequence[list[Measurement]],
    blames: Mapping[int, Reason],
    chance_with_all: Callable[[list[int]], Floats],
) -> list[GapTrial]:
    """Join each row's measurements with the marks' blame, or else with that of its gaps."""
    chances = {row: own[0].chance_decided for row, own in enumerate(measurements) if own}
    several = [row for row in chances if measurements[row][1:] and chances[row] < _NEARLY_SURE]
    several = [row for row in several if row not in blames]
    chances |= zip(several, chance_with_all(several).tolist(), strict=True)
    return [
        GapTrial(blames.get(row) or _blame_gaps(own, chances.get(row, 0)), own)
        for row, own in enumerate(measurements)
    ]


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
        return decide(top_class(raw), raw, lambda: (raw, raw))
    sets = coded.declared(classifier.undominated(codes, progress)[0])
    if decide is own_sets:
        return sets

    def bounds() -> tuple[Floats, Floats]:
        lower, upper = classifier.probability_bounds(codes, pulse(progress, 1))
        return coded.declared(lower), coded.declared(upper)

    return decide(sets, coded.probabilities(codes), bounds)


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


def marks_reason(marks: Marks, names: Sequence[str], decide: Decide) -> Reason:
    """All the features are named, as clearing only some of their marks would not do."""
    # A rule that is fitted again without the marks gets slightly other thresholds.
    would = "would" if decide is own_sets else "should"
    places = " and in ".join(compress(("the training data", "this row"), marks))
    sentence = (
        f"Undecided because of nonMAR gaps in {places}: if those in "
        f"{quoted(names, len(names))} were missing at random, the row {would} be decided."
    )
    return Reason("training gaps" if marks.training else "row gaps", sentence, "", "", tuple(names))


def _blame_gaps(measurements: list[Measurement], chance_with_all: float) -> Reason | None:
    if names := [m.feature for m in measurements if m.chance_decided >= _NEARLY_SURE]:
        advice = f"{'any one of ' if names[1:] else ''}{quoted(names, len(names))} should decide it"
    elif chance_with_all >= _LIKELY:
        names = [m.feature for m in measurements]
        advice = (
            f"{'all of ' if names[1:] else ''}{quoted(names)} is more likely than not to decide it"
        )
    else:
        return None
    sentence = f"Undecided because of gaps in this row: measuring {advice}."
    return Reason("row gaps", sentence, "", "", tuple(names))


def measurement(
    outlook: Outlook, name: str, values: Sequence[str], classes: Sequence[str]
) -> Measurement:
    sets = (tuple(compress(classes, kept)) for kept in outlook.sets.tolist())
    by_value = dict(zip(values, sets, strict=True))
    return Measurement(name, by_value, outlook.chance_decided)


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
