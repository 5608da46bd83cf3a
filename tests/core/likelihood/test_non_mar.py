"""With nonMAR gaps, a dominates b only if it does for every way of filling them."""

from functools import cache

import numpy as np
import pytest

from orangecontrib.credal.core.likelihood import solver, worst_filling
from tests.core.problems import coded, lncc, queries, random_problem
from tests.oracles.likelihood import Likelihood, fillings, worst_relative_likelihoods

ALPHAS = 0.03, 0.3, 0.75, 0.95


def one_row(seed, **options):
    problem = random_problem(seed, **options)
    return problem | {"test": problem["test"][:1]}


def n_fillings(problem):
    return len(fillings(problem, problem["test"][0]))


def dominance_in_every_filling(problem, alpha):
    """Ask LNCC without marks, which the other tests compare with the optimiser."""
    filled = fillings(problem, problem["test"][0])
    return np.all([lncc(one, alpha).dominance(coded([row], [])[0]) for one, row in filled], axis=0)


@cache
def enumerated():
    """Return problems, each with an alpha and its dominance matrix."""
    problems = [one_row(seed, features=(2, 4), rows=(12, 40)[seed % 2]) for seed in range(44)]
    return [
        (problem, alpha, dominance_in_every_filling(problem, alpha))
        for seed, problem in enumerate(problems)
        if 1 < n_fillings(problem) <= 18
        for alpha in [ALPHAS[seed // 2 % 4]]
    ]


def count_flagged(cases):
    """Check that no class is dropped, and that a set with an extra one is flagged."""
    flagged = 0
    for problem, alpha, dominates in cases:
        model, codes, expected = lncc(problem, alpha), queries(problem), ~dominates.any(axis=0)
        (mask,), (approximate,) = model.undominated(codes)
        assert (model.dominance(codes[0]) <= dominates).all()
        assert (mask >= expected).all()
        assert approximate or np.array_equal(mask, expected)
        assert (model.robustness(codes)[0] > -np.log(alpha)) == (mask.sum() == 1)
        flagged += approximate
    return flagged


@pytest.mark.parametrize("seed", [9, 12, 18, 36, 55, 59, 83, 527])
def test_a_general_optimiser_agrees_over_all_fillings(seed):
    problem = one_row(seed, features=(2, 3), rows=20, gaps=3)
    relative = worst_relative_likelihoods(problem, problem["test"][0], np.random.default_rng(0))
    codes, rivals = queries(problem), ~np.eye(problem["n_classes"], dtype=bool)
    assert n_fillings(problem) > 1
    for (a, b), edge in zip(np.argwhere(rivals), relative[rivals], strict=True):
        assert not lncc(problem, edge * 0.99).dominance(codes[0])[a, b]
        assert edge > 0.99 or lncc(problem, edge * 1.01).dominance(codes[0])[a, b]
    upset = np.where(rivals, relative, 0).max(axis=1).min()
    assert upset < 0.99
    assert lncc(problem).robustness(codes) == pytest.approx([-np.log(upset)], abs=0.002)


def test_few_fillings_give_exact_sets():
    assert len(enumerated()) > 18
    assert count_flagged(enumerated()) == 0


def test_a_search_with_no_budget_keeps_the_class_and_says_so(monkeypatch):
    cases = enumerated()
    monkeypatch.setattr(worst_filling, "_MOST_BRANCHES", 0)
    monkeypatch.setattr(worst_filling, "_MOST_FILLINGS", 1)
    assert count_flagged(cases)


def test_climbs_that_run_out_of_steps_keep_the_class_and_say_so(monkeypatch):
    cases = enumerated()
    monkeypatch.setattr(solver, "_MOST_ROUNDS", 0)
    assert count_flagged(cases)


def test_robustness_is_that_of_the_weakest_filling_or_less(monkeypatch):
    problems = [problem for problem, _, dominates in enumerated() if dominates.any()]
    weakest = [
        min(lncc(one).robustness(coded([row], []))[0] for one, row in fillings(p, p["test"][0]))
        for p in problems
    ]
    monkeypatch.setattr(worst_filling, "_MOST_BRANCHES", 0)
    monkeypatch.setattr(worst_filling, "_MOST_FILLINGS", 1)
    shortfall = np.subtract(weakest, [lncc(p).robustness(queries(p))[0] for p in problems])
    assert shortfall.min() > -1e-5
    assert shortfall.max() > 0.01


def test_gaps_with_broken_weights_are_not_taken_for_one_whole_gap():
    """Only trying every filling settles this row, and the counts do not tell the fillings."""
    whole = one_row(527, features=(2, 3), rows=20, gaps=3)
    halves = whole | {"X": whole["X"] * 2, "y": whole["y"] * 2}
    halves["weights"] = [0.5] * len(halves["y"])
    cases = [
        (problem, 0.7, dominance_in_every_filling(problem, 0.7)) for problem in (whole, halves)
    ]
    assert [count_flagged([case]) for case in cases] == [0, 1]


def test_a_rows_answer_does_not_depend_on_its_batch():
    for seed in range(6):
        problem = random_problem(seed, features=(2, 5))
        problem["non_mar_training"] *= seed % 2
        model, codes = lncc(problem, 0.5), queries(problem)
        for ask in (lambda x, m=model: m.undominated(x)[0], model.robustness):
            alone = np.concatenate([ask(row[None]) for row in codes])
            assert ask(codes) == pytest.approx(alone, abs=1e-5)


def test_bounds_hold_for_models_at_the_edge_of_each_fillings_credal_set():
    rng = np.random.default_rng(0)
    for problem, _, _ in enumerated()[:10]:
        codes = queries(problem)
        (lower,), (upper,) = lncc(problem, 0.5).probability_bounds(codes)
        least, most = lncc(problem, 0.5).evidence(codes[0], 0, 1).odds
        for filling in fillings(problem, problem["test"][0]):
            model = Likelihood(*filling)
            best, centre = model.best(rng)
            pushes = (model.picks - model.picks[::-1]) / (model.counts + 1)
            walk = [centre + step * push for push in pushes for step in np.geomspace(0.01, 9, 15)]
            for logits in (x for x in walk if -model.loss(x)[0] >= best + np.log(0.5)):
                posterior = model.posterior(logits)
                assert ((lower - 1e-6 <= posterior) & (posterior <= upper + 1e-6)).all()
                assert least <= np.log(posterior[0] / posterior[1]) <= most


def test_a_long_search_reports_often_and_can_be_cancelled():
    problem = random_problem(7, features=(12, 12), rows=90, gaps=60)
    problem |= {"non_mar_training": range(12), "non_mar_test": range(12)}
    model, codes, shares = lncc(problem), queries(problem), []
    model.robustness(codes, shares.append)
    assert len(shares) > 50
    assert shares == sorted(shares)

    def cancel(_):
        shares.pop()  # raises at the middle report

    del shares[len(shares) // 2 :]
    with pytest.raises(IndexError, match="pop"):
        model.robustness(codes, cancel)
