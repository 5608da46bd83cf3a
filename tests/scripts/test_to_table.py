from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.credal import AdditiveLearner, CredalWarning, to_table

NAN = np.nan
DAY = 86_400


def described(cells, name="x"):
    """The column's role and type, and its cells as a user reads them."""
    table = to_table(pd.DataFrame({name: cells}))
    variable, cells = table.domain[name], table.get_column(name).tolist()
    role = "meta" if variable in table.domain.metas else "feature"
    if variable.is_discrete:
        return role, variable.values, [variable.values[int(x)] if x == x else None for x in cells]
    kind = "text" if variable.is_string else "time" if variable.is_time else "number"
    return role, kind, [x if x == x else None for x in cells]


TRUTHS = ("False", "True")
FEATURES = {
    "bool": ([True, True], TRUTHS, ["True", "True"]),
    "nullable bool": (pd.array([False, None]), TRUTHS, ["False", None]),
    "bool with None": ([True, None], TRUTHS, ["True", None]),
    "nullable int": (pd.array([3, None]), "number", [3, None]),
    "nullable float": (pd.array([0.5, None]), "number", [0.5, None]),
    "sparse": (pd.arrays.SparseArray([0, 2]), "number", [0, 2]),
    "objects": (pd.Series([1, 2.5, pd.NA], dtype=object), "number", [1, 2.5, None]),
    "decimals": ([Decimal("1.5"), None], "number", [1.5, None]),
    "infinity": ([np.inf, 1], "number", [np.inf, 1]),
    "ordered": (
        pd.Categorical(["high", None, "low"], ["low", "mid", "high"], ordered=True),
        ("low", "mid", "high"),
        ["high", None, "low"],
    ),
    "numbered categories": (pd.Categorical([10, 2, NAN]), ("2", "10"), ["10", "2", None]),
    "bands": (pd.cut([1, 7], [0, 5, 9]), ("(0, 5]", "(5, 9]"), ["(0, 5]", "(5, 9]"]),
    "string": (pd.array(["b", None, "NA"], "string"), ("NA", "b"), ["b", None, "NA"]),
    "untidy text": (["b ", "", "?", "b", "a"], ("a", "b"), ["b", None, None, "b", "a"]),
    "mixed": ([1, "1", "x", [2]], ("1", "[2]", "x"), ["1", "1", "x", "[2]"]),
    "bytes": ([b"yes", b"no"], ("no", "yes"), ["yes", "no"]),
    "codes with zeros": (["01", "02", "01"], ("01", "02"), ["01", "02", "01"]),
    "numbers as text": (["1.5", "?", "20"], "number", [1.5, None, 20]),
    "naive": (pd.to_datetime(["1970-01-02", None]), "time", [DAY, None]),
    "zoned": (pd.to_datetime(["1970-01-02 05:00+05:00", None]), "time", [DAY, None]),
    "dates": ([date(1970, 1, 3), None, date(9999, 12, 31)], "time", [2 * DAY, None, 2932896 * DAY]),
    "periods": (pd.PeriodIndex(["1970-02"], freq="M"), "time", [31 * DAY]),
    "durations": (pd.to_timedelta(["36h", None]), "number", [1.5, None]),
    "all blank": ([None, None], (), [None, None]),
}


@pytest.mark.parametrize(("cells", "kind", "expected"), FEATURES.values(), ids=FEATURES)
def test_a_feature_is_what_its_user_means(cells, kind, expected):
    assert described(cells) == ("feature", kind, expected)


def test_a_numbered_id_is_saved_with_every_digit(tmp_path):
    ids = 12_345_678 + np.arange(20)
    frame = pd.DataFrame({"loan_id": ids, "x": ids % 2, "y": ids % 2})
    table = to_table(frame, "y")
    answers = AdditiveLearner()(table).predict_set(frame).to_table(frame)
    for rows in table, answers:
        rows.save(path := str(tmp_path / "rows.csv"))
        assert Table(path).get_column("loan_id").tolist() == ids.tolist()


def test_a_time_shows_as_it_was_written():
    table = to_table(pd.DataFrame({"at": pd.to_datetime(["2024-07-01 09:30+05:30"])}))
    assert str(table[0]["at"]) == "2024-07-01 09:30:00+0530"


def test_ids_and_free_text_become_metas():
    names, padded = [f"Person {n}" for n in range(40)], [f"{n // 2:05}" for n in range(40)]
    notes = [f"A long remark of many words on this visit, which is No. {n}" for n in range(25)]
    assert described(names) == ("meta", "text", names)
    assert described(notes + ["none"] * 100)[:2] == ("meta", "text")
    assert described(padded, "patient") == ("meta", "text", padded)
    assert described(range(40), "loan_id") == ("meta", "number", list(range(40)))


