"""Tests of whether one learner is better than another."""

from typing import Literal, NamedTuple

import numpy as np
from baycomp.single import Posterior

from ..core.common.arrays import Floats

_LEVEL = 0.05


class RankTest(NamedTuple):
    """The weight of the rows that the first learner wins and loses, and the p-value."""

    wins: float
    losses: float
    p_value: float

    @property
    def outcome(self) -> Literal["win", "tie", "loss"]:
        """The first learner's result at the 5% level."""
        if self.p_value >= _LEVEL:
            return "tie"
        return "win" if self.wins > self.losses else "loss"


class BayesianComparison(NamedTuple):
    """The probabilities that the first learner's score is higher, about the same, and lower."""

    higher: float
    negligible: float
    lower: float


def correlated_t_test(differences: Floats, test_to_train: float, rope: float) -> BayesianComparison:
    """Compare scores over folds that share training rows (Nadeau and Bengio's correction)."""
    if not rope >= 0:
        raise ValueError(f"rope must be 0 or more, not {rope!r}.")
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return BayesianComparison(np.nan, np.nan, np.nan)
    mean = float(differences.mean())
    variance = float(differences.var(ddof=1)) * (1 / len(differences) + test_to_train)
    if variance < 1e-24:
        return BayesianComparison(float(mean > rope), float(abs(mean) <= rope), float(mean < -rope))
    lower, *_, higher = Posterior(mean, variance, len(differences) - 1, rope).probs()
    return BayesianComparison(float(higher), max(0.0, float(1 - lower - higher)), float(lower))
