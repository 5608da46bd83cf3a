from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse

from orangecontrib.credal import (
    CredalWarning,
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    mark_non_mar,
    predict_set,
)
from orangecontrib.credal.core.common import arrays
from orangecontrib.credal.core.counting.codes import SparseCodes
from orangecontrib.credal.core.counting.slots import Slots
from orangecontrib.credal.data import encoding
from tests.contract.learners import answers
from tests.measuring import peak_megabytes
from tests.synthetic import word_counts
from tests.tables import changed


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
    with patch.object(encoding, "_MOST_STORED", 1):  # or so full a table would be written out
        found = make()(thin)
        probabilities, sets = found(thin, 1), found.predict_set(thin)
    expected = make()(dense)
    assert [v.values for v in found.domain] == [v.values for v in expected.domain]
    assert probabilities == pytest.approx(expected(dense, 1), abs=1e-6)
    assert np.array_equal(sets.mask, expected.predict_set(dense).mask)


WIDE_LEARNERS = [NCCLearner(), LNCCLearner(), TANLearner(), TANCLearner(), ScorecardLearner()]


@pytest.fixture
def written_out(monkeypatch):
    """The number of cells in each block of sparse codes that was made plain."""
    sizes, plain = [], SparseCodes.__array__

    def counted(codes, *arguments, **options):
        sizes.append(np.prod(codes.shape))
        return plain(codes)

    monkeypatch.setattr(SparseCodes, "__array__", counted)
    return sizes


@pytest.mark.parametrize("learner", WIDE_LEARNERS, ids=lambda learner: learner.name)
def test_a_sparse_table_is_never_written_out_whole(learner, written_out, monkeypatch):
    data = word_counts(4000, 200, per_row=8)
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 20_000)
    model = learner(data)
    predict_set(model, data[:1000], bounds=True, reasons=learner.name == "NCC")
    assert max(written_out, default=0) <= 2 * 20_000


@pytest.mark.parametrize("make", [NCCLearner, ScorecardLearner])
def test_look_ups_settle_nearly_all_sparse_rows(make, written_out):
    data = word_counts(3000, 600, n_classes=3)
    sets = predict_set(make()(data[:2000]), data[2000:], bounds=True)
    assert 0.1 < sets.determinate.mean() < 0.9
    assert sum(written_out) <= 20 * 600


@pytest.mark.parametrize("learner", [NCCLearner(), TANCLearner(structure={"w1": "w0"})], ids=str)
def test_fitting_a_sparse_table_takes_less_than_a_byte_per_cell(learner):
    data = word_counts(20_000, 1000, per_row=2)
    assert peak_megabytes(lambda: learner(data)) < 10


def test_a_sparse_table_that_lacks_a_column_stays_sparse(written_out):
    data = word_counts(300, 200, per_row=8)
    model, fewer = (
        NCCLearner()(data),
        Table.from_numpy(Domain(data.domain.attributes[1:]), data.X[:, 1:]),
    )
    with pytest.warns(CredalWarning, match="Missing columns"):
        found, expected = model(fewer, 1), model(fewer.to_dense(), 1)
    assert found == pytest.approx(expected)
    assert sparse.issparse(fewer.X)
    assert not written_out


def test_blocks_of_a_sparse_table_are_put_together_in_order(monkeypatch):
    data = word_counts(50, 400, per_row=4)
    model = NCCLearner()(data)
    expected = answers(model, data)
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 300)
    assert answers(model, data) == expected


@pytest.mark.parametrize("learner", [NCCLearner(), TANCLearner(structure={"w1": "w0"})], ids=str)
def test_a_sparse_fit_reports_progress_while_it_counts(learner, monkeypatch):
    data, rows_between, real = word_counts(4000, 200, per_row=8), [0], Slots.moves

    def counted(slots, codes):
        rows_between[-1] += len(codes)
        return real(slots, codes)

    monkeypatch.setattr(Slots, "moves", counted)
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 5000)
    learner(data, lambda _: rows_between.append(0))
    assert sum(rows_between) == len(data)
    assert max(rows_between) <= len(data) / 10
