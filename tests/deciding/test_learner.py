import pickle
import re

import numpy as np
import pytest
from joblib import parallel_config
from Orange.classification import (
    LogisticRegressionLearner,
    NaiveBayesLearner,
    SVMLearner,
    TreeLearner,
    XGBClassifier,
)
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation
from Orange.modelling import KNNLearner
from Orange.regression import LinearRegressionLearner
from scipy.stats import beta

from orangecontrib.credal import (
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
    TANLearner,
    Utility,
    caution_curve,
    evaluate,
    mark_non_mar,
    remove_values,
)
from tests.odd_learners import Spying
from tests.oracles import decisions as oracle
from tests.synthetic import synthetic
from tests.tables import changed, table

HEART, IRIS = Table("heart_disease"), Table("iris")
MISS = Costs({"1": {"0": 10}}, undecided=0.5)
RULES = [Utility(0.8), ErrorLimit(0.1), Coverage(0.95), Coverage(0.9, per_class=True), MISS]
BY_CLASS = MissLimit({"1": 0.1}, others=0.2)
MODEL = DecisionLearner(NCCLearner(s=4))(HEART)


def test_the_assessment_gives_its_counts_in_a_sentence():
    found = MODEL.with_rule(ErrorLimit(0.1)).assessment
    assert found.error_upper == pytest.approx(
        beta.ppf(0.9, found.wrong + 1, found.decided - found.wrong)
    )
    assert found.error_upper <= 0.1
    assert str(found) == (
        f"In cross-validation {found.decided} of 303 rows were decided and {found.wrong} of them "
        f"were wrong ({found.wrong / found.decided:.1%}). This is an estimate."
    )


@pytest.mark.parametrize("rule", [*RULES[::2], ErrorLimit(0.2), BY_CLASS], ids=repr)
def test_only_held_out_rows_of_equal_weight_give_a_guarantee(rule):
    weighted = changed(HEART, W=1.0 + np.arange(303) % 2)
    for data, holdout, expected in (
        (HEART, None, False),
        (HEART, 0.5, True),
        (weighted, 0.5, False),
    ):
        found = DecisionLearner(NCCLearner(), rule, holdout)(data).assessment
        assert (
            found.guaranteed
            == ("guarantee" in str(found))
            == ("drawn like" in str(found))
            == expected
        )
        assert ("estimate" in str(found)) != expected
        assert ("confidence" in str(found)) == expected


def test_folds_are_stratified_and_held_out_rows_are_never_fitted():
    model = DecisionLearner(spy := Spying(), holdout=0.3)(HEART)
    *folds, final = spy.seen
    assert (len(folds), len(final), model.assessment.rows) == (5, 212, 91)
    left_out = [final - fold for fold in folds]
    assert sorted(row for rows in left_out for row in rows) == sorted(final)
    ill = [HEART.Y[np.isin(HEART.ids, list(rows))].sum() for rows in left_out]
    assert max(ill) - min(ill) <= 1


@pytest.mark.parametrize("rule", [*RULES, BY_CLASS], ids=repr)
def test_another_rule_needs_no_new_fit_and_survives_saving(rule):
    first = DecisionLearner(spy := Spying())(HEART)
    model, expected = first.with_rule(rule), DecisionLearner(NCCLearner(), rule, n_jobs=1)(HEART)
    assert len(spy.seen) == 6
    loaded = pickle.loads(pickle.dumps(model))
    for found in (model, loaded):
        assert (found.assessment, found.name, found.rule) == (
            expected.assessment,
            expected.name,
            rule,
        )
        assert np.array_equal(found.predict_set(HEART).mask, expected.predict_set(HEART).mask)
    with pytest.raises(ValueError, match="Fit the DecisionLearner again"):
        loaded.with_rule(Utility())


def test_parallel_folds_and_the_seed():
    with parallel_config(backend="multiprocessing"):
        same = DecisionLearner(NCCLearner(s=4), n_jobs=2)(HEART)
    other = DecisionLearner(NCCLearner(s=4), random_state=1)(HEART)
    assert np.array_equal(same(HEART, 1), MODEL(HEART, 1))
    assert not np.array_equal(other(HEART, 1), MODEL(HEART, 1))
    assert same.with_rule(MISS).assessment == MODEL.with_rule(MISS).assessment


