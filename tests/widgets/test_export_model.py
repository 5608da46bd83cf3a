"""Export Model writes what `export` writes, and keeps other people's files."""

import openpyxl
import pytest
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QFileDialog
from Orange.data import Table

from orangecontrib.credal import NCCLearner, export, load_model
from tests.export.cases import model_of
from tests.export.scores import TEXTS, score_of

from .driving import choose, messages, report, saved_settings, send, wait


@pytest.fixture
def widget(create, monkeypatch, tmp_path):
    """Its file dialog answers with a name that has no extension."""
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *args: (str(tmp_path / "a"), args[4])
    )
    widget = create("Export Model")
    send(widget, model=model_of("iris", "utility"))
    return widget


def save(widget, kind=None):
    if kind:
        choose(widget.controls.filter, kind)
    widget.bt_save.click()
    wait(widget)


def test_every_format(widget, tmp_path):
    box = widget.controls.filter
    widget.controls.schema.setText("risk ")
    widget.controls.table.setText("new.rows")
    widget.controls.rows.setValue(3)
    for index, extension in enumerate(["html", "xlsx", "sql", "json"]):
        save(widget, box.itemText(box.count() - 4 + index if index else 0))
        assert messages(widget.Information) == f"Saved 'a.{extension}'."
        assert widget.controls.table.isEnabled() == (extension == "sql")
        if extension != "xlsx":
            export(widget.model, own := tmp_path / f"b.{extension}", ("risk", "new.rows"))
            assert (tmp_path / f"a.{extension}").read_bytes() == own.read_bytes()
    assert 'FROM "risk"."new.rows"' in (tmp_path / "a.sql").read_text(encoding="utf-8")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["Working"].max_row == 1 + 3
    assert all(text in report(widget) for text in ("a.json", "cross-validation"))


def test_autosave_replaces_only_its_own_file(widget, tmp_path):
    save(widget)
    widget.controls.auto_save.click()
    send(widget, model=model_of("iris", "miss"))
    card = tmp_path / "a.html"
    assert "miss limit" in card.read_text(encoding="utf-8")
    card.write_text("signed")
    send(widget, model=model_of("iris", "costs"))
    assert "left 'a.html' alone" in messages(widget.Warning)
    widget.ask_to_replace = lambda: False
    save(widget)
    assert card.read_text() == "signed"
    widget.ask_to_replace = lambda: True
    save(widget)
    assert "+ costs" in card.read_text(encoding="utf-8")


def test_a_refusal_saves_nothing(widget, tmp_path):
    widget.controls.table.setText("")
    save(widget, "SQL query (.sql)")
    assert "needs the name of the table" in messages(widget.Error)
    send(widget, model=NCCLearner()(Table("iris")))
    assert messages(widget.Error).startswith("'NCC' cannot be exported")
    save(widget, "Card to print (.html)")
    assert (list(tmp_path.iterdir()), widget.summary.text()) == ([], "")


def test_the_database_is_chosen_and_kept(widget, create, tmp_path):
    box = widget.controls.dialect
    assert (box.currentText(), box.isEnabled()) == ("PostgreSQL, SQLite or DuckDB", False)
    box.activated.emit(box.findText("MySQL or MariaDB"))
    save(widget, "SQL query (.sql)")
    export(widget.model, tmp_path / "b.sql", dialect="mysql")
    assert (tmp_path / "a.sql").read_bytes() == (tmp_path / "b.sql").read_bytes()
    again = create("Export Model", **saved_settings(widget)).controls.dialect
    assert (again.currentText(), again.isEnabled()) == ("MySQL or MariaDB", True)


def test_settings_are_kept(widget, create):
    widget.controls.table.setText("applicants")
    save(widget, "SQL query (.sql)")
    again = create("Export Model", **saved_settings(widget))
    assert (again.controls.table.text(), again.bt_save.text()) == ("applicants", "Save as a.sql")
    assert again.controls.table.isEnabled()


def type_in_cell(widget, row, column, text):
    """The editor stays open, as it does on macOS when a button is pressed."""
    view = widget.texts.features
    view.setCurrentIndex(index := view.model().index(row, column))
    view.edit(index)
    view.indexWidget(index).selectAll()
    QTest.keyClicks(view.indexWidget(index), text)


def test_typed_texts_reach_the_file_and_the_workflow(widget, create, tmp_path):
    send(widget, model=score_of("lender"))
    widget.texts.fields["title"].setText("<b>Loans</b>")
    widget.texts.fields["outcome"].setPlainText("Late")
    choose(widget.texts.risk_box, "good")
    type_in_cell(widget, 0, 2, "years")
    save(widget, "Numbers for a program (.json)")
    typed = {
        "title": "<b>Loans</b>",
        "outcome": "Late",
        "risk_of": "good",
        "units": {"age": "years"},
    }
    assert load_model(tmp_path / "a.json").wording == typed
    assert "&lt;b&gt;Loans" in report(widget)
    again = create("Export Model", **saved_settings(widget))
    assert again.texts.fields["title"].text() == "<b>Loans</b>"
    assert create("Export Model").wording == {}
    # Another model has neither that column nor that class.
    send(widget, model=model_of("iris", "utility"))
    save(widget)
    assert load_model(tmp_path / "a.json").wording == {"title": "<b>Loans</b>", "outcome": "Late"}
    assert widget.wording == typed


def test_a_loaded_models_texts_are_shown_and_can_be_changed(widget, tmp_path):
    export(score_of("lender"), tmp_path / "b.json", **TEXTS)
    send(widget, model=load_model(tmp_path / "b.json"))
    assert widget.texts.fields["version"].text() == TEXTS["version"]
    assert widget.texts.features.columns[1].text(1) == "Monthly income"
    widget.texts.fields["version"].setText("3")
    save(widget, "Numbers for a program (.json)")
    assert load_model(tmp_path / "a.json").wording == TEXTS | {"version": "3"}


def test_the_calculator_does_not_replace_the_card(widget, tmp_path):
    save(widget)
    save(widget, "Calculator for a phone (.html)")
    export(widget.model, tmp_path / "b.html", page="calculator")
    assert (tmp_path / "a-calculator.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert b"<script" not in (tmp_path / "a.html").read_bytes()
    assert widget._name_and_format("c.html", widget.filter) == ("c.html", widget.filter)
