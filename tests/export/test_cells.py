"""However a cell is spelled or stored, the library and the exported files read it alike."""

import json
import re
from datetime import datetime, timedelta, timezone
from functools import cache
from itertools import product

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
from Orange.preprocess.discretize import Discretizer

from orangecontrib.credal import AdditiveLearner, DecisionLearner, Utility, export
from orangecontrib.credal.data import notices
from orangecontrib.credal.data.names import as_number
from orangecontrib.credal.export.sql_standard import StandardDialect

from .running import (
    assert_answers,
    cells_of,
    expected,
    in_duckdb,
    in_libreoffice,
    in_sqlite,
    paste,
    shown,
)

VALUES = {
    "truth": ["False", "True"],
    "bit": ["0", "1"],
    "town": ["Évry", "Straße", "non-anginal", "Петропавловск-Камчатский", "Aa", "aA"],
    "code": ["250.1", "250.10", "6.5", "7", "07"],
}
USUAL = {"truth": "False", "bit": "0", "town": "Straße", "code": "6.5", "flag": 0, "dose": 3}
USUAL["cut"] = 2
SHORT = {x: float(np.float32(x)) for x in (99.9, 5.7)}
#: A column, a cell, and what it means; None if it cannot be read.
TEXTS = [
    *(("truth", cell, "True") for cell in ("TRUE", "true ", "1", "1.00", "01")),
    *(("truth", cell, "False") for cell in ("0", "0.0")),
    *(("truth", cell, None) for cell in ("2", "10", "1..", "..", "yes")),
    *(("bit", cell, "1") for cell in ("True", "TRUE", "1.00")),
    *(("flag", cell, 1) for cell in ("True", "1.00")),
    ("flag", "FALSE", 0),
    *(("town", cell, "Évry") for cell in ("ÉVRY", "Évry\xa0", "\tévry", "E\u0301VRY")),
    ("town", "STRASSE", "Straße"),
    ("town", "Non  Anginal", "non-anginal"),
    ("town", "ПЕТРОПАВЛОВСК-КАМЧАТСКИЙ", VALUES["town"][3]),
    ("town", "Evry", None),
    *(("town", cell, cell.strip()) for cell in ("Aa", "Aa  ", " aA", "aA\xa0")),
    *(("town", cell, None) for cell in ("AA", "aa ")),
    *(("code", cell, cell.strip()) for cell in ("250.1", "250.10", "250.10 ", "7", "07")),
    ("code", "6.50", "6.5"),
    *(("code", cell, None) for cell in ("250.100", "TRUE", "65")),
    *(("dose", cell, 6.5) for cell in ("6.50", "6.5\xa0", "+06.5", "65e-1", ".65E1")),
    *(("dose", cell, None) for cell in ("1-2", "1.2.3", "6e", "-", "--6", "6 5", "6%", "1,960")),
    *(("dose", cell, ">6.5") for cell in (">6.5", " > 6.50", "＞65e-1")),
    *(("dose", cell, "<=6.5") for cell in ("≤6.5", "=<6.5", "＜＝ 6.5", "⩽+6.5")),
    *(("dose", cell, cell) for cell in (">=0", ">0", "<8", ">8", "<=8", ">-1", "<99.9")),
    *(("dose", cell, None) for cell in (">", "=6", "<>6", ">>6", "6>", ">true", ">inf", ">1-2")),
    ("flag", "<1", "<1"),
    ("cut", ">6", None),
]
#: These come with the type that a database would store them in.
STORED = [
    ("truth", True, "True", "boolean"),
    ("truth", 1, "True", "integer"),
    ("truth", 1.0, "True", "numeric(5, 2)"),
    ("bit", True, "1", "boolean"),
    ("flag", True, 1, "boolean"),
    ("flag", False, 0, "boolean"),
    ("code", 6.5, "6.5", "numeric(5, 2)"),
    ("code", 250.1, None, "double precision"),
    ("code", 250.1, None, "numeric(5, 2)"),
    ("code", 7, None, "integer"),
    ("dose", SHORT[99.9], 99.9, "real"),
    ("cut", SHORT[5.7], 5.7, "real"),
]
CASES = [*TEXTS, *(case[:3] for case in STORED)]


@cache
def model():
    """Every value has points of its own, so a cell that is misread changes the probabilities."""
    rng, n = np.random.default_rng(0), 1500
    codes = [rng.integers(len(values), size=n) for values in VALUES.values()]
    flag, (dose, cut) = rng.integers(2, size=n), rng.uniform(0, 10, (2, n)).round(1)
    dose[::8] = 99.9
    score = sum(codes) + flag + np.where(dose == 99.9, -2, dose / 3) + 2 * (cut >= 5.7)
    features = [DiscreteVariable(name, values) for name, values in VALUES.items()]
    features += map(ContinuousVariable, ("flag", "dose", "cut"))
    target = DiscreteVariable("y", ["-ve", "5 or more"])
    y = score - score.mean() + rng.logistic(size=n) > 0
    data = Table.from_numpy(Domain(features, target), np.transpose([*codes, flag, dose, cut]), y)
    features[-1] = Discretizer.create_discretized_var(features[-1], [5.7])
    learner = AdditiveLearner(max_pairs=0, special={"dose": [99.9]})
    with notices.collect():
        fitted = DecisionLearner(learner, Utility())(data.transform(Domain(features, target)))
    assert not fitted.base.unused_features
    return fitted


