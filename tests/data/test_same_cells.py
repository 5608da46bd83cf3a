"""Truth values in any spelling, and codes that were read as numbers."""

from itertools import permutations

import numpy as np
import pytest

from orangecontrib.credal import DecisionLearner, NCCLearner, Utility, check_batch
from orangecontrib.credal.data.notices import collect
from tests.tables import table

#: None is a column of numbers, which is what Orange makes of a frame's bool column.
SPELLINGS = [("False", "True"), ("FALSE", "TRUE"), ("0", "1"), ("0.00", "1.00"), None]


def truths(feature, target):
    rows = [((feature or (0, 1))[k], (target or (0, 1))[k]) for k in (0, 1)]
    return table({"x": feature, "y": target}, rows * 20)


@pytest.mark.parametrize(("trained", "tested"), list(permutations(SPELLINGS, 2)))
def test_truth_values_are_one_category(trained, tested):
    model, data = NCCLearner()(truths(trained, trained or SPELLINGS[0])), truths(tested, tested)
    with collect():
        sets = model.predict_set(data)
        assert sets.determinate.all()
        assert sets.holds_true_class(data).all()
        assert np.array_equal(model(data), data.Y)


def test_a_number_that_two_codes_spell_is_unfamiliar():
    codes = ["250.1", "250.10", "401.90"]
    rows = list(zip(codes, "abb", strict=True)) * 30
    model = DecisionLearner(NCCLearner(), Utility())(table({"code": codes, "y": ["a", "b"]}, rows))
    numbers = table({"code": None}, [(250.10,), (401.9,)])
    commas = table({"code": ["250,10", "401,9"]}, [("250,10",), ("401,9",)])
    for batch in numbers, commas:
        with collect() as said:
            assert model.predict_set(batch).texts().tolist() == ["a or b", "b"]
            assert check_batch(model, batch).unfamiliar.tolist() == [True, False]
        assert "Numbers that fit several categories" in " ".join(said)


def test_a_decided_row_s_text_is_its_class():
    names = ["-ve", "@home", "5 or more", '"q"']
    data = table({"x": names, "y": names}, [(name, name) for name in names] * 9)
    assert NCCLearner()(data).predict_set(data[:4]).texts().tolist() == names
