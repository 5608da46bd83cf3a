"""What a model remembers of its training columns, to tell later whether new rows are like them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.transformation import Identity, Normalizer

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.binomial import squares_by_group
from ..core.monitoring.bins import Bins, Matrix, Units, outside, rounded_deciles, rounded_range
from ..core.monitoring.sketch import Sketch
from .columns import read_cells, value_counts
from .copies import row_hashes
from .grouping import related_rows
from .matching.planner import Plan
from .matching.reader import Reader
from .matching.sources import is_imputed, sources_of
from .matching.steps import Opaque, Read, leaves
from .recipes import lineage
from .targets import weights_or_ones

#: Counts are taken from at most this many random rows. More would not change which columns shift.
_MOST_ROWS = 5000
#: A row is recognised by its cells only if this share of the unrelated rows are distinct.
_DISTINCT = 0.9


class Counted(NamedTuple):
    """The rows that stand for a table."""

    cells: Matrix
    weights: Floats
    #: Related rows, such as copies and a patient's visits, share a label.
    groups: Ints

    @classmethod
    def of(cls, table: Table, cells: Matrix, group: str | None) -> "Counted":
        if len(table) > _MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(len(table), _MOST_ROWS, replace=False))
            table, cells = table[rows], cells[rows]
        weights = weights_or_ones(table)
        # Whole weights are numbers of rows. Others balance or correct, and no batch is like that.
        if (weights % 1).any() or not weights.any():
            weights = np.ones(len(table))
        return cls(cells, weights / weights.max(), related_rows(table, group).labels)

    def binned(self, features: Sequence[Variable]) -> tuple[Bins, Floats]:
        units = _units(features)
        bins = Bins(value_counts(features), rounded_deciles(self.cells, units), units)
        return bins, bins.tally(self.cells, self.weights)

    @property
    def n_independent(self) -> float:
        """Kish's (Σw)² / Σw², where a group is one heavy row."""
        return float(self.weights.sum() ** 2 / squares_by_group(self.weights, self.groups))


