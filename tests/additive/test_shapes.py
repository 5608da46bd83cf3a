"""The user's own shapes, for curves and for whole points, and the choice of a short model."""

import json
import pickle

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table
from Orange.preprocess import Continuize, Impute, Normalize
from scipy.special import expit

from orangecontrib.credal import AdditiveLearner, CredalWarning, DecisionLearner, WholePoints
from orangecontrib.credal.deciding.totals import card_of
from tests.export.test_loading import assert_same, through_json

from .tables import drawn, effects, loans, numbers

HEART, LOANS = Table("heart_disease"), loans()
SHAPES = {
    "cuts": {"age": [30, 45.7, 65]},
    "straight": ["income"],
    "special": {"score": [-9, -8]},
    "monotone": {"score": "good", "income": "good"},
    "merge": {"home": [["rent", "other", None]], "score": [[-9, -8, None]], "age": [[None, 50]]},
}
both_kinds = pytest.mark.parametrize("whole", [None, WholePoints(10)], ids=["curves", "whole"])


@pytest.fixture(scope="module", params=[None, WholePoints(10)], ids=["curves", "whole"])
def shaped(request):
    with pytest.warns(CredalWarning, match="special values: -8 in 'score'"):
        return AdditiveLearner(whole_points=request.param, **SHAPES)(LOANS)


def test_a_band_is_flat_and_holds_its_lower_edge(shaped):
    bands = [[-5, 18, 29.99], [30, 38, 45.69], [45.7, np.float32(45.7), 64.99], [65, 70, 200]]
    by_band = effects(shaped, LOANS, "age", np.ravel(bands)).reshape(4, 3)
    assert np.ptp(by_band, axis=1).max() < 1e-12
    assert np.sign(np.diff(by_band[:, 0])).tolist() == [-1, -1, 1]
    values = shaped.points().to_frame().query("feature == 'age'")["value"].tolist()
    assert values == ["below 30", "30 to under 45.7", "45.7 to under 65", "65 or more", "(blank)"]


def test_merged_values_share_their_points(shaped):
    for name, merged, apart in (
        ("home", [1, 2, np.nan], 0),
        ("score", [-9, -8, np.nan], 600),
        ("age", [50, np.nan], 20),
    ):
        *same, other = effects(shaped, LOANS, name, [*merged, apart])
        assert np.ptp(same) < 1e-12
        assert abs(other - same[0]) > 0.3


def test_a_direction_holds_beside_the_other_shapes(shaped):
    for name, cells in (("score", np.arange(300, 900)), ("income", np.arange(0, 9000, 10))):
        steps = np.diff(effects(shaped, LOANS, name, cells))
        assert steps.max() < 1e-12
        assert steps.sum() < -1


def test_straight_is_one_slope_or_equal_steps_at_equal_widths(shaped):
    if (card := card_of(shaped)) is None:
        steps = np.diff(effects(shaped, LOANS, "income", np.arange(1000, 4000, 100)))
    else:
        bands = card.lines[1].bands
        steps = np.diff([band.points for band in bands])
        assert len({band.high - band.low for band in bands[1:-1]}) == 1
    assert len(steps) > 2
    assert steps == pytest.approx(steps[0])
    assert steps[0]


def test_settings_list_the_shapes_and_are_plain_data(shaped):
    learner = AdditiveLearner(**json.loads(json.dumps(shaped.params)))
    assert learner.params == shaped.params
    assert {
        ("Cuts", "age: 30, 45.7, 65"),
        ("Straight", "income"),
        ("Direction", "higher score favours 'good', higher income favours 'good'"),
        (
            "Merged values",
            "home: rent + other + (blank); score: -9 + -8 + (blank); age: (blank) + 50",
        ),
    } < set(DecisionLearner(learner).describe_settings())


def test_a_shaped_model_is_the_same_when_loaded(shaped, tmp_path):
    for loaded in (through_json(shaped, tmp_path), pickle.loads(pickle.dumps(shaped))):
        assert_same(loaded, shaped, LOANS[:40], loans(100, seed=1))


@both_kinds
def test_straight_cuts_have_equal_steps_and_directed_ones_never_turn(whole):
    cuts, cells = {"age": [25, 40, 55, 70], "score": [500, 600, 620]}, [20, 30, 50, 60, 75]
    with pytest.warns(CredalWarning, match="contradict the constraint"):
        model = AdditiveLearner(
            whole_points=whole,
            cuts=cuts,
            straight="score",
            special={"score": -9},
            monotone={"age": "good"},
        )(LOANS)
    steps = np.diff(effects(model, LOANS, "score", [400, 550, 610, 700]))
    assert steps == pytest.approx(steps[0])
    assert steps[0] < -0.3
    assert np.diff(effects(model, LOANS, "age", cells)).max() < 1e-12


