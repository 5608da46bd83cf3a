import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Discretize
from Orange.regression import MeanLearner

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    ErrorLimit,
    NCCLearner,
    audit,
    check_batch,
)
from orangecontrib.credal.data.tables import with_metas
from tests.measuring import peak_megabytes
from tests.oracles.monitoring import shift
from tests.shared import needs_shared, uci
from tests.synthetic import synthetic, with_noise, word_counts
from tests.tables import changed

from .tables import BATCH, HEART, TRAIN, quietly, reloaded, times, with_cells


@pytest.fixture(scope="module")
def model():
    return reloaded(DecisionLearner(AdditiveLearner(), ErrorLimit(0.15))(TRAIN))


@pytest.mark.parametrize("seed", range(5))
def test_categories_against_the_definition(seed):
    rng = np.random.default_rng(seed)
    data = synthetic(900, 6, 3, 2, gaps=0.1, evenness=30, seed=seed)
    train, X = data[:600], data.X[600:].copy()
    X[rng.random(X.shape) < np.linspace(0, 0.4, 6)] = 0
    found = quietly(check_batch, quietly(NCCLearner(), train), changed(data[600:], X=X))
    before, now = (np.nan_to_num(cells, nan=-1).T.tolist() for cells in (train.X, X))
    p, index = np.transpose([shift(a, b) for a, b in zip(before, now, strict=True)])
    assert found.features["p"].tolist() == pytest.approx(p, rel=1e-6)
    assert found.features["stability_index"].tolist() == pytest.approx(index)
    assert set(found.shifted) == {f"f{j}" for j in np.flatnonzero((p < 0.01 / 6) & (index > 0.1))}
    assert 0 < len(found.shifted) < 6


def test_numbers_are_counted_by_decile():
    data = with_noise(synthetic(1500, 2, 3, 2))
    batch = with_cells(times(data[1000:], "f0", 1.2), "f0", np.nan, slice(50))
    model = NCCLearner()(data[:1000])
    cuts, found = model.training_profile.cuts[0], check_batch(model, batch)
    assert cuts.tolist() == cuts.round(1).tolist()
    assert (data.X[:1000, :1] < cuts).mean(axis=0) == pytest.approx(np.arange(1, 10) / 10, abs=0.02)
    bins = [[10 if x != x else sum(x >= cuts) for x in t.X[:, 0]] for t in (data[:1000], batch)]
    assert found.features.loc["f0", ["p", "stability_index"]].tolist() == pytest.approx(
        shift(*bins)
    )
    shares = found.distribution("f0")
    assert shares["batch"].tolist() == pytest.approx(np.bincount(bins[1]) / 500)
    assert shares.loc["(blank)"].tolist() == [0, 0.1]


def test_a_like_batch(model):
    found = check_batch(model, BATCH[30:].transform(Domain(HEART.domain.attributes)))
    assert found.shifted == ()
    assert found.decided == quietly(model.predict_set, BATCH[30:]).determinate.mean()
    assert found.expected == model.assessment.decided / model.assessment.rows
    assert str(found).startswith("No feature has shifted")
    assert "too few" in str(check_batch(model, BATCH[:5]))


@pytest.mark.parametrize(
    ("factor", "hint"),
    [(100, "about 100 times"), (1 / 12, "about 1/12 of"), (1.15, "the median is")],
)
def test_other_units_are_named(model, factor, hint):
    found = check_batch(model, times(BATCH, "max HR", factor))
    assert found.shifted == ("max HR",)
    assert hint in found.features.at["max HR", "hint"]
    assert "may not apply" in found.headline
    assert ("far fewer than the expected" in str(found)) == (factor != 1.15)


def test_values_that_draw_together_are_not_blamed_on_their_median(model):
    X, j = BATCH.X.copy(), BATCH.domain.index("max HR")
    X[:, j] = 154 + (X[:, j] - np.median(X[:, j])) / 5
    found = check_batch(model, changed(BATCH, X=X))
    assert (found.shifted, found.features.at["max HR", "hint"]) == (("max HR",), "")


