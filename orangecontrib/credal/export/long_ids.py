"""Ids with more digits than a spreadsheet's numbers, or Orange's, can hold."""

import re
from collections.abc import Iterable
from math import isfinite

#: From here on a float stands for more than one whole number.
_FIRST_INEXACT = 2**53
#: A spreadsheet keeps 15 digits of a number, and programs disagree on the last.
_FIRST_LONG = 10**14
_DIGITS = re.compile(r"-?[0-9]{16,40}")
_ROUNDED = re.compile(r"-?[1-9][.,]([0-9]+)[eE]\+([1-3][0-9])")
#: Whole ids pass for rounded ones about once in 2 to the power of this.
_TELLING_BITS = 20


def are_long_ids(numbers: Iterable[float]) -> bool:
    """Tell whether a column has whole numbers alone, and some that only text would keep."""
    known = list(filter(isfinite, numbers))
    is_long = any(_FIRST_LONG <= abs(number) < _FIRST_INEXACT for number in known)
    return is_long and all(number.is_integer() for number in known)


def exact_digits(number: float) -> str | None:
    """Return a whole number's digits, or None if the last ones would be made up."""
    return str(int(number)) if abs(number) < _FIRST_INEXACT else None


def have_lost_digits(ids: Iterable[object]) -> bool:
    """Tell whether the ids were rounded to floats, even if they have been made text since."""
    long_ids = set()
    for cell in ids:
        if isinstance(cell, float) and abs(cell) >= _FIRST_INEXACT:
            return True
        if isinstance(cell, str):
            if (parts := _ROUNDED.fullmatch(cell)) and _is_cut(parts[1], parts[2], cell):
                return True
            if _DIGITS.fullmatch(cell) and abs(int(cell)) >= _FIRST_INEXACT:
                long_ids.add(int(cell))
    # The File widget spells out the float, so every id is one of the few that a float can hold.
    spare_bits = sum(number.bit_length() - 53 for number in long_ids)
    return spare_bits >= _TELLING_BITS and all(float(number) == number for number in long_ids)


def _is_cut(decimals: str, exponent: str, text: str) -> bool:
    return len(decimals) < int(exponent) or abs(float(text.replace(",", "."))) >= _FIRST_INEXACT
