"""Matches the names of columns, values and classes as people spell them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from unicodedata import normalize

#: What parts words. Between two digits, or as a number's sign, it means something.
_SEPARATORS = re.compile(r"(?<=[^\W_])[ _.-]+(?=[^\W\d_])|(?<=[^\W\d_])(?:[ _]+|[.-])(?=\d)")


def loosely(name: str) -> str:
    """Return a key that is the same for spellings that differ in case, blanks or encoding.

    >>> loosely(" Chest  Pain") == loosely("chest pain")
    True
    """
    # macOS and Windows spell accented letters with different code points.
    return " ".join(normalize("NFKC", name).split()).casefold()


def unseparated(name: str) -> str:
    """Return a key that is also the same however the words are parted.

    >>> [unseparated(name) for name in ("LIVER_BIG", "Liver Big", "liver.big", "-ve", "1-2")]
    ['liverbig', 'liverbig', 'liverbig', '-ve', '1-2']
    """
    return _SEPARATORS.sub("", loosely(name)).replace("_", " ")


def by_key(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str | None]:
    """Return the name that has each key, or None where several have it."""
    found: dict[str, str | None] = {}
    for name in names:
        own = key(name)
        found[own] = None if own in found else name
    return found


def match_names(own: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Match names exactly, or else apart from case, blanks and separators if only one fits.

    >>> match_names(["Yes ", "no", "Well"], ["no", "yes", "well", "WELL"])
    {'no': 'no', 'Yes ': 'yes'}
    """
    exact = set(known)
    matches = {name: name for name in own if name in exact}
    if len(matches) < len(own):
        loose = by_key(known, loosely)
        for name in own:
            if name not in exact and (match := loose.get(loosely(name))) is not None:
                matches[name] = match
    if len(matches) < len(own):
        # A table that has both z1 and z-1 tells them apart.
        joined, spellings = by_key(known, unseparated), by_key(set(map(loosely, own)), unseparated)
        for name in own:
            key = unseparated(name)
            if name not in matches and spellings.get(key) and (match := joined.get(key)):
                matches[name] = match
    return matches


def as_number(text: str) -> Decimal | None:
    """Return the finite number that a value spells. A float would confuse long identifiers."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def match_values(own: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Match as `match_names` does, and then numbers that only one value on each side spells.

    >>> match_values(["4.0", "7.0", "1.1", "1.10"], ["4", "1.1"])
    {'1.1': '1.1', '4.0': '4'}
    """
    matches = match_names(own, known)
    if len(matches) < len(own):
        known_numbers = _by_number(known)
        for number, value in _by_number(own).items():
            if value not in matches and number in known_numbers:
                matches[value] = known_numbers[number]
    return matches


def is_respelled(own: str, known: str) -> bool:
    """Tell whether a match is worth a notice. Edit Domain writes 4 as 4.0, so that is not."""
    return own.removesuffix(".0") != known.removesuffix(".0")


def _by_number(values: Sequence[str]) -> dict[Decimal, str]:
    numbers = [as_number(value) for value in values]
    times = Counter(numbers)
    return {n: v for n, v in zip(numbers, values, strict=True) if n is not None and times[n] == 1}
