"""The parts of the fit, each against its definition."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import chi2_contingency

from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.counting.counts import Sample
from orangecontrib.credal.core.scorecard import fitting
from orangecontrib.credal.core.scorecard.bins import Binning, coarse_binnings, jumps, number_cuts
from orangecontrib.credal.core.scorecard.pairing import choose_pairs
from orangecontrib.credal.core.scorecard.rows import N_FOLDS, Cases, DistinctRows, Drawn
from orangecontrib.credal.core.scorecard.state import CountTable
from orangecontrib.credal.core.scorecard.weights import Kind, fit_weights, left_out_logs
from tests.core.problems import sample
from tests.oracles import scorecard as oracle

from .problems import card_of, cases_of, fitted, random_scorecard


def grid_cuts(column, weights):
    """With one class there are no jumps."""
    return number_cuts(np.ones(1), column, np.zeros(len(column), dtype=int), weights, no_progress)


def test_the_grid_has_twelfths_of_the_rows_and_reaches_into_a_tail():
    assert grid_cuts(np.arange(120.0), None) == [10 * i - 0.5 for i in range(1, 12)]
    cuts = grid_cuts(np.r_[np.arange(114.0), 200 * np.arange(1, 7)], None)
    assert cuts[:11] == [10 * i - 0.5 for i in range(1, 12)]
    assert cuts[11:] == [156.5, 300, 500, 700, 900]


def test_the_grid_takes_weights_as_repeated_rows_on_any_scale():
    rng = np.random.default_rng(0)
    column, times = rng.lognormal(size=60).round(1), rng.integers(1, 5, 60)
    expected = grid_cuts(np.repeat(column, times), None)
    assert grid_cuts(column, times * 1.0) == grid_cuts(column, times / 7) == expected


@pytest.mark.parametrize("values", [[1, np.nextafter(1, 2)], np.linspace(-1, 1, 30) * 1.7e308])
def test_cuts_separate_the_closest_and_the_largest_numbers(values):
    cuts = grid_cuts(np.array(values), None)
    assert len(set(np.searchsorted(cuts, values, side="right"))) == len(cuts) + 1 > 1


def test_binnings_hold_equal_rows_or_equal_widths():
    found = coarse_binnings(
        0, np.array([30.0, 30, 30, 30, 30, *[5] * 6]), np.arange(10.0), np.array([8])
    )
    assert [np.bincount(binning.bins).tolist() for binning in found] == [
        [3, 8],
        [2, 2, 7],
        [1, 1, 1, 1, 1, 6],
        [3, 2, 3, 3],
        [9, 2],
    ]


def test_jumps_are_found_where_they_are_and_not_on_a_slope_or_in_noise():
    def hits(risk):
        return 5 * np.column_stack([risk, 1 - risk])

    risk = np.r_[np.full(70, 0.1), np.full(130, 0.8)]
    assert jumps(hits(risk)).tolist() == [69]
    rows = np.where(np.arange(200) == 150, 10, 1)[:, None]
    assert jumps(rows * hits(np.where(rows[:, 0] > 1, 0, risk))).tolist() == [69, 149, 150]
    assert not len(jumps(hits(np.linspace(0, 1, 200))))
    rng = np.random.default_rng(0)
    for shares in ([0.5, 0.5], [0.98, 0.02], [0.2] * 5):
        assert not any(len(jumps(rng.multinomial(1, shares, 300) * 1.0)) for _ in range(200))


def test_cases_are_rows_unless_they_are_too_alike_for_luck():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 5)), rng.integers(2, size=300)
    X[::2, 0], X[::3, 1] = np.nan, 0
    twins = np.vstack([X, np.where(np.isnan(X) | (X == 0), -X, X)[:60]])
    assert cases_of(twins, np.r_[y, y[:60]]).units.tolist() == [2] * 60 + [1] * 240 + [2] * 60
    coarse = X[:, 3:] > 0
    assert (cases_of(coarse, y).units == 1).all()
    # Thirty equal columns make every row look unlikely, but each occurs with both classes.
    assert (cases_of(np.tile(coarse, 15), y).units == 1).all()


def test_the_effective_number_of_cases_is_kishs():
    weights, y = np.random.default_rng(0).lognormal(size=200), np.arange(200) % 2
    cases = cases_of(np.zeros((200, 1)), y, weights)
    assert cases.units == pytest.approx(weights)
    assert cases.weight == pytest.approx(weights @ weights / weights.sum())
    assert cases.effective[1] == pytest.approx(
        weights[1::2].sum() ** 2 / (weights[1::2] ** 2).sum()
    )


@pytest.mark.parametrize("seed", range(12))
def test_left_out_factors_are_those_of_a_table_without_the_row(seed):
    problem = random_scorecard(seed, marks=False)
    rows, card = sample(problem), card_of(problem)
    units = rows.weights / (1 + seed % 2)
    drawn = Drawn(rows, np.zeros(len(units), dtype=int), units / problem["case_weight"])
    logs = left_out_logs(card, drawn, np.ones((len(card.tables), N_FOLDS), dtype=bool), no_progress)
    for r, row in enumerate(problem["X"]):
        rest = problem | {"weights": rows.weights - units * (np.arange(len(units)) == r)}
        expected = np.array(oracle.precise_scores(rest, row))
        assert card.weights @ logs[:, :, r] == pytest.approx(expected - expected.mean(), abs=1e-4)


def test_each_fold_gets_the_pairs_that_gain_most_without_it():
    rng = np.random.default_rng(0)
    X, y, folds = rng.integers(-1, 3, (400, 14)), rng.integers(2, size=400), np.arange(400) % 5
    drawn = Drawn(Sample(X, y, None, np.full(14, 3), 2), folds, np.ones(400))
    binnings = [Binning(j, np.arange(3)) for j in range(14)]
    tables, chosen = choose_pairs(drawn, binnings, list(range(14)), no_progress)

    def gain(pair):
        rows = (folds != 3) & (X[:, pair] >= 0).all(axis=1)
        counts = np.zeros((2, 3, 3))
        np.add.at(counts, (y[rows], *X[rows][:, pair].T), 1)
        return sum(chi2_contingency(part, lambda_="log-likelihood").statistic for part in counts)

    best = sorted(combinations(range(14), 2), key=gain)[-5 * 14 :]
    assert {table for table, met in zip(tables, chosen[:, 3], strict=True) if met} == set(best)


def test_a_pair_that_k_folds_chose_gets_k_fifths_of_its_weight(monkeypatch):
    pairs, chosen = [CountTable(0, 1), CountTable(0, 2), CountTable(1, 2)], [[5], [3], [1]]
    monkeypatch.setattr(fitting, "choose_pairs", lambda *_: (pairs, np.arange(N_FOLDS) < chosen))
    monkeypatch.setattr(fitting, "fit_weights", lambda logs, *_: np.full(len(logs), 0.5))
    X = np.random.default_rng(0).integers(2, size=(50, 4))
    rows = Sample(X[:, :3], X[:, 3], None, np.full(3, 2), 2)
    card = fitted(rows)
    assert card.weights == pytest.approx([0.5] * 4 + [0.5, 0.3, 0.1])


def test_weights_recover_those_that_made_the_classes():
    rng = np.random.default_rng(0)
    logs, truth = rng.normal(size=(4, 3, 20_000)), np.array([1, 0.3, 1.5, -0.2])
    chances = np.exp(log_softmax(np.tensordot(truth, logs, 1), axis=0))
    y = (rng.random(20_000) > chances.cumsum(axis=0)).sum(axis=0)
    rows = Sample(np.zeros((len(y), 0), dtype=int), y, None, np.zeros(0, dtype=int), 3)
    kinds = np.array([Kind.CLASS, Kind.NUMERIC, Kind.NUMERIC, Kind.PAIR])
    found = fit_weights(logs.astype(np.float32), kinds, rows, no_progress)
    assert found[:3] == pytest.approx(truth[:3], abs=0.05)
    assert found[3] == 0


def test_a_bounded_sample_keeps_the_share_of_a_common_row():
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(40_000, 12)) * (rng.random((40_000, 1)) < 0.4)
    rows = Sample(X, np.zeros(len(X), dtype=int), None, np.full(12, 5), 1)
    columns = [Binning(j, np.arange(5)) for j in range(12)]
    cases = Cases(np.ones(len(X)), np.ones(len(X)), np.array([len(X)]), 1.0)
    drawn = DistinctRows(rows, cases, columns, no_progress).at_most(2000).sample
    assert len(drawn.codes) == 2000
    assert np.median(drawn.weights) == 1
    assert np.average(drawn.codes.any(axis=1), weights=drawn.weights) == pytest.approx(
        0.4, abs=0.02
    )
    turned = (
        DistinctRows(replace(rows, codes=X[::-1]), cases, columns, no_progress).at_most(2000).sample
    )
    assert np.array_equal(turned.codes, drawn.codes)
