"""Files that a release saved. Every later release must open them: add folders, never edit one."""

import json
import pickle
from ast import literal_eval
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.credal import (
    AdditiveModel,
    Costs,
    CredalWarning,
    Mark,
    MissLimit,
    NCCLearner,
    check_batch,
    fingerprint,
    load_model,
    mark_non_mar,
    non_mar_marks,
    predict_set,
)
from orangecontrib.credal.base.model import read
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.prediction import prediction_of
from orangecontrib.credal.tutorials.headless import run_workflow

pytestmark = pytest.mark.usefixtures("quick_collections")
FOLDER = Path(__file__).parent / "saved" / "format-1"
MODELS = ["ncc", "ncc_edm", "tanc", "tan", "lncc", "abstaining"]
SECOND = FOLDER.with_name("format-2")
SECOND_MODELS = ["scorecard", "utility", "error_limit", "coverage", "costs", "constrained"]
MARKS = {
    "chest pain": Mark(True, True),
    "exerc ind ang": Mark(False, True),
    "thal": Mark(True, False),
}


def answers(model, data):
    return [predict_set(model, data).texts().tolist(), model(data, 1)[:, 1].round(8).tolist()]


def assert_only_blanks_add_classes(found, saved, data):
    """A rule and an additive model now doubt blanks, so a row that has one may gain classes."""
    for now, then, has_blank in zip(found, saved, np.isnan(data.X).any(axis=1), strict=True):
        assert set(now.split(" or ")) >= set(then.split(" or ")) if has_blank else now == then


@pytest.mark.parametrize("name", ["marked.tab", "marked.arff"])
def test_marks(name):
    assert non_mar_marks(Table(str(FOLDER / name))) == MARKS


@pytest.mark.filterwarnings("ignore:.*ignores the nonMAR marks")
@pytest.mark.parametrize("name", MODELS + SECOND_MODELS)
def test_models(name):
    folder = FOLDER if name in MODELS else SECOND
    model = pickle.loads((folder / f"{name}.pkcls").read_bytes())
    sets, probabilities = answers(model, data := Table(str(FOLDER / "marked.tab"))[:25])
    expected = json.loads((folder / "answers.json").read_text())[name]
    if hasattr(model, "rule"):
        assert_only_blanks_add_classes(sets, expected[0], data)
    else:
        assert sets == expected[0]
    assert probabilities == pytest.approx(expected[1], abs=1e-7)


def test_prediction_columns_keep_their_recipes():
    domain, data = (
        pickle.loads((FOLDER / "prediction-domain.pkl").read_bytes()),
        Table(str(FOLDER / "marked.tab")),
    )
    expected = NCCLearner()(data).predict_set(data).texts()
    assert np.array_equal(data.transform(domain).get_column("NCC set"), expected)


def test_a_workflow_with_every_widget():
    with run_workflow(FOLDER / "every-widget.ows") as workflow:
        w = workflow.widgets
        assert (len(w), len(workflow.scheme.links), workflow.errors()) == (12, 18, [])
        assert np.isnan(w["Missingness"].data.X[:, 0]).sum() == 0
        assert non_mar_marks(w["NCC"].data) == {
            "thal": Mark(True, True),
            "gender": Mark(False, True),
        }
        assert w["NCC"].model.params == {"s": 2, "epsilon": 0.1, "keep_empty_classes": True}
        assert (w["NCC-EDM"].model.name, w["LNCC"].model.params) == ("Mine", {"alpha": 0.5})
        assert w["TANC"].model.params["prior"] == "local"
        assert w["TAN"].model.params == {"s": 2, "structure": "chow-liu"}
        assert w["TAN Viewer"].forest.selected_names() == ["thal"]
        assert w["Credal Predictions"].view.selected_rows().tolist() == [1, 2]
        assert len(w["Credal Test and Score"].results.fold_scores()) == 2 * 3 * 2
        assert len(w["Credal Test and Score"].confusion.view.selectedIndexes()) == 1
        assert "NCC, s = 4" in w["Caution Curve"].verdict.text()


@pytest.mark.parametrize(
    "path", sorted(FOLDER.parent.glob("format-*-examples/*.ows")), ids=lambda path: path.stem
)
def test_workflows_saved_from_released_examples(path):
    with run_workflow(path) as workflow:
        assert workflow.errors() == []
        assert len(workflow.scheme.links) == path.read_text(encoding="utf-8").count("<link ")
        shown = [str(w) for widget in workflow.widgets.values() for w in widget.Warning.active]
        if path.stem == "50-gaps-with-a-reason":  # its test rows have other gaps, on purpose
            assert "These rows differ from the training data" in shown.pop()
        if path.stem == "10-decide-what-can-be-trusted":  # the familiar range is narrower now
            assert "cholesterol is 564" in shown.pop()
        assert shown == []


