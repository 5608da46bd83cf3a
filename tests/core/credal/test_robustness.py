from functools import partial

import numpy as np
import pytest

from orangecontrib.credal.core.tan import entangled
from tests import oracles
from tests.core.problems import lncc, ncc, queries, random_problem, sets_of, tanc, with_mass
from tests.oracles import naive, tree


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
        sets, _ = sets_of(model, problem)
        for r, value in enumerate(model.robustness(queries(problem))):
            assert (value > model.mass) == (len(sets[r]) == 1)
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


def test_tanc_on_complete_rows_changes_its_answer_where_the_oracle_does():
    options = {"shape": "chain", "features": (3, 4), "values": 2, "gaps": 0, "rows": 80}
    for seed in range(25):
        problem = random_problem(seed, **options) | {"epsilon": 0.05}
        values = tanc(problem).robustness(queries(problem))
        for row, value in zip(problem["test"], values, strict=True):
            for mass in (value * 0.9999, value * 1.0001) if value else (1e-6,):
                found = oracles.undominated(tree.margins(with_mass(problem, mass), row))
                assert (len(found) == 1) == (mass < value), seed


def test_non_mar_gaps_in_leaves_count_against_the_leader_whichever_rival_is_nearest():
    options = {"features": (3, 5), "gaps": 40, "rows": 60}
    for seed in range(150):
        problem = random_problem(seed, **options) | {"epsilon": 0.05, "non_mar_test": []}
        problem["non_mar_training"] = list(range(len(problem["parents"])))
        # With no arcs every feature is a leaf, and TANC is NCC-EDM.
        expected = ncc(problem, extremes_only=True).robustness(queries(problem))
        assert tanc(problem).robustness(queries(problem)) == pytest.approx(expected, 1e-4), seed


def test_beyond_enumeration_tanc_gives_a_close_lower_bound_that_agrees_with_its_sets(monkeypatch):
    options = {"shape": "chain", "features": (3, 4), "gaps": 12, "rows": 120}
    problems = [random_problem(seed, **options) | {"epsilon": 0.05} for seed in range(12)]
    exact = np.concatenate([tanc(problem).robustness(queries(problem)) for problem in problems])
    monkeypatch.setattr(entangled, "_ENUMERATION_BUDGET", 0)
    found = []
    for problem in problems:
        model = tanc(problem)
        values = model.robustness(queries(problem))
        assert (values > model.mass).tolist() == [len(s) == 1 for s in sets_of(model, problem)[0]]
        found.extend(values)
    assert np.all(found <= exact * (1 + 1e-5))
    shares = np.array(found)[exact > 0] / exact[exact > 0]
    assert shares.min() < 0.999
    assert np.quantile(shares, 0.1) > 0.8
