"""Leaves the values of metas out of what is saved. The group and the columns set aside are metas.

They hide in every domain and table that a model holds: its own, a base's, and those of recipes.
"""

import pickle
from collections.abc import Iterable
from io import BytesIO
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np
from Orange.data import Domain, StringVariable, Table, Variable
from Orange.preprocess.transformation import Indicator

from ..data.matching.sources import ancestry
from ..data.recipes import lineage
from ..data.tables import copied


def without_metas(state: Any, columns: Iterable[Variable], left_whole: type) -> Any:
    """Return a copy of `state` whose metas have only their names; or itself, if that is so already.

    A meta stays if one of the model's `columns` is computed from it. Objects that are `left_whole`
    do this for themselves.
    """
    stream = BytesIO()
    scrubber = _Scrubber(stream, {id(variable) for variable in ancestry(columns)}, left_whole)
    scrubber.dump(state)
    if not scrubber.has_scrubbed:
        return state
    stream.seek(0)
    return _Restorer(stream, scrubber.shared).load()


def _name_without_value(meta: Variable, place: int) -> str:
    """A one-hot column is named after its value, as in patient=Smith."""
    recipes = (step.compute_value for step in lineage(meta))
    coded = next((recipe.variable for recipe in recipes if isinstance(recipe, Indicator)), None)
    return str(meta.name) if coded is None else f"{coded.name} #{place + 1}"


class _Scrubber(pickle.Pickler):
    """Pickling reaches all that saving would, also in the models and recipes of other packages."""

    def __init__(self, stream: BytesIO, needed: set[int], left_whole: type) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._needed, self._whole = needed, (left_whole, type, FunctionType, BuiltinFunctionType)
        #: What holds no meta, and so is passed on as it is.
        self.shared: list[Any] = []
        self.has_scrubbed = False

    def persistent_id(self, item: Any) -> int | None:
        if (
            isinstance(item, self._whole)
            or (isinstance(item, Variable) and item.compute_value is None)
            or (type(item) is np.ndarray and item.dtype != object)
        ):
            self.shared.append(item)
            return len(self.shared) - 1
        return None

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, Domain) and any(map(self._holds_values, item.metas)):
            metas = [
                StringVariable(_name_without_value(v, place)) if self._holds_values(v) else v
                for place, v in enumerate(item.metas)
            ]
            scrubbed = type(item)(item.attributes, item.class_vars, metas)
        elif isinstance(item, Table) and item.domain.metas:
            gaps = ["" if self._holds_values(v) else v.Unknown for v in item.domain.metas]
            cells = np.tile(np.array(gaps, dtype=object), (len(item), 1))
            scrubbed = copied(item, item.domain, metas=cells)
        else:
            return NotImplemented
        self.has_scrubbed = True
        return scrubbed.__reduce_ex__(pickle.HIGHEST_PROTOCOL)

    def _holds_values(self, meta: Variable) -> bool:
        has_any = meta.is_discrete or meta.compute_value is not None
        return has_any and id(meta) not in self._needed


class _Restorer(pickle.Unpickler):
    def __init__(self, stream: BytesIO, shared: list[Any]) -> None:
        super().__init__(stream)
        self._shared = shared

    def persistent_load(self, place: int) -> Any:
        return self._shared[place]
