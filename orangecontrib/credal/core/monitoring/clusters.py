"""How many independent rows some related ones are worth, by how alike they are seen to be.

With a correlation ρ between the rows of a group, a weighted count has the variance p·(1 - p)·S,
where  S = S_copies + ρ·(S_groups - S_copies),  and each of those is a Σ (Σ w)² over such clusters.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ..common.arrays import Bools, Floats, Ints
from ..common.binomial import effective_rows, squares_by_group

#: Further out than a 95% interval needs: groups' rates are skewed, which a few of them may hide.
_QUANTILE = 0.995


class Clusters(NamedTuple):
    #: A label per row. Copies always count as one, and lie within one group.
    copies: Ints
    groups: Ints

    def take(self, rows: Ints | Bools) -> "Clusters":
        return Clusters(self.copies[rows], self.groups[rows])

    @property
    def has_groups(self) -> bool:
        return bool(np.count_nonzero(np.bincount(self.groups)) < len(np.unique(self.copies)))

    def correlation(self, is_event: Bools, weights: Floats) -> float:
        """Return a cautious ρ: the one that the sandwich variance implies, times (t / z)².

        The factor is Korn and Graubard's (1998), for a variance that rests on few groups. Here it
        also rests on no more groups than have the event, or lack it. With none, ρ is 1.

        >>> stores = Clusters(np.arange(1000), np.arange(1000) // 100)
        >>> [round(stores.correlation(x, np.ones(1000)), 1) for x in (stores.copies % 4 == 0,
        ...                                                           stores.groups < 3)]
        [0.0, 1.0]
        """
        sizes, events = (np.bincount(self.groups, x) for x in (weights, weights * is_event))
        least, most, total = squares_by_group(weights, self.copies), sizes @ sizes, sizes.sum()
        n_mixed = min(np.count_nonzero(events), np.count_nonzero(events < sizes))
        if not n_mixed or most <= least or (n_groups := total**2 / most) < 2:
            return 1.0
        rate = events.sum() / total
        seen = ((events - rate * sizes) ** 2).sum() / (1 - 1 / n_groups) / (rate * (1 - rate))
        caution = (stdtrit(min(n_groups - 1, n_mixed), _QUANTILE) / ndtri(_QUANTILE)) ** 2
        return float(min((max(seen, least) * caution - least) / (most - least), 1))

    def independent(
        self, parts: Ints, n_parts: int, weights: Floats, correlation: Floats | float
    ) -> Floats:
        """Return what the rows of each part are worth."""
        least, most = (_squares(labels, parts, n_parts, weights) for labels in self)
        totals = np.bincount(parts, weights, n_parts)
        return effective_rows(totals, least + correlation * (most - least))

    def worth(self, weights: Floats, *events: Bools) -> float:
        """Return what all rows are worth for the share of any of these events."""
        varied = [x for x in events if x.any() and not x.all()] if self.has_groups else []
        correlation = max((self.correlation(x, weights) for x in varied), default=1.0)
        least, most = (squares_by_group(weights, labels) for labels in self)
        return float(weights.sum() ** 2 / (least + correlation * (most - least)))


def upper_half(values: Floats) -> Bools:
    """Split a column as near to its middle as equal values allow. A blank is in the lower half."""
    known = np.sort(values[~np.isnan(values)])
    middle = known[len(known) // 2] if len(known) else 0
    return min(values > middle, values >= middle, key=lambda x: abs(x.sum() - len(known) / 2))


def _squares(labels: Ints, parts: Ints, n_parts: int, weights: Floats) -> Floats:
    if n_parts == 1:
        return np.array([squares_by_group(weights, labels)])
    pairs, pair_of_row = np.unique(labels * n_parts + parts, return_inverse=True)
    return np.asarray(np.bincount(pairs % n_parts, np.bincount(pair_of_row, weights) ** 2, n_parts))
