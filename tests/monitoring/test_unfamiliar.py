import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.classification import LogisticRegressionLearner, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Discretize, Impute, Normalize
from Orange.projection import PCA
from scipy import sparse

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    LNCCLearner,
    MissLimit,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    Utility,
    check_batch,
)
from tests.oracles.monitoring import is_unfamiliar
from tests.tables import changed
from tests.test_saved import FOLDER, SECOND

from .tables import BATCH, HEART, TRAIN, quietly, reloaded, respelled, with_cells

IRIS = Table("iris")
OLD = with_cells(BATCH[:20], "max HR", 450, 3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([1e-7, 0.3, 1, 450, 1e9]), st.booleans())
def test_against_the_definition(seed, scale, is_sparse):
    rng = np.random.default_rng(seed)
    features = [*map(ContinuousVariable, "abc"), DiscreteVariable("d", "012")]
    domain, centres = Domain(features, DiscreteVariable("y", "01")), rng.integers(-9, 9, 3)

    def rows(n, spread, gaps, zeros):
        X = np.c_[scale * (centres + spread * rng.normal(size=(n, 3))), rng.integers(3, size=n)]
        X[rng.random(X.shape) < zeros] = 0
        X[rng.random(X.shape) < gaps] = np.nan
        stored = sparse.csr_matrix(X) if is_sparse else X
        return X, Table.from_numpy(domain, stored, np.arange(n) % 2.0)

    (seen, train), (X, batch) = rows(40, 1, 0.1, rng.choice([0, 0.3])), rows(80, 3, 0.45, 0.1)
    model = quietly(DecisionLearner(RandomForestLearner(2), folds=2), train)
    low, high = model.training_profile.low[:3], model.training_profile.high[:3]
    least, most = np.nanmin(seen[:, :3], axis=0), np.nanmax(seen[:, :3], axis=0)
    assert np.all((low <= least) & (high >= most) & (high - low < 1.25 * (most - least)))
    ranges = {**dict(enumerate(zip(low, high, strict=True))), 3: None}
    expected = np.array([is_unfamiliar(row, ranges) for row in X])
    assert quietly(check_batch, model, batch).unfamiliar.tolist() == expected.tolist()
    assert quietly(model.predict_set, batch).mask[expected].all()


@pytest.mark.parametrize(
    "rule", [Utility(), ErrorLimit(0.2), MissLimit(0.2), Coverage(0.8), Costs({}, undecided=9)]
)
def test_every_rule_leaves_the_row_undecided_and_says_why(rule):
    model = reloaded(DecisionLearner(NCCLearner(), rule)(TRAIN))
    with pytest.warns(CredalWarning, match="1 of 20 rows is unlike.*left undecided. In row 4"):
        sets = model.predict_set(OLD)
    assert sets.labels()[3] == ("0", "1")
    why, all_rows = quietly(model.explain, OLD[3]), quietly(model.explain_all, OLD)
    assert (why.cause, why.cause_features) == ("unfamiliar", ("max HR",))
    assert "max HR is 450; training had 90 to 210" in why.sentence == all_rows["sentence"][3]
    trusting = DecisionLearner(NCCLearner(), rule, doubt_unfamiliar=False)(TRAIN)
    with pytest.warns(CredalWarning, match="may be answered wrongly"):
        answers = reloaded(trusting).predict_set(OLD)
    assert answers.determinate[3]


@pytest.mark.parametrize(
    "kind", [NCCLearner, TANCLearner, LNCCLearner, ScorecardLearner, AdditiveLearner]
)
def test_plain_learners_keep_their_answers_and_warn(kind):
    model = reloaded(kind()(TRAIN))
    with pytest.warns(CredalWarning, match="max HR is 450"):
        sets = model.predict_set(OLD)
    with pytest.warns(CredalWarning, match="max HR is 450"):
        model(OLD)
    assert "max HR is 450" in quietly(model.explain, OLD[3]).sentence
    model.training_profile = None
    assert (model.predict_set(OLD).mask == sets.mask).all()


def test_a_code_a_blank_row_and_an_infinity():
    model, X = DecisionLearner(LogisticRegressionLearner())(IRIS), IRIS.X[:4].copy()
    X[0, 1], X[1], X[2, 1:] = -999, np.nan, np.nan
    assert quietly(check_batch, model, changed(IRIS[:4], X=X)).problems().to_dict() == {
        0: "sepal width is -999; training had 2 to 4.4",
        1: "every feature that the model uses is blank",
    }
    endless = with_cells(IRIS[:1], "petal width", np.inf)
    assert check_batch(NCCLearner()(IRIS), endless).unfamiliar.all()


