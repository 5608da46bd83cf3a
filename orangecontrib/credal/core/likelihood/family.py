"""LNCC as a family."""

from math import log

from ..counting.counts import Counts
from ..credal.family import CountFamily, CredalFamily, Parameters
from .classifier import LikelihoodCredal


class LikelihoodFamily(CountFamily, CredalFamily[Counts]):
    uses_marks = False

    def build(self, state: Counts, parameters: Parameters) -> LikelihoodCredal:
        return LikelihoodCredal(state, parameters["alpha"])

    def robustness_threshold(self, parameters: Parameters) -> float:
        return abs(log(parameters["alpha"]))
