"""A result that is worked out when it is first needed."""

from collections.abc import Callable
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Deferred(Generic[_T]):
    """Call it for the result. What the work needed is then let go, and it is never pickled.

    >>> answer = Deferred(lambda: print("working") or 42)
    >>> answer(), answer()
    working
    (42, 42)
    """

    def __init__(self, work: Callable[[], _T]) -> None:
        self._work: Callable[[], _T] | None = work

    def __call__(self) -> _T:
        if (work := self._work) is not None:  # two threads may both do it, with one result
            self._result, self._work = work(), None
        return self._result

    def __getstate__(self) -> dict[str, object]:
        return {"_result": self(), "_work": None}


def ready(result: _T) -> Deferred[_T]:
    return Deferred(lambda: result)
