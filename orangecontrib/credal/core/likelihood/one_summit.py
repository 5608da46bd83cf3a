"""Robustness for rows whose counts are so large that the likelihood has a single summit.

EM climbs F(w) = Σ_c g_c(w_c) + entropy(w) over the row's shares w. The entropy curves down by at
least 1 in every direction. g_c curves up by u_c'(w), at most u_c'(0), and tying two classes by
the constraint at most doubles that. So F is concave where every u_c'(0) < 1/2: one start is
enough, and each step closes most of the distance that is left.
"""

import numpy as np

from ..common.arrays import Bools, Floats, Ints
from ..common.logs import log_sum_of_others, softmax
from ..common.progress import Progress
from .gains import RowCounts
from .solver import maximise, weighted

#: Well under 1/2, so that EM takes few steps.
_STEEPEST = 0.2
#: A log likelihood is then within this of its summit.
_CONVERGED = 1e-9


def has_one_summit(slopes: Floats) -> Bools:
    """`slopes` is u'(0) as rows × classes."""
    return np.asarray(slopes.max(axis=1) < _STEEPEST)


def best_and_upset(rows: RowCounts, slopes: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """Return the best log likelihood, and the best at which the leader fails to beat a rival."""
    every, steepest = np.arange(len(slopes)), slopes.max(axis=1)
    best, log_joint = _ascend(rows, every, rows.plain, None, steepest, progress)
    leader = log_joint.argmax(axis=1)
    bounds, starts = _rival_bounds(rows, slopes, leader)

    # Rivals take their turn by their bounds, while one of them could still do better.
    upset = np.full(len(every), -np.inf)
    while len(row := np.flatnonzero(bounds.max(axis=1) > upset)):
        a, b, item = leader[row], bounds[row].argmax(axis=1), np.arange(len(row))
        start = rows.plain[row]
        start[item, a] = start[item, b] = starts[row, b]
        value, _ = _ascend(rows, row, start, (a, b), steepest[row], progress)
        upset[row], bounds[row, b] = np.maximum(upset[row], value), -np.inf
    return best, upset


def _rival_bounds(rows: RowCounts, slopes: Floats, leader: Ints) -> tuple[Floats, Floats]:
    """Bound the log likelihood where the leader a does not beat b, as rows × every b.

    As in `bounds`, with λ near the weight that makes a and b level. After taking out
    g_a(-λ) + g_b(λ), and as g' = u + 1 rises:

        log T_a ≤ log T_b ≤ u_b(λ + 1) + 1        log T_c ≤ u_c(1) + 1

    Also returns a guess at the level where the two meet.
    """
    row, b = np.nonzero(np.arange(slopes.shape[1]) != leader[:, None])
    a = leader[row]
    lead = np.maximum(rows.plain[row, a] - rows.plain[row, b], 0)
    multiplier = np.minimum(lead / (slopes[row, a] + slopes[row, b]), 0.9 * rows.depth[row, a])
    gain_a, u_a = weighted(rows, row, a, -multiplier)
    gain_b, u_b = weighted(rows, row, b, multiplier)

    peaks = rows.plain + slopes  # u is concave, so u(w + 1) ≤ u(w) + u'(0).
    peaks[np.arange(len(leader)), leader] = -np.inf
    terms = np.logaddexp(np.log(2) + u_b + slopes[row, b], log_sum_of_others(peaks)[row, b])
    bounds, levels = np.full((2, *slopes.shape), -np.inf)
    bounds[row, b], levels[row, b] = gain_a + gain_b + terms + 1, (u_a + u_b) / 2
    return bounds, levels


def _ascend(
    rows: RowCounts,
    row: Ints,
    start: Floats,
    pair: tuple[Ints, Ints] | None,
    steepest: Floats,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """Run EM from the log joints `start`. Return the summit's log likelihood and log joints."""
    value, log_joint = np.empty(len(row)), start.copy()
    going, shares = np.arange(len(row)), softmax(start)
    while len(going):
        progress(0)
        own_pair = pair and (pair[0][going], pair[1][going])
        value[going], log_joint[going] = maximise(rows, row[going], shares, own_pair)
        before, shares = shares, softmax(log_joint[going])
        # The rise still to come is below u' · |the next step|².
        is_far = 2 * steepest[going] * ((shares - before) ** 2).sum(axis=1) > _CONVERGED
        going, shares = going[is_far], shares[is_far]
    return value, log_joint
