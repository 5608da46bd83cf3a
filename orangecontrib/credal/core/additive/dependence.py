"""How much less a group's rows say than as many independent ones.

The residuals of two rows of a group are taken to have one correlation ρ. The sandwich variance of a
shape z is then its plain one times the design effect  1 + ρ·(Σ_groups (Σ w·z)² / Σ (w·z)² - 1).
So a shape that is fixed per patient counts the patients, and one that varies counts the visits.

The shape's penalty, its variance and the tests for jumps, special values and pairs all allow for
this factor.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ..common.arrays import Floats
from .design import Design
from .sample import TrainingSample


def correlation(sample: TrainingSample, probabilities: Floats, left: float = 1.0) -> float:
    """Return ρ. The fit has `left` this share of the groups' degrees of freedom."""
    if sample.groups is None:
        return 0.0
    is_class = sample.classes == np.arange(sample.n_classes)[:, None]
    residuals = (is_class - probabilities) * sample.weights
    sizes = np.sqrt(probabilities * (1 - probabilities)) * sample.weights
    (together, alone), (most, least) = (
        (((sample.groups @ x.T) ** 2).sum(), (x**2 / sample.counts).sum())
        for x in (residuals, sizes)
    )
    if most <= least * (1 + 1e-9) or not alone:
        return 0.0
    return float(np.clip((together / alone / left - 1) / (most / least - 1), 0, 1))


def clumping(design: Design) -> Floats:
    """Return each part's design effect at ρ = 1, less 1. All shapes but the first are centred."""
    sample, weights = design.sample, design.sample.weights
    if sample.groups is None:
        return np.zeros(len(design.parts))
    by_group, own = sample.groups.multiply(weights).tocsc(), weights / np.sqrt(sample.counts)
    means = design.by_shape(weights[None])[0] / sample.total
    means[0] = 0
    sums: Any = sparse.csr_array((by_group.shape[0], design.n_shapes))
    alone = np.zeros(design.n_shapes)
    for block, stored, usual in design.sparse_blocks():
        sums += by_group[:, block] @ stored
        alone += _squares(stored.multiply(own[block, None]).tocsr(), own[block], usual - means)
    together = _squares(sums, sample.groups @ weights, usual - means)
    together, alone = (np.add.reduceat(x, design.starts[:-1]) for x in (together, alone))
    return np.asarray(together / np.maximum(alone, 1e-9 * sample.total) - 1).clip(0)


def _squares(stored: sparse.csr_array, weights: Floats, shift: Floats) -> Floats:
    """Return each column's Σ (stored + weight·shift)², without making it dense."""
    cross = stored.T @ weights
    return np.asarray(
        stored.power(2).sum(axis=0) + 2 * shift * cross + shift**2 * (weights @ weights)
    )
