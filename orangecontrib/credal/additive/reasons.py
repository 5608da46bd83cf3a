"""Why an additive model gives a row its set, in the names of its features and classes."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import compress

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
)
from ..base.reading import SHOWN_LEVEL, Decide, own_sets
from ..core.additive.classifier import Rows, dominance, reach
from ..core.additive.options import line_contrasts, line_values
from ..core.common.arrays import Bools, Floats, Ints, reported_blocks
from ..core.common.logs import softmax
from ..core.common.progress import Progress, no_progress, part_of, pulse
from ..core.reasons.diagnosis import Diagnosis, ranked
from ..core.reasons.marks import Marks, fewest_needed
from ..core.reasons.outlook import Outlook
from ..data.words import condition, counted, estimated, text_of, told_apart
from ..explain.gaps import gap_trials, marks_reason, measurement
from ..explain.open_rows import Explained
from ..explain.reasons import about_probable, balanced_reason, thin_reason, with_classes
from . import findings
from .points import NamedLines, normal_reach


def _dense_blocks(rows: Rows, progress: Progress) -> Iterator[tuple[Rows, Progress]]:
    for block, report in reported_blocks(len(rows), rows.cells.shape[1], progress):
        yield rows.take(block).dense(), report


def try_gaps(named: NamedLines, rows: Rows, decide: Decide, progress: Progress) -> list[GapTrial]:
    """Clear each row's marks, fill its gaps in, and say what `decide` then answers."""
    blocks = _dense_blocks(rows, progress)
    return [trial for part, report in blocks for trial in _try_block(named, part, decide, report)]


def _try_block(named: NamedLines, rows: Rows, decide: Decide, progress: Progress) -> list[GapTrial]:
    if not rows.unknown_cells().any():
        return [GapTrial(None, [])] * len(rows)
    sets_of, classifier = partial(final_sets, named, decide), named.classifier

    @cache
    def labels(feature: int) -> tuple[list[str], Bools]:
        tried = findings.stand_ins(classifier, feature).values
        texts = [text_of(named.features[feature], value) for value in tried.tolist()]
        return named.band_names(feature) or texts, rows.allowed(feature, tried)

    def measured(row: int, outlook: Outlook) -> Measurement:
        texts, is_allowed = labels(outlook.feature)
        name, possible = named.features[outlook.feature].name, [*compress(texts, is_allowed[row])]
        return measurement(outlook, name, possible, named.class_var.values)

    def chance_with_all(chosen: list[int]) -> Floats:
        part = rows.take(np.array(chosen, dtype=int))
        return findings.chance_if_all_measured(sets_of, classifier, part, part_of(progress, 0.7, 1))

    outlooks = findings.outlooks(sets_of, classifier, rows, part_of(progress, 0, 0.4))
    measurements = [[measured(row, x) for x in of_row] for row, of_row in enumerate(outlooks)]
    blames = _blame_marks(named, rows, decide, part_of(progress, 0.4, 0.7))
    return gap_trials(measurements, blames, chance_with_all)


def final_sets(named: NamedLines, decide: Decide, rows: Rows, progress: Progress) -> Bools:
    if decide is own_sets:
        return named.sets(rows, progress)
    sets, _, span = named.outer_sets(rows, progress)
    bounds = partial(named.bounds, rows, pulse(progress, 1))
    return decide(sets, named.probabilities(rows), bounds, span)


def _blame_marks(
    named: NamedLines, rows: Rows, decide: Decide, progress: Progress
) -> dict[int, Reason]:
    """A mark is to blame only where the blank would not hide any value without it."""
    is_hidden = np.isnan(rows.cells) & (rows.blanks != named.blank_doubts)

    def decides(chosen: Ints, cleared: Bools, report: Progress) -> Bools:
        blanks = np.where(cleared, named.blank_doubts, rows.blanks)
        trial = rows.take(chosen).with_blanks(blanks)
        return np.asarray(final_sets(named, decide, trial, report).sum(axis=1) == 1)

    needed = fewest_needed(decides, is_hidden, np.arange(is_hidden.shape[1]), progress)
    return {
        row: marks_reason(
            Marks(test=True), [named.features[j].name for j in np.flatnonzero(needed[row])], decide
        )
        for row in np.flatnonzero(needed.any(axis=1)).tolist()
    }


