"""A save that was asked for is either made, or said not to be."""

import threading
from types import SimpleNamespace

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QAction, QApplication, QFileDialog, QLineEdit, QMessageBox
from openpyxl import load_workbook
from Orange.data import Table

from orangecontrib.credal import NCCLearner
from orangecontrib.credal.tutorials.headless import flush_deletions
from orangecontrib.credal.widgets.base import save_queue
from tests.export.cases import model_of

from . import driving
from .driving import connect, messages, send, wait, wait_until

ZOO = Table("zoo")
MODEL, NEW = NCCLearner()(ZOO[::2]), ZOO[1:20:2]


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    def save_as(widget, name="a.xlsx"):
        path = tmp_path / name
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *args: (str(path), args[4]))
        widget.save_file_as()
        return path

    return save_as


@pytest.fixture
def disk(monkeypatch):
    """Holds each save, where it cannot be cancelled, until it is released."""
    disk = SimpleNamespace(reached=threading.Event(), released=threading.Event(), error=None)
    real = save_queue.whole_file

    def slow(path):
        disk.reached.set()
        assert disk.released.wait(10)
        if disk.error:
            raise disk.error
        return real(path)

    monkeypatch.setattr(save_queue, "whole_file", slow)
    yield disk
    disk.released.set()


def n_rows(path):
    return load_workbook(path)["Values"].max_row - 1


def type_into(path):
    book = load_workbook(path)
    book["To decide"]["H2"] = "reptile"
    book.save(path)
    return path.read_bytes()


def closed_boxes():
    boxes = [x for x in QApplication.topLevelWidgets() if isinstance(x, QMessageBox)]
    return [box.text() for box in boxes if box.isVisible() and box.close()]


@pytest.mark.parametrize("kind", ["Worklist", "Export Model"])
def test_a_save_during_the_work_is_made_when_that_is_done(create, save_as, kind):
    widget, data = create(kind), {"data": Table("iris")[::9]} if kind == "Worklist" else {}
    widget.rows = 2
    connect(widget, model=model_of("iris", "utility"), **data)
    path = save_as(widget)
    assert messages(widget.Information) == "Saving 'a.xlsx'…"
    wait(widget)
    assert "About" in load_workbook(path)
    assert messages(widget.Information) == "Saved 'a.xlsx'."
    assert not widget.processingState
    assert not widget.stop_button.isEnabled()


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda widget: widget.stop_button.click(),
        lambda widget: connect(widget, data=None),
        lambda widget: connect(widget, data=Table("iris")),
    ],
    ids=["stop", "no input", "error"],
)
def test_a_save_that_waits_in_vain_says_so(create, save_as, interrupt):
    connect(widget := create("Worklist"), model=MODEL, data=NEW)
    path = save_as(widget)
    interrupt(widget)
    wait(widget)
    assert "Did not save 'a.xlsx'" in messages(widget.Warning)
    save_as(widget, "b.xlsx")
    assert "Did not save 'b.xlsx', as there is nothing to save" in messages(widget.Warning)
    send(widget, data=NEW)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize(("auto_save", "expected"), [(False, len(NEW)), (True, 4)])
def test_a_new_input_does_not_end_a_save(create, save_as, disk, auto_save, expected):
    send(widget := create("Worklist"), model=MODEL, data=NEW)
    path, widget.auto_save = save_as(widget), auto_save
    for size in (6, 4):
        connect(widget, data=NEW[:size])
        wait_until(lambda: widget.task is None)
    assert widget.stop_button.isEnabled()
    disk.released.set()
    wait(widget)
    assert (n_rows(path), messages(widget.Information)) == (expected, "Saved 'a.xlsx'.")


def test_stop_ends_a_save_and_resume_makes_it(create, save_as, disk):
    send(widget := create("Worklist"), model=MODEL, data=NEW)
    path = save_as(widget)
    widget.stop_button.click()
    disk.released.set()
    wait_until(lambda: not widget._queue.saves)
    assert "Did not save 'a.xlsx', as you pressed Stop." in messages(widget.Warning)
    assert not list(path.parent.iterdir())
    widget.stop_button.click()
    wait(widget)
    assert (n_rows(path), messages(widget.Warning)) == (len(NEW), "")


