"""What spares a fit on very many rows its dearest passes over them.

Every gradient, score test and final variance is still taken over all rows, so the fit has the same
maximum. Only the Hessian, which says how far to step, is estimated from a sample.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.arrays import Floats, Ints
from .bases import Basis
from .curvature import FullCurvature
from .design import Design
from .layout import locate
from .sample import TrainingSample

#: With r rows for each shape, a step leaves about 2 / √r of the way to the maximum.
_ROWS_PER_SHAPE, _FEWEST_ROWS = 40, 10_000
#: The sampled rows' values of the shapes are at most this many numbers.
_MOST_CELLS = 20_000_000


class SampledRows(NamedTuple):
    rows: Ints
    #: Shapes × rows, each over the root of its row's chance, so that products estimate all rows'.
    shapes: Floats


def sampled_rows(design: Design, curvatures: Floats) -> SampledRows:
    """Draw each row by its share of the curvature at its slots.

    So a rare value, a rare class or a narrow border between classes gets as many rows as any other.
    """
    by_row = (curvatures / (curvatures.sum(axis=1, keepdims=True) + 1e-300)).sum(axis=0) + 1e-300
    # A sparse column's zeros are counted by subtraction, which leaves a rounding error.
    by_slot = np.maximum(design.by_slot(by_row[None]), 1e-9)
    shares = by_row * design.at_rows(1 / by_slot)[0].clip(0)
    most = _MOST_CELLS // design.n_shapes
    n_rows = min(max(_ROWS_PER_SHAPE * design.n_shapes, _FEWEST_ROWS), most)
    chances = np.minimum(shares * (n_rows / shares.sum()), 1)
    # The rows are in the order of their hashes, so even steps through them are a random draw.
    rows = np.flatnonzero(np.diff(np.floor(chances.cumsum() + 0.5), prepend=0))
    return SampledRows(rows, design.shapes_at(rows) / np.sqrt(chances[rows]))


def curvature_by_line(design: Design, curvatures: Floats) -> FullCurvature:
    """Return the exact curvature within each line and with the intercept, and 0 between lines."""
    by_row = np.ascontiguousarray((curvatures[:1] if len(curvatures) == 2 else curvatures).T)
    matrices = np.zeros((by_row.shape[1], design.n_shapes, design.n_shapes))
    matrices[:, 0] = design.by_shape(by_row.T)
    matrices[:, :, 0] = matrices[:, 0]
    for line, basis in enumerate(design.bases[1:], 1):
        design.pulse()
        shapes = slice(*design.line_starts[line : line + 2])
        matrices[:, shapes, shapes] = _line_curvature(design.sample, basis, by_row)
    return FullCurvature(matrices)


def _line_curvature(sample: TrainingSample, basis: Basis, by_row: Floats) -> Floats:
    """A row lies between a few corners. Each two corners' products are summed by the first slot."""
    first, corners = np.zeros(len(sample), dtype=np.int32), [(0, np.ones(len(sample)))]
    for axis in basis.axes:
        slot, share = locate(axis, sample.numbers(axis.feature))
        ends = [(0, 1 - share), (1, share)][: 1 + share.any()]
        first = first * axis.size + slot
        corners = [(at * axis.size + step, x * part) for at, x in corners for step, part in ends]
    shapes = basis.shapes
    shapes = shapes.toarray() if isinstance(shapes, sparse.csr_array) else shapes
    slots, starts = np.arange(len(shapes)), np.arange(len(sample) + 1, dtype=np.int32)
    grams = np.zeros((by_row.shape[1], shapes.shape[1], shapes.shape[1]))
    for (at, weights), (other_at, others) in combinations_with_replacement(corners, 2):
        by_slot = sparse.csc_array((weights * others, first, starts), (len(slots), len(sample)))
        # A corner beyond the last slot has no weight.
        here, there = (shapes.take(slots + step, axis=0, mode="clip") for step in (at, other_at))
        gram = (here.T * (by_slot @ by_row).T[:, None]) @ there
        grams += gram if at == other_at else gram + gram.transpose(0, 2, 1)
    return grams
