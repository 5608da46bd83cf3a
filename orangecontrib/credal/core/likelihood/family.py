"""LNCC as a family."""

from math import log

from ..counting.counts import Counts
from ..credal.family import CountFamily, CredalFamily, Parameters
from .classifier import LikelihoodCredal


class LikelihoodFamily(CountFamily, CredalFamily[Counts]):
    uses_marks = False
    counts_sparse = True

    def build(self, state: Counts, parameters: Parameters) -> LikelihoodCredal:
        return LikelihoodCredal(state, parameters["alpha"])

    def robustness_threshold(self, parameters: Parameters) -> float:
        return abs(log(parameters["alpha"]))

    def points(self, state: Counts, parameters: Parameters, a: int, b: int) -> None:
        """Which models are likely depends on the whole row, so a value has no points of its own."""
