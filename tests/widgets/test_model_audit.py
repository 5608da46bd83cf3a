from itertools import pairwise

import numpy as np
import pytest
from AnyQt.QtGui import QImage, QPainter
from AnyQt.QtWidgets import QApplication
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain

from orangecontrib.credal import DecisionLearner, MissLimit, NCCLearner, audit, check_batch
from tests.monitoring.loans import applicants, known_only, returned, with_dates
from tests.monitoring.tables import BATCH, TRAIN, quietly, reloaded, times, with_cells
from tests.studies.verdicts import RULES, fitted
from tests.tables import changed

from .driving import (
    choose,
    content,
    messages,
    output,
    report,
    saved_settings,
    send,
    wait,
    wait_until,
)

FLIPPED = changed(BATCH, Y=np.where(BATCH.get_column("gender"), 1 - BATCH.Y, BATCH.Y))


@pytest.fixture(scope="module")
def model():
    return reloaded(DecisionLearner(NCCLearner(), MissLimit(0.2))(TRAIN))


def page(widget):
    return widget.view.tabs.tabText(widget.view.tabs.currentIndex())


def cells(table, row):
    return {column.title: column.text(row) for column in table.columns}


def test_with_no_outcomes(create, model):
    widget = create("Model Audit")
    batch = times(BATCH, "max HR", 10).transform(Domain(BATCH.domain.attributes))
    send(widget, model=model, data=batch)
    found = check_batch(model, batch)
    assert (widget.view.headline.text(), page(widget)) == (found.headline, "Features")
    assert "differ from the training data" in messages(widget.Warning)
    first = cells(widget.view.features, 0)
    assert (first["Feature"], first["Finding"]) == ("max HR", "shifted")
    assert "about 10 times" in first["Hint"]
    assert content(output(widget, "features")) == content(found.to_table())
    assert content(output(widget, "unfamiliar")) == content(found.unfamiliar_table())
    assert output(widget, "rates") is output(widget, "model") is None
    widget.view.tables["unfamiliar"].selectRow(2)
    assert output(widget, "selected").ids.tolist() == [batch.ids[2]]
    assert all(text in report(widget) for text in ("other units?", "only outcomes can", "<img"))


def test_a_narrow_window_hides_no_class_behind_a_scroll_bar(create, model):
    widget = create("Model Audit")
    widget.show()
    widget.resize(700, 700)
    send(widget, model=model, data=BATCH)
    table = widget.view.tables["by_class"]
    wait_until(table.horizontalScrollBar().isVisible)
    QApplication.processEvents()
    assert table.rowViewportPosition(1) + table.rowHeight(1) <= table.viewport().height()


def test_a_promise_kept_by_deciding_nothing_does_not_read_like_a_success(create, model):
    widget = create("Model Audit")
    send(widget, model=model, data=times(BATCH, "max HR", 10))
    headline = widget.view.headline.text()
    assert headline.startswith("The promise holds only because no row was decided: 0 of ")
    assert headline.endswith("Shifted: 'max HR'.")


def test_with_outcomes_by_a_column_and_over_time(create, model):
    widget = create("Model Audit")
    send(widget, model=model, data=FLIPPED)
    assert page(widget) == "Outcomes"
    choose(widget.controls.by_column, "gender")
    choose(widget.controls.time_column, "age")
    found = audit(model, FLIPPED, by="gender", time="age")
    assert content(output(widget, "rates")) == content(found.to_table())
    assert (widget.view.headline.text(), page(widget)) == (found.headline, "Over time")
    assert widget.picture is widget.view.periods
    assert "The promise is broken" in messages(widget.Warning)
    line, expected = cells(widget.view.tables["by_group"], 3), found.by_group.loc["male", "1"]
    assert line["Missed"].startswith(f"{expected['missed']} of {expected['rows']} (")
    assert (line["gender"], line["True class"], line["Verdict"]) == (
        "male",
        "1",
        f"broken since '{expected['since']}'",
    )
    assert line["Missed"] in report(widget)


def test_the_selection_is_saved_and_dropped_when_its_lines_change(create, model):
    widget = create("Model Audit", by_column="gender")
    send(widget, model=model, data=BATCH)
    widget.view.tables["by_class"].selectRow(0)
    widget.view.tables["by_group"].selectRow(1)
    sick_women = BATCH[(BATCH.get_column("gender") == 0) & (BATCH.Y == 1)]
    assert content(output(widget, "selected")) == content(
        quietly(model.predict_set, sick_women).to_table(sick_women)
    )
    again = create("Model Audit", **saved_settings(widget))
    send(again, model=model, data=BATCH)
    assert output(again, "selected").ids.tolist() == sick_women.ids.tolist()
    choose(again.controls.by_column, "thal")
    assert output(again, "selected") is None


