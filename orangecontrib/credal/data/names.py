"""Matches the names of columns, values and classes as people spell them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from unicodedata import normalize

#: What parts words. Between two digits, or as a number's sign, it means something.
_SEPARATORS = re.compile(r"(?<=[^\W_])[ _.-]+(?=[^\W\d_])|(?<=[^\W\d_])(?:[ _]+|[.-])(?=\d)")
TRUTHS = {"false": 0, "true": 1}


#: What people and programs write where a value is missing, as `loosely` spells it.
PLACEHOLDERS = (
    *("-", "--", ".", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "nd", "tbd"),
    *("missing", "unknown", "pending", "not known", "not recorded", "not available"),
)


def loosely(name: str) -> str:
    """Return a key that is the same for spellings that differ in case, blanks or encoding.

    >>> loosely(" Chest  Pain") == loosely("chest pain")
    True
    """
    # macOS and Windows spell accented letters with different code points.
    return " ".join(normalize("NFKC", name).split()).casefold()


def alike_spellings(names: Sequence[str]) -> list[list[int]]:
    """Return the places of the names that are one but for letter case or blanks, in groups.

    None are if only the spelling tells any of them apart, as in the genotypes AA, Aa and aa.

    >>> alike_spellings(["No", "Yes", "yes "]), alike_spellings(["AA", "Aa", "aa"])
    ([[1, 2]], [])
    """
    alike: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        alike.setdefault(loosely(name), []).append(place)
    groups = [places for places in alike.values() if len(places) > 1]
    twins = [[names[place] for place in places] for places in groups]
    return [] if len(alike) == 1 or _is_case_meant(twins) else groups


def _is_case_meant(twins: list[list[str]]) -> bool:
    """Nobody slips into the phonetic hId for hid, and A, a, B, b, C and c are an alphabet."""
    pairs = (pair for names in twins for name in names for pair in pairwise(name))
    has_inner_capital = any(first.islower() and second.isupper() for first, second in pairs)
    return has_inner_capital or sum(all(len(name) == 1 for name in names) for names in twins) > 2


def unseparated(name: str) -> str:
    """Return a key that is also the same however the words are parted.

    >>> [unseparated(name) for name in ("LIVER_BIG", "Liver Big", "liver.big", "-ve", "1-2")]
    ['liverbig', 'liverbig', 'liverbig', '-ve', '1-2']
    """
    return parted_by("", name).replace("_", " ")


def parted_by(separator: str, name: str) -> str:
    """Return the name in lower case, with `separator` between its words."""
    return _SEPARATORS.sub(separator, loosely(name))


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
            # Frames and files lose their outer blanks, so "well " is "well" even beside "WELL".
            match = name.strip() if name.strip() in exact else loose.get(loosely(name))
            if name not in exact and match is not None:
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


def as_truth(text: str) -> int | None:
    """Return 1 for True, TRUE, 1 and 1.00, and 0 for their opposites."""
    number = as_number(text)
    return int(number) if number is not None and number in (0, 1) else TRUTHS.get(loosely(text))


def match_values(own: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Match as `match_names` does, and then numbers that only one value on each side spells.

    >>> match_values(["4.0", "7.0", "1.1", "1.10"], ["4", "1.1"])
    {'1.1': '1.1', '4.0': '4'}

    True and false are 1 and 0, unless the known values have other numbers too.

    >>> match_values(["1", "1.00", "0"], ["False", "True"]), match_values(["TRUE"], ["1", "2"])
    ({'1': 'True', '1.00': 'True', '0': 'False'}, {})
    """
    matches = match_names(own, known)
    if len(matches) < len(own):
        known_numbers = _by_number(known)
        for number, value in _by_number(own).items():
            if value not in matches and number in known_numbers:
                matches[value] = known_numbers[number]
    if len(matches) < len(own) and (truths := _by_truth(known)):
        for value in own:
            if value not in matches and (truth := as_truth(value)) in truths:
                matches[value] = truths[truth]
    return matches


def shared_numbers(values: Sequence[str]) -> set[float]:
    """Return the numbers that several values spell. A cell that holds one may be any of those.

    >>> shared_numbers(["250.1", "250.10", "250.2", "V10"])
    {250.1}
    """
    times = Counter(float(n) for n in map(as_number, values) if n is not None)
    return {number for number, n in times.items() if n > 1}


def is_respelled(own: str, known: str) -> bool:
    """Tell whether a match is worth a notice. Each program has its way to write 4.0 or TRUE."""
    return own.removesuffix(".0") != known.removesuffix(".0") and as_truth(own) is None


def _by_truth(values: Sequence[str]) -> dict[int | None, str]:
    if any(as_number(value) not in (None, 0, 1) for value in values):
        return {}
    truths = [as_truth(value) for value in values]
    times = Counter(truths)
    return {t: v for t, v in zip(truths, values, strict=True) if t is not None and times[t] == 1}


def _by_number(values: Sequence[str]) -> dict[Decimal, str]:
    numbers = [as_number(value) for value in values]
    times = Counter(numbers)
    return {n: v for n, v in zip(numbers, values, strict=True) if n is not None and times[n] == 1}
