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
from tests.oracles.monitoring import familiar_range, is_unfamiliar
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
    ends = np.array([model.training_profile.least, model.training_profile.most]).T[:3]
    for j, (first, last) in enumerate(ends):  # they are rounded outward
        inner = familiar_range(seen[~np.isnan(seen[:, j]), j], low[j], high[j])
        margins = np.array([inner[0] - first, last - inner[1]]) / (high[j] - low[j])
        assert ((margins > -1e-9) & (margins < 0.11)).all()
    ranges = {**dict(enumerate(map(tuple, ends))), 3: None}
    seldom_blank = np.flatnonzero(np.isnan(seen).sum(axis=0) < 5)
    expected = np.array([is_unfamiliar(row, ranges, seldom_blank) for row in X])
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
    X[0, 1], X[1], X[2, 1] = -999, np.nan, np.nan
    assert quietly(check_batch, model, changed(IRIS[:4], X=X)).problems().to_dict() == {
        0: "sepal width is -999; training had 2 to 4.4",
        1: "every feature that the model uses is blank",
        2: "sepal width is not known, and the model cannot try all that it may be",
    }
    endless = with_cells(IRIS[:1], "petal width", np.inf)
    assert check_batch(NCCLearner()(IRIS), endless).unfamiliar.all()


def loans(n_rows=600):
    """'last default' has a code for never, and 'stage' runs from 1 to 4."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.uniform(26, 70, n_rows), rng.integers(1, 5, n_rows), rng.exponential(900, n_rows)]
    X[::3, 2], X[1, 0] = 99999999, 85
    y = (X[:, 0] - 48) / 12 + X[:, 1] - 2.5 - 3 * (X[:, 2] > 1e7) + rng.normal(size=n_rows) > 0
    features = map(ContinuousVariable, ["age", "stage", "last default", "unused"])
    domain = Domain(list(features), DiscreteVariable("y", "01"))
    return Table.from_numpy(domain, np.c_[X, np.ones(n_rows)], 1.0 * y)


LOANS = loans()
CODED = AdditiveLearner(special={"last default": [99999999]})


@pytest.mark.parametrize("learner", [CODED, DecisionLearner(CODED, folds=2)], ids=["alone", "rule"])
def test_impossible_values_are_unfamiliar_and_a_special_value_stretches_no_range(learner):
    model = reloaded(learner(LOANS))
    assert not check_batch(model, LOANS).unfamiliar.any()
    for name, familiar, far in (
        ("age", [20, 100], [3, 130]),
        ("stage", [1, 2.5, 4], [0, 5]),
        ("last default", [0, 99999999, np.float32(99999999)], [-1, 9999999, 2e8]),
    ):
        rows = with_cells(LOANS[: len(familiar + far)], name, familiar + far)
        assert check_batch(model, rows).unfamiliar.tolist() == [x in far for x in familiar + far]


def test_the_user_s_ranges_and_required_features_hold_in_folds_and_after_loading():
    options = {"required": ["unused", "stage"], "ranges": {"age": (30, None), "unused": (0, 2)}}
    model = reloaded(quietly(DecisionLearner(CODED, folds=2, **options), LOANS))
    X = np.tile([50.0, 4, 10, 1], (6, 1))
    X[1, 0], X[2, 0], X[3, 3], X[4, 3], X[5, 1] = 500, 29, 3, np.nan, np.nan
    rows = changed(LOANS[:6], X=X)
    assert quietly(check_batch, model, rows).problems().to_dict() == {
        2: "age is 29; it must be at least 30",
        3: "unused is 3; it must be 0 to 2",
        4: "unused is blank, and is required",
        5: "stage is blank, and is required",
    }
    assert quietly(model.predict_set, rows).determinate.tolist() == [True] * 2 + [False] * 4
    assert quietly(model.explain_all, rows)["measure_next"][5] == "stage"
    assert model.assessment.decided <= (LOANS.X[:, 0] >= 30).sum() - 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": ["agee"]}, "required names 'agee'"),
        ({"ranges": {"age": (90, 18)}}, "Swap the two ends"),
        ({"ranges": {"age": 18}}, "must be two numbers"),
        ({"ranges": {"thal": (0, 1)}}, "'thal' is categorical"),
        ({"required": "age", "doubt_unfamiliar": False}, "need doubt_unfamiliar=True"),
    ],
)
def test_bad_demands_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        DecisionLearner(NCCLearner(), **options)(TRAIN)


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
    with pytest.warns(CredalWarning, match="seen is 2024-.*allow it an open range"):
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


@pytest.mark.parametrize("rule", [MissLimit(0.3), Costs({}, undecided=9)], ids=repr)
def test_the_assessment_counts_an_unfamiliar_row_as_undecided(rule):
    """These rules do not join the base's sets, so nothing else leaves such a row open."""
    learner = DecisionLearner(NCCLearner(), rule, folds=2, ranges={"age": (60, None)})
    assert 0 < learner(LOANS).assessment.decided <= (LOANS.X[:, 0] >= 60).sum()
