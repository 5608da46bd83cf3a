import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import EntropyMDL

from orangecontrib.credal import NCCLearner
from orangecontrib.credal.core.discretization.mdl import mdl_cuts
from tests.measuring import peak_megabytes
from tests.shared import needs_shared, uci


def oranges_cuts(column, classes, weights=None):
    known = ~np.isnan(column)
    domain = Domain([ContinuousVariable("x")], DiscreteVariable("y", list(map(str, range(30)))))
    weights = None if weights is None else weights[known]
    data = Table.from_numpy(domain, column[known, None], classes[known] * 1.0, W=weights)
    counts = EntropyMDL()(data, 0).compute_value.points
    return pytest.approx(list(counts), abs=1e-6)


@given(st.integers(0, 10**6), st.booleans())
def test_the_cuts_are_oranges(seed, is_weighted):
    rng = np.random.default_rng(seed)
    classes = rng.integers(rng.integers(2, 7), size=rng.integers(8, 300))
    column = (classes + rng.normal(0, rng.uniform(0.1, 1), len(classes))).round(rng.integers(3))
    column[3:][rng.random(len(column) - 3) < 0.1] = np.nan
    weights = rng.uniform(0.1, 3, len(column)) if is_weighted else None
    assert mdl_cuts(column, classes, weights) == oranges_cuts(column, classes, weights)


@needs_shared
@pytest.mark.filterwarnings("ignore:The file is not UTF-8")
@pytest.mark.parametrize("name", ["autos", "glass", "pasture", "squash.stored", "vehicle", "vowel"])
def test_the_cuts_of_real_columns_are_oranges(name):
    data = uci(name)
    for rows in (data, data[::2], data[1::3]):
        for variable in filter(lambda v: v.is_continuous, data.domain.attributes):
            column, classes = rows.get_column(variable), rows.Y.astype(int)
            assert mdl_cuts(column, classes, None) == oranges_cuts(column, classes)


def test_a_column_reports_progress_between_its_intervals():
    shares, classes = [], np.arange(4000) // 100
    assert len(mdl_cuts(np.arange(4000.0), classes, None, shares.append)) == 39
    assert shares == sorted(shares)
    assert len(set(shares)) == 40


def test_the_memory_for_cutting_a_column_does_not_grow_with_the_classes():
    def peak(n_classes):
        rng = np.random.default_rng(0)
        y = rng.integers(n_classes, size=10_000)
        classes = DiscreteVariable("y", list(map(str, range(n_classes))))
        X = (y + rng.normal(0, 2, len(y)))[:, None]
        data = Table.from_numpy(Domain([ContinuousVariable("x")], classes), X, y * 1.0)
        return peak_megabytes(lambda: NCCLearner()(data))

    assert peak(200) < 2 * peak(5)
