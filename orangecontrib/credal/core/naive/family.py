"""NCC and NCC-EDM as families."""

from ..counting.counts import Counts
from ..credal.family import CountFamily, CredalFamily, Parameters, adversary_mass
from .classifier import NaiveCredal


class NaiveFamily(CountFamily, CredalFamily[Counts]):
    def __init__(self, *, extremes_only: bool) -> None:
        self._extremes_only = extremes_only

    def build(self, state: Counts, parameters: Parameters) -> NaiveCredal:
        prior = parameters["s"], parameters["epsilon"]
        return NaiveCredal(state, *prior, extremes_only=self._extremes_only)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return adversary_mass(parameters)
