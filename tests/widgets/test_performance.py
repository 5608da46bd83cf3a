"""The performance figures in Model Audit, and the report of Export Model."""

import re

import numpy as np
import pyqtgraph as pg
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import DecisionLearner, MissLimit, audit, export
from orangecontrib.credal.deciding.charts import calibration_chart
from tests.monitoring.loans import applicants, known_only, with_column
from tests.monitoring.tables import quietly

from .driving import choose, content, messages, output, report, saved_settings, send, wait

TRAINING = applicants(np.random.default_rng(0), 400)
NEW = with_column(applicants(np.random.default_rng(1), 500), "region", np.arange(500) % 2)


@pytest.fixture(scope="module")
def model():
    return DecisionLearner(rule=MissLimit({"bad": 0.03, "good": 0.2}), folds=2)(TRAINING)


def cells(table, row):
    return [column.text(row) for column in table.columns]


def test_model_audit_shows_the_scripts_figures(create, model):
    widget, rival = create("Model Audit", by_column="region"), NaiveBayesLearner()(TRAINING)
    send(widget, model=model, data=NEW, rival=rival)
    expected, page = quietly(audit, model, NEW, by="region", rival=rival), widget.view.performance
    both = expected.performance, expected.figures().rival.performance
    texts = ["{:.3f} ({:.3f} to {:.3f})".format(*lines.loc["auc"]) for lines in both]
    assert cells(page.risks, 0) == ["AUC", *texts]
    assert content(output(widget, "performance")) == content(expected.figures().to_table())
    part = expected.performance_by_group().iloc[1]
    share = f"{part['answered good']:.1%} (×{part['ratio of answered good']:.2f})"
    assert cells(widget.view.parts.answers, 1)[:2] == ["1", share]
    assert all(text in report(widget) for text in (*texts, share))
    widget.view.tabs.setCurrentIndex(1)
    assert widget.picture is page.plots
    marks = [x for x in page.plots.ci.getItem(0, 1).items if isinstance(x, pg.ScatterPlotItem)]
    assert np.transpose(marks[0].getData()) == pytest.approx(expected.figures().rule_points)

    choose(widget.controls.risk_of, "good")
    again = create("Model Audit", **saved_settings(widget))
    send(again, model=model, data=NEW, rival=NaiveBayesLearner()(Table("iris")))
    assert again.view.performance.notes.text().startswith("For 'good'")
    assert "The Rival is left out" in messages(again.Warning)


def test_chosen_outcomes_show_only_the_reason(create, model):
    widget, answers = create("Model Audit"), quietly(model.predict_set, NEW).texts()
    send(widget, model=model, data=known_only(NEW, answers != "bad"))
    page = widget.view.performance
    assert page.notes.text().startswith("No performance figures are given")
    assert (page.plots.isHidden(), page.risks.isHidden(), output(widget, "performance")) == (
        True,
        True,
        None,
    )


def test_a_low_cutoff_has_room_in_the_calibration_plot(model):
    figures = model.assessment.figures()
    chart = calibration_chart(figures)
    place = next(trace.x[0] for trace in chart.series if trace.role == "cutoff")
    assert figures.cutoffs[0] < 0.1
    assert chart.x.ends == (0, 1)
    assert place > 2 * figures.cutoffs[0]


def test_export_model_writes_the_scripts_report(create, model, tmp_path):
    widget, rival = create("Export Model"), NaiveBayesLearner()(TRAINING)
    send(widget, model=model, validation=NEW, rival=rival)
    assert not widget.controls.by_column.isEnabled()
    choose(widget.controls.filter, "Validation report (.html)")
    choose(widget.controls.by_column, "region")
    widget.filename = str(tmp_path / "widget.html")
    widget.save_file()
    wait(widget)
    quietly(
        export, model, tmp_path / "script.html", page="report", data=NEW, rival=rival, by="region"
    )
    saved, expected = ((tmp_path / f"{x}.html").read_text("utf-8") for x in ("widget", "script"))
    assert "subgroups</h4>" in saved
    assert re.sub("(?s)<svg.*?</svg>", "", saved) == re.sub("(?s)<svg.*?</svg>", "", expected)
