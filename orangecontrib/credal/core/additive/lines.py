"""A fitted additive model, which is a plain table of knots, points and variances."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..common.arrays import Floats, Ints

NO_NUMBERS: Floats = np.zeros(0)


class Axis(NamedTuple):
    """The places at which a line has points for one feature. They are called slots.

    A number has one per knot and then one per special value, and a category one per value.
    The last slot is that of a gap.
    """

    feature: int
    #: Rising; none for a category. A jump is a knot given twice, and itself takes the second slot.
    knots: Floats = NO_NUMBERS
    special: Floats = NO_NUMBERS
    n_values: int = 0
    #: The special values and jumps that training told from another number of the same four bytes.
    exact: Floats = NO_NUMBERS

    @property
    def size(self) -> int:
        return len(self.knots) + len(self.special) + self.n_values + 1

    @property
    def jumps(self) -> Floats:
        return self.knots[1:][np.diff(self.knots) == 0]

    @property
    def rounded(self) -> Floats:
        """The special values and jumps that a number equals if it does as a four-byte float."""
        return np.setdiff1d(np.append(self.special, self.jumps), self.exact)

    @property
    def bands(self) -> Ints:
        """For an axis of `banded_axis`: each slot's place among the bands, values and the gap."""
        of_knots = (np.arange(len(self.knots)) + 1) // 2
        n_bands = len(np.unique(of_knots))
        return np.append(of_knots, n_bands + np.arange(self.size - len(self.knots)))


def banded_axis(feature: int, cuts: Floats, special: Floats) -> Axis:
    """Return the axis of a number that is flat between its cuts, so that every knot is a jump."""
    # With no cut, one knot stands for any ordinary number.
    any_number = np.setdiff1d(np.arange(len(special) + 1.0), special)[:1]
    return Axis(feature, np.repeat(cuts, 2) if len(cuts) else any_number, np.sort(special))


class Line(NamedTuple):
    """One term of every class's score: the intercept with no axis, a feature, or a pair.

    The arrays have a dimension per axis and then one for the classes. Between two knots the points
    run straight, and beyond the ends they are flat.
    """

    axes: tuple[Axis, ...]
    points: Floats
    #: The variance of the difference between two classes' points is the sum of their entries.
    variances: Floats
    #: At a share t of the way to a curve's next knot, the variance is t·(1 - t) times this below
    #: the straight line between the two knots'. It is 0 for all other slots, and in a pair.
    sags: Floats
    #: The training rows at each slot. A row between two knots is shared between them.
    rows: Floats

    @property
    def features(self) -> tuple[int, ...]:
        return tuple(axis.feature for axis in self.axes)

    @property
    def is_banded(self) -> bool:
        """Whether it is a number with cuts, and flat between them."""
        knots = self.axes[0].knots if len(self.axes) == 1 else NO_NUMBERS
        if not len(knots) or not np.array_equal(knots[::2], knots[1::2]):
            return False
        return np.allclose(self.points[1 : len(knots) - 1 : 2], self.points[2 : len(knots) : 2])


def renumbered(lines: Sequence[Line], classes: Ints) -> tuple[list[int], list[Line]]:
    """Return the features that have lines, and the lines with features by their place among them.

    The lines get the features' order, and their classes the given one.
    """
    used = sorted(line.features[0] for line in lines if len(line.axes) == 1)
    places = {feature: place for place, feature in enumerate(used)}
    moved = [
        Line(
            tuple(axis._replace(feature=places[axis.feature]) for axis in line.axes),
            *(table[..., classes] for table in line[1:]),
        )
        for line in lines
    ]
    return used, sorted(moved, key=lambda line: (len(line.axes), line.features))


def to_arrays(lines: Sequence[Line]) -> list[dict[str, Any]]:
    """Return the lines as numpy arrays in plain containers. Saved files hold this."""
    return [line._asdict() | {"axes": [axis._asdict() for axis in line.axes]} for line in lines]


def from_arrays(saved: Sequence[Mapping[str, Any]]) -> list[Line]:
    return [
        Line(**{**line, "axes": tuple(Axis(**axis) for axis in line["axes"])}) for line in saved
    ]
