from itertools import product

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.credal import (
    AbstainingLearner,
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    Utility,
    remove_values,
    why_undecided,
)
from tests.shared import needs_shared, uci
from tests.synthetic import synthetic
from tests.tables import changed

ZOO = Table("zoo")
GAPPY = remove_values(ZOO[1::2], ["feathers", "milk", "fins"], 0.7, selective=False)


@pytest.mark.filterwarnings("ignore:Fewer rows than the rule")
@pytest.mark.parametrize(
    "learner", [NCCLearner(), DecisionLearner(NCCLearner(), Utility(0.8))], ids=["credal", "rule"]
)
def test_groups_hold_the_rows_whose_own_explanation_says_so(learner):
    model, expected, alone, shares = learner(ZOO[::2]), {}, {}, []
    to_measure = model.explain_all(GAPPY)["measure_next"]
    for row in np.flatnonzero(~model.predict_set(GAPPY).determinate).tolist():
        why = model.explain(GAPPY[row])
        features = {*why.cause_features, to_measure[row]} - {""}
        for by, names in (
            ("cause", [why.cause]),
            ("class", why.classes[1:]),
            ("feature", features),
        ):
            for name in names:
                expected.setdefault((by, name), []).append(row)
        alone[why.classes[1]] = alone.get(why.classes[1], 0) + (len(why.classes) == 2)
    found = why_undecided(model, GAPPY, shares.append)
    frames = {"cause": found.by_cause, "class": found.by_class, "feature": found.by_feature}
    assert {(by, name) for by in frames for name in frames[by].index} == set(expected)
    for (by, name), rows in expected.items():
        assert found.rows(by, name).tolist() == rows
        group = frames[by].loc[name]
        assert (group["rows"], group["share"]) == (len(rows), len(rows) / found.n_undecided)
        assert group["remedy"].endswith(".")
    assert found.by_class["only_rival"][list(alone)].to_dict() == alone
    assert all(frame["rows"].is_monotonic_decreasing for frame in frames.values())
    assert found.by_feature.loc["milk", "remedy"] == "Measure it in these rows."
    assert shares == sorted(shares)
    with pytest.raises(ValueError, match="No undecided row has the class 'yeti'"):
        found.rows("class", "yeti")


@pytest.mark.filterwarnings("ignore:A gap in")
def test_a_class_without_values_is_named_with_the_features():
    data = synthetic(500, 8, 3, 4, evenness=0.6)
    X = data.X.copy()
    X[data.Y == 2, 1:] = np.nan
    model = NCCLearner()(changed(data, X=X)[:400])
    found = why_undecided(model, data[400:])
    assert found.by_class.index[0] == "c2"
    assert "'c2' has no values for 7 of 8 features ('f1', 'f2', 'f3' and 4 more)" in str(found)
    assert "Training has no value of it for 'c2'" in found.by_feature["remedy"].iloc[0]
    sentence = model.explain(data[400:][int(found.rows("class", "c2")[0])]).sentence
    assert sentence.endswith("is never recorded for 'c2'.")


def test_models_that_explain_nothing():
    found = why_undecided(AbstainingLearner(NaiveBayesLearner(), 0.99)(ZOO[::2]), GAPPY)
    assert (list(found.by_cause.index), len(found.by_feature)) == (["rule"], 0)
    found = why_undecided(NaiveBayesLearner()(ZOO), GAPPY)
    assert (str(found), found.n_rows, len(found.by_class)) == ("No row is undecided.", 50, 0)


@needs_shared
@pytest.mark.parametrize("learner", [NCCLearner(), TANCLearner()], ids=str)
@pytest.mark.filterwarnings("ignore:A gap in")
def test_soybean(learner):
    data = uci("soybean")
    found = why_undecided(learner(data[::2]), data[1::8])
    assert found.by_class.index[0] == "2-4-d-injury"
    assert "'2-4-d-injury' has no values for 28 of 35 features" in str(found)


def test_a_close_call_on_few_rows_is_put_down_to_the_rows():
    """MONK's first problem: the class is a1 = a2 or a5 = 1."""
    X = np.array(list(product(*map(range, (3, 3, 2, 3, 4, 2)))), dtype=float)
    X = np.random.default_rng(0).permutation(X)
    features = [
        DiscreteVariable(f"a{j}", "1234"[: int(n) + 1]) for j, n in enumerate(X.max(axis=0))
    ]
    domain = Domain(features, DiscreteVariable("y", ["no", "yes"]))
    data = Table.from_numpy(domain, X, 1.0 * ((X[:, 0] == X[:, 1]) | (X[:, 4] == 0)))
    found = why_undecided(ScorecardLearner()(data[:30]), data[-60:])
    assert found.by_cause.index.tolist() == ["few cases"]
    assert "Add training rows like these" in str(found)
    assert "lower both the caution and the least odds" in str(found)
    rows = data[-60:][found.rows("cause", "few cases")]
    for remedied in (ScorecardLearner()(data[:-60]), ScorecardLearner(s=1e-6, odds=1)(data[:30])):
        assert remedied.predict_set(rows).determinate.mean() > 0.9
