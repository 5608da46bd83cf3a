"""The additive model's own widget, and how the others show it."""

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    remove_values,
)
from orangecontrib.credal.widgets.evidence_viewer.point_cards import CurveCard
from orangecontrib.credal.widgets.views.text import tooltip
from tests.additive.tables import drawn
from tests.tables import MARKUP, awkward_training_tables, odd_names

from .driving import choose, messages, output, report, saved_settings, send, wait

HEART, NAME = Table("heart_disease"), "Credal Additive Model"


def typed(box, text):
    box.setText(text)
    box.editingFinished.emit()


def test_wishes_reach_the_learner_and_are_saved_by_name(create):
    send(widget := create(NAME), data=HEART)
    widget.controls.max_features.setValue(7)
    widget.controls.max_pairs.setValue(0)
    widget.editor.add_button.click()
    feature, rising, special, _ = widget.editor.controls(0)
    choose(feature, "major vessels colored")
    choose(rising, "1")
    typed(special, "3, 2")
    expected = AdditiveLearner(
        max_features=7,
        max_pairs=0,
        monotone={"major vessels colored": "1"},
        special={"major vessels colored": [2, 3]},
    )
    assert output(widget, "model").params == expected.params
    assert "Uses 7 of 13 features. Has no pairs." in widget.summary.text()
    assert "higher major vessels colored favours" in report(widget)
    again = create(NAME, **saved_settings(widget))
    assert output(again, "learner").params == expected.params
    send(again, data=HEART.transform(Domain(HEART.domain.attributes[::-1], HEART.domain.class_var)))
    assert again.editor.wishes() == [("major vessels colored", "1", "3, 2")]
    again.defaults_button.click()
    again.editor.controls(0)[3].click()
    assert output(again, "learner").params == AdditiveLearner().params


def test_names_can_be_typed_with_no_data(create):
    widget = create(NAME)
    widget.editor.add_button.click()
    feature, rising, _, _ = widget.editor.controls(0)
    typed(feature.lineEdit(), "age")
    typed(rising.lineEdit(), "1")
    assert output(widget, "learner").monotone == {"age": "1"}


def test_a_long_name_can_be_read_in_full(create):
    names = ["x" * 60 + MARKUP, "short"]
    domain = Domain(list(map(ContinuousVariable, names)), HEART.domain.class_var)
    send(widget := create(NAME), data=Table.from_numpy(domain, np.eye(2), [0, 1]))
    widget.editor.add_button.click()
    feature = widget.editor.controls(0)[0]
    assert feature.toolTip() == tooltip(names[0])
    assert feature.view().minimumWidth() > feature.fontMetrics().horizontalAdvance(names[0])
    choose(feature, "short")
    assert feature.toolTip() == tooltip("short")


@pytest.mark.parametrize(
    ("wishes", "cause"),
    [
        ([(MARKUP, "1", "")], "which is not a feature"),
        ([("age", "ill", "")], "the classes are '0', '1'"),
        ([("age", "", "1,5")], "'1,5' may be one number or several"),
        ([("age", "", "-9 1 000")], "'1 000' may be one number or several"),
        ([("age", "", "-9 n/a")], "of 'age', 'n/a' was not taken, as it is not a number"),
        ([("age", "0", ""), ("age", "1", "")], "opposite directions"),
        ([("", "0", "")], "names no feature"),
    ],
)
def test_an_impossible_wish_is_an_error_until_it_is_removed(create, wishes, cause):
    send(widget := create(NAME, wishes=wishes), data=HEART)
    assert cause in messages(widget.Error)
    assert (output(widget, "model"), widget.editor.wishes()) == (None, wishes)
    widget.editor.controls(0)[3].click()
    assert output(widget, "model") is not None
    assert not widget.Error.active


def test_a_contradicted_wish_is_a_warning(create):
    send(widget := create(NAME, wishes=[("major vessels colored", "0", "")]), data=HEART)
    assert "The data contradict" in messages(widget.Warning)
    assert output(widget, "model") is not None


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
    assert "trusted_gaps names 'age'" in messages(again.Error)
    again.blank_list.topLevelItem(0).setCheckState(0, Qt.Unchecked)
    assert output(again, "model") is not None
