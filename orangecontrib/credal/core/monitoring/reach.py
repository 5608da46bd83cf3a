"""How far beyond its training range a number is still familiar."""

from typing import Any, NamedTuple

import numpy as np

from ..common.arrays import Floats
from .bins import Matrix, Units, rounded_outward, rounded_range, weighted_cells

#: Each end reaches out by this share of its distance from the mean.
_REACH = 0.75
#: A scale such as a stage has at most this many values, all whole. An end of it that this many
#: rows have is taken for the scale's own end.
_MOST_STEPS, _ROWS_AT_AN_END = 12, 10


class Ends(NamedTuple):
    """Per column, in the user's units: the training range, and the familiar one. Or NaN."""

    low: Floats
    high: Floats
    least: Floats
    most: Floats


def familiar_ends(X: Matrix, sample: Matrix, units: Units) -> Ends:
    """`sample` has enough of the rows of `X` to give a mean, and to show a scale.

    >>> ages, units = np.array([[26.0], [50], [85], [39]]), Units(np.ones(1), np.zeros(1))
    >>> [float(end[0]) for end in familiar_ends(ages, ages, units)]
    [26.0, 85.0, 8.0, 112.0]
    """
    low, high = rounded_range(X, units)
    mean, at_low, at_high, n_fractions = _summed(sample, units, low, high)
    least, most = reached(low, high, np.where(np.isnan(mean), low / 2 + high / 2, mean))
    is_scale = (n_fractions == 0) & (np.maximum(at_low, at_high) >= _ROWS_AT_AN_END)
    for j in np.flatnonzero(is_scale & (high - low >= _MOST_STEPS)).tolist():
        column = sample[:, [j]] if isinstance(sample, np.ndarray) else sample[:, [j]].toarray()
        is_scale[j] = len(np.unique(column[np.isfinite(column)])) <= _MOST_STEPS
    least = np.where(is_scale & (at_low >= _ROWS_AT_AN_END), low, least)
    return Ends(low, high, least, np.where(is_scale & (at_high >= _ROWS_AT_AN_END), high, most))


def reached(low: Floats, high: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """A number that was never negative does not become so."""
    with np.errstate(over="ignore", invalid="ignore"):
        least, most = rounded_outward(
            low - _REACH * (mean - low), high + _REACH * (high - mean), high - low
        )
    return np.where(low >= 0, np.maximum(least, 0), least), most


def _summed(X: Matrix, units: Units, low: Floats, high: Floats) -> tuple[Floats, ...]:
    """Return each column's mean, its rows at each end, and its rows that are not whole."""
    sums = np.zeros((5, X.shape[1]))
    # The ends are rounded outward, by less than this.
    noise = 1e-6 * np.minimum(high - low, 1)
    slack = np.where(high - low < 100, 0, (high - low) / 10) + noise
    for columns, cells, weights in weighted_cells(X, np.full(X.shape[0], 1.0)):
        values = cells * units.scale[columns] + units.shift[columns]
        weights = np.where(is_finite := np.isfinite(values), weights, 0)
        values = np.where(is_finite, values, 0)
        terms: tuple[Any, ...] = (
            1,
            values / X.shape[0],
            values <= (low + slack)[columns],
            values >= (high - slack)[columns],
            np.abs(values - values.round()) > noise[columns],
        )
        for total, term in zip(sums, terms, strict=True):
            part = weights * term
            total += part.sum(axis=0) if part.ndim > 1 else np.bincount(columns, part, len(total))
    n_known, shares, at_low, at_high, n_fractions = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        return shares * (X.shape[0] / n_known), at_low, at_high, n_fractions
