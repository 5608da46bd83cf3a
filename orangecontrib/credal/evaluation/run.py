"""Fits and tests learners fold by fold."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.evaluation.testing import Validation

from ..base.learner import fit
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import Bools
from ..core.common.progress import Progress, no_progress, part_of
from ..data.classes import spread
from ..data.grouping import GroupArgument
from ..deciding.rules import Costs
from .folds import Folds, make_folds
from .results import EvaluationResults, Outcome, joined
from .runner import learner_list, run_folds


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
    best, probabilities = reading.guesses.in_classes(model.domain.class_var, class_var)
    return Outcome(mask, approximate, best, probabilities)


def sets_in(
    class_var: DiscreteVariable, reading: Reading, progress: Progress
) -> tuple[Bools, Bools]:
    """Return the sets with a column per class of the evaluation, and the approximate rows."""
    own, approximate = reading.sets(progress)
    mask = spread(reading.for_user(own), list(reading.class_var.values), class_var)
    if mask.sum() < own.sum():
        raise ValueError("It predicts classes that the data does not have. Check the preprocessor.")
    return mask, approximate
