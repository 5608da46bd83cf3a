"""An analyst's edits to a tree, by feature name, and the learner's arguments that they make."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .arcs import constraints_of, find_cycle, parent_of_each
from .words import quoted

_WORDS = {"required": "Keep", "forbidden": "Forbid", "removed": "Remove", "released": "Release"}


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
