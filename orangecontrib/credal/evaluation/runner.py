"""Does some work for every learner in every fold. A learner that fails does not stop the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from Orange.base import Learner
from Orange.data import Table

from ..base.jobs import Job, run_jobs
from ..core.common.progress import Progress, nth_part
from ..data.notices import collect, notify
from ..data.words import counted
from ..deciding.learner import DecisionLearner
from ..deciding.model import UnmetAim
from .folds import Folds

_T = TypeVar("_T")
#: Takes a learner, one fold's training and test tables, and a progress callback.
Work: TypeAlias = Callable[[Learner, Table, Table, Progress], _T]
Preprocessor: TypeAlias = Callable[[Table], Table] | None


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

    def jobs() -> Iterator[Job[dict[int, tuple[_T | _Failure, list[str]]]]]:
        for train, test in folds.tables():
            going = {index: x for index, x in enumerate(learners) if runs[index].failure is None}
            yield partial(_run_fold, work, going, preprocessor, train, test)

    messages: dict[str, None] = {}
    for by_learner, notices in run_jobs(jobs(), len(folds.splits), n_jobs, callback):
        messages |= dict.fromkeys(notices)
        for index, (result, own_notices) in by_learner.items():
            messages |= dict.fromkeys(x for x in own_notices if not isinstance(x, UnmetAim))
            runs[index].n_unmet += any(isinstance(x, UnmetAim) for x in own_notices)
            if isinstance(result, _Failure):
                runs[index].failure = runs[index].failure or result.reason
            else:
                runs[index].results.append(result)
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


class _Failure(NamedTuple):
    reason: str


def _run_fold(
    work: Work[_T],
    learners: dict[int, Learner],
    preprocessor: Preprocessor,
    train: Table,
    test: Table,
    progress: Progress,
) -> dict[int, tuple[_T | _Failure, list[str]]]:
    """Return each learner's result and notices."""
    train = preprocessor(train) if preprocessor and learners else train
    results = {}
    for done, (index, learner) in enumerate(learners.items()):
        report = nth_part(progress, done, len(learners))
        with collect() as notices:
            results[index] = _attempt(partial(work, learner, train, test), report), notices
    return results


def _attempt(job: Job[_T], progress: Progress) -> _T | _Failure:
    """Return the job's result or its failure. What the callback raises is passed on."""
    is_cancelled = False

    def report(share: float) -> None:
        nonlocal is_cancelled
        is_cancelled = True
        progress(share)
        is_cancelled = False

    try:
        report(0)
        return job(report)
    except Exception as error:
        if is_cancelled:
            raise
        return _Failure(str(error) or type(error).__name__)
