import pickle
import warnings

import numpy as np
import pytest
from Orange.classification import RandomForestLearner
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import orangecontrib.credal as credal
from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    CredalWarning,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    SetClassifier,
    to_table,
)

from .frames import as_a_user_has

pytestmark = pytest.mark.unfamiliar_rows
TARGET = "diameter narrowing"

_WEIGHTS = "NCC cuts numbers with weights scaled to a mean of 1, and repeats change a rule's folds"
#: The checks that a rule must skip, and why. scikit-learn itself skips that of the array API unless
#: it is switched on and, in 1.5, the one that builds an estimator with no arguments.
SKIPPED_BY_RULES = {
    "check_sample_weight_equivalence_on_dense_data": _WEIGHTS,
    "check_sample_weight_equivalence_on_sparse_data": _WEIGHTS,
    "check_sample_weights_invariance": "it shuffles the rows, which gives a rule other folds",
    "check_fit2d_1sample": "a rule refuses a single row, but not with the word 'sample'",
}
CHECKED = AdditiveLearner(max_pairs=0), DecisionLearner(NCCLearner(), folds=2)


@parametrize_with_checks([SetClassifier(learner) for learner in CHECKED])
def test_scikit_learns_own_checks(estimator, check):
    name = getattr(check, "func", check).__name__
    if isinstance(estimator.learner, DecisionLearner) and name in SKIPPED_BY_RULES:
        pytest.skip(SKIPPED_BY_RULES[name])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CredalWarning)  # their tables are tiny, and random
        check(estimator)


@pytest.fixture(scope="module")
def frame(heart):
    return as_a_user_has(heart).set_axis(np.arange(len(heart))[::-1])


@pytest.fixture(scope="module")
def X(frame):
    return frame.drop(columns=TARGET)


def test_it_answers_as_its_learner_does(frame, X):
    learner = DecisionLearner(NCCLearner(), MissLimit({"1": 0.1}, others=0.3))
    model = learner(to_table(frame, target=TARGET))
    fitted = pickle.loads(pickle.dumps(SetClassifier(learner).fit(X, frame[TARGET].astype(int))))
    turned = X[X.columns[::-1]]
    assert fitted.predict_set(turned).texts().equals(model.predict_set(frame).texts())
    assert fitted.predict(turned).tolist() == model(frame).tolist()
    np.testing.assert_allclose(fitted.predict_proba(turned), model(frame, model.Probs))
    np.testing.assert_allclose(fitted.predict_proba(X.to_numpy()), model(frame, model.Probs))
    assert fitted.model_.assessment == model.assessment


def test_columns_follow_classes_whatever_their_names_sort_like():
    X, y = load_iris(return_X_y=True)
    labels = np.array([10, -3, 2])[y]
    fitted = SetClassifier(AdditiveLearner(max_pairs=0)).fit(X, labels)
    sets = fitted.predict_set(X[:1])
    assert (fitted.classes_.tolist(), sets.mask.tolist()) == ([-3, 2, 10], [[False, False, True]])
    assert sets.labels() == [("10",)]
    assert fitted.predict_proba(X[:1])[0, 2] > 0.9


def test_a_weight_counts_as_that_many_rows(frame, X):
    words, y, weights = X.select_dtypes(object), frame[TARGET], np.arange(len(X)) % 4
    copies = np.repeat(np.arange(len(X)), weights)
    weighted = SetClassifier(NCCLearner()).fit(words, y, sample_weight=weights)
    repeated = SetClassifier(NCCLearner()).fit(words.iloc[copies], y.iloc[copies])
    np.testing.assert_allclose(weighted.predict_proba(words), repeated.predict_proba(words))
    plain = SetClassifier(NCCLearner()).fit(words, y)
    assert not np.allclose(weighted.predict_proba(words), plain.predict_proba(words))


def test_cross_validation_gives_what_a_loop_gives(frame, X):
    frame, X = frame.drop(columns="rest ECG"), X.drop(columns="rest ECG")  # has a very rare value
    expected = []
    for learned, tested in KFold(3).split(X):
        model = NCCLearner()(to_table(frame.iloc[learned], TARGET))
        expected.append(model(X.iloc[tested]) == frame[TARGET].iloc[tested].astype(int))
    scores = cross_val_score(SetClassifier(NCCLearner()), X, frame[TARGET], cv=KFold(3))
    assert scores.tolist() == [right.mean() for right in expected]


def test_a_grid_search_reaches_the_learner_in_a_pipeline(frame, X):
    learner = AdditiveLearner(max_pairs=0)
    pipeline = make_pipeline(StandardScaler(), SetClassifier(learner))
    grid = {"setclassifier__learner__max_features": [1, 3]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise")
    search.fit(X.select_dtypes("number"), frame[TARGET] == "1")
    one, three = search.cv_results_["mean_test_score"]
    assert 0.6 < one < three
    assert len(search.best_estimator_[-1].model_.unused_features) == 3
    assert learner.max_features is None


def test_parameters_reach_a_rules_base_and_the_rule():
    first = SetClassifier(DecisionLearner(holdout=0.3))
    changed = clone(first).set_params(
        learner__rule__confidence=0.8, learner__rule=MissLimit(0.2), learner__base__max_pairs=0
    )
    learner, params = changed.learner, changed.get_params()
    assert (learner.rule, learner.holdout) == (MissLimit(0.2, confidence=0.8), 0.3)
    assert (params["learner__base__max_pairs"], params["learner__rule__limit"]) == (0, 0.2)
    assert learner.name.endswith("miss limit")
    assert (first.learner.rule, first.learner.base.max_pairs) == (None, 10)


def test_a_change_keeps_the_rest_of_a_base_from_orange_and_a_given_name():
    learner = DecisionLearner(RandomForestLearner(n_estimators=7))
    learner.name = "Mine"
    changed = SetClassifier(learner).set_params(learner__base__max_depth=2).learner
    assert (changed.base.params["n_estimators"], changed.base.params["max_depth"]) == (7, 2)
    assert changed.name == "Mine"


def test_every_learner_is_built_again_from_its_parameters():
    names = [name for name in credal.__all__ if name.endswith("Learner")]
    kinds = [getattr(credal, name) for name in names if name not in ("SetLearner", "CredalLearner")]
    for kind in kinds:
        learner = kind(NCCLearner()) if kind is AbstainingLearner else kind()
        params = SetClassifier(learner).get_params()
        rebuilt = SetClassifier(learner).set_params(**params).learner
        assert rebuilt is not learner
        assert rebuilt.describe_settings() == learner.describe_settings()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"learner__max_features": 3}, "'max_features' for DecisionLearner. It has 'base'"),
        ({"learner__rule__limit": 0.1}, "'limit' for rule=None"),
        ({"learner__base__alpha": 7}, "alpha must be a number"),
    ],
)
def test_a_wrong_parameter_is_named(params, message):
    with pytest.raises(ValueError, match=message):
        SetClassifier(DecisionLearner()).set_params(**params)
