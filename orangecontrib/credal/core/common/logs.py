"""Arithmetic on log probabilities, where zeros and overflow need care."""

import numpy as np

from .arrays import Floats

# Finite stand-ins for log 0 keep NaN out of every difference. A zero in a lower bound outweighs
# any number of zeros in an upper bound: a class that may be impossible dominates nothing.
_LOWER_ZERO = -1e14
_UPPER_ZERO = -1e8
#: Every stand-in for an infinite log is a whole number further from 0 than this.
STAND_INS = 1e7
_LEAST = np.finfo(float).min


def log_lower(count: Floats, total: Floats | float = 1.0) -> Floats:
    """Return log(count / total) for a lower bound, where 0 / 0 is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmax(np.log(count / total), _LOWER_ZERO)


def log_upper(count: Floats, total: Floats | float = 1.0) -> Floats:
    """Return log(count / total) for an upper bound, where 0 / 0 is 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.maximum(np.log(np.fmin(count / total, np.where(total, np.inf, 1))), _UPPER_ZERO)


def log_sum(logs: Floats) -> Floats:
    """Return log Σ exp over the last axis; scipy's logsumexp costs several times more."""
    if logs.ndim == 2 and logs.shape[1] < 8 < len(logs):  # numpy is slow to reduce short rows
        logs = np.asfortranarray(logs)
    top = np.maximum(logs.max(axis=-1), _LEAST)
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


def with_infinities(logs: Floats) -> Floats:
    return np.where(np.abs(logs) > STAND_INS, np.copysign(np.inf, logs), logs)
