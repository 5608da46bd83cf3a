"""The total and the reasons are the same in a script, the query, the workbook and the command."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    NCCLearner,
    Utility,
    WholePoints,
    export,
    load_model,
    totals_and_reasons,
)
from orangecontrib.credal.command.main import main
from orangecontrib.credal.data import notices
from tests.additive.tables import numbers
from tests.data.editing import HEART
from tests.oracles import point_reasons as oracle

from .pencil import PencilCard
from .running import assert_answers, assert_problems, cells_of, in_duckdb, in_sqlite
from .scores import (
    REASONS,
    TEXTS,
    assert_totals_and_reasons,
    cases_of,
    edge_rows,
    library_columns,
    score_of,
    training,
)


def written(model, path, **texts):
    export(model, path, **texts)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "risk_of", "more_is_worse"),
    [
        ("lender", None, False),
        ("lender", "good", True),
        ("clinic", None, True),
        ("clinic", "0", False),
        ("houses", None, True),
        ("prepared", None, True),
    ],
)
def test_a_script_gets_the_oracles(tmp_path, name, risk_of, more_is_worse):
    model, rows = score_of(name), edge_rows(name)
    card, expected = PencilCard(written(model.base, tmp_path / "card.html")), []
    for case in cases_of(rows):
        both = zip(card.boxes, card.written(case), strict=True)
        features = [(box.column, box.bands(), range(low, high + 1)) for box, (low, high) in both]
        expected.append([*card.totals(case), *oracle.reasons(features, more_is_worse)])
    columns = library_columns(model, rows, risk_of=risk_of)
    assert columns.drop(columns="total").to_numpy().tolist() == expected
    assert columns["total"].between(columns["lowest total"], columns["highest total"]).all()


def test_the_total_gives_the_probability():
    model, rows = score_of("lender"), edge_rows("lender")
    with notices.collect():
        good = model(rows, model.Probs)[:, 0]
    totals = library_columns(model, rows)["total"].to_numpy()
    assert expit(np.log(50) + (totals - 600) * np.log(2) / 20) == pytest.approx(good)


def test_the_class_that_a_rule_guards_gets_the_reasons():
    model = score_of("clinic").with_rule(Costs({"1": {"0": 1}, "0": {"1": 1}}, undecided=0.3))
    costly = [model.with_rule(Costs({a: {b: 5}})) for a, b in ("01", "10")]
    by_class = [totals_and_reasons(model, HEART[:9], risk_of=name).to_dict() for name in "01"]
    assert [totals_and_reasons(each, HEART[:9]).to_dict() for each in costly] == by_class


def test_refusals():
    with pytest.raises(ValueError, match="has no whole points"):
        totals_and_reasons(NCCLearner()(HEART), HEART)
    with pytest.raises(ValueError, match="reasons names 'Thal', which is not a column"):
        totals_and_reasons(score_of("clinic"), HEART, reasons={"Thal": "Scan"})


@pytest.mark.parametrize("name", ["lender", "clinic", "prepared"])
def test_the_query(tmp_path, name):
    model, rows = score_of(name), edge_rows(name)
    texts = REASONS if name == "lender" else {"risk_of": "0"} if name == "clinic" else {}
    for each, run in ((model, in_sqlite), (model.base, in_duckdb if texts else in_sqlite)):
        shown = run(written(each, tmp_path / "a.sql", **texts), cells_of(rows))
        assert_answers(shown, each, rows)
        assert_problems(shown, each, rows)
        assert_totals_and_reasons(shown, each, rows, **texts)


@pytest.mark.parametrize("rule", [Utility(50 / 51), Costs({"bad": {"good": 50 / 16}})], ids=repr)
def test_the_query_is_exact_on_a_cut_off(tmp_path, rule):
    """These rules turn exactly at the totals 600 and 520."""
    with notices.collect():
        model, rows = score_of("lender").with_rule(rule), training("lender")[0][:500]
    assert_answers(in_sqlite(written(model, tmp_path / "a.sql"), cells_of(rows)), model, rows)


def test_a_score_with_no_feature(tmp_path):
    data = numbers(np.zeros(60), np.arange(60) % 3 == 0)
    with notices.collect():
        model = AdditiveLearner(whole_points=WholePoints())(data)
    shown = in_sqlite(written(model, tmp_path / "a.sql"), cells_of(data))
    assert_answers(shown, model, data)
    assert_totals_and_reasons(shown, model, data)
    assert PencilCard(written(model, tmp_path / "a.html")).answer({}) == "no"


def test_the_command_has_the_wording_of_the_file(tmp_path):
    model, rows = score_of("lender"), edge_rows("lender")[:-1]
    export(model, path := tmp_path / "model.json", **TEXTS)
    pd.DataFrame(cells_of(rows)).to_csv(tmp_path / "new.csv", index=False)
    main(["score", str(path), str(tmp_path / "new.csv"), "-o", str(tmp_path / "answers.csv")])
    shown = pd.read_csv(tmp_path / "answers.csv")
    assert '"=Bureau score"' in set(shown["reason 1"]), "a spreadsheet must not run it"
    shown = shown.replace('"=Bureau score"', "=Bureau score")
    assert_totals_and_reasons(shown, model, rows, **REASONS)
    assert_totals_and_reasons(shown, load_model(path), rows)


def test_the_answer_and_the_problems_stay_in_view(tmp_path):
    export(score_of("lender"), tmp_path / "a.xlsx", rows=1, **TEXTS)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Rows"]
    frozen = [cell.value for cell in sheet[1][: int(sheet.sheet_view.pane.xSplit)]]
    assert frozen == ["answer", "problems", "total", "range of total"]
    hints = [aid.prompt for aid in sheet.data_validations.dataValidation]
    assert "Monthly income (€)" in hints
