"""The tables, folds and rivals by which the learners are compared."""

import pickle
import time
from typing import NamedTuple

import numpy as np
from Orange.classification import (
    LogisticRegressionLearner,
    NaiveBayesLearner,
    RandomForestLearner,
    SklLearner,
    XGBClassifier,
)
from Orange.data import DiscreteVariable, Domain, Table
from Orange.preprocess import Normalize

from orangecontrib.credal import predict_set
from orangecontrib.credal.core.common.folds import deal_folds
from orangecontrib.credal.core.common.scores import utility
from orangecontrib.credal.core.decisions.calibration import calibrate
from orangecontrib.credal.deciding.rules.utility import utility_sets

from .datasets import public_sets

N_FOLDS = 5
PEERS = {
    "Naive Bayes": NaiveBayesLearner,
    "Logistic regression": lambda: LogisticRegressionLearner(
        max_iter=1000, preprocessors=[*SklLearner.preprocessors, Normalize()]
    ),
    "Random forest": lambda: RandomForestLearner(n_estimators=100, random_state=0),
    "XGBoost": lambda: XGBClassifier(n_estimators=150, max_depth=4, learning_rate=0.06, n_jobs=1),
}


class Case(NamedTuple):
    collection: str
    name: str
    data: Table
    #: Every third table of a collection was kept from tuning.
    is_aside: bool


def cases(shared):
    everyday = ((p.stem, Table(str(p))) for p in sorted((shared / "data" / "r").glob("*.tab")))
    uci = public_sets(shared / "data" / "uci", shared / "reference" / "paper-results.csv", place=-1)
    for collection, tables in (("R", everyday), ("UCI", uci)):
        for place, (name, data) in enumerate(tables):
            yield Case(collection, name, without_rare_classes(data), place % 3 == 2)


def without_rare_classes(data):
    """Drop classes of under five rows. They are not declared either, which XGBoost needs."""
    declared, classes = data.domain.class_var, data.Y.astype(int)
    kept = np.flatnonzero(np.bincount(classes) >= 5)
    class_var = DiscreteVariable(declared.name, [declared.values[c] for c in kept])
    rows = np.isin(classes, kept)
    domain = Domain(data.domain.attributes, class_var)
    return Table.from_numpy(domain, data.X[rows], np.searchsorted(kept, classes[rows]))


def folds_of(data):
    return deal_folds(data.Y.astype(int), N_FOLDS, np.random.RandomState(0))


def answered_by(learner):
    """Return a function from training and test rows to the probabilities and the sets."""

    def answer(train, test):
        model = learner(train)
        probabilities = model(test, model.Probs)
        if hasattr(model, "predict_set"):
            return probabilities, predict_set(model, test).mask
        return probabilities, np.zeros(probabilities.shape, dtype=bool)

    return answer


def boosting_machine(train, test):
    """Answer with interpret's Explainable Boosting Machine, which only this study needs."""
    from interpret.glassbox import ExplainableBoostingClassifier

    kinds = ["nominal" if v.is_discrete else "continuous" for v in train.domain.attributes]
    model = ExplainableBoostingClassifier(feature_types=kinds, outer_bags=4, n_jobs=1)
    model.fit(train.X, train.Y.astype(int))
    probabilities = model.predict_proba(test.X)
    return probabilities, np.zeros(probabilities.shape, dtype=bool)


def out_of_fold(data, answer, kept=None):
    """Return all rows' probabilities and sets, and a fold's CPU time. `kept` is a cache file."""
    if kept is not None and kept.is_file():
        return pickle.loads(kept.read_bytes())
    folds, shape = folds_of(data), (len(data), len(data.domain.class_var.values))
    probabilities, sets, start = np.zeros(shape), np.zeros(shape, dtype=bool), time.process_time()
    for fold in range(N_FOLDS):
        tested = folds == fold
        probabilities[tested], sets[tested] = answer(data[~tested], data[tested])
    result = probabilities, sets, (time.process_time() - start) / N_FOLDS
    if kept is not None:
        kept.write_bytes(pickle.dumps(result))
    return result


def under_utility(data, probabilities, sets):
    """Return the sets of `Utility(0.65)`, each fold calibrated on the other folds' answers."""
    folds, truth, joined = folds_of(data), data.Y.astype(int), sets.copy()
    for fold in range(N_FOLDS):
        tested = folds == fold
        n_rows = int((~tested).sum())
        calibration = calibrate(probabilities[~tested], truth[~tested], np.ones(n_rows), n_rows)
        joined[tested] |= utility_sets(calibration.probabilities(probabilities[tested]), 0.65)
    return joined


def u65(data, sets):
    is_right = sets[np.arange(len(data)), data.Y.astype(int)]
    return float(utility(is_right / sets.sum(axis=1), 0.65).mean())


def suits_boosting_machine(case):
    """It takes seconds a fit, so it gets the smaller two-class tables."""
    data = case.data
    return case.collection == "R" and len(set(data.Y)) == 2 and data.X.size <= 12_000
