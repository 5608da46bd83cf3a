"""What is deleted from a worklist's cells is gone from the file, and no audit is misled."""

import json
import zipfile
import zlib
from base64 import b64decode

import numpy as np
import pytest
from openpyxl import load_workbook
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.credal import DecisionLearner, ErrorLimit, NCCLearner, audit
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.tables import with_metas
from tests.export.running import in_libreoffice
from tests.monitoring.loans import applicants, returned, with_column
from tests.tables import changed

from .filling import column, editing, follow_up, rows_on
from .test_returned import MAY, MODEL, assert_outcomes, noting, save, texts


def with_secrets(rows):
    """The postcode is a long category among the features."""
    places = np.arange(len(rows))
    postcode = DiscreteVariable("postcode", [f"ZQ_{n:02}X" for n in places])
    domain = Domain([*rows.domain.attributes, postcode], rows.domain.class_var, rows.domain.metas)
    rows = Table.from_numpy(domain, np.column_stack([rows.X, places]), rows.Y, rows.metas)
    name = StringVariable("surname")
    name.attributes["first"] = "Surname00"
    metas = [
        (name, np.array([f"Surname{n:02}" for n in places], dtype=object)),
        (DiscreteVariable("clinic", ["Usualclinic", "Rareclinic"]), 1.0 * (places == 7)),
        (ContinuousVariable("phone"), 5550123400.0 + places),
    ]
    return with_metas(rows, metas)


SECRET = with_secrets(MAY)


def decoded_record(path):
    parts = [
        cell.value.partition(":")[2] for cell in load_workbook(path)["Record"]["B"] if cell.value
    ]
    return zlib.decompress(b64decode("".join(parts))).decode()


def all_text(path):
    with zipfile.ZipFile(path) as archive:
        parts = [archive.read(name).decode(errors="replace") for name in archive.namelist()]
    return " ".join([*parts, decoded_record(path)])


def delete_rows(sheet, rows):
    for line, row in reversed(list(enumerate(rows_on(sheet), 2))):
        if row in rows:
            sheet.delete_rows(line)


def test_what_is_deleted_is_gone_from_the_file(tmp_path):
    path = save(tmp_path / "list.xlsx", SECRET)
    secrets = "M-8<", "ZQ_07X", "Rareclinic", "5550123407", "Surname"
    assert all(secret in all_text(path) for secret in secrets)
    with editing(path) as book:
        drawn = follow_up(book["To check"], SECRET)
        for sheet in book.worksheets[:4]:
            delete_rows(sheet, [7])
        book["Values"].delete_cols(column(book["Values"], "surname")[0].column)
    for file in (path, *in_libreoffice([path], tmp_path / "saved")):
        assert [secret for secret in secrets if secret in all_text(file)] == []
        rows, notices = noting(file)
        assert texts(rows, "postcode") == texts(SECRET[np.arange(50) != 7], "postcode")
        assert "surname" not in rows.domain
        assert f"left out: 1 from 'list.xlsx' ({int(7 in drawn)} drawn" in notices
    with editing(path) as book:
        del book["Values"]
    assert [secret for secret in ("ZQ_", "clinic<", "555012") if secret in all_text(path)] == []


def test_the_record_cannot_confirm_a_guess(tmp_path):
    """Other ids, metas and values leave all of it as it was, if the answers stay the same."""
    X, metas = SECRET.X.copy(), SECRET.metas[::-1].copy()
    X[:, 0], X[:, -1] = X[:, 0] + 0.001, X[::-1, -1]
    one, other, again = (
        json.loads(decoded_record(save(tmp_path / "list.xlsx", rows)))
        for rows in (SECRET, changed(SECRET, X=X, metas=metas), SECRET)
    )
    assert len({record.pop("identity") for record in (one, other, again)}) == 3
    assert one == other


def test_the_ids_may_be_deleted_from_every_sheet(tmp_path):
    with editing(path := save(tmp_path / "list.xlsx")) as book:
        drawn = follow_up(book["To check"], MAY)
        for sheet in book.worksheets[:4]:
            sheet.delete_cols(1)
    rows, notices = noting(path)
    assert_outcomes(rows, drawn)
    assert ("patient id" in rows.domain, notices, ">M-" in all_text(path)) == (False, "", False)


