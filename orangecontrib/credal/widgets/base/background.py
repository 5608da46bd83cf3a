"""What every widget does: work off the GUI thread, and show what went wrong or was left out."""

import re
import time
from collections.abc import Callable, Iterable
from functools import partial
from textwrap import fill
from typing import Any, NamedTuple, Self

from AnyQt.QtCore import QSize, Qt
from Orange.widgets import gui
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import OWWidget

from ...core.common.progress import Progress
from ...data.notices import collect
from ..views.controls import show_placeholders
from ..views.report import FITS_PAGE

_LATER = (
    "A later release of Orange3-Credal saved this widget's settings, and some may be lost. "
    "Update the add-on before you save the workflow."
)
_STOPPED = "Stopped before it finished. Press Resume, or change an input."
_MOST_MESSAGES = 8
#: The least time between two moves of the progress bar, each of which holds up the job.
_REPORT_SECONDS = 0.1


class CommonHabits:
    """Comes before `OWWidget` among the bases of a widget with `BackgroundMixin`."""

    settings_version = 1
    #: The width and the height that the window asks for. By default its content decides.
    window_size: tuple[int, int] | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        saved = kwargs.get("stored_settings")
        is_later = isinstance(saved, dict) and saved.get("__version__", 0) > cls.settings_version
        widget: Any = super().__new__(cls, *args, **kwargs)
        widget.Error.add_message("failed")
        widget.Warning.add_message("notices")
        widget.Warning.add_message("stopped", _STOPPED)
        if is_later:
            widget.Warning.add_message("later_release", _LATER)
            widget.Warning.later_release()
        return widget

    def sizeHint(self) -> QSize:
        return QSize(*self.window_size) if self.window_size else super().sizeHint()  # type: ignore[misc]

    def setVisible(self: Any, visible: bool) -> None:
        """Qt gives a new window two thirds of the screen at most, which is little on a laptop."""
        if visible and self.mainArea is not None and not self.testAttribute(Qt.WA_Resized):
            self.resize(self.sizeHint().boundedTo(self.screen().availableSize() * 0.95))
        super().setVisible(visible)  # type: ignore[misc]

    def onDeleteWidget(self: Any) -> None:
        self.shutdown()
        super().onDeleteWidget()  # type: ignore[misc]


class Cancelled(BaseException):
    """Not an Exception, so that no handler takes it for a failure of the work."""


class Finished(NamedTuple):
    result: Any
    notices: list[str]


def run_job(job: Callable[[Progress], Any], state: TaskState) -> Finished | None:
    next_report = time.monotonic()

    def progress(share: float) -> None:
        nonlocal next_report
        if state.is_interruption_requested():
            raise Cancelled
        if (now := time.monotonic()) >= next_report:
            next_report = now + _REPORT_SECONDS
            state.set_progress_value(100 * share)

    try:
        with collect() as notices:
            return Finished(job(progress), notices)
    except Cancelled:
        return None


