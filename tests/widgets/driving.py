"""Drives a widget as the canvas would."""

import time
from copy import deepcopy
from importlib import import_module

from AnyQt.QtCore import QEventLoop, QTimer
from AnyQt.QtWidgets import QApplication, QWidget
from Orange.base import Model
from Orange.data import Table
from Orange.evaluation import Results
from orangecanvas.registry import WidgetRegistry
from orangewidget.tests.base import DummySignalManager
from orangewidget.utils.signals import LazyValue, notify_input_helper
from orangewidget.workflow.discovery import WidgetDiscovery

from orangecontrib.credal import AdditiveLearner, NCCLearner, TANCLearner, widgets
from orangecontrib.credal.data import notices


def _widget_of(description):
    module, _, name = description.qualified_name.rpartition(".")
    return getattr(import_module(module), name)


def _discovered():
    found = WidgetRegistry()
    widgets.widget_discovery(WidgetDiscovery(found))
    return sorted(map(_widget_of, found.widgets()), key=lambda kind: kind.__name__)


WIDGETS = _discovered()
#: Each must be found, as Orange's discovery hides a module that fails to import.
NAMES = [
    "Caution Curve",
    "Credal Additive Model",
    "Credal Predictions",
    "Credal Test and Score",
    "Decision Rule",
    "Evidence Viewer",
    "Export Model",
    "Import Model",
    "LNCC",
    "Missingness",
    "Model Audit",
    "NCC",
    "NCC-EDM",
    "Pooled Counts",
    "Returned Worklists",
    "Selective Missing",
    "TAN",
    "TAN Viewer",
    "TANC",
    "Worklist",
]
BY_NAME = {kind.name: kind for kind in WIDGETS}


def create(kind, **settings):
    kind = BY_NAME.get(kind, kind)
    is_new = not settings
    for component in ("sampler", "aims"):
        if hasattr(kind, component):  # Orange would reuse the last widget's, if none are given
            settings.setdefault(component, {})
    if is_new and hasattr(kind, "default_base"):  # or those parts would pass for an old workflow's
        settings["default_base"] = kind.default_base.default
    widget = kind.__new__(kind, signal_manager=DummySignalManager(), stored_settings=settings)
    widget.__init__()
    widget.connected = {}
    QApplication.processEvents()
    return widget


def saved_settings(widget):
    return deepcopy(widget.settingsHandler.pack_data(widget))


def connect(widget, **inputs):
    """Set inputs without waiting. A list replaces everything on an input that takes several."""
    for name, value in inputs.items():
        signal = getattr(widget.Inputs, name)
        if isinstance(value, list):
            for key in reversed(range(widget.connected.get(name, 0))):
                notify_input_helper(signal, widget, signal.closing_sentinel, key=key, index=key)
            for key, item in enumerate(value):
                notify_input_helper(signal, widget, item, key=key, index=key)
            widget.connected[name] = len(value)
        else:
            notify_input_helper(signal, widget, value)
    widget.handleNewSignals()


def wait_until(condition):
    deadline, alarm = time.monotonic() + 120, QTimer()
    alarm.start(20)  # for conditions that come true with no event
    while not condition():
        assert time.monotonic() < deadline, "the widget did not finish"
        QApplication.processEvents(QEventLoop.WaitForMoreEvents)


def wait(widget):
    runners = [widget, widget.details.jobs] if widget.name == "Credal Predictions" else [widget]
    wait_until(lambda: all(getattr(runner, "task", None) is None for runner in runners))
    if hasattr(widget, "file_writer"):
        wait_until(lambda: not widget.is_working())


def send(widget, **inputs):
    connect(widget, **inputs)
    wait(widget)


def sent(widget, name):
    """What an output holds, as it was sent."""
    return widget.signalManager.outputs.get((widget, getattr(widget.Outputs, name).name))


def output(widget, name):
    wait(widget)
    value = sent(widget, name)
    return value.get_value() if LazyValue.is_lazy(value) else value


def messages(group):
    return "\n".join(str(message) for message in group.active)


def refusal(widget):
    """What the banner over a shown widget says of an entry that was not taken."""
    banner = widget.findChild(QWidget, "refusal")
    return "" if banner is None or banner.isHidden() else banner.label.text()


def choose(box, text):
    index = box.findText(text)
    assert index >= 0, text
    box.setCurrentIndex(index)
    box.activated.emit(index)


def report(widget):
    widget.create_report_html()
    return widget.report_html


def content(value):
    """All of an output, in a form that can be compared. A repr shows only a table's first rows."""
    if isinstance(value, Table):
        columns = [v.name for v in value.domain.variables + value.domain.metas]
        return columns, [str(part.tolist()) for part in (value.X, value.Y, value.metas)]
    if isinstance(value, Results):
        return value.row_indices.tolist(), value.probabilities.tolist()
    if isinstance(value, Model):
        return repr(value), value(value.original_data, Model.Probs).tolist()
    return repr(value)


#: Those that work on their inputs. The others read files, and test_opening.py drives them.
FED = [kind for kind in WIDGETS if not hasattr(kind, "open_paths")]
RUNNERS = [kind for kind in FED if hasattr(kind, "start_job")]


def name_of(kind):
    return kind.name


def _model_for(widget, data):
    learner = (
        AdditiveLearner() if widget.name == "Export Model" else TANCLearner(structure="mdl", s=4)
    )
    try:
        with notices.collect():
            return learner(data)
    except ValueError:
        needs_one = hasattr(widget.Inputs, "models") or widget.name in ("Model Audit", "Worklist")
        return NCCLearner()(Table("iris")) if needs_one else None


def inputs_for(widget, data):
    takes_a_model = hasattr(widget.Inputs, "model") or hasattr(widget.Inputs, "models")
    model = _model_for(widget, data) if takes_a_model else None
    offered = {"data": data, "model": model, "models": [model], "learners": [NCCLearner(s=4)]}
    return {name: value for name, value in offered.items() if hasattr(widget.Inputs, name)}


def select_something(widget):
    if widget.name == "Credal Predictions" and len(widget.view.shown_rows):
        widget.view.selectRow(0)
    if widget.name == "Model Audit":
        widget.view.tables["by_class"].selectRow(0)
    if widget.name == "TAN Viewer":
        widget.forest.select(list(widget.forest.nodes)[:1])
        widget.forest.selected.emit()
    wait(widget)
