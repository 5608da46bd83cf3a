import bz2
import gzip
import lzma
import warnings
from contextlib import nullcontext

import numpy as np
import pytest
from Orange.data import (
    DiscreteVariable,
    Domain,
    Table,
)
from scipy import sparse

from orangecontrib.credal import ArffError, CredalWarning
from orangecontrib.credal.arff import ArffFormat
from tests.shared import SHARED, UCI, needs_shared, reference, uci

from .samples import CLEAN, content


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
    "UTF-32": CLEAN.encode("utf-32"),
    "upper case": CLEAN.replace("@attribute", "@ATTRIBUTE")
    .replace("@data", "@Data")
    .replace("numeric", "REAL"),
    "a range": CLEAN.replace("numeric", "integer [1, 10]"),
    "tabs and blanks": CLEAN.replace("@attribute ", "  @attribute\t").replace("21.5,", " 21.5\t, "),
    "blanks as separators": CLEAN.replace("café,3,", "café\t3 "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "comments and empty rows": CLEAN.replace("\n", " % it's a note\n\n,,,\n"),
    "no blank before the values": CLEAN.replace("play {", "play{"),
    "repeated commas": CLEAN.replace("21.5,", "21.5,, ,").replace("yes, no", ",yes,,no,"),
    "leading commas": CLEAN.replace("\n", "\n,"),
    "commas in a declaration": CLEAN.replace("@attribute heat ", "@attribute,heat,"),
    "commas before a weight": CLEAN.replace(",{2.5}", ",,{ 2.5 },"),
    "quoted values with blanks between": CLEAN.replace("wet', '?'", "wet' '?'"),
    "a row on the @data line": CLEAN.replace("@data\n", "@data "),
    "weights of 1": CLEAN.replace("numeric", "numeric {1}").replace("no}", "no} {1.0}"),
    "Java's numbers": CLEAN.replace("21.5", "21.5f").replace("café,3", "café,0x1.8p1"),
    "an end-of-file mark": CLEAN + "\x1a",
    "a sparse row with any separators": CLEAN.replace(
        "sunny,21.5,'50% \\'sure\\'',02.01.1970,yes", "{,1,21.5 2 '50% \\'sure\\'',,3 02.01.1970}"
    ),
    "a sparse row": CLEAN.replace(
        "sunny,21.5,'50% \\'sure\\'',02.01.1970,yes", "{1 21.5, 2 '50% \\'sure\\'', 3 02.01.1970}"
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ways_of_saving_give_the_same_table(read, name):
    assert content(read(VARIANTS[name])) == content(read(CLEAN))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r"'a\101\351'", "aAé"),
        (r"'\0\18\400\1011'", "\x00\x018 0A1"),
        (r"'\b\f\n\r\t\v\a'", "\b\f\n\r\t\v\a"),
        (r"'\u001e\\101'", "\x1e\\101"),
        (r"'C:\data'", r"C:\data"),
        ("light  rain", "light  rain"),
        ("O'Brien", "O'Brien"),
        ("\xa0a\u2003b\x85", "\xa0a\u2003b\x85"),
    ],
)
def test_a_value_is_read_as_it_was_meant(read, written, value):
    header = f"@attribute s string\n@attribute c {{other,{written}}}\n@data\n"
    for row in (f"{written},{written}", f"{{0 {written}, 1 {written}}}"):
        data = read(header + row)
        assert (data.metas[0, 0], data.domain.class_var.values[int(data.Y[0])]) == (value, value)


def test_only_ascii_blanks_separate(read):
    data = read("@attribute age\xa0(y) real\n@attribute c {a\u3000b c}\n@data\n1 a\u3000b")
    assert data.domain[0].name == "age\xa0(y)"
    assert data.domain.class_var.values == ("a\u3000b", "c")


