"""Where a Table becomes an additive model's cells: numbers as they are, categories as codes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Domain, Table, Variable
from scipy import sparse

from ..core.additive.layout import Cells
from ..core.additive.options import Doubt
from ..core.common.arrays import Bools, Floats, Ints, blocks, features_with_gaps
from .encoding import is_marked_for_test
from .marks import Mark
from .matching.planner import plan_for
from .matching.reader import Reader, mostly_sparse
from .matching.remarks import undeclared_codes
from .matching.steps import Opaque, Read


def value_counts(features: Sequence[Variable]) -> Ints:
    """Return each category's number of values, and 0 for a number."""
    return np.array([len(v.values) if v.is_discrete else 0 for v in features], dtype=int)


class NewCells(NamedTuple):
    #: A number such as >20 stands at its limit.
    cells: Cells
    #: Per feature: it has a gap, and the training table or this table marks those nonMAR.
    marked: Bools
    #: As in `Rows`.
    sides: dict[int, Ints]


def read_new_cells(
    data: Table, original: Domain, features: Sequence[Variable], marks: Sequence[Mark]
) -> NewCells:
    """Read test rows by name."""
    reader = Reader.of(data, original)
    cells, ends_by_gap = read_with_limits(reader, features)
    reader.report(features)
    check_codes(cells, features)
    marked, sides = np.zeros(len(features), dtype=bool), {}
    for j, ends in ends_by_gap.items():
        marked[j] = marks[j].test or is_marked_for_test(features[j], reader.plan)
        if ends is not None:
            sides[j] = np.select(list(np.isinf(ends)), [Doubt.BELOW, Doubt.ABOVE]).astype(np.int8)
    return NewCells(cells, marked, sides)


def read_with_limits(
    reader: Reader, features: Sequence[Variable]
) -> tuple[Cells, dict[int, Floats | None]]:
    """Return the cells, with each number such as >20 at its limit.

    Also return, for each feature that has such a cell or a blank, what `Reader.one_sided` gives.
    """
    cells = read_cells(reader, features)
    with_gaps = np.flatnonzero(features_with_gaps(cells)).tolist()
    ends_by_gap = {j: reader.one_sided(features[j]) for j in with_gaps}
    for j, ends in ends_by_gap.items():
        if ends is not None:  # a column that was converted is a copy
            rows = np.flatnonzero(~np.isnan(ends[0]))
            cells[rows, j] = limits_of(ends)[rows]
    return cells, ends_by_gap


def limits_of(ends: Floats) -> Floats:
    """Return the finite end of each one-sided cell, and NaN for the other cells."""
    return np.where(np.isinf(ends[0]), ends[1], ends[0])


def columns_used(inputs: Sequence[Variable], original: Domain) -> list[Variable]:
    """Return the training table's features that a model's own, its `inputs`, are made from."""
    sources = plan_for(original, original).leaves(inputs)
    if any(isinstance(source, Opaque) for source in sources):
        return list(original.attributes)
    names = {source.own.name for source in sources if isinstance(source, Read)}
    return [feature for feature in original.attributes if feature.name in names]


def as_matrix(X: Any) -> Cells:
    return sparse.csr_array(X) if sparse.issparse(X) else X


def read_cells(reader: Reader, features: Sequence[Variable]) -> Cells:
    """The cells are sparse if the table's columns are. They may be the table's own array."""
    X, columns = reader.table.X, [reader.ready_index(feature) for feature in features]
    if None not in columns:
        X = as_matrix(X)
        return X if columns == list(range(X.shape[1])) else X[:, columns]
    if sparse.issparse(X) or mostly_sparse(features):
        turned = [sparse.csr_array(reader.column(feature)[None]) for feature in features]
        return sparse.csr_array(sparse.vstack(turned).T)
    return reader.matrix(features)


def check_codes(cells: Cells, features: Sequence[Variable]) -> None:
    """A code past a category's values would be read as a value of the next feature."""
    is_category = np.array([feature.is_discrete for feature in features], dtype=bool)
    categories, is_bad = np.flatnonzero(is_category), np.zeros(len(features), dtype=bool)
    sizes = value_counts(features)
    if sparse.issparse(cells):
        stored = sparse.csr_array(cells)
        is_bad[stored.indices[_is_undeclared(stored.data, sizes[stored.indices])]] = True
    elif len(categories):
        for block in blocks(len(cells), len(categories)):
            own = _is_undeclared(cells[block][:, categories], sizes[categories])
            is_bad[categories] |= own.any(axis=0)
    if len(bad := np.flatnonzero(is_bad & is_category)):
        raise undeclared_codes(features[j].name for j in bad)


def _is_undeclared(codes: np.ndarray, sizes: Ints) -> np.ndarray:
    return np.asarray((codes < 0) | (codes >= sizes) | (codes > np.floor(codes)))
