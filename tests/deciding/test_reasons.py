import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import (
    Costs,
    Coverage,
    DecisionLearner,
    ErrorLimit,
    NCCLearner,
    TANLearner,
    Utility,
    mark_non_mar,
    remove_values,
)
from tests.tables import changed

HEART = Table("heart_disease")
GAPPY = mark_non_mar(remove_values(HEART, ["chest pain", "gender"], 0.3, selective=False), "gender")
RULES = [
    Utility(0.8),
    ErrorLimit(0.1),
    Coverage(0.95, per_class=True),
    Costs({"1": {"0": 10}}, 0.5),
]
OVER_NCC = DecisionLearner(NCCLearner(s=3))(HEART)


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_the_cause_is_the_rule_only_where_the_evidence_would_decide(rule):
    model = OVER_NCC.with_rule(rule)
    is_open, found = ~model.predict_set(GAPPY).determinate, model.explain_all(GAPPY)
    of_base = model.base.explain_all(GAPPY)["cause"].replace("decided", "rule")
    assert found["cause"].tolist() == np.where(is_open, of_base, "decided").tolist()
    assert {"decided", "rule", "row gaps"} <= set(found["cause"])
    assert not found["sentence"].str.contains("would be decided|should decide").any()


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
    assert f"answering '1' is expected to cost {q[row, 0]:.3g}" in found.sentence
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
