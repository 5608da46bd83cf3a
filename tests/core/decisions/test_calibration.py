from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.credal.core.decisions.calibration import Calibration, calibrate
from tests.studies.calibration import calibration_error


def by_definition(p, temperature, floor, shares, offsets):
    powers = p**temperature * np.exp(offsets)
    return (1 - floor) * powers / powers.sum(axis=1, keepdims=True) + floor * shares


def overconfident(rng, n_rows, power=3, noise=0.0):
    true = rng.dirichlet(np.ones(3), n_rows)
    truth = (rng.random((n_rows, 1)) > true.cumsum(axis=1)).sum(axis=1)
    truth = np.where(rng.random(n_rows) < noise, rng.integers(3, size=n_rows), truth)
    return true**power / (true**power).sum(axis=1, keepdims=True), truth


@pytest.mark.parametrize("seed", range(6))
def test_no_point_of_a_grid_has_a_lower_loss(seed):
    rng = np.random.default_rng(seed)
    p, truth = overconfident(rng, 200, rng.choice([0.5, 8]), rng.choice([0, 0.3]))
    p[:5] = np.eye(3)[0]
    found = calibrate(p, truth, np.ones(200), 200)

    def loss(temperature, floor, b):
        q = by_definition(p, temperature, floor, np.bincount(truth) / 200, b)
        return -np.log(q[np.arange(200), truth]).sum() + np.log(temperature) ** 2 + 2 * b @ b

    least = loss(found.temperature, found.floor, found.offsets)
    grid = product(np.geomspace(0.02, 10, 40), np.geomspace(1e-4, 0.99, 30))
    assert least <= min(loss(*x, b) for x in grid for b in (np.zeros(3), found.offsets)) + 0.02
    for step in product((-0.05, 0, 0.05), repeat=3):
        assert least <= loss(found.temperature, found.floor, found.offsets + step) + 1e-4
    assert found.probabilities(p) == pytest.approx(by_definition(p, *found))


def test_a_known_overconfidence_is_undone_and_weights_count():
    p, truth = overconfident(np.random.default_rng(0), 30_000)
    ones = np.ones(len(truth))
    found = calibrate(p, truth, ones, len(truth))
    assert found.temperature == pytest.approx(1 / 3, abs=0.03)
    assert calibration_error(found.probabilities(p), truth, ones) < 0.015
    assert calibration_error(p, truth, ones) > 0.15
    on_right_rows = calibrate(p, truth, np.where(p.argmax(axis=1) == truth, 20.0, 1.0), 20_000)
    assert on_right_rows.temperature > 1


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_bounds_hold_every_probability_within_the_bases(seed, k):
    rng = np.random.default_rng(seed)
    calibration = Calibration(
        rng.uniform(0.05, 3), rng.uniform(0, 0.3), rng.dirichlet(np.ones(k)), rng.normal(size=k)
    )
    models = rng.dirichlet(np.full(k, 0.5), 6)
    lower, upper = calibration.bounds(models.min(axis=0)[None], models.max(axis=0)[None])
    q = by_definition(models, *calibration)
    assert (lower - 1e-12 <= q).all()
    assert (q <= upper + 1e-12).all()
    if k == 2:
        assert [lower[0], upper[0]] == pytest.approx(np.array([q.min(axis=0), q.max(axis=0)]))


def test_a_rare_class_of_a_large_table_gets_its_offset():
    rng = np.random.default_rng(0)
    truth = (rng.random(400_000) < 0.0005).astype(int)
    balanced = 1 / (1 + np.exp(2 - 2 * (rng.normal(size=len(truth)) + 2 * truth)))
    p = np.column_stack([1 - balanced, balanced])
    q = calibrate(p, truth, np.ones(len(truth)), len(truth)).probabilities(p)[:, 1]
    true = 1 / (1 + (1 - balanced) / balanced / 0.0005)
    assert np.median(q[truth == 1] / true[truth == 1]) == pytest.approx(1, abs=0.25)
