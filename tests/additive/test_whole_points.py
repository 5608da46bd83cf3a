"""Whole points against a pencil, alone and under every rule."""

import pickle

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table, TimeVariable
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    CredalWarning,
    Cutoffs,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    ReviewLimit,
    Utility,
    WholePoints,
    export,
    single_changes,
)
from orangecontrib.credal.core.additive import sample as sample_module
from orangecontrib.credal.deciding.rules.rule import rule_kinds
from orangecontrib.credal.deciding.totals import answers_by_total, card_of
from tests.export import running
from tests.export.test_loading import assert_same, through_json
from tests.oracles import points as oracle
from tests.tables import changed

from .tables import coverage, drawn, loans, numbers

pytestmark = pytest.mark.unfamiliar_rows

HEART, TRAIN, NEW = Table("heart_disease"), loans(), loans(1500, seed=1)
AT = 600, 50
LENDER = AdditiveLearner(
    whole_points=WholePoints(doubling=20, at=AT, toward="good"), special={"score": [-9]}
)
RULES = [
    Utility(0.8),
    Utility(50 / 51),  # exactly the probability of a total of 600
    ErrorLimit(0.12),
    Coverage(0.92),
    Coverage(0.9, per_class=True),
    MissLimit(0.1),
    MissLimit(0.4),
    MissLimit({"bad": 0.1}, others=1),
    Costs({"bad": {"good": 5}}),
    Costs({"bad": {"good": 5}}, undecided=0.5),
    Costs({"bad": {"good": 50 / 16}}, undecided=10),  # both answers cost the same at 520
    Costs({"bad": {"good": 50 / 16}}),
    ReviewLimit(0.3),
    Cutoffs("bad", below=0.1, above=0.4),
    Cutoffs("good", below=25 / 26, above=50 / 51),  # exactly the totals of 580 and 600
]


@pytest.fixture(scope="module")
def lender():
    return LENDER(TRAIN)


@pytest.fixture(scope="module")
def ruled():
    return DecisionLearner(LENDER, Utility(), folds=3, doubt_unfamiliar=False)(TRAIN)


@pytest.fixture(scope="module")
def gappy():
    """New rows with blanks everywhere, and numbers on the very cuts."""
    rng, X = np.random.default_rng(0), np.array(NEW.X)
    X[::3, :3] = np.round(X[::3, :3] / [5, 100, 10]) * [5, 100, 10]
    return changed(NEW, X=np.where(rng.random(X.shape) < 0.1, np.nan, X))


def cells_of(data, feature):
    names = feature.values if feature.is_discrete else None
    column = data.get_column(feature.name).tolist()
    return [None if np.isnan(x) else names[int(x)] if names else x for x in column]


def by_pencil(model, train, data, trusted=()):
    card = card_of(model)
    blanks = [
        oracle.blank_options(
            line.bands,
            line.blank_points,
            cells_of(train, line.feature),
            line.feature.name in trusted,
        )
        for line in card.lines
    ]
    assert [line.blank_range for line in card.lines] == [(min(x), max(x)) for x in blanks]
    lines, columns = [x.bands for x in card.lines], [cells_of(data, x.feature) for x in card.lines]
    return [oracle.totals(card.constant, lines, blanks, row) for row in zip(*columns, strict=True)]


def totals(model, data):
    return list(zip(*(end.tolist() for end in model.totals(data)), strict=True))


@pytest.mark.parametrize("trusted", [(), ("income", "age")])
def test_totals_are_those_of_a_pencil(gappy, trusted):
    model = AdditiveLearner(whole_points=WholePoints(10), trusted_gaps=trusted)(TRAIN)
    expected = by_pencil(model, TRAIN, gappy, trusted)
    assert totals(model, gappy) == expected
    assert 0.1 < np.mean([lowest < highest for lowest, highest in expected]) < 0.9


