"""The rows' u65 under a forest, and under one more arc without scoring most of them again.

Joints and their terms are logs, laid out as (lower, plain, upper) × rows × classes. A row's set is
taken as the classes that its leader, the class a of the greatest plain joint, does not dominate:

    a dominates b when  margin = min(lower_a - plain_b, plain_a - upper_b)  is above 0.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import TOLERANCE, Bools, Floats, Ints, row_sums
from ..common.scores import utility

#: The tests that spare a row give this much away, which is far more than single precision loses.
_ROUNDING = 1e-4


class Terms(NamedTuple):
    """What a feature or an arc adds to the joints."""

    #: 3 × cells × classes. The last cell is that of the rows with a gap, and adds 0.
    table: Floats
    #: Each row's cell and true class.
    cells: Ints
    true_class: Ints
    #: 3 × rows: the terms of the true class, whose counts are without the row.
    own: Floats

    def of_rows(self, rows: Ints) -> "Terms":
        cells, true_class = self.cells.take(rows), self.true_class.take(rows)
        return Terms(self.table, cells, true_class, self.own.take(rows, axis=1))

    def add_to(self, joints: Floats) -> Floats:
        """Change the joints in place, and return them."""
        for joint, table, own in zip(joints, self.table, self.own, strict=True):
            joint += self.written_out(table, own)
        return joints

    def written_out(self, table: Floats, own: Floats) -> Floats:
        """Return rows × classes, given cells × classes and each row's term in its true class."""
        terms = table.take(self.cells, axis=0)
        terms.reshape(-1)[_places(terms, self.true_class)] = own
        return terms


def u65(joints: Floats, true_class: Ints) -> Floats:
    return _scores(_margins(joints)[1], true_class)


class Standing:
    """The rows' `scores` at some joints, and how far each is from changing."""

    def __init__(self, joints: Floats, true_class: Ints) -> None:
        self._joints, (self._leader, margins) = joints, _margins(joints)
        self.scores, leaders = _scores(margins, true_class), _places(margins, self._leader)
        lower, plain, upper = joints
        room = np.minimum(np.abs(margins - TOLERANCE), plain.take(leaders)[:, None] - plain)
        room.put(leaders, np.inf)
        self._room = room.take(_places(room, room.argmin(axis=1))) - _ROUNDING
        gaps = np.maximum(plain, upper) - (lower.take(leaders) - _ROUNDING)[:, None]
        self._gaps = gaps.astype(np.float32)
        self._gaps.put(leaders, -np.inf)

    def scores_after(self, change: Terms) -> Floats:
        """Return `u65` of the joints with the change added. Two tests spare most rows."""
        scores = self.scores.copy()
        rows = np.flatnonzero(_spread(change) >= self._room)
        scores[rows] = self._leader.take(rows) == change.true_class.take(rows)
        rows = rows[~self._leader_stays_alone(change.of_rows(rows), rows)]
        change = change.of_rows(rows)
        scores[rows] = u65(change.add_to(self._joints.take(rows, axis=1)), change.true_class)
        return scores

    def _leader_stays_alone(self, change: Terms, rows: Ints) -> Bools:
        """It does if lower_a stays above both plain_b and upper_b, for every other class b."""
        table, cells, true_class, own = change
        leader = self._leader.take(rows)
        of_leader = table[0].take(cells * table.shape[2] + leader)
        of_leader = np.where(leader == true_class, own[0], of_leader)
        gaps = change.written_out(table[1:].max(axis=0).astype(np.float32), own[1:].max(axis=0))
        gaps += self._gaps.take(rows, axis=0)
        return gaps.take(_places(gaps, gaps.argmax(axis=1))) < of_leader


def _spread(change: Terms) -> Floats:
    """Return each row's greatest term less its least. No margin or lead moves by more."""
    table, cells, _, own = change
    most = np.maximum(table.max(axis=0).max(axis=1).take(cells), own.max(axis=0))
    return most - np.minimum(table.min(axis=0).min(axis=1).take(cells), own.min(axis=0))


def _margins(joints: Floats) -> tuple[Ints, Floats]:
    """Return each row's leader, and its margin over every class."""
    lower, plain, upper = joints
    leaders = _places(plain, leader := plain.argmax(axis=1))
    margins = lower.take(leaders)[:, None] - plain
    return leader, np.minimum(margins, plain.take(leaders)[:, None] - upper, out=margins)


def _scores(margins: Floats, true_class: Ints) -> Floats:
    kept = (margins <= TOLERANCE).astype(float)
    return utility(kept.take(_places(kept, true_class)) / row_sums(kept), 0.65)


def _places(cells: Floats, classes: Ints) -> Ints:
    """Return the flat index of one class in each row, which is quicker than a pair of indices."""
    return np.arange(0, cells.size, cells.shape[1]) + classes
