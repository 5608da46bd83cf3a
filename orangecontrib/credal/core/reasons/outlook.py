"""What measuring a missing feature, or all of them, would give."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from ..common.arrays import Bools, Floats, Ints, reported_blocks
from ..common.logs import log_sum
from ..common.progress import Progress
from ..counting.codes import Codes, gaps_of
from ..counting.counts import Counts
from ..counting.slots import VALUES
from ..network.precise import Precise

#: Gives coded rows their sets, as rows × classes.
SetsOf: TypeAlias = Callable[[Ints, Progress], Bools]
#: How many ways to fill all of a row's gaps are tried.
DRAWS = 48
_STEPS = (np.arange(DRAWS) + 0.5) / DRAWS


class Outlook(NamedTuple):
    """For one gap of one row: the set that each value would give, and how likely the value is."""

    feature: int
    sets: Bools
    chance_decided: float
    expected_size: float


def outlooks(
    decide: SetsOf, precise: Precise, cardinalities: Ints, codes: Codes, progress: Progress
) -> list[list[Outlook]]:
    """Return, for each row, an outlook per gap: the one most likely to decide the row first."""
    found: list[list[Outlook]] = [[] for _ in range(len(codes))]
    rows, features = gaps_of(codes)
    cells = codes.shape[1] * int(cardinalities[features].max(initial=1))
    for block, report in reported_blocks(len(rows), cells, progress):
        sizes = cardinalities[features[block]]
        starts = np.append(0, sizes.cumsum())
        gap = np.repeat(np.arange(len(sizes)), sizes)
        filled = np.asarray(codes[rows[block][gap]])
        filled[np.arange(len(gap)), features[block][gap]] = np.arange(len(gap)) - starts[gap]

        # P(value | row) = P(filled row) / Σ over the values of the same gap.
        sets, evidence = decide(filled, report), log_sum(precise.log_joint(filled))
        chances = np.exp(evidence - np.maximum.reduceat(evidence, starts[:-1])[gap])
        chances /= np.bincount(gap, chances)[gap]
        set_sizes = sets.sum(axis=1)
        decided, size = (
            np.bincount(gap, chances * x).tolist() for x in (set_sizes == 1, set_sizes)
        )
        for index, (start, stop) in enumerate(pairwise(starts.tolist())):
            row, feature = rows[block][index], int(features[block][index])
            found[row].append(Outlook(feature, sets[start:stop], decided[index], size[index]))
    return list(map(most_useful_first, found))


def most_useful_first(own: list[Outlook]) -> list[Outlook]:
    return sorted(own, key=lambda o: (-round(o.chance_decided, 9), round(o.expected_size, 9)))


def chance_if_all_measured(
    decide: SetsOf, precise: Precise, counts: Counts, codes: Ints, progress: Progress
) -> Floats:
    """Estimate each row's chance of being decided once it has no gap.

    A draw takes a class by the row's probabilities, then each value by its share in that class.
    All rows use the same random numbers, so a row's result does not depend on the others.
    """
    found, slots = np.empty(len(codes)), counts.slots
    for block, report in reported_blocks(len(codes), DRAWS * codes.shape[1], progress, 128):
        classes = drawn_classes(precise.probabilities(codes[block]))
        filled = codes[block].repeat(DRAWS, axis=0)
        for j in np.flatnonzero((codes[block] < 0).any(axis=0)).tolist():
            seen = slots.view(counts.table, j)[:, VALUES].sum(axis=0).T
            rows = np.flatnonzero(filled[:, j] < 0)
            filled[rows, j] = drawn_values(seen + 1 / seen.shape[1], classes, rows, j)
        found[block] = (decide(filled, report).sum(axis=1) == 1).reshape(-1, DRAWS).mean(axis=1)
    return found


def drawn_classes(probabilities: Floats) -> Ints:
    """Return the class of each of a row's draws, one row after another."""
    return np.asarray(
        (_STEPS[:, None] > probabilities.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    ).ravel()


def drawn_values(seen: Floats, classes: Ints, draws: Ints, feature: int) -> Ints:
    """Return a value for each of these draws, by its weight in `seen`: classes × values."""
    below = seen.cumsum(axis=1)
    picks = np.random.default_rng(feature).permutation(_STEPS)[draws % DRAWS]
    return np.asarray((picks[:, None] > (below / below[:, -1:])[classes[draws]]).sum(axis=1))