def test_totals_on_a_real_table_count_toward_the_rarer_class():
    model = AdditiveLearner(max_features=5, whole_points=WholePoints())(HEART)
    card, lowest = card_of(model), model.totals(HEART)[0]
    assert totals(model, HEART) == by_pencil(model, HEART, HEART)
    assert (card.toward, card.constant, model.pairs) == ("1", 0, ())
    assert roc_auc_score(HEART.Y, lowest) > 0.9


def test_each_line_is_a_few_round_bands_that_start_at_zero(lender):
    for line in card_of(lender).lines:
        assert min(line.blank_points, *(band.points for band in line.bands)) == 0
        ranges = [band for band in line.bands if not band.values]
        assert len(ranges) <= 5
        assert np.diff([band.points for band in ranges]).all()
        assert all(float(f"{band.low:.3g}") == band.low for band in ranges)


def test_the_total_is_all_that_the_model_knows(lender, ruled):
    retuned = ruled.retune(loans(600, seed=2), rule=ErrorLimit(0.2))
    for model in (lender, ruled, ruled.retune(loans(600, seed=2)), retuned):
        lowest, highest = model.totals(NEW)
        known, exact = NEW[lowest == highest], lowest[lowest == highest]
        good = model(known, model.Probs)[:, 0]
        assert good == pytest.approx(oracle.probability(exact, 20, AT), rel=1e-12)
        assert good == pytest.approx(card_of(model).probability(exact), rel=1e-12)
        assert len(set(zip(exact, good, strict=True))) == len(set(exact)) < len(exact) / 4
    ends = oracle.probability(np.array(lender.totals(NEW)), 20, AT)
    assert np.array(lender.probability_bounds(NEW))[:, :, 0] == pytest.approx(ends)


def test_the_rules_here_are_all_that_there_are():
    ours = {kind for kind in rule_kinds().values() if not kind.__module__.startswith("tests")}
    assert {type(rule) for rule in RULES} == ours


@pytest.mark.parametrize("rule", [None, *RULES], ids=str)
def test_every_rule_comes_to_two_cutoffs_on_the_total(lender, ruled, gappy, rule):
    model = lender if rule is None else ruled.with_rule(rule)
    ranges, both = answers_by_total(model), ("good", "bad")
    order = [("bad",), both, ("good",)]
    places = [order.index(x.classes) for x in ranges]
    assert places == sorted(set(places))
    expected = [
        next((x.classes for x in ranges if x.lowest <= lowest and highest <= x.highest), both)
        for lowest, highest in totals(model, gappy)
    ]
    assert model.predict_set(gappy).labels() == expected
    assert len(set(expected)) > 1


def test_sets_use_no_variance_and_caution_is_the_odds(lender):
    thin = AdditiveLearner(alpha=1e-6, odds=3, whole_points=LENDER.whole_points)(TRAIN[:150])
    lower, upper = oracle.probability(np.array(thin.totals(NEW)), 20, AT)
    assert np.array_equal(thin.predict_set(NEW).determinate, (lower > 0.75) | (upper < 0.25))
    assert LENDER.with_caution(9).odds == lender.with_caution(9).params["odds"] == 9
    assert {"Most pairs", "Least likelihood (α)"}.isdisjoint(dict(LENDER.describe_settings()))


def test_whole_points_rank_nearly_as_well_as_curves_and_are_calibrated(lender):
    new = loans(20_000, seed=3)
    curves = AdditiveLearner(special={"score": [-9]})(TRAIN)
    risks, of_curves = (model(new, model.Probs)[:, 1] for model in (lender, curves))
    assert roc_auc_score(new.Y, risks) > roc_auc_score(new.Y, of_curves) - 0.012
    for fifth in np.array_split(np.argsort(risks), 5):
        assert risks[fifth].mean() == pytest.approx(new.Y[fifth].mean(), abs=0.04)


