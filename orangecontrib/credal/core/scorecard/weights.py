"""Fits the tables' weights to the log loss of rows that are left out of the counts."""

from enum import IntEnum
from functools import lru_cache

import numpy as np
from scipy.optimize import Bounds, minimize

from ..common.arrays import Bools, Floats, Ints
from ..common.progress import Progress, part_of
from ..counting.counts import Sample
from ..counting.slots import VALUES
from .factors import Tallies
from .rows import Drawn
from .state import NO_PARENT, Scorecard


class Kind(IntEnum):
    CLASS = 0
    CATEGORICAL = 1
    NUMERIC = 2
    PAIR = 3


# By kind: what its shared weight is pulled toward, and how hard.
_KIND_CENTRE, _KIND_PULL = np.array([1.0, 0, 0, 0]), np.array([20.0, 2, 2, 2])
#: By kind: how hard a table's own weight is pulled toward the shared one.
_TABLE_PULL = np.array([30.0, 3, 3, 30])
#: With this many rows those pulls are doubled, and with fewer they grow further.
_FEW_ROWS = 1500
_MOST_STEPS = 100
#: Gains in log likelihood: pure noise passes the first about once in 15, the second once in 100.
_BEYOND_CHANCE, _BEYOND_DOUBT = 3.0, 7.0


def left_out_logs(card: Scorecard, drawn: Drawn, met: Bools, progress: Progress) -> Floats:
    """Return tables × classes × rows: each row's log factors from counts that lack that row.

    The class table is first. `met` says, as the card's tables × folds, which rows meet a table.
    """
    sample, units, tallies = drawn.sample, drawn.units, Tallies(card)
    class_mass, single_mass, pair_mass, even_mass, _ = card.priors
    own = units * (sample.classes == np.arange(sample.n_classes)[:, None])

    def without_row(counts: Floats) -> Floats:
        return np.maximum(counts.T - own, 0)

    @lru_cache(maxsize=256)  # a wide table has too many to keep
    def bins_of(b: int) -> Ints:
        return card.binnings[b].of(sample.codes)

    logs = np.empty((len(card.tables) + 1, *own.shape), dtype=np.float32)
    logs[0] = np.log(without_row(tallies.per_class[None]) + class_mass / sample.n_classes)
    place_of = {table: place for place, table in enumerate(card.tables, start=1)}
    for place, table in enumerate(card.tables, start=1):
        progress(place / len(logs))
        child = bins_of(table.child)
        if table.parent == NO_PARENT:
            hits, is_known = tallies.singles[table.child][VALUES], child >= 0
            alike = np.maximum(hits.sum(axis=1)[child] - units, 0) + even_mass / len(hits)
            prior = single_mass * alike / (np.maximum(hits.sum() - units, 0) + even_mass)
            totals = without_row(hits.sum(axis=0, keepdims=True)) + single_mass
            factors = (without_row(hits[child]) + prior) / totals
        else:
            hits, parent = tallies.pair(table)[VALUES, VALUES], bins_of(table.parent)
            is_known = (child >= 0) & (parent >= 0)
            mean = np.exp(logs[place_of[table._replace(parent=NO_PARENT)]], dtype=float)
            totals = without_row(hits.sum(axis=1)[parent]) + pair_mass
            factors = (without_row(hits[parent, child]) / mean + pair_mass) / totals
        logs[place] = np.log(factors) * (is_known & met[place - 1, drawn.folds])
    logs -= logs.mean(axis=1, keepdims=True)
    return logs


def fit_weights(logs: Floats, kinds: Ints, sample: Sample, progress: Progress) -> Floats:
    """Fit one weight per kind of table, and then each table's own, pulled toward its kind's.

    Among hundreds of tables some fit noise by luck. So if neither the kinds nor any one table do
    better than chance, only the class table is kept. If the kinds only just do, tables get no
    weights of their own.
    """
    is_kind = (kinds == np.arange(len(Kind))[:, None]).astype(logs.dtype)
    by_kind = np.tensordot(is_kind, logs, 1).astype(float)
    shared, gain = _least_loss(by_kind, sample, _KIND_CENTRE, _KIND_PULL, part_of(progress, 0, 0.1))
    # The best of T tables gains up to about 2·log T by luck.
    own_gain = _best_own_gain(logs, sample) - 2 * np.log(len(logs))
    if own_gain < _BEYOND_CHANCE and gain < _BEYOND_DOUBT:
        return (_KIND_CENTRE if gain < _BEYOND_CHANCE else shared)[kinds]
    pull = _TABLE_PULL[kinds] * (1 + _FEW_ROWS / sample.row_weights.sum())
    return _least_loss(logs, sample, shared[kinds], pull, part_of(progress, 0.1, 1))[0]


def _best_own_gain(logs: Floats, sample: Sample) -> float:
    """Return the most that one table adds to the class shares, as slope² / (2·curvature)."""
    rows, best = sample.row_weights, 0.0
    shares = np.bincount(sample.classes, rows, sample.n_classes) / rows.sum()
    for table in logs[1:]:
        centred = table - shares @ table
        slope = centred[sample.classes, np.arange(len(rows))] @ rows
        if slope > 0:
            best = max(best, slope / (2 * shares @ centred**2 @ rows) * slope)
    return best


def _least_loss(
    logs: Floats, sample: Sample, centre: Floats, pull: Floats, progress: Progress
) -> tuple[Floats, float]:
    """Minimise the log loss of softmax(Σ w·logs), plus Σ pull·(w - centre)² / 2, over w ≥ 0.

    Return the weights, and how much lower that sum is than at the centre.
    """
    # Loss per unit of weight keeps the numbers in range, whatever the weights' scale.
    unit = max(float(sample.row_weights.mean()), 1)
    rows, pull, flat = sample.row_weights / unit, pull / unit, logs.reshape(len(logs), -1)
    truth = sample.classes, np.arange(len(rows))
    # The search runs on weights scaled by a guess at the curvature, which saves most of its steps.
    scale = (pull + 0.1 * np.einsum("ij,ij->i", flat, flat) / sample.n_classes) ** -0.5
    steps = iter(np.linspace(0, 1, _MOST_STEPS + 1))

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * scale
        scores = (weights.astype(flat.dtype) @ flat).reshape(logs.shape[1:]).astype(float)
        scores -= scores.max(axis=0)
        errors = np.exp(scores)
        totals = errors.sum(axis=0)
        errors *= rows / totals
        errors[truth] -= rows
        value = rows @ (np.log(totals) - scores[truth]) + pull @ (weights - centre) ** 2 / 2
        return value, (flat @ errors.ravel().astype(flat.dtype) + pull * (weights - centre)) * scale

    found = minimize(
        loss,
        centre / scale,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, np.inf),
        callback=lambda _: progress(next(steps)),
        options={"maxiter": _MOST_STEPS, "ftol": np.finfo(flat.dtype).eps ** 0.5 / 300},
    )
    return found.x * scale, unit * (loss(centre / scale)[0] - found.fun)
