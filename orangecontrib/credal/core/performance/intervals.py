"""95% intervals of estimates from rows that may be weighted, or belong together."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ..common.arrays import Bools, Floats, Ints

Z = float(ndtri(0.975))
#: A normal approximation needs this many cases with the class, and as many without.
FEWEST_CASES = 10
#: More groups than this are dealt at random into as many bundles, which are drawn in their place.
_MOST_GROUPS = 1000
_DRAWS = 1000


class Estimate(NamedTuple):
    """NaN stands for what the rows cannot tell."""

    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan

    def within(self, least: float, most: float) -> "Estimate":
        return Estimate(*np.clip(self, least, most).tolist())


class Linear(NamedTuple):
    """An estimate whose error is, to first order, a sum of one term per row."""

    value: float
    #: They add up to 0.
    terms: Floats
    #: How much of the estimate rests on each row. They add up to 1.
    parts: Floats
    #: What the usual formula gives for independent rows of equal weight, if not Σ terms².
    plain_variance: float | None = None


class Resampler:
    """Rows with weights above 0, of which only the ratios count. Groups are independent.

    Independent rows of equal weight get the usual formulas. Otherwise whole groups are drawn with
    replacement. A draw adds up its groups' terms, so no estimate is made again.
    """

    def __init__(self, weights: Floats, groups: Ints) -> None:
        is_used = np.bincount(groups) > 0
        self.weights = weights / weights.mean()
        self.groups, self.n_groups = (is_used.cumsum() - 1)[groups], int(is_used.sum())
        self.are_plain = self.n_groups == len(groups) and not np.ptp(weights)

    def count(self, rows: Bools) -> int:
        """Return how many groups have any of these rows."""
        return int(np.count_nonzero(np.bincount(self.groups[rows])))

    def around(self, estimate: Linear) -> Estimate:
        margin = self._margin(estimate)
        return Estimate(estimate.value, estimate.value - margin, estimate.value + margin)

    def ratio(self, above: Floats, below: Floats) -> Estimate:
        """Return Σ w·above / Σ w·below, with an interval that is symmetric in its logarithm."""
        if not self.weights @ below:
            return Estimate()
        estimate = self._linear_ratio(above, below)
        if not estimate.value:
            return Estimate(0.0)
        factor = float(np.exp(np.minimum(self._margin(estimate) / estimate.value, 100)))
        return Estimate(estimate.value, estimate.value / factor, estimate.value * factor)

    def share(self, is_hit: Bools, among: Bools) -> Estimate:
        """Return Wilson's interval, for as many independent rows as would vary this much."""
        n_rows, n_hits = np.count_nonzero(among), np.count_nonzero(is_hit & among)
        if not n_rows:
            return Estimate()
        if self.are_plain:
            return _wilson(n_hits / n_rows, float(n_rows))
        estimate = self._linear_ratio((is_hit & among).astype(float), among.astype(float))
        terms, parts = self._by_bundle(estimate)
        n_groups = 1 / (np.bincount(self.groups, estimate.parts) ** 2).sum()
        if n_hits in (0, n_rows):
            return _wilson(n_hits / n_rows, n_groups)  # nothing shows how alike rows are
        if n_groups < 2:
            return _wilson(estimate.value, n_groups)
        moved, held = (self._draws @ np.column_stack([terms, parts])).T
        variance = np.var(moved[held > 0] / held[held > 0]) * n_groups / (n_groups - 1)
        variance *= (stdtrit(n_groups - 1, 0.975) / Z) ** 2
        spread = estimate.value * (1 - estimate.value)
        return _wilson(estimate.value, np.clip(spread / max(variance, 1e-300), n_groups, n_rows))

    def _linear_ratio(self, above: Floats, below: Floats) -> Linear:
        weights = self.weights / (self.weights @ below)
        value = float(weights @ above)
        return Linear(value, weights * (above - value * below), weights * below)

    def _margin(self, estimate: Linear) -> float:
        """Return half the interval's width, or NaN if the rows do not vary and so show none."""
        if self.are_plain:
            variance = estimate.plain_variance or estimate.terms @ estimate.terms
            return Z * float(np.sqrt(variance)) if variance > 1e-24 else np.nan
        # The symmetric bootstrap-t. A draw that takes each group m times moves the estimate by
        # δ = Σ m·u / Σ m·h, for terms u and parts h, and has t = Σ m·u / √Σ m·(u - δ·h)².
        u, h = self._by_bundle(estimate)
        if (variance := u @ u) <= 1e-24:
            return np.nan
        moved, held, uu, uh, hh = (self._draws @ np.column_stack([u, h, u * u, u * h, h * h])).T
        shift = moved / np.maximum(held, 1e-12)
        drawn_variance = np.maximum(uu - 2 * shift * uh + shift**2 * hh, 1e-12 * variance)
        t = np.quantile(np.abs(moved) / np.sqrt(drawn_variance), 0.95)
        return float(t * np.sqrt(variance))

    def _by_bundle(self, estimate: Linear) -> tuple[Floats, Floats]:
        bundles = self._bundles
        terms, parts = (
            np.bincount(bundles, x).astype(float) for x in (estimate.terms, estimate.parts)
        )
        return terms, parts

    @cached_property
    def _bundles(self) -> Ints:
        return (np.random.default_rng(0).permutation(self.n_groups) % _MOST_GROUPS)[self.groups]

    @cached_property
    def _draws(self) -> Floats:
        """How often each draw takes each bundle."""
        size = min(self.n_groups, _MOST_GROUPS)
        taken = np.random.default_rng(1).integers(size, size=(_DRAWS, size))
        cells = (taken + size * np.arange(_DRAWS)[:, None]).ravel()
        return np.bincount(cells, minlength=taken.size).reshape(taken.shape).astype(float)


def _wilson(share: float, n_rows: float) -> Estimate:
    """(p + z²/2n ± z·√(p·(1 - p)/n + z²/4n²)) / (1 + z²/n)"""
    pull = Z**2 / n_rows
    middle, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    lower, upper = (middle - half) / (1 + pull), (middle + half) / (1 + pull)
    return Estimate(share, min(lower, share), max(upper, share)).within(0, 1)
