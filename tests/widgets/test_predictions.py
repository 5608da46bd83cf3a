import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain, Table

from orangecontrib.credal import NCCLearner, TANCLearner, mark_non_mar, remove_values
from orangecontrib.credal.core.tan import entangled, extremes
from tests.synthetic import synthetic
from tests.tables import table

from .driving import choose, messages, output, report, saved_settings, send, wait

ZOO = Table("zoo")
TRAIN, TEST = ZOO[::3], ZOO[1::3]
NCC, BAYES = NCCLearner()(TRAIN), NaiveBayesLearner()(TRAIN)
SETS = NCC.predict_set(TEST)


def test_summary_filters_and_outputs(create):
    widget = create("Credal Predictions", output_bounds=True)
    send(widget, data=TEST, models=[NCC, BAYES])
    right = SETS.holds_true_class(TEST)[SETS.determinate].mean()
    assert (
        f"NCC: {SETS.determinate.sum()} of 34 decided; {right:.0%} of those right"
        in widget.summary.text()
    )
    found = output(widget, "predictions")
    assert np.array_equal(found.get_column("NCC set"), SETS.texts())
    assert np.array_equal(found.get_column("naive bayes class"), BAYES(TEST))
    assert "NCC lower (bird)" in found.domain
    for text, model, expected in (
        ("Undecided", "by any model", ~SETS.determinate),
        ("Decided", "NCC", SETS.determinate),
        ("Wrong", "naive bayes", BAYES(TEST) != TEST.Y),
    ):
        choose(widget.controls.row_filter, text)
        choose(widget.filter_box, model)
        assert widget.view.shown_rows.tolist() == np.flatnonzero(expected).tolist() != []
    assert widget.view.columns[3].text(widget.view.shown_rows[0]).endswith("✗")


def test_the_selection_follows_its_rows_through_sorting_and_saving(create):
    widget = create("Credal Predictions", with_robustness=True)
    send(widget, data=TEST, models=[NCC])
    widget.view.sort_by(3, descending=True)
    widget.view.selectRow(0)
    firmest = int(NCC.robustness(TEST).argmax())
    widget.view.sort_by(1)
    assert (np.diff(SETS.sizes[widget.view.shown_rows]) >= 0).all()
    assert widget.view.selected_rows().tolist() == [firmest]
    again = create("Credal Predictions", **saved_settings(widget))
    send(again, data=TEST, models=[NCC])
    assert again.view.shown_rows.tolist() == widget.view.shown_rows.tolist() != list(range(34))
    assert output(again, "selected_data").ids.tolist() == [TEST.ids[firmest]]
    assert "NCC robustness" in output(again, "selected_data").domain
    send(again, data=TRAIN)
    assert output(again, "selected_data") is None


def test_a_saved_selection_is_restored_only_for_the_same_data(create):
    widget = create("Credal Predictions", row_filter="undecided")
    send(widget, data=TEST, models=[NCC])
    widget.view.selectAll()
    chosen = output(widget, "selected_data").get_column("name").tolist()
    same = create("Credal Predictions", **saved_settings(widget))
    send(same, data=Table("zoo")[1::3], models=[NCC])
    assert output(same, "selected_data").get_column("name").tolist() == chosen
    assert not same.Warning.active

    other = create("Credal Predictions", **saved_settings(widget))
    send(other, data=ZOO[:34], models=[NCC])
    assert output(other, "selected_data") is None
    assert "made on other data" in messages(other.Warning)
    other.view.selectRow(0)
    assert not other.Warning.active


def test_classes_under_other_names_are_reported(create):
    train = table({"f": ["p", "q"], "y": ["no", "yes"]}, [("p", "no"), ("q", "yes")] * 9)
    test = table({"f": ["p", "q"], "y": ["0", "1"]}, [("p", "0"), ("q", "1")])
    widget = create("Credal Predictions")
    send(widget, data=test, models=[NCCLearner()(train)])
    shown = " ".join(messages(widget.Warning).split())
    assert "cannot be scored" in shown
    assert "('0', '1') are not the model's ('no', 'yes')" in shown
    assert "right" not in widget.summary.text()


def test_the_pane_explains_the_selected_row_for_any_pair(create):
    widget, row = create("Credal Predictions"), int(np.flatnonzero(~SETS.determinate)[0])
    gappy = remove_values(TEST, ["feathers", "milk", "fins"], 1, selective=False)
    send(widget, data=gappy, models=[BAYES, NCC])
    widget.view.selectRow(row)
    wait(widget)
    story = widget.details.why.story.toPlainText()
    assert NCC.explain(gappy[row]).sentence in story
    assert "Measure next" in story
    choose(widget.details.why.pair_boxes[0], "fish")
    wait(widget)
    choose(widget.details.why.pair_boxes[1], "bird")
    wait(widget)
    lower = NCC.explain(gappy[row], ("fish", "bird")).evidence["lower"]
    name, *_, bars = widget.details.why.evidence.columns
    for line in range(len(lower)):
        assert bars.text(line).startswith(f"{lower[name.text(line)]:.2f} to")
    assert "Explanation" in report(widget)


def test_unlabelled_data_and_a_model_that_does_not_fit(create):
    widget = create("Credal Predictions")
    send(
        widget,
        data=TEST.transform(Domain(TEST.domain.attributes)),
        models=[NCC, NCCLearner()(Table("iris"))],
    )
    assert "NCC (2): The data has no column in common" in messages(widget.Warning)
    assert "right" not in widget.summary.text()
    assert "NCC (1) set" in output(widget, "predictions").domain


def test_approximate_sets_are_marked(create, monkeypatch):
    monkeypatch.setattr(entangled, "_ENUMERATION_BUDGET", 0)
    monkeypatch.setattr(extremes, "_TALLY_BUDGET", 0)
    data = mark_non_mar(synthetic(300, 6, 2, 2, gaps=0.1, evenness=0.5), test=False)
    model, widget = TANCLearner(structure="chow-liu")(data[:60]), create("Credal Predictions")
    flagged = model.predict_set(data).approximate
    send(widget, data=data, models=[model])
    assert flagged.any()
    assert ["≈" in widget.view.columns[0].text(row) for row in range(300)] == flagged.tolist()
    assert "may hold an extra class" in widget.summary.text()
    assert np.array_equal(output(widget, "predictions").get_column("TANC approximate"), flagged)

    scorer = create("Credal Test and Score", sampler={"method": 5})
    send(scorer, data=data[:60], test_data=data, learners=[TANCLearner(structure="chow-liu")])
    assert f"extra class: {flagged.mean():.1%} for TANC" in messages(scorer.Information)