@dataclass(frozen=True, eq=False)
class Profile:
    """Each array has an entry per feature of `domain`. Numbers are in the user's units."""

    FORMAT: ClassVar[int] = 1

    domain: Domain
    #: Whether the model's answers depend on the feature.
    is_used: Bools
    #: The range of a number, rounded outward, and NaN for a category.
    low: Floats
    high: Floats
    cuts: Floats
    #: The rows' weights in all of `bins`, and how many independent rows they are worth.
    counts: Floats
    n_independent: float
    sketch: Sketch

    @classmethod
    def of(
        cls, rows: Table, original: Domain, inputs: Sequence[Variable], group: str | None = None
    ) -> Self:
        """Sum up the `rows` of a model that uses `inputs`, which are made from `original`."""
        features = original.attributes
        cells = read_cells(Reader(rows, Plan(rows.domain, original)), features)
        counted = Counted.of(rows, cells, group)
        bins, counts = counted.binned(features)
        n_values, _, units = bins
        low, high = np.where(n_values > 0, np.nan, rounded_range(cells, units))
        largest = np.full(len(features), np.finfo(float).max)
        has_infinity = outside(cells, -largest, largest)[1] > 0
        low[has_infinity], high[has_infinity] = -np.inf, np.inf
        # No model learns from a column that never varies, though Orange's do not say so.
        varies = (n_values > 0) | (low < high) | ((low == high) & (counts[bins.starts[1:] - 1] > 0))
        n_distinct = len(np.unique(row_hashes(counted.cells)))
        sketch = Sketch.of(row_hashes(cells), n_distinct >= _DISTINCT * (counted.groups.max() + 1))
        is_used = _sources(inputs, original) & varies
        return cls(original, is_used, low, high, bins.cuts, counts, counted.n_independent, sketch)

    @cached_property
    def bins(self) -> Bins:
        features = self.domain.attributes
        return Bins(value_counts(features), self.cuts, _units(features))

    @cached_property
    def is_checked(self) -> Bools:
        """Whether a row's value may make it unfamiliar. Most texts repeat some rare word."""
        return self.is_used & ~np.array([*map(_is_from_text, self.domain.attributes)], dtype=bool)

    @cached_property
    def checked_features(self) -> list[Variable]:
        return [self.domain.attributes[j] for j in np.flatnonzero(self.is_checked).tolist()]

    @cached_property
    def familiar(self) -> tuple[Floats, Floats]:
        """The least and the greatest familiar cell of each feature, as its column holds them.

        They lie half of the range's width beyond it, and are infinite where nothing is checked.
        """
        (scale, shift), margin = self.bins.units, self.high / 2 - self.low / 2
        with np.errstate(over="ignore"):
            ends = (np.array([self.low - margin, self.high + margin]) - shift) / scale
        least, most = np.sort(ends, axis=0)
        has_range = self.is_checked & (self.low <= self.high)
        return np.where(has_range, least, -np.inf), np.where(has_range, most, np.inf)

    def read(self, table: Table) -> tuple[Matrix, Reader]:
        """Return a table's cells of all features. The model itself says what did not match."""
        reader = Reader(table, Plan(table.domain, self.domain))
        return read_cells(reader, self.domain.attributes), reader

    def with_seen(self, table: Table) -> Self:
        """Return the profile that also recognises these rows."""
        return replace(self, sketch=self.sketch.with_rows(row_hashes(self.read(table)[0])))

    def expecting(self, table: Table, group: str | None) -> Self:
        """Return the profile that compares batches with these rows. The ranges stay."""
        counted = Counted.of(table, self.read(table)[0], group)
        bins, counts = counted.binned(self.domain.attributes)
        return replace(self, cuts=bins.cuts, counts=counts, n_independent=counted.n_independent)

    def share_seen(self, table: Table) -> float:
        """Estimate the share of a table's rows that the model has seen. A few go unnoticed."""
        return self.sketch.shared(row_hashes(self.read(table)[0]))

    def saved(self) -> dict[str, Any]:
        """Return plain data. The domain is saved by the model."""
        names = "is_used", "low", "high", "cuts", "counts", "n_independent"
        plain = {name: getattr(self, name) for name in names}
        return {"format": self.FORMAT, "sketch": tuple(self.sketch), **plain}

    @classmethod
    def loaded(cls, saved: Mapping[str, Any], domain: Domain) -> Self:
        plain = {name: x for name, x in saved.items() if name not in ("format", "sketch")}
        return cls(domain, sketch=Sketch(*saved["sketch"]), **plain)


def _is_from_text(feature: Variable) -> bool:
    """A bag of words makes sparse columns, with a recipe that names no column of numbers."""
    recipe = feature.compute_value
    return bool(feature.sparse) and recipe is not None and not sources_of(recipe)


def _units(features: Sequence[Variable]) -> Units:
    """Undo any normalising that was done before the learner got the table."""
    scale, shift = np.ones(len(features)), np.zeros(len(features))
    for j, feature in enumerate(features):
        for step in lineage(feature) if feature.compute_value else ():
            recipe = step.compute_value
            if isinstance(recipe, Normalizer) and recipe.factor:
                scale[j], shift[j] = scale[j] / recipe.factor, shift[j] / recipe.factor
                shift[j] += recipe.offset
            elif not (is_imputed(step) or type(recipe) is Identity):
                break
    return Units(scale, shift)


def _sources(inputs: Sequence[Variable], original: Domain) -> Bools:
    """Tell which of the training table's features some inputs are made from."""
    plan, names = Plan(original, original), set()
    for variable in inputs:
        for leaf in leaves(plan.step(variable)):
            if isinstance(leaf, Opaque):
                return np.ones(len(original.attributes), dtype=bool)
            if isinstance(leaf, Read):
                names.add(leaf.own.name)
    return np.array([feature.name in names for feature in original.attributes], dtype=bool)
