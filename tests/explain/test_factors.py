"""A row's main factors, against counts and odds that the tests work out by themselves."""

import pickle
from math import log

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import Table
from Orange.preprocess import Continuize, Normalize
from scipy import sparse

from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    Costs,
    CredalWarning,
    DecisionLearner,
    LNCCLearner,
    MissLimit,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    predict_set,
    remove_values,
)
from tests.shared import needs_shared, uci
from tests.synthetic import synthetic
from tests.tables import changed, table

pytestmark = pytest.mark.filterwarnings("ignore:A gap in", "ignore:.*unlike the training data")
HEART = Table("heart_disease")
FACTORS = ["factors_for", "factors_against", "runner_up"]


def reasons(model, data):
    return predict_set(model, data, reasons=True).reasons


def named(text):
    return [part.split(" = ")[0].removesuffix(" is missing") for part in text.split("; ") if part]


def check(model, data, weights_of):
    """`weights_of(row, a, b)` gives the log odds that each feature adds, by its name."""
    classes, n_named = model.domain.class_var.values, 0
    for row, why in reasons(model, data).iterrows():
        weights = weights_of(row, classes.index(why.best_guess), classes.index(why.runner_up))
        for text, sign in ((why.factors_for, 1), (why.factors_against, -1)):
            strongest = sorted(sign * x for x in weights.values() if sign * x >= 0.05)[::-1][:3]
            assert [sign * weights[name] for name in named(text)] == pytest.approx(strongest)
            n_named += len(strongest)
    assert n_named > len(data)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("parents", [{}, {1: 0, 2: 1, 4: 1}], ids=["naive", "tree"])
def test_a_counting_models_factors_are_the_ratios_of_its_counts(parents, seed):
    data = synthetic(110, 5, 3, 3, gaps=0.1, link=0.4, seed=seed)
    train, test = data[:70], data[70:]
    arcs = {f"f{child}": f"f{parent}" for child, parent in parents.items()}
    model = (TANCLearner(structure=arcs) if arcs else NCCLearner())(train)

    def count(cells, j, c):
        """Return the class's rows with the value, and the value's smoothed share."""
        rows, prior = train.X[(c == train.Y) & ~np.isnan(train.X[:, j])], 1 / 9
        if j in parents:
            rows = rows[~np.isnan(rows[:, parents[j]])]
            if not np.isnan(cells[parents[j]]):
                rows, prior = rows[rows[:, parents[j]] == cells[parents[j]]], 1 / 27
        hits = (rows[:, j] == cells[j]).sum()
        return hits, (hits + prior) / (len(rows) + 3 * prior)

    def weights_of(row, a, b):
        weights = {}
        for j in np.flatnonzero(~np.isnan(test.X[row])):
            (in_a, of_a), (in_b, of_b) = (count(test.X[row], j, c) for c in (a, b))
            weights[f"f{j}"] = log(of_a / of_b) * bool(in_a if of_a > of_b else in_b)
        return weights

    check(model, test, weights_of)


def odds_by_blanks(model, data):
    def log_odds(row, blanks, a, b):
        X = np.where(np.isin(np.arange(data.X.shape[1]), blanks), np.nan, data.X[[row]])
        (chances,) = model(changed(data[[row]], X=X), model.Probs)
        return log(chances[a] / chances[b])

    return log_odds


@pytest.mark.parametrize("learner", [NaiveBayesLearner(), LogisticRegressionLearner()], ids=str)
def test_an_ordinary_models_factors_are_what_a_blank_takes_away(learner):
    data = synthetic(100, 4, 3, 3, gaps=0.1)
    model, test = learner(data[:88]), data[88:]
    odds = odds_by_blanks(model, test)

    def weights_of(row, a, b):
        return {f"f{j}": odds(row, [], a, b) - odds(row, [j], a, b) for j in range(4)}

    check(model, test, weights_of)


def with_a_pair():
    X = np.random.default_rng(0).integers(0, 2, (600, 3))
    noise = np.random.default_rng(1).logistic(size=600)
    y = 3 * (X[:, 0] ^ X[:, 1]) + X[:, 0] + 1.5 * X[:, 2] + noise > 2.7
    columns = {name: ["0", "1"] for name in ("f0", "f1", "f2", "y")}
    return table(columns, np.column_stack([X, y]).astype(str).tolist())


@pytest.mark.parametrize("learner", [ScorecardLearner(s=1e-12), AdditiveLearner()], ids=str)
def test_points_give_the_factors_and_a_pair_is_shared_evenly(learner):
    data = with_a_pair()
    model, test = learner(data), data[:16]

    def weights_of(row, a, b):
        weights = dict.fromkeys(("f0", "f1", "f2"), 0)
        for term in model.points((str(a), str(b))).terms[1:]:
            names = [feature.name for feature in term.features]
            cell = tuple(int(test[row][name]) for name in names)
            for name in names:
                weights[name] += (term.lower[cell] + term.upper[cell]) / 2 / len(names)
        return weights

    assert "pair" in [term.kind for term in model.points().terms]
    check(model, test, weights_of)


