"""What each part of one row says for one class against another."""

from typing import NamedTuple

from ..common.arrays import Floats


class Link(NamedTuple):
    """A line of evidence for what two features say together, beyond their own lines."""

    first: int
    second: int
    #: The training rows with both of the row's values, and their totals, in the two classes.
    hits: tuple[float, float]
    totals: tuple[float, float]


class Evidence(NamedTuple):
    """Log evidence for one class against another: class frequencies, features, then links."""

    lower: Floats
    upper: Floats
    #: The terms under the least favourable prior. NaN where the model has no such split.
    worst: Floats
    #: The least and the greatest log odds of the whole row.
    odds: tuple[float, float]
    links: tuple[Link, ...] = ()
