"""What a model of whole points comes to, alone or under a rule: a card, and cut-offs on a total."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from Orange.base import Model

from ..additive.whole_points import PointsCard
from ..core.common.arrays import TOLERANCE
from ..core.common.progress import no_progress
from .model import DecisionModel
from .rules.rule import Forecast


class TotalRange(NamedTuple):
    """The totals from `lowest` to `highest`, both included, and the classes that they get."""

    lowest: int
    highest: int
    classes: tuple[str, ...]


def card_of(model: Model) -> PointsCard | None:
    """Return None for any model that has no whole points."""
    base = model.base if isinstance(model, DecisionModel) else model
    return getattr(base, "_card", None)


def answers_by_total(model: Model) -> list[TotalRange]:
    """Part the card's totals by their answer, into at most three ranges that rise.

    A familiar row is decided if its lowest and highest total are in one range that has one class.
    """
    card, base = card_of(model), model.base if isinstance(model, DecisionModel) else model
    assert card is not None
    totals, names = np.arange(card.lowest, card.highest + 1), model.domain.class_var.values
    sets, probabilities = base._named.answers_at(totals)
    if base is not model:
        exact = Forecast(names, sets, probabilities, lower=probabilities, upper=probabilities)
        sets = model._fitted.sets(exact, no_progress)
    starts = [0, *(np.flatnonzero((sets[1:] != sets[:-1]).any(axis=1)) + 1).tolist(), len(totals)]
    return [
        TotalRange(
            lowest=card.lowest + start,
            highest=card.lowest + stop - 1,
            classes=tuple(names[c] for c in np.flatnonzero(sets[start])),
        )
        for start, stop in pairwise(starts)
    ]


def totals_at(card: PointsCard, risk_of: str, below: float, above: float) -> list[str]:
    """Say which totals have a risk under `below`, and which one of `above` or more."""
    totals = np.arange(card.lowest, card.highest + 1)
    chances = card.probability(totals)
    risks = (chances if risk_of == card.toward else 1 - chances) + TOLERANCE
    cleared, flagged = totals[risks < below], totals[risks >= above]
    low, high = (cleared, flagged) if risk_of == card.toward else (flagged, cleared)
    texts = [f"≤ {low[-1]}" if len(low) else "none", f"≥ {high[0]}" if len(high) else "none"]
    return texts if risk_of == card.toward else texts[::-1]
