"""Whether a column is distributed otherwise in a batch than in training, and perhaps why.

In the χ² test, neighbouring deciles, or all rare values, are pooled until the smaller sample
expects five rows in each bin. New blanks also get an exact test, since a few of them would be
pooled away. Where most rows have one value, such as 0, the other values are compared by themselves
too, in up to 200 columns. A number equals a cut if it does so as a four-byte float.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ..common.arrays import Floats
from ..common.binomial import upper_bound
from .rates import chance_of_as_many

#: A column has shifted if p is under this level, shared among all columns, and the index is over.
LEVEL, LEAST_INDEX = 0.01, 0.1
_EXPECTED, _SHARED_BINS = 5, 10
#: Its multiples shuffle values of one size, whose own order may be that of the samples.
_GOLDEN = 0.6180339887
#: Between usual units of money, time, length, weight, glucose, cholesterol and creatinine.
_FACTORS = np.array([10, 100, 1e3, 1e6, 7, 12, 24, 60, 365, 1.61, 2.2, 2.54, 3.28, 18, 38.7, 88.4])


class Shift(NamedTuple):
    #: Of Pearson's χ² test that both samples have one distribution.
    p: float
    #: The population stability index, Σ (a - b)·log(a / b) over the bins' shares a and b.
    stability_index: float


def shift_between(first: ArrayLike, second: ArrayLike, is_ordered: bool) -> Shift:
    """Compare two samples' counts, which must add up to their numbers of independent rows.

    >>> shift_between(np.array([50.0, 50]), np.array([80.0, 20]), True).p < 1e-5
    True
    """
    counts = _pooled(np.array([first, second], dtype=float), is_ordered)
    if counts.shape[1] < 2:
        return Shift(1.0, 0.0)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    p = chdtrc(counts.shape[1] - 1, ((counts - expected) ** 2 / expected).sum())
    return Shift(float(p), _stability_index(counts))


def crowding(before: Floats, now: Floats, bins: slice) -> Shift:
    """Test exactly whether more rows lie in these bins. A handful can show that, where χ² cannot.

    The training share is taken at its 99% upper bound.

    >>> crowding(np.full(10, 20.0), np.array([8.0] + [0] * 9), slice(2)).p < 0.001
    True
    """
    totals, within = np.array([[x.sum(), x[bins].sum()] for x in (before, now)]).T
    if not (totals.all() and within[1]):
        return Shift(1.0, 0.0)
    expected = upper_bound(within[0] / totals[0], totals[0], 0.99)
    p = chance_of_as_many(within[1] / totals[1], totals[1], expected)
    return Shift(float(p), _stability_index(np.column_stack([within, totals - within])))


def _stability_index(counts: Floats) -> float:
    # Half a row more in each bin keeps an empty one finite.
    a, b = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    return float((a - b) @ np.log(a / b))


def _pooled(counts: Floats, is_ordered: bool) -> Floats:
    """Merge neighbours, or the rarest values, until the smaller sample expects 5 rows in each."""
    if not (smaller := counts.sum(axis=1).min()):
        return counts[:, :0]
    needed, starts, gathered = _EXPECTED * counts.sum() / smaller - 1e-9, [0], 0.0
    if not is_ordered:
        counts = _by_size(counts, needed)
    for place, rows in enumerate(counts.sum(axis=0).tolist()):
        if (gathered := gathered + rows) >= needed:
            starts.append(place + 1)
            gathered = 0.0
    # What is left over at the end joins the last full bin.
    return np.add.reduceat(counts, starts[:-1] or starts, axis=1)


def _by_size(counts: Floats, needed: float) -> Floats:
    """Sort the values by their rows in both samples, which says nothing of how those are shared.

    That is not so for the rarest, whose totals may tell their sample, so they share one bin. The
    others that are too small for a bin each share several, to show a batch that has few of them.
    """
    totals = counts.sum(axis=0)
    order = np.lexsort((np.arange(len(totals)) * _GOLDEN % 1, totals))
    counts, totals = counts[:, order], totals[order]
    is_rare = totals < min(needed, _EXPECTED)
    is_small = (totals < needed) & ~is_rare
    shares = (totals[is_small].cumsum() - totals[is_small]) / (totals[is_small].sum() or 1)
    small = [np.bincount((shares * _SHARED_BINS).astype(int), x) for x in counts[:, is_small]]
    return np.column_stack([counts[:, is_rare].sum(axis=1), small, counts[:, totals >= needed]])


def unit_factor(before: Floats, now: Floats) -> float | None:
    """Given the same quantiles of both, return f if `now` looks like f times `before`.

    Other units change the size and the spread alike. A real shift seldom does.

    >>> unit_factor(np.array([1.0, 2, 4]), np.array([95.0, 210, 430]))
    100.0
    """
    sizes, spreads = np.abs([before, now]).sum(axis=1), np.ptp([before, now], axis=1)
    if not (sizes.all() and spreads.all()) or before @ now <= 0:
        return None
    size, spread = np.log(sizes[1] / sizes[0]), np.log(spreads[1] / spreads[0])
    if abs(size) < np.log(1.5) or abs(spread - size) > min(np.log(2), abs(spread) / 2):
        return None
    # Powers of ten are by far the commonest, so they are chosen from further away.
    distances = np.abs(np.log(_FACTORS) - abs(size)) / np.where(np.log10(_FACTORS) % 1, 1, 2)
    factor = _FACTORS[distances.argmin()] if distances.min() < 0.08 else np.exp(abs(size))
    factor = float(f"{factor:.3g}" if factor in _FACTORS else f"{factor:.2g}")
    return factor if size > 0 else 1 / factor


def power_of_ten(before: Floats, now: Floats) -> float | None:
    """The like of `unit_factor` for a few rows, whose quantiles tell only the order of size."""
    medians = np.median([before, now], axis=1)
    if medians.prod() <= 0:
        return None
    digits = np.log10(medians[1] / medians[0])
    return 10.0 ** round(digits) if round(digits) and abs(digits - round(digits)) < 0.3 else None


def is_fahrenheit(celsius: Floats, other: Floats) -> bool:
    """Tell whether quantiles look like those of the same temperatures."""
    gap = np.abs(other - (1.8 * celsius + 32)).mean()
    return bool(gap < 0.15 * np.abs(other - celsius).mean() and gap < np.ptp(celsius))
