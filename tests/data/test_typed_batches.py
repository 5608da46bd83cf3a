"""A batch as people type it gives the clean file's answers, or a message that names the cause."""

import csv
from datetime import date, timedelta
from functools import cache

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import LogisticRegressionLearner
from Orange.data import Table, TimeVariable

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    IncompatibleDataError,
    NCCLearner,
    Utility,
    audit,
    check_batch,
    evaluate,
    predict_set,
    what_if,
)
from orangecontrib.credal.data.names import match_names
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.typed import typed_numbers, typed_times
from orangecontrib.credal.data.words import cell_text
from tests.tables import table

from .editing import answers, relabelled, said

HEADER = "LIVER_BIG;sex;bili;day"
ROWS = ["yes;male;1.4;2020-01-05", "no;female;2.5;2020-06-01", "no;male;0.75;2020-11-30"] * 2
CLEAN = "\n".join([HEADER, *ROWS])


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("batches") / "batch.csv"

    def load(text):
        path.write_text(text, encoding="utf-8")
        return Table(str(path))

    return load


@pytest.fixture(scope="module", params=[AdditiveLearner, NCCLearner, LogisticRegressionLearner])
def model(request, load):
    """Every column matters to it."""
    lines = [f"{HEADER};c#y"]
    for big, sex, bili, day in np.random.default_rng(0).random((400, 4)):
        cells = ["no", "yes"][int(big > 0.5)], ["female", "male"][int(sex > 0.5)], f"{3 * bili:.1f}"
        day_text, y = date(2020, 1, 1) + timedelta(int(365 * day)), big + sex + bili + day > 2
        lines.append(f"{';'.join(cells)};{day_text};{'ab'[int(y)]}")
    with collect():
        options = {"keep": ["day"]} if request.param is AdditiveLearner else {}
        return request.param(**options)(load("\n".join(lines)))


@pytest.mark.parametrize("name", ["Liver Big", "liver-big", "LiverBig", "liver.big"])
def test_a_name_with_other_separators(model, load, name):
    result, notices = said(model, load(CLEAN.replace("LIVER_BIG", name)))
    assert result == answers(model, load(CLEAN))
    assert f"column '{name}' as 'LIVER_BIG'" in notices


def test_two_columns_that_fit_are_not_guessed(model, load):
    text = "\n".join([f"Liver Big;liver-big{HEADER[9:]}", *(f"no;{row}" for row in ROWS)])
    notices = said(model, load(text))[1]
    assert "Missing columns count as gaps: 'LIVER_BIG'" in notices
    assert "other columns are 'Liver Big', 'liver-big'" in notices


@pytest.mark.parametrize(
    ("own", "known", "matches"),
    [
        (["Non anginal"], ["non-anginal"], {"Non anginal": "non-anginal"}),
        (["A_B", "a-b"], ["a_b", "a b"], {"A_B": "a_b"}),
        (["A-", "-ve", "1-2", "x1.5", "t -1"], ["A", "ve", "12", "1.2", "x15", "t1"], {}),
        (["z1", "z-1"], ["z1"], {"z1": "z1"}),
    ],
)
def test_separators_that_mean_something_are_kept(own, known, matches):
    assert match_names(own, known) == matches


@pytest.mark.parametrize(("cells", "example"), [(-1, "'0,75' as 0.75"), (1, "'1,4' as 1.4")])
def test_decimal_commas(model, load, cells, example):
    result, notices = said(model, load(CLEAN.replace(".", ",", cells)))
    assert result == answers(model, load(CLEAN))
    assert f"{example} in 'bili'" in notices
    assert "type" not in notices, "setting the column's type would lose the numbers"


def test_a_decimal_comma_in_a_category():
    train = table({"dose": ["0.5", "1.5"], "y": ["a", "b"]}, [("0.5", "a"), ("1.5", "b")] * 9)
    (labels, _), notices = said(NCCLearner()(train), table({"dose": ["1,5"]}, [("1,5",)]))
    assert (labels, "'1,5' as '1.5'" in notices) == ([["b"]], True)


@pytest.mark.parametrize(
    ("cell", "typed", "message"),
    [
        ("1.4", "1,960", "Ambiguous numbers count as gaps: '1,960' in 'bili' (1 row)"),
        ("1.4", "1.4 mg", "not numbers count as gaps: '1.4 mg' in 'bili' (1 row)"),
        ("2020-01-05", "n/a", "dates or times count as gaps: 'n/a' in 'day' (1 row)"),
        ("2020-01-05", "05/01/2020", "Write them as 2024-03-31"),
        ("2020-01-05", "-9", "'-9' in 'day'"),
        ("2020-01-05", "2020-02-30", "'2020-02-30' in 'day'"),
    ],
)
def test_only_the_cell_that_cannot_be_read_is_lost(model, load, cell, typed, message):
    result, notices = said(model, load(CLEAN.replace(cell, typed, 1)))
    assert result == answers(model, load(CLEAN.replace(cell, "", 1)))
    assert message in notices


def test_a_column_of_distinct_dates_is_text_and_is_read_too(model, load):
    text = "\n".join([HEADER, *ROWS[:3]])
    data = load(text.replace("2020-01-05", "n/a").replace(".", ","))
    assert data.domain["day"].is_string
    assert said(model, data)[0] == said(model, load(text.replace("2020-01-05", "")))[0]
    with collect():
        assert what_if(model, data[1], {"sex": "male"}).before.classes


