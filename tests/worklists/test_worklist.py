"""The worklist, read back from its file."""

import csv
import pickle
from datetime import datetime

import numpy as np
import pytest
from openpyxl import load_workbook
from Orange.classification import NaiveBayesLearner, TreeLearner
from Orange.data import ContinuousVariable, StringVariable, Table, TimeVariable
from Orange.regression import MeanLearner
from scipy import sparse

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    CredalWarning,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    WholePoints,
    audit,
    export,
    load_model,
    make_worklist,
    predict_set,
    read_worklists,
    save_worklist,
)
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.tables import with_metas
from orangecontrib.credal.worklists import making, recording
from tests.tables import changed, table

HEART = Table("heart_disease")
TRAIN = HEART[np.arange(303) % 3 != 1]
NEW = HEART[1::3][(HEART[1::3].get_column("cholesterol") < 500) & ~np.isnan(HEART.X[1::3]).any(1)]
IDS = np.array([f"00{n}" for n in range(len(NEW))], dtype=object)
PATIENTS = with_metas(NEW, [(StringVariable("patient id"), IDS)])
MODEL = DecisionLearner(NCCLearner(), Costs({"1": {"0": 5}}, undecided=0.4))(TRAIN)
TITLES = ["Possible answers", "Risk of 1", "Reason", "Main factors", "What to measure"]
TITLES += ["Problems with the data", "Decision", "Check", "Outcome"]


@pytest.fixture
def saved(tmp_path):
    def save(*args, **options):
        save_worklist(*args, tmp_path / "list.xlsx", **options)
        return load_workbook(tmp_path / "list.xlsx")

    return save


def columns(sheet):
    return {title: list(cells) for title, *cells in zip(*sheet.values, strict=True)}


def about(book):
    return "\n".join(f"{title}: {text}" for title, text in book["About"].values)


def test_every_row_is_on_one_sheet_with_the_models_answer_and_the_riskiest_first(saved):
    book, sets = saved(MODEL, PATIENTS), predict_set(MODEL, PATIENTS, reasons=True)
    assert book.sheetnames == ["To decide", "Decided", "To check", "Values", "About", "Record"]
    assert list(columns(book["To decide"])) == ["patient id", *TITLES, "Row code"]
    risks, why = MODEL(PATIENTS, MODEL.Probs)[:, 1], sets.reasons
    for name, is_here in (("To decide", ~sets.determinate), ("Decided", sets.determinate)):
        found, rows = columns(book[name]), sorted(np.flatnonzero(is_here), key=lambda r: -risks[r])
        assert len(rows) > 10
        assert found["patient id"] == IDS[rows].tolist()
        assert list(found.values())[1] == sets.texts()[rows].tolist()
        assert found["Risk of 1"] == pytest.approx(risks[rows], abs=1e-12)
        assert found["Reason"] == why["sentence"][rows].tolist()
        for text, (_, own) in zip(found["Main factors"], why.loc[rows].iterrows(), strict=True):
            assert (f"For '{own.best_guess}': {own.factors_for}" in text) == bool(own.factors_for)
            assert text.endswith(own.factors_against)
    assert set(columns(book["To decide"])["Decision"]) == {None}
    values = columns(book["Values"])
    assert (values["patient id"], values["age"]) == (IDS.tolist(), NEW.get_column("age").tolist())
    assert values["gender"] == [str(row["gender"]) for row in NEW]
    assert f"Promise: {MODEL.assessment}" in about(book)
    assert "Warning" not in about(book)


