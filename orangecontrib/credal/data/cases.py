"""Finds the column that says whose row it is, by its name or by its values.

A case's id is a meta or feature of names or whole numbers, a tenth of which are repeats. Copies of
a row count once. With a name such as `id` or `patient` it needs 10 values. Otherwise it needs 15,
none of them in over a tenth of the rows, and one of these signs:

- It *fixes* two other columns, or it fixes one and its rows lie together in the file. A column is
  fixed if rows with the same id agree on it 97% of the time, where chance gives under 80%. A band
  of the number, such as age group of age, does not count.
- It is a meta, and it fixes one column, its rows lie together, or it has many names. Grouping by a
  meta loses no feature.
- Its rows form a panel: another column, such as the year, never repeats within a case, or the cases
  or their visits are numbered in the order of the file. A number whose neighbouring values have
  like classes is left a feature.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Table, Variable
from scipy.special import pdtr

from ..core.common.arrays import Bools, Floats, Ints
from .cells import Cells
from .copies import copy_labels
from .glimpse import are_whole, cells_at, count_distinct, filled_features, some_rows
from .identifiers import CASE_NAME, ID_NAME, REPEATED, are_packed_dates, is_declared_date
from .labels import coded, is_repeat, spelled_alike
from .spelled_numbers import obstacle_of

#: The key in `Variable.attributes` of a column that we add, whose values name no cases.
NO_GROUP = "no group"
#: The fewest values of a candidate, and the largest share of the rows that one may have.
_FEWEST_VALUES, _LARGEST_SHARE = 15, 0.1
#: The same for a column with an id's name.
_FEWEST_NAMED, _LARGEST_NAMED = 10, 0.3
#: A column is fixed if a case's rows agree on it this often, and any two rows less often than that.
_AGREEING, _BY_CHANCE = 0.97, 0.8
#: The chance that luck makes some column look fixed.
_LEVEL = 0.001
#: Rows lie together if this share of the repeats comes right after a row with the same value.
_TOGETHER = 0.9
#: A meta of names is taken with no other sign if it has this many, and this many rows each at most.
_MANY_NAMES, _ROWS_PER_NAME = 20, 50
#: Measurements seldom run from 0 or 1 through this many numbers in the order of the file.
_MANY_NUMBERS = 50
#: A number is a measurement if a class's share at each value and at the next correlate this much.
_SMOOTH = 0.5
#: What bounds the work: the features at each end of a wide table, and the pairs of rows.
_END_FEATURES, _MOST_PAIRS, _MOST_CANDIDATES = 100, 1000, 40


class _GroupEvidence(NamedTuple):
    """Of several columns that pass, the one that sorts last is the group."""

    names_a_case: bool
    has_id_name: bool
    fixes_a_column: bool
    #: A patient's age fixes what the patient does, but has fewer values.
    n_values: int
    is_meta: bool


def automatic_group(
    data: Table, *, ignored: Collection[str | None] = (), copies: Ints | None = None
) -> str | None:
    """Return the name of the meta or feature that is a case's id, if one is.

    Copies repeat their values too, so each counts once. `copies` are their labels, if known.
    """
    if len(data) <= _FEWEST_NAMED:
        return None
    search = _GroupSearch(data, copies)
    evidence = {v.name: search.evidence(v) for v in search.candidates() if v.name not in ignored}
    passed = {name: signs for name, signs in evidence.items() if signs is not None}
    return max(passed, key=passed.__getitem__, default=None)


class _GroupSearch:
    def __init__(self, data: Table, copies: Ints | None) -> None:
        self._data, self._copies, self._cells = data, copies, Cells(data)
        # A column of nearly all zeros is neither an id nor fixed by one.
        places = filled_features(data, fewest=len(data) * (1 - _BY_CHANCE) / 2)
        self._places = np.union1d(places[:_END_FEATURES], places[-_END_FEATURES:])
        self._features = [data.domain.attributes[j] for j in self._places]
        self._others = [*self._features, *data.domain.class_vars, *data.domain.metas]

    def candidates(self) -> Iterator[Variable]:
        domain, rows = self._data.domain, some_rows(np.arange(len(self._data)))
        seen = cells_at(self._data.X, rows, self._places)
        is_likely = are_whole(seen) & (count_distinct(seen) >= _FEWEST_VALUES)
        likely = [self._features[j] for j in np.flatnonzero(is_likely)]
        named = [v for v in domain.attributes if ID_NAME.search(v.name)]
        ends = likely[: _MOST_CANDIDATES // 2] + likely[-_MOST_CANDIDATES // 2 :]
        for variable in {v.name: v for v in (*domain.metas, *named, *ends)}.values():
            if variable.is_time or is_declared_date(variable) or NO_GROUP in variable.attributes:
                continue
            if variable.is_continuous:
                numbers = self._cells.numbers(variable)[rows, None]
                if are_whole(numbers)[0] and not are_packed_dates(numbers)[0]:
                    yield variable
            elif ID_NAME.search(variable.name) or not obstacle_of(variable, self._cells):
                yield variable

    @cached_property
    def _originals(self) -> Ints:
        copies = copy_labels(self._data) if self._copies is None else self._copies
        return np.flatnonzero(~is_repeat(copies))

    def evidence(self, variable: Variable) -> _GroupEvidence | None:
        has_id_name = bool(ID_NAME.search(variable.name))
        is_meta = self._cells.index_in_x(variable) is None
        codes, values = coded(variable, self._cells)
        fewest, largest = (
            (_FEWEST_NAMED, _LARGEST_NAMED) if has_id_name else (_FEWEST_VALUES, _LARGEST_SHARE)
        )
        if not fewest <= len(values) <= (1 - REPEATED) * np.count_nonzero(codes >= 0):
            return None
        rows = self._originals[codes[self._originals] >= 0]
        labels = pd.factorize(spelled_alike(variable, codes, values)[rows])[0]
        sizes = np.bincount(labels)
        if not fewest <= len(sizes) <= (1 - REPEATED) * len(rows):
            return None
        if sizes.max() > largest * len(rows):
            return None
        follows = np.flatnonzero(labels[1:] == labels[:-1])
        lies_together = len(follows) >= _TOGETHER * (len(rows) - len(sizes))
        n_agreeing, n_pairs = self._agreement(rows, labels, with_equal_rows=is_meta)
        fixed = [j for j in self._fixed(n_agreeing, n_pairs) if self._others[j] is not variable]
        one_each = some_rows(rows[~is_repeat(labels)], _MOST_PAIRS)
        n_traits = sum(not self._is_recoding(variable, other, one_each) for other in fixed)
        is_taken = has_id_name or n_traits >= 2 or (n_traits == 1 and (lies_together or is_meta))
        if is_meta and not is_taken:
            # A meta is not learned from, so grouping by it loses no feature.
            is_names = not variable.is_continuous and variable.compute_value is None
            has_many = len(sizes) >= max(_MANY_NAMES, len(rows) / _ROWS_PER_NAME)
            is_taken = lies_together or (is_names and has_many)
        if not is_taken:
            # Without the equal rows, the last of a few features would never agree.
            of_all_pairs = self._agreement(rows, labels, with_equal_rows=True)
            is_panel = self._has_one_row_per_period(*of_all_pairs, len(sizes)) or (
                lies_together
                and (_counts_up(variable, values) or self._has_visit_counter(rows, labels, follows))
            )
            if not is_panel or (not n_traits and self._has_trend(variable, rows)):
                return None
        return _GroupEvidence(
            names_a_case=bool(CASE_NAME.search(variable.name)),
            has_id_name=has_id_name,
            fixes_a_column=bool(fixed),
            n_values=len(sizes),
            is_meta=is_meta,
        )

    @cached_property
    def _beside_features(self) -> list[Floats]:
        """The targets and the metas, with text as codes."""
        columns = []
        for variable in self._others[len(self._features) :]:
            if variable.is_string:
                codes = coded(variable, self._cells)[0]
                columns.append(np.where(codes < 0, np.nan, codes))
            else:
                columns.append(self._cells.numbers(variable))
        return columns

    def _at(self, rows: Ints) -> Floats:
        """Return these rows' cells, with a column for each of `_others`."""
        features = cells_at(self._data.X, rows, self._places)
        return np.column_stack([features, *(column[rows] for column in self._beside_features)])

    @cached_property
    def _chance(self) -> Floats:
        """Per column: how often any two known cells agree."""
        seen = self._at(some_rows(self._originals, _MOST_PAIRS))
        counts = (np.unique(x[~np.isnan(x)], return_counts=True)[1] for x in seen.T)
        return np.array([(n @ n) / n.sum() ** 2 if len(n) else 1.0 for n in counts])

    def _agreement(self, rows: Ints, labels: Ints, *, with_equal_rows: bool) -> tuple[Ints, Ints]:
        """Per column: how many pairs of rows with one label agree, and how many are known."""
        first, second = (self._at(rows[side]) for side in _pairs(labels))
        is_gap = np.isnan(first) | np.isnan(second)
        agree = first == second
        if not with_equal_rows:
            # Rows that are equal throughout, such as those of one code, are no sign of a case.
            differ = ~(agree | is_gap)[:, : len(self._features)].all(axis=1)
            agree, is_gap = agree[differ], is_gap[differ]
        return agree.sum(axis=0), (~is_gap).sum(axis=0)

    def _fixed(self, n_agreeing: Ints, n_pairs: Ints) -> list[int]:
        is_fixed = (n_agreeing >= _AGREEING * n_pairs) & (self._chance < _BY_CHANCE)
        is_fixed &= self._chance ** (_AGREEING * n_pairs) < _LEVEL / len(self._others)
        return np.flatnonzero(is_fixed).tolist()

    def _has_one_row_per_period(self, n_agreeing: Ints, n_pairs: Ints, n_cases: int) -> bool:
        """Tell whether a column of fewer values, such as the year, never repeats within a case."""
        by_chance = n_pairs * self._chance
        never_agrees = n_agreeing <= (1 - _AGREEING) * by_chance
        is_no_luck = pdtr(n_agreeing, by_chance) < _LEVEL / len(self._others)
        return bool((never_agrees & is_no_luck & (self._chance * n_cases > 1)).any())

    def _has_trend(self, variable: Variable, rows: Ints) -> bool:
        """Tell whether near numbers have like classes, as the doses of an experiment's grid do."""
        target = self._data.domain.class_var
        if not variable.is_continuous or target is None or not target.is_discrete:
            return False
        classes = self._cells.numbers(target)[rows]
        ranks = np.unique(self._cells.numbers(variable)[rows], return_inverse=True)[1]
        for label in pd.Series(classes).value_counts().index[:3]:
            shares = np.bincount(ranks, classes == label) / np.bincount(ranks)
            shares -= shares.mean()
            if shares[1:] @ shares[:-1] > _SMOOTH * (shares @ shares):
                return True
        return False

    def _is_recoding(self, variable: Variable, place: int, one_each: Ints) -> bool:
        """Tell whether a fixed column only restates the candidate, as a band or a logarithm."""
        other, cells = self._others[place], self._at(one_each)[:, place]
        if variable.is_continuous:
            cells = cells[np.argsort(self._cells.numbers(variable)[one_each])]
        cells = cells[~np.isnan(cells)]
        if not variable.is_continuous:
            return not other.is_continuous and len(np.unique(cells)) == len(cells)
        runs = cells[np.append(True, cells[1:] != cells[:-1])[: len(cells)]]
        rises = runs[1:] > runs[:-1]
        # One turn allows for a square, and for a flag of the middle band.
        if np.count_nonzero(rises[1:] != rises[:-1]) <= 1:
            return True
        is_banded = not other.is_continuous or len(runs) <= len(cells) / 2
        return is_banded and len(np.unique(runs)) == len(runs)

    def _has_visit_counter(self, rows: Ints, labels: Ints, follows: Ints) -> bool:
        """Tell whether a column starts alike for most cases, and rises through each one's rows."""
        follows = some_rows(follows, _MOST_PAIRS)
        earlier, later = self._at(rows[follows]), self._at(rows[follows + 1])
        is_numeric = [not v.is_string for v in self._others]
        rises: Bools = ((later > earlier).mean(axis=0) >= _AGREEING) & is_numeric
        starts = self._at(some_rows(rows[~is_repeat(labels)], _MOST_PAIRS))[:, rises]
        return any(
            np.unique(column, return_counts=True)[1].max() >= len(starts) / 2 for column in starts.T
        )


def _counts_up(variable: Variable, values: Any) -> bool:
    """`values` are in the order of their first rows."""
    if not variable.is_continuous or len(values) < _MANY_NUMBERS:
        return False
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _pairs(labels: Ints) -> tuple[Ints, Ints]:
    """Return pairs of rows with one label. Neighbours would also agree on what changes slowly."""
    # Whole labels are drawn, since a long table's random rows would seldom share one.
    n_labels = int(labels.max()) + 1
    is_drawn = np.zeros(n_labels, dtype=bool)
    is_drawn[some_rows(np.flatnonzero(np.bincount(labels) > 1), _MOST_PAIRS)] = True
    rows = some_rows(np.flatnonzero(is_drawn[labels]), 20 * _MOST_PAIRS)
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    starts = some_rows(np.flatnonzero(labels[rows[1:]] == labels[rows[:-1]]), _MOST_PAIRS)
    return rows[starts], rows[starts + 1]
