"""The papers' fitted models. Saved files name these classes, so they stay in this module."""

from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from .core.counting.counts import Counts
from .core.credal.family import CredalFamily
from .core.likelihood.family import LikelihoodFamily
from .core.naive.family import NaiveFamily
from .core.tan.family import CredalTreeFamily, TreeFamily
from .family.credal import CredalModel
from .family.model import FamilyModel
from .inspection.structure import Structure
from .interface import declarations as declared


class NCCModel(CredalModel):
    FAMILY: ClassVar[CredalFamily[Any]] = NaiveFamily(extremes_only=False)
    PARAMETERS = (declared.CAUTION, declared.EVEN_SHARE, declared.KEEP_EMPTY)


class NCCEDMModel(NCCModel):
    FAMILY = NaiveFamily(extremes_only=True)


class LNCCModel(CredalModel):
    """Its sets use no prior, but its best guess is smoothed, so a set may leave that guess out."""

    FAMILY = LikelihoodFamily()
    PARAMETERS = (declared.LIKELIHOOD_CUT,)
    caution_parameter = "alpha"
    _ROBUSTNESS_MEANING = "How much less likely, in logs, the best model that disagrees is."

    def _describe_firmness(self, robustness: float) -> str:
        times = f"{np.exp(robustness):,.3g}" if robustness < 6.9 else "over 1,000"
        return f"every model that disagrees is {times} times less likely than the best, or worse"


class TreeAugmentedModel(FamilyModel):
    """A TAN or TANC model: each feature has the class and at most one feature as parents."""

    FAMILY: ClassVar[TreeFamily]
    #: Those of its learner. They are not saved, so a loaded model has None: unknown.
    _preprocessors: Any = None

    @property
    def structure(self) -> Structure:
        return self._part("structure", self._named_structure)

    def _named_structure(self, counts: Counts, params: dict[str, Any]) -> Structure:
        bounds = cache(partial(self.FAMILY.factor_bounds, counts, params))
        return Structure(self._encoder, counts, self._class_names, bounds)


class TANModel(TreeAugmentedModel):
    FAMILY = TreeFamily()
    PARAMETERS = (declared.EVEN_PRIOR, declared.STRUCTURE, *declared.CONSTRAINTS)


class TANCModel(CredalModel, TreeAugmentedModel):
    FAMILY: ClassVar[CredalTreeFamily] = CredalTreeFamily()
    PARAMETERS = (
        declared.CAUTION,
        declared.EVEN_SHARE,
        declared.STRUCTURE,
        declared.PRIOR_KIND,
        declared.KEEP_EMPTY,
        *declared.CONSTRAINTS,
    )
    _ROBUSTNESS_MEANING = (
        f"{CredalModel._ROBUSTNESS_MEANING} With gaps the figure may be too low, never too high."
    )
