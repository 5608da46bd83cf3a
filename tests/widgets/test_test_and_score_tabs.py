"""Credal Test and Score: classes, costs, verdicts, and learners that finish one by one."""

import threading

import pytest
from Orange.classification import MajorityLearner, NaiveBayesLearner
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import Costs, DecisionLearner, NCCLearner, evaluate
from orangecontrib.credal.widgets.evaluation import widget as owcredaltestandscore
from orangecontrib.credal.widgets.evaluation.sampling_controls import ON_TEST

from .driving import (
    choose,
    connect,
    messages,
    output,
    report,
    saved_settings,
    send,
    sent,
    wait,
    wait_until,
)

HEART, FOLDS = Table("heart_disease"), CrossValidation(k=3)


@pytest.fixture
def make(create):
    return lambda **saved: create("Credal Test and Score", **{"sampler": {"n_folds": 3}, **saved})


def cells(view, row=0):
    return {column.title.replace("\n", " "): column.text(row) for column in view.columns}


def test_errors_are_counted_by_true_class(make):
    widget, learner = make(), NCCLearner(s=8)
    send(widget, data=HEART, learners=[learner])
    results = evaluate(HEART, [learner], FOLDS)
    pairs = list(zip(map(str, results.actual), results.predictions().labels(), strict=True))
    decided = {c: [s[0] for true, s in pairs if true == c and len(s) == 1] for c in "01"}
    wrong = {c: len(decided[c]) - decided[c].count(c) for c in "01"}
    shown = cells(widget.score_view)
    assert (
        shown["Wrong, of decided"] == f"{sum(wrong.values())} of {sum(map(len, decided.values()))}"
    )
    worst_first = sorted("01", key=lambda c: -wrong[c] / len(decided[c]))
    assert shown["Wrong, by true class"] == ", ".join(
        f"{c}: {wrong[c]} of {len(decided[c])}" for c in worst_first
    )
    assert (
        cells(widget.class_view, 1)["Wrong, of decided"] == f"{wrong['1']} of {len(decided['1'])}"
    )
    lower, upper = map(float, shown["95% interval"].rstrip("%").split("–"))
    assert lower < float(shown["Right when decided"].rstrip("%")) < upper < lower + 15
    assert not {"Set size", "Truth in the set", "Mean cost"} & set(shown)
    assert "Caution (s): 8" in widget.learner_list.toPlainText()
    assert "Caution (s): 8" in report(widget)
    send(widget, data=Table("iris"))
    assert {"Set size", "Truth in the set"} <= set(cells(widget.score_view))


def type_cost(widget, row, column, text):
    model = widget.costs_page.editor.view.model()
    assert model.setData(model.index(row, column), text)
    wait(widget)


def test_costs_are_scored_compared_and_saved_without_a_new_fit(make, monkeypatch):
    widget, learners = make(), [NaiveBayesLearner(), NCCLearner(s=30)]
    costs = Costs({"1": {"0": 10}}, undecided=0.2)
    expected = evaluate(HEART, learners, FOLDS, costs=costs)
    send(widget, data=HEART, learners=learners)
    with monkeypatch.context() as patch:
        patch.setattr(NCCLearner, "fit_rows", None)
        type_cost(widget, 1, 0, "10")
        widget.costs_page.editor.undecided_box.setValue(0.2)
        wait(widget)
    choose(widget.comparison.score_box, "Mean cost")
    send(again := make(**saved_settings(widget)), data=HEART, learners=learners)
    for shown in (widget, again):
        assert output(shown, "scores").get_column("cost") == pytest.approx(
            expected.scores()["cost"]
        )
        assert shown.comparison.verdict.text() == expected.verdict("cost", 0.01)
    assert "NCC has the lowest mean cost" in report(widget)
    assert float(cells(widget.comparison.view)["B lower"].strip(">%")) > 90

    widget.costs_page.editor.undecided_box.setValue(-1)
    assert "undecided row" in messages(widget.Error)
    assert output(widget, "scores") is None
    send(again, data=Table("iris"))
    assert "'1', '0' are not used" in again.costs_page.source.text()


def test_a_decision_rules_costs_serve_until_the_analyst_sets_some(make):
    widget, costs = make(), Costs({"1": {"0": 5}})
    rule = DecisionLearner(NCCLearner(), costs, folds=2)
    send(widget, data=HEART, learners=[NCCLearner(), rule])
    assert widget.results.costs == costs
    assert rule.name in messages(widget.Information)
    assert not saved_settings(widget)["costs"]["costs"]
    type_cost(widget, 0, 1, "2")
    assert widget.results.costs == Costs({"1": {"0": 5}, "0": {"1": 2}})
    assert not widget.Information.active
    widget.costs_page.editor.reset_button.click()
    send(widget, learners=[NCCLearner()])
    assert widget.results.costs is None


