"""Progress reports, which are also the points where long work can be cancelled."""

from collections.abc import Callable
from typing import TypeAlias

#: Told the share of the work that is done. It cancels the work by raising.
Progress: TypeAlias = Callable[[float], object]


def no_progress(_share: float) -> None:
    """Ignore a progress report."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a step that spans `start` to `end` of the whole job."""
    return lambda share: progress(start + share * (end - start))


def nth_part(progress: Progress, done: int, n_steps: int) -> Progress:
    """Report one of `n_steps` equal steps, after `done` others."""
    return part_of(progress, done / n_steps, (done + 1) / n_steps)


def pulse(progress: Progress, share: float = 0.0) -> Progress:
    """Report a step of unknown length: always the same share, so that it can be cancelled."""
    return lambda _: progress(share)


def never_falling(progress: Progress) -> Progress:
    """Report the furthest share so far. A step may then report 0 just to allow cancelling."""
    furthest = 0.0

    def report(share: float) -> object:
        nonlocal furthest
        furthest = max(furthest, share)
        return progress(furthest)

    return report
