"""The query gives the library's answers in real servers, each of which is started once."""

from itertools import product

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.credal import AdditiveLearner
from orangecontrib.credal.data.names import as_number
from orangecontrib.credal.export.description import describe, worded
from orangecontrib.credal.export.sql import DIALECTS, sql_text
from tests.data.editing import HEART

from .cases import RULES, awkward, many_values, model_of, rows_of
from .running import assert_answers, assert_problems, cells_of
from .scores import REASONS, assert_totals_and_reasons, edge_rows, score_of
from .scores import TEXTS as TEXTS_OF_LENDER
from .servers import MariaDB, MySQL, PostgreSQL
from .test_cells import SHORT, STORED, TEXTS, assert_read, columns_of
from .test_cells import model as model_of_cells

#: By the names that MySQL and MariaDB have for them.
OWN_TYPES = [
    ("truth", True, "True", "bit(1)"),
    ("flag", True, 1, "bit(1)"),
    ("dose", "6.5", 6.5, "enum('3', '6.5')"),
    ("dose", 6, 6, "int(4) zerofill"),
    ("dose", SHORT[99.9], 99.9, "float"),
    ("code", "250.10", "250.10", "enum('250.1', '250.10')"),
    ("town", "Évry", "Évry", "char(9) CHARACTER SET latin1"),
    ("town", "ÉVRY", "Évry", "varchar(9) CHARACTER SET utf16"),
    ("town", "Évry", "Évry", "varbinary(9)"),
]
SETTINGS = [
    "sql_mode = ''",
    "sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE,PAD_CHAR_TO_FULL_LENGTH'",
    "collation_connection = utf8mb4_unicode_ci",
    "collation_connection = latin1_swedish_ci",
]
MARIADB_SETTINGS = [
    "sql_mode = 'ORACLE,EMPTY_STRING_IS_NULL'",
    "default_regex_flags = 'MULTILINE,EXTENDED,UNGREEDY'",
]


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL.started() as server:
        yield server


@pytest.fixture(scope="module")
def mariadb():
    with MariaDB.started() as server:
        yield server


@pytest.fixture(scope="module")
def mysql():
    with MySQL.started() as server:
        yield server


@pytest.fixture(params=["postgresql", "mariadb", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["mariadb", "mysql"])
def of_mysql_s_kind(request):
    return request.getfixturevalue(request.param)


def query_for(server, model, table="data"):
    return sql_text(describe(model), table, server.DIALECT)


def as_view(query):
    return f"DROP VIEW IF EXISTS scored; CREATE VIEW scored AS {query};\n"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *product(["iris"], RULES),
        ("heart", "miss"),
        ("heart", "costs"),
        ("heart", "cut-offs"),
        ("odd", "error"),
    ],
)
def test_answers(server, name, kind):
    model, rows = model_of(name, kind), rows_of(name)
    found = server.score(query_for(server, model), cells_of(rows))
    assert_answers(found, model, rows)
    assert_problems(found, model, rows)


def test_whole_points(server):
    model, rows = score_of("lender"), edge_rows("lender")
    query = sql_text(worded(describe(model), TEXTS_OF_LENDER), "data", server.DIALECT)
    assert_answers(found := server.score(query, cells_of(rows)), model, rows)
    assert_totals_and_reasons(found, model, rows, **REASONS)


def test_cells(server):
    query = query_for(server, model_of_cells())
    assert_read(server.score(query, columns_of(TEXTS)), TEXTS)
    for case in STORED + OWN_TYPES * isinstance(server, MariaDB):
        assert_read(server.score(query, columns_of([case]), {case[0]: case[3]}), [case])


def test_awkward_names_and_values_in_a_view_and_a_stored_result(server):
    model, rows = awkward()
    script = server.table(cells_of(rows), name="new.`rows\\")
    script += as_view(query_for(server, model, "new.`rows\\"))
    script += "CREATE TEMPORARY TABLE stored_result AS SELECT * FROM scored;"
    found = server.run(script + "SELECT * FROM stored_result")
    # A name in MySQL holds no emoji, and XML turns the tab in one into a blank.
    found.columns = [title.replace("_)", "😀)").replace('" \\', '"\t\\') for title in found]
    assert_answers(found, model, rows)
    assert_problems(found, model, rows)
    assert "'town\\' is not a known value." in set(found["problems"])


