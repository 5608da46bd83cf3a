"""The example workflows, run as the canvas runs them."""

import re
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

from orangecontrib.credal import (
    Costs,
    ErrorLimit,
    MissLimit,
    TANCLearner,
    evaluate,
    export,
    mark_non_mar,
)
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.tutorials.__main__ import _print_demo
from orangecontrib.credal.tutorials.headless import DEMO, FOLDER, registry, run_workflow
from tests.monitoring.tables import with_cells
from tests.widgets.driving import send, wait
from tests.worklists.filling import column, editing, rows_on

pytestmark = pytest.mark.usefixtures("quick_collections")
EXAMPLES = sorted(FOLDER.glob("*.ows"))
#: What the toolbox leaves of Orange's first window, which is two thirds of a 1366 × 768 screen.
IN_VIEW = QRectF(0, 0, 600, 470)
#: One of the demo's new patients has more cholesterol than any that it learns from, by far.
ODD_PATIENT = "unlike the training data"


@contextmanager
def example(prefix, warns=None):
    """Each example runs cleanly, saves nothing, and has notes that can be read as it opens."""
    with run_workflow(next(path for path in EXAMPLES if path.name.startswith(prefix))) as workflow:
        assert_notes_fit(workflow.scheme)
        assert workflow.errors() == []
        assert not any(getattr(w, "auto_save", False) for w in workflow.widgets.values())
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


def test_the_demo_shows_the_classifiers_and_the_job():
    with example(DEMO.name, ODD_PATIENT) as workflow:
        widgets = workflow.widgets
        model, worklist = widgets["Decision Rule"].model, widgets["Worklist"].data.undecided
        rows, sets = shown(widgets["Credal Predictions"])
        findings = widgets["Model Audit"].result.findings
        unmarked = mark_non_mar(widgets["NCC"].data, training=False, test=False)
        for name in ("NCC", "TANC", "LNCC"):  # the mark makes each one hold back
            with collect():
                at_random = widgets[name].learner(unmarked).predict_set(widgets["Worklist"].rows)
            assert len(rows) / 2 < sets[name].determinate.sum() < at_random.determinate.sum()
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


def test_the_demo_takes_another_table():
    with example(DEMO.name, ODD_PATIENT) as workflow:
        workflow.widgets["File"].Outputs.data.send(Table("iris"))
        workflow.settle()
        assert workflow.errors() == []
        assert workflow.widgets["Worklist"].data.decided.shape[0] > 20


def test_with_no_screen_the_demo_prints_both_halves(capsys):
    assert _print_demo() == 0
    said = capsys.readouterr().out
    assert re.findall(r"(\w+) decides \d+ of 90", said) == ["NCC", "TANC", "LNCC"]
    assert re.search(r"The worklist: \d+ of 90 rows", said)


def test_the_card_has_whole_monotone_points_and_keeps_up_with_a_forest(tmp_path):
    with example("20") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
        points = workflow.widgets["Evidence Viewer"].model.points(("ill", "healthy")).to_frame()
        export(model := workflow.widgets["Export Model"].model, card := tmp_path / "card.html")
    assert model.rule == Costs({"ill": {"healthy": 10}}, 0.5)
    assert len(points) < 30
    lines = points[(points["kind"] == "feature") & (points["value"] != "(blank)")]
    assert lines["feature"].nunique() == 6
    assert (lines["points"] % 1 == 0).all()
    for feature, sign in (("major vessels colored", 1), ("ST by exercise", 1), ("max HR", -1)):
        steps = sign * lines["points"][lines["feature"] == feature].diff().dropna()
        assert steps.min() > 0
        assert feature in card.read_text(encoding="utf-8")
    assert scores.loc["Short model", "u65"] >= scores.loc["Random Forest", "u65"] - 0.02


def test_the_worklist_comes_back_when_its_notes_are_followed(tmp_path):
    with example("30", ODD_PATIENT) as workflow:
        widgets = workflow.widgets
        assert widgets["Model Audit"].result is widgets["Next Month's Rule"].model is None
        widgets["Worklist"].data.save(path := tmp_path / "worklist.xlsx")
        with editing(path) as book:
            diagnoses = column(book["Values"], "diagnosis when listed")
            to_check = book["To check"]
            for row, cell in zip(rows_on(to_check), column(to_check, "Outcome"), strict=True):
                cell.value = diagnoses[row].value
        widgets["Returned Worklists"].open_paths([path])
        workflow.settle()
        assert workflow.errors() == []
        findings = widgets["Model Audit"].result.findings
        assert widgets["Next Month's Rule"].model.assessment.rows == 213 + 30
    assert findings.audit.by_class["rows"].sum() == 30
    assert findings.audit.verdict in ("unclear", "broken")  # 30 rows cannot show that it holds


@pytest.mark.filterwarnings("ignore::FutureWarning")  # from Orange's logistic regression
def test_at_another_clinic_the_ranking_holds_and_the_promise_does_not(tmp_path):
    with example("40", warns="The promise is broken") as workflow:
        model = workflow.widgets["Decision Rule"].model
        findings = workflow.widgets["Model Audit"].result.findings
        workflow.widgets["Export Model"].filename = str(report := tmp_path / "report.html")
        workflow.widgets["Export Model"].save_file()
        wait(workflow.widgets["Export Model"])
    assert model.rule == ErrorLimit(0.1, confidence=0.8)
    assert (model.assessment.rows, len(findings.batch.unfamiliar)) == (97, 206)
    assert "thal" in findings.batch.shifted
    assert findings.audit.verdict == "broken"
    figures = findings.audit.performance
    assert figures.at["auc", "value"] > 0.8
    assert figures.at["observed_over_expected", "lower"] > 1
    assert "auc_over_rival" in figures.index
    assert f"{figures.at['auc', 'value']:.3f}" in report.read_text(encoding="utf-8")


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
    for name in ("NCC", "TANC", "LNCC"):
        assert not sets[name].determinate[women].any()
        assert sets[name].determinate.mean() > 0.2


def test_the_curve_hands_on_a_learner_that_reaches_the_aim():
    with example("80") as workflow:
        scores = workflow.widgets["Credal Test and Score"].results.scores()
    assert scores.index[0].startswith("NCC (s = ")
    assert scores["single_accuracy"].item() >= 0.9
