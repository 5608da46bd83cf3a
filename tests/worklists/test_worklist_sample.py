"""The rows that a worklist draws for checking, and what it says of itself."""

import datetime
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from openpyxl import load_workbook
from scipy.stats import chisquare

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    WholePoints,
    fingerprint,
    make_worklist,
    save_worklist,
)
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.monitoring.promise import follow_up_needed
from orangecontrib.credal.worklists.sample import drawn_rows
from tests.tables import changed

from .filling import column, rows_on
from .test_worklist import MODEL, NEW, TRAIN, about

MAY = "2026-05-31"


def drawn(model, data, date=MAY, **options):
    return make_worklist(model, data, date=date, **options).to_check.index.tolist()


def test_every_set_of_rows_is_as_likely():
    days = map(datetime.date.fromordinal, range(740_000, 740_600))
    times = Counter(tuple(np.flatnonzero(drawn_rows(5, 2, day))) for day in days)
    assert set(times) == set(combinations(range(5), 2))
    assert chisquare(list(times.values())).pvalue > 0.01


def test_the_sample_depends_on_the_number_of_rows_and_the_date_alone():
    usual = drawn(MODEL, NEW)
    assert len(usual) == 30
    assert drawn(NCCLearner(s=9)(TRAIN), NEW, risk_of="0") == usual
    assert drawn(MODEL, changed(NEW, Y=1 - NEW.Y)) == usual
    assert drawn(MODEL, NEW, "2026-05-30") != usual
    assert drawn(MODEL, NEW[::-1]) == usual
    assert set(drawn(MODEL, NEW, check_share=0.1)) < set(usual)
    assert drawn(MODEL, NEW, check_share=1) == list(range(len(NEW)))


def test_the_sample_has_a_sheet_and_is_marked_beside_the_answers(tmp_path):
    worklist = save_worklist(MODEL, NEW, path := tmp_path / "may.xlsx", date=MAY)
    book = load_workbook(path)
    assert next(book["To check"].values) == ("Row", "Outcome", "Row code")
    marked = [
        row
        for sheet in (book["To decide"], book["Decided"])
        for row, cell in zip(rows_on(sheet), column(sheet, "Check"), strict=True)
        if cell.value == "yes"
    ]
    assert sorted(marked) == rows_on(book["To check"]) == worklist.to_check.index.tolist()
    assert {cell.value for sheet in book.worksheets[:3] for cell in column(sheet, "Outcome")} == {
        None
    }
    for fact in (worklist.identity, MAY, fingerprint(MODEL)):
        assert fact in about(book)
        assert fact in book["To check"].oddFooter.center.text
    others = {"date": "2026-05-30"}, {"date": MAY, "check_share": 0.5}
    assert len({worklist.identity, *(make_worklist(MODEL, NEW, **x).identity for x in others)}) == 3

    save_worklist(MODEL, NEW, path, check_share=0)
    book = load_workbook(path)
    assert "To check" not in book
    assert "No row is drawn" in about(book)


def test_it_says_how_long_a_doubled_error_takes_to_show():
    model = MODEL.with_rule(MissLimit({"1": 0.1}, others=1))
    needed = follow_up_needed(model).rows
    few, many = (make_worklist(model, NEW, check_share=x).checking for x in (0.05, 0.9))
    assert "misses of '1' doubled from 10% to 20%" in few
    assert f"within {-(-needed // 5)} lists like this one ({needed} outcomes). Draw a larger" in few
    assert "larger" not in many


@pytest.mark.parametrize(
    "options", [{"check_share": x} for x in (5, -0.1, "5%", True, np.nan)] + [{"date": "31/05/26"}]
)
def test_a_bad_share_or_date_is_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be a "):
        make_worklist(MODEL, NEW, **options)


def test_whole_points_show_their_total():
    base = AdditiveLearner(max_features=3, whole_points=WholePoints())
    model, X = DecisionLearner(base, MissLimit(0.2))(TRAIN), NEW.X.copy()
    X[0] = np.nan
    with collect():
        worklist, (low, high) = (x(model, changed(NEW, X=X)) for x in (make_worklist, _totals))
    totals = {**worklist.undecided["Total"], **worklist.decided["Total"]}
    assert [totals[row] for row in range(len(NEW))] == [f"{low[0]} to {high[0]}", *low[1:]]
    assert "Total" in worklist.to_table().domain
    assert make_worklist(model, NEW).to_table().domain["Total"].is_continuous


def _totals(model, data):
    return model.totals(data)
