"""Why an additive model gives a row its set, in the names of its features and classes."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from ..base.additive import NamedLines, normal_reach
from ..base.explanation import (
    CLASS_TERM,
    EVIDENCE_COLUMNS,
    Explanation,
    GapTrial,
    Measurement,
    Reason,
    checked_pair,
    no_evidence,
)
from ..base.reading import SHOWN_LEVEL, Decide, own_sets
from ..core.additive.classifier import Rows, line_contrasts, line_values, reach
from ..core.additive.layout import dense_columns
from ..core.common.arrays import Bools, Floats, Ints, reported_blocks
from ..core.common.logs import softmax
from ..core.common.progress import Progress, never_falling, no_progress, part_of, pulse
from ..core.reasons import additive as findings
from ..core.reasons.diagnosis import Diagnosis, ranked
from ..core.reasons.marks import Marks, fewest_needed
from ..data.words import condition, counted, estimated, text_of, told_apart
from .gaps import gap_trials, marks_reason, measurement
from .reasons import about_probable, balanced_reason, thin_reason, with_classes


def _dense_blocks(rows: Rows, progress: Progress) -> Iterator[tuple[Rows, Progress]]:
    n_features = rows.cells.shape[1]
    for block, report in reported_blocks(len(rows), n_features, progress):
        yield Rows(dense_columns(rows.cells[block], np.arange(n_features)), rows.non_mar), report


def try_gaps(named: NamedLines, rows: Rows, decide: Decide, progress: Progress) -> list[GapTrial]:
    """Clear each row's marks, fill its gaps in, and say what `decide` then answers."""
    blocks = _dense_blocks(rows, progress)
    return [trial for own, report in blocks for trial in _try_block(named, own, decide, report)]


def _try_block(named: NamedLines, rows: Rows, decide: Decide, progress: Progress) -> list[GapTrial]:
    sets_of, classifier = partial(final_sets, named, decide), named.classifier

    @cache
    def values(feature: int) -> list[str]:
        tried = findings.stand_ins(classifier, feature).values
        return [text_of(named.features[feature], value) for value in tried.tolist()]

    def chance_with_all(chosen: list[int]) -> Floats:
        own = rows.take(np.array(chosen, dtype=int))
        return findings.chance_if_all_measured(sets_of, classifier, own, part_of(progress, 0.7, 1))

    classes = named.class_var.values
    measurements = [
        [measurement(o, named.features[o.feature].name, values(o.feature), classes) for o in own]
        for own in findings.outlooks(sets_of, classifier, rows, part_of(progress, 0, 0.4))
    ]
    blames = _blame_marks(named, rows, decide, part_of(progress, 0.4, 0.7))
    return gap_trials(measurements, blames, chance_with_all)


def final_sets(named: NamedLines, decide: Decide, rows: Rows, progress: Progress) -> Bools:
    sets = named.sets(rows, progress)
    if decide is own_sets:
        return sets
    return decide(sets, named.probabilities(rows), lambda: named.bounds(rows, pulse(progress, 1)))


