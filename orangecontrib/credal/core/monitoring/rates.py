"""Exact binomial tests of rates against their limits."""

import numpy as np
from scipy.special import betainc

from ..common.arrays import Bools, Floats
from ..common.binomial import upper_bound

LEVEL = 0.05


def interval(rates: Floats, n_rows: Floats) -> tuple[Floats, Floats]:
    """Return the 95% Clopper–Pearson interval. No rows give 0 to 1."""
    return 1 - upper_bound(1 - rates, n_rows, 0.975), upper_bound(rates, n_rows, 0.975)


def chance_of_as_many(rates: Floats, n_rows: Floats, limits: Floats) -> Floats:
    """Return P(X ≥ k) = I_limit(k, n - k + 1), for X ~ Binomial(n, limit) and k = rate·n.

    >>> chance_of_as_many(np.array([1.0, 0]), np.array([3.0, 3]), np.array([0.5, 0.5]))
    array([0.125, 1.   ])
    """
    k = np.nan_to_num(rates) * n_rows
    return np.where(k > 0, betainc(np.maximum(k, 1e-300), n_rows - k + 1, limits), 1.0)


def are_below(rates: Floats, n_rows: Floats, limits: Floats) -> Bools:
    return np.asarray(chance_of_as_many(1 - rates, n_rows, 1 - limits) <= LEVEL)


def are_above(rates: Floats, n_rows: Floats, limits: Floats) -> Bools:
    """Holm's method: the i-th smallest of m p-values must be within the level / (m - i + 1).

    If no rate is really above its limit, any of them is called so with a chance of at most `LEVEL`.
    """
    p, is_above = chance_of_as_many(rates, n_rows, limits), np.zeros(len(rates), dtype=bool)
    tested = np.flatnonzero((n_rows > 0) & ~np.isnan(limits))
    order = tested[np.argsort(p[tested], kind="stable")]
    is_above[order] = np.logical_and.accumulate(p[order] <= LEVEL / np.arange(len(order), 0, -1))
    return is_above
