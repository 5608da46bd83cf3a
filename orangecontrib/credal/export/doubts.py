"""What a line may give a row with a cell in doubt, worked out for every case beforehand.

It follows `core/additive/options.py`. Within one case each option runs straight with the cell's
share of the way to the next knot, so only those that no other is worse than at all ends are kept.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..core.additive.layout import locate
from ..core.additive.lines import Axis
from ..core.common.arrays import Floats
from .description import Description
from .program import Rivals

#: Far below the tolerance. Rounding lets equal options be seen as such, and shortens a query.
_DECIMALS = 13


class Case(NamedTuple):
    """All that a cell may stand for on one axis."""

    #: Options × the shares 0 and 1 × slots. The first is where the cell itself lies.
    weights: Floats
    #: The further options that are whole slots.
    slots: Sequence[int] = ()

    def read(self, table: Floats) -> Floats:
        """Turn the table's first dimension into two last ones: the option and the share."""
        whole = table[list(self.slots)][:, None].repeat(2, axis=1)
        options = np.concatenate([np.tensordot(self.weights, table, axes=1), whole])
        return np.moveaxis(options, (0, 1), (-2, -1))


class AxisCases:
    """The cases of one axis, which has `size` slots."""

    def __init__(self, axis: Description, size: int) -> None:
        self._axis, self._size = axis, size
        self._knots, self._special = (np.array(axis.get(key, ())) for key in ("knots", "special"))

    def known(self, slot: int) -> Case:
        weights = np.zeros((1, 2, self._size))
        weights[0, 0, slot] = weights[0, 1, slot + (slot + 1 < len(self._knots))] = 1
        return Case(weights)

    def blank(self, counts_as: str) -> Case:
        own = self.known(self._size - 1).weights
        if counts_as == "any":
            return Case(own, range(self._size - 1))
        return Case(np.concatenate([own, [[self._axis["known_shares"]] * 2]]))

    def one_sided(self, is_above: bool) -> list[Case]:
        """Return a case for each count of what a limit has passed.

        A later knot counts once it is reached. A special value counts when it is reached, and
        again when it is left behind.
        """
        knots, special = self._knots, self._special
        marks, cases = np.append(knots, special), [self.known(0)] * (len(knots) + 2 * len(special))
        for limit in (-np.inf, *marks, *np.nextafter(marks, np.inf)):
            slot = int((knots[1:] <= limit).sum())
            passed = slot + (special <= limit).sum() + (special < limit).sum()
            on_curve = range(slot + 1, len(knots)) if is_above else range(slot + 1)
            beside = len(knots) + np.flatnonzero(special >= limit if is_above else special <= limit)
            cases[passed] = Case(self._at_limit(limit, slot), [*on_curve, *beside])
        return cases

    def _at_limit(self, limit: float, slot: int) -> Floats:
        """A limit that is a special value has that value's points, and the curve's too."""
        if limit not in self._special:
            return self.known(slot).weights
        on_curve = np.zeros((1, 2, self._size))
        for slots, weights in locate(Axis(0, self._knots), np.array([limit])).ends():
            on_curve[0, :, slots[0]] += weights[0]
        own = self.known(len(self._knots) + int(np.argmax(self._special == limit)))
        return np.concatenate([own.weights, on_curve])


def least_options(
    tables: Floats, cases: Sequence[Sequence[Case]], have_shares: Sequence[bool]
) -> list[list[Rivals]]:
    """Return, by table and then by the cases of the axes, the options that may be the least.

    `tables` has a dimension per axis, and a last one for the tables.
    """
    by_case = []
    for combination in product(*cases):
        options = tables
        for case, has_share in zip(combination, have_shares, strict=True):
            options = case.read(options)[..., : 1 + has_share]
        if len(cases) == 1:
            options = options[..., None, None]
        options = options.swapaxes(2, 3)
        options = options.reshape(len(options), -1, *options.shape[3:])
        by_case.append(_undominated(options.round(_DECIMALS)))
    return [list(of_table) for of_table in zip(*by_case, strict=True)]


def _undominated(options: Floats) -> list[Rivals]:
    """`options` is tables × options × the ends of the first axis × those of the second."""
    is_flat = (options == options[:, :, :1, :1]).all(axis=(0, 2, 3))
    is_flat[0] = False
    if is_flat.any():  # a category may have thousands
        least = options[:, is_flat].min(axis=1, keepdims=True)
        options = np.concatenate([options[:, ~is_flat], least], axis=1)
    is_within = np.asarray((options[:, :, None] <= options[:, None]).all(axis=(3, 4)))
    is_earlier = ~np.tri(options.shape[1], dtype=bool)
    is_kept = ~(is_within & (is_earlier | ~is_within.swapaxes(1, 2))).any(axis=1)
    slopes = np.diff(np.diff(options, axis=2, prepend=0), axis=3, prepend=0).round(_DECIMALS)
    slopes = slopes.reshape(*is_kept.shape, -1)
    return [
        Rivals(bool(kept[0]), each[1:][kept[1:]])
        for kept, each in zip(is_kept, slopes, strict=True)
    ]
