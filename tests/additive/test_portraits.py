"""What is drawn while a model is shaped, and the directions that are suggested."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, Table

from orangecontrib.credal import AdditiveLearner, WholePoints, suggest_directions
from orangecontrib.credal.additive.portraits import FeatureRows, TrainingColumns
from orangecontrib.credal.additive.ruler import ruler_of
from tests.tables import changed

from .tables import drawn, loans

RNG = np.random.default_rng(0)
COLUMNS = {
    "ages": RNG.integers(18, 90, 500) + 0.0,
    "a flag": np.arange(500) % 2.0,
    "tenths": RNG.normal(1, 0.4, 500).round(1),
    "four-byte tenths": RNG.normal(1, 0.4, 500).round(1).astype(np.float32).astype(float),
    "tiny": RNG.normal(3e-9, 1e-9, 500),
    "far from 0": 1e9 + RNG.normal(size=500),
    "negative": -RNG.lognormal(3, 0.5, 500),
    "skewed": RNG.lognormal(7, 2, 500).round(),
    "mostly 0": np.where(RNG.random(500) < 0.9, 0, RNG.lognormal(5, 2, 500)),
    "wild ends": np.r_[RNG.normal(size=496), 1e9, 1e308, np.inf, -np.inf],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_ruler_spreads_the_rows_and_picks_cuts_under_the_mouse(name):
    numbers, rows = np.unique(COLUMNS[name], return_counts=True)
    ruler = ruler_of(ContinuousVariable("x"), numbers, rows + 0.0)
    assert (np.diff(ruler.edges) > 0).all()
    assert np.ptp(np.quantile(ruler.places(numbers), [0.1, 0.9])) > 0.3
    assert 2 <= len(ruler.ticks(8)) <= 9
    half_step = np.diff(ruler.cut_places(ruler.edges)).max() / 2 if ruler.step else 0
    first, last = ruler.cut_places(ruler.edges[[1, -2]])
    for place in np.linspace(first, last, 19):
        cut = ruler.cut_near(place, leeway=0.01)
        assert abs(ruler.cut_places(np.array([cut]))[0] - place) <= 0.011 + half_step
        assert len(f"{cut - 1e9 * (name == 'far from 0'):.5e}".split("e")[0].strip("-0")) <= 4


def test_rows_are_counted_by_their_weights_with_a_lower_edge_included():
    data = loans(300)
    data = changed(data, W=RNG.random(300), Y=np.where(np.arange(300) % 9, data.Y, np.nan))
    tally = TrainingColumns(data, keep=()).tally("score", "bad")
    rows, score = FeatureRows(data.domain["score"], tally, [-9.0], ()), data.get_column("score")

    def counts(is_in):
        return [data.W[is_in & (data.Y == 1)].sum(), data.W[is_in & (data.Y >= 0)].sum()]

    cut = np.sort(score[data.Y >= 0])[150]
    expected = [counts((score < cut) & (score != -9)), counts(score >= cut)]
    assert pytest.approx(np.array(expected)) == rows.by_band([cut]).T
    assert rows.values[-9] == pytest.approx(counts(score == -9))
    places, shares = rows.trend()
    assert (np.diff(places) > 0).all()
    assert shares[0] > shares[-1]


def test_a_direction_is_that_with_the_other_features_held_equal():
    cause, noise = RNG.normal(size=(2, 1500))
    X = np.column_stack([cause, cause + noise / 2])
    data = drawn(X, 1 / (1 + np.exp(X[:, 1] - 3 * cause)), RNG)
    assert np.corrcoef(X[:, 1], data.Y)[0, 1] > 0.3
    learner = AdditiveLearner(max_features=1, whole_points=WholePoints(), monotone={"x0": "no"})
    assert suggest_directions(data, learner) == {"x0": "yes", "x1": "no"}
    assert learner.monotone == {"x0": "no"}
    assert suggest_directions(data, AdditiveLearner(ignore=["x0"])) == {"x1": "yes"}
    with pytest.raises(ValueError, match="Directions need two classes, and the data has 3"):
        suggest_directions(Table("iris"))
