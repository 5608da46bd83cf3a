"""Turns what a model saves into JSON's own types, and back.

Unlike a pickle, it can name only the few kinds of object below, so reading it runs no code.
Whatever JSON lacks is written as {"$kind": content}.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta, timezone
from math import isfinite
from typing import Any

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    TimeVariable,
    Variable,
)
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity, Lookup, MappingTransform

from ..additive.model import AdditiveModel
from ..base.disclosure import without_metas
from ..base.model import MatchedModel
from ..data.matching.sources import is_retyped
from ..deciding.model import DecisionModel
from .features import utc_offset

_MODELS: dict[str, type[MatchedModel]] = {"additive": AdditiveModel, "decision": DecisionModel}
_ARRAYS = {"floats": float, "integers": int, "flags": bool}
_ARRAY_KINDS = {"f": "floats", "i": "integers", "u": "integers", "b": "flags"}
#: The recipes that an exported model may have, and what each takes beside its column.
_RECIPES: dict[str, tuple[type, tuple[str, ...]]] = {
    "renamed": (Identity, ()),
    "imputed": (ReplaceUnknowns, ("value",)),
    "cut": (Discretizer, ("points",)),
    "relabelled": (Lookup, ("lookup_table", "unknown")),
    "retyped": (MappingTransform, ("mapping", "unknown")),
}
#: Many programs read every number as a float, which would change a larger integer.
_EXACT = 2**53


def to_plain(model: MatchedModel) -> dict[str, Any]:
    writer = _PlainWriter()
    return {"state": writer.write(model), "columns": writer.columns}


def from_plain(plain: Mapping[str, Any]) -> Any:
    """Damaged content may raise any exception."""
    columns: list[Variable] = []
    for column in plain["columns"]:  # each comes after any that it is made from
        columns.append(_variable(**revived(column, columns)))
    return revived(plain["state"], columns)


def restored(kind: type[MatchedModel], state: dict[str, Any]) -> Any:
    model = object.__new__(kind)
    model.__setstate__(state)
    return model


class _PlainWriter:
    def __init__(self) -> None:
        self.columns: list[Any] = []
        #: By identity, as Orange takes variables with equal names as equal.
        self._places: dict[int, tuple[int, Variable]] = {}

    def write(self, item: Any) -> Any:
        match item:
            case np.generic():
                return self.write(item.item())
            case float() if not isfinite(item):
                return {"$float": str(item)}
            case int() if abs(item) > _EXACT:
                return {"$integer": str(item)}
            case None | str() | int() | float():
                return item
            case list():
                return [*map(self.write, item)]
            case tuple():
                return {"$tuple": self.write(list(item))}
            case Mapping() if all(isinstance(key, str) and key[:1] != "$" for key in item):
                return {key: self.write(value) for key, value in item.items()}
            case Mapping():
                return {"$mapping": self.write([*map(list, item.items())])}
            case np.ndarray():
                cells = [x if isfinite(x) else str(x) for x in item.ravel().tolist()]
                return {f"${_ARRAY_KINDS[item.dtype.kind]}": [list(item.shape), cells]}
            case Variable():
                return {"$column": self._place_of(item)}
            case Domain():
                parts = item.attributes, item.class_vars, item.metas
                return {"$domain": [[*map(self._place_of, part)] for part in parts]}
        tag = {kind: name for name, kind in _MODELS.items()}[type(item)]
        state = without_metas(item.__getstate__(), item.domain.variables, MatchedModel)
        state.pop("wording", None)  # the file has it once, where people look for it
        return {f"${tag}": self.write(state)}

    def _place_of(self, variable: Variable) -> int:
        if id(variable) not in self._places:
            column = self.write(_column(variable))
            self._places[id(variable)] = len(self.columns), variable
            self.columns.append(column)
        return self._places[id(variable)][0]


def revived(plain: Any, columns: Sequence[Variable] = ()) -> Any:
    """Undo `_PlainWriter.write`."""
    if isinstance(plain, list):
        return [revived(item, columns) for item in plain]
    if not isinstance(plain, dict):
        return plain
    if not any(key.startswith("$") for key in plain):
        return {key: revived(value, columns) for key, value in plain.items()}
    ((key, content),) = plain.items()
    match key[1:]:
        case "float":
            return float(content)
        case "integer":
            return int(content)
        case "tuple":
            return tuple(revived(content, columns))
        case "mapping":
            return dict(revived(content, columns))
        case "column":
            return columns[content]
        case "domain":
            return Domain(*([columns[place] for place in part] for part in content))
        case tag if tag in _ARRAYS:
            shape, cells = content
            return np.array(cells, dtype=_ARRAYS[tag]).reshape(shape)
    return restored(_MODELS[key[1:]], revived(content, columns))


def _column(variable: Variable) -> dict[str, Any]:
    """Of its notes only the texts are kept, and among those are the nonMAR marks."""
    notes = {key: x for key, x in variable.attributes.items() if isinstance(x, str)}
    column: dict[str, Any] = {"name": variable.name, "kind": "text", "notes": notes}
    if variable.is_discrete:
        column |= {"kind": "category", "values": list(variable.values)}
    elif variable.is_time:
        parts = [bool(variable.have_date), bool(variable.have_time), utc_offset(variable)]
        column |= {"kind": "time", "time": parts}
    elif variable.is_continuous:
        decimals = None if variable.format_str == "%g" else variable.number_of_decimals
        column |= {"kind": "number", "decimals": decimals}
    return column | {"sparse": bool(variable.sparse), "recipe": _recipe(variable)}


def _recipe(variable: Variable) -> dict[str, Any] | None:
    """A model whose features have any other recipe is refused before. An unused column loses it.

    So does a number that was parsed from a text, as new texts are read without it.
    """
    recipe = variable.compute_value
    if type(recipe) is MappingTransform and not is_retyped(variable):
        return None
    for step, (kind, names) in _RECIPES.items():
        if type(recipe) is kind:
            arguments = {name: getattr(recipe, name) for name in ("variable", *names)}
            thresholds = getattr(recipe, "thresholds", None)
            return {"step": step, "arguments": arguments, "thresholds": thresholds}
    return None


def _variable(
    name: str,
    kind: str,
    notes: dict[str, str],
    sparse: bool,
    recipe: Mapping[str, Any] | None,
    values: Sequence[str] = (),
    decimals: int | None = None,
    time: Sequence[Any] = (),
) -> Variable:
    compute_value = None
    if recipe is not None:
        compute_value = _RECIPES[recipe["step"]][0](**recipe["arguments"])
        if recipe["thresholds"] is not None:
            compute_value.thresholds = recipe["thresholds"]
    common = {"compute_value": compute_value, "sparse": sparse}
    if kind == "category":
        variable = DiscreteVariable(name, values, **common)
    elif kind == "number":
        variable = ContinuousVariable(name, decimals, **common)
    elif kind == "time":
        have_date, have_time, offset = time
        variable = TimeVariable(name, have_date=have_date, have_time=have_time, **common)
        if offset is not None:
            variable.timezone = timezone(timedelta(seconds=offset))
    else:
        variable = StringVariable(name, **common)
    variable.attributes.update(notes)
    return variable
