"""Makes probabilities mean what they say: q = (1 - e)·softmax(τ·log p) + e·π."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..common.arrays import Floats, Ints
from ..common.binomial import effective_rows
from ..common.logs import log_sum, log_sum_of_others

#: The pull toward τ = 1 adds this times (log τ)² to the summed log loss: about one row's worth.
_PULL = 1.0
#: A floor above 0 keeps certainty out of reach, and one below 1 keeps the rows' order.
_FLOORS = (1e-4, 0.999)
_TEMPERATURES = (1e-3, 20.0)
#: Two numbers need no more rows than this.
_MOST_ROWS = 10_000
#: Stands for log 0, at any temperature.
_NEVER = -1e6


class Calibration(NamedTuple):
    temperature: float
    floor: float
    #: π, the training rows' class shares.
    shares: Floats

    def probabilities(self, raw: Floats) -> Floats:
        # Each p is taken over the row's largest, so that no power underflows for all classes.
        powers = np.ascontiguousarray(raw.T)
        powers = (powers / np.maximum(powers.max(axis=0), 1e-300)) ** self.temperature
        powers[:, ~powers.any(axis=0)] = 1
        return self._with_floor((powers / powers.sum(axis=0)).T)

    def bounds(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Each q rises with its own p and falls with the others, so the ends of p bound it."""
        least, most = (self.temperature * _log(bound) for bound in (lower, upper))
        return (
            self._with_floor(expit(least - log_sum_of_others(most))),
            self._with_floor(expit(most - log_sum_of_others(least))),
        )

    def _with_floor(self, tempered: Floats) -> Floats:
        return (1 - self.floor) * tempered + self.floor * self.shares


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(np.maximum(probabilities, 0)), _NEVER)


def calibrate(raw: Floats, truth: Ints, weights: Floats) -> Calibration:
    """Return the calibration with the least log loss on these out-of-fold probabilities."""
    shares = np.bincount(truth, weights, raw.shape[1]) / weights.sum()
    if len(truth) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(truth), _MOST_ROWS, replace=False)
        raw, truth, weights = raw[rows], truth[rows], weights[rows]
    weights = weights / weights.sum() * effective_rows(weights.sum(), weights @ weights)
    logs, true_shares = _log(raw), shares[truth]
    true_logs = logs[np.arange(len(truth)), truth]

    def loss(point: Floats) -> tuple[float, Floats]:
        """The point is (log τ, logit e). With m = softmax(τ·log p), q = (1 - e)·m + e·π."""
        temperature, floor = np.exp(point[0]), expit(point[1])
        total = log_sum(temperature * logs)
        mean_log = np.einsum("ij,ij->i", np.exp(temperature * logs - total[:, None]), logs)
        m = np.exp(temperature * true_logs - total)
        q = (1 - floor) * m + floor * true_shares
        by_temperature = (1 - floor) * m * (true_logs - mean_log) * temperature
        by_floor = (true_shares - m) * floor * (1 - floor)
        gradient = -np.array([by_temperature, by_floor]) @ (weights / q)
        return -weights @ np.log(q) + _PULL * point[0] ** 2, gradient + np.array(
            [2 * _PULL * point[0], 0]
        )

    # Wrong confident rows can be mended by either number, so the loss may have two valleys.
    ranges = [tuple(np.log(_TEMPERATURES)), tuple(logit(_FLOORS))]
    starts = [(0.0, -1.0), (-1.0, -4.0)]
    found = [minimize(loss, start, jac=True, method="L-BFGS-B", bounds=ranges) for start in starts]
    best = min(found, key=lambda result: result.fun).x
    return Calibration(float(np.exp(best[0])), float(expit(best[1])), shares)


def reliability(probabilities: Floats, truth: Ints, weights: Floats, n_bins: int = 10) -> Floats:
    """Bin rows by their top probability. Return bins × (rows, mean probability, share right).

    Empty bins are left out.
    """
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum((top * n_bins).astype(int), n_bins - 1)
    rows, said, right = (np.bincount(bins, weights * x, n_bins) for x in (1, top, is_right))
    used = rows > 0
    return np.column_stack([rows[used], said[used] / rows[used], right[used] / rows[used]])
