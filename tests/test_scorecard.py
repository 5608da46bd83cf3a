"""Pooled Counts on whole tables."""

import pickle

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import (
    CredalWarning,
    NCCLearner,
    ScorecardLearner,
    caution_curve,
    evaluate,
    mark_non_mar,
    remove_values,
)
from orangecontrib.credal.core.scorecard import fitting
from tests.synthetic import synthetic
from tests.tables import changed
from tests.test_scorecard_answers import numbers

HEART = Table("heart_disease")
GAPPY = remove_values(HEART, ["age", "chest pain", "thal"], 0.1, selective=False)


@pytest.mark.parametrize("most_rows", [10_000, 100])
def test_the_order_of_rows_and_columns_changes_not_one_bit(monkeypatch, most_rows):
    monkeypatch.setattr(fitting, "_MOST_ROWS", most_rows)
    rng = np.random.default_rng(0)
    # In a full factorial design the columns have equal counts, and many pairs tie.
    X = np.array(list(np.ndindex(*[3] * 5)), dtype=float)
    weighted = changed(GAPPY, W=rng.uniform(0.1, 2, len(GAPPY)))
    for data in (numbers(X, (X == 0).sum(axis=1) == 2), weighted):
        domain = Domain(data.domain.attributes[::-1], data.domain.class_var)
        shuffled = data[rng.permutation(len(data))].transform(domain)
        bounds = [ScorecardLearner()(rows).probability_bounds(data) for rows in (data, shuffled)]
        assert np.array_equal(*bounds)


@pytest.mark.parametrize(("n_rows", "n_features"), [(200, 30), (1000, 10), (100, 100)])
def test_on_pure_noise_it_claims_nothing(n_rows, n_features):
    rng = np.random.default_rng(0)
    data = numbers(rng.normal(size=(2 * n_rows, n_features)), np.arange(2 * n_rows) % 2)
    model = ScorecardLearner()(data[:n_rows])
    assert not model.predict_set(data[n_rows:]).determinate.any()
    assert model(data[n_rows:], model.Probs) == pytest.approx(0.5)
    assert len(model.unused_features) == n_features


def test_one_useful_feature_among_many_is_found():
    data = synthetic(600, 300, 2, 2, evenness=5000)
    flips = np.random.default_rng(0).random(600) < 0.2
    data = changed(data, Y=np.abs(data.X[:, 7] - flips))
    model = ScorecardLearner()(data[:300])
    assert (model(data[300:]) == data.Y[300:]).mean() > 0.75
    assert "f7" not in model.unused_features


def test_it_finds_what_only_a_pair_says_and_names_the_pair():
    X = np.random.default_rng(0).normal(size=(900, 5))
    data = numbers(X, X[:, 1] * X[:, 3] > 0)
    model = ScorecardLearner()(data[:600])
    assert (model(data[600:]) == data.Y[600:]).mean() > 0.9
    why = model.explain(numbers(np.ones((1, 5)), np.ones(1)))
    assert (why.classes, why.evidence["lower"].idxmax()) == (("b",), "x1 & x3")


def test_copies_of_a_feature_are_not_counted_again():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1500)
    data = numbers(np.tile(np.where(rng.random(1500) < 0.7, y, 1 - y)[:, None] * 1.0, 10), y)
    model = ScorecardLearner()(data)
    for value in (0, 1):
        alike = data[data.X[:, 0] == value]
        assert model(alike, model.Probs)[:, 1] == pytest.approx(alike.Y.mean(), abs=0.02)


def test_screening_keeps_the_pair_among_many_features():
    data = synthetic(400, 700, 2, 2, evenness=500)
    model = ScorecardLearner()(data := changed(data, Y=data.X[:, 350] * data.X[:, 699]))
    assert "f350 & f699" in model.explain(data[0]).evidence.index


@pytest.mark.filterwarnings("ignore:.*copies of others")
def test_it_beats_ncc_on_many_small_classes():
    learners = [ScorecardLearner(), NCCLearner()]
    ours, ncc = evaluate(Table("zoo"), learners, CrossValidation(k=3)).scores()["u65"]
    assert ours > max(ncc + 0.03, 0.92)


def test_whole_weights_that_may_not_be_counts_get_a_warning():
    with pytest.warns(CredalWarning, match="mean is .*too sure"):
        ScorecardLearner()(changed(HEART[:30], W=np.full(30, 1000.0)))


@pytest.mark.parametrize("weight", [0.01, 1000.5, 1e-200])
def test_the_scale_of_other_weights_changes_nothing(weight):
    found = ScorecardLearner()(changed(HEART, W=np.full(len(HEART), weight)))
    expected = ScorecardLearner()(HEART).probability_bounds(HEART)
    assert np.array(found.probability_bounds(HEART)) == pytest.approx(np.array(expected), abs=2e-3)


def test_marks_change_only_the_doubt():
    plain, marked = (ScorecardLearner()(data) for data in (GAPPY, mark_non_mar(GAPPY)))
    assert np.array_equal(plain(GAPPY, plain.Probs), marked(GAPPY, marked.Probs))
    narrow, wide = plain.predict_set(GAPPY).mask, marked.predict_set(GAPPY).mask
    assert (wide >= narrow).all()
    assert wide.sum() > narrow.sum()
    assert narrow[np.arange(len(GAPPY)), plain(GAPPY).astype(int)].all()
    causes = {marked.explain(row).cause for row in GAPPY[wide.sum(axis=1) > narrow.sum(axis=1)][:9]}
    assert causes == {"row gaps", "training gaps"}


def test_lines_add_up_to_the_margin_that_decides():
    model = pickle.loads(pickle.dumps(ScorecardLearner(odds=2)(mark_non_mar(GAPPY, ["thal"]))))
    rows = GAPPY[::12]
    is_decided = model.predict_set(rows).determinate
    assert np.array_equal(model.robustness(rows) > model.robustness_threshold, is_decided)
    assert 0 < is_decided.sum() < len(rows)
    names = [feature.name for feature in HEART.domain.attributes]
    for row, decided in zip(rows, is_decided, strict=True):
        why = model.explain(row)
        assert why.evidence.index[1:14].tolist() == names
        assert why.evidence.index.is_unique
        assert why.evidence["lower"].sum() == pytest.approx(why.margin)
        assert (why.margin > np.log(2)) == decided


def test_the_caution_curve_runs_from_most_rows_to_none():
    decided = caution_curve(HEART, [ScorecardLearner()], CrossValidation(k=2)).points["determinacy"]
    assert decided.is_monotonic_decreasing
    assert decided.iloc[0] > 0.85
    assert decided.iloc[-1] < 0.1


def test_a_lead_short_of_the_odds_asked_for_is_no_lack_of_cases():
    X = np.repeat([[0.0], [1.0]], 4000, axis=0)
    y = np.where(np.arange(8000) % 4 == 0, 1 - X[:, 0], X[:, 0])  # odds of 3 to 1
    data = numbers(X, y)
    assert ScorecardLearner(odds=5)(data).explain(data[0]).cause == "balanced"
