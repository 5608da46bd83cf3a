"""The pass up the forest that every TAN inference rests on.

A node's state is its value in the test row, and whether the hidden row has that value too (h).
The factor of child i under parent j is (n_ij + S·h_i·h_j) / (n_j + S·h_j). An observed node has
one value and a gap has all of them, so states are stored ragged, row after row.
"""

from typing import NamedTuple

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints, blocks
from ..common.logs import log_sum, log_sum_of_others
from ..common.progress import Progress, no_progress, pulse
from .factors import LOWER, Factors, signed_log
from .forest import Forest

_NODES_PER_REPORT = 64


class Side(NamedTuple):
    """One class per row, whose joint probability is pushed down (LOWER) or up (UPPER)."""

    factors: Factors
    sign: int
    classes: Ints
    #: The adversary's mass per row, or None if it is on another class.
    mass: Floats | None = None
    #: TANC*: every conditional has that mass to itself, and there is no hidden row.
    local: bool = False
    #: The hidden row's values as rows × features, -1 where the pass is to choose.
    hidden: Ints | None = None

    def take(self, chosen: Ints | Bools | slice) -> "Side":
        return self._replace(
            classes=self.classes[chosen],
            mass=None if self.mass is None else self.mass[chosen],
            hidden=None if self.hidden is None else self.hidden[chosen],
        )

    @property
    def has_hidden_row(self) -> bool:
        return self.mass is not None and not self.local

    def class_term(self) -> Floats:
        counts = self.factors.class_counts[self.classes]
        if self.mass is not None and not (self.local and self.sign == LOWER):
            counts = counts + self.mass
        return signed_log(self.sign, counts)


def least(forest: Forest, codes: Ints, *sides: Side, progress: Progress = no_progress) -> Floats:
    """Return the least sum of the sides' signed log joints, over hidden rows and nonMAR values.

    Two sides share the value of each nonMAR gap; only the first may have a hidden row. Choices
    below a summed gap are made for each of its values apart, which can only give less. So the
    result is exact for these tables when no gap is summed, and a lower bound otherwise.
    """
    widths = np.where((codes < 0).any(axis=0), forest.cardinalities, 1)
    cells = 8 * int((widths * np.append(widths, 1)[forest.parents]).max(initial=1)) + widths.sum()
    result = np.empty(len(codes))
    for block in blocks(len(codes), int(cells), progress, most=16384):
        own = _Pass(forest, codes[block], [side.take(block) for side in sides])
        result[block] = own.run(pulse(progress, block.start / len(codes)))
    return result


class _States(NamedTuple):
    row: Ints
    value: Ints
    #: Where each row's states begin.
    first: Ints


class _Pass:
    def __init__(self, forest: Forest, codes: Ints, sides: list[Side]) -> None:
        self.forest, self.sides = forest, sides
        self.codes = np.ascontiguousarray(codes.T)
        self.summed = np.ascontiguousarray(forest.summed(codes).T)
        self.rows = np.arange(len(codes))
        #: Per node in progress: its states, and each side's sum of messages as h × states.
        self.open = {-1: self._opened(_States(self.rows, np.zeros_like(self.rows), self.rows))}

    def run(self, progress: Progress) -> Floats:
        for done, node in enumerate(self.forest.order[::-1], start=1):
            if done % _NODES_PER_REPORT == 0:
                progress(done / len(self.forest))
            self._send_up(node)
        # The hidden row is in this class, which is the root's h = 1.
        sums = zip(self.sides, self.open[-1][1], strict=True)
        return np.sum([side.class_term() + below[-1] for side, below in sums], axis=0)

    def _opened(self, states: _States) -> tuple[_States, list[Floats]]:
        return states, [np.zeros((1 + s.has_hidden_row, len(states.row))) for s in self.sides]

    def _node(self, node: int) -> tuple[_States, list[Floats]]:
        if node not in self.open:
            codes = self.codes[node]
            wide = (codes == NON_MAR) | self.summed[node]
            states = _States(self.rows, np.maximum(codes, 0), self.rows)
            if wide.any():
                sizes = np.where(wide, self.forest.cardinalities[node], 1)
                row, first = np.repeat(self.rows, sizes), np.cumsum(sizes) - sizes
                states = _States(row, states.value[row] + np.arange(len(row)) - first[row], first)
            self.open[node] = self._opened(states)
        return self.open[node]

    def _send_up(self, node: int) -> None:
        parent = int(self.forest.parents[node])
        above, inboxes = self._node(parent)
        states, below = self._node(node)
        del self.open[node]
        codes = self.codes[node][above.row]
        kinds: list[tuple[int, Ints | slice]] = [(0, slice(None))]
        if codes.min() < 0:
            masks = (
                (0, codes >= 0),
                (NON_MAR, codes == NON_MAR),
                (MAR, self.summed[node][above.row]),
            )
            kinds = [(kind, np.flatnonzero(mask)) for kind, mask in masks if mask.any()]
        for kind, which in kinds:
            row = above.row[which]
            width = self.forest.cardinalities[node] if kind else 1
            own = states.first[row, None] + np.arange(width)
            cell = (above.value[which, None], states.value[own])
            terms = [
                _over_hidden_row(side, node, row, cell, sums[:, own], summed=kind == MAR)
                for side, sums in zip(self.sides, below, strict=True)
            ]
            messages = [term.min(axis=2) if kind else term[..., 0] for term in terms]
            if kind == NON_MAR and len(terms) == 2:
                # One value for both classes. Inside a parent's sum the two must stay apart.
                apart = self.summed[parent][row] & (parent >= 0)
                together = (terms[0] + terms[1]).min(axis=2)
                messages = [np.where(apart, messages[0], together), messages[1] * apart]
            for inbox, message in zip(inboxes, messages, strict=True):
                inbox[:, which] += message


def _over_hidden_row(
    side: Side, node: int, row: Ints, cell: tuple[Ints, Ints], below: Floats, *, summed: bool
) -> Floats:
    """Return the node's term as parent's h × parent's states × the options still open."""
    sign, index = side.sign, (side.classes[row, None], *cell)
    hits, totals = side.factors.hits[node][index], side.factors.totals[node][index]
    if side.mass is None:
        terms = signed_log(sign, hits, totals) + below
        return sign * log_sum(sign * terms)[..., None] if summed else terms

    mass = side.mass[row, None]
    misses = signed_log(sign, hits, totals + mass)[None]
    matches = signed_log(sign, hits + mass, totals + mass)[None]
    if not side.local:
        untouched = signed_log(sign, hits, totals)[None]
        misses, matches = np.vstack([untouched, misses]), np.vstack([untouched, matches])
    misses, matches = misses + below[0], matches + below[-1]

    if summed:  # Option u: the hidden row matches the value u and misses all the others.
        matches = sign * np.logaddexp(log_sum_of_others(sign * misses), sign * matches)
    if side.hidden is not None:
        given = side.hidden[row, node, None]
        matches = np.where((given >= 0) & (given != cell[1]), np.inf, matches)
        misses = np.where(given == cell[1], np.inf, misses)
    return matches if summed else np.minimum(misses, matches)
