"""The one place where a Table becomes the core's integer codes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from scipy import sparse

from ..core.common.arrays import MAR, NON_MAR, Bools, Floats, Ints, blocks
from ..core.counting.sparse_codes import SparseCodes
from .marks import Mark, mark_of
from .notices import quoted
from .plan.planner import Plan
from .plan.reader import Reader
from .recipes import comparable_domain, lineage

#: Sparse where the table is, and holds every feature or the number that it was cut from.
Codes: TypeAlias = Ints | SparseCodes
#: Up to this many rows, cutting all columns at once beats running each one's recipe.
_FEW_ROWS = 100


class _Sources(NamedTuple):
    """For each feature, the column of X that gives its codes, or -1; and how to cut it."""

    columns: Ints
    n_cuts: Ints
    #: All features' cuts, one after another.
    cuts: Floats


class Encoder:
    """Codes tables the way the training data was coded. `domain` is all categorical."""

    def __init__(self, original: Domain, domain: Domain, marks: Sequence[Mark]) -> None:
        self.original, self.domain = comparable_domain(original), comparable_domain(domain)
        #: The features that the core sees. One with fewer than two values says nothing.
        self.features = [v for v in self.domain.attributes if len(v.values) > 1]
        self.marks = list(marks)
        #: The last domain, by identity: Orange takes domains for equal that are not.
        self._last: tuple[Domain, _Sources] | None = None

    def encode(self, data: Table) -> Codes:
        """Code test rows. A gap is nonMAR if the training table or this table says so."""
        reader = Reader(data, Plan(data.domain, self.original))
        codes = self._codes(reader)
        reader.report(self.domain.attributes)
        non_mar = np.zeros(len(self.features), dtype=bool)
        for j in _may_have_gaps(codes).tolist():
            non_mar[j] = self.marks[j].test or _is_marked_for_test(self.features[j], reader.plan)
        return _with_marks(codes, non_mar)

    def encode_training(self, data: Table) -> Codes:
        """Code the rows that the features were made from."""
        non_mar = np.array([mark.training for mark in self.marks], dtype=bool)
        return _with_marks(self._own_codes(data), non_mar)

    def encode_array(self, X: Floats) -> Ints:
        """Code an array whose columns are those of `domain`, as Orange's models take it."""
        X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)  # type: ignore[attr-defined]
        if X.ndim != 2 or X.shape[1] != len(self.domain.attributes) or (X % 1 > 0).any():
            raise ValueError(
                "An array must hold value indices for the columns of model.domain, which are "
                "discretised. Pass a Table to have it converted."
            )
        return np.asarray(self._own_codes(Table.from_numpy(Domain(self.domain.attributes), X)))

    def _own_codes(self, data: Table) -> Codes:
        return self._codes(Reader(data, Plan(data.domain, data.domain)))

    def _sources(self, reader: Reader) -> _Sources:
        domain, last = reader.table.domain, self._last
        if last is not None and last[0] is domain:
            return last[1]
        columns: list[int] = []
        cuts: list[Sequence[float]] = []
        for feature in self.features:
            index, recipe, own_cuts = reader.ready_index(feature), feature.compute_value, ()
            if index is None and type(recipe) is Discretizer:
                index, own_cuts = reader.ready_index(recipe.variable), recipe.points
            columns.append(-1 if index is None else index)
            cuts.append(own_cuts)
        flat = np.array([cut for own in cuts for cut in own], dtype=float)
        sources = _Sources(
            np.array(columns, dtype=int), np.array(list(map(len, cuts)), dtype=int), flat
        )
        self._last = domain, sources
        return sources

    def _codes(self, reader: Reader) -> Codes:
        """Return the codes with every gap as MAR."""
        X, sources = reader.table.X, self._sources(reader)
        is_ready = sources.columns >= 0
        if is_ready.any() and (sparse.issparse(X) or (len(X) <= _FEW_ROWS and len(sources.cuts))):
            stored = _code_stored(sparse.csr_matrix(X), sources)
            if sparse.issparse(X) and is_ready.all():
                self._check_range(stored.stored.data, stored.stored.indices)
                return stored
            codes = np.asarray(stored)
        else:
            is_ready &= sources.n_cuts == 0
            codes = np.zeros((X.shape[0], len(is_ready)), dtype=np.int32)
            if is_ready.any():
                _code_dense(X, np.maximum(sources.columns, 0), codes)
        for place in np.flatnonzero(~is_ready).tolist():
            codes[:, place] = np.fmax(reader.column(self.features[place]), MAR)
        self._check_range(codes, np.arange(len(is_ready)))
        return codes

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([len(feature.values) for feature in self.features], dtype=np.int32)

    def _check_range(self, codes: Ints, features: Ints) -> None:
        """A code past a feature's values would be read as a value of the next feature."""
        sizes = self._sizes[features]
        if codes.size and (codes.min() < MAR or (codes >= sizes).any()):
            bad = np.unique(
                np.broadcast_to(features, codes.shape)[(codes < MAR) | (codes >= sizes)]
            )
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


def _code_stored(X: sparse.csr_matrix, sources: _Sources) -> SparseCodes:
    """Code the stored cells, and 0 for the others. A column with no cuts holds codes already."""
    X, counts = X[:, np.maximum(sources.columns, 0)], sources.n_cuts
    X.sum_duplicates()
    starts = np.cumsum(counts) - counts

    def intervals(values: Floats, columns: Ints) -> Ints:
        """Return the number of the column's cuts that are ≤ the value, as `np.digitize` does."""
        result = np.where((counts[columns] > 0) & ~np.isnan(values), 0, values)
        cells = np.arange(len(values))
        for k in range(counts.max()):
            cells = cells[counts[columns[cells]] > k]
            cells = cells[values[cells] >= sources.cuts[starts[columns[cells]] + k]]
            result[cells] += 1
        with np.errstate(invalid="ignore"):
            return np.fmax(result, MAR).astype(np.int32)

    usual = intervals(np.zeros(len(counts)), np.arange(len(counts)))
    return SparseCodes(usual, X).recoded(intervals(X.data, X.indices))


def _may_have_gaps(codes: Codes) -> Ints:
    """Return the features whose marks are worth reading; in a long table, simply all."""
    if isinstance(codes, SparseCodes):
        return np.unique(codes.stored.indices[codes.stored.data == MAR])
    n_rows, n_features = codes.shape
    return (
        np.arange(n_features) if n_rows > _FEW_ROWS else np.flatnonzero((codes == MAR).any(axis=0))
    )


def _is_marked_for_test(feature: Variable, plan: Plan) -> bool:
    namesakes = (plan.namesake(step) for step in lineage(feature))
    return next((mark_of(own).test for own in namesakes if own is not None), False)


def _with_marks(codes: Codes, non_mar: Bools) -> Codes:
    """Recode the gaps of the nonMAR features, in place."""
    if isinstance(codes, SparseCodes):
        cells = codes.stored.data
        cells[(cells == MAR) & non_mar[codes.stored.indices]] = NON_MAR
    elif non_mar.any():
        codes[(codes == MAR) & non_mar] = NON_MAR
    return codes
