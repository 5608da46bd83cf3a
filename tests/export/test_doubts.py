"""Blanks, numbers such as >20 and the user's own checks, where the usual models do not reach."""

import importlib
import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)
from Orange.preprocess import Impute, Remove
from Orange.preprocess.transformation import Lookup

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    DecisionLearner,
    MissLimit,
    Utility,
    export,
    remove_values,
)
from orangecontrib.credal.data import notices
from orangecontrib.credal.export import scoring, sql
from orangecontrib.credal.export.description import describe
from tests.data.editing import HEART

from .cases import ODD_NAMES, ODD_VALUES, model_of, placeholders, rows_of, trying_rows
from .running import assert_answers, assert_problems, cells_of, in_sqlite

SAVED = Path(__file__).parents[1] / "saved"


def queried(model, rows):
    found = in_sqlite(sql.sql_text(describe(model), "data"), cells_of(rows))
    assert_answers(found, model, rows)
    return found


def fitted(data, preprocessors=None, **options):
    with notices.collect():
        learner = AdditiveLearner(preprocessors, max_pairs=0)
        return DecisionLearner(learner, Utility(), group=False, **options)(data)


def test_the_usual_models_have_every_kind_of_blank():
    heart, odd = (describe(model_of(name, "miss")) for name in ("heart", "odd"))
    blanks = {feature["column"]: feature["blank"] for feature in heart["features"]}
    names = "gender", "max HR", "thal", "chest pain", "rest SBP", "cholesterol"
    assert [blanks[name] for name in names] == ["any", "any", "average", "own", None, None]
    pairs = [line["axes"] for line in odd["lines"] if len(line["axes"]) == 2]
    kinds = {frozenset(odd["features"][axis["feature"]]["blank"] for axis in x) for x in pairs}
    assert kinds == {frozenset(["any", "average"]), frozenset(["average"])}
    assert any(axis.get("special") for pair in pairs for axis in pair)


@pytest.mark.parametrize("kind", ["alone", "miss"])
def test_a_rare_or_new_value_is_no_problem(kind):
    model, rows = model_of("towns", kind), rows_of("towns")
    assert describe(model)["features"][1]["values"] == ["Bath", "7", "(rare or new)"]
    assert "never seen" in cells_of(rows)["town"]
    assert not queried(model, rows)["problems"].str.contains("town").any()


def test_a_placeholder_is_no_new_value():
    model, rows = model_of("towns", "miss"), placeholders()
    found = queried(model, rows)
    assert found["problems"].str.contains("town").tolist() == [True] * 4 + [False]
    assert found["answer"][:4].str.contains(" or ").all()


def test_both_cells_of_a_pair_in_doubt():
    numbers = ["", "0.3", "0.5", ">=0.5", ">0.5", "<=0.5", "<0.5", ">-3", "<-3", ">-0.7", "<3"]
    cells = np.array([*product(numbers, numbers, ["", ODD_VALUES[1]], ["<=-9"])], dtype=object)
    domain = Domain([], metas=[*map(StringVariable, ODD_NAMES)])
    rows = Table.from_numpy(domain, np.empty((len(cells), 0)), metas=cells)
    assert queried(model_of("odd", "alone"), rows)["answer"].nunique() > 3


@pytest.mark.parametrize("name", ["heart", "odd"])
@pytest.mark.parametrize("rule", [MissLimit(0.45), Costs(undecided=0.7)], ids=["miss", "costs"])
def test_lax_rules_whose_open_rows_keep_more_than_their_bounds_do(name, rule):
    with notices.collect():
        queried(model_of(name, "utility").with_rule(rule), rows_of(name))


def test_what_the_user_asks_is_named():
    cells = {name: own * 5 for name, own in cells_of(HEART[1:2]).items()}
    cells["rest SBP"][:2], cells["cholesterol"][2:4] = [None, "high"], ["<99", "<101"]
    cells["ST by exercise"][3:] = 0, 0.05
    found = in_sqlite(sql.sql_text(describe(model_of("heart", "utility")), "data"), cells)
    assert found["problems"].tolist() == [
        "'rest SBP' is empty, and is required.",
        "",
        "'cholesterol' is outside its allowed range, 100 to ∞.",
        "",
        "'ST by exercise' is outside its allowed range, 0.1 to 6.5.",
    ]


