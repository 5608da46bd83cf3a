"""How the other widgets show the additive model, and its own widget's list of blanks."""

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from Orange.data import Table

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    WholePoints,
    remove_values,
)
from orangecontrib.credal.deciding.totals import card_of
from orangecontrib.credal.widgets.views.point_cards import CurveCard
from tests.additive.tables import drawn, loans
from tests.tables import MARKUP, awkward_training_tables, odd_names

from .driving import messages, output, report, saved_settings, send, wait
from .test_legibility import texts_on

HEART = Table("heart_disease")


def test_predictions_show_the_95_percent_interval(create):
    learner = AdditiveLearner()
    models = [learner(HEART), DecisionLearner(learner, folds=2)(HEART), NCCLearner()(HEART)]
    send(widget := create("Credal Predictions", tab=1), data=HEART, models=models)
    for answers, model in zip(widget.answers[:2], models, strict=False):
        assert np.array_equal(answers.shown_bounds, model.probability_interval(HEART))
    assert sum("95% interval" in column.title for column in widget.view.columns) == 2
    widget.view.selectRow(0)
    wait(widget)
    assert "95% interval" in widget.details.what_if.story_html


def test_the_viewer_draws_a_curve_with_its_jump_and_its_special_value(create):
    rng = np.random.default_rng(0)
    x = np.r_[np.full(100, -9), rng.uniform(0, 100, 3000)]
    data = drawn(x, np.where((x > 37) | (x < 0), 0.85, 0.15), rng)
    model = AdditiveLearner(special={"x0": -9})(data)
    send(widget := create("Evidence Viewer", pair=("yes", "no")), model=model)
    card = widget.cards.cards["x0"]
    assert isinstance(card, CurveCard)
    path = card.curve.path()
    xs, ys = np.array(
        [(path.elementAt(n).x, path.elementAt(n).y) for n in range(path.elementCount())]
    ).T
    assert -np.diff(ys)[np.diff(xs) == 0].sum() > 0.8 * np.ptp(ys), "it rises at one place"
    tips = [item.toolTip() for item in card.childItems()]
    assert any("x0 = -9" in tip and "95% interval" in tip for tip in tips)
    assert "points" in output(widget, "points").domain


def test_the_viewer_lists_whole_points_as_the_card_has_them(create):
    asked = WholePoints(doubling=50, at=(2000, 50), toward="good")
    model = AdditiveLearner(whole_points=asked, special={"score": [-9]})(loans())
    send(widget := create("Evidence Viewer"), model=model)
    card, cards = card_of(model), widget.cards.cards
    for line in (line for line in card.lines if line.feature.is_continuous):
        texts = texts_on(cards[line.feature.name])
        printed = [texts[texts.index(band.text) + 1] for band in line.bands]
        assert printed == [str(band.points) for band in line.bands]
    assert f"{card.constant:,}" in texts_on(cards["(constant)"])
    assert str(max(line.most for line in card.lines)) in texts_on(cards["score"])[:3], "the scale"
    assert "Every 50 more double the odds of 'good'" in widget.caption.text()
    assert "log odds" not in report(widget)
    assert output(widget, "points").get_column("upper")[0] >= card.constant > 1000


def test_the_viewer_draws_the_users_bands_over_the_special_values(create):
    model = AdditiveLearner(cuts={"score": [550, 650], "age": []}, special={"score": [-9]})(loans())
    send(widget := create("Evidence Viewer"), model=model)
    card = widget.cards.cards["score"]
    assert {"550", "650", "-9", *(f"{x:+.2f}" for x in card.term.points)} <= set(texts_on(card))
    assert "any number" in texts_on(widget.cards.cards["age"])


@pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")
def test_the_viewer_and_the_explanations_take_awkward_tables(create):
    viewer, predictions = create("Evidence Viewer"), create("Credal Predictions", with_reasons=True)
    for name, data in {**awkward_training_tables(), "odd names": odd_names()}.items():
        model = AdditiveLearner()(data)
        send(viewer, model=model)
        send(predictions, data=data[:20], models=[model])
        assert bool(viewer.Error.active) == (name in ("one row", "one class")), name
        assert not predictions.Error.active, name
        assert MARKUP not in report(viewer)


def test_only_a_newly_placed_decision_rule_is_built_on_it(create):
    new = create("Decision Rule")
    assert isinstance(output(new, "learner").base, AdditiveLearner)
    saved = saved_settings(new)
    assert isinstance(output(create("Decision Rule", **saved), "learner").base, AdditiveLearner)
    del saved["default_base"]
    old = create("Decision Rule", **saved | {"__version__": 1})
    again = create("Decision Rule", **saved_settings(old))
    for learner in (output(old, "learner"), output(again, "learner")):
        assert isinstance(learner.base, ScorecardLearner)


def test_a_blank_is_trusted_by_a_tick_beside_what_doubting_it_costs(create):
    data = remove_values(HEART, ["age"], 0.6, selective=False, in_class="1", mark=False)
    widget = create("Credal Additive Model")
    send(widget, data=data)
    doubting, line = output(widget, "model"), widget.blank_list.topLevelItem(0)
    name, speaks_for, cost = (line.text(column) for column in (0, 2, 3))
    assert (name, speaks_for[-7:]) == ("age", "for '1'")
    line.setCheckState(0, Qt.Checked)
    again = create("Credal Additive Model", **saved_settings(widget))
    send(again, data=data)
    trusting = output(again, "model")
    gained = np.diff([model.predict_set(data).determinate.sum() for model in (doubting, trusting)])
    assert (trusting.params["trusted_gaps"], cost) == (["age"], f"{gained[0]} undecided")
    assert gained[0] > 0
    send(again, data=Table("iris"))
    assert "the constraints on 'age'" in messages(again.Warning)
    again.blank_list.topLevelItem(0).setCheckState(0, Qt.Unchecked)
    assert output(again, "model") is not None
    assert not again.Warning.active
    again.history.undo.trigger()
    assert again.blank_list.topLevelItem(0).checkState(0) == Qt.Checked
