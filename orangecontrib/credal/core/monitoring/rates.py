"""Exact binomial tests of rates against their limits."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtr
from scipy.stats import hypergeom

from ..common.arrays import Bools, Floats, Ints
from ..common.binomial import upper_bound

LEVEL = 0.05
_UNEVEN_LEVEL = 0.01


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


def are_above(p: Floats) -> Bools:
    """Holm's method: the i-th smallest of m p-values must be within the level / (m - i + 1).

    If no rate is really above its limit, any of them is called so with a chance of at most `LEVEL`.
    A rate that was not tested has NaN.
    """
    tested, is_above = np.flatnonzero(~np.isnan(p)), np.zeros(len(p), dtype=bool)
    order = tested[np.argsort(p[tested], kind="stable")]
    is_above[order] = np.logical_and.accumulate(p[order] <= LEVEL / np.arange(len(order), 0, -1))
    return is_above


def chance_of_gap(first: ArrayLike, second: ArrayLike, n_rows: ArrayLike) -> Floats:
    """Return the two-sided p-value of two shares, on the scale where their noise is constant.

    `n_rows` is 1 / (1/n₁ + 1/n₂).
    """
    return np.asarray(2 * ndtr(-share_gap(first, second) * np.sqrt(n_rows)))


def share_gap(first: ArrayLike, second: ArrayLike) -> Floats:
    """Return Cohen's h. It is 0.2 from 59% to 49%, and from 2% to 5.7%."""
    angles = (2 * np.arcsin(np.sqrt(np.clip(share, 0, 1))) for share in (first, second))
    return np.asarray(np.abs(np.subtract(*angles)))


def is_uneven(is_taken: Bools, kinds: Ints) -> bool:
    """Tell whether rows of some kind are taken more often, or less, than chance explains.

    Each kind is compared with the rest by Fisher's exact test.

    >>> kinds = np.repeat([0, 1], [97, 3])
    >>> is_uneven(kinds == 0, kinds), is_uneven(np.arange(100) % 2 == 0, kinds)
    (True, False)
    """
    if is_taken.all() or not is_taken.any():
        return False
    rows, taken = np.bincount(kinds), np.bincount(kinds, is_taken)
    rows, taken = rows[rows > 0], taken[rows > 0]
    draw = len(kinds), is_taken.sum(), rows
    p = 2 * np.minimum(hypergeom.cdf(taken, *draw), hypergeom.sf(taken - 1, *draw))
    return bool(p.min() * (len(rows) if len(rows) > 2 else 1) < _UNEVEN_LEVEL)
