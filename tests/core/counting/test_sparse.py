"""Sparse codes give what the oracles and plain codes give, whatever the usual row holds."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

from orangecontrib.credal.core.common.arrays import MAR, NON_MAR
from orangecontrib.credal.core.counting import codes as coding
from orangecontrib.credal.core.network.precise import PreciseClassifier
from orangecontrib.credal.core.scorecard.pool import Pool
from orangecontrib.credal.core.structure.rules import learn_parents
from orangecontrib.credal.core.tan.gap_rows import count_with_gap_rows
from tests import oracles
from tests.core.problems import (
    counts,
    lncc,
    ncc,
    queries,
    random_problem,
    sample,
    seeds,
    tanc,
    with_mass,
)
from tests.core.scorecard.problems import card_of, classifier_of, fitted, random_scorecard
from tests.oracles import naive, tree


def thinned(codes, seed=0):
    """The same codes, as differences from a usual row that is drawn from their own cells."""
    n_rows, n_features = codes.shape
    usual = codes[np.random.default_rng(seed).integers(n_rows, size=n_features), range(n_features)]
    return coding.SparseCodes(usual, sparse.csr_array(codes - usual))


def many_rows(problem, seed):
    """Thirty rows with every kind of value and gap."""
    rng, sizes = np.random.default_rng(seed), problem["cardinalities"]
    codes = rng.integers(sizes, size=(30, len(sizes)), dtype=np.int32)
    gaps = rng.choice([MAR, NON_MAR], codes.shape).astype(np.int32)
    return np.where(rng.random(codes.shape) < 0.1, gaps, codes)


@given(seeds)
def test_every_question_gets_the_answer_of_the_plain_array(seed):
    rng = np.random.default_rng(seed)
    plain = rng.integers(NON_MAR, 3, rng.integers(1, 6, 2), dtype=np.int32)
    thin, chosen = thinned(plain, seed), rng.random(plain.shape[1]) < 0.5
    rows, features = rng.integers(plain.shape, size=(4, 2)).T
    assert np.array_equal(thin[rows][:, features], plain[rows][:, features])
    assert np.array_equal(thin.at(rows, features), plain[rows, features])
    assert np.array_equal(coding.column_of(thin, features[0]), plain[:, features[0]])
    assert np.array_equal(coding.from_columns(plain.T.__getitem__, *plain.shape), plain)
    assert np.array_equal(coding.gaps_of(thin), np.nonzero(plain < 0))
    marked = np.where((plain == MAR) & chosen, NON_MAR, plain)
    assert np.array_equal(coding.with_non_mar(thin, chosen), marked)
    for code in (MAR, NON_MAR):
        assert np.array_equal(coding.features_with(thin, code), (plain == code).any(axis=0))
        expected = (plain[:, chosen] == code).any(axis=1)
        assert np.array_equal(coding.rows_with(thin, code, chosen), expected)


@pytest.mark.parametrize(
    ("build", "margins", "shape"),
    [(ncc, partial(naive.margins, extremes_only=False), "naive"), (tanc, tree.margins, "forest")],
    ids=["NCC", "TANC"],
)
def test_sets_are_the_oracles(build, margins, shape):
    for seed in range(40):
        problem = random_problem(seed, shape=shape, features=(2, 3), values=2)
        mask, _ = build(problem).undominated(thinned(queries(problem), seed))
        for kept, row in zip(mask, problem["test"], strict=True):
            assert set(np.flatnonzero(kept)) == oracles.undominated(margins(problem, row)), seed


@pytest.mark.parametrize(
    ("build", "make"),
    [
        (ncc, partial(random_problem, features=(4, 12))),
        (partial(ncc, extremes_only=True), partial(random_problem, features=(4, 12))),
        (tanc, partial(random_problem, features=(2, 5), shape="forest", gaps=2)),
        (partial(tanc, local=True), partial(random_problem, features=(2, 5), shape="forest")),
        (classifier_of, random_scorecard),
    ],
    ids=["NCC", "NCC-EDM", "TANC", "TANC*", "Scorecard"],
)
def test_sets_and_bounds_are_those_of_plain_rows(build, make):
    """A third of the problems have no smoothing, and so stand-ins for log 0."""
    for seed in range(30):
        problem = make(seed)
        model, plain = build(problem), many_rows(problem, seed)
        thin = thinned(plain, seed)
        assert np.array_equal(model.undominated(thin)[0], model.undominated(plain)[0]), seed
        found, expected = (np.array(model.probability_bounds(rows)) for rows in (thin, plain))
        assert found == pytest.approx(expected, abs=1e-6), seed


def test_ncc_decides_no_row_whose_worst_prior_lies_between_the_steps_of_its_look_ups():
    for seed in range(60):
        problem = random_problem(seed, features=(6, 12), gaps=0, rows=40) | {"epsilon": 0.5}
        rows = queries(problem)
        for r, limit in enumerate(ncc(problem).robustness(rows)):
            for mass in (limit * 0.9999, limit * 1.0001) if limit else ():
                mask, _ = ncc(with_mass(problem, mass)).undominated(thinned(rows, seed))
                assert (mask[r].sum() == 1) == (mass < limit), seed


def test_lncc_gives_what_it_gives_for_plain_rows():
    for seed in range(15):
        problem = random_problem(seed, marks=seed % 3 == 0, features=(3, 8))
        model, plain = lncc(problem), many_rows(problem, seed)
        plain = coding.as_mar(plain) if seed % 2 else plain
        thin = thinned(plain, seed)
        assert np.array_equal(model.undominated(thin)[0], model.undominated(plain)[0]), seed
        expected = np.array(model.probability_bounds(plain))
        assert np.array(model.probability_bounds(thin)) == pytest.approx(expected, abs=1e-6)


@given(seeds)
def test_probabilities_are_those_of_plain_rows(seed):
    forest, card = random_problem(seed, features=(1, 8), shape="forest"), random_scorecard(seed)
    for model, problem in (
        (PreciseClassifier(counts(forest), 1), forest),
        (Pool(card_of(card)), card),
    ):
        plain = many_rows(problem, seed)
        assert model.probabilities(thinned(plain, seed)) == pytest.approx(
            model.probabilities(plain)
        )


@given(seeds)
def test_fits_are_those_of_plain_rows(seed):
    problem = random_problem(seed, features=(2, 6), shape="forest", gaps=15, rows=90)
    plain, parents = sample(problem), np.array(problem["parents"])
    thin = replace(plain, codes=thinned(plain.codes, seed))
    found, expected = (count_with_gap_rows(rows, parents) for rows in (thin, plain))
    assert found.table == pytest.approx(expected.table)
    assert np.array_equal(found.table == 0, expected.table == 0)
    np.testing.assert_equal(found.gap_rows, expected.gap_rows)
    for rule in ("cautious", "mdl"):
        assert np.array_equal(learn_parents(thin, rule), learn_parents(plain, rule))
    found, expected = fitted(thin), fitted(plain)
    assert found.tables == expected.tables
    assert found.weights == pytest.approx(expected.weights, abs=1e-3)
