"""A long table's fit is the one that all passes give. Here a few thousand rows count as long."""

from itertools import pairwise

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse
from scipy.special import expit

from orangecontrib.credal import AdditiveLearner, WholePoints
from orangecontrib.credal.core.additive import design as design_module
from orangecontrib.credal.core.additive import long_tables
from orangecontrib.credal.core.additive import sample as sample_module
from orangecontrib.credal.core.additive import solver as solver_module
from orangecontrib.credal.core.additive.bases import Form
from orangecontrib.credal.core.additive.classifier import AdditiveClassifier, Rows
from orangecontrib.credal.core.additive.fitting import Builder, Constraints
from orangecontrib.credal.core.common.logs import softmax
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.data.notices import collect
from tests.oracles import additive as oracle

from .test_fitting import fitted, oracle_design, problem, sample_of

N_ROWS, N_SAMPLED = 3000, 900


@pytest.fixture
def as_long(monkeypatch):
    """Call it to lower the threshold. It returns the list of the samples that are then drawn."""

    def lower():
        drawn = []

        def draw(*args):
            drawn.append(long_tables.sampled_rows(*args))
            return drawn[-1]

        monkeypatch.setattr(sample_module, "_MANY_ROWS", 100)
        monkeypatch.setattr(long_tables, "_FEWEST_ROWS", N_SAMPLED)
        monkeypatch.setattr(long_tables, "_ROWS_PER_SHAPE", 1)
        monkeypatch.setattr(solver_module, "sampled_rows", draw)
        return drawn

    return lower


def assert_is_near_the_maximum(lines, solver, X, y):
    sample = solver.design.sample
    signs = np.repeat([part.sign for _, part in solver.design.parts], solver.design.sizes)
    expected = oracle.most_likely(
        oracle_design(solver, X), y[sample.rows], sample.weights, 1 / solver.precisions, signs
    )
    found = softmax(AdditiveClassifier(lines).scores(Rows(X[sample.rows], np.zeros(1, dtype=bool))))
    # This is the log likelihood that is lost over all rows together.
    assert sample.weights @ (expected * np.log(expected / found)).sum(axis=1) < 0.1


@pytest.mark.parametrize(
    ("n_classes", "direction", "given"),
    [(2, 1, np.asarray), (3, 0, np.asarray), (2, 0, sparse.csr_array)],
)
def test_the_fit_is_the_maximum_over_all_rows(as_long, monkeypatch, n_classes, direction, given):
    monkeypatch.setattr(sample_module, "_FEW_CELLS", 0)
    drawn, (X, y) = as_long(), problem(1, n_classes, N_ROWS)
    lines, solver = fitted(given(X), y, direction=direction)
    assert 0 < max(len(sampled.rows) for sampled in drawn) <= N_SAMPLED
    assert_is_near_the_maximum(lines, solver, X, y)


def test_a_sample_that_misleads_is_given_up(as_long, monkeypatch):
    def too_few(*args):
        rows, shapes = long_tables.sampled_rows(*args)
        return long_tables.SampledRows(rows[:20], shapes[:, :20])

    as_long()
    solver = fitted(*problem(1, 2, N_ROWS))[1]
    maximum, steps, step = solver.probabilities, [], solver._step
    solver._move_to(solver.coefficients / 2)
    monkeypatch.setattr(solver_module, "sampled_rows", too_few)
    monkeypatch.setattr(solver, "_step", lambda *args: steps.append(args) or step(*args))
    solver.converge()
    assert len(steps) < 15
    assert solver.probabilities == pytest.approx(maximum, abs=0.01)


def test_very_many_shapes_need_no_sample(as_long, monkeypatch):
    monkeypatch.setattr(design_module, "_MOST_SHAPES", 0)
    drawn, (X, y) = as_long(), problem(1, 2, N_ROWS)
    assert_is_near_the_maximum(*fitted(X, y), X, y)
    assert not drawn


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_variances_come_from_all_rows(as_long, n_classes):
    as_long()
    X, y = problem(0, n_classes, N_ROWS)
    solver = fitted(X, y)[1]
    assert len(solver.design.bases[-1].axes) == 2
    Z, starts = oracle_design(solver, X), solver.design.line_starts
    found = solver.covariances_by_line(solver.converge(), solver.precisions).matrices
    for covariances, curvatures in zip(found, solver.row_curvatures(), strict=False):
        hessian = (Z.T * curvatures) @ Z + np.diag(solver.precisions)
        for start, stop in pairwise(starts[1:]):
            with_intercept = np.r_[0, start:stop]
            expected = np.linalg.inv(hessian[np.ix_(with_intercept, with_intercept)])[1:, 1:]
            assert covariances[start:stop, start:stop] == pytest.approx(expected, abs=1e-8)


def test_the_sample_keeps_the_rows_of_a_rare_value(as_long):
    drawn, (X, y) = as_long(), problem(1, 2, N_ROWS)
    X[X[:, 2] == 2, 2] = 0
    X[:8, 2] = 2
    sample = fitted(X, y)[1].design.sample
    assert set(range(8)) <= set(sample.rows[drawn[0].rows])


