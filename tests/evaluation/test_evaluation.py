import baycomp
import numpy as np
import pytest
from joblib import parallel_config
from Orange import evaluation as stock
from Orange.classification import Learner, NaiveBayesLearner, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import Discretize, EntropyMDL, SelectBestFeatures
from Orange.preprocess.score import ANOVA
from Orange.preprocess.transformation import Lookup
from scipy.stats import chi2

from orangecontrib.credal import (
    CredalWarning,
    LNCCLearner,
    NCCLearner,
    RepeatedCrossValidation,
    TANCLearner,
    caution_curve,
    evaluate,
)
from orangecontrib.credal.core.common.scores import Answers, outcome_shares, rank_test, set_scores
from orangecontrib.credal.data.encoding import Encoder
from tests.tables import changed, table

HEART, IRIS = Table("heart_disease"), Table("iris")
THREE = stock.CrossValidation(k=3)


class Broken(Learner):
    name = "broken"

    def fit_storage(self, data):
        raise RuntimeError("no luck")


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
    ncc, bayes = (row.tolist() for _, row in results.scores().iterrows())
    assert ncc == pytest.approx([0.5, 0.75, 1, 2, 5 / 8, 5.6 / 8, 6.2 / 8, 0.75, 0.25])
    assert bayes == pytest.approx([1, 0.5, np.nan, np.nan, 0.5, 0.5, 0.5, 0.5, np.nan], nan_ok=True)
    assert results.rank_test(0, 1)[:2] == (3, 1)
    assert results.set_confusion().counts.to_dict("index") == {
        "a": {"a": 3, "b": 1, "a or b": 1},
        "b": {"a": 0, "b": 0, "a or b": 3},
    }


def test_the_rank_test_is_friedmans_with_ties():
    first = answers([1] * 9 + [2] * 2 + [2] * 5, [1] * 11 + [0] * 5)
    second = answers([2] * 9 + [1] * 2 + [1] * 5, [1] * 11 + [0] * 5)
    ranks = np.array([[1, 2]] * 9 + [[2, 1]] * 2 + [[1.5, 1.5]] * 5)
    statistic = ((ranks.sum(axis=0) - 16 * 1.5) ** 2).sum() / ((ranks - 1.5) ** 2).sum()
    assert rank_test(first, second, np.ones(16)) == pytest.approx((9, 2, chi2.sf(statistic, 1)))
    assert rank_test(first, first, np.ones(16)) == (0, 0, 1)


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


@pytest.mark.parametrize(
    "sampling",
    [
        THREE,
        stock.CrossValidation(k=3, stratified=False),
        RepeatedCrossValidation(3, 2),
        stock.CrossValidationFeature(feature=HEART.domain["chest pain"]),
        stock.ShuffleSplit(n_resamples=3, test_size=0.3),
        stock.LeaveOneOut(),
        stock.TestOnTrainingData(),
    ],
    ids=lambda sampling: type(sampling).__name__,
)
def test_folds_and_precise_answers_are_those_of_orange(sampling):
    data, pair = HEART[:60], [NCCLearner(), NaiveBayesLearner()]
    expected, found = sampling(data, pair), evaluate(data, pair, sampling).to_orange()
    assert np.array_equal(found.row_indices, expected.row_indices)
    assert np.array_equal(found.predicted, expected.predicted)
    assert found.probabilities == pytest.approx(expected.probabilities)
    assert stock.CA(found) == pytest.approx(stock.CA(expected))


def test_nothing_is_fitted_outside_the_folds():
    rng = np.random.default_rng(0)
    domain = Domain([ContinuousVariable(f"x{j}") for j in range(1500)], DiscreteVariable("y", "ab"))
    noise = Table.from_numpy(domain, rng.normal(size=(60, 1500)), np.arange(60) % 2)
    select = SelectBestFeatures(ANOVA(), k=20)

    def accuracy(data, learner, **options):
        return evaluate(data, [learner], **options).scores()["discounted_accuracy"].item()

    ncc, bayes = NCCLearner(), NaiveBayesLearner()
    assert max(accuracy(noise, ncc), accuracy(noise, bayes, preprocessor=select)) < 0.63
    leaked = accuracy(Discretize(EntropyMDL())(noise), ncc), accuracy(select(noise), bayes)
    assert min(leaked) > 0.8


def test_a_failing_learner_does_not_stop_the_rest():
    with pytest.warns(CredalWarning, match="broken failed: no luck"):
        results = evaluate(IRIS, [Broken(), NCCLearner(), NCCLearner(s=2)], THREE)
    assert results.errors == {"broken": "no luck"}
    assert results.scores()["u65"].isna().to_dict() == {
        "broken": True,
        "NCC (1)": False,
        "NCC (2)": False,
    }
    assert results.to_orange().learner_names == ["NCC (1)", "NCC (2)"]
    assert "NCC (2) set" in results.to_table().domain


