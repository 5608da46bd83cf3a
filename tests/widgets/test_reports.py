"""A report is read on paper, away from its widget."""

from xml.etree import ElementTree

import numpy as np
import pytest
from AnyQt.QtTest import QTest
from Orange.data import Table

from orangecontrib.credal import NCCLearner, TANCLearner

from .driving import WIDGETS, inputs_for, name_of, report, send

HEART = Table("heart_disease")[::3]


@pytest.mark.parametrize("kind", [k for k in WIDGETS if k.graph_name], ids=name_of)
def test_pictures_shrink_to_the_page(create, kind):
    widget = create(kind)
    send(widget, **inputs_for(widget, HEART))
    before, _, after = report(widget).partition('<div class="credal">')
    assert ".credal img {max-width: 100%}" in before
    assert "<img" in after.partition("</div>")[0]


def test_a_narrow_window_does_not_cut_off_the_rules_plots(create):
    widget = create("Decision Rule")
    send(widget, data=HEART, learner=NCCLearner())
    widget.show()
    widget.resize(500, 600)
    widget.grab()  # axes widen when first painted
    QTest.qWait(50)
    assert widget.plots.ci.geometry().right() <= widget.plots.width()


def test_predictions_are_listed_with_their_row_numbers(create):
    widget, model = create("Credal Predictions", row_filter="undecided"), NCCLearner(s=4)(HEART)
    send(widget, data=HEART, models=[model])
    text = report(widget)
    table = ElementTree.fromstring(text[text.rindex("<table>") : text.rindex("</table>") + 8])
    undecided = np.flatnonzero(~model.predict_set(HEART).determinate) + 1
    assert len(undecided) > 1
    assert [line[0].text for line in table] == ["Row", *map(str, undecided)]


def test_an_unedited_tree_has_one_set_of_scores(create):
    widget = create("TAN Viewer")
    send(widget, data=HEART, model=TANCLearner()(HEART))
    assert widget.scores.lines[0][1] in report(widget)
    assert "edited" not in report(widget)


def test_the_curves_report_asks_for_no_click(create):
    widget = create("Caution Curve")
    send(widget, data=HEART, learners=[NCCLearner()])
    assert "Click" not in report(widget)
    assert "optimistic" in report(widget)
