"""Every format carries the user's texts, the date, the number of rows and the fingerprint."""

import json
import pickle
from datetime import date

import openpyxl
import pytest
from bs4 import BeautifulSoup

from orangecontrib.credal import AdditiveLearner, export, fingerprint, load_model
from orangecontrib.credal.data import notices
from orangecontrib.credal.export.formats import PAGES
from tests.additive.tables import loans

from .scores import TEXTS, score_of, training


def all_text(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path)["About"].iter_rows(values_only=True)
        return " ".join(text for row in rows for text in row)
    content = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        return BeautifulSoup(content, "html.parser").body.text
    return " ".join(line[3:] for line in content.splitlines() if line.startswith("-- "))


@pytest.fixture(scope="module")
def curves():
    return AdditiveLearner()(training("lender")[0])


@pytest.mark.parametrize("is_whole", [True, False])
@pytest.mark.parametrize("name", ["card.html", "calculator.html", "a.xlsx", "a.sql"])
def test_every_format_has_them(tmp_path, curves, name, is_whole):
    model, path, before = score_of("lender") if is_whole else curves, tmp_path / name, date.today()
    export(model, path, rows=1, page=path.stem if path.stem in PAGES else "card", **TEXTS)
    shown = all_text(path)
    texts = [
        x for text in TEXTS.values() for x in ([text] if isinstance(text, str) else text.values())
    ]
    for text in (*texts, "1,200 rows", fingerprint(model)):
        assert (text.replace(";", ",") if name == "a.sql" else text) in shown
    assert str(before) in shown or str(date.today()) in shown


def test_a_loaded_model_has_them_and_passes_them_on(tmp_path):
    model, path = score_of("lender"), tmp_path / "a.json"
    export(model, path, risk_of="good", **TEXTS)
    loaded, fields = load_model(path), json.loads(path.read_bytes())
    assert (model.wording, loaded.wording) == ({}, TEXTS | {"risk_of": "good"})
    assert fields["fingerprint"] == fingerprint(loaded) == fingerprint(model)
    assert (fields["training"]["rows"], date.fromisoformat(fields["exported"]).year > 2000) == (
        1200,
        1,
    )
    with notices.collect():
        retuned = pickle.loads(pickle.dumps(loaded)).retune(loans(seed=1))
    export(retuned, path, version=3, outcome="", labels={"age": "", "home": " Home\nowner"})
    expected = loaded.wording | {"version": "3"}
    expected["labels"] = {"income": "Monthly income", "home": "Home owner"}
    del expected["outcome"]
    assert load_model(path).wording == expected
    assert "90 days" not in path.read_text(encoding="utf-8")


def test_a_changed_unit_is_noticed(tmp_path, curves):
    export(curves, path := tmp_path / "a.json", units={"age": "years"})
    path.write_bytes(path.read_bytes().replace(b'"years"', b'"months"'))
    with pytest.raises(ValueError, match="was changed or damaged"):
        load_model(path)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"labels": {"Age": "x"}}, "labels names 'Age', which is not a column"),
        ({"units": ["years"]}, "units must be a mapping"),
        ({"reasons": {"age": ["old"]}}, "'age' in reasons must be a text"),
        ({"title": "x" * 2001}, "over 2,000 characters"),
        ({"risk_of": "late"}, "no class 'late'"),
        ({"labels": {"age": "income"}}, "would both be called 'income'"),
        ({"page": "poster"}, "no page 'poster'"),
        ({"page": "calculator"}, "End the name 'a.sql' in .html"),
    ],
)
def test_refusals(tmp_path, curves, arguments, reason):
    with pytest.raises(ValueError, match=reason):
        export(curves, tmp_path / "a.sql", **arguments)
    assert not list(tmp_path.iterdir())
