"""Makes probabilities mean what they say: q = (1 - e)·softmax(τ·log p + b) + e·π.

τ, b and e minimise the log loss plus (log τ)² + 2·Σb², on about 10,000 rows at most. The floor is
at least 0.0001, so no class with tested rows is ever impossible. Each q rises with its own p and
falls with the others, so the base's bounds give bounds on q.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..common.arrays import Floats, Ints
from ..common.logs import log_sum_of_others, softmax

#: The pull toward τ = 1 adds this times (log τ)² to the summed log loss: about one row's worth.
_PULL = 1.0
#: The pull toward b = 0 adds this times Σb².
_OFFSET_PULL = 2.0
#: A floor above 0 keeps certainty out of reach, and one below 1 keeps the rows' order.
_FLOORS = (1e-4, 0.999)
_TEMPERATURES = (1e-3, 20.0)
#: A few numbers need no more rows than about this.
_MOST_ROWS = 10_000
#: Stands for log 0, at any temperature.
_NEVER = -1e6


class Calibration(NamedTuple):
    temperature: float
    floor: float
    #: π, the training rows' class shares.
    shares: Floats
    #: b, which undoes a base's lean toward some classes, as after balancing them.
    offsets: Floats

    def probabilities(self, raw: Floats) -> Floats:
        # Each p is taken over the row's largest, so that no power underflows for all classes.
        powers = np.ascontiguousarray(raw.T)
        powers = powers / np.maximum(powers.max(axis=0), 1e-300)
        powers = powers**self.temperature
        powers[:, ~powers.any(axis=0)] = 1
        powers *= np.exp(np.reshape(self.offsets, (-1, 1)))
        powers /= powers.sum(axis=0)
        return self._with_floor(powers.T)

    def bounds(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Each q rises with its own p and falls with the others, so the ends of p bound it."""
        least, most = (self.temperature * _log(bound) + self.offsets for bound in (lower, upper))
        return (
            self._with_floor(expit(least - log_sum_of_others(most))),
            self._with_floor(expit(most - log_sum_of_others(least))),
        )

    def _with_floor(self, tempered: Floats) -> Floats:
        return (1 - self.floor) * tempered + self.floor * self.shares


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(np.maximum(probabilities, 0)), _NEVER)


def calibrate(raw: Floats, truth: Ints, weights: Floats, n_rows: float) -> Calibration:
    """Return the calibration with the least log loss on these out-of-fold probabilities.

    `n_rows` is how many independent rows they are worth.
    """
    shares = np.bincount(truth, weights, raw.shape[1]) / weights.sum()
    rows, weights = _sample(truth, weights / weights.sum() * n_rows)
    logs, truth = _log(raw[rows]), truth[rows]
    true_logs = logs[np.arange(len(truth)), truth]
    # Per row, so that the search's first step has a sensible size in any table.
    unit = max(n_rows, 1)

    def loss(point: Floats) -> tuple[float, Floats]:
        """The point is (log τ, logit e, b). With m = softmax(τ·log p + b), q = (1 - e)·m + e·π."""
        temperature, floor, offsets = np.exp(point[0]), expit(point[1]), point[2:]
        m = softmax(temperature * logs + offsets)
        of_truth = m[np.arange(len(truth)), truth]
        q = (1 - floor) * of_truth + floor * shares[truth]
        # The gradient of log q is this share of that of log m.
        pulls = weights * (1 - floor) * of_truth / q
        by_temperature = pulls @ (np.einsum("ij,ij->i", m, logs) - true_logs) * temperature
        by_floor = (weights / q) @ (of_truth - shares[truth]) * floor * (1 - floor)
        by_offsets = pulls @ m - np.bincount(truth, pulls, len(offsets))
        penalty = _PULL * point[0] ** 2 + _OFFSET_PULL * offsets @ offsets
        gradient = [by_temperature + 2 * _PULL * point[0], by_floor]
        gradient += list(by_offsets + 2 * _OFFSET_PULL * offsets)
        return (penalty - weights @ np.log(q)) / unit, np.array(gradient) / unit

    # Wrong confident rows can be mended by either number, so the loss may have two valleys.
    ranges = [tuple(np.log(_TEMPERATURES)), tuple(logit(_FLOORS)), *[(-30, 30)] * len(shares)]
    starts = [np.append(start, np.zeros(len(shares))) for start in ((0.0, -1.0), (-1.0, -4.0))]
    options = {"jac": True, "method": "L-BFGS-B", "bounds": ranges, "options": {"gtol": 1e-7}}
    best = min((minimize(loss, start, **options) for start in starts), key=lambda x: x.fun).x
    return Calibration(float(np.exp(best[0])), float(expit(best[1])), shares, best[2:])


def _sample(truth: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Thin out the large classes, and weigh up what is left. A rare class keeps all its rows."""
    sizes = np.bincount(truth)
    if len(truth) <= _MOST_ROWS:
        return np.arange(len(truth)), weights
    chances = np.minimum(_MOST_ROWS / np.count_nonzero(sizes) / sizes[truth], 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(truth)) < chances)
    return rows, weights[rows] / chances[rows]


def reliability(probabilities: Floats, truth: Ints, weights: Floats, n_bins: int = 10) -> Floats:
    """Bin rows by their top probability. Return bins × (rows, mean probability, share right).

    Empty bins are left out.
    """
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum((top * n_bins).astype(int), n_bins - 1)
    rows, said, right = (np.bincount(bins, weights * x, n_bins) for x in (1, top, is_right))
    used = rows > 0
    return np.column_stack([rows[used], said[used] / rows[used], right[used] / rows[used]])
