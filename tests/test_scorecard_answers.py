"""Tables on which a scorecard is easily sure and wrong, and what a saved one must answer."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from orangecontrib.credal import CredalWarning, ScorecardLearner
from orangecontrib.credal.core.scorecard import fitting
from tests.tables import changed

HEART = Table("heart_disease")
SAVED = Path(__file__).parent / "saved"


def numbers(X, y, weights=None):
    X = X.reshape(len(y), -1)
    features = [ContinuousVariable(f"x{j}") for j in range(X.shape[1])]
    target = DiscreteVariable("y", "abcde"[: max(int(y.max()) + 1, 2)])
    return Table.from_numpy(Domain(features, target), X, y * 1.0, W=weights)


def chances(model, X):
    return model(Table.from_numpy(Domain(model.original_domain.attributes), X), model.Probs)


@pytest.mark.parametrize("name", ["class_mass", "single_mass", "pair_mass", "even_mass"])
def test_a_saved_model_keeps_its_answers_when_a_prior_changes(monkeypatch, name):
    model = ScorecardLearner()(HEART)
    saved, bounds = pickle.dumps(model), model.probability_bounds(HEART)
    monkeypatch.setattr(fitting, "_PRIORS", fitting._PRIORS._replace(**{name: 30.0}))
    assert not np.allclose(ScorecardLearner()(HEART).probability_bounds(HEART), bounds)
    assert np.array_equal(pickle.loads(saved).probability_bounds(HEART), bounds)

    first = pickle.loads((SAVED / "format-2" / "scorecard.pkcls").read_bytes())
    rows = Table(str(SAVED / "format-1" / "marked.tab"))[:25]
    sets, expected = json.loads((SAVED / "format-2" / "answers.json").read_text())["scorecard"]
    for loaded in (first, pickle.loads(pickle.dumps(first))):
        assert loaded.predict_set(rows).texts().tolist() == sets
        assert loaded(rows, loaded.Probs)[:, 1] == pytest.approx(expected, abs=1e-8)


def redeclared(data, variables):
    """The same rows, with the values of these variables declared in another order."""
    declared, cells = list(data.domain.variables), np.column_stack([data.X, data.Y])
    for variable in variables:
        j, values = data.domain.index(variable), variable.values
        declared[j] = DiscreteVariable(variable.name, values[1:] + values[:1])
        cells[:, j] = (cells[:, j] - 1) % len(values)
    domain = Domain(declared[:-1], declared[-1])
    return Table.from_numpy(domain, cells[:, :-1], cells[:, -1], W=data.W)


def factorial():
    """Every class, column and value has the counts of every other."""
    X = np.array(list(np.ndindex(*[3] * 5)), dtype=float)
    domain = Domain(
        [DiscreteVariable(name, "pqr") for name in "fghij"], DiscreteVariable("y", "abc")
    )
    return Table.from_numpy(domain, X, (X[:, 0] + X[:, 1]) % 3)


ORDERED = {
    "heart": HEART,
    "weighted": changed(HEART, W=np.random.default_rng(0).uniform(0.1, 2, len(HEART))),
    "copies": HEART[np.random.default_rng(0).integers(len(HEART), size=400)],
    "equal classes": Table("iris"),
    "many classes": Table("zoo"),
    "all ties": factorial(),
}


@pytest.mark.parametrize("data", ORDERED.values(), ids=ORDERED)
def test_the_declared_order_of_classes_and_values_changes_nothing(data):
    expected = ScorecardLearner()(data).probability_bounds(data)
    categorical = [v for v in data.domain.attributes if v.is_discrete]
    for variables in ([data.domain.class_var], categorical[::2]):
        bounds = ScorecardLearner()(redeclared(data, variables)).probability_bounds(data)
        assert np.array(bounds) == pytest.approx(np.array(expected), abs=1e-12)


@pytest.mark.parametrize("n_features", [2, 8])
@pytest.mark.parametrize("balance", ["mean of 1", "whole weights", "oversampling"])
def test_a_heavy_row_does_not_predict_itself(balance, n_features):
    rng = np.random.default_rng(0)
    y, truth = np.arange(2000) < 60, np.arange(2000) % 2
    X, new = (rng.normal(size=(2000, n_features)) for _ in range(2))
    X[y, :2] += 1.05
    new[truth == 1, :2] += 1.05
    drawn = np.r_[rng.integers(60, size=1940), 60:2000]
    model = ScorecardLearner()(
        {
            "mean of 1": numbers(X, y, np.where(y, 1000 / 60, 1000 / 1940)),
            "whole weights": numbers(X, y, np.where(y, 32.0, 1)),
            "oversampling": numbers(X[drawn], y[drawn]),
        }[balance]
    )
    peer = LogisticRegression(class_weight="balanced").fit(X, y)
    found = chances(model, new)
    assert (found.argmax(axis=1) == truth).mean() > peer.score(new, truth) - 0.04
    assert found.max(axis=1).mean() < peer.predict_proba(new).max(axis=1).mean() + 0.03


@pytest.mark.parametrize("kind", ["numbers", "one number", "yes or no", "sparse"])
def test_copies_of_every_row_add_no_evidence(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 1 if kind == "one number" else 10)), rng.integers(2, size=300)
    X = {"yes or no": 1.0 * (X > 0), "sparse": X * (X > 0.9)}.get(kind, X)
    for classes in (y, y | (X[:, 0] > 0)):
        data = numbers(X, classes)
        copied = data[np.arange(1200) % 300]
        if kind == "sparse":
            copied = changed(copied, X=sparse.csr_matrix(copied.X))
        once, often = (ScorecardLearner()(d).probability_bounds(data) for d in (data, copied))
        assert np.array(often) == pytest.approx(np.array(once), abs=1e-6)


@pytest.mark.parametrize("uneven", ["survey weights", "a third copied", "one much copied"])
def test_noise_with_uneven_weights_is_seldom_taken_for_evidence(uneven):
    n_fooled = 0
    for rng in map(np.random.default_rng, range(10)):
        weights = {
            "survey weights": rng.lognormal(size=300),
            "a third copied": rng.choice([1.0, 1, 3], 300),
            "one much copied": np.r_[30.0, np.ones(299)],
        }[uneven]
        model = ScorecardLearner()(numbers(rng.normal(size=(300, 8)), np.arange(300) % 2, weights))
        n_fooled += len(model.unused_features) < 8
    assert n_fooled <= 2


def test_rows_that_are_equal_by_chance_are_evidence():
    titanic = Table("titanic")
    cells, counts = np.unique(np.column_stack([titanic.X, titanic.Y]), axis=0, return_counts=True)
    merged = Table.from_numpy(titanic.domain, cells[:, :3], cells[:, 3], W=counts * 1.0)
    with pytest.warns(CredalWarning, match="as numbers of rows"):
        model = ScorecardLearner()(merged)
    found = model(titanic, model.Probs)
    assert found == pytest.approx(ScorecardLearner()(titanic)(titanic, model.Probs))
    assert model._state.priors.case_weight == 1
    for row in cells[counts > 50, :3]:
        alike = (row == titanic.X).all(axis=1)
        assert found[alike, 1] == pytest.approx(titanic.Y[alike].mean(), abs=0.04)


def test_a_few_patterns_over_many_redundant_features_are_evidence():
    rng = np.random.default_rng(0)
    pattern = rng.integers(6, size=300)
    data = numbers(1.0 * rng.integers(2, size=(6, 40))[pattern], pattern % 3)
    model = ScorecardLearner()(data)
    assert model.predict_set(data).determinate.all()
    assert (model(data) == data.Y).all()


@pytest.mark.parametrize(
    "variant", ["plain", "lower tail", "units", "3 classes", "weights", "sparse"]
)
def test_a_risk_in_a_far_tail_is_found(variant):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 3))
    y = rng.random(10_000) < np.where(X[:, 0] > 2.58, 0.9, 0.002)
    inside, beside = X[:, 0] > 2.58, (X[:, 0] > 2) & (X[:, 0] < 2.5)
    X = {"lower tail": -X, "units": np.exp(3 * X) * 1e-9, "sparse": X * (X > 1)}.get(variant, X)
    classes = np.where(y, 1, 2 * (X[:, 1] > 0)) if variant == "3 classes" else y
    data = numbers(X, classes, rng.uniform(0.5, 1.5, 10_000) if variant == "weights" else None)
    model = ScorecardLearner()(
        changed(data, X=sparse.csr_matrix(X)) if variant == "sparse" else data
    )
    assert chances(model, X[inside])[:, 1].mean() == pytest.approx(y[inside].mean(), abs=0.06)
    assert chances(model, X[beside])[:, 1].mean() < 0.02
    assert model.predict_set(data[inside]).labels().count(("b",)) > 0.9 * inside.sum()


@pytest.mark.parametrize("n_rows", [2000, 12_000])
@pytest.mark.parametrize("codes", [(-9, -8), (998, 999), (50, 51)])
def test_special_codes_are_told_apart(codes, n_rows):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 100, (n_rows, 2))
    risk = expit(X[:, 0] / 50 - 1.5)
    X[:200, 0], risk[:200] = np.repeat(codes, 100), np.repeat([0.9, 0.02], 100)
    found = chances(ScorecardLearner()(numbers(X, rng.random(n_rows) < risk)), X)[:, 1]
    assert found[:100].mean() > 0.75
    assert found[100:200].mean() < 0.1
    assert np.abs(found - risk)[200:].mean() < 0.05


@pytest.mark.parametrize(("n_rows", "threshold"), [(2000, 37.3), (500, 37.3), (1000, 96.5)])
def test_a_sharp_threshold_is_found(n_rows, threshold):
    X = np.random.default_rng(0).uniform(0, 100, (n_rows + 4000, 3))
    data = numbers(X, X[:, 0] > threshold)
    model = ScorecardLearner()(data[:n_rows])
    assert (model(data[n_rows:]) != data.Y[n_rows:]).mean() < 0.005


def test_pure_noise_seldom_has_a_third_of_its_rows_decided():
    n_fooled = 0
    for rng in map(np.random.default_rng, range(100)):
        data = numbers(rng.normal(size=(600, 10)), rng.integers(2, size=600))
        n_fooled += (
            ScorecardLearner()(data[:300]).predict_set(data[300:]).determinate.mean() > 1 / 3
        )
    assert n_fooled <= 3
