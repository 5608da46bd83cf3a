"""Set-valued predictions, and the columns that they add to a table."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import (
    DiscreteVariable,
    Instance,
    Table,
)
from Orange.data.util import SharedComputeValue, get_unique_names

from .core.common.arrays import Bools, Floats, Ints, distinct_rows
from .core.common.progress import Progress, no_progress, part_of
from .data.classes import shared_classes, spread, true_classes
from .data.tables import as_table, with_metas
from .data.words import cell_text, set_text
from .inspection.columns import Findings, column_cells, column_variable, wanted_columns
from .inspection.explanation import reasons_frame
from .inspection.reasons import plain_reasons, reasons_of
from .interface.memo import reading_once
from .interface.model import guesses
from .interface.protocols import offers
from .interface.saving import check_format

#: The version of the recipes that saved tables keep. Format 1 has no reasons.
_FORMAT = 2


@dataclass(frozen=True, eq=False)
class SetPrediction:
    """For each row, the classes that the data cannot rule out."""

    #: rows × classes, in the order of `class_var.values`
    mask: Bools
    class_var: DiscreteVariable
    #: Per row: an outer bound was used, so the set may hold an extra class.
    approximate: Bools
    #: The model, if one model gave all these sets.
    model: Model | None = field(default=None, repr=False)
    #: Lower and upper probabilities, and robustness, if `predict_set` was asked for them.
    bounds: tuple[Floats, Floats] | None = field(default=None, repr=False)
    robustness: Floats | None = field(default=None, repr=False)
    #: What `explain_all` gives with its details, if `predict_set` was asked for reasons.
    reasons: pd.DataFrame | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.mask)

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(self.mask.sum(axis=1))

    @property
    def determinate(self) -> Bools:
        return np.asarray(self.sizes == 1)

    def labels(self) -> list[tuple[str, ...]]:
        """Return a tuple of class names per row."""
        sets, which = self._distinct_sets
        return [sets[index] for index in which.tolist()]

    def texts(self) -> np.ndarray:
        """Return each row's set as readable text, like "a or b"."""
        sets, which = self._distinct_sets
        return np.array([set_text(names) for names in sets], dtype=object)[which]

    def holds_true_class(self, data: Table) -> Floats:
        """Return 1 where the set holds the row's class, 0 where not, and NaN if it has none."""
        self._check_rows(data)
        truth = true_classes(self.class_var, data)
        return np.where(truth >= 0, self.mask[np.arange(len(self)), truth], np.nan)

    def to_table(
        self,
        data: Table,
        *,
        name: str | None = None,
        bounds: bool = False,
        robustness: bool = False,
        reasons: bool = False,
    ) -> Table:
        """Return `data` with the prediction as meta columns whose names start with `name`.

        `reasons` adds the best guess, the cause, the reason, what to measure next and, if any
        row's class is known, the outcome.
        """
        self._check_rows(data)
        sets = self._having(data, bounds, robustness, reasons)
        found = Findings(sets, sets.holds_true_class(data) if reasons else None)
        name = name or getattr(self.model, "name", None) or "Prediction"
        robustness = robustness and sets.robustness is not None
        wanted = wanted_columns(found, bounds, robustness)
        shared = self.model and _Predictor(self.model, self.class_var, bounds, robustness, reasons)
        names = get_unique_names(
            data.domain, [f"{cell_text(name)} {title}" for title, _, _ in wanted]
        )
        columns = []
        for unique, (_, kind, c) in zip(names, wanted, strict=True):
            recipe = shared and _Column(shared, kind, c)
            variable = column_variable(unique, kind, self.class_var, recipe)
            columns.append((variable, column_cells(found, kind, c)))
        return with_metas(data, columns)

    def _having(
        self, data: Table, bounds: bool, robustness: bool, reasons: bool
    ) -> "SetPrediction":
        """Return these sets, or else the model's again with all that is asked for."""
        parts = (bounds, self.bounds), (robustness, self.robustness), (reasons, self.reasons)
        if not any(is_wanted and part is None for is_wanted, part in parts):
            return self
        if self.model is None:
            raise ValueError("Reasons, bounds and robustness need the model; these sets have none.")
        sets = predict_set(self.model, data, bounds, robustness, reasons=reasons)
        return _in_classes(sets, self.class_var)

    @cached_property
    def _distinct_sets(self) -> tuple[list[tuple[str, ...]], Ints]:
        first, which = distinct_rows(np.packbits(self.mask, axis=1))
        names = self.class_var.values
        return [tuple(names[c] for c in np.flatnonzero(row)) for row in self.mask[first]], which

    def _check_rows(self, data: Table) -> None:
        if len(data) != len(self):
            raise ValueError(
                f"These sets are for {len(self):,} rows, and the table has {len(data):,}. "
                "Pass the table that they were predicted for."
            )


