"""Arcs between features as users give them: by name, in a mapping or a table."""

from collections.abc import Mapping

import numpy as np
from Orange.data import Table

from ..core.common.arrays import Ints
from ..core.network.forest import topological_order
from .encoding import Encoder
from .notices import notify, quoted


def arcs_from_table(table: Table) -> dict[str, str]:
    """Read a table with the columns "parent" and "child", as `Structure.to_table` writes it."""
    if not all(name in table.domain for name in ("parent", "child")):
        raise ValueError("A table of arcs needs two columns, named 'parent' and 'child'.")
    arcs: dict[str, str] = {}
    for row in table:
        child, parent = str(row["child"]), str(row["parent"])
        if arcs.setdefault(child, parent) != parent:
            raise ValueError(
                f"'{child}' has two parents: '{arcs[child]}' and '{parent}'. Keep one in the arcs."
            )
    return arcs


def check_acyclic(arcs: Mapping[str, str]) -> None:
    names = list(dict.fromkeys([*arcs, *arcs.values()]))
    index = {name: place for place, name in enumerate(names)}
    reached = set(topological_order(np.array([index.get(arcs.get(n, ""), -1) for n in names])))
    if stuck := [name for place, name in enumerate(names) if place not in reached]:
        raise ValueError(
            f"The structure has a cycle among {quoted(stuck)}. Leave one of them without a parent."
        )


def parents_from_names(arcs: Mapping[str, str], encoder: Encoder) -> Ints:
    """Return the parent of each of the encoder's features, or -1."""
    known = dict.fromkeys(v.name for v in encoder.domain.attributes + encoder.original.attributes)
    if unknown := [name for name in dict.fromkeys([*arcs, *arcs.values()]) if name not in known]:
        raise ValueError(
            f"The structure names {quoted(unknown)}, but the features are {quoted(known)}. "
            "The class is every feature's parent already."
        )
    index = {feature.name: place for place, feature in enumerate(encoder.features)}
    if idle := [name for name in dict.fromkeys([*arcs, *arcs.values()]) if name not in index]:
        notify(f"Arcs at {quoted(idle)} are left out: preprocessing left no two values there.")
    return np.array([index.get(arcs.get(name, ""), -1) for name in index], dtype=int)
