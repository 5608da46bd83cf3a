"""Lets several calls on one table share the work of reading it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from Orange.data import Table

_T = TypeVar("_T")
#: By the ids of a reader and a table: both, which keeps their ids theirs, and the result.
_memo: ContextVar[dict[tuple[int, int], tuple[object, Table, Any]] | None] = ContextVar(
    "memo", default=None
)


@contextmanager
def reading_once() -> Iterator[None]:
    """Within this, a table is read once by each reader. No table may change meanwhile."""
    outer = _memo.get()
    token = _memo.set({} if outer is None else outer)
    try:
        yield
    finally:
        _memo.reset(token)


def once(reader: object, table: Table, read: Callable[[Table], _T]) -> _T:
    """Return `read(table)`, or what it gave for this reader before. Do not change the result."""
    memo, key = _memo.get(), (id(reader), id(table))
    if memo is None:
        return read(table)
    if key not in memo:
        memo[key] = reader, table, read(table)
    return memo[key][2]
