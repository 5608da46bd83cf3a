"""A verdict rests only on what the rows can show: with chosen outcomes, groups, and over time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import NaiveBayesLearner, RandomForestLearner
from Orange.data import Domain, StringVariable, Table
from scipy.stats import binom

from orangecontrib.credal import (
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    audit,
    check_batch,
    export,
    load_model,
    make_worklist,
)
from orangecontrib.credal.core.monitoring.sequential import strongest_rise
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.tables import with_metas
from orangecontrib.credal.monitoring.promise import follow_up_needed
from orangecontrib.credal.monitoring.slices import timeline_of
from tests.oracles.monitoring import evidence, over_fillings
from tests.shared import needs_shared, uci
from tests.studies.verdicts import CHOICES, LIMIT, Lender, fitted, shares
from tests.synthetic import synthetic
from tests.tables import changed

from .loans import DOMAIN, applicants, known_only, returned, with_column, with_dates
from .tables import quietly, reloaded

pytestmark = pytest.mark.filterwarnings("ignore:.* unlike the training data")


@pytest.fixture(scope="module")
def by_error():
    return Lender("error", 20_000)


@pytest.fixture(scope="module")
def by_miss():
    return Lender("miss", 20_000)


def month(lender, rate=LIMIT, n_rows=1000):
    """Return a batch and its kinds of answer, whichever tests have run before."""
    lender.rng = np.random.default_rng(2)
    rows = lender.rows(np.broadcast_to(rate, n_rows))
    return lender.pool[rows], lender.kinds[rows]


@pytest.fixture(scope="module")
def three_classes():
    data = synthetic(1200, 8, 4, 3, evenness=1.5)
    batch = changed(data[800:860], Y=np.where(np.arange(60) % 6, data.Y[800:860], 1.0))
    return DecisionLearner(NCCLearner(), folds=2)(data[:800]), batch


@pytest.mark.parametrize("limit", [0.03, 0.15, 0.3, 0.6])
@pytest.mark.parametrize(
    ("rule", "measure", "names"),
    [
        (ErrorLimit(0.2), "wrong", [None]),
        (Coverage(0.85), "missed", [None]),
        (MissLimit({"c1": 0.2}, others=1), "missed", ["c1"]),
    ],
)
def test_ranges_and_verdicts_against_every_filling(three_classes, rule, measure, names, limit):
    model, batch = three_classes[0].with_rule(rule), three_classes[1]
    sets, classes = model.predict_set(batch).labels(), batch.domain.class_var.values
    # The four rows that are answered 'c0' lack their outcomes, and so do a 'c1' and an open one.
    of_c0 = [i for i, x in enumerate(sets) if x == ("c0",)]
    hidden = [*of_c0[:4], *[i for i, x in enumerate(sets) if len(x) > 1][:1], sets.index(("c1",))]
    rows = [i for i in range(60) if i not in of_c0[4:]]
    batch = known_only(batch, ~np.isin(range(60), hidden))[rows]
    truths = [None if np.isnan(y) else classes[int(y)] for y in batch.Y]
    found = quietly(audit, model, batch, limit=limit)
    for name in names:
        problem = [sets[i] for i in rows], truths, classes, measure, name, limit
        least, most, verdicts = over_fillings(*problem)
        line = found.by_class.loc[name] if name else found.overall.iloc[0]
        assert (line["least"], line["most"]) == pytest.approx((least, most))
        is_sure = verdicts in ({"broken"}, {"holds"})
        assert found.verdict == (verdicts.pop() if is_sure else "unknown")


def test_a_lender_is_told_what_can_be_judged_and_how_to_get_the_rest(by_miss):
    batch, kinds = month(by_miss)
    true_rate = audit(by_miss.model, batch).by_class.at["bad", "rate"]
    for rows in (known_only(batch, kinds == 0), batch[kinds == 0]):
        with pytest.warns(CredalWarning, match="Follow up a random sample of all rows"):
            found = audit(by_miss.model, rows)
        line, approved = found.by_class.loc["bad"], found.by_answer.loc["good"]
        assert (found.verdict, np.isnan(line["rate"])) == ("unknown", True)
        assert line["least"] < true_rate < line["most"]
        assert approved["rate"] == batch.Y[kinds == 0].mean()
        tested = by_miss.model.assessment.by_class
        expected = tested.at["bad", "missed"] / (tested.at["bad", "missed"] + tested.iloc[0, 1])
        assert (approved["expected"], approved["is_worse"]) == (pytest.approx(expected), False)
        assert f"What can be judged: {approved['wrong']} of {approved['rows']} rows" in str(found)
        assert "rule again" not in str(found)
    batch, kinds = month(by_miss, 0.25)
    assert "clearly more than" in str(quietly(audit, by_miss.model, batch[kinds == 0]))
    found = quietly(audit, by_miss.model, known_only(batch, kinds != 1))
    assert found.verdict == "broken"  # even if every refused applicant had been bad


def test_undecided_rows_show_nothing_and_lacking_them_may_cost_nothing(by_error, by_miss):
    for lender in (by_error, by_miss):
        batch, kinds = month(lender)
        for rows in (known_only(batch, kinds == 2), batch[kinds == 2]):
            assert lender.verdict(rows) == "unknown"
    batch, kinds = month(by_error)
    for rows in (known_only(batch, kinds < 2), batch[kinds < 2]):
        found, whole = audit(by_error.model, rows), audit(by_error.model, batch)
        assert found.headline == whole.headline
    covering = by_error.model.with_rule(Coverage(0.9))
    rows = known_only(batch, covering.predict_set(batch).determinate)
    assert audit(covering, rows).overall.equals(audit(covering, batch).overall)


def test_a_verdict_on_a_table_that_may_have_been_thinned_says_so(by_miss):
    batch, kinds = month(by_miss)
    thinned = batch[(kinds == 0) | (np.arange(len(batch)) % 4 == 0)]
    assert "only if no row was left out" in audit(by_miss.model, thinned).details[0]
    for rows in (thinned, batch):
        with collect() as notices:
            by_miss.model.retune(rows)
        assert ("only if no row was left out" in str(notices)) == (rows is thinned)
    doubled = audit(by_miss.model, month(by_miss, 2 * LIMIT)[0])
    assert doubled.verdict == "broken"
    assert "left out" not in str(doubled)


def test_among_many_answers_the_one_that_has_the_outcomes_is_named():
    zoo = Table("zoo")
    model = quietly(NCCLearner(), zoo[::2])
    found = quietly(audit, model, known_only(zoo[1::2], zoo[1::2].Y == 5))
    assert "rows answered 'mammal'" in found.warnings[0]


def test_a_part_with_no_outcome_at_all_is_not_passed_over(by_error):
    batch, kinds = month(by_error, 0.02)
    is_far = (kinds == 1) & (np.arange(1000) < 100)
    batch = with_column(known_only(batch, ~is_far), "branch", is_far)
    found = quietly(audit, by_error.model, batch, by="branch", limit=0.2)
    assert found.by_group["verdict"].tolist() == ["holds", "unknown"]
    assert (found.overall["verdict"].item(), found.verdict) == ("holds", "unknown")


def test_simulated_choices_give_few_wrong_verdicts(by_miss):
    month(by_miss)
    for chances in CHOICES.values():
        n_runs = 2 if 1 in chances else 20
        found = shares(by_miss.chosen, n_runs, chances)
        assert max(found["broken"], found["holds"]) <= binom.ppf(0.95, n_runs, 0.05) / n_runs


def test_a_choice_too_slight_to_be_seen_does_not_break_the_promise(by_miss):
    batch, kinds = month(by_miss, 0.115, 4000)
    share = np.where(kinds == 0, 0.3, 0.265)
    is_known = np.zeros(4000, dtype=bool)
    for kind, y in np.ndindex(3, 2):
        rows = np.flatnonzero((kinds == kind) & (y == batch.Y))
        is_known[rows[: round(len(rows) * share[rows].mean())]] = True
    rows = known_only(batch, is_known)
    line = audit(by_miss.model, rows).by_class.loc["bad"]
    # Taken as they are, these rows are only just over this limit.
    limit = next(
        x for x in np.arange(0.2, 0, -0.001) if binom.sf(line["missed"] - 1, line["rows"], x) < 0.05
    )
    assert audit(by_miss.model, rows[is_known], limit=limit).verdict == "broken"
    assert audit(by_miss.model, rows, limit=limit).verdict == "unclear"


def test_returned_worklists_are_judged_by_their_sample_and_their_dates(by_miss):
    months = np.arange(3000) // 1000
    batch, kinds = month(by_miss, np.where(months == 0, 0.02, 0.2), 3000)
    is_drawn = np.arange(3000) % np.where(months == 0, 2, 10) == 0
    back = returned(batch, months, is_drawn, is_drawn | (kinds == 2))
    found = audit(by_miss.model, back)
    assert found.rows("overall", 0).tolist() == np.flatnonzero(is_drawn).tolist()
    assert found.by_period.index.levels[0].tolist() == ["2024-01-01", "2024-02-01", "2024-03-01"]
    is_bad, weights = is_drawn & (batch.Y == 1), np.where(months == 0, 2, 10)
    expected = np.average(kinds[is_bad] == 0, weights=weights[is_bad])
    assert found.by_class.at["bad", "rate"] == pytest.approx(expected)
    assert audit(by_miss.model, back, time=False).by_period is None
    assert check_batch(by_miss.model, back).by_period["rows"].tolist() == [1000] * 3
    # The rows with an outcome are no fair test for being all that is left.
    assert audit(by_miss.model, back[~np.isnan(back.Y)]).overall["rows"].item() == is_drawn.sum()
    complete = returned(batch, months, is_drawn, months < 2)
    assert audit(by_miss.model, complete).overall["rows"].item() == 2000
    with pytest.warns(CredalWarning, match="Follow up every row that was drawn"):
        audit(by_miss.model, returned(batch, months, is_drawn, is_drawn & (kinds != 1)))
    with pytest.warns(CredalWarning, match="set on the 700 rows drawn"):
        assessment = by_miss.model.retune(back).assessment
    assert (assessment.rows, assessment.guaranteed) == (700, True)
    with pytest.raises(ValueError, match="the 40 with an outcome are too few"):
        by_miss.model.retune(back[1000:1400])


def test_a_doubled_rate_is_found_from_the_sample_within_the_rows_that_were_named(by_error, by_miss):
    for lender in (by_error, by_miss):
        month(lender)
        assert shares(lender.doubled, 8)["broken"] >= 0.75
    needed = follow_up_needed(by_miss.model)
    assert needed[1:] == ("missed", "bad", LIMIT)
    assert follow_up_needed(by_error.model).rows < needed.rows < 1200
    assert follow_up_needed(by_miss.model.with_rule(MissLimit(0.6))) is None
    assert follow_up_needed(by_miss.model.base) is None


@given(st.lists(st.tuples(st.integers(0, 60), st.floats(0, 0.6)), min_size=1, max_size=6))
def test_the_evidence_against_its_definition(steps):
    rows, errors = [n for n, _ in steps], [round(n * share) for n, share in steps]
    rise, course = (
        strongest_rise(np.array(errors), np.array(rows), 0.1),
        evidence(errors, rows, 0.1),
    )
    assert rise.p == pytest.approx(min(1 / max(course), 1))


def test_a_sound_rule_is_seldom_broken_in_two_years_of_monthly_looks(by_error):
    errors = np.random.default_rng(0).binomial(100, 0.1, (500, 24)).astype(float)
    alarms = [strongest_rise(run, np.full(24, 100.0), 0.1).p <= 0.05 for run in errors]
    assert 0 < np.mean(alarms) <= 0.05
    month(by_error)
    assert shares(by_error.two_years, 20)["broken"] <= 0.05


def test_a_late_rise_is_dated_and_stays_found_though_the_total_is_within_the_limit(by_error):
    months = np.arange(2400) // 100
    batch, _ = month(by_error, np.where(np.isin(months, (18, 19)), 0.4, 0.05), 2400)
    batch = with_dates(batch, months, days=np.arange(2400) % 28)
    looks = [audit(by_error.model, batch[months < n], time="Date") for n in (18, 20, 24)]
    assert [found.verdict for found in looks] == ["holds", "broken", "broken"]
    line = looks[2].overall.iloc[0]
    assert (line["since"], line["rate"] < LIMIT) == ("2025-07", True)
    wrong, decided = looks[2].by_period.loc["2025-07":"2025-08", ["wrong", "decided"]].sum()
    assert f"from '2025-07' to '2025-08', {wrong} of {decided} decided" in looks[2].headline


@pytest.mark.parametrize(
    ("n_days", "first", "n_periods"),
    [
        (5, "2024-01-01", 5),
        (60, "week from 2024-01-01", 9),
        (366, "2024-01", 12),
        (1461, "quarter from 2024-01", 16),
        (4018, "2024", 11),
    ],
)
def test_dates_go_by_the_calendar_also_as_text(by_error, n_days, first, n_periods):
    days = np.arange(2000) * n_days // 2000
    data = with_dates(by_error.pool[:2000], np.zeros(2000, dtype=int), days=days)
    texts = (np.datetime64("2024-01-01") + days).astype(str).astype(object)
    data = with_metas(data, [(StringVariable("text"), texts)])
    for column in ("date", "text"):
        names = timeline_of(data, column).periods.names
        assert (names[0], len(names)) == (first, n_periods)


def test_a_group_counts_by_how_alike_its_rows_are(by_error):
    batch, _ = month(by_error, 0.17)
    stores = with_column(batch, "store_id", np.arange(1000) % 12)
    assert audit(by_error.model, stores).verdict == "broken"
    assert "rows with the same 'store_id'" in str(audit(by_error.model, stores))
    # The same errors, but all of them in three of the stores.
    is_wrong = by_error.model.predict_set(batch).holds_true_class(batch) == 0
    store = np.where(is_wrong, np.arange(1000) % 3, 3 + np.arange(1000) % 9)
    stores = with_column(batch, "store_id", store)
    assert audit(by_error.model, stores).verdict == "unclear"
    assert audit(by_error.model, stores, by="Store ID").by_group["verdict"].iloc[0] == "broken"
    found = shares(by_error.in_groups, 30, 100, 0.5)
    assert max(found["broken"], found["holds"]) <= 0.1


def test_without_the_models_own_group_there_is_no_verdict():
    rng = np.random.default_rng(0)
    learner = DecisionLearner(NCCLearner(), ErrorLimit(0.25), group="customer", folds=2)
    model, visits = learner(applicants(rng, 2000, per_case=8)), applicants(rng, 400, per_case=8)
    bare, cases = visits.transform(DOMAIN), np.arange(400) // 8
    for rows in (bare, with_column(bare, "customer", np.full(400, np.nan))):
        with pytest.warns(CredalWarning, match="several rows per 'customer'"):
            found = audit(model, rows, limit=0.01)
        assert (found.verdict, found.overall["lower"].isna().all()) == ("unknown", True)
    assert not check_batch(model, bare).shifted
    assert audit(model, bare, limit=0.01, group=False).verdict == "broken"
    respelled = with_column(bare, "CUSTOMER", cases)
    assert audit(model, respelled).overall.equals(audit(model, visits).overall)


def test_a_model_with_a_miss_limit_is_not_advised_to_get_one(by_error, by_miss):
    batch, _ = month(by_miss, 0.6)
    assert "A miss limit protects" in str(audit(by_error.model, batch))
    assert "A miss limit" not in str(audit(by_miss.model, batch))
    # Here the class with the limit is missed far more often than all rows are.
    drifted = applicants(np.random.default_rng(3), 1000, drift=-0.4)
    for rule in (MissLimit(0.2), MissLimit({"bad": 0.2}, others=0.999)):
        found = quietly(audit, fitted().with_rule(rule), drifted)
        assert found.verdict == "broken"
        assert "A miss limit" not in str(found)


def test_retuning_refuses_chosen_rows(by_miss):
    model, (batch, kinds) = by_miss.model, month(by_miss)
    with pytest.raises(ValueError, match="known for some answers more than for others"):
        model.retune(known_only(batch, (kinds == 2) | (np.arange(1000) % 4 == 0)))
    for kept in (kinds != 1, kinds == 2, kinds != 2):
        with pytest.raises(ValueError, match="left out by their answer"):
            model.retune(batch[kept])
    few_pending = ~np.isin(np.arange(1000), np.flatnonzero(kinds == 2)[:8])
    assert not quietly(model.retune, known_only(batch, few_pending)).assessment.guaranteed
    assert quietly(model.retune, known_only(batch, np.arange(1000) % 2)).assessment.guaranteed


def test_retuning_refuses_the_training_rows_of_any_base_but_not_those_of_an_earlier_rule():
    rng = np.random.default_rng(0)
    train, new = applicants(rng, 600), applicants(rng, 400)
    model = DecisionLearner(RandomForestLearner(random_state=0), ErrorLimit(0.2), folds=2)(train)
    again = reloaded(reloaded(model).retune(new))
    from_a_file = Table.from_numpy(DOMAIN, train.X[:200], train.Y[:200])
    for tuned, rows in ((model, train[:5]), (reloaded(model), from_a_file), (again, from_a_file)):
        with pytest.raises(ValueError, match="training rows"):
            tuned.retune(rows)
    assert "has seen some of these rows" in str(again.retune(new).assessment)


def test_a_model_from_its_json_file_is_audited_alike(by_miss, tmp_path):
    export(by_miss.model, tmp_path / "model.json")
    loaded, (batch, kinds) = load_model(tmp_path / "model.json"), month(by_miss)
    training = fitted().original_data
    for rows in (batch[kinds == 0], changed(batch, X=batch.X + 0.2), training):
        for check in (audit, check_batch):
            assert str(quietly(check, loaded, rows)) == str(quietly(check, by_miss.model, rows))
    with pytest.raises(ValueError, match="training rows"):
        loaded.retune(training)


def test_the_answers_shift_though_no_feature_does(by_miss):
    model, rng = by_miss.model, np.random.default_rng(0)
    batch = applicants(rng, 1000, drift=0.15).transform(Domain(DOMAIN.attributes))
    found = check_batch(model, batch)
    assert (found.shifted, found.risk_shifted) == ((), True)
    assert found.headline.startswith("The answers have shifted")
    line = found.answers.loc["all rows"]
    assert line["answered good"] == pytest.approx(
        model.predict_set(batch).texts().tolist().count("good") / 1000
    )
    assert line["risk of bad"] == pytest.approx(model(batch, model.Probs)[:, 1].mean())
    assert not any(check_batch(model, by_miss.pool[n::20]).risk_shifted for n in range(10))
    assert not check_batch(model.base, batch).risk_shifted
    with pytest.warns(CredalWarning, match="The answers have shifted"):
        about = dict(make_worklist(model, batch[:400]).about)
    assert about["Promise"].startswith("It does not apply to these rows, as the answers shifted")


def test_risks_that_draw_together_have_shifted_though_their_mean_has_not(by_miss):
    risks = by_miss.model(by_miss.pool, by_miss.model.Probs)[:, 1]
    middling = by_miss.pool[np.abs(risks - risks.mean() - 0.03) < 0.2][:500]
    assert "is spread otherwise" in str(check_batch(by_miss.model, middling))


@needs_shared
def test_the_folds_own_risks_are_not_held_against_a_batch():
    """Models of half of this table spread their risks otherwise than the final one."""
    data = uci("ecoli")
    order = np.random.default_rng(0).permutation(len(data))
    model = quietly(DecisionLearner(NaiveBayesLearner(), folds=2), data[order[112:]])
    assert not check_batch(model, data[order[:112]]).risk_shifted


def test_a_shift_in_the_last_month_does_not_drown_in_the_year(by_miss):
    months = np.arange(3600) // 300
    rows = applicants(np.random.default_rng(0), 3600, drift=0.3 * (months[:, None] == 11))
    rows = with_dates(rows, months)
    assert not check_batch(by_miss.model, rows).risk_shifted
    found = check_batch(by_miss.model, rows, time="date")
    assert found.by_period["shifted"].tolist() == [False] * 11 + [True]
    assert (found.risk_shifted, "in '2024-12-01'" in found.headline) == (True, True)
