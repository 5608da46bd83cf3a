"""The learner on real tables: its answers against the oracle, and the user's constraints."""

import pickle

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation
from Orange.preprocess import Discretize, Impute, Normalize, ProjectPCA
from scipy.special import expit

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    CredalWarning,
    DecisionLearner,
    NCCLearner,
    assumption_cost,
    caution_curve,
    mark_non_mar,
    remove_values,
)
from tests.oracles import additive as oracle
from tests.shared import needs_shared, uci
from tests.tables import changed

from .tables import drawn, numbers, risks, saved_lines

HEART, IRIS = Table("heart_disease"), Table("iris")


def assert_agrees_with_the_oracle(data):
    """Every feature has gaps in test. Some have few or many in training, and a third are marked."""
    features = data.domain.attributes
    train = remove_values(data[::2], features[::2], 0.04, selective=False)
    train = remove_values(train, features[::4], 0.2, selective=False)
    test = remove_values(data[1::2], features, 0.12, selective=False)[:: len(data) // 16]
    test = mark_non_mar(mark_non_mar(test, training=False, test=False), features[::3])
    model = AdditiveLearner(alpha=0.5)(mark_non_mar(train, training=False, test=False))
    lines, state = saved_lines(model), model.__getstate__()
    columns, classes = np.array(state["columns"]), state["classes"]
    n_blank = np.isnan(train.X).sum(axis=0)
    hides_any = (n_blank < 5) | (n_blank < len(train) / 10) | (np.arange(len(features)) % 3 == 0)
    doubts = np.where(hides_any, "any", "average")[columns]
    each = [oracle.contrasts(lines, row, doubts) for row in test.X[:, columns]]
    sets = model.predict_set(test).mask[:, classes]
    assert sets.tolist() == [oracle.undominated(*both, 0.5, 1.85) for both in each]
    for ends, z in (
        (model.probability_bounds(test), np.sqrt(2 * np.log(2))),
        (model.probability_interval(test), 1.959964),
        (model.probability_interval(test, level=0.5), 0.6744898),
    ):
        expected = np.array([oracle.bounds(*both, z) for both in each])
        assert np.stack(ends, axis=1)[:, :, classes] == pytest.approx(expected, abs=1e-6)
    assert model.robustness(test) == pytest.approx([oracle.robustness(*x, 1.85) for x in each])
    for row, (d, sigma) in zip(test, each, strict=True):
        why = model.explain(row)
        a, b = map(why.all_classes.index, why.pair)
        assert why.margin == pytest.approx(d[a, b] - np.sqrt(2 * np.log(2)) * sigma[a, b])


@pytest.mark.parametrize("data", [HEART, IRIS], ids=["heart", "iris"])
def test_answers_are_the_oracles(data):
    assert_agrees_with_the_oracle(data)


@needs_shared
@pytest.mark.parametrize("name", ["monks-1", "balance.scale", "credit.a"])
def test_answers_are_the_oracles_on_public_tables(name):
    assert_agrees_with_the_oracle(uci(name))


@pytest.mark.parametrize("name", ["heart_disease", "iris", "titanic"])
def test_the_order_of_rows_columns_values_and_classes_changes_nothing(name):
    data, rng = Table(name), np.random.default_rng(0)

    def turned(v):
        return DiscreteVariable(v.name, v.values[::-1]) if v.is_discrete else v

    variables, cells = data.domain.variables, np.column_stack([data.X, data.Y])
    for j, variable in enumerate(variables):
        if variable.is_discrete:
            cells[:, j] = len(variable.values) - 1 - cells[:, j]
    cells, features = cells[rng.permutation(len(data))], list(map(turned, variables[-2::-1]))
    other = Table.from_numpy(
        Domain(features, turned(variables[-1])), cells[:, -2::-1], cells[:, -1]
    )
    first, second = (AdditiveLearner()(x).probability_interval(data) for x in (data, other))
    assert np.array(first) == pytest.approx(np.array(second), abs=1e-7)


def swept(data, name, n_steps=400):
    """Return some real rows, each with the feature on a fine grid that passes its ends."""
    column, rows = data.get_column(name), data[np.arange(0, len(data), 15).repeat(n_steps)]
    low, high = np.nanmin(column), np.nanmax(column)
    X = np.array(rows.X)
    X[:, data.domain.index(name)] = np.tile(
        np.linspace(low - 2, high + 2, n_steps), len(X) // n_steps
    )
    return changed(rows, X=X)


@pytest.mark.filterwarnings("ignore:The data contradict", "ignore:The curve of")
@pytest.mark.parametrize("preprocessors", [None, [Impute(), Normalize()]])
@pytest.mark.parametrize("rising", ["0", "1"])
@pytest.mark.unfamiliar_rows
def test_monotone_holds_on_a_fine_grid_for_real_rows(rising, preprocessors):
    names = ["age", "cholesterol", "max HR", "major vessels colored"]
    learner = AdditiveLearner(preprocessors, monotone=dict.fromkeys(names, rising))
    for model in (learner(HEART), DecisionLearner(learner, folds=2)(HEART)):
        rises = []
        for name in names:
            found = model(swept(HEART, name), model.Probs)[:, int(rising)].reshape(-1, 400)
            assert np.diff(found).min() > -1e-12
            rises.append((found[:, -1] - found[:, 0]).max())
        assert max(rises) > 0.1


def test_a_monotone_feature_joins_no_pair_and_hides_no_special_value():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    X[:150, 0] = 0.3
    data = drawn(X, np.where(X[:, 0] == 0.3, 0.05, expit(X[:, 0] * (2 + X[:, 1]))), rng)
    assert AdditiveLearner()(data).pairs
    model = AdditiveLearner(monotone={"x0": "yes"}, special={"x1": 7})
    with pytest.warns(CredalWarning) as caught:
        model = model(data)
    assert "No training row has these special values: 7 in 'x1'" in str(caught[0].message)
    assert model.pairs == ()
    assert (np.diff(risks(model, [[0.29, 0], [0.3, 0], [0.31, 0]])) > -1e-12).all()


def test_a_constraint_that_the_data_contradict_is_kept_and_told():
    AdditiveLearner(monotone={"major vessels colored": "1", "age": "0"})(HEART)  # no warning
    with pytest.warns(CredalWarning, match="contradict.*'0' never.*'major vessels colored' rises"):
        model = AdditiveLearner(monotone={"major vessels colored": "0"})(HEART)
    points = model.points().to_frame().query("feature == 'major vessels colored'")["points"]
    assert np.ptp(points[:-1]) == 0


def test_a_gentle_slope_against_a_constraint_is_told():
    rng = np.random.default_rng(4)
    x = rng.normal(size=1500)
    with pytest.warns(CredalWarning, match="contradict"):
        AdditiveLearner(monotone={"x0": "yes"})(drawn(x, expit(-0.15 * x), rng))


@pytest.mark.parametrize("most", [None, 3])
def test_a_constraint_that_flattens_a_whole_curve_is_told(most):
    with pytest.warns(CredalWarning, match="The curve of 'max HR' is flat.*'1' never"):
        AdditiveLearner(max_features=most, monotone={"max HR": "1"})(HEART)


def test_a_number_with_only_special_values_lists_each_once():
    model = AdditiveLearner(special={"major vessels colored": range(4)}, max_features=3)(HEART)
    values = model.points().to_frame().query("feature == 'major vessels colored'")["value"]
    assert values.is_unique
    assert {"0", "1", "2", "3"} < set(values)


@pytest.mark.parametrize(
    ("name", "weights", "cause"),
    [
        ("titanic", np.arange(2201) % 30 + 1.0, "whole row weights as numbers of rows"),
        ("iris", np.r_[10_000.5, np.ones(149)], "150 rows count as only 1"),
    ],
)
def test_weights_that_mislead_are_told(name, weights, cause):
    with pytest.warns(CredalWarning, match=cause):
        AdditiveLearner()(changed(Table(name), W=weights))


@pytest.mark.parametrize(("name", "times"), [("titanic", 3), ("heart_disease", 2)])
def test_a_repeated_table_is_no_surer(name, times):
    data = Table(name)
    once, again = (AdditiveLearner()(data[np.tile(np.arange(len(data)), k)]) for k in (1, times))
    expected = np.array(once.probability_interval(data))
    assert np.array(again.probability_interval(data)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.unfamiliar_rows
@pytest.mark.parametrize("preprocessors", [None, Normalize()])
def test_special_values_stand_outside_a_monotone_curve(preprocessors):
    rng = np.random.default_rng(0)
    x = np.r_[np.full(100, -9), np.full(100, -8), rng.uniform(0, 100, 2000)]
    data = drawn(x, np.select([x == -9, x == -8], [0.9, 0.5], 0.1 + x / 200), rng)
    with pytest.warns(CredalWarning, match="declare any codes as special values"):
        AdditiveLearner(preprocessors, monotone={"x0": "yes"})(data)
    model = AdditiveLearner(preprocessors, monotone={"x0": "yes"}, special={"x0": [-9, -8]})(data)
    assert risks(model, [-9, -8.5, -8, 0]) == pytest.approx([0.9, 0.12, 0.5, 0.12], abs=0.08)


def test_a_short_model_needs_only_its_own_columns():
    model = AdditiveLearner(max_features=4, max_pairs=0)(HEART)
    used = [v for v in HEART.domain.attributes if v.name not in model.unused_features]
    assert len(used) == 4 == len(model.points().terms) - 1
    assert {"chest pain", "major vessels colored", "thal"} <= {v.name for v in used}
    assert model(HEART.transform(Domain(used)), 1) == pytest.approx(model(HEART, 1))


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ({"monotone": {"Age": "1"}}, "monotone names 'Age', which is not a feature.*'age'"),
        ({"special": {"diameter narrowing": [1]}}, "special names 'diameter narrowing', which is"),
        ({"monotone": {"age": "ill"}}, "the class 'ill' for 'age', but the classes are '0', '1'"),
        ({"monotone": {"age": 1}}, "monotone must be a mapping"),
        ({"monotone": {"thal": "1"}}, "numeric features, and 'thal' is categorical"),
        ({"special": {"thal": [1]}}, "numeric features, and 'thal' is categorical"),
        ({"special": {"age": [np.nan]}}, "special must be"),
        ({"special": {"age": "-9"}}, "special must be"),
        ({"max_features": 2.5}, "max_features must be a whole number"),
        ({"max_features": 0}, "max_features must be"),
        ({"max_pairs": -1}, "max_pairs must be"),
        ({"monotone": {"age": "1"}, "preprocessors": Discretize()}, "does more than scale"),
        ({"special": {"age": 0}, "preprocessors": ProjectPCA(n_components=2)}, "removes it"),
    ],
)
def test_impossible_constraints_are_refused(constraints, cause):
    with pytest.raises(ValueError, match=cause):
        AdditiveLearner(**constraints)(HEART)


