"""Look-up bounds on probabilities, over the credal set of every filling of the nonMAR gaps.

Let F be a product of one class's factors. In the credal set threshold·F^λ ≤ likelihood·F^λ, whose
terms have closed-form maxima. A negative λ gives a lower bound, which is least at the least k.
"""

from collections.abc import Callable

import numpy as np

from ..common.arrays import Floats, Ints
from ..common.logs import log_sum_of_others
from ..counting.codes import Codes
from ..credal.posterior import interval_bounds
from .bounds import Corners, corners_of
from .gains import GainRange, Gains
from .solver import TIE

#: The sizes of λ.
_POWERS = (0.25, 0.5, 0.9, 2.0, 4.0, 8.0, 16.0, 64.0, 256.0)


def joint_range(
    gains: GainRange, codes: Codes, corners: Corners, log_alpha: float
) -> tuple[Floats, Floats]:
    """Bound log P(class, row), as rows × classes."""
    one_hot = gains.fewest.slots.one_hot(codes)
    threshold = (corners.reached + log_alpha - TIE)[:, None]
    return _log_range(gains, corners.peaks, threshold, lambda end, w: end.gain(one_hot, w))


def probability_range(gains: GainRange, codes: Codes, log_alpha: float) -> tuple[Floats, Floats]:
    """Bound P(class | row), as rows × classes."""
    corners = corners_of(gains, codes)
    lower, upper = interval_bounds(*joint_range(gains, codes, corners, log_alpha))
    # Likelihood × P(c | row) is class c's term, so it is at most its peak.
    threshold = (corners.reached + log_alpha - TIE)[:, None]
    upper = np.minimum(upper, np.exp(np.minimum(corners.peaks - threshold, 0)))
    return np.maximum(lower, 1 - (upper.sum(axis=1, keepdims=True) - upper)), upper


def factor_ranges(gains: GainRange, codes: Ints, log_alpha: float) -> tuple[Floats, Floats]:
    """Bound the log of each factor, as rows × (class term, features) × classes."""
    corners, slots = corners_of(gains, codes), gains.fewest.slots.of(codes)

    def by_factor(end: Gains, w: float) -> Floats:
        table, class_terms = end.terms(w)
        return np.hstack([np.tile(class_terms, (len(codes), 1, 1)), table[slots]])

    threshold = (corners.reached + log_alpha - TIE)[:, None, None]
    lower, upper = _log_range(gains, corners.peaks[:, None], threshold, by_factor)
    upper[:, 1:] = np.minimum(upper[:, 1:], 0)
    return lower, upper


def _log_range(
    gains: GainRange, peaks: Floats, threshold: Floats, gain: Callable[[Gains, float], Floats]
) -> tuple[Floats, Floats]:
    """`gain` gives F's part of g, at one end of the counts."""
    others = log_sum_of_others(peaks)

    def bounds(end: Gains, sign: int) -> list[Floats]:
        apart = peaks - gain(end, 1)
        return [
            (np.logaddexp(others + gain(end, power), apart + gain(end, 1 + power)) - threshold)
            / power
            for power in (sign * size for size in _POWERS)
        ]

    return np.max(bounds(gains.fewest, -1), axis=0), np.min(bounds(gains.most, 1), axis=0)
