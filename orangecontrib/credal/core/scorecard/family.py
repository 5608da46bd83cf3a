"""The scorecard as a family."""

from collections.abc import Mapping
from typing import Any

from ..common.arrays import Ints
from ..common.progress import Progress
from ..counting.counts import Sample
from ..credal.family import CredalFamily, Parameters
from ..credal.points import Points
from .classifier import ScorecardCredal
from .fitting import fit_scorecard
from .pool import Pool
from .state import Scorecard


class ScorecardFamily(CredalFamily[Scorecard]):
    """The fit takes the `cases`, the `names`, and each feature's `cuts` from `number_cuts`."""

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Scorecard:
        return fit_scorecard(
            sample, parameters["cases"], parameters["names"], parameters["cuts"], progress
        )

    def precise(self, state: Scorecard, parameters: Parameters) -> Pool:
        return Pool(state)

    def build(self, state: Scorecard, parameters: Parameters) -> ScorecardCredal:
        return ScorecardCredal(state, parameters["s"], parameters["odds"])

    def assuming_mar(self, state: Scorecard, features: Ints) -> Scorecard:
        return state.assuming_mar(features)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return float(parameters["s"])

    def points(self, state: Scorecard, parameters: Parameters, a: int, b: int) -> list[Points]:
        return self.build(state, parameters).points(a, b)

    def to_arrays(self, state: Scorecard) -> dict[str, Any]:
        return state.to_arrays()

    def from_arrays(self, arrays: Mapping[str, Any]) -> Scorecard:
        return Scorecard.from_arrays(arrays)
