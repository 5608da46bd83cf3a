import warnings

import numpy as np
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
from tests.tables import changed

from .samples import CLEAN, content

TEXT = st.text(st.sampled_from("ab ?%,'\"\\{}\n\t@é色\x00\x1a\x85\b\f\xa07"), max_size=5)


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
