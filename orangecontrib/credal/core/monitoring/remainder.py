"""The other values of a column in which most rows have the same one, such as 0.

Its deciles are all that value, and so say nothing of the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.arrays import Bools, Floats, Ints
from ..common.round_numbers import round_quantiles
from .bins import DECILES, Bins, Matrix, Units, slack_of

#: The usual value has this share of the known cells, and the other values this many cases.
_USUAL, _FEWEST_CASES = 0.4, 20
#: This bounds the work on a wide table. The columns with the most other values are taken.
_MOST_COLUMNS = 200


class Remainder(NamedTuple):
    columns: Ints
    #: Per column, in the user's units: the usual value, and round deciles of the others.
    usual: Floats
    cuts: Floats
    #: The other rows' weights in the ten bins.
    counts: Floats

    @classmethod
    def none(cls) -> "Remainder":
        return cls(np.zeros(0, dtype=int), np.zeros(0), np.zeros((0, 9)), np.zeros((0, 10)))

    @classmethod
    def of(
        cls, X: Matrix, weights: Floats, groups: Ints, bins: Bins, counts: Floats, is_used: Bools
    ) -> "Remainder":
        """`counts` are these rows' in the `bins`."""
        is_flat = (bins.cuts == bins.cuts[:, [4]]).sum(axis=1) > len(DECILES) / 2
        columns = np.flatnonzero(is_flat & is_used & (bins.n_values == 0))
        known = counts[bins.starts[columns, None] + np.arange(len(DECILES) + 1)]
        others = known.sum(axis=1) - known.max(axis=1)
        columns = np.sort(columns[np.argsort(-others, kind="stable")][:_MOST_COLUMNS])
        kept = []
        for j, values in zip(columns, _columns(X, columns, bins.units), strict=True):
            known = np.sort(values[np.isfinite(values)])
            usual = known[len(known) // 2]
            is_other = _is_other(values, usual)
            n_cases = min(len(np.unique(groups[x])) for x in (is_other, values == usual))
            if (known == usual).mean() >= _USUAL and n_cases >= _FEWEST_CASES:
                kept.append((j, usual, _deciles(values[is_other])))
        if not kept:
            return cls.none()
        columns, usual, deciles = map(np.array, zip(*kept, strict=True))
        empty = cls(columns, usual, round_quantiles(deciles), np.zeros(0))
        return empty._replace(counts=empty.tally(X, weights, bins.units)[0])

    def tally(self, X: Matrix, weights: Floats, units: Units) -> tuple[Floats, Floats]:
        """Return, per column, the other rows' weights in the bins, and their own deciles."""
        plain = Units(np.ones(1), np.zeros(1))
        counts, deciles = np.zeros((len(self.columns), 10)), np.full(self.cuts.shape, np.nan)
        for n, values in enumerate(_columns(X, self.columns, units)):
            if (is_other := _is_other(values, self.usual[n])).any():
                bins = Bins(np.zeros(1, dtype=int), self.cuts[[n]], plain, slack_of(self.cuts[[n]]))
                counts[n] = bins.tally(values[is_other, None], weights[is_other])[:-1]
                deciles[n] = _deciles(values[is_other])
        return counts, deciles


def _columns(X: Matrix, columns: Ints, units: Units) -> Iterator[Floats]:
    turned = sparse.csr_array(X[:, columns].T) if isinstance(X, sparse.csr_array) else None
    for n, j in enumerate(columns):
        cells = X[:, j] if turned is None else turned[[n]].toarray()[0]
        yield cells * units.scale[j] + units.shift[j]


def _is_other(values: Floats, usual: float) -> Bools:
    """The usual value may have been through a four-byte float, or a scale and back."""
    return np.asarray(np.isfinite(values) & ~np.isclose(values, usual, rtol=2e-7, atol=1e-12))


def _deciles(values: Floats) -> Floats:
    return np.asarray(np.sort(values)[(len(values) * DECILES).astype(np.intp)])
