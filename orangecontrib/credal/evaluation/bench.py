"""Tests learners one at a time on folds that are made once, and remembers what is done."""

from collections.abc import Callable, Sequence

from Orange.base import Learner
from Orange.preprocess.preprocess import Preprocess

from ..core.common.progress import Progress, nth_part
from ..data.notices import collect, notify
from ..deciding.rules import Costs
from .folds import Folds
from .results import EvaluationResults, joined, unique_names
from .run import evaluate_folds


class Bench:
    """Lasts while the data, the sampling and the preprocessor do. One thread works on it."""

    def __init__(self, make_folds: Callable[[], Folds], preprocessor: Preprocess | None) -> None:
        self._make_folds, self._preprocessor = make_folds, preprocessor
        self._folds: tuple[Folds, list[str]] | None = None
        #: By a learner's id: its results, which keep the learner and so its id alive, and notices.
        self._tested: dict[int, tuple[EvaluationResults, list[str]]] = {}

    def keep_only(self, learners: Sequence[Learner]) -> None:
        self._tested = {id(x): self._tested[id(x)] for x in learners if id(x) in self._tested}

    def waiting(self, learners: Sequence[Learner]) -> list[Learner]:
        return [learner for learner in learners if id(learner) not in self._tested]

    def test_next(
        self, learners: Sequence[Learner], costs: Costs | None, progress: Progress
    ) -> EvaluationResults:
        """Test the first learner that waits, and return the results of all that are tested."""
        if self._folds is None:
            with collect() as notices:
                self._folds = self._make_folds(), notices
        if waiting := self.waiting(learners):
            done = len(learners) - len(waiting)
            report = nth_part(progress, done, len(learners))
            with collect() as notices:
                results = evaluate_folds(
                    self._folds[0], waiting[:1], self._preprocessor, callback=report
                )
            self._tested[id(waiting[0])] = results, notices
        return self.results(learners, costs, progress)

    def results(
        self, learners: Sequence[Learner], costs: Costs | None, _progress: Progress
    ) -> EvaluationResults:
        """Put the tested learners together, under the names that they will have in the end."""
        tested, named = self._tested, zip(unique_names(learners), learners, strict=True)
        parts = {name: tested[id(learner)] for name, learner in named if id(learner) in tested}
        failures_first = sorted(parts.values(), key=lambda part: not part[0].errors)
        for _, notices in [*failures_first, self._folds or (None, [])]:
            for notice in notices:
                notify(notice)
        together = joined([results for results, _ in parts.values()], list(parts), costs)
        together.fold_scores()  # slow with thousands of folds, and kept
        return together
