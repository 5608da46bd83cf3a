"""Sets that hold the true class a stated share of the time (conformal prediction)."""

from math import ceil, floor

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints
from ..common.binomial import effective_rows
from .sets import top_class


def coverage_thresholds(
    probabilities: Floats, truth: Ints, weights: Floats, share: float, per_class: bool
) -> Floats:
    """Return, for each class, the probability that keeps it in a set. -∞ keeps it always."""
    of_truth, n_classes = probabilities[np.arange(len(truth)), truth], probabilities.shape[1]
    if not per_class:
        return np.full(n_classes, _threshold(of_truth, weights, share))
    groups = (truth == c for c in range(n_classes))
    return np.array([_threshold(of_truth[rows], weights[rows], share) for rows in groups])


def _threshold(of_truth: Floats, weights: Floats, share: float) -> float:
    """Return the ⌊(1 - share)(n + 1)⌋-th smallest value. Weights are scaled to add up to n."""
    n = float(effective_rows(weights.sum(), weights @ weights))
    rank = floor((1 - share) * (n + 1) + TOLERANCE)
    if rank == 0:
        return -np.inf
    order = np.argsort(of_truth)
    ranks = weights[order].cumsum() * (n / weights.sum())
    return float(of_truth[order[np.searchsorted(ranks[:-1], rank - 1e-6)]])


def coverage_sets(probabilities: Floats, thresholds: Floats) -> Bools:
    return (probabilities >= thresholds - TOLERANCE) | top_class(probabilities)


def fewest_rows(share: float) -> int:
    """Return how many rows it takes before any class can be left out.

    >>> fewest_rows(0.95)
    19
    """
    return ceil(1 / (1 - share) - 1 - TOLERANCE)
