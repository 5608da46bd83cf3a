"""The model of a family that answers with sets."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from Orange.data import Instance, Table

from ..core.common.arrays import Floats
from ..core.common.progress import Progress, no_progress
from ..core.credal.dominance import CredalClassifier
from ..core.credal.family import CredalFamily
from ..data.classes import shared_classes, spread
from ..data.tables import as_table
from ..data.words import counted
from ..inspection.explainer import Explainer
from ..inspection.explanation import Explanation, checked_pair, one_row, reasons_frame
from ..inspection.points import POINTS_CURE, EvidencePoints, named_terms
from ..prediction import SetPrediction
from .model import FamilyModel


class CredalModel(FamilyModel):
    """A model that answers with the set of classes that the data cannot rule out.

    `callback` is told the share of the work done, and cancels it by raising.
    """

    FAMILY: ClassVar[CredalFamily[Any]]
    #: The parameter that `with_caution` sets.
    caution_parameter: ClassVar[str] = "s"

    @property
    def _classifier(self) -> CredalClassifier:
        return self._part("classifier", self.FAMILY.build)

    def predict_set(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> SetPrediction:
        """Return each row's undominated classes, in the order of the table's own classes."""
        data = as_table(data)
        mask, approximate = self._classifier.undominated(self._codes(data), callback)
        class_var = shared_classes(self.domain.class_var, data)
        return SetPrediction(
            spread(mask, self._class_names, class_var), class_var, approximate, self
        )

    def probability_bounds(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return lower and upper probabilities, with columns as in `predict_set`.

        They are exact for NCC-EDM and TANC on complete data. Elsewhere they are an outer bound:
        never too narrow, perhaps too wide.
        """
        data = as_table(data)
        bounds = self._classifier.probability_bounds(self._codes(data), callback)
        class_var = shared_classes(self.domain.class_var, data)
        lower, upper = (spread(bound, self._class_names, class_var) for bound in bounds)
        return lower, upper

    def robustness(self, data: Table | Instance, callback: Progress = no_progress) -> Floats:
        """Return how firm each answer is. A row is decided above `robustness_threshold`.

        With gaps, in the row or nonMAR ones in training, TANC's may be a lower bound.
        """
        return self._classifier.robustness(self._codes(as_table(data)), callback)

    @property
    def robustness_threshold(self) -> float:
        return self.FAMILY.robustness_threshold(self._current_params())

    @property
    def robustness_help(self) -> str:
        return f"{self._ROBUSTNESS_MEANING} A row is decided above {self.robustness_threshold:.3g}."

    _ROBUSTNESS_MEANING = "About how many contrary cases it would take to unsettle the answer."

    def _describe_firmness(self, robustness: float) -> str:
        cases = counted(round(robustness, 0 if robustness >= 3 else 1), "contrary case")
        return f"it would take about {cases} to unsettle this answer"

    def explain(self, row: Table | Instance, pair: tuple[str, str] | None = None) -> Explanation:
        """Say why one row gets its set, comparing `pair` or else the two leading classes."""
        return self._explainer.explain(np.asarray(self._codes(one_row(row)))[0], pair)

    def explain_all(
        self, data: Table | Instance, callback: Progress = no_progress, *, details: bool = False
    ) -> pd.DataFrame:
        """Return a row per row: `explain`'s cause and sentence, `best_guess` and `measure_next`.

        `details` adds `cause_features`, and the `rival` class that keeps the row open.
        """
        return reasons_frame(
            self._explainer.reasons(self._codes(as_table(data)), callback), details
        )

    def points(self, pair: tuple[str, str] | None = None) -> EvidencePoints:
        """Return every value's points for one class against a rival; by default the two largest.

        >>> from orangecontrib.credal import NCCLearner
        >>> NCCLearner()(Table("zoo")).points(("bird", "fish")).to_frame()["feature"][1]
        'legs'
        """
        names, params = self._class_names, self._current_params()
        if len(names) < 2:
            raise ValueError(f"Training had no class but '{names[0]}', so nothing has points.")
        largest = np.argsort(-self._classifier.counts.per_class, kind="stable")[:2]
        a, b = sorted(largest.tolist(), reverse=True) if pair is None else checked_pair(pair, names)
        if (found := self.FAMILY.points(self._state, params, a, b)) is None:
            raise ValueError(f"{self.name}'s evidence is not a sum of points. {POINTS_CURE}")
        terms = named_terms(found, self._encoder.features)
        return EvidencePoints((names[a], names[b]), tuple(names), terms)

    @property
    def _explainer(self) -> Explainer:
        family, state, params = self.FAMILY, self._state, self._current_params()
        return Explainer(
            self._classifier,
            self._precise,
            lambda features: family.build(family.assuming_mar(state, features), params),
            self._encoder.features,
            self._class_names,
            self._describe_firmness,
        )

    def with_caution(self, value: float) -> Self:
        """Return this model with another s, or alpha for LNCC, without counting again."""
        name = self.caution_parameter
        value = next(p for p in self.PARAMETERS if p.name == name).checked(value)
        params = {**self._current_params(), name: value}
        return type(self)(self._encoder, self._state, self.used_vals[0], params, self.name)