def predict_set(
    model: Model,
    data: Table | Instance,
    bounds: bool = False,
    robustness: bool = False,
    callback: Progress = no_progress,
    *,
    reasons: bool = False,
) -> SetPrediction:
    """Return any classifier's sets, with probability bounds, robustness and reasons if wanted.

    An ordinary model gives sets of one class, its probabilities as both bounds, and no robustness.

    >>> from Orange.classification import NaiveBayesLearner
    >>> iris = Table("iris")
    >>> predict_set(NaiveBayesLearner()(iris), iris[0]).labels()
    [('Iris-setosa',)]
    """
    data, offered = as_table(data), offers(model)
    report = part_of(callback, 0, 0.3) if reasons else callback
    with reading_once():
        if offered.predict_set:
            sets = _checked_sets(offered.predict_set(data, part_of(report, 0, 0.3)), model, data)
        else:
            sets = _single_classes(model, data)
        if bounds and offered.probability_bounds:
            found = offered.probability_bounds(data, part_of(report, 0.3, 0.5))
            sets = replace(sets, bounds=found)
        elif bounds:
            sets = replace(sets, bounds=precise_bounds(model, data, sets.class_var))
        if robustness and offered.robustness:
            sets = replace(sets, robustness=offered.robustness(data, part_of(report, 0.5, 1)))
        if reasons:
            why = reasons_of(model, data, part_of(callback, 0.3, 1))
            why = plain_reasons(model, data, sets.mask, sets.class_var) if why is None else why
            sets = replace(sets, reasons=reasons_frame(why, details=True))
    return sets


def _checked_sets(sets: SetPrediction, model: Model, data: Table) -> SetPrediction:
    """A model from elsewhere must keep the promises that scores and columns rest on."""
    if sets.mask.shape != (len(data), len(sets.class_var.values)) or not sets.sizes.all():
        raise ValueError(
            f"{type(model).__name__}.predict_set must give every row at least one class, "
            "in a mask of rows × classes."
        )
    return sets if sets.model is model else replace(sets, model=model)


def _single_classes(model: Model, data: Table) -> SetPrediction:
    found, own = guesses(model, data), model.domain.class_var
    class_var = shared_classes(own, data)
    mask = found.in_classes(own, class_var).best[:, None] == np.arange(len(class_var.values))
    return SetPrediction(mask, class_var, np.zeros(len(data), dtype=bool), model)


def precise_bounds(
    model: Model, data: Table, class_var: DiscreteVariable | None = None
) -> tuple[Floats, Floats]:
    """Return a model's probabilities as both of their bounds."""
    found, own = guesses(model, data), model.domain.class_var
    probabilities = found.in_classes(own, class_var or shared_classes(own, data)).probabilities
    return probabilities, probabilities


def _in_classes(sets: SetPrediction, class_var: DiscreteVariable) -> SetPrediction:
    def moved(values: np.ndarray) -> np.ndarray:
        return spread(values, list(sets.class_var.values), class_var)

    bounds = sets.bounds and (moved(sets.bounds[0]), moved(sets.bounds[1]))
    return replace(sets, mask=moved(sets.mask), class_var=class_var, bounds=bounds)


# Saved tables refer to the next two classes by name and field: keep both as they are.
@dataclass(frozen=True)
class _Predictor:
    """Runs the model once for all the columns, when Apply Domain asks for them."""

    model: Model
    class_var: DiscreteVariable
    bounds: bool
    robustness: bool
    reasons: bool = False
    format: int = field(default=_FORMAT, compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, _FORMAT, "table of predictions")
        vars(self).update({"reasons": False, **state})

    def __call__(self, data: Table) -> Findings:
        sets = predict_set(self.model, data, self.bounds, self.robustness, reasons=self.reasons)
        holds_truth = sets.holds_true_class(data) if self.reasons else None
        return Findings(_in_classes(sets, self.class_var), holds_truth)


class _Column(SharedComputeValue):
    def __init__(self, predictor: _Predictor, kind: str, c: int) -> None:
        super().__init__(predictor)
        self.kind, self.c = kind, c

    def compute(self, _data: Table, found: Findings) -> np.ndarray:
        return column_cells(found, self.kind, self.c)

    def __eq__(self, other: Any) -> bool:
        return bool(super().__eq__(other)) and (self.kind, self.c) == (other.kind, other.c)

    def __hash__(self) -> int:
        return hash((super().__hash__(), self.kind, self.c))