def test_bands_and_merged_values_get_their_rows_own_rate():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 9000)
    x[:3000] = np.nan
    data = drawn(x, np.where(np.isnan(x), 0.9, 0.1 + x / 5), rng)
    model = AdditiveLearner(cuts={"x0": [1, 2]}, merge={"x0": [[None, 0]]})(data)
    rates = [data.Y[rows].mean() for rows in (~(x >= 1), (x >= 1) & (x < 2), x >= 2)]
    assert expit(effects(model, data, "x0", [0.5, 1.5, 2.5])) == pytest.approx(rates, abs=0.005)


@pytest.mark.parametrize(
    "shape", [{"cuts": {"x0": [0]}}, {"straight": ["x0"]}, {"merge": {"x0": [[None, 0]]}}, {}]
)
def test_no_pair_or_hidden_break_undoes_a_shape(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 2))
    X[:100, 0] = 0.3
    risks = np.where(X[:, 0] == 0.3, 0.02, expit(X[:, 0] * (1 + 1.5 * X[:, 1])))
    model = AdditiveLearner(**shape)(data := drawn(X, risks, rng))
    below, at, above = effects(model, data, "x0", [0.29, 0.3, 0.31])
    assert bool(model.pairs) == (not shape)
    assert (abs(at - (below + above) / 2) < 1e-9) == ("cuts" in shape or "straight" in shape)


@both_kinds
def test_no_cuts_leave_only_the_blanks_points(whole):
    model = AdditiveLearner(whole_points=whole, cuts={"income": []})(LOANS)
    low, high, blank = effects(model, LOANS, "income", [0, 9000, np.nan])
    assert low == high < blank - 0.3


def test_shapes_follow_a_preprocessor_that_scales():
    model = AdditiveLearner([Impute(), Normalize()], cuts={"age": [30]})(LOANS)
    young, below, at, old = effects(model, LOANS, "age", [18, 29.9, 30, 70])
    assert (young, at) == pytest.approx((below, old))
    assert below > at + 0.3


def test_a_rare_value_that_is_merged_stays_out_of_the_pool_in_every_fold():
    rng = np.random.default_rng(0)
    codes = np.r_[rng.integers(20, size=600), 20, 20, 21, 22]
    feature = DiscreteVariable("town", [f"t{n}" for n in range(23)])
    domain = Domain([feature], DiscreteVariable("y", ("a", "b")))
    data = Table.from_numpy(domain, codes[:, None], rng.random(604) < np.where(codes, 0.2, 0.95))
    learner = AdditiveLearner(merge={"town": [["t0", "t20"], ["t1", "(rare or new)"]]})
    model = DecisionLearner(learner, group=False, folds=2)(data).base
    first, merged, second, pooled = effects(model, data, "town", [0, 20, 1, 21])
    assert (first, second) == pytest.approx((merged, pooled))
    assert first > second + 1


@both_kinds
@pytest.mark.unfamiliar_rows
def test_a_value_that_was_filtered_out_of_training_decides_no_row(whole, tmp_path):
    pain = HEART.domain["chest pain"]
    is_new = HEART.get_column(pain) == pain.values.index("atypical ang")
    train, new = HEART[~is_new], HEART[is_new]
    before = train.X.copy()
    model = DecisionLearner(AdditiveLearner(whole_points=whole), folds=2)(train)
    for found in (model, through_json(model, tmp_path)):
        with pytest.warns(CredalWarning, match="never had.*'atypical ang'"):
            answers, reason = found.predict_set(new), str(found.explain(new[0]))
        assert not answers.determinate.any()
        assert "chest pain is 'atypical ang'" in reason
    assert model.predict_set(train).determinate.mean() > 0.6
    np.testing.assert_array_equal(train.X, before)
    merged = AdditiveLearner(merge={"chest pain": [["atypical ang", "non-anginal"]]})
    assert DecisionLearner(merged, folds=2)(train).predict_set(new).determinate.mean() > 0.6


def test_an_empty_band_is_told():
    with pytest.warns(CredalWarning, match="No training row is in these bands: 'age' 400 or more"):
        AdditiveLearner(cuts={"age": [40, 400]})(LOANS)