def test_the_callbacks_exception_cancels_and_is_no_failure():
    def cancel(share):
        if share > 0.2:
            raise KeyError("stop")

    with pytest.raises(KeyError, match="stop"):
        evaluate(IRIS, [NCCLearner()], callback=cancel)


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


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (IRIS.transform(Domain(IRIS.domain.attributes)), {}, "no target"),
        (Table("housing"), {}, "is numeric"),
        (IRIS[:50], {}, "Every row has the class 'Iris-setosa'"),
        (IRIS[::30], {}, "10 folds cannot be made of 5 rows"),
        (IRIS, {"test_data": IRIS.transform(Domain(IRIS.domain.attributes))}, "unlabelled"),
        (IRIS, {"test_data": changed(IRIS, Y=IRIS.Y * np.nan)}, "No row for testing has a class"),
        (IRIS, {"test_data": HEART}, "does not match 'iris'"),
        (
            IRIS,
            {"test_data": IRIS.transform(Domain([ContinuousVariable("z")], IRIS.domain.class_var))},
            "no column in common",
        ),
        (IRIS, {"test_data": IRIS, "sampling": THREE}, "either"),
        (IRIS[:51], {"sampling": stock.ShuffleSplit()}, "turn off stratification"),
    ],
)
def test_bad_input_names_its_cause(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(data, [NCCLearner()], **options)


def test_unlabelled_rows_and_small_classes_are_noticed():
    data = changed(IRIS, Y=np.where(np.arange(150) % 10, IRIS.Y, np.nan))
    with pytest.warns(CredalWarning, match="no class: 15 rows"):
        results = evaluate(data, [NCCLearner()])
    assert np.array_equal(np.sort(results.row_indices), np.flatnonzero(~np.isnan(data.Y)))
    with pytest.warns(CredalWarning, match="Fewer rows than the 10 folds.*'Iris-virginica'"):
        evaluate(IRIS[:103], [NCCLearner()])


def test_test_data_with_other_classes_is_scored_by_name():
    train = table({"f": ["p", "q"], "y": ["a", "b"]}, [("p", "a"), ("q", "b")] * 9)
    test = table({"f": ["q", "p"], "y": ["new", "b"]}, [("q", "b"), ("p", "b"), ("q", "new")])
    with pytest.warns(CredalWarning, match="class of 1 test row"):
        results = evaluate(train, [NCCLearner(), NaiveBayesLearner()], test_data=test)
    assert results.scores()["single_accuracy"].tolist() == pytest.approx([1 / 3] * 2)
    assert stock.CA(results.to_orange()) == pytest.approx(1 / 3)


def test_parallel_and_dask_runs_give_the_same_results():
    distributed = pytest.importorskip("distributed")
    mixed = [NCCLearner(), TANCLearner(), RandomForestLearner(random_state=0)]
    expected = evaluate(HEART, mixed, THREE).fold_scores()
    assert evaluate(HEART, mixed, THREE, n_jobs=2).fold_scores().equals(expected)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
        distributed.get_task_stream(client) as tasks,
        parallel_config(backend="dask"),
    ):
        assert evaluate(HEART, mixed, THREE, n_jobs=-1).fold_scores().equals(expected)
    assert tasks.data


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


@pytest.mark.parametrize("run", [evaluate, caution_curve])
def test_each_fold_is_counted_and_read_once(run, monkeypatch):
    calls = []
    for name in ("encode_training", "encode"):
        real = getattr(Encoder, name)
        monkeypatch.setattr(Encoder, name, lambda *a, f=real: calls.append(f.__name__) or f(*a))
    run(IRIS, [NCCLearner()], THREE)
    assert calls == ["encode_training", "encode"] * 3


@pytest.mark.filterwarnings("ignore:Fewer rows than", "error:The least populated")
@pytest.mark.parametrize(
    "sampling", [stock.CrossValidation(random_state=3), RepeatedCrossValidation(7, 2)]
)
def test_small_classes_get_oranges_folds_without_its_global_warning(sampling):
    zoo = Table("zoo")
    found = evaluate(zoo, [NCCLearner()], sampling).row_indices
    with pytest.warns(UserWarning, match="least populated"):
        assert found.tolist() == [row for _, test in sampling.get_indices(zoo) for row in test]


def test_repeats_with_no_seed_are_new_folds():
    rows = evaluate(
        IRIS, [NCCLearner()], RepeatedCrossValidation(3, 2, random_state=None)
    ).row_indices
    assert sorted(rows[:150]) == sorted(rows[150:]) == list(range(150))
    assert rows[:150].tolist() != rows[150:].tolist()


@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
def test_joblibs_other_backends(backend):
    pair, five = [NCCLearner(), Broken()], stock.CrossValidation(k=5)
    with pytest.warns(CredalWarning, match="broken failed"):
        expected = evaluate(IRIS, pair, five).fold_scores()
    with parallel_config(backend=backend), pytest.warns(CredalWarning, match="broken failed"):
        assert evaluate(IRIS, pair, five, n_jobs=2).fold_scores().equals(expected)


def test_a_test_row_that_the_targets_recipe_gives_no_class_is_not_scored():
    two = Lookup(IRIS.domain.class_var, np.array([0, 1, np.nan]))
    train = IRIS[:100].transform(
        Domain(IRIS.domain.attributes, DiscreteVariable("iris", "ab", two))
    )
    with pytest.warns(CredalWarning, match="Left out of testing.*50 rows"):
        results = evaluate(train, [NCCLearner()], test_data=IRIS)
    assert results.decided_counts().iloc[0, :3].tolist() == [100, 100, 0]
