"""How every model reads a test table."""

from functools import partial

import numpy as np
import pytest
from Orange.data import Domain, StringVariable, Table
from Orange.preprocess import Discretize, EqualFreq, Normalize

from orangecontrib.credal import (
    CredalWarning,
    IncompatibleDataError,
    predict_set,
)
from tests.tables import changed, table

from .learners import (
    COLUMNS,
    COUNTING,
    EVERY,
    ROWS,
    TEST,
    WRAPPERS,
    answers,
    for_each,
    with_gaps,
)

READERS = EVERY | WRAPPERS


def doubted(model, expected, rows):
    """A rule keeps every class for a row with a value that could not be read."""
    for is_in, *_ in expected[0].values() if hasattr(model, "rule") else ():
        for row in rows:
            is_in[row] = 1
    return expected


@for_each(READERS)
def test_clear_rows_are_decided(model):
    assert predict_set(model, TEST).labels()[:2] == [("a",), ("b",)]
    assert model(TEST).tolist()[:2] == [0, 1]
    assert model(TEST[1]) == 1
    assert predict_set(model, TEST[1], bounds=True).labels() == [("b",)]
    assert model(TEST.X, model.Probs) == pytest.approx(model(TEST, model.Probs))


@for_each(READERS)
def test_order_of_columns_values_and_classes_does_not_matter(model):
    columns = {"extra": None, "g": ["yes", "no"], "f": ["low", "high"], "y": ["b", "a"]}
    shuffled = table(columns, [(1.5, g, f, y) for f, g, y in ROWS])
    assert answers(model, shuffled) == answers(model, TEST)
    assert predict_set(model, shuffled).class_var.values == ("b", "a")
    assert model(shuffled, model.Probs) == pytest.approx(model(TEST, model.Probs)[:, ::-1])


@pytest.mark.parametrize("target", [{}, {"y": []}, {"y": None}, {"y": ["a", "b"]}])
@for_each(READERS)
def test_no_class_or_an_empty_class_column(model, target):
    columns = {"f": COLUMNS["f"], "g": COLUMNS["g"], **target}
    data = table(columns, [(f, g, None)[: len(columns)] for f, g, _ in ROWS])
    assert answers(model, data) == answers(model, TEST)
    assert model(data).tolist() == model(TEST).tolist()


@for_each(READERS)
def test_a_class_that_the_test_table_lacks_is_never_dropped_from_a_set(model):
    data = table(COLUMNS | {"y": ["a"]}, [(f, g, "a") for f, g, _ in ROWS])
    assert answers(model, data) == answers(model, TEST)
    with pytest.warns(CredalWarning, match="does not declare the classes 'b'"):
        assert model(data, model.Probs).shape == (4, 1)


@for_each(READERS)
@pytest.mark.unfamiliar_rows
def test_no_rows_and_a_row_of_gaps(model):
    sets = predict_set(model, TEST[:0], bounds=True, robustness=True)
    assert (sets.mask.shape, sets.labels(), len(sets.to_table(TEST[:0]))) == ((0, 2), [], 0)
    assert model(TEST[:0]).shape == (0,)
    assert "a" in predict_set(model, table(COLUMNS, [(None, None, None)])).labels()[0]


@for_each(COUNTING)
@pytest.mark.unfamiliar_rows
def test_a_row_of_gaps_gets_the_smoothed_class_shares(model):
    gaps = table(COLUMNS, [(None, None, None)])
    assert model(gaps, model.Probs)[0] == pytest.approx(np.array([17.5, 15.5]) / 33)


@for_each(READERS)
@pytest.mark.unfamiliar_rows
def test_low_stays_low_and_an_undeclared_value_is_a_named_gap(model):
    data = table(COLUMNS | {"f": ["low", "mid"]}, [("low", "no", "b"), *[("mid", "no", "a")] * 2])
    expected = table(COLUMNS, [("low", "no", "b"), *[(None, "no", "a")] * 2])
    with pytest.warns(CredalWarning, match=r"'mid' in 'f' \(2 rows\)"):
        assert answers(model, data) == doubted(model, answers(model, expected), [1, 2])
    with pytest.warns(CredalWarning, match="'mid'"):
        assert model(data).tolist() == model(expected).tolist()


@for_each(READERS)
def test_case_and_blanks_match_with_a_notice(model):
    columns = {"F ": COLUMNS["f"], "g": ["no", "Yes "], "y": COLUMNS["y"]}
    data = table(columns, [(f, g.replace("yes", "Yes "), y) for f, g, y in ROWS])
    with pytest.warns(CredalWarning, match="column 'F ' as 'f', 'Yes ' as 'yes' in 'g'"):
        assert answers(model, data) == answers(model, TEST)


