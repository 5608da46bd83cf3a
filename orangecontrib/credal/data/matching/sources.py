"""What a recipe is computed from, and whether it changes what the cells mean."""

from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.data.util import SharedComputeValue
from Orange.preprocess.impute import ReplaceUnknowns, ReplaceUnknownsModel, ReplaceUnknownsRandom
from Orange.preprocess.transformation import Identity, Lookup, MappingTransform, Transformation

from ..names import as_number
from ..recipes import has_mdl_cuts, lineage

#: The last value of a feature whose rare values were pooled. Any unknown value is read as it.
RARE = "(rare or new)"
#: Where projections, models and other recipes keep the columns that they read, best first.
_DOMAINS = ("pre_domain", "original_domain", "domain")
#: How far into a recipe's fields its columns are looked for.
_DEPTH = 3
_IMPUTERS = (ReplaceUnknowns, ReplaceUnknownsModel, ReplaceUnknownsRandom)
_SUPERVISED = ("LDAModel", "FreeVizModel")
#: Edit Domain's own conversions. Importing them would import Qt.
_RETYPERS = {
    "ToContinuousTransform",
    "ToStringTransform",
    "ReparseTimeTransform",
    "ReinterpretTimeWithUnit",
    "ChainTransform",
}


def is_columnwise(recipe: object) -> bool:
    """Tell whether `recipe.transform(column)` is all that the recipe does."""
    return isinstance(recipe, Transformation) and type(recipe).__call__ is Transformation.__call__


def has_pool(variable: Variable) -> bool:
    return bool(variable.is_discrete) and variable.values[-1:] == (RARE,)


def is_imputed(variable: Variable) -> bool:
    return isinstance(variable.compute_value, _IMPUTERS)


def is_filled_in(variable: Variable) -> bool:
    """Tell whether any step on the way to this variable imputes."""
    return any(map(is_imputed, lineage(variable)))


def sharing_key(recipe: Any) -> tuple[int, ...]:
    """Return a key that is the same for the columns that one run of a recipe gives."""
    if isinstance(recipe, SharedComputeValue):
        return id(recipe.compute_shared), id(recipe.variable)
    return (id(recipe),)


def sources_of(recipe: Any) -> list[Variable]:
    """Return the columns that a recipe reads, its own `variable` first; none if it hides them."""
    if is_columnwise(recipe):
        return [recipe.variable]
    holder = recipe.compute_shared if isinstance(recipe, SharedComputeValue) else recipe
    held = [getattr(recipe, "variable", None), *_held_columns(holder)]
    by_name: dict[str, Variable] = {}
    key = sharing_key(recipe)  # a recipe may hold its own outputs too
    for variable in held:
        if isinstance(variable, Variable) and sharing_key(variable.compute_value) != key:
            by_name.setdefault(variable.name, variable)
    return list(by_name.values())


def _held_columns(holder: object) -> list[Variable]:
    """Return the features of the nearest domain in the object's fields, or else its variables."""
    level, variables = [holder], []
    for _ in range(_DEPTH + 1):
        for item in level:
            for name in _DOMAINS:
                if isinstance(domain := _fields(item).get(name), Domain):
                    return list(domain.attributes)
        level = [part for item in level for part in _parts(item)]
        variables += [item for item in level if isinstance(item, Variable)]
    return variables


def _fields(item: object) -> dict[str, Any]:
    is_closed = isinstance(item, Variable | Table | type | ModuleType)
    return {} if is_closed else getattr(item, "__dict__", {})


def _parts(item: object) -> Iterable[Any]:
    if isinstance(item, Domain):
        return item.attributes
    return item if isinstance(item, list | tuple) else _fields(item).values()


def ancestry(variables: Iterable[Variable]) -> Iterator[Variable]:
    """Yield the variables and all that they were computed from."""
    waiting, seen = list(variables), set()
    while waiting:
        yield (variable := waiting.pop())
        recipe = variable.compute_value
        if recipe is not None and (key := sharing_key(recipe)) not in seen:
            seen.add(key)
            waiting += sources_of(recipe)


def is_parsed(variable: Variable) -> bool:
    """Tell whether Edit Domain made it from a raw text. It is then matched as any number is."""
    recipe = variable.compute_value
    if type(recipe).__name__ != "ToContinuousTransform":
        return False
    text = recipe.variable
    return bool(text.is_string and text.name == variable.name and text.compute_value is None)


def is_retyped(variable: Variable) -> bool:
    """Tell whether the recipe only turns numbers into values that spell them, or back."""
    recipe = variable.compute_value
    if type(recipe) is MappingTransform and variable.is_discrete:
        names = dict(enumerate(variable.values))
        return all(_spells(names.get(code, ""), key) for key, code in recipe.mapping.items())
    if type(recipe) is Lookup and recipe.variable.is_discrete and variable.is_continuous:
        pairs = zip(recipe.variable.values, recipe.lookup_table, strict=False)
        return all(np.isnan(number) or _spells(name, number) for name, number in pairs)
    return is_parsed(variable)


def _spells(name: str, cell: object) -> bool:
    number = as_number(name)
    return name == cell or (number is not None and float(number) == cell)


def is_relabelled(variable: Variable) -> bool:
    """Tell whether the recipe only renames, merges, reorders or drops categories."""
    recipe = variable.compute_value
    return (
        type(recipe) in (Lookup, Identity) and variable.is_discrete and recipe.variable.is_discrete
    )


def new_labels(variable: Variable) -> dict[str, str]:
    """Return what a relabelled variable calls each value that it keeps."""
    recipe = variable.compute_value
    old = recipe.variable.values
    codes = recipe.lookup_table if isinstance(recipe, Lookup) else range(len(variable.values))
    pairs = zip(old, codes, strict=False)
    return {name: variable.values[int(code)] for name, code in pairs if code >= 0}


def edits(variable: Variable) -> list[Variable]:
    """Return the variable and what it was before each edit that keeps the cells' meaning.

    Renaming, retyping, relabelling and imputing are such edits; normalising and cutting are not.
    """
    chain = [variable]
    while _is_edited(chain[-1]):
        chain.append(chain[-1].compute_value.variable)
    return chain


def _is_edited(variable: Variable) -> bool:
    recipe = variable.compute_value
    if not isinstance(recipe, Transformation):
        return False
    if type(recipe) is Identity:  # Continuize uses it too, to turn categories into their indices
        return bool(variable.is_discrete == recipe.variable.is_discrete)
    return (
        is_imputed(variable)
        or is_relabelled(variable)
        or is_retyped(variable)
        or type(recipe).__name__ in _RETYPERS
        or (type(recipe) is Lookup and variable.is_string)
    )


def made_with_classes(domain: Domain) -> list[str]:
    """Return the features whose recipes show that they were fitted to the classes, or read them."""

    def saw_classes(variable: Variable) -> bool:
        recipe = variable.compute_value
        projection = getattr(getattr(recipe, "compute_shared", None), "projection", None)
        is_supervised = type(projection).__name__ in _SUPERVISED
        # By its name, since the target may have been made anew by merging classes.
        is_target = any(variable.name == target.name for target in domain.class_vars)
        return is_supervised or has_mdl_cuts(recipe) or is_target

    derived = [feature for feature in domain.attributes if feature.compute_value is not None]
    # The columns of one projection share their ancestry.
    by_recipe = {sharing_key(feature.compute_value): feature for feature in derived}
    saw = {key: any(map(saw_classes, ancestry([feature]))) for key, feature in by_recipe.items()}
    return [feature.name for feature in derived if saw[sharing_key(feature.compute_value)]]
