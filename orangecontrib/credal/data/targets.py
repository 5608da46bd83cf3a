"""A table's classes and row weights, as every learner and evaluation needs them."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from ..core.common.arrays import Bools, Floats
from .names import alike_spellings, loosely
from .notices import notify
from .tables import copied, dense
from .words import counted, listed


def target_problem(domain: Domain) -> str | None:
    """Say why this domain cannot be classified, if it cannot."""
    if len(domain.class_vars) > 1:
        return "The data has several targets. Keep one, with Select Columns."
    if domain.class_var is None:
        return "The data has no target. Choose a categorical one, with Select Columns."
    if not domain.class_var.is_discrete:
        return (
            f"The target '{domain.class_var.name}' is numeric, and must be categorical. "
            "Choose another with Select Columns, or cut it into classes with Discretize."
        )
    return None


def class_names(data: Table | None) -> tuple[str, ...] | None:
    """Return the declared classes, or None if there is no table that can be classified."""
    return None if data is None or target_problem(data.domain) else data.domain.class_var.values


def possible_targets(domain: Domain) -> list[str]:
    return [v.name for v in (*domain.variables, *domain.metas) if v.is_discrete]


def with_target(data: Table, name: str) -> Table:
    """Return the table with this column as its one target. Any former target becomes a meta."""
    domain = data.domain
    features = [v for v in domain.attributes if v.name != name]
    metas = [v for v in domain.class_vars + domain.metas if v.name != name]
    return data.transform(Domain(features, domain[name], metas))


def class_column(data: Table) -> Floats:
    return np.asarray(dense(data.Y), float).ravel()


def row_weights(data: Table) -> Floats | None:
    if not data.has_weights():
        return None
    weights = np.asarray(data.W, dtype=float).ravel()
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise ValueError(
            f"Row weights must be finite and not negative, but row {bad[0] + 1} has "
            f"{weights[bad[0]]}. Correct the weights, or remove such rows."
        )
    return weights


def weights_or_ones(data: Table) -> Floats:
    weights = row_weights(data)
    return np.ones(len(data)) if weights is None else weights


def labelled_rows(data: Table, purpose: str) -> Bools:
    """Return the rows that have a class, and say how many do not."""
    labelled = ~np.isnan(class_column(data))
    if not len(data):
        raise ValueError(f"The data for {purpose} has no rows. Check the filters before it.")
    if not labelled.any():
        raise ValueError(
            f"No row for {purpose} has a class: '{data.domain.class_var.name}' is empty. "
            "Use labelled data, or choose another target."
        )
    if not labelled.all():
        notify(f"Left out of {purpose} for having no class: {counted((~labelled).sum(), 'row')}.")
    return labelled


def training_rows(data: Table) -> Table:
    """Return the rows that count: those with a class and a weight above 0."""
    weights = row_weights(data)
    usable = labelled_rows(data, "training")
    if weights is not None:
        usable &= weights > 0
        if not usable.any():
            raise ValueError("Every row with a class has weight 0. Give some a positive weight.")
    return data if usable.all() else data[usable]


def note_alike_classes(data: Table) -> None:
    """Warn of classes with rows whose names differ only in letter case or blanks."""
    classes, alike = class_column(data), defaultdict(list)
    for index in np.flatnonzero(np.bincount(classes[~np.isnan(classes)].astype(int))):
        name = data.domain.class_var.values[index]
        alike[loosely(name)].append(f"'{name}'")
    if groups := [" and ".join(names) for names in alike.values() if len(names) > 1]:
        notify(
            f"Classes that differ only in letter case or blanks count as different: "
            f"{listed(groups)}. If they are the same, merge them in Edit Domain."
        )


def _spellings(data: Table, keep: Collection[str]) -> list[list[int]]:
    """Return the declared classes that count as one, each time with the commonest first."""
    target, alike = data.domain.class_var, defaultdict(list)
    if target.name in keep or not alike_spellings(target.values):
        return [[index] for index in range(len(target.values))]
    for index, name in enumerate(target.values):
        alike[loosely(name)].append(index)
    classes = class_column(data)
    sizes = np.bincount(classes[~np.isnan(classes)].astype(int), minlength=len(target.values))
    return [sorted(indices, key=lambda c: -sizes[c]) for indices in alike.values()]


def merged_class_names(data: Table | None, keep: Collection[str] = ()) -> tuple[str, ...] | None:
    """Return `class_names` as they are after `with_alike_classes_merged`."""
    if data is None or (declared := class_names(data)) is None:
        return None
    return tuple(declared[alike[0]] for alike in _spellings(data, keep))


def classes_by_size(data: Table | None, keep: Collection[str] = ()) -> list[str]:
    """Return those of `merged_class_names` that have rows, the rarest first."""
    if data is None or (declared := class_names(data)) is None:
        return []
    classes = class_column(data)
    counts = np.bincount(classes[~np.isnan(classes)].astype(int), minlength=len(declared))
    sizes = {declared[alike[0]]: counts[alike].sum() for alike in _spellings(data, keep)}
    return sorted(filter(sizes.get, sizes), key=sizes.__getitem__)


def with_alike_classes_merged(data: Table, keep: Collection[str] = ()) -> Table:
    """Merge the classes that differ only in letter case or blanks, unless `keep` has the target.

    Each keeps its commonest spelling, to which a test table's are matched by name.
    """
    domain, spellings = data.domain, _spellings(data, keep)
    name, declared = domain.class_var.name, domain.class_var.values
    if len(spellings) == len(declared):
        return data
    classes = np.fmax(class_column(data), -1).astype(int)
    places = np.full(len(declared) + 1, np.nan)
    for place, alike in enumerate(spellings):
        places[alike] = place
    pairs = [(c, kept) for kept, *others in spellings for c in others if c in classes]
    if pairs:
        merges = listed(f"'{declared[c]}' as '{declared[kept]}'" for c, kept in pairs)
        notify(
            f"Classes that differ only in letter case or blanks are merged: {merges}. "
            f"To keep them apart, tick '{name}' under Keep (keep={[name]!r})."
        )
    target = DiscreteVariable(name, [declared[alike[0]] for alike in spellings])
    return copied(data, Domain(domain.attributes, target, domain.metas), Y=places[classes])


def with_used_classes_first(data: Table) -> Table:
    """Return the table with its empty classes declared last; the very table if they are."""
    if target_problem(data.domain):
        return data
    classes, domain = class_column(data), data.domain
    is_used = np.isin(np.arange(len(domain.class_var.values)), classes)
    order = np.argsort(~is_used, kind="stable")
    if (order == np.arange(len(order))).all():
        return data
    target = DiscreteVariable(domain.class_var.name, [domain.class_var.values[c] for c in order])
    places = np.append(np.argsort(order), np.nan)[np.fmax(classes, -1).astype(int)]
    return copied(data, Domain(domain.attributes, target, domain.metas), Y=places)
