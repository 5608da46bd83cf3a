"""Worklists as people leave them: each gives the right table, or a message that names the cause."""

import datetime
import shutil
import zipfile
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pytest
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)
from Orange.preprocess import Normalize
from scipy import sparse

from orangecontrib.credal import (
    CredalWarning,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    audit,
    fingerprint,
    mark_non_mar,
    non_mar_marks,
    read_worklists,
    save_worklist,
)
from orangecontrib.credal.data.cases import automatic_group
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.tables import copied, with_metas
from orangecontrib.credal.worklists import opening, record
from tests.export.running import in_libreoffice
from tests.shared import ROOT
from tests.tables import changed, table

from .filling import column, editing, follow_up, rows_on, sort_rows

HEART = Table("heart_disease")
DIAGNOSIS = DiscreteVariable("diagnosis", ["healthy", "ill"])
NAMED = Table.from_numpy(Domain(HEART.domain.attributes, DIAGNOSIS), HEART.X, HEART.Y)
TRAIN = NAMED[np.arange(303) % 3 != 1]
MODEL = DecisionLearner(NCCLearner(), MissLimit(0.1))(TRAIN)


def patients(rows, prefix):
    ids = np.array([f"{prefix}-{n + 1}" for n in range(len(rows))], dtype=object)
    return with_metas(rows, [(StringVariable("patient id"), ids)])


MAY, JUNE = patients(NAMED[1::3][:50], "M"), patients(NAMED[1::3][50:], "J")


def save(path, rows=MAY, model=MODEL, **options):
    """New rows have no class yet."""
    unknown = copied(rows, rows.domain, Y=rows.Y * np.nan)
    with collect():
        save_worklist(model, unknown, path, **{"date": "2026-05-31", "check_share": 0.2} | options)
    return path


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    save(folder / "june.xlsx", JUNE, date="2026-06-30")
    with editing(save(folder / "blank.xlsx"), folder / "may.xlsx") as book:
        drawn = follow_up(book["To check"], MAY)
    return folder, drawn


@pytest.fixture
def drawn(originals):
    return originals[1]


@pytest.fixture
def may(originals, tmp_path):
    """Its sample is filled in."""
    return shutil.copyfile(originals[0] / "may.xlsx", tmp_path / "may.xlsx")


@pytest.fixture
def blank(originals, tmp_path):
    return shutil.copyfile(originals[0] / "blank.xlsx", tmp_path / "blank.xlsx")


def noting(paths, **options):
    with collect() as notices:
        return read_worklists(paths, **options), "\n".join(notices)


def assert_outcomes(returned, rows, data=MAY):
    np.testing.assert_array_equal(returned.X, data.X)
    expected = np.where(np.isin(np.arange(len(data)), rows), data.Y, np.nan)
    np.testing.assert_array_equal(returned.Y, expected)


def texts(data, name):
    return [str(row[name]) for row in data]


def test_a_folder_gives_one_table_that_an_audit_takes(originals, may, drawn, tmp_path):
    with editing(originals[0] / "june.xlsx", tmp_path / "june.xlsx") as book:
        sample, undecided = follow_up(book["To check"], JUNE), follow_up(book["To decide"], JUNE)
        column(book["To decide"], "Decision")[0].value = "=refer"
        column(book["To decide"], "Decision")[0].data_type = "s"
    for name in ("~$may.xlsx", ".~lock.may.xlsx#", "._may.xlsx", "notes.txt", "data.csv"):
        (tmp_path / name).write_text("x")
    returned = read_worklists(tmp_path, callback=(shares := []).append)
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert_outcomes(returned[:50], drawn)
    assert_outcomes(returned[50:], sample + undecided, JUNE)
    assert returned.domain.class_var.values == DIAGNOSIS.values
    assert texts(returned, "patient id") == texts(MAY, "patient id") + texts(JUNE, "patient id")
    assert texts(returned, "worklist date") == ["2026-05-31"] * 50 + ["2026-06-30"] * 51
    assert set(texts(returned, "worklist model")) == {fingerprint(MODEL)}
    assert str(returned[50 + undecided[0]]["worklist decision"]) == '"=refer"'
    in_sample = np.flatnonzero(returned.get_column("drawn for checking"))
    assert in_sample.tolist() == drawn + [50 + row for row in sample]
    with collect():
        assert texts(returned, "worklist answer") == MODEL.predict_set(returned).texts().tolist()
        by_hand = audit(MODEL, NAMED[1::3][in_sample]).by_class
        assert audit(MODEL, returned).by_class["missed"].tolist() == by_hand["missed"].tolist()
    assert audit_text(returned).count(f"the {len(in_sample)} rows drawn for checking") == 1
    assert read_worklists(sorted(tmp_path.glob("*.xlsx"))).Y.tobytes() == returned.Y.tobytes()


