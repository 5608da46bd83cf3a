"""Each table's counts, and the range of its factors.

A row falls in one cell of each table. Let h be the class's count in that cell, t its count in the
cell's group, and g⁻ and g⁺ its nonMAR gaps that may lower or raise the factor. Then

    factor ∈ [ (h + m·β) / (t + g⁻ + m + s),  (h + g⁺ + m·β + s) / (t + g⁺ + m + s) ]

Each factor varies independently of the others. Counts, m and s are measured in cases.

- Classes: the group is all rows, m is 1, and β is 1 / the number of classes.
- One feature: the group is the class's rows with any value, m is 2, and β is the value's share over
  all classes, with one more case spread evenly.
- A pair: the group is the class's rows with the parent's value and any of the child's, m is 5, and
  β is the child's own precise factor. The factor is divided by β, so it holds only what the pair
  adds.

A MAR gap leaves the row out of the tables that use the feature. A nonMAR gap may hide any value.
Filling it makes the row a *hit* (h and t grow), a *miss* (only t grows), or leaves it outside the
group. The factor is below 1 before any division by β, so a hit raises it and a miss lowers it. The
lower end therefore takes every row that can be a miss, g⁻, and no hit; the upper end takes every
row that can be a hit, g⁺, and no miss.

For one feature, each of the class's gaps can be either, so g⁻ = g⁺. For the cell (u, v) of a pair:

    Parent  Child          The row can be      In g⁻  In g⁺
    u       gap            a hit or a miss     yes    yes
    gap     v              a hit, or outside          yes
    gap     another value  a miss, or outside  yes
    gap     gap            any of the three    yes    yes

Every row can do what each end needs, as every feature has at least two values. So both ends are
reached.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats
from ..counting.slots import NON_MAR_SLOT, VALUES
from .state import NO_PARENT, CountTable, Priors, Scorecard


class FactorRanges(NamedTuple):
    """A factor lies from low / (low_total + s) to (high + s) / (high_total + s), times `scale`.

    Its precise value is low / total, times `scale`. The last axis is the classes.
    """

    low: Floats
    low_total: Floats
    high: Floats
    high_total: Floats
    total: Floats
    scale: Floats

    def lower(self, s: Floats | float) -> Floats:
        return self.scale * self.low / (self.low_total + s)

    def upper(self, s: Floats | float) -> Floats:
        return self.scale * (self.high + s) / (self.high_total + s)

    def precise(self) -> Floats:
        return self.scale * self.low / self.total


class Tallies:
    """The counts of a scorecard's tables, in cases, and their factors."""

    def __init__(self, card: Scorecard) -> None:
        self._card, slots = card, card.counts.slots
        self.per_class = card.counts.per_class / card.priors.case_weight
        table = card.counts.table / card.priors.case_weight
        #: Per binning: slots × classes
        self.singles = [b.merged(slots.view(table, b.feature)[0]) for b in card.binnings]

    def pair(self, table: CountTable) -> Floats:
        """Return the parent's slots × the child's × classes."""
        parent, child = (self._card.binnings[b] for b in table)
        if parent.feature < child.feature:
            counts = self._card.pair_counts[parent.feature, child.feature]
        else:
            counts = self._card.pair_counts[child.feature, parent.feature].swapaxes(0, 1)
        return child.merged(parent.merged(counts), axis=1) / self._card.priors.case_weight

    def factors(self, table: CountTable) -> FactorRanges:
        """Return arrays that broadcast to the parent's bins (if any) × the child's × classes."""
        own = _single_factors(self.singles[table.child], self._card.priors)
        if table.parent == NO_PARENT:
            return own
        return _pair_factors(self.pair(table), own.precise(), self._card.priors.pair_mass)


def class_factors(per_class: Floats, mass: float) -> FactorRanges:
    """The prior mass is spread evenly."""
    hits, total = per_class + mass / len(per_class), per_class.sum(keepdims=True) + mass
    return FactorRanges(hits, total, hits, total, total, np.ones(1))


def _single_factors(counts: Floats, priors: Priors) -> FactorRanges:
    """The prior mean β is the bin's share over all classes. A gap may be a hit or a miss."""
    hits, gaps = counts[VALUES], counts[NON_MAR_SLOT]
    mass, even = priors.single_mass, priors.even_mass
    shares = (hits.sum(axis=1, keepdims=True) + even / len(hits)) / (hits.sum() + even)
    low, total = hits + mass * shares, hits.sum(axis=0) + mass
    return FactorRanges(low, total + gaps, low + gaps, total + gaps, total, np.ones(1))


def _pair_factors(counts: Floats, own: Floats, mass: float) -> FactorRanges:
    """The prior mean β is the child's `own` factor, and the factor is divided by it.

    A row whose parent is a gap joins the group only when that moves the factor the wanted way.
    """
    hits = counts[VALUES, VALUES]
    child_gaps = counts[VALUES, NON_MAR_SLOT, None] + counts[NON_MAR_SLOT, NON_MAR_SLOT]
    parent_gaps = counts[NON_MAR_SLOT, VALUES]
    may_hit = child_gaps + parent_gaps
    may_miss = child_gaps + (parent_gaps.sum(axis=0) - parent_gaps)
    low, total = hits + mass * own, hits.sum(axis=1, keepdims=True) + mass
    return FactorRanges(low, total + may_miss, low + may_hit, total + may_hit, total, 1 / own)
