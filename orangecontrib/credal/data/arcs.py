"""Arcs between features by name, and an analyst's edits to them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Table

from ..core.common.arrays import Ints
from ..core.structure.constraints import ArcConstraints
from .encoding import Encoder
from .notices import notify
from .words import listed, quoted

Pair = tuple[str, str]
_WORDS = {"required": "Keep", "forbidden": "Forbid", "removed": "Remove", "released": "Release"}


def pairs_from_table(table: Table) -> list[Pair]:
    """Read a table with the columns "parent" and "child", as `Structure.to_table` writes it."""
    if not all(name in table.domain for name in ("parent", "child")):
        raise ValueError("A table of arcs needs two columns, named 'parent' and 'child'.")
    return [(str(row["parent"]), str(row["child"])) for row in table]


def parent_of_each(pairs: Iterable[Pair]) -> dict[str, str]:
    """Turn (parent, child) pairs into a mapping from child to parent, if they make a forest."""
    arcs: dict[str, str] = {}
    for parent, child in pairs:
        if arcs.setdefault(child, parent) != parent:
            raise ValueError(
                f"'{child}' has two parents: '{arcs[child]}' and '{parent}'. Keep one in the arcs."
            )
    if cycle := find_cycle(arcs):
        raise ValueError(
            f"The structure has a cycle among {quoted(cycle)}. Leave one of them without a parent."
        )
    return arcs


def find_cycle(arcs: Mapping[str, str]) -> list[str]:
    """Return the features of one cycle, each followed by its parent; or none."""
    reached_from: dict[str, str] = {}
    for start in arcs:
        path, name = [], start
        while name in arcs and name not in reached_from:
            reached_from[name] = start
            path.append(name)
            name = arcs[name]
        if name in path:
            return path[path.index(name) :]
    return []


class NamedConstraints(NamedTuple):
    """A learner's arguments of the same names, checked one by one."""

    required: Mapping[str, str]
    forbidden: Sequence[Pair]
    removed: Sequence[Pair]

    def check(self) -> None:
        for word, pairs in (("forbidden", self.forbidden), ("removed", self.removed)):
            for first, second in pairs:
                if self.required.get(first) == second or self.required.get(second) == first:
                    raise ValueError(
                        f"The arc between '{first}' and '{second}' is both required and {word}. "
                        "Choose one of the two."
                    )

    def coded(self, encoder: Encoder) -> ArcConstraints:
        """Return the constraints on the features that the core sees."""
        index = _places(encoder)

        def coded_pairs(pairs: Sequence[Pair], what: str) -> Ints:
            _check_names(chain(*pairs), encoder, what)
            found = [(index[a], index[b]) for a, b in pairs if a in index and b in index]
            return np.array(found, dtype=int).reshape(-1, 2)

        forbidden = coded_pairs(self.forbidden, "A forbidden arc")
        removed = coded_pairs(self.removed, "A removed arc")
        return ArcConstraints(
            _parents(self.required, encoder, "A required arc"), forbidden, removed
        )

    def imposed_on(self, given: Mapping[str, str], encoder: Encoder) -> Ints:
        """Return the parents of a given structure, whose arcs give way to the constraints."""
        _check_names([*given, *given.values()], encoder, "The structure")
        required = self.coded(encoder).required
        settled = set(map(frozenset, chain(self.forbidden, self.removed, self.required.items())))
        rest = {
            child: parent
            for child, parent in given.items()
            if child not in self.required and frozenset((child, parent)) not in settled
        }
        broken = []
        while cycle := find_cycle({**self.required, **rest}):
            child = next(name for name in cycle if name in rest)
            broken.append(f"'{rest.pop(child)}' → '{child}'")
        if broken:
            notify(f"Left out for closing a cycle with the required arcs: {listed(broken)}.")
        return np.where(required >= 0, required, _parents(rest, encoder, "The structure"))


def constraints_of(params: Mapping[str, Any]) -> NamedConstraints:
    """Return the constraints among a learner's parameters, if they agree with each other."""
    required, forbidden, removed = (params.get(name) for name in NamedConstraints._fields)
    constraints = NamedConstraints(required or {}, forbidden or [], removed or [])
    constraints.check()
    return constraints


