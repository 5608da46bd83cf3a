"""A lab value such as >20 is a gap that is known to lie on one side."""

import numpy as np
import pytest
from numpy import inf, nan
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess.discretize import Discretizer

from orangecontrib.credal.data.matching.planner import Plan
from orangecontrib.credal.data.matching.reader import Reader

BILI = ContinuousVariable("bili")


def as_text(cells):
    return Table.from_list(Domain([], None, [StringVariable("bili")]), [[cell] for cell in cells])


def as_category(cells):
    column = DiscreteVariable("bili", sorted(set(cells) - {""}))
    return Table.from_list(Domain([column]), [[cell or None] for cell in cells])


def reader_of(batch):
    return Reader(batch, Plan(batch.domain, Domain([BILI])))


@pytest.mark.parametrize("stored", [as_text, as_category])
def test_the_ends_are_inclusive(stored):
    reader = reader_of(stored([">20", "< 0.5", ">=20", "≤0,3", " ＜−1", "4", ""]))
    np.testing.assert_array_equal(reader.column(BILI), [nan] * 5 + [4, nan])
    low = [20 + 2**-19, -inf, 20, -inf, -inf, nan, nan]
    high = [inf, 0.5 - 2**-25, inf, 0.3, -1 - 2**-23, nan, nan]
    np.testing.assert_array_equal(reader.one_sided(BILI), [low, high])
    assert reader.remarks.notices() == []


@pytest.mark.parametrize("stored", [as_text, as_category])
def test_a_column_of_nothing_else_matches(stored):
    reader = reader_of(stored([">20", "<1"]))
    reader.check_overlap()
    assert reader.plan.step(BILI).found


@pytest.mark.parametrize("text", [">1,960", ">", "<>5", ">high", "> 5 mg", "5>", ">10³"])
def test_what_is_no_clear_limit_is_unread(text):
    reader = reader_of(as_text([text, "4"]))
    assert reader.one_sided(BILI) is None
    assert np.isnan(reader.column(BILI)[0])
    assert f"'{text}' in 'bili'" in reader.remarks.notices()[0]


def test_saved_intervals_are_no_lab_values():
    cut = Discretizer.create_discretized_var(BILI, [5.7])
    np.testing.assert_array_equal(reader_of(as_category(cut.values[::-1])).column(cut), [1, 0])
    assert reader_of(as_text([">20"])).one_sided(cut) is None
