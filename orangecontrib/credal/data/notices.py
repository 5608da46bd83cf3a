"""Messages about data that could be used, but not quite as it came; and the words they use."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import isnan

# warnings.catch_warnings is global, so it cannot tell one widget's thread from another's.
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)

DASH = "–"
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


def listed(items: Iterable[str], most: int = 6) -> str:
    """Join items for a message, cutting a long list short."""
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def quoted(names: Iterable[str], most: int = 6) -> str:
    return listed((f"'{name}'" for name in names), most)


def counted(number: float, noun: str, plural: str = "") -> str:
    """Return "1 row", "2 rows" or, for weighted counts, "2.5 rows"."""
    text = f"{number:,.0f}" if number == round(number) else f"{number:,.1f}"
    return f"{text} {noun if number == 1 else plural or noun + 's'}"


def cell_text(name: str) -> str:
    """Return a name for a cell of ours, in quotes if an Excel file would take it for a formula."""
    return f'"{name}"' if name.startswith(("=", "{=")) else name


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds to 0% or 100% what is not: "100% right" must mean no mistakes."""
    if isnan(share):
        return DASH
    step = 10.0 ** -(decimals + 2)
    if 0 < share < step / 2 or 1 - step / 2 <= share < 1 - 1e-12:
        return f"<{step:.{decimals}%}" if share < 0.5 else f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"


def number(value: float, decimals: int = 2) -> str:
    """Return a number as it is shown.

    >>> number(1234.5), number(-0.001)
    ('1,234.50', '0.00')
    """
    return DASH if isnan(value) else f"{value:z,.{decimals}f}".replace("inf", "∞")


def amount(count: float) -> str:
    """Return a count of rows, which weights may have made fractional."""
    return number(count, 0 if count % 1 == 0 else 1)
