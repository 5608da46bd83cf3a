import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.classification import SVMLearner
from Orange.data import Domain, Table

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    Cutoffs,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    ReviewLimit,
    Utility,
    WholePoints,
)
from orangecontrib.credal.deciding.totals import answers_by_total
from orangecontrib.credal.widgets.decision_rule.demands import DemandsDialog
from tests.odd_learners import Spying
from tests.tables import changed
from tests.tables import table as table_of

from .driving import (
    choose,
    content,
    messages,
    output,
    refusal,
    report,
    saved_settings,
    send,
    sent,
    wait,
)

HEART, IRIS, NAME = Table("heart_disease"), Table("iris"), "Decision Rule"


def type_cost(widget, true, answer, text):
    view = widget.cost_editor.view
    place = view.visualRect(view.model().index(true, answer)).center()
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=place)
    editor = view.indexWidget(view.model().index(true, answer))
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key_Return)
    QApplication.processEvents()
    wait(widget)


@pytest.mark.parametrize(
    ("aims", "rule", "holdout"),
    [
        ({}, None, None),
        ({"aim": 0}, Utility(0.65), None),
        ({"aim": 1, "error": 12.5, "confidence": 80}, ErrorLimit(0.125, 0.8), None),
        (
            {
                "aim": 2,
                "coverage": 90,
                "coverage_confidence": 80,
                "per_class": True,
                "holds_out": True,
            },
            Coverage(0.9, True, confidence=0.8),
            0.3,
        ),
        ({"aim": 3}, Costs({"1": {"0": 4}}, 0.4), None),
        ({"aim": 4, "missed": 15, "miss_confidence": 80}, MissLimit(0.15, confidence=0.8), None),
        ({"aim": 6, "reviewed": 20, "review_confidence": 80}, ReviewLimit(0.2, 0.8), None),
        ({"aim": 7}, Cutoffs("1", below=0.1, above=0.4), None),
        ({"aim": 7, "risk_of": "0", "below": 2.5, "above": 70}, Cutoffs("0", 0.025, 0.7), None),
    ],
)
def test_each_aim_gives_what_a_script_gives_and_is_saved(create, aims, rule, holdout):
    first = create(NAME, aims=aims, costs={"costs": {"1": {"0": 4}}, "undecided": 0.4})
    widget, train, test = create(NAME, **saved_settings(first)), HEART[:250], HEART[250:]
    send(widget, learner=NCCLearner(), data=train, test_data=test)
    expected = DecisionLearner(NCCLearner(), rule, holdout)(train)
    assert (output(widget, "learner").rule, output(widget, "learner").holdout) == (rule, holdout)
    assert output(widget, "model").assessment == expected.assessment
    assert widget.assessment.text() == str(expected.assessment)
    table = expected.predict_set(test).to_table(test, bounds=True)
    assert content(output(widget, "predictions")) == content(table)
    assert "What you can rely on" in report(widget)
    rows, _, _, missed = expected.assessment.by_class.loc["1"]
    assert f"{missed} ({missed / rows:.0%})" in report(widget).partition("By true class")[2]


def test_a_new_aim_or_new_test_data_needs_no_new_fit(create):
    widget, spy = create(NAME), Spying()
    send(widget, learner=spy, data=HEART)
    widget.aims.controls.error.setValue(15)
    assert output(widget, "model").rule == ErrorLimit(0.15)
    learner = output(widget, "learner")
    send(widget, test_data=HEART[:10])
    assert (len(spy.seen), len(output(widget, "predictions"))) == (6, 10)
    assert output(widget, "learner") is learner
    widget.aims.controls.holds_out.click()
    assert (output(widget, "model").assessment.rows, len(spy.seen)) == (91, 12)


def test_costs_are_typed_into_the_matrix_and_follow_their_classes_names(create):
    widget = create(NAME, aims={"aim": 3})
    widget.show()
    send(widget, learner=NCCLearner(), data=IRIS)
    type_cost(widget, 2, 1, "2,5")
    for text in ("-1", "much", "1,000"):
        type_cost(widget, 0, 1, text)
        assert f"'{text}' was not taken" in refusal(widget)
    widget.cost_editor.undecided_box.setValue(0.3)
    expected = Costs({"Iris-virginica": {"Iris-versicolor": 2.5}}, 0.3)
    assert output(widget, "model").rule == expected

    again = create(NAME, **saved_settings(widget))
    assert output(again, "learner").rule == expected
    send(again, learner=NCCLearner(), data=HEART)
    assert "'Iris-virginica', 'Iris-versicolor' are not used" in messages(again.Warning)
    target = IRIS.domain.class_var.copy(values=IRIS.domain.class_var.values[::-1])
    send(again, data=Table.from_numpy(Domain(IRIS.domain.attributes, target), IRIS.X, 2 - IRIS.Y))
    assert again.cost_editor.view.model().index(0, 1).data() == "2.5"
    assert (output(again, "model").rule, messages(again.Warning)) == (expected, "")
    again.cost_editor.reset_button.click()
    assert output(again, "model").rule == Costs()


