import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import (
    DecisionLearner,
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    mark_non_mar,
)
from tests.tables import table

HEART, ZOO = mark_non_mar(Table("heart_disease"), "thal", test=False), Table("zoo")
COLUMNS = {"f": ["p", "q", "rare"], "noise": ["u", "v"], "y": ["a", "b"]}
ROWS = [
    (f, g, y)
    for g in "uv"
    for f, y, n in (("p", "a", 15), ("q", "a", 5), ("p", "b", 2), ("q", "b", 8))
    for _ in range(n)
]


def test_points_worked_out_on_paper():
    frame = NCCEDMLearner(s=2, epsilon=0)(table(COLUMNS, ROWS)).points(("a", "b")).to_frame()
    assert frame["feature"].tolist() == ["(class frequencies)", *"fff", "noise", "noise"]
    numbers = ["lower", "upper", "count_a", "total_a", "count_b", "total_b"]
    assert frame.loc[0, numbers].tolist() == pytest.approx(
        [np.log(40 / 22), np.log(42 / 20), 40, 60, 20, 60]
    )
    least, most = (30 / 40) / (6 / 22), (30 / 40) / (4 / 22)
    assert frame.loc[1, numbers].tolist() == pytest.approx(
        [np.log(least), np.log(most), 30, 40, 4, 20]
    )
    assert frame.loc[3, ["lower", "upper"]].tolist() == [-np.inf, np.inf]
    assert frame["thin"].tolist() == [False, False, False, True, False, False]
    sure = np.abs(frame.loc[1, "lower"]), np.abs(frame.loc[2, "upper"])
    assert frame.loc[1, "importance"] == pytest.approx(np.dot(sure, [0.475, 0.525]))
    assert frame.loc[4, "importance"] == 0


@pytest.mark.parametrize(
    "learner",
    [
        NCCLearner(s=5),
        NCCEDMLearner(s=5),
        TANCLearner(structure="chow-liu"),
        TANCLearner(structure="mdl", prior="local"),
        ScorecardLearner(),
        DecisionLearner(ScorecardLearner(), folds=2),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("data", "pair"), [(HEART, ("0", "1")), (ZOO, ("reptile", "fish"))])
@pytest.mark.filterwarnings("ignore:Fewer rows than")
def test_a_rows_evidence_is_the_points_of_its_values(learner, data, pair):
    model = learner(data)
    terms, coded = model.points(pair).terms, model.data_to_model_domain(data)
    for row in (0, 7, 50):
        evidence = model.explain(data[row], pair).evidence
        assert len(evidence) == len(terms)
        for term in terms:
            cell = tuple(a.places[int(coded[row][a.feature.name])] for a in term.axes)
            line = evidence.loc[term.features[1].name if term.kind == "given" else term.name]
            found = [term.lower[cell], term.upper[cell], term.totals[1][cell]]
            assert found == pytest.approx(line[["lower", "upper", "total_b"]].tolist(), abs=2e-3)
            is_like = data.domain.class_var.values.index(pair[0]) == data.Y
            for axis, place in zip(term.axes, cell, strict=True):
                column = coded.get_column(axis.feature.name)
                is_like &= np.isin(column, np.flatnonzero(axis.places == place))
            assert term.hits[0][cell] == is_like.sum()


def test_features_come_by_importance_and_pairs_after_them():
    points = ScorecardLearner()(HEART).points()
    kinds = [term.kind for term in points.terms]
    assert (points.pair, kinds[:14]) == (("1", "0"), ["classes", *["feature"] * 13])
    assert set(kinds[14:]) == {"pair"}
    for part in (points.terms[1:14], points.terms[14:]):
        assert (np.diff([term.importance for term in part]) <= 0).all()
    assert len(points.to_table()) == sum(term.lower.size for term in points.terms)


def test_models_with_no_points_say_so():
    for model in (LNCCLearner()(ZOO), DecisionLearner(NaiveBayesLearner())(HEART)):
        with pytest.raises(
            ValueError, match="Use a Credal Additive Model, or a Pooled Counts, NCC"
        ):
            model.points()
    with pytest.raises(ValueError, match="two different classes"):
        NCCLearner()(ZOO).points(("fish", "whale"))
    with pytest.raises(ValueError, match="no class but 'Iris-setosa'"):
        NCCLearner()(Table("iris")[:50]).points()
