import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.data import Table

from orangecontrib.credal import (
    DecisionLearner,
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
)
from tests.synthetic import synthetic

from .driving import choose, content, messages, output, saved_settings, send

HEART, ZOO, NAME = Table("heart_disease"), Table("zoo"), "Evidence Viewer"


def click_card(widget, name, modifier=Qt.NoModifier):
    view = widget.cards
    view.ensureVisible(view.cards[name])
    place = view.mapFromScene(view.cards[name].sceneBoundingRect().center())
    QTest.mouseClick(view.viewport(), Qt.LeftButton, modifier, place)
    QApplication.processEvents()


@pytest.mark.parametrize(
    "learner",
    [ScorecardLearner(), TANCLearner(structure="mdl"), DecisionLearner(NCCLearner())],
    ids=str,
)
def test_the_output_is_the_scripts_table_and_clicked_cards_are_output(create, learner):
    widget, model = create(NAME), learner(HEART)
    widget.show()
    send(widget, model=model)
    assert content(output(widget, "points")) == content(model.points().to_table())
    first, second = (term for term in model.points().terms[1:3])
    click_card(widget, first.name)
    click_card(widget, second.name, Qt.ControlModifier)
    again = create(NAME, **saved_settings(widget))
    send(again, model=model)
    expected = [HEART.domain[term.features[-1].name] for term in (first, second)]
    assert output(widget, "features") == output(again, "features") == expected


def test_any_two_classes_and_a_model_of_other_data(create):
    widget, model = create(NAME), NCCLearner()(ZOO)
    send(widget, model=model)
    widget.view.selectRow(0)
    for side, name, pair in ((0, "fish", ("fish", "bird")), (1, "fish", ("bird", "fish"))):
        choose(widget.pair_boxes[side], name)
        if output(widget, "points") and not side:
            choose(widget.pair_boxes[1], "bird")
        assert content(output(widget, "points")) == content(model.points(pair).to_table())
    again = create(NAME, **saved_settings(widget))
    send(again, model=NCCLearner()(HEART))
    assert (again.points.pair, output(again, "features")) == (("1", "0"), None)
    assert "other data" in messages(again.Warning)


def test_a_model_with_no_points_is_an_error(create):
    widget = create(NAME)
    send(widget, model=NCCLearner()(ZOO))
    send(widget, model=LNCCLearner()(ZOO))
    assert "not a sum of points" in messages(widget.Error)
    assert (output(widget, "points"), widget.cards.cards) == (None, {})


def test_a_thousand_features_draw_few_cards_and_any_can_be_found(create):
    widget = create(NAME)
    send(widget, model=NCCLearner()(synthetic(60, 1000, 3, 2)))
    assert (len(widget.view.shown_rows), len(widget.cards.cards)) == (1000, 9)
    widget.search.setText("F999")
    widget.view.selectRow(0)
    assert "f999" in widget.cards.cards
    widget.search.clear()
    widget.view.selectAll()
    assert len(output(widget, "features")) == 1000
    assert len(widget.cards.cards) < 50
