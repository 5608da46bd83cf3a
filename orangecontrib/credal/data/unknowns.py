"""A table's blanks and one-sided numbers, and the ways to fill them that a model tells apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import is_
from typing import NamedTuple, Self

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer

from ..core.additive.layout import Cells, dense_columns
from ..core.common.arrays import Bools, Floats, Ints, features_with_gaps
from ..core.common.progress import Progress
from .columns import columns_used, limits_of, read_with_limits
from .distinctions import column_cuts, readable_columns, telling_values
from .encoding import is_marked_for_test
from .marks import Mark, mark_of, with_marks
from .matching.reader import Reader
from .matching.sameness import Sameness
from .profile import Profile
from .tables import with_only
from .words import limit_text, text_of

#: A row with more ways of filling it in than this is not tried.
MOST_FILLINGS = 256
#: About how many cells of filled rows are made at a time.
_BLOCK_CELLS = 1_000_000


def unknown_text(limit: float, is_above: bool) -> str:
    """Return "blank" or "anywhere above 20"."""
    return "blank" if np.isnan(limit) else f"anywhere {limit_text(limit, is_above)}"


class Unknown(NamedTuple):
    """One column that has blanks, or numbers such as >20."""

    place: int
    #: One value for each that the model tells apart, and a number's cuts between them. Both are
    #: None if those values cannot be listed.
    values: Floats | None
    cuts: Floats | None
    #: Per row: the cell is blank, and the (low, high) of a one-sided one, or else NaN.
    is_blank: Bools
    ends: Floats
    #: Whether this table or the training table marks its gaps nonMAR for test.
    is_marked: bool
    #: Whether its blanks may hide any value, or else an average one.
    hides_any: bool = False
    is_averaged: bool = False

    @property
    def is_one_sided(self) -> Bools:
        return np.asarray(~np.isnan(self.ends[0]))

    @property
    def needs_trying(self) -> Bools:
        return np.asarray((self.is_blank & self.hides_any) | self.is_one_sided)

    @property
    def is_open(self) -> Bools:
        return np.asarray(self.needs_trying | (self.is_blank & self.is_averaged))

    def reach(self) -> tuple[Ints, Ints]:
        """Return the first of `values` that each row's cell may be, and the one after the last."""
        assert self.values is not None
        if self.cuts is None:
            return np.zeros(len(self.is_blank), int), np.full(len(self.is_blank), len(self.values))
        ends = np.where(self.is_one_sided, self.ends, [[-np.inf], [np.inf]])
        first, last = np.searchsorted(self.cuts, ends, side="right")
        return first, last + 1

    def take(self, rows: Ints) -> "Unknown":
        return self._replace(is_blank=self.is_blank[rows], ends=self.ends[:, rows])


class StandIns(NamedTuple):
    """What measuring a column may give."""

    values: Floats
    labels: Sequence[str]
    #: rows × values, by their shares in training. A row whose cell is known has only zeros.
    chances: Floats


