"""Matches the names of columns, values and classes as people spell them."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from unicodedata import normalize


def loosely(name: str) -> str:
    """Return a key that is the same for spellings that differ in case, blanks or encoding.

    >>> loosely(" Chest  Pain") == loosely("chest pain")
    True
    """
    # macOS and Windows spell accented letters with different code points.
    return " ".join(normalize("NFKC", name).split()).casefold()


def match_names(own: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Match names exactly, or else apart from case and blanks if only one known name fits.

    >>> match_names(["Yes ", "no", "Well"], ["no", "yes", "well", "WELL"])
    {'no': 'no', 'Yes ': 'yes'}
    """
    exact = set(known)
    matches = {name: name for name in own if name in exact}
    if len(matches) < len(own):
        keys = [loosely(name) for name in known]
        by_key, times = dict(zip(keys, known, strict=True)), Counter(keys)
        for name in own:
            if name not in exact and times[key := loosely(name)] == 1:
                matches[name] = by_key[key]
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
