"""Returned Worklists and Import Model, and the whole loop by mouse."""

import shutil
import threading
from datetime import date

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QFileDialog
from orangewidget.tests.base import DummySignalManager

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    ErrorLimit,
    audit,
    export,
    fingerprint,
    read_worklists,
)
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.widgets.base import background
from orangecontrib.credal.worklists import making as worklist_module
from tests.export.running import in_libreoffice
from tests.tables import changed
from tests.worklists.filling import editing, follow_up
from tests.worklists.test_returned import MAY, MODEL, TRAIN, save

from .driving import BY_NAME, content, messages, output, report, saved_settings, send, sent, wait

MARKUP = "<img src=x> & co"


def click(widget, button):
    QTest.mouseClick(button, Qt.LeftButton)
    wait(widget)


def answer_dialog(monkeypatch, name, answer):
    monkeypatch.setattr(QFileDialog, name, lambda *_: answer)


def test_the_loop_by_mouse(create, monkeypatch, tmp_path):
    worklist, returned, auditor = map(create, ("Worklist", "Returned Worklists", "Model Audit"))
    monkeypatch.setattr(worklist_module, "_day", lambda _: date(2026, 5, 31))
    for widget in (worklist, returned):
        widget.show()
    send(worklist, model=MODEL, data=changed(MAY, Y=MAY.Y * float("nan")))
    answer_dialog(monkeypatch, "getSaveFileName", (str(path := tmp_path / "may.xlsx"), ""))
    click(worklist, worklist.bt_save)
    with editing(path) as book:
        drawn = follow_up(book["To check"], MAY, spelled=str.title)
    in_libreoffice([path], folder := tmp_path / "returned")

    answer_dialog(monkeypatch, "getExistingDirectory", str(folder))
    click(returned, returned.folder_button)
    assert not returned.Warning.active
    assert "50 rows and 30 outcomes" in returned.summary.text()
    data = output(returned, "data")
    assert content(data) == content(read_worklists(folder))
    send(auditor, model=MODEL, data=data)
    with collect():
        expected = audit(MODEL, MAY[drawn]).by_class
    assert auditor.result.findings.audit.by_class["missed"].tolist() == expected["missed"].tolist()
    assert "30 rows drawn for checking" in report(auditor)

    assert output(returned, "retraining_data") is None
    with editing(path, folder / "may.xlsx") as book:  # openpyxl 3.1.3 breaks LibreOffice's files
        follow_up(book["To decide"], MAY)
        follow_up(book["Decided"], MAY)
    click(returned, returned.reload_button)
    assert output(returned, "data").Y.tolist() == MAY.Y.tolist()
    send(returned, training=TRAIN)
    assert output(returned, "retraining_data").Y.tolist() == [*TRAIN.Y, *MAY.Y]
    returned.controls.drawn_only.click()
    assert output(returned, "retraining_data").Y.tolist() == [*TRAIN.Y, *MAY.Y[drawn]]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    model = DecisionLearner(AdditiveLearner(max_features=2), ErrorLimit(0.2))(TRAIN)
    export(model, folder / "model.json", title=MARKUP)
    return {
        "Import Model": (folder / "model.json", "model", model),
        "Returned Worklists": (save(folder / "a&b.xlsx"), "data", None),
    }


@pytest.fixture(params=["Import Model", "Returned Worklists"])
def opener(request, files, tmp_path):
    """The widget's name, a file of its own, and the name of its output."""
    path, signal, _ = files[request.param]
    return request.param, shutil.copyfile(path, tmp_path / path.name), signal


def test_import_model_shows_what_it_read(create, files, monkeypatch):
    widget, (path, _, model) = create("Import Model"), files["Import Model"]
    assert "Choose a .json file" in widget.summary.text()
    answer_dialog(monkeypatch, "getOpenFileName", (str(path), ""))
    click(widget, widget.files_button)
    assert fingerprint(output(widget, "model")) == fingerprint(model)
    for fact in (MARKUP, fingerprint(model), str(model.assessment)):
        assert fact in widget.summary.text()
    assert fingerprint(model) in report(widget)
    assert MARKUP not in report(widget)
    answer_dialog(monkeypatch, "getOpenFileName", ("", ""))
    click(widget, widget.files_button)
    assert widget.paths == [str(path)]


def test_returned_worklists_shows_its_warnings(create, files, monkeypatch):
    widget = create("Returned Worklists")
    answer_dialog(monkeypatch, "getOpenFileNames", ([str(files["Returned Worklists"][0])], ""))
    click(widget, widget.files_button)
    assert "no outcome yet in 'a&b.xlsx'" in messages(widget.Warning)
    assert widget.warning_list.warnings == widget.job_notices
    assert "a&amp;b.xlsx" in report(widget)
    assert "a&b" not in report(widget)


def test_an_error_clears_the_output_until_the_file_is_mended(create, opener):
    (name, path, signal), whole = opener, opener[1].read_bytes()
    (widget := create(name)).open_paths([path])
    for spoil, message in (
        (lambda: path.write_bytes(whole[:99]), "cut short"),
        (path.unlink, "no file"),
    ):
        assert output(widget, signal) is not None
        assert not widget.Error.active
        spoil()
        click(widget, widget.reload_button)
        assert message in widget.error_text() == widget.summary.text()
        assert sent(widget, signal) is None
        assert fingerprint(MODEL) not in report(widget)
        path.write_bytes(whole)
        click(widget, widget.reload_button)


def test_files_are_found_beside_a_workflow_that_has_moved(create, opener, tmp_path):
    (name, path, _), moved = opener, tmp_path / "moved"
    (widget := create(name)).open_paths([path])
    widget.workflowEnvChanged("basedir", str(tmp_path / "flows"), None)

    def reopened(folder):
        kind, settings = BY_NAME[name], saved_settings(widget)
        manager, env = DummySignalManager(), {"basedir": str(folder)}
        again = kind.__new__(kind, signal_manager=manager, stored_settings=settings, env=env)
        again.__init__()
        wait(again)
        assert not again.Error.active
        again.onDeleteWidget()
        return again.paths

    assert reopened(moved / "flows") == [str(path)]
    moved.mkdir()
    shutil.copy(path, moved)
    assert reopened(moved / "flows") == [str(moved / path.name)]
    assert not create(name).paths


def test_reading_is_off_the_gui_thread_and_can_be_stopped(create, opener, monkeypatch):
    (name, path, signal), gate, threads, real = opener, threading.Event(), [], background.run_job

    def held(job, state):
        threads.append(threading.current_thread())
        assert gate.wait(60)
        return real(job, state)

    monkeypatch.setattr(background, "run_job", held)
    (widget := create(name)).open_paths([path])
    widget.stop_button.click()
    gate.set()
    assert output(widget, signal) is None
    widget.stop_button.click()
    assert output(widget, signal) is not None
    assert threading.main_thread() not in threads
