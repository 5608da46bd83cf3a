"""Sets made from probabilities alone."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints


class Span(NamedTuple):
    """How far each class's probability can move as a row's blanks are filled in."""

    #: Per row: it has a blank, or a number such as >20, that may stand for several values.
    is_open: Bools
    #: rows × classes. In the other rows both are the probability itself.
    least: Floats
    most: Floats

    @classmethod
    def at(cls, probabilities: Floats) -> "Span":
        """Return the span of rows that are not open."""
        return cls(np.zeros(len(probabilities), dtype=bool), probabilities, probabilities)

    def take(self, rows: int | Ints | Bools | slice | None) -> "Span":
        return Span(self.is_open[rows], self.least[rows], self.most[rows])

    def may_lead(self) -> Bools:
        """Return the classes that some filling may make the most probable."""
        return np.asarray(self.most >= self.least.max(axis=1, keepdims=True) - TOLERANCE)


def top_classes(probabilities: Floats, share: float, at_least: int = 1) -> Bools:
    """Return the fewest most probable classes whose probabilities add up to `share`.

    >>> top_classes(np.array([[0.6, 0.3, 0.1], [0.3, 0.5, 0.2]]), 0.6).astype(int).tolist()
    [[1, 0, 0], [1, 1, 0]]
    """
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    # A sum may round to just below the share that it equals. At 1, every possible class is needed.
    aim = share - 1e-12 if share < 1 else np.inf
    is_short = np.cumsum(ranked, axis=1)[:, :-1] < aim
    sizes = 1 + (is_short & (ranked[:, 1:] > 0)).sum(axis=1)
    return first_classes(order, np.maximum(sizes, at_least))


def top_class(probabilities: Floats | Bools) -> Bools:
    return np.asarray(probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1]))


def first_classes(order: Ints, sizes: Ints) -> Bools:
    """Return each row's first `sizes` classes, given the classes in order."""
    mask = np.empty(order.shape, dtype=bool)
    np.put_along_axis(mask, order, np.arange(order.shape[1]) < sizes[:, None], axis=1)
    return mask
