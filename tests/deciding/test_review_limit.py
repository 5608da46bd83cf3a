import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain, Table

from orangecontrib.credal import (
    AdditiveLearner,
    CredalWarning,
    DecisionLearner,
    NCCLearner,
    ReviewLimit,
    Utility,
    WholePoints,
    audit,
    check_batch,
    remove_values,
)
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.decisions.sets import Span
from tests.additive.tables import loans
from tests.core.problems import seeds
from tests.oracles import decisions as oracle

from .test_rules import chances, forecast

HEART, LOANS, NEW_LOANS = Table("heart_disease"), loans(2000), loans(6000, seed=1)


def with_fillings(fillings, is_unfamiliar):
    """`fillings` is fillings × rows × classes, and the first is the row as it stands."""
    least, most = fillings.min(axis=0), fillings.max(axis=0)
    rows = forecast(fillings[0], np.zeros(len(least), dtype=int))
    span = Span((least < most).any(axis=1), least, most)
    return replace(rows, span=span, base_sets=rows.base_sets | is_unfamiliar[:, None])


def undecided(rule, rows, thresholds):
    is_unfamiliar = rows.base_sets.all(axis=1)
    return (rule.answers(rows, thresholds, no_progress).sum(axis=1) > 1) | is_unfamiliar


@given(seeds, st.sampled_from([0.1, 0.3, 0.6]), st.sampled_from([0.55, 0.9]))
def test_it_reviews_the_most_rows_that_pass_the_test(seed, share, confidence):
    rng, rule = np.random.default_rng(seed), ReviewLimit(share, confidence)
    q = chances(rng, 60)
    # Only with two classes is the span of a row's fillings no wider than they are.
    is_open = rng.random((60, 1)) < (0.1 if q.shape[1] == 2 else 0)
    fillings = np.array([q, np.where(is_open, rng.permutation(q), q)])
    rows = with_fillings(fillings, is_unfamiliar := rng.random(60) < 0.03)
    settled = rule.settle(rows, None)
    by_row = fillings.swapaxes(0, 1).tolist()
    expected = oracle.reviewed_rows(by_row, is_unfamiliar, share, confidence)
    assert settled.met == (expected is not None)
    if settled.met:
        assert np.flatnonzero(undecided(rule, rows, settled.thresholds)).tolist() == expected
    sets = rule.sets(forecast(q), settled.thresholds, no_progress)
    assert (sets >= (q == q.max(axis=1, keepdims=True))).all()  # so no tie is forced
    assert ((q * sets).sum(axis=1) >= settled.thresholds.min() - 1e-9).all()


def test_equally_sure_rows_on_the_two_sides_need_not_go_together():
    risks, rule = np.repeat([0.4, 0.6, 0.1], [100, 100, 800]), ReviewLimit(0.15)
    rows = with_fillings(np.column_stack([1 - risks, risks])[None], np.zeros(1000, dtype=bool))
    assert (undecided(rule, rows, rule.settle(rows, None).thresholds) == (risks == 0.4)).all()


@pytest.mark.parametrize("steps", [None, 24])
def test_new_rows_exceed_the_limit_at_most_one_time_in_ten(steps):
    """With few steps many rows are equally sure, as with whole points."""
    rng, rule = np.random.default_rng(0), ReviewLimit(0.15)

    def drawn(n_rows):
        risk = rng.beta(1, 2, n_rows)
        risks = np.array([risk, np.where(rng.random(n_rows) < 0.06, risk**2, risk)])
        risks = risks if steps is None else (risks * steps).round() / steps
        return with_fillings(np.stack([1 - risks, risks], axis=2), rng.random(n_rows) < 0.01)

    population, shares = drawn(10_000), []
    for _ in range(200):
        settled = rule.settle(drawn(500), None)
        assert settled.met
        shares.append(undecided(rule, population, settled.thresholds).mean())
    assert np.mean(np.array(shares) > 0.15) <= 0.14  # a tenth, and two standard errors
    assert np.mean(shares) > 0.11


def share_left(model, data):
    return 1 - model.predict_set(data).determinate.mean()


@pytest.mark.parametrize("holdout", [None, 0.4])
@pytest.mark.parametrize(
    "base",
    [AdditiveLearner(), AdditiveLearner(whole_points=WholePoints(doubling=20))],
    ids=["curves", "whole points"],
)
@pytest.mark.unfamiliar_rows
def test_a_lender_gets_about_the_share_that_was_asked_for(base, holdout):
    model = DecisionLearner(base, ReviewLimit(0.15), holdout, folds=3)(LOANS)
    # Three standard errors around 13.5%, for the 800 or 2,000 rows that set the threshold.
    assert share_left(model, NEW_LOANS) == pytest.approx(0.135, abs=0.04 if holdout else 0.025)
    assert model.assessment.guaranteed == bool(holdout)
    assert "undecided, within the limit of 15%" in model.assessment.headline
    retuned = pickle.loads(pickle.dumps(model)).retune(NEW_LOANS[:3000], rule=ReviewLimit(0.3))
    assert "give a guarantee of at most 30% of the rows left undecided" in str(retuned.assessment)
    assert 0.26 < share_left(retuned, NEW_LOANS[3000:]) < 0.31


