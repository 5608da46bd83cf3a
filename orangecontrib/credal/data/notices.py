"""Messages about data that could be used, but not quite as it came."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# warnings.catch_warnings is global, so it cannot tell one widget's thread from another's.
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)

_PACKAGE = "orangecontrib.credal"


class CredalWarning(UserWarning):
    """Something in the data was left out, or was read in a way that you should check."""


def notify(message: str) -> None:
    """Warn the calling script, or hand the message to whoever is collecting."""
    collected = _collected.get()
    if collected is None:
        warnings.warn(message, CredalWarning, stacklevel=_depth_in_package())
    elif message not in collected:
        collected.append(message)


@contextmanager
def collect() -> Iterator[list[str]]:
    """Gather this thread's messages in a list instead of warning."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def _depth_in_package() -> int:
    depth, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_PACKAGE):
        depth, frame = depth + 1, frame.f_back
    return depth
