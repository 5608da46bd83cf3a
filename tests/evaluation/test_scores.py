"""Scores, tests and tables of results."""

import baycomp
import numpy as np
import pytest
from Orange import evaluation as stock
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import AUC, LogLoss

from orangecontrib.credal import (
    Costs,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    RepeatedCrossValidation,
    TANCLearner,
    evaluate,
)
from orangecontrib.credal.core.common.scores import (
    Answers,
    outcome_shares,
    probability_scores,
    rank_test,
    set_scores,
)
from tests.tables import table

HEART, THREE = Table("heart_disease"), stock.CrossValidation(k=3)


def answers(sizes, hits, precise=None, weights=None):
    """Sets of the first classes, whose true class is the first one or else the last."""
    truth = np.where(hits, 0, 4)
    mask = np.arange(5) < np.array(sizes)[:, None]
    weights = np.array(weights or [1.0] * len(sizes))
    return Answers(mask, truth, weights, np.where(precise or hits, truth, 1))


def test_scores_worked_out_on_paper():
    rows = answers([1, 1, 1, 2, 3], [1, 1, 0, 1, 0], [1, 1, 0, 0, 1], [1, 2, 1, 3, 1]).totals()
    assert set_scores(rows) == pytest.approx(
        {
            "determinacy": 4 / 8,
            "single_accuracy": 3 / 4,
            "set_accuracy": 3 / 4,
            "indeterminate_size": 9 / 4,
            "discounted_accuracy": (3 + 3 * 0.5) / 8,
            "u65": (3 + 3 * 0.65) / 8,
            "u80": (3 + 3 * 0.8) / 8,
            "precise_accuracy_determinate": 3 / 4,
            "precise_accuracy_indeterminate": 1 / 4,
        }
    )
    assert list(outcome_shares(rows).values()) == [3 / 8, 1 / 8, 3 / 8, 1 / 8]
    assert set_scores(answers([3], [1]).totals())["u65"] == pytest.approx(1.6 / 3 - 0.6 / 9)


def test_evaluate_on_a_case_worked_out_on_paper():
    columns = {"f": ["p", "q", "r"], "y": ["a", "b"]}
    train = table(columns, [("p", "a"), ("q", "b")] * 9)
    test = table(columns, [("p", "a"), ("q", "a"), ("r", "a"), ("r", "b")], [3, 1, 1, 3])
    results = evaluate(train, [NCCLearner(), NaiveBayesLearner()], test_data=test)
    assert list(results.scores())[9:] == ["auc", "log_loss", "worst_miss_rate"]
    # NCC misses 1 of 5 of a and none of b. Naive Bayes answers a for r, and so misses all of b.
    assert results.scores()["worst_miss_rate"].tolist() == pytest.approx([0.2, 1])
    ncc, bayes = (row.tolist()[:9] for _, row in results.scores().iterrows())
    assert ncc == pytest.approx([0.5, 0.75, 1, 2, 5 / 8, 5.6 / 8, 6.2 / 8, 0.75, 0.25])
    assert bayes == pytest.approx([1, 0.5, np.nan, np.nan, 0.5, 0.5, 0.5, 0.5, np.nan], nan_ok=True)
    assert results.rank_test(0, 1)[:2] == (3, 1)
    assert results.set_confusion().counts.to_dict("index") == {
        "a": {"a": 3, "b": 1, "a or b": 1},
        "b": {"a": 0, "b": 0, "a or b": 3},
    }


@pytest.mark.parametrize("rule", [MissLimit(0.1), Costs({"1": {"0": 2}}, undecided=0.2)])
def test_a_rule_is_scored_by_its_best_guess_and_not_by_the_class_that_it_guards(rule):
    learner, train, test = DecisionLearner(NCCLearner(), rule, folds=2), HEART[::2], HEART[1::2]
    model, results = learner(train), evaluate(train, [learner], test_data=test)
    is_open = ~model.predict_set(test).determinate
    guesses = model.explain_all(test[is_open])["best_guess"].astype(int)
    expected = np.mean(guesses == test.Y[is_open])
    assert expected != np.mean(model(test[is_open]) == test.Y[is_open])
    assert results.scores()["precise_accuracy_indeterminate"].item() == pytest.approx(expected)
    assert results.to_orange().predicted[0].tolist() == model(test).tolist()