def audit_text(returned):
    with collect():
        return str(audit(MODEL, returned))


def awkward_rows():
    zone = TimeVariable("seen", have_date=1, have_time=1)
    zone.timezone = datetime.timezone(datetime.timedelta(hours=2))
    berlin = TimeVariable("clocks go back", have_date=1, have_time=1)
    berlin.timezone = ZoneInfo("Europe/Berlin")
    extras = {
        ContinuousVariable("ratio"): [0.1 + 0.2, 1 / 3, np.inf, -1e-300, np.nan, 2.0**53 + 2],
        zone: [1_700_000_000.25, np.nan, -4e9, 0, 86400, 1e9],
        TimeVariable("day", have_date=1): [0, 86400, np.nan, 1e9, -86400, 0],
        TimeVariable("hour", have_time=1): [0, 59.9, 3600, np.nan, 86399, 1],
        DiscreteVariable("code", ["1.10", "1.1", "007", "unused"]): [0, 1, 2, np.nan, 0, 1],
        StringVariable("Outcome"): ["=1+1", " a\x01\nb ", "", "診断", "_x0041_", "TRUE"],
        berlin: [1_698_539_400, 1_698_535_800, 0, -1e12, np.inf, np.nan],
        ContinuousVariable("card"): [2.0**53 - 1, 123456789012345, 7, np.nan, 0, -1],
        DiscreteVariable("ward", ["10", "9", "0.5"]): [0, 1, 2, np.nan, 0, 1],
        StringVariable("Row"): ["1", "2", "3", "4", "5", "7"],
    }
    rows = with_metas(NAMED[:6], [(v, np.array(x, dtype=object)) for v, x in extras.items()])
    X = rows.X.copy()
    X[:, 9] += 1e-9 * np.arange(6)
    X[4] = np.nan
    return mark_non_mar(changed(rows, X=X, W=np.arange(1.0, 7)), ["thal"])


def test_values_and_types_come_back_also_from_libreoffice(may, drawn, tmp_path):
    rows = awkward_rows()
    with editing(path := save(tmp_path / "odd.xlsx", rows, id_column="", check_share=1)) as book:
        follow_up(book["To check"], rows)
    odd_again, may_again = in_libreoffice([path, may], tmp_path / "saved")
    assert_outcomes(read_worklists(may_again), drawn)
    for returned in map(read_worklists, (path, odd_again)):
        np.testing.assert_allclose(returned.X, rows.X, rtol=1e-14)
        assert (returned.Y.tolist(), returned.W.tolist()) == (rows.Y.tolist(), rows.W.tolist())
        assert non_mar_marks(returned) == non_mar_marks(rows)
        for variable in rows.domain.attributes + rows.domain.metas:
            twin = returned.domain[variable.name]
            assert type(twin) is type(variable)
            if variable.is_continuous:
                tolerance = 0 if twin.name == "card" else 1e-14
                np.testing.assert_allclose(
                    *(x.get_column(twin.name) for x in (returned, rows)), tolerance
                )
            if twin.name not in ("ratio", "clocks go back"):
                assert texts(returned, twin.name) == texts(rows, variable)
        assert returned.domain["ward"].values == ("0.5", "9", "10")


