"""What the user asks of each feature: how it is edited, saved, and handed to the learner."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

from Orange.data import Domain, Variable

from ...additive.constraints import Member
from ...data.typed import NumberEntry, typed_number, typed_times
from ...data.words import counted, text_of

#: Such as 1,5 and 1 000.
_ONE_OR_SEVERAL = re.compile(r"[-−]?[\d.]*(,\d+)+|(?<![\d.])[-−]?[1-9]\d{0,2}(\s0\d\d)+(?!\d)")
_DATE_AND_TIME = re.compile(r"[^\s;,]+(?: \d\d:[^\s;,]+)?")


@dataclass(frozen=True)
class Shape:
    """One feature's constraints."""

    is_left_out: bool = False
    #: The class that higher values favour, or "" for either.
    favours: str = ""
    is_straight: bool = False
    #: None leaves the shape to the fit, and no cuts at all make one band.
    cuts: Sequence[float] | None = None
    special: Sequence[float] = ()
    merged: Sequence[Sequence[Member]] = ()

    def saved(self) -> dict[str, Any]:
        """Return the fields that are in use. `Shape(**saved)` reads them back."""
        given = {x.name: getattr(self, x.name) for x in fields(self)}
        return {
            name: _as_lists(value)
            for name, value in given.items()
            if value or (name == "cuts" and value is not None)
        }

    def group_of(self, member: Member) -> Sequence[Member]:
        return next((group for group in self.merged if member in group), ())

    def ordinary_in(self, group: Iterable[Member]) -> list[float]:
        """Return a group's numbers that are not special. The others take such a one's points."""
        return [x for x in group if isinstance(x, int | float) and x not in self.special]

    def merging(self, members: Sequence[Member]) -> Self:
        """Join the members and their groups. A new ordinary number replaces an old one."""
        joined = list(dict.fromkeys([*members, *(x for m in members for x in self.group_of(m))]))
        others = [group for group in self.merged if group[0] not in joined]
        surplus = self.ordinary_in(joined)[1:]
        return self._with_groups([*others, [x for x in joined if x not in surplus]])

    def splitting(self, members: Collection[Member]) -> Self:
        return self._with_groups([x for x in group if x not in members] for group in self.merged)

    def with_cuts(self, cuts: Sequence[float] | None) -> Self:
        return replace(self, cuts=cuts)

    def with_special(self, special: Iterable[float]) -> Self:
        """A value that is no longer special leaves its group."""
        special = sorted(set(special))
        return replace(self.splitting(set(self.special) - set(special)), special=special)

    def _with_groups(self, groups: Iterable[Sequence[Member]]) -> Self:
        return replace(self, merged=[group for group in groups if len(group) > 1])

    def phrases(self) -> list[str]:
        cuts = "" if self.cuts is None else counted(len(self.cuts) + 1, "band")
        phrases = [
            self.favours and f"↗ {self.favours}",
            "straight" * self.is_straight,
            cuts,
            f"{len(self.special)} special" * bool(self.special),
            "merged" * bool(self.merged),
        ]
        return list(filter(None, phrases))


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, list | tuple) else value


