"""EM for the most likely model, alone or under the constraint P(a, row) ≤ P(b, row)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..common.arrays import Bools, Floats, Ints, blocks, row_sums
from ..common.logs import log_sum, softmax
from ..common.progress import Progress
from ..common.roots import rising_root
from ..credal.dominance import Pairs
from .bounds import term_bounds
from .gains import RowCounts

#: Log likelihoods this close are a tie. It is wider than elsewhere because EM is iterative.
TIE = 1e-7
#: EM starts from every class whose term can reach this share of the likelihood in question.
_START_SHARE = 0.02
_MOST_ROUNDS = 100
_NEGLIGIBLE = 1e-7
_LONGEST_LEAP = 1.5
_CONVERGED = 1e-10
#: A climb stops when this many more steps like its last would still leave it short.
_PATIENCE = 1000
#: A class with a zero count can never leave weight 0, so the second step mixes in a little of all.
_NUDGE = 0.02
#: Two climbs have met when the logs of all their shares are this close.
_MET = 0.02
#: The weight that moves from a to b is searched as a logit of the most that a can give.
_LOGITS = (-70.0, 30.0)


class Climbs(NamedTuple):
    """Questions about rows, each climbed from some start classes."""

    row: Ints
    #: questions × classes: how promising each start is, or -inf to leave it out.
    starts: Floats
    #: Classes a and b of the constraint, or None for no constraint.
    pair: tuple[Ints, Ints] | None
    #: A log likelihood below which the answer does not matter.
    floor: Floats
    #: Whether reaching the floor is answer enough.
    stop_at_floor: bool = False


class Summit(NamedTuple):
    """Per question: the best log likelihood found, and that model's log joints."""

    value: Floats
    log_joint: Floats
    #: The steps ran out while a better model was still in reach.
    unfinished: Bools


def most_likely(rows: RowCounts, peaks: Floats, reached: Floats, progress: Progress) -> Summit:
    """Find each row's best model. `peaks` is g(1), and some model has the value `reached`."""
    is_worthy = peaks >= reached[:, None] + _log_start_share(peaks) - TIE
    starts = np.where(is_worthy, peaks, -np.inf)
    return climb(rows, Climbs(np.arange(len(peaks)), starts, None, reached), progress)


def most_likely_upset(
    rows: RowCounts, pairs: Pairs, terms: Floats, floor: Floats, progress: Progress, *, stop: bool
) -> Summit:
    """Find the best models with P(a, row) ≤ P(b, row), where `terms` let them reach `floor`."""
    in_reach = log_sum(terms) >= floor
    is_worthy = in_reach[:, None] & (terms >= floor[:, None] + _log_start_share(terms))
    starts = np.where(is_worthy, terms, -np.inf)
    return climb(rows, Climbs(pairs.row, starts, (pairs.a, pairs.b), floor, stop), progress)


def _log_start_share(terms: Floats) -> float:
    return float(np.log(min(_START_SHARE, 1 / terms.shape[1])))


