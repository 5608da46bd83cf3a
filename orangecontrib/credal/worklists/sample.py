"""Draws the rows of a worklist that are followed up whatever their answer."""

import datetime
from math import ceil
from numbers import Real

import numpy as np

from ..core.common.arrays import Bools

#: By default: this share of the rows, but enough to be of use and no more than a person can do.
USUAL_SHARE, FEWEST_DRAWN, MOST_DRAWN = 0.05, 30, 500


def sample_size(n_rows: int, share: float | None) -> int:
    """Return how many rows are drawn.

    >>> [sample_size(n, None) for n in (20, 100, 1000, 10**6)], sample_size(100, 0.07)
    ([20, 30, 50, 500], 7)
    """
    if share is None:
        return min(max(sample_size(n_rows, USUAL_SHARE), FEWEST_DRAWN), MOST_DRAWN, n_rows)
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= share <= 1:
        raise ValueError(
            f"check_share must be a share from 0 to 1, such as 0.05 for 5%, not {share!r}."
        )
    return ceil(float(share) * n_rows * (1 - 1e-12))  # 0.07 × 100 is a hair above 7


def drawn_rows(n_rows: int, size: int, date: datetime.date) -> Bools:
    """Every set of `size` rows is as likely, and a larger sample holds a smaller one.

    A list that is made again for its date has the same sample. The values take no part in the
    seed, as the sample would then confirm a guess at one that was deleted.
    """
    return np.random.default_rng([n_rows, date.toordinal()]).permutation(n_rows) < size
