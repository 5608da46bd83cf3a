"""The design Z = Φ·T: each training row's value of each shape. Arrays are classes × rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints
from .bases import Basis
from .curvature import Curvature, DiagonalCurvature, FullCurvature
from .layout import Layout, Placement
from .sample import TrainingSample

#: A design of up to this many cells is kept as an array, which is the fastest to multiply.
_KEPT_CELLS = 12_000_000
#: Beyond this many entries, Φ is kept in single precision.
_MANY_ENTRIES = 20_000_000
#: The whole curvature is used for up to this many shapes, and this many products a row.
_MOST_SHAPES, _MOST_PRODUCTS = 1000, 10_000_000
#: Beyond this many products in all, the classes share a curvature until the last steps.
_MUCH_WORK = 2e9
_MIRROR = np.array([[1.0], [-1.0]])


class Design:
    """`pulse` is called between blocks of rows, so that the work can be cancelled."""

    def __init__(
        self, sample: TrainingSample, bases: Sequence[Basis], pulse: Callable[[], object]
    ) -> None:
        self.sample, self.bases, self.pulse = sample, bases, pulse
        self.layout = Layout([basis.axes for basis in bases])
        #: Every part with its line's features, and where its shapes start.
        self.parts = [(basis.features, part) for basis in bases for part in basis.parts]
        self.sizes = np.array([part.shapes.shape[1] for _, part in self.parts])
        self.starts = np.append(0, self.sizes.cumsum())
        self.n_shapes = int(self.starts[-1])
        #: Where each line's shapes start.
        self.line_starts = self.starts[np.cumsum([0, *(len(basis.parts) for basis in bases)])]
        #: T, as slots × shapes.
        self.shapes = self._all_shapes()
        products = self.n_shapes**2 * sample.n_classes
        #: Whether the curvature is a whole matrix, and not just its diagonal.
        self.is_full = self.n_shapes <= _MOST_SHAPES and products <= _MOST_PRODUCTS
        self._placed = list(self._placements())
        is_kept = self.is_full and len(sample) * self.n_shapes <= _KEPT_CELLS
        is_kept &= not sample.is_long
        self._kept = np.hstack([z for _, z in self._dense_blocks()]) if is_kept else None

    def _all_shapes(self) -> sparse.csr_array:
        slots, columns, values = [], [], []
        first_slots = np.repeat(self.layout.starts[:-1], [len(b.parts) for b in self.bases])
        for (_, part), slot, column in zip(self.parts, first_slots, self.starts, strict=False):
            places = part.shapes.nonzero()
            slots.append(slot + places[0])
            columns.append(column + places[1])
            values.append(part.shapes[places])
        places = np.concatenate(slots), np.concatenate(columns)
        shape = self.layout.starts[-1], self.n_shapes
        return sparse.csr_array((np.concatenate(values), places), shape)

    def _placements(self) -> Iterator[tuple[slice, Placement]]:
        entries = self.layout.entries_per_row(self.sample.cells)
        is_large = entries * len(self.sample) > _MANY_ENTRIES
        for block, cells in self.sample.blocks(max(entries, self.n_shapes * self.is_full)):
            self.pulse()
            stored, usual = self.layout.place(cells)
            stored.eliminate_zeros()
            if is_large:
                stored.data = stored.data.astype(np.float32)
            yield block, Placement(stored, usual)

    def _dense_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield shapes × rows, for some rows at a time."""
        for block, (stored, usual) in self._placed:
            self.pulse()
            yield block, ((stored @ self.shapes).toarray() + usual @ self.shapes).T

    def sparse_blocks(self) -> Iterator[tuple[slice, sparse.csr_array, Floats]]:
        """Yield some rows of Z at a time, as a sparse matrix plus what all rows have."""
        for block, (stored, usual) in self._placed:
            self.pulse()
            yield block, stored @ self.shapes, usual @ self.shapes

    def scores(self, coefficients: Floats) -> Floats:
        """Return coefficients · Zᵀ. They must add up to 0 over the classes."""
        self.pulse()
        if self._kept is not None:
            return np.asarray(coefficients @ self._kept)
        if len(coefficients) == 2:  # they mirror each other, and one column is thrice as fast
            return np.asarray(_MIRROR * self.at_rows(self.shapes @ coefficients[:1].T))
        return self.at_rows(np.ascontiguousarray(self.shapes @ coefficients.T))

    def at_rows(self, by_slot: Floats) -> Floats:
        """Add up each row's numbers, which are given as slots × classes."""
        sums = np.empty((by_slot.shape[1], len(self.sample)))
        for block, placement in self._placed:
            sums[:, block] = placement.read(by_slot).T
        return sums

    def shapes_at(self, rows: Ints) -> Floats:
        """Return shapes × these rows, which are rising."""
        z = np.empty((len(rows), self.n_shapes))
        for block, (stored, usual) in self._placed:
            self.pulse()
            part = slice(*np.searchsorted(rows, [block.start, block.stop]))
            z[part] = (stored[rows[part] - block.start] @ self.shapes).toarray()
            z[part] += usual @ self.shapes
        return z.T

    def by_slot(self, by_row: Floats) -> Floats:
        """Add up each class's numbers by slot, as slots × classes."""
        self.pulse()
        return np.asarray(sum(placed.tally(by_row[:, block].T) for block, placed in self._placed))

    @cached_property
    def slot_rows(self) -> Floats:
        """The training weight at each slot."""
        return self.by_slot(self.sample.weights[None])[:, 0]

    def by_shape(self, by_row: Floats) -> Floats:
        """Return by_row · Z."""
        if self._kept is not None:
            return np.asarray(by_row @ self._kept.T)
        return np.asarray(self.shapes.T @ self.by_slot(by_row)).T

    def slopes(self, by_row: Floats) -> Floats:
        """The same for numbers that add up to 0 over the classes, as residuals do."""
        if len(by_row) == 2 and self._kept is None:
            return np.asarray(_MIRROR * self.by_shape(by_row[:1]))
        return self.by_shape(by_row)

    @cached_property
    def _squares(self) -> sparse.csr_array:
        return self.shapes.power(2)

    def curvature(
        self, by_row: Floats, rough: bool = False, sampled: tuple[Ints, Floats] | None = None
    ) -> Curvature:
        """Return Zᵀ·diag(h)·Z for each class's h; or only its diagonal, if that is too large.

        Two classes have the same h. If a `rough` one will do, many classes share their mean.
        Some `sampled` rows with their shapes may stand for all.
        """
        work = self.n_shapes**2 * len(by_row) * (len(self.sample) + self.n_shapes)
        is_dear = self.is_full and work > _MUCH_WORK
        if len(by_row) == 2 or (rough and is_dear):
            by_row = by_row.mean(axis=0, keepdims=True)
        if not self.is_full:
            # A row between two knots counts as a share of a row at each.
            return DiagonalCurvature(np.asarray(self._squares.T @ self.by_slot(by_row)).T)
        grams = np.zeros((len(by_row), self.n_shapes, self.n_shapes))
        at_hand = sampled if self._kept is None else (slice(None), self._kept)
        for block, z in self._dense_blocks() if at_hand is None else [at_hand]:
            for gram, roots in zip(grams, np.sqrt(by_row[:, block]), strict=True):
                self.pulse()
                scaled = z * roots
                gram += scaled @ scaled.T
        return FullCurvature(grams)
