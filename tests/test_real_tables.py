"""The public calls must agree with each other on real tables, which tiny problems do not imitate.

`python -m tests.test_real_tables FOLDER` checks every ARFF file in a folder.
"""

import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from Orange.data import Domain, Table

from orangecontrib.credal import (
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    mark_non_mar,
)
from tests.shared import load, needs_shared, uci

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")

LEARNERS = {
    "NCC": NCCLearner,
    "NCC-EDM": NCCEDMLearner,
    "TANC": partial(TANCLearner, structure="mdl"),
    "TANC*": partial(TANCLearner, structure="mdl", prior="local"),
    "LNCC": LNCCLearner,
    "Scorecard": ScorecardLearner,
}
SETTINGS = [(name, marked) for marked in (False, True) for name in LEARNERS]


def with_gaps(data):
    """Blank one cell in fifty, so that marks matter in every table."""
    X = np.where(np.random.default_rng(0).random(data.X.shape) < 0.02, np.nan, data.X)
    return Table.from_numpy(data.domain, X, data.Y, data.metas)


def at_threshold(learner, train, threshold):
    """The model that decides the rows whose robustness is above `threshold`."""
    if learner is LNCCLearner:
        return learner(alpha=np.exp(-threshold))(train)
    if learner is ScorecardLearner:
        return learner(s=threshold)(train)
    return learner(s=threshold + 0.05, epsilon=0.05 / (threshold + 0.05))(train)


def check_robustness(learner, train, test, model, sets):
    robustness = model.robustness(test)
    assert np.array_equal(robustness > model.robustness_threshold, sets.sizes == 1)
    # With gaps, TANC's robustness may be a lower bound.
    is_exact = learner not in (LEARNERS["TANC"], LEARNERS["TANC*"]) or not (
        train.has_missing() or test.has_missing()
    )
    for threshold in (0.11, 2.9, 13.7):
        other = at_threshold(learner, train, threshold).predict_set(test)
        firm, decided = robustness > threshold, other.sizes == 1
        assert (decided | other.approximate)[firm].all()
        assert firm[decided].all() or not is_exact
        both = decided & (sets.sizes == 1)
        assert np.array_equal(other.mask[both], sets.mask[both])


def odds_of(model):
    """How many times as probable a class must be, to rule out another."""
    return model.params.get("odds", 1)


def check_bounds(test, model, sets):
    lower, upper = model.probability_bounds(test)
    assert np.all((lower >= 0) & (lower <= upper + 1e-9) & (upper <= 1))
    assert np.all((lower.sum(axis=1) <= 1 + 1e-9) & (upper.sum(axis=1) >= 1 - 1e-9))
    outclassed = odds_of(model) * upper < lower.max(axis=1, keepdims=True) - 1e-6
    assert not (outclassed & sets.mask)[~sets.approximate].any()
    # The only class of a set is the most probable one under every model.
    decided = sets.sizes == 1
    assert np.all(upper[decided][sets.mask[decided]] >= lower[decided].max(axis=1))


def check_explanations(train, test, model, sets, n_rows):
    names = np.array(sets.class_var.values)
    trained = set(names[np.unique(train.Y[~np.isnan(train.Y)]).astype(int)])
    rows = [np.flatnonzero(kind)[:n_rows] for kind in (sets.sizes == 1, sets.sizes > 1)]
    for r in np.concatenate(rows).tolist():
        why, kept = model.explain(test[r]), set(names[sets.mask[r]])
        assert set(why.classes) == kept
        assert why.approximate == sets.approximate[r]
        assert (why.cause == "decided") == (len(kept) == 1)
        assert {b for _, b in why.rules_out} == trained - kept
        lead = np.log(odds_of(model))
        assert len(trained) == 1 or why.margin <= lead + 1e-6 or why.pair in why.rules_out
        assert (why.evidence.lower <= why.evidence.upper + 1e-9).all()


def check_table(data, name, marked, n_rows=60, n_explained=1):
    data = mark_non_mar(with_gaps(data)) if marked else data
    train, test = data[::2], data[1::2]
    test = test[:: -(-len(test) // n_rows)]
    model = LEARNERS[name]()(train)
    sets = model.predict_set(test)
    assert sets.sizes.min() >= 1
    check_robustness(LEARNERS[name], train, test, model, sets)
    check_bounds(test, model, sets)
    check_explanations(train, test, model, sets, n_explained)


@pytest.mark.parametrize(("name", "marked"), SETTINGS)
@pytest.mark.parametrize("table", ["iris", "heart_disease", "zoo", "titanic"])
def test_the_calls_agree_on_the_tables_of_orange(table, name, marked):
    check_table(Table(table), name, marked, n_rows=12 if marked else 150)


@needs_shared
@pytest.mark.parametrize(("name", "marked"), [s for s in SETTINGS if s != ("TANC*", True)])
@pytest.mark.parametrize("table", ["hepatitis", "autos"])
def test_the_calls_agree_on_tables_with_many_gaps(table, name, marked):
    check_table(uci(table), name, marked, n_rows=6 if marked else 110)


@needs_shared
def test_lncc_on_vote_keeps_what_any_filling_keeps():
    """With two classes and two values, the worst filling gives each class's gaps one value."""
    vote = uci("vote")
    domain = Domain(vote.domain.attributes[1:4], vote.domain.class_var)
    train, test = vote[::4].transform(domain), vote[1::2].transform(domain)
    sets = LNCCLearner(alpha=0.1)(mark_non_mar(train)).predict_set(test)
    rows = np.array(list(product((0.0, 1.0), repeat=3)))
    by_row = np.zeros((len(rows), 2), dtype=bool)
    for values in product(rows, repeat=2):
        X = np.where(np.isnan(train.X), np.array(values)[train.Y.astype(int)], train.X)
        model = LNCCLearner(alpha=0.1)(Table.from_numpy(domain, X, train.Y))
        by_row |= model.predict_set(Table.from_numpy(domain, rows, rows[:, 0])).mask
    fits = ((test.X[:, None] == rows) | np.isnan(test.X)[:, None]).all(axis=2)
    assert np.array_equal(sets.mask, fits @ by_row)
    assert not sets.approximate.any()
    assert sets.mask.sum() > LNCCLearner(alpha=0.1)(train).predict_set(test).mask.sum()


@needs_shared
def test_lncc_where_newton_steps_would_cycle():
    hepatitis, autos = uci("hepatitis"), uci("autos")
    robustness = LNCCLearner()(hepatitis[::2]).robustness(hepatitis[1::2])
    assert robustness[[72, 52]] == pytest.approx([34.28, 42.98], abs=0.01)
    sets = LNCCLearner(alpha=0.001)(autos[::2]).predict_set(autos[1::2])
    assert np.flatnonzero(sets.mask[42]).tolist() == [3, 4, 5]
    assert not sets.approximate[42]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for path in sorted(Path(sys.argv[1]).glob("*.arff")):
        print(path.name, flush=True)
        for name, marked in SETTINGS:
            check_table(load(path), name, marked, n_rows=20 if marked else 300)