def test_an_ignored_feature_is_as_if_it_were_not_there():
    leak = LOANS.add_column(DiscreteVariable("outcome", ("x", "z")), LOANS.Y)
    learner = AdditiveLearner(ignore=["outcome", "noise"], cuts={"noise": [0]}, max_pairs=0)
    model = DecisionLearner(learner, folds=2)(leak)
    without = LOANS.transform(Domain(LOANS.domain.attributes[:4], LOANS.domain.class_var))
    assert model.base(leak, 1) == pytest.approx(AdditiveLearner(max_pairs=0)(without)(leak, 1))
    assert "outcome" not in model.assessment.sentence
    settings = dict(learner.describe_settings())
    assert (settings["Left out"], "Cuts" in settings) == ("outcome, noise", False)


def used(model):
    return {term.name for term in model.points().terms if term.kind == "feature"}


def test_keep_holds_a_feature_in_a_short_model():
    assert "age" not in used(AdditiveLearner(max_features=3)(HEART))
    features = used(AdditiveLearner(max_features=3, keep=["age", "diameter narrowing"])(HEART))
    assert (len(features), "age" in features) == (3, True)


def test_keep_cannot_make_a_feature_of_a_meta_and_says_so():
    age, *others = HEART.domain.attributes
    data = HEART.transform(Domain(others, HEART.domain.class_var, [age]))
    with pytest.warns(CredalWarning, match="You keep 'age', but a meta is not learned from"):
        assert "age" not in used(AdditiveLearner(max_features=3, keep=["age"])(data))


@pytest.mark.parametrize("most", [4, 7])
def test_removing_a_feature_that_was_not_chosen_changes_nothing(most):
    model = AdditiveLearner(max_features=most)(HEART)
    for name in model.unused_features:
        other = AdditiveLearner(max_features=most, ignore=name)(HEART)
        assert other(HEART, 1) == pytest.approx(model(HEART, 1), abs=1e-4)


def test_a_short_model_takes_one_of_two_twins_and_both_halves_of_a_pair():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 7))
    X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    data = drawn(X, expit(2 * X[:, 0] + 0.5 * X[:, 2] + 1.5 * X[:, 3] * X[:, 4]), rng)
    assert used(AdditiveLearner(max_features=4)(data)) - {"x0", "x1"} == {"x2", "x3", "x4"}
    assert used(AdditiveLearner(max_features=2, max_pairs=0)(data)) - {"x0", "x1"} == {"x2"}


def test_a_feature_held_against_its_effect_takes_no_place():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 3))
    data = numbers(X, rng.random(800) < expit(2 * X[:, 0] + 0.7 * X[:, 1]))
    with pytest.warns(CredalWarning, match="contradict.*'x0'"):
        assert used(AdditiveLearner(max_features=1, monotone={"x0": "no"})(data)) == {"x1"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cuts": [40]}, "cuts must be a mapping"),
        ({"cuts": {"age": [np.inf]}}, "cuts must be a mapping.*finite"),
        ({"cuts": {"Age": [40]}}, "cuts names 'Age', which is not a feature"),
        ({"cuts": {"home": [1]}}, "'home' is categorical. Merge its values instead"),
        ({"straight": ["home"]}, "straight is for numeric features"),
        ({"straight": {"age": 1}}, "straight must be columns' names"),
        ({"merge": {"home": ["rent", "other"]}}, "merge must be.*a list of groups"),
        ({"merge": {"home": [["rent", "rent"]]}}, "fewer than two values for 'home'"),
        ({"merge": {"home": [["rent", None], ["own", None]]}}, r"'\(blank\)' in two groups"),
        ({"merge": {"home": [["rent", "Own"]]}}, "'Own' in 'home', which has no such value"),
        ({"merge": {"house": [["rent", "own"]]}}, "merge names 'house', which is not a feature"),
        ({"merge": {"age": [["old", None]]}}, "'old' in 'age', which is numeric"),
        ({"merge": {"age": [[20, 30]]}}, "merge joins 20, 30 in 'age'.*use cuts"),
        ({"merge": {"home": [["own", None]]}, "preprocessors": Continuize()}, "splits it up"),
        ({"keep": ["age", "home"], "max_features": 1}, "keep holds 2 features.*max_features is 1"),
        ({"ignore": ["Age"]}, "no feature 'Age' to leave out"),
        ({"ignore": ["y"]}, "no feature 'y' to leave out"),
        ({"ignore": ["age"], "keep": ["age"]}, "'age' cannot be left out and also be kept"),
    ],
)
def test_impossible_shapes_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        AdditiveLearner(**arguments)(LOANS)