class FeatureConstraints(NamedTuple):
    """All that is asked of single features, by their names."""

    shapes: Mapping[str, Shape]
    kept: Sequence[str]
    trusted: Sequence[str]

    def shape(self, name: str) -> Shape:
        return self.shapes.get(name) or Shape()

    def with_shapes(self, shapes: Mapping[str, Shape]) -> "FeatureConstraints":
        return self._replace(shapes={**self.shapes, **shapes})

    def without(self, names: Iterable[str]) -> "FeatureConstraints":
        gone = set(names)
        return FeatureConstraints(
            {name: shape for name, shape in self.shapes.items() if name not in gone},
            [name for name in self.kept if name not in gone],
            [name for name in self.trusted if name not in gone],
        )

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.shapes, *self.kept, *self.trusted]))

    def usable(self, domain: Domain) -> tuple["FeatureConstraints", list[str]]:
        """Return those that the domain can take, and the features and values that it lacks."""
        features, shapes, absent = {v.name: v for v in domain.attributes}, {}, []
        for name, shape in self.shapes.items():
            if name not in features:
                is_out_already = shape.is_left_out and name in domain
                absent += [f"'{name}'"] * (not is_out_already)
                continue
            values = features[name].values if features[name].is_discrete else ()
            unknown = [x for g in shape.merged for x in g if isinstance(x, str) and x not in values]
            absent += [f"'{value}' in '{name}'" for value in unknown]
            shapes[name] = shape.splitting(unknown)
        kept = [name for name in self.kept if name in domain]
        trusted = [name for name in self.trusted if name in features]
        absent += [f"'{name}'" for name in self.kept if name not in domain]
        absent += [f"'{name}'" for name in self.trusted if name not in features]
        return FeatureConstraints(shapes, kept, trusted), list(dict.fromkeys(absent))

    def arguments(self) -> dict[str, Any]:
        """Return the learner's."""
        shapes = self.shapes.items()
        return {
            "monotone": {name: x.favours for name, x in shapes if x.favours},
            "special": {name: x.special for name, x in shapes if x.special},
            "cuts": {name: x.cuts for name, x in shapes if x.cuts is not None},
            "straight": [name for name, x in shapes if x.is_straight],
            "merge": {name: x.merged for name, x in shapes if x.merged},
            "ignore": [name for name, x in shapes if x.is_left_out],
            "keep": self.kept,
            "trusted_gaps": self.trusted,
        }


def _is_date(feature: Variable | None) -> bool:
    return feature is not None and feature.is_time and bool(feature.have_date or feature.have_time)


def typed_text(numbers: Iterable[float], feature: Variable | None) -> str:
    """Return what `typed_list` reads back as these numbers."""
    if _is_date(feature):
        return "  ".join(text_of(feature, number) for number in numbers)
    return "  ".join(map(NumberEntry.text, numbers))


def typed_list(text: str, feature: Variable | None = None) -> list[float]:
    """Read numbers or dates with spaces between them, or say in a `ValueError` what to type."""
    if _is_date(feature):
        entries = _DATE_AND_TIME.findall(text)
        cells = typed_times(entries, feature).cells
        if unread := [entry for entry in entries if entry not in cells]:
            example = text_of(feature, 1_735_689_600)
            raise ValueError(f"'{unread[0]}' was not taken. Type it like {example}.")
        return sorted(set(cells.values()))
    if unclear := _ONE_OR_SEVERAL.search(text):
        raise ValueError(
            f"'{unclear[0]}' may be one number or several. Put spaces only between the values, "
            "and a point before decimals, like -9 1000 99.5."
        )
    return sorted({typed_number(entry) for entry in re.split(r"[;,\s]", text) if entry})


def from_version_1(lines: Iterable[Sequence[str]]) -> tuple[dict[str, Any], list[str]]:
    """Read lines of a feature, a class and special values as they were typed.

    Return the saved shapes, and a sentence for each entry that was an error then too.
    """
    shapes: dict[str, Shape] = {}
    unread = []
    for name, favours, special in lines:
        if not name:
            entries = " and ".join(f"'{text}'" for text in (favours, special) if text)
            unread += [f"The constraint {entries} names no feature."] * bool(entries)
            continue
        shape = shapes.get(name, Shape())
        if favours and shape.favours not in ("", favours):
            unread.append(f"'{name}' had opposite directions, and has the first.")
        try:
            shape = shape.with_special([*shape.special, *typed_list(special)])
        except ValueError:
            unread.append(f"The special values '{special}' of '{name}' could not be read.")
        shapes[name] = replace(shape, favours=shape.favours or favours)
    return {name: shape.saved() for name, shape in shapes.items() if shape.saved()}, unread