def _blame_marks(
    named: NamedLines, rows: Rows, decide: Decide, progress: Progress
) -> dict[int, Reason]:
    is_hidden = np.isnan(rows.cells) & rows.non_mar

    def decides(chosen: Ints, cleared: Bools, report: Progress) -> Bools:
        trial = Rows(rows.cells[chosen], is_hidden[chosen] & ~cleared)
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

    def reasons(self, rows: Rows, progress: Progress) -> list[Reason]:
        blocks = _dense_blocks(rows, progress := never_falling(progress))
        found = [reason for own, report in blocks for reason, _ in self._reasons(own, report)]
        progress(1)
        return found

    def explain(self, row: Rows, pair: Sequence[str] | None) -> Explanation:
        ((row, _),), names = _dense_blocks(row, no_progress), self._classes
        (dominance,) = self._classifier.contrasts(row).dominance(
            reach(self._named.alpha), self._named.odds
        )
        is_kept = ~dominance.any(axis=0)
        (order,) = ranked(is_kept[None], self._classifier.scores(row.cells))
        chosen = order[:2].tolist() if pair is None else checked_pair(pair, names)
        ((reason, to_measure),) = self._reasons(row, no_progress)
        evidence = self._evidence(row, *chosen) if len(chosen) > 1 else no_evidence()
        beaten = order[np.argwhere(dominance[np.ix_(order, order)])]
        return Explanation(
            tuple(names[c] for c in order[: is_kept.sum()]),
            False,
            [(names[a], names[b]) for a, b in beaten],
            *(reason.cause, reason.cause_features, reason.sentence),
            (names[chosen[0]], names[chosen[1]]) if len(chosen) > 1 else None,
            evidence,
            float(evidence["worst"].sum()) if len(evidence) else np.inf,
            to_measure,
            tuple(names),
            reason.rival,
        )

    def _undominated(self, rows: Rows, progress: Progress) -> Bools:
        return self._classifier.undominated(rows, self._named.alpha, self._named.odds, progress)

    def _reasons(self, rows: Rows, progress: Progress) -> list[tuple[Reason, list[Measurement]]]:
        sets = self._undominated(rows, part_of(progress, 0, 0.1))
        ends = self._classifier.bounds(rows, normal_reach(SHOWN_LEVEL), part_of(progress, 0.1, 0.2))
        answers, chances = sets.argmax(axis=1), softmax(self._classifier.scores(rows.cells))
        figures = np.stack([chances, *ends], axis=-1)[np.arange(len(rows)), answers]
        is_open = sets.sum(axis=1) > 1
        open_rows = rows.take(np.flatnonzero(is_open))
        undecided = iter(self._undecided(open_rows, sets[is_open], part_of(progress, 0.2, 1)))
        each = zip(is_open.tolist(), answers.tolist(), figures.tolist(), strict=True)
        return [next(undecided) if own else (self._decided(c, *x), []) for own, c, x in each]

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
        self, rows: Rows, sets: Bools, progress: Progress
    ) -> list[tuple[Reason, list[Measurement]]]:
        """Give each row the first cause that holds: marks, gaps worth measuring, or its points."""
        if not len(rows):
            return []
        named, report = self._named, part_of(progress, 0, 0.8)
        if self._measures:
            trials = try_gaps(named, rows, own_sets, report)
        else:
            blames = _blame_marks(named, rows, own_sets, report)
            trials = [GapTrial(blames.get(row), []) for row in range(len(rows))]
        # Classes that only the marks keep in the set say nothing about the points.
        plain, report = Rows(rows.cells, np.zeros_like(rows.non_mar)), pulse(progress, 0.8)
        left = self._undominated(plain, report)
        left = np.where(left.sum(axis=1, keepdims=True) > 1, left, sets)
        diagnoses = findings.balanced_or_thin(self._classifier, plain, left, named.odds, report)
        lower, upper = self._classifier.bounds(plain, normal_reach(SHOWN_LEVEL), report)
        chances, found = softmax(self._classifier.scores(rows.cells)), []
        for row, pair in enumerate(ranked(sets, chances)[:, :2].tolist()):
            (reason, to_measure), leader, diagnosis = trials[row], pair[0], diagnoses[row]
            if reason is None:
                pair, span = diagnosis.pair, (lower[row, leader], upper[row, leader])
                reason = (
                    balanced_reason(pair, chances[row], self._classes)
                    if diagnosis.cause == "balanced"
                    else self._thin(diagnosis, rows.cells[row], span)
                )
            reason = with_classes(reason, leader, pair, sets[row], self._classes, to_measure)
            found.append((reason, to_measure))
        return found

    def _thin(self, diagnosis: Diagnosis, cells: Floats, span: tuple[float, float]) -> Reason:
        features, rows = (
            [self._named.features[j] for j in diagnosis.features],
            self._named.class_rows,
        )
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

    def _evidence(self, row: Rows, a: int, b: int) -> pd.DataFrame:
        """`worst` shares the row's z·σ out among the lines by their variances."""
        named, names, texts, numbers = self._named, [], [], []
        for line in self._classifier.lines:
            places = list(line.features)
            features, cells = [named.features[j] for j in places], row.cells[:, places]
            (leads,), (variances,) = line_contrasts(
                line, cells, np.isnan(cells) & row.non_mar[places]
            )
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
        columns = texts, least - half, most + half, worst, *np.round(behind, 1)
        return pd.DataFrame(
            dict(zip(EVIDENCE_COLUMNS, columns, strict=True)), pd.Index(names, name="feature")
        )
