"""What measuring a missing feature would give."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from ..common.arrays import Bools, Ints, reported_blocks
from ..common.logs import log_sum
from ..common.progress import Progress
from ..counting.codes import Codes, gaps_of
from ..network.precise import Precise

#: Gives coded rows their sets, as rows × classes.
Decide: TypeAlias = Callable[[Ints, Progress], Bools]


class Outlook(NamedTuple):
    """For one gap of one row: the set that each value would give, and how likely the value is."""

    feature: int
    sets: Bools
    chance_decided: float
    expected_size: float


def outlooks(
    decide: Decide, precise: Precise, cardinalities: Ints, codes: Codes, progress: Progress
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
    return [
        sorted(own, key=lambda o: (-round(o.chance_decided, 9), round(o.expected_size, 9)))
        for own in found
    ]
