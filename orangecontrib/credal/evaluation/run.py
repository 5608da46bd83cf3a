"""Fits and tests learners fold by fold. A learner that fails does not stop the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.evaluation.testing import Validation
from Orange.preprocess.preprocess import Preprocess

from ..base.jobs import Job, run_jobs
from ..base.learner import fit
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import Bools
from ..core.common.progress import Progress, no_progress, nth_part, part_of
from ..core.reasons.diagnosis import ranked
from ..data.classes import spread
from ..data.grouping import GroupArgument
from ..data.notices import collect, notify
from ..data.words import counted
from ..deciding.learner import DecisionLearner
from ..deciding.model import DecisionModel, UnmetAim
from ..deciding.rules import Costs
from .folds import Folds, make_folds
from .results import EvaluationResults, Outcome, joined, unique_names

_T = TypeVar("_T")
#: Takes a learner, one fold's training and test tables, and a progress callback.
Work: TypeAlias = Callable[[Learner, Table, Table, Progress], _T]
Preprocessor: TypeAlias = Callable[[Table], Table] | None


def evaluate(
    data: Table,
    learners: Iterable[Learner],
    sampling: Validation | None = None,
    *,
    test_data: Table | None = None,
    group: GroupArgument = None,
    time: str | Variable | None = None,
    keep: Iterable[str] | None = None,
    costs: Costs | None = None,
    preprocessor: Callable[[Table], Table] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> EvaluationResults:
    """Test credal and ordinary `learners` on the same folds of `data`, by default ten.

    `sampling` is one of Orange's methods or `RepeatedCrossValidation`. The `preprocessor`, like the
    learners, sees only each fold's training rows. A learner that fails gets a warning and NaN
    scores, and the rest go on. `n_jobs` runs folds in parallel through joblib. With `costs`, the
    scores also have each learner's mean `cost`.

    `group` names a column whose rows stay in one fold, and `time` one by which each fold is tested
    on later rows than it learned from. Neither is a feature. By default a case's id is detected as
    the group, copies of a row stay in one fold, and classes that differ only in letter case are
    merged. `group=False` gives Orange's plain folds. `keep` names columns to take as they are, and
    may name the target. Decision rules and the additive learner inherit all three.

    With `test_data` there are no folds: the learners are fitted on `data` and tested on that table.
    `callback` is told the share of the work done, and cancels it by raising.
    """
    folds = make_folds(data, sampling, test_data, group, time, keep)
    if costs is not None:
        if not isinstance(costs, Costs):
            raise ValueError("costs must be a Costs, like Costs({'ill': {'well': 10}}).")
        costs.matrix(folds.class_var.values)  # an unknown class is refused before the long work
    return joined([evaluate_folds(folds, learners, preprocessor, n_jobs, callback)], costs=costs)


def evaluate_folds(
    folds: Folds,
    learners: Iterable[Learner],
    preprocessor: Callable[[Table], Table] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> EvaluationResults:
    learners = learner_list(learners)
    work = partial(_test_fold, folds.class_var)
    outcomes = [
        run.failure or Outcome(*map(np.concatenate, zip(*run.results, strict=True)))
        for run in run_folds(folds, learners, work, preprocessor, n_jobs, callback)
    ]
    return EvaluationResults(folds, learners, outcomes)


def _test_fold(
    class_var: DiscreteVariable, learner: Learner, train: Table, test: Table, progress: Progress
) -> Outcome:
    model = fit(learner, train, part_of(progress, 0, 0.5))
    reading = read(model, test)
    mask, approximate = sets_in(class_var, reading, part_of(progress, 0.5, 1))
    single, probabilities = reading.guesses.in_classes(model.domain.class_var, class_var)
    best = single
    if isinstance(model, DecisionModel):
        # Its single answer errs toward the guarded class, and so would make any doubt look wise.
        best = ranked(mask, model.rule.preference(class_var.values, probabilities))[:, 0]
    return Outcome(mask, approximate, single, probabilities, best)


def sets_in(
    class_var: DiscreteVariable, reading: Reading, progress: Progress
) -> tuple[Bools, Bools]:
    """Return the sets with a column per class of the evaluation, and the approximate rows."""
    own, approximate = reading.sets(progress)
    mask = spread(reading.for_user(own), list(reading.class_var.values), class_var)
    if mask.sum() < own.sum():
        raise ValueError("It predicts classes that the data does not have. Check the preprocessor.")
    return mask, approximate


@dataclass
class LearnerRun(Generic[_T]):
    """One learner's results, fold by fold, up to its first failure."""

    results: list[_T] = field(default_factory=list)
    failure: str | None = None
    #: The folds in which a rule could not meet its aim.
    n_unmet: int = 0


