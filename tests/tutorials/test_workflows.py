"""The example workflows, run as the canvas runs them."""

from contextlib import contextmanager

import numpy as np
import pytest
from Orange.canvas.config import Config
from orangecanvas.application import examples
from orangecanvas.scheme import Scheme

from orangecontrib.credal import TANCLearner, evaluate
from orangecontrib.credal.tutorials.headless import DEMO, FOLDER, registry, run_workflow

EXAMPLES = sorted(FOLDER.glob("*.ows"))


@contextmanager
def example(prefix):
    """Each example is annotated, and runs cleanly."""
    with run_workflow(next(path for path in EXAMPLES if path.name.startswith(prefix))) as workflow:
        assert workflow.scheme.annotations
        assert workflow.errors() == []
        assert [str(w) for widget in workflow.widgets.values() for w in widget.Warning.active] == []
        yield workflow


def test_orange_lists_the_examples():
    listed = {workflow.abspath() for workflow in examples.workflows(Config())}
    assert len(EXAMPLES) == 7
    assert listed >= set(map(str, EXAMPLES))


@pytest.mark.parametrize(
    ("source", "sink", "signals"),
    [
        ("File", "NCC", ("Data", "Data")),
        ("Missingness", "TANC", ("Data", "Data")),
        ("File", "Decision Rule", ("Data", "Data")),
        ("Credal Scorecard", "Decision Rule", ("Learner", "Learner")),
        ("Credal Scorecard", "Evidence Viewer", ("Model", "Model")),
        ("Decision Rule", "Credal Predictions", ("Model", "Models")),
        ("NCC", "Credal Predictions", ("Model", "Models")),
        ("NCC", "Credal Test and Score", ("Learner", "Learner")),
        ("TANC", "Caution Curve", ("Learner", "Learner")),
        ("TANC", "TAN Viewer", ("Model", "Model")),
        ("Load Model", "TAN Viewer", ("Model", "Model")),
        ("File", "TAN Viewer", ("Data", "Data")),
        ("TAN Viewer", "Credal Test and Score", ("Learner", "Learner")),
        ("LNCC", "Missingness", ("Learner", "Learner")),
        ("Caution Curve", "Credal Test and Score", ("Learner", "Learner")),
        ("TAN Viewer", "Select Columns", ("Features", "Features")),
    ],
)
def test_dragging_a_link_picks_the_usual_signals_without_asking(source, sink, signals):
    scheme, by_name = Scheme(), {widget.name: widget for widget in registry().widgets()}
    best, *others = scheme.propose_links(*(scheme.new_node(by_name[n]) for n in (source, sink)))
    assert (best[0].name, best[1].name) == signals
    assert best[2] > max((weight for *_, weight in others), default=0)


def shown(widget):
    """The rows that Credal Predictions shows, and each model's sets by name."""
    return widget.view.shown_rows, {answers.name: answers.sets for answers in widget.answers}


def test_the_demo_keeps_its_limit_and_hands_over_the_rest_with_reasons():
    with example(DEMO.name) as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
        widget = workflow.widgets["Credal Predictions"]
        rows, sets = shown(widget)
        worklist = workflow.widgets["Worklist"].input.table
    assert 1 / 7 < 1 - scores.loc["Naive Bayes", "single_accuracy"] < 1 / 5
    assert scores.loc["Error limit", "determinacy"] > 0.5
    assert scores.loc["Error limit", "single_accuracy"] > 0.9
    assert 0 < len(rows) == len(worklist) == (~sets["Error limit"].determinate).sum() < 60
    assert all(worklist.get_column("Error limit reason"))


def test_deciding_by_costs_misses_few_ill_patients():
    with example("20") as workflow:
        results = workflow.widgets["Credal Test and Score"].results
    cost = results.scores()["cost"]
    assert cost["By costs"] < cost["Naive Bayes"] / 2
    missed = {name: results.set_confusion(name).counts.loc["1", "0"] for name in results.names}
    assert missed["By costs"] < 5 < 20 < missed["Naive Bayes"]


def test_on_thin_evidence_credal_models_are_wrong_less_often():
    with example("30") as workflow:
        answers = {a.name: a for a in workflow.widgets["Credal Predictions"].answers}
    wrong = {name: a.rows("wrong").sum() for name, a in answers.items()}
    assert max(wrong["NCC"], wrong["LNCC"]) < wrong["Naive Bayes"]
    assert answers["NCC"].rows("decided").sum() < answers["LNCC"].rows("decided").sum()


def test_one_arc_saves_the_boys_in_second_class():
    with example("40") as workflow:
        rows, sets = shown(widget := workflow.widgets["Credal Predictions"])
        data, params = widget.data, widget.models[1].params
    _, edited = sets.values()
    boys = [i for i, row in enumerate(data) if row.list[:3] == ["second", "child", "male"]]
    assert [data[i].list[3] for i in boys] == ["yes"] * 11
    assert set(boys) <= set(rows)
    assert (set(sets["NCC"].texts()[boys]), set(edited.texts()[boys])) == ({"no"}, {"yes"})
    with_arc, plain = evaluate(data, [TANCLearner(**params), TANCLearner()]).scores()["u65"]
    assert 0.005 < with_arc - plain < 0.015


def test_selective_gaps_make_naive_bayes_confidently_wrong_while_credal_models_hold_back():
    with example("50") as workflow:
        rows, sets = shown(widget := workflow.widgets["Credal Predictions"])
        test, bayes = widget.data, workflow.widgets["Naive Bayes"].model
    # Most women in third class did die, so only the others show the damage.
    women = np.flatnonzero(
        [row["sex"] == "female" and row["status"] != "third" and row.y[0] == 1 for row in test]
    )
    assert set() < set(women) <= set(rows)
    assert (bayes(test[women], bayes.Probs)[:, 0] > 0.9).all()
    for name in ("NCC", "TANC"):
        assert not sets[name].determinate[women].any()
        assert sets[name].determinate.mean() > 0.2


def test_the_scorecard_keeps_up_with_a_forest():
    with example("60") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
        assert (
            workflow.widgets["Evidence Viewer"].model is workflow.widgets["Credal Scorecard"].model
        )
    card, forest = scores.loc["Credal Scorecard"], scores.loc["Random Forest"]
    assert abs(card["u65"] - forest["u65"]) < 0.03
    assert card["single_accuracy"] > forest["single_accuracy"]


def test_the_curve_hands_on_a_learner_that_reaches_the_aim():
    with example("70") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
    assert scores.index[0].startswith("NCC (s = ")
    assert scores["single_accuracy"].item() >= 0.9
