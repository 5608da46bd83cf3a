"""The array types and conventions that the whole core shares."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]

#: Told the share of the work that is done. It cancels the work by raising.
Progress: TypeAlias = Callable[[float], object]

#: The code of a gap that is missing at random. Values are coded from 0 up.
MAR = -1
#: The code of a gap that may hide any value.
NON_MAR = -2

#: A log margin must exceed this to count, so that a tie is never dominance.
TOLERANCE = 1e-9

# Finite stand-ins for log 0 keep NaN out of every difference. A zero in a lower bound outweighs
# any number of zeros in an upper bound: a class that may be impossible dominates nothing.
_LOWER_ZERO = -1e14
_UPPER_ZERO = -1e8
#: Every stand-in for an infinite log is a whole number further from 0 than this.
STAND_INS = 1e7

#: How many numbers a temporary array may hold.
_BLOCK_CELLS = 2_000_000


def no_progress(_share: float) -> None:
    """Ignore a progress report."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a step that spans `start` to `end` of the whole job."""
    return lambda share: progress(start + share * (end - start))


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


def log_lower(count: Floats, total: Floats | float = 1.0) -> Floats:
    """Return log(count / total) for a lower bound, where 0 / 0 is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmax(np.log(count / total), _LOWER_ZERO)


def log_upper(count: Floats, total: Floats | float = 1.0) -> Floats:
    """Return log(count / total) for an upper bound, where 0 / 0 is 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.maximum(np.log(np.fmin(count / total, np.where(total, np.inf, 1))), _UPPER_ZERO)


def blocks(
    n_items: int, cells_each: int, progress: Progress = no_progress, most: int = 4096
) -> Iterator[slice]:
    """Cut `n_items` into slices whose temporary arrays stay small, reporting progress."""
    size = max(1, min(most, _BLOCK_CELLS // max(cells_each, 1)))
    for start in range(0, n_items, size):
        progress(start / n_items)
        yield slice(start, min(start + size, n_items))


def reported_blocks(
    n_items: int, cells_each: int, progress: Progress, most: int = 4096
) -> Iterator[tuple[slice, Progress]]:
    """Yield the slices of `blocks`, each with its own part of the progress."""
    for block in blocks(n_items, cells_each, progress, most):
        yield block, part_of(progress, block.start / n_items, block.stop / n_items)


def distinct_rows(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """Return one index per distinct row, and each row's place among the distinct ones."""
    if rows.shape[1] == 0:
        return np.arange(min(len(rows), 1)), np.zeros(len(rows), dtype=np.intp)
    # Comparing rows as raw bytes is several times faster than np.unique(axis=0).
    as_bytes = np.dtype((np.void, rows.dtype.itemsize * rows.shape[1]))
    keys = np.ascontiguousarray(rows).view(as_bytes).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


def row_sums(terms: Floats) -> Floats:
    """Return sum(axis=1), several times faster for short rows."""
    return np.asarray(np.einsum("ij->i", terms))


def log_sum(logs: Floats) -> Floats:
    """Return log Σ exp over the last axis; scipy's logsumexp costs several times more."""
    top = np.maximum(logs.max(axis=-1), np.finfo(float).min)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(logs - top[..., None]).sum(axis=-1))


def softmax(logs: Floats) -> Floats:
    """Return each row's exp(logs), scaled to add up to 1."""
    return np.exp(logs - log_sum(logs)[:, None])


def log_sum_of_others(logs: Floats) -> Floats:
    """Return, for each entry, log Σ exp of the other entries on the last axis."""
    # Subtracting each entry from the total would lose the rest when one entry dwarfs it.
    others = np.full(logs.shape, -np.inf)
    others[..., 1:] = np.logaddexp.accumulate(logs[..., :-1], axis=-1)
    after = np.logaddexp.accumulate(logs[..., :0:-1], axis=-1)[..., ::-1]
    others[..., :-1] = np.logaddexp(others[..., :-1], after)
    return others
