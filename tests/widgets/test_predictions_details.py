"""Credal Predictions as a clinic uses it: the worklist, the overview, and what if."""

import re
import threading

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.classification import NaiveBayesLearner, TreeLearner
from Orange.data import Table

from orangecontrib.credal import (
    Costs,
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    Utility,
    predict_set,
    single_changes,
    what_if,
    why_undecided,
)
from orangecontrib.credal.explain.overlap import count_training_rows
from orangecontrib.credal.widgets.predictions import details
from orangecontrib.credal.widgets.views.painting import probability_range
from tests.tables import MARKUP, changed, odd_names

from .driving import choose, content, output, refusal, report, saved_settings, send, wait

ZOO, HEART = Table("zoo"), Table("heart_disease")
ANIMALS, PATIENTS = ZOO[1::3], HEART[1::3]
OF_ZOO, OF_HEART = NCCLearner()(ZOO[::3]), NCCLearner(s=3)(HEART[::3])


def opened(create, data, model, tab=0, **settings):
    """Return the widget with its first undecided row selected, and that row."""
    widget = create("Credal Predictions", tab=tab, **settings)
    widget.show()
    send(widget, data=data, models=[model])
    row = int(predict_set(model, data).determinate.argmin())
    widget.view.selectRow(row)
    wait(widget)
    return widget, row


def column(view, place):
    return [view.columns[place].text(row) for row in view.shown_rows]


def edit(widget, name, text):
    """Click the feature's value, and choose or type another."""
    cells = widget.details.what_if.cells
    index = cells.model().index(column(cells, 0).index(name), 1)
    cells.clicked.emit(index)
    editor = cells.indexWidget(index)
    if hasattr(editor, "findText"):
        choose(editor, text)
    else:
        editor.selectAll()
        QTest.keyClick(editor, Qt.Key_Delete)
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key_Return)
    QApplication.processEvents()
    wait(widget)


def test_the_undecided_rows_come_out_with_their_reasons(create):
    widget, _ = opened(create, ANIMALS, OF_ZOO, with_reasons=True)
    sets = OF_ZOO.predict_set(ANIMALS)
    expected = sets.to_table(ANIMALS, reasons=True)
    assert content(output(widget, "predictions")) == content(expected)
    assert content(output(widget, "undecided_data")) == content(expected[~sets.determinate])
    titles = [own.title for own in widget.view.columns]
    assert titles[:2] == ["name", "NCC\nanswer"]
    assert column(widget.view, titles.index("NCC\nreason")) == list(
        expected.get_column("NCC reason")
    )


def test_a_click_in_the_overview_filters_the_rows(create):
    widget, _ = opened(create, ANIMALS, OF_ZOO, tab=2, row_filter="decided")
    pane, expected = widget.details.overview, why_undecided(OF_ZOO, ANIMALS)
    assert pane.headline.text() == str(expected)
    for by, frame in (("class", expected.by_class), ("feature", expected.by_feature)):
        pane.tables[by].selectRow(1)
        assert widget.view.shown_rows.tolist() == expected.rows(by, frame.index[1]).tolist()
        assert frame["remedy"].iloc[1] in pane.remedy.text()
        assert frame.index[1] in widget.group_label.text()
    assert not len(pane.tables["class"].selected_rows())
    assert "What would help" in report(widget)
    widget.leave_group_button.click()
    decided = np.flatnonzero(OF_ZOO.predict_set(ANIMALS).determinate)
    assert widget.view.shown_rows.tolist() == decided.tolist()
    assert widget.group_box.isHidden()
    pane.tables["cause"].selectRow(0)
    send(widget, data=ZOO)
    assert len(widget.view.shown_rows) == OF_ZOO.predict_set(ZOO).determinate.sum()
    assert pane.headline.text() == str(why_undecided(OF_ZOO, ZOO))


