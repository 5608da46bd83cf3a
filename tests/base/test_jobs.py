"""A fit runs on one BLAS thread, and leaves the user's own setting as it was."""

import pytest
from Orange.data import Table
from threadpoolctl import threadpool_info, threadpool_limits

from orangecontrib.credal import AdditiveLearner, ScorecardLearner
from orangecontrib.credal.base.jobs import one_blas_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("This BLAS has no threads to set.")
        yield


@pytest.mark.parametrize("learner", [AdditiveLearner(), ScorecardLearner()], ids=str)
def test_a_cancelled_fit_gives_the_threads_back(learner):
    def cancel(done):
        if done > 0.5:
            raise InterruptedError(blas_threads())

    with pytest.raises(InterruptedError, match=r"^\{1\}$"):
        learner(Table("iris"), cancel)
    assert blas_threads() == {2}


def test_fits_may_end_in_any_order():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert blas_threads() == {1}
    second.__exit__(None, None, None)
    assert blas_threads() == {2}
