"""The one place where a Table becomes the core's integer codes."""

from collections.abc import Sequence

import numpy as np
from Orange.data import Domain, Table, Variable
from scipy import sparse

from ..core.common.arrays import MAR, NON_MAR, Floats, Ints, blocks
from .columns import Columns
from .marks import Mark, mark_of
from .notices import quoted
from .recipes import comparable_domain, lineage


class Encoder:
    """Codes tables the way the training data was coded. `domain` is all categorical."""

    def __init__(self, original: Domain, domain: Domain, marks: Sequence[Mark]) -> None:
        self.original, self.domain = comparable_domain(original), comparable_domain(domain)
        #: The features that the core sees. One with fewer than two values says nothing.
        self.features = [v for v in self.domain.attributes if len(v.values) > 1]
        self.marks = list(marks)

    def encode(self, data: Table) -> Ints:
        """Code test rows. A gap is nonMAR if the training table or this table says so."""
        columns = Columns(data, self.original)
        codes = self.codes(columns)
        columns.report()
        non_mar = [
            mark.test or _is_marked_for_test(feature, columns)
            for feature, mark in zip(self.features, self.marks, strict=True)
        ]
        return mark_gaps(codes, non_mar)

    def encode_training(self, data: Table) -> Ints:
        """Code the rows that the features were made from."""
        return mark_gaps(self.codes(Columns(data)), [mark.training for mark in self.marks])

    def encode_array(self, X: Floats) -> Ints:
        """Code an array whose columns are those of `domain`, as Orange's models take it."""
        X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)  # type: ignore[attr-defined]
        if X.ndim != 2 or X.shape[1] != len(self.domain.attributes) or (X % 1 > 0).any():
            raise ValueError(
                "An array must hold value indices for the columns of model.domain, which are "
                "discretised. Pass a Table to have it converted."
            )
        return self.codes(Columns(Table.from_numpy(Domain(self.domain.attributes), X)))

    def codes(self, columns: Columns) -> Ints:
        """Return the codes with every gap as MAR."""
        X, n_features = columns.table.X, len(self.features)
        codes = np.zeros((len(columns.table), n_features), dtype=np.int32)
        indices = [columns.ready_index(feature) for feature in self.features]
        sizes = np.array([len(feature.values) for feature in self.features], dtype=np.int32)
        if any(index is not None for index in indices):
            # Whole rows at a time: reading a column of X at a time is several times slower.
            ready = np.array([index or 0 for index in indices])
            is_whole = np.array_equal(ready, np.arange(X.shape[1]))
            for block in blocks(len(codes), n_features):
                with np.errstate(invalid="ignore"):
                    codes[block] = np.fmax(X[block] if is_whole else X[block].take(ready, 1), MAR)
        for place, (feature, index) in enumerate(zip(self.features, indices, strict=True)):
            if index is None:
                codes[:, place] = np.fmax(columns.get(feature), MAR)
        self._check_range(codes, sizes)
        return codes

    def _check_range(self, codes: Ints, sizes: Ints) -> None:
        """A code past a feature's values would be read as a value of the next feature."""
        if codes.size and (codes.min() < MAR or (codes >= sizes).any()):
            bad = np.flatnonzero(((codes < MAR) | (codes >= sizes)).any(axis=0))
            raise ValueError(
                f"Some cells of {quoted(self.features[j].name for j in bad)} are not among the "
                "column's declared values. Categories must be coded 0, 1, 2 and so on."
            )


def _is_marked_for_test(feature: Variable, columns: Columns) -> bool:
    namesakes = (columns.namesake(step) for step in lineage(feature))
    return next((mark_of(own).test for own in namesakes if own is not None), False)


def mark_gaps(codes: Ints, non_mar: Sequence[bool]) -> Ints:
    """Recode the gaps of the nonMAR features, in place."""
    if any(non_mar):
        codes[(codes == MAR) & np.array(non_mar)] = NON_MAR
    return codes
