"""A row with blanks, or with a number such as >20, holds the sets of all its fillings."""

import pickle
import re
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Impute

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    ReviewLimit,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    Utility,
    check_batch,
    make_worklist,
    mark_non_mar,
    predict_set,
    single_changes,
    what_if,
)
from orangecontrib.credal.base.model import read
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.decisions.sets import Span, top_class
from orangecontrib.credal.data import unknowns
from orangecontrib.credal.deciding.rules.rule import Forecast
from tests.additive.tables import drawn, risks
from tests.core.problems import seeds
from tests.monitoring.tables import quietly, with_cells
from tests.shared import SHARED, needs_shared
from tests.tables import changed

RULES = [
    Utility(),
    ErrorLimit(0.3),
    Coverage(0.8),
    MissLimit(0.2),
    MissLimit({"b": 0.2}, others=1),
    Costs({"a": {"b": 3}}),
    Costs({"a": {"b": 3}}, undecided=0.45),
    ReviewLimit(0.4),
]
BASES = {
    "additive": AdditiveLearner,
    "scorecard": ScorecardLearner,
    "NCC": NCCLearner,
    "TAN": TANLearner,
    "naive Bayes": NaiveBayesLearner,
}
NUMBERS = np.linspace(-3, 3, 25)
FEATURES = [
    ContinuousVariable("dose"),
    DiscreteVariable("site", ["arm", "leg", "back"]),
    DiscreteVariable("smoker", ["no", "yes"]),
    ContinuousVariable("lab"),
]


