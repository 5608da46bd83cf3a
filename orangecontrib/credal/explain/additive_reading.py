"""A table as an additive model reads it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from Orange.base import Model
from Orange.data import Table, Variable

from ..base.additive import NamedLines
from ..base.explanation import MORE_CASES, Explanation, GapTrial, Reason
from ..base.factors import Weights, among_own_classes
from ..base.reading import Decide, Guesses, Reading, VariantSets, own_sets
from ..core.additive.classifier import Rows, line_values
from ..core.additive.layout import Variants, dense_columns
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress
from .additive import AdditiveExplainer, final_sets, try_gaps


class AdditiveReading(Reading):
    def __init__(self, model: Model, table: Table, named: NamedLines, rows: Rows) -> None:
        super().__init__(model, table)
        self._named, self._rows = named, rows

    @cached_property
    def guesses(self) -> Guesses:
        probabilities = self._named.probabilities(self._rows)
        return Guesses(probabilities.argmax(axis=1), probabilities)

    def _of_rows(self, rows: Ints) -> "AdditiveReading":
        return AdditiveReading(self.model, self.table[rows], self._named, self._rows.take(rows))

    def _sets(self, progress: Progress) -> tuple[Bools, Bools]:
        return self._named.sets(self._rows, progress), np.zeros(len(self.table), dtype=bool)

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        return self._named.bounds(self._rows, progress)

    def interval(self, level: float, progress: Progress) -> tuple[Floats, Floats]:
        return self._named.bounds(self._rows, progress, level)

    def robustness(self, progress: Progress) -> Floats:
        return self._named.classifier.robustness(self._rows, self._named.odds, progress)

    def reasons(self, progress: Progress) -> list[Reason]:
        return AdditiveExplainer(self._named).reasons(self._rows, progress)

    def evidence_reasons(self, progress: Progress) -> list[Reason]:
        return AdditiveExplainer(self._named, measures=False).reasons(self._rows, progress)

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        return AdditiveExplainer(self._named).explain(self._rows, pair)

    def value_weights(self) -> Weights:
        """Points are measured from an average row's. A pair gives each of its features half."""
        named, n_features = self._named, len(self._named.features)

        def weigh(rows: slice, a: Ints, b: Ints) -> Floats:
            cells = dense_columns(self._rows.cells[rows], np.arange(n_features))
            weights, every = np.zeros(cells.shape), np.arange(len(cells))
            for line in named.classifier.lines[1:]:
                places = list(line.features)
                points = line_values(line, line.points, cells[:, places])
                weights[:, places] += (points[every, a] - points[every, b])[:, None] / len(places)
            return weights

        of_rows = among_own_classes(weigh, named.classes, named.class_var.values)
        return Weights(named.features, of_rows, 8 * n_features + 16 * len(named.classes))

    def class_rows(self) -> Floats:
        return np.asarray(self._named.declared(self._named.class_rows[None])[0])

    def gap_trials(self, decide: Decide, progress: Progress) -> list[GapTrial]:
        return try_gaps(self._named, self._rows, decide, progress)

    def variants(self, decide: Decide = own_sets) -> tuple[Sequence[Variable], VariantSets]:
        named, (cells, non_mar) = self._named, self._rows
        cells = dense_columns(cells, np.arange(len(named.features)))

        def sets(rows: Ints, features: Ints, progress: Progress) -> Bools:
            changed = Variants(cells[0], features, cells[rows, features])
            return final_sets(named, decide, Rows(changed, non_mar), progress)

        return named.features, sets

    def remedies(self) -> dict[str, str]:
        return {"few cases": f"{MORE_CASES}, or raise α and lower the least odds."}

    def landmarks(self) -> dict[str, Floats]:
        features, lines = self._named.features, self._named.classifier.lines
        axes = (line.axes[0] for line in lines if len(line.axes) == 1)
        return {
            features[axis.feature].name: np.append(
                np.setdiff1d(axis.knots, axis.jumps), axis.special
            )
            for axis in axes
            if len(axis.knots) and features[axis.feature] in self.model.original_domain
        }

    def with_caution(self, value: float) -> "AdditiveReading":
        model = self.model.with_caution(value)
        named = replace(self._named, alpha=model.params["alpha"])
        return AdditiveReading(model, self.table, named, self._rows)
