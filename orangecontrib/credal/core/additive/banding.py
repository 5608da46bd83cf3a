"""Cuts a curve into a few bands at round numbers, so that they lose the least of it."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Bools, Floats, Ints
from ..common.round_numbers import FEWEST_CASES, magnitude, rounded, roundest
from .lines import NO_NUMBERS

#: A band holds at least this share of one of the classes.
_LEAST_SHARE = 0.05
#: An edge is tried about every so many of the rows, at the roundest number within as many.
_EDGE_STEP = 0.02
#: The widths of equal bands are these times a power of ten.
_WIDTHS = (10, 20, 25, 30, 40, 50)
_HUGE = 1e300


class Curve(NamedTuple):
    """A number's ordinary values, rising, and what is known at each."""

    values: Floats
    points: Floats
    #: How much an error in the points matters there.
    weights: Floats
    #: Classes × values: the share of the class that is expected there.
    shares: Floats
    cases: Floats


def best_runs(
    points: Floats, weights: Floats, most: int, price: float, is_allowed: Bools | bool = True
) -> Ints:
    """Part a row of points into at most `most` runs, and return where all but the first start.

    The runs have the least  Σ weight·(point - run's mean)² + price·runs.  `is_allowed` tells, by
    start and stop, which runs may be used. One run of all is always allowed.

    >>> best_runs(np.array([0, 0, 1, 1, 5.0]), np.ones(5), most=2, price=0).tolist()
    [4]
    """
    sums, totals = np.append(0, (points * weights).cumsum()), np.append(0, weights.cumsum())
    gains = (sums - sums[:, None]) ** 2 / np.maximum(totals - totals[:, None], 1e-300) - price
    is_run = ~np.tri(len(sums), dtype=bool) & is_allowed
    is_run[0, -1] = True
    gains = np.where(is_run, gains, -np.inf)
    # By stop: the most that 1, 2… runs gain up to it, and where the last of them starts.
    best, starts = [gains[0]], []
    for _ in range(most - 1):
        extended = best[-1][:, None] + gains
        starts.append(_first_best(extended))
        best.append(extended.max(axis=0))
    edges = [len(points)]
    for start in starts[: _first_best(np.array(best)[:, -1])][::-1]:
        edges.append(int(start[edges[-1]]))
    return np.array(edges[:0:-1], dtype=int)


def _first_best(gains: Floats) -> Ints:
    """Rounding must not choose between equal gains."""
    most = gains.max(axis=0)
    return np.asarray((gains >= most - 1e-9 * np.abs(most)).argmax(axis=0))


def free_cuts(curve: Curve, jumps: Floats, most_bands: int, price: float) -> Floats:
    """Return the best round cuts, where a band must be worth its `price`."""
    cuts, places = _parting(curve.values, np.append(_round_edges(curve), jumps))
    if not len(cuts):
        return cuts
    starts = np.append(0, places)
    weights = np.add.reduceat(curve.weights, starts)
    points = np.add.reduceat(curve.weights * curve.points, starts) / weights
    ends = np.append(starts, len(curve.values))
    is_allowed = _are_large(curve, ends[:, None], ends[None])
    return cuts[best_runs(points, weights, most_bands, price, is_allowed) - 1]


def _are_large(curve: Curve, starts: Ints, stops: Ints) -> Bools:
    below = np.pad(np.vstack([curve.cases, curve.shares]).cumsum(axis=1), ((0, 0), (1, 0)))
    cases, *shares = below[:, stops] - below[:, starts]
    return np.asarray((cases > FEWEST_CASES - 1e-6) & (np.maximum(*shares) > _LEAST_SHARE - 1e-9))


def _round_edges(curve: Curve) -> Floats:
    is_finite = np.abs(curve.values) < _HUGE
    values, below = curve.values[is_finite], curve.shares.mean(axis=0).cumsum()[is_finite]
    if len(values) < 2:
        return NO_NUMBERS
    # An edge at place n parts the values before n from the rest.
    wanted = np.arange(_EDGE_STEP, 1, _EDGE_STEP)
    places = np.searchsorted(below, wanted - 1e-9)
    places = np.unique(np.append(places, places + 1).clip(1, len(values) - 1))
    at = below[places - 1]
    first = np.searchsorted(below, at - _EDGE_STEP - 1e-9).clip(max=places - 1)
    last = np.searchsorted(below, at + _EDGE_STEP + 1e-9).clip(places, len(values) - 1)
    low, high = values[first], values[last]
    quartiles = values[np.searchsorted(below, [0.25, 0.75]).clip(max=len(values) - 1)]
    spread = float(np.ptp(quartiles) or np.ptp(values))
    return roundest(values[places], low + 1e-3 * (high - low), high, spread)


def _parting(values: Floats, cuts: Floats) -> tuple[Floats, Ints]:
    """Keep the first of the cuts that part the values in the same way, and give their places."""
    places, firsts = np.unique(np.searchsorted(values, cuts), return_index=True)
    is_inside = (places > 0) & (places < len(values))
    return cuts[firsts[is_inside]], places[is_inside]


def even_cuts(curve: Curve, most_bands: int, price: float) -> Floats:
    """Return the cuts of equal, round width at which equal whole steps are nearest to the curve."""
    values, weights = curve.values, curve.weights
    points = curve.points - np.average(curve.points, weights=weights)
    # What lies at or above each place.
    above, sums = (np.append(x[::-1].cumsum()[::-1], 0) for x in (weights, weights * points))
    best, best_gain = NO_NUMBERS, 0.0
    for edges in _ladders(curve):
        for n_cuts in range(1, min(most_bands, len(edges) + 1)):
            cuts = np.lib.stride_tricks.sliding_window_view(edges, n_cuts)
            places = np.searchsorted(values, cuts)
            # A row's band is the number of cuts that it reaches, and its square a sum of odd ones.
            squares = above[places] @ (2 * np.arange(n_cuts) + 1)
            spread = np.maximum(squares - above[places].sum(axis=1) ** 2 / above[0], 1e-300)
            shared = sums[places].sum(axis=1)
            step = np.rint(shared / spread)
            gains = 2 * step * shared - step**2 * spread - price * n_cuts
            if gains.max() > best_gain * (1 + 1e-9):
                best, best_gain = cuts[_first_best(gains)], float(gains.max())
    return best.copy()


def _ladders(curve: Curve) -> list[Floats]:
    """Return, for each round width, its multiples that leave a large enough band at each end."""
    values, places = curve.values, np.arange(1, len(curve.values))
    first, last = np.array([0]), np.array([len(values)])
    is_open = _are_large(curve, first, places) & _are_large(curve, places, last)
    places = places[is_open & (np.abs([values[:-1], values[1:]]) < _HUGE).all(axis=0)]
    if not len(places):
        return []
    low, high = values[places[0] - 1], values[places[-1]]
    # On a scale of whole numbers, a width must be whole too.
    is_whole, ladders = bool((np.fmod(values[np.isfinite(values)], 1) == 0).all()), []
    for power in magnitude(np.array(high - low)) - np.arange(1, 4):
        for width in rounded(np.array(_WIDTHS) * 10.0**power, -power, np.rint).tolist():
            if (high - low) / width <= 40 and not (is_whole and width % 1):
                multiples = np.arange(np.floor(low / width), np.ceil(high / width) + 1)
                edges = rounded(multiples * width, -power, np.rint)
                ladders.append(np.unique(edges[(edges > low) & (edges <= high)]))
    return ladders
