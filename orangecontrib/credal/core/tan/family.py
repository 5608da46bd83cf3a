"""TAN and TANC as families."""

from ..common.arrays import Floats, Ints
from ..common.progress import Progress, part_of
from ..counting.counts import Counts, Sample
from ..credal.family import CountFamily, CredalFamily, Parameters, adversary_mass
from ..credal.points import Points, table_points
from ..structure.rules import learn_parents
from .classifier import TreeCredal
from .gap_rows import count_with_gap_rows, with_mar


class TreeFamily(CountFamily):
    """`structure` is the name of a rule, or each feature's parent. A rule obeys `constraints`."""

    uses_marks = False

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Counts:
        parents = parameters["structure"]
        if isinstance(parents, str):
            learning, progress = part_of(progress, 0, 0.9), part_of(progress, 0.9, 1)
            parents = learn_parents(sample, parents, learning, parameters.get("constraints"))
        return count_with_gap_rows(sample, parents, progress)

    def factor_bounds(self, state: Counts, parameters: Parameters) -> list[tuple[Floats, Floats]]:
        """Return each feature's lower and upper table, as classes × parent's values × values."""
        return self.precise(state, parameters).factor_bounds()


class CredalTreeFamily(TreeFamily, CredalFamily[Counts]):
    uses_marks = True

    def build(self, state: Counts, parameters: Parameters) -> TreeCredal:
        prior = parameters["s"], parameters["epsilon"]
        return TreeCredal(state, *prior, local=parameters["prior"] == "local")

    def factor_bounds(self, state: Counts, parameters: Parameters) -> list[tuple[Floats, Floats]]:
        return self.build(state, parameters).factor_bounds()

    def assuming_mar(self, state: Counts, features: Ints) -> Counts:
        return with_mar(state, features)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return adversary_mass(parameters)

    def points(self, state: Counts, parameters: Parameters, a: int, b: int) -> list[Points]:
        mass = adversary_mass(parameters)
        splits = [(mass, mass)] if parameters["prior"] == "local" else [(0, mass), (mass, 0)]
        return table_points(state, parameters["s"] - mass, splits, [a, b])
