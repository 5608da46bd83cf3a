"""The example workflows, run as the canvas runs them."""

import numpy as np
import pytest
from Orange.canvas.config import Config
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from orangecanvas.application import examples
from orangecanvas.scheme import Scheme

from orangecontrib.credal import NCCLearner, evaluate
from orangecontrib.credal.tutorials.headless import DEMO, FOLDER, registry, run_workflow

EXAMPLES = sorted(FOLDER.glob("*.ows"))


def example(prefix):
    return run_workflow(next(path for path in EXAMPLES if path.name.startswith(prefix)))


def test_orange_lists_the_examples():
    listed = {workflow.abspath() for workflow in examples.workflows(Config())}
    assert len(EXAMPLES) == 5
    assert listed >= set(map(str, EXAMPLES))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples_are_annotated_and_run_cleanly(path):
    with run_workflow(path) as workflow:
        assert workflow.scheme.annotations
        assert workflow.errors() == []
        assert [str(w) for widget in workflow.widgets.values() for w in widget.Warning.active] == []


@pytest.mark.parametrize(
    ("source", "sink", "signals"),
    [
        ("File", "NCC", ("Data", "Data")),
        ("Missingness", "TANC", ("Data", "Data")),
        ("NCC", "Credal Predictions", ("Model", "Models")),
        ("NCC", "Credal Test and Score", ("Learner", "Learner")),
        ("TANC", "Caution Curve", ("Learner", "Learner")),
        ("TANC", "TAN Viewer", ("Model", "Model")),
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


def test_the_demo_compares_ncc_with_naive_bayes():
    expected = evaluate(Table("heart_disease"), [NCCLearner(), NaiveBayesLearner()]).scores()
    with run_workflow(DEMO) as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
        assert "of 303 decided" in workflow.widgets["Credal Predictions"].summary.text()
    np.testing.assert_array_equal(scores, expected)
    ncc = scores.loc["NCC"]
    assert ncc["precise_accuracy_indeterminate"] < 0.6 < 0.8 < ncc["precise_accuracy_determinate"]


def test_undecided_rows_are_shown():
    with example("20") as workflow:
        widget = workflow.widgets["Credal Predictions"]
        assert 0 < len(widget.view.shown_rows) == (widget.answers[0].sets.sizes > 1).sum()


def test_the_viewer_shows_a_tree_with_a_small_lead():
    with example("30") as workflow:
        assert len(workflow.widgets["TAN Viewer"].model.structure) == 2
        results = workflow.widgets["Credal Test and Score"].results
    assert results.scores()["u65"].idxmax() == "TANC"
    assert results.rank_test("TANC", "NCC").outcome == "tie"


def test_selective_gaps_make_naive_bayes_confidently_wrong_while_credal_models_hold_back():
    with example("40") as workflow:
        widget = workflow.widgets["Credal Test and Score"]
        results, test = widget.results, widget.test_data
    # Most women in third class did die, so only the others show the damage.
    women = [row["sex"] == "female" and row["status"] != "third" and row.y[0] == 1 for row in test]
    bayes = results.to_orange().probabilities[results.names.index("Naive Bayes"), women]
    assert (bayes[:, 0] > 0.9).all()
    for name in ("NCC", "TANC"):
        assert results.predictions(name).mask[women, 1].all()
        assert not results.predictions(name).determinate[women].any()
        assert results.scores().loc[name, "determinacy"] > 0.2


def test_the_curve_hands_on_a_learner_that_reaches_the_aim():
    with example("50") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
    assert scores.index[0].startswith("NCC (s = ")
    assert scores["single_accuracy"].item() >= 0.9
