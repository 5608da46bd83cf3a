"""The codes of a sparse table, which would be too large to hold cell by cell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..common.arrays import Ints, Progress, reported_blocks


@dataclass(frozen=True, eq=False)
class SparseCodes:
    """Slicing some rows, or `np.asarray`, gives plain codes."""

    #: Each feature's code wherever no cell is stored.
    usual: Ints
    #: rows × features. A stored 0 is the code 0.
    stored: sparse.csr_matrix

    def __len__(self) -> int:
        return int(self.stored.shape[0])

    def __getitem__(self, rows: slice) -> Ints:
        part = self.stored[rows]
        codes = np.tile(self.usual, (part.shape[0], 1))
        codes[np.repeat(np.arange(len(codes)), np.diff(part.indptr)), part.indices] = part.data
        return codes

    def __array__(self, *_args: Any, **_kwargs: Any) -> Ints:
        return self[:]

    def recoded(self, codes: Ints) -> Self:
        """Return these cells with other codes in the stored ones."""
        stored = self.stored
        return type(self)(
            self.usual, sparse.csr_matrix((codes, stored.indices, stored.indptr), stored.shape)
        )


def by_blocks(
    work: Callable[[Ints, Progress], Any], codes: Ints | SparseCodes, progress: Progress
) -> Any:
    """Run work that gives an array, or a tuple of arrays, with a row per row of plain codes."""
    if not isinstance(codes, SparseCodes) or not len(codes):
        return work(np.asarray(codes), progress)
    parts = [
        work(codes[block], report)
        for block, report in reported_blocks(len(codes), len(codes.usual), progress)
    ]
    if isinstance(parts[0], tuple):
        return tuple(map(np.concatenate, zip(*parts, strict=True)))
    return np.concatenate(parts)
