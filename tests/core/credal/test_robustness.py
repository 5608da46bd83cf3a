from functools import partial

import numpy as np
import pytest

from tests import oracles
from tests.core.problems import lncc, ncc, queries, random_problem, sets_of, tanc
from tests.oracles import naive


def with_mass(problem, mass):
    """The same smoothing, and another mass for the adversary."""
    smoothing = problem["s"] * problem["epsilon"]
    return problem | {"s": smoothing + mass, "epsilon": smoothing / (smoothing + mass)}


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (ncc, "naive"),
        (partial(ncc, extremes_only=True), "naive"),
        (tanc, "forest"),
        (partial(tanc, local=True), "forest"),
    ],
)
def test_a_row_is_determinate_exactly_below_its_robustness(build, shape):
    kinds = set()
    for seed in range(50):
        problem = random_problem(seed, shape=shape, rows=60)
        model = build(problem)
        for r, value in enumerate(model.robustness(queries(problem))):
            assert (value > model.mass) == (len(sets_of(model, problem)[0][r]) == 1)
            kinds.add((value > 0, value > model.mass))
            for mass in (value * 0.999, value * 1.001) if value else (1e-6,):
                size = len(sets_of(build(with_mass(problem, mass)), problem)[0][r])
                assert (size == 1) == (mass < value), seed
    assert len(kinds) == 3


def test_the_oracle_changes_its_answer_at_the_robustness():
    for seed in range(30):
        problem = random_problem(seed)
        values = ncc(problem).robustness(queries(problem))
        for row, value in zip(problem["test"], values, strict=True):
            for mass in (value * 0.99, value * 1.01) if value else (1e-6,):
                found = oracles.undominated(naive.margins(with_mass(problem, mass), row, False))
                assert (len(found) == 1) == (mass < value)


def test_lncc_is_determinate_where_robustness_exceeds_minus_log_alpha():
    for seed in range(60):
        problem = random_problem(seed, marks=False, features=(1, 6), gaps=8)
        values = lncc(problem).robustness(queries(problem))
        for alpha in (0.051, 0.31, 0.76, 1):
            sizes = np.array([len(s) for s in sets_of(lncc(problem, alpha), problem)[0]])
            assert np.array_equal(sizes == 1, values > -np.log(alpha)), seed
