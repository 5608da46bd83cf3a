"""Sets by expected cost. `loss[a, y]` is the cost of answering a when y is true."""

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks
from ..common.progress import Progress, no_progress


def least_expectation(values: Floats, lower: Floats, upper: Floats) -> Floats:
    """Return, row by row, the least Σ values·q over the distributions q within the bounds.

    Every class starts at its lower bound, and the rest goes to the smallest values first.
    """
    order = np.argsort(values, axis=1)
    room = np.take_along_axis(np.maximum(upper - lower, 0), order, axis=1)
    rest = np.maximum(1 - lower.sum(axis=1, keepdims=True), 0)
    added = np.clip(rest - (room.cumsum(axis=1) - room), 0, room)
    return np.asarray(
        (values * lower + np.take_along_axis(values, order, axis=1) * added).sum(axis=1)
    )


def upper_cost(loss: Floats, answers: Ints, lower: Floats, upper: Floats) -> Floats:
    return -least_expectation(-loss[answers], lower, upper)


def cost_sets(
    loss: Floats,
    undecided: float | None,
    probabilities: Floats,
    bounds: tuple[Floats, Floats],
    progress: Progress = no_progress,
) -> Bools:
    """Return the unbeaten classes, and the next cheapest where the only one costs too much."""
    sets, tolerance = np.empty(probabilities.shape, dtype=bool), TOLERANCE * loss.max()
    for block in blocks(len(sets), loss.size, progress):
        sets[block] = _unbeaten(loss, bounds[0][block], bounds[1][block], tolerance)
    if undecided is not None:
        rows = np.flatnonzero(sets.sum(axis=1) == 1)
        most = upper_cost(loss, sets[rows].argmax(axis=1), bounds[0][rows], bounds[1][rows])
        rows = rows[most > undecided + tolerance]
        sets[rows, np.where(sets[rows], np.inf, probabilities[rows] @ loss.T).argmin(axis=1)] = True
    return sets


def _unbeaten(loss: Floats, lower: Floats, upper: Floats, tolerance: float) -> Bools:
    """a beats b if Σ_y (L[b, y] - L[a, y])·q_y > 0 for every q within the bounds."""
    # A screen first: whatever the bounds leave open goes to an answer's best or worst class.
    sure, rest = lower @ loss.T, np.maximum(1 - lower.sum(axis=1, keepdims=True), 0)
    least, most = sure + rest * loss.min(axis=1), sure + rest * loss.max(axis=1)
    kept = least <= most.min(axis=1, keepdims=True) + tolerance
    # Beating is transitive, so a class that is out needs no turn.
    row, a, b = np.nonzero(kept[:, :, None] & kept[:, None, :] & ~np.eye(len(loss), dtype=bool))
    for block in blocks(len(row), 4 * len(loss), most=65536):
        r, saving = row[block], loss[b[block]] - loss[a[block]]
        is_beaten = least_expectation(saving, lower[r], upper[r]) > tolerance
        kept[r[is_beaten], b[block][is_beaten]] = False
    return kept


def answer_costs(loss: Floats, undecided: float | None, sets: Bools, truth: Ints) -> Floats:
    """Return each answer's cost. With no cost for "undecided", a set costs its classes' mean."""
    sizes = sets.sum(axis=1)
    mean = (sets * loss.T[truth]).sum(axis=1) / sizes
    return mean if undecided is None else np.where(sizes == 1, mean, undecided)
