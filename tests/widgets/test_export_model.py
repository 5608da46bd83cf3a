"""Export Model writes what `export` writes, and keeps other people's files."""

import openpyxl
import pytest
from AnyQt.QtWidgets import QFileDialog
from Orange.data import Table

from orangecontrib.credal import NCCLearner, export
from tests.export.cases import model_of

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
        save(widget, box.itemText(index))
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
