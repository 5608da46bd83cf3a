"""What a rule words its steps with, for a person who scores a row from a printed card.

With two classes every rule comes down to cut-offs on the total, or on the ends of its range.
"""

from collections.abc import Iterable, Sequence
from math import inf, log
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

DECIMALS = 3


def figure(value: float, decimals: int = DECIMALS) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")


class Scale(NamedTuple):
    """P = low + span / (1 + exp(-(slope·total + shift))), for the second of two classes."""

    low: float = 0.0
    span: float = 1.0
    slope: float = 1.0
    shift: float = 0.0

    def probability(self, total: float) -> float:
        return float(self.low + self.span * expit(self.slope * total + self.shift))

    def total(self, probability: float) -> float:
        share = np.clip((probability - self.low) / self.span, 0, 1)
        return float((logit(share) - self.shift) / self.slope)

    def cut_offs(self, sure_from: Sequence[float]) -> tuple[float, float]:
        """Return the totals at which the first class and the second reach these probabilities."""
        return self.total(1 - sure_from[0]), self.total(sure_from[1])


def when(*conditions: tuple[str, str, float]) -> str:
    """Each condition is a quantity, "above" or "below", and a number that may be infinite."""
    signs = {"above": 1, "below": -1}
    strictest: dict[tuple[str, str], float] = {}
    for name, side, cut in conditions:
        strictest[name, side] = max(strictest.get((name, side), -inf), signs[side] * cut)
    if inf in strictest.values():
        return "never"
    parts = [
        f"{name} is {side} {figure(signs[side] * cut)}"
        for (name, side), cut in strictest.items()
        if cut > -inf
    ]
    return f"if {' and '.join(parts)}" if parts else "always"


class Card(NamedTuple):
    """What the card's earlier steps have worked out."""

    classes: Sequence[str]
    scale: Scale
    #: The model's least odds for ruling a class out.
    odds: float
    #: Whether a row's range has a margin for the variance, and whether a cell can be in doubt.
    has_margin: bool
    may_be_open: bool

    @property
    def names(self) -> list[str]:
        return [f"'{name}'" for name in self.classes]

    @property
    def totals(self) -> tuple[str, str]:
        """For each of two classes, the total that is worst for it."""
        return ("T high", "T low") if self.may_be_open else ("T", "T")

    @property
    def ends(self) -> tuple[str, str]:
        """The same, with the margin."""
        return ("High", "Low") if self.has_margin else self.totals

    def by_cut_offs(
        self, sure_from: Sequence[float] = (0.5, 0.5), heeds_model: bool = True
    ) -> list[str]:
        """Answer one of two classes where it is this probable and, if heeded, the model does."""
        cut_offs, lines = self.scale.cut_offs(sure_from), []
        for c, side, sign in ((1, "above", 1), (0, "below", -1)):
            conditions = [(self.totals[c], side, cut_offs[c])]
            if heeds_model:
                conditions.append((self.totals[c], side, sign * log(self.odds)))
                conditions += [(self.ends[c], side, 0.0)] * self.has_margin
            lines.append(f"Answer {self.names[c]}: {when(*conditions)}.")
        return [*lines, "Otherwise the row is undecided."]

    def among_many(self, closed: str = "", opened: str = "", first: str = "") -> list[str]:
        """The `first` step is for every row, and by default keeps what the model keeps."""
        beats = f"is above {figure(log(self.odds))}{' and its Low above 0' * self.has_margin}"
        steps = [first or f"Keep each class, unless another's Lead over it {beats}."]
        if closed and self.may_be_open:
            steps += [f"For a row that is not open: {closed}", f"For an open row: {opened}"]
        elif closed:
            steps.append(closed)
        return [*steps, "If one class is kept, it is the answer. Several are undecided."]

    def each_threshold(self, thresholds: Iterable[float]) -> str:
        """A class at ∞ has none."""
        both = zip(self.names, thresholds, strict=True)
        return ", ".join(f"{max(x, 0):.4g} for {name}" for name, x in both if x < inf)
