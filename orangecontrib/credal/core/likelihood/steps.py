"""EM's M-step: the best model for given shares of the test row, perhaps with u_a ≤ u_b."""

import numpy as np
from scipy.special import expit, logit

from ..common.arrays import Floats, Ints, blocks, row_sums
from ..common.logs import log_sum
from ..common.roots import rising_root
from .gains import RowCounts

#: The weight that moves from a to b is searched as a logit of the most that a can give.
_LOGITS = (-70.0, 30.0)


def maximise(
    rows: RowCounts, row: Ints, shares: Floats, pair: tuple[Ints, Ints] | None
) -> tuple[Floats, Floats]:
    """The M-step: return the log likelihood and log joints of the best model for these shares."""
    gains, log_joint = np.zeros(shares.shape), rows.plain[row]
    item, c = np.nonzero(shares)
    gains[item, c], log_joint[item, c] = weighted(rows, row[item], c, shares[item, c])
    if pair is not None:
        every = np.arange(len(row))
        item = np.flatnonzero(log_joint[every, pair[0]] > log_joint[every, pair[1]])
        r, a, b = row[item], pair[0][item], pair[1][item]
        lead = log_joint[item, a] - log_joint[item, b]
        w_a, w_b = _level(rows, r, (a, b), (shares[item, a], shares[item, b]), lead)
        gains[item, a], _ = weighted(rows, r, a, w_a)
        gains[item, b], log_joint[item, b] = weighted(rows, r, b, w_b)
        # If a has given all it can and is still ahead, one of its factors is free to fall.
        log_joint[item, a] = log_joint[item, b]
    return (gains - shares * log_joint).sum(axis=1) + log_sum(log_joint), log_joint


def weighted(rows: RowCounts, row: Ints, c: Ints, w: Floats) -> tuple[Floats, Floats]:
    """Return g(w) and u(w)."""
    gains, log_joint = np.empty(len(w)), rows.plain[row, c]
    counts_of = rows.counts.reshape(-1, rows.counts.shape[2])
    for block in blocks(len(w), 64 * counts_of.shape[1]):  # small enough for the processor's cache
        counts = counts_of.take(row[block] * rows.plain.shape[1] + c[block], axis=0)
        growth = np.log1p(w[block, None] / counts)
        growth *= rows.powers.take(row[block], axis=0)
        log_joint[block] += row_sums(growth)
        gains[block] = _dot(counts, growth)
    return gains + w * log_joint, log_joint


def _level(
    rows: RowCounts, row: Ints, pair: tuple[Ints, Ints], shares: tuple[Floats, Floats], lead: Floats
) -> tuple[Floats, Floats]:
    """Move weight from a to b until u_a = u_b, and return the two new weights."""
    (a, b), depth = pair, rows.depth[row, pair[0]]
    room = shares[0] + depth
    floor_a = rows.counts[row, a] - depth[:, None]
    start_b = rows.counts[row, b] + shares[1][:, None]
    start_a, powers = floor_a + room[:, None], rows.powers[row]

    # Both ends have logarithmic poles, which are straight lines in the logit.
    def b_ahead(z: Floats, i: Ints | slice) -> tuple[Floats, Floats]:
        moved, left = room[i] * expit(z), room[i] * expit(-z)
        now_a, now_b = floor_a[i] + left[:, None], start_b[i] + moved[:, None]
        value = _dot(np.log(now_b / start_b[i] * (start_a[i] / now_a)), powers[i]) - lead[i]
        return value, _dot(1 / now_a + 1 / now_b, powers[i]) * moved * expit(-z)

    low, high = (np.full(len(row), end) for end in _LOGITS)
    exhausted = b_ahead(high, slice(None))[0] <= 0
    low[exhausted] = high[exhausted]
    linear = lead / np.maximum(_dot(1 / start_a + 1 / start_b, powers), 1e-100) / room
    z = rising_root(b_ahead, low, high, np.clip(logit(np.minimum(linear, 0.5)), low, high), 1e-5)
    moved = room * expit(z)
    return np.maximum(shares[0] - moved, -depth * (1 - 1e-15)), shares[1] + moved


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))