def test_sparse_rows_stay_sparse(tmp_path):
    rows = changed(MAY, X=sparse.csr_matrix(MAY.X))
    returned, _ = noting(save(tmp_path / "list.xlsx", rows))
    np.testing.assert_array_equal(returned.X.toarray(), MAY.X)


def test_classes_that_the_data_had_are_no_outcomes(tmp_path):
    with collect():
        save_worklist(MODEL, MAY, tmp_path / "list.xlsx")
    returned, notices = noting(tmp_path)
    assert np.isnan(returned.Y).all()
    assert texts(returned, "diagnosis when listed") == texts(MAY, "diagnosis")
    assert "no outcome yet in 'list.xlsx'" in notices


def sort_every_sheet(book):
    book["Record"].move_range("B1", rows=5, cols=1)
    for sheet in book.worksheets[:4]:
        sort_rows(sheet, key=lambda line: str(line[0])[::-1])


def filter_rows(book):
    for sheet in book.worksheets[:3]:
        sheet.row_dimensions.group(2, 9, hidden=True)


def add_columns_and_a_title(book):
    for sheet in book.worksheets[:4]:
        sheet.insert_cols(1)
        sheet["A1"], sheet["A2"] = "phoned on", "Monday"
        sheet.insert_rows(1, 2)
        sheet["A1"] = "Patient id"
        sheet.insert_rows(6)
        sheet.append([cell.value for cell in sheet[3]])
    book.create_sheet("Notes", 0)["A1"] = "ask Jo"


def rename_and_respell(book):
    for sheet in book.worksheets[:4]:
        sheet.title += " (May)"
        for cell in (*sheet[1], *sheet["A"]):
            cell.value = f" {cell.value.swapcase()}\xa0"


def delete_what_is_not_needed(book):
    del book["About"]
    book["Decided"].delete_cols(1, 5)
    book["To check"].delete_cols(3)
    for cell in column(book["To decide"], "Risk of ill"):
        cell.value = round(cell.value, 2)


@pytest.mark.parametrize(
    "change",
    [
        *(sort_every_sheet, filter_rows, add_columns_and_a_title),
        *(rename_and_respell, delete_what_is_not_needed),
    ],
)
def test_tidying_changes_nothing(may, drawn, change):
    with editing(may) as book:
        more = follow_up(book["To decide"], MAY) + follow_up(book["Decided"], MAY, most=5)
        change(book)
    assert_outcomes(read_worklists([may]), drawn + more)


def test_outcomes_in_another_case_with_blanks_or_not_known_yet(may, drawn):
    with editing(may) as book:
        more = follow_up(book["Decided"], MAY, spelled=lambda x: f"\u200b {x.upper()}\xa0\n")
        for cell, text in zip(
            column(book["To decide"], "Outcome"), ["?", " ", "#N/A", "Pending"], strict=False
        ):
            cell.value = text
    assert_outcomes(read_worklists(may), drawn + more)


