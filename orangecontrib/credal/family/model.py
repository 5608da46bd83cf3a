"""The model of any family: the core's state, with the names of its features and classes."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Instance, Table

from ..core.common.arrays import NON_MAR, Floats, Ints, Progress, no_progress
from ..core.counting.codes import Codes, as_mar, features_with
from ..core.credal.dominance import CredalClassifier
from ..core.credal.family import CredalFamily, Family
from ..core.network.precise import Precise
from ..data.classes import shared_classes, spread, true_classes
from ..data.encoding import Encoder
from ..data.marks import Mark
from ..data.matching import aligned
from ..data.notices import counted, notify, quoted
from ..data.tables import as_table
from ..inspection.explainer import Explainer
from ..inspection.explanation import Explanation, checked_pair, one_row, reasons_frame
from ..inspection.points import POINTS_CURE, EvidencePoints, named_terms
from ..interface.memo import once
from ..interface.model import Guesses, MatchedModel
from ..interface.parameters import Parameter, checked_params
from ..interface.saving import check_format
from ..prediction import SetPrediction

_T = TypeVar("_T")


def without_marks(codes: Codes, encoder: Encoder, name: str) -> Codes:
    """Return the codes with all gaps as MAR, naming the features whose marks that ignores."""
    if not len(marked := np.flatnonzero(features_with(codes, NON_MAR))):
        return codes
    notify(
        f"{name} takes all gaps as missing at random, and ignores the nonMAR marks of "
        f"{quoted(encoder.features[j].name for j in marked)}. NCC and TANC use them."
    )
    return as_mar(codes)


class FamilyModel(MatchedModel):
    """Calling a model gives the precise counterpart, so that Orange's own widgets work."""

    FAMILY: ClassVar[Family[Any]]
    PARAMETERS: ClassVar[tuple[Parameter, ...]]
    #: The version of what `__getstate__` returns.
    FORMAT: ClassVar[int] = 1

    def __init__(
        self, encoder: Encoder, state: Any, classes: Ints, params: dict[str, Any], name: str
    ) -> None:
        super().__init__(encoder.domain, encoder.original)
        self.name, self.params = name, params
        self.original_data = None
        self.used_vals = [classes]
        self._encoder, self._state = encoder, state
        self._class_names = [self.domain.class_var.values[c] for c in classes]
        #: What was built from the state, and the parameters that it was built with.
        self._parts: dict[str, Any] = {}
        self._built_with = deepcopy(params)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.name}' {self.params}>"

    @property
    def empty_classes(self) -> tuple[str, ...]:
        """The declared classes that were left out for having no training rows."""
        kept = set(self._class_names)
        return tuple(value for value in self.domain.class_var.values if value not in kept)

    @property
    def unused_features(self) -> tuple[str, ...]:
        """The features with a single value, such as numeric ones with no informative cut."""
        return tuple(v.name for v in self.domain.attributes if len(v.values) < 2)

    def _current_params(self) -> dict[str, Any]:
        """Return the checked parameters. A script may have changed `params` since the last call."""
        if self.params != self._built_with:
            if unknown := set(self.params) - {p.name for p in self.PARAMETERS}:
                raise ValueError(f"{self.name} has no parameter {quoted(sorted(unknown))}.")
            params = checked_params(self.PARAMETERS, self.params)
            for name in (p.name for p in self.PARAMETERS if p.needs_fit):
                if params.get(name) != self._built_with.get(name):
                    raise ValueError(f"{name} cannot change in a fitted model. Fit a new one.")
            self._parts, self._built_with = {}, params
        return self._built_with

    def _part(self, name: str, build: Callable[[Any, dict[str, Any]], _T]) -> _T:
        """Return what `build` makes of the state and the parameters, made once while they last."""
        params = self._current_params()
        if name not in self._parts:
            self._parts[name] = build(self._state, params)
        return self._parts[name]

    @property
    def _precise(self) -> Precise:
        return self._part("precise", self.FAMILY.precise)

    def _codes(self, data: Table) -> Codes:
        codes = once(self._encoder, data, self._encoder.encode)
        return codes if self.FAMILY.uses_marks else without_marks(codes, self._encoder, self.name)

    def _probabilities(self, codes: Codes) -> Floats:
        own = self._precise.probabilities(codes)
        return spread(own, self._class_names, self.domain.class_var)

    def _guesses(self, data: Table) -> Guesses:
        probabilities = self._probabilities(self._codes(data))
        return Guesses(probabilities.argmax(axis=1), probabilities)

    def predict(self, X: Floats) -> Floats:
        return self._probabilities(self._encoder.encode_array(X))

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        X = aligned(data, self.original_domain, self.domain.attributes).X
        targets = true_classes(self.domain.class_var, data)
        progress_callback(1)
        y = np.where(targets < 0, np.nan, targets)
        return Table.from_numpy(self.domain, X, y, ids=data.ids)

    def __getstate__(self) -> dict[str, Any]:
        """Keep plain data only: no training rows, and no private class that may move."""
        return {
            "format": self.FORMAT,
            "name": self.name,
            "params": dict(self._current_params()),
            "original_domain": self.original_domain,
            "domain": self.domain,
            "marks": [tuple(mark) for mark in self._encoder.marks],
            "classes": self.used_vals[0],
            "counts": self.FAMILY.to_arrays(self._state),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_format(saved, self.FORMAT)
        marks = [Mark(*mark) for mark in saved["marks"]]
        encoder = Encoder(saved["original_domain"], saved["domain"], marks)
        state = self.FAMILY.from_arrays(saved["counts"])
        FamilyModel.__init__(self, encoder, state, saved["classes"], saved["params"], saved["name"])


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


class CodedModel(NamedTuple):
    """A family's model as the core sees it, for trying out values that no table holds."""

    encode: Callable[[Table], Codes]
    features: list[DiscreteVariable]
    class_names: list[str]
    precise: Precise
    #: None if the model always names one class.
    classifier: CredalClassifier | None
    state: Any


def coded(model: object) -> CodedModel | None:
    if not isinstance(model, FamilyModel):
        return None
    classifier = model._classifier if isinstance(model, CredalModel) else None
    features = model._encoder.features
    return CodedModel(
        model._codes, features, model._class_names, model._precise, classifier, model._state
    )
