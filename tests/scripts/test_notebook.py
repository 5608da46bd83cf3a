import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from Orange.classification import NaiveBayesLearner

from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    DecisionLearner,
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    WholePoints,
    audit,
    check_batch,
    make_worklist,
    to_table,
)

pytestmark = pytest.mark.unfamiliar_rows
matplotlib.use("agg")
MARKUP, DOLLARS = "<b>ward</b>", r"$\oops$"


@pytest.fixture(autouse=True)
def _no_figures_left():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def frame():
    """The class follows a number with blanks, a category, and that category with another."""
    random, n = np.random.default_rng(0), 600
    age, (ward, shift) = random.uniform(20, 80, n).round(), random.integers(2, size=(2, n))
    log_odds = (age - 50) / 12 + ward + 3 * (ward ^ shift) - 2
    columns = {
        "age": np.where(random.random(n) < 0.15, np.nan, age),
        MARKUP: np.array([DOLLARS, "south"])[ward],
        "shift": np.array(["day", "night"])[shift],
        "y": np.where(random.logistic(size=n) < log_odds, "<i>ill", "well"),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def additive(frame):
    return AdditiveLearner()(to_table(frame, target="y"))


def tables_in(result):
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    rows = (table("tr") for table in page("table"))
    return [[[cell.get_text() for cell in row(["th", "td"])] for row in own] for own in rows]


def test_results_are_short_and_users_text_stays_text(frame, additive):
    rule = DecisionLearner(NCCLearner())(to_table(frame[:300], target="y"))
    new = frame[300:]
    results = [
        *(additive, additive.points(), additive.predict_set(new), check_batch(additive, new)),
        *(rule, rule.base, rule.assessment, audit(rule, new, by=MARKUP), make_worklist(rule, new)),
    ]
    for result in results:
        html = result._repr_html_()
        assert len(repr(result)) < 250
        assert 0 < max(map(len, tables_in(result))) <= 11
        assert "&lt;" in html
        assert "<b>" not in html
        assert "<i>" not in html


def test_the_tables_hold_the_results_numbers(rule, heart):
    counts = rule.assessment.by_class
    assert ["1", *(f"{n:.0f}" for n in counts.loc["1"])] in tables_in(rule.assessment)[0]
    assert tables_in(rule)[-1] == tables_in(rule.assessment)[0]
    checked = audit(rule, heart[1::2])
    titles, line = tables_in(checked)[0]
    assert line[titles.index("rate")] == f"{checked.overall['rate'].iloc[0]:.1%}"
    worklist = make_worklist(rule, heart)
    titles, first, *_ = tables_in(worklist)[0]
    assert first[titles.index("Risk of 1")] == f"{worklist.undecided['Risk of 1'].iloc[0]:.1%}"
    assert f"and {len(worklist.undecided) - 10} more" in worklist._repr_html_()


@pytest.mark.parametrize("learner", [LNCCLearner(), AbstainingLearner(NaiveBayesLearner())])
def test_a_model_without_points_shows_its_target(learner, heart):
    assert ["Target", "diameter narrowing"] in tables_in(learner(heart))[0]


def panels(figure):
    figure.canvas.draw()  # fails if a name is read as a formula
    return {panel.get_title("left"): panel for panel in figure.axes}


def test_the_plot_draws_the_models_points(additive):
    points = additive.points()
    drawn, terms = panels(points.plot()), {term.name: term for term in points.terms}
    knots, (xs, ys) = terms["age"].axes[0].knots, drawn["age"].lines[0].get_data()
    np.testing.assert_allclose(np.interp(knots, xs, ys), terms["age"].points[: len(knots)])
    assert [bar.get_height() for bar in drawn[""].patches] == [terms["age"].points[-1]]
    assert [label.get_text() for label in drawn[""].get_xticklabels()] == ["(blank)"]
    assert [bar.get_width() for bar in drawn[MARKUP].patches] == terms[MARKUP].points.tolist()
    assert [label.get_text() for label in drawn[MARKUP].get_yticklabels()] == [DOLLARS, "south"]
    pair = f"{MARKUP} & shift"
    np.testing.assert_allclose(drawn[pair].images[0].get_array(), terms[pair].points)


@pytest.mark.parametrize(
    "learner", [NCCLearner(epsilon=0), TANCLearner(structure="chow-liu"), ScorecardLearner()]
)
def test_any_model_with_points_can_be_drawn(learner, frame):
    points = learner(to_table(frame, target="y")).points()
    assert set(panels(points.plot())) - {""} == {term.name for term in points.terms[1:]}


def test_features_can_be_chosen(additive):
    assert set(panels(additive.points().plot("shift"))) == {"shift", f"{MARKUP} & shift"}
    with pytest.raises(ValueError, match=r"among those with points: .*'age'"):
        additive.points().plot(["weight"])


def test_whole_points_are_in_sight_for_either_class(frame):
    model = AdditiveLearner(whole_points=WholePoints())(to_table(frame, target="y"))
    for pair in (model.points().pair, model.points().pair[::-1]):
        panel = panels(model.points(pair).plot("age"))["age"]
        (low, high), drawn = panel.get_ylim(), panel.lines[0].get_ydata()
        assert low < drawn.min() < drawn.max() < high