def reason(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows or features."
    return str(error) or type(error).__name__


def message_text(messages: Iterable[str]) -> str:
    """The message bar shows the first line, and its tooltip the rest, which it does not wrap."""
    first, *rest = unique = list(dict.fromkeys(messages))
    if len(unique) > _MOST_MESSAGES:
        rest[_MOST_MESSAGES - 1 :] = [f"… and {len(unique) - _MOST_MESSAGES} more."]
    headline, *cure = re.split(r"(?<=\.) (?=[A-Z])", first, maxsplit=1)
    headline = f"(1 of {len(unique)}) {headline}" if rest else headline
    return "\n".join([headline, *(fill(text, 100) for text in cure + rest)])


def show_messages(slot: Any, messages: Iterable[str]) -> None:
    """Show the messages in one of the widget's `Msg("{}")`, or clear it if there are none."""
    slot.clear()
    if messages := list(messages):
        slot(message_text(messages))


class BackgroundMixin(ConcurrentWidgetMixin):
    """Needs `CommonHabits`, and a call of `add_stop_button()`.

    Starting a job cancels the one before.
    `when_done` may start the next job, so that work can be shown step by step.
    """

    def __init__(self) -> None:
        super().__init__()
        self._is_deleted = self._is_ending = False
        self._when_done: Callable[[Any], None] | None = None
        #: Those of the last job that finished.
        self.job_notices: list[str] = []
        self._next_job: Callable[[], None] | None = None

    def start_job(
        self,
        job: Callable[[Progress], Any],
        when_done: Callable[[Any], None],
        *,
        changes_outputs: bool = True,
    ) -> None:
        """The workflow waits for a job only if it `changes_outputs`."""
        if self._is_ending:  # Orange forbids a start until it has wound up the job before
            self._next_job = partial(
                self.start_job, job, when_done, changes_outputs=changes_outputs
            )
        elif not self._is_deleted:  # a timer may fire after the widget is gone
            self._when_done = when_done
            self.start(run_job, job)
            self.setInvalidated(changes_outputs)
            self.task.watcher.done.connect(self._start_next_job)
            # Orange leaves each task, and so its result, with the widget for good.
            self.task.watcher.done.connect(self.task.deleteLater)

    def _start_next_job(self) -> None:
        start, self._next_job = self._next_job, None
        if start:
            start()

    def stop_job(self) -> None:
        if not self._is_ending:  # Orange is about to do the same
            self.cancel()
        self._when_done = self._next_job = None
        self.Error.failed.clear()
        self.Warning.notices.clear()
        self.Warning.stopped.clear()
        self.stop_button.setText("Stop")
        self.stop_button.setEnabled(False)

    def add_stop_button(self) -> None:
        """Orange holds back other widgets while one is at work, so there must be a way out."""
        self.stop_button = gui.button(
            self.buttonsArea, self, "Stop", self._stop_or_resume, autoDefault=False
        )
        self.stop_button.setEnabled(False)
        self.processingStateChanged.connect(self._offer_stop)

    def _offer_stop(self, state: int) -> None:
        self.stop_button.setEnabled(bool(state) or self.is_working())

    def resume(self) -> None:
        """The user pressed Resume."""
        self.handleNewSignals()

    def job_stopped(self) -> None:
        """The user pressed Stop."""

    def is_working(self) -> bool:
        return self.task is not None

    def _stop_or_resume(self) -> None:
        if not self.is_working():
            self.resume()
            return
        self.stop_job()
        self.Warning.stopped()
        self.job_stopped()
        self.stop_button.setText("Resume")
        self.stop_button.setEnabled(True)

    def on_done(self, finished: Finished) -> None:
        self.job_notices = list(finished.notices)
        show_messages(self.Warning.notices, finished.notices)
        when_done, self._when_done, self._is_ending = self._when_done, None, True
        try:
            if when_done:
                when_done(finished.result)
        finally:
            self._is_ending = False

    def error_text(self) -> str:
        """Return the errors that are shown, as one line."""
        return " ".join(" ".join(map(str, self.Error.active)).split())

    def on_exception(self, error: Exception) -> None:
        show_messages(self.Error.failed, [reason(error)])

    def shutdown(self) -> None:
        self._is_deleted = True
        super().shutdown()


class BackgroundWidget(CommonHabits, OWWidget, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    """`handleNewSignals` must start the work afresh."""

    def __init__(self) -> None:
        OWWidget.__init__(self)
        BackgroundMixin.__init__(self)
        self.add_stop_button()
        show_placeholders(self)

    def report_plot(self, *args: Any, **kwargs: Any) -> None:
        """Shrink a wide picture to the page, which would otherwise cut it off."""
        self.report_html += f'{FITS_PAGE}<div class="credal">'
        super().report_plot(*args, **kwargs)
        self.report_html += "</div>"