def test_changing_blanking_and_resetting(create):
    cells = PATIENTS.X.copy()
    widget, row = opened(create, PATIENTS, OF_HEART, tab=1)
    pane, sent = widget.details.what_if, content(output(widget, "selected_data"))
    untouched = pane.story.toPlainText()
    for name, text in (("thal", "(blank)"), ("max HR", "71"), ("ST by exercise", "")):
        edit(widget, name, text)
    changes = {"thal": None, "max HR": 71, "ST by exercise": None}
    expected, story = what_if(OF_HEART, PATIENTS[row], changes), pane.story.toPlainText()
    assert f"After: {' or '.join(expected.after.classes)}\n" in story
    assert (
        probability_range(*expected.probabilities.loc["1", ["after_lower", "after_upper"]]) in story
    )
    for place, why in ((2, expected.before), (3, expected.after)):
        shown = dict(zip(column(pane.cells, 0), column(pane.cells, place), strict=True))
        for name, lower in why.evidence["lower"].items():
            assert shown[name].startswith(f"{lower:.2f} to")
    assert "not causes in the world" in report(widget)

    edit(widget, "age", "old")
    assert "'age' needs a number" in refusal(widget)
    assert pane.story.toPlainText() == story
    pane.reset_button.click()
    wait(widget)
    assert pane.story.toPlainText() == untouched != story
    assert np.array_equal(PATIENTS.X, cells, equal_nan=True)
    assert content(output(widget, "selected_data")) == sent


@pytest.mark.parametrize(
    ("learner", "has_evidence"),
    [
        (NCCLearner(s=3), True),
        (ScorecardLearner(), True),
        (DecisionLearner(NCCLearner(), Utility(0.8)), True),
        (DecisionLearner(NaiveBayesLearner(), Utility(0.8)), False),
        (TreeLearner(), False),
    ],
    ids=["credal", "scorecard", "rule on credal", "rule on ordinary", "ordinary"],
)
def test_every_tab_with_every_kind_of_model(create, learner, has_evidence):
    model = learner(HEART[::3])
    widget, row = opened(create, PATIENTS, model, with_reasons=True)
    sentence = output(widget, "predictions").get_column(f"{model.name} reason")[row]
    assert sentence in widget.details.why.story.toPlainText()
    assert widget.details.why.evidence.isVisible() == has_evidence
    assert str(getattr(model, "assessment", "decided")) in widget.summary.text()

    widget.details.setCurrentIndex(1)
    wait(widget)
    pane, expected = widget.details.what_if, single_changes(model, PATIENTS[row])
    assert column(pane.suggestions, 0) == expected["change"].tolist() != []
    pane.suggestions.selectRow(0)
    wait(widget)
    assert f"After: {expected['classes'][0][0]}\n" in pane.story.toPlainText()
    widget.view.selectRow(row + 1)
    wait(widget)
    assert "After" not in pane.story.toPlainText()

    widget.details.setCurrentIndex(2)
    wait(widget)
    assert widget.details.overview.headline.text() == str(why_undecided(model, PATIENTS))


def test_the_panes_work_off_the_gui_thread_and_keep_names_as_text(create, monkeypatch):
    threads = {}

    def noting(name, real):
        def call(*args, **options):
            threads.setdefault(name, threading.current_thread())
            return real(*args, **options)

        return call

    for name in ("answer", "compared", "single_changes", "overview_of"):
        monkeypatch.setattr(details, name, noting(name, getattr(details, name)))
    data = odd_names()
    widget, _ = opened(create, data, NCCLearner(s=8)(data), tab=1)
    edit(widget, MARKUP, "(blank)")
    assert f"if {MARKUP} = (blank)" in widget.details.what_if.story.toPlainText()
    widget.details.setCurrentIndex(2)
    wait(widget)
    widget.details.overview.tables["class"].selectRow(0)
    assert not re.search("<u>c|<s>v|<b>x", report(widget))
    assert len(threads) == 4
    assert threading.main_thread() not in threads.values()


def test_the_evidence_starts_with_the_reason_and_goes_by_strength(create):
    widget, row = opened(create, ANIMALS, OF_ZOO)
    why, names = OF_ZOO.explain(ANIMALS[row]), column(widget.details.why.evidence, 0)
    assert (names[0],) == why.cause_features
    assert all(f"'{name}'" in why.sentence for name in widget.details.why.pair)
    ends = OF_ZOO.explain(ANIMALS[row], widget.details.why.pair).evidence.loc[names[1:]]
    certain = [max(low, -high, 0) for low, high in zip(ends["lower"], ends["upper"], strict=True)]
    assert certain == sorted(certain, reverse=True)
    widget.details.why.evidence.doubleClicked.emit(widget.details.why.evidence.model().index(0, 0))
    wait(widget)
    cells = widget.details.currentWidget().cells
    assert column(cells, 0)[cells.currentIndex().row()] == names[0]


