"""The workbook's formulas give the library's answers, when LibreOffice computes them."""

from functools import cache

import numpy as np
import openpyxl
import pytest
from openpyxl.formula.translate import Translator
from Orange.data import Domain, Table, TimeVariable

from orangecontrib.credal import AdditiveLearner, DecisionLearner, Utility, export
from tests.data.editing import HEART

from .cases import ODD_CLASSES, model_of, placeholders, rows_of, trying_rows
from .running import assert_answers, cells_of, in_libreoffice, paste, shown
from .scores import REASONS, TEXTS, assert_totals_and_reasons, edge_rows, score_of

CASES = [("heart", kind) for kind in ("alone", "miss", "costs only")]
CASES += [("iris", "coverage"), ("iris", "error"), ("odd", "utility"), ("odd", "costs")]
CASES += [("heart", "low cut-offs"), ("iris", "review"), ("odd", "ordered")]
CASES += [("towns", "utility"), ("iris", "new")]


@cache
def dated():
    iris, rng = Table("iris"), np.random.default_rng(0)
    days = 86400 * (19000 + 100 * iris.Y + rng.integers(150, size=150))
    features = [TimeVariable("day", have_date=True), iris.domain[0]]
    X = np.column_stack([days, iris.X[:, 0]])
    data = Table.from_numpy(Domain(features, iris.domain.class_var), X, iris.Y)
    model = DecisionLearner(AdditiveLearner(keep=["day"]), Utility())(data)
    return model, trying_rows(model, data, 10, 30)


def typed():
    """The first row as it is, and then as people type it."""
    cells = {name: own * 7 for name, own in cells_of(HEART[1:2]).items()}
    cells["chest pain"][1], cells["max HR"][2] = " Asymptomatic", "108"
    cells["max HR"][3:6] = "1,960", "#N/A", 1080
    cells["thal"][6] = "*"
    return {"id": list("abcdefg")} | {
        k.upper().replace(" ", "_"): cells[k] for k in reversed(cells)
    }


def rows_for(name):
    return rows_of(name)[28::5]


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    heart = model_of("heart", "utility")
    books = {case: (model_of(*case), cells_of(rows_for(case[0]))) for case in CASES}
    books["dated"] = dated()[0], cells_of(dated()[1])
    books["placeholders"] = model_of("towns", "miss"), cells_of(placeholders())
    for name in ("lender", "houses"):
        books[name] = score_of(name), cells_of(edge_rows(name)[20::5])
    books["typed"] = heart, typed()
    books["absent"] = heart, {k: v for k, v in cells_of(HEART[:1]).items() if k != "thal"}
    folder = tmp_path_factory.mktemp("books")
    paths = [folder / f"{k}.xlsx" for k in range(len(books))]
    for path, (model, cells) in zip(paths, books.values(), strict=True):
        texts = TEXTS if model is score_of("lender") else {}
        export(model, path, rows=len(next(iter(cells.values()))) + 1, **texts)
        paste(path, cells)
    results = in_libreoffice(paths, tmp_path_factory.mktemp("computed"))
    return dict(zip(books, map(shown, results), strict=True))


def test_libreoffice_gives_the_answers(computed):
    """One test, so that LibreOffice starts once however many workers run the tests."""
    for case in CASES:
        assert_answers(computed[case][:-1], model_of(*case), rows_for(case[0]))
        assert not any(computed[case].iloc[-1]), "an empty row gets no answer"
    assert_answers(computed["dated"][:-1], *dated())
    assert_answers(computed["placeholders"][:-1], model_of("towns", "miss"), placeholders())
    for name, texts in (("lender", REASONS), ("houses", {})):
        model, rows = score_of(name), edge_rows(name)[20::5]
        assert_answers(computed[name][:-1], model, rows)
        assert_totals_and_reasons(computed[name][:-1], model, rows, **texts)

    found = computed["typed"]
    assert_answers(found[:3], model_of("heart", "utility"), HEART[[1, 1, 1]])
    assert found["answer"][:7].tolist() == ["1"] * 3 + ["0 or 1"] * 4
    assert found["problems"][3:7].tolist() == [
        "'max HR' is not a number.",
        "'max HR' is not a number.",
        "'max HR' is far outside the training range, 70 to 210.",
        "'thal' is not a known value.",
    ]
    assert list(filter(None, computed["absent"].iloc[0])) == ["No single column is named 'thal'."]


def test_users_text_is_no_formula_and_no_link(tmp_path):
    export(model_of("odd", "costs"), tmp_path / "a.xlsx", rows=1)
    cells = [c for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx") for r in sheet for c in r]
    assert not any(cell.hyperlink for cell in cells)
    formulas = "".join(cell.value for cell in cells if cell.data_type == "f")
    assert not any(name in formulas for name in (*ODD_CLASSES, "色"))
    assert "=e\n色" in [cell.value for cell in cells if cell.data_type == "s"]


@pytest.mark.parametrize("n_rows", [1, 12])
def test_each_row_of_the_working_refers_to_its_own_cells(tmp_path, n_rows):
    model = AdditiveLearner(max_features=2)(Table("iris"))
    export(model, tmp_path / "a.xlsx", rows=n_rows)
    _, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx")["Working"].iter_rows()
    assert len(rows) == n_rows
    for row in rows:
        for cell, first in zip(row, rows[0], strict=True):
            moved = Translator(first.value, first.coordinate).translate_formula(cell.coordinate)
            assert cell.value == moved
