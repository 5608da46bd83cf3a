"""Finds a feature that alone separates the classes, as one recorded after the outcome does.

It does so if its values, or its blanks, put all but 3% of each class on that class's side, beyond
chance.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from Orange.data import Table
from scipy import sparse
from scipy.special import gammaln

from ..core.common.arrays import Bools, Floats, Ints, blocks, features_with_gaps
from .cells import Cells
from .glimpse import cells_at, filled_features, some_rows
from .targets import class_column
from .words import percent

#: A class may lose this share of its rows to others, and gain this share of its size from them.
#: So a rare class is not called separate while it is outnumbered on its own side.
_LOST, _GAINED = 0.03, 0.1
#: Smaller classes take no part.
_FEWEST_ROWS = 5
#: The chance that luck separates the classes in some feature.
_LEVEL = 0.001
#: A number with no more values than this may be a code, so it is also tried as a category.
_MOST_CODES = 30
#: The rows of each of the two largest classes by which most features are ruled out.
_GLIMPSED = 40


class Leak(NamedTuple):
    column: str
    #: It is enough to know whether the cell is blank.
    by_blanks: bool
    #: The share of the judged rows that it puts on their class's side.
    accuracy: float

    def __str__(self) -> str:
        what = f"'{self.column}' alone separates the classes"
        if self.by_blanks:
            what = f"Whether '{self.column}' is blank tells a class from another"
        return (
            f"{what} in {percent(self.accuracy)} of the rows. Is it known before the outcome? "
            "If not, remove it with Select Columns."
        )


def likely_leak(data: Table) -> Leak | None:
    """Return the feature that separates best, if one does almost perfectly. Metas are not tried."""
    targets = class_column(data)
    labels, sizes = np.unique(targets[~np.isnan(targets)], return_counts=True)
    labels = labels[sizes >= _FEWEST_ROWS]
    if len(labels) < 2:
        return None
    rows = np.flatnonzero(np.isin(targets, labels))
    classes = np.searchsorted(labels, targets[rows])
    features, cells, leaks = data.domain.attributes, Cells(data), []
    level = _LEVEL / max(len(features), 1)
    for j in np.flatnonzero(features_with_gaps(data.X)):
        is_blank = np.isnan(cells.numbers(features[j])[rows])
        if accuracy := _by_blanks(is_blank, classes, level):
            leaks.append(Leak(features[j].name, by_blanks=True, accuracy=accuracy))
    for j in _promising(data, rows, classes):
        column = cells.numbers(features[j])[rows]
        if accuracy := _by_values(column, classes, level, is_number=features[j].is_continuous):
            leaks.append(Leak(features[j].name, by_blanks=False, accuracy=accuracy))
    return max(leaks, key=lambda leak: leak.accuracy, default=None)


def _promising(data: Table, rows: Ints, classes: Ints) -> list[int]:
    """Return the features in which a few rows of the two largest classes hardly mix."""
    sizes = np.bincount(classes)
    places = filled_features(data, fewest=sizes.min() / 2)
    sides = [some_rows(rows[classes == c], _GLIMPSED) for c in np.argsort(-sizes)[:2]]
    promising = []
    for block in blocks(len(places), _GLIMPSED**2):
        first, second = (cells_at(data.X, side, places[block]) for side in sides)
        below, above, across = (
            compare(first[:, None], second).mean(axis=(0, 1))
            for compare in (np.less, np.greater, np.equal)
        )
        within = sum(
            ((x[:, None] == x).sum(axis=(0, 1)) - (x == x).sum(axis=0)) / len(x) ** 2
            for x in (first, second)
        )
        is_ordered = np.abs(below - above) >= 0.6 * (below + above + across)
        is_category = np.array([data.domain.attributes[j].is_discrete for j in places[block]])
        is_apart = (across < within / 4) | (is_category & (across < 0.05))
        promising += places[block][is_ordered | is_apart].tolist()
    return promising


def _by_blanks(is_blank: Bools, classes: Ints, level: float) -> float:
    """Blanks can only part the classes in two, such as the dead from all others."""
    is_blank_class = np.bincount(classes, is_blank) > np.bincount(classes) / 2
    sides = is_blank_class[classes].astype(np.intp)
    return _accuracy(sides, is_blank.astype(np.intp), 2, level)


def _by_values(column: Floats, classes: Ints, level: float, *, is_number: bool) -> float:
    """A blank is tried as one more value, and as saying nothing if most cells are known."""
    is_known, n_classes = ~np.isnan(column), int(classes.max()) + 1
    readings = [(column, classes)]
    if not is_known.all():
        ends = (-np.inf, np.inf) if is_number else (np.inf,)
        readings = [(np.where(is_known, column, end), classes) for end in ends]
        if (np.bincount(classes, is_known) >= np.bincount(classes) / 2).all():
            readings.append((column[is_known], classes[is_known]))
    best = 0.0
    for cells, truth in readings:
        values, codes = np.unique(cells, return_inverse=True)
        if is_number:
            guesses = _by_cuts(codes, truth, n_classes)
            best = max(best, _accuracy(truth, guesses, n_classes, level))
        if not is_number or len(values) <= _MOST_CODES:
            guesses = _by_majority(codes, truth, n_classes)
            best = max(best, _accuracy(truth, guesses, n_classes, level))
    return best


def _by_majority(codes: Ints, classes: Ints, n_classes: int) -> Ints:
    """Give each value its commonest class. A lone row would vote for itself, so it gets none."""
    counts = sparse.csr_array((np.ones(len(codes)), (codes, classes)))
    owners = np.asarray(counts.argmax(axis=1)).ravel()
    return np.where(np.bincount(codes) > 1, owners, n_classes)[codes]


def _by_cuts(ranks: Ints, classes: Ints, n_classes: int) -> Ints:
    """Give each class an interval, in the order of their medians."""
    members = [np.sort(ranks[classes == c]) for c in range(n_classes)]
    order = np.lexsort([[x.mean() for x in members], [np.median(x) for x in members]])
    cuts = []
    for low, high in pairwise(members[c] for c in order):
        tried = np.union1d(low, high)
        strays = len(low) - np.searchsorted(low, tried), np.searchsorted(high, tried)
        allowed = (min(_LOST * len(a), _GAINED * len(b)) for a, b in ((low, high), (high, low)))
        excess = np.max([n / most for n, most in zip(strays, allowed, strict=True)], axis=0)
        cuts.append(tried[np.lexsort([np.add(*strays), excess > 1])[0]])
    return order[np.searchsorted(np.sort(cuts), ranks, side="right")]


def _accuracy(classes: Ints, guesses: Ints, n_classes: int, level: float) -> float:
    """Return the share of right guesses, or 0 unless they separate the classes beyond luck."""
    is_wrong = guesses != classes
    sizes, lost, gained = (
        np.bincount(labels, minlength=n_classes)[:n_classes]
        for labels in (classes, classes[is_wrong], guesses[is_wrong])
    )
    if (lost > _LOST * sizes).any() or (gained > _GAINED * sizes).any():
        return 0.0
    # Of all ways to deal the classes to the rows, one per order of the classes is perfect.
    log_chance = gammaln(n_classes + 1) + gammaln(sizes + 1).sum() - gammaln(len(classes) + 1)
    return float(1 - is_wrong.mean()) if log_chance < np.log(level) else 0.0
