"""Two cut-offs on the probability of one class, as the user gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.progress import Progress
from ...core.decisions.sets import Span
from ...data.words import as_percent, percent, quoted, told_apart
from ..counts import RuleCounts
from .card import Card
from .formulas import Chances, Formulas
from .rule import Forecast, Review, Rule, Settled, check_named

BELOW = NumberParameter("below", "Lower cut-off", least=0, most=1)
ABOVE = NumberParameter("above", "Upper cut-off", least=0, most=1)


@dataclass(frozen=True)
class Cutoffs(Rule):
    """Answer one of two classes by the calibrated probability of the class `risk_of`.

    Under `below` the answer is the other class, from `above` it is `risk_of`, and in between the
    row is undecided. The base's own doubt takes no part. A row with blanks is decided if all that
    they may hide is on one side.

    >>> print(Cutoffs("bad", below=0.02, above=0.08))
    rule out 'bad' below a probability of 2%, and answer it from 8%
    """

    risk_of: str
    below: float
    above: float

    TITLE = KIND = "cut-offs"
    HEEDS_BASE = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "risk_of", str(self.risk_of))
        self._check_shares(BELOW, ABOVE)
        if self.below > self.above:
            raise ValueError(
                f"The lower cut-off, {as_percent(self.below)}, is above the upper one, "
                f"{as_percent(self.above)}. Both are probabilities of '{self.risk_of}'."
            )

    def __str__(self) -> str:
        return (
            f"rule out '{self.risk_of}' below a probability of {as_percent(self.below)}, "
            f"and answer it from {as_percent(self.above)}"
        )

    def check_classes(self, declared: Sequence[str]) -> None:
        check_named("The cut-offs name", [self.risk_of], declared)

    def check_weighed(self, classes: Sequence[str]) -> None:
        check_two_classes(classes, self.risk_of)

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        """Nothing is learned. The thresholds are `sure_from`, in the order of the classes."""
        return Settled(np.where(self._is_risk(tested.classes), self.above, 1 - self.below))

    def _is_risk(self, classes: Sequence[str]) -> Bools:
        return np.array([name == self.risk_of for name in classes])

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        return self.open_sets(rows, Span.at(rows.probabilities), thresholds, progress)

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        is_risk = self._is_risk(rows.classes)
        keeps_risk = span.most[:, is_risk] >= self.below - TOLERANCE
        keeps_other = span.least[:, is_risk] < self.above - TOLERANCE
        return np.where(is_risk, keeps_risk, keeps_other)

    def guarding(self, classes: Sequence[str], shares: Floats) -> Floats:
        return self._is_risk(classes).astype(float)

    def review(self, counts: RuleCounts) -> Review:
        by_class = counts.by_class
        if len(by_class) < 2:
            return Review()
        risk, other = by_class.loc[self.risk_of], by_class.drop(self.risk_of).iloc[0]
        sides = (
            (other.name, other["right"] + risk["missed"], risk["missed"]),
            (self.risk_of, risk["right"] + other["missed"], risk["right"]),
        )
        answers = ", and ".join(
            f"'{name}' for {percent(rows / counts.rows, 0)} of the rows"
            + (f" ({percent(at_risk / rows)} of them are '{self.risk_of}')" if rows else "")
            for name, rows, at_risk in sides
        )
        return Review(clause=f"the answer is {answers}", headline=f"Answers {answers}.")

    def _risk(self, row: Forecast, *cut_offs: float) -> str:
        """Give the risk with the decimals that it takes to tell it from the nearest cut-off."""
        risk = float(row.probabilities[list(row.classes).index(self.risk_of)])
        nearest = min(cut_offs, key=lambda cut_off: abs(cut_off - risk))
        is_close = percent(risk) == percent(nearest) and abs(risk - nearest) > TOLERANCE
        shown = told_apart(risk, nearest)[0] if is_close else percent(risk)
        return f"'{self.risk_of}' is {shown} probable"

    def why_decided(self, row: Forecast, thresholds: Floats, answer: int) -> str:
        is_risk = row.classes[answer] == self.risk_of
        side, cut_off = ("reaches", self.above) if is_risk else ("is below", self.below)
        risk = self._risk(row, cut_off)
        return f"Decided: {risk}, which {side} the cut-off of {as_percent(cut_off)}."

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        return (
            f"{self._risk(row, self.below, self.above)}, which is between the cut-offs of "
            f"{as_percent(self.below)} and {as_percent(self.above)}"
        )

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        return dict(vars(self))

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        risk = list(chances.classes).index(self.risk_of)
        least, most = (end[risk] for end in chances.ends())
        keeps_risk = f"{most} >= {p.number(self.below - TOLERANCE)}"
        keeps_other = f"{least} < {p.number(self.above - TOLERANCE)}"
        return [keeps_other, keeps_risk] if risk else [keeps_risk, keeps_other]

    def sure_from(self, thresholds: Floats) -> Sequence[float]:
        return thresholds.tolist()

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        raise NotImplementedError  # `check_weighed` has refused them


def check_two_classes(classes: Sequence[str], risk_of: str) -> None:
    if risk_of not in classes:
        raise ValueError(
            f"No row has the class '{risk_of}', so there is no risk to cut off. "
            f"Choose one of {quoted(classes)}."
        )
    if len(classes) > 2:
        raise ValueError(
            f"Cut-offs need two classes, and there are {len(classes)}: {quoted(classes)}. Merge "
            "them in Edit Domain, remove unused ones with Purge Domain, or choose another aim."
        )
