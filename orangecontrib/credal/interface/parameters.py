"""The ranges of the learners' parameters."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from Orange.data import Table

from ..core.structure.rules import RULES
from ..data.arcs import arcs_from_table, check_acyclic
from ..data.notices import quoted

_NUMBERS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "s": (lambda x: 0 < x <= 1e9, "above 0 and at most 1e9"),
    "epsilon": (lambda x: 0 <= x <= 1, "in [0, 1]"),
    "alpha": (lambda x: 0 < x <= 1, "in (0, 1]"),
    "threshold": (lambda x: 0 <= x <= 1, "in [0, 1]"),
}
_CHOICES: dict[str, tuple[Any, ...]] = {
    "prior": ("edm", "local"),
    "structure": RULES,
    "keep_empty_classes": (False, True),
}


def checked(name: str, value: Any) -> Any:
    """Return a parameter as plain data, or refuse it with its range."""
    if name in _NUMBERS:
        is_allowed, allowed = _NUMBERS[name]
        if isinstance(value, bool) or not isinstance(value, Real) or not is_allowed(value):
            raise ValueError(f"{name} must be a number {allowed}, not {value!r}.")
        return float(value)
    if name == "structure" and isinstance(value, Mapping | Table):
        value = arcs_from_table(value) if isinstance(value, Table) else value
        arcs = {str(child): str(parent) for child, parent in value.items() if parent is not None}
        check_acyclic(arcs)
        return arcs
    if value not in _CHOICES[name]:
        also = ", or a mapping from features to their parents" if name == "structure" else ""
        raise ValueError(
            f"{name} must be one of {quoted(map(str, _CHOICES[name]))}{also}, not {value!r}."
        )
    return value