def test_monotone_counts_the_classes_that_have_rows():
    learner = AdditiveLearner(monotone={"petal width": "Iris-virginica"})
    assert learner(IRIS[50:]).empty_classes == ("Iris-setosa",)
    with pytest.raises(ValueError, match="needs two classes, and the data has 3"):
        learner(IRIS)
    with pytest.raises(ValueError, match="no training row has it"):
        learner(IRIS[:100])


def test_a_mark_in_training_warns_and_its_mark_for_test_travels_with_the_model():
    test = remove_values(HEART, ["thal"], 0.5, selective=False)
    test = mark_non_mar(test, training=False, test=False)
    plain = AdditiveLearner()(test)
    with pytest.warns(CredalWarning, match="ignores the nonMAR marks of 'thal'"):
        marked = pickle.loads(pickle.dumps(AdditiveLearner()(mark_non_mar(test, ["thal", "age"]))))
    sets = marked.predict_set(test).mask
    assert np.array_equal(sets, plain.predict_set(mark_non_mar(test, "thal")).mask)
    assert sets.sum() > plain.predict_set(test).mask.sum()


def test_another_caution_needs_no_fit_but_another_constraint_does():
    model = AdditiveLearner()(HEART)
    wary, fitted = model.with_caution(0.1), AdditiveLearner(alpha=0.1)(HEART)
    assert np.array_equal(wary.predict_set(HEART).mask, fitted.predict_set(HEART).mask)
    assert (model.params["alpha"], wary.robustness_threshold) == (0.95, pytest.approx(np.log(10)))
    model.params["max_features"] = 3
    with pytest.raises(ValueError, match="max_features cannot change in a fitted model"):
        model(HEART)


