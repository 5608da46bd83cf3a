import pickle
from dataclasses import replace

import numpy as np
import pytest
from openpyxl import load_workbook
from Orange.classification import NaiveBayesLearner, TreeLearner
from Orange.data import Domain, Table
from Orange.data.filter import FilterDiscrete, Values
from Orange.regression import LinearRegressionLearner

from orangecontrib.credal import (
    AbstainingLearner,
    CredalWarning,
    DecisionLearner,
    NCCLearner,
    NCCModel,
    Utility,
    predict_set,
    remove_values,
)
from orangecontrib.credal.data.words import set_text
from tests.shared import ROOT
from tests.tables import changed, odd_names, save, table

ZOO = Table("zoo")
MODEL = NCCLearner()(ZOO[::2])


def test_columns_say_what_the_sets_say():
    sets = MODEL.predict_set(ZOO)
    found, (lower, upper) = (
        sets.to_table(ZOO, bounds=True, robustness=True),
        MODEL.probability_bounds(ZOO),
    )
    assert 0 < sets.determinate.sum() < len(ZOO)
    assert found.get_column("NCC set").tolist() == [" or ".join(labels) for labels in sets.labels()]
    assert found.get_column("NCC set size").tolist() == [len(labels) for labels in sets.labels()]
    assert [str(row["NCC class"]) for row in found] == [
        s[0] if len(s) == 1 else "?" for s in sets.labels()
    ]
    assert found.get_column("NCC robustness") == pytest.approx(MODEL.robustness(ZOO))
    for c, name in enumerate(sets.class_var.values):
        for kind, expected in (("includes", sets.mask), ("lower", lower), ("upper", upper)):
            assert found.get_column(f"NCC {kind} ({name})") == pytest.approx(expected[:, c] * 1.0)
    assert len(Values([FilterDiscrete("NCC decided", ["yes"])])(found)) == sets.determinate.sum()
    assert found.ids.tolist() == ZOO.ids.tolist()
    assert len(ZOO.domain.metas) == ZOO.metas.shape[1] == 1


def test_apply_domain_runs_the_model_once_for_all_columns(monkeypatch):
    train, new = ZOO[::2], ZOO[1::2]
    domain = pickle.loads(
        pickle.dumps(MODEL.predict_set(train).to_table(train, bounds=True).domain)
    )
    expected, calls, real = (
        MODEL.predict_set(new).to_table(new, bounds=True),
        [],
        NCCModel.predict_set,
    )
    monkeypatch.setattr(NCCModel, "predict_set", lambda *args: calls.append(1) or real(*args))
    unlabelled = new.transform(Domain(new.domain.attributes, None, new.domain.metas))
    assert str(unlabelled.transform(domain).metas.tolist()) == str(expected.metas.tolist())
    assert len(calls) == 1


def test_a_second_prediction_gets_names_of_its_own():
    sets = MODEL.predict_set(ZOO)
    assert "NCC set (1)" in sets.to_table(sets.to_table(ZOO)).domain
    with pytest.raises(ValueError, match="for 101 rows, and the table has 3"):
        sets.to_table(ZOO[:3])


@pytest.mark.parametrize("extension", ["tab", "csv", "xlsx", "arff"])
def test_set_labels_survive_a_saved_file(extension, tmp_path):
    data = odd_names()
    found = NCCLearner(s=8)(data).predict_set(data).to_table(data)
    path = save(found, tmp_path / f"saved.{extension}")
    assert Table(path).get_column("NCC set").tolist() == found.get_column("NCC set").tolist()
    assert "a, b or <u>c</u>" in found.get_column("NCC set")


def test_set_text_has_one_reading():
    assert set_text(["5 or more", "few"]) == '"5 or more" or few' != set_text(["5", "more or few"])


@pytest.mark.parametrize("learner", [NaiveBayesLearner(), TreeLearner()])
def test_an_ordinary_model_gives_its_own_answers_as_sets(learner):
    model = learner(ZOO[::2])
    sets = predict_set(model, ZOO, bounds=True, robustness=True)
    assert sets.mask.argmax(axis=1).tolist() == model(ZOO).tolist()
    assert sets.bounds[0] == pytest.approx(model(ZOO, model.Probs))
    assert sets.determinate.all()
    assert np.array_equal(sets.holds_true_class(ZOO), model(ZOO) == ZOO.Y)


def test_an_ordinary_model_is_kept_from_inverting_its_answers():
    train = table({"f": ["high", "low"], "y": ["a", "b"]}, [("high", "a"), ("low", "b")] * 9)
    test = table({"f": ["low", "mid"], "y": ["a", "b"]}, [("low", "b"), ("mid", "a")])
    with pytest.warns(CredalWarning, match="'mid'"):
        assert predict_set(NaiveBayesLearner()(train), test).labels()[0] == ("b",)


def test_a_regression_model_is_refused():
    housing = Table("housing")
    with pytest.raises(ValueError, match="Use a classifier"):
        predict_set(LinearRegressionLearner()(housing), housing)