def test_an_aim_out_of_reach_warns_with_the_advice(create):
    widget = create(NAME, aims={"aim": 1, "error": 1})
    send(widget, learner=NCCLearner(), data=HEART)
    assert "can be met" in messages(widget.Warning)
    assert not np.any(output(widget, "predictions").get_column("NCC + error limit decided"))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_errors_clear_the_outputs_and_name_the_cause(create):
    widget = create(NAME)
    send(widget, data=IRIS)
    assert output(widget, "model").base.name == "Credal Additive Model"
    widget.aims.controls.coverage.setValue(100)
    assert messages(widget.Error) == "The share must be above 0% and below 100%, not 100%."
    assert [sent(widget, name) for name in ("learner", "model", "predictions")] == [None] * 3
    widget.aims.controls.coverage.setValue(90)
    send(widget, learner=SVMLearner(probability=False))
    assert "gives no probabilities" in widget.assessment.text()
    assert output(widget, "model") is None
    send(widget, learner=None, data=changed(IRIS, Y=np.where(np.arange(150) % 10, IRIS.Y, np.nan)))
    widget.aims.controls.least_probability.setValue(70)
    wait(widget)
    assert "no class: 15 rows" in messages(widget.Warning), "the fit's notices outlast a new aim"
    assert not widget.Error.active


def test_a_class_gets_a_limit_of_its_own_by_name(create):
    widget = create(NAME, aims={"aim": 4})
    send(widget, learner=NCCLearner(), data=IRIS)
    type_limit = widget.class_table.columns[1].typed
    type_limit(2, "5,5 %")
    expected = MissLimit({"Iris-virginica": 5.5 / 100}, others=0.1)
    assert output(widget, "model").rule == expected
    type_limit(0, "101")
    assert "'101' was not taken" in messages(widget.Warning)

    again = create(NAME, **saved_settings(widget))
    assert output(again, "learner").rule == expected
    send(again, learner=NCCLearner(), data=HEART)
    assert "The limits of 'Iris-virginica' are not used" in messages(again.Warning)
    send(again, data=IRIS[:130])
    assert "'Iris-virginica' needs 41 rows for 5.5% and has 30" in messages(again.Warning)
    again.class_table.columns[1].typed(2, "")
    assert output(again, "model").rule == MissLimit(0.1)
    assert "needs" not in messages(again.Warning)


def test_a_cost_in_the_wrong_cell_is_spelled_out_and_leads_the_headline(create):
    widget = create(NAME, aims={"aim": 3})
    widget.show()
    send(widget, learner=NCCLearner(), data=HEART)
    type_cost(widget, 0, 1, "1000")
    words = widget.cost_editor.words.text()
    assert words == "A row that is really '0', and is answered '1', costs 1000."
    assert widget.headline.text().startswith("Misses 139 of 139 rows of '1' (100%).")
    assert "never answers '1'" in messages(widget.Warning)


def test_only_the_chosen_aim_s_controls_show_and_the_assumptions_are_behind_a_link(create):
    widget = create(NAME, aims={"aim": 4, "holds_out": True, "held_out": 12})
    send(widget, learner=NCCLearner(), data=HEART[:280])
    controls = widget.aims.controls
    assert [x.isVisibleTo(widget) for x in (controls.missed, controls.error)] == [True, False]
    assert widget.headline.text() == output(widget, "model").assessment.headline
    assert "needs 22 held-out rows" in widget.advice.text()
    assert not widget.assessment.isVisibleTo(widget)
    widget.details_link.linkActivated.emit("details")
    assert widget.assessment.isVisibleTo(widget)


def test_one_class_alone_can_matter(create):
    widget = create(NAME, aims={"aim": 4})
    send(widget, learner=NCCLearner(), data=IRIS)
    choose(widget.aims.guarded_box, "only 'Iris-virginica'")
    wait(widget)
    rule = output(widget, "model").rule
    assert [rule.limit_of(name) for name in IRIS.domain.class_var.values] == [1, 1, 0.1]
    again = create(NAME, **saved_settings(widget))
    send(again, learner=NCCLearner(), data=IRIS)
    assert again.aims.guarded_box.currentText() == "only 'Iris-virginica'"
    assert again.class_table.columns[1].text(0) == "No limit"
    choose(again.aims.guarded_box, "each class")
    assert output(again, "learner").rule == MissLimit(0.1)


def test_a_table_with_no_target_gets_one_here(create):
    widget, raw = create(NAME), HEART.transform(Domain(HEART.domain.variables))
    send(widget, learner=NCCLearner(), data=raw)
    assert "Choose one under Target" in messages(widget.Error)
    choose(widget.controls.target_column, "diameter narrowing")
    again = create(NAME, **saved_settings(widget))
    send(again, learner=NCCLearner(), data=raw)
    assert output(again, "model").assessment == DecisionLearner(NCCLearner())(HEART).assessment
    send(again, data=IRIS)
    assert output(again, "model").domain.class_var.name == "iris"
    assert not again.Error.active


