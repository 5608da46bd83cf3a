import pickle

import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import (
    Costs,
    Coverage,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    ScorecardLearner,
    TANLearner,
    Utility,
    mark_non_mar,
    remove_values,
    why_undecided,
)
from tests.tables import changed

HEART = Table("heart_disease")
GAPPY = mark_non_mar(remove_values(HEART, ["chest pain", "gender"], 0.3, selective=False), "gender")
RULES = [
    Utility(0.8),
    ErrorLimit(0.1),
    Coverage(0.95, per_class=True),
    Costs({"1": {"0": 10}}, 0.5),
    MissLimit(0.1),
]
OVER_NCC = DecisionLearner(NCCLearner(s=3))(HEART)


BLANKED = ["thal", "chest pain", "major vessels colored"]
TRAIN, TEST = HEART[::2], HEART[1::2]
BLANK = remove_values(TEST, BLANKED, 1, selective=False, mark=False)
MILD_COSTS = Costs({"1": {"0": 3}}, 0.4)


@pytest.mark.parametrize("base", [ScorecardLearner(), NCCLearner(), TANLearner()], ids=str)
@pytest.mark.unfamiliar_rows
def test_measuring_decides_most_rows_that_are_told_to_and_under_half_of_the_others(base):
    fitted, told, others = DecisionLearner(base)(TRAIN), [], []
    for rule in (ErrorLimit(0.15), MILD_COSTS):
        model = fitted.with_rule(rule)
        reasons, once_measured = model.explain_all(BLANK, details=True), model.predict_set(TEST)
        is_told = reasons["sentence"].str.contains("measuring")
        told += once_measured.determinate[is_told].tolist()
        others += once_measured.determinate[~is_told & (reasons["cause"] != "decided")].tolist()
        assert set().union(*reasons.query("cause == 'row gaps'")["cause_features"]) == set(BLANKED)
    assert min(len(told), len(others)) > 20
    assert np.mean(others) < 0.5 < 0.8 < np.mean(told)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_the_other_remedies_decide_their_rows(rule):
    model = OVER_NCC.with_rule(rule)
    reasons = model.explain_all(GAPPY, details=True)
    assert (reasons["cause"] == "decided").tolist() == model.predict_set(GAPPY).determinate.tolist()
    relaxed = Costs(rule.costs, undecided=10) if isinstance(rule, Costs) else Utility(0.5)
    relaxed = MissLimit(0.4) if isinstance(rule, MissLimit) else relaxed
    to_relax = (reasons["cause"] == "rule") & ~reasons["sentence"].str.contains("NCC itself")
    to_relax &= ~np.isnan(GAPPY.X).any(axis=1)  # a row's blanks may keep it open besides
    assert to_relax.any()
    assert model.with_rule(relaxed).predict_set(GAPPY).determinate[to_relax].all()
    # These blanks hide any value with or without a mark, so clearing it is no cure.
    assert not model.explain_all(mark_non_mar(BLANK))["sentence"].str.contains("at random").any()


def test_under_costs_no_row_is_balanced_and_thin_rows_need_less_caution():
    model = OVER_NCC.with_rule(MILD_COSTS)
    rows = HEART[~np.isnan(HEART.X).any(axis=1)]
    reasons, bold = model.explain_all(rows), pickle.loads(pickle.dumps(model))
    assert (
        {"rule", "few cases"}
        <= set(reasons["cause"])
        <= {"rule", "few cases", "decided", "row gaps"}
    )
    bold.base.params["epsilon"] = 1  # the same probabilities, with no range around them
    assert bold.predict_set(rows).determinate[reasons["cause"] == "few cases"].all()
    assert not bold.predict_set(rows).determinate[reasons["cause"] == "rule"].any()


@pytest.mark.filterwarnings("ignore:The aim")
def test_while_the_aim_is_unmet_nothing_is_to_be_measured():
    model = OVER_NCC.with_rule(ErrorLimit(0.01))
    reasons, overview = model.explain_all(BLANK), why_undecided(model, BLANK)
    assert (set(reasons["cause"]), set(reasons["measure_next"])) == ({"rule"}, {""})
    assert model.explain(BLANK[0]).measure_next == []
    assert model.assessment.advice in str(overview)
    assert not len(overview.by_feature)


def test_an_error_limit_is_not_said_to_hold_for_one_row():
    model = DecisionLearner(NaiveBayesLearner(), ErrorLimit(0.2))(HEART)
    top = np.where(model.predict_set(HEART).determinate, model(HEART, model.Probs).max(axis=1), 1)
    sentence = model.explain(HEART[int(top.argmin())]).sentence
    assert top.min() < 0.7
    assert (
        f"average over all decided rows; this one has a chance of about {1 - top.min():.0%}"
        in sentence
    )


@pytest.mark.parametrize("base", [NCCLearner(s=3), NaiveBayesLearner()], ids=str)
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_one_row_gets_what_all_rows_get(base, rule):
    model, rows = DecisionLearner(base, rule)(HEART), GAPPY[:25]
    reasons, labels = model.explain_all(rows), model.predict_set(rows).labels()
    for index, row in enumerate(rows):
        found = model.explain(row)
        assert [found.cause, found.sentence, found.classes[0]] == reasons.iloc[index, :3].tolist()
        assert set(found.classes) == set(labels[index])
        assert not {loser for _, loser in found.rules_out} & set(found.classes)


def test_a_less_probable_answer_is_put_down_to_the_costs_with_the_evidence_kept():
    model = OVER_NCC.with_rule(Costs({"1": {"0": 10}}))
    q, sets = model(HEART, model.Probs), model.predict_set(HEART)
    row = int(np.flatnonzero(sets.determinate & sets.mask[:, 1] & (q[:, 0] > 0.6))[0])
    found = model.explain(HEART[row])
    assert found.sentence.startswith(
        f"Decided by the costs, though '0' is {q[row, 0]:.0%} probable"
    )
    assert found.sentence.endswith(
        f"'1' is {q[row, 1]:.0%} probable, and missing it counts 10 times as much as a false alarm."
    )
    assert found.evidence.equals(model.base.explain(HEART[row], ("1", "0")).evidence)
    with pytest.raises(ValueError, match="two different classes"):
        model.explain(HEART[row], ("1", "2"))


@pytest.mark.parametrize("base", [NCCLearner(), TANLearner()], ids=str)
@pytest.mark.parametrize("rule", RULES[1::2], ids=repr)
def test_what_measuring_would_give_is_what_the_rule_then_answers(base, rule):
    model, rows = (
        DecisionLearner(base, rule)(HEART),
        remove_values(HEART[:12], "chest pain", 1, selective=False),
    )
    column, checked = HEART.domain.index("chest pain"), 0
    for row in np.flatnonzero(~model.predict_set(rows).determinate):
        (outlook,) = model.explain(rows[int(row)]).measure_next
        filled = rows[[row] * 4]
        filled = changed(
            filled, X=np.where(np.arange(13) == column, np.arange(4)[:, None], filled.X)
        )
        assert list(outlook.sets.values()) == model.predict_set(filled).labels()
        checked += 1
    assert checked
