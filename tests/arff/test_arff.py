import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)
from scipy import sparse

from orangecontrib.credal import ArffError, CredalWarning
from tests.shared import SHARED, needs_shared
from tests.tables import changed

CLEAN = """% A comment
@relation weather
@attribute 'the sky' {sunny, 'very, very wet', '?', café}
@attribute heat numeric
@attribute note string
@attribute day date "dd.MM.yyyy"
@attribute play {yes, no}
@data
sunny,21.5,'50% \\'sure\\'',02.01.1970,yes
'very, very wet',?,plain,?,no,{2.5}
'?',-1e2,?,01.01.1970,?
café,3,"a\\tb",03.01.1970,no
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("arff") / "file.arff"

    def read(content):
        if isinstance(content, Table):
            content.save(str(path))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(str(path))

    return read


def content(data):
    parts = data.domain.attributes, data.domain.class_vars, data.domain.metas
    columns = [
        [(type(v), v.name, getattr(v, "values", None), v.attributes) for v in p] for p in parts
    ]
    X = data.X.toarray() if sparse.issparse(data.X) else data.X
    metas = [[x if isinstance(x, str) else float(x) + 0 for x in row] for row in data.metas]
    return columns, str([(X + 0).tolist(), (data.Y + 0).tolist(), metas, data.W.ravel().tolist()])


def test_every_kind_of_attribute(read):
    data = read(CLEAN)
    assert [v.name for v in data.domain.variables] == ["the sky", "heat", "day", "play"]
    assert data.domain["the sky"].values == ("sunny", "very, very wet", "?", "café")
    np.testing.assert_array_equal(
        data.X, [[0, 21.5, 86400], [1, np.nan, np.nan], [2, -100, 0], [3, 3, 172800]]
    )
    np.testing.assert_array_equal(data.Y, [0, 1, np.nan, 1])
    assert data.metas.ravel().tolist() == ["50% 'sure'", "plain", "", "a\tb"]
    assert data.W.tolist() == [1, 2.5, 1, 1]


VARIANTS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "upper case": CLEAN.replace("@attribute", "@ATTRIBUTE")
    .replace("@data", "@Data")
    .replace("numeric", "REAL"),
    "a range": CLEAN.replace("numeric", "integer [1, 10]"),
    "tabs and blanks": CLEAN.replace("@attribute ", "  @attribute\t").replace("21.5,", " 21.5\t, "),
    "blanks as separators": CLEAN.replace("café,3,", "café\t3 "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "comments and empty rows": CLEAN.replace("\n", " % it's a note\n\n,,,\n"),
    "no blank before the values": CLEAN.replace("play {", "play{"),
    "a sparse row": CLEAN.replace(
        "sunny,21.5,'50% \\'sure\\'',02.01.1970,yes", "{1 21.5, 2 '50% \\'sure\\'', 3 02.01.1970}"
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ways_of_saving_give_the_same_table(read, name):
    assert content(read(VARIANTS[name])) == content(read(CLEAN))


@pytest.mark.parametrize(
    ("word", "encoding"), [("café", "cp1252"), ("переменная_облачность", "cp1251")]
)
def test_windows_encodings_are_read_with_a_notice(read, word, encoding):
    with pytest.warns(CredalWarning, match="not UTF-8"):
        assert word in read(CLEAN.replace("café", word).encode(encoding)).domain[0].values


def test_the_target_is_a_nominal_class_or_else_the_last_attribute(read):
    header = "@attribute {} @attribute b {{x}}\n@attribute s string\n@data"
    assert read(header.format("CLASS {p}\n")).domain.class_var.name == "CLASS"
    assert read(header.format("class numeric\n")).domain.class_var.name == "b"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sunny,21", "snow,21", "Line 9 .* 'snow' is not a declared value of 'the sky'"),
        ("café,3,", "café,", "Line 12 .* 4 values for 5 attributes"),
        ("21.5", "21,5", "Line 9 .* 6 values for 5 attributes"),
        ("21.5", "", "Line 9 .* empty"),
        ("21.5", "warm", "Line 9 .* 'warm' in 'heat' is not a number"),
        ("02.01.1970", "1970-01-02", "Line 9 .* not a date like dd.MM.yyyy"),
        ("@data\n", "", "Line 8 .* must follow a @data line"),
        (CLEAN[CLEAN.index("@data") :], "", "Line 7 .* no @data"),
        ("heat numeric", "bag relational", "Line 4 .* relational"),
        ("heat numeric", "heat float", "Line 4 .* unknown type"),
        ("heat numeric", "play numeric", "Line 7 .* 'play' is declared twice"),
        ("{yes, no}", "{yes, no", "Line 7 .* must end with }"),
        ("plain", "'plain", "Line 10 .* quote is not closed"),
        ("{2.5}", "{-1}", "Line 10 .* weight"),
        ("café,3", "{9 x}\ncafé,3", "Line 12 .* index 9"),
        ("% A comment", '% Orange: {"format": 2}', "Line 1 .* later release"),
    ],
)
def test_a_broken_file_names_the_line_and_the_cause(read, old, new, message):
    with pytest.raises(ArffError, match=message):
        read(CLEAN.replace(old, new))


TEXT = st.text(st.sampled_from("ab ?%,'\"\\{}\n\t@é色\x00\x1a\x85"), max_size=5)


@st.composite
def tables(draw):
    n_rows, parts = draw(st.integers(0, 4)), ([], [], [])
    for name in draw(st.lists(TEXT.filter(bool), min_size=1, max_size=5, unique=True)):
        kind = draw(
            st.sampled_from([DiscreteVariable, ContinuousVariable, TimeVariable, StringVariable])
        )
        if kind is DiscreteVariable:
            variable = kind(name, draw(st.lists(TEXT, max_size=3, unique=True)))
            cells = st.sampled_from([np.nan, *range(len(variable.values))])
        else:
            variable = kind(name)
            numbers = st.floats(allow_infinity=False) | st.integers(-(10**11), 10**11)
            cells = TEXT if kind is StringVariable else numbers
        column = draw(st.lists(cells, min_size=n_rows, max_size=n_rows))
        parts[2 if kind is StringVariable else draw(st.integers(0, 2))].append((variable, column))
    arrays = [
        np.array([column for _, column in part], dtype=kind).reshape(len(part), n_rows).T
        for part, kind in zip(parts, (float, float, object), strict=True)
    ]
    weights = draw(st.none() | st.lists(st.floats(0, 1e9), min_size=n_rows, max_size=n_rows))
    data = Table.from_numpy(
        Domain(*([v for v, _ in part] for part in parts)), *arrays, W=weights or None
    )
    return changed(data, X=sparse.csr_matrix(data.X)) if draw(st.booleans()) else data


@settings(max_examples=400)
@given(tables())
def test_write_then_read_gives_the_same_table(read, data):
    assert content(read(data)) == content(data)


@settings(max_examples=1500)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 420), st.integers(0, 9), TEXT.map(str.encode) | st.binary(max_size=2)
        ),
        min_size=1,
        max_size=3,
    )
)
def test_damaged_text_gives_a_table_or_the_one_error(read, damage):
    raw = (
        '% Orange: {"format": 1, "columns": {"heat": {"role": "meta"}}}\n' + CLEAN + "{1 2},{3}"
    ).encode()
    for start, length, insert in damage:
        raw = raw[:start] + insert + raw[start + length :]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CredalWarning)
        try:
            outcome = type(read(raw))
        except ArffError as error:
            outcome = str(error)[:5]
    assert outcome in (Table, "Line ")


@needs_shared
def test_every_public_file_reads_whole():
    paths = sorted((SHARED / "data" / "uci").glob("*.arff"))
    assert len(paths) == 50
    for path in paths:
        lines = [line.strip().lower() for line in path.read_text("latin-1").splitlines()]
        lines = [line for line in lines if line and line[0] != "%"]
        n_attributes = sum(line.startswith("@attribute") for line in lines)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The file is not UTF-8")
            data = Table(str(path))
        assert (len(data), len(data.domain)) == (len(lines) - n_attributes - 2, n_attributes), (
            path.name
        )
    assert not np.isnan(Table(str(SHARED / "data" / "uci" / "anneal.arff")).X).any()


def test_the_reader_works_after_another_file_was_opened(tmp_path):
    (path := tmp_path / "LATE.ARFF").write_text(CLEAN, encoding="utf-8")
    script = f"""
from Orange.data import Table
Table("iris")
import orangecontrib.credal
print(len(Table({str(path)!r})))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "4"
