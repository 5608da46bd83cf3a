"""Lab values such as >20 and ≤0,3, of which only one side is known."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from Orange.data import Variable

from ..names import TRUTHS, loosely
from ..typed import typed

_BELOW, _ABOVE = ("<", "<=", "=<", "≤", "≦", "⩽"), (">", ">=", "=>", "≥", "≧", "⩾")
_SIGN = re.compile("|".join(sorted(_BELOW + _ABOVE, key=len, reverse=True)))


class Measured(NamedTuple):
    """Texts that are in no part could not be read."""

    numbers: dict[str, float]
    #: The low and the high end, both inclusive.
    ranges: dict[str, tuple[float, float]]
    ambiguous: list[str]


def measured(texts: Iterable[str], like: Variable) -> Measured:
    """Read a column's texts together, since its limits and its numbers share a decimal sign.

    >>> from Orange.data import ContinuousVariable
    >>> measured(["1,4", "≤0,3", ">1.960", "n/a"], ContinuousVariable("bili"))
    Measured(numbers={'1,4': 1.4}, ranges={'≤0,3': (-inf, 0.3)}, ambiguous=['>1.960'])
    """
    parts = {text: ("", text) if like.is_time else sign_and_limit(text) for text in texts}
    cells, ambiguous = typed(dict.fromkeys(limit for _, limit in parts.values()), like)
    result, unclear = Measured({}, {}, []), set(ambiguous)
    for text, (sign, limit) in parts.items():
        if limit in unclear:
            result.ambiguous.append(text)
        elif limit in cells and sign:
            result.ranges[text] = _range(sign, cells[limit])
        elif limit in cells:
            result.numbers[text] = cells[limit]
    return result


def sign_and_limit(text: str) -> tuple[str, str]:
    if (truth := TRUTHS.get(loosely(text))) is not None:  # a column of 0 and 1 may be numeric
        return "", str(truth)
    plain = text.lstrip()
    # Only the sign is normalised: 10³ must not become 103.
    sign = _SIGN.match(normalize("NFKC", plain[:2]))
    return (sign[0], plain[sign.end() :]) if sign else ("", text)


def _range(sign: str, limit: float) -> tuple[float, float]:
    open_end = -np.inf if sign in _BELOW else np.inf
    if sign in ("<", ">"):
        # A smaller step would equal the limit where numbers are compared as four-byte floats.
        kind = np.float32 if abs(limit) < float(np.finfo(np.float32).max) else np.float64
        limit = float(np.nextafter(kind(limit), kind(open_end)))
    return (open_end, limit) if sign in _BELOW else (limit, open_end)
