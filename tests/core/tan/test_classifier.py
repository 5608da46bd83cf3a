import numpy as np
import pytest
from hypothesis import given

from orangecontrib.credal.core.common.arrays import MAR, NON_MAR
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.network.factors import LOWER, UPPER
from orangecontrib.credal.core.network.precise import PreciseClassifier
from orangecontrib.credal.core.network.tree_pass import Side
from orangecontrib.credal.core.tan import cascade, entangled, extremes
from orangecontrib.credal.core.tan.gap_rows import with_mar
from tests import oracles
from tests.core.problems import (
    counts,
    from_reference,
    ncc,
    queries,
    random_problem,
    seeds,
    sets_of,
    tanc,
)
from tests.oracles import tree
from tests.shared import needs_shared, reference


def compare(problems, local=False):
    """Check that no class is lost and each wider set is flagged; return the unflagged share."""
    exact = []
    for problem in problems:
        sets, approximate = sets_of(tanc(problem, local), problem)
        for r, row in enumerate(problem["test"]):
            if "sets" in problem:
                expected = set(problem["sets"][r])
            else:
                expected = oracles.undominated(tree.margins(problem, row, local))
            assert sets[r] >= expected, problem
            assert sets[r] == expected or approximate[r], problem
            exact.append(not approximate[r])
    return np.mean(exact)


@needs_shared
def test_every_reference_case_is_exact():
    assert compare(from_reference(case) for case in reference("tanc.json")) == 1


@needs_shared
def test_the_oracle_gives_the_reference_margins():
    for case in reference("tanc.json")[:8]:
        found = tree.margins(from_reference(case), case["X_test"][-1])
        off = ~np.eye(len(found), dtype=bool)
        assert found[off] == pytest.approx(np.array(case["margins"][-1])[off], abs=1e-5)


@pytest.mark.parametrize(("shape", "features"), [("forest", (2, 4)), ("chain", (5, 7))])
def test_complete_data_is_exact(shape, features):
    values = 2 if shape == "chain" else 3
    options = {"gaps": 0, "shape": shape, "features": features, "values": values, "rows": 80}
    assert compare(random_problem(seed, **options) for seed in range(40)) == 1


@pytest.mark.parametrize(("shape", "features"), [("forest", (2, 4)), ("chain", (5, 5))])
def test_mar_gaps(shape, features):
    values = 2 if shape == "chain" else 3
    options = {"marks": False, "shape": shape, "features": features, "values": values, "rows": 80}
    assert compare(random_problem(seed, gaps=12, **options) for seed in range(50)) >= 0.98


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_non_mar_gaps_mixed_with_mar(first):
    options = {"shape": "forest", "features": (2, 3), "gaps": 6, "rows": 50}
    assert compare(random_problem(seed, **options) for seed in range(first, first + 30)) >= 0.98


def test_local_priors():
    options = {"shape": "forest", "features": (2, 3), "values": 2, "gaps": 5, "rows": 60}
    assert compare((random_problem(seed, **options) for seed in range(60)), local=True) >= 0.98


def test_with_no_budget_sets_are_wider_but_flagged(monkeypatch):
    monkeypatch.setattr(entangled, "_ENUMERATION_BUDGET", 0)
    monkeypatch.setattr(extremes, "BEAM_WIDTH", 1)
    monkeypatch.setattr(cascade, "BEAM_WIDTH", 1)
    options = {"shape": "chain", "features": (3, 4), "values": 2, "gaps": 9, "rows": 40}
    assert 0.9 < compare(random_problem(seed, **options) for seed in range(60)) < 1


@pytest.mark.parametrize("local", [False, True])
def test_every_step_brackets_the_true_extreme(local):
    """The sets only show a bound's sign. This checks each bound itself."""
    options = {"shape": "forest", "features": (2, 4 - local), "values": 2, "gaps": 9, "rows": 20}
    for seed in range(50):
        problem = random_problem(seed, **options)
        problem |= {"non_mar_test": [], "epsilon": problem["epsilon"] or 0.01}
        smoothing = problem["s"] * problem["epsilon"]
        bounds, codes = extremes.Extremes(counts(problem), smoothing), queries(problem)
        ranges = np.log([tree.joint_ranges(problem, 0, row, local) for row in problem["test"]])
        mass = np.full(len(codes), problem["s"] - smoothing)
        for sign in (LOWER, UPPER):
            for has_mass in (True,) if local else (False, True):
                pushed = has_mass and not (local and sign == LOWER)
                truth = sign * ranges[:, int(pushed), int(sign == UPPER)]
                classes = np.zeros(len(codes), dtype=int)
                side = Side(bounds.factors[sign], sign, classes, mass if has_mass else None, local)
                found = np.array([step(codes, side, no_progress) for step in bounds.steps])
                assert found[:, 0].max(axis=0) == pytest.approx(truth, abs=1e-9), seed
                assert found[:, 1].min(axis=0) == pytest.approx(truth, abs=1e-9), seed


