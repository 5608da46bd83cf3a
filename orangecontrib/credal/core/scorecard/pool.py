"""The weighted tables as one flat list of cells, so that a row's score is one sparse product."""

from functools import cache
from math import prod

import numpy as np

from ..common.arrays import Floats, Ints, blocks, summing
from ..common.progress import Progress, no_progress
from ..counting.codes import Codes
from ..counting.lookups import Lookup
from ..counting.slots import FIRST_VALUE, NON_MAR_SLOT, VALUES
from ..network.precise import Precise
from .factors import FactorRanges, Tallies, class_factors
from .state import NO_PARENT, Scorecard


class Pool(Lookup, Precise):
    """The class table, then each table whose weight is not 0. It is the precise counterpart too.

    A table has a cell for each slot of its binnings. The cells of gaps weigh nothing.
    """

    def __init__(self, card: Scorecard) -> None:
        used = np.flatnonzero(card.weights[1:])
        self.tables = [card.tables[t] for t in used]
        #: Per table, the class table first: the number of slots of each of its binnings.
        self.shapes: list[tuple[int, ...]] = [()] + [
            tuple(card.binnings[b].size + FIRST_VALUE for b in table if b != NO_PARENT)
            for table in self.tables
        ]
        self.starts = np.cumsum([0, *(prod(shape) for shape in self.shapes)])
        self.n_classes, self.size = len(card.counts.per_class), int(self.starts[-1])
        #: Arrays of cells × classes, and each cell's weight.
        self.factors = FactorRanges(
            *np.ones((len(FactorRanges._fields), self.size, self.n_classes))
        )
        self.weights = np.zeros(self.size)
        tallies = Tallies(card)
        self._fill(0, class_factors(tallies.per_class, card.priors.class_mass), card.weights[0])
        for place, t in enumerate(used, start=1):
            self._fill(place, tallies.factors(card.tables[t]), card.weights[t + 1])
        self._precise = self.weighted_logs(self.factors.precise())
        self._n_features = len(card.counts.slots)
        self._index_cells(card)
        self._list_options()

    def view(self, cells: Floats, place: int) -> Floats:
        """Return one table's part of an array over cells, without its gaps."""
        shape = self.shapes[place]
        part = cells[self.starts[place] : self.starts[place + 1]].reshape(shape + cells.shape[1:])
        values: tuple[slice, ...] = (VALUES,) * len(shape)
        return part[values] if shape else part

    def _fill(self, place: int, factors: FactorRanges, weight: float) -> None:
        self.view(self.weights, place)[...] = weight
        for whole, part in zip(self.factors, factors, strict=True):
            self.view(whole, place)[...] = part

    def _index_cells(self, card: Scorecard) -> None:
        maps = [binning.slots for binning in card.binnings]
        self._features = np.array([binning.feature for binning in card.binnings], dtype=np.intp)
        self._slots = np.concatenate([np.zeros(0), *maps]).astype(np.int32)
        self._map_starts = (np.cumsum([0, *map(len, maps)])[:-1] + FIRST_VALUE).astype(np.int32)
        places = np.array([(NO_PARENT, NO_PARENT), *self.tables])
        self._parents, self._children = places[:, 0], places[:, 1]
        self.reads = np.append(self._features, -1)[places.T]
        self._widths = np.array([shape[-1] if shape else 0 for shape in self.shapes], np.int32)

    def _list_options(self) -> None:
        options = [_options(shape) for shape in self.shapes]
        self._n_options = np.concatenate([lengths for lengths, _ in options])
        self._first_option = self._n_options.cumsum() - self._n_options
        self._options = np.concatenate(
            [start + cells for start, (_, cells) in zip(self.starts, options, strict=False)]
        )

    def weighted_logs(self, factors: Floats) -> Floats:
        return self.weights[:, None] * np.log(factors)

    def of(self, codes: Ints) -> Ints:
        # The last column is 0, for NO_PARENT.
        slots = np.zeros((len(codes), len(self._features) + 1), dtype=np.int32)
        slots[:, :-1] = self._slots.take(codes.take(self._features, axis=1) + self._map_starts)
        cells: Ints = slots.take(self._parents, axis=1)
        cells *= self._widths
        cells += slots.take(self._children, axis=1)
        cells += self.starts[:-1].astype(np.int32)
        return cells

    def _cells_at(self, tables: Ints, first: Ints, second: Ints) -> Ints:
        parents, children = self._parents[tables], self._children[tables]
        above = self._slots[np.where(parents == NO_PARENT, 0, self._map_starts[parents] + first)]
        own = self._slots[self._map_starts[children] + second]
        return self.starts[tables] + above * self._widths[tables] + own

    def n_options(self, cells: Ints) -> Ints:
        return self._n_options[cells]

    def options(self, cells: Ints) -> tuple[Ints, Ints]:
        """Return the cells that these may stand for, and where each one's options start."""
        lengths = self._n_options[cells]
        starts = lengths.cumsum() - lengths
        places = np.repeat(self._first_option[cells] - starts, lengths) + np.arange(lengths.sum())
        return self._options[places], starts

    def log_joint(self, codes: Codes, progress: Progress = no_progress) -> Floats:
        scores = np.empty((len(codes), self.n_classes))
        for block in blocks(len(codes), self.cells_per_row(codes) + self.n_classes, progress):
            scores[block] = self.one_hot(codes[block]) @ self._precise
        return scores

    def value_weights(self, codes: Ints, a: Ints, b: Ints) -> Floats:
        """A table of two features gives each of them half."""
        cells, (parents, children) = self.of(codes)[:, 1:], self.reads[:, 1:]
        points = self._precise[cells, a[:, None]] - self._precise[cells, b[:, None]]
        ends = np.where(parents < 0, children, parents), children
        halves = summing(ends[0], self._n_features) + summing(ends[1], self._n_features)
        return np.asarray(halves @ points.T).T / 2


@cache
def _options(shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    """Return how many options each cell of such a table has, and all of them in a row.

    Every cell is its own first option. One with nonMAR gaps also has each value that they may
    hide; as it weighs nothing itself, marking a gap can then never narrow a range.
    """
    cells = np.arange(prod(shape)).reshape(shape)
    found = []
    for slots in np.ndindex(shape):
        is_open = NON_MAR_SLOT in slots and all(
            s == NON_MAR_SLOT or s >= FIRST_VALUE for s in slots
        )
        hidden = cells[tuple(VALUES if slot == NON_MAR_SLOT else slot for slot in slots)]
        found.append([cells[slots], *(hidden.ravel() if is_open else ())])
    return np.array([len(options) for options in found]), np.concatenate(found)
