"""What a user may ask of an additive model's shape, and how that reaches the core."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from Orange.data import Domain, Variable
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity, Normalizer

from ..base.parameters import NamesParameter, NumberParameter, Parameter
from ..core.additive.bases import Form
from ..core.common.limits import MAX_FEATURES
from ..data.recipes import lineage
from ..data.words import listed, quoted

_MOST_PAIRS, _MOST_SPECIAL = 100, 100


@dataclass(frozen=True, eq=False, kw_only=True)
class CountParameter(NumberParameter):
    """A whole number."""

    def checked(self, value: Any) -> Any:
        if value is None and self.optional:
            return None
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and self.least <= value <= self.most and value % 1 == 0):
            raise ValueError(
                f"{self.name} must be a whole number from {self.least:,} to {self.most:,}"
                f"{', or None' if self.optional else ''}, not {value!r}."
            )
        return int(value)


class _Monotone(Parameter):
    def checked(self, value: Any) -> dict[str, str] | None:
        if value is None:
            return None
        if not isinstance(value, Mapping) or not all(isinstance(c, str) for c in value.values()):
            raise ValueError(
                f"{self.name} must be a mapping from a feature to the name of the class that grows "
                f"likelier with it, like {{'duration': 'bad'}}, not {value!r}."
            )
        return {str(feature): str(name) for feature, name in value.items()} or None

    def text(self, value: dict[str, str]) -> str:
        return listed((f"{name} never falls with {feature}" for feature, name in value.items()), 50)


class _Special(Parameter):
    def checked(self, value: Any) -> dict[str, list[float]] | None:
        if value is None:
            return None
        if isinstance(value, Mapping):
            given = {
                str(feature): list(own) if isinstance(own, Iterable) else [own]
                for feature, own in value.items()
            }
            if all(len(x) <= _MOST_SPECIAL and all(map(_is_finite, x)) for x in given.values()):
                return {name: sorted(set(map(float, x))) for name, x in given.items() if x} or None
        raise ValueError(
            f"{self.name} must be a mapping from a feature to at most {_MOST_SPECIAL} finite "
            f"numbers, like {{'score': [-9, -8]}}, not {value!r}."
        )

    def text(self, value: dict[str, list[float]]) -> str:
        return "; ".join(
            f"{feature}: {listed((f'{x:.12g}' for x in own), 20)}" for feature, own in value.items()
        )


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


MONOTONE = _Monotone(
    "monotone",
    "Monotone",
    "All else equal, this class never gets less probable as the number rises. "
    "It needs a target with two classes.",
    needs_fit=True,
    optional=True,
)
SPECIAL = _Special(
    "special",
    "Special values",
    "Numbers that are codes, such as -9 for 'no record'. Each gets points of its own, "
    "outside the curve.",
    needs_fit=True,
    optional=True,
)
TRUSTED_GAPS = NamesParameter(
    "trusted_gaps",
    "Trusted blanks",
    "A blank in these features will always mean what it meant in training, such as 'never had a "
    "loan'. It gets its own points, and raises no doubt.",
    optional=True,
)
CONSTRAINTS = (
    CountParameter(
        "max_features",
        "Most features",
        "Keep at most this many features, those whose points matter most. "
        "Ten are often as good as all.",
        least=1,
        most=MAX_FEATURES,
        needs_fit=True,
        optional=True,
    ),
    CountParameter(
        "max_pairs",
        "Most pairs",
        "At most this many pairs of features get points for what they say together. "
        "A pair is added only if the data call for it.",
        least=0,
        most=_MOST_PAIRS,
        needs_fit=True,
    ),
    MONOTONE,
    SPECIAL,
    TRUSTED_GAPS,
)


def constrained_forms(
    params: Mapping[str, Any], domain: Domain, original: Domain, classes: Sequence[str]
) -> dict[int, Form]:
    """Return the constraints by column of `domain`, which the preprocessors made from `original`.

    `classes` are those with rows, in the core's order.
    """
    forms: dict[int, Form] = {}
    for name, values in params.get("special", {}).items():
        column, scaled = _number("special", name, domain, original, values)
        forms[column] = Form(special=tuple(scaled))
    for name, rising in params.get("monotone", {}).items():
        column, (low, high) = _number("monotone", name, domain, original, [0, 1])
        _check_rising(name, rising, domain.class_var.values, classes)
        direction = 1 if (rising == classes[-1]) == (low <= high) else -1
        forms[column] = forms.get(column, Form())._replace(direction=direction)
    return forms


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
            f"{argument} is for numeric features, and '{name}' is categorical: each of its values "
            "has its own points already. Remove it, or make it numeric in Edit Domain."
        )
    scaled = _scaled(domain[name], source, values) if name in columns else None
    if scaled is None:
        raise ValueError(
            f"{argument} names '{name}', but the preprocessor removes it or does more than scale "
            "it and fill its gaps. Remove the preprocessor, or the constraint."
        )
    return columns[name], scaled


def _scaled(feature: Variable, source: Variable, values: Sequence[float]) -> list[float] | None:
    recipes: list[Any] = []
    for step in lineage(feature):
        if step.compute_value is source.compute_value:
            numbers = np.array(values, dtype=float)
            for recipe in reversed(recipes):
                numbers = recipe.transform(numbers)
            return list(numbers.tolist())
        if type(step.compute_value) not in (Identity, Normalizer, ReplaceUnknowns):
            break
        recipes.append(step.compute_value)
    return None
