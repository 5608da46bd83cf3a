import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.credal.dominance import Pairs
from orangecontrib.credal.core.network.precise import PreciseClassifier
from tests import oracles
from tests.core.problems import counts, from_reference, ncc, queries, random_problem, seeds, sets_of
from tests.oracles import naive, tree
from tests.shared import SHARED, needs_shared, reference


@needs_shared
def test_every_reference_set():
    files = sorted((SHARED / "reference" / "ncc").glob("*.json"))
    assert len(files) == 12
    for path in files:
        case = reference(f"ncc/{path.name}")
        for setting, expected in case["sets"].items():
            problem = from_reference(case, setting)
            sets, approximate = sets_of(ncc(problem), problem)
            assert sets == [set(s) for s in expected], (path.name, setting)
            assert not approximate.any()


@needs_shared
def test_hard_cases():
    for case in reference("ncc-hard-cases.json"):
        problem = from_reference(case, case["setting"])
        assert sets_of(ncc(problem), problem)[0] == [set(case["set"])]


@pytest.mark.parametrize("extremes_only", [False, True])
def test_sets_and_margins_equal_the_oracle(extremes_only):
    sizes = set()
    for seed in range(250):
        problem = random_problem(seed, values=4)
        model, codes = ncc(problem, extremes_only), queries(problem)
        sets, _ = sets_of(model, problem)
        a, b = np.nonzero(~np.eye(problem["n_classes"], dtype=bool))
        for r, row in enumerate(problem["test"]):
            expected = naive.margins(problem, row, extremes_only)
            assert sets[r] == oracles.undominated(expected), seed
            mass = np.full(len(codes), model.mass)
            found = model.margins(codes, Pairs(np.full_like(a, r), a, b), mass, no_progress)
            assert found.clip(-50) == pytest.approx(expected[a, b].clip(-50), abs=1e-4), seed
            assert np.array_equal(model.dominance(codes[r])[a, b], expected[a, b] > 1e-9)
            sizes.add(len(sets[r]))
    assert sizes == {1, 2, 3}


@given(seeds)
def test_edm_sets_lie_within_idm_sets(seed):
    problem = random_problem(seed, features=(3, 12))
    narrow, wide = (sets_of(ncc(problem, edm), problem)[0] for edm in (True, False))
    assert all(set() < small <= large for small, large in zip(narrow, wide, strict=True))


@given(seeds)
def test_marks_only_widen_sets(seed):
    marked = random_problem(seed, features=(3, 8), gaps=12) | {"non_mar_training": []}
    plain = marked | {"non_mar_test": []}
    narrow, wide = sets_of(ncc(plain), plain)[0], sets_of(ncc(marked), marked)[0]
    assert all(small <= large for small, large in zip(narrow, wide, strict=True))


@given(seeds)
def test_precise_best_class_is_in_the_set(seed):
    problem = random_problem(seed, features=(1, 10), gaps=0)
    best = PreciseClassifier(counts(problem), problem["s"]).log_joint(queries(problem)).argmax(1)
    assert all(c in s for c, s in zip(best, sets_of(ncc(problem), problem)[0], strict=True))


def test_two_thousand_features_do_not_underflow():
    problem = random_problem(1, features=(2000, 2000), gaps=0) | {"epsilon": 0.05, "s": 1}
    problem |= {"n_classes": 2, "X": [[0] * 2000, [1] * 2000] * 20, "y": [0, 1] * 20}
    problem |= {"weights": [1] * 40, "test": [[0] * 1500 + [1] * 500, [0, 1] * 1000]}
    for extremes_only in (False, True):
        model = ncc(problem, extremes_only)
        assert sets_of(model, problem)[0] == [{0}, {0, 1}]
        lower, upper = model.probability_bounds(queries(problem))
        assert lower == pytest.approx(np.array([[1, 0], [0, 0]]))
        assert upper == pytest.approx(np.array([[1, 0], [1, 1]]))


def test_sixty_non_mar_gaps_in_a_row_are_not_enumerated():
    problem = random_problem(3, features=(62, 62), gaps=0) | {"epsilon": 0.05, "s": 1}
    rows = [[c, c] + [v] * 60 for c in (0, 1) for v in (0, 1)]
    problem |= {"n_classes": 2, "cardinalities": [2] * 62, "X": rows, "y": [0, 0, 1, 1]}
    problem |= {"test": [[0, 0] + [-1] * 60], "non_mar_test": list(range(62))}
    for weight, expected in ((2, {0, 1}), (20, {0})):
        problem["weights"] = [weight] * 4
        assert sets_of(ncc(problem), problem)[0] == [expected]


def test_edm_bounds_are_exact_on_complete_data_and_sound_with_gaps():
    for seed in range(40):
        problem = random_problem(seed, features=(1, 3), gaps=3 * (seed % 2)) | {"epsilon": 0.05}
        lower, upper = ncc(problem, True).probability_bounds(queries(problem))
        for r, row in enumerate(problem["test"]):
            least, most = tree.probability_bounds(problem, row)
            assert (lower[r] <= least + 1e-9).all()
            assert (upper[r] >= most - 1e-9).all()
            if seed % 2 == 0:
                assert np.array([lower[r], upper[r]]) == pytest.approx(np.array([least, most]))


def test_idm_bounds_hold_every_sampled_model():
    rng = np.random.default_rng(0)
    for seed in range(40):
        problem = random_problem(seed)
        lower, upper = ncc(problem).probability_bounds(queries(problem))
        for r, row in enumerate(problem["test"]):
            for posterior in naive.sampled_posteriors(problem, row, rng, 25):
                assert (lower[r] - 1e-7 <= posterior).all()
                assert (posterior <= upper[r] + 1e-7).all()


@given(seeds, st.booleans())
def test_worst_case_terms_add_up_to_the_margin(seed, extremes_only):
    problem = random_problem(seed) | {"epsilon": 0.05}
    evidence = ncc(problem, extremes_only).evidence(queries(problem)[0], 0, 1)
    margins = naive.margins(problem, problem["test"][0], extremes_only)
    assert evidence.worst.sum() == pytest.approx(margins[0, 1], abs=1e-4)
    assert evidence.odds == pytest.approx((margins[0, 1], -margins[1, 0]), abs=1e-4)
    assert (evidence.lower <= evidence.worst + 1e-9).all()
    assert (evidence.worst <= evidence.upper + 1e-9).all()


@pytest.mark.parametrize("extremes_only", [False, True])
def test_each_worst_case_term_is_that_of_the_oracles_worst_prior(extremes_only):
    for seed in range(40):
        problem = random_problem(seed, features=(2, 4), marks=False)
        problem |= {"epsilon": 0.05, "s": 4}
        for row, codes in zip(problem["test"], queries(problem), strict=True):
            if max(row) >= 0:
                found = ncc(problem, extremes_only).evidence(codes, 0, 1).worst
                expected = naive.worst_terms(problem, row, 0, 1, extremes_only)
                assert found == pytest.approx(expected, abs=2e-3), seed