def test_kinds_and_measurements_stay_features_whatever_they_are_called():
    assert described(["loan", "card"] * 20, "account")[0] == "feature"
    assert described(np.arange(40) / 7, "index")[0] == "feature"
    assert described(pd.Categorical(range(40)), "store_id")[0] == "feature"
    assert described([f"town {n % 30}" for n in range(90)])[0] == "feature"


@given(st.lists(st.none() | st.integers(2**53, 2**63 - 1), min_size=1, max_size=5).filter(any))
def test_long_ids_keep_their_digits(ids):
    expected = "meta", "text", ["" if number is None else str(number) for number in ids]
    assert described(pd.array(ids, "Int64")) == expected
    assert described(pd.Series(ids, dtype=object)) == expected


@pytest.mark.parametrize(
    ("cells", "example"),
    [
        ([*np.arange(40) * 1.5, "refused"], "refused"),
        ([*range(18, 58)] * 3 + ["#DIV/0!"], "#DIV/0!"),
        ([f"${n},500" for n in range(1, 40)], r"\$1,500"),
        ([f"{n}.5 %" for n in range(12)] * 3, "0.5 %"),
    ],
)
def test_numbers_that_a_few_words_or_a_unit_keep_from_being_read_are_named(cells, example):
    with pytest.warns(CredalWarning, match=f"'x' is not used as a number.*'{example}'"):
        assert described(cells)[1] != "number"
    assert described(pd.Categorical(list(map(str, cells))))[0] == "feature"  # with no warning


def test_commas_may_part_thousands():
    frame = pd.DataFrame({"x": [f"{n},500" for n in range(1, 41)], "z": [0, 1] * 20})
    with pytest.warns(CredalWarning, match="decimal=',' or thousands=','"):
        AdditiveLearner()(to_table(frame.assign(y=np.arange(40) % 3 == 0), "y"))


def test_a_placeholder_among_numbers_is_a_gap_and_is_named():
    with pytest.warns(CredalWarning, match="'x' holds numbers, so 'n/a' in it count as gaps"):
        assert described(["1.5", "n/a"]) == ("feature", "number", [1.5, None])


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        ([10, 2, 10], ("2", "10"), [1, 0, 1]),
        ([1.0, NAN, 0.0], ("0", "1"), [1, NAN, 0]),
        ([True, False, True], TRUTHS, [1, 0, 1]),
        (pd.array([True, None, True]), TRUTHS, [1, NAN, 1]),
        (["well", "ill", None], ("ill", "well"), [1, 0, NAN]),
        (pd.Categorical(["a", "z", "a"], ["z", "a"]), ("z", "a"), [1, 0, 1]),
    ],
)
def test_a_target_is_a_class(cells, classes, codes):
    table = to_table(pd.DataFrame({7: cells, "x": [1, 2, 3]}), target=7)
    assert (table.domain.class_var.name, table.domain.class_var.values) == ("7", classes)
    np.testing.assert_array_equal(table.Y, codes)


@pytest.mark.parametrize(
    ("frame", "target", "message"),
    [
        (pd.DataFrame({"a": [1]}), "b", "no column 'b'.*Choose one of 'a'"),
        (pd.DataFrame({"a": [0.5]}), "a", "measurements such as 0.5.*pandas.cut"),
        (pd.DataFrame({"a": [1]}), pd.Series([1]), "name of one of the frame's columns"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, "two columns named 'a'"),
        (pd.DataFrame({"a": [1j]}), None, "complex"),
        (np.zeros((2, 2)), None, "takes a pandas DataFrame"),
    ],
)
def test_what_cannot_be_a_table_is_refused(frame, target, message):
    with pytest.raises(ValueError, match=message):
        to_table(frame, target=target)


def test_a_named_index_can_be_the_group_and_the_frame_stays_as_it_was():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"who": np.arange(90) // 3, "x": random.normal(size=90)}).set_index("who")
    frame["ill"] = frame["x"] + random.normal(size=90) > 0
    before, table = frame.copy(), to_table(frame, target="ill")
    assert str(table.domain) == "[x | ill] {who}"
    assert AdditiveLearner(group="who")(table).predict_set(frame).index.equals(frame.index)
    assert not np.shares_memory(table.X, frame["x"].to_numpy())
    pd.testing.assert_frame_equal(frame, before)