def test_the_interval_under_a_rule_is_calibrated_and_needs_a_base_that_has_one():
    model = DecisionLearner(AdditiveLearner(), Costs(undecided=0.3), folds=2)(HEART)
    (lower, upper), (least, most) = (
        model.probability_interval(HEART),
        model.probability_bounds(HEART),
    )
    assert (np.diff([lower, least, model(HEART, model.Probs), most, upper], axis=0) > 0).all()
    same_reach = 0.2512527  # the level whose z is that of α = 0.95
    hull = np.minimum(least, model.base.probability_bounds(HEART)[0])
    assert model.probability_interval(HEART, same_reach)[0] == pytest.approx(hull, abs=1e-4)
    with pytest.raises(ValueError, match="level must be"):
        model.probability_interval(HEART, 95)
    with pytest.raises(ValueError, match="NCC gives no probability interval"):
        DecisionLearner(NCCLearner(), folds=2)(HEART).probability_interval(HEART)


def test_the_caution_curve_sweeps_alpha():
    points = caution_curve(IRIS, [AdditiveLearner(max_pairs=0)]).points
    assert set(points["parameter"]) == {"alpha"}
    assert points["determinacy"].is_monotonic_decreasing
    assert points["determinacy"].iloc[0] > 0.9 > points["determinacy"].iloc[-1]


