import pickle

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Discretize, EntropyMDL, Impute, ProjectPCA
from scipy import sparse

from orangecontrib.credal import (
    CredalWarning,
    Mark,
    NCCLearner,
    TANCLearner,
    assumption_cost,
    evaluate,
    gap_map,
    gap_summary,
    gaps_by_class,
    mark_non_mar,
    non_mar_marks,
    pick_values,
    remove_values,
)
from tests.tables import changed, save

HEART, TITANIC = Table("heart_disease"), Table("titanic")
MARKED = mark_non_mar(mark_non_mar(HEART, ["thal"]), "major vessels colored", test=False)
MARKS = {"thal": Mark(True, True), "major vessels colored": Mark(True, False)}


def test_marking_makes_a_new_table():
    assert non_mar_marks(MARKED) == MARKS
    assert non_mar_marks(HEART) == {}
    assert not np.shares_memory(MARKED.X, HEART.X)
    assert non_mar_marks(mark_non_mar(MARKED, training=False, test=False)) == {}
    with pytest.raises(ValueError, match="Not a feature of this table: 'Thal'"):
        mark_non_mar(HEART, ["Thal"])


@pytest.mark.parametrize("extension", ["tab", "pkl", "csv", "xlsx", "arff"])
def test_marks_survive_a_saved_file(extension, tmp_path):
    path = save(MARKED, tmp_path / f"marked.{extension}")
    assert non_mar_marks(Table(path)) == MARKS


def test_marks_survive_selection_and_discretisation_and_can_be_cleared_after():
    cut = Discretize()(MARKED[10:].transform(Domain(MARKED.domain.attributes[5:])))
    assert non_mar_marks(cut) == MARKS
    assert non_mar_marks(mark_non_mar(cut, training=False, test=False)) == {}


@pytest.mark.parametrize("after", [lambda data: data, Impute()])
def test_marked_mdl_columns_can_still_be_compared(after):
    cut = after(Discretize(EntropyMDL())(Table("iris")))
    marked = mark_non_mar(cut)
    np.testing.assert_array_equal(cut.transform(marked.domain).X, cut.X)
    np.testing.assert_array_equal(marked.transform(cut.domain).X, cut.X)
    assert b"orangecontrib" not in pickle.dumps(marked)


def test_an_unknown_mark_is_refused():
    data = mark_non_mar(HEART, "thal")
    data.domain["thal"].attributes["nonMAR"] = "sometimes"
    with pytest.raises(ValueError, match="'thal' has the mark nonMAR=sometimes"):
        NCCLearner()(data)


@pytest.mark.parametrize("learner", [NCCLearner(), TANCLearner(structure="mdl")])
def test_either_table_can_make_a_test_gap_non_mar(learner):
    features = ["chest pain", "max HR"]
    gappy = remove_values(HEART, features, 1, selective=False)
    plain, marking = learner(HEART), learner(mark_non_mar(HEART, features, training=False))
    expected = marking.predict_set(gappy).mask
    assert np.array_equal(plain.predict_set(mark_non_mar(gappy, features)).mask, expected)
    assert expected.sum() > plain.predict_set(gappy).mask.sum()


def test_a_preprocessor_that_loses_marks_says_so():
    with pytest.warns(CredalWarning, match="marks of 'petal width' have no effect"):
        NCCLearner(ProjectPCA(n_components=2))(mark_non_mar(Table("iris"), "petal width"))


def test_selective_removal_takes_the_share_of_one_value_in_one_class():
    data = remove_values(TITANIC, {"sex": "female"}, 0.5, in_class="yes", mark=True)
    gone = np.isnan(data.X)
    assert gone.sum(axis=0).tolist() == [0, 0, 172]
    assert {(str(row["sex"]), str(row["survived"])) for row in TITANIC[gone[:, 2]]} == {
        ("female", "yes")
    }
    assert list(non_mar_marks(data)) == ["sex"]
    assert not np.isnan(TITANIC.X).any()


def test_removal_is_seeded_and_each_feature_stands_alone():
    first, again, other = (np.isnan(remove_values(HEART, seed=seed).X) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.array_equal(np.isnan(remove_values(HEART, "age", seed=1).X)[:, 0], first[:, 0])
    ages, median = HEART.X[first[:, 0], 0], np.median(HEART.X[:, 0])
    assert ((ages > median) == (pick_values(HEART, seed=1)["age"] == "high")).all()


def test_random_removal_ignores_the_value_and_sparse_tables_work():
    dense = remove_values(TITANIC, "sex", 0.2, selective=False)
    assert set(TITANIC.X[np.isnan(dense.X[:, 2]), 2]) == {0, 1}
    thin = remove_values(
        changed(TITANIC, X=sparse.csr_matrix(TITANIC.X)), "sex", 0.2, selective=False
    )
    np.testing.assert_array_equal(thin.X.toarray(), dense.X)
    assert gap_summary(thin)["gaps"].tolist() == [0, 0, 440]


def test_bad_removals_are_refused():
    for options, cause in (
        ({"share": 50}, r"in \[0, 1\]"),
        ({"features": {"sex": "other"}}, "no value 'other'"),
        ({"in_class": "maybe"}, "no value 'maybe'"),
    ):
        with pytest.raises(ValueError, match=cause):
            remove_values(TITANIC, **options)


def test_the_summary_hints_only_at_gaps_that_go_with_the_class():
    data = remove_values(remove_values(TITANIC, "age", 0.3, selective=False), {"sex": "female"})
    assert gap_summary(data)["associated"].to_dict() == {"status": False, "age": False, "sex": True}
    gaps = np.isnan(data.X[:, 2])
    assert gaps_by_class(data).loc["sex"].tolist() == pytest.approx(
        [gaps[c == data.Y].mean() for c in (0, 1)]
    )
    assert np.array_equal(gap_map(data[:50]), np.isnan(data.X[:50]))


def test_the_cost_compares_the_same_folds_with_and_without_marks():
    cost = assumption_cost(MARKED)
    plain, declared = (evaluate(data, [NCCLearner()]) for data in (HEART, MARKED))
    differs = (plain.predictions().mask != declared.predictions().mask).any(axis=1)
    assert cost.results.names == ["All MAR", "Declared"]
    assert np.array_equal(cost.rests_on_mar, differs)
    found = cost.to_table()
    assert found.ids.tolist() == HEART.ids.tolist()
    assert (
        sorted(np.flatnonzero(found.get_column("Rests on MAR")))
        == sorted(plain.row_indices[differs])
        != []
    )
