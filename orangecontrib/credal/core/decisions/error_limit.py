"""Chooses how probable a class must be, so that the error among decided rows keeps to a limit."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints
from ..common.binomial import effective_rows, upper_bound
from .sets import top_class, top_classes

#: Thresholds tried on held-out rows. Each further one is another chance to stop by bad luck.
_HOLDOUT_STEPS = 20
#: Bounds computed at a time.
_BATCH = 2048


def confidence_of(probabilities: Floats, base_sets: Bools) -> Floats:
    """Return each row's top probability, or -1 where the base does not decide for that class."""
    best = np.arange(len(probabilities)), probabilities.argmax(axis=1)
    return np.where(base_sets[best] & (base_sets.sum(axis=1) == 1), probabilities[best], -1.0)


def error_limit_sets(
    probabilities: Floats, base_sets: Bools, threshold: float, error: float
) -> Bools:
    """An undecided row gets the fewest classes that hold 1 - error, and at least two."""
    sets = top_class(probabilities)
    is_open = confidence_of(probabilities, base_sets) < threshold - TOLERANCE
    sets[is_open] = top_classes(probabilities[is_open], 1 - error, at_least=2)
    return sets | base_sets


class Tally(NamedTuple):
    """For each threshold: the weight of the decided rows and of the wrong ones."""

    thresholds: Floats
    decided: Floats
    wrong: Floats
    #: The decided rows as plain rows, for the confidence bound.
    effective: Floats

    @property
    def error(self) -> Floats:
        return self.wrong / np.maximum(self.decided, 1e-300)

    def error_upper(self, confidence: float) -> Floats:
        return upper_bound(self.error, self.effective, confidence)

    def take(self, chosen: Ints | Bools | slice) -> "Tally":
        return Tally(*(part[chosen] for part in self))


def tally(
    confidence: Floats, is_wrong: Bools, weights: Floats, thresholds: Floats | None = None
) -> Tally:
    """Count at the given thresholds, or else at every row's confidence, from high to low."""
    if thresholds is None:
        thresholds = np.unique(confidence[confidence >= 0])[::-1]
    order = np.argsort(-confidence, kind="stable")
    n_decided = np.searchsorted(-confidence[order], TOLERANCE - thresholds, side="right")
    decided, wrong, squares = (
        np.append(0, x[order].cumsum())[n_decided]
        for x in (weights, weights * is_wrong, weights**2)
    )
    return Tally(thresholds, decided, wrong, effective_rows(decided, squares))


def boldest_threshold(counts: Tally, error: float, confidence: float) -> float:
    """Return the lowest threshold whose bound keeps to the limit, or infinity."""
    # The bound exceeds the share itself, so only these can pass; the boldest are tried first.
    hopeful = np.flatnonzero(counts.error < error)
    for stop in range(len(hopeful), 0, -_BATCH):
        some = counts.take(hopeful[max(stop - _BATCH, 0) : stop])
        if (passes := some.error_upper(confidence) <= error + TOLERANCE).any():
            return float(some.thresholds[passes][-1])
    return np.inf


def planned_thresholds(counts: Tally, held_out_ratio: float, confidence: float) -> Floats:
    """Order the thresholds to test on held-out rows, from the training rows' `counts` alone.

    The first is the one with the lowest bound to be expected there, for `held_out_ratio` times as
    many rows. The others decide more and more rows, in even steps.
    """
    if not len(counts.thresholds):
        return np.zeros(1)
    counts = thinned(counts, 200)
    # Half a wrong row more keeps a lucky run of a few rows from looking best.
    error = (counts.error * counts.effective + 0.5) / (counts.effective + 1)
    start = upper_bound(error, counts.effective * held_out_ratio, confidence).argmin()
    steps = ceil(_HOLDOUT_STEPS * (1 - counts.decided[start] / counts.decided[-1])) + 1
    return np.append(thinned(counts.take(slice(start, None)), steps).thresholds, 0)


def tested_threshold(held_out: Tally, error: float, confidence: float) -> float:
    """Test the thresholds in their order, and return the last before the first failure.

    A bound within the limit is the exact binomial test. As the order was fixed beforehand, the
    chance of returning a threshold whose true error is over the limit is at most 1 - confidence.
    """
    fails = np.append(held_out.error_upper(confidence) > error + TOLERANCE, True)
    return float(held_out.thresholds[fails.argmax() - 1]) if not fails[0] else np.inf


def thinned(counts: Tally, most: int) -> Tally:
    """Keep at most this many thresholds, from first to last in even steps of decided rows."""
    if len(counts.decided) <= most:
        return counts
    marks = np.linspace(counts.decided[0], counts.decided[-1], most)
    return counts.take(np.unique(np.searchsorted(counts.decided, marks)))


def fewest_rows(error: float, confidence: float) -> int:
    """Return how many decided rows the limit needs even if none is wrong.

    >>> fewest_rows(0.1, 0.9), fewest_rows(0.05, 0.9)
    (22, 45)
    """
    return ceil(log(1 - confidence) / log(1 - error) - TOLERANCE)


def growth_needed(counts: Tally, error: float, confidence: float) -> float | None:
    """Return how many times more rows would meet the limit at the same error rates, if any."""
    # A few rows say too little about their rate.
    counts = thinned(counts.take((counts.error < error) & (counts.effective >= 10)), 200)
    for growth in 1.1 ** np.arange(1, 49):
        if (upper_bound(counts.error, counts.effective * growth, confidence) <= error).any():
            return float(growth)
    return None
