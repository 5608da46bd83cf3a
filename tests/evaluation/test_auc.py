import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import AdditiveLearner, NCCLearner, estimate_auc, evaluate
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.evaluation import auc
from tests.additive.tables import drawn, loans

HEART = Table("heart_disease")


@pytest.fixture
def fitted(monkeypatch):
    """The tables that were learned from."""
    tables, fit = [], auc.fit
    monkeypatch.setattr(auc, "fit", lambda x, data, y: tables.append(data) or fit(x, data, y))
    return tables


def pairs_in_order(probabilities, is_own):
    gaps = probabilities[is_own, None] - probabilities[~is_own]
    return (gaps > 0) + (gaps == 0) / 2


@pytest.mark.parametrize("data", [HEART, Table("iris")], ids=["two classes", "three"])
def test_the_figures_are_those_of_evaluate_and_of_every_pair_of_rows(data):
    learners = [NCCLearner(s=20), NaiveBayesLearner()]
    results = evaluate(data, learners, CrossValidation(k=5))
    estimate, (one, other) = estimate_auc(data, *learners), results.scores()["auc"]
    assert (estimate.auc, estimate.change) == pytest.approx((one, one - other))
    tested, shifts, n_pairs = results.to_orange(), np.zeros(len(data)), 0
    for c in range(len(data.domain.class_var.values)):
        is_own = tested.actual == c
        gains = np.subtract(*(pairs_in_order(p[:, c], is_own) for p in tested.probabilities))
        shifts[is_own] += (gains - gains.mean()).sum(axis=1)
        shifts[~is_own] += (gains - gains.mean()).sum(axis=0)
        n_pairs += gains.size
    assert estimate.margin == pytest.approx(1.96 * np.linalg.norm(shifts) / n_pairs)
    assert estimate.margin > 0
    assert f"{estimate.change:+z.3f} ± {estimate.margin:.3f}" in str(estimate)


@pytest.mark.filterwarnings("ignore:.*copies of others")
def test_copies_stay_in_one_fold_and_do_not_narrow_the_interval(fitted):
    data, learners = loans(150), (AdditiveLearner(ignore=["score"]), AdditiveLearner())
    copied = estimate_auc(data[np.tile(np.arange(150), 4)], *learners)
    assert all(set(np.unique(rows.ids, return_counts=True)[1]) == {4} for rows in fitted)
    assert [rows.ids.tolist() for rows in fitted[:5]] == [rows.ids.tolist() for rows in fitted[5:]]
    assert copied.margin == pytest.approx(estimate_auc(data, *learners).margin, rel=0.25)


@pytest.mark.parametrize(("risk", "n_folds"), [(0.45, 2), (0.02, 5)])
def test_a_large_table_takes_fewer_folds_unless_its_class_is_rare(fitted, risk, n_folds):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 40_000) + 0.0
    estimate = estimate_auc(drawn(x, risk * (0.5 + x), rng), NCCLearner())
    assert (estimate.folds, estimate.rows, len(fitted)) == (n_folds, 8_000 * n_folds, n_folds)
    assert ("2 of 5 folds" in str(estimate)) == (n_folds == 2)


def test_only_what_changes_the_probabilities_is_fitted_again(fitted):
    trials, first = auc.AucTrials(loans(150)), AdditiveLearner()
    trials.estimate(first, None, no_progress)
    assert trials.estimate(AdditiveLearner(odds=3), first, no_progress).change == 0
    assert len(fitted) == 5
    assert trials.estimate(AdditiveLearner(cuts={"score": []}), first, no_progress).change != 0
    assert len(fitted) == 10
