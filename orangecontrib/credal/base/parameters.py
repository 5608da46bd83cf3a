"""How a learner declares a parameter. Checks, controls and the caution curve all read this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from math import inf, isfinite
from numbers import Real
from typing import Any, Literal

from Orange.data import Variable

from ..data.words import listed, quoted


@dataclass(frozen=True, eq=False)
class Parameter:
    #: The learner's argument and attribute, and the widget's setting.
    name: str
    label: str
    help: str = ""
    _: KW_ONLY
    #: Whether only a new fit can change it. Otherwise a fitted model may take another value.
    needs_fit: bool = False
    #: Whether it may be None, and is then left out of `params` and of reports.
    optional: bool = False

    def checked(self, value: Any) -> Any:
        """Return the value as plain data, or refuse it with a `ValueError` that gives the range."""
        raise NotImplementedError

    def text(self, value: Any) -> str:
        """Return a checked value as a report shows it."""
        return str(value)


def checked_params(parameters: Iterable[Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checked values by name, without the optional ones that are not in use."""
    checked = ((p, p.checked(values.get(p.name))) for p in parameters)
    return {p.name: value for p, value in checked if value is not None or not p.optional}


def column_names(argument: str, columns: Any) -> list[str]:
    """Return the distinct names of some columns, or of one, which may be given as variables."""
    columns = [columns] if isinstance(columns, str | Variable) else columns
    names = list(columns) if isinstance(columns, Iterable) else [columns] * (columns is not None)
    if isinstance(columns, Mapping) or not all(isinstance(x, str | Variable) for x in names):
        raise ValueError(f"{argument} must be columns' names, like ['age'], not {columns!r}.")
    return list(dict.fromkeys(map(str, names)))


class NamesParameter(Parameter):
    """The names of some columns."""

    def checked(self, value: Any) -> list[str] | None:
        return column_names(self.name, value) or None

    def text(self, value: list[str]) -> str:
        return listed(value, 50)


def check_features(argument: str, names: Iterable[str], features: Sequence[Variable]) -> None:
    known = dict.fromkeys(feature.name for feature in features)
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            f"{argument} names {quoted(unknown)}, which is not a feature of the data. Correct or "
            f"remove it. The features are {quoted(known, 20)}."
        )


def changed_params(
    parameters: Sequence[Parameter], values: Mapping[str, Any], fitted: Mapping[str, Any], name: str
) -> dict[str, Any]:
    """Check the values that a script gave a model after it was `fitted` with others."""
    if unknown := set(values) - {p.name for p in parameters}:
        raise ValueError(f"{name} has no parameter {quoted(sorted(unknown))}.")
    params = checked_params(parameters, values)
    for own in (p.name for p in parameters if p.needs_fit):
        if params.get(own) != fitted.get(own):
            raise ValueError(f"{own} cannot change in a fitted model. Fit a new one.")
    return params


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberParameter(Parameter):
    """A finite number from `least` to `most`.

    `name` is the learner's argument, and `label` and `help` are for its control. `excludes_least`
    and `excludes_most` take the ends out of the range. The caution curve tries the values in
    `sweep`, whose `bolder` end decides more rows, and calls the parameter `symbol` where room is
    short. With `needs_fit` a fitted model cannot take another value, and an `optional` one may be
    None.

    >>> odds = NumberParameter("odds", "Odds", least=1, most=100, sweep=(1, 2, 5))
    >>> odds.checked(0.5)
    Traceback (most recent call last):
    ValueError: odds must be a number in [1, 100], not 0.5.
    """

    least: float = -inf
    most: float = inf
    #: Whether the ends themselves are out of range.
    excludes_least: bool = False
    excludes_most: bool = False
    #: The usual values: the caution curve tries them, and a control's arrows step through them.
    sweep: tuple[float, ...] = ()
    #: Which way decides more rows.
    bolder: Literal["lower", "higher"] = "lower"
    #: Stands for the name where there is little room.
    symbol: str = ""

    def checked(self, value: Any) -> float:
        is_number = isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
        excluded = [self.least] * self.excludes_least + [self.most] * self.excludes_most
        if not is_number or value in excluded or not self.least <= value <= self.most:
            left, right = "(" if self.excludes_least else "[", ")" if self.excludes_most else "]"
            allowed = f"{left}{self.least:g}, {self.most:g}{right}"
            raise ValueError(f"{self.name} must be a number in {allowed}, not {value!r}.")
        return float(value)

    def text(self, value: float) -> str:
        return f"{value:.12g}"

    def boldest_first(self, values: Any) -> list[float]:
        return sorted(set(map(float, values)), reverse=self.bolder == "higher")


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


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceParameter(Parameter):
    """One of `choices`, which maps each value to its label. False and True make a check box.

    `name`, `label`, `help`, `needs_fit` and `optional` are as in `NumberParameter`.
    """

    choices: Mapping[Any, str]

    def checked(self, value: Any) -> Any:
        if value not in list(self.choices):
            raise ValueError(f"{self.name} must be {self._allowed()}, not {value!r}.")
        return value

    def text(self, value: Any) -> str:
        return self.choices[value]

    def _allowed(self) -> str:
        return f"one of {quoted(map(str, self.choices))}"
