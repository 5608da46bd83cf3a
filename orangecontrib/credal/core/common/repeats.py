"""Whole row weights, which are read as numbers of equal rows."""

import numpy as np

from .arrays import Floats, Ints

#: Fewer distinct rows than this cannot show what luck does, so their counts are taken as they are.
ENOUGH_ROWS = 10


def are_counts(weights: Floats) -> bool:
    return bool((weights == weights.round()).all())


def without_common_factor(repeats: Floats, classes: Ints) -> Floats:
    """Divide the distinct rows' counts by any factor that all share, and then each class's.

    Ten counts are all even once in a thousand times, unless the rows were copied.
    """
    repeats = repeats.copy()
    for own in (np.arange(len(repeats)), *members(classes)):
        if len(own) >= ENOUGH_ROWS and repeats[own].max() < 2**63:
            repeats[own] /= np.gcd.reduce(repeats[own].astype(np.int64))
    return repeats


def members(classes: Ints) -> list[Ints]:
    """Return each class's rows."""
    return np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1])
