"""Matches the names of columns, values and classes as people spell them."""

from collections import Counter
from collections.abc import Sequence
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
