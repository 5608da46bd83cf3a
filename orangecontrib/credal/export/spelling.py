"""The other spellings by which a file's formulas know a name or a value.

A formula cannot run the library's matching. So it tidies a cell's text and looks it up in a list,
each entry of which the library has matched.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from unicodedata import normalize

from Orange.data import ContinuousVariable

from ..data.matching.one_sided import measured
from ..data.names import (
    TRUTHS,
    as_number,
    by_key,
    loosely,
    match_values,
    parted_by,
    shared_numbers,
    unseparated,
)
from .description import Description

#: The blanks that TRIM leaves.
ODD_BLANKS = "\t\xa0"
#: SQLite parses about 30 functions within one another.
_MOST_NESTED = 12
#: What the sign of a number such as >20 is made of, with the wide and the small forms.
SIGN_LETTERS = "<>=≤≦⩽≥≧⩾＜＞＝﹤﹥﹦"


def _signs() -> dict[str, int]:
    texts = (first + second for first, second in product(SIGN_LETTERS, ["", *SIGN_LETTERS]))
    ranges = measured([f"{text}0" for text in texts], ContinuousVariable("x")).ranges
    return {
        text[:-1]: (1 if low >= 0 else -1) * (1 if 0 in (low, high) else 2)
        for text, (low, high) in ranges.items()
    }


#: 2 for >, 1 for ≥, -1 for ≤ and -2 for <, in all their spellings.
SIGNS = _signs()


def plain_headings(names: Sequence[str]) -> list[str | None]:
    """Return each name in lower case and with no outer blanks; None if that would fit several."""
    times = Counter(map(unseparated, names))
    return [name.strip().lower() if times[unseparated(name)] == 1 else None for name in names]


class Spellings:
    """What a category's cell may hold, and the slot that it then takes."""

    def __init__(self, feature: Description) -> None:
        values = feature["values"]
        self.gap = len(values) + len(feature["hidden_values"]) + 1
        #: It is no slot, and stands for the values that count as a gap.
        self.dropped = self.gap + 1
        #: The slot of a cell that fits no value. At 0 it cannot be read.
        self.other = len(values) if feature["takes_new_values"] else 0
        self.exact = {value: slot for slot, value in enumerate(values, 1)}
        self.exact |= dict.fromkeys(feature["gap_values"], self.dropped)
        known = list(self.exact)
        #: A cell that is stored as one of these numbers may be any of several values.
        self.ambiguous = sorted(shared_numbers(known))
        sole = by_key(known, loosely)
        #: By the text without its outer blanks: the values that `texts` cannot tell apart.
        self.twins = {x: slot for x, slot in self.exact.items() if sole[loosely(x)] is None}
        #: By the text after `replacements`, in lower case and with single blanks.
        self.texts = self._matched([*map(loosely, known)]) | self._matched([*TRUTHS])
        for separator in (" ", "_", "-", ".", ""):
            self.texts |= self._matched([parted_by(separator, value) for value in known])
        spelled = {as_number(value) for value in (*known, "0", "1")}
        usual = sorted(n for n in spelled if n is not None and abs(n.adjusted()) < 99)
        # With an exponent a text equals no value, and so is matched as a number.
        slots = self._matched([f"{number:f}e0" for number in usual])
        #: By the number, written out in full.
        self.numbers = {text.removesuffix("e0"): slot for text, slot in slots.items()}

    def _matched(self, texts: Sequence[str]) -> dict[str, int]:
        """The tab keeps a text from being an exact match, which the cell was not."""
        matches = match_values([f"\t{text}" for text in dict.fromkeys(texts)], list(self.exact))
        return {
            text[1:]: self.exact[value]
            for text, value in matches.items()
            if text[1:] and value not in self.twins
        }

    def replacements(self, lowers_all: bool) -> list[list[tuple[str, str]]]:
        """Return, in groups, what to replace before LOWER, which in SQLite knows only A to Z."""
        folded = " ".join(self.texts)
        letters = {*"".join(self.exact), *folded, *(c for c in "ßς" if c.casefold() in folded)}
        letters |= {c.upper() for c in letters}
        # macOS writes an accent as a character of its own.
        forms = letters | {normalize("NFD", c) for c in letters}
        pairs = [
            (old, new)
            for old in sorted(forms, key=lambda form: (-len(form), form))
            if not old.isascii() and old not in ODD_BLANKS
            for new in [normalize("NFKC", old).casefold()]
            if new != old and not (lowers_all and len(new) == 1 and old.lower() == new)
        ]
        return [pairs[k : k + _MOST_NESTED] for k in range(0, len(pairs), _MOST_NESTED)]
