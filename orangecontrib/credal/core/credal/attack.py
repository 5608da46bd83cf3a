"""Margins in closed form, for rows in which every factor is one ratio of counts.

Give class b a mass S that matches the row everywhere, and class a a mass S that matches nowhere:

    upper_b(S) = log(n_b + S) + Σ_j log (k_bj + S) / (d_bj + S)
    lower_a(S) = log n_a      + Σ_j log  k_aj      / (d_aj + S)

The margin lies between lower_a(S) - upper_b(S), where both have the whole mass, and
lower_a(0) - upper_b(S), which the adversary attains by putting it all on b.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import TOLERANCE, Floats, Ints, blocks, row_sums
from ..common.roots import rising_root

#: A count and total so large that no prior moves their ratio from 1. It stands for a MAR gap.
NEUTRAL = 1e100
#: Few enough rows for the processor's cache.
_BLOCK_ROWS = 1024


class Attack(NamedTuple):
    """n per class; k and d as slots × classes, both NEUTRAL in the slot of a MAR gap."""

    n: Floats
    k: Floats
    d: Floats

    def breaking_mass(
        self, slots: Ints, b: Ints, lead: Floats, low: Floats, high: Floats
    ) -> Floats:
        """Return the S in [low, high] at which upper_b(S) catches up with lead = lower_a(0)."""
        cells = slots * len(self.n) + b[:, None]
        n, k, d = self.n[b], self.k.take(cells), self.d.take(cells)

        def overtaking(log_mass: Floats, which: Ints) -> tuple[Floats, Floats]:
            mass = np.exp(log_mass)
            classes = n[which] + mass
            hits = k[which] + mass[:, None]
            totals = d[which] + mass[:, None]
            upper = np.log(classes) + row_sums(np.log(hits / totals))
            slope = 1 / classes + row_sums(1 / hits - 1 / totals)
            return upper - lead[which] + TOLERANCE, slope * mass

        # upper_b is concave in S, so its tangent at `low` gives a start just short of the root.
        value, slope = overtaking(np.log(low), np.arange(len(b)))
        start = np.clip(low * (1 - value / slope), low, high)
        top = np.where(value < 0, high, low)
        found = np.exp(rising_root(overtaking, np.log(low), np.log(top), np.log(start), 1e-7))
        return np.clip(found, low, top)

    def sure_margins(self, slots: Ints, a: Ints, lead: Floats, mass: Floats) -> Floats:
        """Return lower_a(S) - upper_b(S) as rows × every class b, with lead = lower_a(0)."""
        margins = np.empty((len(slots), len(self.n)))
        for block in blocks(len(slots), slots.shape[1] * len(self.n), most=_BLOCK_ROWS):
            own, added = slots[block], mass[block, None]
            hits, totals = self.k.take(own, axis=0), self.d.take(own, axis=0)
            hits += added[..., None]
            hits /= totals + added[..., None]
            upper = np.log(self.n + added) + np.einsum("ijk->ik", np.log(hits))
            d_a = totals[np.arange(len(own)), :, a[block]]
            with np.errstate(divide="ignore"):
                lower = lead[block] - row_sums(np.log1p(added / d_a))
            margins[block] = lower[:, None] - upper
        return margins