def test_it_needs_no_editing(saved):
    book = saved(MODEL, PATIENTS)
    for sheet in (book["To decide"], book["Decided"]):
        assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)
        assert (sheet.print_title_rows, sheet.page_setup.orientation) == ("$1:$1", "landscape")
        assert sheet.sheet_properties.pageSetUpPr.fitToPage
        assert (sheet.page_setup.fitToWidth or 1, sheet.page_setup.fitToHeight) == (1, 0)
        assert sheet["C2"].number_format.endswith("0.0%")
        room = sheet.column_dimensions["D"].width
        for cell in sheet["D"]:
            assert cell.alignment.wrap_text
            assert sheet.row_dimensions[cell.row].height >= 14 * len(cell.value) / room
    for sheet, letters in (("To decide", "HJ"), ("Decided", "H"), ("To check", "B")):
        lists = book[sheet].data_validations.dataValidation
        assert [str(x.sqref) for x in lists] == [f"{c}2:{c}{book[sheet].max_row}" for c in letters]
        for choices in lists:
            ((name, cells),) = book.defined_names[choices.formula1].destinations
            assert [cell.value for (cell,) in book[name][cells.replace("$", "")]] == ["0", "1"]


def test_the_class_of_the_risk_is_chosen_or_the_one_most_guarded_or_the_rarest():
    found = make_worklist(MODEL, NEW, risk_of="0").undecided
    assert found["Risk of 0"].tolist() == sorted(MODEL(NEW, 1)[found.index, 0], reverse=True)
    for rule in (Costs({"0": {"1": 3}}), MissLimit({"0": 0.1}, others=0.3)):
        assert make_worklist(MODEL.with_rule(rule), NEW).risk_of == "0"
    ill = NEW[NEW.Y == 1][:10]  # the batch's own rarest class is the other
    for model in (NCCLearner()(TRAIN), NaiveBayesLearner()(TRAIN)):
        assert make_worklist(model, ill).risk_of == "1"