def test_the_order_of_the_rows_changes_nothing(as_long):
    as_long()
    X, y = problem(1, 3, N_ROWS)
    for line, same in zip(fitted(X, y)[0], fitted(X[::-1], y[::-1])[0], strict=True):
        assert np.array_equal(line.points, same.points)


def visits(is_weighted):
    """Three visits each. The dose 0.77 is a code of twelve patients, and -0.88 one of only four."""
    rng, patients = np.random.default_rng(0), np.arange(N_ROWS) // 3
    X = rng.normal(size=(N_ROWS, 4))
    X[:, 0], X[:, 3] = X[patients, 0], rng.choice(4, N_ROWS, p=[0.6, 0.3, 0.095, 0.005])
    scores = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 1] * X[:, 2] + (X[:, 3] == 1) - 1
    scores += rng.normal(size=N_ROWS)[patients]
    X[:36, 1], X[36:48, 1], scores[:48] = 0.77, -0.88, 9
    X[rng.random(N_ROWS) < 0.01, 2] = np.nan
    features = [
        *map(ContinuousVariable, ("age", "dose", "pulse")),
        DiscreteVariable("ward", "abcd"),
    ]
    domain = Domain(features, DiscreteVariable("y", ("well", "ill")), [ContinuousVariable("who")])
    weights = rng.uniform(0.2, 3, N_ROWS) if is_weighted else None
    y = rng.random(N_ROWS) < expit(scores)
    return Table.from_numpy(domain, X, y * 1.0, patients[:, None] * 1.0, weights)


@pytest.mark.parametrize(
    ("is_weighted", "arguments"),
    [
        (False, {"group": "who"}),
        (True, {"group": False, "max_features": 3}),
        (
            False,
            {"monotone": {"age": "well"}, "cuts": {"pulse": [0]}, "merge": {"ward": [["a", "c"]]}},
        ),
        (False, {"group": "who", "whole_points": WholePoints()}),
    ],
    ids=["groups", "weights", "constraints", "whole points"],
)
def test_the_model_is_the_one_that_all_passes_give(as_long, is_weighted, arguments):
    data, learner = visits(is_weighted), AdditiveLearner(**arguments)
    with collect() as expected_notices:
        expected = learner(data)
    drawn = as_long()
    with collect() as notices:
        model = learner(data)
    assert drawn
    assert notices == expected_notices
    assert (model.pairs, model.unused_features) == (expected.pairs, expected.unused_features)
    assert model(data, model.Probs) == pytest.approx(expected(data, model.Probs), abs=0.02)
    ends = np.array(model.probability_interval(data))
    assert ends == pytest.approx(np.array(expected.probability_interval(data)), abs=0.02)
    if arguments.get("group"):
        assert model._curves()["dose"].special.tolist() == [0.77]


@pytest.mark.parametrize("given", [np.asarray, sparse.csr_array])
def test_the_search_for_breaks_gains_as_much_with_fewer_sums(as_long, monkeypatch, given):
    monkeypatch.setattr(sample_module, "_FEW_CELLS", 0)
    X, y = problem(0, 3, N_ROWS)
    X[:30, 0], y[:30] = 0.25, 0
    forms = {3: Form(special=(-9.0,))}
    builder = Builder(sample_of(given(X), y), Constraints(forms=forms), no_progress)
    builder._shape_all()
    builder._refit()
    expected = builder._breaks([0, 1, 3], 3)
    as_long()
    for feature, found in builder._breaks([0, 1, 3], 3).items():
        assert found == expected[feature]._replace(gain=pytest.approx(expected[feature].gain))


def slight_jump(n_coded):
    """The log odds rise by 0.4 at 0.3. Some rows have the code 0.77, and are all of class 1."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 100_000)
    y = rng.random(len(x)) < expit(0.4 * (x >= 0.3) - 1)
    x[:n_coded], y[:n_coded] = 0.77, True
    domain = Domain([ContinuousVariable("dose")], DiscreteVariable("y", ("well", "ill")))
    return Table.from_numpy(domain, x[:, None], y * 1.0)


@pytest.mark.parametrize(("n_coded", "n_scans"), [(0, 1), (8, 3)])
def test_a_slight_jump_ends_the_search_unless_it_hides_a_code(monkeypatch, n_coded, n_scans):
    scans, scan = [], Builder._breaks
    monkeypatch.setattr(Builder, "_breaks", lambda *args: scans.append(scan(*args)) or scans[-1])
    model = AdditiveLearner()(slight_jump(n_coded))
    assert scans[0][0].form == Form(jumps=(pytest.approx(0.3, abs=0.01),))
    assert len(scans) == n_scans
    below, above, coded = model(np.array([[0.28], [0.32], [0.77]]), model.Probs)[:, 1]
    assert (below, above) == pytest.approx(expit([-1, -0.6]), abs=0.015)
    assert (coded > 0.75) == bool(n_coded)
