"""Tables on which a scorecard is easily sure and wrong, and what a saved one must answer."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.credal import ScorecardLearner
from orangecontrib.credal.core.scorecard import fitting
from tests.tables import changed

HEART = Table("heart_disease")
SAVED = Path(__file__).parent / "saved"


def numbers(X, y, weights=None):
    X = X.reshape(len(y), -1)
    features = [ContinuousVariable(f"x{j}") for j in range(X.shape[1])]
    target = DiscreteVariable("y", "abcde"[: max(int(y.max()) + 1, 2)])
    return Table.from_numpy(Domain(features, target), X, y * 1.0, W=weights)


@pytest.mark.parametrize("name", fitting._PRIORS._fields)
def test_a_saved_model_keeps_its_answers_when_a_prior_changes(monkeypatch, name):
    model = ScorecardLearner()(HEART)
    saved, bounds = pickle.dumps(model), model.probability_bounds(HEART)
    monkeypatch.setattr(fitting, "_PRIORS", fitting._PRIORS._replace(**{name: 30.0}))
    assert not np.allclose(ScorecardLearner()(HEART).probability_bounds(HEART), bounds)
    assert np.array_equal(pickle.loads(saved).probability_bounds(HEART), bounds)

    first = pickle.loads((SAVED / "format-2" / "scorecard.pkcls").read_bytes())
    rows = Table(str(SAVED / "format-1" / "marked.tab"))[:25]
    sets, chances = json.loads((SAVED / "format-2" / "answers.json").read_text())["scorecard"]
    for loaded in (first, pickle.loads(pickle.dumps(first))):
        assert loaded.predict_set(rows).texts().tolist() == sets
        assert loaded(rows, loaded.Probs)[:, 1] == pytest.approx(chances, abs=1e-8)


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