def climb(rows: RowCounts, climbs: Climbs, progress: Progress) -> Summit:
    """Run EM from every start. Any iterate is a real model, so `value` never overshoots."""
    n, n_classes = climbs.starts.shape
    summit = Summit(np.full(n, -np.inf), np.zeros((n, n_classes)), np.zeros(n, dtype=bool))
    is_start = climbs.starts > -np.inf
    is_first = np.arange(n_classes) == climbs.starts.argmax(axis=1)[:, None]
    # The most promising start usually reaches the floor, and spares the others.
    for wave in (is_first, ~is_first) if climbs.stop_at_floor else (is_start,):
        is_open = ~(climbs.stop_at_floor & (summit.value >= climbs.floor))
        questions, starts = np.nonzero(is_start & wave & is_open[:, None])
        for block in blocks(len(starts), rows.counts[0].size // 2, progress):
            _climb_block(rows, climbs, questions[block], starts[block], summit, progress)
    return summit


def _climb_block(
    rows: RowCounts, climbs: Climbs, question: Ints, start: Ints, top: Summit, progress: Progress
) -> None:
    def step(shares: Floats) -> tuple[Floats, Floats]:
        """One M-step and E-step: return the model's log likelihood and the next shares."""
        progress(0)
        # A negligible share costs as many logs as a large one.
        shares = np.where(shares < _NEGLIGIBLE, 0, shares)
        shares /= shares.sum(axis=1, keepdims=True)
        pair = climbs.pair and (climbs.pair[0][question], climbs.pair[1][question])
        value, log_joint = maximise(rows, climbs.row[question], shares, pair)
        np.maximum.at(top.value, question, value)
        is_best = value == top.value[question]
        top.log_joint[question[is_best]] = log_joint[is_best]
        return value, softmax(log_joint)

    def is_wanted() -> Bools:
        return ~(climbs.stop_at_floor & (top.value[question] >= climbs.floor[question]))

    n_classes = climbs.starts.shape[1]
    _, shares = step((start[:, None] == np.arange(n_classes)).astype(float))
    if not is_wanted().any():
        return
    question, shares = question[is_wanted()], np.maximum(shares[is_wanted()], _NUDGE / n_classes)
    value, shares = step(shares)
    for _ in range(_MOST_ROUNDS):
        is_alone = ~_follows_another(question, value, shares)
        question, shares = question[is_alone], shares[is_alone]
        before, once = step(shares)
        value, twice = step(once)
        rise, aim = value - before, np.maximum(top.value[question], climbs.floor[question])
        going = (rise > _CONVERGED) & (value + _PATIENCE * rise >= aim) & is_wanted()
        question, value, twice = question[going], value[going], twice[going]
        if not len(question):
            return
        leapt, landed = step(_leap(shares[going], once[going], twice))
        shares = np.where((leapt > value)[:, None], landed, twice)
    top.unfinished[question] = True


def _follows_another(question: Ints, value: Floats, shares: Floats) -> Bools:
    """Return the climbs that have met their question's highest one. `question` is sorted."""
    highest = np.lexsort((-value, question))[np.searchsorted(question, question)]
    logs = np.log(np.maximum(shares, _NEGLIGIBLE))
    return (np.abs(logs - logs[highest]) < _MET).all(axis=1) & (highest != np.arange(len(value)))


def _leap(shares: Floats, once: Floats, twice: Floats) -> Floats:
    """Extrapolate two EM steps in logs. Classes with one zero count make long, flat ridges."""
    first, second, third = np.log(np.maximum([shares, once, twice], _NEGLIGIBLE / 2))
    move, bend = third - second, third - 2 * second + first
    ratio = (twice * move**2).sum(axis=1) / np.maximum((twice * bend**2).sum(axis=1), 1e-300)
    leap = np.exp(third + np.clip(np.sqrt(ratio)[:, None] * move, -_LONGEST_LEAP, _LONGEST_LEAP))
    return np.asarray(leap / leap.sum(axis=1, keepdims=True))


def upset_range(
    rows: RowCounts, a: Ints, b: Ints, floor: Floats, progress: Progress, *, stop: bool
) -> tuple[Floats, Floats]:
    """Return a value that log R reaches, and one that it does not pass unless below `floor`.

    They differ only if EM runs out of steps. With `stop`, reaching the floor is answer enough.
    """
    every = np.arange(len(a))
    peaks = peaks_of(rows)
    best = most_likely(rows, peaks, peaks.max(axis=1), progress)
    value, highest = np.zeros((2, len(a)))
    row, a, b = pairs = Pairs(every, a, b).take(best.log_joint[every, a] > best.log_joint[every, b])
    if len(row):
        terms = term_bounds(
            lambda w: _gain(rows, row, a, w), lambda w: _gain(rows, row, b, w), peaks[row], a, b
        )
        level = best.value[row] + floor[row]
        upset = most_likely_upset(rows, pairs, terms, level, progress, stop=stop)
        value[row] = upset.value - best.value[row]
        highest[row] = np.where(upset.unfinished, log_sum(terms), upset.value) - best.value[row]
    # Below the true summit the ratio is too high: it still bounds, but may not be reached.
    return np.where(best.unfinished, -np.inf, np.minimum(value, 0)), np.minimum(highest, 0)


def peaks_of(rows: RowCounts) -> Floats:
    """Return g(1) as rows × classes."""
    row, c = np.indices(rows.plain.shape).reshape(2, -1)
    return weighted(rows, row, c, np.ones(len(row)))[0].reshape(rows.plain.shape)


def _gain(rows: RowCounts, row: Ints, c: Ints, w: float) -> Floats:
    """Return g(w), which has no bound for a negative weight that the counts cannot bear."""
    is_borne = rows.depth[row, c] + w > 0
    return np.where(is_borne, weighted(rows, row, c, np.where(is_borne, w, 0))[0], np.inf)


def maximise(
    rows: RowCounts, row: Ints, shares: Floats, pair: tuple[Ints, Ints] | None
) -> tuple[Floats, Floats]:
    """The M-step: return the log likelihood and log joints of the best model for these shares."""
    gains, log_joint = np.zeros(shares.shape), rows.plain[row]
    item, c = np.nonzero(shares)
    gains[item, c], log_joint[item, c] = weighted(rows, row[item], c, shares[item, c])
    every = np.arange(len(row))
    if pair and (is_ahead := log_joint[every, pair[0]] > log_joint[every, pair[1]]).any():
        item = np.flatnonzero(is_ahead)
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
