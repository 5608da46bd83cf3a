"""The one splitter, for a rule's inner folds, its holdout and `evaluate`."""

from typing import NamedTuple, TypeAlias

import numpy as np

from .arrays import Bools, Floats, Ints

#: The rows to learn from, and those to test.
Split: TypeAlias = tuple[Ints, Ints]


class Splitter(NamedTuple):
    """Keeps each group whole. With times, it tests only on rows later than those learned from.

    >>> Splitter(np.array([0, 0, 1, 2]), np.array([5.0, 5, 9, 7])).held_out(0.25, None).tolist()
    [False, False, True, False]
    """

    #: Each row's group, numbered from 0 in the order of their first rows.
    groups: Ints
    #: For each row, the earliest time of its group.
    times: Floats | None = None

    @property
    def n_groups(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    def take(self, rows: Ints | Bools) -> "Splitter":
        return Splitter(
            numbered(self.groups[rows]), None if self.times is None else self.times[rows]
        )

    def held_out(self, share: float, random: np.random.RandomState) -> Bools:
        """Return the latest rows, or random groups. A stratified draw would void a guarantee."""
        if self.times is not None:
            return np.asarray(cut_periods(self.times, np.array([1 - share])) > 0)
        return (random.permutation(self.n_groups) < round(share * self.n_groups))[self.groups]

    def folds(self, classes: Ints, k: int, random: np.random.RandomState) -> list[Split]:
        """Return k stratified folds. With times, they are periods, and may be fewer."""
        if self.times is not None:
            periods = cut_periods(self.times, np.arange(1, k + 1) / (k + 1))
            later = range(1, periods.max() + 1)
            return [(np.flatnonzero(periods < n), np.flatnonzero(periods == n)) for n in later]
        # A group is dealt as a row of its rarest class, which spreads that class over the folds.
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
        rarest = np.full(self.n_groups, len(rarity))
        np.minimum.at(rarest, self.groups, rarity[classes])
        folds = deal_folds(rarest, k, random)[self.groups]
        return [(np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in range(k)]

    def one_per_group(self, random: np.random.RandomState) -> Ints:
        """Return a random row of each group. Such rows are independent if the groups are."""
        if self.n_groups == len(self.groups):
            return np.arange(self.n_groups)
        shuffled = random.permutation(len(self.groups))
        return np.sort(shuffled[np.unique(self.groups[shuffled], return_index=True)[1]])


def numbered(labels: Ints) -> Ints:
    """Number the labels from 0, in the order in which they first occur."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def cut_periods(times: Floats, shares: Floats) -> Ints:
    """Cut as near to these shares of the rows as equal times allow. Return each row's period."""
    values, rows = np.unique(times, return_counts=True)
    if len(values) < 2:
        return np.zeros(len(times), dtype=np.intp)
    below = rows.cumsum()[:-1] / len(times)
    cuts = np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, shares))
    return np.searchsorted(values[cuts + 1], times, side="right")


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