@pytest.mark.parametrize("rule", RULES[:-1], ids=repr)
def test_a_rule_only_adds_doubt_so_marks_still_hold(rule):
    gappy = remove_values(HEART, ["chest pain", "thal"], 1, selective=False)
    model, marked = MODEL.with_rule(rule), mark_non_mar(gappy)
    sets, of_base = model.predict_set(marked), model.base.predict_set(marked)
    assert (sets.mask >= of_base.mask).all()
    unmarked = mark_non_mar(gappy, training=False, test=False)
    assert (sets.mask >= model.predict_set(unmarked).mask).all()
    assert sets.determinate.sum() < model.predict_set(HEART).determinate.sum()


@pytest.mark.parametrize("base", [NCCLearner(), LNCCLearner(), NaiveBayesLearner()], ids=str)
def test_cost_sets_follow_from_the_models_own_bounds(base):
    costs = Costs({"Iris-virginica": {"Iris-versicolor": 30, "Iris-setosa": 5}}, undecided=0.4)
    model, rows = DecisionLearner(base, costs)(IRIS[::2]), IRIS[1::2]
    loss, q = [[0, 1, 5], [1, 0, 30], [1, 1, 0]], model(rows, model.Probs)
    parts = zip(q, *model.probability_bounds(rows), strict=True)
    found = [set(np.flatnonzero(kept)) for kept in model.predict_set(rows).mask]
    assert found == [oracle.cost_set(loss, 0.4, *part) for part in parts]
    # Of a set, the single answer is the class that is dearest to miss.
    assert model(rows).tolist() == [
        max(kept, key=lambda c: (c == 2, q[row, c])) for row, kept in enumerate(found)
    ]
    assert (model(rows) != q.argmax(axis=1)).any()


def test_calibration_mends_features_that_are_counted_twice():
    data = synthetic(6000, 12, 3, 3, link=0.9)
    train, test = data[:2000], data[2000:]
    model = DecisionLearner(NCCLearner(), Utility())(train)
    overrating = [
        m(test, 1).max(axis=1).mean() - (m(test) == test.Y).mean() for m in (model.base, model)
    ]
    assert abs(overrating[1]) < 0.03 < 0.1 < overrating[0]
    lower, upper = model.probability_bounds(test)
    assert ((lower <= model(test, 1) + 1e-9) & (model(test, 1) <= upper + 1e-9)).all()
    bins = model.reliability()
    assert bins.groupby("calibrated")["rows"].sum().tolist() == [2000, 2000]


def test_an_aim_out_of_reach_decides_nothing_and_names_a_limit_that_works():
    with pytest.warns(CredalWarning, match="cannot be met"):
        model = MODEL.with_rule(ErrorLimit(0.01))
    assert not model.predict_set(HEART).determinate.any()
    assert "needs 230 decided rows" in str(model.assessment)
    limit = float(re.search(r"A limit of (\S+)% can be met", str(model.assessment))[1]) / 100
    assert MODEL.with_rule(ErrorLimit(limit)).assessment.decided > 0
    with pytest.warns(CredalWarning, match="cannot be met"):
        MODEL.with_rule(ErrorLimit(limit - 0.0011))
    with pytest.warns(CredalWarning, match="cannot be met"):
        assert "takes 2,302 rows" in str(MODEL.with_rule(Coverage(0.999)).assessment)


def test_a_small_class_is_named_and_stays_in_every_set():
    data = IRIS[:103]
    with pytest.warns(CredalWarning, match="rule's 5 folds in the classes 'Iris-virginica'"):
        model = DecisionLearner(LogisticRegressionLearner(), Coverage(0.9, per_class=True))(data)
    assert model.predict_set(IRIS).mask[:, 2].all()
    assert "Every set holds 'Iris-virginica', as a class needs 22 rows" in str(model.assessment)


@pytest.mark.parametrize("rule", [Utility(0.99), Coverage(0.97), Costs(undecided=0)], ids=repr)
@pytest.mark.unfamiliar_rows
def test_a_class_with_no_rows_is_in_no_set(rule):
    model = DecisionLearner(NaiveBayesLearner(), rule)(IRIS[50:])
    assert not model.predict_set(IRIS).mask[:, 0].any()
    assert not model(IRIS, model.Probs)[:, 0].any()


