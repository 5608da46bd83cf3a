"""Newton's method on many equations at once."""

from collections.abc import Callable

import numpy as np

from .arrays import Floats, Ints

_MOST_STEPS = 100


def rising_root(
    evaluate: Callable[[Floats, Ints], tuple[Floats, Floats]],
    low: Floats,
    high: Floats,
    start: Floats,
    step_tolerance: float,
) -> Floats:
    """Find where each rising function crosses zero between `low` and `high`.

    `evaluate(x, which)` gives the values and slopes of the equations `which`. A step that leaves
    the bracket is replaced by bisection, which scipy's vectorised Newton does not do.
    """
    root = start.copy()
    which, x = np.arange(len(root)), start
    for _ in range(_MOST_STEPS):
        if not len(which):
            break
        value, slope = evaluate(x, which)
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            guess = x - value / slope
        guess = np.where((guess >= low) & (guess <= high), guess, (low + high) / 2)
        root[which] = guess
        going = np.abs(guess - x) > step_tolerance
        which, x, low, high = which[going], guess[going], low[going], high[going]
    return root
