"""A feature as a term sees it: its values, or runs of a number's intervals."""

from typing import NamedTuple

import numpy as np
from Orange.data import DiscreteVariable

from ..core.common.arrays import Floats, Ints
from ..data.discretization import discretized


class Axis(NamedTuple):
    feature: DiscreteVariable
    values: tuple[str, ...]
    #: The place among `values` of each of the feature's own values.
    places: Ints
    #: For a number: where one interval ends and the next begins.
    cuts: Floats

    @classmethod
    def of(cls, feature: DiscreteVariable) -> "Axis":
        cuts = np.array(getattr(feature.compute_value, "points", ()), dtype=float)
        return cls(feature, feature.values, np.arange(len(feature.values)), cuts)

    def joined(self, is_step: np.ndarray) -> "Axis":
        """Keep only the cuts at which `is_step`."""
        cuts = self.cuts[is_step]
        intervals = discretized(self.feature.compute_value.variable, cuts.tolist())
        values = intervals.values if len(cuts) else ("any",)
        return Axis(self.feature, values, np.append(0, is_step.cumsum()), cuts)

    def cut_texts(self) -> list[str]:
        source = self.feature.compute_value.variable
        return [source.str_val(cut) if source.is_time else f"{cut:.6g}" for cut in self.cuts]