def test_no_column_of_ours_becomes_a_formula_in_a_spreadsheet(tmp_path):
    columns = {"f": ["p", "q", "r"], "y": ["=1+1", "{=A1}"]}
    model = NCCLearner()(table(columns, [("p", "=1+1"), ("q", "{=A1}")] * 9))
    rows = table({"f": columns["f"]}, ["p", "q", "r"])
    found = model.predict_set(rows).to_table(rows, name="=NCC")
    cells = [c for row in load_workbook(save(found, tmp_path / "sets.xlsx")).active for c in row]
    assert [cell.value for cell in cells if cell.data_type == "f"] == []
    assert {'"=1+1"', '"{=A1}"', '"=1+1" or "{=A1}"'} <= {cell.value for cell in cells}


def test_columns_from_a_later_release_are_refused():
    recipe = MODEL.predict_set(ZOO).to_table(ZOO).domain["NCC set"].compute_value
    with pytest.raises(ValueError, match="later release"):
        pickle.loads(pickle.dumps(replace(recipe.compute_shared, format=99)))


GAPPY = remove_values(ZOO[1::2], ["feathers", "milk", "fins"], 0.7, selective=False)


def texts(found, name):
    return [str(row[name]) for row in found]


def test_reason_columns_say_what_explain_all_says():
    data = changed(GAPPY, Y=np.r_[np.nan, (GAPPY.Y[1:5] + 1) % 7, GAPPY.Y[5:]])
    sets, why = MODEL.predict_set(data), MODEL.explain_all(data)
    found = sets.to_table(data, reasons=True)
    assert found.domain["NCC cause"].is_discrete
    assert texts(found, "NCC cause") == why["cause"].tolist()
    assert texts(found, "NCC best guess") == why["best_guess"].tolist()
    assert found.get_column("NCC reason").tolist() == why["sentence"].tolist()
    assert found.get_column("NCC measure next").tolist() == why["measure_next"].tolist()
    assert "milk" in why["measure_next"].tolist()

    def outcome(truth, labels):
        if truth not in labels:
            return "?" if truth == "?" else "wrong"
        return "right" if len(labels) == 1 else "in the set"

    expected = list(map(outcome, texts(data, "type"), sets.labels()))
    assert texts(found, "NCC outcome") == expected
    assert set(expected) == {"?", "right", "wrong", "in the set"}
    assert "NCC cause" not in sets.to_table(data).domain


@pytest.mark.filterwarnings("ignore:Fewer rows than the rule")
@pytest.mark.parametrize(
    "learner",
    [
        NCCLearner(),
        NaiveBayesLearner(),
        AbstainingLearner(NaiveBayesLearner(), 0.95),
        DecisionLearner(NCCLearner(), Utility(0.8)),
    ],
    ids=["credal", "ordinary", "abstaining", "rule"],
)
def test_apply_domain_computes_the_reasons_of_any_model(learner):
    model = learner(ZOO[::2])
    domain = predict_set(model, ZOO[:4]).to_table(ZOO[:4], name="M", reasons=True).domain
    sets = predict_set(model, GAPPY)
    expected = sets.to_table(GAPPY, name="M", reasons=True)
    found = GAPPY.transform(pickle.loads(pickle.dumps(domain)))
    assert str(found.metas.tolist()) == str(expected.metas.tolist())
    assert [cause == "decided" for cause in texts(found, "M cause")] == sets.determinate.tolist()
    assert all(map(tuple.__contains__, sets.labels(), texts(found, "M best guess")))
    unlabelled = GAPPY.transform(Domain(GAPPY.domain.attributes))
    assert set(texts(unlabelled.transform(domain), "M outcome")) == {"?"}


def test_saved_reason_columns_keep_their_recipes():
    saved = ROOT / "tests" / "saved"
    domain = pickle.loads((saved / "format-2" / "prediction-domain.pkl").read_bytes())
    data = Table(str(saved / "format-1" / "marked.tab"))
    expected = NCCLearner()(data).explain_all(data)["cause"].tolist()
    assert texts(data.transform(domain), "NCC cause") == expected


@pytest.mark.unfamiliar_rows
def test_undecided_rows_saved_for_excel_are_a_worklist(tmp_path):
    columns = {"=f": ["p", "q"], "y": ["=1+1", "b"]}
    model = NCCLearner()(table(columns, [("p", "=1+1"), ("q", "b")] * 9))
    rows = table({"=f": columns["=f"]}, [("p",), (None,)], target=None)
    sets = model.predict_set(rows)
    found = sets.to_table(rows, reasons=True)[~sets.determinate]
    sheet = list(load_workbook(save(found, tmp_path / "work.xlsx")).active)
    assert [(top.value, cell.value) for top, cell in zip(sheet[0], sheet[-1], strict=True)][:9] == [
        ("NCC set", '"=1+1" or b'),
        ("NCC best guess", '"=1+1"'),
        ("NCC cause", "row gaps"),
        (
            "NCC reason",
            "Undecided because of gaps in this row: measuring '=f' should decide it. "
            "But every feature that the model uses is blank.",
        ),
        ("NCC measure next", '"=f"'),
        ("NCC factors for", None),
        ("NCC factors against", None),
        ("NCC runner-up", "b"),
        ("NCC set size", "2"),
    ]
    assert "f" not in {cell.data_type for cell in sheet[-1]}


@pytest.mark.filterwarnings("ignore:Fewer rows than the rule")
def test_a_rules_reasons_report_progress_and_can_be_cancelled():
    model, shares = DecisionLearner(NCCLearner(), Utility(0.8))(ZOO[::2]), []
    model.explain_all(GAPPY, shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        model.explain_all(GAPPY, lambda share: 1 / (share < 0.5))