def test_the_rank_test_is_the_exact_sign_test():
    first = answers([1] * 9 + [2] * 2 + [2] * 5, [1] * 11 + [0] * 5)
    second = answers([2] * 9 + [1] * 2 + [1] * 5, [1] * 11 + [0] * 5)
    p_value, rows = 2 * (1 + 11 + 55) / 2**11, np.arange(16)
    assert rank_test(first, second, np.ones(16), rows) == pytest.approx((9, 2, p_value))
    assert rank_test(first, second, np.full(16, 50.0), rows) == pytest.approx((450, 100, p_value))
    assert rank_test(first, first, np.ones(16), rows) == (0, 0, 1)


def test_comparisons_over_repeated_folds():
    pair = [TANCLearner(structure="mdl", s=8), NCCLearner()]
    results = evaluate(HEART, pair, RepeatedCrossValidation(5, 3))
    a, b = (results.fold_scores().loc[name, "u65"].to_numpy() for name in results.names)
    expected = baycomp.two_on_single(a, b, rope=0.01, runs=3)
    assert results.bayesian_comparison(0, 1, rope=0.01) == pytest.approx(expected, abs=1e-4)
    assert results.score_spread().loc["NCC", "u65"] == pytest.approx(b.std(ddof=1))
    ranks = results.rank_test(0, 1)
    assert ranks.wins + ranks.losses < len(HEART) / 2, "repeats must not count as new rows"
    assert (ranks.outcome, results.rank_test("NCC", "TANC").outcome) == ("loss", "win")


def test_rare_sets_are_grouped_and_cells_give_their_rows():
    zoo = Table("zoo")
    results = evaluate(zoo, [NCCLearner(s=4)], THREE)
    confusion, found = results.set_confusion(most_sets=2), results.to_table()
    assert confusion.counts.shape == (7, 10)
    assert confusion.counts.columns[-1].endswith("other sets")
    assert confusion.counts.sum(axis=1).tolist() == np.bincount(zoo.Y.astype(int)).tolist()
    for (c, column), n in np.ndenumerate(confusion.counts.to_numpy()[:, :-1]):
        rows = found[confusion.rows(c, column)]
        assert rows.Y.tolist() == [c] * int(n)
        assert set(rows.get_column("NCC set")) <= {confusion.counts.columns[column]}
    assert set(found.get_column("Fold")) == {0, 1, 2}


@pytest.mark.parametrize("name", ["heart_disease", "zoo"])
def test_auc_and_log_loss_are_oranges(name):
    data = Table(name)
    results = evaluate(data[::2], [NCCLearner(), NaiveBayesLearner()], test_data=data[1::2])
    scores, stock = results.scores(), results.to_orange()
    assert scores["auc"].tolist() == pytest.approx(list(AUC(stock)))
    assert scores["log_loss"].tolist() == pytest.approx(list(LogLoss(stock)))
    by_class = results.class_scores("NCC")["auc"]
    assert by_class.iloc[1] == pytest.approx(AUC(stock, target=1)[0])


def test_auc_and_log_loss_count_a_row_by_its_weight():
    rng = np.random.default_rng(0)
    tenths, truth, weights = rng.integers(1, 10, 40), rng.integers(0, 2, 40), rng.random(40)
    chances = np.column_stack([10 - tenths, tenths]) / 10
    pairs = [
        (weights[i] * weights[j], (np.sign(chances[i, 1] - chances[j, 1]) + 1) / 2)
        for i in np.flatnonzero(truth == 1)
        for j in np.flatnonzero(truth == 0)
    ]
    found = probability_scores(chances, truth, weights)
    assert found["auc"] == pytest.approx(
        sum(w * won for w, won in pairs) / sum(w for w, _ in pairs)
    )
    losses = [-np.log(own[c]) for own, c in zip(chances, truth, strict=True)]
    assert found["log_loss"] == pytest.approx(np.average(losses, weights=weights))
