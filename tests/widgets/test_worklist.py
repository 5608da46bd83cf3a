from openpyxl import load_workbook
from Orange.data import Table

from orangecontrib.credal import NCCLearner, make_worklist, save_worklist
from orangecontrib.credal.worklists import recording

from .driving import choose, content, messages, output, report, saved_settings, send, wait

ZOO = Table("zoo")
MODEL, NEW = NCCLearner()(ZOO[::2]), ZOO[1::2]


def cells(path):
    return [list(sheet.values) for sheet in load_workbook(path)]


def test_the_preview_the_output_and_the_file_are_the_scripts(create, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "token_hex", lambda _: "0123abcd")
    widget = create("Worklist")
    widget.show()
    send(widget, model=MODEL, data=NEW)
    choose(widget.controls.risk_of, "reptile")
    choose(widget.controls.id_column, "(row number)")
    choose(widget.controls.check_share, "10% of the rows")
    options = {"risk_of": "reptile", "id_column": "", "check_share": 0.1}
    expected = save_worklist(MODEL, NEW, tmp_path / "script.xlsx", **options)
    again = create("Worklist", **saved_settings(widget))
    send(again, model=MODEL, data=NEW)
    for own in (widget, again):
        assert content(output(own, "undecided_data")) == content(expected.to_table())
    assert (
        output(widget, "undecided_data").ids.tolist() == NEW.ids[expected.undecided.index].tolist()
    )
    view = widget.undecided_view
    assert [column.title for column in view.columns] == [*expected.undecided.columns[:-3], "Check"]
    assert list(map(view.columns[3].text, view.shown_rows)) == expected.undecided["Reason"].tolist()
    assert view.rowHeight(0) > 2 * view.fontMetrics().height()
    assert "Risk of reptile" in report(widget)
    assert "5 of 50 rows are drawn at random" in widget.summary.text()
    widget.filename = str(tmp_path / "widget.xlsx")
    widget.bt_save.click()
    wait(widget)
    assert cells(widget.filename) == cells(tmp_path / "script.xlsx")


def test_a_file_with_decisions_in_it_is_not_replaced_unasked(create, tmp_path):
    widget, path = create("Worklist"), tmp_path / "list.xlsx"
    widget.filename, widget.auto_save = str(path), True
    send(widget, model=MODEL, data=NEW[:30])
    send(widget, data=NEW)
    book = load_workbook(path)
    assert book["Values"].max_row == 1 + len(NEW)
    book["To decide"]["H2"] = "reptile"
    book.save(path)
    send(widget, data=NEW[:30])
    assert "left 'list.xlsx' alone" in messages(widget.Warning)
    widget.ask_to_replace = lambda: False
    widget.bt_save.click()
    wait(widget)
    assert load_workbook(path)["To decide"]["H2"].value == "reptile"


def test_a_choice_that_the_new_model_lacks_is_an_error_until_it_is_changed(create):
    widget, iris = create("Worklist", risk_of="reptile"), Table("iris")
    send(widget, model=(model := NCCLearner()(iris)), data=iris)
    assert "no class 'reptile'" in messages(widget.Error)
    assert (output(widget, "undecided_data"), widget.data) == (None, None)
    choose(widget.controls.risk_of, "(automatic)")
    wait(widget)
    assert widget.summary.text().startswith(f"{make_worklist(model, iris)}\n")
    assert not widget.Error.active
