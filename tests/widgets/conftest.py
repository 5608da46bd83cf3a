import gc
import sys

import pytest
from AnyQt.QtWidgets import QApplication

from orangecontrib.credal.tutorials.headless import flush_deletions, registry

from . import driving


@pytest.fixture
def create(monkeypatch):
    """Makes widgets, and fails the test if one of them would show a traceback dialog."""
    registry()
    gc.freeze()  # scanning all older objects at the end would take longer than most tests
    made, tracebacks = [], []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: tracebacks.append(error))

    def create(kind, **settings):
        made.append(driving.create(kind, **settings))
        return made[-1]

    yield create
    for widget in made:
        widget.onDeleteWidget()
    QApplication.processEvents()
    while made:
        made.pop().deleteLater()
    flush_deletions()
    gc.unfreeze()
    if tracebacks:
        raise tracebacks[0]
