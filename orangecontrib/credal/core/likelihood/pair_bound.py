"""A bound on log R over every filling, from classes a and b alone.

Let the pair hold the share s of the row, and let I be the log likelihood that a class's training
rows lose at the log joint u. With H for entropy, and ψ for the other classes what φ is for these:

    φ(s) = max of  s·log(e^u_a + e^u_b) - I_a(u_a) - I_b(u_b)        φ≤(s): the same with u_a ≤ u_b
    log R = max over s of  φ≤(s) - φ(s) + P(s)
    P(s)  = φ(s) + ψ(1 - s) + H(s) - the best log likelihood

**The worst counts are a's least and b's greatest**, for φ≤ - φ at every s. In the order of
(-u_a, u_b) the objective is supermodular, the constraint holds from some point up, and those
counts add a rising function to it. So the join of the old constrained optimum and the new free
one obeys the constraint, and with their meet it loses nothing. With two classes s = 1, and that
is the whole answer. With more, R itself need not be greatest at those counts.

φ≤, φ and ψ are convex, and the last two start at 0. So φ≤ lies below its chords, φ above its
tangents, and with ρ = Σ_others exp g_c(1) / exp φ(1) at its greatest:

    P(s) ≤ min(0, (1 - s)·log ρ + H(s))
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit

from ..common.arrays import Floats
from ..common.logs import log_sum
from ..common.progress import Progress
from .gains import RowCounts
from .solver import Climbs, climb, maximise, peaks_of

#: The shares at which φ is found: first these, then more for the pairs that stay in doubt.
_KNOTS = ((0.0, 1.0), (0.1, 0.4, 0.75))
#: More knots are tried if they might lower the bound by this much.
_WORTHWHILE = 1e-4
#: Between two knots, the bound is taken on this many pieces.
_PIECES = 8


class _Knot(NamedTuple):
    """At one share s: no less than φ≤(s), no more than φ(s), and the slope of a line below φ."""

    constrained: Floats
    free: Floats
    slope: Floats


def two_class_bound(pair: RowCounts, progress: Progress) -> Floats:
    """`pair` has a's least counts and b's greatest, and there is no other class."""
    knot = _knot(pair, 1, progress)
    return np.minimum(knot.constrained - knot.free, 0)


def many_class_bound(pair: RowCounts, log_rho: Floats, floor: Floats, progress: Progress) -> Floats:
    """`pair` has a's least counts and b's greatest. A bound below `floor` is not tightened."""
    bound, going = np.zeros(len(floor)), np.arange(len(floor))
    knots: dict[float, _Knot] = {}
    for shares in _KNOTS:
        knots |= {share: _knot(pair, share, progress) for share in shares}
        spans = pairwise(sorted(knots))
        highest = [_between(x, y, knots[x], knots[y], log_rho[going]) for x, y in spans]
        bound[going] = np.minimum(bound[going], np.max(highest, axis=0))
        # More knots cannot bring the bound below its value at the knots that it has.
        at_knots = [k.constrained - k.free + _price(s, log_rho[going]) for s, k in knots.items()]
        lowest = np.maximum(np.max(at_knots, axis=0) + _WORTHWHILE, floor[going])
        is_loose = bound[going] >= lowest
        going, pair = going[is_loose], RowCounts(*(part[is_loose] for part in pair))
        knots = {s: _Knot(*(part[is_loose] for part in knot)) for s, knot in knots.items()}
        if not len(going):
            break
    return bound


def _knot(pair: RowCounts, share: float, progress: Progress) -> _Knot:
    """A share s of the row against some counts is the whole row against the counts divided by s."""
    every = np.arange(len(pair.plain))
    a_and_b = np.zeros_like(every), np.ones_like(every)
    if share == 0:
        # With no share in either class, one M-step is the optimum.
        value, log_joint = maximise(pair, every, np.zeros(pair.plain.shape), a_and_b)
        return _Knot(value - log_sum(log_joint), np.zeros(len(every)), log_sum(pair.plain) + 1)
    # Only the class's own count is not in a ratio, so u falls by log s, and φ(s) by s·log s.
    shift = np.log(share)
    scaled = RowCounts(pair.counts / share, pair.powers, pair.plain - shift, pair.depth / share)
    peaks, no_floor = peaks_of(scaled), np.full(len(every), -np.inf)
    free = climb(scaled, Climbs(every, peaks, None, no_floor), progress)
    upset = climb(scaled, Climbs(every, peaks, a_and_b, no_floor), progress)
    constrained = np.where(upset.unfinished, log_sum(peaks), upset.value)
    slope = log_sum(free.log_joint) + shift + 1
    return _Knot(share * (constrained + shift), share * (free.value + shift), slope)


def _price(share: Floats | float, log_rho: Floats) -> Floats:
    """Return the bound on P(s)."""
    return np.minimum((1 - share) * log_rho + entr(share) + entr(1 - share), 0)


def _between(start: float, end: float, first: _Knot, last: _Knot, log_rho: Floats) -> Floats:
    """Bound φ≤ - φ + P from the share `start` to `end`."""
    edges = np.linspace(start, end, _PIECES + 1)[:, None]
    low, high = edges[:-1], edges[1:]
    chord = (last.constrained - first.constrained) / (end - start)
    bounds = []
    for at, knot in ((start, first), (end, last)):
        # Chord less tangent is the line  height + rise·(s - at).
        height, rise = knot.constrained - knot.free, chord - knot.slope
        bounds.append(height + np.maximum(rise * (low - at), rise * (high - at)))
        s = np.clip(expit(rise - log_rho), low, high)
        bounds.append(height + rise * (s - at) + (1 - s) * log_rho + entr(s) + entr(1 - s))
    return np.asarray(np.min(bounds, axis=0).max(axis=0))
