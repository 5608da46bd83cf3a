"""The query gives the library's answers, in SQLite and in DuckDB."""

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Discretize, Impute, Remove
from Orange.widgets.data.oweditdomain import Rename

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    ErrorLimit,
    Utility,
    export,
    mark_non_mar,
)
from orangecontrib.credal.data import notices
from tests.data.editing import HEART, edited, loaded, relabelled
from tests.shared import needs_shared, uci

from .cases import RULES, model_of, rows_of, training, trying_rows
from .running import assert_answers, assert_problems, cells_of, in_duckdb, in_sqlite


@pytest.fixture
def query(tmp_path):
    def query(model, **options):
        export(model, tmp_path / "model.sql", **options)
        return (tmp_path / "model.sql").read_bytes().decode()

    return query


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("name", ["heart", "iris", "odd"])
def test_answers(query, name, kind):
    model, rows = model_of(name, kind), rows_of(name)
    sql = query(model, table='new "rows"')
    for run in (in_sqlite, in_duckdb) if name != "odd" or kind == "costs" else [in_sqlite]:
        found = run(sql, cells_of(rows), 'new "rows"')
        assert_answers(found, model, rows)
    assert found["answer"].nunique() > 2
    assert_problems(found, model, rows)
    assert 5 < (found["problems"] != "").sum() < len(rows) / 3


def test_the_odd_model_has_every_kind_of_line():
    lines = model_of("odd", "alone").__getstate__()["lines"]
    pairs = [[a["n_values"] > 0 for a in x["axes"]] for x in lines if len(x["axes"]) == 2]
    axes = [axis for line in lines for axis in line["axes"]]
    assert {sum(pair) for pair in pairs} == {0, 1}
    assert any((np.diff(axis["knots"]) == 0).any() for axis in axes)
    assert any(len(axis["special"]) for axis in axes)


@needs_shared
@pytest.mark.parametrize("name", ["credit.a", "hepatitis", "grub.damage"])
def test_public_tables(query, name):
    data = uci(name)
    data = mark_non_mar(data, data.domain.attributes[::3], training=False)
    with notices.collect():
        model = DecisionLearner(AdditiveLearner(max_features=10), ErrorLimit(0.2))(data)
    rows = trying_rows(model, data, 200, 200)
    assert_answers(in_sqlite(query(model), cells_of(rows)), model, rows)


def _purged(data):
    data = data[data.get_column("chest pain") != 0]
    return Remove(Remove.RemoveUnusedValues)(data)


@pytest.mark.parametrize(
    ("before", "inside"),
    [
        (Impute(), None),
        (Discretize(), None),
        (_purged, None),
        (lambda data: edited(data, "max HR", Rename("pulse")), None),
        (lambda data: relabelled(data, "thal", {"fixed defect": "reversable defect"}), None),
        (lambda data: data, [Impute(), Discretize()]),
    ],
    ids=["imputed", "cut", "purged", "renamed", "merged", "the learner's own"],
)
def test_simple_steps_upstream_are_folded_in(query, before, inside):
    with notices.collect():
        model = DecisionLearner(AdditiveLearner(inside), Utility())(before(HEART))
    rows = trying_rows(model, HEART)
    assert_answers(found := in_sqlite(query(model), cells_of(rows)), model, rows)
    assert_problems(found, model, rows)


def test_a_rule_that_does_not_doubt_still_names_the_problem(query):
    iris = Table("iris")
    model = DecisionLearner(AdditiveLearner(), Utility(), doubt_unfamiliar=False)(iris)
    cells = {v.name: [x] for v, x in zip(iris.domain.attributes, (5, 3.4, 1.4, -20), strict=True)}
    found = in_sqlite(query(model), cells).iloc[0]
    assert found["answer"] == "Iris-setosa"
    assert found["problems"] == "'petal width' is far outside the training range, 0.1 to 2.5."


def test_a_loaded_and_retuned_model(query):
    data, learner = training("heart")
    model = loaded(DecisionLearner(learner, ErrorLimit(0.2), holdout=0.3)(data[::2]))
    with notices.collect():
        model = model.retune(data[1::2])
    assert_answers(in_sqlite(query(model), cells_of(rows_of("heart"))), model, rows_of("heart"))


def test_a_table_of_text_with_copies_and_other_columns(query):
    model, rows = model_of("heart", "utility"), HEART[[1, 1, 2, 2]]
    cells = {name: list(map(str, own)) for name, own in cells_of(rows).items()}
    cells["chest pain"][1] = " ASYMPTOMATIC "
    cells["max HR"][3], cells["id"] = "fast", list("abcd")
    found = in_sqlite(query(model), cells)
    assert_answers(found[:3], model, rows[:3].transform(Domain(rows.domain.attributes)))
    assert found["id"].tolist() == list("abcd")
    assert found.loc[3, ["answer", "problems"]].tolist() == ["0 or 1", "'max HR' is not a number."]


def test_sqlite_s_work_grows_as_the_rows_do(query):
    sql = query(model_of("heart", "costs"))

    def steps(copies):
        cells, ticks = {name: own * copies for name, own in cells_of(HEART).items()}, []
        in_sqlite(sql, cells, at_every_thousand_steps=lambda: ticks.append(1))
        return len(ticks)

    assert steps(4) < 4.2 * steps(1)


def test_an_absent_column_is_an_error(query):
    cells = cells_of(HEART[:2])
    del cells["thal"]
    with pytest.raises(Exception, match=r"no such column: given\.thal"):
        in_sqlite(query(model_of("heart", "alone")), cells)


@pytest.mark.parametrize(("name", "error"), [("heart", 0.05), ("iris", 0.01)])
@pytest.mark.filterwarnings("ignore:The aim")
def test_a_row_that_an_error_limit_leaves_undecided_has_two_classes_however_sure(
    query, name, error
):
    data = {"heart": HEART, "iris": Table("iris")}[name]
    model = DecisionLearner(AdditiveLearner(max_features=8), ErrorLimit(error, 0.9999), folds=2)(
        data
    )
    is_sure = model(data, model.Probs).max(axis=1) > 1 - error
    assert (is_sure & ~model.predict_set(data).determinate).any()
    assert_answers(in_sqlite(query(model), cells_of(data)), model, data)
