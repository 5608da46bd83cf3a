"""The ways to count an audit's rows. A verdict must be true in every one of them.

With all outcomes there is one. Where they were chosen, the missing ones are filled in at best and
at worst. Where they seem to be missing by chance, the rows are counted as they are, and again with
each kind of answer weighted up to all its rows, in case the choice was too slight to be seen.
"""

from typing import NamedTuple

import numpy as np

from ..core.common.arrays import Bools, Floats, Ints
from ..data.targets import weights_or_ones
from ..deciding.outcomes import Outcomes
from ..deciding.rules.rule import Measure


class Filling(NamedTuple):
    """Has an entry for each row that a rate is a share of. A filled row may have several."""

    rows: Ints
    #: The true class, or 0 if the rate is over all classes.
    classes: Ints
    is_error: Bools
    weights: Floats

    def joined(self, other: "Filling") -> "Filling":
        parts = (np.concatenate(pair) for pair in zip(self, other, strict=True))
        return Filling(*parts)


class OutcomeFillings(NamedTuple):
    known: Filling
    #: Those that a verdict rests on. With chosen outcomes or deleted rows, the best and the worst
    #: come first.
    tested: tuple[Filling, ...]
    #: Per class of the fillings: rows that the table lacks could lower its rate, or raise it.
    may_fall: Bools
    may_rise: Bools


def fillings_of(outcomes: Outcomes, measure: Measure, is_by_class: bool) -> OutcomeFillings:
    sets, truth, weights = outcomes.sets, outcomes.truth, weights_or_ones(outcomes.reading.table)
    is_among = outcomes.is_counted & ((sets.sum(axis=1) == 1) | (measure == "missed"))
    rows, unknown = np.flatnonzero(is_among & (truth >= 0)), np.flatnonzero(is_among & (truth < 0))
    known = Filling(rows, truth[rows] * is_by_class, ~sets[rows, truth[rows]], weights[rows])
    tested: tuple[Filling, ...] = (known,)
    if outcomes.is_uneven:
        tested = tuple(map(known.joined, _extremes(outcomes, unknown, is_by_class, weights)))
    elif len(unknown):
        n_known, n_rows = outcomes.known_by_kind()
        factors = (n_rows / n_known.clip(1))[outcomes.kinds[rows]]
        tested = known, known._replace(weights=known.weights * factors * len(rows) / factors.sum())
    return OutcomeFillings(known, tested, *_reach_of_absent(outcomes, measure, is_by_class))


def with_deleted(
    fillings: OutcomeFillings, outcomes: Outcomes, slices: Ints, *, are_periods: bool
) -> OutcomeFillings:
    """Add the rows that were deleted from worklists: first as right, and then as errors.

    Nothing tells their class or slice, so every line gets them all. A row of their list stands in.
    """
    if not outcomes.deleted.any():
        return fillings
    weights, lists = weights_or_ones(outcomes.reading.table), outcomes.lists
    stand_ins, totals = [], []
    for own in np.flatnonzero(outcomes.deleted):
        order = np.lexsort((outcomes.is_counted, lists != own))
        rows = order[np.unique(slices[order], return_index=True)[1]]
        rows = rows[lists[rows] == own] if are_periods else rows
        # They weigh as their own list's rows do, also where a row of another stands in.
        scale = outcomes.list_weights[order[0]] / outcomes.list_weights[rows]
        stand_ins.append(rows)
        totals.append(scale * outcomes.deleted[own] * weights[lists == own].max())
    rows, n_classes = np.concatenate(stand_ins), len(fillings.may_fall)
    right = Filling(
        rows=rows.repeat(n_classes),
        classes=np.tile(np.arange(n_classes), len(rows)),
        is_error=np.zeros(len(rows) * n_classes, dtype=bool),
        weights=np.concatenate(totals).repeat(n_classes),
    )
    wrong = right._replace(is_error=~right.is_error)
    if outcomes.is_uneven:
        best, worst = fillings.tested
        return fillings._replace(tested=(best.joined(right), worst.joined(wrong)))
    best, worst = fillings.known.joined(right), fillings.known.joined(wrong)
    others = (other.joined(added) for other in fillings.tested[1:] for added in (right, wrong))
    return fillings._replace(tested=(best, worst, *others))


def possible_classes(outcomes: Outcomes) -> Bools:
    """A declared class of which neither the model nor the table knows a row is none."""
    reading, n_classes = outcomes.reading, outcomes.sets.shape[1]
    has_rows = np.bincount(outcomes.truth[outcomes.truth >= 0], minlength=n_classes) > 0
    is_weighed = reading.for_user(reading.guesses.probabilities).any(axis=0)
    return np.asarray(has_rows | is_weighed | outcomes.sets.any(axis=0))


def _extremes(
    outcomes: Outcomes, unknown: Ints, is_by_class: bool, weights: Floats
) -> tuple[Filling, Filling]:
    """A class's rate is least if it has every row whose set holds it, and most with the others."""
    kept = outcomes.sets[unknown]
    left_out = ~kept & possible_classes(outcomes)

    def filled(places: Ints, classes: Ints, is_error: Bools | bool) -> Filling:
        rows = unknown[places]
        return Filling(rows, classes, np.broadcast_to(is_error, rows.shape), weights[rows])

    if is_by_class:
        (hit, hit_class), (missed, missed_class) = np.nonzero(kept), np.nonzero(left_out)
        return filled(hit, hit_class, False), filled(missed, missed_class, True)
    every, overall = np.arange(len(unknown)), np.zeros_like(unknown)
    return filled(every, overall, False), filled(every, overall, left_out.sum(axis=1) > 0)


def _reach_of_absent(
    outcomes: Outcomes, measure: Measure, is_by_class: bool
) -> tuple[Bools, Bools]:
    """Nothing says how many rows were left out, so a rate that they can move has no bound."""
    n_classes = outcomes.sets.shape[1]
    may_fall, may_rise = np.zeros((2, n_classes), dtype=bool)
    for kind in outcomes.absent:
        if kind < n_classes:
            may_fall[kind] = True
            may_rise |= np.arange(n_classes) != kind
        elif measure == "missed":
            may_fall[:] = True
            may_rise |= possible_classes(outcomes).sum() > 2
    if is_by_class:
        return may_fall, may_rise
    return may_fall.any(keepdims=True), may_rise.any(keepdims=True)
