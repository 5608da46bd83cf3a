"""What measuring an open row's cells would give, for a model that is asked through tables."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ..base.explanation import GapTrial, Measurement
from ..core.common.arrays import Bools, Floats
from ..core.common.progress import Progress, nth_part, part_of
from ..core.reasons.outlook import DRAWS, Outlook, drawn_classes, most_useful_first
from ..data.unknowns import Unknowns
from .gaps import gap_trials, measurement

#: Gives rows their final sets, and the model's probabilities.
Answer: TypeAlias = Callable[[Unknowns, Progress], tuple[Bools, Floats]]


def try_unknowns(
    answer: Answer, unknowns: Unknowns, classes: Sequence[str], progress: Progress
) -> list[GapTrial]:
    """Measure each unknown cell in turn, while the others stay in doubt, and then all of them."""
    tried = [(x, stand_ins) for x in unknowns.each if (stand_ins := unknowns.stand_ins(x))]
    outlooks: list[list[Outlook]] = [[] for _ in range(len(unknowns.table))]
    #: For each tried column: P(value, class | row), as rows × classes × values.
    joints = [np.zeros((len(outlooks), len(classes), len(x.values))) for _, x in tried]
    spreads = np.zeros((len(outlooks), len(tried)))
    for number, (unknown, (values, _, chances)) in enumerate(tried):
        owners, picks = np.nonzero(chances)
        if not len(owners):
            continue
        filled = unknowns.take(owners).filled_in([(unknown, values[picks])])
        sets, probabilities = answer(
            filled, nth_part(part_of(progress, 0, 0.7), number, len(tried))
        )
        joints[number][owners, :, picks] = chances[owners, picks, None] * probabilities
        rows, starts = np.unique(owners, return_index=True)
        highest, lowest = (x.reduceat(probabilities, starts) for x in (np.maximum, np.minimum))
        spreads[rows, number] = (highest - lowest).max(axis=1).round(9)
        for row, by_value in zip(rows.tolist(), np.split(sets, starts[1:]), strict=True):
            sizes, weights = by_value.sum(axis=1), chances[row][chances[row] > 0]
            outlook = Outlook(number, by_value, float(weights @ (sizes == 1)), weights @ sizes)
            outlooks[row].append(outlook)

    def measured(row: int, outlook: Outlook) -> Measurement:
        unknown, (_, labels, chances) = tried[outlook.feature]
        possible = [labels[value] for value in np.flatnonzero(chances[row])]
        return measurement(outlook, unknowns.name(unknown), possible, classes)

    def chance_with_all(rows: list[int]) -> Floats:
        """A draw takes a class, and then each value by its chance in that class."""
        if not rows:
            return np.zeros(0)
        by_class = np.sum([joint[rows].sum(axis=2) for joint in joints], axis=0)
        owners, drawn = np.repeat(rows, DRAWS), drawn_classes(by_class / by_class.sum(1)[:, None])
        measured = [
            (unknown, _drawn(stand_ins.values, joint[owners, drawn], seed=unknown.place))
            for (unknown, stand_ins), joint in zip(tried, joints, strict=True)
        ]
        sets, _ = answer(unknowns.take(owners).filled_in(measured), part_of(progress, 0.7, 1))
        return np.asarray((sets.sum(axis=1) == 1).reshape(-1, DRAWS).mean(axis=1))

    def in_order(row: int) -> list[Outlook]:
        """Of equally useful cells, that which moves the probabilities most comes first."""
        return most_useful_first(sorted(outlooks[row], key=lambda x: -spreads[row, x.feature]))

    measurements = [[measured(row, x) for x in in_order(row)] for row in range(len(outlooks))]
    return gap_trials(measurements, {}, chance_with_all)


def _drawn(values: Floats, weights: Floats, seed: int) -> Floats:
    """Return a value for each draw by its `weights`, and NaN where they are all 0."""
    steps = (np.random.default_rng(seed).permutation(DRAWS) + 0.5) / DRAWS
    below = weights.cumsum(axis=1)
    picks = (np.resize(steps, len(below))[:, None] * below[:, -1:] >= below).sum(axis=1)
    return np.append(values, np.nan)[picks]
