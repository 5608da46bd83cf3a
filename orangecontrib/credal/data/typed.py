"""Numbers and dates as people type them. What has two readings is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from Orange.data import TimeVariable, Variable

from .names import as_number

#: Whole digits, perhaps in groups of three, and then decimals after another sign.
_NUMBER = re.compile(
    r"(?P<whole>[+-]?(?:[1-9]\d{0,2}(?P<group>[,.'’ \xa0\u202f])\d{3}(?:(?P=group)\d{3})*|\d*))"
    r"(?:(?!(?P=group))(?P<point>[,.])(?P<decimals>\d+))?(?P<exponent>[eE][+-]?\d+)?"
)
#: The sign may mark the thousands or the decimals.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([,.])\d{3}")
#: Orange would take any other number for seconds since 1970.
_ISO_START = re.compile(r"\d{4}-\d\d|\d\d:\d\d|\d{8}$")


class Typed(NamedTuple):
    """Texts that are in neither part could not be read."""

    cells: dict[str, float]
    ambiguous: list[str]


def typed(texts: Iterable[str], like: Variable) -> Typed:
    """Read texts as cells of a column of numbers, dates or times."""
    is_time = like.is_time and (like.have_date or like.have_time)
    return typed_times(texts, like) if is_time else typed_numbers(texts)


def typed_numbers(texts: Iterable[str]) -> Typed:
    """Read a column's texts. 1.960 is ambiguous only where commas mark all other decimals.

    >>> typed_numbers(["1,4", "1.234,5", "2.5", "1,960", "n/a"])
    Typed(cells={'1,4': 1.4, '1.234,5': 1234.5, '2.5': 2.5}, ambiguous=['1,960'])
    """
    cells, points, either = {}, set(), {}
    for text in texts:
        plain = text.strip().replace("−", "-")
        if found := _EITHER.fullmatch(plain):
            either[text] = found[1]
        elif as_number(plain) is not None:
            points.add("." * ("." in plain))
        elif parts := _NUMBER.fullmatch(plain):
            points.add(parts["point"] or {".": ",", ",": "."}.get(parts["group"], ""))
            whole = parts["whole"].replace(parts["group"] or "", "")
            decimals = f".{parts['decimals']}" if parts["point"] else ""
            plain = whole + decimals + (parts["exponent"] or "")
        if (number := as_number(plain)) is not None:
            cells[text] = float(number)
    ambiguous = [text for text, sign in either.items() if sign == "," or points - {""} == {","}]
    for text in ambiguous:
        cells.pop(text, None)
    return Typed(cells, ambiguous)


def typed_times(texts: Iterable[str], like: TimeVariable) -> Typed:
    """Read dates and times as Orange reads a column that holds nothing else.

    >>> typed_times(["1970-01-02", "n/a", "-9", "01/02/1970"], TimeVariable("t", have_date=1)).cells
    {'1970-01-02': 86400.0}
    """
    cells, scratch = {}, TimeVariable("scratch")  # parsing changes the variable
    for text in texts:
        if _ISO_START.match(plain := text.strip()) and (plain[2] != ":") == bool(like.have_date):
            with suppress(ValueError):
                cells[text] = float(scratch.parse(plain))
    return Typed(cells, [])