@pytest.mark.parametrize(
    "learner",
    [
        AdditiveLearner(max_pairs=0),
        LNCCLearner(),
        NCCLearner(preprocessors=[Continuize(), Normalize()]),
        DecisionLearner(NCCLearner(), Costs({"1": {"0": 10}}, undecided=0.5)),
        DecisionLearner(NaiveBayesLearner(), MissLimit(0.2)),
    ],
    ids=str,
)
def test_every_row_has_factors_in_its_own_values_however_it_is_asked(learner):
    model, test = learner(HEART[::2]), HEART[1::6]
    frame = model.explain_all(test, details=True)
    assert list(frame)[-5:] == ["cause_features", "rival", *FACTORS]
    assert (frame["factors_for"] + frame["factors_against"]).all()
    for row, why in frame.iterrows():
        assert {why.best_guess, why.runner_up} == {"0", "1"}
        for part in filter(None, f"{why.factors_for}; {why.factors_against}".split("; ")):
            name, _, value = part.removesuffix(" is missing").partition(" = ")
            cell = test[row][name]
            own = str(cell) if cell.variable.is_discrete else f"{float(cell):g}"
            assert (value or "?") == own.replace("nan", "?")
    for row in (0, 7):
        assert [getattr(model.explain(test[row]), x) for x in FACTORS] == list(frame.loc[row])[-3:]
    again = pickle.loads(pickle.dumps(model))
    assert frame.equals(again.explain_all(changed(test, X=sparse.csr_matrix(test.X)), details=True))
    found = predict_set(model, test).to_table(test, name="M", reasons=True)
    assert found.get_column("M factors for").tolist() == frame["factors_for"].tolist()
    assert found.get_column("M factors against").tolist() == frame["factors_against"].tolist()
    assert [str(row["M runner-up"]) for row in found] == frame["runner_up"].tolist()


def test_the_runner_up_is_the_rival_or_else_the_next_most_probable():
    zoo = Table("zoo")
    model, test = NCCLearner()(zoo[::2]), zoo[1::2]
    frame, second = reasons(model, test), np.argsort(-model(test, model.Probs), kind="stable")[:, 1]
    expected = frame["rival"].where(
        frame["rival"] != "", np.take(zoo.domain["type"].values, second)
    )
    assert frame["runner_up"].tolist() == expected.tolist()
    assert 0 < (frame["rival"] == "").sum() < len(test)


@needs_shared
def test_a_refused_applicant_is_told_why():
    credit = uci("credit.g")
    model = ScorecardLearner()(credit[:700])
    rows = (x for x in credit[700:] if x["checking_status"] == "<0" and x["duration"] == 48)
    why = next(why for why in map(model.explain, rows) if why.classes == ("bad",))
    assert why.sentence.startswith("Decided: 'bad' is about ")
    assert "caution" not in why.sentence
    assert {"checking_status below 0", "duration = 48"} <= set(why.factors_for.split("; "))


def test_a_gap_with_points_is_a_factor_and_an_unread_value_is_called_that():
    rows = [(None, "ill")] * 60 + [("p", "well"), ("q", "well")] * 60 + [("p", "ill")] * 5
    model = AdditiveLearner()(table({"f": ["p", "q"], "y": ["ill", "well"]}, rows))
    with pytest.warns(CredalWarning):
        frame = reasons(model, table({"f": ["p", "Z"]}, [(None,), ("Z",), ("p",)], target=None))
    assert frame["factors_for"].tolist() == ["f is missing", "f could not be read", "f = p"]


def test_a_model_that_cannot_have_factors_says_why():
    iris, wide = Table("iris"), synthetic(30, 201, 2, 2)
    for model, data, cause in (
        (LogisticRegressionLearner(preprocessors=[])(iris), iris[:3], "takes no gaps"),
        (AbstainingLearner(NaiveBayesLearner())(wide), wide[:3], "over 200 columns"),
    ):
        with pytest.warns(CredalWarning, match=f"no main factors.*{cause}"):
            frame = reasons(model, data)
        assert frame["sentence"].all()
        assert not frame[FACTORS].to_numpy().any()


def test_costs_are_told_as_the_chances_at_which_the_answer_turns():
    model = DecisionLearner(NaiveBayesLearner(), Costs({"1": {"0": 10}}, undecided=0.5))(HEART)
    whole = HEART[~np.isnan(HEART.X).any(axis=1)]
    frame, chances = model.explain_all(whole), model(whole, model.Probs)[:, 1]
    is_open = (frame["cause"] != "decided").to_numpy()
    assert is_open.tolist() == ((chances > 0.05) & (chances < 0.5)).tolist()
    row = np.abs(chances - 0.2).argmin()
    assert frame["sentence"][row] == (
        f"Undecided because neither answer is safe enough. '1' is {chances[row]:.0%} probable, and "
        "the costs allow answering '0' only up to 5%, and '1' only from 50%."
    )
    assert not frame["sentence"].str.contains("expected to cost").any()


def test_among_many_classes_the_costs_name_the_main_risk():
    iris = remove_values(Table("iris"), ["petal length", "petal width"], 1, selective=False)
    rule = Costs({"Iris-virginica": {"Iris-versicolor": 3, "Iris-setosa": 3}}, undecided=0.1)
    model = DecisionLearner(NaiveBayesLearner(), rule)(iris)
    chances = model(iris, model.Probs)
    row = int(np.abs(chances[:, 2] - 0.5).argmin())
    assert model.explain(iris[row]).sentence.endswith(
        "even the safest answer, 'Iris-virginica', is too risky. The main risk is missing "
        f"'Iris-versicolor', which is {chances[row, 1]:.0%} probable."
    )


def test_an_additive_answer_has_its_chance_and_interval():
    model = AdditiveLearner(max_features=3, max_pairs=0)(HEART)
    (chances,), (lower,), (upper,) = model(HEART[1:2], 1), *model.probability_interval(HEART[1])
    assert str(model.explain(HEART[1])) == (
        f"Decided: '1' is about {chances[1]:.0%} probable "
        f"(95% interval: {lower[1]:.0%} to {upper[1]:.0%})."
    )
