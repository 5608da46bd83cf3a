"""Numbers and dates as people type them. What has two readings is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from math import isinf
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
#: Nobody needs the last zero of 2.500 as a decimal, so it may be that of a round thousand.
_POINTED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d\d0")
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


def typed_number(text: str) -> float:
    """Read one entry as `typed_numbers` reads a cell, or say in a `ValueError` what to type.

    >>> typed_number("2,5"), typed_number("1 234.5")
    (2.5, 1234.5)
    >>> typed_number("2,500")
    Traceback (most recent call last):
    ValueError: '2,500' was not taken, as it may mean 2500 or 2.5. Type one of those.
    """
    return _one_number(text, typed_as=text)


def _one_number(text: str, typed_as: str) -> float:
    cells, ambiguous = typed_numbers([text])
    if ambiguous:
        raise _two_readings(text, typed_as)
    if text not in cells:
        raise _not_taken(typed_as, "is not a number", "Type one in digits, like 12 or 0.5.")
    if isinf(number := cells[text]) or (not number and as_number(text)):
        raise _not_taken(typed_as, "is too large or too small to hold", "Type one nearer to 1.")
    return number


def _not_taken(text: str, cause: str, cure: str) -> ValueError:
    entry = f"'{text.strip()}'" if text.strip() else "An empty entry"
    return ValueError(f"{entry} was not taken, as it {cause}. {cure}")


def _two_readings(text: str, typed_as: str) -> ValueError:
    whole, decimals = re.split("[,.]", text.strip())
    small = f"{whole}.{decimals}".rstrip("0").rstrip(".")
    return _not_taken(typed_as, f"may mean {whole}{decimals} or {small}", "Type one of those.")


@dataclass(frozen=True, kw_only=True)
class NumberEntry:
    """What a field for a setting takes.

    >>> NumberEntry(least=0, most=100, excludes_ends=True, is_percent=True).read("5,5 %")
    5.5
    """

    least: float = -1e300
    most: float = 1e300
    excludes_ends: bool = False
    is_whole: bool = False
    #: Whether the entry may end in %. The number stays as it was typed.
    is_percent: bool = False

    def read(self, text: str) -> float:
        """Return the number, or say in a `ValueError` why it is not taken and what to type."""
        digits = text.strip().removesuffix("%" * self.is_percent).strip()
        number = _one_number(digits, typed_as=text)
        if _POINTED_THOUSANDS.fullmatch(digits) and self._holds(1000 * number):
            raise _two_readings(digits, typed_as=text)
        if not self._holds(number):
            raise _not_taken(text, "is out of range", f"Type {self._wanted()}.")
        if self.is_whole and not number.is_integer():
            raise _not_taken(text, "has decimals", f"Type {self._wanted()}.")
        return number

    @staticmethod
    def text(number: float) -> str:
        """Return a number as a field shows it, with every digit that was typed."""
        return f"{number:z.15g}"

    def _holds(self, number: float) -> bool:
        is_excluded = self.excludes_ends and number in (self.least, self.most)
        return self.least <= number <= self.most and not is_excluded

    def _wanted(self) -> str:
        kind = "a whole number" if self.is_whole else "a number"
        least, most = (self.text(end) + "%" * self.is_percent for end in (self.least, self.most))
        if self.excludes_ends:
            return f"{kind} above {least} and below {most}"
        is_open = self.most == ANY_NUMBER.most and self.least != ANY_NUMBER.least
        return f"{kind} of {least} or more" if is_open else f"{kind} from {least} to {most}"


ANY_NUMBER = NumberEntry()
ANY_PERCENT = NumberEntry(is_percent=True)
PERCENTAGE = NumberEntry(least=0, most=100, is_percent=True)


def whole_number(least: int, most: int) -> NumberEntry:
    return NumberEntry(least=least, most=most, is_whole=True)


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
