import numpy as np
import pytest

from orangecontrib.credal.core.likelihood import classifier, one_summit
from tests.core.problems import lncc, queries, random_problem
from tests.oracles.likelihood import relative_likelihoods


def ample(seed, weight, **options):
    problem = random_problem(seed, marks=False, gaps=20 * (seed % 2), rows=300, **options)
    return problem | {"weights": [weight * w for w in problem["weights"]]}


@pytest.fixture
def solved(monkeypatch):
    """The numbers of rows that were taken to have one summit."""
    sizes = []

    def counted(rows, slopes, progress):
        sizes.append(len(slopes))
        return one_summit.best_and_upset(rows, slopes, progress)

    monkeypatch.setattr(classifier, "best_and_upset", counted)
    return sizes


def test_a_general_optimiser_finds_the_same_robustness(solved):
    for seed in range(8):
        problem = ample(seed, 2, features=(1, 2), values=2)
        row, rng = problem["test"][0], np.random.default_rng(seed)
        relative = relative_likelihoods(problem, row, rng)
        upset = np.where(np.eye(problem["n_classes"]), 0, relative).max(axis=1).min()
        found = lncc(problem).robustness(queries(problem)[:1])
        assert found == pytest.approx([-np.log(upset)], abs=1e-3), seed
    assert sum(solved) >= 4


def test_one_start_gives_what_every_start_gives(solved, monkeypatch):
    problems = [ample(seed, (3, 30)[seed % 3 == 0], features=(1, 8)) for seed in range(60)]
    cases = [(lncc(p), queries(p | {"test": p["X"][:20]})) for p in problems]
    found = np.concatenate([model.robustness(codes) for model, codes in cases])
    assert sum(solved) >= 150
    monkeypatch.setattr(one_summit, "_STEEPEST", -1)
    expected = np.concatenate([model.robustness(codes) for model, codes in cases])
    assert found == pytest.approx(expected, abs=1e-6)