def test_a_workflow_with_rules_costs_and_edits():
    with run_workflow(SECOND / "new-widgets.ows") as workflow:
        w = workflow.widgets
        assert (len(w), len(workflow.scheme.links), workflow.errors()) == (9, 13, [])
        rule = w["Decision Rule"].model
        assert rule.base.params == {"s": 0.5, "odds": 2}
        assert (rule.rule, rule.assessment.guaranteed) == (Costs({"1": {"0": 10}}, 0.5), True)
        assert w["Credal Test and Score"].results.costs == rule.rule
        assert (w["Evidence Viewer"].pair, w["Evidence Viewer"].n_features) == (("0", "1"), 3)
        assert w["TANC"].model.params["required"] == {"thal": "gender"}
        assert w["Credal Predictions"].with_reasons
        # The widget is now called Pooled Counts, and its columns are named as they were.
        pooled = w["Credal Scorecard"]
        columns = pooled.model.predict_set(pooled.data).to_table(pooled.data).domain.metas
        assert {column.name[:16] for column in columns} == {"Credal Scorecard"}
        assert pooled.learner.name == type(pooled.learner)().name == "Credal Scorecard"


EVERY_KIND = FOLDER.with_name("format-2-every-kind")


@pytest.mark.filterwarnings("ignore:.*ignores the nonMAR marks", "ignore:Missing columns")
@pytest.mark.unfamiliar_rows
@pytest.mark.parametrize("path", sorted(EVERY_KIND.glob("*.pkcls")), ids=lambda path: path.stem)
def test_a_model_of_every_kind_gives_all_its_answers_again(path):
    """The table lacks seven columns. A rule now decides no such row, unless it takes its blanks as
    they stand; and a rule with costs no longer leaves a row to a person who costs more.
    """
    model, data = pickle.loads(path.read_bytes()), Table(str(FOLDER / "marked.tab"))
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    for found in (model, pickle.loads(pickle.dumps(model))):
        sets = predict_set(found, data, bounds=True, robustness=True)
        if hasattr(found, "rule"):
            assert sets.mask.all()
            sets = prediction_of(read(found, data).trusting(), True, True, False, no_progress)
        assessment = str(getattr(found, "assessment", ""))
        if path.stem == "dear_doubt":
            assert sets.determinate.all()
            assert all(x in then for x, then in zip(sets.texts(), expected["sets"], strict=True))
            assert assessment.count("This rule now decides more rows") == 1
            assert assessment.endswith(expected["assessment"])
        else:
            assert sets.texts().tolist() == expected["sets"]
            assert assessment == expected.get("assessment", "")
        numbers = {
            "probabilities": found(data, found.Probs)[:, 1],
            "lower": sets.bounds[0][:, 1],
            "upper": sets.bounds[1][:, 1],
            "robustness": sets.robustness,
            "points": found.points().to_frame()["lower"] if "points" in expected else None,
        }
        for name in numbers.keys() & expected.keys():
            assert list(numbers[name]) == pytest.approx(expected[name], abs=1e-6), name


ADDITIVE = FOLDER.with_name("format-3-additive")


@pytest.mark.parametrize("name", ["wishes", "pair_and_jump", "under_a_rule"])
def test_an_additive_model_gives_all_its_answers_again(name):
    model = pickle.loads((ADDITIVE / f"{name}.pkcls").read_bytes())
    data = Table(str(ADDITIVE / "rows.tab"))
    expected = json.loads((ADDITIVE / "answers.json").read_text())[name]
    assert_only_blanks_add_classes(model.predict_set(data).texts(), expected["sets"], data)
    assert model(data, model.Probs) == pytest.approx(np.array(expected["probabilities"]), abs=1e-7)
    interval, saved = np.array(model.probability_interval(data)), np.array(expected["interval"])
    is_whole = ~np.isnan(data.X).any(axis=1)
    if name == "under_a_rule":  # it now holds the base's own interval too
        lower, upper = model.base.probability_interval(data)
        saved = np.array([np.minimum(saved[0], lower), np.maximum(saved[1], upper)])
    assert interval[:, is_whole] == pytest.approx(saved[:, is_whole], abs=1e-7)
    assert (np.array([saved[0] - interval[0], interval[1] - saved[1]]) > -1e-7).all()
    assert list(model.points().to_frame()["lower"]) == pytest.approx(expected["points"], abs=1e-7)


def test_a_workflow_with_the_additive_model():
    with run_workflow(ADDITIVE / "additive.ows") as workflow:
        w = workflow.widgets
        assert workflow.errors() == []
        assert w["Credal Additive Model"].model.params == {
            "alpha": 0.9,
            "odds": 2,
            "max_features": 8,
            "max_pairs": 3,
            "monotone": {"major vessels colored": "1"},
            "special": {"ST by exercise": [0]},
        }
        assert isinstance(w["Decision Rule"].model.base, AdditiveModel)


