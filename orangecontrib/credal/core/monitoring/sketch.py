"""Recognises a table's rows as a whole, without keeping any of them.

It is the count sketch of Charikar, Chen and Farach-Colton (2002). Each distinct row adds +1 or -1
to one bucket, by its hash. The dot product of two sketches estimates how many rows they share.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..common.arrays import Ints

#: With this many rows in a bucket, one row moves it by less than its noise.
_ROWS_PER_BUCKET, _MOST_BUCKETS = 2, 4096
#: Shared rows count if they are this many standard errors, and this share of the smaller table.
_SURE, _MANY = 3.5, 0.3


class Sketch(NamedTuple):
    #: Empty if new rows often equal these by chance, so that a shared row shows nothing.
    buckets: Ints
    n_distinct: int
    #: For each table, the sum of its rows' hashes: alone, and with the tables before it.
    totals: tuple[int, ...]

    @classmethod
    def of(cls, hashes: NDArray[np.uint64], are_telling: bool) -> "Sketch":
        size = min(len(hashes) // _ROWS_PER_BUCKET, _MOST_BUCKETS) if are_telling else 0
        return cls(np.zeros(size, dtype=np.int32), 0, ()).with_rows(hashes)

    def with_rows(self, hashes: NDArray[np.uint64]) -> "Sketch":
        buckets, n_distinct = _buckets(hashes, len(self.buckets))
        own = int(hashes.sum())
        totals = *self.totals, own, (own + sum(self.totals[-1:])) % 2**64
        return Sketch(self.buckets + buckets, self.n_distinct + n_distinct, totals)

    def shared(self, hashes: NDArray[np.uint64]) -> float:
        """Estimate the share of these rows that were sketched, or return 0 if it may be chance."""
        if len(hashes) and int(hashes.sum()) in self.totals:
            return 1.0
        buckets, n_distinct = _buckets(hashes, len(self.buckets))
        if not n_distinct:
            return 0.0
        shared = float(self.buckets.astype(float) @ buckets)
        error = np.sqrt(self.n_distinct * n_distinct / len(buckets))
        is_shown = shared >= max(_SURE * error, _MANY * min(self.n_distinct, n_distinct))
        return min(shared / n_distinct, 1.0) if is_shown else 0.0


def _buckets(hashes: NDArray[np.uint64], size: int) -> tuple[Ints, int]:
    if not size or not len(hashes):
        return np.zeros(size, dtype=np.int32), 0
    hashes = np.sort(hashes)
    distinct = hashes[np.append(True, hashes[1:] != hashes[:-1])]
    # A row's hash is a sum over its cells. Squaring keeps similar rows from cancelling in pairs.
    mixed = (distinct ^ (distinct >> np.uint64(32))) * (distinct | np.uint64(1))
    places = ((mixed >> np.uint64(24)) % np.uint64(2 * size)).astype(np.intp)
    plus, minus = np.bincount(places, minlength=2 * size).reshape(2, size)
    return (plus - minus).astype(np.int32), len(distinct)