def test_the_interval_allows_for_what_bands_and_rounding_lose():
    assert coverage(AdditiveLearner(whole_points=WholePoints(1, max_bands=3)), 3000, 2, 3) > 0.92


def test_a_rare_class_gets_bands_where_its_rows_are():
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000)
    data = drawn(x, expit(4 * x - 9), rng)
    (line,) = card_of(AdditiveLearner(whole_points=WholePoints())(data)).lines
    assert sum(line.bands[-1].rows) < 0.05 * len(x)


def test_points_and_reasons_speak_in_bands_and_whole_points(lender, ruled):
    card, frame = card_of(lender), lender.points().to_frame()
    age, income = card.lines[:2]
    assert lender.points().pair == ("good", "bad")
    assert frame.loc[0, ["feature", "points"]].tolist() == ["(constant)", card.constant]
    assert frame.query("feature == 'age'")[["value", "points"]].to_numpy().tolist() == [
        *([band.text, band.points] for band in age.bands),
        ["(blank)", age.blank_points],
    ]
    row = changed(NEW[:1], X=np.array([[19, np.nan, 600, 0, 0]]))
    (low, high), first = income.blank_range, age.bands[0]
    for model in (lender, ruled):
        why, ((lowest, highest),) = model.explain(row), totals(model, row)
        assert why.sentence.endswith(f"The total is {lowest} to {highest} points.")
        assert why.sentence == model.explain_all(row)["sentence"][0]
        factors = f"{why.factors_for}; {why.factors_against}"
        assert f"age = 19 (below {first.high:g}: {first.points} points)" in factors
        assert f"income is missing ({low} to {high} points)" in factors
        assert why.evidence["value"]["income"] == f"(blank) ({low} to {high} points)"


def test_what_would_change_an_answer_is_a_band():
    x = np.tile(np.arange(20.0), 20)
    model = AdditiveLearner(whole_points=WholePoints(), cuts={"x0": [7]})(numbers(x, x >= 7))
    loaded = pickle.loads(pickle.dumps(model))
    assert single_changes(loaded, numbers([3])[0])["change"].tolist() == ["x0 ≥ 7"]
    (measured,) = loaded.explain(numbers([np.nan])).measure_next
    assert measured.sets == {"below 7": ("no",), "7 or more": ("yes",)}


def test_a_saved_model_and_learner_are_the_same(ruled, gappy):
    model, learner = pickle.loads(pickle.dumps((ruled, LENDER)))
    assert totals(model, gappy) == totals(ruled, gappy)
    assert np.array_equal(model(gappy, model.Probs), ruled(gappy, model.Probs))
    assert learner.whole_points == WholePoints(20, AT, "good")


def test_an_exported_model_is_the_same_when_loaded_and_in_sql(lender, ruled, gappy, tmp_path):
    for model in (lender, ruled.with_rule(MissLimit(0.1))):
        loaded = through_json(model, tmp_path)
        assert_same(loaded, model, gappy[:60], NEW[:200])
        assert totals(loaded, gappy) == totals(model, gappy)
        export(model, tmp_path / "model.sql")
        sql = (tmp_path / "model.sql").read_text(encoding="utf-8")
        answers = running.in_sqlite(sql, running.cells_of(gappy))["answer"]
        assert answers.tolist() == list(model.predict_set(gappy).texts())


def test_order_and_storage_change_nothing(lender, monkeypatch):
    monkeypatch.setattr(sample_module, "_FEW_CELLS", 0)
    rows, features = np.random.default_rng(0).permutation(len(TRAIN)), TRAIN.domain.attributes
    domain = Domain(features[::-1], DiscreteVariable("y", ("bad", "good")))
    other = Table.from_numpy(domain, sparse.csr_matrix(TRAIN.X[rows, ::-1]), 1 - TRAIN.Y[rows])
    assert totals(LENDER(other), NEW) == totals(lender, NEW)