def test_no_setting_changes_an_answer(of_mysql_s_kind):
    server = of_mysql_s_kind
    settings = SETTINGS + MARIADB_SETTINGS * (type(server) is MariaDB)
    tables = (awkward()[0], cells_of(awkward()[1])), (model_of_cells(), columns_of(TEXTS))
    for model, cells in tables:
        query = query_for(server, model)
        usual = server.score(query, cells)
        for setting in settings:
            assert server.run(f"SET {setting}; {query}").equals(usual), setting


def test_a_number_is_known_as_in_the_library(of_mysql_s_kind):
    texts = ["".join(chars) for n in range(1, 5) for chars in product("1.e-+", repeat=n)]
    is_number = DIALECTS["mysql"].is_number_text("t")
    found = of_mysql_s_kind.score(f"SELECT {is_number} AS yes FROM data", {"t": [*texts, "1\nx"]})
    assert (found["yes"] == "1").tolist() == [as_number(t) is not None for t in [*texts, "1\nx"]]


def test_a_category_with_many_values(server):
    model, rows = many_values(150)
    assert_answers(server.score(query_for(server, model), cells_of(rows)), model, rows)


def test_long_classes_get_names_that_a_view_can_have(of_mysql_s_kind):
    server, iris = of_mysql_s_kind, Table("iris")
    classes = ["long " * 13 + end for end in "abc"]
    domain = Domain(iris.domain.attributes[2:], DiscreteVariable("y", classes))
    data = Table.from_numpy(domain, iris.X[:, 2:], iris.Y)
    model = AdditiveLearner(max_pairs=0)(data)
    view = as_view(query_for(server, model))
    found = server.score(view + "SELECT * FROM scored", cells_of(data))
    assert found["answer"].tolist() == model.predict_set(data).texts().tolist()
    assert [title[-3:] for title in found.columns[1:4]] == [" l…", "… 2", "… 3"]
    assert np.allclose(found.iloc[:, 1:4].astype(float), model(data, model.Probs))


def test_a_result_with_new_rows_is_scored_again(server):
    model, cells = model_of("heart", "miss"), cells_of(HEART[:6])
    old, new = ({name: column[part] for name, column in cells.items()} for part in np.s_[:3, 3:])
    script = server.table(old) + server.table(new, name="added")
    script += f"CREATE TABLE result AS {query_for(server, model)};"
    script += f"INSERT INTO result ({', '.join(map(server.name, cells))}) SELECT * FROM added;"
    found = server.run(script + query_for(server, model, "result") + "; DROP TABLE result")
    titles = list(found.columns[:8])
    assert list(found.columns) == [*titles, *titles, *cells]
    assert_answers(found.iloc[:, :8], model, HEART[:6])


def indexed_view(server):
    """Return a script for a view of heart's rows, whose ids have an index."""
    cells = cells_of(HEART) | {"id": range(len(HEART))}
    table = server.table(cells, {"id": "integer PRIMARY KEY"})
    return table + as_view(query_for(server, model_of("heart", "miss")))


def test_a_view_reads_only_the_row_that_is_asked_for(of_mysql_s_kind):
    server = of_mysql_s_kind
    server.run(indexed_view(server))

    def rows_read(condition):
        script = f"SELECT MAX(answer) INTO @answer FROM scored {condition};"
        status = server.run(script + "SHOW SESSION STATUS LIKE 'Handler_read%'")
        return status["Value"].astype(int).sum()

    assert rows_read("WHERE id = 77") < rows_read("") / 10


def test_postgresql_s_plan(postgresql):
    postgresql.run(indexed_view(postgresql) + "ANALYZE data")
    explain = "SET enable_seqscan = off; EXPLAIN (ANALYZE, VERBOSE) SELECT * FROM scored"
    plan = "\n".join(postgresql.run(explain + " WHERE id = 77").iloc[:, 0])
    assert "Index Cond: (given.id = 77)" in plan
    assert plan.count("loops=1)") == plan.count("loops=") > 10
    assert "numeric" not in plan, "arithmetic on decimals is many times slower"

    whole = postgresql.run("EXPLAIN SELECT * FROM scored").iloc[0, 0]
    cost_of_a_row = float(whole.split("..")[1].split()[0]) / len(HEART)
    assert cost_of_a_row < 2, "from a cost of 500,000, it spends seconds on compiling"
