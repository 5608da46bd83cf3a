import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from scipy.stats import binom, binomtest

from orangecontrib.credal import (
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    Utility,
    audit,
    predict_set,
)
from tests.oracles.monitoring import count, verdicts
from tests.synthetic import synthetic
from tests.tables import changed

from .tables import reloaded, without_outcomes

DATA = synthetic(3000, 10, 4, 3, evenness=1.5)
TRAIN, BATCH = DATA[:1500], DATA[1500:2100]
CLASSES = DATA.domain.class_var.values


@pytest.fixture(scope="module")
def base():
    return DecisionLearner(NCCLearner())(TRAIN)


@pytest.fixture(scope="module")
def model(base):
    return reloaded(base.with_rule(ErrorLimit(0.1)))


def mislabelled(data, rows):
    return changed(data, Y=np.where(rows, (data.Y + 1) % 3, data.Y))


def with_meta(data, name, values):
    kind = StringVariable if isinstance(values[0], str) else ContinuousVariable
    return data.add_column(kind(name), np.array(values, dtype=object), to_metas=True)


@pytest.mark.parametrize("noise", [0, 0.06, 0.2])
@pytest.mark.parametrize(
    ("rule", "measure", "limits"),
    [
        (ErrorLimit(0.1), "wrong", {None: 0.1}),
        (Coverage(0.9), "missed", {None: 0.1}),
        (Coverage(0.9, per_class=True), "missed", dict.fromkeys(CLASSES, 0.1)),
        (MissLimit({"c1": 0.05}, others=0.2), "missed", {"c0": 0.2, "c1": 0.05, "c2": 0.2}),
        (Utility(), "wrong", {None: None}),
    ],
)
def test_against_the_definition(base, rule, measure, limits, noise):
    model, rng = reloaded(base.with_rule(rule)), np.random.default_rng(0)
    batch = mislabelled(BATCH, rng.random(600) < noise * BATCH.X[:, 0] / 2)
    sets, truths = model.predict_set(batch).labels(), [CLASSES[int(y)] for y in batch.Y]
    tests = []
    for value in (None, 0, 1, 2, 3):
        for name, limit in limits.items():
            rows = [i for i in range(600) if value in (None, batch.X[i, 0])]
            rows = [i for i in rows if name in (None, truths[i])]
            k, n = count([sets[i] for i in rows], [truths[i] for i in rows], measure)
            tests += [(k, n, limit or model.assessment.error_upper)] if rows else []
    found, expected = audit(model, batch, by="f0"), verdicts(tests)
    frames = found.overall if None in limits else found.by_class, found.by_group
    lines = [line for frame in frames for _, line in frame.iterrows()]
    assert [line["verdict"] for line in lines] == expected
    for line, (k, n, _) in zip(lines, tests, strict=True):
        assert (line[measure], line["decided" if measure == "wrong" else "rows"]) == (k, n)
        if n:
            assert (line["lower"], line["upper"]) == pytest.approx(binomtest(k, n).proportion_ci())
    is_sound = set(expected) == {"holds"}
    assert found.verdict == (
        "broken" if "broken" in expected else "holds" if is_sound else "unclear"
    )


def test_the_sentences(model):
    assert str(audit(model, BATCH, limit=0.3)).startswith("Your limit holds: ")
    assert str(audit(model, BATCH[:60])).startswith("There is no sign that the promise is broken: ")
    found = audit(model, mislabelled(BATCH, np.arange(600) % 3 == 0))
    wrong, decided = found.overall.iloc[0][["wrong", "decided"]]
    assert found.headline.startswith(f"The promise is broken: {wrong} of {decided} decided rows")
    assert found.headline.endswith("against a limit of 10%.")
    plain = NaiveBayesLearner()(TRAIN)
    assert "Give a limit" in str(audit(plain, BATCH))
    assert audit(plain, BATCH, limit=0.01).verdict == "broken"


def test_an_average_does_not_hide_a_small_group(model):
    is_few = np.arange(600) % 15 == 0
    batch = with_meta(mislabelled(BATCH, is_few), "sex", np.where(is_few, "f", "m").tolist())
    assert audit(model, batch, limit=0.2).verdict == "holds"
    found = audit(model, batch, by="sex", limit=0.2)
    assert found.headline.startswith("Your limit is broken for some: where 'sex' is 'f'")
    assert "not served alike by 'sex'" in str(found)
    assert found.rows("by_group", 0).tolist() == np.flatnonzero(is_few).tolist()


