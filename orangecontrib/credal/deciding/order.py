"""Classes that have an order, such as stages. A set then skips none of them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import TypeAlias

import numpy as np

from ..core.common.arrays import Bools
from ..data.names import as_number
from ..data.notices import notify
from ..data.words import quoted

#: The classes from the lowest to the highest, True for the target's own order, or None.
Order: TypeAlias = list[str] | bool | None
#: The alphabet does put "stage 2", "stage II" and "grade B" in their places.
_NUMERAL = re.compile(r"\d|\b([IVX]+|[A-Z])\b")


def checked_order(order: object) -> Order:
    if order is None or isinstance(order, bool):
        return order or None
    if not isinstance(order, Iterable) or isinstance(order, str | Set | Mapping):
        raise ValueError(
            "order must list the classes from the lowest to the highest, like "
            f"['mild', 'moderate', 'severe'], or be True for the target's own order, not {order!r}."
        )
    names = [str(name) for name in order]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"order names {quoted(repeated)} more than once. Name each class once.")
    return names


def ordered_classes(
    order: Order, declared: Sequence[str], with_rows: Collection[str] = ()
) -> tuple[str, ...]:
    """Return the classes in their order, or none. Only a class with no rows may be left out."""
    if not isinstance(order, list):
        return tuple(declared) if order else ()
    if unknown := [name for name in order if name not in declared]:
        raise ValueError(
            f"order names {quoted(unknown)}, but the classes are {quoted(declared, 20)}. "
            "Correct those names, or remove them."
        )
    if lacking := [name for name in with_rows if name not in order]:
        raise ValueError(
            f"order lacks {quoted(lacking)}. Give each class its place, or remove the rows of a "
            "class that has none."
        )
    return tuple(order)


def note_doubtful_order(declared: Sequence[str]) -> None:
    """A file declares its stages by the alphabet or as they first occur, not by their order."""
    numbers = [number for number in map(as_number, declared) if number is not None]
    if len(numbers) == len(declared) and sorted(numbers) not in (numbers, numbers[::-1]):
        notify(
            f"The classes are numbers, but the target has them in the order {quoted(declared)}, "
            "and the ranges follow it. Sort them in Edit Domain, or list them in order=."
        )
    are_words = len(declared) > 2 and all(len(x) > 2 and not _NUMERAL.search(x) for x in declared)
    if are_words and sorted(declared, key=str.casefold) == list(declared):
        notify(
            f"The classes are taken in the order of the alphabet: {quoted(declared)}. If that is "
            "not from the lowest to the highest, sort them in Edit Domain, or list them in order=."
        )


def as_ranges(sets: Bools, classes: Sequence[str], order: Sequence[str]) -> Bools:
    """Add to each set the classes between its lowest and its highest.

    >>> as_ranges(np.array([[True, False, True, False]]), "2341", "1234").astype(int).tolist()
    [[1, 1, 1, 0]]
    """
    if not (columns := [classes.index(name) for name in order if name in classes]):
        return sets
    has_lower = np.logical_or.accumulate(sets[:, columns], axis=1)
    has_higher = np.logical_or.accumulate(sets[:, columns[::-1]], axis=1)[:, ::-1]
    ranges = sets.copy()
    ranges[:, columns] = has_lower & has_higher
    return ranges
