"""What measuring a gap would give under an additive model, and whether its evidence is thin."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..additive.classifier import AdditiveClassifier, Rows
from ..additive.lines import Axis
from ..common.arrays import TOLERANCE, Bools, Floats, blocks, reported_blocks
from ..common.logs import softmax
from ..common.progress import Progress, nth_part
from .diagnosis import Diagnosis, are_small, ranked
from .outlook import DRAWS, Outlook, drawn_classes, drawn_values, most_useful_first

#: Gives rows their sets, as rows × classes.
SetsOf: TypeAlias = Callable[[Rows, Progress], Bools]
#: A close call is thin if one standard deviation on each side spans more than this factor in odds.
_THIN_RANGE = 3


class StandIns(NamedTuple):
    """The values that a gap is tried at, and their shares as classes × values."""

    values: Floats
    shares: Floats


def stand_ins(classifier: AdditiveClassifier, feature: int) -> StandIns:
    line = classifier.lines[classifier.lines_of[feature][0]]
    values = slot_values(line.axes[0])
    rows = line.rows[:-1].T + 1 / len(values)
    return StandIns(values, rows / rows.sum(axis=1, keepdims=True))


def slot_values(axis: Axis) -> Floats:
    """Return a value for each slot but the gap's. The one before a jump lies somewhat below it."""
    if axis.n_values:
        return np.arange(axis.n_values, dtype=float)
    knots = axis.knots.copy()
    before = np.append(knots[0] - (knots[-1] - knots[0]) / 50, knots[:-1])
    is_before_jump = np.append(np.diff(knots) == 0, False)
    knots[is_before_jump] = (before / 2 + knots / 2)[is_before_jump]
    return np.append(knots, axis.special)


def outlooks(
    sets_of: SetsOf, classifier: AdditiveClassifier, rows: Rows, progress: Progress
) -> list[list[Outlook]]:
    """Return, for each of these dense rows, an outlook per gap, the most useful first.

    A value's chance is  Σ_c P(c | row) · its share of class c,  which is an estimate.
    """
    found: list[list[Outlook]] = [[] for _ in range(len(rows))]
    is_gap, probabilities = np.isnan(rows.cells), softmax(classifier.scores(rows.cells))
    features = np.flatnonzero(is_gap.any(axis=0)).tolist()
    for done, feature in enumerate(features):
        (values, shares), lacking = (
            stand_ins(classifier, feature),
            np.flatnonzero(is_gap[:, feature]),
        )
        cells_each, report = len(values) * is_gap.shape[1], nth_part(progress, done, len(features))
        for block, own_report in reported_blocks(len(lacking), cells_each, report):
            own = lacking[block]
            filled = rows.take(own.repeat(len(values)))
            filled.cells[:, feature] = np.tile(values, len(own))
            sets = sets_of(filled, own_report).reshape(len(own), len(values), -1)
            sizes, chances = sets.sum(axis=2), probabilities[own] @ shares
            decided, expected = ((chances * x).sum(axis=1).tolist() for x in (sizes == 1, sizes))
            for place, row in enumerate(own.tolist()):
                found[row].append(Outlook(feature, sets[place], decided[place], expected[place]))
    return list(map(most_useful_first, found))


def chance_if_all_measured(
    sets_of: SetsOf, classifier: AdditiveClassifier, rows: Rows, progress: Progress
) -> Floats:
    """Estimate each dense row's chance of being decided once it has no gap."""
    found = np.empty(len(rows))
    for block, report in reported_blocks(len(rows), DRAWS * rows.cells.shape[1], progress, 128):
        classes = drawn_classes(softmax(classifier.scores(rows.cells[block])))
        filled = rows.take(np.arange(len(rows))[block].repeat(DRAWS))
        for j in np.flatnonzero(np.isnan(rows.cells[block]).any(axis=0)).tolist():
            (values, shares), lacking = stand_ins(classifier, j), np.isnan(filled.cells[:, j])
            picks = drawn_values(shares, classes, np.flatnonzero(lacking), j)
            filled.cells[lacking, j] = values[picks]
        found[block] = (sets_of(filled, report).sum(axis=1) == 1).reshape(-1, DRAWS).mean(axis=1)
    return found


def balanced_or_thin(
    classifier: AdditiveClassifier, rows: Rows, sets: Bools, odds: float, progress: Progress
) -> list[Diagnosis]:
    """A row is balanced only if every rival in its set is a close call that is well measured."""
    scores = classifier.scores(rows.cells)
    order, every = ranked(sets, scores), np.arange(len(rows))
    leaders, variances = order[:, 0], np.empty(sets.shape)
    for block in blocks(len(rows), rows.cells.shape[1] + sets.shape[1] ** 2, progress):
        own = classifier.contrasts(rows.take(block)).variances
        variances[block] = own[np.arange(len(own)), leaders[block]]
    is_clear = scores[every, leaders][:, None] - scores > np.log(odds) + TOLERANCE
    is_thin = sets & (is_clear | (2 * np.sqrt(variances) > np.log(_THIN_RANGE)))
    is_thin[every, leaders] = False
    thin, rivals = np.flatnonzero(is_thin.any(axis=1)), order[:, 1].copy()
    rivals[thin] = np.where(is_thin, scores, -np.inf)[thin].argmax(axis=1)
    by_line = classifier.variances_by_line(rows.cells[thin], leaders[thin], rivals[thin])
    widest = by_line.round(9).argmax(axis=1)
    blamed = dict(zip(thin.tolist(), widest.tolist(), strict=True))
    # On few rows the penalties shrink every line, and its variance with it.
    is_small = are_small(classifier.lines[0].rows, rows.cells.shape[1])
    return [
        Diagnosis(
            "few cases" if row in blamed or is_small[a] or is_small[b] else "balanced",
            list(classifier.lines[blamed.get(row, 0)].features),
            (a, b),
        )
        for row, (a, b) in enumerate(zip(leaders.tolist(), rivals.tolist(), strict=True))
    ]
