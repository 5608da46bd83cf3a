import threading

import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtGui import QColor
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import DecisionLearner, NCCLearner
from orangecontrib.credal.widgets.caution_curve.curve import line_colours

from .driving import choose, messages, output, saved_settings, send, sent

HEART = Table("heart_disease")


class Watched(NCCLearner):
    def __call__(self, data, *args):
        self.fits.append((len(data), threading.current_thread()))
        if len(data) == len(HEART) and self.s == 0.01:
            raise ValueError("No luck.")
        return super().__call__(data, *args)


def test_the_model_is_fitted_in_the_background_without_a_new_sweep(create):
    widget, learner = create("Caution Curve", n_folds=2, use_aim=True, aim=87.0), Watched()
    learner.fits = []
    send(widget, data=HEART, learners=[learner])
    model, s = output(widget, "model"), output(widget, "learner").s
    assert model.predict_set(HEART).labels() == NCCLearner(s=s)(HEART).predict_set(HEART).labels()
    point = widget.curve.points.loc[widget.curve.point_for(0.87)]
    assert f"{point['decided']:.0f} of 303 rows decided" in widget.verdict.text()
    assert f"{point['wrong']:.0f} of them wrong" in widget.verdict.text()
    assert "often misses its aim" in widget.verdict.text()
    assert "Decision Rule" in widget.verdict.text()

    widget._point_clicked(6)
    assert (sent(widget, "learner").s, sent(widget, "model")) == (1, None)
    assert output(widget, "model").params["s"] == 1
    assert [rows == len(HEART) for rows, _ in learner.fits] == [False, False, True, True]
    assert threading.main_thread() not in {thread for _, thread in learner.fits}

    widget._point_clicked(7)
    widget.stop_button.click()
    widget.stop_button.click()
    assert output(widget, "model").params["s"] == 1.5
    assert sum(rows < len(HEART) for rows, _ in learner.fits) == 2
    widget._point_clicked(0)
    assert output(widget, "model") is None
    assert "no Model. No luck." in " ".join(messages(widget.Warning).split())


def test_a_band_per_curve_and_one_point_for_a_learner_with_no_parameter(create):
    widget, rule = create("Caution Curve", n_folds=2), DecisionLearner(NCCLearner(), folds=2)
    send(widget, data=HEART, learners=[NCCLearner(), rule])
    points, area = widget.curve.points, widget.plot.bands[0].path().boundingRect()
    own = points[points["learner"] == "NCC"]
    assert area.top() == pytest.approx(100 * own["single_accuracy_lower"].min())
    assert area.bottom() == pytest.approx(100 * own["single_accuracy_upper"].max())
    for plotted in ("single_accuracy", "u65"):
        widget.plotted = plotted
        widget._plot()
        assert len(widget.plot.scatters[1].points()) == 1
    widget._point_clicked(len(points) - 1)
    assert output(widget, "learner") is rule
    assert output(widget, "model").assessment.rows == len(HEART)


def test_a_clicked_point_is_restored_only_for_the_same_data(create):
    widget = create("Caution Curve", n_folds=2)
    send(widget, data=HEART[:100], learners=[NCCLearner()])
    widget._point_clicked(3)
    other = create("Caution Curve", **saved_settings(widget))
    send(other, data=HEART[100:200], learners=[NCCLearner()])
    assert output(other, "learner") is None
    assert "made on other data" in messages(other.Warning)


def luminance(colour):
    parts = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.getRgbF()]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05


@pytest.mark.parametrize("background", ["#ffffff", "#eff0f1", "#31363b", "#000000"])
def test_lines_stand_out(background):
    for colour in line_colours(7, ground := QColor(background)):
        darker, lighter = sorted(map(luminance, (colour, ground)))
        assert lighter / darker >= 3


def test_the_curve_outputs_a_learner_for_an_aim_or_a_click(create):
    widget = create("Caution Curve", n_folds=3)
    widget.show()
    send(widget, data=HEART, learners=[NCCLearner(), NaiveBayesLearner()])
    points = widget.curve.points
    assert output(widget, "learner") is None
    assert len(output(widget, "curve")) == len(points)
    choose(widget.learner_box, "NCC")
    widget.controls.aim.setValue(87)
    assert (
        output(widget, "learner").s == points.loc[widget.curve.point_for(0.87, "NCC"), "value"] > 1
    )
    assert "optimistic" in widget.verdict.text()
    widget.controls.aim.setValue(100)
    assert "No setting is right at least 100%" in messages(widget.Warning)
    assert output(widget, "learner") is None

    choose(widget.controls.plotted, "u65 against the setting")
    QApplication.processEvents()
    widget.grab()
    spot = widget.plot.scatters[0].points()[7]
    place = widget.plot.mapFromScene(widget.plot.plotItem.vb.mapViewToScene(QPointF(spot.pos())))
    QTest.mouseClick(widget.plot.viewport(), Qt.LeftButton, pos=place)
    QApplication.processEvents()
    again = create("Caution Curve", **saved_settings(widget))
    send(again, data=HEART, learners=[NCCLearner(), NaiveBayesLearner()])
    assert output(widget, "learner").s == output(again, "learner").s == points.loc[7, "value"]
    assert not widget.Warning.active
