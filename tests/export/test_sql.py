"""The query gives the library's answers, in SQLite and in DuckDB."""

import sqlite3
from contextlib import closing
from itertools import product

import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, Domain, Table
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
from orangecontrib.credal.export import sql_mysql
from orangecontrib.credal.export.description import describe
from tests.data.editing import HEART, edited, loaded, relabelled
from tests.shared import needs_shared, uci

from .cases import (
    ALIKE_VALUES,
    RULES,
    TWO_CLASS_RULES,
    awkward,
    many_values,
    model_of,
    rows_of,
    training,
    trying_rows,
)
from .running import assert_answers, assert_problems, cells_of, in_duckdb, in_sqlite


@pytest.fixture
def query(tmp_path):
    def query(model, **options):
        export(model, tmp_path / "model.sql", **options)
        return (tmp_path / "model.sql").read_bytes().decode()

    return query


@pytest.mark.parametrize(
    ("name", "kind"), [*product(["heart"], TWO_CLASS_RULES), *product(["iris", "odd"], RULES)]
)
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


def test_awkward_names_and_values(query):
    model, rows = awkward()
    described = describe(model)
    (line,) = (x for x in described["lines"] if "knots" not in x["axes"][0])
    assert len({first - second for first, second in line["points"]}) > len(ALIKE_VALUES)
    for run in in_sqlite, in_duckdb:
        assert_answers(found := run(query(model), cells_of(rows)), model, rows)
        assert "'town\\' is not a known value." in set(found["problems"])


@pytest.mark.parametrize("collation", ["NOCASE", "RTRIM"])
def test_a_column_s_collation_changes_nothing(query, collation):
    model, rows = awkward()
    with closing(sqlite3.connect(":memory:")) as db:
        types = {"town\\": f"TEXT COLLATE {collation}"}
        pd.DataFrame(cells_of(rows), dtype=object).to_sql("data", db, dtype=types)
        assert_answers(pd.read_sql(query(model), db), model, rows)


def test_a_view_scores_only_the_row_that_is_asked_for(query):
    with closing(sqlite3.connect(":memory:")) as db:
        pd.DataFrame(cells_of(HEART)).to_sql("data", db, index_label="id")
        db.execute(f"CREATE VIEW scored AS {query(model_of('heart', 'miss'))}")

        def steps(condition):
            ticks = []
            db.set_progress_handler(lambda: ticks.append(1), 100)
            return db.execute(f"SELECT * FROM scored {condition}").fetchall(), len(ticks)

        (rows, for_all), (row, for_one) = steps(""), steps("WHERE id = 77")
    assert row == [rows[77]]
    assert for_one < for_all / 10


def test_a_result_with_new_rows_is_scored_again(query):
    model, cells = model_of("heart", "miss"), pd.DataFrame(cells_of(HEART[:6]))
    with closing(sqlite3.connect(":memory:")) as db:
        cells[:3].to_sql("data", db, index=False)
        db.execute(f"CREATE TABLE result AS {query(model)}")
        cells[3:].to_sql("result", db, index=False, if_exists="append")
        found = pd.read_sql(query(model, table="result"), db)
    titles = list(found.columns[:8])
    assert list(found.columns) == [*titles, *titles, *cells]
    assert_answers(found.iloc[:, :8], model, HEART[:6])


def test_a_category_s_work_grows_far_slower_than_its_values(query):
    def steps_a_row(n_values):
        (model, rows), ticks = many_values(n_values), []
        sql, cells = query(model), cells_of(rows)
        found = in_sqlite(sql, cells, at_every_thousand_steps=lambda: ticks.append(1))
        assert_answers(found, model, rows)
        return len(ticks) / len(rows)

    assert steps_a_row(800) < 2.5 * steps_a_row(100)


@pytest.mark.parametrize(
    ("dialects", "databases"),
    [
        (["standard", "PostgreSQL", "sqlite", "duckdb"], "PostgreSQL, SQLite or DuckDB"),
        (["mysql", "MariaDB"], "MySQL or MariaDB"),
    ],
)
def test_the_heading_names_the_databases(query, dialects, databases):
    (text,) = {query(model_of("iris", "alone"), dialect=dialect) for dialect in dialects}
    assert f"-- Run it in {databases}." in text[:500]


def test_what_mysql_cannot_hold_is_refused(query, monkeypatch):
    for name in "long " * 13 + "name", "pulse 💓":
        domain = Domain([ContinuousVariable(name)], HEART.domain.class_var)
        data = Table.from_numpy(domain, HEART.get_column("max HR")[:, None], HEART.Y)
        model = AdditiveLearner()(data)
        assert f'given."{name}"' in query(model)
        with pytest.raises(ValueError, match=f"cannot have a table or a column named '{name}'"):
            query(model, dialect="mysql")
    with pytest.raises(ValueError, match=r"no SQL dialect 'spark'.*'mysql' for MySQL or MariaDB"):
        query(model, dialect="spark")
    monkeypatch.setattr(sql_mysql, "MOST_STAGES", 5)
    with pytest.raises(ValueError, match=r"would join .* tables"):
        query(model_of("iris", "alone"), dialect="mysql")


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