def test_a_workflow_with_a_shaped_credit_score():
    with run_workflow(FOLDER.with_name("format-5-shaping") / "shaped.ows") as workflow:
        assert workflow.errors() == []
        assert workflow.widgets["Credal Additive Model"].model.params == {
            "alpha": 0.95,
            "odds": 1.85,
            "max_features": 6,
            "max_pairs": 10,
            "whole_points": {"doubling": 20, "at": [600, 50], "toward": "0", "max_bands": 5},
            "monotone": {"age": "1"},
            "special": {"ST by exercise": [0]},
            "cuts": {"age": [45, 60]},
            "straight": ["max HR"],
            "merge": {"thal": [["fixed defect", "reversable defect", None]]},
            "ignore": ["gender"],
            "keep": ["age"],
        }


WORKLIST = FOLDER.with_name("format-3-worklist")


def test_a_workflow_with_a_worklist():
    with run_workflow(WORKLIST / "worklist.ows") as workflow:
        w = workflow.widgets
        assert workflow.errors() == []
        assert list(w["Worklist"].data.undecided)[:4] == [
            "age",
            "Row",
            "Possible answers",
            "Risk of 0",
        ]
        assert w["Worklist"].stored_name == "patients.xlsx"
        assert w["Credal Predictions"].controls.row_filter.currentText() == "Unfamiliar"


def test_factor_columns_keep_their_recipes():
    domain = pickle.loads((WORKLIST / "prediction-domain.pkl").read_bytes())
    data = Table(str(FOLDER / "marked.tab"))
    expected = NCCLearner()(data).explain_all(data, details=True)["factors_for"].tolist()
    assert data.transform(domain).get_column("NCC factors for").tolist() == expected


PROMISES = FOLDER.with_name("format-3-promises")


@pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")
@pytest.mark.parametrize("path", sorted(PROMISES.glob("*.pkcls")), ids=lambda path: path.stem)
def test_a_model_keeps_its_promise_and_its_profile(path):
    """The batch has lower cholesterol, and its first patient is 450 years old."""
    model, batch = pickle.loads(path.read_bytes()), Table(str(PROMISES / "batch.tab"))
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    sets, probabilities = answers(model, batch)
    assert sets == expected["sets"]
    assert probabilities == pytest.approx(expected["probabilities"], abs=1e-7)
    assert str(getattr(model, "assessment", "")) == expected["assessment"]
    check = check_batch(model, batch)
    assert list(check.shifted) == expected["shifted"]
    assert np.flatnonzero(check.unfamiliar).tolist() == expected["unfamiliar"]


def test_a_workflow_with_a_miss_limit_an_audit_and_an_export():
    with run_workflow(PROMISES / "audit-and-export.ows") as workflow:
        w = workflow.widgets
        assert workflow.errors() == []
        model = w["Decision Rule"].model
        assert model.rule == MissLimit({"ill": 0.15}, others=0.25, confidence=0.8)
        assert (model.assessment.group, model.doubt_unfamiliar) == ("age", False)
        assert w["Model Audit"].result is not None
        assert w["Export Model"].model is model


def test_an_lncc_model_that_ignored_marks_goes_on_doing_so_and_names_the_cure():
    model, data = (
        pickle.loads((FOLDER / "lncc.pkcls").read_bytes()),
        Table(str(FOLDER / "marked.tab"))[:25],
    )
    expected = json.loads((FOLDER / "answers.json").read_text())["lncc"][0]
    copy = pickle.loads(pickle.dumps(model.with_caution(model.params["alpha"])))
    with pytest.warns(CredalWarning, match="Until it is trained again.*'chest pain'"):
        assert copy.predict_set(data).texts().tolist() == expected


def test_an_lncc_model_keeps_its_marks():
    """Its rows weigh 0.5, and only the model knows the marks."""
    folder = FOLDER.with_name("format-4-lncc")
    model = pickle.loads((folder / "lncc.pkcls").read_bytes())
    rows = mark_non_mar(Table(str(FOLDER / "marked.tab"))[:25], training=False, test=False)
    expected = json.loads((folder / "answers.json").read_text())
    assert model.predict_set(rows).texts().tolist() == expected["sets"]
    assert model.robustness(rows) == pytest.approx(expected["robustness"], abs=1e-5)


RAW = FOLDER.with_name("format-4-raw-tables")


@pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")
@pytest.mark.parametrize("path", sorted(RAW.glob("*.pkcls")), ids=lambda path: path.stem)
def test_a_model_of_a_raw_table_keeps_its_answers_to_blanks_and_odd_values(path):
    model, batch = pickle.loads(path.read_bytes()), Table(str(RAW / "batch.tab"))
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    sets, probabilities = answers(model, batch)
    assert (sets, model(batch).tolist()) == (expected["sets"], expected["answers"])
    assert probabilities == pytest.approx(expected["probabilities"], abs=1e-7)
    assert str(getattr(model, "assessment", "")) == expected["assessment"]
    assert np.flatnonzero(check_batch(model, batch).unfamiliar).tolist() == expected["unfamiliar"]


@pytest.mark.parametrize("name", ["shaped", "whole"])
def test_a_model_keeps_its_shapes_and_its_whole_points(name):
    folder, rows = FOLDER.with_name("format-5-points"), Table("heart_disease")[75:105]
    model = pickle.loads((folder / f"{name}.pkcls").read_bytes())
    expected = json.loads((folder / "answers.json").read_text())[name]
    sets, probabilities = answers(model, rows)
    assert sets == expected["sets"]
    assert probabilities == pytest.approx(expected["probabilities"], abs=1e-7)
    if name == "whole":
        assert np.array(model.totals(rows)).tolist() == expected["totals"]
        assert pickle.loads((folder / "learner.pkl").read_bytes()).params == model.params


NEW_RULES = FOLDER.with_name("format-5-rules")


@pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")
@pytest.mark.parametrize("name", ["review_limit.pkcls", "ordered.pkcls", "card.pkcls", "card.json"])
def test_cut_offs_orders_texts_and_fingerprints_are_kept(name):
    path = NEW_RULES / name
    model = load_model(path) if path.suffix == ".json" else pickle.loads(path.read_bytes())
    assert json.loads((NEW_RULES / "answers.json").read_text())[path.stem] == {
        "sets": model.predict_set(Table(str(FOLDER / "marked.tab"))[:40]).texts().tolist(),
        "assessment": str(model.assessment),
        "fingerprint": fingerprint(model),
        "wording": model.wording,
    }


FIFTH = FOLDER.with_name("format-5-every-kind")


@pytest.mark.parametrize(
    "path", [*sorted(FIFTH.glob("*.pkcls")), FIFTH / "curves.json"], ids=lambda path: path.name
)
def test_a_model_of_every_kind_keeps_its_answers_and_its_fingerprint(path):
    model = load_model(path) if path.suffix == ".json" else pickle.loads(path.read_bytes())
    expected = json.loads((FIFTH / "answers.json").read_text())[path.stem]
    sets, probabilities = answers(model, Table("heart_disease")[75:105])
    assert (sets, fingerprint(model)) == (expected["sets"], expected["fingerprint"])
    assert probabilities == pytest.approx(expected["probabilities"], abs=1e-7)


def test_pickled_learners_still_fit():
    data = Table("heart_disease")
    models = [learner(data) for learner in pickle.loads((EVERY_KIND / "learners.pkl").read_bytes())]
    assert models[3].rule == Costs({"1": {"0": 3}}, 0.5)
    assert [model.assessment.rows for model in models[:4]] == [121] * 4
    assert models[4].params == {"s": 0.2, "odds": 1.5}


@pytest.mark.parametrize(
    "path",
    sorted(path for folder in (EVERY_KIND, PROMISES, RAW, FIFTH) for path in folder.glob("*.ows")),
    ids=lambda path: path.stem,
)
def test_every_widget_keeps_every_saved_setting(path):
    saved = ElementTree.parse(path).findall(".//properties[@format='literal']")
    with run_workflow(path) as workflow:
        assert workflow.errors() == []
        assert len(workflow.scheme.links) == path.read_text(encoding="utf-8").count("<link ")
        for properties in saved:
            node = workflow.scheme.nodes[int(properties.get("node_id"))]
            widget = workflow.scheme.widget_for_node(node)
            kept, then = widget.settingsHandler.pack_data(widget), literal_eval(properties.text)
            if then.pop("wishes", None):
                assert kept["shapes"] == {
                    "major vessels colored": {"favours": "1"},
                    "ST by exercise": {"special": [0]},
                }
            for name in then.keys() - {"__version__"}:
                if name in ("aims", "sampler"):  # a part of the widget, which may gain settings
                    assert kept[name].items() >= then[name].items()
                elif name == "locations":  # the files have moved with the workflow
                    assert [relative for _, relative in kept[name]] == [x for _, x in then[name]]
                    assert all(Path(absolute).exists() for absolute, _ in kept[name])
                else:
                    assert kept[name] == then[name], (node.title, name)


def test_performance_figures():
    folder = FOLDER.with_name("format-5-figures")
    figures = pickle.loads((folder / "rule.pkcls").read_bytes()).assessment.figures()
    for name, lines in json.loads((folder / "answers.json").read_text()).items():
        assert getattr(figures, name).round(6).fillna(-1).to_numpy().tolist() == lines
