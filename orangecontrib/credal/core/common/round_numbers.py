"""Round numbers that stand in for a row's own, so that a model does not give that row away."""

import numpy as np

from .arrays import Bools, Floats

#: A number or a name may be shown as it is if this many cases have it.
FEWEST_CASES = 5
#: A quantile may move this share of the way to the next.
_LEEWAY = 0.2
_NO_NUMBERS: Floats = np.zeros(0)


def magnitude(values: Floats) -> Floats:
    """Return ⌊log₁₀⌋, and 0 where there is none."""
    with np.errstate(divide="ignore", over="ignore"):
        logs = np.floor(np.log10(values) + 1e-9)
    return np.where(np.isfinite(logs), logs, 0).clip(-290, 300)


def _are_among(numbers: Floats, taken: Floats) -> Bools:
    """Mostly none is taken, which np.isin is slow to see."""
    return np.isin(numbers, taken) if len(taken) else np.zeros(np.shape(numbers), dtype=bool)


def rounded(values: Floats, digits: Floats, how: np.ufunc, slack: float = 0.0) -> Floats:
    """Whole powers of ten are exact, so 0.3 comes out as the very number that was typed."""
    up, down = 10 ** np.maximum(digits, 0), 10 ** np.maximum(-digits, 0)
    return how(values * up / down + slack) * down / up + 0.0


def roundest(
    numbers: Floats, low: Floats, high: Floats, spread: Floats | float, taken: Floats = _NO_NUMBERS
) -> Floats:
    """Return for each number the roundest from `low` to `high` that is not `taken`.

    It has at most three digits, of itself or of the `spread` if that is less. Where there is no
    such number, it is the nearest with three.

    >>> ages = np.array([53.4821, 53.4821, 53.4821])
    >>> roundest(ages, ages - [4, 1, 0.001], ages + [4, 1, 0.001], 45.0)
    array([50. , 53. , 53.5])
    """
    # A float's last digit must not decide whether a round number is within reach.
    sizes, slack = np.abs(numbers), 1e-6 * (high - low)
    low, high = low - slack, high + slack
    finest = 2 - magnitude(
        np.where((spread > 0) & ((spread < sizes) | (sizes == 0)), spread, sizes)
    )
    best = rounded(numbers, finest, np.floor, 0.5 + 1e-6)
    best = np.where(_are_among(best, taken), rounded(numbers, finest + 1, np.rint), best)
    # A window holds a multiple of the power of ten below its width, so finer ones are not tried.
    digits = np.where(high > low, -magnitude(high - low), finest)
    for fewer, halves in ((0, 1), (1, 2), (1, 1)):
        with np.errstate(over="ignore", invalid="ignore"):
            middles = np.array([numbers, low / 2 + high / 2]) * halves
            for near in rounded(middles, digits - fewer, np.floor, 0.5 + 1e-6)[::-1] / halves:
                is_allowed = (digits - fewer + halves - 1 <= finest) & ~_are_among(near, taken)
                best = np.where(is_allowed & (low <= near) & (near <= high), near, best)
    return best


def round_quantiles(
    quantiles: Floats, is_kept: Bools | bool = False, taken: Floats = _NO_NUMBERS
) -> Floats:
    """Move the rising numbers of the last axis to round ones nearby, and the ends outward.

    A number with at most two digits is round already, so a scale of small integers stays.

    >>> round_quantiles(np.array([26.2779, 41.3799, 49.8261, 78.4394])).tolist()
    [25.0, 40.0, 50.0, 80.0]
    >>> round_quantiles(np.array([0.0, 1, 2, 9])).tolist()
    [0.0, 1.0, 2.0, 9.0]
    """
    spread = quantiles[..., -1:] - quantiles[..., :1]
    short = rounded(quantiles, 1 - magnitude(np.abs(quantiles)), np.rint)
    is_short = (np.abs(short - quantiles) <= 1e-12 * spread) & ~_are_among(short, taken)
    if not np.all(is_short | is_kept):
        below, above = _leeway(quantiles)
        moved = roundest(quantiles, quantiles - below, quantiles + above, spread, taken)
        short = np.where(is_short, short, moved)
    return np.sort(np.where(is_kept, quantiles, short), axis=-1)


def _leeway(quantiles: Floats) -> tuple[Floats, Floats]:
    """Return how far each may move down, and up."""
    steps = np.diff(quantiles) * _LEEWAY
    if not steps.shape[-1]:
        return np.abs(quantiles) * _LEEWAY, np.abs(quantiles) * _LEEWAY
    none = np.zeros_like(steps[..., :1])
    below = np.concatenate([steps[..., :1], steps[..., :-1], none], axis=-1)
    above = np.concatenate([none, steps[..., 1:], steps[..., -1:]], axis=-1)
    # Equal quantiles must stay equal.
    is_tied = np.concatenate([steps == 0, none > 0], axis=-1)
    is_tied[..., 1:] |= steps == 0
    return below * ~is_tied, above * ~is_tied