def test_weights_count_but_buy_no_confidence():
    base, rule = TANLearner(structure="naive"), ErrorLimit(0.1)
    heavy = DecisionLearner(base, rule)(changed(HEART, W=np.full(303, 100.0))).assessment
    n, wrong = heavy.decided / 100, heavy.wrong / 100
    assert heavy.rows == 30_300
    assert heavy.error_upper == pytest.approx(beta.ppf(0.9, wrong + 1, n - wrong))
    on_ill = DecisionLearner(base)(changed(HEART, W=1 + 9 * HEART.Y))
    assert on_ill(HEART, 1)[:, 1].mean() > DecisionLearner(base)(HEART)(HEART, 1)[:, 1].mean() + 0.1


@pytest.mark.parametrize(
    "base", [TreeLearner(), KNNLearner(n_neighbors=1), SVMLearner(probability=True)], ids=str
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_any_base_with_probabilities(base):
    results = evaluate(IRIS, [DecisionLearner(base, Coverage(0.9))], CrossValidation(k=3))
    assert results.scores()["u65"].item() > 0.85


def test_the_curve_shows_a_rule_as_one_point():
    learner, three = DecisionLearner(NCCLearner(), ErrorLimit(0.15)), CrossValidation(k=3)
    points = caution_curve(HEART, [learner], three).points
    assert points["u65"].tolist() == pytest.approx(
        evaluate(HEART, [learner], three).scores()["u65"].tolist()
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Costs({"1": {"0": -1}}), "answering '0' when '1' is true must be a number in"),
        (lambda: Costs({"1": {"0": np.inf}}), "must be a number"),
        (lambda: Costs({"1": 10}), "must map each true class"),
        (lambda: Costs(undecided=np.nan), "undecided row must be a number"),
        (
            lambda: DecisionLearner(None, Costs({"ill": {"0": 2}}))(HEART),
            "name 'ill', but the classes are '0', '1'",
        ),
        (lambda: evaluate(HEART, [NCCLearner()], costs=Costs({"1": {"x": 2}})), "name 'x'"),
        (lambda: ErrorLimit(5), r"error must be a number in \(0, 1\), not 5. Write a share"),
        (lambda: ErrorLimit(0), "error must be"),
        (lambda: ErrorLimit(0.1, confidence=1), "confidence must be"),
        (lambda: MissLimit(5), "limit must be a number in .* Write a share"),
        (lambda: MissLimit({"1": 0}), "The limit of '1' must be"),
        (lambda: MissLimit(0.1, others=0.2), "others goes with limits by name"),
        (lambda: DecisionLearner(None, MissLimit({"ill": 0.1}))(HEART), "limits name 'ill', but"),
        (lambda: Coverage(1), "share must be"),
        (lambda: Utility(0.3), "u must be"),
        (lambda: DecisionLearner(NCCLearner(), 0.05), "The rule must be"),
        (lambda: DecisionLearner(NCCLearner), "The base must be"),
        (lambda: DecisionLearner(LinearRegressionLearner()), "The base must be"),
        (lambda: DecisionLearner(holdout=1), "holdout must be"),
        (lambda: DecisionLearner(folds=1), "folds must be"),
        (lambda: DecisionLearner(holdout=0.001)(HEART), "leaves none to hold out"),
        (lambda: DecisionLearner(SVMLearner(probability=False))(IRIS), "gives no probabilities"),
        (
            lambda: DecisionLearner()(IRIS[:51]),
            "only 50 rows of 'Iris-setosa', 1 row of 'Iris-versicolor'",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_evaluation_by_class_and_by_cost_worked_out_on_paper():
    columns = {"f": ["p", "q", "r"], "y": ["live", "die"]}
    train = table(columns, [("p", "live"), ("q", "die")] * 9)
    rows = [("p", "live")] * 6 + [("p", "die")] * 2 + [("q", "die"), ("r", "die")]
    costs = Costs({"die": {"live": 10}}, undecided=0.5)
    results = evaluate(train, [NCCLearner()], test_data=table(columns, rows), costs=costs)
    assert results.scores()["cost"].item() == pytest.approx(20.5 / 10)
    by_class = results.class_scores("NCC")[["rows", "decided", "wrong", "single_accuracy", "cost"]]
    assert by_class.to_numpy() == pytest.approx(
        np.array([[6, 6, 0, 1, 0], [4, 3, 2, 1 / 3, 20.5 / 4]])
    )
    expected = [10, 9, 2, beta.ppf(0.025, 7, 3), beta.ppf(0.975, 8, 2)]
    assert results.decided_counts().iloc[0].tolist() == pytest.approx(expected)
    assert "cost" not in evaluate(train, [NCCLearner()], test_data=train).scores()


def with_rare_class(n_rows, share, seed=0):
    """The rare class lies two standard deviations higher."""
    rng = np.random.default_rng(seed)
    y = 1.0 * (rng.random(n_rows) < share)
    domain = Domain([ContinuousVariable("x")], DiscreteVariable("y", ["well", "ill"]))
    return Table.from_numpy(domain, (rng.normal(size=n_rows) + 2 * y)[:, None], y)


def test_a_base_that_balanced_its_classes_is_calibrated_back():
    data, test = with_rare_class(4000, 0.05), with_rare_class(4000, 0.05, seed=1)
    model = DecisionLearner(LogisticRegressionLearner(class_weight="balanced"), Utility())(data)
    risk = 1 / (1 + 19 * np.exp(2 - 2 * test.X[:, 0]))
    shown, is_near_half = model(test, model.Probs)[:, 1], np.abs(risk - 0.5) < 0.1
    assert shown[is_near_half].mean() == pytest.approx(risk[is_near_half].mean(), abs=0.06)
    # The base's own guess is "ill" from a risk of 5%, and must not leave those rows open.
    assert set(model.predict_set(test).texts()[risk < 0.25]) == {"well"}


def test_costs_never_doubt_where_doubt_is_dearer():
    whole = HEART[~np.isnan(HEART.X).any(axis=1)]  # a blank may turn the answer, at any cost
    model = DecisionLearner(NCCLearner(s=4), Costs({}, undecided=10))(whole)
    assert not model.base.predict_set(whole).determinate.all()
    assert model.predict_set(whole).determinate.all()
    assert model.assessment.cost == pytest.approx(model.assessment.cost_if_forced, abs=0.01)


@pytest.mark.parametrize("weight", [0.02, 50])
@pytest.mark.unfamiliar_rows
def test_equal_weights_of_any_size_give_coverage_the_same_sets(weight):
    learner = DecisionLearner(Unweighted(), Coverage(0.8), holdout=0.5)
    plain, weighted = learner(HEART), learner(changed(HEART, W=np.full(303, weight)))
    assert weighted.assessment.guaranteed
    assert weighted.assessment.covered / weighted.assessment.rows >= 0.8
    assert np.array_equal(weighted.predict_set(HEART).mask, plain.predict_set(HEART).mask)


class Unweighted(NaiveBayesLearner):
    def __call__(self, data):
        return super().__call__(changed(data, W=np.empty((len(data), 0))))


@pytest.mark.filterwarnings("ignore:Fewer rows than", "ignore::UserWarning:xgboost")
@pytest.mark.parametrize("first", [49, 50], ids=["a class of one row", "an empty class"])
def test_xgboost_takes_folds_that_lack_a_class(first):
    data, base = IRIS[first:], XGBClassifier(n_estimators=5, n_jobs=1)
    model = pickle.loads(pickle.dumps(DecisionLearner(base)(data)))
    assert model.domain.class_var.values == IRIS.domain.class_var.values
    for answers in (model(IRIS[50:]), model(IRIS.X[50:])):
        assert np.mean(answers == IRIS.Y[50:]) > 0.9
    assert evaluate(data, [base], CrossValidation(k=3)).scores()["u65"].item() > 0.85


def test_the_held_out_rows_are_drawn_at_random():
    held_out = []
    for seed in (0, 1):
        DecisionLearner(spy := Spying(), holdout=0.3, random_state=seed)(HEART)
        held_out.append(np.flatnonzero(~np.isin(HEART.ids, list(spy.seen[-1]))))
    assert not np.array_equal(*held_out)
    assert all(abs(rows.mean() - 151) < 30 for rows in held_out)


def test_a_rule_flags_the_open_rows_that_its_base_flags():
    data = mark_non_mar(synthetic(300, 8, 3, 3, gaps=0.25, link=0.6), test=False)
    model = DecisionLearner(TANCLearner(structure="mdl"), folds=2)(data[:200])
    flagged = model.base.predict_set(data[200:]).approximate
    assert flagged.any()
    assert np.array_equal(model.predict_set(data[200:]).approximate, flagged)
    assert model.explain(data[200 + int(flagged.argmax())]).approximate


@pytest.mark.parametrize(
    "rule", [Coverage(0.9, True), Costs(undecided=0.3), MissLimit(0.2)], ids=repr
)
def test_a_class_with_no_rows_is_named(rule):
    found = DecisionLearner(NCCLearner(), rule, holdout=0.5)(IRIS[50:]).assessment
    assert "No row has the class 'Iris-setosa', so none of this holds for it" in str(found)


@pytest.mark.parametrize("rule", [Utility(0.9), Coverage(0.99), MissLimit(0.2)], ids=repr)
def test_each_true_class_is_counted(rule):
    data = synthetic(600, 3, 2, 4, evenness=0.9)
    data = changed(data, W=1.0 + np.arange(600) % 2)
    model = DecisionLearner(spy := Spying(), rule, holdout=0.5)(data)
    held = data[~np.isin(data.ids, list(spy.seen[-1]))]
    expected = {
        name: dict.fromkeys(model.assessment.by_class, 0) for name in data.domain.class_var.values
    }
    for row, kept in zip(held, model.predict_set(held).labels(), strict=True):
        truth = str(row.get_class())
        outcome = "missed" if truth not in kept else "right" if len(kept) == 1 else "undecided"
        expected[truth]["rows"] += row.weight
        expected[truth][outcome] += row.weight
    assert list(model.assessment.by_class) == ["rows", "right", "undecided", "missed"]
    assert model.assessment.by_class.to_dict("index") == expected


def test_an_error_limit_that_sends_the_sick_home_says_so_and_a_miss_limit_cures_it():
    data, test = with_rare_class(4000, 0.02), with_rare_class(20_000, 0.02, seed=1)
    model = DecisionLearner(LogisticRegressionLearner(), ErrorLimit(0.05))(data)
    rows, _, _, missed = model.assessment.by_class.loc["ill"]
    assert model.assessment.neglected == ("ill",)
    assert f"missed {missed} of {rows} rows of 'ill'" in str(model.assessment)
    assert "A miss limit" in str(model.assessment)
    cured = model.with_rule(MissLimit(0.1))
    held = [m.predict_set(test).holds_true_class(test)[test.Y == 1].mean() for m in (model, cured)]
    assert held[0] < 0.3 < 0.9 < held[1]
    assert cured.assessment.neglected == ()
    flagged = np.flatnonzero(
        (cured.predict_set(test).texts() == "ill") & (cured(test, 1)[:, 1] < 0.5)
    )
    assert "Decided by the miss limit, though 'well'" in str(cured.explain(test[int(flagged[0])]))


def test_a_class_that_is_never_answered_is_named():
    data = with_rare_class(300, 0.2)
    model = DecisionLearner(NCCLearner(), Costs({"well": {"ill": 100}}))(data)
    assert "The rule never answers 'ill' in the test" in model.assessment.advice
    assert "never" not in str(model.with_rule(Costs({"ill": {"well": 3}})).assessment)


def test_a_miss_limit_says_how_many_rows_a_class_needs_and_that_many_are_enough():
    data = with_rare_class(2000, 0.1)
    well, ill = (np.flatnonzero(c == data.Y) for c in (0, 1))
    learner = DecisionLearner(LogisticRegressionLearner(), MissLimit({"ill": 0.05}))
    model = learner(data[np.append(well, ill[:44])])
    assert "'ill' needs 45 rows for 5% and has 44" in model.assessment.advice
    assert model.predict_set(data).mask[:, 1].all()
    assert not learner(data[np.append(well, ill[:45])]).predict_set(data).mask[:, 1].all()


@pytest.mark.parametrize("base", [NCCLearner(s=4), LNCCLearner(), ScorecardLearner()], ids=str)
def test_under_a_miss_limit_marks_only_add_classes(base):
    model = DecisionLearner(base, MissLimit(0.1))(HEART)
    gappy = remove_values(HEART, ["chest pain", "thal"], 1, selective=False)
    plain, marked = (model.predict_set(x).mask for x in (gappy, mark_non_mar(gappy)))
    assert (marked >= plain).all()
    assert (marked > plain).any()
