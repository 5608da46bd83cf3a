"""The target's recipe, and tables whose classes are not the model's."""

import numpy as np
import pytest
from Orange.classification import TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import EqualFreq, Remove, impute
from Orange.preprocess.transformation import Transformation
from Orange.widgets.data.owcreateclass import ValueFromDiscreteSubstring, ValueFromStringSubstring
from Orange.widgets.data.oweditdomain import AsCategorical, Rename

from orangecontrib.credal import (
    CredalWarning,
    IncompatibleDataError,
    NCCLearner,
    evaluate,
    predict_set,
)
from orangecontrib.credal.data.classes import shared_classes, true_classes
from orangecontrib.credal.data.notices import collect
from tests.tables import changed, table

from .editing import IRIS, ZOO, edited, formula, loaded, relabelled, replaced, unlinked

MERGES = [
    {"Iris-versicolor": "other", "Iris-virginica": "other"},
    {"Iris-virginica": "Iris-versicolor"},
]


def with_target(data, variable):
    return data.transform(Domain(data.domain.attributes, variable, data.domain.metas))


def truth(class_var, data):
    """Each row's class by name, found as a prediction finds it."""
    shared = loaded(shared_classes(class_var, data))
    return [None if c < 0 else shared.values[c] for c in true_classes(shared, data)]


def names(data):
    return [None if np.isnan(c) else data.domain.class_var.values[int(c)] for c in data.Y]


def labelled(values, cells):
    return table({"f": ["p", "q"], "y": values}, list(zip("pq" * 9, cells, strict=False)))


@pytest.mark.parametrize("labels", MERGES)
def test_merged_classes_are_merged_in_the_test_table(learner, fit, labels):
    model = fit(train := relabelled(IRIS, "iris", labels))
    expected = predict_set(model, train).holds_true_class(train)
    assert expected.mean() > 0.9
    scores = evaluate(train, [learner], test_data=train).scores()
    for data in (IRIS, unlinked(train)):
        sets = predict_set(model, data)
        assert sets.class_var.values == train.domain.class_var.values
        assert np.array_equal(sets.holds_true_class(data), expected)
        assert evaluate(train, [learner], test_data=data).scores().equals(scores)


def test_single_predictions_follow_renamed_classes_and_refuse_merged_ones():
    renamed = edited(relabelled(IRIS, "iris", {"Iris-setosa": "small"}), "iris", Rename("kind"))
    assert np.array_equal(NCCLearner()(renamed)(IRIS), NCCLearner()(IRIS)(IRIS))
    for labels in MERGES:
        with pytest.raises(IncompatibleDataError, match="merged classes"):
            NCCLearner()(relabelled(IRIS, "iris", labels))(IRIS)


def created_class(data, name, kind, patterns):
    recipe = kind(data.domain[name], patterns)
    return with_target(data, DiscreteVariable("class", ["C1", "C2"], compute_value=recipe))


HOUSING = Table("housing")
COMPUTED = {
    "Create Class": (IRIS, created_class(IRIS, "iris", ValueFromDiscreteSubstring, ["set", ""])),
    "with no match": (
        IRIS,
        created_class(IRIS, "iris", ValueFromDiscreteSubstring, ["set", "vir"]),
    ),
    "from text": (ZOO, created_class(ZOO, "name", ValueFromStringSubstring, ["a", ""])),
    "Discretize": (HOUSING, with_target(HOUSING, EqualFreq(3)(HOUSING, HOUSING.domain.class_var))),
    "Formula": (
        IRIS,
        with_target(IRIS, formula(IRIS, "big", "str(petal_length > sepal_width)", True)),
    ),
}


@pytest.mark.parametrize(("raw", "train"), COMPUTED.values(), ids=COMPUTED)
def test_a_computed_target_is_computed_for_the_test_table(raw, train):
    assert len(set(names(train)) - {None}) > 1
    for class_var in (train.domain.class_var, loaded(train.domain.class_var)):
        for data in (raw, train, unlinked(train)):
            assert truth(class_var, data) == names(train)
        assert set(truth(class_var, labelled(["a"], "a"))) == {None}


