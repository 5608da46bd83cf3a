"""Every call that takes new rows gives for a frame what it gives for the table, with its index."""

import inspect
import re
from dataclasses import fields, is_dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table, Variable
from Orange.preprocess import Discretize

import orangecontrib.credal as credal
from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    CredalWarning,
    NCCLearner,
    audit,
    check_batch,
    evaluate,
    make_worklist,
    predict_set,
    save_worklist,
    single_changes,
    to_table,
    what_if,
    why_undecided,
)
from orangecontrib.credal.base.any_model import has_whole_points
from tests.test_docs import public_calls

from .frames import as_a_user_has

pytestmark = pytest.mark.unfamiliar_rows


@pytest.fixture(scope="module")
def models(heart, rule):
    return {
        "rule": rule,
        "additive": rule.base,
        "whole": AdditiveLearner(max_features=5, whole_points=credal.WholePoints())(heart[::2]),
        "NCC": NCCLearner()(heart[::2]),
        "abstaining": AbstainingLearner(NaiveBayesLearner())(heart[::2]),
        "Orange's own": NaiveBayesLearner()(heart[::2]),
    }


@pytest.fixture(scope="module")
def table(heart):
    rows = heart[1::2].copy()
    with rows.unlocked():
        rows.X[3, heart.domain.index("ST by exercise")] = 500
        rows.X[4, heart.domain.index("major vessels colored")] = 500
        rows.X[5, heart.domain.index("chest pain")] = np.nan
    return rows


@pytest.fixture(scope="module")
def frame(table):
    """Its index is unsorted, and has repeats."""
    return as_a_user_has(table).set_axis([f"r{n * 7 % 100}" for n in range(len(table))])


def assert_same(given, expected, index=None):
    """With an `index`, what has a value per row must be a pandas object that has it."""
    if index is not None and isinstance(expected, np.ndarray | pd.DataFrame):
        assert given.index.equals(index)
        given, index = given.reset_index(drop=True), None
    if isinstance(expected, tuple | list):
        for one, other in zip(given, expected, strict=True):
            assert_same(one, other, index)
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(given, expected)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(np.asarray(given), expected)
    elif isinstance(expected, Variable):
        assert (given.name, given.values) == (expected.name, expected.values)
    elif is_dataclass(expected):
        for name in (own.name for own in fields(expected) if own.name[0] != "_"):
            if not isinstance(getattr(expected, name), Table):
                assert_same(getattr(given, name), getattr(expected, name))
    else:
        assert given == expected or (given != given and expected != expected)


def method(name, **arguments):
    def call(model, rows):
        return getattr(model, name)(rows, **arguments) if hasattr(model, name) else None

    return call


def everything(model, rows):
    sets = predict_set(model, rows, bounds=True, robustness=True, reasons=True)
    return sets.texts(), sets.to_frame(), sets.bounds, sets.robustness, sets.reasons


def own_sets(model, rows):
    return model.predict_set(rows).texts() if hasattr(model, "predict_set") else None


def called(model, rows):
    return model(rows, model.ValueProbs) if hasattr(model, "predict_set") else None


def added_columns(model, rows):
    written = predict_set(model, rows).to_table(rows, name="x", bounds=True, reasons=True)
    return [written.get_column(v).tolist() for v in written.domain.metas if v.name[:2] == "x "]


def retuned(model, rows):
    return model.retune(rows).assessment if hasattr(model, "retune") else None


