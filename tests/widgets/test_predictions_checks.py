"""Credal Predictions on a batch that is not like the training data."""

from html import escape

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.credal import DecisionLearner, ErrorLimit, NCCLearner
from tests.tables import changed

from .driving import choose, output, report, send, wait

HEART = Table("heart_disease")
TRAIN, NEW = HEART[::2], HEART[1::2][HEART[1::2].get_column("ST by exercise") < 5]
RULE = DecisionLearner(NCCLearner(), ErrorLimit(0.2))(TRAIN)


def scaled(name, factor):
    return changed(NEW, X=NEW.X * np.where(np.arange(13) == HEART.domain.index(name), factor, 1))


@pytest.fixture
def shown(create):
    def show(data, *models):
        widget = create("Credal Predictions", with_reasons=True)
        send(widget, data=data, models=list(models or [RULE]))
        return widget

    return show


def story(widget, row):
    widget.view.selectRow(row)
    wait(widget)
    return widget.details.why.story.toPlainText()


def test_a_like_batch_keeps_the_assessment_and_shows_the_factors(shown):
    widget, why = shown(NEW), RULE.explain(NEW[2])
    assert str(RULE.assessment) in widget.summary.text()
    assert (widget.warning_list.warnings, widget.warning_list.isHidden()) == ([], True)
    assert f"For {why.classes[0]}: {why.factors_for}\n" in story(widget, 2)
    assert f"For {why.runner_up}: {why.factors_against}\n" in story(widget, 2)
    assert why.factors_for in [column.text(2) for column in widget.view.columns]


def test_a_shifted_input_is_named_and_withdraws_the_assessment(shown):
    widget = shown(scaled("max HR", 60))
    for text in (widget.summary.text(), report(widget)):
        assert "assessment does not apply" in text
        assert "In cross-validation" not in text
    assert "Shifted: 'max HR'" in widget.warning_list.toPlainText()


def test_a_shift_that_the_model_does_not_see_leaves_the_assessment(shown):
    assert "cholesterol" in RULE.base.unused_features
    text = shown(scaled("cholesterol", 1 / 38.7)).summary.text()
    assert str(RULE.assessment) in text
    assert "Shifted, but not used by the model: 'cholesterol'" in text


def test_every_warning_is_on_screen_and_in_the_report(shown):
    data = scaled("max HR", 60)
    kept = [v for v in data.domain.attributes if v.name != "thal"]
    widget = shown(data.transform(Domain(kept, data.domain.class_var)), RULE, NCCLearner()(TRAIN))
    warnings = widget.warning_list.warnings
    for part in ("Missing columns", "left undecided", "NCC: These rows differ", "answered wrongly"):
        assert part in " ".join(warnings)
    for warning in warnings:
        assert warning in widget.warning_list.toPlainText()
        assert escape(warning) in report(widget)


def test_a_shift_is_told_once_for_all_models_and_names_no_test_that_one_lacks(shown):
    widget = shown(scaled("max HR", 60), RULE, NCCLearner()(TRAIN))
    (shift,) = [text for text in widget.warning_list.warnings if "Shifted: 'max HR'" in text]
    assert shift.startswith(f"{RULE.name}, NCC: ")
    assert "tested" not in shift


def test_an_unfamiliar_row_is_marked_and_explained(shown):
    X = NEW.X.copy()
    X[3, HEART.domain.index("max HR")] = 1450
    widget = shown(changed(NEW, X=X))
    row, answer = output(widget, "predictions")[3], widget.view.columns[0]
    assert str(row[f"{RULE.name} cause"]) == "unfamiliar"
    assert answer.text(3) == "0 or 1 !"
    for text in (str(row[f"{RULE.name} reason"]), answer.tip(3), story(widget, 3)):
        assert "max HR is 1450; training had" in text
    choose(widget.controls.row_filter, "Unfamiliar")
    assert widget.view.shown_rows.tolist() == [3]


@pytest.mark.parametrize("model", [RULE, NCCLearner(s=30)(TRAIN)], ids=["rule", "plain"])
def test_a_value_that_could_not_be_read_is_not_there_to_be_measured(shown, model):
    features = [
        DiscreteVariable("gender", ["F", "M"]) if v.name == "gender" else v
        for v in NEW.domain.attributes
    ]
    widget = shown(Table.from_numpy(Domain(features), NEW.X), model)
    sets = widget.answers[0].sets
    assert sets.reasons["sentence"].str.contains("gender is '[FM]', which could not be read").all()
    assert not sets.reasons["measure_next"].any()
    text = story(widget, int(np.argmin(sets.determinate)))
    assert "could not be read" in text
    assert "Measure next" not in text


@pytest.mark.parametrize("role", ["feature", "meta"])
def test_the_targets_namesake_is_the_true_class(shown, role):
    features, target = NEW.domain.attributes, NEW.domain.class_var
    domain = Domain([*features, target]) if role == "feature" else Domain(features, None, [target])
    widget, usual = shown(NEW.transform(domain)), shown(NEW)
    assert "% of those right" in widget.summary.text()
    assert widget.summary.text() == usual.summary.text()
    assert [c.title for c in widget.view.columns] == [c.title for c in usual.view.columns]
    (notice,) = widget.warning_list.warnings
    assert "taken for the true classes" in notice
    found, name = output(widget, "predictions"), f"{RULE.name} outcome"
    assert found.get_column(name).tolist() == output(usual, "predictions").get_column(name).tolist()
    assert found.domain.class_var is None
    assert "Row 1" in story(widget, 0)
