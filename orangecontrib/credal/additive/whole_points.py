"""The scale of a score of whole points, and the card that such a model comes to."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from math import log
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Variable
from scipy.special import expit

from ..base.parameters import CountParameter, NumberParameter, Parameter
from ..core.additive.lines import Axis, Line
from ..core.additive.options import Doubt, known_shares
from ..core.additive.totals import TotalsClassifier
from ..core.additive.whole import PointScale
from ..core.common import limits
from ..core.common.arrays import Floats, Ints
from ..data.words import number_text, quoted, text_of

DOUBLING = NumberParameter(
    "doubling",
    "Points to double the odds",
    "More points follow the curves more closely, and fewer are easier to add up.",
    least=1,
    most=1000,
    sweep=(1, 2, 3, 4, 5, 10, 20, 40),
)
MAX_BANDS = CountParameter(
    "max_bands",
    "Most bands",
    "A feature gets at most this many bands, or groups of values, unless you cut it yourself.",
    least=2,
    most=20,
)
_TOTAL = CountParameter("The total in at", "", least=-1_000_000, most=1_000_000)
_ODDS = NumberParameter("The odds in at", "", least=1e-9, most=1e9)


@dataclass(frozen=True)
class WholePoints:
    """Asks `AdditiveLearner` for a score to add up by hand: bands with whole points.

    `doubling` points double the odds of the class `toward`, by default the rarer of the two. Each
    feature's points start at 0. With `at=(600, 50)` a constant is added, so that a total of 600
    means odds of 50 to 1. A feature gets at most `max_bands` bands, or groups of values.

    >>> print(WholePoints(doubling=20, at=(600, 50), toward="good"))
    20 points double the odds of 'good', and 600 means 50 to 1; at most 5 bands
    """

    doubling: float = 4
    at: tuple[int, float] | None = None
    toward: str | None = None
    max_bands: int = 5

    def __post_init__(self) -> None:
        doubling = DOUBLING.checked(self.doubling)
        object.__setattr__(self, "doubling", doubling if doubling % 1 else int(doubling))
        object.__setattr__(self, "max_bands", MAX_BANDS.checked(self.max_bands))
        if self.at is not None:
            if not isinstance(self.at, list | tuple) or len(self.at) != 2:
                raise ValueError(
                    f"at must be a total and its odds, like (600, 50) for 50 to 1, not {self.at!r}."
                )
            object.__setattr__(self, "at", (_TOTAL.checked(self.at[0]), _ODDS.checked(self.at[1])))
        if not isinstance(self.toward, str | None):
            raise ValueError(f"toward must be the name of a class, or None, not {self.toward!r}.")

    def __str__(self) -> str:
        side = "the rarer class" if self.toward is None else f"'{self.toward}'"
        verb = "point doubles" if self.doubling == 1 else "points double"
        text = f"{self.doubling:g} {verb} the odds of {side}"
        if self.at:
            total, odds = self.at
            ratio = f"{number_text(odds)} to 1" if odds >= 1 else f"1 to {1 / odds:.6g}"
            text += f", and {total} means {ratio}"
        return f"{text}; at most {self.max_bands} bands"


class _WholePointsParameter(Parameter):
    def checked(self, value: Any) -> dict[str, Any] | None:
        if isinstance(value, Mapping) and set(value) <= {x.name for x in fields(WholePoints)}:
            value = WholePoints(**value)
        if value is None:
            return None
        if not isinstance(value, WholePoints):
            raise ValueError(
                f"{self.name} must be like WholePoints(doubling=4), or None, not {value!r}."
            )
        return asdict(value) | {"at": value.at and list(value.at)}

    def text(self, value: dict[str, Any]) -> str:
        return str(WholePoints(**value))


WHOLE_POINTS = _WholePointsParameter(
    "whole_points",
    "Whole points",
    "Bands with whole points, which a person can add up. It needs a target with two classes.",
    needs_fit=True,
    optional=True,
)


def check_fits(
    asked: WholePoints, declared: Sequence[str], classes: Sequence[str], n_features: int
) -> None:
    """`classes` are those with rows, and the model may have `n_features`."""
    if len(classes) != 2:
        cure = "Merge classes in Edit Domain" if classes[1:] else "Add rows of another class"
        raise ValueError(
            f"Whole points need two classes, and the data has {len(classes)}. "
            f"{cure}, or use curves."
        )
    if asked.toward not in (None, *classes):
        why = "no training row has it" if asked.toward in declared else "there is no such class"
        raise ValueError(
            f"The whole points are to count toward '{asked.toward}', but {why}. "
            f"Choose one of {quoted(classes)}."
        )
    if n_features > limits.MAX_WHOLE_FEATURES:
        raise ValueError(
            f"Whole points are for at most {limits.MAX_WHOLE_FEATURES} features, and the data has "
            f"{n_features:,}. Limit them, as with max_features=10."
        )


def toward_of(asked: WholePoints, classes: Sequence[str], rows: Floats) -> int:
    """Of two classes of the same size it is the later by name, whatever their order."""
    if asked.toward is not None:
        return classes.index(asked.toward)
    if np.isclose(rows[0], rows[1], rtol=1e-6):
        return classes.index(max(classes))
    return int(rows.argmin())


def scale_of(asked: WholePoints, toward: int) -> PointScale:
    anchor = asked.at and log(asked.at[1]) * (1 if toward else -1)
    return PointScale(log(2) / asked.doubling, asked.max_bands, anchor)


def totals_classifier(
    asked: WholePoints, lines: Sequence[Line], classes: Sequence[str]
) -> TotalsClassifier:
    at = asked.at and (asked.at[0], log(asked.at[1]))
    toward = toward_of(asked, classes, lines[0].rows)
    return TotalsClassifier(lines, log(2) / asked.doubling, toward, at)


def band_texts(feature: Variable, axis: Axis) -> list[str]:
    """Name an axis's bands and then its special values, or else a category's values."""
    if axis.n_values:
        return list(feature.values)
    special, cuts = ([text_of(feature, x) for x in each] for each in (axis.special, axis.jumps))
    if not cuts:
        return ["any other number" if special else "any number", *special]
    inner = (f"{low} to under {high}" for low, high in pairwise(cuts))
    if feature.is_time:
        return [f"before {cuts[0]}", *inner, f"{cuts[-1]} or later", *special]
    return [f"below {cuts[0]}", *inner, f"{cuts[-1]} or more", *special]


class Band(NamedTuple):
    """One row of a card: a range of a number, a special value, or values with the same points."""

    text: str
    points: int
    #: A range holds `low` and not `high`, and may be endless. Both are NaN for the other kinds.
    low: float
    high: float
    #: A category's names, or a special number. A special number is in no range.
    values: tuple[str | float, ...]
    #: The training rows of the class that the points count toward, and of the other.
    rows: tuple[float, float]


class CardLine(NamedTuple):
    feature: Variable
    #: A number's ranges, rising, and its special values; or a category's values by their points.
    bands: list[Band]
    #: A blank's own points, which give the row's probability, and the range that it counts as.
    blank_points: int
    blank_range: tuple[int, int]
    blank_doubt: Doubt
    blank_rows: tuple[float, float]

    @property
    def most(self) -> int:
        return max(self.blank_points, *(band.points for band in self.bands))


@dataclass(frozen=True, eq=False)
class PointsCard:
    """All that a model of whole points knows. A total is the constant plus each line's points."""

    toward: str
    other: str
    doubling: float
    at: tuple[int, float] | None
    constant: int
    #: The log odds of `toward` at a total of `constant`.
    log_odds: float
    #: In the order of the table's columns.
    lines: list[CardLine]

    @property
    def lowest(self) -> int:
        return self.constant

    @property
    def highest(self) -> int:
        return self.constant + sum(line.most for line in self.lines)

    def probability(self, totals: Ints | int) -> Floats:
        """Return that of the class `toward`."""
        return np.asarray(expit(self.log_odds + (totals - self.constant) * log(2) / self.doubling))


