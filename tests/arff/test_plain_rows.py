"""pandas's share of the rows must give exactly what reading word by word gives."""

import random
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.credal import ArffError, CredalWarning
from orangecontrib.credal.arff import reading
from orangecontrib.credal.arff.header import Header
from orangecontrib.credal.arff.plain_rows import read_plain_rows
from tests.measuring import peak_megabytes

from .samples import content

PLAIN = {
    "real": ["1", "-0", "0.1", "2.5E-3", " 7 ", "?", "'3'", "0.30000000000000004", "1e23"],
    "{a,'b c','d,e','?',1,01,NA,True}": ["a", "b c", "'d,e'", "'?'", "?", "01", "NA", "True"],
    "string": ["x", "O'Brien", "'a,\\'b'", '"%"', "?", "1.0", "nan", "''", " é\xa0", "'{}'"],
    "date yyyyMMdd": ["20200105", "'19550607'", "?"],
}
ODD = [
    *("", " ", "True", "false", "nan", "NA", "1_0", "1 2", "1e", "1e 5", "1d3", "1f", "+", "."),
    *("-9223372036854775808", "18446744073709551615", "9" * 30, "1e999", "-inf", "0x10", "? "),
    *("'", "'a", "a'", "'a' 'b'", "%", "a%", "{", "{2}", "{0 1}", "\0", "1\0", "\x01", "'\x01'"),
    *("\ufeffa", "\ufeff1", "\t1", "\f", "1\v", "\x1c1", "\xa0", "\\", "\n", "\n% it's\n", "#"),
]


@st.composite
def files(draw):
    kinds = draw(st.lists(st.sampled_from(list(PLAIN)), min_size=1, max_size=3))
    rows = [
        [draw(st.sampled_from(PLAIN[k])) for k in kinds] for _ in range(draw(st.integers(1, 4)))
    ]
    for _ in range(draw(st.integers(0, 2))):
        row, place = draw(st.sampled_from(rows)), draw(st.integers(0, len(kinds)))
        row[place : place + draw(st.integers(0, 1))] = draw(
            st.lists(st.sampled_from(ODD), max_size=1)
        )
    header = "".join(f"@attribute a{i} {kind}\n" for i, kind in enumerate(kinds))
    return header + "@data\n" + "\n".join(map(",".join, rows))


def outcome(read, text, **replaced):
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CredalWarning)
        for name, value in replaced.items():
            patch.setattr(reading, name, value)
        try:
            result = content(read(text))
        except ArffError as error:
            result = str(error)
    return result, [sorted(str(warning.message).splitlines()) for warning in caught]


def word_by_word(read, text):
    return outcome(read, text, read_plain_rows=lambda *_: None)


@settings(max_examples=400)
@given(files(), st.sampled_from([0, 12, 1000]))
def test_both_ways_give_the_same_table_or_error(read, text, size):
    quick = outcome(read, text, _BLOCK_SIZE=size, _BLOCK_SIZE_PER_COLUMN=0)
    assert quick == word_by_word(read, text)


@pytest.mark.parametrize("kind", PLAIN)
def test_each_odd_cell_gives_the_same_table_or_error(read, kind):
    for cell in ODD:
        for rows in (f"{cell},1", f"{cell},1\n?,2", f"{PLAIN[kind][0]},1\n{cell},2"):
            text = f"@attribute a {kind}\n@attribute b real\n@data\n{rows}"
            assert outcome(read, text) == word_by_word(read, text), rows


def attributes(*kinds):
    header = Header()
    for index, kind in enumerate(kinds):
        header.read_line(f"@attribute a{index} {kind}")
    return header.attributes


def test_pandas_does_take_the_plain_rows():
    rows = [",".join(cells[i % len(cells)] for cells in PLAIN.values()) for i in range(2, 10)]
    block = read_plain_rows("% it's, a note\n" + "\n\n".join(rows), attributes(*PLAIN))
    assert block.cells.shape == (8, 4)


@pytest.mark.parametrize("exponent", ["", "e-30"])
@pytest.mark.parametrize("n_digits", [3, 15, 16, 17, 25])
def test_numbers_are_rounded_exactly(n_digits, exponent):
    rng, texts = random.Random(0), []
    for _ in range(3000):
        digits, point = "".join(rng.choices("0123456789", k=n_digits)), rng.randint(0, n_digits)
        texts.append(f"{digits[:point]}.{digits[point:]}{exponent}")
    block = read_plain_rows("\n".join(texts), attributes("real"))
    assert block.cells[:, 0].tolist() == [float(text) for text in texts]


def test_a_late_error_has_its_line_and_a_late_weight_its_row(read):
    text = "@attribute a real\n@attribute c {x}\n@data\n" + "1234567.125,x\r\n\r\n" * 100_000
    with pytest.raises(ArffError, match=r"Line 200004 .* 'y' is not a declared"):
        read(text + "1,y\n1,z")
    assert np.flatnonzero(read(text + "1,x,{2}\n1,x").W != 1).tolist() == [100_000]


def test_the_peak_is_within_three_tables(read):
    header = "".join(f"@attribute a{i} real\n" for i in range(20))
    raw = (header + "@data\n" + ("-1.234," * 19 + "1\n") * 60_000).encode()
    data = read(raw)
    assert 1e6 * peak_megabytes(lambda: read(raw)) < 3 * (data.X.nbytes + data.Y.nbytes)
