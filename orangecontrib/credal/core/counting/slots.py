"""One flat table for all features, so that a row's sum over features is one sparse product."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..common.arrays import NON_MAR, Floats, Ints, blocks
from .lookups import Lookup

#: A feature's slots are its two kinds of gap, then its values.
NON_MAR_SLOT, MAR_SLOT, FIRST_VALUE = 0, 1, 2
VALUES = slice(FIRST_VALUE, None)


class Slots(Lookup):
    """Numbers every (feature, parent's code, own code). A parent of -1 means none."""

    def __init__(self, cardinalities: Ints, parents: Ints) -> None:
        self.cardinalities = np.asarray(cardinalities, dtype=np.int64)
        self.parents = np.asarray(parents, dtype=np.int64)
        self._widths = self.cardinalities + FIRST_VALUE
        linked = self.parents >= 0
        sizes = self._widths * np.where(linked, self._widths[self.parents], 1)
        self._bounds = np.concatenate([[0], np.cumsum(sizes)])
        self.size = int(self._bounds[-1])
        self._strides = np.where(linked, self._widths, 0).astype(np.int32)
        self._origins = (self._bounds[:-1] - NON_MAR * (1 + self._strides)).astype(np.int32)
        self._has_arcs = bool(linked.any())
        self.reads = np.array([np.arange(len(linked)), self.parents])

    def __len__(self) -> int:
        return len(self.cardinalities)

    def of(self, codes: Ints) -> Ints:
        """Return the slot of every cell."""
        slots = codes + self._origins
        if self._has_arcs:
            slots += codes.take(self.parents, axis=1) * self._strides
        return slots

    def _cells_at(self, tables: Ints, first: Ints, second: Ints) -> Ints:
        return self._origins[tables] + first + second * self._strides[tables]

    def view(self, table: Floats, feature: int) -> Floats:
        """Return a feature's part of a table, as parent slots × own slots × columns."""
        part = table[self._bounds[feature] : self._bounds[feature + 1]]
        return part.reshape(-1, self._widths[feature], table.shape[1])

    def by_cardinality(self, n_columns: int) -> Iterator[tuple[int, Ints]]:
        """Yield a number of values, and own slots × some parentless features that have so many."""
        for n_values in set(self.cardinalities.tolist()):
            starts = self._bounds[:-1][self.cardinalities == n_values]
            own = np.arange(n_values + FIRST_VALUE)[:, None]
            for block in blocks(len(starts), 16 * len(own) * n_columns):
                yield n_values, own + starts[block]


def slots_of(cardinalities: Ints, parents: Ints) -> Slots:
    """Return shared `Slots`: a model asks for its own again and again, often once per feature."""
    return _shared_slots(np.array([cardinalities, parents], dtype=np.int64).tobytes())


@lru_cache(maxsize=8)
def _shared_slots(both: bytes) -> Slots:
    return Slots(*np.frombuffer(both, dtype=np.int64).reshape(2, -1))
