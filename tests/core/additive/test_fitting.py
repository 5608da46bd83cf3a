"""The fit against a general optimiser, and its variances against the Hessian."""

import numpy as np
import pytest
from scipy import sparse

from orangecontrib.credal.core.additive import design as design_module
from orangecontrib.credal.core.additive import sample as sample_module
from orangecontrib.credal.core.additive.bases import Form
from orangecontrib.credal.core.additive.classifier import AdditiveClassifier, Rows
from orangecontrib.credal.core.additive.fitting import Builder, Constraints
from orangecontrib.credal.core.additive.sample import TrainingSample
from orangecontrib.credal.core.common.logs import softmax
from orangecontrib.credal.core.common.progress import no_progress
from tests.oracles import additive as oracle

N_VALUES = np.array([0, 0, 3, 0])


def problem(seed, n_classes, n_rows=250):
    """A bend, a jump, a category, a pair, a code, gaps and many zeros."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    X[:, 2] = rng.integers(3, size=n_rows)
    X[rng.random(n_rows) < 0.5, 1] = 0
    signals = np.column_stack([np.sin(2 * X[:, 0]), X[:, 0] > 0.5, X[:, 2] == 1, X[:, 1] * X[:, 3]])
    scores = signals @ rng.normal(0, 1.5, (4, n_classes))
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    X[rng.random(n_rows) < 0.1, 3] = -9
    X[:, 2:][rng.random((n_rows, 2)) < 0.08] = np.nan
    return X, y


def sample_of(X, y, weights=None, n_values=N_VALUES):
    weights = np.ones(len(y)) if weights is None else weights
    return TrainingSample(X, np.arange(X.shape[1]), n_values, y, weights, no_progress)


def fitted(X, y, weights=None, direction=0):
    forms = {0: Form(jumps=(0.5,), direction=direction), 3: Form(special=(-9.0,))}
    builder = Builder(sample_of(X, y, weights), Constraints(forms=forms), no_progress)
    return builder.run().lines, builder.solver


def oracle_design(solver, X):
    lines = [
        ([axis._asdict() for axis in basis.axes], np.hstack([part.shapes for part in basis.parts]))
        for basis in solver.design.bases
    ]
    return oracle.design(lines, X[solver.design.sample.rows])


def assert_is_the_maximum(X, y, weights=None, direction=0, given=lambda X: X):
    lines, solver = fitted(given(X), y, weights, direction)
    design, sample = solver.design, solver.design.sample
    signs = np.repeat([part.sign for _, part in design.parts], design.sizes)
    expected = oracle.most_likely(
        oracle_design(solver, X), y[sample.rows], sample.weights, 1 / solver.precisions, signs
    )
    found = softmax(AdditiveClassifier(lines).scores(Rows(X[sample.rows], np.zeros(1, dtype=bool))))
    assert found == pytest.approx(expected, abs=2e-5)
    return lines


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_the_fit_is_the_maximum_that_a_general_optimiser_finds(n_classes):
    n_pairs = 0
    for seed in range(3):
        X, y = problem(seed, n_classes)
        weights = np.random.default_rng(seed).uniform(0.5, 2, len(y)) if seed else None
        n_pairs += sum(len(line.axes) == 2 for line in assert_is_the_maximum(X, y, weights))
    assert n_pairs


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("seed", range(4))
def test_a_monotone_fit_is_the_maximum_within_its_bounds(seed, direction):
    curve = assert_is_the_maximum(*problem(seed, 2), direction=direction)[1]
    assert (direction * np.diff(curve.points[: len(curve.axes[0].knots), 1]) >= 0).all()


@pytest.mark.parametrize("limit", ["_KEPT_CELLS", "_MOST_SHAPES", "_MANY_ENTRIES", "_MUCH_WORK"])
@pytest.mark.parametrize("given", [np.asarray, sparse.csr_array])
def test_the_ways_for_large_tables_reach_the_maximum_too(monkeypatch, limit, given):
    monkeypatch.setattr(design_module, "_KEPT_CELLS", 0)
    monkeypatch.setattr(design_module, limit, 0)
    monkeypatch.setattr(sample_module, "_FEW_CELLS", 0)
    assert_is_the_maximum(*problem(0, 3), given=given)
    assert_is_the_maximum(*problem(1, 2), direction=1, given=given)


def test_a_table_that_stays_sparse_gives_the_dense_ones_lines(monkeypatch):
    monkeypatch.setattr(sample_module, "_FEW_CELLS", 0)
    X, y = problem(2, 3)
    X, y = np.vstack([X, X[:150]]), np.append(y, y[:150])
    for own, other in zip(fitted(X, y)[0], fitted(sparse.csc_array(X), y)[0], strict=True):
        for table, same in zip(own[1:], other[1:], strict=True):
            assert table == pytest.approx(same, abs=1e-7)


def test_lines_are_centred_and_a_gap_that_training_lacked_gets_no_points():
    X, y = problem(0, 3)
    lines, _ = fitted(X, y)
    for line in lines[1:]:
        rows = line.rows.sum(axis=-1)
        assert rows.sum() == pytest.approx(len(y))
        assert np.tensordot(rows, line.points, rows.ndim) == pytest.approx(0, abs=1e-8)
    assert not lines[1].points[-1].any()
    assert lines[3].points[-1].all()


def test_with_one_line_a_rows_variance_is_that_of_the_inverse_hessian():
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(600, 1)).astype(float)
    y = (rng.random(600) < 0.05 + X[:, 0] ** 2 / 200).astype(int)
    X[:40] = np.nan
    for n_values in (0, 12):
        builder = Builder(
            sample_of(X, y, n_values=np.array([n_values])), Constraints(), no_progress
        )
        lines, solver = builder.run().lines, builder.solver
        Z, p = oracle_design(solver, X), solver.probabilities[1]
        # The difference between two classes' coefficients has twice the prior variance.
        hessian = (Z.T * solver.design.sample.weights * p * (1 - p)) @ Z
        covariances = np.linalg.inv(hessian + np.diag(solver.precisions / 2))
        rows = Rows(X[solver.design.sample.rows], np.zeros(1, dtype=bool))
        blocks = AdditiveClassifier(lines).contrasts(rows, no_progress)
        found = np.concatenate([x.variances for _, x in blocks])[:, 0, 1]
        assert found == pytest.approx(((Z @ covariances) * Z).sum(axis=1), rel=1e-3)


@pytest.mark.parametrize(
    ("weights", "worth"),
    [
        (np.full(200, 0.02), 200),
        (np.full(200, 1000.5), 200),
        (np.full(200, 5.0), 200),
        (np.repeat([1.5, 0.5], 100), 160),
    ],
)
def test_weights_and_copies_add_no_evidence(weights, worth):
    X = np.random.default_rng(0).normal(size=(200, 4))
    sample = sample_of(X, np.arange(200) % 2, weights, np.zeros(4, dtype=int))
    assert sample.total == pytest.approx(worth)


def test_rows_that_are_equal_by_chance_all_count():
    X = np.random.default_rng(0).integers(2, size=(900, 4)).astype(float)
    sample = sample_of(X, np.arange(900) % 2, n_values=np.full(4, 2))
    assert (len(sample), sample.total) == (32, 900)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_design_effects_are_those_of_a_sandwich_over_groups(is_sparse, monkeypatch):
    monkeypatch.setattr(sample_module, "_FEW_CELLS", 0)
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(12), np.arange(1, 13))
    fixed, y = rng.integers(2, size=(2, 12))[:, groups]
    X = np.column_stack([fixed, rng.integers(2, size=len(y)), rng.normal(size=len(y))])
    cells, ones = sparse.csr_array(X) if is_sparse else X, np.ones(len(y))
    sample = TrainingSample(
        cells, np.arange(3), np.zeros(3, dtype=int), y, ones, no_progress, groups
    )
    builder = Builder(sample, Constraints(max_pairs=0), no_progress)
    builder.run()
    solver, is_together = builder.solver, groups[:, None] == groups
    covariance = np.where(np.eye(len(y)), 1, solver.correlation * is_together)
    shapes = ones, *(x - x.mean() for x in X.T[:2])
    assert solver.correlation > 0.9
    assert solver.design_effects[:3] == pytest.approx(
        [max(z @ covariance @ z / (z @ z), 1) for z in shapes]
    )
    assert sample.cases(1).tolist() == [len(set(groups[X[:, 1] == x])) for x in (0, 1)]
