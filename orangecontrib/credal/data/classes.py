"""Matches a model's classes with those of a test table."""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from Orange.preprocess.transformation import Lookup
from scipy import sparse

from ..core.common.arrays import Floats, Ints
from .cells import Cells
from .frames import OUTCOME
from .matching.conversion import named_values
from .matching.planner import Plan
from .matching.remarks import IncompatibleDataError
from .matching.target import Target
from .names import as_truth
from .notices import notify
from .tables import copied, with_metas
from .targets import class_column
from .words import counted, quoted


def shared_classes(class_var: DiscreteVariable, data: Table) -> DiscreteVariable:
    """Return the table's classes in its order, then any that only the model has.

    The table's classes are named as training would name them: merged there, they are merged here.
    """
    if (table_target := data.domain.class_var) is class_var:
        return class_var
    target = Target(class_var, data.domain)
    if not target.labels:
        return class_var
    target.remarks.tell()
    if new := [name for name in target.labels if name is not None and name not in class_var.values]:
        _note_new_classes(new, *target.read(data))
    values = tuple(dict.fromkeys([*(n for n in target.labels if n is not None), *class_var.values]))
    own = target.own
    if own is not None and own is table_target and tuple(target.labels) == values == own.values:
        return own
    if class_var.compute_value is None:
        return DiscreteVariable(class_var.name, values)
    # The recipe goes along, so that `true_classes` finds it.
    places = np.array([values.index(value) for value in class_var.values], dtype=float)
    return DiscreteVariable(class_var.name, values, compute_value=Lookup(class_var, places))


def _note_new_classes(new: list[str], labels: Sequence[str | None], codes: Ints) -> None:
    uses = np.bincount(codes[codes >= 0], minlength=len(labels))
    used = [(name, n) for name, n in zip(labels, uses, strict=True) if n and name in new]
    if used:
        rows = counted(sum(n for _, n in used), "test row")
        notify(
            f"Training does not declare the class of {rows} ({quoted(str(c) for c, _ in used)}), "
            "so no answer is right there. If these are other names for its classes, make the same "
            "changes to both tables in Edit Domain."
        )


def true_classes(class_var: DiscreteVariable, data: Table) -> Ints:
    """Return each row's class as an index into `class_var`, or -1 where it is not known."""
    if data.domain.class_var is class_var:
        return np.fmax(class_column(data), -1).astype(int)
    labels, codes = Target(class_var, data.domain).read(data)
    place = {value: index for index, value in enumerate(class_var.values)}
    return np.array([*(-1 if name is None else place.get(name, -1) for name in labels), -1])[codes]


def with_outcomes(class_var: DiscreteVariable, data: Table) -> Table:
    """Return the table with the target's namesake as its target, if it has another role.

    A file of outcomes seldom has its roles set. Any other target becomes a meta.
    """
    domain = data.domain
    own = Plan(domain, Domain([], class_var)).namesake(class_var)
    if own is None or own is domain.class_var or (true_classes(class_var, data) >= 0).any():
        return data
    cells = Cells(data)
    names, codes = named_values(own, cells.values(own))
    if (codes < 0).all():
        return data
    if OUTCOME not in own.attributes:
        notify(
            f"'{own.name}' is not the data's target, but has the name of the model's, so it is "
            "taken for the true classes. If it is not, rename it or remove it."
        )
    kept = [j for j, feature in enumerate(domain.attributes) if feature is not own]
    features, target = [domain.attributes[j] for j in kept], DiscreteVariable(own.name, names)
    X = (data.X.tocsr() if sparse.issparse(data.X) else data.X)[:, kept]
    Y = np.where(codes < 0, np.nan, codes)
    bare = copied(data, Domain(features, target), X=X, Y=Y, metas=np.empty((len(data), 0), object))
    others = [v for v in domain.class_vars + domain.metas if v is not own]
    return with_metas(bare, [(variable, cells.raw(variable)) for variable in others])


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
    own = data.domain.class_var
    if own is class_var or not data.domain.class_vars:
        return probabilities
    target = Target(class_var, data.domain)
    if target.own is None or target.own is not own or not own.is_discrete:
        if np.isnan(class_column(data)).all() or _holds_truths(target, class_var, data):
            return probabilities
        raise IncompatibleDataError(
            f"This model predicts the category '{class_var.name}', but the data's target is "
            f"{quoted(v.name for v in data.domain.class_vars)}. Change it with Select Columns."
        )
    if not own.values:
        return probabilities
    if not target.labels:
        raise IncompatibleDataError(target.problem)
    target.remarks.tell()
    if target.merges:
        raise IncompatibleDataError(
            f"Training merged classes of '{own.name}' into {quoted(class_var.values)}, so Orange's "
            "single predictions cannot name the data's own. Use Apply Domain, or use the sets."
        )
    if tuple(target.labels) == class_var.values:
        return probabilities
    # Of several spellings of a class, the model's own gets its probability.
    names = [
        None if name != value and name in own.values and target.labels.count(name) > 1 else name
        for name, value in zip(target.labels, own.values, strict=True)
    ]
    return _in_columns(probabilities, class_var, names)


def _holds_truths(target: Target, class_var: DiscreteVariable, data: Table) -> bool:
    """Orange makes numbers of a frame's bool column, which so declares no order of classes."""
    column = class_column(data)
    return (
        target.own is data.domain.class_var
        and {as_truth(name) for name in class_var.values} == {0, 1}
        and bool(np.isin(column[~np.isnan(column)], (0, 1)).all())
    )


def _in_columns(
    probabilities: Floats, class_var: DiscreteVariable, names: list[str | None]
) -> Floats:
    places = [names.index(value) if value in names else -1 for value in class_var.values]
    result = np.zeros((len(probabilities), len(names) + 1))
    result[:, places] = probabilities
    seen = zip(class_var.values, places, probabilities.sum(axis=0) > 0, strict=True)
    if lacking := [value for value, place, is_possible in seen if place < 0 and is_possible]:
        notify(
            f"The data does not declare the classes {quoted(lacking)}, so Orange's single "
            "predictions cannot name them. Remove the target column, or use the sets."
        )
    is_known = np.array([name in class_var.values for name in names])
    result = np.maximum(result[:, :-1], np.finfo(float).tiny * is_known)
    return result / result.sum(axis=1, keepdims=True)
