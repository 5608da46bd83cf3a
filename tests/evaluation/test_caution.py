"""The caution curve."""

import pytest
from Orange import evaluation as stock
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import LNCCLearner, NCCLearner, TANCLearner, caution_curve, evaluate

HEART, THREE = Table("heart_disease"), stock.CrossValidation(k=3)


def test_each_point_of_the_curve_is_what_its_learner_scores():
    curve = caution_curve(
        HEART, [NCCLearner(), TANCLearner(), LNCCLearner(), NaiveBayesLearner()], THREE
    )
    columns = ["determinacy", "single_accuracy", "u65", "u80"]
    for _, points in curve.points.groupby("learner"):
        assert points["determinacy"].is_monotonic_decreasing
        point = points.index[7]
        scores = evaluate(HEART, [curve.learner_at(point)], THREE).scores()
        assert scores[columns].iloc[0].tolist() == pytest.approx(
            points.loc[point, columns].tolist()
        )
    assert len(curve.to_table()) == len(curve.points)


def test_an_aim_picks_the_boldest_setting_that_reaches_it():
    curve = caution_curve(HEART, [NCCLearner()], THREE, values={"s": [1, 8, 16, 24]})
    accuracies = curve.points["single_accuracy"]
    assert accuracies.is_monotonic_increasing
    assert curve.point_for(accuracies[1] + 1e-6) == 2
    assert curve.learner_at(2).s == 16
    assert curve.point_for(1.0) is None
