"""TANC's exact margin where no gap needs a sum or a completion: `tree_pass`, cut to two states.

With h_i = 1 if the hidden row matches the test row at node i, the factor of child i under parent j
is (k + S·h_i·h_j) / (d + S·h_j). The class is a parent with h = 1.
"""

import numpy as np

from ..common.arrays import Floats, Ints
from ..credal.attack import Attack
from ..network.forest import Forest


def exact_margins(
    forest: Forest, counts: Attack, slots: Ints, a: Ints, b: Ints, mass: Floats
) -> Floats:
    """Return min(L_a - U*_b, L*_a - U_b), a pair per row. Counts must be positive."""

    def of_class(c: Ints) -> tuple[Floats, Floats, Floats]:
        cells = np.ascontiguousarray(slots.T) * len(counts.n) + c
        return counts.n[c], counts.k.take(cells), counts.d.take(cells)

    (n_a, k_a, d_a), (n_b, k_b, d_b) = of_class(a), of_class(b)
    plain = np.log(n_a / n_b) + np.log(k_a / d_a * (d_b / k_b)).sum(axis=0)
    b_gains = np.log1p(mass / n_b) + np.log((1 + mass / k_b) / (1 + mass / d_b)).sum(axis=0)
    a_changes = np.log1p(mass / n_a) + _least_change(forest, mass / k_a, mass / d_a)
    return plain + np.minimum(-b_gains, a_changes)


def _least_change(forest: Forest, per_k: Floats, per_d: Floats) -> Floats:
    """Return the least change in Σ log factor over hidden rows, from S / k and S / d."""
    if_missing = -np.log1p(per_d)
    if_matching = np.log1p(per_k) + if_missing
    # By a node's h: the least change in the factors below it. The last node is the class.
    below = np.zeros((len(forest) + 1, 2, per_k.shape[1]))
    for node in forest.order[::-1]:
        (missing, matching), above = below[node], below[forest.parents[node]]
        above[0] += np.minimum(missing, matching)
        above[1] += np.minimum(missing + if_missing[node], matching + if_matching[node])
    return np.asarray(below[-1, 1])
