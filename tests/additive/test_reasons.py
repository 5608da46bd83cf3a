"""Every reason and remedy is tried, as a user would try it."""

import pickle

import numpy as np
import pytest
from Orange.data import Table
from scipy import sparse

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    DecisionLearner,
    ErrorLimit,
    mark_non_mar,
    remove_values,
    single_changes,
    what_if,
    why_undecided,
)
from tests.shared import needs_shared, uci
from tests.tables import changed, table

from .tables import additive_truth, drawn, numbers

HEART = Table("heart_disease")
BLANKED = ["chest pain", "major vessels colored", "ST by exercise"]
TRAIN, WHOLE = HEART[::2], HEART[1::2]
GAPPY = mark_non_mar(
    remove_values(WHOLE, BLANKED, 0.5, selective=False), training=False, test=False
)


@pytest.fixture(scope="module", params=[None, ErrorLimit(0.12), Costs(undecided=0.25)], ids=str)
def model(request):
    learner = AdditiveLearner()
    return (DecisionLearner(learner, request.param) if request.param else learner)(TRAIN)


def test_one_rows_explanation_is_that_of_the_batch(model):
    rows = mark_non_mar(GAPPY[:30], BLANKED[1:])
    frame, labels = model.explain_all(rows, details=True), model.predict_set(rows).labels()
    assert frame.equals(model.explain_all(changed(rows, X=sparse.csr_matrix(rows.X)), details=True))
    assert {"decided", "row gaps"} <= set(frame["cause"])
    for row, reason, classes in zip(rows, frame.itertuples(), labels, strict=True):
        why = model.explain(row)
        assert (why.cause, why.sentence, why.rival) == (reason.cause, reason.sentence, reason.rival)
        assert (set(why.classes), why.cause == "decided") == (set(classes), len(classes) == 1)


def test_each_value_to_measure_gives_the_set_that_was_foretold(model):
    open_rows = np.flatnonzero(~model.predict_set(GAPPY).determinate)[:5]
    tried = 0
    for row in GAPPY[open_rows]:
        for measurement in model.explain(row).measure_next:
            for value, classes in list(measurement.sets.items())[::3]:
                after = what_if(model, row, {measurement.feature: value}).after
                assert set(after.classes) == set(classes)
                tried += 1
    assert tried > 8


def test_measuring_decides_most_rows_that_are_told_to(model):
    told = (model.explain_all(GAPPY)["cause"] == "row gaps").to_numpy()
    assert told.sum() > 10
    assert model.predict_set(WHOLE[told]).determinate.mean() > 0.5


def test_clearing_the_marks_that_are_named_decides_the_row(model):
    """A mark changes nothing where training seldom had a blank, so here it often has."""
    assert (
        not model.explain_all(mark_non_mar(GAPPY, BLANKED))["sentence"].str.contains("nonMAR").any()
    )
    rule, learner = getattr(model, "rule", None), AdditiveLearner()
    train = remove_values(HEART, BLANKED, 0.2, selective=False, mark=False)
    model = (DecisionLearner(learner, rule) if rule else learner)(train)
    marked = mark_non_mar(GAPPY, BLANKED)
    frame = model.explain_all(marked, details=True)
    blamed = frame[frame["sentence"].str.contains("nonMAR gaps in this row")]
    assert len(blamed) > 10
    for row, names in blamed["cause_features"][:15].items():
        cleared = mark_non_mar(marked[[row]], names, training=False, test=False)
        assert model.predict_set(cleared).determinate.all()
        for spared in names:
            assert not model.predict_set(mark_non_mar(cleared, spared)).determinate.any()


@pytest.mark.unfamiliar_rows
def test_single_changes_do_what_they_say_also_after_loading(model):
    row = WHOLE[int(np.abs(model(WHOLE, model.Probs)[:, 1] - 0.6).argmin())]
    for own, given in (
        (model, row),
        (pickle.loads(pickle.dumps(model)), row.table[[row.row_index]]),
    ):
        found = single_changes(own, given)
        assert found["low"].notna().any(), "a number is among them"
        for change in found.itertuples():
            after = what_if(own, given, {change.feature: change.value}).after
            assert after.classes == change.classes


def test_a_special_value_is_among_the_single_changes():
    rng = np.random.default_rng(0)
    x = np.r_[np.full(60, 49.37), rng.uniform(0, 100, 1500)]
    data = drawn(x, np.where(x == 49.37, 0.95, 0.1), rng)
    assert single_changes(AdditiveLearner()(data), data[100])["change"].tolist() == ["x0 = 49.37"]


def test_a_close_call_on_many_rows_is_balanced_and_a_rare_value_is_thin():
    columns = {"f": ["even", "low", "high", "rare"], "y": ["a", "b"]}
    rows = [("even", "a"), ("even", "b"), ("low", "a"), ("high", "b")] * 200
    model = AdditiveLearner()(table(columns, [*rows, ("rare", "a"), ("rare", "b")]))
    even, rare = (model.explain(table(columns, [(f, None)])) for f in ("even", "rare"))
    assert (even.cause, rare.cause, rare.cause_features) == ("balanced", "few cases", ("f",))
    assert "least sure points are those of f = rare" in rare.sentence
    assert rare.evidence.loc["f", ["count_a", "total_a"]].tolist() == [1, 401]


@needs_shared
def test_few_training_rows_are_never_called_balanced():
    data = uci("monks-1")
    assert "balanced" not in set(AdditiveLearner()(data[::18]).explain_all(data)["cause"])


@pytest.mark.unfamiliar_rows
def test_the_remedy_for_few_cases_works():
    model = AdditiveLearner(alpha=0.2)(HEART[:60])
    is_known = np.isin(HEART.get_column("rest ECG"), HEART[:60].get_column("rest ECG"))
    overview = why_undecided(model, complete := HEART[is_known & ~np.isnan(HEART.X).any(axis=1)])
    assert "raise α and lower the least odds" in overview.by_cause.loc["few cases", "remedy"]
    bold = AdditiveLearner(alpha=1, odds=1)(HEART[:60])
    assert bold.predict_set(complete[overview.rows("cause", "few cases")]).determinate.all()


@pytest.mark.unfamiliar_rows
@pytest.mark.parametrize(
    "learner", [AdditiveLearner(alpha=0.3), DecisionLearner(AdditiveLearner())]
)
def test_more_rows_decide_the_thin_rows_and_close_calls_are_not_told_to_add_any(learner):
    data, _ = additive_truth(np.random.default_rng(1), 12_000, 2)
    causes = learner(data[:300]).explain_all(new := data[10_000:])["cause"]
    is_decided = learner(data[:10_000]).predict_set(new).determinate
    assert (causes == "balanced").sum() > 300
    if isinstance(learner, AdditiveLearner):
        assert is_decided[causes == "few cases"].mean() > 0.65
        assert is_decided[causes == "balanced"].mean() < 0.5
    else:
        assert (causes == "few cases").sum() < 0.05 * (causes != "decided").sum()


def test_what_if_gives_the_interval():
    model = AdditiveLearner()(TRAIN)
    found = what_if(model, WHOLE[0], {"age": 30})
    expected = model.probability_interval(found.row)[1][0]
    assert found.probabilities["after_interval_upper"].tolist() == pytest.approx(expected)


def test_a_model_of_one_class_says_so():
    data = numbers([1, 2, 3], [1, 1, 1])
    model = AdditiveLearner()(data)
    assert str(model.explain(data[0])) == "Decided: training had no class but 'yes'."
    with pytest.raises(ValueError, match="no class but 'yes'"):
        model.points()
