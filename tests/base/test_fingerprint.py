"""A fingerprint changes with a model's answers, and with nothing else."""

import json
import os
import pickle
import re
import subprocess
import sys
from copy import copy
from functools import cache

import numpy as np
import pytest
from Orange import classification as orange
from Orange.data import Table
from Orange.preprocess import Discretize, Impute
from Orange.projection import PCA

from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    DecisionLearner,
    LNCCLearner,
    MissLimit,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    Utility,
    WholePoints,
    export,
    fingerprint,
    load_model,
    mark_non_mar,
    predict_set,
)
from orangecontrib.credal.data import notices

HEART = Table("heart_disease")
HEART = HEART.transform(type(HEART.domain)(HEART.domain.attributes[-7:], HEART.domain.class_var))
ROWS = HEART[:150]


def ruled(base, **arguments):
    return DecisionLearner(base, Utility(), folds=2, **arguments)


def projected(data):
    return PCA(n_components=2)(data)(data)


LEARNERS = {
    "curves": AdditiveLearner(),
    "cut curves": AdditiveLearner([Discretize(), Impute()]),
    "whole points": ruled(AdditiveLearner(whole_points=WholePoints()), ranges={"max HR": (9, 250)}),
    "NCC": NCCLearner(),
    "LNCC": LNCCLearner(),
    "TANC": TANCLearner(),
    "scorecard": ScorecardLearner(),
    "abstaining": AbstainingLearner(orange.NaiveBayesLearner()),
    "tree": orange.TreeLearner(),
    "forest": orange.RandomForestLearner(n_estimators=3, random_state=0),
    "neighbours": orange.KNNLearner(algorithm="kd_tree"),
    "logistic under a rule": ruled(orange.LogisticRegressionLearner()),
    "projected under a rule": lambda data: ruled(NCCLearner())(projected(data)),
}


@cache
def fitted(name):
    with notices.collect():
        return LEARNERS[name](ROWS)


@pytest.mark.parametrize("name", LEARNERS)
def test_only_another_model_has_another(name):
    model = fitted(name)
    code = fingerprint(model)
    assert re.fullmatch("[0-9A-F]{4}(-[0-9A-F]{4}){2}", code)
    with notices.collect():
        predict_set(model, HEART)
        other = LEARNERS[name](HEART[150:])
    renamed = pickle.loads(pickle.dumps(model))
    renamed.name, renamed.instances = "another name", HEART
    assert fingerprint(model) == fingerprint(renamed) == fingerprint(copy(model)) == code
    assert fingerprint(other) != code


@pytest.mark.parametrize("name", list(LEARNERS)[:3])
def test_through_json_that_another_program_saved_again(tmp_path, name):
    export(fitted(name), path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()), sort_keys=True).replace(".0,", ","))
    assert fingerprint(load_model(path)) == fingerprint(fitted(name))


def test_in_another_process():
    models = [fitted(name) for name in LEARNERS]
    script = (
        "import pickle, sys; from orangecontrib.credal import fingerprint; "
        "print(*map(fingerprint, pickle.load(sys.stdin.buffer)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps(models),
        env=os.environ | {"PYTHONHASHSEED": "random"},
        capture_output=True,
        check=True,
    )
    assert done.stdout.decode().split() == [fingerprint(model) for model in models]


def test_each_thing_that_moves_an_answer_changes_it():
    curves, under_a_rule = fitted("curves"), ruled(AdditiveLearner())(ROWS)
    at_odds = copy(curves)
    at_odds.params["odds"] = 4
    with notices.collect():
        models = [
            curves,
            curves.with_caution(0.3),
            at_odds,
            fitted("NCC"),
            fitted("NCC").with_caution(3),
            fitted("abstaining"),
            fitted("abstaining").with_caution(0.7),
            under_a_rule,
            under_a_rule.with_rule(Utility(0.8)),
            under_a_rule.with_rule(MissLimit(0.2)),
            under_a_rule.retune(HEART[150:]),
            ruled(AdditiveLearner(), doubt_unfamiliar=False)(ROWS),
            ruled(AdditiveLearner(), order=["1", "0"])(ROWS),
            ruled(AdditiveLearner(), required=["thal"])(ROWS),
            ruled(AdditiveLearner(), ranges={"max HR": (100, 190)})(ROWS),
        ]
    assert len(set(map(fingerprint, models))) == len(models)


def test_how_a_blank_counts_changes_it():
    data = ROWS.copy()
    with data.unlocked():
        data.X[::4, data.domain.index("thal")] = np.nan
    models = [
        AdditiveLearner()(data),
        AdditiveLearner(trusted_gaps=["thal"])(data),
        AdditiveLearner()(mark_non_mar(data, ["thal"], training=False)),
    ]
    assert len(set(map(fingerprint, models))) == 3


def test_a_setting_that_moved_nothing_does_not():
    assert fingerprint(AdditiveLearner(keep=["thal"])(ROWS)) == fingerprint(fitted("curves"))


def test_a_model_that_cannot_be_saved_has_one():
    def with_function(function):
        model = copy(fitted("tree"))
        model.function, model.output = function, sys.__stdout__
        return fingerprint(model)

    assert with_function(lambda x: x + 1) == with_function(lambda x: x + 1)
    assert with_function(lambda x: x + 1) != with_function(lambda x: x + 2)


def test_a_learner_is_refused():
    with pytest.raises(ValueError, match="Only a fitted model"):
        fingerprint(NCCLearner())