def test_a_time_is_no_date_and_a_date_no_time():
    texts = ["00:30", "1970-01-02 00:30"]
    assert typed_times(texts, TimeVariable("t", have_time=1)).cells == {texts[0]: 1800}
    assert typed_times(texts, TimeVariable("t", have_date=1)).cells == {texts[1]: 88200}


def test_a_point_among_decimal_commas_may_mark_thousands():
    assert typed_numbers(["1.960", "1,4"]) == ({"1,4": 1.4}, ["1.960"])
    assert typed_numbers(["1.960", "1,4", "2.5"]).cells["1.960"] == 1.96


@given(st.integers(-(10**10), 10**10), st.integers(0, 4), st.sampled_from(["", ".", " ", "'"]))
def test_a_number_is_read_rightly_or_called_ambiguous(digits, decimals, group):
    number = digits / 10**decimals
    english = f"{number:,.{decimals}f}"
    for text in (english, english.translate({ord(","): group, ord("."): ","})):
        cells, ambiguous = typed_numbers([text, "0,5" if text != english else "0.5"])
        assert cells.get(text) == (None if ambiguous else number)
        assert not ambiguous or (text[-4] in ",." and len(text.lstrip("-")) <= 7)


@pytest.mark.parametrize("text", ["1,2,3", "1,23,456", "1.2.3", "1,234,5", "1 2", ",", "-", "e5"])
def test_what_is_no_number(text):
    assert typed_numbers([text]) == ({}, [])


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("sex", {"F": "female", "M": "male"}),
        ("LIVER_BIG", {"N": "no", "Y": "yes"}),
        ("LIVER_BIG", {"FALSE": "no", "TRUE": "yes"}),
    ],
)
def test_other_names_for_values_and_the_cure(model, load, column, names):
    text = CLEAN
    for typed, name in names.items():
        text = text.replace(name, typed)
    notices, had = said(model, load(text))[1], "', '".join(names.values())
    assert f"Training had '{had}' in '{column}'. To map other names" in notices
    assert answers(model, relabelled(load(text), column, names)) == answers(model, load(CLEAN))


def test_numbers_for_names(model, load):
    notices = said(model, load(CLEAN.replace("yes", "1").replace("no", "0")))[1]
    assert "Training had 'no', 'yes' in 'LIVER_BIG'" in notices


@pytest.mark.filterwarnings("ignore:Columns with no headers")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"March\n{CLEAN}".replace(";", ","), "are 'March'. .* row 1, .* title above the header"),
        (f"March;;;\nWard 3;;;\n{CLEAN}", "'Feature 1'.* title above the header"),
        (f"sep=;\n{CLEAN}", "sep=.* starts with a 'sep=' line"),
        (f"sep=,\n{CLEAN}".replace(";", ","), "sep=.* starts with a 'sep=' line"),
        (CLEAN.replace(";", "|"), "not split into columns"),
        ("\n".join(ROWS), "are 'yes', 'male'.* no header"),
    ],
    ids=["title", "two titles", "sep=;", "sep=,", "bars", "no header"],
)
def test_a_misread_header(model, load, text, message):
    with pytest.raises(IncompatibleDataError, match=message) as error:
        predict_set(model, load(text))
    assert "Add them" not in str(error.value)


NAMES = ["internal:audit", "-ve", "@home", "+ve", "https://a.example", "mailto:a", "=1"]


@cache
def outputs():
    """Our tables for data whose classes, values, feature and learner have such names."""
    rows = [(name, name) for name in NAMES] * 9
    data, learner = table({"-f": NAMES, "y": NAMES}, [*rows, (None, "-ve")]), NCCLearner()
    learner.name = "@mine"
    with collect():
        model = DecisionLearner(AdditiveLearner(), Utility())(data)
        results, found = evaluate(data, [learner]), check_batch(model, data)
        sets = predict_set(model, data, reasons=True).to_table(data, name="-model")
        tables = [sets, results.to_table(), results.scores_table(), model.points().to_table()]
        tables += [found.to_table(), found.unfamiliar_table(), audit(model, data).to_table()]
    return data, tables


@pytest.mark.parametrize("index", range(7))
def test_names_stay_text_in_saved_outputs(tmp_path, index):
    data, tables = outputs()
    domain = tables[index].domain
    ours = [v for v in domain.variables + domain.metas if v not in data.domain]
    for name in ("a.xlsx", "a.csv"):
        tables[index][:, ours].save(str(tmp_path / name))
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    assert [cell.value for cell in cells if cell.hyperlink or cell.data_type == "f"] == []
    with open(tmp_path / "a.csv", encoding="utf-8", newline="") as file:
        texts = [cell for row in csv.reader(file) for cell in row]
    assert [text for text in texts if text.startswith((*NAMES, "-f", "@mine", "-model"))] == []


def test_numbers_and_bare_signs_get_no_quotes():
    names = ["-1", "+1", "-0.5", "-1e-3", "-12%", "+", "-", "a-b", "internal audit"]
    assert list(map(cell_text, names)) == names
