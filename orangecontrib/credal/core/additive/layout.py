"""Finds where rows fall on the lines, for the fit and for predictions alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints, stored_rows
from .lines import Axis

#: Rows × features, as an array, a CSR matrix or `Variants`. A category holds codes; NaN is a gap.
Cells: TypeAlias = Any
#: From this many values on, comparing them with each knot is faster than a search for each.
_MANY_VALUES = 2000


@dataclass(frozen=True, eq=False)
class Variants:
    """Copies of one row, each with one cell changed. They take no room for the other cells."""

    usual: Floats
    features: Ints
    values: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), len(self.usual)

    def __getitem__(self, chosen: Any) -> Any:
        """Take some rows; or `[:, features]`, as an array."""
        if not isinstance(chosen, tuple):
            return Variants(self.usual, self.features[chosen], self.values[chosen])
        columns = np.asarray(chosen[1])
        is_changed = self.features[:, None] == columns
        return np.where(is_changed, self.values[:, None], self.usual[columns])


class Position(NamedTuple):
    """A value lies `share` of the way from one slot to the next."""

    slot: Ints
    share: Floats

    def ends(self) -> tuple[tuple[Ints, Floats], tuple[Ints, Floats]]:
        """Return the two slots, each with its weight."""
        return (self.slot, 1 - self.share), (self.slot + (self.share > 0), self.share)

    def read(self, by_slot: Floats) -> Floats:
        """Return the row of `by_slot` for each value."""
        low, high = (weight * by_slot.T.take(slot, axis=1) for slot, weight in self.ends())
        return np.asarray(low + high).T


class Locator:
    """Locates the values of many axes at once."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._knots = _padded([axis.knots for axis in axes])
        self._special = _padded([axis.special for axis in axes])
        self._n_knots = np.array([len(axis.knots) for axis in axes], dtype=np.int32)
        self._gaps = np.array([axis.size - 1 for axis in axes], dtype=np.int32)
        widths = self._knots[1:] - self._knots[:-1]
        self._widths = np.full(self._knots.shape, np.inf)
        np.copyto(self._widths[:-1], widths, where=widths > 0)

    def locate(self, values: Floats, axes: Ints) -> Position:
        """`axes` says which axis each value is on, and is broadcast against `values`."""
        if len(self._gaps) == 1 and values.size < _MANY_VALUES:
            slot = self._knots[1:, 0].searchsorted(values, "right").astype(np.int32)
        else:
            passed = np.zeros_like(values, dtype=np.min_scalar_type(len(self._knots)))
            for knots in self._knots[1:]:
                passed += (values >= knots[axes]).view(np.uint8)
            slot = passed.astype(np.int32)
        at = slot * len(self._gaps) + axes
        with np.errstate(invalid="ignore", over="ignore"):
            share = (values - self._knots.take(at)) / self._widths.take(at)
            if not self._n_knots.all():
                slot = np.where(self._n_knots[axes] == 0, values.astype(np.int32), slot)
        share = np.fmin(np.fmax(share, 0), 1)  # NaN becomes 0
        for place, special in enumerate(self._special):
            if (is_special := values == special[axes]).any():
                slot = np.where(is_special, self._n_knots[axes] + place, slot)
                share[is_special] = 0
        return Position(np.where(np.isnan(values), self._gaps[axes], slot), share)


def _padded(numbers: Sequence[Floats]) -> Floats:
    """Return a column per array, filled up with NaN, which no value reaches or equals."""
    table = np.full((max([1, *map(len, numbers)]), len(numbers)), np.nan)
    for column, own in enumerate(numbers):
        table[: len(own), column] = own
    return table


def locate(axis: Axis, values: Floats) -> Position:
    return Locator([axis]).locate(values, np.zeros(1, dtype=np.int32))


def dense_columns(cells: Cells, features: Sequence[int] | Ints) -> Floats:
    columns = cells[:, features]
    return np.asarray(columns.toarray() if sparse.issparse(columns) else columns, dtype=float)


class Placement(NamedTuple):
    """Φ, the weight of each row on each slot. Slot 0 is the intercept's, with weight 1.

    For a sparse table Φ is `stored` plus `usual` in every row, so that zeros take no room.
    """

    stored: sparse.csr_array
    usual: Floats

    def read(self, by_slot: Floats) -> Floats:
        """Return Φ · by_slot."""
        sums = np.asarray(self.stored @ by_slot)
        return sums + self.usual @ by_slot if self.usual.any() else sums

    def tally(self, by_row: Floats) -> Floats:
        """Return Φᵀ · by_row."""
        sums = self.stored.T @ by_row
        return np.asarray(sums + np.outer(self.usual, sums[0]))


