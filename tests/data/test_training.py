import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse

from orangecontrib.credal import (
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    mark_non_mar,
)
from orangecontrib.credal.core.common import arrays
from tests.benchmarks.timing import peak_megabytes
from tests.contract.learners import answers
from tests.tables import changed


@pytest.mark.filterwarnings("ignore:.*ignores the nonMAR marks")
@pytest.mark.parametrize("make", [NCCLearner, LNCCLearner, TANCLearner, ScorecardLearner])
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6))
def test_sparse_tables_give_what_dense_ones_give(make, seed):
    """Negative numbers, gaps, marks, weights, and a column with no zero."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=90)
    X = np.column_stack(
        [
            (y[:, None] - 1 + rng.normal(0, 0.5, (90, 3))).round(1),
            (y + rng.integers(2, size=90)) % 3,
        ]
    )
    X[:, 1:][rng.random((90, 3)) < 0.4] = 0
    X[:, 0] += 9
    X[rng.random(X.shape) < 0.05] = np.nan
    features = [*map(ContinuousVariable, "abc"), DiscreteVariable("d", "pqr")]
    weights = rng.uniform(0.2, 2, 90) if seed % 2 else None
    dense = Table.from_numpy(Domain(features, DiscreteVariable("y", "uvw")), X, y * 1.0, W=weights)
    dense = mark_non_mar(dense, ["b", "d"])
    thin = changed(dense, X=sparse.csr_matrix(X))
    found, expected = make()(thin), make()(dense)
    assert [v.values for v in found.domain] == [v.values for v in expected.domain]
    assert found(thin, 1) == pytest.approx(expected(dense, 1), abs=1e-6)
    assert np.array_equal(found.predict_set(thin).mask, expected.predict_set(dense).mask)


def wide_table(n_rows, n_features):
    X = sparse.random(n_rows, n_features, 0.002, "csr", random_state=0, data_rvs=np.ones)
    features = [DiscreteVariable(f"w{j}", "01") for j in range(n_features)]
    return Table.from_numpy(Domain(features, DiscreteVariable("y", "ab")), X, np.arange(n_rows) % 2)


@pytest.mark.parametrize("learner", [NCCLearner(), LNCCLearner()], ids=["NCC", "LNCC"])
def test_a_sparse_table_is_counted_with_no_dense_copy(learner):
    data = wide_table(20_000, 1000)
    assert peak_megabytes(lambda: learner(data)) < 10  # a byte per cell would be 20


def test_blocks_of_a_sparse_table_are_put_together_in_order(monkeypatch):
    data = wide_table(50, 400)
    model = NCCLearner()(data)
    expected = answers(model, data)
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 3000)
    assert answers(model, data) == expected


def test_a_mark_that_is_set_in_place_counts_at_the_next_call():
    data = mark_non_mar(Table("titanic"), [])
    rows = changed(mark_non_mar(data[:1], test=False), X=np.array([[0, 0, np.nan]]))
    model = NCCLearner()(data)
    assert model.predict_set(rows).determinate.all()
    rows.domain["sex"].attributes["nonMAR"] = "both"
    assert not model.predict_set(rows).determinate.any()
