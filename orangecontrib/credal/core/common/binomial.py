"""Exact confidence bounds on a share, from weighted counts."""

from math import ceil, log

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from .arrays import TOLERANCE, Floats, Ints


def upper_bound(share: ArrayLike, n_rows: ArrayLike, confidence: float) -> Floats:
    """Return the one-sided Clopper–Pearson bound on a share that was seen in `n_rows` rows.

    With k = share·n, it is the `confidence` quantile of Beta(k + 1, n - k). No rows give 1.

    >>> round(float(upper_bound(9 / 162, 162, 0.9)), 3)
    0.086
    """
    seen = np.nan_to_num(np.clip(share, 0, 1)) * n_rows
    rest = np.subtract(n_rows, seen)
    return np.where(rest > 0, betaincinv(seen + 1, np.where(rest > 0, rest, 1), confidence), 1.0)


def effective_rows(total: ArrayLike, squares: ArrayLike) -> Floats:
    """Return how many plain rows say as much as rows with this Σw and Σw².

    That is (Σw)² / Σw², so that large weights buy no confidence; and never more than Σw.
    """
    return np.asarray(np.minimum(total, np.square(total) / np.maximum(squares, 1e-300)))


def fewest_rows(error: float, confidence: float) -> int:
    """Return how many rows it takes to show a share below `error`, even with none seen.

    >>> fewest_rows(0.1, 0.9), fewest_rows(0.05, 0.9)
    (22, 45)
    """
    return ceil(log(1 - confidence) / log(1 - error) - TOLERANCE)


def squares_by_group(weights: Floats, groups: Ints | None) -> float:
    """Return the Σw² for `effective_rows`. A group is one heavy row, so it counts once at most."""
    totals = weights if groups is None else np.bincount(groups, weights)
    return float(totals @ totals)
