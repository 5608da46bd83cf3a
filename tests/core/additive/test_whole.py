"""Bands and roundings against brute force."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit

from orangecontrib.credal.core.additive import rounding_search
from orangecontrib.credal.core.additive.banding import best_runs
from orangecontrib.credal.core.additive.rounding_search import Levels, best_whole_points
from orangecontrib.credal.core.common.progress import no_progress
from tests.oracles import points as oracle


@pytest.mark.parametrize("seed", range(30))
def test_runs_are_the_best_of_all_ways_to_part_the_points(seed):
    rng = np.random.default_rng(seed)
    size, most, shortest = rng.integers([1, 1, 1], [11, 6, 4])
    points, weights, price = rng.normal(size=size), rng.uniform(0.1, 2, size), rng.choice([0, 0.5])
    ends = np.arange(size + 1)
    starts = best_runs(points, weights, most, price, ends - ends[:, None] >= shortest)
    assert len(starts) < most
    assert oracle.loss_of_runs(points, weights, starts, price) == pytest.approx(
        oracle.least_loss_of_runs(points, weights, most, price, shortest)
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_search_reaches_the_best_roundings_of_two_alike_features(seed, monkeypatch):
    """Each alone rounds to 0, though together they are worth a point."""
    monkeypatch.setattr(rounding_search, "_PULL", 0.01)
    rng = np.random.default_rng(seed)
    first = rng.integers(2, size=400)
    bands = [first, np.where(rng.random(400) < 0.05, 1 - first, first)]
    steps, unit = rng.uniform(0.35, 0.49, 2), np.log(2)
    targets = unit * (steps @ bands) - 1

    def loss(whole):
        scores = unit * (np.array(whole) @ bands)
        return minimize_scalar(
            lambda x: (np.logaddexp(0, scores + x) - expit(targets) * (scores + x)).sum()
        ).fun

    lines = [
        Levels(np.arange(2), rows, np.array([0, step]), n_bands=2, direction=0, is_straight=False)
        for rows, step in zip(bands, steps, strict=True)
    ]
    wholes, _ = best_whole_points(lines, targets, np.ones(400), unit, no_progress)
    best = min(map(loss, product(range(4), repeat=2)))
    assert loss([np.diff(whole)[0] for whole in wholes]) == pytest.approx(best)
    assert best < loss([0, 0]) - 1
