"""The fitted models. Saved files name these classes, so they stay in this module."""

from copy import copy
from dataclasses import fields
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from Orange.classification import Model
from Orange.data import Instance, Table

from .core.common.arrays import MAR, NON_MAR, Floats, Ints, Progress, no_progress
from .core.counting.counts import Counts
from .core.credal.dominance import CredalClassifier
from .core.likelihood.classifier import LikelihoodCredal
from .core.naive.classifier import NaiveCredal
from .core.network.precise import PreciseClassifier
from .core.tan.classifier import TreeCredal
from .data.classes import as_table_declares, shared_classes, spread, true_classes
from .data.encoding import Encoder
from .data.marks import Mark
from .data.matching import aligned
from .data.notices import counted, notify, quoted
from .data.tables import as_table
from .inspection.explanation import Explainer, Explanation
from .inspection.structure import Structure
from .interface.parameters import checked
from .prediction import SetPrediction

#: The version of what `__getstate__` returns.
_FORMAT = 1


def note_ignored_marks(codes: Ints, encoder: Encoder, name: str) -> Ints:
    """Return the codes with all gaps as MAR, naming the features whose marks that ignores."""
    if codes.size == 0 or codes.min() > NON_MAR:
        return codes
    marked = np.flatnonzero((codes == NON_MAR).any(axis=0))
    notify(
        f"{name} takes all gaps as missing at random, and ignores the nonMAR marks of "
        f"{quoted(encoder.features[j].name for j in marked)}. NCC and TANC use them."
    )
    return np.maximum(codes, MAR)


class _CountModel(Model):
    """Calling a model gives the precise counterpart, so that Orange's own widgets work."""

    _matches_columns = True
    #: Whether the method has a meaning for nonMAR gaps.
    _uses_marks: ClassVar[bool] = True

    def __init__(
        self, encoder: Encoder, counts: Counts, classes: Ints, params: dict[str, Any], name: str
    ) -> None:
        super().__init__(encoder.domain, encoder.original)
        self.name, self.params = name, params
        self.original_data = None
        self.used_vals = [classes]
        self._encoder, self._counts = encoder, counts
        self._class_names = [self.domain.class_var.values[c] for c in classes]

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

    @cached_property
    def _precise(self) -> PreciseClassifier:
        return PreciseClassifier(self._counts, self.params.get("s", 1.0))

    def _encode(self, data: Table) -> Ints:
        codes = self._encoder.encode(data)
        return codes if self._uses_marks else note_ignored_marks(codes, self._encoder, self.name)

    def _probabilities(self, codes: Ints) -> Floats:
        return spread(self._precise.probabilities(codes), self._class_names, self.domain.class_var)

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if not isinstance(data, Table | Instance) or ret not in range(3):
            return super().__call__(data, ret)
        table = as_table(data)
        probabilities = self._probabilities(self._encode(table))
        probabilities = as_table_declares(probabilities, self.domain.class_var, table)
        rows = slice(None) if data is table else 0
        values, probabilities = probabilities.argmax(axis=1)[rows], probabilities[rows]
        return (values, probabilities, (values, probabilities))[ret]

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
            "format": _FORMAT,
            "name": self.name,
            "params": self.params,
            "original_domain": self.original_domain,
            "domain": self.domain,
            "marks": [tuple(mark) for mark in self._encoder.marks],
            "classes": self.used_vals[0],
            "counts": {field.name: getattr(self._counts, field.name) for field in fields(Counts)},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _FORMAT:
            raise ValueError(
                "A later release of Orange3-Credal saved this model. Update the add-on."
            )
        marks = [Mark(*mark) for mark in state["marks"]]
        encoder = Encoder(state["original_domain"], state["domain"], marks)
        counts = Counts(**state["counts"])
        _CountModel.__init__(
            self, encoder, counts, state["classes"], state["params"], state["name"]
        )