@for_each(READERS)
def test_accents_match_however_they_are_encoded(make):
    def spelled(word):
        return table(COLUMNS | {"g": ["no", word]}, [("high", word, "a"), ("high", "no", "b")] * 9)

    with pytest.warns(CredalWarning, match="Matched despite"):
        assert predict_set(make()(spelled("s\u00ed")), spelled("si\u0301")).labels()[0] == ("a",)


@for_each(READERS)
@pytest.mark.unfamiliar_rows
def test_an_ambiguous_spelling_is_not_guessed(make):
    train = table(COLUMNS | {"g": ["YES", "yes"]}, [("high", "YES", "a"), ("low", "yes", "b")] * 9)
    data = table(COLUMNS | {"g": ["Yes"]}, [("low", "Yes", "b")])
    with pytest.warns(CredalWarning, match="never had.*'Yes' in 'g'"):
        predict_set(make()(train), data)


@for_each(READERS)
@pytest.mark.unfamiliar_rows
def test_absent_and_retyped_columns_are_named(model):
    absent = table({"f": COLUMNS["f"]}, [row[:1] for row in ROWS])
    numeric = table({"f": COLUMNS["f"], "g": None}, [(row[0], 1) for row in ROWS])
    domain = Domain(absent.domain.attributes, metas=[StringVariable("g")])
    text = Table.from_numpy(domain, absent.X, metas=np.array([[r[1]] for r in ROWS], dtype=object))
    for data, kind, unread in (
        (absent, "Missing columns", []),
        (numeric, "another type", range(4)),
    ):
        with pytest.warns(CredalWarning, match=rf"{kind}.*'g' \(4 rows\)"):
            assert answers(model, data) == doubted(model, answers(model, with_gaps(1)), unread)
    with pytest.warns(CredalWarning, match="Read by their values.*'g'"):
        assert answers(model, text) == answers(model, TEST)


@for_each(READERS)
def test_numbers_that_a_small_file_types_as_categories_are_named_as_retyped(make):
    columns = {"x": None, "g": ["no", "yes"], "y": ["a", "b"]}
    model = make()(table(columns, [(0, "no", "a"), (2, "yes", "b")] * 9))
    with pytest.warns(CredalWarning, match="another type.*'x'"):
        predict_set(model, table(columns | {"x": ["0", "1"]}, [("0", "no", "a")]))


@for_each(READERS)
def test_nothing_in_common_is_refused(model):
    foreign = table({"f": ["x"], "g": ["z"]}, [("x", "z")])
    for data in (Table("iris"), foreign):
        for call in (model, partial(predict_set, model)):
            with pytest.raises(IncompatibleDataError, match="no column in common"):
                call(data)


@for_each(READERS)
def test_another_target_is_refused_by_the_precise_counterpart(model):
    columns = {"f": COLUMNS["f"], "g": COLUMNS["g"], "z": ["p"]}
    with pytest.raises(IncompatibleDataError, match="predicts the category 'y'"):
        model(table(columns, [("low", "no", "p")], target="z"))


@for_each(EVERY)
def test_codes_outside_the_declared_values_are_refused(model):
    with pytest.raises(ValueError, match="'g' are not among"):
        predict_set(model, changed(TEST, X=TEST.X + np.array([0, 2])))
    with pytest.raises(ValueError, match="Pass a Table"):
        model(np.array([[0.5, 1]]))


@for_each(READERS)
@pytest.mark.unfamiliar_rows
def test_derived_columns_with_another_recipe_are_not_mistaken(make):
    iris = Table("iris")
    model = make()(cut := Discretize(EqualFreq(3))(iris))
    other = Discretize(EqualFreq(3))(iris[40:])
    mixed = iris.transform(Domain(cut.domain.attributes[:3] + other.domain.attributes[3:]))
    with pytest.warns(CredalWarning, match="computed differently.*'petal width'"):
        predict_set(model, mixed)
    assert answers(model, iris) == answers(model, cut)
    with pytest.raises(IncompatibleDataError):
        predict_set(make()(iris), Normalize()(iris))


@for_each(READERS)
def test_a_discretised_table_read_from_a_file_matches_by_name(make, tmp_path):
    cut = Discretize(EqualFreq(3))(Table("iris"))
    cut.save(path := str(tmp_path / "cut.tab"))
    model = make()(cut)
    with pytest.warns(CredalWarning, match="Matched by value names"):
        assert answers(model, Table(path)) == answers(model, cut)
