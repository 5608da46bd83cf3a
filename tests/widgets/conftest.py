import sys

import pytest
from AnyQt.QtWidgets import QApplication

from orangecontrib.credal.tutorials.headless import flush_deletions, registry

from . import driving


@pytest.fixture
def create(monkeypatch, quick_collections):
    """Makes widgets, and fails the test if one of them would show a traceback dialog."""
    registry()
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
    if tracebacks:
        raise tracebacks[0]
