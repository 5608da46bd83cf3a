"""Spellings such as Yes and yes, and codes such as 9999, in a table that nobody has cleaned."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.special import expit

from orangecontrib.credal import AdditiveLearner, CredalWarning, WholePoints, export, to_table
from orangecontrib.credal.additive.portraits import portray
from orangecontrib.credal.data.notices import collect

ROWS = 600
RANDOM = np.random.default_rng(0)
SMOKES, LEVEL = RANDOM.random(ROWS) < 0.4, RANDOM.integers(20, 400, ROWS).astype(float)
ILL = RANDOM.random(ROWS) < expit(1.5 * SMOKES + LEVEL / 100 - 3)
SPELLED = np.where(SMOKES, "Yes", "No").astype(object)
SPELLED[::7] = [word.lower() for word in SPELLED[::7]]


def table(smokes=SMOKES, level=LEVEL):
    return to_table(pd.DataFrame({"smokes": smokes, "level": level, "ill": ILL}), target="ill")


def points(model, feature):
    lines = model.points().to_frame().query("feature == @feature")
    return dict(zip(lines["value"], lines["points"], strict=True))


def with_code(code, n_rows=8, level=LEVEL):
    return table(level=np.where(np.arange(ROWS) < n_rows, code, level))


@pytest.mark.parametrize("whole_points", [None, WholePoints()])
def test_spellings_get_the_clean_table_s_probabilities(whole_points):
    learner, raw = AdditiveLearner(whole_points=whole_points, max_pairs=0), table(SPELLED)
    with pytest.warns(CredalWarning, match="same points: 'No' and 'no' in 'smokes', 'Yes' and"):
        model = learner(raw)
    clean = learner(table())
    assert model(raw, model.Probs) == pytest.approx(clean(table(), clean.Probs), abs=0.01)
    shown = points(model, "smokes")
    assert shown["Yes"] == shown["yes"] != shown["No"] == shown["no"]


def test_what_is_merged_with_one_spelling_is_merged_with_all():
    smokes = np.where(np.arange(ROWS) % 11, SPELLED, None)
    with collect():
        shown = points(AdditiveLearner(merge={"smokes": [[None, "no"]]})(table(smokes)), "smokes")
    assert shown["(blank)"] == shown["no"] == shown["No"] != shown["Yes"]


def test_genotypes_stay_apart():
    shown = points(AdditiveLearner()(table(np.where(SMOKES, "AA", "aa"))), "smokes")
    assert shown["AA"] != shown["aa"]


@pytest.mark.parametrize(
    ("data", "codes"),
    [
        (with_code(999), [999]),
        (with_code(99999999, n_rows=1), [99999999]),
        (with_code(-9), [-9]),
        (with_code(999, n_rows=30, level=LEVEL * 2.4), [999]),
        (with_code(999, n_rows=2, level=LEVEL * 2.4), []),
        (with_code(99, n_rows=60, level=LEVEL // 4.1), []),
        (with_code(-9, level=LEVEL // 4 - 13), []),
        (with_code(9999, level=LEVEL // 20 * 100 + 99), []),
    ],
)
def test_nines_that_stand_out_are_codes(data, codes):
    assert portray(AdditiveLearner()(data)).features["level"].found == codes


def test_a_code_under_a_constraint_is_named_until_it_is_declared():
    data, rising = with_code(9999), {"level": "True"}
    with pytest.warns(CredalWarning, match="count as ordinary numbers.*9999 in 'level'"):
        AdditiveLearner(monotone=rising)(data)
    assert "9999" in points(
        AdditiveLearner(monotone=rising, special={"level": [9999]})(data), "level"
    )


def test_the_widget_s_picture_has_the_whole_points_of_each_code_and_the_blank():
    level = LEVEL.copy()
    level[np.flatnonzero(ILL)[:30]], level[np.flatnonzero(~ILL)[:30]] = np.nan, -9
    model = AdditiveLearner(whole_points=WholePoints(), special={"level": [-9]})(table(level=level))
    fitted, listed = portray(model).features["level"], points(model, "level")
    drawn = [fitted.term.points[fitted.slot_of(member)] for member in (-9.0, None)]
    assert drawn == [listed["-9"], listed["(blank)"]]
    assert drawn[0] != drawn[1]


def test_a_band_with_many_rows_of_both_classes_is_not_hatched():
    """Both ranges are wide and hold the average. Only the second is so for want of rows."""
    score = AdditiveLearner(whole_points=WholePoints(), cuts={"level": [380]})(table())
    term = next(term for term in score.points().terms if term.name == "level")
    ends = {"lower": np.full(2, term.usual - 4), "upper": np.full(2, term.usual + 4)}
    unsure = replace(term, hits=np.array([[24.0, 3], [964, 9]]), **ends)
    assert unsure.is_thin.tolist() == [False, True]


def test_a_frame_s_lab_values_train_at_their_limits():
    texts = [">350" if x > 350 else "≤ 30" if x <= 30 else f"{x:g}" for x in LEVEL]
    with pytest.warns(CredalWarning, match="'level' holds numbers with a sign.*its limit"):
        assert table(level=texts).get_column("level").tolist() == LEVEL.clip(30, 350).tolist()


def page_of(data, folder, **how):
    with collect():
        export(AdditiveLearner(whole_points=WholePoints())(data), folder / "page.html", **how)
    return BeautifulSoup((folder / "page.html").read_text(encoding="utf-8"), "html.parser")


@pytest.mark.parametrize(
    ("how", "selector"), [({}, ".value"), ({"page": "calculator"}, "option[value]")]
)
def test_the_card_and_the_calculator_spell_each_value_once(tmp_path, how, selector):
    page = page_of(table(np.where(np.arange(ROWS) % 5, SPELLED, "YES")), tmp_path, **how)
    assert [x.text for x in page.select(selector) if x.text.isalpha()] == ["No", "Yes"]


def test_the_calculator_names_a_code_that_lies_among_the_accepted_numbers(tmp_path):
    model = AdditiveLearner(special={"level": [99]})(with_code(99, n_rows=30))
    export(model, tmp_path / "page.html", page="calculator")
    assert "; 99 is a code<" in (tmp_path / "page.html").read_text(encoding="utf-8")
