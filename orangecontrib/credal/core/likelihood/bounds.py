"""Look-up bounds on the likelihood of the models in which class a does not beat class b.

The likelihood is a sum of one term per class, T_c = P(training data) · P(c, row). In those
models P(b, row) / P(a, row) ≥ 1, so multiplying a term by that ratio to a power λ ≥ 0 can only
raise it. The product has a closed-form maximum, in the g of `gains`:

    log T_a ≤ g_a(1 - λ) + g_b(λ)
    log T_b ≤ g_a(-λ)    + g_b(1 + λ)
    log T_c ≤ g_a(-λ)    + g_b(λ)     + g_c(1)        for every other class c

Any λ gives a true bound. If the bounds add up to less than the threshold, a dominates b.
"""

from functools import cache

import numpy as np

from ..common.arrays import Bools, Floats
from ..counting.codes import Codes
from ..credal.dominance import Pairs
from .gains import Gains

#: The values of λ. Large ones serve large counts.
_MULTIPLIERS = (1.0, 0.5, 4.0, 16.0, 64.0)


def screen(gains: Gains, codes: Codes, log_peaks: Floats, log_threshold: Floats) -> Bools:
    """Return rows × classes: False for each b that the row's top class a surely dominates.

    `log_peaks` is g(1), each term's maximum with no constraint. Terms are measured in units of
    the threshold, so b stays while its bounds add up to 1 or more.
    """
    peaks = np.exp(np.minimum(log_peaks - log_threshold[:, None], 700))
    is_top = np.arange(peaks.shape[1]) == log_peaks.argmax(axis=1)[:, None]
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
    gains: Gains, codes: Codes, is_top: Bools, multiplier: float
) -> tuple[Floats, Floats, Floats]:
    """Return the three bounds, the last without g_c(1), as rows × every class b."""
    one_hot = gains.slots.one_hot(codes)

    def g_b(w: float) -> Floats:
        return gains.gain(one_hot, w)

    def g_a(w: float) -> Floats:
        return gains.gain(one_hot, w)[is_top][:, None]

    pulled, pushed = g_a(-multiplier), g_b(multiplier)
    return g_a(1 - multiplier) + pushed, pulled + g_b(1 + multiplier), pulled + pushed


def _capped(logs: Floats) -> Floats:
    """Return exp, but at most 1: a term that reaches the threshold alone need not be larger."""
    return np.exp(np.minimum(logs, 0))


class TermBounds:
    """The three bounds for any pairs in some rows, each with its best λ."""

    def __init__(self, gains: Gains, codes: Codes) -> None:
        one_hot = gains.slots.one_hot(codes)
        self._g = cache(lambda w: gains.gain(one_hot, w))

    def __call__(self, pairs: Pairs) -> Floats:
        """Return a bound on each log T_c, as pairs × classes."""
        g, (row, a, b) = self._g, pairs
        shrink, of_a, of_b = np.zeros(len(row)), g(1)[row, a], g(1)[row, b]
        for w in _MULTIPLIERS:
            shrink = np.minimum(shrink, g(-w)[row, a] + g(w)[row, b])
            of_a = np.minimum(of_a, g(1 - w)[row, a] + g(w)[row, b])
            of_b = np.minimum(of_b, g(-w)[row, a] + g(1 + w)[row, b])
        terms, every = g(1)[row] + shrink[:, None], np.arange(len(row))
        terms[every, a], terms[every, b] = of_a, of_b
        return terms