@dataclass(frozen=True, eq=False)
class Unknowns:
    """`cells` has the `columns` that a model reads, with every one-sided number at its limit."""

    table: Table
    columns: Sequence[Variable]
    cells: Cells
    each: Sequence[Unknown]
    profile: Profile | None

    @classmethod
    def of(
        cls, table: Table, original: Domain, inputs: Sequence[Variable], profile: Profile | None
    ) -> Self:
        """No blank is in doubt yet. `inputs` are the model's features, made from `original`."""
        reader = Reader.of(table, original)
        columns = readable_columns(columns_used(inputs, original), inputs, reader.plan)
        cells, ends_by_gap = read_with_limits(reader, columns)
        cuts, each = column_cuts(inputs, columns) if ends_by_gap else {}, []
        for j, limits in ends_by_gap.items():
            column = columns[j]
            ends = np.broadcast_to(np.nan, (2, len(table))) if limits is None else limits
            is_blank = np.isnan(dense_columns(cells, [j])[:, 0])
            is_marked = mark_of(column).test or is_marked_for_test(column, reader.plan)
            values, edges = telling_values(column, cuts.get(column.name))
            each.append(Unknown(j, values, edges, is_blank, ends, is_marked))
        return cls(table, columns, cells, each, profile)

    def doubting(self, averaged: bool) -> Self:
        """Let a blank hide any value if training seldom had one, or if it is marked.

        If `averaged`, each other blank may be an average value.
        """

        def doubted(unknown: Unknown) -> Unknown:
            j = self._in_profile(unknown)
            is_seldom = self.profile is None or j is None or bool(self.profile.is_seldom_blank[j])
            hides_any = unknown.is_marked or is_seldom
            return unknown._replace(hides_any=hides_any, is_averaged=averaged and not hides_any)

        return replace(self, each=[*map(doubted, filter(self._is_used, self.each))])

    def _in_profile(self, unknown: Unknown) -> int | None:
        if self.profile is None or self.name(unknown) not in (domain := self.profile.domain):
            return None
        j: int = domain.index(self.name(unknown))
        return j if 0 <= j < len(domain.attributes) else None

    def _is_used(self, unknown: Unknown) -> bool:
        j = self._in_profile(unknown)
        return self.profile is None or j is None or bool(self.profile.is_used[j])

    def _typical(self, unknown: Unknown) -> Floats:
        j = self._in_profile(unknown)
        if self.profile is None or j is None:
            return np.zeros(0)
        if not Sameness()(self.profile.domain[j], self.columns[unknown.place]):
            return np.zeros(0)
        cells = self.profile.typical(j)
        return cells if np.isfinite(cells).all() else np.zeros(0)

    def name(self, unknown: Unknown) -> str:
        return str(self.columns[unknown.place].name)

    def take(self, rows: Ints) -> Self:
        each = [unknown.take(rows) for unknown in self.each]
        return replace(self, table=self.table[rows], cells=self.cells[rows], each=each)

    def filled_in(self, measured: Sequence[tuple[Unknown, Floats]]) -> Self:
        """Return the rows with these columns' cells known. A NaN leaves a cell as it is."""
        cells, each = self._dense(np.arange(len(self.table))), {x.place: x for x in self.each}
        for unknown, values in measured:
            is_left, before = np.isnan(values), each[unknown.place]
            cells[~is_left, unknown.place] = values[~is_left]
            each[unknown.place] = before._replace(
                is_blank=before.is_blank & is_left, ends=np.where(is_left, before.ends, np.nan)
            )
        return replace(self, cells=cells, each=list(each.values()))

    @property
    def is_open(self) -> Bools:
        return np.any([np.zeros(len(self.table), bool), *(x.is_open for x in self.each)], axis=0)

    @property
    def has_limits(self) -> bool:
        return any(unknown.is_one_sided.any() for unknown in self.each)

    def _choices(self) -> Iterator[tuple[int, Floats, Ints, Ints]]:
        """Yield each listed column's place and values, and each row's first and their number."""
        for unknown in self.each:
            if unknown.values is not None:
                first, stop = unknown.reach()
                yield unknown.place, unknown.values, first, (stop - first) * unknown.needs_trying

    def _n_fillings(self) -> Floats:
        """Return each row's number of fillings, and infinity if they cannot be listed."""
        counts = np.ones(len(self.table))
        for *_, n_values in self._choices():
            counts = np.minimum(counts * (1 + n_values), 1e100)
        unlisted = [x.needs_trying for x in self.each if x.values is None]
        return np.where(np.any(unlisted, axis=0), np.inf, counts)

    def untried(self) -> dict[str, Bools]:
        """Return, by column, the rows in which it needs trying and cannot be tried."""
        counts = self._n_fillings()
        is_too_many = np.isfinite(counts) & (counts > MOST_FILLINGS)
        by_name = {
            self.name(x): x.needs_trying & (is_too_many | (x.values is None)) for x in self.each
        }
        return {name: rows for name, rows in by_name.items() if rows.any()}

    def as_marked(self, rows: Ints) -> Table:
        """Return these rows with a nonMAR gap for each cell that needs trying."""
        X, each = self._dense(rows), []
        for unknown in self.each:
            X[is_hidden := unknown.needs_trying[rows], unknown.place] = np.nan
            each.append(unknown._replace(is_marked=unknown.is_marked or bool(is_hidden.any())))
        return replace(self, each=each).as_table(rows, X)

    def texts(self) -> list[dict[str, str]]:
        """Say, by row and column, what is not known."""
        texts: list[dict[str, str]] = [{} for _ in range(len(self.table))]
        for unknown in self.each:
            name, limits = self.name(unknown), limits_of(unknown.ends)
            for row in np.flatnonzero(unknown.is_open).tolist():
                texts[row][name] = unknown_text(limits[row], np.isinf(unknown.ends[1, row]))
        return texts

    def fillings(self, rows: Ints, progress: Progress) -> Iterator[tuple[Ints, Floats]]:
        """Yield the fillings of these rows in blocks: each one's row, and their cells.

        The first is the row as it is, and a row that cannot be tried has no other.
        """
        wanted, choices = self._n_fillings()[rows], list(self._choices())
        counts: Ints = np.where(wanted > MOST_FILLINGS, 1, wanted).astype(int)
        width = len(self.columns) + len(self.table.domain.attributes) + 8
        block_of = (counts.cumsum() - counts) * width // _BLOCK_CELLS
        parts = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(block_of)) + 1)
        for part in parts if len(rows) else ():
            progress(part[0] / len(rows))
            starts = counts[part].cumsum() - counts[part]
            owners = rows[part].repeat(counts[part])
            X = self._dense(rows[part]).repeat(counts[part], axis=0)
            # A filling's number, in mixed radix, gives each column's choice. 0 leaves the cell.
            number = np.arange(len(X)) - starts.repeat(counts[part])
            for place, values, first, n_values in choices:
                number, choice = np.divmod(number, 1 + n_values[owners])
                chosen = np.flatnonzero(choice)
                picks = first[owners[chosen]] + choice[chosen] - 1
                X[chosen, place] = values[picks]
            yield owners, X
        progress(1)

    def typical_rows(self, owners: Ints, X: Floats) -> tuple[Ints, Floats]:
        """Return which fillings have a blank that may be average, and copies with typical cells."""
        averaged = [
            (x, cells) for x in self.each if x.is_averaged and len(cells := self._typical(x))
        ]
        if not averaged:
            return np.zeros(0, dtype=int), X[:0]
        rows = np.flatnonzero(np.any([x.is_blank[owners] for x, _ in averaged], axis=0))
        copies = X[rows].repeat(len(averaged[0][1]), axis=0)
        for unknown, cells in averaged:
            # Shuffled, or the columns would all be low together, and high together.
            shuffled = np.tile(np.random.default_rng(unknown.place).permutation(cells), len(rows))
            column = copies[:, unknown.place]
            column[:] = np.where(np.isnan(column), shuffled, column)
        return rows, copies

    def stand_ins(self, unknown: Unknown) -> StandIns | None:
        column, typical = self.columns[unknown.place], self._typical(unknown)
        if unknown.values is None:
            if not unknown.is_averaged or not len(typical):
                return None
            values, counts = np.unique(typical, return_counts=True)
            labels = [text_of(column, value) for value in values]
            return StandIns(values, labels, np.outer(unknown.is_blank, counts / counts.sum()))
        places, (first, stop) = np.arange(len(unknown.values)), unknown.reach()
        if unknown.cuts is None:
            labels, usual = list(column.values), typical.astype(int)
        else:
            labels = Discretizer.create_discretized_var(column, list(unknown.cuts)).values
            usual = np.searchsorted(unknown.cuts, typical, side="right")
        shares = np.bincount(usual, minlength=len(places)) + 1 / len(places)
        chances = shares * ((places >= first[:, None]) & (places < stop[:, None]))
        is_unknown = unknown.is_blank | unknown.is_one_sided
        chances *= is_unknown[:, None] / chances.sum(axis=1, keepdims=True)
        return StandIns(unknown.values, labels, chances)

    def _dense(self, rows: Ints) -> Floats:
        return dense_columns(self.cells[rows], np.arange(len(self.columns))).astype(float)

    def as_table(self, owners: Ints, X: Cells) -> Table:
        """Return these rows with `X` as their cells."""
        table = with_only(self.table[owners], self.columns, X)
        marked = (self.columns[unknown.place] for unknown in self.each if unknown.is_marked)
        unmarked = [column.name for column in marked if not mark_of(column).test]
        return with_marks(table, dict.fromkeys(unmarked, Mark(test=True))) if unmarked else table


def _has_very_columns(table: Table, original: Domain) -> bool:
    given, wanted = table.domain.attributes, original.attributes
    return given is wanted or (len(given) == len(wanted) and all(map(is_, given, wanted)))


def is_complete(table: Table, original: Domain) -> bool:
    """A quick test that most tables with no unknown cell pass."""
    return _has_very_columns(table, original) and not features_with_gaps(table.X).any()


def may_have_limits(table: Table, original: Domain) -> bool:
    """A quick test: a number such as >20 needs a column of text that was none in training."""
    domain = table.domain
    if _has_very_columns(table, original):
        return False
    texts = (v for v in domain.attributes + domain.metas if not v.is_continuous)
    return any(v.name not in original or original[v.name].is_continuous for v in texts)
