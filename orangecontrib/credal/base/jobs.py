"""Shares out the cores: runs jobs here or through joblib, and keeps a fit to one thread."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count as counting
from itertools import islice
from threading import Lock
from typing import TypeAlias, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from ..core.common.progress import Progress, no_progress, nth_part
from ..data.notices import collect

_T = TypeVar("_T")
#: Takes a progress callback. To run in another process it must be picklable.
Job: TypeAlias = Callable[[Progress], _T]
_thread_pools = cache(ThreadpoolController)
_lock, _limit, _running_fits = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A fit takes many small steps, between which numpy's and scipy's threads fight for the cores.

    The limit is the whole process's, and widgets fit side by side, so the last fit lifts it.
    """
    global _running_fits
    with _lock:
        if not _running_fits:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _running_fits += 1
    try:
        yield
    finally:
        with _lock:
            _running_fits -= 1
            if not _running_fits:
                _limit.close()


def run_jobs(
    jobs: Iterable[Job[_T]], count: int, n_jobs: int | None, progress: Progress
) -> Iterator[tuple[_T, list[str]]]:
    """Yield each job's result and notices, in order. Jobs are made only shortly before they run."""
    if effective_n_jobs(n_jobs) == 1:
        # A loop's variable would hold on to one job's tables while the next job's are made.
        parts = (nth_part(progress, done, count) for done in counting())
        finished: Iterable[tuple[_T, list[str]]] = map(_with_notices, jobs, parts)
    else:
        finished = _in_parallel(iter(jobs), n_jobs)
    for done, result in enumerate(finished, start=1):
        yield result
        progress(done / count)


def _in_parallel(jobs: Iterator[Job[_T]], n_jobs: int | None) -> Iterator[tuple[_T, list[str]]]:
    calls = (delayed(_with_notices)(job, no_progress) for job in jobs)
    if get_active_backend()[0].supports_return_generator:
        yield from Parallel(n_jobs, return_as="generator")(calls)
        return
    # The multiprocessing backend returns only whole lists, so it gets a few jobs at a time.
    with Parallel(n_jobs) as parallel:
        while batch := list(islice(calls, 2 * effective_n_jobs(n_jobs))):
            yield from parallel(batch)


def _with_notices(job: Job[_T], progress: Progress) -> tuple[_T, list[str]]:
    with collect() as notices:
        return job(progress), notices
