"""The exported query as a view: one row found by its index, against all rows."""

import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.credal import AdditiveLearner, DecisionLearner, MissLimit
from orangecontrib.credal.export.description import describe
from orangecontrib.credal.export.sql import sql_text
from tests.export.running import cells_of
from tests.export.servers import MariaDB, MySQL, PostgreSQL
from tests.markdown import markdown_table
from tests.measuring import best_times

N_ROWS = 50_000


def unlike_rows(data):
    """A database may score equal rows only once, so each number is moved a little."""
    rng = np.random.default_rng(0)
    rows = data[rng.integers(len(data), size=N_ROWS)].copy()
    is_number = [feature.is_continuous for feature in rows.domain.attributes]
    with rows.unlocked():
        rows.X *= 1 + 0.01 * rng.random(rows.X.shape) * is_number
    return cells_of(rows) | {"id": range(N_ROWS)}


@contextmanager
def sqlite_view(model, cells, _types):
    with closing(sqlite3.connect(":memory:")) as db:
        pd.DataFrame(cells).to_sql("data", db, index=False, dtype={"id": "integer PRIMARY KEY"})
        db.execute(f"CREATE VIEW scored AS {sql_text(model, 'data')}")
        yield lambda query: db.execute(query).fetchall()


def view_in(kind):
    @contextmanager
    def view(model, cells, types):
        with kind.started() as server:
            server.run(server.table(cells, types) + "ANALYZE data;" * (kind is PostgreSQL))
            server.run(f"CREATE VIEW scored AS {sql_text(model, 'data', server.DIALECT)}")
            yield server.run

    return view


def queries(_folder):
    data, rows = Table("heart_disease"), []
    model = describe(DecisionLearner(AdditiveLearner(max_features=10), MissLimit(0.1))(data))
    cells = unlike_rows(data)
    types = {x.name: "double precision" for x in data.domain.attributes if x.is_continuous}
    types["id"] = "integer PRIMARY KEY"
    views = {"SQLite": sqlite_view} | {x.__name__: view_in(x) for x in (PostgreSQL, MariaDB, MySQL)}
    for name, view in views.items():
        try:
            with view(model, cells, types) as run:
                # Only a summary comes back, so that sending the rows is not timed.
                jobs = {
                    "all": lambda: run("SELECT MAX(answer), MAX(problems) FROM scored"),
                    "one": lambda: run(f"SELECT * FROM scored WHERE id = {N_ROWS // 2}"),
                }
                for_all, for_one = best_times(jobs, repeats=2).values()
        except pytest.skip.Exception:
            rows.append([name, "not installed", "", ""])
        else:
            rows.append(
                [name, f"{for_all:.1f}", f"{1000 * for_one:.0f}", f"{for_one / for_all:.3f}"]
            )
    header = [f"A view of {N_ROWS:,} rows", "All (s)", "One (ms)", "One over all"]
    return markdown_table(header, rows)
