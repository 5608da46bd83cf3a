"""Set-valued predictions of any classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import (
    DiscreteVariable,
    Domain,
    Table,
)
from Orange.data.util import SharedComputeValue, get_unique_names

from .base.answer_columns import Answered, column_cells, column_variable, wanted_columns
from .base.disclosure import without_metas
from .base.model import MatchedModel, read
from .base.notebook import short_repr, summary_html
from .base.parameters import NumberParameter
from .base.reading import NoIntervalError, Reading
from .core.common.arrays import Bools, Floats, Ints, distinct_rows
from .core.common.progress import Progress, no_progress, part_of
from .data.classes import spread, true_classes, with_outcomes
from .data.frames import index_of, indexed
from .data.tables import NewRows, as_table, with_metas
from .data.words import answer_text, cell_text, counted, in_order, set_text
from .upgrades.pickles import format_of, upgraded

_LEVEL = NumberParameter("level", "Level", least=0, most=1, excludes_least=True, excludes_most=True)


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
    #: The index of the frame that the rows came in, if they did.
    index: pd.Index | None = field(default=None, repr=False)
    #: The classes from the lowest to the highest, if the sets are ranges of them.
    order: tuple[str, ...] = field(default=(), repr=False)

    def __repr__(self) -> str:
        return short_repr(self, self._gist())

    def _repr_html_(self) -> str:
        return summary_html("Answers", [self._gist()], {"": self.to_frame()})

    def _gist(self) -> str:
        return f"{int(self.determinate.sum()):,} of {counted(len(self), 'row')} decided."

    def __len__(self) -> int:
        return len(self.mask)

    @cached_property
    def sizes(self) -> Ints:
        return np.asarray(self.mask.sum(axis=1))

    @property
    def determinate(self) -> Bools:
        return np.asarray(self.sizes == 1)

    def labels(self) -> list[tuple[str, ...]]:
        """Return a tuple of class names per row. Ordered classes come from the lowest up."""
        sets, which = self._distinct_sets
        return [sets[index] for index in which.tolist()]

    def texts(self) -> np.ndarray:
        """Return each row's set as readable text, like "a or b". A decided row's is its class.

        Ordered classes read like "2 to 4". For the rows of a frame it is a Series.
        """
        texts = self._written(partial(answer_text, classes=self.class_var.values, order=self.order))
        return texts if self.index is None else pd.Series(texts, self.index, name="answer")

    def to_frame(self) -> pd.DataFrame:
        """Return each row's `answer`, whether it is `decided`, and whether it includes each class.

        It has the index of the frame that was predicted, or else the rows' numbers.
        """
        columns = {"answer": np.asarray(self.texts()), "decided": self.determinate}
        for c, name in enumerate(self.class_var.values):
            columns[f"includes ({name})"] = self.mask[:, c]
        if self.approximate.any():
            columns["approximate"] = self.approximate
        return pd.DataFrame(columns, self.index)

    def _written(self, write: Callable[[tuple[str, ...]], str]) -> np.ndarray:
        sets, which = self._distinct_sets
        return np.array([write(names) for names in sets], dtype=object)[which]

    def holds_true_class(self, data: NewRows) -> Floats:
        """Return 1 where the set holds the row's class, 0 where not, and NaN if it has none.

        `data` is the table that the sets were predicted for.
        """
        table = as_table(data, self.model or Domain([], self.class_var))
        self._check_rows(table)
        truth = true_classes(self.class_var, with_outcomes(self.class_var, table))
        return indexed(np.where(truth >= 0, self.mask[np.arange(len(self)), truth], np.nan), data)

    def to_table(
        self,
        data: NewRows,
        *,
        name: str | None = None,
        bounds: bool = False,
        robustness: bool = False,
        reasons: bool = False,
    ) -> Table:
        """Return `data` with the prediction as meta columns whose names start with `name`.

        `reasons` adds the best guess, the cause, the reason, what to measure next, the main
        factors for and against and, if any row's class is known, the outcome.

        `bounds` adds each class's lower and upper probability, and `robustness` that number.
        """
        data = as_table(data, self.model or Domain([], self.class_var))
        self._check_rows(data)
        sets = self._having(data, bounds, robustness, reasons)
        found = sets._for_columns(sets.holds_true_class(data) if reasons else None)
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

    def _for_columns(self, holds_truth: Floats | None) -> Answered:
        return Answered(
            self.class_var,
            self.mask,
            self.sizes,
            # Save Data may write a workbook.
            self._written(partial(set_text, for_cell=True, order=self.order)),
            self.approximate,
            self.bounds,
            self.robustness,
            self.reasons,
            holds_truth,
        )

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
        return [in_order(compress(names, row), self.order) for row in self.mask[first]], which

    def _check_rows(self, data: Table) -> None:
        if len(data) != len(self):
            raise ValueError(
                f"These sets are for {len(self):,} rows, and the table has {len(data):,}. "
                "Pass the table that they were predicted for."
            )


def predict_set(
    model: Model,
    data: NewRows,
    bounds: bool = False,
    robustness: bool = False,
    callback: Progress = no_progress,
    *,
    reasons: bool = False,
) -> SetPrediction:
    """Return any classifier's sets, with probability bounds, robustness and reasons if wanted.

    An ordinary model gives sets of one class, its probabilities as both bounds, and no robustness.

    `model` answers the rows of `data`. `bounds`, `robustness` and `reasons` each fill in the
    result's field of that name. `callback` is told the share of the work done, and cancels it by
    raising.

    >>> from Orange.classification import NaiveBayesLearner
    >>> iris = Table("iris")
    >>> predict_set(NaiveBayesLearner()(iris), iris[0]).labels()
    [('Iris-setosa',)]
    """
    sets = prediction_of(read(model, data).warned(), bounds, robustness, reasons, callback)
    return replace(
        sets,
        bounds=indexed(sets.bounds, data, sets.class_var),
        robustness=indexed(sets.robustness, data),
        reasons=indexed(sets.reasons, data),
        index=index_of(data),
    )


def prediction_of(
    reading: Reading,
    bounds: bool = False,
    robustness: bool = False,
    reasons: bool = False,
    progress: Progress = no_progress,
) -> SetPrediction:
    report = part_of(progress, 0, 0.3) if reasons else progress
    mask, approximate = reading.sets(part_of(report, 0, 0.3))
    return SetPrediction(
        reading.for_user(mask),
        reading.class_var,
        approximate,
        reading.model,
        bounds_of(reading, part_of(report, 0.3, 0.5)) if bounds else None,
        reading.robustness(part_of(report, 0.5, 1)) if robustness else None,
        reading.reasons_frame(True, part_of(progress, 0.3, 1)) if reasons else None,
        order=reading.order,
    )


def bounds_of(reading: Reading, progress: Progress) -> tuple[Floats, Floats]:
    """A precise model's probabilities are both of its bounds."""
    lower, upper = reading.bounds(progress) or (reading.guesses.probabilities,) * 2
    return reading.for_user(lower), reading.for_user(upper)


