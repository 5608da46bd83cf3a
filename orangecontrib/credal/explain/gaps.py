"""Whether gaps keep a row undecided, found by filling them in or clearing marks, and trying again.

The trial goes through any decision rule, so that its advice holds for the answer that users see.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress

from ..base.explanation import GapTrial, Measurement, Reason
from ..base.reading import Decide, own_sets
from ..core.common.arrays import Floats
from ..core.reasons.marks import Marks
from ..core.reasons.outlook import Outlook
from ..data.words import quoted

#: One gap is named if measuring it decides the row with this chance, and all of them with that.
_NEARLY_SURE, _LIKELY = 0.9, 0.5


def gap_trials(
    measurements: Sequence[list[Measurement]],
    blames: Mapping[int, Reason],
    chance_with_all: Callable[[list[int]], Floats],
) -> list[GapTrial]:
    """Join each row's measurements with the marks' blame, or else with that of its gaps."""
    chances = {row: own[0].chance_decided for row, own in enumerate(measurements) if own}
    several = [row for row in chances if measurements[row][1:] and chances[row] < _NEARLY_SURE]
    several = [row for row in several if row not in blames]
    chances |= zip(several, chance_with_all(several).tolist(), strict=True)
    return [
        GapTrial(blames.get(row) or _blame_gaps(own, chances.get(row, 0)), own)
        for row, own in enumerate(measurements)
    ]


def marks_reason(marks: Marks, names: Sequence[str], decide: Decide) -> Reason:
    """All the features are named, as clearing only some of their marks would not do."""
    # A rule that is fitted again without the marks gets slightly other thresholds.
    would = "would" if decide is own_sets else "should"
    places = " and in ".join(compress(("the training data", "this row"), marks))
    sentence = (
        f"Undecided because of nonMAR gaps in {places}: if those in "
        f"{quoted(names, len(names))} were missing at random, the row {would} be decided."
    )
    return Reason("training gaps" if marks.training else "row gaps", sentence, "", "", tuple(names))


def _blame_gaps(measurements: list[Measurement], chance_with_all: float) -> Reason | None:
    if names := [m.feature for m in measurements if m.chance_decided >= _NEARLY_SURE]:
        advice = f"{'any one of ' if names[1:] else ''}{quoted(names, len(names))} should decide it"
    elif chance_with_all >= _LIKELY:
        names = [m.feature for m in measurements]
        advice = (
            f"{'all of ' if names[1:] else ''}{quoted(names)} is more likely than not to decide it"
        )
    else:
        return None
    sentence = f"Undecided because of gaps in this row: measuring {advice}."
    return Reason("row gaps", sentence, "", "", tuple(names))


def measurement(
    outlook: Outlook, name: str, values: Sequence[str], classes: Sequence[str]
) -> Measurement:
    sets = (tuple(compress(classes, kept)) for kept in outlook.sets.tolist())
    by_value = dict(zip(values, sets, strict=True))
    return Measurement(name, by_value, outlook.chance_decided)
