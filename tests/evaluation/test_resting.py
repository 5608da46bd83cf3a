"""The ranking of features must be what a user gets by marking each one."""

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import (
    CredalWarning,
    DecisionLearner,
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    assumption_cost,
    evaluate,
    mark_non_mar,
    remove_values,
)
from orangecontrib.credal.evaluation import assumption
from tests.shared import SHARED, needs_shared

HEART, FOLDS = Table("heart_disease")[::2], CrossValidation(k=2)
GAPPY = remove_values(HEART, ["chest pain", "max HR", "thal"], 0.2, selective=False, seed=1)
WAYS = {"both": (True, True), "training": (True, False), "test": (False, True)}


def by_marking(data, learner, name):
    def sets(table):
        return evaluate(table, [learner], FOLDS).predictions().labels()

    plain = sets(data)
    return [
        sum(
            not set(a) <= set(b)
            for a, b in zip(sets(mark_non_mar(data, name, *way)), plain, strict=True)
        )
        for way in WAYS.values()
    ]


@pytest.mark.parametrize(
    "learner",
    [
        NCCLearner(),
        TANCLearner(),
        TANCLearner(structure="chow-liu"),
        LNCCLearner(),
        ScorecardLearner(),
        DecisionLearner(NCCLearner(), folds=2),
    ],
    ids=lambda learner: learner.name,
)
def test_each_number_is_what_marking_gives(learner):
    names = ["chest pain", "max HR"]
    found = assumption_cost(
        mark_non_mar(GAPPY, "thal"), learner, FOLDS, by_feature=names
    ).by_feature
    assert list(found.columns) == list(WAYS)
    assert found["both"].is_monotonic_decreasing
    assert found.to_numpy().any()
    for name in names:
        assert found.loc[name].tolist() == by_marking(GAPPY, learner, name), name


@needs_shared
def test_hepatitis():
    found = assumption_cost(Table(str(SHARED / "data/uci/hepatitis.arff")), by_feature=True)
    assert not found.rests_on_mar.any()
    assert found.by_feature.index[0] == "PROTIME"
    assert found.by_feature.iloc[0].to_dict() == {"both": 23, "training": 7, "test": 13}


@pytest.mark.parametrize("learner", [TANLearner(), NaiveBayesLearner()])
def test_nothing_rests_with_a_learner_that_ignores_marks(learner):
    found = assumption_cost(GAPPY, learner, FOLDS, by_feature=True).by_feature
    assert len(found) >= 3
    assert (found.to_numpy() == 0).all()


def test_one_fit_a_fold_serves_all_features_with_progress(monkeypatch):
    fits, shares, real = [], [], NCCLearner.fit_rows
    monkeypatch.setattr(NCCLearner, "fit_rows", lambda *args: fits.append(1) or real(*args))
    data = remove_values(HEART, None, 0.1, selective=False)
    found = assumption_cost(data, None, FOLDS, by_feature=True, callback=shares.append).by_feature
    assert (len(found), len(fits)) == (13, 2 + 2)
    assert np.diff(shares).min() > -1e-9
    assert np.diff(shares).max() < 0.1
    assert shares[-1] == pytest.approx(1)

    def cancel(share):
        if share > 0.6:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        assumption_cost(data, None, FOLDS, by_feature=True, callback=cancel)


def test_features_past_the_limit_are_unknown_and_not_zero(monkeypatch):
    monkeypatch.setattr(assumption, "_MOST_RECOUNTED", 3)
    with pytest.warns(CredalWarning, match="only the 3 with most gaps"):
        found = assumption_cost(GAPPY, None, FOLDS, by_feature=True).by_feature
    assert found.index[found["both"].isna()].tolist() == ["major vessels colored"]


def test_it_is_made_only_on_request_and_names_are_checked():
    assert assumption_cost(GAPPY, None, FOLDS).by_feature is None
    assert assumption_cost(Table("iris"), None, FOLDS, by_feature=True).by_feature.empty
    with pytest.raises(ValueError, match="Not a feature of this table: 'pulse'"):
        assumption_cost(GAPPY, None, FOLDS, by_feature=["pulse"])
