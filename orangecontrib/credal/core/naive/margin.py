"""NCC's margin for rows with no nonMAR gap: a convex function of one variable.

With x of the adversary's mass S on class b, and t = S - x on class a:

    f(x) = log(n_a + t) - log(n_b + x) + Σ_j log k_aj / (d_aj + t) - Σ_j log (k_bj + x) / (d_bj + x)
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Bools, Floats, Ints, row_sums
from ..common.logs import log_lower, log_upper
from ..common.roots import rising_root
from ..credal.prior import NEUTRAL

#: A term's own range only draws a bar, so a grid of this many priors is precise enough.
RANGE_PRIORS = 33


class Duel(NamedTuple):
    """The counts of class a against class b: n per item, k and d as items × features."""

    n_a: Floats
    k_a: Floats
    d_a: Floats
    n_b: Floats
    k_b: Floats
    d_b: Floats
    mass: Floats

    def take(self, chosen: Ints | Bools) -> "Duel":
        return Duel(*(field[chosen] for field in self))

    def terms(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the class term of f(x), and the features' terms."""
        t = self.mass - x
        for_a = log_lower(self.k_a, self.d_a + t[:, None])
        for_b = log_upper(self.k_b + x[:, None], self.d_b + x[:, None])
        return log_lower(self.n_a + t) - log_upper(self.n_b + x), for_a - for_b

    def value(self, x: Floats) -> Floats:
        classes, features = self.terms(x)
        return classes + row_sums(features)

    def slope(self, x: Floats) -> Floats:
        n_a, n_b, d_a, k_b, d_b = self._reciprocals(x)
        return row_sums(d_a - k_b + d_b) - n_a - n_b

    def curvature(self, x: Floats) -> Floats:
        n_a, n_b, d_a, k_b, d_b = self._reciprocals(x)
        return row_sums(d_a * d_a + k_b * k_b - d_b * d_b) - n_a * n_a + n_b * n_b

    def _reciprocals(self, x: Floats) -> tuple[Floats, ...]:
        """Return 1 / (count + its mass) for the counts that the mass moves."""
        t = self.mass - x
        of_features = self.d_a + t[:, None], self.k_b + x[:, None], self.d_b + x[:, None]
        return tuple(1 / count for count in (self.n_a + t, self.n_b + x, *of_features))


def worst_prior(duel: Duel, ends_only: bool) -> tuple[Floats, Floats]:
    """Return the least f and the x that gives it: anywhere in [0, S], or at an end for the EDM."""
    margin, x = duel.value(duel.mass), duel.mass.copy()
    # Usually f still falls at S. Being convex, it is then least there.
    with np.errstate(divide="ignore", invalid="ignore"):
        rest = np.flatnonzero(~(duel.slope(duel.mass) < 0))
    if len(rest):
        margin[rest], x[rest] = _worst_before_the_end(duel.take(rest), margin[rest], ends_only)
    return margin, x


def _worst_before_the_end(duel: Duel, at_all: Floats, ends_only: bool) -> tuple[Floats, Floats]:
    at_none = duel.value(np.zeros_like(duel.mass))
    margin, x = np.minimum(at_none, at_all), np.where(at_none < at_all, 0, duel.mass)
    if ends_only:
        return margin, x
    with np.errstate(divide="ignore", invalid="ignore"):
        rises_at_all = duel.slope(duel.mass) > 0
        # With zero counts the slope at 0 is not a number, and the search must decide.
        falls_at_none = ~(duel.slope(np.zeros_like(x)) >= 0)
    inside = np.flatnonzero(rises_at_all & falls_at_none & (duel.k_a > 0).all(axis=1))
    part = duel.take(inside)

    def slope(share: Floats, which: Ints) -> tuple[Floats, Floats]:
        some = part.take(which)
        return some.slope(share * some.mass), some.curvature(share * some.mass) * some.mass

    ends = np.full(len(inside), 1e-15), np.ones(len(inside))
    x[inside] = part.mass * rising_root(slope, *ends, ends[1] / 2, 1e-10)
    margin[inside] = np.minimum(margin[inside], part.value(x[inside]))
    return margin, x


def least_of_convex(grid: Floats) -> Floats:
    """Bound the least f from below, given its values in even steps along the first axis.

    Between two steps a convex f lies above both neighbouring chords, each carried on one step.

    >>> float(least_of_convex(np.array([9.0, 1, 1, 9])))
    -7.0
    """
    inner, unknown = grid[1:-1], np.full_like(grid[:1], -np.inf)
    from_left = np.concatenate([unknown, np.minimum(inner, 2 * inner - grid[:-2])])
    from_right = np.concatenate([np.minimum(inner, 2 * inner - grid[2:]), unknown])
    return np.minimum(np.maximum(from_left, from_right).min(axis=0), grid.min(axis=0))


def worst_values(k_a: Floats, k_b: Floats, mass: Floats) -> tuple[Ints, Ints]:
    """List the fillings of nonMAR test gaps that are worst for a at some x in [0, S].

    The counts are items × gaps × values, padded with NEUTRAL in `k_a` and 0 in `k_b`. A gap's
    worst value has the highest line (k_b + x) / k_a, so the walk from 0 to S changes one gap
    at a time, always to a steeper line. Returns each filling's item, and its values.
    """
    slope = 1 / np.maximum(k_a, 1 / NEUTRAL)
    height = k_b * slope
    items, values = np.arange(len(mass)), height.argmax(axis=2)
    found = []
    while len(items):
        found.append((items, values.copy()))
        steeper = slope - np.take_along_axis(slope, values[..., None], 2)
        behind = np.take_along_axis(height, values[..., None], 2) - height
        crossing = np.divide(behind, steeper, out=np.full(slope.shape, np.inf), where=steeper > 0)
        crossing = crossing.reshape(len(items), -1)
        gap, value = np.divmod(crossing.argmin(axis=1), slope.shape[2])
        values[np.arange(len(items)), gap] = value
        going = crossing.min(axis=1) < mass[items]
        items, values, slope, height = items[going], values[going], slope[going], height[going]
    return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])