class CredalModel(_CountModel):
    """A model that answers with the set of classes that the data cannot rule out.

    `callback` is told the share of the work done, and cancels it by raising.
    """

    _caution: ClassVar[str] = "s"

    def _build(self, counts: Counts) -> CredalClassifier:
        raise NotImplementedError

    @cached_property
    def _classifier(self) -> CredalClassifier:
        return self._build(self._counts)

    def predict_set(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> SetPrediction:
        """Return each row's undominated classes, in the order of the table's own classes."""
        data = as_table(data)
        mask, approximate = self._classifier.undominated(self._encode(data), callback)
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
        bounds = self._classifier.probability_bounds(self._encode(data), callback)
        class_var = shared_classes(self.domain.class_var, data)
        lower, upper = (spread(bound, self._class_names, class_var) for bound in bounds)
        return lower, upper

    def robustness(self, data: Table | Instance, callback: Progress = no_progress) -> Floats:
        """Return how firm each answer is. A row is decided above `robustness_threshold`."""
        return self._classifier.robustness(self._encode(as_table(data)), callback)

    @property
    def robustness_threshold(self) -> float:
        return float(self.params["s"] * (1 - self.params["epsilon"]))

    def explain(self, row: Table | Instance, pair: tuple[str, str] | None = None) -> Explanation:
        """Say why one row gets its set, comparing `pair` or else the two leading classes."""
        table = as_table(row)
        if len(table) != 1:
            raise ValueError(f"explain takes one row, like data[3], not {len(table):,}.")
        explainer = Explainer(
            self._classifier,
            self._precise,
            self._build,
            self._encoder.features,
            self._class_names,
            self._describe_firmness,
        )
        return explainer.explain(self._encode(table)[0], pair)

    def _describe_firmness(self, robustness: float) -> str:
        cases = counted(round(robustness, 0 if robustness >= 3 else 1), "contrary case")
        return f"it would take about {cases} to unsettle this answer"

    def with_caution(self, value: float) -> Self:
        """Return this model with another s, or alpha for LNCC, without counting again."""
        model = copy(self)
        model.params = {**self.params, self._caution: checked(self._caution, value)}
        return model


class NCCModel(CredalModel):
    _extremes_only: ClassVar[bool] = False

    def _build(self, counts: Counts) -> CredalClassifier:
        prior = self.params["s"], self.params["epsilon"]
        return NaiveCredal(counts, *prior, extremes_only=self._extremes_only)


class NCCEDMModel(NCCModel):
    _extremes_only = True


class LNCCModel(CredalModel):
    _caution = "alpha"
    _uses_marks = False

    def _build(self, counts: Counts) -> CredalClassifier:
        return LikelihoodCredal(counts, self.params["alpha"])

    @property
    def robustness_threshold(self) -> float:
        return abs(float(np.log(self.params["alpha"])))

    def _describe_firmness(self, robustness: float) -> str:
        times = f"{np.exp(robustness):,.3g}" if robustness < 6.9 else "over 1,000"
        return f"every model that disagrees is {times} times less likely than the best, or worse"


class TreeAugmentedModel(_CountModel):
    """A TAN or TANC model: each feature has the class and at most one feature as parents."""

    def _factor_bounds(self) -> list[tuple[Floats, Floats]]:
        return self._precise.factor_bounds()

    @cached_property
    def structure(self) -> Structure:
        return Structure(self._encoder, self._counts, self._class_names, cache(self._factor_bounds))


class TANModel(TreeAugmentedModel):
    _uses_marks = False


class TANCModel(CredalModel, TreeAugmentedModel):
    def _build(self, counts: Counts) -> TreeCredal:
        prior = self.params["s"], self.params["epsilon"]
        return TreeCredal(counts, *prior, local=self.params["prior"] == "local")

    def _factor_bounds(self) -> list[tuple[Floats, Floats]]:
        return self._build(self._counts).factor_bounds()