PER_ROW = {
    "__call__": called,
    "predict_set": everything,
    "predict_set, the method": own_sets,
    "probability_bounds": method("probability_bounds"),
    "probability_interval": method("probability_interval", level=0.8),
    "robustness": method("robustness"),
    "totals": lambda model, rows: model.totals(rows) if has_whole_points(model) else None,
    "totals_and_reasons": lambda model, rows: (
        credal.totals_and_reasons(model, rows) if has_whole_points(model) else None
    ),
    "explain_all": method("explain_all", details=True),
    "holds_true_class": lambda model, rows: predict_set(model, rows).holds_true_class(rows),
}
OF_ALL_ROWS = {
    "blanks": method("blanks"),
    "to_table": added_columns,
    "why_undecided": why_undecided,
    "check_batch": check_batch,
    "audit": lambda model, rows: audit(model, rows, by="gender", limit=0.2),
    "retune": retuned,
}
OF_ONE_ROW = {
    "explain": method("explain"),
    "what_if": lambda model, row: what_if(model, row, {"thal": "normal", "max HR": 100}),
    "single_changes": lambda model, row: sorted(single_changes(model, row)["change"]),
}
WRITERS = "make_worklist", "save_worklist", "export"
#: These learn from their table, or describe it by its roles.
NEED_ROLES = {
    "evaluate": lambda data: evaluate(data, [NCCLearner()]),
    "estimate_auc": lambda data: credal.estimate_auc(data, NCCLearner()),
    "suggest_directions": credal.suggest_directions,
    "caution_curve": lambda data: credal.caution_curve(data, [NCCLearner()]),
    **{
        name: getattr(credal, name)
        for name in (
            *("assumption_cost", "gap_map", "gap_summary", "gaps_by_class", "mark_non_mar"),
            *("non_mar_marks", "pick_values", "remove_values"),
        )
    },
    **{kind.__name__: kind() for kind in (AdditiveLearner, credal.DecisionLearner, NCCLearner)},
}


def test_every_public_call_that_takes_rows_is_tried_here():
    taking_rows = {
        name.rpartition(".")[2]
        for name, call in public_calls()
        if not inspect.isclass(call) and {"data", "row"} & set(inspect.signature(call).parameters)
    }
    assert len(taking_rows) > 20
    assert taking_rows <= {*PER_ROW, *OF_ALL_ROWS, *OF_ONE_ROW, *WRITERS, *NEED_ROLES}


@pytest.mark.parametrize("name", [*PER_ROW, *OF_ALL_ROWS])
def test_a_frame_gets_the_tables_results(name, models, table, frame):
    call, before = (PER_ROW | OF_ALL_ROWS)[name], frame.copy()
    expected = [call(model, table) for model in models.values()]
    assert any(result is not None for result in expected)
    given = [call(model, frame) for model in models.values()]
    assert_same(given, expected, frame.index if name in PER_ROW else None)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("name", OF_ONE_ROW)
def test_a_series_is_one_row(name, rule, table, frame):
    call = OF_ONE_ROW[name]
    expected = call(rule, table[[5]])
    assert_same(call(rule, frame.iloc[5]), expected)
    assert_same(call(rule, frame.iloc[[5]]), expected)


def test_results_name_their_rows_and_classes(rule, table, frame):
    assert rule(frame, rule.Probs).columns.tolist() == ["0", "1"]
    assert rule.probability_bounds(frame)[1].columns.tolist() == ["0", "1"]
    assert rule.predict_set(frame.iloc[2]).to_frame().index.tolist() == ["r14"]
    assert {"r21", "r28"} & set(check_batch(rule, frame).problems().index)
    assert len(rule.predict_set(frame.iloc[:0]).to_frame()) == 0


def test_a_worklist_has_the_frames_index(rule, table, frame, tmp_path):
    expected = make_worklist(rule, table)
    worklist = save_worklist(rule, frame, tmp_path / "list.xlsx")
    assert len(expected.undecided) > 5
    for part in ("undecided", "decided"):
        lines = getattr(expected, part)
        assert_same(getattr(worklist, part), lines.set_axis(frame.index[lines.index]))
    assert_same(worklist.to_table().get_column("age"), expected.to_table().get_column("age"))
    sheet = openpyxl.load_workbook(tmp_path / "list.xlsx")["To decide"]
    numbers = [cell.value for cell in sheet["A"] if isinstance(cell.value, int)]
    assert numbers == (expected.undecided.index + 1).tolist()


def test_a_frame_can_be_a_reports_data(rule, table, frame, tmp_path):
    texts = []
    for rows in (table, frame):
        credal.export(rule, tmp_path / "report.html", page="report", data=rows, by="gender")
        texts.append((tmp_path / "report.html").read_text("utf-8"))
    assert "Validation data: subgroups" in texts[0]
    assert re.findall("<td>.*</td>", texts[1]) == re.findall("<td>.*</td>", texts[0])