def row_of(column, cell):
    """Return one row with each text in a column of text, and anything else in one of numbers."""
    cells = USUAL | {column: cell}
    texts = {name: x for name, x in cells.items() if isinstance(x, str)}
    numbers = {name: float(x) for name, x in cells.items() if name not in texts}
    domain = Domain([*map(ContinuousVariable, numbers)], metas=[*map(StringVariable, texts)])
    metas = np.array([[*texts.values()]], dtype=object)
    return Table.from_numpy(domain, [[*numbers.values()]], metas=metas)


@cache
def meant(column, meaning):
    return expected(model(), row_of(column, "unheard of" if meaning is None else meaning))


def columns_of(cases):
    return {name: [x if own == name else USUAL[name] for own, x, *_ in cases] for name in USUAL}


def assert_read(found, cases):
    for (_, row), (column, cell, meaning, *_) in zip(found.iterrows(), cases, strict=False):
        answers, probabilities = meant(column, meaning)
        assert bool(row["problems"]) == (meaning is None), (column, cell)
        assert row["answer"] == answers[0], (column, cell)
        assert row["P(-ve)"] == pytest.approx(probabilities["-ve"][0], abs=1e-11), (column, cell)
    assert len(found) >= len(cases)


@pytest.fixture(scope="module")
def sql(tmp_path_factory):
    export(model(), path := tmp_path_factory.mktemp("query") / "model.sql")
    return path.read_text(encoding="utf-8")


def test_the_library():
    for column, cell, meaning in CASES:
        if column != "dose" or isinstance(cell, str):
            answers, probabilities = expected(model(), row_of(column, cell))
            assert answers == meant(column, meaning)[0], (column, cell)
            assert probabilities["-ve"] == meant(column, meaning)[1]["-ve"], (column, cell)


def test_sqlite(sql):
    assert_read(in_sqlite(sql, columns_of(CASES)), CASES)


def test_duckdb(sql):
    texts = {name: list(map(str, cells)) for name, cells in columns_of(TEXTS).items()}
    assert_read(in_duckdb(sql, texts), TEXTS)
    for case in STORED[0], STORED[4], STORED[7]:
        assert_read(in_duckdb(sql, columns_of([case])), [case])


def test_a_decided_answer_is_the_class_itself(sql):
    rows = {name: [*values] for name, values in VALUES.items()} | {"flag": [0, 1], "cut": [2, 8]}
    cells = dict(zip(rows, zip(*product(*rows.values()), strict=True), strict=True))
    found = in_sqlite(sql, cells | {"dose": [5] * len(cells["cut"])})
    assert set(found["answer"]) == {"-ve", "5 or more", '-ve or "5 or more"'}


def test_a_query_knows_a_number_as_the_library_does():
    texts = ["".join(chars) for n in range(1, 6) for chars in product("1.e-+", repeat=n)]
    is_number = StandardDialect().is_number_text("t")
    found = in_sqlite(f"SELECT {is_number} AS yes FROM data", {"t": texts})["yes"]
    wrong = [t for t, yes in zip(texts, found, strict=True) if yes != (as_number(t) is not None)]
    assert wrong == []


@cache
def timed():
    """The class changes at noon in a zone that is five hours ahead."""
    when = TimeVariable("when", have_date=True, have_time=True)
    when.timezone = timezone(timedelta(hours=5))
    hours = np.linspace(2, 22, 200).round(1)
    start = datetime(2024, 3, 1, tzinfo=when.timezone).timestamp()
    domain = Domain([when], DiscreteVariable("y", ["am", "pm"]))
    data = Table.from_numpy(domain, (start + 3600 * hours).round()[:, None], hours > 12)
    return DecisionLearner(AdditiveLearner(keep=["when"]), Utility())(data), data[5::20]


def test_the_workbook(tmp_path):
    paths, (clock, rows) = [tmp_path / "cells.xlsx", tmp_path / "times.xlsx"], timed()
    export(model(), paths[0], rows=len(CASES))
    paste(paths[0], {f"{name}\xa0": cells for name, cells in columns_of(CASES).items()})
    export(clock, paths[1], rows=len(rows))
    paste(paths[1], cells_of(rows))
    cells, times = map(shown, in_libreoffice(paths, tmp_path / "computed"))
    assert_read(cells, CASES)
    assert_answers(times, clock, rows)
    assert times["answer"].tolist() == ["am"] * 5 + ["pm"] * 5


def test_the_offset_is_printed(tmp_path):
    for name in ("a.html", "a.json"):
        export(timed()[0], tmp_path / name)
    card = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "times are in UTC+05:00" in card
    assert set(re.findall(r"<th>(2024-\S+)", card)) == {"2024-03-01"}, "UTC starts a day earlier"
    assert json.loads((tmp_path / "a.json").read_bytes())["features"][0]["utc_offset"] == 18000
