"""The one place where a Table becomes the core's integer codes."""

from collections.abc import Sequence

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from scipy import sparse

from ..core.common.arrays import MAR, NON_MAR, Floats, Ints, blocks
from .marks import Mark, mark_of
from .notices import quoted
from .plan.planner import Plan
from .plan.reader import Reader
from .recipes import comparable_domain, lineage

#: Up to this many rows, cutting all columns at once beats running each one's recipe.
_FEW_ROWS = 100


class Encoder:
    """Codes tables the way the training data was coded. `domain` is all categorical."""

    def __init__(self, original: Domain, domain: Domain, marks: Sequence[Mark]) -> None:
        self.original, self.domain = comparable_domain(original), comparable_domain(domain)
        #: The features that the core sees. One with fewer than two values says nothing.
        self.features = [v for v in self.domain.attributes if len(v.values) > 1]
        self.marks = list(marks)

    def encode(self, data: Table) -> Ints:
        """Code test rows. A gap is nonMAR if the training table or this table says so."""
        reader = Reader(data, Plan(data.domain, self.original))
        codes = self._codes(reader)
        reader.report(self.domain.attributes)
        non_mar = [
            mark.test or _is_marked_for_test(feature, reader.plan)
            for feature, mark in zip(self.features, self.marks, strict=True)
        ]
        return mark_gaps(codes, non_mar)

    def encode_training(self, data: Table) -> Ints:
        """Code the rows that the features were made from."""
        return mark_gaps(self._own_codes(data), [mark.training for mark in self.marks])

    def encode_array(self, X: Floats) -> Ints:
        """Code an array whose columns are those of `domain`, as Orange's models take it."""
        X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)  # type: ignore[attr-defined]
        if X.ndim != 2 or X.shape[1] != len(self.domain.attributes) or (X % 1 > 0).any():
            raise ValueError(
                "An array must hold value indices for the columns of model.domain, which are "
                "discretised. Pass a Table to have it converted."
            )
        return self._own_codes(Table.from_numpy(Domain(self.domain.attributes), X))

    def _own_codes(self, data: Table) -> Ints:
        return self._codes(Reader(data, Plan(data.domain, data.domain)))

    def _codes(self, reader: Reader) -> Ints:
        """Return the codes with every gap as MAR."""
        X = reader.table.X
        # For each feature, the column of X that gives its codes as it is, or after cutting.
        indices = [reader.ready_index(feature) for feature in self.features]
        cuts: dict[int, Sequence[float]] = {}
        if sparse.issparse(X) or len(X) <= _FEW_ROWS:
            for place, feature in enumerate(self.features):
                if indices[place] is None and type(recipe := feature.compute_value) is Discretizer:
                    indices[place], cuts[place] = reader.ready_index(recipe.variable), recipe.points
        codes = np.zeros((X.shape[0], len(indices)), dtype=np.int32)
        if any(index is not None for index in indices):
            ready = np.array([index or 0 for index in indices])
            if cuts or sparse.issparse(X):
                _code_stored(sparse.csr_matrix(X)[:, ready], cuts, codes)
            else:
                _code_dense(X, ready, codes)
        for place, (feature, index) in enumerate(zip(self.features, indices, strict=True)):
            if index is None:
                codes[:, place] = np.fmax(reader.column(feature), MAR)
        self._check_range(codes, np.array([len(v.values) for v in self.features], dtype=np.int32))
        return codes

    def _check_range(self, codes: Ints, sizes: Ints) -> None:
        """A code past a feature's values would be read as a value of the next feature."""
        if codes.size and (codes.min() < MAR or (codes >= sizes).any()):
            bad = np.flatnonzero(((codes < MAR) | (codes >= sizes)).any(axis=0))
            raise ValueError(
                f"Some cells of {quoted(self.features[j].name for j in bad)} are not among the "
                "column's declared values. Categories must be coded 0, 1, 2 and so on."
            )


def _code_dense(X: Floats, ready: Ints, codes: Ints) -> None:
    # Whole rows at a time: reading a column of X at a time is several times slower.
    is_whole = np.array_equal(ready, np.arange(X.shape[1]))
    for block in blocks(*codes.shape):
        with np.errstate(invalid="ignore"):
            codes[block] = np.fmax(X[block] if is_whole else X[block].take(ready, 1), MAR)


def _code_stored(X: sparse.csr_matrix, cuts: dict[int, Sequence[float]], codes: Ints) -> None:
    """Give every cell the code of 0, then code the stored ones. An uncut column holds codes."""
    X.sum_duplicates()
    stored, n_columns = X.tocoo(), X.shape[1]
    counts = np.array([len(cuts.get(column, ())) for column in range(n_columns)])
    points = np.array([point for own in cuts.values() for point in own])
    starts = np.cumsum(counts) - counts

    def intervals(values: Floats, columns: Ints) -> Floats:
        """Return the number of the column's cuts that are ≤ the value, as `np.digitize` does."""
        result = np.where((counts[columns] > 0) & ~np.isnan(values), 0, values)
        cells = np.arange(len(values))
        for k in range(counts.max()):
            cells = cells[counts[columns[cells]] > k]
            cells = cells[values[cells] >= points[starts[columns[cells]] + k]]
            result[cells] += 1
        return result

    codes[:] = intervals(np.zeros(n_columns), np.arange(n_columns))
    with np.errstate(invalid="ignore"):
        codes[stored.row, stored.col] = np.fmax(intervals(stored.data, stored.col), MAR)


def _is_marked_for_test(feature: Variable, plan: Plan) -> bool:
    namesakes = (plan.namesake(step) for step in lineage(feature))
    return next((mark_of(own).test for own in namesakes if own is not None), False)


def mark_gaps(codes: Ints, non_mar: Sequence[bool]) -> Ints:
    """Recode the gaps of the nonMAR features, in place."""
    if any(non_mar):
        codes[(codes == MAR) & np.array(non_mar)] = NON_MAR
    return codes