def patients(n_rows, n_classes, seed=0):
    """'lab' is often blank, and the other features never are."""
    rng = np.random.default_rng(seed)
    X = np.c_[rng.uniform(-3, 3, n_rows), rng.integers([3, 2], size=(n_rows, 2)), np.zeros(n_rows)]
    X[:, 3] = rng.normal(size=n_rows)
    shapes = np.c_[X[:, 0], np.abs(X[:, 0]), X[:, 1] == 1, X[:, 2] * (X[:, 1] > 0), X[:, 3]]
    slopes = np.array([[0.9, -0.6, 0.1], [0, 0.1, 0.5], [1, -1, 0], [-1, 1, 0], [1, -1, 0]])
    y = (shapes @ slopes[:, :n_classes] + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    X[rng.random(n_rows) < 0.3, 3] = np.nan
    return Table.from_numpy(Domain(FEATURES, DiscreteVariable("y", "abc"[:n_classes])), X, 1.0 * y)


@cache
def rule_over(base, n_classes):
    return DecisionLearner(BASES[base](), folds=3)(patients(600, n_classes))


def blanked(data, *names):
    for name in names:
        data = with_cells(data, name, np.nan)
    return data


def union_over(model, data, choices):
    """Return the classes that any way of filling the named columns gives each row."""
    ways = np.array(list(product(*choices.values())))
    rows = data[np.arange(len(data)).repeat(len(ways))]
    X = rows.X.copy()
    X[:, [data.domain.index(name) for name in choices]] = np.tile(ways, (len(data), 1))
    mask = predict_set(model, changed(rows, X=X)).mask
    return mask.reshape(len(data), len(ways), -1).any(axis=1)


def as_text(data, name, text):
    """Return the rows with one column as a file with this text in it would load."""
    others = [v for v in data.domain.attributes if v.name != name]
    domain = Domain(others, None, [StringVariable(name)])
    X = data.transform(Domain(others)).X
    return Table.from_numpy(domain, X, metas=np.full((len(data), 1), text, dtype=object))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("base", BASES)
def test_a_blanked_row_holds_the_set_of_every_filling(base, n_classes):
    rows = patients(30, n_classes, seed=1)
    for rule, choices in product(
        RULES, [{"smoker": [0, 1]}, {"dose": [*NUMBERS, np.nan], "site": [0, 1, 2]}]
    ):
        model = rule_over(base, n_classes).with_rule(rule)
        sets = model.predict_set(blanked(rows, *choices))
        union = union_over(model, rows, choices)
        assert (sets.mask >= union).all(), rule
        if "smoker" in choices:  # a class that no value gives is flagged, and rare
            as_it_stands = read(model, blanked(rows, "smoker")).trusting().sets()[0]
            is_extra = (sets.mask > (union | as_it_stands)).any(axis=1)
            assert sets.approximate[is_extra].all(), rule
            assert not sets.mask.all(), rule


@settings(max_examples=150, deadline=None, derandomize=True)
@given(seeds, st.sampled_from(RULES), st.integers(2, 5))
def test_a_rule_s_open_set_holds_that_of_every_point_and_of_every_smaller_span(seed, rule, size):
    rng, names = np.random.default_rng(seed), "abcde"[:size]
    thresholds = {ErrorLimit: rng.uniform(0.3, 0.9, 1)}.get(type(rule), rng.uniform(0.1, 0.7, size))
    if rule == RULES[4]:
        thresholds[rng.random(size) < 0.5] = np.inf
    centres = rng.dirichlet(np.ones(size), 40) * rng.choice([10, 100, 3000]) + 0.1
    points = np.array([rng.dirichlet(centre, 8) for centre in centres]).swapaxes(0, 1)
    width = rng.choice([0, 0.05])

    def sets(some):
        least, most = some.min(axis=0), some.max(axis=0)
        span = Span(np.ones(40, bool), least, most) if len(some) > 1 else None
        base = np.any([top_class(q) for q in some], axis=0)
        bounds = (least - width).clip(0), (most + width).clip(None, 1)
        rows = Forecast(names, base, some[0], *bounds, span=span)
        return rule.answers(rows, thresholds, no_progress)

    whole = sets(points)
    assert (whole >= sets(points[2:5])).all()
    assert all((whole >= sets(point[None])).all() for point in points)


@pytest.mark.parametrize("rule", RULES[:5], ids=str)
def test_with_two_classes_a_blank_costs_only_what_its_values_do(rule):
    model, rows = rule_over("NCC", 2).with_rule(rule), patients(200, 2, seed=2)
    union = union_over(model, rows, {"site": [0, 1, 2]})
    assert (model.predict_set(blanked(rows, "site")).mask == union).all()


@pytest.mark.parametrize("base", ["additive", "NCC", "naive Bayes"])
@pytest.mark.parametrize("is_under_rule", [False, True])
def test_a_one_sided_number_stands_for_its_range(base, is_under_rule):
    model, rows = rule_over(base, 2), patients(60, 2, seed=3)
    model, rows = model if is_under_rule else model.base, rows[~np.isnan(rows.X[:, 3])]
    if not is_under_rule and base == "naive Bayes":
        with pytest.warns(CredalWarning, match="takes numbers such as >20 in 'dose' for blanks"):
            predict_set(model, as_text(rows, "dose", ">1"))
        return
    for text, numbers in ((">1", NUMBERS[NUMBERS > 1]), ("≤-0,5", NUMBERS[NUMBERS <= -0.5])):
        sets = predict_set(model, as_text(rows, "dose", text), reasons=True)
        union = union_over(model, rows, {"dose": numbers})
        assert (sets.mask >= union).all()
        assert sets.determinate.mean() > (union.sum(axis=1) == 1).mean() - 0.1 > 0.1
        assert (
            sets.reasons["sentence"]
            .str.contains("With 'dose' anywhere (?:above 1|below -0.5),")
            .all()
        )
        assert "is missing" not in "".join(sets.reasons["factors_for"])
    problems = quietly(check_batch, model, as_text(rows[:1], "dose", ">500")).problems()
    assert problems[0].startswith("dose is above 500; training had -3")


@pytest.mark.parametrize("base", ["additive", "scorecard", "naive Bayes"])
def test_the_reason_names_the_blank_its_range_and_what_to_measure(base):
    model = pickle.loads(pickle.dumps(rule_over(base, 2)))
    rows = with_cells(patients(40, 2, seed=4), "lab", 0.1)
    why = model.explain_all(batch := blanked(rows, "dose"), details=True)
    assert set(why["cause"]) == {"row gaps"}
    assert set(why["measure_next"]) == {"dose"}
    assert why["sentence"].str.contains(r"With 'dose' blank, '.' may be \S+% to \S+% prob").all()
    one = model.explain(batch[0])
    assert (one.sentence, one.classes[0]) == (why["sentence"][0], why["best_guess"][0])
    assert {("a",), ("b",)} <= set(one.measure_next[0].sets.values())
    lower, upper = model.probability_bounds(batch)
    assert (upper - lower).min() > 0.5
    kept = model.explain_all(blanked(with_cells(rows, "dose", 3), "smoker"))
    assert (
        kept["sentence"]
        .str.contains("'smoker' blank, 'a' (?:stays|may .* leaves the answer as it is)")
        .all()
    )


@pytest.mark.parametrize(
    "base", [LogisticRegressionLearner(), AdditiveLearner(preprocessors=[Impute()])], ids=str
)
def test_a_number_that_the_base_cannot_try_makes_the_row_unfamiliar(base):
    model, rows = DecisionLearner(base, folds=2)(patients(300, 2)), patients(9, 2, seed=5)
    with pytest.warns(CredalWarning, match="dose is not known.* Fill in what is blank"):
        sets = predict_set(model, blanked(rows, "dose"), reasons=True)
    assert sets.mask.all()
    assert {*sets.reasons["cause"], *sets.reasons["measure_next"]} == {"unfamiliar", "dose"}
    assert model.predict_set(blanked(rows, "lab")).determinate.any()


def test_too_many_fillings_make_the_row_unfamiliar():
    zoo = Table("zoo")
    model, X = quietly(DecisionLearner(NaiveBayesLearner(), folds=2), zoo), zoo.X[:2].copy()
    X[0, :3], X[1, :12] = np.nan, np.nan
    assert quietly(check_batch, model, changed(zoo[:2], X=X)).unfamiliar.tolist() == [False, True]


@pytest.mark.parametrize("base", [NCCLearner(), TANCLearner(), ScorecardLearner()], ids=str)
@pytest.mark.parametrize("is_marked", [False, True])
def test_a_model_with_marks_bounds_the_fillings_that_are_too_many(base, is_marked, monkeypatch):
    train, rows = patients(300, 3), with_cells(patients(25, 3, seed=7), "lab", 0.3)
    fitted = DecisionLearner(base, folds=2)(mark_non_mar(train, ["lab"] * is_marked))
    monkeypatch.setattr(unknowns, "MOST_FILLINGS", 1)
    choices, batch = {"site": [0, 1, 2], "smoker": [0, 1]}, blanked(rows, "site", "smoker")
    for rule in RULES:
        model = quietly(fitted.with_rule, rule)
        sets, union = model.predict_set(batch), union_over(model, rows, choices)
        assert (sets.mask >= union).all(), rule
        assert sets.approximate[(sets.mask > union).any(axis=1)].all(), rule
    assert not fitted.with_rule(RULES[5]).predict_set(batch).mask.all()


def blank_only_where(is_blank, n_rows=600):
    """'test' says nothing but by being blank."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2))
    y = X[:, 0] + rng.normal(size=n_rows) > 0.5
    X[is_blank(y, rng.random(n_rows)), 1] = np.nan
    domain = Domain(
        [*map(ContinuousVariable, ["age", "test"])], DiscreteVariable("y", ["no", "yes"])
    )
    return Table.from_numpy(domain, X, 1.0 * y)


@pytest.mark.parametrize("rule", [None, Utility(), MissLimit(0.1), ErrorLimit(0.1)], ids=str)
def test_a_column_that_is_filled_in_only_for_positives_does_not_clear_new_rows(rule):
    data = blank_only_where(lambda y, _: ~y)
    learner = AdditiveLearner() if rule is None else DecisionLearner(AdditiveLearner(), rule)
    new = blanked(data[data.Y == 1], "test")
    assert quietly(learner, data).predict_set(new).holds_true_class(new).mean() > 0.88


def test_a_trusted_blank_has_its_own_points_unless_it_is_marked_or_was_too_rare():
    data = blank_only_where(lambda y, chance: y & (chance < 0.6))
    young = with_cells(blanked(data[:5], "test"), "age", -1)
    doubting, trusting = AdditiveLearner()(data), AdditiveLearner(trusted_gaps="test")(data)
    assert set(doubting.predict_set(young).texts()) == {"no or yes"}
    assert set(pickle.loads(pickle.dumps(trusting)).predict_set(young).texts()) == {"yes"}
    assert set(trusting.predict_set(mark_non_mar(young, ["test"])).texts()) == {"no or yes"}
    with pytest.warns(CredalWarning, match="Fewer than 5 training rows are blank in 'age'"):
        model = AdditiveLearner(trusted_gaps=["age"])(data)
    assert not model.predict_set(blanked(data[~np.isnan(data.X[:, 1])], "age")).determinate.any()
    with pytest.raises(ValueError, match="trusted_gaps names 'tset'"):
        AdditiveLearner(trusted_gaps=["tset"])(data)


def test_a_frame_is_read_by_its_column_names():
    model, rows = rule_over("additive", 2), patients(50, 2, seed=6)
    frame = pd.DataFrame(rows.X, columns=[v.name for v in FEATURES])
    frame["site"] = np.array(FEATURES[1].values)[rows.X[:, 1].astype(int)]
    expected = model.base(rows, model.Probs)
    assert model.base.predict(frame[frame.columns[::-1]]) == pytest.approx(expected)
    assert model.predict(frame[frame.columns[::-1]])[1] == pytest.approx(model(rows, model.Probs))


@needs_shared
def test_no_defaulter_is_missed_for_a_blank_balance():
    data = Table(str(SHARED / "data" / "r" / "ISLR.Default.tab"))
    model = DecisionLearner(AdditiveLearner(), MissLimit(0.1), holdout=0.3)(data[::2])
    new = blanked(data[1::2], "balance")
    assert model.assessment.guaranteed
    assert model.predict_set(new).holds_true_class(new).all()


@needs_shared
def test_a_pending_test_does_not_decide_a_death():
    """Where a lab value is blank in pbcseq, the patient mostly died, which is class 2."""
    data = Table(str(SHARED / "data" / "pbcseq.tab"))
    is_blank, died = (
        np.isnan(data.get_column("alk.phos")),
        2,
    )
    model = quietly(AdditiveLearner(), data[~is_blank | (died == data.Y)])
    well = data[model(data, model.Probs)[:, died] < 0.02]
    pending = blanked(well, "alk.phos")
    assert (model(pending) == died).any(), "the blank's own points say so"
    assert "2" not in set(model.predict_set(pending).texts())
    assert model.blanks(pending).loc["alk.phos", "speaks_for"] == "2"


@pytest.mark.parametrize("base", ["additive", "NCC"])
def test_what_if_keeps_a_one_sided_number_until_it_is_changed(base):
    model, row = rule_over(base, 2), as_text(with_cells(patients(1, 2), "lab", 0), "dose", ">-2")
    assert "'dose' anywhere above -2" in what_if(model, row, {"lab": 2}).after.sentence
    assert "'dose' blank" in what_if(model, row, {"dose": None}).after.sentence
    changes = single_changes(model, row)
    assert "dose" in set(changes["feature"])
    for change in changes.itertuples():
        assert what_if(model, row, {change.feature: change.value}).after.classes == change.classes


def test_the_worklist_shows_the_risk_as_a_range():
    rows = with_cells(with_cells(patients(9, 2), "lab", 0.5), "dose", np.nan, 4)
    worklist = make_worklist(rule_over("additive", 2), rows)
    assert re.fullmatch(r"\d+\.\d% to [89]\d\.\d%", worklist.undecided.loc[4, "Risk range"])
    assert worklist.undecided.loc[4, "What to measure"] == "dose"
    assert set(worklist.decided["Risk range"]) == {""}


@pytest.mark.parametrize("value", [99.9, 5.7])
def test_a_special_value_and_a_jump_are_found_in_four_byte_floats(value):
    rng = np.random.default_rng(0)
    x = np.r_[np.full(300, 99.9), rng.integers(0, 120, 3000) / 10]
    model = AdditiveLearner()(drawn(x, np.select([x == 99.9, x >= 5.7], [0.1, 0.9], 0.1), rng))
    assert risks(model, [np.float32(value)]) == pytest.approx(risks(model, [value]), abs=1e-6)
    assert abs(risks(model, [value])[0] - risks(model, [5.6 if value < 9 else 11])[0]) > 0.5
