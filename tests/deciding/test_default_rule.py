"""The rule that a user gets without asking, and the single answer that Orange's widgets get."""

import pickle

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.credal import (
    AdditiveModel,
    Costs,
    Coverage,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    Utility,
    audit,
    make_worklist,
)
from tests.additive.tables import drawn, numbers
from tests.monitoring.tables import quietly
from tests.shared import SHARED, needs_shared

pytestmark = pytest.mark.unfamiliar_rows


def screening(n_rows, seed=0):
    """One row in twelve is a 'yes', and no row is likely to be."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n_rows, 2))
    return drawn(X, 1 / (1 + np.exp(3 - X[:, 0])), rng)


MODEL, NEW = DecisionLearner()(screening(1500)), screening(4000, seed=1)


def test_close_calls_are_the_rule_where_they_neglect_no_class():
    model = DecisionLearner()(Table("iris"))
    assert (type(model.base), model.rule, model.assessment.choice) == (AdditiveModel, Utility(), "")


def test_a_class_that_close_calls_would_miss_gets_a_limit_and_the_user_is_told():
    assert MODEL.rule == MissLimit(0.1)
    assert str(MODEL.assessment).startswith("Doubting only close calls would miss 100% of 'yes'")
    assert MODEL.predict_set(NEW).holds_true_class(NEW)[NEW.Y == 1].mean() > 0.88
    assert MODEL.with_rule(Utility()).with_rule(None).assessment == MODEL.assessment
    assert pickle.loads(pickle.dumps(MODEL)).assessment == MODEL.assessment


def test_a_class_with_too_few_rows_neither_asks_for_a_limit_nor_gets_one():
    data = screening(1500)
    few = data[(data.Y == 0) | ((data.Y == 1).cumsum() <= 21)]
    assert DecisionLearner()(few).rule == Utility()
    y = np.where(np.arange(1500) < 10, 2, data.Y)
    model = DecisionLearner()(numbers(data.X, y, classes=("no", "yes", "odd")))
    assert model.rule == MissLimit({"odd": 1}, others=0.1)
    assert model.predict_set(model.original_data).determinate.mean() > 0.3


def test_the_held_out_rows_take_no_part_in_the_choice():
    trial = DecisionLearner(holdout=0.4)(screening(1500))._trial
    truth = trial._held_out.raw.truth
    truth[:] = trial._held_out.raw.probabilities.argmax(axis=1)  # close calls now miss none of them
    assert trial.settled(None, lambda _: None)[0].rule == MissLimit(0.1)


def test_only_one_class_may_matter():
    model = MODEL.with_rule(MissLimit({"yes": 0.1}, others=1))
    sets, q = model.predict_set(NEW).mask, model(NEW, model.Probs)
    assert (sets[:, 0] == (q[:, 0] > 0.5)).all()
    assert (sets[:, 1] == MODEL.predict_set(NEW).mask[:, 1]).all()
    assert audit(model, NEW).by_class["limit"].fillna(-1).to_dict() == {"no": -1, "yes": 0.1}
    assert "'no'" not in model.assessment.headline + str(audit(model, NEW))
    assert set(model.explain_all(NEW[:50])["cause"]) >= {"decided", "rule"}
    with pytest.raises(ValueError, match="No class has a miss limit"):
        MissLimit({"yes": 1}, others=1)


@pytest.mark.parametrize(
    ("rule", "guarded"),
    [
        (MissLimit(0.1), 1),
        (MissLimit({"no": 0.02}), 0),
        (Coverage(0.9, per_class=True), 1),
        (Costs({"yes": {"no": 10}}, undecided=0.4), 1),
        (Coverage(0.98), None),
        (ErrorLimit(0.04), None),
    ],
    ids=repr,
)
def test_the_single_answer_is_in_the_set_and_is_the_guarded_class(rule, guarded):
    model = MODEL.with_rule(rule)
    sets, answers = model.predict_set(NEW), model(NEW).astype(int)
    assert sets.mask[np.arange(len(NEW)), answers].all()
    assert (~sets.determinate).sum() > 100
    expected = model(NEW, model.Probs).argmax(axis=1) if guarded is None else guarded
    assert (answers == expected)[~sets.determinate].all()
    assert (model(NEW.X) == answers).all()


def test_the_headline_is_about_the_aim():
    missed = MODEL.assessment.by_class.eval("missed / rows")
    assert MODEL.assessment.headline.startswith(f"Misses {missed.max():.1%} of '{missed.idxmax()}'")
    assert "Always answering would miss 100.0% of 'yes'." in MODEL.assessment.headline
    proved, short = (DecisionLearner(holdout=x, rule=MissLimit(0.1)) for x in (0.4, 0.1))
    assert proved(screening(1500)).assessment.headline.endswith("The aim is guaranteed.")
    sentence = short(screening(1500)).assessment.sentence
    assert 0 < sentence.index("needs 22") < sentence.index("It assumes")


def test_a_coverage_that_was_met_is_seldom_called_broken():
    """With no margin, half of such models fell short, and an audit said so sooner or later."""
    rates = []
    for seed in range(30):
        data = screening(300, seed)
        model = quietly(DecisionLearner(NCCLearner(), Coverage(0.95), folds=2), data)
        rates.append(model.predict_set(NEW).holds_true_class(NEW).mean())
    assert np.mean(np.array(rates) < 0.95) <= 0.2


@needs_shared
def test_the_rare_class_of_a_real_table_reaches_the_worklist():
    data = Table(str(SHARED / "data" / "r" / "medicaldata.indo_rct.tab"))
    model, new = quietly(DecisionLearner(), data[::2]), data[1::2]
    rare = int(np.bincount(data.Y.astype(int)).argmin())
    assert model.predict_set(new).holds_true_class(new)[rare == new.Y].mean() > 0.8
    assert quietly(make_worklist, model, new).risk_of == data.domain.class_var.values[rare]