class Layout:
    """Numbers the slots of all lines, which come in order: intercept, features, pairs.

    If it `has_sags`, all slots come a second time, where a share t along a curve weighs t·(1 - t).
    """

    def __init__(self, lines: Sequence[tuple[Axis, ...]], has_sags: bool = False) -> None:
        self._has_sags = has_sags
        self.starts = np.cumsum([0, *(prod(axis.size for axis in axes) for axes in lines)])
        singles = [axes[0] for axes in lines if len(axes) == 1]
        self._locator, self._features = Locator(singles), [axis.feature for axis in singles]
        self._single_starts = self.starts[1 : 1 + len(singles)].astype(np.int32)
        paired = [axis for axes in lines if len(axes) == 2 for axis in axes]
        self._pair_locator, self._paired = Locator(paired), [axis.feature for axis in paired]
        self._pair_starts = self.starts[1 + len(singles) : -1].astype(np.int32)
        self._pair_widths = np.array([axis.size for axis in paired[1::2]], dtype=np.int32)

    def entries_per_row(self, cells: Cells) -> int:
        """Return about how many entries of Φ a row has, to size blocks by."""
        singles = 2 if isinstance(cells, Variants) else len(self._features)
        if sparse.issparse(cells):
            singles = 2 * cells.nnz // max(cells.shape[0], 1)
        return int(1 + 2 * singles + 2 * len(self._paired))

    def place(self, cells: Cells) -> Placement:
        n_rows, usual = cells.shape[0], np.zeros(self.starts[-1] * (1 + self._has_sags))
        entries = [(np.zeros((n_rows, 1), dtype=np.int32), np.ones((n_rows, 1)))]
        entries += self._pair_entries(cells)
        if isinstance(cells, np.ndarray):
            every = np.arange(len(self._features), dtype=np.int32)
            entries += self._single_entries(dense_columns(cells, self._features), every)
        slots, weights = (np.vstack([x.T for x in part]).T for part in zip(*entries, strict=True))
        starts = np.arange(n_rows + 1, dtype=np.int32) * slots.shape[1]
        stored = sparse.csr_array((weights.ravel(), slots.ravel(), starts), (n_rows, len(usual)))
        if sparse.issparse(cells):
            own = sparse.csr_array(cells[:, self._features])
            stored = stored + self._beyond(np.zeros(own.shape[1]), own, usual)
        elif isinstance(cells, Variants):
            lines = np.argsort(self._features)[cells.features]
            own = sparse.csr_array((cells.values, lines, np.arange(n_rows + 1)), cells.shape)
            stored = stored + self._beyond(cells.usual[self._features], own, usual)
        return Placement(stored, usual)

    def _single_entries(self, values: Floats, lines: Ints) -> list[tuple[Ints, Floats]]:
        ends = list(self._locator.locate(values, lines).ends())
        if self._has_sags:
            (slot, rest), (_, share) = ends
            ends.append((slot + int(self.starts[-1]), share * rest))
        return [(slot + self._single_starts[lines], weight) for slot, weight in ends]

    def _pair_entries(self, cells: Cells) -> list[tuple[Ints, Floats]]:
        if not self._paired:
            return []
        values = dense_columns(cells, self._paired)
        slot, share = self._pair_locator.locate(values, np.arange(len(self._paired)))
        firsts, seconds = (Position(slot[:, k::2], share[:, k::2]).ends() for k in (0, 1))
        return [
            (self._pair_starts + first * self._pair_widths + second, weight * other_weight)
            for first, weight in firsts
            for second, other_weight in seconds
        ]

    def _beyond(self, row: Floats, cells: sparse.csr_array, usual: Floats) -> sparse.csr_array:
        """Write the weights of `row` to `usual`, and return what the stored cells change in it."""
        cells.sum_duplicates()
        lines = cells.indices
        unchanged = self._single_entries(row, np.arange(cells.shape[1]))
        entries = self._single_entries(cells.data.astype(float), lines)
        for slot, weight in unchanged:
            usual[slot] += weight
            entries.append((slot[lines], -weight[lines]))
        slots, weights = (np.concatenate(part) for part in zip(*entries, strict=True))
        places = np.tile(stored_rows(cells), len(entries)), slots
        return sparse.csr_array((weights, places), (cells.shape[0], len(usual)))
