"""What sets of classes come to for one class against the rest."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Bools
from .intervals import Estimate, Resampler


class Sides(NamedTuple):
    """Per row: its set holds the class; it holds some other; and it holds only one."""

    keeps_class: Bools
    keeps_other: Bools
    is_decided: Bools

    @classmethod
    def of(cls, sets: Bools, column: int) -> "Sides":
        sizes, keeps_class = sets.sum(axis=1), sets[:, column]
        return cls(keeps_class, sizes > keeps_class, sizes == 1)

    def measures(self, is_event: Bools, cases: Resampler) -> dict[str, Estimate]:
        return {
            "sensitivity": cases.share(self.keeps_class, among=is_event),
            "specificity": cases.share(self.keeps_other, among=~is_event),
            "ppv": cases.share(is_event, among=~self.keeps_other),
            "npv": cases.share(~is_event, among=~self.keeps_class),
            "decided": cases.share(self.is_decided, among=np.ones(len(is_event), dtype=bool)),
        }

    def roc_points(self, is_event: Bools, cases: Resampler) -> list[list[float]]:
        """Return the false and the true positive rate: first with the undecided rows counted as
        positive, and then as negative. There are none unless both sides have rows.
        """
        if is_event.all() or not is_event.any():
            return []
        return [
            [float(np.average(flags, weights=cases.weights * x)) for x in (~is_event, is_event)]
            for flags in (self.keeps_class, ~self.keeps_other)
        ]
