"""A test of a rate against its limit that may be looked at as often as one likes.

The evidence after step t is  E_t = Σ_s w_s · mean_r Π_{s ≤ u ≤ t} L_r(u),  where L_r(u) is the
likelihood ratio of step u's counts under a higher rate r against the limit, and w_s is the prior
chance that the rise begins at step s. While the rate is within the limit, E ever reaches 1/α with
a chance of at most α (Ville's inequality). No w_s depends on later steps, so rows that are added
leave every earlier E_t as it was.

The ratio is averaged over five higher rates, and the alarm is at 20; Holm's correction raises that
for several rates.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp
from scipy.stats import binom

from ..common.arrays import Floats
from .rates import LEVEL

#: The higher rates, as multiples of the limit's odds.
_ODDS = np.array([1.1, 1.3, 1.7, 2.25, 4])
#: The prior chance of a rate that was too high from the start. Half of the rest lies before this
#: many errors were allowed.
_FROM_THE_START, _HALFWAY = 0.4, 100
#: `rows_to_see` is for a rise that begins within this many allowed errors of `_HALFWAY`.
_WINDOW, _POWER = 5, 0.8


class Rise(NamedTuple):
    #: One over the greatest evidence so far. It is a p-value, however often it is looked at.
    p: float
    #: The steps that gave this evidence.
    first: int
    last: int


def strongest_rise(errors: Floats, rows: Floats, limit: float) -> Rise:
    """The counts are by step, in the order of time, and are of independent rows.

    >>> rise = strongest_rise(np.array([9.0, 11, 10, 24, 27, 8]), np.full(6, 100.0), 0.1)
    >>> rise.p < 0.05, rise.first, rise.last
    (True, 3, 4)
    """
    ratios = _log_ratios(errors, rows, limit)
    totals, prior = ratios.cumsum(axis=1), np.diff(_begun_by(limit * rows.cumsum()), prepend=0)
    with np.errstate(divide="ignore"):
        starts = np.log(prior) - (totals - ratios)
    evidence = logsumexp(totals + np.logaddexp.accumulate(starts, axis=1), axis=0)
    last = int(evidence.argmax())
    first = int(logsumexp(totals[:, [last]] + starts[:, : last + 1], axis=0).argmax())
    return Rise(float(np.exp(min(np.log(len(_ODDS)) - evidence[last], 0))), first, last)


def rows_to_see(rate: float, limit: float, n_tests: int = 1) -> int:
    """Return after how many rows a rise to `rate` has been found four times in five.

    That is for a rise that begins after about a hundred allowed errors. An earlier one takes fewer.

    >>> 200 < rows_to_see(0.2, 0.1) < 350
    True
    """
    prior = _begun_by(_HALFWAY + _WINDOW) - _begun_by(_HALFWAY - _WINDOW)
    rows = np.unique(np.geomspace(1, 1000 / limit, 400).round())
    errors = binom.ppf(1 - _POWER, rows, rate)
    evidence = logsumexp(_log_ratios(errors, rows, limit), axis=0) + np.log(prior / len(_ODDS))
    too_few = np.flatnonzero(evidence[:-1] < np.log(n_tests / LEVEL))
    return int(rows[too_few[-1] + 1])


def _log_ratios(errors: Floats, rows: Floats, limit: float) -> Floats:
    """Return rates × steps. For odds of c times the limit's, L = c^k / (1 + (c - 1)·limit)^n."""
    return np.outer(np.log(_ODDS), errors) - np.outer(np.log1p((_ODDS - 1) * limit), rows)


def _begun_by(allowed_errors: ArrayLike) -> Floats:
    later = np.divide(allowed_errors, np.add(allowed_errors, _HALFWAY))
    return np.asarray(_FROM_THE_START + (1 - _FROM_THE_START) * later)