@pytest.mark.parametrize("error", [None, OSError("The disk is full.")])
def test_a_removed_widget_finishes_its_save_without_holding_up_the_window(
    create, save_as, disk, error
):
    send(widget := driving.create("Worklist"), model=MODEL, data=NEW)
    path, disk.error = save_as(widget), error
    assert disk.reached.wait(10)
    widget.onDeleteWidget()
    widget.deleteLater()
    del widget
    flush_deletions()
    disk.released.set()
    wait_until(lambda: not save_queue.SaveQueue._at_work)
    assert closed_boxes() == (["'a.xlsx' was not saved. The disk is full."] if error else [])
    assert error or n_rows(path) == len(NEW)


@pytest.mark.parametrize("error", [None, OSError("The disk is full.")])
def test_quitting_waits_for_a_save(create, save_as, disk, monkeypatch, error):
    quitting, told = QAction(), []
    monkeypatch.setattr(QMessageBox, "exec", lambda _: told.extend(closed_boxes()))
    with monkeypatch.context() as patch:  # the real signal would reach other tests' objects
        stand_in = SimpleNamespace(aboutToQuit=quitting.triggered)
        patch.setattr(save_queue, "QApplication", SimpleNamespace(instance=lambda: stand_in))
        widget = create("Worklist")
    send(widget, model=MODEL, data=NEW)
    path, disk.error = save_as(widget), error
    threading.Timer(0.05, disk.released.set).start()
    quitting.trigger()
    assert told == (["'a.xlsx' was not saved. The disk is full."] if error else [])
    assert error or n_rows(path) == len(NEW)
    wait_until(lambda: not save_queue.SaveQueue._at_work)
    assert not closed_boxes()


def test_a_widget_that_is_removed_before_it_can_save_says_so(create, save_as):
    connect(widget := create("Worklist"), model=MODEL, data=NEW)
    save_as(widget)
    widget.onDeleteWidget()
    assert closed_boxes() == ["'a.xlsx' was not saved. Its widget was removed while computing."]


def test_only_the_decisions_that_the_user_gave_up_are_erased(create, save_as, disk):
    disk.released.set()
    send(widget := create("Worklist"), model=MODEL, data=NEW)
    path = save_as(widget)
    wait(widget)
    typed, widget.ask_to_replace = type_into(path), lambda: False
    save_as(widget)
    wait(widget)
    assert path.read_bytes() == typed

    widget.ask_to_replace = lambda: True
    disk.reached.clear()
    disk.released.clear()
    save_as(widget)
    assert disk.reached.wait(10)
    path.write_bytes(later := typed + b"more")
    disk.released.set()
    wait(widget)
    assert path.read_bytes() == later
    assert "left 'a.xlsx' alone" in messages(widget.Warning)
    save_as(widget)
    wait(widget)
    assert load_workbook(path)["To decide"]["H2"].value is None


def test_a_save_takes_the_number_that_is_still_being_typed(create, tmp_path):
    widget = create("Export Model", filter="Excel workbook with formulas (*.xlsx)", rows=2)
    send(widget, model=model_of("iris", "utility"))
    widget.filename = str(tmp_path / "a.xlsx")
    widget.controls.rows.selectAll()
    QTest.keyClicks(widget.controls.rows, "3")
    widget.bt_save.click()
    wait(widget)
    assert (widget.rows, messages(widget.Information)) == (3, "Saved 'a.xlsx'.")


@pytest.mark.parametrize(
    ("answer", "name", "start"),
    [
        ("a.json", "a.json", "{"),
        ("a.JSON", "a.JSON", "{"),
        ("a.json.html", "a.json", "{"),
        ("a.2024", "a.2024.html", "<"),
    ],
)
def test_a_typed_extension_chooses_the_format(create, save_as, tmp_path, answer, name, start):
    send(widget := create("Export Model"), model=model_of("iris", "utility"))
    save_as(widget, answer)
    wait(widget)
    assert [(x.name, x.read_text("utf-8")[0]) for x in tmp_path.iterdir()] == [(name, start)]
    assert name[-4:].lower() in widget.controls.filter.currentText()


@pytest.mark.parametrize("name", ["Export Model", "Worklist"])
def test_enter_in_a_field_writes_no_file(create, monkeypatch, name):
    widget, asked = create(name), []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: asked.append(1) or ("", ""))
    widget.show()
    for field in widget.findChildren(QLineEdit):
        QTest.keyClick(field, Qt.Key_Return)
    QTest.keyClick(widget, Qt.Key_Return)
    assert not asked