def totals_of(reading: Reading, progress: Progress) -> tuple[Ints, Ints]:
    if (totals := reading.innermost.totals(progress)) is None:
        raise ValueError(
            f"{reading.innermost.model.name} has no whole points, so its rows have no totals. "
            "Fit an AdditiveLearner with whole_points=WholePoints()."
        )
    return totals


def interval_of(reading: Reading, level: float, progress: Progress) -> tuple[Floats, Floats]:
    if (interval := reading.interval(_LEVEL.checked(level), progress)) is None:
        raise NoIntervalError(
            f"{reading.innermost.model.name} gives no probability interval. "
            "Use a Credal Additive Model, or probability_bounds."
        )
    return reading.for_user(interval[0]), reading.for_user(interval[1])


@runtime_checkable
class SetModel(Protocol):
    """An Orange classifier that also answers with sets. It need not inherit from this."""

    def predict_set(self, data: Table, callback: Progress = no_progress) -> SetPrediction: ...


class CautiousModel(MatchedModel):
    """The base of our own models with sets.

    `callback` is told the share of the work done, and cancels it by raising.
    """

    def predict_set(self, data: NewRows, callback: Progress = no_progress) -> SetPrediction:
        """Return each row's set, with the classes in the order of the table's own.

        The columns of `data` are matched with the training columns by name. `callback` is told the
        share of the work done, and cancels it by raising.
        """
        reading = self._read(as_table(data, self)).warned()
        mask, approximate = reading.sets(callback)
        mask = reading.for_user(mask)
        return SetPrediction(
            mask, reading.class_var, approximate, self, index=index_of(data), order=reading.order
        )

    def probability_bounds(
        self, data: NewRows, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return lower and upper probabilities, with columns as in `predict_set`.

        They are exact for NCC-EDM and TANC on complete data. Elsewhere they may be an outer bound:
        never too narrow, perhaps too wide. Under a decision rule they are calibrated.

        `data` and `callback` are as in `predict_set`.
        """
        reading = self._read(as_table(data, self)).warned()
        return indexed(bounds_of(reading, callback), data, reading.class_var)


def _in_classes(sets: SetPrediction, class_var: DiscreteVariable) -> SetPrediction:
    def moved(values: np.ndarray) -> np.ndarray:
        return spread(np.asarray(values), list(sets.class_var.values), class_var)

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
    format: int = field(default=format_of("table of predictions"), compare=False)

    def __getstate__(self) -> Any:
        return without_metas(vars(self), self.model.domain.variables, MatchedModel)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded("table of predictions", state))

    def __call__(self, data: Table) -> Answered:
        sets = predict_set(self.model, data, self.bounds, self.robustness, reasons=self.reasons)
        holds_truth = sets.holds_true_class(data) if self.reasons else None
        return _in_classes(sets, self.class_var)._for_columns(holds_truth)


class _Column(SharedComputeValue):
    def __init__(self, predictor: _Predictor, kind: str, c: int) -> None:
        super().__init__(predictor)
        self.kind, self.c = kind, c

    def compute(self, _data: Table, found: Answered) -> np.ndarray:
        return column_cells(found, self.kind, self.c)

    def __eq__(self, other: Any) -> bool:
        return bool(super().__eq__(other)) and (self.kind, self.c) == (other.kind, other.c)

    def __hash__(self) -> int:
        return hash((super().__hash__(), self.kind, self.c))
