"""The choice of a group and a time, in each widget that splits rows."""

import pytest
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import DecisionLearner, NCCLearner, caution_curve, evaluate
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
def test_the_columns_are_suggested_used_saved_and_missed(create, name):
    def connect(widget, data):
        given = {"data": data, "learner": NCCLearner(s=4), "learners": [NCCLearner(s=4)]}
        send(widget, **{key: x for key, x in given.items() if hasattr(widget.Inputs, key)})

    connect(first := create(name), VISITS)
    assert "'patient' looks like an identifier" in messages(first.Warning)
    choose(first.controls.group_column, "patient")
    choose(first.controls.time_column, "day")
    wait(first)
    connect(widget := create(name, **saved_settings(first)), VISITS)
    assert "identifier" not in messages(widget.Warning)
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
