"""What measuring a gap would give under an additive model, and whether its evidence is thin."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.additive.classifier import AdditiveClassifier, Rows
from ..core.additive.lines import Axis
from ..core.additive.options import Doubt, line_values, slot_numbers
from ..core.common.arrays import TOLERANCE, Bools, Floats, reported_blocks
from ..core.common.logs import softmax
from ..core.common.progress import Progress, nth_part
from ..core.reasons.diagnosis import Diagnosis, are_tiny, ranked
from ..core.reasons.outlook import DRAWS, Outlook, drawn_classes, drawn_values, most_useful_first

#: Gives rows their sets, as rows × classes.
SetsOf: TypeAlias = Callable[[Rows, Progress], Bools]
#: A category with fewer training rows keeps points near 0, whatever it truly says.
_RARE_ROWS = 5


class TriedValues(NamedTuple):
    """The values that a gap is tried at, and their shares as classes × values."""

    values: Floats
    shares: Floats


def stand_ins(classifier: AdditiveClassifier, feature: int) -> TriedValues:
    line = classifier.feature_lines[feature]
    values = slot_values(line.axes[0])
    rows = line.rows[:-1].T + 1 / len(values)
    return TriedValues(values, rows / rows.sum(axis=1, keepdims=True))


def slot_values(axis: Axis) -> Floats:
    """Return a value for each slot but the gap's. The one before a jump lies somewhat below it."""
    if axis.n_values:
        return np.arange(axis.n_values, dtype=float)
    knots = axis.knots.copy()
    spread = knots[-1] - knots[0] or abs(knots[0]) or 1  # one cut has no spread
    before = np.append(knots[0] - spread / 50, knots[:-1])
    is_before_jump = np.append(np.diff(knots) == 0, False)
    knots[is_before_jump] = (before / 2 + knots / 2)[is_before_jump]
    return np.append(knots, axis.special)


def outlooks(
    sets_of: SetsOf, classifier: AdditiveClassifier, rows: Rows, progress: Progress
) -> list[list[Outlook]]:
    """Return, for each of these dense rows, an outlook per unknown cell, the most useful first.

    A value's chance is  Σ_c P(c | row) · its share of class c,  which is an estimate. The sets are
    those of the values that `Rows.allowed` gives.
    """
    by_row: list[list[Outlook]] = [[] for _ in range(len(rows))]
    is_unknown, probabilities = rows.unknown_cells(), softmax(classifier.scores(rows))
    features = np.flatnonzero(is_unknown.any(axis=0)).tolist()
    # Of equally useful ones, that whose points differ most comes first.
    features.sort(key=lambda j: -np.ptp(classifier.feature_lines[j].points, axis=0).max().round(9))
    for done, feature in enumerate(features):
        values, shares = stand_ins(classifier, feature)
        lacking = np.flatnonzero(is_unknown[:, feature])
        cells_each = len(values) * rows.cells.shape[1]
        report = nth_part(progress, done, len(features))
        for block, block_report in reported_blocks(len(lacking), cells_each, report):
            chosen = lacking[block]
            filled = rows.take(chosen.repeat(len(values)))
            filled.measure(feature, np.arange(len(filled)), np.tile(values, len(chosen)))
            sets = sets_of(filled, block_report).reshape(len(chosen), len(values), -1)
            is_allowed = rows.allowed(feature, values, chosen)
            sizes, chances = sets.sum(axis=2), (probabilities[chosen] @ shares) * is_allowed
            chances /= chances.sum(axis=1, keepdims=True).clip(1e-300)
            decided, expected = ((chances * x).sum(axis=1).tolist() for x in (sizes == 1, sizes))
            for place in np.flatnonzero(is_allowed.any(axis=1)).tolist():
                possible = sets[place, is_allowed[place]]
                outlook = Outlook(feature, possible, decided[place], expected[place])
                by_row[chosen[place]].append(outlook)
    return list(map(most_useful_first, by_row))


