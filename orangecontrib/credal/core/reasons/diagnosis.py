"""Why a row is undecided, found by changing one thing at a time and deciding again."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints, log_sum
from ..counting.counts import Counts
from ..counting.slots import FIRST_VALUE, VALUES
from ..credal.dominance import CredalClassifier
from ..credal.family import Precise

Cause = Literal["decided", "row gaps", "training gaps", "balanced", "few cases"]

#: The evidence is balanced when the precise counterpart's odds are within the first ratio, and
#: no single count is so thin that its evidence ranges over more than the second.
_EVEN_ODDS, _THIN_RANGE = 2, 3
#: A MAR gap is to blame when measuring it would decide the row with at least this chance.
_NEARLY_SURE = 0.9


class Outlook(NamedTuple):
    """What measuring a missing feature would give: per value, the set and how likely it is."""

    feature: int
    sets: Bools
    chances: Floats

    @property
    def chance_decided(self) -> float:
        return float(self.chances @ (self.sets.sum(axis=1) == 1))


class Marks(NamedTuple):
    """Which of the blamed features' marks must be cleared to decide the row."""

    training: bool = False
    test: bool = False


class Diagnosis(NamedTuple):
    cause: Cause
    #: The features to blame. With "few cases", none means the class frequencies.
    features: list[int]
    #: With "balanced" and "few cases": the two classes that cannot be told apart.
    pair: tuple[int, int] = (0, 0)
    marks: Marks = Marks()


def outlooks(classifier: CredalClassifier, precise: Precise, row: Ints) -> list[Outlook]:
    """Return an outlook per gap, the one most likely to decide the row first."""
    gaps = np.flatnonzero(row < 0)
    sizes = classifier.counts.cardinalities[gaps]
    owner = np.repeat(gaps, sizes)
    filled = np.tile(row, (len(owner), 1))
    filled[np.arange(len(owner)), owner] = np.arange(len(owner)) - np.repeat(
        sizes.cumsum() - sizes, sizes
    )
    sets, evidence = classifier.undominated(filled)[0], log_sum(precise.log_joint(filled))
    found = []
    for gap in gaps.tolist():
        own = owner == gap
        found.append(Outlook(gap, sets[own], np.exp(evidence[own] - log_sum(evidence[own]))))
    return sorted(
        found, key=lambda o: (-round(o.chance_decided, 9), o.chances @ o.sets.sum(axis=1))
    )


def diagnose(
    classifier: CredalClassifier,
    assuming_mar: Callable[[Ints], CredalClassifier],
    row: Ints,
    ranking: Ints,
    log_joint: Floats,
    prospects: list[Outlook],
) -> Diagnosis:
    """`ranking` is the row's set, by the precise `log_joint`.

    `assuming_mar` gives the classifier without some features' training marks.
    """
    if len(ranking) == 1:
        return Diagnosis("decided", [])
    in_row = np.flatnonzero(row == NON_MAR).tolist()
    weights = {feature: classifier.counts.gap_weights(feature)[1] for feature in range(len(row))}
    in_training = sorted((f for f in weights if weights[f]), key=lambda f: -weights[f])

    def decides_without(features: list[int], *, training: bool, test: bool) -> bool:
        trial = assuming_mar(np.array(features, dtype=int)) if training else classifier
        is_cleared = np.isin(np.arange(len(row)), features) & (row == NON_MAR) & test
        return _decides(trial, np.where(is_cleared, MAR, row))

    # Each trial clears just the marks that its sentence names.
    for marks, suspects in (
        (Marks(training=False, test=True), in_row),
        (Marks(training=True, test=False), in_training),
        (Marks(training=True, test=True), list(dict.fromkeys(in_row + in_training))),
    ):
        if blamed := _needed(suspects, partial(decides_without, **marks._asdict())):
            return Diagnosis("training gaps" if marks.training else "row gaps", blamed, marks=marks)
    if blamed := [o.feature for o in prospects if o.chance_decided >= _NEARLY_SURE]:
        return Diagnosis("row gaps", blamed)
    plain = assuming_mar(np.array(in_training)) if in_training else classifier
    mar_row = np.maximum(row, MAR)
    # Classes that only the marks keep in the set say nothing about the counts.
    remaining = ranking[plain.undominated(mar_row[None])[0][0, ranking]]
    return _balanced_or_thin(
        plain, mar_row, (remaining if len(remaining) > 1 else ranking).tolist(), log_joint
    )


def _decides(classifier: CredalClassifier, row: Ints) -> bool:
    return bool(classifier.undominated(row[None].astype(np.int32))[0].sum() == 1)


def _needed(suspects: list[int], decides_without: Callable[[list[int]], bool]) -> list[int]:
    """Return a few suspects whose marks, once cleared, leave the row decided; or none."""
    if not suspects or not decides_without(suspects):
        return []
    enough = bisect_left(range(1, len(suspects)), True, key=lambda n: decides_without(suspects[:n]))
    needed = suspects[: enough + 1]
    for suspect in needed[:-1][:30]:
        if decides_without(fewer := [other for other in needed if other != suspect]):
            needed = fewer
    return needed


def _balanced_or_thin(
    classifier: CredalClassifier, row: Ints, ranking: list[int], log_joint: Floats
) -> Diagnosis:
    leader, *rivals = ranking
    for rival in rivals:
        evidence = classifier.evidence(row, leader, rival)
        widths = (evidence.upper - evidence.lower)[: len(row) + 1]
        widths = np.where(np.append(True, row >= 0), widths, -1)
        is_even = abs(log_joint[leader] - log_joint[rival]) <= np.log(_EVEN_ODDS)
        if not is_even or widths.max() > np.log(_THIN_RANGE):
            widest = int(widths.argmax())
            return Diagnosis("few cases", [widest - 1] if widest else [], (leader, rival))
    return Diagnosis("balanced", [], (leader, rivals[0]))


def counts_behind(counts: Counts, row: Ints) -> tuple[Floats, Floats]:
    """Return the class counts, then each feature's count of the row's value; and their totals."""
    slots = counts.slots
    hits = [counts.per_class]
    totals = [np.full(len(counts.per_class), counts.per_class.sum())]
    for feature, parent in enumerate(counts.parents):
        part = slots.view(counts.table, feature)[:, VALUES]
        is_given = parent >= 0 and row[parent] >= 0
        by_value = part[FIRST_VALUE + row[parent]] if is_given else part.sum(axis=0)
        totals.append(by_value.sum(axis=0))
        hits.append(by_value[row[feature]] if row[feature] >= 0 else totals[-1] * np.nan)
    return np.array(hits), np.array(totals)
