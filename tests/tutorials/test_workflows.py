"""The example workflows, run as the canvas runs them."""

from contextlib import contextmanager

import numpy as np
import pytest
from AnyQt.QtCore import QRectF
from AnyQt.QtGui import QFont, QTextDocument
from Orange.canvas.config import Config
from Orange.data import Table
from orangecanvas.application import examples
from orangecanvas.registry.utils import search_filter_query_helper
from orangecanvas.scheme import Scheme

from orangecontrib.credal import Costs, ErrorLimit, MissLimit, TANCLearner, evaluate, export
from orangecontrib.credal.tutorials.headless import DEMO, FOLDER, registry, run_workflow
from tests.monitoring.tables import with_cells
from tests.widgets.driving import send

pytestmark = pytest.mark.usefixtures("quick_collections")
EXAMPLES = sorted(FOLDER.glob("*.ows"))
#: What the toolbox leaves of Orange's first window, which is two thirds of a 1366 × 768 screen.
IN_VIEW = QRectF(0, 0, 600, 470)
#: One of the demo's new patients has more cholesterol than any that it learns from, by far.
ODD_PATIENT = "unlike the training data"


@contextmanager
def example(prefix, warns=None):
    """Each example runs cleanly, and all of its notes can be read as it opens."""
    with run_workflow(next(path for path in EXAMPLES if path.name.startswith(prefix))) as workflow:
        assert_notes_fit(workflow.scheme)
        assert workflow.errors() == []
        warnings = [str(w) for widget in workflow.widgets.values() for w in widget.Warning.active]
        assert {warns in text for text in warnings} == {True} if warns else not warnings
        yield workflow


def assert_notes_fit(scheme):
    assert scheme.annotations
    for note in scheme.annotations:
        area, text = QRectF(*note.rect), QTextDocument(note.text)
        font = QFont(note.font["family"])
        font.setPixelSize(note.font["size"])
        text.setDefaultFont(font)
        text.setTextWidth(area.width() - 8)
        assert text.size().height() + 8 <= area.height(), note.text
        assert IN_VIEW.contains(area), note.text


def test_orange_lists_the_examples():
    listed = {workflow.abspath() for workflow in examples.workflows(Config())}
    assert len(EXAMPLES) == 8
    assert listed >= set(map(str, EXAMPLES))


def test_the_toolbox_has_the_classifiers_and_then_the_job_in_its_order():
    first, second = (c for c in registry().categories() if c.project_name == "Orange3-Credal")
    names = {c.name: [widget.name for widget in registry().widgets(c)] for c in (first, second)}
    assert names == {
        "Credal": [
            *("NCC", "NCC-EDM", "TANC", "TAN", "LNCC", "Pooled Counts", "TAN Viewer"),
            *("Missingness", "Selective Missing"),
            *("Credal Predictions", "Credal Test and Score", "Caution Curve"),
        ],
        "Credal Decisions": [
            *("Credal Additive Model", "Decision Rule", "Evidence Viewer"),
            *("Worklist", "Export Model", "Import Model", "Returned Worklists", "Model Audit"),
        ],
    }
    assert first.name == "Credal"
    assert first.icon != second.icon
    assert first.background != second.background


def test_a_search_for_a_scorecard_finds_the_widgets_that_make_show_and_print_one():
    def search(query):
        return [w.name for w in registry().widgets() if search_filter_query_helper(w, query)]

    assert search("scorecard") == ["Credal Additive Model", "Evidence Viewer", "Export Model"]
    assert search("Credal Scorecard") == search("pooled") == ["Pooled Counts"]