def test_control_characters_are_written_as_weka_reads_them(tmp_path):
    domain = Domain([DiscreteVariable("c", ["\b\f\x001\x1e"])])
    Table.from_numpy(domain, np.zeros((1, 1))).save(str(path := tmp_path / "out.arff"))
    assert path.read_text().endswith("@data\n" + r"'\b\f\0001\036'" + "\n")


@pytest.mark.parametrize(
    ("old", "new", "notice"),
    [
        ("numeric", "numeric {0.5}", "attribute weights; not used for 'heat'"),
        ("numeric", "real [1,2] { 2 }", "attribute weights; not used for 'heat'"),
        ("string", "string{2}", "attribute weights; not used for 'note'"),
        ('yyyy"', 'yyyy" {2}', "attribute weights; not used for 'day'"),
        ("no}", "no},{0}", "attribute weights; not used for 'play'"),
        ("numeric", "numeric in Celsius", "'numeric in Celsius' of 'heat' was read as numeric"),
        ("no}", "no} target", "'target' after the values of 'play'"),
    ],
)
def test_what_follows_a_type_is_left_out_with_a_notice(read, old, new, notice):
    with pytest.warns(CredalWarning, match=notice):
        data = read(CLEAN.replace(old, new))
    assert content(data) == content(read(CLEAN))


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_compressed_files_are_read_and_written(read, tmp_path, library):
    path = tmp_path / ("weather.arff" + {gzip: ".gz", bz2: ".bz2", lzma: ".xz"}[library])
    packed = library.compress(CLEAN.encode())
    path.write_bytes(packed)
    data = Table(str(path))
    assert (data.name, content(data)) == ("weather", content(read(CLEAN)))
    ArffFormat.write(str(path), data)
    assert content(read(library.decompress(path.read_bytes()))) == content(data)
    for damaged in (packed[:-20], packed[:30] + bytes(9) + packed[39:], CLEAN.encode()):
        path.write_bytes(damaged)
        with pytest.raises(ArffError, match="damaged or not compressed"):
            Table(str(path))


def test_a_large_and_mostly_empty_table_stays_sparse(read):
    header = "".join(f"@attribute a{i} real\n" for i in range(3000))
    data = read(header + "@data\n" + "1," * 2999 + "1\n" + "{7 2, 2999 3}\n" * 9000)
    assert sparse.issparse(data.X)
    assert (data.X.nnz, data.X[9000, 7], data.Y.sum()) == (2999 + 9000, 2, 27001)


@needs_shared
def test_the_reference_files_read_as_in_weka():
    expected = reference("arff/expected.json")
    paths = sorted((SHARED / "reference" / "arff").glob("*.arff"))
    assert {path.name for path in paths} == set(expected)
    for path in paths:
        with pytest.warns(CredalWarning) if "weight" in path.name else nullcontext():
            data = Table(str(path))
        columns = {
            v.name: [v.values[int(x)] if v.is_discrete else x for x in data.get_column(v)]
            for v in (*data.domain.variables, *data.domain.metas)
        }
        assert columns == expected[path.name], path.name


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
        ("heat numeric", "heat numeric {much}", "Line 4 .* weight 'much' of 'heat'"),
        ("heat numeric", "heat real {1,2}", "Line 4 .* unknown type"),
        ("dd.MM.yyyy", "dd.MM.yyyyTHH", "Line 6 .* 'T' has no meaning"),
        ("{2.5}", "{-1}", "Line 10 .* weight"),
        ("café,3", "{9 x}\ncafé,3", "Line 12 .* index 9"),
        ("% A comment", '% Orange: {"format": 2}', "Line 1 .* later release"),
    ],
)
def test_a_broken_file_names_the_line_and_the_cause(read, old, new, message):
    with pytest.raises(ArffError, match=message):
        read(CLEAN.replace(old, new))


@needs_shared
def test_every_public_file_reads_whole():
    paths = sorted(UCI.glob("*.arff"))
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
    assert not np.isnan(uci("anneal").X).any()
