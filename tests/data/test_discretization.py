import re

import pytest
from Orange.data import ContinuousVariable

from orangecontrib.credal import NCCLearner
from orangecontrib.credal.data.recipes import discretized
from tests.tables import table


@pytest.mark.parametrize(
    "cuts",
    [[1.5e10], [2.5e-10, 1.25e20], [-1.5e10, 0.5, 1e30], [1.0000001e10, 1.0000002e10], [10.0]],
)
def test_a_label_reads_back_as_its_cut(cuts):
    labels = discretized(ContinuousVariable("x"), cuts).values
    ends = [float(text) for label in labels for text in re.findall(r"-?\d[\d.e+-]*", label)]
    assert ends == pytest.approx([cut for cut in cuts for _ in "ab"], rel=1e-8, abs=0)


def test_a_model_shows_a_large_cut_whole():
    data = table({"x": None, "y": ["a", "b"]}, [(1e10, "a"), (2e10, "b")] * 9)
    model = NCCLearner()(data)
    assert model.domain["x"].values == ("< 1.5e+10", "≥ 1.5e+10")
    assert model.predict_set(data).labels()[:2] == [("a",), ("b",)]