def test_a_target_cut_elsewhere_is_not_scored():
    other = with_target(HOUSING, EqualFreq(3)(HOUSING[:99], HOUSING.domain.class_var))
    with collect() as notices:
        assert set(truth(COMPUTED["Discretize"][1].domain.class_var, other)) == {None}
    assert "computed differently" in notices[0]


def test_no_recipe_makes_up_a_true_class():
    gaps = changed(IRIS, Y=np.where(np.arange(150) % 2, IRIS.Y, np.nan))
    imputed = replaced(gaps, "iris", impute.Average()(gaps, "iris"))
    by_formula = with_target(IRIS, formula(IRIS, "small", "str(iris == 'Iris-setosa')", True))
    by_model = replaced(gaps, "iris", impute.Model(TreeLearner())(gaps, "iris"))
    merged = [relabelled(data, "iris", MERGES[0]) for data in (imputed, by_model)]
    for train in (imputed, by_model, *merged, by_formula):
        found = truth(train.domain.class_var, gaps)
        assert (set(found[::2]), found[1::2]) == ({None}, names(train)[1::2])


def test_a_class_that_training_lacks_stays_a_class():
    purged = Remove(class_flags=Remove.RemoveUnusedValues)(IRIS[:100])
    with pytest.warns(CredalWarning, match="50 test rows"):
        assert truth(purged.domain.class_var, IRIS) == names(IRIS)
    merged = relabelled(labelled(["a", "b", "c"], "abc"), "y", {"c": "b"})
    with pytest.warns(CredalWarning, match=r"class of 2 test rows \('d', 'e'\)"):
        assert truth(merged.domain.class_var, labelled(list("acde"), "acde")) == list("abde")


def test_classes_merged_only_in_the_test_table_are_named(fit):
    test = relabelled(IRIS, "iris", MERGES[0])
    with pytest.warns(CredalWarning, match=r"class of 100 test rows \('other'\)"):
        assert not predict_set(fit(IRIS), test).holds_true_class(test)[50:].any()


def test_other_classes_give_sets_and_no_scores(learner, fit):
    train, test = labelled(["no", "yes"], ["no", "yes"] * 9), labelled(["0", "1"], "01")
    with collect() as notices:
        sets = predict_set(fit(train), test, bounds=True)
        assert np.isnan(sets.holds_true_class(test)).all()
    assert (sets.labels(), sets.class_var.values) == ([("no",), ("yes",)], ("no", "yes"))
    assert len(notices) == 1
    assert "classes ('0', '1') are not the model's ('no', 'yes')" in notices[0]
    with collect(), pytest.raises(IncompatibleDataError):
        evaluate(train, [learner], test_data=test)
    mended = relabelled(test, "y", {"0": "no", "1": "yes"})
    assert predict_set(fit(train), mended).holds_true_class(mended).tolist() == [1, 1]


def test_a_numeric_target_is_matched_by_its_numbers(fit):
    model, numeric = fit(labelled(["0", "1"], "01" * 9)), labelled(None, [0, 0])
    retyped = edited(numeric, "y", AsCategorical())
    assert predict_set(model, retyped).holds_true_class(retyped).tolist() == [1, 0]
    with collect() as notices:
        assert predict_set(model, numeric).holds_true_class(numeric).tolist() == [1, 0]
    assert "another type" in notices[0]


def test_a_formula_gives_no_class_to_a_row_of_gaps():
    days = ContinuousVariable("days")
    late = DiscreteVariable("late", ["no", "yes"], compute_value=IsOver(days))
    data = Table.from_numpy(Domain([days]), np.array([[10], [90], [np.nan]]))
    assert data.transform(Domain([], late)).Y.tolist() == [0, 1, 0]
    assert true_classes(late, data).tolist() == [0, 1, -1]


class IsOver(Transformation):
    def transform(self, column):
        return 1.0 * (column > 30)
