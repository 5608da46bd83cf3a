"""NCC and NCC-EDM as families."""

import numpy as np

from ..counting.counts import Counts
from ..credal.family import CountFamily, CredalFamily, Parameters, adversary_mass
from ..credal.points import Points, table_points
from .classifier import NaiveCredal
from .margin import RANGE_PRIORS


class NaiveFamily(CountFamily, CredalFamily[Counts]):
    def __init__(self, *, extremes_only: bool) -> None:
        self._extremes_only = extremes_only

    def build(self, state: Counts, parameters: Parameters) -> NaiveCredal:
        prior = parameters["s"], parameters["epsilon"]
        return NaiveCredal(state, *prior, extremes_only=self._extremes_only)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return adversary_mass(parameters)

    def points(self, state: Counts, parameters: Parameters, a: int, b: int) -> list[Points]:
        """The worst split may lie between the ends, so NCC's ranges are taken over a grid."""
        mass = adversary_mass(parameters)
        on_rival = np.linspace(0, mass, 2 if self._extremes_only else RANGE_PRIORS)
        return table_points(
            state, parameters["s"] - mass, [(mass - x, x) for x in on_rival], [a, b]
        )
