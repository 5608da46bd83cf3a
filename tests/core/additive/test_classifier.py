"""Sets, bounds and robustness of random tables of points, against the oracle."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from orangecontrib.credal.core.additive.classifier import AdditiveClassifier, Rows
from orangecontrib.credal.core.additive.lines import Axis, Line, to_arrays
from orangecontrib.credal.core.additive.options import Doubt
from orangecontrib.credal.core.common.logs import softmax
from tests.oracles import additive as oracle

N_FEATURES = 4
each_seed = pytest.mark.parametrize("seed", range(30))


def random_axis(rng, feature, has_jumps):
    if feature % 2:
        return Axis(feature, n_values=3)
    knots = rng.choice(np.arange(-3.0, 4), rng.integers(1, 5), replace=False)
    jumps = knots[rng.random(len(knots)) < 0.3 * has_jumps]
    return Axis(feature, np.sort(np.append(knots, jumps)), np.array([-9.0, 0.5])[: rng.integers(3)])


def problem(seed):
    """Rows fall on knots, jumps, special values, infinities and cells in every kind of doubt."""
    rng = np.random.default_rng(seed)
    n_classes = 2 + seed % 3
    pairs = [rng.choice(N_FEATURES, 2, replace=False) for _ in range(rng.integers(3))]
    lines = []
    for features in [(), *([j] for j in range(N_FEATURES)), *pairs]:
        axes = tuple(random_axis(rng, int(j), len(features) == 1) for j in features)
        shape = (*(axis.size for axis in axes), n_classes)
        variances, sags = rng.uniform(0.02, 0.12, shape), rng.random(shape) / 15 * (len(axes) == 1)
        lines.append(Line(axes, rng.normal(0, 0.8, shape), variances, sags, rng.random(shape)))
    X = rng.choice([-np.inf, -9, -3, -2, -1.3, -1, 0, 0, 0.5, 1, 2, 2.7, 5, np.inf], (12, 4))
    X[:, 1::2] = rng.integers(3, size=(12, 2))
    X[rng.random(X.shape) < 0.25] = np.nan
    sides = rng.choice([Doubt.NONE] * 4 + [Doubt.ABOVE, Doubt.BELOW], 12) * np.isfinite(X[:, 0])
    return lines, Rows(X, rng.integers(3, size=N_FEATURES), {0: sides})


def doubts_of(rows, row):
    kinds = [rows.sides[0][row] or rows.blanks[0], *rows.blanks[1:]]
    return [Doubt(kind).name.lower() for kind in kinds]


@each_seed
def test_every_answer_is_the_oracles(seed):
    lines, rows = problem(seed)
    classifier, saved = AdditiveClassifier(lines), to_arrays(lines)
    expected = [oracle.contrasts(saved, x, doubts_of(rows, n)) for n, x in enumerate(rows.cells)]
    precise = np.array([oracle.probabilities(saved, row) for row in rows.cells])
    for own in (rows, replace(rows, cells=sparse.csr_array(rows.cells))):
        assert softmax(classifier.scores(own)) == pytest.approx(precise)
        for alpha, odds in ((0.95, 1.85), (0.2, 1), (1, 3)):
            sets = [oracle.undominated(*both, alpha, odds) for both in expected]
            assert classifier.undominated(own, alpha, odds).tolist() == sets
        bounds = np.array([oracle.bounds(*both, 1.96) for both in expected])
        assert np.stack(classifier.bounds(own, 1.96), axis=1) == pytest.approx(bounds)
        firmness = [oracle.robustness(*both, 1.85) for both in expected]
        assert classifier.robustness(own, 1.85) == pytest.approx(firmness)


@each_seed
def test_marks_and_more_caution_never_remove_a_class(seed):
    lines, rows = problem(seed)
    classifier, masks = (
        AdditiveClassifier(lines),
        [np.full(4, Doubt.NONE), rows.blanks, np.full(4, Doubt.ANY)],
    )
    sets = np.array(
        [
            [
                [classifier.undominated(Rows(rows.cells, m), alpha, odds) for odds in (1, 2, 9)]
                for alpha in (1, 0.9, 0.3, 0.001)
            ]
            for m in masks
        ]
    )
    assert sets.any(axis=-1).all()
    for axis in range(3):
        assert (np.diff(sets.astype(int), axis=axis) >= 0).all()


@each_seed
def test_a_hidden_gap_keeps_the_classes_and_the_bounds_of_any_value(seed):
    lines, rows = problem(seed)
    classifier, rng = AdditiveClassifier(lines), np.random.default_rng(seed)
    sets, (lower, upper) = classifier.undominated(rows, 0.8, 1.5), classifier.bounds(rows, 1)
    for _ in range(5):
        values = rng.uniform(-4, 4, rows.cells.shape)
        values[:, 1::2] = rng.integers(3, size=(len(rows), 2))
        cells = np.where(np.isnan(rows.cells) & (rows.blanks == Doubt.ANY), values, rows.cells)
        away = np.select([rows.sides[0] == Doubt.ABOVE, rows.sides[0] == Doubt.BELOW], [1, -1])
        cells[:, 0] += away * rng.exponential(2, len(rows))
        filled = Rows(cells, rows.blanks)
        assert (sets >= classifier.undominated(filled, 0.8, 1.5)).all()
        least, most = classifier.bounds(filled, 1)
        assert (lower <= least + 1e-12).all()
        assert (most <= upper + 1e-12).all()


@each_seed
def test_a_row_is_decided_exactly_above_the_robustness_threshold(seed):
    lines, rows = problem(seed)
    classifier = AdditiveClassifier(lines)
    for alpha in (1, 0.7, 0.1):
        is_decided = classifier.undominated(rows, alpha, 1.2).sum(axis=1) == 1
        assert (is_decided == (classifier.robustness(rows, 1.2) > -np.log(alpha))).all()
