"""TANC's exact joints where no gap needs a sum or a completion: `tree_pass`, cut to two states.

With h_i = 1 if the hidden row matches the test row at node i, the factor of child i under parent j
is (k + S·h_i·h_j) / (d + S·h_j). The class is a parent with h = 1.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats, Ints
from ..credal.attack import Attack
from ..network.forest import Forest


class ClassCounts(NamedTuple):
    """One class per row: its n, and k and d as features × rows. All are positive."""

    n: Floats
    k: Floats
    d: Floats

    @classmethod
    def of(cls, counts: Attack, slots: Ints, classes: Ints) -> "ClassCounts":
        cells = np.ascontiguousarray(slots.T) * len(counts.n) + classes
        return cls(counts.n[classes], counts.k.take(cells), counts.d.take(cells))


def exact_margins(forest: Forest, a: ClassCounts, b: ClassCounts, mass: Floats) -> Floats:
    """Return min(L_a - U*_b, L*_a - U_b), from a's least counts and b's greatest."""
    plain = np.log(a.n / b.n) + np.log(a.k / a.d * (b.d / b.k)).sum(axis=0)
    b_gains = np.log1p(mass / b.n) + np.log((1 + mass / b.k) / (1 + mass / b.d)).sum(axis=0)
    return plain + np.minimum(-b_gains, least_change(forest, a, mass))


def least_change(forest: Forest, counts: ClassCounts, mass: Floats | float) -> Floats:
    """Return L* - L: the least that a hidden row in the class adds to its log joint."""
    if_missing = -np.log1p(mass / counts.d)
    # By a node's h: the least change in the factors below it. The last node is the class.
    below = np.zeros((2, len(forest) + 1, len(counts.n)))
    # A leaf does worst where the hidden row misses it, so the leaves need no turns.
    below[1] = forest.leaves_by_parent @ if_missing
    for node in forest.inner[::-1]:
        (missing, matching), above = below[:, node], below[:, forest.parents[node]]
        above[0] += np.minimum(missing, matching)
        above[1] += if_missing[node] + np.minimum(
            missing, matching + np.log1p(mass / counts.k[node])
        )
    return np.log1p(mass / counts.n) + below[1, -1]
