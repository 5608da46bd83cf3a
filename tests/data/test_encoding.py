"""From cells to codes, however the table is stored."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess.discretize import Discretizer
from scipy import sparse

from orangecontrib.credal import NCCLearner, mark_non_mar
from orangecontrib.credal.data.encoding import Encoder
from orangecontrib.credal.data.marks import Mark
from tests.measuring import peak_megabytes
from tests.tables import changed

CELLS = st.sampled_from([0, 0, 0, -np.inf, -2, -1, 0.5, 1, 3, np.inf, np.nan])
CUTS = st.lists(st.sampled_from([-1.0, 0.0, 1.0, 2.0]), min_size=1, unique=True).map(sorted)


def cutting(cuts, others=()):
    raw = [ContinuousVariable(f"x{j}") for j in range(len(cuts))]
    features = [*map(Discretizer.create_discretized_var, raw, cuts), *others]
    original = Domain([*raw, *others])
    return Encoder(original, Domain(features), [Mark()] * len(features))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_matrix])
@given(st.tuples(CUTS, CUTS), st.lists(st.tuples(CELLS, CELLS, st.sampled_from([0, 1, np.nan]))))
def test_a_code_counts_the_cuts_at_or_below_the_cell(layout, cuts, rows):
    encoder = cutting(cuts, [DiscreteVariable("kept", "ab"), DiscreteVariable("turned", "ab")])
    domain = Domain([*encoder.original.attributes[:3], DiscreteVariable("turned", "ba")])
    X = np.array([(*row, row[2]) for row in rows]).reshape(-1, 4)
    expected = [
        [
            -1 if np.isnan(x) else sum(cut <= x for cut in own)
            for x, own in zip(row, cuts, strict=False)
        ]
        + ([-1, -1] if np.isnan(row[2]) else [row[2], 1 - row[2]])
        for row in rows
    ]
    data = changed(Table.from_domain(domain, len(X)), X=layout(X))
    assert np.asarray(encoder.encode(data)).tolist() == expected
    many = data[np.tile(np.arange(len(X)), 101)]  # long dense tables take another path
    assert np.asarray(encoder.encode(many)).tolist() == expected * 101


def test_a_sparse_table_is_coded_without_a_dense_copy():
    encoder = cutting([[0.5]] * 500)
    X = sparse.random(4000, 500, density=0.01, format="csr", random_state=0)
    data = Table.from_numpy(encoder.original, X)
    assert np.array_equal(encoder.encode(data), X.toarray() >= 0.5)
    assert 1e6 * peak_megabytes(lambda: encoder.encode(data)) < np.prod(X.shape)


def test_a_mark_that_is_set_in_place_counts_at_the_next_call():
    data = mark_non_mar(Table("titanic"), [])
    rows = changed(mark_non_mar(data[:1], test=False), X=np.array([[0, 0, np.nan]]))
    model = NCCLearner()(data)
    assert model.predict_set(rows).determinate.all()
    rows.domain["sex"].attributes["nonMAR"] = "both"
    assert not model.predict_set(rows).determinate.any()
