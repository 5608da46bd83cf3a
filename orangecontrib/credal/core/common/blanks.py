"""When training has seen enough of a feature's blanks to say anything about them."""

import numpy as np

from .arrays import Bools, Floats

#: What a blank means is learned from at least this many training rows, and this share of them.
FEWEST_BLANKS, _LEAST_SHARE = 5, 0.1


def are_few(n_blank: Floats) -> Bools:
    """Counts may be weighted, so they are rounded."""
    return np.asarray(np.round(n_blank) < FEWEST_BLANKS)


def are_seldom(n_blank: Floats, n_rows: float) -> Bools:
    """Tell the features in which a new blank may hide any value.

    >>> are_seldom(np.array([4, 9, 10]), 100).tolist()
    [True, True, False]
    """
    return np.asarray(are_few(n_blank) | (n_blank < _LEAST_SHARE * n_rows * (1 - 1e-9)))
