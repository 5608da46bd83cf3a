"""log R, the relative likelihood of the best model in which a does not beat b, for given counts."""

import numpy as np

from ..common.arrays import Floats, Ints
from ..common.logs import log_sum
from ..common.progress import Progress
from ..credal.dominance import Pairs
from .bounds import term_bounds
from .gains import RowCounts
from .solver import most_likely, most_likely_upset
from .steps import weighted


def upset_range(
    rows: RowCounts, a: Ints, b: Ints, floor: Floats, progress: Progress, *, stop: bool
) -> tuple[Floats, Floats]:
    """Return a value that log R reaches, and one that it does not pass unless below `floor`.

    They differ only if EM runs out of steps. With `stop`, reaching the floor is answer enough.
    """
    every = np.arange(len(a))
    peaks = peaks_of(rows)
    best = most_likely(rows, peaks, peaks.max(axis=1), progress)
    value, highest = np.zeros((2, len(a)))
    row, a, b = pairs = Pairs(every, a, b).take(best.log_joint[every, a] > best.log_joint[every, b])
    if len(row):
        terms = term_bounds(
            lambda w: _gain(rows, row, a, w), lambda w: _gain(rows, row, b, w), peaks[row], a, b
        )
        level = best.value[row] + floor[row]
        upset = most_likely_upset(rows, pairs, terms, level, progress, stop=stop)
        value[row] = upset.value - best.value[row]
        highest[row] = np.where(upset.unfinished, log_sum(terms), upset.value) - best.value[row]
    # Below the true summit the ratio is too high: it still bounds, but may not be reached.
    return np.where(best.unfinished, -np.inf, np.minimum(value, 0)), np.minimum(highest, 0)


def peaks_of(rows: RowCounts) -> Floats:
    """Return g(1) as rows × classes."""
    row, c = np.indices(rows.plain.shape).reshape(2, -1)
    return weighted(rows, row, c, np.ones(len(row)))[0].reshape(rows.plain.shape)


def _gain(rows: RowCounts, row: Ints, c: Ints, w: float) -> Floats:
    """Return g(w), which has no bound for a negative weight that the counts cannot bear."""
    is_borne = rows.depth[row, c] + w > 0
    return np.where(is_borne, weighted(rows, row, c, np.where(is_borne, w, 0))[0], np.inf)
