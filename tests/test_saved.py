"""Files that a release saved. Every later release must open them: add folders, never edit one."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.credal import Costs, Mark, NCCLearner, non_mar_marks, predict_set
from orangecontrib.credal.tutorials.headless import run_workflow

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


@pytest.mark.parametrize("name", ["marked.tab", "marked.arff"])
def test_marks(name):
    assert non_mar_marks(Table(str(FOLDER / name))) == MARKS


@pytest.mark.filterwarnings("ignore:.*ignores the nonMAR marks")
@pytest.mark.parametrize("name", MODELS + SECOND_MODELS)
def test_models(name):
    folder = FOLDER if name in MODELS else SECOND
    model = pickle.loads((folder / f"{name}.pkcls").read_bytes())
    sets, probabilities = answers(model, Table(str(FOLDER / "marked.tab"))[:25])
    expected = json.loads((folder / "answers.json").read_text())[name]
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
    "path", sorted(FOLDER.with_name("format-1-examples").glob("*.ows")), ids=lambda path: path.stem
)
def test_workflows_saved_from_the_first_examples(path):
    with run_workflow(path) as workflow:
        assert workflow.errors() == []
        assert len(workflow.scheme.links) == path.read_text(encoding="utf-8").count("<link ")
        assert [str(w) for widget in workflow.widgets.values() for w in widget.Warning.active] == []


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
