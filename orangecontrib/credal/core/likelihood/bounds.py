"""Look-up bounds on the likelihood of the models in which class a does not beat class b.

The likelihood is a sum of one term per class, T_c = P(training data) · P(c, row). In those
models P(b, row) / P(a, row) ≥ 1, so multiplying a term by that ratio to a power λ ≥ 0 can only
raise it. The product has a closed-form maximum, in the g of `gains`:

    log T_a ≤ g_a(1 - λ) + g_b(λ)
    log T_b ≤ g_a(-λ)    + g_b(1 + λ)
    log T_c ≤ g_a(-λ)    + g_b(λ)     + g_c(1)        for every other class c

Any λ gives a true bound. If the bounds add up to less than the threshold, a dominates b.

With nonMAR gaps each g is the greatest of any filling, and the threshold is the least.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ..common.arrays import Bools, Floats, Ints
from ..common.logs import log_sum
from ..counting.codes import Codes
from ..credal.dominance import Pairs
from .gains import GainRange

#: The values of λ. Large ones serve large counts.
_MULTIPLIERS = (1.0, 0.5, 4.0, 16.0, 64.0)
#: One class's g, for each of some pairs.
Gain: TypeAlias = Callable[[float], Floats]


class Corners(NamedTuple):
    """What the models with the whole row in one class say of some rows, in logs."""

    #: rows × classes: g(1), each term's maximum with no constraint.
    peaks: Floats
    #: The class with the highest peak, and the likelihood of the model with the row in it.
    top: Ints
    reached: Floats


def corners_of(gains: GainRange, codes: Codes) -> Corners:
    """With nonMAR gaps, peaks / reached bounds each term's share of any filling's best model."""
    one_hot = gains.fewest.slots.one_hot(codes)
    peaks, log_joint = gains.fewest.gain(one_hot, 1), gains.fewest.log_joint(one_hot, 0)
    top = np.arange(len(codes)), peaks.argmax(axis=1)
    log_joint[top] = gains.fewest.log_joint(one_hot, 1)[top]
    reached = peaks[top] - log_joint[top] + log_sum(log_joint)
    if gains.most is not gains.fewest:
        # A filling that raises a term above `reached` raises its best model at least as high.
        peaks = np.minimum(gains.most.gain(one_hot, 1), reached[:, None])
    return Corners(peaks, top[1], reached)


def screen(gains: GainRange, codes: Codes, corners: Corners, log_threshold: Floats) -> Bools:
    """Return rows × classes: False for each b that the row's top class a surely dominates.

    Terms are measured in units of the threshold, so b stays while its bounds add up to 1 or more.
    """
    peaks = np.exp(np.minimum(corners.peaks - log_threshold[:, None], 700))
    is_top = np.arange(peaks.shape[1]) == corners.top[:, None]
    peak_b = np.where(is_top, 0, peaks)
    other_peaks = peak_b.sum(axis=1, keepdims=True) - peak_b
    # With no multiplier at all, T_a ≤ T_b ≤ b's peak.
    kept = is_top | (2 * peak_b + other_peaks >= 1)
    for multiplier in _MULTIPLIERS:
        rows = np.flatnonzero(kept.sum(axis=1) > 1)
        log_a, log_b, log_shrink = _against_top(gains, codes[rows], is_top[rows], multiplier)
        term_a = np.minimum(_capped(log_a - log_threshold[rows, None]), peak_b[rows])
        term_b = np.minimum(_capped(log_b - log_threshold[rows, None]), peak_b[rows])
        other_terms = other_peaks[rows] * _capped(log_shrink)
        kept[rows] &= is_top[rows] | (term_a + term_b + other_terms >= 1)
    return np.asarray(kept)


def _against_top(
    gains: GainRange, codes: Codes, is_top: Bools, multiplier: float
) -> tuple[Floats, Floats, Floats]:
    """Return the three bounds, the last without g_c(1), as rows × every class b."""
    one_hot = gains.fewest.slots.one_hot(codes)

    def g_b(w: float) -> Floats:
        return gains.gain(one_hot, w)

    def g_a(w: float) -> Floats:
        return gains.gain(one_hot, w)[is_top][:, None]

    pulled, pushed = g_a(-multiplier), g_b(multiplier)
    return g_a(1 - multiplier) + pushed, pulled + g_b(1 + multiplier), pulled + pushed


def _capped(logs: Floats) -> Floats:
    """Return exp, but at most 1: a term that reaches the threshold alone need not be larger."""
    return np.exp(np.minimum(logs, 0))


def term_bounds(g_a: Gain, g_b: Gain, log_peaks: Floats, a: Ints, b: Ints) -> Floats:
    """Return the three bounds, each with its best λ, as pairs × classes."""
    every = np.arange(len(a))
    shrink, of_a, of_b = np.zeros(len(a)), log_peaks[every, a], log_peaks[every, b]
    for w in _MULTIPLIERS:
        pulled, pushed = g_a(-w), g_b(w)
        shrink = np.minimum(shrink, pulled + pushed)
        of_a = np.minimum(of_a, g_a(1 - w) + pushed)
        of_b = np.minimum(of_b, pulled + g_b(1 + w))
    terms = log_peaks + shrink[:, None]
    terms[every, a], terms[every, b] = of_a, of_b
    return terms


class TermBounds:
    """The three bounds for any pairs in some rows, by look-up."""

    def __init__(self, gains: GainRange, codes: Codes, corners: Corners) -> None:
        one_hot = gains.fewest.slots.one_hot(codes)
        self._g, self._corners = cache(lambda w: gains.gain(one_hot, w)), corners

    def __call__(self, pairs: Pairs) -> Floats:
        """Return a bound on each log T_c, as pairs × classes."""
        g, (row, a, b) = self._g, pairs
        peaks = self._corners.peaks[row]
        return term_bounds(lambda w: g(w)[row, a], lambda w: g(w)[row, b], peaks, a, b)

    def relative(self, pairs: Pairs) -> Floats:
        """Bound the log relative likelihood of the models in which a does not beat b."""
        terms, every = self(pairs), np.arange(len(pairs.row))
        terms[every, pairs.a] = np.minimum(terms[every, pairs.a], terms[every, pairs.b])
        return np.minimum(log_sum(terms) - self._corners.reached[pairs.row], 0)
