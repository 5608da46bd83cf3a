"""Jobs leave nothing behind, and can follow one another."""

import gc
import threading
import weakref

import pytest
from Orange.data import Table

from orangecontrib.credal.tutorials.headless import flush_deletions
from orangecontrib.credal.widgets.base import background

from .driving import RUNNERS, connect, inputs_for, name_of, select_something, send, wait, wait_until


class Witness:
    """Travels with a job's result, as not every result can be weakly referenced."""


@pytest.fixture
def witnesses(monkeypatch):
    alive, real = weakref.WeakSet(), background.run_job

    class Notices(list):
        pass

    def witnessed(job, state):
        state.witness = Witness()
        alive.add(state.witness)
        if (finished := real(job, state)) is None:
            return None
        notices = Notices(finished.notices)
        notices.witness = state.witness
        return finished._replace(notices=notices)

    monkeypatch.setattr(background, "run_job", witnessed)
    return alive


@pytest.mark.parametrize("kind", RUNNERS, ids=name_of)
def test_old_inputs_and_results_are_freed(create, kind, witnesses):
    widget, tables = create(kind), []
    for step, is_awaited in ((2, True), (3, False), (4, True)):
        data = Table("iris")[::step]
        tables.append(weakref.ref(data))
        connect(widget, **inputs_for(widget, data))
        if is_awaited:
            wait(widget)
            select_something(widget)
    flush_deletions()
    gc.collect()
    assert [table() is None for table in tables] == [True, True, False]
    assert not witnesses


def test_a_job_may_start_the_next_and_stop_ends_the_chain(create):
    widget, seen, gate = create("Selective Missing"), [], threading.Event()
    send(widget, data=None)

    def step(result):
        seen.append(result)
        widget.start_job(lambda _: (result < 2 or gate.wait(60)) and result + 1, step)

    widget.start_job(lambda _: 1, step)
    wait_until(lambda: len(seen) == 2)
    assert widget.isInvalidated()
    widget.stop_button.click()
    gate.set()
    widget.shutdown()
    flush_deletions()
    assert seen == [1, 2]
    assert not widget.isInvalidated()