def test_a_query_can_require_a_date():
    day = TimeVariable("day", have_date=True)
    X = np.column_stack([HEART.get_column("max HR"), np.zeros(len(HEART))])
    data = Table.from_numpy(
        Domain([HEART.domain["max HR"], day], HEART.domain.class_var), X, HEART.Y
    )
    query = sql.sql_text(describe(fitted(data, required=["day"])), "data")
    found = in_sqlite(query, {"max HR": [190, 190], "day": ["2024-03-01", None]})
    assert found["answer"].tolist() == ["0", "0 or 1"]


def test_a_filled_blank_is_unfamiliar_only_if_training_seldom_had_one():
    data = HEART[:, ["max HR", "thal", "diameter narrowing"]]
    data = remove_values(data, ["max HR"], 0.2, selective=False)
    model = fitted(data, [Impute()])
    assert [f["fill_is_doubted"] for f in describe(model)["features"]] == [False, True]
    assert_problems(queried(model, rows := trying_rows(model, data)), model, rows)


@pytest.mark.parametrize("inside", [None, [Impute()]], ids=["required", "filled"])
def test_a_value_that_was_removed(inside):
    data = HEART[:, ["chest pain", "thal", "diameter narrowing"]]
    purged = Remove(Remove.RemoveUnusedValues)(data[data.get_column("chest pain") != 1])
    model = fitted(purged, inside, required=["chest pain"])
    assert_problems(queried(model, rows := trying_rows(model, data)), model, rows)


def test_a_blank_may_hide_a_value_that_its_column_never_holds():
    old = HEART.domain["exerc ind ang"]
    new = DiscreteVariable("angina", ["n", "?", "y"], compute_value=Lookup(old, np.array([0, 2.0])))
    data = HEART.transform(Domain([new, HEART.domain["thal"]], HEART.domain.class_var))
    model = fitted(data)
    assert describe(model)["features"][0]["hidden_values"] == ["?"]
    queried(model, trying_rows(model, HEART))


def test_trusted_blanks_add_nothing():
    data = HEART[:, ["chest pain", "thal", "diameter narrowing"]]
    data = remove_values(data, ["chest pain", "thal"], 0.1, selective=False)
    model = AdditiveLearner(trusted_gaps=["chest pain", "thal"])(data)
    assert " AS case_" not in sql.sql_text(describe(model), "data")
    assert "least P(1)" not in queried(model, trying_rows(model, data))


def test_a_wide_model_takes_its_lines_in_turns(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(240, 12)).astype(float), np.arange(240) % 8
    features = [*map(ContinuousVariable, "abcdefghijkl")]
    data = Table.from_numpy(
        Domain(features, DiscreteVariable("y", [*"ABCDEFGH"])), X + y[:, None], y
    )
    model = AdditiveLearner(max_pairs=0)(data)
    monkeypatch.setattr(sql, "MOST_COLUMNS", 180)
    with pytest.raises(ValueError, match="columns at once"):
        sql.sql_text(describe(model), "data")
    monkeypatch.setattr(scoring, "_ROOM", 100)
    queried(model, trying_rows(model, data, 5, 25))


@pytest.mark.parametrize(
    "path",
    [*sorted(SAVED.glob("format-3-additive/*.pkcls")), *SAVED.glob("*/miss_limit_by_*.pkcls")],
    ids=lambda path: path.stem,
)
def test_models_of_earlier_releases(path):
    model = pickle.loads(path.read_bytes())
    data = Table(str(next(path.parent.glob("*.tab"))))
    queried(model, trying_rows(model, data, 10, 60))


def test_the_definition_names_every_field_of_both_versions(tmp_path):
    def names(part):
        if isinstance(part, dict):
            inner = (x for key, x in part.items() if key not in ("settings", "by_class", "model"))
            return set(part).union(*map(names, inner))
        return set().union(*map(names, part)) if isinstance(part, list) else set()

    export(model_of("heart", "miss"), tmp_path / "a.json")
    definition = importlib.import_module("orangecontrib.credal.export").__doc__
    for version, path in enumerate([SAVED / "export-1" / "heart.json", tmp_path / "a.json"], 1):
        described = json.loads(path.read_bytes())
        assert described["version"] == version
        assert [name for name in names(described) if f"`{name}`" not in definition] == []
