"""A number that has been through a four-byte float falls on the same side of every cut."""

import numpy as np
import pytest
from Orange.data import Domain
from Orange.preprocess.discretize import Discretizer
from scipy import sparse

from orangecontrib.credal import NCCLearner, ScorecardLearner, TANCLearner
from orangecontrib.credal.data.cuts import farthest_alike
from tests.data.editing import loaded
from tests.tables import changed, table

COLUMNS = {"x": None, "y": ["a", "b"]}


def rows(*numbers):
    return table({"x": None}, [(float(x),) for x in numbers])


def two_values(low, high):
    return table(COLUMNS, [(float(low), "a"), (float(high), "b")] * 30)


@pytest.mark.parametrize("learner", [NCCLearner(), TANCLearner(), ScorecardLearner()])
@pytest.mark.parametrize("stored", [float, np.float32])
def test_a_number_on_the_cut_reaches_it(learner, stored):
    model = loaded(learner(two_values(stored(5.5), stored(5.9))))
    assert model.domain["x"].values == ("< 5.7", "≥ 5.7")
    few = rows(5.7, np.float32(5.7), 5.699999)
    for data in few, few[[0, 1, 2] * 50], changed(few, X=sparse.csr_matrix(few.X)):
        assert model.predict_set(data).texts()[:3].tolist() == ["b", "b", "a"]


@pytest.mark.parametrize(("low", "high"), [(100000001, 100000003), (5.7, 5.70000001)])
def test_numbers_that_training_told_apart_stay_apart(low, high):
    model = loaded(NCCLearner()(two_values(low, high)))
    assert model.predict_set(rows(low, high)).texts().tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("cut", "below", "above"), [(5.7, 5.6999, np.float32(5.7)), (3 + 4e-16, 3, 3.1)]
)
def test_a_cut_that_was_made_upstream(cut, below, above):
    data = two_values(below, 9)
    intervals = Discretizer.create_discretized_var(data.domain["x"], [cut])
    model = NCCLearner()(data.transform(Domain([intervals], data.domain.class_var)))
    assert model.predict_set(rows(below, above)).texts().tolist() == ["a", "b"]


@pytest.mark.parametrize("towards", [-np.inf, np.inf])
def test_the_ends_are_the_last_numbers_with_the_same_four_bytes(towards):
    rng = np.random.default_rng(0)
    numbers = np.append(rng.normal(size=500) * 10.0 ** rng.integers(-20, 20, 500), [1, -2, 0.5])
    ends = farthest_alike(numbers, towards)
    assert (ends.astype("f4") == numbers.astype("f4")).all()
    assert (np.nextafter(ends, towards).astype("f4") != numbers.astype("f4")).all()
    assert farthest_alike(np.array([0, 1e300, 1e-300]), towards).tolist() == [0, 1e300, 1e-300]
