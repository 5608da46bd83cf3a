import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.credal import (
    AdditiveLearner,
    CredalWarning,
    Cutoffs,
    DecisionLearner,
    NCCLearner,
    WholePoints,
    make_worklist,
)
from orangecontrib.credal.core.common.progress import no_progress
from tests.additive.tables import loans
from tests.core.problems import seeds
from tests.oracles import decisions as oracle

from .test_review_limit import with_fillings

pytestmark = pytest.mark.unfamiliar_rows
LOW = Cutoffs("bad", below=0.02, above=0.08)


@pytest.fixture(scope="module")
def rare():
    """About one row in twenty is bad."""
    data = loans(3000)
    return data[(data.Y == 0) | (np.arange(len(data)) % 9 == 0)]


@pytest.fixture(scope="module")
def model(rare):
    return DecisionLearner(AdditiveLearner(), LOW, folds=3)(rare)


@given(seeds, st.integers(0, 10), st.integers(0, 10), st.sampled_from([0, 1]))
def test_a_row_gets_the_answers_of_all_its_fillings(seed, first, second, risk_of):
    """The risks are in tenths, so that many lie on a cut-off."""
    rng, (below, above) = np.random.default_rng(seed), sorted([first / 10, second / 10])
    risks = rng.integers(11, size=(3, 40)) / 10
    risks[:, :20] = risks[0, :20]
    both = [risks, 1 - risks] if risk_of == 0 else [1 - risks, risks]
    rows = with_fillings(np.stack(both, axis=2), np.zeros(40, dtype=bool))
    rule, names = Cutoffs(risk_of, below, above), np.roll(["risk", "other"], risk_of)
    sets = rule.answers(rows, rule.settle(rows, None).thresholds, no_progress)
    assert [set(names[kept]) for kept in sets] == [
        set().union(*(oracle.cutoff_set(risk, below, above) for risk in row)) for row in risks.T
    ]


@pytest.mark.parametrize("base", [AdditiveLearner(), NCCLearner(s=100)], ids=str)
def test_it_does_what_was_typed_whatever_the_base_doubts(rare, base):
    model, rows = DecisionLearner(base, LOW, folds=3)(rare), rare[~np.isnan(rare.X).any(axis=1)]
    risks, sets = model(rows, model.Probs)[:, 1], model.predict_set(rows)
    expected = np.select([risks < 0.02, risks >= 0.08], ["good", "bad"], "good or bad")
    assert sets.texts().tolist() == expected.tolist()
    assert len(set(expected)) == 3
    assert (sets.determinate & ~model.base.predict_set(rows).determinate).any()
    assert not sets.approximate.any()
    assert model(rows).tolist() == (risks >= 0.02).tolist()  # an undecided row is flagged
    reasons = model.explain_all(rows[:200])
    assert set(reasons["cause"]) == {"decided", "rule"}
    for answer, words in (
        ("good", "is below the cut-off of 2%."),
        ("bad", "reaches the cut-off of 8%."),
        ("good or bad", "is between the cut-offs of 2% and 8%."),
    ):
        assert reasons["sentence"][expected[:200] == answer].str.endswith(words).all()


def test_the_worklist_gives_the_risk_that_the_cut_offs_are_on(model, rare):
    of_good = model.with_rule(Cutoffs("good", below=0.92, above=0.98))
    assert make_worklist(of_good, rare[:30]).risk_of == "good"
    assert (of_good.predict_set(rare).mask == model.predict_set(rare).mask).all()


def test_a_loaded_model_keeps_the_cut_offs_through_a_new_calibration(model):
    new = loans(800, seed=2)
    with pytest.warns(CredalWarning, match="shares are not those expected"):
        retuned = pickle.loads(pickle.dumps(model)).retune(new)
    rows = new[~np.isnan(new.X).any(axis=1)]
    risks = retuned(rows, retuned.Probs)[:, 1]
    assert risks.mean() > 2 * model(rows, model.Probs)[:, 1].mean()
    assert retuned.predict_set(rows).mask[:, 1].tolist() == (risks >= 0.02).tolist()


@pytest.mark.parametrize(("risk_of", "undecided"), [(None, 0.3), ("good", 0.15)])
def test_each_line_of_the_table_is_what_its_cut_offs_then_do(model, risk_of, undecided):
    table, (risk, other) = model.cutoff_table(risk_of, undecided), ("bad", "good")
    risk, other = (other, risk) if risk_of else (risk, other)
    assert len(table) > 8
    assert table["undecided"].median() == pytest.approx(undecided, abs=0.02)
    assert ((table["below"] == 0.02) & (table["above"] == 0.08)).any() == (risk == "bad")
    for _, line in table.iterrows():
        tested = model.with_rule(Cutoffs(risk, line["below"], line["above"])).assessment
        at_risk, rest = tested.by_class.loc[risk], tested.by_class.loc[other]
        parts = {
            f"answered {other}": (at_risk["missed"], rest["right"]),
            "undecided": (at_risk["undecided"], rest["undecided"]),
            f"answered {risk}": (at_risk["right"], rest["missed"]),
        }
        for part, (cases, others) in parts.items():
            assert line[part] == pytest.approx((cases + others) / tested.rows)
            assert line[f"{risk} in {part}"] == pytest.approx(cases / (cases + others))
        rate = line[f"{risk} in answered {other}"]
        assert f"of the rows ({rate:.1%} of them are '{risk}'), and '{risk}'" in tested.headline


def test_the_table_for_whole_points_is_true_to_the_printed_card():
    heart = Table("heart_disease")
    card = AdditiveLearner(max_features=3, whole_points=WholePoints(doubling=2))
    model = DecisionLearner(card)(heart)
    table = model.cutoff_table("1")
    assert len(table) >= 5
    for _, line in table.iterrows():
        answers = model.with_rule(Cutoffs("1", line["below"], line["above"])).predict_set(heart)
        for name in "01":
            share = np.mean(answers.texts() == name)
            assert line[f"answered {name}"] == pytest.approx(share, rel=0.2, abs=0.01)


def test_held_out_rows_take_no_part_in_the_table(rare):
    model = DecisionLearner(NCCLearner(), LOW, holdout=0.5, folds=3)(rare[:1001])
    n_inner = 1001 - model.assessment.rows
    assert n_inner != model.assessment.rows
    counts = model.cutoff_table()["undecided"] * n_inner
    assert counts.tolist() == pytest.approx(counts.round().tolist())


def test_bad_cut_offs_get_a_message(model):
    iris = Table("iris")
    for call, message in (
        (lambda: Cutoffs("bad", 2, 8), "Write a share as a fraction"),
        (lambda: Cutoffs("bad", 0.4, 0.1), "The lower cut-off, 40%, is above the upper one, 10%"),
        (lambda: model.with_rule(Cutoffs("Bad", 0.1, 0.4)), "name 'Bad', but the classes are"),
        (lambda: model.cutoff_table("ugly"), "Choose one of 'good', 'bad'"),
        (lambda: model.cutoff_table(undecided=15), "Write a share as a fraction"),
        (lambda: DecisionLearner(rule=Cutoffs("Iris-setosa", 0, 1))(iris), "there are 3"),
        (lambda: DecisionLearner(rule=Cutoffs("Iris-setosa", 0, 1))(iris[50:]), "No row has"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