def test_a_feature_that_is_not_used_does_not_count():
    model = AdditiveLearner(max_features=2)(TRAIN)
    assert "cholesterol" in model.unused_features
    assert not check_batch(model, with_cells(BATCH[:9], "cholesterol", 1e6)).unfamiliar.any()


@pytest.mark.parametrize("learner", [NCCLearner(), DecisionLearner(NCCLearner(), ErrorLimit(0.1))])
def test_a_value_that_could_not_be_read_is_not_one_to_measure(learner):
    model, batch = learner(TRAIN), respelled(BATCH, "thal", ["x", "y", "z"])
    why, is_known = quietly(model.explain_all, batch), ~np.isnan(batch.get_column("thal"))
    assert "thal" not in why["measure_next"][is_known].tolist()
    assert why["sentence"][is_known].str.contains("could not be read; training had 'no").all()
    assert set(why["cause"][is_known]) <= {"decided", "unfamiliar"}


@pytest.mark.parametrize(
    "learner",
    [
        NCCLearner(preprocessors=[Discretize()]),
        AdditiveLearner(preprocessors=[Impute(), lambda data: PCA(2)(data)(data)]),
        DecisionLearner(LogisticRegressionLearner(preprocessors=[lambda x: PCA(2)(x)(x)])),
    ],
    ids=["Discretize", "PCA", "rule over PCA"],
)
def test_the_profile_is_in_the_users_columns_behind_a_preprocessor(learner):
    found = check_batch(learner(IRIS), with_cells(IRIS[:3], "petal length", 47, 1))
    assert found.problems().to_dict() == {1: "petal length is 47; training had 1 to 6.9"}


def test_normalising_before_the_learner_is_undone():
    model = AdditiveLearner()(Normalize()(IRIS))
    found = check_batch(model, with_cells(IRIS[:3], "petal length", 47, 1))
    assert found.problems().to_dict() == {1: "petal length is 47; training had 1 to 6.9"}


def test_a_date_gets_its_own_advice():
    domain = Domain([TimeVariable("seen", have_date=True)], IRIS.domain.class_var)
    days = Table.from_numpy(domain, 86400.0 * (19000 + np.arange(150))[:, None], IRIS.Y)
    with pytest.warns(CredalWarning, match="seen is 2024-.*turn off doubting"):
        DecisionLearner(NCCLearner(), keep=["seen"])(days).predict_set(
            changed(days, X=days.X + 86400 * 800)
        )


@pytest.mark.filterwarnings("ignore:.*ignores the nonMAR marks")
@pytest.mark.parametrize("path", [FOLDER / "ncc.pkcls", SECOND / "error_limit.pkcls"])
def test_a_model_saved_without_a_profile_answers_as_before(path):
    model = reloaded(pickle.loads(path.read_bytes()))
    rows = with_cells(HEART[:20], "max HR", 450)
    found = check_batch(model, rows)
    assert (found.checked, found.shifted, found.unfamiliar.any()) == (False, (), False)
    assert "cannot be checked" in str(found)
    assert (
        model.predict_set(rows).mask == model.predict_set(with_cells(rows, "max HR", 202)).mask
    ).all()


def test_a_saved_profile_holds_no_row_and_does_not_grow():
    X = np.random.default_rng(0).normal(size=(40_000, 4))
    small, large = (
        pickle.dumps(NCCLearner()(Table.from_numpy(IRIS.domain, X[:n], np.arange(n) % 3.0)))
        for n in (10_000, 40_000)
    )
    assert len(large) < 1.02 * len(small)
    assert not any(cell.tobytes() in large for cell in (*X.min(axis=0), *X.max(axis=0), *X[0]))


def test_a_table_of_the_model_s_own_intervals_is_familiar():
    model = DecisionLearner(NCCLearner())(IRIS)
    cut = IRIS.transform(model.domain)
    assert model.predict_set(cut).labels() == model.predict_set(IRIS).labels()
    assert model.predict_set(cut).determinate.mean() > 0.9


def test_an_infinity_is_familiar_only_if_training_had_one():
    endless = with_cells(TRAIN, "max HR", np.inf, 3)
    assert not check_batch(AdditiveLearner()(endless), endless).unfamiliar.any()
    assert np.flatnonzero(check_batch(AdditiveLearner()(TRAIN), endless).unfamiliar).tolist() == [3]
