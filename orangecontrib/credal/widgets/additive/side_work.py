"""What the widget works out beside the fit, and stops with it: the AUC, and directions."""

from typing import Any

from ...additive.directions import suggest_directions
from ...additive.learner import AdditiveLearner
from ...core.common.progress import Progress
from ..base.background import show_messages
from ..base.learner import OWLearner
from ..base.side_jobs import SideJobs, Steps
from .auc_bar import AucBar
from .board import Board


class SideWork(OWLearner, openclass=True):
    """A part of the widget, which makes the `board` and then calls `add_side_work`."""

    board: Board

    def add_side_work(self, auc: AucBar) -> None:
        self.auc, self.suggesting = auc, SideJobs(auc.bar)
        self.suggesting.failed.connect(lambda why: show_messages(self.Warning.notices, [why]))
        self.board.features.directions_asked.connect(self._suggest_directions)
        self._side_jobs = self.auc.jobs, self.suggesting
        for jobs in self._side_jobs:
            jobs.finished.connect(self._offer_to_stop)
            jobs.failed.connect(self._offer_to_stop)

    def _estimate_auc(self) -> None:
        """A workflow whose window is closed is spared the cross-validation."""
        if self.model is not None and self.isVisible():
            self.auc.estimate()
            self._offer_to_stop()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._estimate_auc()

    def _suggest_directions(self) -> None:
        data, arguments = self.data, self.learner_arguments()
        preprocessors = self.preprocessors

        def steps(progress: Progress) -> Steps:
            learner = AdditiveLearner(preprocessors, **arguments)
            directions = suggest_directions(data, learner, progress)
            yield lambda: self.board.edited.emit(self.board.with_directions(directions))

        self.suggesting.run(steps)
        self._offer_to_stop()

    def is_working(self) -> bool:
        return super().is_working() or any(jobs.task is not None for jobs in self._side_jobs)

    def _offer_to_stop(self) -> None:
        self.stop_button.setEnabled(self.is_working() or self.Warning.stopped.is_shown())

    def stop_job(self) -> None:
        self.auc.stop()
        super().stop_job()

    def job_stopped(self) -> None:
        super().job_stopped()
        self.suggesting.stop()
        if self.model is None:
            self.board.set_portrait(None)
        else:  # only the work on the side was stopped, so the fit's notices still hold
            show_messages(self.Warning.notices, self.job_notices)

    def shutdown(self) -> None:
        for jobs in self._side_jobs:
            jobs.shutdown()
        super().shutdown()