def test_emptied_cells_count_as_deleted(tmp_path):
    with editing(path := save(tmp_path / "list.xlsx", changed(MAY, W=np.ones(50)))) as book:
        row = follow_up(book["To check"], MAY)[0]
        for cell in (*book["Values"][row + 2][2:15], *column(book["Values"], "age")):
            cell.value = None
    rows, notices = noting(path)
    assert "left out: 1 from 'list.xlsx' (1 drawn" in notices
    assert "'age' of 'list.xlsx' has no value left" in notices
    with collect():
        assert "have lost 1 drawn row" in audit(MODEL, rows).warnings[0]
    with editing(path) as book:
        column(book["Values"], "Weight")[row - 1].value = None
    with pytest.raises(ValueError, match="'Weight' are empty"), collect():
        noting(path)


def test_copies_with_a_part_of_the_rows_each_make_the_whole(tmp_path):
    (folder := tmp_path / "back").mkdir()
    path, typed = save(tmp_path / "list.xlsx"), []
    for name, others in (("a", range(20)), ("b", range(21, 50))):
        with editing(path, folder / f"{name}.xlsx") as book:
            for sheet in book.worksheets[:4]:
                delete_rows(sheet, others)
            typed += follow_up(book["Decided"], MAY)
    rows, notices = noting(folder)
    assert_outcomes(rows, typed)
    assert "left out" not in notices
    with editing(folder / "b.xlsx") as book:
        column(book["Values"], "age")[20].value = 18
    assert "differ in values of 'age'" in noting(folder)[1]


@pytest.fixture(scope="module")
def lender():
    rng = np.random.default_rng(0)
    model = DecisionLearner(NCCLearner(), ErrorLimit(0.15))(applicants(rng, 1500))
    rows = applicants(rng, 1200)
    with collect():
        sets = model.predict_set(rows)
    return model, rows[sets.determinate][:400], sets.mask[sets.determinate][:400].argmax(axis=1)


def cut_down(lender, n_wrong, gone, n_drawn=300):
    """The first rows are the wrong ones, and the first are drawn."""
    _, rows, answers = lender
    places = np.arange(len(rows))
    rows = changed(rows, Y=1.0 * np.where(places < n_wrong, 1 - answers, answers))
    rows = returned(rows, places % 2, places < n_drawn, (places < n_drawn) | (n_drawn < 50))
    is_gone = np.isin(places, gone)
    for name, lost in (("rows", is_gone), ("drawn rows", is_gone & (places < n_drawn))):
        rows = with_column(
            rows, f"worklist {name} deleted", np.bincount(places % 2, lost)[places % 2]
        )
    return with_column(rows, "ward", places % 3)[~is_gone]


@pytest.mark.parametrize("time", [None, False])
@pytest.mark.parametrize(
    ("n_wrong", "gone", "n_drawn", "verdict"),
    [
        (90, range(0), 300, "broken"),
        (90, range(85), 300, "unknown"),
        (90, range(85), 20, "unknown"),
        (90, range(200, 202), 300, "broken"),
        (45, range(100, 280), 300, "unknown"),
        (5, range(200, 202), 300, "holds"),
        (5, range(300, 390), 300, "holds"),
    ],
)
def test_no_verdict_that_deleted_rows_could_overturn(lender, n_wrong, gone, n_drawn, verdict, time):
    with collect():
        result = audit(lender[0], cut_down(lender, n_wrong, gone, n_drawn), limit=0.15, time=time)
    assert result.verdict == verdict
    n_counted = 300 if n_drawn == 300 else 400
    n_lost, n_seen = sum(x < n_counted for x in gone), len(set(range(n_wrong)) - set(gone))
    expected = n_seen / n_counted, (n_seen + n_lost) / n_counted
    assert result.overall[["least", "most"]].iloc[0].tolist() == pytest.approx(expected, abs=0.003)
    assert ("have lost" in str(result)) == bool(n_lost)


def test_deleted_rows_may_all_be_of_one_part(lender):
    with collect():
        result = audit(lender[0], cut_down(lender, 0, range(18)), "ward", 0.15)
    assert result.overall["verdict"].tolist() == ["holds"]
    assert result.by_group["most"].tolist() == pytest.approx([18 / 112] * 3)
    assert result.verdict == "unknown"


def test_a_rule_is_not_set_on_a_sample_that_lost_many_rows(lender):
    with pytest.raises(ValueError, match="have lost 40 drawn rows"):
        lender[0].retune(cut_down(lender, 45, range(40)))
