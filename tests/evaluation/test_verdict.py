import re

import numpy as np
import pytest
from Orange.classification import MajorityLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation, ShuffleSplit
from Orange.evaluation import TestOnTrainingData as OnTraining

from orangecontrib.credal import (
    Costs,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    NCCLearner,
    evaluate,
)
from orangecontrib.credal.evaluation.folds import make_folds
from orangecontrib.credal.evaluation.results import EvaluationResults, Outcome

DOMAIN = Domain([], DiscreteVariable("y", ("ill", "well")))


def table(n_rows, weight=None):
    weights = None if weight is None else np.full(n_rows, weight)
    return Table.from_numpy(DOMAIN, np.empty((n_rows, 0)), np.arange(n_rows) % 2, W=weights)


def results_of(folds, costs=None, **rights):
    """Results in which each named learner is right exactly on the given tested rows."""
    outcomes = []
    for is_right in rights.values():
        answer = np.where(is_right, folds.actual, 1 - folds.actual)
        mask = np.eye(2, dtype=bool)[answer]
        outcomes.append(
            Outcome(mask, np.zeros(len(mask), bool), answer, mask.astype(float), answer)
        )
    return EvaluationResults(
        folds, [MajorityLearner()] * len(rights), outcomes, list(rights), costs
    )


FOLDS = make_folds(table(400), CrossValidation(k=10), None)


def right(share, seed, n_rows=400):
    return np.random.default_rng(seed).random(n_rows) < share


def test_a_lead_is_clear_only_where_the_folds_show_it():
    results = results_of(FOLDS, poor=right(0.6, 0), good=right(0.9, 1), near=right(0.88, 2))
    assert results.scores()["u65"].idxmax() == "good"
    text = results.verdict()
    assert text.startswith("good has the highest u65")
    assert "clearly ahead of poor (" in text
    assert "do not show that good is ahead of near" in text
    assert "99.2%" in text
    assert "negligibly from near" in results.verdict(rope=0.15)
    assert "alone does not make" in results.verdict("single_accuracy")


@pytest.mark.parametrize("has_folds", [True, False])
def test_equal_learners_are_rarely_told_apart(has_folds):
    folds = FOLDS if has_folds else make_folds(table(4), None, table(400, weight=50.0))
    claims = 0
    for seed in range(40):
        rights = {name: right(0.8, [seed, n]) for n, name in enumerate("abc")}
        claims += "clearly" in results_of(folds, **rights).verdict()
    assert claims <= 3


@pytest.mark.parametrize("has_folds", [True, False])
def test_the_table_of_pairs_agrees_with_the_sentence(has_folds):
    folds, seen = FOLDS if has_folds else make_folds(table(4), None, table(400)), set()
    for seed in range(12):
        shares = {"a": 0.9, "b": 0.84, "c": 0.8, "d": 0.7}
        results = results_of(folds, **{x: right(p, [seed, ord(x)]) for x, p in shares.items()})
        text, pairs = results.verdict(), results.comparisons().query("first == 'a'")
        named = " ".join(
            re.findall(r"(?:clearly ahead of|more often than) (.*?)\. ?(?:[A-Z]|$)", text)
        )
        if text.startswith("a has"):
            for name, verdict in pairs[["second", "verdict"]].to_numpy():
                assert (verdict == "ahead") == (f"{name} (" in named), text
                seen.add(verdict)
    assert seen == {"ahead", "unclear"}


def test_the_lowest_cost_leads():
    is_ill = FOLDS.actual == 0
    rights = {"bold": ~is_ill | right(0.6, 0), "wary": is_ill | right(0.3, 1)}
    results = results_of(FOLDS, Costs({"ill": {"well": 10}}), **rights)
    assert "bold is clearly ahead" in results.verdict()
    text = results.verdict("cost")
    assert f"wary has the lowest mean cost here, {(~rights['wary']).mean():.3f}" in text
    assert "wary is clearly ahead" in text
    assert "bold" not in text.replace("clearly ahead of bold", ""), "there is one verdict"
    assert results.comparisons("cost")["verdict"].tolist() == ["behind"]


def test_folds_that_agree_exactly_prove_nothing():
    folds, always = make_folds(table(4), CrossValidation(k=2), None), np.ones(4, bool)
    assert "clearly" not in results_of(folds, a=always, b=~always).verdict()
    assert "a, b share" in results_of(folds, a=always, b=always).verdict()


def test_one_test_set_has_only_the_rank_test():
    folds = make_folds(table(4), None, table(400))
    text = results_of(folds, poor=right(0.6, 0), good=right(0.9, 1)).verdict()
    assert "One test set cannot show" in text
    assert "good gave the better answer clearly more often than poor" in text
    # The chi-square p of 4 to 0 is 0.046, and the exact one 0.125.
    few = results_of(folds, a=np.ones(400, bool), b=np.arange(400) >= 4)
    assert few.rank_test("a", "b") == pytest.approx((4, 0, 0.125))
    assert few.rank_test("a", "b").outcome == "tie"
    assert "no clear difference" in few.verdict()


def test_what_allows_no_verdict():
    assert results_of(FOLDS, only=right(0.9, 0)).verdict().startswith("No verdict")
    folds = make_folds(table(400), OnTraining(), None)
    assert "training data" in results_of(folds, a=right(0.9, 0), b=right(0.5, 1)).verdict()
    with pytest.raises(ValueError, match="Give evaluate some costs"):
        results_of(FOLDS, only=right(0.9, 0)).verdict("cost")


def test_a_class_counts_each_of_its_tested_rows_once():
    results = evaluate(
        Table("heart_disease"),
        [NCCLearner()],
        ShuffleSplit(n_resamples=3, train_size=0.5, test_size=None),
    )
    distinct = [len(set(results.row_indices[results.actual == c])) for c in (0, 1)]
    assert results.class_scores()["rows"].tolist() == pytest.approx(distinct)


def test_a_verdict_names_the_class_that_its_winner_neglects():
    is_ill = FOLDS.actual == 0
    results = results_of(FOLDS, bold=~is_ill | right(0.6, 0), even=right(0.6, 1))
    n_missed = (is_ill & ~right(0.6, 0)).sum()
    assert "bold is clearly ahead" in results.verdict()
    assert f"But bold misses {n_missed} of 200 rows of 'ill'" in results.verdict()
    assert results.comparisons()["neglected"].tolist() == ["ill"]
    assert results.scores().loc["bold", "worst_miss_rate"] == n_missed / 200
    assert results.verdict("worst_miss_rate").startswith("even has the lowest miss rate")
    assert "But" not in results.verdict("worst_miss_rate")


def test_an_aim_that_fails_in_some_folds_is_not_said_to_fail_in_all():
    learner = DecisionLearner(NCCLearner(), ErrorLimit(0.1), folds=2)
    with pytest.warns(CredalWarning) as told:
        results = evaluate(Table("heart_disease"), [learner], CrossValidation(k=4))
    n_unmet = (results.fold_scores()["determinacy"] == 0).sum()
    assert 0 < n_unmet < 4
    (notice,) = (str(warning.message) for warning in told)
    assert f"cannot be met in {n_unmet} of 4 folds" in notice