def points_card(
    asked: WholePoints,
    classifier: TotalsClassifier,
    features: Sequence[Variable],
    classes: Sequence[str],
    blank_doubts: Sequence[Doubt],
) -> PointsCard:
    by_feature = enumerate(zip(features, blank_doubts, strict=True))
    return PointsCard(
        toward=classes[classifier.toward],
        other=classes[1 - classifier.toward],
        doubling=asked.doubling,
        at=asked.at,
        constant=classifier.constant,
        log_odds=float(classifier.log_odds(np.array(classifier.constant))),
        lines=[_card_line(classifier, j, feature, doubt) for j, (feature, doubt) in by_feature],
    )


def _card_line(classifier: TotalsClassifier, j: int, feature: Variable, doubt: Doubt) -> CardLine:
    line, whole, toward = classifier.feature_lines[j], classifier.whole[j], classifier.toward
    (axis,), rows = line.axes, line.rows[:, [toward, 1 - toward]].round(6)

    def band(slots: Ints, text: str, ends: Sequence[float], values: Sequence[Any]) -> Band:
        low, high = ends or (np.nan, np.nan)
        counts = tuple(rows[slots].sum(axis=0).tolist())
        return Band(text, int(whole[slots[0]]), low, high, tuple(values), counts)

    bands = []
    if axis.n_values:
        for points in np.unique(whole[:-1]):
            slots = np.flatnonzero(whole[:-1] == points)
            names = [feature.values[slot] for slot in slots]
            bands.append(band(slots, ", ".join(names), (), names))
    else:
        edges, special = [-np.inf, *axis.jumps.tolist(), np.inf], axis.special.tolist()
        kinds: list[tuple[list[float], list[float]]] = [
            (edges[n : n + 2], []) for n in range(len(edges) - 1)
        ] + [([], [x]) for x in special]
        for place, (text, kind) in enumerate(zip(band_texts(feature, axis), kinds, strict=True)):
            bands.append(band(np.flatnonzero(axis.bands == place), text, *kind))
    average = round(known_shares(classifier.counting_lines[1 + j], 0) @ whole)
    options = {Doubt.ANY: whole, Doubt.AVERAGE: [whole[-1], average]}.get(doubt, whole[-1:])
    ends = int(min(options)), int(max(options))
    return CardLine(feature, bands, int(whole[-1]), ends, doubt, tuple(rows[-1].tolist()))