@pytest.mark.parametrize(
    "base", [NCCLearner(), AdditiveLearner(whole_points=WholePoints())], ids=["NCC", "whole points"]
)
def test_a_new_fit_takes_no_crowd_of_equal_rows_over_the_limit(base):
    """Each fold's model has its own probability for the many men of one deck."""
    titanic = Table("titanic")
    fitted = DecisionLearner(base, Utility())(titanic)
    for share in np.arange(0.1, 0.7, 0.05):
        model = fitted.with_rule(ReviewLimit(share))
        assert share_left(model, titanic) <= share
        assert "within the limit" in model.assessment.headline


def test_the_doubt_of_the_base_does_not_put_the_limit_out_of_reach():
    rows = HEART[~np.isnan(HEART.X).any(axis=1)]
    model = DecisionLearner(NCCLearner(s=50), Utility(0.5))(rows)
    assert share_left(model, rows) > 0.4
    model = model.with_rule(ReviewLimit(0.15))
    assert model.assessment.met
    assert 0.08 < share_left(model, rows) < 0.15
    assert model.tradeoff()["determinacy"].max() == 1
    reasons = model.explain_all(rows).query("cause != 'decided'")
    assert set(reasons["cause"]) == {"rule"}
    assert reasons["sentence"].str.contains("the review limit of 15% asks for").all()


@pytest.mark.unfamiliar_rows
def test_rows_that_are_never_forced_may_alone_exceed_the_limit():
    gappy = remove_values(HEART, ["thal"], 0.3, selective=False)
    learner = DecisionLearner(NaiveBayesLearner(), ReviewLimit(0.1), 0.5, required=["thal"])
    with pytest.warns(CredalWarning, match="cannot be met .* are never forced, and alone make"):
        model = learner(gappy)
    assessment, sets = model.assessment, model.predict_set(gappy)
    assert (assessment.met, assessment.guaranteed) == (False, False)
    assert sets.determinate.tolist() == (~np.isnan(gappy.get_column("thal"))).tolist()
    left = f"{1 - assessment.decided / assessment.rows:.1%}"
    assert f"Leaves {left} undecided, over the limit of 10%" in assessment.headline
    assert f"alone make {left} of the rows, which is over the limit of 10%" in assessment.advice
    assert "nothing is decided" not in str(assessment)
    enough = int(assessment.advice.partition("raise the limit to ")[2].partition("%")[0])
    assert model.with_rule(ReviewLimit(enough / 100)).assessment.met


@pytest.mark.unfamiliar_rows
def test_a_batch_is_held_to_the_limit_with_no_outcomes():
    model = DecisionLearner(rule=ReviewLimit(0.15), folds=2)(LOANS)
    usual = NEW_LOANS[:1000].transform(Domain(LOANS.domain.attributes))
    gappy = remove_values(usual, ["score"], 0.5, selective=False, mark=False)
    left = f"{share_left(model, gappy):.1%}"
    assert f"review limit of 15% is broken: {left} are undecided" in str(check_batch(model, gappy))
    assert "no sign that the review limit of 15% is broken" in str(check_batch(model, usual))
    assert "does not test the review limit" in str(audit(model, NEW_LOANS[:1000]))


def test_it_says_why_it_leaves_far_fewer_rows_than_it_may():
    def advice(risks, share=0.15):
        rule, q = ReviewLimit(share), np.column_stack([1 - risks, risks])
        return rule.advice(rule.settle(forecast(q, 0 * risks.astype(int)), None).shortfall)

    steps = np.repeat([0.45, 0.4, 0.1], [30, 200, 770])
    assert advice(steps).startswith("Only 3.0% of the rows are left undecided. Equally sure")
    assert "the next would make it 23.0%, which is too many" in advice(steps)
    assert "too little margin for chance" in advice(np.linspace(0, 0.4, 40))
    assert advice(np.linspace(0, 0.4, 40), 0.05).startswith("Setting the limit of 5% takes 45 rows")
    assert advice(np.repeat([0.5, 0.1], 50)).startswith("Exact ties are never forced")


@pytest.mark.parametrize("share", [15, 0, 1, "15%", None])
def test_a_bad_share_is_refused(share):
    with pytest.raises(ValueError, match="Write a share as a fraction"):
        ReviewLimit(share)
