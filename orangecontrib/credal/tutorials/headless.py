"""Runs a saved workflow without the canvas window."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from AnyQt.QtCore import QEvent, QEventLoop, QTimer
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme import readwrite

FOLDER = Path(__file__).parent
DEMO = FOLDER / "10-start-here.ows"
_PATIENCE = 300
# The File widget pickles its settings. Newer canvases must be told to read what it declares safe.
_POLICIES = getattr(readwrite, "PickleFallback", None)
_SAFE_PICKLES = {"pickle_fallback": _POLICIES.RESTRICTED} if _POLICIES else {}


@cache
def _application() -> QApplication:
    return QApplication.instance() or QApplication([])


@cache
def registry() -> WidgetRegistry:
    """Return the widgets that the canvas would find."""
    _application()
    config, found = Config(), WidgetRegistry()
    config.widget_discovery(found).run(config.widgets_entry_points())
    return found


class Workflow:
    def __init__(self, path: Path) -> None:
        widgets, self.scheme = registry(), Config().workflow_constructor()
        self.scheme.set_runtime_env("basedir", str(path.parent))  # for relative paths, as in Orange
        self.scheme.signal_manager.pause()
        for timer in self.scheme.signal_manager.findChildren(QTimer):
            timer.setInterval(10)  # the canvas rests ten times as long before it serves a widget
        with path.open("rb") as file:
            self.scheme.load_from(file, registry=widgets, **_SAFE_PICKLES)
        self.widgets = {node.title: self.scheme.widget_for_node(node) for node in self.scheme.nodes}
        self.scheme.signal_manager.resume()

    def settle(self) -> None:
        """Wait until every widget has finished."""
        signals, deadline, calm = self.scheme.signal_manager, time.monotonic() + _PATIENCE, 0
        while calm < 3:  # timers may start more work
            _application().processEvents(QEventLoop.AllEvents)
            time.sleep(0.01)
            is_busy = signals.has_pending() or signals.active_nodes() or signals.invalidated_nodes()
            calm = 0 if is_busy else calm + 1
            if time.monotonic() > deadline:
                raise TimeoutError("The workflow did not finish.")

    def errors(self) -> list[str]:
        return [
            f"{t}: {error}" for t, widget in self.widgets.items() for error in widget.Error.active
        ]


def flush_deletions() -> None:
    """Delete now what an event loop would. PyQt may crash if a later collection does it instead."""
    _application().processEvents()
    QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    gc.collect()


@contextmanager
def run_workflow(path: Path) -> Iterator[Workflow]:
    workflow = Workflow(path)
    try:
        workflow.settle()
        yield workflow
    finally:
        workflow.scheme.clear()
        workflow.scheme.deleteLater()
        flush_deletions()