def test_rows_are_named_by_an_id_and_by_their_number_if_that_repeats():
    def keys(data, **options):
        return list(make_worklist(MODEL, data, **options).undecided)[: -len(TITLES)]

    twice = with_metas(NEW, [(ContinuousVariable("Patient"), np.arange(len(NEW)) // 2)])
    assert (keys(NEW), keys(twice), keys(PATIENTS, id_column="")) == (
        ["Row"],
        ["Patient", "Row"],
        ["Row"],
    )
    clash = with_metas(NEW, [(StringVariable("Reason"), IDS)])
    assert keys(clash) == ["Reason (1)"]
    found = make_worklist(MODEL, NEW).undecided
    assert found["Row"].tolist() == (found.index + 1).tolist()


@pytest.mark.parametrize("learner", [MODEL, TreeLearner()], ids=["rule", "ordinary"])
def test_problems_are_beside_their_row_and_warnings_are_kept(saved, learner):
    model, X = learner if learner is MODEL else learner(TRAIN), NEW.X.copy()
    X[4, HEART.domain.index("max HR")] = 1450
    with pytest.warns(CredalWarning, match="unlike the training data"):
        book = saved(model, changed(NEW, X=X))
    found = columns(book["To decide" if model is MODEL else "Decided"])
    line = found["Row"].index(5)
    assert found["Problems with the data"][line].startswith("max HR is 1450; training had ")
    assert "1450" not in found["Reason"][line]
    assert "max HR is 1450" in about(book).partition("Warning: ")[2]
    assert "warning" in book["To decide"].oddHeader.right.text
    assert not hasattr(model, "training_profile") or model is MODEL


def test_a_shift_withdraws_the_promise(saved):
    with pytest.warns(CredalWarning):
        book = saved(MODEL, changed(NEW, X=NEW.X * np.where(np.arange(13) == 7, 60, 1)))
    assert "Promise: It does not apply to these rows, as 'max HR' shifted" in about(book)
    assert "Shifted: 'max HR'" in about(book).partition("Warning: ")[2]


def test_a_loaded_ordinary_model_decides_every_row(saved):
    model = pickle.loads(pickle.dumps(NaiveBayesLearner()(TRAIN)))
    book = saved(model, changed(NEW, X=sparse.csr_matrix(NEW.X)), risk_of="1")
    found = columns(book["Decided"])
    assert book["To decide"].max_row == 1
    assert found["Answer"] == [str(int(model(NEW)[row - 1])) for row in found["Row"]]
    assert all(found["Main factors"])
    assert "Promise: None." in about(book)
    assert "cannot be checked" in about(book)


def test_users_text_stays_text(saved):
    names = ["internal:audit", "-ve", "@home", "=1+1", "{=1}", "+44", "http://a.example"]
    columns_ = {"=f": names, "y": names}
    model = NCCLearner()(table(columns_, [(name, name) for name in names] * 9))
    rows = table({"=f": names}, [(name,) for name in (*names, None)], target=None)
    rows = with_metas(rows, [(StringVariable("@id"), np.array([*names, "1"], dtype=object))])
    with pytest.warns(CredalWarning, match="unlike the training data"):
        book = saved(model, rows)
    cells = [cell for sheet in book for line in sheet for cell in line]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None), ("n", None)}
    found = columns(book["Decided"])
    assert sorted(found["@id"]) == sorted(names)
    assert found["Answer"] == found["@id"]
    assert columns(book["Values"])["=f"] == [*names, "(no values)"]
    assert columns(book["To decide"])["Possible answers"] == [" or ".join(names)]


def test_the_table_holds_no_formula_when_orange_saves_it(tmp_path):
    names = ["=1+1", "-ve"]
    model = NCCLearner()(table({"f": ["a"], "y": names}, [("a", name) for name in names] * 9))
    rows = make_worklist(model, table({"f": ["a"]}, [("a",)], target=None)).to_table()
    for name in ("rows.csv", "rows.xlsx"):
        rows.save(str(tmp_path / name))
    *_, line = csv.reader((tmp_path / "rows.csv").read_text(encoding="utf-8").splitlines())
    assert '"=1+1 or -ve"' in line
    assert not any(cell.startswith(tuple("=+-@")) for cell in line)
    sheet = load_workbook(tmp_path / "rows.xlsx").active
    assert "f" not in {cell.data_type for line in sheet for cell in line}


def with_ids(tmp_path, title, ids):
    (path := tmp_path / "ids.csv").write_text(f"{title},x\n" + "".join(f"{x},1\n" for x in ids))
    read = Table(str(path))
    return with_metas(NEW[: len(ids)], [(read.domain["id"], read.get_column("id"))])


@pytest.mark.parametrize(
    ("title", "first"),
    [("id", 123456789012345), ("id", 2**53 - 9), ("S#id", 1234567890123456789), ("S#id", 2**53)],
)
def test_a_long_id_keeps_every_digit(saved, tmp_path, title, first):
    ids = [str(first + n) for n in range(8)]
    book = saved(MODEL, with_ids(tmp_path, title, ids))
    assert columns(book["Values"])["id"] == ids
    assert sorted(columns(book["To decide"])["id"] + columns(book["Decided"])["id"]) == ids
    assert "Row" not in columns(book["Values"])


def test_an_id_of_14_digits_is_shown_in_full(saved, tmp_path):
    cell = saved(MODEL, with_ids(tmp_path, "id", [12345678901234, 7, 8]))["Values"]["A2"]
    assert (cell.value, cell.number_format) == (12345678901234, "0")


@pytest.mark.parametrize(
    ("title", "spelled"),
    [("id", str), ("S#id", lambda x: int(float(x))), ("S#id", lambda x: f"{x:.5E}")],
    ids=["read as numbers", "made text in File", "saved by a spreadsheet"],
)
def test_ids_that_have_lost_digits_get_a_warning_and_the_rows_number(
    saved, tmp_path, title, spelled
):
    ids = [spelled(1234567890123456789 + n * 10**15) for n in range(8)]
    with pytest.warns(CredalWarning, match="'id' lost their last digits.*'S#id'"):
        book = saved(MODEL, with_ids(tmp_path, title, ids))
    assert list(columns(book["To decide"]))[:2] == ["id", "Row"]
    assert columns(book["Values"])["Row"] == list(range(1, 9))
    assert "lost their last digits" in about(book)


def test_numbers_and_dates_are_real(saved):
    extras = {
        StringVariable("case no"): ["12", "7", "100"],
        StringVariable("zip"): ["01234", "20000", ""],
        TimeVariable("seen", have_date=1, have_time=1): [1_700_000_000, np.nan, -4e9],
        ContinuousVariable("Row"): [0.1, np.inf, 1e300],
    }
    data = with_metas(NEW[:3], [(v, np.array(x, dtype=object)) for v, x in extras.items()])
    values = list(zip(*saved(MODEL, data, id_column="")["Values"].values, strict=True))
    assert values[:5] == [
        ("Row (1)", 1, 2, 3),
        ("case no", 12, 7, 100),
        ("zip", "01234", "20000", None),
        ("seen", datetime(2023, 11, 14, 22, 13, 20), None, "1843-03-31 16:53:20"),
        ("Row", 0.1, "inf", 1e300),
    ]


def test_columns_that_do_not_fit_are_left_out_with_a_warning(saved, monkeypatch, tmp_path):
    monkeypatch.setattr(recording, "_MOST_VALUES", 4 * len(NEW))
    short = AdditiveLearner(max_features=3)(TRAIN)
    with pytest.warns(CredalWarning, match="leaves out 10 columns that the model does not use"):
        assert saved(short, NEW)["Values"].max_column == 1 + 4 + 1
    with collect():
        np.testing.assert_allclose(short(read_worklists(tmp_path), 1), short(NEW, 1))
    with pytest.warns(CredalWarning, match="cannot be read back. Split the data"):
        saved(MODEL, NEW)
    with pytest.raises(ValueError, match="no room for all the columns that the model uses"):
        read_worklists(tmp_path)


def test_the_risk_is_of_the_class_on_the_models_card(tmp_path):
    model = DecisionLearner(AdditiveLearner(max_features=2), MissLimit(0.2))(TRAIN)
    export(model, path := tmp_path / "model.json", risk_of="0")
    loaded = load_model(path)
    assert [make_worklist(x, NEW).risk_of for x in (model, loaded, loaded.base)] == ["1", "0", "0"]
    assert make_worklist(loaded, NEW, risk_of="1").risk_of == "1"
    assert audit(loaded, NEW).figures().risk_of == "0"


def test_a_lenders_scale_sets_the_risk_everywhere():
    """Its points count toward the rarer class here, which would otherwise be the risk."""
    model = AdditiveLearner(max_features=2, whole_points=WholePoints(at=(600, 50), toward="1"))(
        TRAIN
    )
    assert (make_worklist(model, NEW).risk_of, audit(model, NEW).figures().risk_of) == ("0", "0")


def test_bad_input_is_refused_and_the_old_file_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(making, "MOST_ROWS", 200)
    (path := tmp_path / "list.xlsx").write_text("old")
    for model, data, options, message in (
        (MODEL, NEW, {"risk_of": "ill"}, "no class 'ill'.*'0', '1'"),
        (MODEL, NEW, {"id_column": "who"}, "no column 'who'"),
        (MODEL, NEW[:0], {}, "no rows"),
        (MODEL, HEART, {}, "holds 199 rows"),
        (MODEL, Table("iris"), {}, "no column in common"),
        (MeanLearner()(Table("housing")), NEW, {}, "Use a classifier"),
    ):
        with pytest.raises(ValueError, match=message):
            save_worklist(model, data, path, overwrite=True, **options)
    with pytest.raises(ValueError, match=r"must end in \.xlsx"):
        save_worklist(MODEL, NEW, tmp_path / "list.csv")
    with pytest.raises(ZeroDivisionError):
        save_worklist(MODEL, NEW, path, overwrite=True, callback=lambda share: 1 / (share < 0.8))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    save_worklist(MODEL, NEW, path, overwrite=True, callback=(shares := []).append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