def test_degrees_gaps_and_a_missing_column(model):
    rng, domain = (
        np.random.default_rng(0),
        Domain([ContinuousVariable("t")], HEART.domain.class_var),
    )
    X = rng.normal(37, 1, (400, 1))
    fever = Table.from_numpy(domain, X, 1.0 * (X[:, 0] > 37.5))
    found = check_batch(NCCLearner()(fever[:200]), changed(fever[200:], X=1.8 * X[200:] + 32))
    assert found.features.at["t", "hint"] == "looks like °F where training had °C"
    found = check_batch(model, with_cells(BATCH, "max HR", np.nan, slice(60)))
    assert found.features.at["max HR", "hint"].startswith("blank or unreadable in 40%")
    rest = Domain([v for v in HEART.domain.attributes if v.name != "thal"])
    found = quietly(check_batch, model, BATCH.transform(rest))
    assert (found.shifted, found.features.at["thal", "hint"]) == (
        ("thal",),
        "missing from this table",
    )


def test_a_shift_in_an_unused_feature_is_named_but_withdraws_nothing():
    found = check_batch(AdditiveLearner(max_features=2)(TRAIN), times(BATCH, "cholesterol", 9))
    assert (found.shifted, found.shifted_inputs) == (("cholesterol",), ())
    assert "not used by the model: 'cholesterol'" in str(found)


