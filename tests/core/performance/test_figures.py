import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest

from orangecontrib.credal import Figures
from orangecontrib.credal.core.performance.curves import thresholds_of
from orangecontrib.credal.core.performance.intervals import Resampler
from orangecontrib.credal.core.performance.risks import Risks
from orangecontrib.credal.core.performance.sides import Sides
from orangecontrib.credal.deciding.charts import charts_of
from orangecontrib.credal.deciding.measuring import ScoredRows
from tests.oracles import performance as oracle
from tests.shared import SHARED, needs_shared
from tests.studies.intervals import DESIGNS, coverage


def figures_of(risks, outcomes, weights=None, groups=None, rival=None):
    risks, n_rows = np.asarray(risks, dtype=float), len(risks)
    scored = ScoredRows(
        risk_of="ill",
        risks=risks,
        is_event=np.asarray(outcomes, dtype=bool),
        weights=np.ones(n_rows) if weights is None else np.asarray(weights, dtype=float),
        groups=np.arange(n_rows) if groups is None else np.asarray(groups),
        sides=Sides.of(np.column_stack([risks < 0.6, risks >= 0.3]), 1),
        rival=rival,
    )
    return Figures(scored.findings())


def drawn(seed, n_rows, has_ties=False):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-0.5, 1.4, n_rows)
    outcomes = rng.random(n_rows) < expit(0.8 * odds)
    return expit(odds.round() if has_ties else odds), outcomes, rng


@needs_shared
def test_the_figures_are_those_of_r():
    folder = SHARED / "reference" / "validation"
    rows, expected = pd.read_csv(folder / "rows.csv"), pd.read_csv(folder / "expected.csv")
    figures = figures_of(rows["p"], rows["y"], rival=rows["rival"].to_numpy())
    for name, *ends in expected.itertuples(index=False):
        if name.startswith("net_benefit"):
            got = [figures.net_benefit.at[float(name.split("_")[-1]), "model"]]
        else:
            got = figures.performance.loc[name][~np.isnan(ends)].tolist()
        assert got == pytest.approx([x for x in ends if x == x], abs=1e-5), name


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_values_and_curves_are_the_oracles(has_ties, is_weighted):
    risks, outcomes, rng = drawn(has_ties + 2 * is_weighted, 90, has_ties)
    weights = rng.uniform(0.2, 5, 90) if is_weighted else np.ones(90)
    figures = figures_of(risks, outcomes, weights)
    rows = list(zip(risks.tolist(), outcomes.tolist(), weights.tolist(), strict=True))
    expected = oracle.of_risks(rows)
    values = figures.performance["value"][list(expected)].to_dict()
    assert values == pytest.approx(expected, abs=1e-5)
    assert len(figures.roc) > 100
    for threshold, *rates in figures.roc.itertuples():
        assert rates == pytest.approx([oracle.rate(rows, y, threshold) for y in (False, True)])
    everyone = [(1, y, w) for _, y, w in rows]
    for threshold, *benefits in figures.net_benefit.itertuples():
        expected = [oracle.net_benefit(x, threshold) for x in (rows, everyone)]
        assert benefits == pytest.approx([*expected, 0], abs=1e-6)
    bins = figures.calibration
    assert bins["share"] @ bins["observed"] == pytest.approx(np.average(outcomes, weights=weights))
    assert bins["share"] @ bins["risk"] == pytest.approx(np.average(risks, weights=weights), 2e-3)


@pytest.mark.parametrize("has_ties", [False, True])
def test_intervals_of_independent_rows_are_delongs_and_wilsons(has_ties):
    risks, outcomes, rng = drawn(7, 80, has_ties)
    rival = (risks + rng.random(80)) / 2
    lines = figures_of(risks, outcomes, rival=rival).performance
    rows = [(p, y, 1) for p, y in zip(risks.tolist(), outcomes.tolist(), strict=True)]
    margins = lines["upper"] - lines["value"]
    assert margins["auc"] == pytest.approx(oracle.delong_margin(rows))
    assert margins["auc_over_rival"] == pytest.approx(oracle.delong_margin(rows, rival.tolist()))
    test = binomtest(int((risks[outcomes] >= 0.3).sum()), int(outcomes.sum()))
    expected = test.statistic, *test.proportion_ci(method="wilson")
    assert lines.loc["sensitivity"].tolist() == pytest.approx(expected)