def test_copy_takes_all_selected_rows_as_they_are_shown(create):
    widget, _ = opened(create, ANIMALS, OF_ZOO, row_filter="undecided")
    widget.view.sort_by(0, descending=True)
    widget.view.selectAll()
    widget.view.setFocus()
    widget.copy_to_clipboard()
    lines = [line.split("\t") for line in QApplication.clipboard().text().splitlines()]
    QApplication.clipboard().clear()
    sets = OF_ZOO.predict_set(ANIMALS)
    expected = np.column_stack([ANIMALS.get_column("name"), sets.texts()])[~sets.determinate]
    assert [[a, b.removesuffix(" ✗")] for a, b, *_ in lines] == sorted(expected.tolist())[::-1]
    assert {len(line) for line in lines} == {len(widget.view.columns)}


def test_the_explained_model_and_the_tab_are_saved(create):
    widget, models = create("Credal Predictions"), [OF_ZOO, NaiveBayesLearner()(ZOO)]
    send(widget, data=ANIMALS, models=models)
    choose(widget.details.model_box, "naive bayes")
    widget.details.setCurrentIndex(2)
    again = create("Credal Predictions", **saved_settings(widget))
    send(again, data=ANIMALS, models=models)
    assert again.details.overview.headline.text() == "No row is undecided."


def test_the_summary_says_when_it_scores_training_rows(create):
    widget = create("Credal Predictions")
    for data, said in ((ZOO[::3], "These are its training"), (ZOO, "34 of these are among")):
        send(widget, data=data, models=[OF_ZOO])
        assert said in widget.summary.text()
    send(widget, data=ANIMALS)
    assert "training" not in widget.summary.text()
    assert count_training_rows(OF_ZOO, Table("zoo")[::3]) == 34
    assert count_training_rows(OF_ZOO, changed(ANIMALS, ids=ZOO[::3].ids)) == 0


def test_no_probability_is_shown_as_certain():
    ends = [0, 1e-9, 0.004, 0.005, 0.009, 0.01, 0.5, 0.99, 0.991, 0.995, 0.996, 1 - 1e-9, 1]
    shown = {probability_range(a, b) for a in ends for b in ends if a <= b}
    assert not {n for text in shown for n in re.findall(r"\d+", text)} & {"0", "100"}


def test_a_fixed_feature_gets_no_suggestions_and_is_saved(create):
    heart = Table("heart_disease")
    widget, _ = opened(create, heart, model := NCCLearner(s=8)(heart), tab=1)
    pane = widget.details.what_if
    name = next(x for x in column(pane.suggestions, 0) if " = " in x).split(" = ")[0]
    pane.cells.columns[-1].edit(column(pane.cells, 0).index(name), True)
    wait(widget)
    again, _ = opened(
        create, heart, model, tab=1, fixed_features=saved_settings(widget)["fixed_features"]
    )
    for own in (pane, again.details.what_if):
        assert own.fixed == [name]
        assert not any(text.startswith(f"{name} =") for text in column(own.suggestions, 0))


def test_under_costs_the_leading_class_is_called_the_cheapest_answer(create):
    heart = Table("heart_disease")
    model = DecisionLearner(NCCLearner(), Costs({"1": {"0": 10}}))(heart)
    send(widget := create("Credal Predictions", with_reasons=True), data=heart[:9], models=[model])
    titles = " ".join(own.title for own in widget.view.columns)
    assert "cheapest answer" in titles
    assert "best guess" not in titles


def test_a_scorecards_narrow_range_is_shown_as_one_number(create):
    heart = Table("heart_disease")
    models = [
        ScorecardLearner()(heart),
        DecisionLearner(ScorecardLearner())(heart),
        NCCLearner()(heart),
    ]
    send(widget := create("Credal Predictions", tab=1), data=heart[:30], models=models)
    shown = [own for own in widget.view.columns if own.title.endswith("probability")]
    has_ranges = [any("–" in own.text(row) for row in range(30)) for own in shown]
    assert has_ranges == [False, False, True]
    assert "no confidence interval" in shown[2].help
    widget.view.selectRow(0)
    wait(widget)
    assert re.search(r"\d%", text := widget.details.what_if.story.toPlainText())
    assert not re.search(r"\d–\d", text)
