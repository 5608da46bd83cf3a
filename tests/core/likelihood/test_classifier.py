from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.credal.dominance import Pairs
from orangecontrib.credal.core.likelihood import gains, solver
from tests.core.problems import from_reference, lncc, queries, random_problem, sets_of
from tests.oracles.likelihood import Likelihood, relative_likelihoods
from tests.shared import needs_shared, reference

ALPHAS = np.r_[0.001, 0.01, np.linspace(0.05, 1, 20)]


def dominances(model, codes):
    """Return `model.dominance` of every row, in one search, which costs what one row's does."""
    proved = np.tile(~np.eye(model.n_classes, dtype=bool), (len(codes), 1, 1))
    _, judge = model._judge(codes, no_progress)
    proved[proved.copy()] = judge(Pairs(*proved.nonzero()))[0]
    return proved


def check_decisions(problem, relative, slack):
    """Compare every pair and set at each alpha that is not within `slack` of a boundary."""
    codes, checked = queries(problem), 0
    for turn, alpha in enumerate(ALPHAS):
        model = lncc(problem, alpha)
        mask, approximate = model.undominated(codes)
        assert not approximate.any()
        proved = dominances(model, codes)
        for r, expected in enumerate(np.asarray(relative)):
            clear = (np.abs(expected - alpha) > slack) | (expected > 1 - 1e-9)
            dominates = expected < alpha - slack
            assert np.array_equal(proved[r][clear], dominates[clear])
            if turn == 7 * (r + 1) % len(ALPHAS):  # each row is also asked alone, at some alpha
                assert np.array_equal(model.dominance(codes[r])[clear], dominates[clear])
            if clear.all():
                assert np.array_equal(mask[r], ~dominates.any(axis=0))
                checked += 1
    assert checked > len(ALPHAS)


@needs_shared
def test_reference_decisions_at_many_alphas():
    for case in reference("lncc.json"):
        check_decisions(from_reference(case), case["relative_likelihood"], 0.002)


@pytest.mark.parametrize("seed", range(24))
def test_a_general_optimiser_agrees(seed):
    """Few rows and many gaps: zero counts, several modes, and features unseen in a class."""
    problem = random_problem(seed, marks=False, gaps=12 * (seed % 2), rows=14, features=(2, 4))
    rng = np.random.default_rng(seed)
    relative = np.array([relative_likelihoods(problem, row, rng) for row in problem["test"]])
    check_decisions(problem, relative, 0.002)
    # The leader is the class that is hardest to upset.
    upsets = np.where(np.eye(problem["n_classes"]), 0, relative).max(axis=2).min(axis=1)
    assert np.exp(-lncc(problem).robustness(queries(problem))) == pytest.approx(upsets, abs=0.002)


def test_merging_equal_counts_as_wide_tables_do_changes_no_answer(monkeypatch):
    problems = [random_problem(seed, marks=False, features=(2, 30), gaps=30) for seed in range(30)]

    def answers(problem):
        return sets_of(lncc(problem), problem)[0], lncc(problem).robustness(queries(problem))

    expected = list(map(answers, problems))
    monkeypatch.setattr(gains, "_WIDE", 0)
    for problem, (sets, robustness) in zip(problems, expected, strict=True):
        assert answers(problem) == (sets, pytest.approx(robustness, abs=1e-5))


@given(st.integers(0, 10**6))
def test_sets_shrink_as_alpha_grows_and_are_never_empty(seed):
    problem = random_problem(seed, marks=False, features=(1, 8), gaps=10)
    by_alpha = [sets_of(lncc(problem, alpha), problem)[0] for alpha in (0.01, 0.3, 0.75, 0.95, 1)]
    for sets in zip(*by_alpha, strict=True):
        assert all(set() < later <= earlier for earlier, later in pairwise(sets))


def test_bounds_hold_for_models_at_the_edge_of_the_credal_set():
    rng = np.random.default_rng(0)
    for seed in range(20):
        problem = random_problem(seed, marks=False, rows=(15, 200)[seed % 2])
        model, codes = Likelihood(problem, problem["test"][0]), queries(problem)[:1]
        best, centre = model.best(rng)
        lower, upper = lncc(problem, 0.5).probability_bounds(codes)
        evidence = lncc(problem, 0.5).evidence(codes[0], 0, 1)
        pushes = [*(model.picks - model.picks[::-1]), *rng.normal(size=(10, len(centre)))]
        for push in pushes:
            walk = [centre + step * push / (model.counts + 1) for step in np.geomspace(0.01, 9, 40)]
            for logits in (x for x in walk if -model.loss(x)[0] >= best + np.log(0.5)):
                posterior = model.posterior(logits)
                assert (lower[0] - 1e-6 <= posterior).all()
                assert (posterior <= upper[0] + 1e-6).all()
                assert evidence.odds[0] <= np.log(posterior[0] / posterior[1]) <= evidence.odds[1]


def test_bounds_close_in_as_the_data_grows():
    problem = random_problem(5, marks=False, gaps=0, rows=300, features=(3, 3))
    problem["weights"] = [1e4] * len(problem["y"])
    lower, upper = lncc(problem).probability_bounds(queries(problem))
    assert (upper - lower).max() < 0.02


def test_a_climb_that_runs_out_of_steps_keeps_the_class_and_says_so(monkeypatch):
    problems = [random_problem(seed, marks=False, rows=12) for seed in range(60)]
    exact = [sets_of(lncc(problem, 0.9), problem)[0] for problem in problems]
    monkeypatch.setattr(solver, "_MOST_ROUNDS", 0)
    flagged = 0
    for problem, expected in zip(problems, exact, strict=True):
        sets, approximate = sets_of(lncc(problem, 0.9), problem)
        assert all(found >= kept for found, kept in zip(sets, expected, strict=True))
        assert all(approximate[r] for r, kept in enumerate(expected) if sets[r] != kept)
        flagged += approximate.sum()
    assert flagged


def test_many_features_where_newton_steps_would_cycle():
    """The best model against the leader moves weight along a curve that traps Newton's method."""
    problem = random_problem(29, marks=False, features=(12, 18), values=2, rows=90, gaps=0)
    problem["test"] = [problem["X"][38]]
    relative = relative_likelihoods(problem, problem["test"][0], np.random.default_rng(0))
    expected = -np.log(relative.min())
    assert expected > 40
    assert lncc(problem).robustness(queries(problem)) == pytest.approx([expected], abs=0.01)


def test_climbs_that_run_out_of_steps_never_overstate_robustness(monkeypatch):
    problems = [random_problem(seed, marks=False, rows=12) for seed in range(60)]
    exact = np.concatenate([lncc(problem).robustness(queries(problem)) for problem in problems])
    monkeypatch.setattr(solver, "_MOST_ROUNDS", 0)
    found = np.concatenate([lncc(problem).robustness(queries(problem)) for problem in problems])
    assert np.all(found <= exact + 1e-6)
    assert np.any(found < exact - 0.01)