def test_a_break_partway_through_time_shows(model):
    day = np.random.default_rng(0).permutation(600)
    batch = with_meta(mislabelled(BATCH, day >= 450), "day", day.tolist())
    found = audit(model, batch, by="day", time="day")
    assert (found.by_period["lower"] > 0.5).tolist() == [False] * 9 + [True] * 3
    assert list(found.by_period.index[[0, -1]]) == ["0 to 49", "550 to 599"]
    assert found.by_group["verdict"].eq("broken").tolist() == [False, False, False, True]
    table = found.to_table()
    assert table.get_column("part").tolist() == ["all rows"] + ["class"] * 3 + ["day"] * 16
    assert table.get_column("rate")[-12:].tolist() == found.by_period["rate"].tolist()


@pytest.mark.parametrize(("by", "repeats"), [(None, 1), ("site", 1), ("site", 4)])
def test_a_rule_exactly_at_its_limit_is_seldom_called_broken(model, by, repeats):
    """Each decided row is wrong with a chance of exactly 10%. A patient's visits agree."""
    rng, sets = np.random.default_rng(0), model.predict_set(BATCH)
    rows, answers = BATCH[sets.determinate], sets.mask[sets.determinate].argmax(axis=1)
    patient = np.arange(len(rows)) // repeats
    rows = with_meta(with_meta(rows, "site", (patient % 10).tolist()), "who", patient.tolist())

    def is_broken(error):
        is_wrong = (rng.random(len(rows)) < error)[patient]
        batch = changed(rows, Y=(answers + is_wrong) % 3.0)
        return audit(model, batch, by, group="who").verdict == "broken"

    assert 0 < sum(is_broken(0.1) for _ in range(100)) <= binom.ppf(0.99, 100, 0.05)
    assert all(is_broken(0.3) for _ in range(3))


def test_copies_and_weights_buy_no_confidence(model):
    few = mislabelled(BATCH[:40], np.arange(40) < 3)
    once = audit(model, few).overall
    for more in (few[np.arange(40).repeat(50)], changed(few, W=np.full(40, 50.0))):
        found = audit(model, more)
        assert found.verdict == "unclear"
        assert found.overall["upper"].item() == pytest.approx(once["upper"].item())


def test_outcomes_for_only_some_answers(model):
    is_refused = model.predict_set(BATCH).texts() == "c1"
    with pytest.warns(CredalWarning, match=f"0 of the {is_refused.sum()} rows answered 'c1'"):
        found = audit(model, without_outcomes(BATCH, is_refused), limit=0.3)
    assert found.headline.startswith("These rows cannot show whether your limit holds")
    at_random = audit(model, without_outcomes(BATCH, slice(None, None, 2)))
    assert "Left out for having no outcome: 300 rows" in str(at_random)


def test_training_rows_are_recognised_also_after_saving_both(base, model):
    def from_a_file(data):
        return Table.from_numpy(data.domain, data.X[::-1], data.Y[::-1])

    for own, rows in ((base, TRAIN[:20]), (model, from_a_file(TRAIN)), (model, from_a_file(DATA))):
        with pytest.warns(CredalWarning, match="training rows, which the model has seen"):
            audit(own, rows)
    assert audit(model, from_a_file(DATA[1500:])).warnings == ()


@pytest.mark.parametrize("role", ["feature", "meta", "text"])
def test_a_column_with_the_targets_name_is_used(model, role):
    bare = BATCH.transform(Domain(BATCH.domain.attributes))
    if role == "text":
        batch = with_meta(bare, "class", [CLASSES[int(y)] for y in BATCH.Y])
    else:
        batch = bare.add_column(
            DiscreteVariable("class", CLASSES[::-1]), 2 - BATCH.Y, role == "meta"
        )
    with pytest.warns(CredalWarning, match="'class' is not the data's target"):
        found = audit(model, batch)
    assert found.overall.equals(audit(model, BATCH).overall)
    with pytest.warns(CredalWarning, match="'class' is not the data's target"):
        holds = predict_set(model, batch).holds_true_class(batch)
    assert (holds == 0).sum() == found.overall["missed"].item()


def test_a_class_that_the_model_never_saw_is_missed(model):
    domain = Domain(BATCH.domain.attributes, DiscreteVariable("class", [*CLASSES, "new"]))
    batch = Table.from_numpy(domain, BATCH.X, np.where(np.arange(600) < 90, 3, BATCH.Y))
    with pytest.warns(CredalWarning, match="does not declare the class of 90"):
        found = audit(model, batch)
    assert (found.verdict, found.by_class.at["new", "missed"]) == ("broken", 90)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sex"}, "no column 'sex'"),
        ({"by": "class"}, "is the target"),
        ({"time": "f0"}, "cannot be the time"),
        ({"group": "who"}, "no column 'who'"),
        ({"limit": 10}, "limit"),
        ({"data": without_outcomes(BATCH)}, "No row has a known outcome"),
    ],
)
def test_bad_input(model, options, message):
    with pytest.raises(ValueError, match=message):
        audit(model, **{"data": BATCH, **options})
