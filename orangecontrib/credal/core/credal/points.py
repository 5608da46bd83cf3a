"""The evidence of each count table for one class against another, at every value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats
from ..common.logs import log_lower, log_upper
from ..counting.counts import Counts
from ..network.factors import LOWER, UPPER, extreme_factors, mar_factors


class Points(NamedTuple):
    """One term's log evidence for a class against a rival, at every value of its features."""

    #: Empty for the class frequencies; one feature; or two, such as a parent and its child.
    features: tuple[int, ...]
    #: Arrays with an axis per feature.
    lower: Floats
    upper: Floats
    #: The counts behind them, with a first axis for the class and the rival.
    hits: Floats
    totals: Floats


def table_points(
    counts: Counts, smoothing: float, splits: Sequence[tuple[float, float]], pair: list[int]
) -> list[Points]:
    """Each of `splits` puts the adversary's mass t against one class and x for the other.

    A term's least evidence is the least of  log n_a / (d_a + t) - log (n_b + x) / (d_b + x).
    """
    low, high = (extreme_factors(counts, smoothing, sign) for sign in (LOWER, UPPER))
    seen, (t, x) = mar_factors(counts, 0), np.reshape(np.transpose(splits), (2, -1, 1, 1, 1))
    n, n_rows = low.class_counts[pair], np.full(2, counts.per_class.sum())
    of_class = log_lower(n) - log_upper(n[::-1] + x.max())
    found = [Points((), of_class[0], -of_class[1], counts.per_class[pair], n_rows)]
    for feature, parent in enumerate(counts.parents.tolist()):
        of_own = log_lower(low.hits[feature][pair], low.totals[feature][pair] + t)
        rival = pair[::-1]
        of_rival = log_upper(high.hits[feature][rival] + x, high.totals[feature][rival] + x)
        parts = (
            (of_own - of_rival).min(axis=0),
            seen.hits[feature][pair],
            seen.totals[feature][pair],
        )
        least, hits, totals = (part[:, 0] if parent < 0 else part for part in parts)
        features = (feature,) if parent < 0 else (parent, feature)
        found.append(Points(features, least[0], -least[1], hits, totals))
    return found
