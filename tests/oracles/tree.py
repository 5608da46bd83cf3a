"""TANC, TANC* and TAN: every hidden row and every completion."""

from functools import lru_cache
from itertools import product
from math import prod

import numpy as np

from . import completions, rows_of_class


def count_tables(problem, rows, weights, smoothing):
    """Each feature's smoothed counts, as parent's values × own values."""
    tables, sizes = [], problem["cardinalities"]
    for i, j in enumerate(problem["parents"]):
        shape = (sizes[j] if j >= 0 else 1, sizes[i])
        table = np.full(shape, smoothing / (problem["n_classes"] * prod(shape)))
        for row, weight in zip(rows, weights, strict=True):
            if row[i] >= 0 and (j < 0 or row[j] >= 0):
                table[row[j] if j >= 0 else 0, row[i]] += weight
        tables.append(table)
    return tables


def estimates(tables, empty):
    totals = [table.sum(axis=-1, keepdims=True) for table in tables]
    return [
        np.divide(table, total, out=np.full(table.shape, empty), where=total > 0)
        for table, total in zip(tables, totals, strict=True)
    ]


def likelihood(problem, conditionals, row):
    """P(row | class), summed over the gaps. Gaps with nothing below them sum to 1.

    The tables may have more axes in front, which run over models.
    """
    parents = problem["parents"]
    used = set()
    for i in np.flatnonzero(np.array(row) >= 0):
        while i >= 0:
            used.add(i)
            i = parents[i]
    return sum(
        prod(conditionals[i][..., x[parents[i]] if parents[i] >= 0 else 0, x[i]] for i in used)
        for (x,) in completions([row], used, problem["cardinalities"])
    )


def _local_models(tables, mass):
    """Each conditional distribution puts its own mass on any one value."""
    choices = [product(range(table.shape[1]), repeat=len(table)) for table in tables]
    for chosen in product(*choices):
        yield [t + mass * np.eye(t.shape[1])[list(c)] for t, c in zip(tables, chosen, strict=True)]


def _stacked(models):
    """Each feature's tables in all the models, as one array."""
    return [np.array(tables) for tables in zip(*models, strict=True)]


@lru_cache(maxsize=1)
def _hidden_rows(cardinalities, parents):
    """The counts of every possible row."""
    problem = {"cardinalities": cardinalities, "parents": parents, "n_classes": 1}
    rows = product(*map(range, cardinalities))
    return _stacked(count_tables(problem, [row], [1], 0) for row in rows)


def joint_ranges(problem, c, row, local):
    """The least and greatest P(c, row): without the adversary's mass on class c, and with it."""
    smoothing = problem["s"] * problem["epsilon"]
    mass = problem["s"] - smoothing
    rows, weights = rows_of_class(problem, c)
    n = sum(weights) + smoothing / problem["n_classes"]
    fillings = completions(rows, problem["non_mar_training"], problem["cardinalities"])
    models = [count_tables(problem, filled, weights, smoothing) for filled in fillings]
    if local:
        plain = _stacked(model for tables in models for model in _local_models(tables, mass))
    else:
        plain = _stacked(models)
        hidden = _hidden_rows(tuple(problem["cardinalities"]), tuple(problem["parents"]))
        pushed = [t[:, None] + mass * h for t, h in zip(plain, hidden, strict=True)]

    def extremes(tables):
        lowest, highest = (likelihood(problem, estimates(tables, x), row) for x in (0.0, 1.0))
        return np.array([np.min(lowest), np.max(highest)])

    without = extremes(plain)
    return n * without, (n + mass) * (without if local else extremes(pushed))


def _models(problem, row, local):
    """Per filling of the row and class of the hidden row: each class's extreme joints."""
    classes = range(problem["n_classes"])
    for (filled,) in completions([row], problem["non_mar_test"], problem["cardinalities"]):
        ranges = [joint_ranges(problem, c, filled, local) for c in classes]
        for hidden in classes:
            yield np.array([ranges[c][c == hidden] for c in classes]).T


def margins(problem, row, local=False):
    least = np.inf
    for lower, upper in _models(problem, row, local):
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(lower[:, None] > 0, np.log(lower[:, None] / upper[None]), -np.inf)
        least = np.minimum(least, ratios)
    return least


def probability_bounds(problem, row, local=False):
    """For epsilon > 0."""
    models = list(_models(problem, row, local))
    lower = [low / (low + high.sum() - high) for low, high in models]
    upper = [high / (high + low.sum() - low) for low, high in models]
    return np.min(lower, axis=0), np.max(upper, axis=0)


def precise_probabilities(problem, row):
    joints = []
    for c in range(problem["n_classes"]):
        rows, weights = rows_of_class(problem, c)
        tables = estimates(count_tables(problem, rows, weights, problem["s"]), 0.0)
        n = sum(weights) + problem["s"] / problem["n_classes"]
        joints.append(n * likelihood(problem, tables, row))
    return np.array(joints) / sum(joints)
