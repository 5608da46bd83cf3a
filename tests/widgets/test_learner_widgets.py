import numpy as np
import pytest
from Orange.data import Table
from Orange.preprocess import Normalize
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel
from Orange.widgets.tests.base import WidgetLearnerTestMixin, WidgetTest

from orangecontrib.credal import NCCLearner, TANCLearner, mark_non_mar
from orangecontrib.credal.widgets.base import learner

from .driving import BY_NAME, choose, messages, output, saved_settings, send, sent

HEART, IRIS = Table("heart_disease"), Table("iris")
NAMES = ["NCC", "NCC-EDM", "TANC", "TAN", "LNCC"]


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
    assert "training data" in widget.summary.text()
    assert (len(output(widget, "predictions")), len(calls)) == (200, 1)
    send(widget, data=HEART[:100])
    assert len(calls) == 2, "once wanted, they are made in the background"
    send(widget, test_data=HEART[200:])
    expected = NCCLearner()(HEART[:100]).predict_set(HEART[200:]).texts()
    assert np.array_equal(sent(widget, "predictions").get_column("NCC set"), expected)
    assert "Test Data" in widget.summary.text()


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
    widget = create("LNCC")
    send(widget, data=IRIS[50:])
    assert "'Iris-setosa'" in messages(widget.Information)
    send(widget, data=mark_non_mar(HEART, "thal"))
    assert not widget.Information.active
    assert "'thal'" in messages(widget.Warning)
    assert "NCC and TANC use them" in messages(widget.Warning)
    send(widget, test_data=IRIS)
    assert "no column in common" in messages(widget.Error)
    assert output(widget, "predictions") is output(widget, "model") is None
    send(widget, test_data=None)
    assert not widget.Error.active


def test_arcs_can_come_from_a_table(create):
    widget, structure = create("TANC"), TANCLearner(structure="mdl")(HEART).structure
    send(widget, data=HEART, arcs=structure.to_table())
    assert output(widget, "model").structure == structure
    send(widget, arcs=IRIS)
    assert "'parent' and 'child'" in messages(widget.Error)
    assert output(widget, "learner") is output(widget, "model") is None
    send(widget, arcs=None)
    assert not widget.Error.active
    assert output(widget, "model").params["structure"] == "cautious"
