"""One constructed case per cause, for every kind of credal model."""

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.credal import (
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    TANCLearner,
    mark_non_mar,
    non_mar_marks,
)
from tests.shared import needs_shared, uci
from tests.synthetic import synthetic
from tests.tables import table

COLUMNS = {"f": ["p", "q", "rare"], "g": ["u", "v"], "y": ["a", "b"]}
ALL = [NCCLearner(), NCCEDMLearner(), TANCLearner(structure={"g": "f"}), LNCCLearner()]
#: f tells the classes apart, and g says nothing.
CLEAR = [
    (f, g, y)
    for g in "uv"
    for f, y, n in (("p", "a", 30), ("q", "a", 6), ("p", "b", 6), ("q", "b", 30))
    for _ in range(n)
]


def explain(learner, train, row, marks=()):
    model = learner(mark_non_mar(table(COLUMNS, train), marks))
    return model.explain(table(COLUMNS, [(*row, None)])[0])


@pytest.mark.parametrize("learner", ALL)
def test_decided(learner):
    found = explain(learner, CLEAR, ("p", "u"))
    assert (found.cause, found.classes, found.rules_out) == ("decided", ("a",), [("a", "b")])
    assert (
        "times as well as any other" if learner.name == "LNCC" else "contrary cases"
    ) in found.sentence
    assert found.evidence.loc["f", ["count_a", "total_a", "count_b"]].tolist() == [60, 72, 12]
    assert found.evidence.loc["f", "lower"] < np.log(5) < found.evidence.loc["f", "upper"]


@pytest.mark.parametrize("learner", ALL)
def test_balanced(learner):
    found = explain(learner, [(f, g, y) for f in "pq" for g in "uv" for y in "ab"] * 30, ("p", "u"))
    assert (found.cause, found.rules_out) == ("balanced", [])
    assert "50% for 'a' against 50% for 'b'" in found.sentence


@pytest.mark.parametrize("learner", ALL)
def test_too_few_cases(learner):
    found = explain(learner, [*CLEAR, ("rare", "u", "a"), ("rare", "u", "b")], ("rare", "u"))
    feature, counts = ("f", "f = rare occurs in 1 of 73 rows of 'a' and 1 of 73 rows of 'b'")
    if learner.name == "TANC":  # the table under the rare value is thinner still
        feature, counts = "g", "g = u (given f = rare) occurs in 1 of 1 row of 'a'"
    assert (found.cause, found.cause_features) == ("few cases", (feature,))
    assert counts in found.sentence


@pytest.mark.parametrize("learner", [*ALL[:3], LNCCLearner(alpha=0.95)])
@pytest.mark.filterwarnings("ignore:A gap in")
def test_non_mar_gaps_in_training(learner):
    """Without marks the odds are only 1.16, which LNCC's default leaves undecided."""
    train = CLEAR + [(None, "u", "b")] * 80 + [("q", "v", "a")] * 60 + [("p", None, "a")]
    assert explain(learner, train, ("p", "u")).cause == "decided"
    found = explain(learner, train, ("p", "u"), marks=["f", "g"])
    assert (found.cause, found.cause_features) == ("training gaps", ("f",))


@pytest.mark.parametrize("learner", ALL)
def test_non_mar_gaps_in_the_row(learner):
    train = CLEAR + [("p", "u", "a"), ("p", "v", "a")] * 20
    assert explain(learner, train, (None, None)).cause == "decided"
    found = explain(learner, train, (None, None), marks=["f", "g"])
    assert (found.cause, found.cause_features) == ("row gaps", ("f",))


@pytest.mark.parametrize("learner", ALL)
def test_the_feature_to_measure_next(learner):
    found = explain(learner, CLEAR, (None, None))
    best, other = found.measure_next
    assert (best.feature, best.sets["p"], best.sets["q"]) == ("f", ("a",), ("b",))
    assert best.chance_decided > 0.99
    assert (other.sets, other.chance_decided) == ({"u": ("a", "b"), "v": ("a", "b")}, 0)
    assert (found.cause, found.cause_features) == ("row gaps", ("f",))


@pytest.mark.parametrize("learner", [NCCLearner(), NCCEDMLearner()])
def test_the_worst_terms_add_up_to_the_margin_that_decides(learner):
    zoo = Table("zoo")
    model = learner(zoo[::2])
    for row in zoo[1::12]:
        for pair in (("bird", "fish"), ("mammal", "reptile"), None):
            found = model.explain(row, pair)
            assert found.evidence["worst"].sum() == pytest.approx(found.margin)
            assert (found.margin > 0) == (found.pair in found.rules_out)
        assert set(found.classes) == set(model.predict_set(row).labels()[0])


def test_bad_requests_are_refused():
    iris = Table("iris")
    model = NCCLearner()(iris)
    with pytest.raises(ValueError, match="one row"):
        model.explain(iris)
    with pytest.raises(ValueError, match="two different classes"):
        model.explain(iris[0], ("Iris-setosa", "rose"))


def cleared(data, features, training, test):
    marks = non_mar_marks(data)
    for name in features:
        data = mark_non_mar(data, name, marks[name].training > training, marks[name].test > test)
    return data


def check_sentences_about_marks(learner, train, test, rows):
    """Clear the marks that each sentence names, as a user would, and fit again."""
    model, kinds = learner(train), set()
    for row in rows:
        found = model.explain(test[row])
        if "would be decided" in found.sentence:
            assert all(f"'{name}'" in found.sentence for name in found.cause_features)
            named = "the training data" in found.sentence, "this row" in found.sentence
            for marks in {named, (True, True)}:
                again, rows = (cleared(x, found.cause_features, *marks) for x in (train, test))
                assert learner(again).predict_set(rows[row]).determinate.all(), found.sentence
            kinds.add(named)
    return kinds


@pytest.mark.parametrize(
    "learner", [NCCLearner(), TANCLearner(structure={"f1": "f0"}), LNCCLearner()], ids=str
)
def test_a_sentence_about_marks_is_true_when_tried(learner):
    data = mark_non_mar(synthetic(240, 5, 2, 2, gaps=0.12, evenness=0.8))
    assert len(check_sentences_about_marks(learner, data[:200], data[200:], range(40))) == 3


@needs_shared
def test_the_marks_named_on_vote_are_enough():
    vote = mark_non_mar(uci("vote"))
    assert check_sentences_about_marks(NCCLearner(), vote[::2], vote[1::2], [136, 137])


@pytest.mark.parametrize(
    "learner", [NCCLearner(), TANCLearner(structure="mdl"), LNCCLearner(alpha=0.1)], ids=str
)
def test_all_rows_get_the_reasons_that_each_gets_alone(learner):
    data = mark_non_mar(synthetic(130, 4, 2, 3, gaps=0.12, link=0.3, evenness=0.8), ["f0"])
    model, rows, shares = learner(data[:100]), data[[*range(100, 118), 100]], []
    found = model.explain_all(rows, shares.append)
    assert list(found) == ["cause", "sentence", "best_guess", "measure_next"]
    for row, (cause, sentence, best_guess, to_measure) in zip(rows, found.to_numpy(), strict=True):
        alone = model.explain(row)
        assert (cause, sentence, best_guess) == (alone.cause, alone.sentence, alone.classes[0])
        if alone.measure_next and alone.measure_next[0].chance_decided:
            assert to_measure == alone.measure_next[0].feature
    assert found["cause"].nunique() >= (2 if learner.name == "LNCC" else 3)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert model.explain_all(rows[:0]).shape == (0, 4)
    with pytest.raises(ZeroDivisionError):
        model.explain_all(rows, lambda share: 1 / (share < 0.5))