def test_neither_copies_nor_large_weights_narrow_an_interval():
    risks, outcomes, _ = drawn(0, 400)
    once, each = figures_of(risks, outcomes).performance, np.arange(400).repeat(9)
    pd.testing.assert_frame_equal(figures_of(risks, outcomes, np.full(400, 50)).performance, once)
    copied = figures_of(risks[each], outcomes[each], groups=each)
    assert copied.performance["value"].tolist() == pytest.approx(once["value"].tolist())
    widths = [(x["upper"] - x["lower"]).drop("ks") for x in (copied.performance, once)]
    assert (widths[0] / widths[1]).between(0.85, 1.2).all()
    assert "bootstrap of 400 cases" in str(copied)
    assert str(copied) == str(figures_of(risks[each], outcomes[each], groups=each))


@pytest.mark.parametrize("design", ["200 rows", "150 patients, 1 to 9 visits"])
def test_intervals_cover(design):
    held = coverage(DESIGNS[design], n_runs=200, n_true_rows=100_000)
    assert 0.93 <= held.mean() <= 0.97
    assert held.min() >= 0.9


LOW_TO_HIGH = np.linspace(0.1, 0.9, 40)
HALVES, TURNS = np.arange(40) >= 20, np.arange(40) % 2 == 0


@pytest.mark.parametrize(
    ("risks", "outcomes", "auc", "blank", "note"),
    [
        (LOW_TO_HIGH, HALVES, 1, "calibration_slope", "without overlap"),
        (LOW_TO_HIGH, ~HALVES, 0, "calibration_slope", "without overlap"),
        (
            np.r_[LOW_TO_HIGH[:19], 0.5, 0.5, LOW_TO_HIGH[21:]],
            HALVES,
            0.99875,
            "calibration_slope",
            "overlap",
        ),
        (np.full(40, 0.3), TURNS, 0.5, "calibration_slope", "all equal"),
        (np.r_[0, LOW_TO_HIGH[1:]], TURNS, 0.475, "calibration_intercept", "exactly 0%"),
        (LOW_TO_HIGH, np.zeros(40), np.nan, "sensitivity", "No row has the class 'ill'"),
        (LOW_TO_HIGH, np.ones(40), np.nan, "specificity", "Every row has the class 'ill'"),
    ],
)
def test_what_the_rows_cannot_tell_is_blank_with_a_reason(risks, outcomes, auc, blank, note):
    figures = figures_of(risks, outcomes)
    assert figures.performance.at["auc", "value"] == pytest.approx(auc, nan_ok=True)
    assert figures.performance.loc[blank].isna().all()
    assert note in str(figures)
    if auc in (0, 0.5, 1):  # an interval of no width would claim certainty
        assert figures.performance.loc["auc", ["lower", "upper"]].isna().all()


def test_too_few_events_give_no_interval_however_many_rows_they_have():
    risks, _, rng = drawn(0, 600)
    groups = np.arange(600) // 20
    for figures in (
        figures_of(risks, rng.permutation(600) < 9),
        figures_of(risks, groups < 9, groups=groups),
    ):
        assert figures.performance["lower"][:7].isna().all()
        assert figures.performance["value"].notna().all()
        assert "Under 10 cases" in str(figures)


def test_a_sure_risk_that_was_right_changes_no_slope():
    risks, outcomes, _ = drawn(1, 100)
    lines = ["calibration_slope", "calibration_intercept"]
    with_sure = figures_of([*risks, 0, 1], [*outcomes, False, True]).performance.loc[lines]
    pd.testing.assert_frame_equal(with_sure, figures_of(risks, outcomes).performance.loc[lines])


_RISK = st.floats(0, 1) | st.sampled_from([0, 1e-300, 0.04, 0.5, 1 - 1e-16, 1])
_ROW = st.tuples(_RISK, st.booleans(), st.sampled_from([1, 1, 1e-6, 300]), st.integers(0, 40))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(_ROW, min_size=1, max_size=4) | st.lists(_ROW, min_size=30, max_size=70))
def test_any_rows_give_ordered_ends_and_charts(rows):
    figures = figures_of(*zip(*rows, strict=True))
    lines = figures.performance
    assert not ((lines["lower"] > lines["value"]) | (lines["upper"] < lines["value"])).any()
    assert not np.isinf(lines).any().any()
    if 0 < figures.events < figures.rows:
        assert lines.at["auc", "value"] == pytest.approx(oracle.auc([x[:3] for x in rows]))
    for chart in charts_of(figures):
        assert all(np.isfinite([*x.x, *x.y]).all() for x in chart.series)


def test_each_step_of_a_saved_curve_hides_five_cases():
    risks, outcomes, rng = drawn(3, 300)
    groups = np.argsort(np.argsort(risks + rng.normal(0, 0.01, 300))) // 4
    thresholds = thresholds_of(Risks(risks, outcomes, Resampler(np.ones(300), groups)), 5)
    steps = np.searchsorted(thresholds, risks, side="right")
    assert len(set(steps)) > 10
    assert pd.Series(groups).groupby(steps).nunique().min() >= 5
