"""The numbers that are familiar in each training column: a range, and any special values."""

from collections.abc import Mapping, Sequence
from math import inf, isnan, nan
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Variable

from ..core.additive.layout import dense_columns
from ..core.additive.lines import NO_NUMBERS
from ..core.additive.rounding import snapped
from ..core.common.arrays import Bools, Floats, Ints
from ..core.monitoring.bins import Matrix, Units, outside
from ..core.monitoring.reach import Ends, familiar_ends


class SpecialValues(NamedTuple):
    """What a model knows of a number that has special values, as its column holds them."""

    special: Floats
    #: As in an additive model's axis.
    exact: Floats = NO_NUMBERS
    #: The curve's first and last knots, if it is fitted on this very column.
    first: float = nan
    last: float = nan

    def is_special(self, cells: Floats) -> Bools:
        rounded = {0: np.setdiff1d(self.special, self.exact)}
        return np.isin(snapped(cells[:, None], rounded)[:, 0], self.special)


def training_ends(
    cells: Matrix, sample: Matrix, numbers: Ints, units: Units, curves: Mapping[int, SpecialValues]
) -> Ends:
    """Only the columns `numbers` get ends, and special values take no part in them."""
    ends = np.full((4, cells.shape[1]), np.nan)
    if len(numbers) == cells.shape[1]:
        ends[:] = familiar_ends(cells, sample, units)
    elif len(numbers):
        ends[:, numbers] = familiar_ends(cells[:, numbers], sample[:, numbers], units.take(numbers))
    for j, curve in curves.items():
        column = dense_columns(cells, [j])
        if np.isfinite(ordinary := column[~curve.is_special(column[:, 0])]).any():
            ends[:, [j]] = familiar_ends(ordinary, ordinary, units.take([j]))
    if np.isinf(cells if isinstance(cells, np.ndarray) else cells.data).any():
        largest = np.full(cells.shape[1], np.finfo(float).max)
        has_infinity = outside(cells, -largest, largest)[1] > 0
        ends[:, has_infinity] = [[-inf], [inf], [-inf], [inf]]
    return Ends(*ends)


def checked_ranges(ranges: Any) -> dict[str, tuple[float, float]]:
    """Return a user's ranges by name. An end that is None is open."""
    if ranges is None:
        return {}
    example = "like {'age': (18, 110)}"
    if not isinstance(ranges, Mapping):
        raise ValueError(f"ranges must map a feature to its two ends, {example}, not {ranges!r}.")
    checked = {}
    for name, ends in ranges.items():
        is_pair = isinstance(ends, Sequence | np.ndarray) and len(ends) == 2
        if not is_pair or not all(end is None or _is_number(end) for end in ends):
            raise ValueError(
                f"The range of '{name}' must be two numbers, {example}, not {ends!r}. "
                "Write None for an open end."
            )
        low, high = (-inf if ends[0] is None else ends[0]), (inf if ends[1] is None else ends[1])
        if low > high:
            raise ValueError(
                f"The range of '{name}' runs from {low:g} down to {high:g}. Swap the two ends."
            )
        checked[str(name)] = float(low), float(high)
    return checked


def check_numeric(ranges: Mapping[str, Any], features: Sequence[Variable]) -> None:
    for feature in features:
        if feature.name in ranges and not feature.is_continuous:
            raise ValueError(
                f"ranges is for numeric features, and '{feature.name}' is categorical: a value "
                "that training lacks is unfamiliar already. Remove its range."
            )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not isnan(value)