@pytest.mark.parametrize(
    ("source", "sink", "signals"),
    [
        ("File", "NCC", ("Data", "Data")),
        ("Missingness", "TANC", ("Data", "Data")),
        ("File", "Decision Rule", ("Data", "Data")),
        ("Pooled Counts", "Decision Rule", ("Learner", "Learner")),
        ("Pooled Counts", "Evidence Viewer", ("Model", "Model")),
        ("Decision Rule", "Credal Predictions", ("Model", "Models")),
        ("Credal Additive Model", "Decision Rule", ("Learner", "Learner")),
        ("Decision Rule", "Worklist", ("Model", "Model")),
        ("Decision Rule", "Export Model", ("Model", "Model")),
        ("Load Model", "Model Audit", ("Model", "Model")),
        ("File", "Model Audit", ("Data", "Data")),
        ("Import Model", "Model Audit", ("Model", "Model")),
        ("Returned Worklists", "Model Audit", ("Data", "Data")),
        ("File", "Returned Worklists", ("Data", "Training Data")),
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


def test_the_demo_goes_from_training_to_a_worklist_and_an_audit():
    with example(DEMO.name, ODD_PATIENT) as workflow:
        widgets = workflow.widgets
        model, worklist = widgets["Decision Rule"].model, widgets["Worklist"].data.undecided
        rows, sets = shown(widgets["Credal Predictions"])
        findings = widgets["Model Audit"].result.findings
    assert model.rule == MissLimit(0.1)
    assert (model.assessment.rows, len(rows)) == (213, 90)
    assert set(sets["Triage"].texts()) == {"healthy", "ill", "healthy or ill"}
    assert len(worklist) == (~sets["Triage"].determinate).sum() < len(rows) / 2
    assert worklist["Risk of ill"].is_monotonic_decreasing
    assert all(worklist["Reason"])
    assert findings.batch.checked
    assert findings.batch.shifted == ()
    assert findings.audit.verdict != "broken"


@pytest.mark.unfamiliar_rows
def test_the_demo_decides_no_patient_by_a_blank_or_a_negative_age():
    with run_workflow(DEMO) as workflow:
        widget, model = workflow.widgets["Worklist"], workflow.widgets["Decision Rule"].model
        batch = workflow.widgets["Credal Predictions"].data
        sure = np.flatnonzero(model.predict_set(batch).texts() == "healthy")[:9]
        batch = with_cells(batch, "age", -54, sure[0])
        for name in ("major vessels colored", "thal", "chest pain"):
            batch = with_cells(batch, name, np.nan, sure[1:])
        send(widget, data=batch)
        lines = widget.data.undecided.loc[sure]
    assert lines["Problems with the data"].iloc[0].startswith("age is -54; training had")
    assert lines["Reason"].iloc[1:].str.contains("'thal'.* blank, .* may be").all()
    assert all(lines["What to measure"].iloc[1:])
    assert all(lines["Risk range"].iloc[1:])


def test_the_demo_takes_another_table_as_its_note_says():
    with example(DEMO.name, ODD_PATIENT) as workflow:
        workflow.widgets["File"].Outputs.data.send(Table("iris"))
        workflow.settle()
        assert workflow.errors() == []
        assert workflow.widgets["Worklist"].data.decided.shape[0] > 20


def test_the_card_is_short_and_monotone_and_keeps_up_with_a_forest(tmp_path):
    with example("20") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
        points = workflow.widgets["Evidence Viewer"].model.points(("ill", "healthy")).to_frame()
        export(workflow.widgets["Export Model"].model, card := tmp_path / "card.html")
    assert len(points) < 50
    assert points["feature"][points["kind"] != "classes"].nunique() <= 8
    assert "pair" not in set(points["kind"])
    for feature, sign in (("major vessels colored", 1), ("ST by exercise", 1), ("max HR", -1)):
        own = points[(points["feature"] == feature) & (points["value"] != "(blank)")]
        assert len(own) > 3
        assert (sign * own["points"]).is_monotonic_increasing
        assert feature in card.read_text(encoding="utf-8")
    assert scores.loc["Short model", "u65"] >= scores.loc["Random Forest", "u65"] - 0.02


def test_a_month_later_the_audit_finds_the_shift_and_the_broken_promise():
    with example("30", warns="The promise is broken") as workflow:
        model = workflow.widgets["Decision Rule"].model
        findings = workflow.widgets["Model Audit"].result.findings
    assert model.rule == ErrorLimit(0.1)
    assert (model.assessment.rows, len(findings.batch.unfamiliar)) == (97, 206)
    assert "thal" in findings.batch.shifted
    assert findings.audit.verdict == "broken"
    assert findings.audit.overall["rate"].item() > 0.1


def test_deciding_by_costs_misses_few_ill_patients():
    with example("40") as workflow:
        results = workflow.widgets["Credal Test and Score"].results
        assert workflow.widgets["Decision Rule"].model.rule == Costs({"ill": {"healthy": 10}}, 0.5)
    cost = results.scores()["cost"]
    assert cost["By costs"] < cost["Naive Bayes"] / 2
    missed = {n: results.set_confusion(n).counts.loc["ill", "healthy"] for n in results.names}
    assert missed["By costs"] < 5 < 20 < missed["Naive Bayes"]


def test_on_thin_evidence_credal_models_are_wrong_less_often():
    with example("50") as workflow:
        answers = {a.name: a for a in workflow.widgets["Credal Predictions"].answers}
    wrong = {name: a.rows("wrong").sum() for name, a in answers.items()}
    assert max(wrong["NCC"], wrong["LNCC"]) < wrong["Naive Bayes"]
    assert answers["NCC"].rows("decided").sum() < answers["LNCC"].rows("decided").sum()


def test_one_arc_saves_the_boys_in_second_class():
    with example("60") as workflow:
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
    with example("70", warns="Shifted: 'sex'") as workflow:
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


def test_the_curve_hands_on_a_learner_that_reaches_the_aim():
    with example("80") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
    assert scores.index[0].startswith("NCC (s = ")
    assert scores["single_accuracy"].item() >= 0.9
