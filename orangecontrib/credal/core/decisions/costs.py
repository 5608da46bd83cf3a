"""Sets by expected cost. `loss[a, y]` is the cost of answering a when y is true."""

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, blocks, row_sums
from ..common.progress import Progress, no_progress
from .sets import Span, top_class


def _cheapest(values: Floats, lower: Floats, upper: Floats) -> Floats:
    """Return, row by row, the distribution q within the bounds that has the least Σ values·q.

    Every class starts at its lower bound, and the rest goes to the smallest values first.
    """
    lower, upper = (np.broadcast_to(end, values.shape) for end in (lower, upper))
    order = np.argsort(values, axis=1) + values.shape[1] * np.arange(len(values))[:, None]
    room, added = np.maximum(upper - lower, 0).take(order), np.empty(values.shape)
    rest = np.maximum(1 - lower.sum(axis=1, keepdims=True), 0)
    added.put(order, np.clip(rest - (room.cumsum(axis=1) - room), 0, room))
    return lower + added


def upper_cost(costs: Floats, lower: Floats, upper: Floats) -> Floats:
    return row_sums(costs * _cheapest(-costs, lower, upper))


def _cost_ranges(loss: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest expected cost within the bounds, as rows × answers."""
    costs, ends = np.tile(loss, (len(lower), 1)), [x.repeat(len(loss), 0) for x in (lower, upper)]
    least, most = -upper_cost(-costs, *ends), upper_cost(costs, *ends)
    return least.reshape(lower.shape), most.reshape(lower.shape)


def cost_sets(
    loss: Floats,
    undecided: float | None,
    probabilities: Floats,
    bounds: tuple[Floats, Floats],
    progress: Progress = no_progress,
) -> Bools:
    """Decide a row for the answer of least upper cost, if that is within the cost of `undecided`.

    Any other row gets its unbeaten classes, and the next cheapest where only one is unbeaten.
    """
    sets, tolerance = np.empty(probabilities.shape, dtype=bool), TOLERANCE * loss.max()
    for block in blocks(len(sets), loss.size, progress):
        lower, upper, kept = bounds[0][block], bounds[1][block], sets[block]
        kept[:] = _unbeaten(loss, lower, upper, tolerance)
        if undecided is None:
            continue
        # An answer that is beaten has a greater upper cost than the one that beats it.
        most, (row, answer) = np.full(kept.shape, np.inf), np.nonzero(kept)
        most[row, answer] = upper_cost(loss[answer], lower[row], upper[row])
        is_within, is_single = most.min(axis=1) <= undecided + tolerance, kept.sum(axis=1) == 1
        rows = np.flatnonzero(is_single & ~is_within)
        expected = probabilities[block][rows] @ loss.T
        kept[rows, np.where(kept[rows], np.inf, expected).argmin(axis=1)] = True
        is_least = most <= most.min(axis=1, keepdims=True) + tolerance
        kept[is_within] = top_class(is_least[is_within])
    return sets


def open_cost_sets(
    loss: Floats,
    undecided: float | None,
    span: Span,
    bounds: tuple[Floats, Floats],
    progress: Progress,
) -> Bools:
    """A class that is beaten over the whole span is beaten in every filling."""
    sets, tolerance = np.empty(span.least.shape, dtype=bool), TOLERANCE * loss.max()
    for block in blocks(len(sets), loss.size, progress):
        _, least, most = span.take(block)
        lower, upper = np.minimum(bounds[0][block], least), np.maximum(bounds[1][block], most)
        sets[block] = _unbeaten(loss, lower, upper, tolerance)
        if undecided is None:
            continue
        lowest, highest = _cost_ranges(loss, lower, upper)
        safest = highest.min(axis=1, keepdims=True)
        may_be_safest = sets[block] & (lowest <= safest + tolerance)
        # Where a filling may cost more than a person does, it gets its next cheapest too.
        lowest, highest = _cost_ranges(loss, least, most)
        may_be_next = sets[block] | (lowest <= np.sort(highest)[:, 1:2] + tolerance)
        sets[block] = np.where(safest <= undecided + tolerance, may_be_safest, may_be_next)
    return sets


def _unbeaten(loss: Floats, lower: Floats, upper: Floats, tolerance: float) -> Bools:
    """a beats b if Σ_y (L[b, y] - L[a, y])·q_y > 0 for every q within the bounds."""
    # A screen first: whatever the bounds leave open goes to an answer's best or worst class.
    sure, rest = lower @ loss.T, np.maximum(1 - lower.sum(axis=1, keepdims=True), 0)
    least, most = sure + rest * loss.min(axis=1), sure + rest * loss.max(axis=1)
    kept = least <= most.min(axis=1, keepdims=True) + tolerance
    # Beating is transitive, so a class that is out is no rival.
    row, b = np.nonzero(kept & (kept.sum(axis=1, keepdims=True) > 1))
    rivals = kept[row]

    def leads(values: Floats) -> Floats:
        """Return how much less than b each answer costs, at the q with the least Σ values·q."""
        costs = _cheapest(values, lower[row], upper[row]) @ loss.T
        return costs[np.arange(len(b)), b][:, None] - costs

    # Any one q clears b of all rivals that have no lead there. The first q is b's best. Each next
    # one is the worst for the rival a that led by most, so a beats b or is a rival no more.
    lead = leads(loss[b])
    while len(b):
        rivals &= lead > tolerance
        is_open = kept[row, b] & rivals.any(axis=1)
        row, b, rivals = row[is_open], b[is_open], rivals[is_open]
        a = np.where(rivals, lead[is_open], -np.inf).argmax(axis=1)
        lead = leads(loss[b] - loss[a])
        kept[row, b] = lead[np.arange(len(a)), a] <= tolerance
    return kept


def answer_costs(loss: Floats, undecided: float | None, sets: Bools, truth: Ints) -> Floats:
    """Return each answer's cost. With no cost for "undecided", a set costs its classes' mean."""
    sizes = sets.sum(axis=1)
    mean = (sets * loss.T[truth]).sum(axis=1) / sizes
    return mean if undecided is None else np.where(sizes == 1, mean, undecided)
