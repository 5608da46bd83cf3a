import numpy as np
from AnyQt.QtCore import Qt
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.widgets.data.owdatasampler import OWDataSampler
from Orange.widgets.data.owdiscretize import Methods, OWDiscretize, VarHint
from Orange.widgets.data.owselectcolumns import OWSelectAttributes

from orangecontrib.credal import (
    LNCCLearner,
    Mark,
    TANCLearner,
    assumption_cost,
    mark_non_mar,
    non_mar_marks,
    remove_values,
)
from orangecontrib.credal.widgets.views import painting

from .driving import (
    choose,
    connect,
    content,
    messages,
    output,
    report,
    saved_settings,
    send,
    sent,
    wait,
    wait_until,
)

HEART, TITANIC = Table("heart_disease"), Table("titanic")


def tick(view, row, column, state=True):
    value = Qt.Checked if state else Qt.Unchecked
    assert view.model().setData(view.model().index(row, column), value, Qt.CheckStateRole)


def test_marks_are_set_singly_by_selection_or_for_all_and_are_saved(create):
    widget = create("Missingness", measure_cost=False)
    send(widget, data=mark_non_mar(HEART, "thal"))
    assert widget.view.columns[4].text(12) == "yes"
    tick(widget.view, 12, 5, False)
    widget.view.selectRow(0)
    widget.buttons["test", "nonMAR"].click()
    expected = {"age": Mark(False, True), "thal": Mark(True, False)}
    again = create("Missingness", **saved_settings(widget))
    send(again, data=mark_non_mar(HEART, "thal"))
    assert non_mar_marks(output(widget, "data")) == non_mar_marks(output(again, "data")) == expected

    again.buttons["both", "MAR"].click()
    assert non_mar_marks(output(again, "data")) == {}
    again.controls.only_with_gaps.click()
    again.buttons["both", "nonMAR"].click()
    assert list(non_mar_marks(output(again, "data"))) == ["major vessels colored", "thal"]
    again.search.setText("VESS")
    assert again.view.shown_rows.tolist() == [11]


def test_marks_pass_through_oranges_own_widgets(create, tmp_path):
    widget = create("Missingness", choices={"age": "both", "thal": "test"}, measure_cost=False)
    send(widget, data=HEART)
    data = output(widget, "data")
    settings = {
        OWDiscretize: {"var_hints": {None: VarHint(Methods.EqualFreq, (3,))}, "__version__": 3}
    }
    for kind, name in (
        (OWSelectAttributes, "data"),
        (OWDiscretize, "data"),
        (OWDataSampler, "data_sample"),
    ):
        send(stock := create(kind, **settings.get(kind, {})), data=data)
        data = output(stock, name)
    assert data.domain["age"].is_discrete
    assert non_mar_marks(data) == {"age": Mark(True, True), "thal": Mark(False, True)}
    send(again := create("Missingness", measure_cost=False), data=data)
    output(again, "data").save(path := str(tmp_path / "cut.tab"))
    assert non_mar_marks(Table(path)) == non_mar_marks(data)


def test_the_cost_is_that_of_a_script(create):
    data = remove_values(HEART, {"chest pain": "asymptomatic"}, mark=True)
    widget, learner = create("Missingness"), TANCLearner(structure="mdl")
    send(widget, data=data, learner=learner)
    expected = assumption_cost(data, learner)
    assert f"in {expected.rests_on_mar.sum()} of 303 rows" in widget.panel.verdict.text()
    assert content(output(widget, "predictions")) == content(expected.to_table())
    assert widget.view.columns[-1].text(2) == "gaps go with the class"
    send(widget, data=Table("housing"))
    assert "not measured" in messages(widget.Warning)
    assert output(widget, "data") is not None


def test_selective_missing_does_what_the_script_does(create):
    widget = create("Selective Missing", seed=4, percent=30)
    send(widget, data=TITANIC)
    tick(widget.view, 0, 0, False)
    widget.view.clicked.emit(cell := widget.view.model().index(2, 1))
    choose(widget.view.indexWidget(cell), "female")
    choose(widget.class_box, "in class yes")
    again = create("Selective Missing", **saved_settings(widget))
    send(again, data=TITANIC)
    expected = remove_values(
        TITANIC, {"age": None, "sex": "female"}, 0.3, in_class="yes", mark=True, seed=4
    )
    for found in (output(widget, "data"), output(again, "data")):
        np.testing.assert_array_equal(found.X, expected.X)
        assert non_mar_marks(found) == non_mar_marks(expected)
    assert f"Removed {np.isnan(expected.X).sum()} cells" in again.summary.text()


def test_with_nothing_marked_the_features_are_ranked(create):
    data = remove_values(HEART[::2], ["chest pain", "gender"], 0.3, selective=False)
    widget = create("Missingness")
    connect(widget, data=data)
    wait_until(lambda: sent(widget, "predictions") is not None)
    assert not widget.isInvalidated()
    assert widget.stop_button.isEnabled() == (widget.task is not None)
    wait(widget)
    assert widget.panel.verdict.text().startswith("Nothing is marked")
    assert "NCC, as no Learner" in widget.panel.learner_label.text()
    assert widget.ranking.equals(assumption_cost(data, by_feature=True).by_feature)
    name, both, _, in_test = (column.text(0) for column in widget.panel.ranking_view.columns)
    assert name == "chest pain"
    assert "would rest on MAR" in report(widget)
    for column, count in ((5, in_test), (4, both)):
        tick(widget.view, 2, column)
        wait(widget)
        assert f"in {count} of 152 rows" in widget.panel.verdict.text()
    assert widget.panel.ranking_view.columns
    send(widget, learner=NaiveBayesLearner())
    assert not widget.panel.ranking_view.columns
    assert "may ignore the marks" in widget.panel.verdict.text()


def test_a_count_of_nothing_is_never_shown_for_comfort(create):
    widget = create("Missingness")
    send(widget, data=mark_non_mar(HEART[:100], "age"))
    assert widget.panel.verdict.text().startswith("No feature with gaps is marked")
    send(widget, data=Table("iris"))
    assert "no gaps" in widget.panel.verdict.text()
    assert not widget.legend.text()


def test_the_bars_by_class_have_a_legend_and_one_scale(create, monkeypatch):
    drawn = []
    monkeypatch.setattr(painting, "draw_standing_bars", lambda *args: drawn.append(args[2]))
    widget = create("Missingness", measure_cost=False)
    send(widget, data=remove_values(HEART, ["age"], 0.4, selective=False, in_class="1"))
    assert "50% of the class" in widget.legend.text()
    assert widget.legend.text().count("■") == 2
    for row in (0, 12):
        widget.view.columns[3].paint(None, None, row)
    assert drawn[0][0] == 0
    assert 0.6 < drawn[0][1] < 1
    assert 0 < drawn[1].max() < 0.1


def test_lncc_follows_the_marks_and_shows_their_cost(create):
    data = remove_values(HEART[::2], ["chest pain"], 0.3, selective=False)
    widget, lncc = create("Missingness", choices={"chest pain": "both"}), create("LNCC")
    send(widget, data=data, learner=LNCCLearner())
    marked = output(widget, "data")
    assert output(widget, "predictions").get_column("Rests on MAR").any()
    assert "may ignore the marks" not in widget.panel.verdict.text()
    send(lncc, data=marked)
    assert messages(widget.Warning) == messages(lncc.Warning) == ""
    sets = output(lncc, "model").predict_set(data)
    assert sets.mask.sum() > LNCCLearner()(data).predict_set(data).mask.sum()