class Slow(NCCLearner):
    name = "Slow"

    def __call__(self, *args):
        assert self.gate.wait(60)
        return super().__call__(*args)


def test_finished_learners_show_while_a_slow_one_runs_and_after_stop(make, monkeypatch):
    made, real = [], owcredaltestandscore.make_folds
    monkeypatch.setattr(
        owcredaltestandscore, "make_folds", lambda *a, **k: made.append(1) or real(*a, **k)
    )
    widget, quick, slow = make(), NCCLearner(), Slow(s=2)
    slow.gate = threading.Event()
    try:
        connect(widget, data=HEART, learners=[quick, slow])
        wait_until(lambda: widget.results is not None)
        assert cells(widget.score_view)["Learner"] == "NCC"
        assert "Slow (testing…)" in widget.learner_list.toPlainText()
        assert sent(widget, "scores") is None
        assert widget.isInvalidated()

        widget.stop_button.click()
        assert sent(widget, "results").learner_names == ["NCC"]
        assert "leave out Slow" in messages(widget.Warning)
        assert "Not tested" in report(widget)
    finally:
        slow.gate.set()
    widget.stop_button.click()
    assert output(widget, "results").learner_names == ["NCC", "Slow"]
    assert not widget.Warning.active
    send(widget, learners=[NaiveBayesLearner(), quick, slow])
    assert len(output(widget, "scores")) == 3
    assert len(made) == 1


def test_the_confusion_tables_labels_stay_in_view(make):
    widget = make(tab=2)
    widget.show()
    send(widget, data=(zoo := Table("zoo")), learners=[NCCLearner()])
    view, header = widget.confusion.view, widget.confusion.view.verticalHeader()
    view.setFixedWidth(300)
    widget.grab()
    view.horizontalScrollBar().setValue(view.horizontalScrollBar().maximum())
    assert view.horizontalScrollBar().value() > 0
    assert header.isVisible()
    assert header.width() > 40
    labels = [header.model().verticalHeaderItem(row).text() for row in range(header.count())]
    assert labels == list(zoo.domain.class_var.values)
    header.sectionPressed.emit(1)
    assert output(widget, "selected_data").Y.tolist() == [1] * (zoo.Y == 1).sum()


def test_cells_are_restored_only_for_the_same_data(make):
    widget, learners = make(), [NCCLearner()]
    send(widget, data=HEART[:150], learners=learners)
    widget.confusion.view.setCurrentIndex(widget.confusion.view.model().index(0, 1))
    same, other = make(**saved_settings(widget)), make(**saved_settings(widget))
    send(same, data=HEART[:150], learners=learners)
    assert len(output(same, "selected_data")) == len(output(widget, "selected_data"))
    assert not same.Warning.active
    send(other, data=HEART[150:300])
    send(other, learners=learners)
    assert output(other, "selected_data") is None
    assert "made on other data" in messages(other.Warning)
    send(widget, data=HEART[150:300])
    assert output(widget, "selected_data") is None


def test_the_comparison_gives_one_verdict(create):
    widget, data = create("Credal Test and Score"), Table("heart_disease")
    send(widget, data=data, learners=[NCCLearner(), NCCLearner(s=3), MajorityLearner()])
    shown = {
        own.title: [own.text(row) for row in range(3)] for own in widget.comparison.view.columns
    }
    assert shown["Verdict"][1:] == ["A is ahead"] * 2
    assert shown["Verdict"][0] != "A is ahead"
    assert "p" not in shown
    assert "clearly ahead of majority" in widget.comparison.verdict.text()


def test_with_one_test_set_the_verdict_and_its_p_value_agree(create):
    def shown():
        columns = widget.comparison.view.columns
        return {column.title: [column.text(row) for row in range(10)] for column in columns}

    widget = create("Credal Test and Score", sampler={"method": ON_TEST})
    learners = [*(NCCLearner(s=s) for s in (0.5, 1, 2, 4)), MajorityLearner()]
    send(widget, data=HEART[::2], test_data=HEART[1::2], learners=learners)
    is_small = [float(p.strip("<")) < 0.05 for p in shown()["p"]]
    assert is_small == [verdict != "no clear lead" for verdict in shown()["Verdict"]]
    choose(widget.comparison.score_box, "AUC")
    assert set(shown()["Verdict"]) == {"not tested"}
    assert "p" not in shown()


def test_the_table_of_pairs_names_a_neglected_class(create):
    rare = HEART[[row for row, y in enumerate(HEART.Y) if not y or row % 8 == 0]]
    widget = create("Credal Test and Score", sampler={"method": ON_TEST})
    send(widget, data=rare, test_data=rare.copy(), learners=[MajorityLearner(), NCCLearner(s=100)])
    assert widget.comparison.view.columns[2].text(0) == "A is ahead, but neglects '1'"
    choose(widget.comparison.score_box, "Worst class missed")
    assert widget.comparison.verdict.text().startswith("NCC has the lowest miss rate")