class AdditiveExplainer:
    """Unless it `measures`, the explainer does not try what measuring a gap would give."""

    def __init__(self, named: NamedLines, measures: bool = True) -> None:
        self._named, self._measures = named, measures
        self._classifier, self._classes = named.classifier, named.classes

    def reasons(self, rows: Rows, progress: Progress) -> list[Explained]:
        """Explain rows that are not open."""
        blocks = _dense_blocks(rows, progress)
        return [reason for part, report in blocks for reason in self._reasons(part, report)]

    def evidence(self, row: Rows, pair: Sequence[str] | None) -> Explanation:
        """Return one row's explanation, as yet with no reason."""
        ((_, contrasts),) = self._classifier.contrasts(row, no_progress)
        (beats,) = dominance(contrasts, reach(self._named.alpha), self._named.odds)
        (order,) = ranked(~beats.any(axis=0)[None], self._classifier.scores(row))
        return comparing(self._classes, order, beats, pair, partial(self._evidence, row.dense()))

    def _reasons(self, rows: Rows, progress: Progress) -> list[Explained]:
        named, classifier = self._named, self._classifier
        sets = classifier.undominated(rows, named.alpha, named.odds, part_of(progress, 0, 0.1))
        ends = classifier.bounds(rows, normal_reach(SHOWN_LEVEL), part_of(progress, 0.1, 0.2))
        figures = np.stack([softmax(classifier.scores(rows)), *ends], axis=-1)
        answers, is_undecided = sets.argmax(axis=1), sets.sum(axis=1) > 1
        chosen, report = np.flatnonzero(is_undecided), part_of(progress, 0.2, 1)
        undecided = iter(self._undecided(rows.take(chosen), sets[chosen], figures[chosen], report))
        of_answers = figures[np.arange(len(rows)), answers].tolist()
        return [
            next(undecided) if has_rival else (self._decided(c, *x), [])
            for has_rival, c, x in zip(is_undecided, answers.tolist(), of_answers, strict=True)
        ]

    def _decided(self, c: int, chance: float, lower: float, upper: float) -> Reason:
        name = self._classes[c]
        if len(self._classes) == 1:
            return Reason("decided", f"Decided: training had no class but '{name}'.", name)
        why = about_probable(name, chance)
        if lower < 0.995:
            ends = (estimated(end, 0) for end in (lower, upper))
            why += f" ({SHOWN_LEVEL:.0%} interval: {' to '.join(ends)})"
        return Reason("decided", f"Decided: {why}.", name)

    def _undecided(
        self, rows: Rows, sets: Bools, figures: Floats, progress: Progress
    ) -> list[Explained]:
        """Blame gaps that are worth measuring, or else the points.

        `figures` has each row's and class's probability, and the ends of its interval.
        """
        if not len(rows):
            return []
        trials = [GapTrial(None, [])] * len(rows)
        if self._measures:
            trials = try_gaps(self._named, rows, own_sets, progress)
        diagnoses = findings.balanced_or_thin(self._classifier, rows, sets, self._named.odds)
        explained = []
        for row, ((reason, to_measure), diagnosis) in enumerate(
            zip(trials, diagnoses, strict=True)
        ):
            pair = diagnosis.pair
            if reason is None and (diagnosis.cause == "balanced" or self._named.totals):
                reason = balanced_reason(pair, figures[row, :, 0], self._classes)
            elif reason is None:
                reason = self._thin(diagnosis, rows.cells[row], figures[row, pair[0], 1:])
            reason = with_classes(reason, pair[0], pair, sets[row], self._classes, to_measure)
            explained.append((reason, to_measure))
        return explained

    def _thin(self, diagnosis: Diagnosis, cells: Floats, span: Floats) -> Reason:
        features = [self._named.features[j] for j in diagnosis.features]
        rows = self._named.class_rows
        if not features:
            each = (
                f"{counted(round(rows[c], 1), 'row')} of '{self._classes[c]}'"
                for c in diagnosis.pair
            )
            return thin_reason(" and ".join(each), ())
        values = " with ".join(
            condition(feature.name, text_of(feature, cell))
            for feature, cell in zip(features, cells[diagnosis.features], strict=True)
        )
        return thin_reason(
            f"'{self._classes[diagnosis.pair[0]]}' may be {' to '.join(told_apart(*span))} "
            f"probable, and the least sure points are those of {values}",
            [feature.name for feature in features],
        )

    def _evidence(self, row: Rows, a: int, b: int) -> tuple[pd.DataFrame, float]:
        """`worst` shares the row's z·σ out among the lines by their variances."""
        named, names, texts, numbers = self._named, [], [], []
        for line in self._classifier.lines:
            places = list(line.features)
            features, cells = [named.features[j] for j in places], row.cells[:, places]
            (leads,), (variances,) = line_contrasts(line, cells, row.doubts(places))
            (hits,) = line_values(line, line.rows, cells)
            totals = named.class_rows if places else np.full(len(hits), named.class_rows.sum())
            names.append(" & ".join(feature.name for feature in features) or CLASS_TERM)
            texts.append(" & ".join(map(text_of, features, cells[0])))
            counts = hits[a], totals[a], hits[b], totals[b]
            numbers.append((leads[a, b], -leads[b, a], variances[a, b], *counts))
        least, most, variances, *behind = np.transpose(numbers)
        z = reach(named.alpha)
        half = max(z, normal_reach(SHOWN_LEVEL)) * np.sqrt(variances)
        worst = least - z * variances / np.sqrt(variances.sum())
        if named.totals:
            notes = (named.whole_notes(row, j)[0] for j in range(len(named.features)))
            texts[1:] = (f"{text} ({note})" for text, note in zip(texts[1:], notes, strict=True))
            # An average value is rounded to whole points, so the row's own least lead is used.
            ((_, contrasts),) = self._classifier.contrasts(row, no_progress)
            worst[0] += contrasts.leads[0, a, b] - worst.sum()
        columns = texts, least - half, most + half, worst, *np.round(behind, 1)
        return evidence_frame(names, columns), float(worst.sum())
