"""A table as an additive model reads it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from Orange.base import Model
from Orange.data import Table, Variable

from ..base.explanation import MORE_CASES, Explanation, GapTrial
from ..base.factors import Weights, among_own_classes
from ..base.reading import Decide, Guesses, OuterSets, Reading, VariantSets, own_sets
from ..core.additive.classifier import Rows
from ..core.additive.layout import Variants, dense_columns
from ..core.additive.lines import Axis
from ..core.additive.options import Doubt, line_values
from ..core.common.arrays import Bools, Floats, Ints, blocks
from ..core.common.progress import Progress, nth_part
from ..data.matching.sources import is_filled_in
from ..data.profile import Profile
from ..data.unknowns import Unknowns, unknown_text
from ..explain.open_rows import Explained, OpenReading, unwitnessed
from .findings import favouring, slot_values
from .points import NamedLines
from .reasons import AdditiveExplainer, final_sets, try_gaps


class AdditiveReading(OpenReading):
    def __init__(
        self,
        model: Model,
        table: Table,
        named: NamedLines,
        rows: Rows,
        untried: Mapping[str, Bools] = {},
    ) -> None:
        super().__init__(model, table)
        self._named, self._rows, self._untried = named, rows, untried

    @cached_property
    def guesses(self) -> Guesses:
        probabilities = self._named.probabilities(self._rows)
        return Guesses(probabilities.argmax(axis=1), probabilities)

    def _of_rows(self, rows: Ints) -> "AdditiveReading":
        untried = {name: is_untried[rows] for name, is_untried in self._untried.items()}
        part = self.table[rows], self._named, self._rows.take(rows)
        return AdditiveReading(self.model, *part, untried)

    def _sets(self, progress: Progress) -> OuterSets:
        return self._named.outer_sets(self._rows, progress)

    def _unwitnessed(self, sets: Bools, progress: Progress) -> Bools:
        """Each line's worst lead and worst variance are taken apart, which may keep a class."""
        return unwitnessed(self, sets, lambda filled: filled.outer_sets().sets, progress)

    def ranged(self) -> Collection[str]:
        return [self._named.features[j].name for j in self._rows.sides]

    def untried(self) -> Mapping[str, Bools]:
        return self._untried

    def checking_fills(self, profile: Profile | None) -> "AdditiveReading":
        original = self.model.original_domain
        filled = [v for v in self._named.features if is_filled_in(v) and v not in original]
        if not filled:
            return self
        unknowns = Unknowns.of(self.table, original, filled, profile).doubting(averaged=False)
        untried = {unknowns.name(x): x.is_blank & x.hides_any for x in unknowns.each}
        return AdditiveReading(self.model, self.table, self._named, self._rows, untried)

    def unknowns(self) -> list[dict[str, str]]:
        texts: list[dict[str, str]] = [{} for _ in range(len(self._rows))]
        for j in self._rows.doubted_features():
            name, (doubts,) = self._named.features[j].name, self._rows.doubts([j]).T
            (cells,) = dense_columns(self._rows.cells, [j]).T
            for row in np.flatnonzero(doubts).tolist():
                texts[row][name] = unknown_text(cells[row], doubts[row] == Doubt.ABOVE)
        return texts

    def trusting(self) -> "AdditiveReading":
        return AdditiveReading(self.model, self.table, self._named, self._rows.trusting())

    def fillings(self, sets: Bools, progress: Progress) -> Iterator[tuple[Ints, Reading]]:
        named = self._named
        for c, name in enumerate(named.classes):
            keeping = np.flatnonzero(sets[:, named.class_var.values.index(name)])
            report = nth_part(progress, c, len(named.classes))
            for block in blocks(len(keeping), len(named.features), report):
                owners = keeping[block]
                rows = favouring(named.classifier, self._rows.take(owners).dense(), c)
                filled = AdditiveReading(self.model, self.table[owners], named, rows)
                filled._approximate = np.zeros(len(rows), dtype=bool)  # no value is left to try
                yield owners, filled

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        return self._named.bounds(self._rows, progress)

    def interval(self, level: float, progress: Progress) -> tuple[Floats, Floats]:
        return self._named.bounds(self._rows, progress, level)

    def robustness(self, progress: Progress) -> Floats:
        return self._named.classifier.robustness(self._rows, self._named.odds, progress)

    def _closed_reasons(self, measures: bool, progress: Progress) -> list[Explained]:
        return AdditiveExplainer(self._named, measures).reasons(self._rows, progress)

    def evidence(self, pair: tuple[str, str] | None) -> Explanation:
        return AdditiveExplainer(self._named).evidence(self._rows, pair)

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

        def notes(feature: int, rows: Ints) -> list[str]:
            return named.whole_notes(self._rows.take(rows), feature)

        of_rows = among_own_classes(weigh, named.classes, named.class_var.values)
        cells_each = 8 * n_features + 16 * len(named.classes)
        return Weights(named.features, of_rows, cells_each, notes if named.totals else None)

    def totals(self, progress: Progress) -> tuple[Ints, Ints] | None:
        whole = self._named.totals
        return None if whole is None else whole.totals(self._rows, progress)

    def plain_totals(self) -> Ints:
        assert self._named.totals is not None
        return self._named.totals.plain_totals(self._rows)

    def point_costs(self, unwelcome: str) -> Ints:
        assert self._named.totals is not None
        return self._named.totals.costs(self._rows, self._named.classes.index(unwelcome))

    def class_rows(self) -> Floats:
        return np.asarray(self._named.declared(self._named.class_rows[None])[0])

    def gap_trials(self, decide: Decide, progress: Progress) -> list[GapTrial]:
        return try_gaps(self._named, self._rows, decide, progress)

    def variants(self, decide: Decide = own_sets) -> tuple[Sequence[Variable], VariantSets] | None:
        if self._rows.sides:
            return None
        named, cells, blanks = self._named, self._rows.dense().cells, self._rows.blanks

        def sets(rows: Ints, features: Ints, progress: Progress) -> Bools:
            changed = Variants(cells[0], features, cells[rows, features])
            return final_sets(named, decide, Rows(changed, blanks), progress)

        return named.features, sets

    def remedies(self) -> dict[str, str]:
        remedies = {"few cases": f"{MORE_CASES}, or raise α and lower the least odds."}
        if Doubt.AVERAGE in self._rows.blanks:
            remedies["row gaps"] = (
                "Measure the values that these rows lack. If a feature's blank always means what "
                "it did in training, trust it in the learner."
            )
        return remedies

    def landmarks(self) -> dict[str, Floats]:
        return {
            name: slot_values(axis)
            if is_banded
            else np.append(np.setdiff1d(axis.knots, axis.jumps), axis.special)
            for name, axis, is_banded in self._numbers()
        }

    def cuts(self) -> dict[str, list[float]]:
        plain = ((name, axis) for name, axis, is_banded in self._numbers() if is_banded)
        return {name: axis.jumps.tolist() for name, axis in plain if not len(axis.special)}

    def _numbers(self) -> list[tuple[str, Axis, bool]]:
        """Return the numbers that are the table's own columns, and whether each is in bands."""
        lines = zip(self._named.features, self._named.classifier.feature_lines, strict=True)
        return [
            (feature.name, line.axes[0], line.is_banded)
            for feature, line in lines
            if len(line.axes[0].knots) and feature in self.model.original_domain
        ]

    def with_caution(self, value: float) -> "AdditiveReading":
        model = self.model.with_caution(value)
        named = replace(self._named, alpha=model._named.alpha, odds=model._named.odds)
        return AdditiveReading(model, self.table, named, self._rows)
