import numpy as np
import pytest
from joblib import parallel_config
from Orange import evaluation as stock
from Orange.classification import NaiveBayesLearner, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import Discretize, EntropyMDL, SelectBestFeatures
from Orange.preprocess.score import ANOVA
from Orange.preprocess.transformation import Lookup

from orangecontrib.credal import (
    CredalWarning,
    NCCLearner,
    RepeatedCrossValidation,
    TANCLearner,
    caution_curve,
    evaluate,
)
from orangecontrib.credal.data.encoding import Encoder
from tests.odd_learners import Broken
from tests.tables import changed, table

HEART, IRIS = Table("heart_disease"), Table("iris")
THREE = stock.CrossValidation(k=3)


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
        return evaluate(data, [learner], THREE, **options).scores()["discounted_accuracy"].item()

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
