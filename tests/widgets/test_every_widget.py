"""What every widget promises, whatever it is given."""

import threading
from html import escape

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QTextDocument
from AnyQt.QtWidgets import QApplication, QGraphicsView, QLabel
from Orange.data import Domain, Table
from orangewidget.io import PngFormat, SvgFormat
from orangewidget.utils import getdeepattr

from orangecontrib.credal.widgets.base import background
from orangecontrib.credal.widgets.views.table import TableView
from tests.tables import MARKUP, awkward_training_tables, changed, odd_names

from .driving import (
    FED,
    NAMES,
    RUNNERS,
    WIDGETS,
    connect,
    content,
    inputs_for,
    messages,
    name_of,
    output,
    report,
    select_something,
    send,
    sent,
    wait,
)

IRIS, ZOO = Table("iris"), Table("zoo")
TABLES = awkward_training_tables() | {
    "no rows": IRIS[:0],
    "no target": IRIS.transform(Domain(IRIS.domain.attributes)),
    "numeric target": Table("housing")[:30],
    "empty target": changed(IRIS, Y=IRIS.Y * float("nan")),
    "nothing but gaps": changed(IRIS, X=IRIS.X * float("nan")),
    "negative weights": changed(IRIS, W=-IRIS.X[:, 0]),
}


def data_outputs(widget):
    """A learner widget has a Learner even with no data."""
    names = [name for name in dir(widget.Outputs) if name[0] != "_"]
    return [name for name in names if name != "learner" or not hasattr(widget, "LEARNER")]


def has_result(widget):
    """A widget with no outputs has something to save instead."""
    if not (names := data_outputs(widget)):
        wait(widget)
        return widget.data is not None
    return any(output(widget, name) is not None for name in names)


def test_all_are_here():
    assert sorted(kind.name for kind in WIDGETS) == sorted(NAMES)


@pytest.mark.parametrize("kind", WIDGETS, ids=name_of)
def test_settings_from_a_later_release_get_a_warning(create, kind):
    assert "later release" in messages(create(kind, __version__=99).Warning)
    assert not create(kind, __version__=1).Warning.active


@pytest.mark.parametrize("kind", FED, ids=name_of)
def test_awkward_tables_give_outputs_or_an_error(create, kind):
    widget = create(kind)
    widget.show()
    for name, data in TABLES.items():
        send(widget, **(inputs := inputs_for(widget, data)))
        select_something(widget)
        widget.grab()
        report(widget)
        assert has_result(widget) != bool(widget.Error.active or inputs == {"model": None}), name
        if widget.Error.active:
            assert messages(widget.Error).rstrip().endswith("."), (
                "not a message of ours or Orange's"
            )
    send(widget, **dict.fromkeys(set(inputs) & {"data", "model"}))
    assert not any(sent(widget, signal) is not None for signal in data_outputs(widget))
    assert not widget.Error.active
    assert not widget.Warning.active


@pytest.fixture
def gate(monkeypatch):
    """Holds every job until it is set, and notes the threads that jobs run in."""
    event, real = threading.Event(), background.run_job
    event.threads = set()

    def held(job, state):
        event.threads.add(threading.current_thread())
        assert event.wait(60)
        return real(job, state)

    monkeypatch.setattr(background, "run_job", held)
    return event


@pytest.mark.parametrize("kind", RUNNERS, ids=name_of)
def test_inputs_swapped_or_removed_during_the_work(create, kind, gate):
    widget, reference = create(kind), create(kind)
    gate.set()
    send(widget, **inputs_for(widget, IRIS))
    send(reference, **inputs_for(reference, ZOO))
    gate.clear()
    connect(widget, **inputs_for(widget, IRIS[::2]))
    waiting = [
        name for name in data_outputs(widget) if (kind.name, name) != ("Missingness", "data")
    ]
    assert all(sent(widget, name) is None for name in waiting)
    connect(widget, **inputs_for(widget, ZOO))
    gate.set()
    for name in data_outputs(widget):
        assert content(output(widget, name)) == content(output(reference, name)), name

    gate.clear()
    connect(widget, **inputs_for(widget, IRIS))
    connect(widget, **dict.fromkeys(set(inputs_for(widget, IRIS)) & {"data", "model"}))
    gate.set()
    widget.shutdown()
    QApplication.processEvents()
    assert all(sent(widget, name) is None for name in data_outputs(widget))
    assert threading.main_thread() not in gate.threads


@pytest.mark.parametrize("kind", RUNNERS, ids=name_of)
def test_deletion_during_the_work(create, kind, gate):
    widget = create(kind)
    connect(widget, **inputs_for(widget, ZOO))
    before, task = dict(widget.signalManager.outputs), widget.task
    threading.Timer(0.05, gate.set).start()
    widget.onDeleteWidget()
    QApplication.processEvents()
    assert task.future.done()
    assert widget.signalManager.outputs == before


@pytest.mark.parametrize("kind", RUNNERS, ids=name_of)
def test_stop_and_resume(create, kind, gate):
    widget = create(kind)
    assert not widget.stop_button.isEnabled()
    connect(widget, **inputs_for(widget, IRIS))
    widget.stop_button.click()
    gate.set()
    assert not widget.isInvalidated()
    assert "Stopped" in messages(widget.Warning)
    widget.stop_button.click()
    assert has_result(widget)
    # The model is trained on these very rows, which an audit must say.
    assert not widget.Warning.active or kind.name == "Model Audit"
    assert "Stopped" not in messages(widget.Warning)
    assert not widget.stop_button.isEnabled()


def as_shown(text):
    document = QTextDocument()
    document.setHtml(text)
    return document.toPlainText()


@pytest.mark.parametrize("kind", FED, ids=name_of)
def test_users_text_stays_text(create, kind):
    widget, data = create(kind), odd_names()
    send(widget, **inputs_for(widget, data))
    select_something(widget)
    tips, cells = [], []
    for view in widget.findChildren(TableView):
        model = view.model()
        for c in range(model.columnCount()):
            tips.append(model.headerData(c, Qt.Horizontal, Qt.ToolTipRole))
            tips += [model.index(r, c).data(Qt.ToolTipRole) for r in range(model.rowCount())]
            cells += [view.columns[c].title, *map(view.columns[c].text, view.shown_rows)]
    for view in widget.findChildren(QGraphicsView):
        tips += [item.toolTip() for item in view.scene().items()]
    labels = [x.text() for x in widget.findChildren(QLabel) if x.textFormat() != Qt.PlainText]
    rich = "".join([*filter(None, tips), *labels, report(widget)])
    for name in (MARKUP, "<u>c</u>", "<s>v</s>", "<i>診断</i>", "<b>table</b>"):
        assert name not in rich
    assert escape("<i>診断</i>") in rich or kind.name == "TAN Viewer"
    if kind.name in ("Credal Predictions", "TAN Viewer", "Missingness", "Selective Missing"):
        assert MARKUP in cells
        assert any(MARKUP in as_shown(tip) for tip in tips if tip)


@pytest.mark.parametrize("kind", [kind for kind in WIDGETS if kind.graph_name], ids=name_of)
def test_save_image(create, kind, tmp_path):
    widget = create(kind)
    widget.show()
    send(widget, **inputs_for(widget, Table("heart_disease")))
    for writer, name in ((PngFormat, "image.png"), (SvgFormat, "image.svg")):
        writer.write(str(tmp_path / name), getdeepattr(widget, widget.graph_name))
        assert (tmp_path / name).stat().st_size > 2000
    assert "<img" in report(widget)