def test_a_named_index_is_the_worklists_id(rule, frame):
    ids = pd.Index(10**17 + np.arange(len(frame)), name="patient_id")
    lines = make_worklist(rule, frame.set_axis(ids)).undecided
    assert lines["patient_id"].tolist() == [str(number) for number in lines.index]


def test_a_frame_can_be_the_test_data(heart, table, frame):
    one, other = (evaluate(heart[::2], [NCCLearner()], test_data=x) for x in (frame, table))
    assert_same(one.scores(), other.scores())


def test_training_rows_are_recognised_in_a_frame(rule, heart):
    with pytest.warns(CredalWarning, match="training rows"):
        audit(rule, as_a_user_has(heart[::2]))


@pytest.mark.parametrize("call", NEED_ROLES.values(), ids=NEED_ROLES)
def test_a_frame_for_training_is_sent_to_to_table(call, frame):
    with pytest.raises(ValueError, match=r"to_table\(frame, target="):
        call(frame)


def test_the_outcome_column_changes_no_prediction(rule, frame):
    pending = frame.assign(**{"diameter narrowing": "pending"})
    assert_same(rule(pending, rule.Probs), rule(frame, rule.Probs))
    assert rule.predict_set(pending).class_var.values == ("0", "1")


@pytest.mark.parametrize("dtype", [object, "category", "string", "nullable"])
def test_a_columns_dtype_changes_no_answer(dtype, models, table, frame):
    typed = frame.convert_dtypes() if dtype == "nullable" else frame.astype(dtype)
    for model in models["rule"], models["NCC"]:
        assert_same(model(typed, model.Probs), model(table, model.Probs), frame.index)


def test_codes_match_as_numbers_and_as_bools(models, table, frame):
    codes = frame["exerc ind ang"].astype(int)
    for column in codes, codes.astype(float), codes.astype(bool):
        coded = frame.assign(**{"exerc ind ang": column})
        assert_same(models["NCC"](coded, 1), models["NCC"](table, 1), frame.index)


def test_numbers_are_not_guessed_to_stand_for_words(models, table, frame):
    coded = frame.assign(thal=table.get_column("thal"))
    with pytest.warns(CredalWarning, match="count as gaps.*'thal'"):
        given = models["NCC"](coded, 1)
    assert_same(given, models["NCC"](frame.assign(thal=None), 1))
    # `predict` is Orange's call for arrays, whose cells are such indices.
    assert_same(models["NCC"].predict(coded), models["NCC"](table, 1))


def test_raw_numbers_reach_a_model_of_a_discretised_table(heart, table, frame):
    model = NCCLearner()(Discretize()(heart[::2]))
    assert_same(model(frame, 1), model(table, 1), frame.index)


def test_an_infinity_is_no_blank(rule, frame):
    rows = frame.iloc[:2].assign(**{"major vessels colored": [np.inf, 1]})
    assert check_batch(rule, rows).unfamiliar.tolist() == [True, False]


def test_one_moment_in_any_zone_gets_one_answer():
    days = pd.date_range("2024-01-01", periods=80, freq="h", tz="Asia/Tokyo")
    frame = pd.DataFrame({"at": days, "late": np.arange(80) >= 40})
    model = NCCLearner()(to_table(frame, target="late"))
    for moments in days, days.tz_convert("America/Lima"), days.astype(str), days.astype(object):
        answers = model.predict_set(pd.DataFrame({"at": moments})).texts()
        assert answers.tolist() == frame["late"].astype(str).tolist()


def test_a_question_mark_is_a_value_only_where_training_had_it():
    frame = pd.DataFrame({"finish": ["?", "matt"] * 9, "y": [*"ab"] * 9})
    declared = NCCLearner()(to_table(frame.astype("category"), target="y"))
    assert declared.predict_set(frame[:2]).texts().tolist() == ["a", "b"]
    plain = NCCLearner()(to_table(frame.replace("?", "gloss"), target="y"))
    assert plain.predict_set(frame[:2]).texts().tolist() == ["a or b", "b"]
