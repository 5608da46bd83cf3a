from itertools import combinations

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.credal import TANCLearner, TANLearner
from orangecontrib.credal.widgets.tan_viewer.forest_layout import ALONE_STEP, place_forest
from tests.synthetic import synthetic

from .driving import output, saved_settings, send

HEART = Table("heart_disease")


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=40))
def test_parents_are_centred_over_their_children_and_nothing_overlaps(draws):
    parents = [draw % (node + 1) - 1 if draw % 4 else -1 for node, draw in enumerate(draws)]
    places = place_forest(parents, 1.5)
    for node in set(parents) - {-1}:
        below = places[np.array(parents) == node]
        assert places[node, 0] == pytest.approx((below[:, 0].min() + below[:, 0].max()) / 2)
        assert below[:, 1] == pytest.approx(places[node, 1] + 1)
    for first, second in combinations(places, 2):
        assert (np.abs(first - second) > np.array([1, ALONE_STEP]) - 1e-9).any()


@pytest.mark.parametrize("make", [TANCLearner, TANLearner])
def test_a_clicked_feature_shows_its_table_and_is_output(create, make):
    widget, model = create("TAN Viewer"), make(structure="mdl")(HEART)
    widget.show()
    send(widget, model=model)
    assert len(output(widget, "arcs")) == len(model.structure) == 10
    widget.forest.reveal("max HR")
    place = widget.forest.mapFromScene(widget.forest.nodes["max HR"].sceneBoundingRect().center())
    QTest.mouseClick(widget.forest.viewport(), Qt.LeftButton, pos=place)
    widget.controls.show_class.click()
    widget.controls.sideways.click()
    again = create("TAN Viewer", **saved_settings(widget))
    send(again, model=model)
    for viewer in (widget, again):
        assert output(viewer, "features") == [HEART.domain["max HR"]]
        counts = [int(viewer.table.columns[3].text(row)) for row in viewer.table.shown_rows]
        assert counts == model.structure.conditional_table("max HR")["count"].tolist()


def test_fit_shows_a_wide_tree_whole(create):
    widget, star = create("TAN Viewer"), {f"f{j}": "f0" for j in range(1, 69)}
    widget.show()
    send(widget, model=TANLearner(structure=star)(synthetic(30, 69, 2, 2)))
    widget.forest.fit()
    QApplication.processEvents()
    in_view = widget.forest.items(widget.forest.viewport().rect())
    assert set(widget.forest.nodes.values()) <= set(in_view)


def test_a_thousand_features_can_be_searched(create):
    chain = {f"f{j}": f"f{j - 1}" for j in range(1, 990)}
    widget = create("TAN Viewer")
    send(widget, model=TANLearner(structure=chain)(synthetic(30, 1000, 2, 2)))
    QTest.keyClicks(widget.search, "F98")
    assert widget.selection == ["f98"]
    QTest.keyClick(widget.search, Qt.Key_Return)
    assert widget.selection == ["f980"]
    widget.copy_to_clipboard()
    assert 7000 < QApplication.clipboard().image().height() < 9000
