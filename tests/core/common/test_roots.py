import numpy as np
import pytest

from orangecontrib.credal.core.common.roots import last_positive, rising_root

ROOTS = np.random.default_rng(0).uniform(-9, 9, 200)
LOW, HIGH = np.full(200, -10.0), np.full(200, 10.0)


@pytest.mark.parametrize("power", [0.5, 0.5001, 0.3, 1, 3])
def test_newton_ends_at_the_root_where_plain_steps_would_cycle(power):
    """On a signed square root, Newton's method jumps between two points for ever."""

    def evaluate(x, which):
        distance = np.abs(x - ROOTS[which]) + 1e-300
        return np.sign(x - ROOTS[which]) * distance**power, power * distance ** (power - 1)

    assert rising_root(evaluate, LOW, HIGH, ROOTS + 0.5, 1e-9) == pytest.approx(ROOTS, abs=1e-8)


@pytest.mark.parametrize(
    "shape", [np.sign, np.expm1, np.cbrt, lambda d: d**9, lambda d: np.maximum(d, 0)]
)
def test_the_search_without_slopes_ends_just_on_the_positive_side(shape):
    found = last_positive(lambda x, which: shape(ROOTS[which] - x), LOW, HIGH, 1e-7)
    assert np.all((found < ROOTS) & (found >= ROOTS - 1e-7))


def test_a_function_that_keeps_its_sign_gives_an_end():
    signs = np.array([1.0, -1, 0])
    found = last_positive(lambda _, which: signs[which], LOW[:3], HIGH[:3], 1e-7)
    assert found.tolist() == [10, -10, -10]


def test_a_smooth_function_takes_far_fewer_steps_than_bisection():
    sizes = []

    def evaluate(x, which):
        sizes.append(len(x))
        return np.arcsinh(ROOTS[which] - x)

    last_positive(evaluate, LOW, HIGH, 1e-7)
    assert sum(sizes) < 12 * len(ROOTS)
