"""A short code for all that a model's answers rest on.

The model is walked as pickle would walk it, but by value: pickle's own bytes change with the
process, and with which objects happen to be shared.
"""

import pickle
from collections.abc import Iterable, Mapping
from hashlib import sha256
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Domain, Table, Variable
from sklearn.neighbors import BallTree, KDTree

from ..data.matching.sources import is_parsed

#: What a model keeps about itself and its training, and never answers from.
_RECORDS = {"name", "format", "profile", "training_profile", "original_data", "instances"}
#: A search tree counts its queries, and its model holds the same rows besides.
_IDLE = (KDTree, BallTree, Learner, np.random.RandomState, np.random.Generator)


def fingerprint(model: Model) -> str:
    """Return a code like "3F9A-07C2-B1D4" that tells any `model` from one with other answers.

    It stands on exported files and on worklists. Saving the model, loading it, renaming it or
    giving it texts leaves the code as it is. It is no signature, as anyone can compute one.

    >>> import pickle
    >>> from orangecontrib.credal import NCCLearner
    >>> model = NCCLearner()(Table("iris"))
    >>> fingerprint(pickle.loads(pickle.dumps(model))) == fingerprint(model)
    True
    >>> fingerprint(model.with_caution(2)) == fingerprint(model)
    False
    """
    if not isinstance(model, Model):
        raise ValueError(
            f"Only a fitted model has a fingerprint, and this is a {type(model).__name__}."
        )
    digits = _Digests(set()).of(model).hex().upper()
    return "-".join(digits[start : start + 4] for start in (0, 4, 8))


class _Digests:
    def __init__(self, open_objects: set[int]) -> None:
        #: The ids of the objects that are being walked, as one may refer back to another.
        self._open = open_objects
        #: By id, with the object itself, so that no other takes its id.
        self._done: dict[int, tuple[bytes, object]] = {}

    def of(self, item: Any) -> bytes:
        if isinstance(item, np.generic):
            item = item.item()
        if isinstance(item, float):  # a JSON file may spell 1.0 as 1
            item = int(item) if item.is_integer() else item
        if isinstance(item, str | int | float | None):
            return _digest(ascii(item).encode())
        if id(item) in self._open:
            return b""
        if id(item) not in self._done:
            self._open.add(id(item))
            # Saving gives each model its own copy of the recipes that it shares with its base.
            walker = _Digests(self._open) if isinstance(item, Model) else self
            self._done[id(item)] = walker._of_object(item), item
            self._open.remove(id(item))
        return self._done[id(item)][0]

    def _of_all(self, items: Iterable[Any]) -> bytes:
        return _digest(b"".join([self.of(item) for item in items]))

    def _of_object(self, item: Any) -> bytes:
        match item:
            case bytes() | bytearray():
                return _digest(bytes(item))
            case np.ndarray():
                return self._of_array(item)
            case list() | tuple():
                return self._of_all(item)
            case set() | frozenset():
                return _digest(b"".join(sorted(map(self.of, item))))
            case Mapping():
                # An entry that a later release adds, and leaves empty, changes nothing.
                keys = sorted((key for key in item if not _is_empty(item[key])), key=self.of)
                return self._of_all([key, item[key]] for key in keys)
        return self._of_all(_parts(item))

    def _of_array(self, array: np.ndarray) -> bytes:
        if array.dtype.names:  # the bytes between its fields are anything
            return self._of_all(array[name] for name in array.dtype.names)
        if array.dtype.kind not in "biuf":
            return self._of_all([array.shape, array.tolist()])
        numbers = np.where(np.isnan(array), np.nan, array + 0.0).astype("<f8")  # one NaN, one zero
        return _digest(self.of(array.shape) + numbers.tobytes())


def _digest(content: bytes) -> bytes:
    return sha256(content).digest()


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, tuple | list | dict) and not value)


def _parts(item: Any) -> list[Any]:
    """Classes go by their bare names, as a release may move them."""
    match item:
        case Model() if hasattr(item, "_answers_rest_on"):
            return [type(item), item._answers_rest_on()]
        case Model() if isinstance(state := item.__getstate__(), dict):
            return [type(item), {key: x for key, x in state.items() if key not in _RECORDS}]
        case Variable():
            clock = [getattr(item, name, False) for name in ("have_date", "have_time")]
            values = getattr(item, "values", ())
            # A JSON file drops this recipe, as no answer rests on it.
            recipe = None if is_parsed(item) else item.compute_value
            return [type(item), item.name, values, [*map(bool, clock)], recipe]
        case Domain():
            return [item.attributes, item.class_vars]
        case Table():
            return [item.domain, item.X, item.Y, item.W]
        case FunctionType() if "<" in item.__qualname__:  # a lambda has no name of its own
            code, cells = item.__code__, item.__closure__ or ()
            return [code.co_code, code.co_names, code.co_consts, [x.cell_contents for x in cells]]
        case type() | FunctionType() | BuiltinFunctionType() | np.ufunc():
            return [item.__name__]
    return [] if isinstance(item, _IDLE) else [type(item), *_pickled_parts(item)]


def _pickled_parts(item: Any) -> list[Any]:
    try:
        reduced = item.__reduce_ex__(4)
    except (TypeError, AttributeError, pickle.PicklingError):  # such as a lock or an open file
        return []
    if isinstance(reduced, str):
        return [reduced]
    arguments, state, items, pairs = (reduced + (None,) * 3)[1:5]
    return [arguments, state, list(items or ()), dict(pairs or ())]
