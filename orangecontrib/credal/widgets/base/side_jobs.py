"""Work that only fills a view, and so holds up no output."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from AnyQt.QtCore import QObject, Signal
from AnyQt.QtWidgets import QProgressBar
from Orange.widgets.utils.concurrent import ConcurrentMixin, TaskState

from ...core.common.progress import Progress
from .background import Finished, reason, run_job

#: Work for a thread. Each thing that it yields is then called in the GUI's.
Steps: TypeAlias = Iterator[Callable[[], object]]


class SideJobs(QObject, ConcurrentMixin):
    """Has a thread of its own, so that it neither cancels nor delays the widget's main job."""

    failed = Signal(str)
    finished = Signal()

    def __init__(self, bar: QProgressBar) -> None:
        QObject.__init__(self, bar)
        ConcurrentMixin.__init__(self)
        self._bar = bar

    def run(self, steps: Callable[[Progress], Steps]) -> None:
        def work(state: TaskState) -> Finished | None:
            def job(progress: Progress) -> None:
                for step in steps(progress):
                    state.set_partial_result(step)

            return run_job(job, state)

        self.start(work)
        self.task.progress_changed.connect(self._show_progress)
        self.task.watcher.done.connect(self.task.deleteLater)

    def stop(self) -> None:
        self.cancel()
        self._bar.hide()

    def _show_progress(self, percentage: float) -> None:
        if self.sender() is self.task:
            self._bar.setValue(round(percentage))
            self._bar.show()

    def on_partial_result(self, step: Callable[[], object]) -> None:
        step()

    def on_done(self, _finished: Finished) -> None:
        self._bar.hide()
        self.finished.emit()

    def on_exception(self, error: Exception) -> None:
        self._bar.hide()
        self.failed.emit(reason(error))
