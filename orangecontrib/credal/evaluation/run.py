"""Fits and tests learners fold by fold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from Orange.base import Learner, Model
from Orange.data import DiscreteVariable, Table
from Orange.evaluation.testing import Validation

from ..core.common.arrays import Progress, no_progress, part_of
from ..data.classes import spread
from ..data.notices import collect, notify
from ..data.precise import precise_prediction
from ..learners import CredalLearner, TANLearner
from .folds import Folds, make_folds
from .results import EvaluationResults, Outcome

_T = TypeVar("_T")
#: Work on one fold: takes a learner, the training and test tables, and a progress callback.
Job = Callable[[Learner, Table, Table, Progress], _T]


def evaluate(
    data: Table,
    learners: Iterable[Learner],
    sampling: Validation | None = None,
    *,
    test_data: Table | None = None,
    preprocessor: Callable[[Table], Table] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> EvaluationResults:
    """Test credal and ordinary learners on the same folds, by default 10 stratified ones.

    `sampling` is one of Orange's methods or `RepeatedCrossValidation`. The preprocessor, like the
    learners, sees only each fold's training rows. A learner that fails gets a warning and NaN
    scores, and the rest go on. `n_jobs` runs folds in parallel through joblib.
    """
    folds = make_folds(data, sampling, test_data)
    return evaluate_folds(folds, learners, preprocessor, n_jobs, callback)


def evaluate_folds(
    folds: Folds,
    learners: Iterable[Learner],
    preprocessor: Callable[[Table], Table] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> EvaluationResults:
    learners = learner_list(learners)
    job = partial(_test_fold, folds.class_var)
    outcomes = [
        found.reason
        if isinstance(found, Failure)
        else Outcome(*map(np.concatenate, zip(*found, strict=True)))
        for found in run_folds(folds, learners, job, preprocessor, n_jobs, callback)
    ]
    return EvaluationResults(folds, learners, outcomes)


def learner_list(learners: Iterable[Learner]) -> list[Learner]:
    learners = [learners] if isinstance(learners, Learner) else list(learners)
    if not learners or not all(isinstance(learner, Learner) for learner in learners):
        raise ValueError("Give a list of one or more learners, like [NCCLearner()].")
    return learners


def fit(learner: Learner, train: Table, progress: Progress) -> Model:
    # Not every learner from elsewhere takes a callback.
    is_ours = isinstance(learner, CredalLearner | TANLearner)
    return learner(train, progress) if is_ours else learner(train)


def _test_fold(
    class_var: DiscreteVariable, learner: Learner, train: Table, test: Table, progress: Progress
) -> Outcome:
    model = fit(learner, train, part_of(progress, 0, 0.5))
    own, predicted, probabilities = precise_prediction(model, test)
    names = list(own.values)
    best = spread(predicted[:, None] == np.arange(len(names)), names, class_var)
    mask, approximate = best, np.zeros(len(test), dtype=bool)
    if hasattr(model, "predict_set"):
        sets = model.predict_set(test, part_of(progress, 0.5, 1))
        mask, approximate = spread(sets.mask, names, class_var), sets.approximate
    if not mask.any(axis=1).all():
        raise ValueError("It predicts classes that the data does not have. Check the preprocessor.")
    return Outcome(mask, approximate, best.argmax(axis=1), spread(probabilities, names, class_var))


class Failure(NamedTuple):
    reason: str


class _Cancelled(BaseException):
    """Carries the callback's exception past the handler that catches a learner's failure."""


def run_folds(
    folds: Folds,
    learners: Sequence[Learner],
    job: Job[_T],
    preprocessor: Callable[[Table], Table] | None,
    n_jobs: int | None,
    callback: Progress,
) -> list[list[_T] | Failure]:
    """Return, per learner, the job's result in every fold, or the first failure."""
    n_folds = len(folds.splits)
    results: list[list[_T] | Failure] = [[] for _ in learners]

    def progress(share: float) -> None:
        try:
            callback(share)
        except Exception as error:
            raise _Cancelled from error

    def calls(is_parallel: bool) -> Iterator[Any]:
        for done, tables in enumerate(folds.tables()):
            report = (
                no_progress
                if is_parallel
                else part_of(progress, done / n_folds, (done + 1) / n_folds)
            )
            active = {i: x for i, x in enumerate(learners) if not isinstance(results[i], Failure)}
            yield delayed(_run_fold)(job, active, *tables, preprocessor, report)

    if effective_n_jobs(n_jobs) == 1:
        finished = (function(*args) for function, args, _ in calls(is_parallel=False))
    else:
        finished = Parallel(n_jobs, return_as="generator")(calls(is_parallel=True))
    messages: dict[str, None] = {}
    try:
        for done, (by_learner, notices) in enumerate(finished, start=1):
            messages |= dict.fromkeys(notices)
            _record(results, by_learner)
            progress(done / n_folds)
    except _Cancelled as cancelled:
        raise cancelled.__cause__ or cancelled from None
    for message in messages:
        notify(message)
    for learner, result in zip(learners, results, strict=True):
        if isinstance(result, Failure):
            notify(f"{learner.name} failed: {result.reason}")
    return results


def _record(results: list[list[_T] | Failure], by_learner: dict[int, _T | Failure]) -> None:
    for index, result in by_learner.items():
        so_far = results[index]
        if isinstance(so_far, Failure):
            continue
        if isinstance(result, Failure):
            results[index] = result
        else:
            so_far.append(result)


def _run_fold(
    job: Job[_T],
    learners: dict[int, Learner],
    train: Table,
    test: Table,
    preprocessor: Callable[[Table], Table] | None,
    progress: Progress,
) -> tuple[dict[int, _T | Failure], list[str]]:
    results: dict[int, _T | Failure] = {}
    with collect() as notices:
        train = preprocessor(train) if preprocessor and learners else train
        for done, (index, learner) in enumerate(learners.items()):
            report = part_of(progress, done / len(learners), (done + 1) / len(learners))
            try:
                report(0)
                results[index] = job(learner, train, test, report)
            except Exception as error:
                results[index] = Failure(str(error) or type(error).__name__)
    return results, notices