def test_the_rule_is_set_again_on_request(create, model):
    widget = create("Model Audit")
    send(widget, model=model, data=FLIPPED)
    widget.controls.retunes.click()
    new, expected = output(widget, "model"), model.retune(FLIPPED)
    assert str(new.assessment) == str(expected.assessment) == widget.new_promise.text()
    send(widget, data=BATCH.transform(Domain(BATCH.domain.attributes)))
    assert output(widget, "model") is None
    assert "There is no Model" in messages(widget.Warning)
    assert output(widget, "features") is not None


def test_an_ordinary_model_with_a_limit_of_ones_own(create):
    widget = create("Model Audit", retunes=True)
    send(widget, model=NaiveBayesLearner()(TRAIN), data=BATCH)
    assert widget.view.headline.text().startswith("There is no limit to test")
    assert "has no rule to set" in widget.new_promise.text()
    assert "cannot be checked" in messages(widget.Warning)
    widget.controls.limit.setValue(2)
    wait(widget)
    assert widget.view.headline.text().startswith("Your limit is broken")
    widget.controls.limit.setValue(200)
    assert "below 100%" in messages(widget.Error)
    assert output(widget, "rates") is None


def test_notices_outlast_a_change_of_options_and_reach_the_report(create, model):
    widget = create("Model Audit")
    as_meta = Domain(TRAIN.domain.attributes, None, TRAIN.domain.class_vars)
    send(widget, model=model, data=TRAIN.transform(as_meta))
    choose(widget.controls.by_column, "gender")
    wait(widget)
    for text in ("target, but has the name", "These are training rows"):
        assert text in messages(widget.Warning)
        assert text in report(widget)


def test_decision_rule_can_answer_unfamiliar_rows(create):
    widget = create("Decision Rule")
    send(widget, learner=NCCLearner(), data=TRAIN, test_data=with_cells(BATCH[3:4], "max HR", 450))
    assert "left undecided" in messages(widget.Warning)
    assert output(widget, "predictions").metas[0, 0] == "0 or 1"
    widget.controls.doubt_unfamiliar.click()
    assert output(widget, "predictions").metas[0, 0] in ("0", "1")
    assert not output(widget, "learner").doubt_unfamiliar


@pytest.fixture(scope="module")
def lender():
    model, rows = fitted().with_rule(RULES["miss"]), applicants(np.random.default_rng(3), 1200)
    return model, rows, quietly(model.predict_set, rows).texts()


def test_chosen_outcomes_show_as_ranges_and_set_no_rule(create, lender):
    (model, rows, answers), widget = lender, create("Model Audit", retunes=True)
    approved = known_only(rows, answers == "good")
    send(widget, model=model, data=approved)
    expected = quietly(audit, model, approved).by_class.loc["bad"]
    line = cells(widget.view.tables["by_class"], 1)
    assert line["Missed"] == f"{expected['least']:.1%} to {expected['most']:.1%}"
    assert (line["Verdict"], output(widget, "model")) == ("cannot be told", None)
    assert "These rows cannot show" in messages(widget.Warning)
    assert cells(widget.view.tables["by_answer"], 0)["Missed"] in report(widget)
    widget.view.tables["by_answer"].selectRow(1)
    assert output(widget, "selected").ids.tolist() == rows.ids[answers == "bad"].tolist()


def test_worklists_go_by_their_date_and_its_labels_do_not_overlap(create, lender):
    (model, rows, _), widget = lender, create("Model Audit")
    is_drawn = np.arange(1200) % 2 == 0
    send(widget, model=model, data=returned(rows, np.arange(1200) // 50, is_drawn, is_drawn))
    plot = widget.view.periods
    for width in (500, 900, 2400):
        plot.setFixedSize(width, 300)
        plot.grab()
        painter = QPainter(image := QImage(width, 300, QImage.Format_RGB32))
        labels = plot.ci.getItem(0, 0).getAxis("bottom").generateDrawSpecs(painter)[2]
        painter.end()
        assert len(labels) >= image.width() // 200
        assert all(a[0].right() < b[0].left() for a, b in pairwise(labels))
    assert len(labels) == 24
    choose(widget.controls.time_column, "(none)")
    wait(widget)
    assert widget.result.findings.audit.by_period is None


def test_shifted_answers_show_by_period_with_no_outcomes(create, lender):
    months, widget = np.arange(1200) // 300, create("Model Audit", time_column="date")
    rows = applicants(np.random.default_rng(0), 1200, drift=0.3 * (months[:, None] == 3))
    send(widget, model=lender[0], data=with_dates(known_only(rows, False), months))
    assert (page(widget), widget.picture) == ("Answers", widget.view.answer_plot)
    findings = [cells(widget.view.answers, n)["Finding"] for n in range(2, 6)]
    assert findings == ["no shift"] * 3 + ["shifted"]
    assert "The answers have shifted" in messages(widget.Warning)
    assert "<img" in report(widget)
