"""The one place where a Table becomes the core's integer codes."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from scipy import sparse

from ..core.common.arrays import MAR, Floats, Ints, blocks
from ..core.counting.codes import Codes, SparseCodes, features_with, from_columns, with_non_mar
from .cuts import thresholds
from .marks import Mark, mark_of
from .matching.planner import Plan
from .matching.reader import Reader, mostly_sparse
from .matching.remarks import undeclared_codes
from .recipes import comparable_domain, lineage
from .tables import dense

#: Up to this many rows, cutting all columns at once beats running each one's recipe.
_FEW_ROWS = 100
#: Sparse codes with a larger share of stored cells would save neither memory nor time.
_MOST_STORED = 0.2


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
        reader = Reader.of(data, self.original)
        codes = self._codes(reader)
        reader.report(self.domain.attributes)
        non_mar = np.zeros(len(self.features), dtype=bool)
        for j in _may_have_gaps(codes).tolist():
            non_mar[j] = self.marks[j].test or is_marked_for_test(self.features[j], reader.plan)
        return with_non_mar(codes, non_mar)

    def encode_training(self, data: Table) -> Codes:
        """Code the rows that the features were made from."""
        non_mar = np.array([mark.training for mark in self.marks], dtype=bool)
        return with_non_mar(self._own_codes(data), non_mar)

    def encode_array(self, X: Floats) -> Ints:
        """Code an array whose columns are those of `domain`, as Orange's models take it."""
        X = np.asarray(dense(X), dtype=float)
        if X.ndim != 2 or X.shape[1] != len(self.domain.attributes) or (X % 1 > 0).any():
            raise ValueError(
                "An array must hold value indices for the columns of model.domain, which are "
                "discretised. Pass a Table to have it converted."
            )
        return np.asarray(self._own_codes(Table.from_numpy(Domain(self.domain.attributes), X)))

    def _own_codes(self, data: Table) -> Codes:
        return self._codes(Reader.of(data, data.domain))

    def _sources(self, reader: Reader) -> _Sources:
        domain, last = reader.table.domain, self._last
        if last is not None and last[0] is domain:
            return last[1]
        columns: list[int] = []
        cuts: list[Sequence[float]] = []
        for feature in self.features:
            index, recipe, own_cuts = reader.ready_index(feature), feature.compute_value, []
            if index is None and type(recipe) is Discretizer:
                index, own_cuts = reader.ready_index(recipe.variable), thresholds(recipe)
            columns.append(-1 if index is None else index)
            cuts.append(own_cuts)
        flat = np.array([cut for own in cuts for cut in own], dtype=float)
        sources = _Sources(
            np.array(columns, dtype=int), np.array(list(map(len, cuts)), dtype=int), flat
        )
        self._last = domain, sources
        return sources

    def _codes(self, reader: Reader) -> Codes:
        """Return the codes with every gap as MAR. They are sparse if the table's columns are."""
        X, sources = reader.table.X, self._sources(reader)
        is_ready, n_rows = sources.columns >= 0, X.shape[0]
        if sparse.issparse(X) and len(is_ready) and is_ready.all():
            codes = _code_stored(sparse.csr_array(X), sources)
        elif n_rows > _FEW_ROWS and self.features and (sparse.issparse(X) or self._is_sparse):
            codes = from_columns(partial(self._column, reader), n_rows, len(is_ready))
        else:
            return self._plain_codes(reader, sources)
        self._check_range(codes.stored, codes.features)
        self._check_range(codes.usual, np.arange(len(is_ready)))
        is_thin = len(codes.features) <= _MOST_STORED * n_rows * len(is_ready)
        return codes if is_thin else np.asarray(codes)

    def _plain_codes(self, reader: Reader, sources: _Sources) -> Ints:
        X, is_ready = reader.table.X, sources.columns >= 0
        if is_ready.any() and (sparse.issparse(X) or (len(X) <= _FEW_ROWS and len(sources.cuts))):
            codes = np.asarray(_code_stored(sparse.csr_array(X), sources))
        else:
            is_ready &= sources.n_cuts == 0
            codes = np.zeros((X.shape[0], len(is_ready)), dtype=np.int32)
            if is_ready.any():
                _code_dense(X, np.maximum(sources.columns, 0), codes)
        for place in np.flatnonzero(~is_ready).tolist():
            codes[:, place] = self._column(reader, place)
        self._check_range(codes, np.arange(len(is_ready)))
        return codes

    def _column(self, reader: Reader, place: int) -> Ints:
        return np.fmax(reader.column(self.features[place]), MAR).astype(np.int32)

    @cached_property
    def _is_sparse(self) -> bool:
        """Whether recipes make the features sparse, as a bag of words does."""
        return mostly_sparse(self.features)

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([len(feature.values) for feature in self.features], dtype=np.int32)

    def _check_range(self, codes: Ints, features: Ints) -> None:
        """A code past a feature's values would be read as a value of the next feature."""
        sizes = self._sizes[features]
        if codes.size and (codes.min() < MAR or (codes >= sizes).any()):
            bad = np.broadcast_to(features, codes.shape)[(codes < MAR) | (codes >= sizes)]
            raise undeclared_codes(self.features[j].name for j in np.unique(bad))


def _code_dense(X: Floats, ready: Ints, codes: Ints) -> None:
    # Whole rows at a time: reading a column of X at a time is several times slower.
    is_whole = np.array_equal(ready, np.arange(X.shape[1]))
    for block in blocks(*codes.shape):
        with np.errstate(invalid="ignore"):
            codes[block] = np.fmax(X[block] if is_whole else X[block].take(ready, 1), MAR)


def _code_stored(X: sparse.csr_array, sources: _Sources) -> SparseCodes:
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
    X.data = intervals(X.data, X.indices)
    return SparseCodes.of(usual, X)


def _may_have_gaps(codes: Codes) -> Ints:
    """Return the features whose marks are worth reading; in a long table, simply all."""
    if len(codes) > _FEW_ROWS and not isinstance(codes, SparseCodes):
        return np.arange(codes.shape[1])
    return np.flatnonzero(features_with(codes, MAR))


def is_marked_for_test(feature: Variable, plan: Plan) -> bool:
    namesakes = (plan.namesake(step) for step in lineage(feature))
    return next((mark_of(own).test for own in namesakes if own is not None), False)
