"""From bounds on log joint probabilities to bounds on class probabilities."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..common.arrays import Floats
from ..common.logs import log_sum_of_others


class Joints(NamedTuple):
    """Bounds on log P(class, row), with the adversary's whole mass on the class and with none."""

    lower: Floats
    upper: Floats
    lower_plain: Floats
    upper_plain: Floats


def interval_bounds(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Bound the posterior when each class's joint moves freely in its interval."""
    return expit(lower - log_sum_of_others(upper)), expit(upper - log_sum_of_others(lower))


def hidden_row_bounds(joints: Joints) -> tuple[Floats, Floats]:
    """Bound the posterior when exactly one class gets the adversary's mass."""
    lower = joints.lower - log_sum_of_others(joints.upper_plain)
    upper = joints.upper - log_sum_of_others(joints.lower_plain)
    most = _rivals_with_one_moved(joints.upper_plain, joints.upper, 1)
    least = _rivals_with_one_moved(joints.lower_plain, joints.lower, -1)
    lower = np.minimum(lower, joints.lower_plain - most)
    upper = np.maximum(upper, joints.upper_plain - least)
    return expit(lower), expit(upper)


def _rivals_with_one_moved(plain: Floats, moved: Floats, direction: int) -> Floats:
    """Return each class's rivals' log total, after moving the rival that shifts it furthest."""
    # Rank the shifts exp(moved) - exp(plain) by sign, then by size in logs, as they may underflow.
    sign = direction * np.sign(moved - plain)
    with np.errstate(divide="ignore"):
        size = np.maximum(moved, plain) + np.log(-np.expm1(-np.abs(moved - plain)))
    ranking = np.lexsort((sign * np.where(sign == 0, 0, size), sign), axis=1)
    classes = np.arange(plain.shape[1])
    is_best, is_second = classes == ranking[:, -1:], classes == ranking[:, -2:-1]
    with_best = log_sum_of_others(np.where(is_best, moved, plain))
    with_second = log_sum_of_others(np.where(is_second, moved, plain))
    return np.where(is_best, with_second, with_best)
