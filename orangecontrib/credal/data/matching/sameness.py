"""Compares recipes by what they hold.

Orange's `==` will not do. It tells a projection or an imputer from its own saved copy, and takes
recipes for equal although their sources code the categories differently.
"""

from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.transformation import Indicator, Indicator1

_PLAIN = (str, bytes, int, float, type(None), np.number, np.bool_)
_Key = tuple[int, int]
#: A pair under comparison, and the pairs that it is a part of.
_Trail = tuple[_Key, "_Trail | None"]


class Sameness:
    """Remembers its verdicts, so that a part that many recipes share is compared once."""

    def __init__(self) -> None:
        self._verdicts: dict[_Key, bool] = {}
        self._alive: list[object] = []  # an id is unique only while its object lives

    def __call__(self, first: Variable, second: Variable) -> bool:
        """Tell whether two columns have the same type and recipe, whatever they are called."""
        if type(first) is not type(second):
            return False
        one, other = first.compute_value, second.compute_value
        return one is other or (type(one) is type(other) and self._equal(one, other))

    def _equal(self, first: object, second: object) -> bool:
        # No recursion: a recipe may hold a deep tree, and a projection holds its own columns.
        waiting: list[tuple[Any, Any, _Trail | None]] = [(first, second, None)]
        assumed: dict[_Key, bool] = {}
        while waiting:
            one, other, trail = waiting.pop()
            if one is other:
                continue
            if isinstance(one, _PLAIN):
                if isinstance(other, _PLAIN) and (one == other or (one != one and other != other)):
                    continue
                return self._differ(trail)
            key = id(one), id(other)
            if key in assumed or self._verdicts.get(key):
                continue
            self._alive += one, other
            assumed[key], trail = True, (key, trail)
            pairs = None if key in self._verdicts else _paired_parts(one, other)
            if pairs is None:
                return self._differ(trail)
            waiting += [(a, b, trail) for a, b in pairs]
        self._verdicts |= assumed
        return True

    def _differ(self, trail: _Trail | None) -> bool:
        while trail is not None:
            key, trail = trail
            self._verdicts[key] = False
        return False


def _paired_parts(one: Any, other: Any) -> Iterable[tuple[Any, Any]] | None:
    """Return the parts that must be equal for the objects to be, or None if they are not."""
    if type(one) is not type(other):
        return None
    if isinstance(one, np.ndarray) and one.dtype != object:
        return () if np.array_equal(one, other, equal_nan=one.dtype.kind == "f") else None
    if isinstance(one, set | frozenset | np.dtype):
        return () if one == other else None
    if type(one) is dict:
        return [(one[key], other[key]) for key in one] if one.keys() == other.keys() else None
    first, second = _parts(one), _parts(other)
    if first is None or second is None or len(first) != len(second):
        return None
    return zip(first, second, strict=True)


def _parts(item: Any) -> list[Any] | tuple[Any, ...] | None:
    if isinstance(item, Variable):
        return item.name, item.values if item.is_discrete else None, item.compute_value
    if type(item) is Discretizer:
        return item.variable, *item.points
    if type(item) in (Indicator, Indicator1) and item.variable.is_discrete:
        source = item.variable  # the order of its other values does not matter
        return source.name, source.values[int(item.value)], source.compute_value
    if isinstance(item, list | tuple):
        return item
    if isinstance(item, np.ndarray):
        return item.shape, *item.ravel()
    if isinstance(item, Domain):
        return item.attributes, item.class_vars
    if isinstance(item, Table):
        return item.domain, item.X, item.Y
    return None if isinstance(item, type | FunctionType | BuiltinFunctionType) else _saved(item)


def _saved(item: object) -> list[Any] | None:
    """Return what pickle would save of the object, which leaves out its caches."""
    try:
        parts = item.__reduce_ex__(4)
    except TypeError:
        return None
    return [list(part) if isinstance(part, Iterator) else part for part in parts]