def chance_if_all_measured(
    sets_of: SetsOf, classifier: AdditiveClassifier, rows: Rows, progress: Progress
) -> Floats:
    """Estimate each dense row's chance of being decided once all its cells are known."""
    chances = np.empty(len(rows))
    for block, report in reported_blocks(len(rows), DRAWS * rows.cells.shape[1], progress, 128):
        classes = drawn_classes(softmax(classifier.scores(rows.take(block))))
        filled = rows.take(np.arange(len(rows))[block].repeat(DRAWS))
        is_unknown = filled.unknown_cells()
        for j in np.flatnonzero(is_unknown.any(axis=0)).tolist():
            (values, shares), lacking = stand_ins(classifier, j), np.flatnonzero(is_unknown[:, j])
            picks = drawn_values(shares, classes, lacking, j)
            is_allowed = filled.allowed(j, values)[lacking, picks]
            filled.measure(
                j, lacking, np.where(is_allowed, values[picks], filled.cells[lacking, j])
            )
        chances[block] = (sets_of(filled, report).sum(axis=1) == 1).reshape(-1, DRAWS).mean(axis=1)
    return chances


def favouring(classifier: AdditiveClassifier, rows: Rows, c: int) -> Rows:
    """Fill dense rows in with the values that speak most for class c against its main rival.

    A blank that may only be average stays in doubt, as no value stands for it.
    """
    scores, filled = classifier.scores(rows), rows.take(np.arange(len(rows)))
    scores[:, c] = -np.inf
    rivals, features = scores.argmax(axis=1), rows.doubted_features()
    for feature, doubts in zip(features, rows.doubts(features).T, strict=True):
        chosen = np.flatnonzero(~np.isin(doubts, (Doubt.NONE, Doubt.AVERAGE)))
        line = classifier.feature_lines[feature]
        values = np.append(slot_numbers(line.axes[0]), np.nan)
        leads = line.points[:, c] - line.points[:, rivals[chosen]].T
        # The last option leaves the cell as it stands: a blank, or a number at its limit.
        standing = line_values(line, line.points, rows.cells[chosen, feature, None])
        leads[:, -1] = standing[:, c] - standing[np.arange(len(chosen)), rivals[chosen]]
        best = np.where(rows.allowed(feature, values, chosen), leads, -np.inf).argmax(axis=1)
        cells = np.where(np.isnan(values[best]), rows.cells[chosen, feature], values[best])
        filled.measure(feature, chosen, cells)
    return filled.with_blanks(np.where(rows.blanks == Doubt.ANY, Doubt.NONE, rows.blanks))


def balanced_or_thin(
    classifier: AdditiveClassifier, rows: Rows, sets: Bools, odds: float
) -> list[Diagnosis]:
    """Evidence is thin where a clear lead is not sure enough, or where a value is very rare.

    More rows decide no other close call.
    """
    scores, every = classifier.scores(rows), np.arange(len(rows))
    # While the closest rival is left, ruling out a distant one decides nothing.
    leaders, rivals = ranked(sets, scores)[:, :2].T
    is_thin = scores[every, leaders] - scores[every, rivals] > np.log(odds) + TOLERANCE
    widest = classifier.variances_by_line(rows.cells, leaders, rivals).round(9).argmax(axis=1)
    for place in np.unique(widest).tolist():
        line, chosen = classifier.lines[place], np.flatnonzero(widest == place)
        if len(line.axes) == 1 and line.axes[0].n_values:
            seen = line_values(line, line.rows, rows.cells[chosen][:, list(line.features)])
            is_thin[chosen] |= seen.sum(axis=1) < _RARE_ROWS
    blamed = dict(zip(every[is_thin].tolist(), widest[is_thin].tolist(), strict=True))
    is_tiny = are_tiny(classifier.lines[0].rows)
    return [
        Diagnosis(
            "few cases" if row in blamed or is_tiny[a] or is_tiny[b] else "balanced",
            list(classifier.lines[blamed.get(row, 0)].features),
            (a, b),
        )
        for row, (a, b) in enumerate(zip(leaders.tolist(), rivals.tolist(), strict=True))
    ]