@pytest.mark.parametrize("high", [0.7, float(np.float32(0.7)), 0.7 - 1e-16])
def test_a_number_that_was_rounded_is_banded_as_it_will_be_read(high):
    y = np.arange(200) % 2
    data = numbers(np.where(y == (np.arange(200) % 10 > 1), high, 0.6), y)
    model = AdditiveLearner(whole_points=WholePoints())(data)
    assert [band.text for band in card_of(model).lines[0].bands] == ["below 0.7", "0.7 or more"]
    assert (model(data) == y).mean() == 0.8


def test_a_dates_bands_begin_at_midnight():
    rng = np.random.default_rng(0)
    days = rng.integers(17_000, 19_000, 800)
    domain = Domain([TimeVariable("born", have_date=1)], DiscreteVariable("y", ("a", "b")))
    data = Table.from_numpy(domain, days[:, None] * 86_400.0, rng.random(800) < days / 2000 - 8.5)
    (line,) = card_of(AdditiveLearner(whole_points=WholePoints(), keep="born")(data)).lines
    assert len(line.bands) > 2
    for band in line.bands[1:]:
        assert line.feature.parse(band.text.split()[0]) == band.low


def test_a_long_category_is_put_into_a_few_groups():
    rng = np.random.default_rng(0)
    codes, names = rng.integers(15, size=3000), [f"v{n}" for n in range(15)]
    domain = Domain([DiscreteVariable("region", names)], DiscreteVariable("y", ("a", "b")))
    data = Table.from_numpy(domain, codes[:, None], rng.random(3000) < (codes + 1) / 20)
    (line,) = card_of(AdditiveLearner(whole_points=WholePoints(20, max_bands=3))(data)).lines
    assert [len(line.bands), "v0" in line.bands[0].values, "v14" in line.bands[2].values] == [
        3,
        1,
        1,
    ]


def test_a_feature_with_no_points_goes_unless_it_is_kept():
    scale = WholePoints(doubling=1)
    assert "noise" in AdditiveLearner(whole_points=scale)(TRAIN).unused_features
    with pytest.warns(CredalWarning, match="You keep 'noise', but all rows get the same points"):
        model = AdditiveLearner(whole_points=scale, keep=["noise"])(TRAIN)
    assert [band[:2] for band in card_of(model).lines[-1].bands] == [("any number", 0)]
    with pytest.warns(CredalWarning, match="No feature is worth a whole point"):
        model = AdditiveLearner(whole_points=scale, ignore=["age", "income", "score", "home"])(
            TRAIN
        )
    assert set(totals(model, NEW)) == {(0, 0)}
    assert model(NEW, model.Probs)[0, 1] == pytest.approx(TRAIN.Y.mean(), abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"doubling": 0}, "doubling must be a number"),
        ({"max_bands": 1}, "max_bands must be a whole number from 2"),
        ({"at": 600}, "at must be a total and its odds"),
        ({"at": (600.5, 50)}, "The total in at must be a whole number"),
        ({"at": (600, 0)}, "The odds in at must be"),
        ({"toward": 1}, "toward must be the name of a class"),
        ({"toward": "ill"}, "toward 'ill', but there is no such class.*'0', '1'"),
    ],
)
def test_a_bad_scale_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        AdditiveLearner(whole_points=WholePoints(**arguments))(HEART)


def test_what_cannot_have_whole_points_says_why():
    learner = AdditiveLearner(whole_points=WholePoints())
    with pytest.raises(ValueError, match="need two classes, and the data has 3"):
        learner(Table("iris"))
    with pytest.raises(ValueError, match=r"at most 100 features.*max_features"):
        learner(numbers(np.random.default_rng(0).normal(size=(20, 101)), np.arange(20) % 2))
    with pytest.raises(ValueError, match="whole_points must be like WholePoints"):
        AdditiveLearner(whole_points=True)
    with pytest.raises(ValueError, match="has no whole points"):
        AdditiveLearner(max_features=1)(HEART).totals(HEART)
