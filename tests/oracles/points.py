"""Whole points from their definition, as a person with a pencil would add them up.

A line is a list of bands, each with its `points` and either `values` or a range `low` to `high`.
A cell is a value's name, a number, or None for a blank.
"""

from fractions import Fraction
from itertools import combinations, pairwise
from math import ceil, floor

import numpy as np


def points_of(bands, cell):
    named = [band.points for band in bands if cell in band.values]
    (points,) = named or [x.points for x in bands if not x.values and x.low <= cell < x.high]
    return points


def blank_options(bands, own, training_cells, is_trusted):
    """Return the points that a blank may count as. A mean is rounded away from the blank's own."""
    known = [points_of(bands, cell) for cell in training_cells if cell is not None]
    n_blank = len(training_cells) - len(known)
    if is_trusted and n_blank >= 5:
        return [own]
    if n_blank < 5 or n_blank < len(training_cells) / 10:
        return [own, *(band.points for band in bands)]
    mean = Fraction(sum(known), len(known))
    return [own, ceil(mean) if mean > own else floor(mean)]


def totals(constant, lines, blanks, cells):
    """Return the lowest and the highest of all the totals that the row may have."""
    possible = {constant}
    for bands, options, cell in zip(lines, blanks, cells, strict=True):
        choices = options if cell is None else [points_of(bands, cell)]
        possible = {total + points for total in possible for points in choices}
    return min(possible), max(possible)


def probability(total, doubling, at):
    odds = at[1] * 2 ** ((total - at[0]) / doubling)
    return odds / (1 + odds)


def loss_of_runs(points, weights, starts, price):
    runs = [slice(*ends) for ends in pairwise([0, *starts, len(points)])]
    errors = [points[run] - np.average(points[run], weights=weights[run]) for run in runs]
    return weights @ np.concatenate(errors) ** 2 + price * len(runs)


def least_loss_of_runs(points, weights, most, price, shortest):
    """Try every way to part the points into at most `most` runs, none under the `shortest`."""
    ways = (x for n in range(most) for x in combinations(range(1, len(points)), n))
    return min(
        loss_of_runs(points, weights, starts, price)
        for starts in ways
        if not starts or np.diff([0, *starts, len(points)]).min() >= shortest
    )
