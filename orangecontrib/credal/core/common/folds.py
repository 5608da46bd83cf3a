"""Stratified folds that accept classes of any size."""

import numpy as np

from .arrays import Ints


def deal_folds(classes: Ints, k: int, random: np.random.RandomState) -> Ints:
    """Return each row's fold. The rows are dealt like cards, one class after another.

    Classes take their turns in the order of their first rows. With the same seed these are the
    folds of Orange's stratified cross-validation, which warns globally about small classes.
    """
    folds, n_dealt = np.empty(len(classes), dtype=np.intp), 0
    for first in np.sort(np.unique(classes, return_index=True)[1]):
        rows = np.flatnonzero(classes == classes[first])
        folds[rows] = random.permutation(np.sort((n_dealt + np.arange(len(rows))) % k))
        n_dealt += len(rows)
    return folds
