import threading

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QCheckBox, QLabel
from Orange.data import Table
from Orange.preprocess import Normalize
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel
from Orange.widgets.tests.base import WidgetLearnerTestMixin, WidgetTest

from orangecontrib.credal import NCCLearner, TANCLearner, mark_non_mar
from orangecontrib.credal.widgets.base import learner
from tests.contract.outside import NearBestLearner

from .driving import BY_NAME, choose, messages, output, report, saved_settings, send, sent

HEART, IRIS = Table("heart_disease"), Table("iris")
NAMES = ["Pooled Counts", "NCC", "NCC-EDM", "TANC", "TAN", "LNCC"]


class TestAsOrangeTestsItsOwn(WidgetTest, WidgetLearnerTestMixin):
    def setUp(self):
        self.widget = self.create_widget(BY_NAME["NCC"], stored_settings={"auto_apply": False})
        self.init()

    def click_apply(self):
        super().click_apply()
        self.wait_until_finished()


@pytest.mark.parametrize("name", NAMES)
def test_controls_reach_the_learner_and_are_saved(create, name):
    widget = create(name)
    assert output(widget, "learner").params == widget.LEARNER().params
    setting = "alpha" if name == "LNCC" else "s"
    getattr(widget.controls, setting).setValue(0.25)
    if name.startswith("TAN"):
        choose(widget.controls.structure, "None")
    again = create(name, **saved_settings(widget))
    send(again, data=IRIS, preprocessor=Normalize())
    params = output(again, "model").params
    assert (params[setting], params.get("structure", "naive")) == (0.25, "naive")
    assert all(variable.is_discrete for variable in output(again, "model").domain.attributes)


def test_predictions_are_for_the_test_data_or_else_lazily_for_the_training_data(
    create, monkeypatch
):
    calls, real = [], learner._predictions
    monkeypatch.setattr(learner, "_predictions", lambda *a: calls.append(1) or real(*a))
    widget = create("NCC")
    send(widget, data=HEART[:200])
    assert not calls
    assert "optimistic" not in widget.summary.text()
    assert (len(output(widget, "predictions")), len(calls)) == (200, 1)
    assert "training data, so they are optimistic" in widget.summary.text()
    send(widget, data=HEART[:100])
    assert len(calls) == 2, "once wanted, they are made in the background"
    send(widget, test_data=HEART[200:])
    expected = NCCLearner()(HEART[:100]).predict_set(HEART[200:]).texts()
    assert np.array_equal(sent(widget, "predictions").get_column("NCC set"), expected)
    assert "Test Data" in widget.summary.text()


@pytest.mark.parametrize("data", [HEART[list(range(303)) * 6], mark_non_mar(HEART, "thal")])
def test_predictions_that_may_take_long_are_never_made_on_the_gui_thread(create, monkeypatch, data):
    threads, real = [], learner._predictions
    monkeypatch.setattr(
        learner, "_predictions", lambda *a: threads.append(threading.current_thread()) or real(*a)
    )
    send(widget := create("NCC"), data=data)
    model = sent(widget, "model")
    assert sent(widget, "predictions").get_value() is None
    QApplication.processEvents()
    assert np.array_equal(
        output(widget, "predictions").get_column("NCC set"), model.predict_set(data).texts()
    )
    assert threading.main_thread() not in threads
    assert sent(widget, "model") is model


def test_settings_that_differ_from_the_defaults_stand_out_and_can_be_restored(create):
    widget = create("TANC", s=3.0, structure="mdl", keep_empty_classes=True)
    named = widget.findChildren((QLabel, QCheckBox))
    assert sorted(x.text()[:4] for x in named if x.font().bold()) == ["Arcs", "Caut", "Keep"]
    widget.defaults_button.click()
    assert output(widget, "learner").params == TANCLearner().params
    assert (widget.controls.s.value(), widget.controls.structure.currentIndex()) == (1, 0)
    assert not any(x.font().bold() for x in named)
    assert not widget.defaults_button.isEnabled()


def test_a_new_name_reaches_every_output(create):
    widget = create("NCC")
    send(widget, data=IRIS)
    widget.learner_name = "Mine"
    widget.learner_name_changed()
    assert output(widget, "model").name == output(widget, "learner").name == "Mine"
    assert "Mine set" in output(widget, "predictions").domain


@pytest.mark.parametrize("name", NAMES)
def test_save_model_and_load_model(create, name, tmp_path):
    widget, saver, loader = create(name), create(OWSaveModel), create(OWLoadModel)
    send(widget, data=HEART)
    send(saver, model=(model := output(widget, "model")))
    saver.filename = str(tmp_path / "model.pkcls")
    saver.do_save()
    loader.add_path(saver.filename)
    loader.open_file()
    assert output(loader, "model")(HEART, 1) == pytest.approx(model(HEART, 1))
    assert [signal.name for signal in widget.get_signals("inputs") if signal.default] == ["Data"]


def test_messages(create):
    widget = create("TAN")
    send(widget, data=IRIS[50:])
    assert "'Iris-setosa'" in messages(widget.Information)
    send(widget, data=mark_non_mar(HEART, "thal"))
    assert not widget.Information.active
    assert "'thal'" in messages(widget.Warning)
    assert "NCC, NCC-EDM, TANC, LNCC and Pooled Counts use them" in messages(widget.Warning)
    send(widget, test_data=IRIS)
    assert "no column in common" in messages(widget.Error)
    assert output(widget, "predictions") is output(widget, "model") is None
    send(widget, test_data=None)
    assert not widget.Error.active


def type_into(box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key_Return)


def test_a_typed_number_reaches_the_learner_or_is_refused_with_its_range(create):
    widget = create("LNCC")
    send(widget, data=IRIS)
    for text, value in (("1e-09", 1e-9), ("0,125", 0.125)):
        type_into(widget.controls.alpha, text)
        assert output(widget, "model").params == {"alpha": value}
    assert output(create("LNCC", **saved_settings(widget)), "learner").alpha == 0.125
    type_into(widget.controls.alpha, "5")
    assert messages(widget.Error) == "alpha must be a number in (0, 1], not 5.0."
    assert output(widget, "learner") is output(widget, "model") is None
    widget.controls.alpha.stepDown()
    assert output(widget, "model").params == {"alpha": 1}
    assert not widget.Error.active


class OWNearBest(learner.OWLearner):
    name = "Near Best"
    LEARNER = NearBestLearner


def test_a_learner_from_outside_needs_only_a_declared_widget(create):
    widget = create(OWNearBest)
    widget.controls.nearness.stepDown()
    send(widget, data=HEART)
    own, model = output(widget, "learner"), output(widget, "model")
    sets = NearBestLearner(nearness=0.1)(HEART).predict_set(HEART)
    assert np.array_equal(output(widget, "predictions").get_column("Near Best set"), sets.texts())
    assert "Nearness" in report(widget)

    send(shown := create("Credal Predictions", with_robustness=True), data=HEART, models=[model])
    assert f"{sets.determinate.sum()} of 303 decided" in shown.summary.text()
    send(scorer := create("Credal Test and Score"), data=HEART, learners=[own])
    send(curve := create("Caution Curve", clicked=("Near Best", 0.1)), data=HEART, learners=[own])
    decided = scorer.results.scores()["determinacy"].item()
    assert "Near Best, nearness = 0.1" in curve.verdict.text()
    assert f"{decided:.1%}" in curve.verdict.text()