def test_required_features_and_ranges_are_typed_into_a_dialog_and_saved(create, monkeypatch):
    def fill_in(dialog):
        age, thal = (HEART.domain.index(name) for name in ("age", "thal"))
        assert dialog.table.item(age, 2).text() == "29 to 77"
        dialog.table.item(thal, 1).setCheckState(Qt.Checked)
        dialog.table.item(age, 3).setText("1,800")
        dialog.accept()
        assert "may mean 1800 or 1.8" in dialog.refusal.text()
        dialog.table.item(age, 3).setText("18,5")
        dialog.accept()
        return dialog.result()

    widget = create(NAME)
    send(widget, learner=NCCLearner(), data=HEART)
    monkeypatch.setattr(DemandsDialog, "exec", fill_in)
    widget.demands_button.click()
    again = create(NAME, **saved_settings(widget))
    send(again, learner=NCCLearner(), data=HEART)
    learner = output(again, "learner")
    assert (learner.required, learner.ranges) == (["thal"], {"age": (18.5, np.inf)})
    assert "thal is blank, and is required" in messages(again.Warning)
    assert "age at least 18.5" in report(again)


def shown_cutoffs(widget):
    view = widget.cutoff_page.view
    return [[column.text(row) for column in view.columns] for row in view.shown_rows]


def test_a_click_takes_over_a_line_of_the_table_of_cut_offs(create):
    widget, spy = create(NAME), Spying()
    send(widget, learner=spy, data=HEART)
    widget.controls.table_undecided.setValue(25)
    table = output(widget, "model").cutoff_table("1", undecided=0.25)
    below, above, cleared, _, _, rate, *_ = table.iloc[3]
    line = shown_cutoffs(widget)[3]
    assert line[:4] == [f"{below:.0%}", f"{above:.0%}", f"{cleared:.1%}", f"{rate:.1%}"]
    assert "highlighted" not in widget.cutoff_page.hint.text()
    view, fitted = widget.cutoff_page.view, output(widget, "model").base
    place = view.visualRect(view.model().index(3, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=place)
    wait(widget)
    model = output(widget, "model")
    assert (model.rule, model.base) == (Cutoffs("1", below, above), fitted)
    assert widget.aims.controls.above.value() == pytest.approx(100 * above)
    assert (shown_cutoffs(widget)[3], view.selected_rows().tolist()) == (line, [3])
    assert "highlighted" in widget.cutoff_page.hint.text()
    assert line[3] in report(widget).partition("Cut-offs to compare")[2]

    widget.aims.controls.below.setValue(99)
    assert "is above the upper one" in messages(widget.Error)
    assert (output(widget, "model"), shown_cutoffs(widget)[3]) == (None, line)
    widget.aims.controls.below.setValue(1)
    send(widget, data=IRIS)
    assert "The cut-offs name '1', but the classes are" in messages(widget.Error)
    assert shown_cutoffs(widget) == []


@pytest.mark.parametrize("toward", ["0", "1"])
def test_the_cut_offs_of_a_score_come_with_the_totals_of_its_card(create, toward):
    widget = create(NAME)
    score = AdditiveLearner(max_features=4, whole_points=WholePoints(toward=toward))
    send(widget, learner=score, data=HEART)
    view = widget.cutoff_page.view
    view.clicked.emit(view.model().index(3, 0))
    low, *_, high = answers_by_total(output(widget, "model"))
    totals = {low.classes: f"(≤ {low.highest})", high.classes: f"(≥ {high.lowest})"}
    below, above, *_ = shown_cutoffs(widget)[3]
    assert below.endswith(totals["0",])
    assert above.endswith(totals["1",])


def test_merged_classes_are_told_once_unless_test_data_is_matched_to_them(create):
    rows = [("a", "no"), ("b", "yes"), ("a", "no"), ("b", "Yes")] * 15
    data, widget = table_of({"x": ["a", "b"], "y": ["no", "yes", "Yes"]}, rows), create(NAME)
    send(widget, learner=NCCLearner(), data=data)
    assert "are merged" in messages(widget.Warning)
    assert "Matched classes" not in messages(widget.Warning)
    send(widget, test_data=data[:8])
    assert "Matched classes" in messages(widget.Warning)


def test_a_tick_orders_the_classes_as_the_target_does(create):
    first = create(NAME, aims={"aim": 0, "least_probability": 90})
    send(first, learner=NCCLearner(), data=IRIS)
    first.controls.is_ordered.click()
    assert output(first, "model").order == IRIS.domain.class_var.values
    assert first.order_label.text().endswith("Iris-setosa, Iris-versicolor, Iris-virginica")
    assert "Iris-versicolor to Iris-virginica" in output(first, "predictions").metas[:, 0]
    assert "Order of the classes" in report(first)
    assert output(create(NAME, **saved_settings(first)), "learner").order is True
