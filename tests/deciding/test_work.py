"""Work that must be done once, and named columns that must be found as features are."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.credal import (
    DecisionLearner,
    NCCLearner,
    Utility,
    audit,
    check_batch,
    make_worklist,
    predict_set,
)
from orangecontrib.credal.additive.reading import AdditiveReading
from orangecontrib.credal.additive.reasons import AdditiveExplainer
from orangecontrib.credal.base.model import read
from orangecontrib.credal.core.additive import classifier
from orangecontrib.credal.core.additive.classifier import AdditiveClassifier
from orangecontrib.credal.counting.reasons import Explainer
from orangecontrib.credal.data import profile_rows
from orangecontrib.credal.data.cells import places_in
from orangecontrib.credal.data.matching.planner import Plan, plan_for, planning_once
from orangecontrib.credal.data.matching.reader import Reader
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.tables import with_metas

HEART = Table("heart_disease")
COMPLETE = HEART[~np.isnan(HEART.X).any(axis=1)]


@pytest.fixture(scope="module")
def model():
    return DecisionLearner()(HEART)


@pytest.fixture
def calls_of(monkeypatch):
    def counted(owner, name):
        calls, method = [], getattr(owner, name)

        def counting(*args, **kwargs):
            calls.append(args)
            return method(*args, **kwargs)

        monkeypatch.setattr(owner, name, counting)
        return calls

    return counted


def undecided_row(model):
    is_decided = model.predict_set(COMPLETE).determinate
    return COMPLETE[int(np.argmin(is_decided | model.base.predict_set(COMPLETE).determinate))]


def test_one_reason_sums_the_scores_once_and_explains_the_base_once(model, calls_of):
    row, sums = undecided_row(model), calls_of(AdditiveClassifier, "_sums")
    evidence, reasons = (calls_of(AdditiveExplainer, name) for name in ("evidence", "reasons"))
    assert len(model.explain(row).classes) == 2
    assert (len(sums), len(evidence), len(reasons)) == (1, 1, 1)


def test_a_base_that_counts_is_explained_once(calls_of):
    model, explained = (
        DecisionLearner(NCCLearner(), Utility())(HEART),
        calls_of(Explainer, "explain"),
    )
    model.explain(undecided_row(model))
    assert len(explained) == 1


def test_all_answers_of_a_table_share_one_sum(model, calls_of):
    sums = calls_of(AdditiveClassifier, "_sums")
    predict_set(model, COMPLETE, bounds=True, reasons=True)
    assert sum(len(cells) for _, cells in sums) == len(COMPLETE)


def test_only_the_rule_looks_for_fillings_that_give_its_sets(model, calls_of):
    searches = calls_of(AdditiveReading, "fillings")
    model(HEART)
    assert not searches
    model.predict_set(HEART)
    assert len(searches) == 1


def test_too_many_sums_are_not_kept_and_the_answers_stay(model, monkeypatch):
    kept = read(model.base, HEART)
    expected = *kept.sets(), kept.guesses.probabilities
    monkeypatch.setattr(classifier, "_MOST_KEPT", 100)
    anew = read(model.base, HEART)
    assert all(map(np.array_equal, (*anew.sets(), anew.guesses.probabilities), expected))
    assert kept._rows.sums is not None
    assert anew._rows.sums is None


def test_a_fit_plans_the_matching_once(calls_of):
    plans = calls_of(Plan, "__init__")
    DecisionLearner()(HEART[::3])
    assert len(plans) == 1


def test_a_plan_serves_neither_an_equal_domain_nor_a_later_fit():
    first, second = (Domain([DiscreteVariable("f", ("low", x))]) for x in ("high", "mid"))
    assert first == second
    with planning_once():
        plan = plan_for(first, first)
        assert plan_for(first, first) is plan
        assert not plan_for(second, first).holds(first["f"])
    assert plan_for(first, first) is not plan


def test_related_rows_are_sought_once_and_only_for_a_model_that_needs_them(calls_of):
    searches = calls_of(profile_rows, "related_rows")
    model = DecisionLearner(NCCLearner(), Utility())(HEART)
    model.predict_set(HEART)
    assert not searches
    assert pickle.dumps(model) == pickle.dumps(model)
    assert len(searches) == 1


def test_a_profile_is_of_the_rows_as_they_were_in_the_fit():
    rows = HEART.copy()
    model = NCCLearner()(rows)
    with rows.unlocked():
        rows.X[:], rows.ids[:] = rows.X[0], 0
    assert not check_batch(model, HEART).shifted_inputs
    assert model.training_profile.shares_seen(HEART[:250])[0] > 0.7
    assert (model.training_profile.n_independent == len(HEART)).all()


def test_a_pickled_profile_holds_no_rows():
    rows = HEART.copy()
    with rows.unlocked():
        rows.X[7, 0] = 41.234567
    assert rows.X[7, 0].tobytes() not in pickle.dumps(NCCLearner()(rows).training_profile)


def test_a_further_row_is_matched_without_a_look_at_each_feature(calls_of):
    model = NCCLearner()(zoo := Table("zoo"))
    model.predict_set(zoo[:1])
    looks = calls_of(Reader, "ready_index")
    model.predict_set(zoo[1:2])
    assert not looks


@pytest.mark.usefixtures("quick_collections")
def test_a_domains_index_serves_no_later_domain_and_keeps_none_alive():
    for name in "abcdef":  # each may take the last one's place in memory
        domain = Domain([DiscreteVariable(name, ("0", "1"))])
        assert places_in(domain) == {name: ("X", 0)}
        last = weakref.ref(domain)
        del domain
    gc.collect()
    assert last() is None


def with_families(rows, name):
    family = DiscreteVariable(name, [f"f{n}" for n in range(len(rows) // 2 + 1)])
    return with_metas(rows, [(family, np.arange(len(rows)) // 2)])


def test_named_columns_are_found_however_they_are_spelled():
    train = with_families(COMPLETE[::2], "family name")
    model = DecisionLearner(NCCLearner(), Utility(), group="family name")(train)
    same, other = (with_families(COMPLETE[1::2], name) for name in ("family name", "Family_Name"))
    with collect():
        expected = audit(model, same, by="gender", time="age")
        found = audit(model, other, by="Gender", time="AGE")
        assert str(found) == str(expected).replace("family name", "Family_Name")
        assert "Family_Name" in str(found)
        assert found.by_period.equals(expected.by_period)
        assert "Family_Name" in str(audit(model, other, group="family.name"))
        assert model.retune(other).assessment.rows == model.retune(same).assessment.rows
        assert (
            make_worklist(model, other, id_column="FAMILY NAME").decided.columns[0] == "Family_Name"
        )