def test_the_cost_of_marks_counts_those_for_test():
    data = remove_values(IRIS, ["petal width"], 0.3, selective=False)
    data = mark_non_mar(data, "petal width", training=False)
    cost = assumption_cost(data, AdditiveLearner(), CrossValidation(k=2), by_feature=True)
    counts = cost.by_feature.loc["petal width"]
    assert counts["test"] == counts["both"] == cost.rests_on_mar.sum() > counts["training"] == 0


def test_points_add_up_to_the_log_odds():
    model = AdditiveLearner(keep=["x0"])(
        numbers([[x, x % 3] for x in range(60)], np.arange(60) % 7 > 2)
    )
    frame = model.points(("yes", "no")).to_frame()
    curves = [frame[frame["feature"] == name] for name in ("x0", "x1")]
    row = [17.5, 1]
    read = [
        np.interp(x, c["value"].astype(float), c["points"])
        for x, c in zip(row, curves, strict=True)
    ]
    assert expit(frame["points"][0] + sum(read)) == pytest.approx(risks(model, [row])[0])
    assert ((frame["lower"] < frame["points"]) & (frame["points"] < frame["upper"])).all()


def test_features_whose_intervals_hold_zero_still_come_by_their_points():
    terms = {term.name: term for term in AdditiveLearner()(HEART).points().terms}
    assert not terms["max HR"].sure.any()
    assert list(terms).index("max HR") < list(terms).index("fasting blood sugar > 120")
    assert terms["max HR"].importance > 0.2
