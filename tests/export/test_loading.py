"""A model that went through its JSON file is the model."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Discretize, Impute

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    Utility,
    audit,
    check_batch,
    export,
    load_model,
    make_worklist,
    mark_non_mar,
)
from orangecontrib.credal.data import notices
from orangecontrib.credal.export import loading
from orangecontrib.credal.export.description import checksum, describe
from tests.data.editing import HEART

from .cases import OLDER_RULES, model_of, rows_of, training

SAVED = Path(__file__).parents[1] / "saved"
NAMES = ["a", "$tuple", "it's <b>", "色\n", "$column", "=1"]


def through_json(model, folder):
    export(model, folder / "model.json")
    return load_model(folder / "model.json")


def assert_same(loaded, model, rows, labelled):
    assert (type(loaded), repr(loaded)) == (type(model), repr(model))
    assert describe(loaded)["checksum"] == describe(model)["checksum"]
    for name in ("sentence", "headline", "advice", "choice") * hasattr(model, "rule"):
        assert getattr(loaded.assessment, name) == getattr(model.assessment, name)

    def results(model):
        with notices.collect() as told:
            worklist, audited = make_worklist(model, rows[:25]), audit(model, labelled)
            arrays = [model.predict_set(rows).mask, model(rows, model.Probs)]
            arrays += [*model.probability_interval(rows), check_batch(model, rows).unfamiliar]
            frames = [model.explain_all(rows[-12:], details=True), model.points().to_frame()]
            frames += [worklist.undecided, audited.by_class, check_batch(model, rows).features]
        return arrays, frames, [str(audited), *told]

    (arrays, frames, texts), expected = results(loaded), results(model)
    for array, original in zip(arrays, expected[0], strict=True):
        np.testing.assert_allclose(array, original, rtol=0, atol=1e-14)
    for frame, original in zip(frames, expected[1], strict=True):
        pd.testing.assert_frame_equal(frame, original, rtol=1e-12)
    assert texts == expected[2]


def random_table(rng, n_rows, n_classes):
    """Numbers with a code, a time, a long category and blanks, under awkward names."""
    towns = [f"t{n}" for n in range(25)]
    features = [
        ContinuousVariable(NAMES[0], 1),
        ContinuousVariable(NAMES[1]),
        DiscreteVariable(NAMES[2], NAMES[:3]),
        DiscreteVariable(NAMES[3], towns),
        TimeVariable(NAMES[4], have_time=True),
    ]
    X = rng.normal(size=(n_rows, 5)).round(1)
    X[:, 2], X[:, 3] = rng.integers(3, size=n_rows), rng.geometric(0.2, n_rows).clip(0, 24)
    X[:, 4] = rng.integers(40, size=n_rows) * 1800
    score = (
        X[:, 0] + X[:, 1] * (X[:, 2] - 1) + X[:, 3] % 2 + X[:, 4] / 5e4 + rng.normal(size=n_rows)
    )
    y = np.digitize(score, np.quantile(score, np.arange(1, n_classes) / n_classes))
    X[rng.random(n_rows) < 0.1, 1] = -9
    X[rng.random(X.shape) < rng.choice([0, 0.03, 0.2], 5)] = np.nan
    target = DiscreteVariable("y", NAMES[1 : 2 + n_classes])
    return Table.from_numpy(Domain(features, target), X, y)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_a_random_model_comes_back_whole(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    data = random_table(rng, 260, n_classes=rng.choice([2, 3]))
    data = mark_non_mar(data, [NAMES[rng.integers(3)]], training=False)
    steps = [None, None, [Impute()], [Discretize()]][rng.integers(4)]
    special = None if steps else {NAMES[1]: [-9]}
    learner = AdditiveLearner(steps, alpha=rng.uniform(0.3, 1), special=special, keep=NAMES[4:5])
    rules = [Utility(), ErrorLimit(0.2), Coverage(0.8, True), MissLimit({NAMES[1]: 0.3}, others=1)]
    rules += [Costs({NAMES[1]: {NAMES[2]: 3}}, 0.4), ErrorLimit(0.001), None]
    if rng.random() < 0.75:
        demands = {"required": NAMES[:1], "ranges": {NAMES[0]: (-2, None)}, "folds": 2}
        learner = DecisionLearner(learner, rules[rng.integers(len(rules))], **demands)
    with notices.collect():
        model = learner(data[:180])
    loaded = through_json(model, tmp_path_factory.mktemp("random"))
    assert_same(loaded, model, data[180:], data[180:])


@pytest.mark.parametrize(
    ("name", "kind"), [("heart", "miss"), ("odd", "costs"), ("towns", "alone")]
)
def test_odd_rows_get_the_same_answers(tmp_path, name, kind):
    model = pickle.loads(pickle.dumps(model_of(name, kind)))
    assert_same(through_json(model, tmp_path), model, rows_of(name), training(name)[0][::2])


def test_sums_of_64_bits_survive_a_program_that_has_only_floats(tmp_path, fields):
    """They tell the model its own training table."""
    rounded = json.loads(json.dumps(fields), parse_int=lambda digits: int(float(digits)))
    totals = load_model(written(tmp_path, rounded)).__getstate__()["profile"]["sketch"][2]
    assert totals == model_of("heart", "miss").__getstate__()["profile"]["sketch"][2]
    assert max(totals) > 2**53


@pytest.fixture
def fields():
    return json.loads(json.dumps(describe(model_of("heart", "miss"))))


def written(folder, fields, encoding="utf-8", **layout):
    (path := folder / "model.json").write_text(json.dumps(fields, **layout), encoding=encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_another_program_may_save_it_again(tmp_path, fields, encoding):
    fields = json.loads(json.dumps(fields).replace(".0,", ",").replace("-0,", "-0.0,"))
    loaded = load_model(written(tmp_path, fields | {"note": 1}, encoding, sort_keys=True, indent=8))
    assert str(loaded.assessment) == str(model_of("heart", "miss").assessment)


def edited_points(fields):
    fields["lines"][0]["points"][0][0] += 0.1


def forged(change):
    def forge(fields):
        change(fields["model"]["state"]["$decision"])
        fields["checksum"] = checksum(fields)

    return forge


def first_line(state):
    return state["base"]["$additive"]["lines"][1]


REFUSED = {
    "later release": lambda fields: fields.update(version=3),
    "has no version": lambda fields: fields.update(version="2"),
    "is not a model": lambda fields: fields.update(format="other"),
    "was changed or damaged": edited_points,
    "field is missing": lambda fields: fields.pop("model"),
    "missing or wrong": forged(lambda state: state.update(base={"$os.system": "echo"})),
    "is damaged": forged(lambda state: state.update(rule={"$tuple": ["eval", {}]})),
    "saved this decision rule": forged(lambda state: state.update(format=99)),
    "points do not fit": forged(lambda x: first_line(x)["axes"][0].update(n_values=9**9)),
    "no probabilities": forged(lambda state: state["calibration"].update(floor=7)),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_changed_file_is_refused(tmp_path, fields, reason):
    REFUSED[reason](fields)
    with pytest.raises(ValueError, match=reason):
        load_model(written(tmp_path, fields))


def test_other_files_are_refused(tmp_path, fields, monkeypatch):
    whole, path = json.dumps(fields).encode(), tmp_path / "model.json"
    for content in (b"", whole[:-9], pickle.dumps(model_of("heart", "miss")), b"[" * 10**6):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is not JSON, or is damaged"):
            load_model(path)
    monkeypatch.setattr(loading, "MOST_BYTES", len(whole) - 1)
    with pytest.raises(ValueError, match="is larger than"):
        load_model(written(tmp_path, fields))


def older(path):
    with pytest.warns(CredalWarning, match="is an older export"):
        return load_model(path)


def test_version_1_gives_the_answers_that_it_was_saved_with():
    model, rows = older(SAVED / "export-1" / "heart.json"), HEART[:40]
    sets, probabilities = json.loads((SAVED / "export-1" / "answers.json").read_bytes())["heart"]
    assert model.predict_set(rows).texts().tolist() == sets
    assert model(rows, model.Probs)[:, 1] == pytest.approx(probabilities, abs=1e-7)
    assert (model.rule, model.assessment.by_class["missed"].tolist()) == (MissLimit(0.1), [9, 7])
    assert model.explain(rows[0]).sentence.startswith("Undecided")
    assert len(make_worklist(model, rows).undecided) == sets.count("0 or 1")
    assert audit(model, HEART).verdict != "broken"
    assert not check_batch(model, rows).checked
    far = rows.copy()
    with far.unlocked():
        far.X[0, HEART.domain.index("ST by exercise")] = 62
    assert np.flatnonzero(check_batch(model, far).unfamiliar).tolist() == [0]


@pytest.mark.parametrize("kind", OLDER_RULES)
@pytest.mark.parametrize("name", ["heart", "odd"])
def test_the_arithmetic_alone_gives_every_rule_and_drops_no_class(tmp_path, name, kind):
    model, rows = model_of(name, kind), rows_of(name)
    fields = {key: x for key, x in describe(model).items() if key not in ("model", "checksum")}
    loaded = older(written(tmp_path, fields))
    assert str(getattr(loaded, "rule", "")) == str(getattr(model, "rule", ""))
    with notices.collect():
        mask, expected = loaded.predict_set(rows).mask, model.predict_set(rows).mask
        assert loaded(rows, loaded.Probs) == pytest.approx(model(rows, model.Probs))
    n_known = [len(v.values) - 1 for v in rows.domain.attributes]  # the last is never seen
    is_whole = np.less(rows.X, n_known).all(axis=1) & (rows.metas != "").all(axis=1)
    assert (mask >= expected).all()
    assert (mask == expected)[is_whole].all()


def test_a_damaged_version_1_is_refused(tmp_path):
    for damage in (
        lambda fields: fields["lines"][0]["points"].pop(),
        lambda fields: fields["lines"][1]["axes"][0]["knots"].reverse(),
        lambda fields: fields["rule"]["thresholds"].pop(),
        lambda fields: fields["intercept"].update(points=[np.nan, 0]),
        lambda fields: fields.update(alpha=7),
        lambda fields: fields.pop("features"),
    ):
        damage(fields := json.loads((SAVED / "export-1" / "heart.json").read_bytes()))
        with pytest.raises(ValueError, match="Export the model again"):
            load_model(written(tmp_path, fields))
