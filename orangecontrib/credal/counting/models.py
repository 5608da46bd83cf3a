"""`CredalModel`, and the papers' models. Saved files name these classes in this module."""

from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np
from Orange.data import Table

from ..base import declarations as declared
from ..base.points import POINTS_CURE, EvidencePoints, chosen_pair, named_terms
from ..base.reading import Reading
from ..core.common.arrays import Floats
from ..core.common.progress import Progress, no_progress
from ..core.credal.family import CredalFamily
from ..core.likelihood.classifier import LikelihoodFamily
from ..core.naive.classifier import NaiveFamily
from ..core.tan.classifier import CredalTreeFamily, TreeFamily
from ..data.frames import indexed
from ..data.tables import NewRows, as_table
from ..data.words import counted
from ..explain.reasons import ExplainingModel
from ..explain.tried_reading import allowing_for_limits
from ..upgrades.pickles import upgraded
from .family import CodedModel, FamilyModel
from .gaps import GapReading
from .reading import CredalReading
from .structure import Structure


class CredalModel(FamilyModel, ExplainingModel):
    """A model that answers with the set of classes that the data cannot rule out."""

    FAMILY: ClassVar[CredalFamily[Any]]
    #: The parameter that `with_caution` sets.
    caution_parameter: ClassVar[str] = "s"
    #: Whether the bounds of a row with nonMAR gaps hold the probabilities of all its fillings.
    _BOUNDS_HOLD_GUESSES = True

    def _read(self, table: Table) -> Reading:
        codes = self._coded.encode(table, self.name)
        return allowing_for_limits(CredalReading(self, table, self._coded, codes))

    def robustness(self, data: NewRows, callback: Progress = no_progress) -> Floats:
        """Return how firm each answer is. A row is decided above `robustness_threshold`.

        With gaps, in the row or nonMAR ones in training, TANC's may be a lower bound. So may
        LNCC's with nonMAR gaps.

        `data` and `callback` are as in `predict_set`.
        """
        return indexed(self._read(as_table(data, self)).robustness(callback), data)

    @property
    def robustness_threshold(self) -> float:
        return self.FAMILY.robustness_threshold(self._coded.params)

    @property
    def robustness_help(self) -> str:
        return f"{self._ROBUSTNESS_MEANING} A row is decided above {self.robustness_threshold:.3g}."

    _ROBUSTNESS_MEANING = "About how many contrary cases it would take to unsettle the answer."

    def _describe_firmness(self, robustness: float, chance: str) -> str:
        """The `chance` is left out, as the papers' models are often far too sure."""
        cases = counted(round(robustness, 0 if robustness >= 3 else 1), "contrary case")
        return f"it would take about {cases} to unsettle this answer"

    def points(self, pair: tuple[str, str] | None = None) -> EvidencePoints:
        """Return every value's points for a `pair` of classes; by default the two largest.

        >>> from orangecontrib.credal import NCCLearner
        >>> NCCLearner()(Table("zoo")).points(("bird", "fish")).to_frame()["feature"][1]
        'legs'
        """
        names, params = self._coded.classes, self._coded.params
        a, b = chosen_pair(pair, names, self._coded.counts.per_class)
        if (found := self.FAMILY.points(self._state, params, a, b)) is None:
            raise ValueError(f"{self.name}'s evidence is not a sum of points. {POINTS_CURE}")
        terms = named_terms(found, self._encoder.features)
        return EvidencePoints((names[a], names[b]), tuple(names), terms)

    def with_caution(self, value: float) -> Self:
        """Return this model with `value` as its s, or alpha for LNCC, without counting again."""
        name = self.caution_parameter
        value = next(p for p in self.PARAMETERS if p.name == name).checked(value)
        params = {**self._coded.params, name: value}
        model = type(self)(self._encoder, self._state, self.used_vals[0], params, self.name)
        model._built = replace(model._built, family=self._built.family)
        model.training_profile = self.training_profile
        return model


class NCCModel(CredalModel):
    FAMILY: ClassVar[CredalFamily[Any]] = NaiveFamily(extremes_only=False)
    PARAMETERS = (declared.CAUTION, declared.EVEN_SHARE, declared.KEEP_EMPTY)


class NCCEDMModel(NCCModel):
    FAMILY = NaiveFamily(extremes_only=True)


class LNCCModel(CredalModel):
    """Its sets use no prior, but its best guess is smoothed, so a set may leave that guess out."""

    FAMILY = LikelihoodFamily()
    SAVED_AS = "LNCC model"
    PARAMETERS = (declared.LIKELIHOOD_CUT,)
    caution_parameter = "alpha"
    _BOUNDS_HOLD_GUESSES = False
    _ROBUSTNESS_MEANING = (
        "How much less likely, in logs, the best model that disagrees is. "
        "With nonMAR gaps the figure may be too low, never too high."
    )

    def _describe_firmness(self, robustness: float, chance: str) -> str:
        times = f"{np.exp(robustness):,.3g}" if robustness < 6.9 else "over 1,000"
        return f"the training data supports this answer {times} times as well as any other"

    def _read(self, table: Table) -> Reading:
        if self._coded.family.uses_marks:
            return super()._read(table)
        name = f"Until it is trained again, this saved {self.name} model"
        codes = self._coded.encode(table, name)
        return allowing_for_limits(CredalReading(self, table, self._coded, codes))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"uses_marks": self._coded.family.uses_marks}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        super().__setstate__(saved)
        if not upgraded(self.SAVED_AS, saved).get("uses_marks", True):
            self._built = replace(self._built, family=LikelihoodFamily(uses_marks=False))


class TreeAugmentedModel(FamilyModel):
    """A TAN or TANC model: each feature has the class and at most one feature as parents."""

    FAMILY: ClassVar[TreeFamily]
    #: Those of its learner. They are not saved, so a loaded model has None: unknown.
    preprocessors: tuple[Any, ...] | None = None

    _structure: tuple[CodedModel, Structure] | None = None

    @property
    def structure(self) -> Structure:
        coded = self._coded
        if self._structure is None or self._structure[0] is not coded:
            bounds = cache(partial(self.FAMILY.factor_bounds, coded.state, coded.params))
            self._structure = coded, Structure(coded.encoder, coded.state, coded.classes, bounds)
        return self._structure[1]


class TANModel(TreeAugmentedModel):
    FAMILY = TreeFamily()
    PARAMETERS = (declared.EVEN_PRIOR, declared.STRUCTURE, *declared.CONSTRAINTS)

    def _read(self, table: Table) -> Reading:
        codes = self._coded.encode(table, self.name)
        return allowing_for_limits(GapReading(self, table, self._coded, codes))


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