def _places(encoder: Encoder) -> dict[str, int]:
    return {feature.name: place for place, feature in enumerate(encoder.features)}


def _check_names(names: Iterable[str], encoder: Encoder, what: str) -> None:
    known = dict.fromkeys(v.name for v in encoder.domain.attributes + encoder.original.attributes)
    if unknown := [name for name in dict.fromkeys(names) if name not in known]:
        raise ValueError(
            f"{what} names {quoted(unknown)}, but the features are {quoted(known)}. "
            "The class is every feature's parent already."
        )


def _parents(arcs: Mapping[str, str], encoder: Encoder, what: str) -> Ints:
    """Return the parent of each of the encoder's features, or -1."""
    names, index = dict.fromkeys([*arcs, *arcs.values()]), _places(encoder)
    _check_names(names, encoder, what)
    if idle := [name for name in names if name not in index]:
        notify(f"Arcs at {quoted(idle)} are left out: preprocessing left no two values there.")
    return np.array([index.get(arcs.get(name, ""), -1) for name in index], dtype=int)


class Edit(NamedTuple):
    """Workflows save these as plain tuples."""

    #: The learner's argument that gets the arc, or "released" to take it out of them all.
    kind: str
    parent: str
    child: str

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.parent, self.child))

    def __str__(self) -> str:
        sign = "→" if self.kind == "required" else "–"
        return f"{_WORDS[self.kind]} {self.parent} {sign} {self.child}"


def saved_edits(saved: Iterable[tuple[str, ...]]) -> list[Edit]:
    """Read a workflow's edits, without any kind that only a later release knows."""
    return [Edit(*edit[:3]) for edit in saved if edit[0] in _WORDS]


def settled(params: Mapping[str, Any], edits: Iterable[Edit]) -> dict[frozenset[str], Edit]:
    """Return the last word on each pair: the edits', or else that of a model's own parameters."""
    own = constraints_of(params)
    every = [
        *(Edit("required", parent, child) for child, parent in own.required.items()),
        *(Edit("forbidden", *pair) for pair in own.forbidden),
        *(Edit("removed", *pair) for pair in own.removed),
        *edits,
    ]
    latest = {edit.pair: edit for edit in every}
    return {pair: edit for pair, edit in latest.items() if edit.kind != "released"}


def edited_arguments(params: Mapping[str, Any], edits: Iterable[Edit]) -> dict[str, Any]:
    """Return `required`, `forbidden` and `removed` after the edits.

    >>> edited_arguments({"required": {"b": "a"}}, [Edit("forbidden", "b", "a")])
    {'required': {}, 'forbidden': [('b', 'a')], 'removed': []}
    """
    pairs: dict[str, Any] = {"required": [], "forbidden": [], "removed": []}
    for kind, parent, child in settled(params, edits).values():
        pairs[kind].append((parent, child))
    return pairs | {"required": parent_of_each(pairs["required"])}


def with_edit(params: Mapping[str, Any], edits: Iterable[Edit], new: Edit) -> list[Edit]:
    """Return the edits with one more, which replaces any other on its pair."""
    # A removed arc holds its place in the tree. Once a new parent takes that, it must let go.
    others = [
        edit._replace(kind="forbidden")
        if (edit.kind, new.kind, edit.child) == ("removed", "required", new.child)
        else edit
        for edit in edits
        if edit.pair != new.pair
    ]
    is_needed = new.kind != "released" or new.pair in settled(params, [])
    return [*others, new] if is_needed else others


def objection(others: Iterable[Edit], new: Edit) -> str | None:
    """Say why an edit cannot join those that stand, if it cannot."""
    if new.kind != "required":
        return None
    kept = {e.child: e.parent for e in others if e.kind == "required" and e.pair != new.pair}
    if new.child in kept:
        return (
            f"'{new.child}' would have two parents: '{kept[new.child]}' and '{new.parent}'. "
            f"First remove or release the kept arc from '{kept[new.child]}'."
        )
    if cycle := find_cycle(kept | {new.child: new.parent}):
        return (
            f"That would make a cycle among {quoted(cycle)}. "
            "First remove or release one of their kept arcs."
        )
    return None
