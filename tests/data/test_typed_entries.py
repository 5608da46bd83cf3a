"""An entry in a field is taken as it was meant, or refused with the cause and the cure."""

import re

import pytest
from Orange.data import ContinuousVariable

from orangecontrib.credal.data.typed import ANY_NUMBER, ANY_PERCENT, NumberEntry, whole_number
from orangecontrib.credal.explain.editing import cell_of

LIMIT = NumberEntry(least=0, most=100, excludes_ends=True, is_percent=True)


@pytest.mark.parametrize(
    ("entry", "text", "number"),
    [
        (ANY_NUMBER, "2,5", 2.5),
        (ANY_NUMBER, "0,125", 0.125),
        (ANY_NUMBER, "1.125", 1.125),
        (ANY_NUMBER, "1,000.5", 1000.5),
        (ANY_NUMBER, "1.000,5", 1000.5),
        (ANY_NUMBER, " −2\xa0500 ", -2500),
        (ANY_NUMBER, "1e-9", 1e-9),
        (ANY_PERCENT, "7,5 %", 7.5),
        (LIMIT, "2.500", 2.5),
        (whole_number(2, 100), "100", 100),
    ],
)
def test_what_is_taken(entry, text, number):
    assert entry.read(text) == entry.read(entry.text(number)) == number


@pytest.mark.parametrize(
    ("entry", "text", "message"),
    [
        (ANY_NUMBER, "2,500", "may mean 2500 or 2.5. Type one of those."),
        (ANY_NUMBER, "10.000", "may mean 10000 or 10. Type one of those."),
        (ANY_NUMBER, "1/2", "is not a number"),
        (ANY_NUMBER, "5%", "is not a number"),
        (ANY_NUMBER, "nan", "is not a number"),
        (ANY_NUMBER, "", "An empty entry was not taken"),
        (ANY_NUMBER, "1e999", "too large or too small"),
        (ANY_NUMBER, "1e-999", "too large or too small"),
        (LIMIT, "100%", "out of range. Type a number above 0% and below 100%."),
        (NumberEntry(least=0), "-1", "Type a number of 0 or more."),
        (whole_number(2, 100), "2.5", "has decimals. Type a whole number from 2 to 100."),
    ],
)
def test_what_is_refused(entry, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        entry.read(text)


def test_a_changed_cell_is_read_as_a_tables_cell_is():
    age = ContinuousVariable("age")
    assert [cell_of(age, x) for x in ("61,5", "1 200", "2.500", 2.125)] == [61.5, 1200, 2.5, 2.125]
    with pytest.raises(ValueError, match=r"'age' needs a number\. .* may mean 2500 or 2\.5"):
        cell_of(age, "2,500")
