"""No field changes or ignores what is typed into it without saying so."""

import pytest
from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtGui import QFocusEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPushButton, QWidget
from Orange.data import Table

from orangecontrib.credal import NCCLearner

from .driving import NAMES, messages, output, refusal, send


def press_return(box):
    QTest.keyClick(box, Qt.Key_Return)


def leave(box):
    QApplication.sendEvent(box, QFocusEvent(QEvent.FocusOut))


def type_into(box, text, finish=press_return):
    box.selectAll()
    QTest.keyClicks(box, text)
    finish(box)


@pytest.mark.parametrize("finish", [press_return, leave])
def test_an_ambiguous_cost_of_an_undecided_row_is_refused_until_it_is_typed_anew(create, finish):
    widget = create("Decision Rule", aims={"aim": 3}, costs={"undecided": 0.4})
    widget.show()
    type_into(box := widget.cost_editor.undecided_box, "2,500", finish)
    leave(box)
    assert (output(widget, "learner").rule.undecided, box.text()) == (0.4, "0.4")
    assert refusal(widget).endswith("2500 or 2.5. Type one of those. The value is still 0.4.")
    assert messages(widget.Warning) == refusal(widget)
    for text, cost in (("0.4", 0.4), ("2,500.5", 2500.5)):
        type_into(box, text, finish)
        assert output(widget, "learner").rule.undecided == cost
        assert refusal(widget) == messages(widget.Warning) == ""


@pytest.mark.parametrize(
    ("text", "cure"),
    [("101", "Type a number above 0% and below 100%."), ("2,500", "Type one of those.")],
)
def test_a_refused_miss_limit_is_told_beside_other_warnings(create, text, cure):
    widget = create("Decision Rule", aims={"aim": 4}, miss_limits={"absent": 5})
    widget.show()
    send(widget, learner=NCCLearner(), data=Table("iris")[::3])
    assert widget.Warning.active
    table = widget.class_table
    table.edit(table.model().index(0, 1))
    type_into(table.findChild(QLineEdit), text)
    QApplication.processEvents()
    assert refusal(widget).endswith(f"{cure} The limit of 'Iris-setosa' is still 10%.")
    assert widget.miss_limits == {"absent": 5}
    table.columns[1].typed(0, "2,5")
    assert (widget.miss_limits["Iris-setosa"], refusal(widget)) == (2.5, "")


@pytest.mark.parametrize("name", NAMES)
def test_every_field_for_a_number_refuses_aloud(create, name):
    widget = create(name)
    for box in widget.findChildren(QAbstractSpinBox):
        if not box.isEnabled() or box.window() is not widget:  # pyqtgraph has its own, in menus
            continue
        before = box.value()
        for text in ("2,500", "1/2"):
            type_into(box, text)
            assert box.value() == before
            assert refusal(widget).startswith(f"'{text}' was not taken")


def test_a_dismissed_refusal_stays_away(create):
    widget = create("NCC")
    widget.show()
    type_into(widget.controls.s, "1/2")
    assert "'1/2' was not taken" in refusal(widget)
    widget.findChild(QWidget, "refusal").findChild(QPushButton).click()
    widget.hide()
    widget.show()
    assert (refusal(widget), messages(widget.Warning), widget.s) == ("", "", 1)


def test_a_share_may_be_typed_with_its_sign(create):
    widget = create("Decision Rule")
    type_into(widget.aims.controls.missed, "7,5%")
    assert output(widget, "learner").rule.limit_of("any") == 0.075


def test_a_count_is_not_clipped(create):
    widget = create("Credal Test and Score")
    type_into(box := widget.sampler.controls.n_folds, "200")
    assert widget.sampler.n_folds == 10
    assert "Type a whole number from 2 to 100." in refusal(widget)
    type_into(box, "99")
    box.stepBy(5)
    assert (repr(widget.sampler.n_folds), refusal(widget)) == ("100", "")


def test_a_word_may_stand_for_zero(create):
    widget = create("Export Model", filter="Excel workbook with formulas (*.xlsx)")
    box = widget.controls.rows
    assert box.text() == "Automatic"
    for text, rows in (("2 500", 2500), ("1.000", 2500), ("automatic", 0)):
        type_into(box, text)
        assert (widget.rows, bool(refusal(widget))) == (rows, text == "1.000")
