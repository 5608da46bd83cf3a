"""The choice of a group and a time, in each widget that splits rows."""

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    NCCLearner,
    caution_curve,
    evaluate,
)
from tests.data.test_roles import raw_table
from tests.deciding.test_grouping import visits

from .driving import choose, messages, output, report, saved_settings, send, wait

VISITS, COLUMNS = visits(80, signal=1), {"group": "patient", "time": "day"}


def agrees_with_a_script(widget):
    learner, ten = NCCLearner(s=4), CrossValidation(k=10)
    if widget.name == "Decision Rule":
        expected = DecisionLearner(learner, **COLUMNS)(VISITS)
        return output(widget, "model").assessment == expected.assessment
    if widget.name == "Caution Curve":
        return widget.curve.points.equals(caution_curve(VISITS, [learner], ten, **COLUMNS).points)
    expected = evaluate(VISITS, [learner], ten, **COLUMNS)
    return sorted(output(widget, "predictions").ids) == sorted(expected.to_table().ids)


@pytest.mark.parametrize(
    "name", ["Decision Rule", "Credal Test and Score", "Caution Curve", "Missingness"]
)
def test_the_columns_are_detected_used_saved_and_missed(create, name):
    def connect(widget, data):
        given = {"data": data, "learner": NCCLearner(s=4), "learners": [NCCLearner(s=4)]}
        send(widget, **{key: x for key, x in given.items() if hasattr(widget.Inputs, key)})

    connect(first := create(name), VISITS)
    assert "'patient' looks like a case's id" in messages(first.Warning)
    choose(first.controls.group_column, "(none)")
    connect(without := create(name, **saved_settings(first)), VISITS)
    assert without.controls.group_column.currentText() == "(none)"
    assert "case's id" not in messages(without.Warning)
    choose(first.controls.group_column, "patient")
    choose(first.controls.time_column, "day")
    wait(first)
    connect(widget := create(name, **saved_settings(first)), VISITS)
    assert "case's id" not in messages(widget.Warning)
    assert agrees_with_a_script(widget)
    assert "Group" in report(widget)
    connect(widget, Table("iris"))
    assert "no column 'patient'" in messages(widget.Error) + messages(widget.Warning)
    assert widget.controls.group_column.currentText() == "patient"


def test_the_curves_model_does_not_use_the_time_as_a_feature(create):
    widget = create(
        "Caution Curve", group_column="patient", time_column="day", use_aim=True, aim=50
    )
    send(widget, data=VISITS, learners=[NCCLearner()])
    assert [v.name for v in output(widget, "model").domain.attributes] == list("abcd")


@pytest.mark.parametrize("name", ["Credal Additive Model", "Decision Rule"])
def test_what_was_set_aside_or_merged_can_be_kept(create, name):
    def learned(widget):
        domain = output(widget, "model").domain
        return [v.name for v in domain.attributes], domain.class_var.values

    data = raw_table(60, classes=("no", "Yes", "yes"))
    send(first := create(name), data=data)
    assert learned(first) == (["x"], ("no", "Yes"))
    assert "tick it under Keep" in messages(first.Warning)
    for column in ("n", "seen", "y", "seen"):
        choose(first.controls.kept_columns, column)
    send(widget := create(name, **saved_settings(first)), data=data)
    assert learned(widget) == (["n", "x"], ("no", "Yes", "yes"))
    box = widget.controls.kept_columns
    ticks = [box.itemData(box.findText(x), Qt.CheckStateRole) for x in ("n", "seen")]
    assert (box.currentText(), ticks) == ("n, y", [Qt.Checked, Qt.Unchecked])
    assert "n, y" in report(widget)
    QTest.keyClick(box, Qt.Key_Down)
    box.hidePopup()
    assert widget.kept_columns == ["n", "y"]


def test_a_learner_without_data_takes_what_test_and_score_keeps(create):
    widget = create("Credal Test and Score", sampler={"n_folds": 2}, kept_columns=["n", "seen"])
    send(widget, data=raw_table(60), learners=[AdditiveLearner()])
    assert widget.results.succeeded
    assert not messages(widget.Warning)
