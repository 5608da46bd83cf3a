"""Learners that the package does not know work wherever its own do."""

import numpy as np
import pytest
from Orange.classification import Learner
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import SetModel, TANLearner, caution_curve, evaluate, predict_set

from .outside import NearBestLearner, NearBestModel

HEART, THREE = Table("heart_disease"), CrossValidation(k=3)


class Undeclared(Learner):
    """Its model has `predict_set`, and that is all."""

    def __call__(self, data):
        return NearBestModel(TANLearner(structure="mdl")(data), 0.1)


def decided_share(learner):
    return evaluate(HEART, [learner], THREE).scores()["determinacy"].item()


def test_evaluate_scores_its_own_sets():
    scores = evaluate(HEART, [NearBestLearner(), TANLearner(structure="mdl")], THREE)
    chances = scores.to_orange().probabilities[1]
    expected = chances >= 0.3 * chances.max(axis=1, keepdims=True)
    assert np.array_equal(scores.predictions(0).mask, expected)
    assert isinstance(NearBestLearner()(HEART), SetModel)


def test_the_curve_sweeps_its_own_parameter_boldest_first():
    curve = caution_curve(HEART, [NearBestLearner()], THREE)
    assert curve.points["value"].tolist() == [1, 0.5, 0.3, 0.1, 0.01]
    assert curve.learner_at(3).nearness == 0.1
    assert curve.points["determinacy"][3] == decided_share(NearBestLearner(nearness=0.1)) < 0.9
    given = caution_curve(HEART, [NearBestLearner()], THREE, values={"nearness": [0.2]})
    assert given.points["value"].tolist() == [0.2]


def test_sets_with_no_parameter_are_one_point():
    curve = caution_curve(HEART, [learner := Undeclared()], THREE)
    assert curve.points["determinacy"].tolist() == [decided_share(learner)]
    assert curve.learner_at(0) is learner


def test_an_empty_set_is_refused():
    with pytest.raises(ValueError, match="at least one class"):
        predict_set(NearBestModel(TANLearner()(HEART), 2), HEART)
