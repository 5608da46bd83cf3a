"""Columns that were renamed, retyped or relabelled, in training or in the test table."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.preprocess import Normalize
from Orange.widgets.data.oweditdomain import AsCategorical, AsContinuous, Rename

from orangecontrib.credal import CredalWarning, IncompatibleDataError, evaluate, predict_set
from orangecontrib.credal.data.matching import aligned
from tests.tables import table

from .editing import (
    HEART,
    IRIS,
    answers,
    edited,
    formula,
    relabelled,
    said,
    unlinked,
    with_features,
    without,
)

Y = {"y": ["a", "b"]}


def legs(values, cells):
    """A table of one feature; `values` is None for a numeric one."""
    return table({"legs": values, **Y}, list(zip(cells, "ab" * len(cells), strict=False)))


def as_text(cells):
    domain = Domain([], metas=[StringVariable("legs")])
    metas = np.array(cells, dtype=object)[:, None]
    return Table.from_numpy(domain, np.empty((len(cells), 0)), metas=metas)


CATEGORIES, NUMBERS = legs(["2", "4"], ["2", "4"] * 9), legs(None, [2, 4] * 9)


@pytest.mark.parametrize("name", ["thal", "max HR"])
def test_a_renamed_column_is_read(learner, fit, name):
    model, misnamed = fit(HEART), unlinked(edited(HEART, name, Rename("other")))
    assert f"Missing columns count as gaps: '{name}'" in said(model, misnamed)[1]
    mended = edited(misnamed, "other", Rename(name))
    assert answers(model, mended) == answers(model, HEART)
    scores = [evaluate(HEART, [learner], test_data=test).scores() for test in (mended, HEART)]
    assert scores[0].equals(scores[1])


def test_a_column_renamed_for_training_is_found_under_either_name(fit):
    model = fit(train := edited(IRIS, "petal width", Rename("width")))
    assert answers(model, IRIS) == answers(model, unlinked(train)) == answers(model, train)


def test_numbers_retyped_as_categories(fit):
    model, test = fit(CATEGORIES), legs(None, [2, 4, 7, None])
    expected = answers(model, legs(["2", "4"], ["2", "4", None, None]), has_unfamiliar_rows=True)
    retyped = edited(test, "legs", AsCategorical())
    assert answers(model, retyped[:2]) == answers(model, CATEGORIES[:2])
    result, notices = said(model, retyped)
    assert (result, notices.count("'7.0' in 'legs' (1 row)")) == (expected, 1)
    result, notices = said(model, test)
    assert result == expected
    assert "'7' in 'legs' (1 row)" in notices
    assert "another type" in notices


def test_categories_retyped_as_numbers(fit):
    model, test = fit(NUMBERS), legs(["9", "2", "many"], ["2", "9", "many"])
    expected = answers(model, legs(None, [2, 9, None]), has_unfamiliar_rows=True)
    assert (
        answers(model, edited(test, "legs", AsContinuous()), has_unfamiliar_rows=True) == expected
    )
    result, notices = said(model, test)
    assert result == expected
    assert "'many' in 'legs'" in notices


@pytest.mark.parametrize("train", [CATEGORIES, NUMBERS], ids=["categories", "numbers"])
def test_text_is_read_by_its_values(fit, train):
    model, text = fit(train), as_text(["2", "4.0", ""])
    expected = said(model, legs(None, [2, 4, None]))[0]
    result, notices = said(model, text)
    assert (result, "another type" in notices) == (expected, True)
    change = AsCategorical() if train is CATEGORIES else AsContinuous()
    assert answers(model, edited(text, "legs", change), has_unfamiliar_rows=True) == expected


def test_a_column_retyped_for_training_names_what_training_never_saw(fit):
    model = fit(train := edited(NUMBERS, "legs", AsCategorical()))
    assert answers(model, NUMBERS) == answers(model, CATEGORIES) == answers(model, train)
    assert "'7' in 'legs'" in said(model, legs(None, [2, 7]))[1]
    model = fit(edited(CATEGORIES, "legs", AsContinuous()))
    expected = answers(fit(NUMBERS), legs(None, [9]), has_unfamiliar_rows=True)
    assert answers(model, legs(["9"], ["9"]), has_unfamiliar_rows=True) == expected


def test_codes_that_are_equal_only_as_numbers_stay_apart(fit):
    model = fit(legs(["1.1", "2"], ["1.1", "2"] * 9))
    notices = said(model, legs(["1.1", "1.10"], ["1.1", "1.10"]))[1]
    assert "never had count as gaps: '1.10'" in notices


def test_an_edit_does_not_hide_another_recipe(fit):
    normalised = Normalize()(with_features(IRIS, ["petal width"]))
    renamed = edited(normalised, "petal width", Rename("legs"))
    with pytest.raises(IncompatibleDataError, match="computed differently"):
        predict_set(fit(NUMBERS), renamed)


def test_a_missing_column_may_be_supplied_by_a_formula(fit):
    model, test = fit(NUMBERS), table({"pairs": None}, [(1,), (2,)])
    result, notices = said(model, with_features(test, [formula(test, "legs", "2 * pairs")]))
    assert result == answers(model, NUMBERS[:2])
    assert "Taken as they are" in notices


def test_merged_values_are_read_under_their_old_or_new_names(fit):
    labels = {"reversable defect": "defect", "fixed defect": "defect"}
    model = fit(train := relabelled(HEART, "thal", labels))
    assert answers(model, HEART) == answers(model, unlinked(train)) == answers(model, train)


def test_swapped_labels_are_ambiguous_in_a_file(fit):
    swap = {"2": "4", "4": "2"}
    model = fit(train := relabelled(CATEGORIES, "legs", swap))
    result, notices = said(model, CATEGORIES)
    assert (result, "may have their new names already" in notices) == (answers(model, train), True)
    reordered = legs(["4", "2"], ["2", "4"] * 9)
    assert answers(model, relabelled(reordered, "legs", swap)) == result


def test_swapped_names_are_ambiguous_in_a_file(fit):
    train = IRIS
    for old, new in (("sepal width", "t"), ("petal width", "sepal width"), ("t", "petal width")):
        train = edited(train, old, Rename(new))
    model = fit(train)
    assert said(model, IRIS)[0] == answers(model, train)
    assert "may have their new names already" in said(model, unlinked(train))[1]


def test_an_empty_column_of_another_type_is_a_source_of_gaps(fit):
    model = fit(with_features(HEART, [formula(HEART, "old", "age * (thal == 'normal')")]))
    test = with_features(without(HEART, "thal"), ["age", ContinuousVariable("thal")])
    zeros = HEART[HEART.get_column("thal") == HEART.domain["thal"].values.index("fixed defect")]
    assert answers(model, test[:3]) == answers(model, zeros[:3])


@pytest.mark.parametrize(
    ("trained", "given"),
    [(["dose"], ["Dose", "DOSE"]), (["dose", "DOSE"], ["Dose"])],
    ids=["two in the table", "two in training"],
)
def test_a_name_that_fits_two_columns_is_matched_with_neither(trained, given):
    def domain(names):
        return Domain([ContinuousVariable(name) for name in ["age", *names]])

    data, original = Table.from_numpy(domain(given), np.ones((2, len(given) + 1))), domain(trained)
    with pytest.warns(CredalWarning, match="Missing columns count as gaps: 'dose'"):
        assert np.isnan(aligned(data, original, original.attributes).X[:, 1:]).all()