@given(seeds)
def test_no_arcs_is_ncc_edm(seed):
    problem = random_problem(seed, features=(1, 8), gaps=15)
    sets, approximate = sets_of(tanc(problem), problem)
    assert sets == sets_of(ncc(problem, extremes_only=True), problem)[0]
    assert not approximate.any()


@given(seeds)
def test_local_sets_contain_edm_sets(seed):
    problem = random_problem(seed, features=(2, 9), gaps=0, shape="forest", rows=150)
    narrow, wide = (sets_of(tanc(problem, local), problem)[0] for local in (False, True))
    assert all(small <= large for small, large in zip(narrow, wide, strict=True))


@given(seeds)
def test_precise_probabilities_equal_the_oracle(seed):
    problem = random_problem(seed, features=(1, 6), gaps=10, shape="forest")
    found = PreciseClassifier(counts(problem), problem["s"]).probabilities(queries(problem))
    expected = [tree.precise_probabilities(problem, row) for row in problem["test"]]
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize("local", [False, True])
def test_probability_bounds_are_sound_and_exact_on_complete_data(local):
    for seed in range(40):
        gaps = 4 * (seed % 2)
        problem = random_problem(seed, shape="forest", features=(2, 3), values=2, gaps=gaps)
        problem["epsilon"] = 0.05
        lower, upper = tanc(problem, local).probability_bounds(queries(problem))
        for r, row in enumerate(problem["test"]):
            least, most = tree.probability_bounds(problem, row, local)
            assert (lower[r] <= least + 1e-9).all()
            assert (upper[r] >= most - 1e-9).all()
            if not gaps and not local:
                assert np.array([lower[r], upper[r]]) == pytest.approx(np.array([least, most]))


@given(seeds)
def test_whole_weights_are_repeated_rows(seed):
    problem = random_problem(seed, shape="forest", features=(2, 4), gaps=10)
    times = np.random.default_rng(seed).integers(1, 4, len(problem["y"]))
    repeated = {name: np.repeat(problem[name], times, axis=0).tolist() for name in ("X", "y")}
    first = counts(problem | {"weights": times.astype(float).tolist()})
    second = counts(problem | repeated | {"weights": [1.0] * times.sum()})
    np.testing.assert_equal(vars(first), vars(second))


def test_clearing_marks_equals_fitting_without_them():
    def patterns(fitted):
        return {name: column.tolist() for name, column in fitted.gap_rows.items() if len(column)}

    changed_but_kept = 0
    for seed in range(100):
        problem = random_problem(seed, shape="forest", features=(3, 5), gaps=15)
        cleared, kept = problem["non_mar_training"][:1], problem["non_mar_training"][1:]
        found = with_mar(counts(problem), np.array(cleared, dtype=int))
        expected = counts(problem | {"non_mar_training": kept})
        assert found.table == pytest.approx(expected.table)
        assert patterns(found) == patterns(expected), seed
        changed_but_kept += patterns(expected) not in ({}, patterns(counts(problem)))
    assert changed_but_kept >= 10


def test_only_the_neighbours_of_entangled_gaps_are_kept():
    rows = [[0, 1, 0, 1, 1], [1, -1, 0, 1, 0], [1, -1, 0, 0, 1], [0, 0, 0, 0, -1]]
    problem = random_problem(0) | {"X": rows, "y": [0] * 4, "weights": [1.0] * 4}
    problem |= {"cardinalities": [2] * 5, "parents": [-1, 0, 1, 2, 3]}
    kept = counts(problem | {"non_mar_training": list(range(5))}).gap_rows
    assert kept["codes"].tolist() == [[1, NON_MAR, 0, MAR, MAR]]
    assert kept["copies"].tolist() == [2]
    assert counts(problem | {"non_mar_training": []}).gap_rows == {}
