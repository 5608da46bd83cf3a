"""LNCC as a family."""

from math import log

from ..common.progress import Progress
from ..counting.counts import Counts, Sample
from ..credal.family import CountFamily, CredalFamily, Parameters
from .classifier import LikelihoodCredal
from .fillings import count_for_fillings


class LikelihoodFamily(CountFamily, CredalFamily[Counts]):
    def __init__(self, *, uses_marks: bool = True) -> None:
        self.uses_marks = uses_marks

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Counts:
        return count_for_fillings(sample, progress)

    def build(self, state: Counts, parameters: Parameters) -> LikelihoodCredal:
        return LikelihoodCredal(state, parameters["alpha"])

    def robustness_threshold(self, parameters: Parameters) -> float:
        return abs(log(parameters["alpha"]))