def learner_list(learners: Iterable[Learner]) -> list[Learner]:
    learners = [learners] if isinstance(learners, Learner) else list(learners)
    if not learners or not all(isinstance(learner, Learner) for learner in learners):
        raise ValueError("Give a list of one or more learners, like [NCCLearner()].")
    return learners


def run_folds(
    folds: Folds,
    learners: Sequence[Learner],
    work: Work[_T],
    preprocessor: Preprocessor,
    n_jobs: int | None,
    callback: Progress,
) -> list[LearnerRun[_T]]:
    """Return a run per learner. Each distinct notice is given once, and so is each failure."""
    runs: list[LearnerRun[_T]] = [LearnerRun() for _ in learners]
    for learner in learners if folds.train is folds.test and not folds.is_on_training else ():
        for role in ("group", "time") if isinstance(learner, DecisionLearner) else ():
            if (name := getattr(learner, role)) and not getattr(folds, role):
                notify(
                    f"{learner.name} has '{name}' as its {role}, but these folds do not, so the "
                    f"scores may be too good. Choose it as the evaluation's {role} too."
                )
    learners = [folds.passed_to(learner) for learner in learners]

    def jobs() -> Iterator[Job[dict[int, _Attempt[_T]]]]:
        for train, test in folds.tables():
            going = {index: x for index, x in enumerate(learners) if runs[index].failure is None}
            yield partial(_run_fold, work, going, preprocessor, train, test)

    messages: dict[str, None] = {}
    for by_learner, notices in run_jobs(jobs(), len(folds.splits), n_jobs, callback):
        messages |= dict.fromkeys(notices)
        for index, attempt in by_learner.items():
            run = runs[index]
            messages |= dict.fromkeys(x for x in attempt.notices if not isinstance(x, UnmetAim))
            run.n_unmet += any(isinstance(x, UnmetAim) for x in attempt.notices)
            run.failure = run.failure or attempt.failure
            run.results += attempt.results
    for message in messages:
        notify(message)
    for learner, run in zip(learners, runs, strict=True):
        if run.failure:
            notify(f"{learner.name} failed: {run.failure}")
        elif run.n_unmet:
            notify(
                f"The aim of {learner.name} cannot be met in {run.n_unmet} of "
                f"{counted(len(run.results), 'fold')}, whose rows all count as undecided. "
                "Give its Decision Rule the data to see what would help."
            )
    return runs


class _Attempt(NamedTuple, Generic[_T]):
    #: The fold's result, or none if it failed.
    results: list[_T]
    failure: str | None
    notices: list[str]


def _run_fold(
    work: Work[_T],
    learners: dict[int, Learner],
    preprocessor: Preprocessor,
    train: Table,
    test: Table,
    progress: Progress,
) -> dict[int, _Attempt[_T]]:
    train = preprocessor(train) if preprocessor and learners else train
    results = {}
    for done, (index, learner) in enumerate(learners.items()):
        report = nth_part(progress, done, len(learners))
        results[index] = _attempt(partial(work, learner, train, test), report)
    return results


def _attempt(job: Job[_T], progress: Progress) -> _Attempt[_T]:
    """Return the job's result or its failure. What the callback raises is passed on."""
    is_cancelled = False

    def report(share: float) -> None:
        nonlocal is_cancelled
        is_cancelled = True
        progress(share)
        is_cancelled = False

    with collect() as notices:
        try:
            report(0)
            return _Attempt([job(report)], None, notices)
        except Exception as error:
            if is_cancelled:
                raise
            return _Attempt([], str(error) or type(error).__name__, notices)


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
