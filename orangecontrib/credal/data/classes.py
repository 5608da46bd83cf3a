"""Matches a model's classes with those of a test table, by name."""

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.common.arrays import Floats, Ints
from .columns import IncompatibleDataError
from .names import match_names
from .notices import listed, notify, quoted
from .targets import class_column


def _own_target(class_var: DiscreteVariable, data: Table) -> DiscreteVariable | None:
    """Return the table's target if it is the one that the model predicts."""
    own = data.domain.class_var
    is_same = own is not None and own.is_discrete and match_names([own.name], [class_var.name])
    return own if is_same else None


def _spelled_as(class_var: DiscreteVariable, own: DiscreteVariable) -> list[str]:
    matches = match_names(own.values, class_var.values)
    if respelled := [f"'{a}' as '{b}'" for a, b in matches.items() if a != b]:
        notify(f"Matched classes despite letter case or blanks: {listed(respelled)}.")
    return [matches.get(value, value) for value in own.values]


def shared_classes(class_var: DiscreteVariable, data: Table) -> DiscreteVariable:
    """Return the table's classes in its order, then any that only the model has."""
    own = _own_target(class_var, data)
    if own is None or own.values == class_var.values:
        return class_var if own is None else own
    values = tuple(dict.fromkeys([*_spelled_as(class_var, own), *class_var.values]))
    return own if values == own.values else DiscreteVariable(class_var.name, values)


def true_classes(class_var: DiscreteVariable, data: Table) -> Ints:
    """Return each row's class as an index into `class_var`, or -1 where it is not known."""
    own = _own_target(class_var, data)
    if own is None:
        return np.full(len(data), -1)
    matches = match_names(own.values, class_var.values)
    place = {value: index for index, value in enumerate(class_var.values)}
    mapping = [place[matches[value]] if value in matches else -1 for value in own.values]
    return np.array([*mapping, -1])[np.fmax(class_column(data), -1).astype(int)]


def spread(values: np.ndarray, names: list[str], class_var: DiscreteVariable) -> np.ndarray:
    """Move columns for the classes `names` to their places in `class_var`; the rest are 0."""
    if tuple(names) == class_var.values:
        return values
    place = {value: index for index, value in enumerate(class_var.values)}
    kept = [index for index, name in enumerate(names) if name in place]
    result = np.zeros((len(values), len(place)), dtype=values.dtype)
    result[:, [place[names[index]] for index in kept]] = values[:, kept]
    return result


def as_table_declares(probabilities: Floats, class_var: DiscreteVariable, data: Table) -> Floats:
    """Return one column per class of the table, which is what Orange's widgets expect."""
    own = _own_target(class_var, data)
    if own is None and data.domain.class_vars and not np.isnan(class_column(data)).all():
        raise IncompatibleDataError(
            f"This model predicts the category '{class_var.name}', but the data's target is "
            f"{quoted(v.name for v in data.domain.class_vars)}. Change it with Select Columns."
        )
    if own is None or not own.values or own.values == class_var.values:
        return probabilities
    names = _spelled_as(class_var, own)
    if not set(names) & set(class_var.values):
        raise IncompatibleDataError(
            f"The data's classes ({quoted(own.values)}) are not the model's "
            f"({quoted(class_var.values)}). Rename them with Edit Domain."
        )
    places = [names.index(value) if value in names else -1 for value in class_var.values]
    result = np.zeros((len(probabilities), len(names) + 1))
    result[:, places] = probabilities
    seen = zip(class_var.values, places, probabilities.sum(axis=0) > 0, strict=True)
    if lacking := [value for value, place, is_possible in seen if place < 0 and is_possible]:
        notify(
            f"The data does not declare the classes {quoted(lacking)}, so Orange's single "
            "predictions cannot name them. Remove the target column, or use the sets."
        )
    result = np.maximum(result[:, :-1], np.finfo(float).tiny * np.isin(names, class_var.values))
    return result / result.sum(axis=1, keepdims=True)
