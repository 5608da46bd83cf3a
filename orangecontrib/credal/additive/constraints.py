"""What a user may ask of an additive model's shape. Each argument is checked into plain data."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Any, TypeAlias

from ..base.parameters import CountParameter, NamesParameter, Parameter
from ..core.common.limits import MAX_FEATURES
from ..data.words import BLANK, listed, number_text
from .whole_points import WHOLE_POINTS

_MOST_PAIRS, _MOST_NUMBERS = 100, 100
#: A category's value, a number, or None for the blank.
Member: TypeAlias = str | float | None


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
        return listed((f"higher {feature} favours '{name}'" for feature, name in value.items()), 50)


@dataclass(frozen=True, eq=False, kw_only=True)
class _NumbersByFeature(Parameter):
    example: str
    #: What a feature with no numbers is shown as. If this is empty, such a feature is dropped.
    none_text: str = ""

    def checked(self, value: Any) -> dict[str, list[float]] | None:
        if value is None:
            return None
        if isinstance(value, Mapping):
            given = {
                str(feature): list(numbers) if isinstance(numbers, Iterable) else [numbers]
                for feature, numbers in value.items()
            }
            if all(len(x) <= _MOST_NUMBERS and all(map(_is_finite, x)) for x in given.values()):
                kept = {name: x for name, x in given.items() if x or self.none_text}
                return {name: sorted(set(map(float, x))) for name, x in kept.items()} or None
        raise ValueError(
            f"{self.name} must be a mapping from a feature to at most {_MOST_NUMBERS} finite "
            f"numbers, like {self.example}, not {value!r}."
        )

    def text(self, value: dict[str, list[float]]) -> str:
        return "; ".join(
            f"{feature}: {listed(map(number_text, numbers), 20) or self.none_text}"
            for feature, numbers in value.items()
        )


class _Merge(Parameter):
    def checked(self, value: Any) -> dict[str, list[list[Member]]] | None:
        if value is None:
            return None
        if not isinstance(value, Mapping) or not all(map(_are_groups, value.values())):
            raise ValueError(
                f"{self.name} must be a mapping from a feature to a list of groups of its values, "
                f"like {{'home': [['rent', 'other', None]]}}, not {value!r}. None is the blank."
            )
        merges = {str(name): _checked_groups(str(name), groups) for name, groups in value.items()}
        return {name: groups for name, groups in merges.items() if groups} or None

    def text(self, value: dict[str, list[list[Member]]]) -> str:
        return "; ".join(
            f"{feature}: {listed((' + '.join(map(member_text, x)) for x in groups), 20)}"
            for feature, groups in value.items()
        )


def member_text(member: Member) -> str:
    return BLANK if member is None else member if isinstance(member, str) else number_text(member)


def _are_groups(groups: Any) -> bool:
    return isinstance(groups, list | tuple) and all(
        isinstance(group, list | tuple | set | frozenset)
        and all(isinstance(x, str | None) or _is_finite(x) for x in group)
        for group in groups
    )


def _checked_groups(feature: str, groups: Iterable[Iterable[Any]]) -> list[list[Member]]:
    checked: list[list[Member]] = []
    seen: set[Member] = set()
    for group in groups:
        plain = [str(x) if isinstance(x, str) else x if x is None else float(x) for x in group]
        plain = sorted(plain, key=member_text) if isinstance(group, set | frozenset) else plain
        if len(members := list(dict.fromkeys(plain))) < 2:
            raise ValueError(
                f"merge has a group of fewer than two values for '{feature}'. Add the values that "
                "are to share their points, or remove the group."
            )
        if twice := [member for member in members if member in seen]:
            raise ValueError(
                f"merge has '{member_text(twice[0])}' in two groups of '{feature}'. "
                "Join the groups, or take it out of one."
            )
        seen.update(members)
        checked.append(members)
    return checked


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


MAX_FEATURES_IN_MODEL = CountParameter(
    "max_features",
    "Most features",
    "Keep at most this many features, each chosen for what it adds to the others. "
    "Ten are often as good as all.",
    least=1,
    most=MAX_FEATURES,
    needs_fit=True,
    optional=True,
)
MAX_PAIRS = CountParameter(
    "max_pairs",
    "Most pairs",
    "At most this many pairs of features get points for what they say together. "
    "A pair is added only if the data call for it.",
    least=0,
    most=_MOST_PAIRS,
    needs_fit=True,
)
MONOTONE = _Monotone(
    "monotone",
    "Direction",
    "All else equal, this class never gets less probable as the number rises. "
    "It needs a target with two classes.",
    needs_fit=True,
    optional=True,
)
SPECIAL = _NumbersByFeature(
    "special",
    "Special values",
    "Numbers that are codes, such as -9 for 'no record'. Each gets points of its own, "
    "outside the curve.",
    example="{'score': [-9, -8]}",
    needs_fit=True,
    optional=True,
)
CUTS = _NumbersByFeature(
    "cuts",
    "Cuts",
    "The number has the same points from each of these up to the next.",
    example="{'age': [40, 65]}",
    none_text="one band",
    needs_fit=True,
    optional=True,
)
STRAIGHT = NamesParameter(
    "straight",
    "Straight",
    "The points follow one straight line. In bands, they change by equal steps.",
    needs_fit=True,
    optional=True,
)
MERGE = _Merge(
    "merge",
    "Merged values",
    "The values in each group get the same points.",
    needs_fit=True,
    optional=True,
)
IGNORE = NamesParameter(
    "ignore",
    "Left out",
    "The model does not learn from these features.",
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
#: Those that name features, and so say that they are meant as such.
BY_FEATURE = (MONOTONE, SPECIAL, CUTS, STRAIGHT, MERGE, TRUSTED_GAPS)
CONSTRAINTS = (MAX_FEATURES_IN_MODEL, MAX_PAIRS, WHOLE_POINTS, *BY_FEATURE, IGNORE)


def without_features(params: Mapping[str, Any], left_out: Collection[str]) -> dict[str, Any]:
    """Leave out the constraints on these features."""
    effective = dict(params)
    for name in (parameter.name for parameter in BY_FEATURE if parameter.name in params):
        given = effective.pop(name)
        if features := [feature for feature in given if feature not in left_out]:
            effective[name] = (
                {x: given[x] for x in features} if isinstance(given, dict) else features
            )
    return effective


def in_force(params: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out what has no effect: shapes of ignored features, and what whole points never use."""
    effective = without_features(params, params.get("ignore", ()))
    unused = ("alpha", "max_pairs") if "whole_points" in params else ()
    return {name: value for name, value in effective.items() if name not in unused}


def settings_in_force(
    parameters: Iterable[Parameter], params: Mapping[str, Any]
) -> list[tuple[str, str]]:
    """Return each label and value, as reports and cards list them."""
    effective = in_force(params)
    return [(p.label, p.text(effective[p.name])) for p in parameters if p.name in effective]
