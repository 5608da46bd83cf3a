"""What a model remembers of its training columns, to tell later whether new rows are like them.

Whoever has the saved model can read:

- each number's range, rounded outward to two digits of its width, and nine round numbers near its
  deciles;
- the number of rows in each decile, of each value, and of blanks, for one column at a time;
- for a column that mostly has one value: that value, and round deciles of the others, if twenty
  cases have those;
- under a rule, the share of each answer and of its errors, and each risk's mean, variance and share
  in 14 fixed bands;
- sums of the rows' hashes, by which the training table is recognised. No row can be read from them,
  but someone who holds many of the rows can confirm that they were used.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from Orange.data import Domain, Table, Variable

from ..core.additive.rounding import short
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.blanks import are_seldom
from ..core.common.deferred import Deferred, ready
from ..core.monitoring.bins import Bins, Matrix
from ..core.monitoring.remainder import Remainder
from ..core.monitoring.sketch import Sketch
from .columns import columns_used, read_cells, read_with_limits, value_counts
from .copies import row_hashes
from .matching.reader import Reader
from .matching.sources import sources_of
from .profile_rows import Binned, ForBatches, Sketches, units_of
from .ranges import SpecialValues, training_ends


@dataclass(frozen=True, eq=False)
class Profile:
    """Each array has an entry per feature of `domain`. Numbers are in the user's units."""

    domain: Domain
    #: Whether the model's answers depend on the feature.
    is_used: Bools
    #: The range of a number without its special values, rounded outward, and NaN for a category.
    low: Floats
    high: Floats
    #: The familiar range, and whether the user gave it.
    least: Floats
    most: Floats
    is_declared: Bools
    #: Whether the user allows no blank there, and whether training had too few to learn from.
    is_required: Bools
    is_seldom_blank: Bools
    cuts: Floats
    slack: Floats
    #: The rows' weights in all of `bins`.
    counts: Floats
    for_batches: Deferred[ForBatches]
    sketches: Deferred[Sketches]
    #: For the features with special values. The model holds them, so they are not saved here.
    curves: Mapping[int, SpecialValues]

    @classmethod
    def of(
        cls,
        rows: Table,
        original: Domain,
        inputs: Sequence[Variable],
        curves: Mapping[str, SpecialValues],
        group: str | None = None,
    ) -> Self:
        """Sum up the `rows` of a model that uses `inputs`, which are made from `original`."""
        features, by_place = original.attributes, by_place_in(curves, original)
        cells = read_cells(Reader.of(rows, original), features)
        binned, hashes = Binned(rows, cells, features, group), row_hashes(cells)
        bins, counts = binned.bins, binned.counts
        numbers = np.flatnonzero(bins.n_values == 0)
        ends = training_ends(cells, binned.cells, numbers, bins.units, by_place)
        blank_shares = blank_shares_of(bins, counts)
        # No model learns from a column that never varies, though Orange's do not say so.
        varies = (bins.n_values > 0) | (ends.low < ends.high)
        varies |= (ends.low == ends.high) & (blank_shares > 0)
        varies[list(by_place)] = True
        used = {column.name for column in columns_used(inputs, original)}
        is_used = np.array([v.name in used for v in features], dtype=bool) & varies
        return cls(
            original,
            is_used=is_used,
            **ends._asdict(),
            is_declared=np.zeros(len(features), dtype=bool),
            is_required=np.zeros(len(features), dtype=bool),
            is_seldom_blank=are_seldom(blank_shares * len(rows), len(rows)),
            **binned.fields(is_used),
            sketches=Deferred(lambda: binned.sketches(hashes)),
            curves=by_place,
        )

    def demanding(
        self, required: Collection[str], ranges: Mapping[str, tuple[float, float]]
    ) -> Self:
        """Return the profile with what the user asks of new rows, by the features' names."""
        if not required and not ranges:
            return self
        names = [feature.name for feature in self.domain.attributes]
        usual = zip(names, self.least, self.most, strict=True)
        least, most = np.transpose([ranges.get(name, ends) for name, *ends in usual])
        return replace(
            self,
            least=least,
            most=most,
            is_declared=np.isin(names, list(ranges)),
            is_required=np.isin(names, list(required)),
        )

    @property
    def n_independent(self) -> Floats:
        return self.for_batches().n_independent

    @property
    def remainder(self) -> Remainder:
        return self.for_batches().remainder

    @cached_property
    def bins(self) -> Bins:
        features = self.domain.attributes
        return Bins(value_counts(features), self.cuts, units_of(features), self.slack)

    @cached_property
    def is_checked(self) -> Bools:
        """Whether a row's value may make it unfamiliar. Most texts repeat some rare word."""
        is_word = np.array([*map(_is_from_text, self.domain.attributes)], dtype=bool)
        return (self.is_used & ~is_word) | self.is_declared | self.is_required

    @cached_property
    def checked_features(self) -> list[Variable]:
        return [self.domain.attributes[j] for j in np.flatnonzero(self.is_checked).tolist()]

    def checked_columns(self, reader: Reader) -> Ints | None:
        """Return the columns of X that hold the checked features, if all are there as they were."""
        domain, columns = self._last_columns[0]
        if domain is not reader.table.domain:
            indices = [reader.ready_index(feature) for feature in self.checked_features]
            columns = None if None in indices else np.array(indices)
            self._last_columns[0] = reader.table.domain, columns
        return columns

    @cached_property
    def _last_columns(self) -> list[tuple[Domain | None, Ints | None]]:
        """Holds the last result, as rows often come one at a time in the very same domain."""
        return [(None, None)]

    @cached_property
    def familiar(self) -> tuple[Floats, Floats]:
        """The least and the greatest familiar cell of each feature, as its column holds them.

        They are infinite where nothing is checked. A cell that equals an end as a four-byte float
        is within it.
        """
        scale, shift = self.bins.units
        with np.errstate(over="ignore"):
            least, most = np.sort((np.array([self.least, self.most]) - shift) / scale, axis=0)
        # Undoing a scale leaves a rounding error, and an end may be a value that rows have.
        slack = 1e-9 * ((scale != 1) | (shift != 0))
        least, most = np.minimum(least - slack, short(least)), np.maximum(most + slack, short(most))
        has_range = self.is_declared | (self.is_checked & self.is_used & (self.low <= self.high))
        return np.where(has_range, least, -np.inf), np.where(has_range, most, np.inf)

    def typical(self, j: int) -> Floats:
        """Return nine cells that stand for the known values of a feature."""
        (n_values, cuts, (scale, shift), _), start = self.bins, self.bins.starts[j]
        if not n_values[j]:
            return np.asarray((cuts[j] - shift[j]) / scale[j])
        below = self.counts[start : start + n_values[j]].cumsum()
        return np.searchsorted(below, (np.arange(9) + 0.5) / 9 * below[-1]).astype(float)

    def read(self, table: Table) -> tuple[Matrix, Reader]:
        """Return a table's cells, with >20 as 20. The model itself says what did not match."""
        reader = Reader.of(table, self.domain)
        return read_with_limits(reader, self.domain.attributes)[0], reader

    def with_seen(self, table: Table) -> Self:
        """Return the profile that also recognises these rows."""
        learned, seen = self.sketches()
        seen = seen.with_rows(row_hashes(self.read(table)[0]))
        return replace(self, sketches=ready(Sketches(learned, seen)))

    def expecting(self, table: Table, group: str | None) -> Self:
        """Return the profile that compares batches with these rows. The ranges stay."""
        binned = Binned(table, self.read(table)[0], self.domain.attributes, group)
        return replace(self, **binned.fields(self.is_used))

    def for_single_rows(self) -> Self:
        """Return the profile that holds no rows, and can neither check a batch nor recognise it."""
        nothing = Sketch(np.zeros(0, dtype=np.int32), 0, ())
        return replace(
            self,
            for_batches=ready(ForBatches(np.zeros(len(self.is_used)), Remainder.none())),
            sketches=ready(Sketches(nothing, nothing)),
        )

    def shares_seen(self, table: Table) -> tuple[float, float]:
        """Estimate the share of these rows that was learned, and seen. A few go unnoticed."""
        hashes = row_hashes(self.read(table)[0])
        learned, seen = (sketch.shared(hashes) for sketch in self.sketches())
        return learned, max(learned, seen)

    def for_answers(self, *, with_fillings: bool, with_ranges: bool) -> list[list[Any]]:
        """Return, for each checked feature, all that a rule's answers take from here."""
        parts = []
        for j in np.flatnonzero(self.is_checked).tolist():
            parts.append([self.domain[j], self.is_used[j], self.is_seldom_blank[j]])
            if with_fillings:
                parts[-1].append(self.typical(j))
            if with_ranges:
                special = self.curves[j].special if j in self.curves else None
                parts[-1] += [*(end[j] for end in self.familiar), special, self.is_required[j]]
        return parts

    def saved(self) -> dict[str, Any]:
        """Return plain data. The domain is saved by the model."""
        not_plain = "domain", "curves", "for_batches", "sketches"
        learned, seen = self.sketches()
        return {
            **{f.name: getattr(self, f.name) for f in fields(self) if f.name not in not_plain},
            "n_independent": self.n_independent,
            "remainder": tuple(self.remainder),
            # Most models have seen only the rows that they learned from.
            "learned": None if learned is seen else tuple(learned),
            "sketch": tuple(seen),
        }

    @classmethod
    def loaded(
        cls, saved: Mapping[str, Any], domain: Domain, curves: Mapping[str, SpecialValues]
    ) -> Self:
        state = {name: x for name, x in saved.items() if name != "format"}
        for_batches = ForBatches(state.pop("n_independent"), Remainder(*state.pop("remainder")))
        learned, seen = state.pop("learned"), Sketch(*state.pop("sketch"))
        return cls(
            domain,
            for_batches=ready(for_batches),
            sketches=ready(Sketches(Sketch(*learned) if learned else seen, seen)),
            curves=by_place_in(curves, domain),
            **state,
        )


def blank_shares_of(bins: Bins, counts: Floats) -> Floats:
    starts = bins.starts
    return counts[starts[1:] - 1] / counts[: starts[1]].sum() if len(counts) else counts


def by_place_in(curves: Mapping[str, SpecialValues], domain: Domain) -> dict[int, SpecialValues]:
    features = enumerate(domain.attributes) if curves else ()
    return {j: curves[v.name] for j, v in features if v.name in curves}


def _is_from_text(feature: Variable) -> bool:
    """A bag of words makes sparse columns, with a recipe that names no column of numbers."""
    recipe = feature.compute_value
    return bool(feature.sparse) and recipe is not None and not sources_of(recipe)
