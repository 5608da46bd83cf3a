"""What is known so far about a least value."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints


class Bracket(NamedTuple):
    """bound ≤ the least value over all models ≤ attained, which some model reaches."""

    bound: Floats
    attained: Floats

    @classmethod
    def unknown(cls, *shape: int) -> "Bracket":
        return cls(np.full(shape, -np.inf), np.full(shape, np.inf))

    def tighten(self, where: Ints | Bools | slice | tuple[Ints, Ints], by: "Bracket") -> None:
        self.bound[where] = np.maximum(self.bound[where], by.bound)
        self.attained[where] = np.minimum(self.attained[where], by.attained)

    @property
    def is_open(self) -> Bools:
        """For a margin: dominance is neither proved nor refuted."""
        return (self.bound <= TOLERANCE) & (self.attained > TOLERANCE)
