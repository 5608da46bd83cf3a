"""Roots of many equations at once.

Both searches keep a bracket, and only bisect once their faster method has had its turn. So they
need no step limit: they end, and only within their tolerance.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from .arrays import Floats, Ints

_FAST_STEPS = 40


def rising_root(
    evaluate: Callable[[Floats, Ints], tuple[Floats, Floats]],
    low: Floats,
    high: Floats,
    start: Floats,
    step_tolerance: float,
) -> Floats:
    """Find where each rising function crosses zero between `low` and `high`, by Newton's method.

    `evaluate(x, which)` gives the values and slopes of the equations `which`. A step is replaced
    by bisection if it leaves the bracket, or is over half the step before last, as in a cycle.
    """
    root = start.copy()
    which, x = np.arange(len(root)), start
    last = before_last = np.full(len(root), np.inf)
    steps = count()
    while len(which):
        value, slope = evaluate(x, which)
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            guess = x - value / slope
        is_sound = (guess >= low) & (guess <= high) & (np.abs(guess - x) <= before_last / 2)
        guess = np.where(is_sound & (next(steps) < _FAST_STEPS), guess, (low + high) / 2)
        root[which], step = guess, np.abs(guess - x)
        going = step > step_tolerance
        which, x, low, high = which[going], guess[going], low[going], high[going]
        last, before_last = step[going], last[going]
    return root


def last_positive(
    evaluate: Callable[[Floats, Ints], Floats], low: Floats, high: Floats, tolerance: float
) -> Floats:
    """Find how far each falling function stays positive between `low` and `high`, without slopes.

    `evaluate(x, which)` gives the values of the equations `which`. The result is on the positive
    side and within `tolerance` of the crossing. It is `low` if the function is never positive.

    >>> last_positive(lambda x, _: 4 - x**2, np.array([0.0, 3]), np.array([5.0, 5]), 1e-9).round(6)
    array([2., 3.])
    """
    at_low, at_high = evaluate(low, np.arange(len(low))), np.zeros(len(low))
    if len(which := np.flatnonzero(at_low > 0)):
        at_high[which] = evaluate(high[which], which)
    found = np.where(at_high > 0, high, low)
    which = np.flatnonzero((at_low > 0) & ~(at_high > 0))
    # Rows of x and f: the newest point, the bracket's other end, and the point last dropped.
    x, f = np.array([low, high, high])[:, which], np.array([at_low, at_high, at_high])[:, which]
    steps = count()
    while len(which):
        share = _interpolated_share(x, f) if next(steps) < _FAST_STEPS else 0.5
        # Keeping off the ends lets the bracket close from both sides.
        edge = np.minimum(tolerance / 2 / np.abs(x[1] - x[0]), 0.5)
        new = x[0] + np.clip(share, edge, 1 - edge) * (x[1] - x[0])
        value = evaluate(new, which)
        same_side = (value > 0) == (f[0] > 0)
        x = np.where(same_side, [new, x[1], x[0]], [new, x[0], x[1]])
        f = np.where(same_side, [value, f[1], f[0]], [value, f[0], f[1]])
        found[which] = np.minimum(x[0], x[1])
        going = np.abs(x[1] - x[0]) > tolerance
        which, x, f = which[going], x[:, going], f[:, going]
    return found


def _interpolated_share(x: Floats, f: Floats) -> Floats:
    """Say how far from x[0] to x[1] to try next, by Chandrupatla's rule (1997).

    That is the root of the parabola x(f) through the three points if it is monotone, else a half.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        place, height = (x[0] - x[1]) / (x[2] - x[1]), (f[0] - f[1]) / (f[2] - f[1])
        is_monotone = (height**2 < place) & ((1 - height) ** 2 < 1 - place)
        # Lagrange's weights of the other two points, at f = 0.
        of_end = f[0] / (f[1] - f[0]) * f[2] / (f[1] - f[2])
        of_dropped = f[0] / (f[2] - f[0]) * f[1] / (f[2] - f[1])
        return np.where(is_monotone, of_end + of_dropped * (x[2] - x[0]) / (x[1] - x[0]), 0.5)
