"""What the model must find by itself, and what it must not."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from orangecontrib.credal import AdditiveLearner, DecisionLearner, Utility
from orangecontrib.credal.core.additive.solver import Solver
from tests.synthetic import word_counts
from tests.tables import changed

from .tables import (
    additive_truth,
    coverage,
    coverage_by_patient,
    drawn,
    n_breaks,
    numbers,
    risks,
    saved_lines,
    visits,
)

LEARNER = AdditiveLearner()
each_seed = pytest.mark.parametrize("seed", range(3))


@each_seed
def test_a_tail_of_half_a_percent(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(10_000, 3))
    model = LEARNER(drawn(X, np.where(X[:, 0] > 2.58, 0.9, 0.002), rng))
    new = rng.normal(size=(40_000, 3))
    found, x = risks(model, new), new[:, 0]
    assert found[x > 2.58].mean() == pytest.approx(0.9, abs=0.12)
    assert found[(x > 2) & (x < 2.5)].mean() < 0.03


@each_seed
def test_two_codes_side_by_side(seed):
    rng = np.random.default_rng(seed)
    x = np.r_[np.full(100, -9), np.full(100, -8), rng.uniform(0, 100, 4800)]
    model = LEARNER(drawn(x, np.select([x == -9, x == -8], [0.9, 0.02], 0.25 + x / 250), rng))
    assert risks(model, [-9, -8, 3, 90]) == pytest.approx([0.9, 0.02, 0.26, 0.61], abs=0.08)


@each_seed
def test_a_code_in_the_midst_of_the_values(seed):
    rng = np.random.default_rng(seed)
    x = np.r_[np.full(80, 50), rng.uniform(0, 100, 2000)]
    model = LEARNER(drawn(x, np.where(x == 50, 0.9, 0.2), rng))
    assert risks(model, [49.9, 50, 50.1]) == pytest.approx([0.2, 0.9, 0.2], abs=0.1)


@each_seed
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.15, 0.85)])
def test_a_sharp_threshold(seed, low, high):
    rng = np.random.default_rng(seed)
    x, new = rng.uniform(0, 100, 2000), np.linspace(0, 100, 5000)
    found = risks(LEARNER(drawn(x, np.where(x > 37.3, high, low), rng)), new)
    assert ((found > 0.5) != (new > 37.3)).mean() < 0.005
    assert np.abs(found - np.where(new > 37.3, high, low)).mean() < 0.03


@each_seed
def test_telling_gaps(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 4))
    X[:400, 0] = np.nan
    found = risks(LEARNER(drawn(X, np.where(np.isnan(X[:, 0]), 0.85, 0.15), rng)), X)
    assert [found[:400].mean(), found[400:].mean()] == pytest.approx([0.85, 0.15], abs=0.05)


@pytest.mark.unfamiliar_rows
def test_noise_decides_nothing_and_gets_no_pairs_or_breaks():
    rng, n_bold, n_extras = np.random.default_rng(0), 0, 0
    for _ in range(20):
        model = LEARNER(drawn(rng.normal(size=(300, 10)), 0.5, rng))
        n_bold += model.predict_set(numbers(rng.normal(size=(300, 10)))).determinate.mean() > 0.1
        n_extras += len(model.pairs) + n_breaks(model)
    assert n_bold <= 1
    assert n_extras <= 2


def test_wide_noise_and_rare_classes_claim_nothing():
    rng = np.random.default_rng(0)
    model = LEARNER(drawn(rng.normal(size=(200, 300)), 0.5, rng))
    assert model.predict_set(numbers(rng.normal(size=(300, 300)))).determinate.mean() < 0.1
    y = rng.choice(6, 1500, p=[0.95, *[0.01] * 5])
    model = LEARNER(numbers(rng.normal(size=(1500, 8)).round(1), y, classes="abcdef"))
    assert (n_breaks(model), model.pairs) == (0, ())


def test_additive_data_seldom_gets_a_pair():
    tables = (additive_truth(np.random.default_rng(s), 800, 2 + s % 2, 0.3)[0] for s in range(20))
    assert sum(bool(LEARNER(data).pairs) for data in tables) <= 2


def test_a_pair_is_found_even_if_its_features_say_nothing_alone():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1600, 8))
    data = drawn(X, expit(3 * X[:, 2] * X[:, 5]), rng)
    model = LEARNER(data[:800])
    assert model.pairs == (("x2", "x5"),)
    assert (model(data[800:]) == data.Y[800:]).mean() > 0.72
    assert AdditiveLearner(max_pairs=0)(data).pairs == ()
    assert AdditiveLearner(max_features=2)(data).pairs == model.pairs


@pytest.mark.parametrize("n_rows", [6, 200, 5000])
def test_classes_that_separate_get_finite_points(n_rows):
    x = np.linspace(-1, 1, n_rows)
    data = numbers(np.column_stack([x, x > 0]), x > 0)
    model = LEARNER(data)
    assert (model(data) == data.Y).all()
    assert all(np.abs(line["points"]).max() < 200 for line in saved_lines(model))
    assert all(np.isfinite(line["variances"]).all() for line in saved_lines(model))


@pytest.mark.parametrize("way", ["mean of 1", "whole weights", "copies"])
def test_balancing_a_rare_class_does_as_well_as_logistic_regression(way):
    rng = np.random.default_rng(0)

    def rows(y):
        return rng.normal(size=(len(y), 10)) + np.outer(y, [0.7] * 4 + [0] * 6)

    y, new_y = np.arange(2000) < 60, np.arange(4000) % 2
    plain, test = numbers(rows(y), y), numbers(rows(new_y), new_y)
    train = {
        "mean of 1": changed(plain, W=np.where(y, 1000 / 60, 1000 / 1940)),
        "whole weights": changed(plain, W=np.where(y, 32.0, 1)),
        "copies": plain[np.repeat(np.arange(2000), np.where(y, 32, 1))],
    }[way]
    found, rival = (x(train)(test, 1)[:, 1] for x in (LEARNER, LogisticRegressionLearner()))
    assert ((found > 0.5) != new_y).mean() < ((rival > 0.5) != new_y).mean() + 0.02
    assert (np.abs(found - 0.5) > 0.49).mean() < 0.05


@pytest.mark.parametrize(("n_rows", "n_classes"), [(150, 2), (1500, 2), (2000, 5)])
def test_the_95_percent_interval_holds_the_true_probability(n_rows, n_classes):
    assert 0.92 <= coverage(LEARNER, n_rows, n_classes, 12) <= 0.99


@pytest.mark.unfamiliar_rows
def test_the_interval_holds_under_a_rule_with_few_rows():
    assert 0.92 <= coverage(DecisionLearner(LEARNER, Utility(), folds=3), 100, 2, 12) <= 0.99


@pytest.mark.unfamiliar_rows
@pytest.mark.parametrize("likeness", [0, 1])
def test_the_interval_holds_with_eight_visits_per_patient(likeness):
    assert 0.9 <= coverage_by_patient(AdditiveLearner(group="patient"), 100, likeness, 8) <= 0.99


def test_visits_are_no_evidence_for_a_pair_or_a_break_also_under_a_rule():
    data, _ = visits(np.random.default_rng(0), 100, 8, likeness=1)
    by_patient = DecisionLearner(LEARNER, Utility(), group="patient", folds=2)(data).base
    assert (n_breaks(by_patient), by_patient.pairs) == (0, ())
    assert n_breaks(AdditiveLearner(group=False)(data)) > 5


def test_what_varies_within_a_few_large_groups_is_still_learned_from_every_row():
    rng, sites = np.random.default_rng(0), np.repeat(np.arange(10), 300)
    X = rng.normal(size=(len(sites), 1))
    data = drawn(X, expit(X[:, 0] + rng.normal(size=10)[sites]), rng)
    data = data.add_column(ContinuousVariable("site"), sites, to_metas=True)
    by_site, by_row = (risks(AdditiveLearner(group=x)(data), [-1, 0, 1]) for x in ("site", False))
    assert by_site == pytest.approx(by_row, abs=0.01)


def test_other_units_dates_and_an_outlier_change_little():
    heart = Table("heart_disease")
    expected, X = LEARNER(heart)(heart, 1), np.array(heart.X)
    assert LEARNER(tenths := changed(heart, X=X * _of_numbers(heart, 0.1)))(
        tenths, 1
    ) == pytest.approx(expected, abs=1e-6)
    for name, factor, offset in (
        ("age", 3.15e7, 1e9),
        ("max HR", 1e-12, 0),
        ("cholesterol", 1e200, 0),
    ):
        X[:, heart.domain.index(name)] = X[:, heart.domain.index(name)] * factor + offset
    assert LEARNER(other := changed(heart, X=X.copy()))(other, 1) == pytest.approx(
        expected,
        abs=0.02,  # the knots are round in each unit
    )
    X[0, heart.domain.index("max HR")] = 1e308
    assert LEARNER(other := changed(heart, X=X))(other, 1)[1:] == pytest.approx(
        expected[1:], abs=0.08
    )


def _of_numbers(data, factor):
    return [factor if feature.is_continuous else 1 for feature in data.domain.attributes]


def test_a_column_that_is_either_zero_or_infinite():
    y = np.arange(40) % 2
    data = changed(numbers(y, y), X=np.where(y, np.inf, 0)[:, None])
    assert (LEARNER(data)(data) == y).all()


@pytest.mark.parametrize("weight", [1e-300, 1e15, 1e300])
@pytest.mark.parametrize("name", ["iris", "titanic"])
def test_extreme_weights_give_the_same_best_guesses(name, weight):
    data = Table(name)
    model = LEARNER(changed(data, W=np.full(len(data), weight)))
    assert (model(data) == LEARNER(data)(data)).mean() > 0.98
    assert np.isfinite(model.probability_interval(data)).all()


@pytest.mark.parametrize("numeric", [False, True])
def test_a_wide_sparse_table_is_learned_without_making_it_dense(numeric, monkeypatch):
    data = word_counts(1500, 2000, numeric=numeric)
    dense_rows = changed(data[1000:], X=data.X[1000:].toarray())
    logistic = LogisticRegression().fit(data.X[:1000], data.Y[:1000])
    rival = logistic.score(data.X[1000:], data.Y[1000:])
    for kind in (sparse.csr_matrix, sparse.csr_array):
        monkeypatch.setattr(kind, "toarray", _narrow_only(kind.toarray))
    model = LEARNER(data[:1000])
    assert (model(data[1000:]) == data.Y[1000:]).mean() > rival
    assert model(data[1000:], 1) == pytest.approx(model(dense_rows, 1))


def _narrow_only(toarray):
    def checked(matrix, *args, **kwargs):
        assert matrix.shape[1] < 200
        return toarray(matrix, *args, **kwargs)

    return checked


def test_the_penalties_settle_where_many_classes_separate(monkeypatch):
    """If they swing, the last round's luck decides whether the fit finds jumps in its own error."""
    rng, y = np.random.default_rng(0), np.arange(900) % 30
    sizes = rng.normal(size=(30, 30))[y] + 0.3 * rng.normal(size=(900, 30))
    features = [ContinuousVariable(f"size {j}") for j in range(30)]
    features += [DiscreteVariable(f"shape {j}", "abcd") for j in range(5)]
    domain = Domain(features, DiscreteVariable("species", map(str, range(30))))
    leaves = Table.from_numpy(domain, np.hstack([sizes, rng.integers(4, size=(30, 5))[y]]), y * 1.0)
    logs, update = [], Solver._update_variances

    def recorded(solver, curvature):
        update(solver, curvature)
        logs.append(np.log(solver.variances).mean())

    monkeypatch.setattr(Solver, "_update_variances", recorded)
    model = LEARNER(leaves)
    assert np.ptp(logs[-3:]) < 0.5
    assert (n_breaks(model), model.pairs) == (0, ())