@pytest.mark.parametrize(
    ("classes", "cells"),
    [
        (["0", "1"], [0, 1.0]),
        (["0", "1"], [False, True]),
        (["1.0", "02"], [1, 2]),
        (["none", "-"], ["None", "-"]),
        (["a", "A"], ["a", "A"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1.1", "1.10"], ["1.1", 1.1]),
    ],
)
def test_outcomes_as_numbers_and_classes_that_are_hard_to_tell_apart(tmp_path, classes, cells):
    rows = table({"f": ["x", "y"], "y": classes}, list(zip("xy", classes, strict=True)) * 4)
    with collect():
        path = save(tmp_path / "list.xlsx", rows[:2], NCCLearner()(rows), check_share=1)
    with editing(path) as book:
        book["To check"]["B2"], book["To check"]["B3"] = cells
    if cells == ["1.1", 1.1]:
        with pytest.raises(ValueError, match=r"'1\.1' in To check!B3"):
            read_worklists(path)
    else:
        assert texts(read_worklists(path), "y") == classes


def test_an_outcome_of_no_class_is_refused_unless_it_is_called_new(may, drawn):
    with editing(may) as book:
        book["To check"]["B3"], book["To check"]["B4"] = "none", 1
    message = "'may.xlsx'.*'none' in To check!B3, '1' in To check!B4. Type one of 'healthy', 'ill'"
    with pytest.raises(ValueError, match=message):
        read_worklists(may)
    with editing(may) as book:
        book["To check"]["B3"], book["To check"]["B4"] = "new: Gout", "New:gout"
    assert texts(read_worklists(may)[drawn[1:3]], "diagnosis") == ["gout"] * 2
    both, notices = noting(may, training=TRAIN)
    assert both.domain.class_var.values == ("healthy", "ill", "gout")
    assert "lacks the class 'gout'" in notices


def test_outcomes_on_the_sheet_of_values_count_and_so_do_corrections(may, drawn):
    with editing(may) as book:
        sheet = book["Values"]
        follow_up(sheet, MAY, "diagnosis", most=3)
        sheet["R1"], sheet["R5"] = "outcome", MAY[3].get_class().value
        column(sheet, "age")[7].value = 18
        column(sheet, "ST by exercise")[7].value = "1,5"
        column(sheet, "max HR")[7].value = "n/a"
        column(sheet, "gender")[7].value = "FEMALE "
    X = MAY.X.copy()
    X[7, [0, 9, 7, 1]] = 18, 1.5, np.nan, 0
    assert_outcomes(read_worklists(may), [*drawn, 0, 1, 2, 3], changed(MAY, X=X))
    with editing(may) as book:
        column(book["Values"], "gender")[7].value = "male."
    assert "does not know 'male.', which was typed under 'gender'" in noting(may)[1]


def test_a_point_in_a_column_of_whole_numbers_is_not_guessed_to_mark_decimals(may):
    with editing(may) as book:
        column(book["Values"], "ST by exercise")[7].value = "1.250"
    assert read_worklists(may).X[7, 9] == 1.25
    with editing(may) as book:
        column(book["Values"], "cholesterol")[7].value = "1.250"
    with pytest.raises(ValueError, match=r"'cholesterol' cannot be read: '1\.250' in Values!"):
        read_worklists(may)


def test_a_decision_is_no_outcome(blank):
    with editing(blank) as book:
        rows = follow_up(book["To decide"], MAY, "Decision")
    returned, notices = noting(blank)
    assert_outcomes(returned, [])
    assert texts(returned[rows], "worklist decision") == texts(MAY[rows], "diagnosis")
    assert "decisions but no outcomes in 'blank.xlsx'" in notices


def test_deleted_rows_stay_in_the_table_and_in_the_sample(may, drawn):
    with editing(may) as book:
        gone = rows_on(book["Decided"])
        book["Decided"].delete_rows(2, 50)
        for line, row in reversed(list(enumerate(drawn, 2))):
            if row in gone:
                book["To check"].delete_rows(line)
    returned, notices = noting(may)
    assert_outcomes(returned, [row for row in drawn if row not in gone])
    assert np.flatnonzero(returned.get_column("drawn for checking")).tolist() == drawn
    assert f"were deleted: {len(gone)} from 'may.xlsx'" in notices
    assert f"no outcome: {len(set(gone) & set(drawn))} of 10 in 'may.xlsx'" in notices


def test_added_rows_and_sheets_are_named(may, drawn):
    with editing(may) as book:
        book["To check"].append(["X-1", "ill"])
        book["To check"].append(["M-2", "ill", "W-XXXX-02"])
        (sheet := book.create_sheet("Lookup")).append(["patient id", "Outcome"])
        sheet.append(["M-1", "dead"])
    returned, notices = noting(may)
    assert_outcomes(returned, drawn)
    assert "not on that list: To check!B12, To check!B13" in notices
    assert "'Lookup' was added to 'may.xlsx', and is not read" in notices


def test_the_same_list_twice_counts_once(may, blank, drawn, tmp_path):
    assert_outcomes(read_worklists([may, may, tmp_path / "." / "may.xlsx"]), drawn)
    with editing(blank) as book:
        more = follow_up(book["Decided"], MAY)
    shutil.copyfile(may, tmp_path / "may (1).xlsx")
    returned, notices = noting(tmp_path)
    assert_outcomes(returned, drawn + more)
    assert "are copies of one list" in notices
    with editing(blank) as book:
        follow_up(book["To check"], changed(MAY, Y=1 - MAY.Y), most=1)
        follow_up(book["Decided"], MAY, spelled=lambda _: None)
    with pytest.raises(ValueError, match=r"two outcomes: .*B2 of 'may.*B2 of 'blank.xlsx'"):
        read_worklists(tmp_path)


def test_the_same_rows_listed_again_count_once(may, drawn, tmp_path):
    save(tmp_path / "again.xlsx", model=NCCLearner()(TRAIN), date="2026-06-01")
    returned, notices = noting(tmp_path)
    assert_outcomes(returned, drawn)
    assert np.flatnonzero(returned.get_column("drawn for checking")).tolist() == drawn
    assert "different lists of the very same rows" in notices


def test_lists_from_another_model(may, tmp_path):
    save(tmp_path / "june.xlsx", JUNE, other := NCCLearner()(TRAIN), date="2026-06-30")
    returned, notices = noting(tmp_path)
    assert texts(returned, "worklist model")[49:51] == [fingerprint(MODEL), fingerprint(other)]
    assert f"2 models: {fingerprint(MODEL)} made 'may.xlsx'" in notices
    save(tmp_path / "iris.xlsx", iris := Table("iris")[::15], NCCLearner()(iris))
    with pytest.raises(ValueError, match=r"different outcomes.*'iris.xlsx' is about 'iris'"):
        read_worklists(tmp_path)


def test_columns_that_change_from_list_to_list(tmp_path):
    model = NCCLearner()(table({"f": ["a", "b"], "y": ["n", "y"]}, [("a", "n"), ("b", "y")] * 4))
    number, category = ContinuousVariable, DiscreteVariable
    months = [
        ([category("f", "ab"), number("lab"), number("kids"), number("old")], number("ref")),
        (
            [category("F", "ca"), category("lab", [">9", "1"]), category("kids", "25")],
            StringVariable("ref"),
        ),
    ]
    for n, (features, ref) in enumerate(months):
        X, refs = np.tile([[0.0], [1]], len(features)), [[[7], [8]], [["A1"], ["9"]]][n]
        rows = Table.from_numpy(Domain(features, None, [ref]), X, metas=np.array(refs, object))
        save(tmp_path / f"{n}.xlsx", rows, model, date=f"2026-0{n + 1}-01")
    returned, notices = noting(tmp_path)
    assert [texts(returned, name) for name in ("f", "lab", "ref")] == [
        ["a", "b", "c", "a"],
        ["0", "1", ">9", "1"],
        ["7", "8", "A1", "9"],
    ]
    np.testing.assert_array_equal(returned.X[:, 2:].T, [[0, 1, 2, 5], [0, 1, np.nan, np.nan]])
    assert "columns 'old', so there are blanks in the rows of '1.xlsx'" in notices


def test_lists_of_one_day_are_told_apart_by_an_audit(may, drawn, tmp_path):
    save(tmp_path / "ward.xlsx", JUNE, check_share=1)
    assert f"the {len(drawn)} rows drawn for checking" in audit_text(noting(tmp_path)[0])


def test_many_lists_are_not_taken_for_groups(may):
    lists = read_worklists(may).domain["worklist"]
    many = DiscreteVariable("worklist", [f"W-{n}" for n in range(20)])
    rows = Table.from_numpy(Domain([ContinuousVariable("x")]), np.arange(400)[:, None] / 7)
    assert automatic_group(with_metas(rows, [(many, np.arange(400) // 20)])) == "worklist"
    many.attributes.update(lists.attributes)
    assert automatic_group(with_metas(rows, [(many, np.arange(400) // 20)])) is None


def test_columns_whose_recipes_matter_get_a_warning_both_ways(tmp_path):
    scaled = Normalize()(NAMED)
    with pytest.warns(CredalWarning, match="as it was before preprocessing"):
        save_worklist(NCCLearner()(scaled), scaled[:30], tmp_path / "list.xlsx")
    assert "In 'list.xlsx': Some columns were computed" in noting(tmp_path)[1]


def sort_the_ids_alone(book):
    follow_up(book["Decided"], MAY)
    sort_rows(book["Decided"], key=str, columns=slice(1))


def contradict(book):
    follow_up(book["Decided"], changed(MAY, Y=1 - MAY.Y))


def change_the_record(book):
    book["Record"]["B1"] = book["Record"]["B1"].value[:-20]


def make_old(book):
    del book["Record"], book["To check"], book.defined_names["credal_classes"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            sort_the_ids_alone,
            r"Decided!A\d+ is not what the sheet Values has.*Only some columns were sorted",
        ),
        (contradict, "two outcomes: .* in Decided!H.* in To check!B"),
        (
            lambda book: (
                book["To check"].move_range("B1:B11", cols=-1) or book["To check"].delete_cols(3)
            ),
            "To check has no column 'Row code'",
        ),
        (lambda book: sort_rows(book["Values"], str, slice(5)), "Only some columns were sorted"),
        (lambda book: book.remove(book["Values"]), "lacks the sheet Values.*copy it back"),
        (lambda book: book["Values"].delete_cols(3), "Values lacks 'age'.*copy it back"),
        (lambda book: book["Values"].delete_cols(16), "Values lacks 'Row code'"),
        (lambda book: book["Values"].delete_rows(2, 50), "no row left on its sheet Values"),
        (lambda book: book["Values"].cell(3, 3, "old"), "'old' in Values!C3. Type a number"),
        (lambda book: book["Values"].cell(3, 16, book["Values"]["P2"].value), "same Row code"),
        (lambda book: book["To check"].delete_cols(2), "To check has no column Outcome"),
        (lambda book: book.remove(book["Record"]), "lacks the sheet Record"),
        (change_the_record, "sheet Record was changed"),
        (make_old, "earlier releases have neither that nor an Outcome column"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(may, change, message):
    with editing(may) as book:
        change(book)
    with pytest.raises(ValueError, match=message):
        read_worklists(may)


def test_other_files_are_skipped_in_a_folder_and_refused_by_name(may, drawn, tmp_path):
    openpyxl.Workbook().save(tmp_path / "budget.xlsx")
    for name in ("june.ods", "may.csv"):
        (tmp_path / name).write_text("x")
    returned, notices = noting(tmp_path)
    assert_outcomes(returned, drawn)
    assert notices.count("was skipped") == 3
    (tmp_path / "empty").mkdir()
    for name, message in (
        ("budget.xlsx", "not a worklist"),
        ("june.ods", "save the whole workbook in that format"),
        ("empty", "no worklist to read in 'empty'"),
    ):
        with pytest.raises(ValueError, match=message):
            read_worklists(tmp_path / name)
    with pytest.raises(FileNotFoundError, match="no file or folder"):
        read_worklists([may, tmp_path / "july.xlsx"])


def test_damaged_locked_oversized_and_later_files(may, tmp_path, monkeypatch):
    whole = may.read_bytes()
    flipped = bytearray(whole)
    flipped[zipfile.ZipFile(may).getinfo("xl/worksheets/sheet2.xml").header_offset + 300] ^= 255
    for content, message in (
        *((x, "damaged or cut short") for x in (b"", b"id,Outcome", whole[:-500], flipped)),
        (bytes.fromhex("d0cf11e0a1b11ae1"), "has a password"),
    ):
        may.write_bytes(content)
        with pytest.raises(ValueError, match=f"'may.xlsx' cannot be read.*{message}"):
            read_worklists(tmp_path)
    may.write_bytes(whole)
    monkeypatch.setattr(record, "VERSION", 0)
    with pytest.raises(ValueError, match="later release"):
        read_worklists(may)
    with zipfile.ZipFile(may, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(2**25))
    monkeypatch.setattr(opening, "load_workbook", None)
    with pytest.raises(ValueError, match="unpacks to 32 MB"):
        read_worklists(may)


def test_a_list_of_format_1():
    returned = read_worklists(ROOT / "tests" / "saved" / "worklist-1")
    assert_outcomes(returned, np.flatnonzero(returned.get_column("drawn for checking")))
    assert np.isfinite(returned.Y).sum() == 10


def test_retraining_keeps_every_class_and_value(may, drawn):
    # Another file gives the classes another order, and its rows may lack a category.
    features = [*TRAIN.domain.attributes]
    features[2] = DiscreteVariable("chest pain", features[2].values[:1])
    domain = Domain(features, DiscreteVariable("Diagnosis", ["ill", "healthy"]))
    old = TRAIN[TRAIN.X[:, 2] == 0]
    old = copied(old, domain, Y=1 - old.Y)
    both = read_worklists(may, training=old)
    assert len(both) == len(old) + len(drawn)
    for name in (*(v.name for v in features), "Diagnosis"):
        assert texts(both, name) == texts(old, name) + texts(MAY[drawn], name.replace("Dia", "dia"))
    assert len(old.domain["chest pain"].values) == 1 < len(both.domain["chest pain"].values)
    again, notices = noting(may, training=both)
    assert again.X.tobytes() == both.X.tobytes()
    assert "already had 10 rows from these lists" in notices


def test_retraining_takes_a_lab_value_with_a_sign_at_its_limit(tmp_path):
    cholesterol = MAY.get_column("cholesterol")
    typed = [">250" if x > 250 else "≤200" if x <= 200 else f"{x:g}" for x in cholesterol]
    others = [v for v in MAY.domain.attributes if v.name != "cholesterol"]
    rows = MAY.transform(Domain(others, DIAGNOSIS, MAY.domain.metas))
    rows = with_metas(rows, [(StringVariable("cholesterol"), np.array(typed, dtype=object))])
    with editing(path := save(tmp_path / "signs.xlsx", rows)) as book:
        drawn = follow_up(book["To check"], MAY)
    both, notices = noting(path, training=TRAIN)
    expected = cholesterol[drawn].clip(200, 250).tolist()
    assert {200, 250} < set(expected)
    assert both.get_column("cholesterol")[len(TRAIN) :].tolist() == expected
    assert "each counts as its limit" in notices


def test_retraining_computes_the_training_datas_columns(may, drawn):
    scaled = Normalize()(TRAIN)
    with collect():
        both = read_worklists(may, training=scaled)
    np.testing.assert_allclose(both.X[len(TRAIN) :], MAY[drawn].transform(scaled.domain).X)
    assert "lacks 'age', so the retraining" in noting(may, training=TRAIN[:, 1:])[1]


def test_retraining_warns_of_outcomes_that_were_chosen_by_the_answer(may, drawn):
    with editing(may) as book:
        undecided = follow_up(book["To decide"], MAY)
    both, notices = noting(may, training=TRAIN)
    assert both.Y.tolist() == [*TRAIN.Y, *MAY.Y[sorted({*drawn, *undecided})]]
    assert "chosen by the answer" in notices
    assert f"{len(undecided)} of the {len(undecided)} left undecided" in notices
    assert read_worklists(may, training=TRAIN, drawn_only=True).Y.tolist() == [
        *TRAIN.Y,
        *MAY.Y[drawn],
    ]


def test_training_data_of_another_kind_is_refused(may):
    coded = copied(TRAIN, Domain(TRAIN.domain.attributes, DiscreteVariable("diagnosis", "01")))
    unrelated = table({"f": ["a"], "diagnosis": ["ill"]}, [("a", "ill")], target="diagnosis")
    for training, message in (
        (HEART, "target must be the category 'diagnosis'"),
        (coded, r"classes \('0', '1'\) are not those of the lists"),
        (unrelated, "no column in common"),
    ):
        with pytest.raises(ValueError, match=message), collect():
            read_worklists(may, training=training)
    with pytest.raises(ValueError, match="Pass that table too"):
        read_worklists(may, drawn_only=True)
