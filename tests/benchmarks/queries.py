"""The exported query as a view, and the time that a workbook takes to write."""

import os
import sqlite3
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.credal import AdditiveLearner, DecisionLearner, MissLimit, export
from orangecontrib.credal.export.description import describe
from orangecontrib.credal.export.sql import sql_text
from tests.export.running import cells_of
from tests.export.servers import MariaDB, MySQL, PostgreSQL
from tests.markdown import markdown_table
from tests.measuring import best_times

N_ROWS, N_LOOKUPS = 50_000, 20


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
        yield (lambda query: db.execute(query).fetchall()), time.process_time


def cpu_seconds(pid):
    """As Linux counts them, with those of the process's children that have ended."""
    time.sleep(0.5)  # PostgreSQL has a child for each connection
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return sum(map(int, fields[13:17])) / os.sysconf("SC_CLK_TCK")


def view_in(kind):
    @contextmanager
    def view(model, cells, types):
        with kind.started() as server:
            server.run(server.table(cells, types) + "ANALYZE data;" * (kind is PostgreSQL))
            server.run(f"CREATE VIEW scored AS {sql_text(model, 'data', server.DIALECT)}")
            yield server.run, lambda: cpu_seconds(server.process.pid)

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
            with view(model, cells, types) as (run, clock):
                start = clock()
                run("SELECT MAX(answer), MAX(problems) FROM scored")  # so that no rows are sent
                after_all = clock()
                for row in range(0, N_ROWS, N_ROWS // N_LOOKUPS):
                    run(f"SELECT * FROM scored WHERE id = {row}")
                for_all, for_one = after_all - start, (clock() - after_all) / N_LOOKUPS
        except pytest.skip.Exception:
            rows.append([name, "not installed", "", ""])
        else:
            rows.append(
                [name, f"{for_all:.1f}", f"{1000 * for_one:.0f}", f"{for_one / for_all:.3f}"]
            )
    header = [f"A view of {N_ROWS:,} rows", "All (s)", "One (ms)", "One over all"]
    return markdown_table(header, rows)


def workbook(_folder):
    fit = partial(DecisionLearner(AdditiveLearner(max_features=10)), Table("heart_disease"))
    with TemporaryDirectory() as folder:
        write = partial(export, fit(), Path(folder, "model.xlsx"))
        times = best_times({"fit": fit, "write": write}, 3)
    row = [
        "Ten features, 1,000 rows",
        f"{times['write']:.2f}",
        f"{times['write'] / times['fit']:.1f}",
    ]
    return markdown_table(["Exporting a workbook", "Seconds", "Over the rule's fit"], [row])
