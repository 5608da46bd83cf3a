"""Shows the cross-validated AUC, and what the last change and all constraints cost in it."""

from collections.abc import Callable
from functools import partial

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QProgressBar, QWidget
from Orange.data import Table

from ...additive.learner import AdditiveLearner
from ...core.common.progress import Progress, part_of
from ...evaluation.auc import AucEstimate, AucTrials
from ..base.side_jobs import SideJobs, Steps
from ..views.text import plain_label, tooltip

OPTIMISTIC = (
    "Shaping by eye on the same rows makes this figure optimistic. Test the final model on rows "
    "kept aside."
)
_HELP = (
    "The AUC is the chance that a row of a class is ranked above a row of another: 0.5 is luck, "
    "and 1 is perfect. Every model is tested on the same folds, which keep groups and copies "
    "together. ± gives the 95% interval of a difference. All constraints are compared with free "
    f"curves on all features.\n{OPTIMISTIC}"
)


def _cost(subject: str, estimate: AucEstimate) -> str:
    if abs(estimate.change) < 0.0005:
        return f"{subject} hardly moved it."
    verb, chance = "cost" if estimate.change < 0 else "gained", estimate.may_be_chance
    size = f"{abs(estimate.change):.3f} ± {estimate.margin:.3f}"
    return f"{subject} {verb} {size}{', which may be chance' * chance}."


class AucBar(QWidget):
    """Its work has a thread of its own, and is never waited for."""

    def __init__(self) -> None:
        super().__init__()
        self.label, self.bar = plain_label(), QProgressBar(visible=False, textVisible=False)
        self.label.setToolTip(tooltip(_HELP))
        # A line for each sentence, so that nothing moves under the mouse when one comes in.
        self.label.setAlignment(Qt.AlignTop)
        self.label.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 2)
        self.bar.setFixedSize(60, 10)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.bar)
        self.jobs = SideJobs(self.bar)
        self.jobs.failed.connect(lambda why: self.label.setText(f"No AUC. {why}"))
        #: The AUC and then the costs, as far as they are known.
        self.sentences: list[str] = []
        self._trials: AucTrials | None = None
        self._learner: AdditiveLearner | None = None
        self._before: AdditiveLearner | None = None
        self._is_asked = False

    def set_data(self, data: Table | None) -> None:
        """Changes are compared only on one table, and under one preprocessor."""
        self._trials = None if data is None else AucTrials(data)
        self._learner = self._before = None
        self.stop()

    def set_learner(self, learner: AdditiveLearner) -> None:
        """The one before stays the one to compare with, unless this one is really another."""
        if self._learner is not None and learner.params != self._learner.params:
            self._before = self._learner
        self._learner = learner

    def forget(self, learner: AdditiveLearner) -> None:
        """It could not be fitted, so the next is compared with the one before it."""
        if learner is self._learner:
            self._learner, self._before = self._before, None

    def stop(self) -> None:
        self.jobs.stop()
        self.sentences, self._is_asked = [], False
        self.label.clear()

    def estimate(self) -> None:
        if self._trials is not None and self._learner is not None and not self._is_asked:
            self._is_asked = True
            self.label.setText("Estimating the AUC…")
            self.jobs.run(partial(_steps, self._add, self._trials, self._learner, self._before))

    def _add(self, sentence: str) -> None:
        self.sentences.append(sentence)
        self.label.setText("\n".join(self.sentences))


def _steps(
    show: Callable[[str], None],
    trials: AucTrials,
    learner: AdditiveLearner,
    before: AdditiveLearner | None,
    progress: Progress,
) -> Steps:
    yield partial(show, trials.estimate(learner, None, part_of(progress, 0, 0.6)).sentence())
    kept = ("alpha", "odds", "group", "keep", "trusted_gaps")
    free = AdditiveLearner(learner.preprocessors, **{x: getattr(learner, x) for x in kept})
    rivals = [
        ("The last change", before, part_of(progress, 0.6, 0.8)),
        (
            "All constraints",
            None if free.params == learner.params else free,
            part_of(progress, 0.8, 1),
        ),
    ]
    for subject, rival, report in rivals:
        # Another group means other folds, and figures that cannot be compared.
        if rival is not None and rival.group == learner.group:
            try:
                yield partial(show, _cost(subject, trials.estimate(learner, rival, report)))
            except ValueError:  # the rival cannot be fitted, which says nothing of this learner
                continue