def test_copies_weights_and_visits_raise_no_false_alarm():
    data, rng = with_noise(synthetic(600, 8, 3, 2)), np.random.default_rng(0)
    train, batch, often = data[:300], data[300:], np.arange(300).repeat(20)
    assert check_batch(NCCLearner()(train[often]), batch[often[:1000]]).shifted == ()
    balanced = changed(train, W=np.where(train.Y, 0.1, 1.9))
    assert check_batch(NCCLearner()(balanced), batch).shifted == ()
    assert check_batch(NCCLearner()(changed(train, W=np.full(300, 50.0))), batch).shifted == ()
    visits = data[np.arange(120).repeat(10)]
    visits = Table.from_numpy(data.domain, visits.X + rng.normal(0, 0.01, (1200, 8)), visits.Y)
    visits = visits.add_column(ContinuousVariable("who"), np.arange(1200) // 10, to_metas=True)
    model = DecisionLearner(NCCLearner(), group="who")(visits[:600])
    assert check_batch(model, visits[600:]).shifted == ()


def test_a_column_of_names_has_not_shifted_until_one_is_common():
    names = DiscreteVariable("name", [f"n{n}" for n in range(303)])
    data = HEART.add_column(names, np.arange(303.0))
    model = quietly(NCCLearner(), data[np.r_[:200, :5]])
    assert "name" not in check_batch(model, data[200:]).shifted
    assert "name" in check_batch(model, with_cells(data[200:], "name", 7, slice(40))).shifted


def test_steps_before_the_learner():
    model = NCCLearner()(Discretize()(TRAIN))
    found = check_batch(model, times(BATCH, "max HR", 100))
    assert found.shifted == ("max HR",)
    assert "put that step in the learner's Preprocessor input" in str(found)


def test_sparse_tables_stay_sparse():
    data = word_counts(8000, 800, 10, numeric=True)
    model, batch = NCCLearner()(data[:3000]), data[3000:]
    assert check_batch(model, batch).shifted == ()
    assert peak_megabytes(lambda: check_batch(model, batch)) < 8e-6 * 5000 * 800 / 3


def test_tables_for_orange(model):
    found = check_batch(model, with_cells(BATCH[:20], "max HR", 450, 3))
    rows, features = found.unfamiliar_table(), found.to_table()
    assert rows.ids.tolist() == [BATCH.ids[3]]
    assert rows.metas[0, -1] == "max HR is 450; training had 90 to 210"
    assert features.get_column("feature")[features.get_column("unfamiliar") > 0].tolist() == [
        "max HR"
    ]


def test_bad_input(model):
    with pytest.raises(ValueError, match="no rows"):
        check_batch(model, BATCH[:0])
    with pytest.raises(ValueError, match=r"'nope' was not checked. Name one of 'age'"):
        check_batch(model, BATCH).distribution("nope")
    housing = Table("housing")
    for check in (check_batch, audit):
        with pytest.raises(ValueError, match="Use a classifier"):
            check(MeanLearner()(housing), housing)
    assert "under a Decision Rule" in str(check_batch(NaiveBayesLearner()(TRAIN), BATCH))


@needs_shared
def test_amounts_in_cents_and_a_table_times_a_thousand():
    credit = uci("credit.g")
    model = DecisionLearner(LogisticRegressionLearner(), ErrorLimit(0.15))(credit[:700])
    found = check_batch(model, times(credit[700:], "credit_amount", 100))
    assert "'credit_amount' (about 100 times the training values: other units?)" in str(found)
    assert found.decided < 0.01
    breast = uci("breast.w")
    model = DecisionLearner(rule=ErrorLimit(0.05))(breast[::2])
    found = check_batch(model, changed(breast[1::2], X=1000 * breast.X[1::2]))
    assert (len(found.shifted), found.decided) == (9, 0)


def test_a_lab_value_such_as_over_twenty_is_counted_at_its_limit():
    model, texts = NCCLearner()(HEART), HEART.get_column("max HR").astype(int).astype(str)
    texts = np.where(HEART.get_column("max HR") > 165, ">165", texts).astype(object)
    others = Domain([v for v in HEART.domain.attributes if v.name != "max HR"])
    batch = with_metas(HEART.transform(others), [(StringVariable("max HR"), texts)])
    assert "unreadable" not in str(quietly(check_batch, model, batch))


POSTCODES = DiscreteVariable("postcode", [f"p{n}" for n in range(300)])
RAW = Domain([*map(ContinuousVariable, ("gain", "dose", "x")), POSTCODES], HEART.domain.class_var)


def raw_rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    gain = np.where(rng.random(n_rows) < 0.06, rng.lognormal(8, 1, n_rows).round(), 0)
    dose, x = rng.choice([0.1, 0.3, 0.7, 0.9], n_rows), rng.normal(50, 9, n_rows)
    y = rng.random(n_rows) < 0.2 + 0.5 * (gain > 0) + dose / 4
    return Table.from_numpy(RAW, np.c_[gain, dose, x, rng.integers(300, size=n_rows)], 1.0 * y)


@pytest.fixture(scope="module")
def raw_model():
    return reloaded(quietly(NCCLearner(), raw_rows(4000, 0)))


@pytest.mark.parametrize(
    ("name", "change", "hint"),
    [
        ("gain", lambda x: x / 100, "where it is not 0, about 1/100 of"),
        ("postcode", lambda x: x % 10, "only 10 of its values"),
        (
            "x",
            lambda x: np.where(np.arange(300) % 13, x + 0.4, np.nan),
            "blank or unreadable in 8%",
        ),
    ],
)
def test_a_change_in_a_small_part_of_a_column_is_named(raw_model, name, change, hint):
    batch = raw_rows(300, 1)
    batch = with_cells(batch, name, change(batch.get_column(name)))
    stores = with_metas(batch, [(ContinuousVariable("store_id"), np.arange(300) % 12)])
    for rows in (batch, stores):
        found = quietly(check_batch, raw_model, rows)
        assert found.shifted == (name,)
        assert found.features.at[name, "hint"].startswith(hint)
        assert "median" not in str(found)


def test_like_rows_and_four_byte_floats_raise_no_alarm(raw_model):
    for seed in range(1, 11):
        batch = raw_rows(300, seed)
        short = changed(batch, X=batch.X.astype(np.float32).astype(float))
        assert check_batch(raw_model, short).shifted == ()
    of_short = quietly(NCCLearner(), short)
    assert check_batch(of_short, raw_rows(300, 0)).shifted == ()


def test_a_few_of_the_postcodes_are_a_shift_even_if_they_look_like_cases():
    domain = Domain([*RAW.attributes[:3], POSTCODES.copy(name="area_id")], RAW.class_var)
    train, batch = (
        Table.from_numpy(domain, t.X, t.Y) for t in (raw_rows(4000, 0), raw_rows(300, 1))
    )
    batch = with_cells(batch, "area_id", batch.X[:, 3] % 12)
    assert check_batch(quietly(NCCLearner(), train), batch).shifted == ("area_id",)
