"""The curvature of the penalised likelihood, taken class by class, and its inverse.

Class c has  H = Zᵀ·diag(h)·Z + diag(1 / prior variances),  with  h = w·p·(1 - p)·K / (K - 1).
The variance of a difference between two classes is then the sum of their own. That is exact with
two classes, or with equal probabilities, and otherwise an approximation.
"""

from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ..common.arrays import Floats, Ints


class FullCurvature(NamedTuple):
    #: Classes × shapes × shapes. One entry may stand for all the classes.
    matrices: Floats

    @property
    def diagonal(self) -> Floats:
        return np.diagonal(self.matrices, axis1=1, axis2=2)

    def inverse(self, precisions: Floats) -> "FullCurvature":
        """Return the covariances of the coefficients under this prior."""
        inverses = np.empty_like(self.matrices)
        for inverse, matrix in zip(inverses, self.matrices, strict=True):
            # With very heavy rows, rounding could otherwise outweigh the prior.
            factor, _ = lapack.dpotrf(matrix + np.diag(precisions + 1e-12 * matrix.diagonal()))
            upper, _ = lapack.dpotri(factor, overwrite_c=True)
            inverse[:] = upper + upper.T
            np.fill_diagonal(inverse, upper.diagonal())
        return FullCurvature(inverses)

    def inverse_by_line(self, precisions: Floats, starts: Ints) -> "FullCurvature":
        """The same with the lines, whose shapes begin at `starts`, taken as independent."""
        inverses = np.zeros_like(self.matrices)
        for start, stop in pairwise(starts[1:].tolist()):
            own = np.r_[0, start:stop]  # the intercept stays free
            block = FullCurvature(self.matrices[:, own[:, None], own]).inverse(precisions[own])
            inverses[:, start:stop, start:stop] = block.matrices[:, 1:, 1:]
        return FullCurvature(inverses)

    def widened(self, factors: Floats) -> "FullCurvature":
        """Return covariances whose variances are these multiples, with the same correlations."""
        return FullCurvature(self.matrices * np.sqrt(np.outer(factors, factors)))

    def times(self, vectors: Floats) -> Floats:
        return np.asarray(self.matrices @ vectors[:, :, None])[:, :, 0]

    def variances(self, shapes: Any, own: slice, shares: Floats) -> Floats:
        """Return the variance of each slot's points about their mean under each class's `shares`.

        `shapes` is slots × the coefficients `own`. `shares` and the result are slots × classes.
        """
        shapes = shapes.toarray() if sparse.issparse(shapes) else shapes
        centred = shapes - (shares.T @ shapes)[:, None]
        return np.asarray(((centred @ self.matrices[:, own, own]) * centred).sum(axis=2).T)


class DiagonalCurvature(NamedTuple):
    """The same for very many shapes, which are taken as uncorrelated."""

    diagonal: Floats

    def inverse(self, precisions: Floats) -> "DiagonalCurvature":
        return DiagonalCurvature(1 / (np.maximum(self.diagonal, 0) + precisions))

    def inverse_by_line(self, precisions: Floats, starts: Ints) -> "DiagonalCurvature":
        return self.inverse(precisions)

    def widened(self, factors: Floats) -> "DiagonalCurvature":
        return DiagonalCurvature(self.diagonal * factors)

    def times(self, vectors: Floats) -> Floats:
        return self.diagonal * vectors

    def variances(self, shapes: Any, own: slice, shares: Floats) -> Floats:
        each, means = self.diagonal[:, own].T, shapes.T @ shares
        about_zero = (shapes * shapes) @ each
        centring = (means**2 * each).sum(axis=0) - 2 * shapes @ (means * each)
        return np.asarray(np.maximum(about_zero + centring, 0))


Curvature: TypeAlias = FullCurvature | DiagonalCurvature
