"""Searches for the whole points whose totals are nearest to given log odds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit

from ..common.arrays import Floats, Ints
from ..common.progress import Progress

#: The precision, in log odds, that holds a level near its own curve's points.
_PULL = 8.0
_MOST_ROUNDS = 8
#: A line is rounded after each of these shifts, as only its differences matter.
_SHIFTS = np.arange(0, 1, 0.1)


class Levels(NamedTuple):
    """The places of one line that each get their own points. A number's bands come first."""

    of_slots: Ints
    of_rows: Ints
    #: What the curve gives each level, in points that are not yet whole.
    points: Floats
    n_bands: int
    direction: int
    is_straight: bool


def best_whole_points(
    lines: Sequence[Levels], targets: Floats, weights: Floats, unit: float, progress: Progress
) -> tuple[list[Floats], float]:
    """Return each line's whole points by level, and the log odds of a total of 0.

    The loss is the log loss against the probabilities of the `targets`. From the rounded curves,
    the search takes the best move as long as one helps. No step between two bands turns round.
    """
    wanted = expit(targets)
    if not lines:
        return [], _offset(np.zeros(len(targets)), wanted, weights)
    starts = np.cumsum([0, *(len(line.points) for line in lines)])
    places = np.column_stack([line.of_rows for line in lines]) + starts[:-1]
    by_level = sparse.csr_array(
        (np.full(places.size, unit), places.ravel(), np.arange(len(places) + 1) * len(lines)),
        shape=(len(places), starts[-1]),
    )
    rounded = [_rounded(line, weights * wanted * (1 - wanted)) for line in lines]
    whole, of_curves = np.concatenate(rounded), np.concatenate([line.points for line in lines])
    moves = sparse.block_diag([_moves(line) for line in lines], format="csr")
    steps = sparse.block_diag([_steps(line) for line in lines], format="csr")
    pull = sparse.block_diag([_centring(len(line.points)) for line in lines]).toarray()
    pull *= _PULL * unit**2
    for done in range(_MOST_ROUNDS):
        progress(done / _MOST_ROUNDS)
        scores = by_level @ whole
        scores += _offset(scores, wanted, weights)
        risks = expit(scores)
        # The slope of the chord keeps a row that is far off from asking for too long a move.
        errors = scores - targets
        chords = (risks - wanted) / np.where(np.abs(errors) > 1e-6, errors, np.inf)
        curvatures = weights * np.maximum(risks * (1 - risks), chords) + 1e-300
        shared = by_level.T @ curvatures
        hessian = (by_level.T @ by_level.multiply(curvatures[:, None])).toarray()
        hessian += pull - np.outer(shared, shared / curvatures.sum())  # the offset follows
        slopes = by_level.T @ (weights * (risks - wanted)) + pull @ (whole - of_curves)
        moved = _descended(whole, slopes, hessian, moves, steps)
        if np.array_equal(moved, whole):
            break
        whole = moved
    return np.split(whole, starts[1:-1]), _offset(by_level @ whole, wanted, weights)


def _offset(scores: Floats, wanted: Floats, weights: Floats) -> float:
    """Return the log odds to add, so that the mean probability is the wanted one."""

    def excess(offset: float) -> float:
        return float(weights @ (expit(scores + offset) - wanted))

    return float(brentq(excess, -scores.max() - 100, -scores.min() + 100))


def _centring(size: int) -> Floats:
    return np.eye(size) - 1 / size


def _rounded(line: Levels, by_row: Floats) -> Floats:
    points, n_bands = line.points.copy(), line.n_bands
    weights = np.bincount(line.of_rows, by_row, len(points)) + 1e-9
    if line.direction:  # a mean must not undo the order by its last digit
        points[:n_bands] = line.direction * np.maximum.accumulate(line.direction * points[:n_bands])
    if line.is_straight and n_bands > 1:
        ramp, sizes = np.arange(n_bands), weights[:n_bands]
        centred = ramp - np.average(ramp, weights=sizes)
        step = np.rint((sizes * centred) @ points[:n_bands] / (sizes @ centred**2))
        points -= np.average(points[:n_bands] - step * ramp, weights=sizes)
        points[:n_bands] = step * ramp
        return np.rint(points)
    tried = np.floor(points.round(9) + _SHIFTS[:, None])
    errors = tried - points
    errors -= np.average(errors, axis=1, weights=weights)[:, None]
    return np.asarray(tried[(errors**2 @ weights / weights.sum()).round(9).argmin()])


def _moves(line: Levels) -> Floats:
    """Return moves × levels: each level alone, and all bands on one side of each cut."""
    n_levels, n_bands = len(line.points), line.n_bands
    upward = np.triu(np.ones((n_bands, n_levels)))
    upward[:, n_bands:] = 0
    if line.is_straight and n_bands > 1:
        # The ramp may turn about any band.
        ramps = upward[1:].sum(axis=0) - np.arange(n_bands)[:, None] * upward[0]
        return np.vstack([np.eye(n_levels)[n_bands:], upward[:1], ramps])
    return np.vstack([np.eye(n_levels), upward, upward[:1] - upward[1:]])


def _steps(line: Levels) -> Floats:
    """Return cuts × levels: each step from band to band, signed so that it may not be negative."""
    steps = np.diff(np.eye(line.n_bands, len(line.points)), axis=0)
    rises = steps @ line.points
    if line.is_straight:
        rises[:] = rises.sum()
    return np.asarray(steps * (line.direction or np.where(rises < 0, -1, 1)[:, None]))


def _descended(
    whole: Floats, slopes: Floats, hessian: Floats, moves: sparse.csr_array, steps: sparse.csr_array
) -> Floats:
    """Lower  slopes·x + ½·xᵀ·hessian·x  by whole multiples of the moves, the best first."""
    bent = moves @ hessian
    sizes = np.asarray(moves.multiply(bent).sum(axis=1)).ravel()
    sizes = np.where(sizes > 1e-9 * hessian.max(), sizes, np.inf)  # some move a whole line
    effects, whole, slopes = (moves @ steps.T).tocoo(), whole.copy(), slopes.copy()
    effects.eliminate_zeros()
    for _ in range(20 * len(whole)):
        along = moves @ slopes
        lengths = np.rint(-along / sizes)
        # A move stops where a step that it shrinks has become flat.
        shrinks = lengths[effects.row] * effects.data < 0
        room = np.abs(lengths)
        np.minimum.at(room, effects.row[shrinks], (steps @ whole)[effects.col[shrinks]].clip(0))
        lengths = np.sign(lengths) * room
        gains = -lengths * (along + lengths * np.where(room, sizes, 0) / 2)
        if gains.max() < 1e-6:
            break
        best = int((gains >= gains.max() * (1 - 1e-6)).argmax())
        cells = slice(*moves.indptr[best : best + 2])
        whole[moves.indices[cells]] += lengths[best] * moves.data[cells]
        slopes += lengths[best] * bent[best]
    return whole
