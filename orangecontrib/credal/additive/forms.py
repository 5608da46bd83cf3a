"""Checks the user's constraints against a table's columns, and puts them as the core takes them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from Orange.data import Domain, Variable
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity, Normalizer

from ..base.parameters import check_features
from ..core.additive.bases import Form
from ..data.matching.sources import RARE
from ..data.recipes import lineage
from ..data.words import counted, listed, quoted
from .constraints import Member, member_text

#: What to do where a constraint for numbers names a category.
_FOR_A_CATEGORY = {
    "cuts": "Merge its values instead",
    "special": "Each of its values has its own points already, so remove it",
}


def constrained_forms(
    params: Mapping[str, Any], domain: Domain, original: Domain, classes: Sequence[str]
) -> dict[int, Form]:
    """Return the constraints by column of `domain`, which the preprocessors made from `original`.

    `classes` are those with rows, in the core's order.
    """
    asked: dict[int, dict[str, Any]] = defaultdict(dict)
    for argument in ("special", "cuts"):
        for name, values in params.get(argument, {}).items():
            column, scaled = _number(argument, name, domain, original, values)
            asked[column][argument] = tuple(np.unique(scaled) if argument == "cuts" else scaled)
    for name in params.get("straight", ()):
        asked[_number("straight", name, domain, original, [])[0]]["is_straight"] = True
    for name, rising in params.get("monotone", {}).items():
        column, (low, high) = _number("monotone", name, domain, original, [0, 1])
        _check_rising(name, rising, domain.class_var.values, classes)
        asked[column]["direction"] = 1 if (rising == classes[-1]) == (low <= high) else -1
    for name, groups in params.get("merge", {}).items():
        column = _merged_column(name, domain, original)
        if (feature := domain.attributes[column]).is_discrete:
            merged = [_codes(feature, group) for group in groups]
        else:
            special = params.get("special", {}).get(name, ())
            ordered = [_numbers(name, group, special) for group in groups]
            merged = [_number("merge", name, domain, original, group)[1] for group in ordered]
        asked[column]["merged"] = tuple(tuple(group) for group in merged if len(group) > 1)
    return {column: Form(**fields) for column, fields in asked.items()}


def kept_columns(params: Mapping[str, Any], domain: Domain) -> list[int]:
    """Return the columns that `keep` holds in a short model."""
    names, most = params.get("keep", ()), params.get("max_features")
    columns = [j for j, v in enumerate(domain.attributes) if names and is_made_from(v, names)]
    if most is not None and len(columns) > most:
        raise ValueError(
            f"keep holds {counted(len(columns), 'feature')} in the model "
            f"({quoted(domain.attributes[j].name for j in columns)}), but max_features is {most}. "
            "Raise it, or keep fewer."
        )
    return columns


def is_made_from(feature: Variable, names: Collection[str]) -> bool:
    """A preprocessor may have renamed a feature, or made several of it."""
    return any(source.name in names for source in lineage(feature))


def _merged_column(name: str, domain: Domain, original: Domain) -> int:
    columns = {feature.name: column for column, feature in enumerate(domain.attributes)}
    check_features("merge", [name], [*original.attributes, *domain.attributes])
    if name not in columns:
        raise ValueError(
            f"merge names '{name}', but the preprocessor removes it or splits it up. "
            "Remove the preprocessor, or the constraint."
        )
    return columns[name]


def _codes(feature: Variable, group: Sequence[Member]) -> list[float]:
    """Return a group of a category's values as cells, with the blank last."""
    codes = {value: float(code) for code, value in enumerate(feature.values)}
    # Some rows have rare values and others have none, so the pool may come and go.
    names = [member_text(x) for x in group if x is not None and (x != RARE or RARE in codes)]
    if unknown := [name for name in names if name not in codes]:
        raise ValueError(
            f"merge names {quoted(unknown)} in '{feature.name}', which has no such value. Correct "
            f"or remove it. The values are {quoted(codes, 20)}, and None is the blank."
        )
    return [codes[name] for name in names] + [np.nan] * (None in group)


def _numbers(name: str, group: Sequence[Member], special: Collection[float]) -> list[float]:
    """Return a group of a number's cells, first the one whose points the others take."""
    if texts := [member for member in group if isinstance(member, str)]:
        raise ValueError(
            f"merge names {quoted(texts)} in '{name}', which is numeric. Give numbers, and None "
            "for the blank."
        )
    numbers = [float(member) for member in group if member is not None]
    if len(ordinary := [number for number in numbers if number not in special]) > 1:
        raise ValueError(
            f"merge joins {listed(map(member_text, ordinary))} in '{name}', but a group may have "
            "only one number that is not special. Declare codes as special values, or use cuts "
            "to give a range the same points."
        )
    return [*ordinary, *(x for x in numbers if x in special), *[np.nan] * (None in group)]


def _check_rising(name: str, rising: str, declared: Sequence[str], classes: Sequence[str]) -> None:
    if rising not in declared:
        raise ValueError(
            f"monotone names the class '{rising}' for '{name}', but the classes are "
            f"{quoted(declared)}. Choose one of them."
        )
    if len(classes) > 2:
        raise ValueError(
            f"monotone needs two classes, and the data has {len(classes)}. "
            "Merge classes in Edit Domain, or leave the curves free."
        )
    if len(classes) == 2 and rising not in classes:
        raise ValueError(
            f"monotone names the class '{rising}' for '{name}', but no training row has it. "
            f"Choose one of {quoted(classes)}."
        )


def _number(
    argument: str, name: str, domain: Domain, original: Domain, values: Sequence[float]
) -> tuple[int, list[float]]:
    """Return a numeric feature's column, and what the preprocessors make of the user's values."""
    columns = {feature.name: column for column, feature in enumerate(domain.attributes)}
    source = next((v for v in original.attributes if v.name == name), None)
    if source is None and name not in columns:
        numbers = quoted((v.name for v in domain.attributes if v.is_continuous), 20) or "none"
        raise ValueError(
            f"{argument} names '{name}', which is not a feature of the data. Correct or remove it. "
            f"The numeric features are {numbers}."
        )
    source = domain[name] if source is None else source
    if not source.is_continuous:
        raise ValueError(
            f"{argument} is for numeric features, and '{name}' is categorical. "
            f"{_FOR_A_CATEGORY.get(argument, 'Remove it')}, or make it numeric in Edit Domain."
        )
    scaled = scaled_numbers(domain[name], source, values) if name in columns else None
    if scaled is None:
        raise ValueError(
            f"{argument} names '{name}', but the preprocessor removes it or does more than scale "
            "it and fill its gaps. Remove the preprocessor, or the constraint."
        )
    return columns[name], scaled


def scaled_numbers(
    feature: Variable, source: Variable, values: Sequence[float]
) -> list[float] | None:
    """Return `source`'s values as `feature` has them; None if it is more than a rescaled copy."""
    recipes: list[Any] = []
    for step in lineage(feature):
        if step.compute_value is source.compute_value:
            numbers = np.array(values, dtype=float)
            for recipe in reversed(recipes):
                numbers = recipe.transform(numbers)
            return list(np.where(np.isnan(values), np.nan, numbers).tolist())  # a blank stays one
        if type(step.compute_value) not in (Identity, Normalizer, ReplaceUnknowns):
            break
        recipes.append(step.compute_value)
    return None
