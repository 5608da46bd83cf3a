"""Chooses how probable a class must be, so that the error among decided rows keeps to a limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats, Ints, blocks
from ...core.common.binomial import effective_rows, fewest_rows, upper_bound
from ...core.common.progress import Progress
from ...core.decisions.sets import Span, top_class, top_classes
from ...data.words import amount, as_percent, percent, told_apart
from .card import Card
from .formulas import (
    Chances,
    Formulas,
    added,
    closed_or_open,
    possible_leaders,
    ranking,
)
from .rule import CONFIDENCE, OPEN, Forecast, Measure, Rule, Settled, finite

ERROR = NumberParameter("error", "Error limit", **OPEN)
#: Thresholds tried on held-out rows. Each further one is another chance to stop by bad luck.
_HOLDOUT_STEPS = 20
#: Bounds computed at a time.
_BATCH = 2048


@dataclass(frozen=True)
class ErrorLimit(Rule):
    """Decide as many rows as possible while at most `error` of them are wrong.

    `confidence` sets the margin that is left for chance: a higher one decides fewer rows.

    >>> print(ErrorLimit(0.05))
    at most 5% wrong among decided rows, at 90% confidence
    """

    error: float = 0.05
    confidence: float = 0.9

    TITLE = KIND = "error limit"
    CALIBRATING_SHARE, PLANS = 0.3, True

    def __post_init__(self) -> None:
        self._check_shares(ERROR, CONFIDENCE)

    def __str__(self) -> str:
        limit, confidence = as_percent(self.error), as_percent(self.confidence)
        return f"at most {limit} wrong among decided rows, at {confidence} confidence"

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        aim, n_rows = (self.error, self.confidence), tested.n_groups
        if inner is None:
            threshold = boldest_threshold(counts := tally(tested), *aim)
        else:
            planned = planned_thresholds(tally(inner), n_rows / inner.n_groups, self.confidence)
            threshold = tested_threshold(counts := tally(tested, planned), *aim)
            counts = counts.take(slice(1))  # had this one passed, some rows would be decided
            n_rows += inner.n_groups
        if np.isfinite(threshold):
            return Settled(np.array([threshold]))
        return Settled(np.array([threshold]), self._shortfall(counts, n_rows), met=False)

    def _shortfall(self, counts: "Tally", n_rows: int) -> dict[str, float]:
        """Sum up the threshold that came nearest to the limit."""
        if not counts.decided.any():
            return {"decided": 0}
        bounds = counts.error_upper(self.confidence)
        best = bounds.argmin()
        return {
            "decided": float(counts.decided[best]),
            "wrong": float(counts.wrong[best]),
            "effective": float(counts.effective[best]),
            "bound": float(bounds[best]),
            "rows_needed": n_rows * (growth_needed(counts, self.error, self.confidence) or 0),
        }

    def advice(self, shortfall: Mapping[str, Any]) -> str:
        if not shortfall["decided"]:
            return "The classifier decides no tested row. Make it bolder, or add rows."
        wrong, bound = shortfall["wrong"], shortfall["bound"]
        why = (
            f"Of the {amount(shortfall['decided'])} surest rows, {amount(wrong)} "
            f"{'was' if wrong == 1 else 'were'} wrong."
        )
        if shortfall["effective"] < (needed := fewest_rows(self.error, self.confidence)):
            why += f" Even with none wrong, this limit needs {needed} decided rows."
        cure = "needs more rows, better features or a better classifier"
        if n_rows := shortfall["rows_needed"]:
            cure = f"may need about {float(f'{n_rows:.2g}'):,.0f} rows in all"
        if bound >= 0.999:
            return f"{why} This one {cure}."
        return f"{why} A limit of {ceil(1000 * bound) / 10:g}% can be met; this one {cure}."

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        """An undecided row gets the fewest classes that hold 1 - error, and at least two."""
        sets, is_open = top_class(rows.probabilities), _sureness(rows) < thresholds[0] - TOLERANCE
        sets[is_open] = top_classes(rows.probabilities[is_open], 1 - self.error, at_least=2)
        return sets | rows.base_sets

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        """A class is out if two are surely ahead of it, and the rest hold at most the error."""
        sets = span.may_lead() | rows.base_sets
        undecided = np.flatnonzero(_sureness(rows) < thresholds[0] - TOLERANCE)
        for block in blocks(len(undecided), len(rows.classes) ** 2, progress):
            _, least, most = span.take(undecided[block])
            is_ahead = least[:, None, :] > most[:, :, None] + TOLERANCE
            rest = (np.minimum(most[:, None, :], most[:, :, None]) * ~is_ahead).sum(axis=2)
            sets[undecided[block]] |= (is_ahead.sum(axis=2) < 2) | (rest > self.error)
        return np.asarray(sets)

    def overall_limit(self) -> tuple[Measure, float]:
        return "wrong", self.error

    def promise(self) -> str:
        return f"a guarantee of {self}"

    def why_decided(self, row: Forecast, thresholds: Floats, answer: int) -> str:
        text, risk = f"Decided: {row.chance(answer)}.", 1 - row.probabilities[answer]
        if risk <= self.error + 0.005:
            return text
        return (
            f"{text} The limit of {as_percent(self.error)} is an average over all decided rows; "
            f"this one has a chance of about {percent(risk, 0)} of being wrong."
        )

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        limit = f"the error limit of {as_percent(self.error)}"
        if np.isinf(thresholds[0]):
            return f"{limit} could not be met, so no row is decided"
        has, needs = told_apart(row.probabilities[kept[0]], thresholds[0])
        return f"{limit} asks for {needs}, and '{row.classes[kept[0]]}' is {has} probable"

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        return {"error": self.error, "threshold": finite(thresholds)[0]}

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        least = p.number(thresholds[0] - TOLERANCE) if np.isfinite(thresholds[0]) else ""
        closed = partial(self._closed_formulas, p, chances, least)
        return closed_or_open(p, chances, closed, partial(self._open_formulas, p, chances, least))

    def _closed_formulas(self, p: Formulas, chances: Chances, threshold: str) -> list[str]:
        q, base = chances.probabilities, chances.base_sets()
        (ranks, before), is_undecided = ranking(p, chances), "1 = 1"
        if threshold:
            are_sure = (
                p.all_of([base[c], f"{rank} = 1", f"{q[c]} >= {threshold}"])
                for c, rank in enumerate(ranks)
            )
            is_sure = p.all_of([f"{p.count(base)} = 1", p.any_of(are_sure)])
            is_undecided = p.flag("undecided", "", p.negated(is_sure))
        aim, sets = p.number(1 - self.error - 1e-12), []
        for c, rank in enumerate(ranks):
            is_needed = p.any_of([f"{rank} = 2", p.all_of([f"{before[c]} < {aim}", f"{q[c]} > 0"])])
            sets.append(p.any_of([base[c], f"{rank} = 1", p.all_of([is_undecided, is_needed])]))
        return sets

    def _open_formulas(self, p: Formulas, chances: Chances, threshold: str) -> list[str]:
        base, (least, most) = chances.base_sets(), chances.span()
        top, may_lead = possible_leaders(p, (least, most))
        kept, is_undecided = [p.any_of(both) for both in zip(base, may_lead, strict=True)], "1 = 1"
        if threshold:
            is_sure = p.all_of([f"{p.count(kept)} = 1", f"{top} >= {threshold}"])
            is_undecided = p.flag("undecided if open", "", p.negated(is_sure))
        if len(base) == 2:
            return [p.any_of([is_kept, is_undecided]) for is_kept in kept]
        sets = []
        for c, name in enumerate(chances.classes):
            others = (b for b in range(len(base)) if b != c)
            ahead = {b: f"{least[b]} > {most[c]} + {p.number(TOLERANCE)}" for b in others}
            shares = (p.where(ahead[b], "0", p.least([most[b], most[c]])) for b in ahead)
            rest = p.let("probability from", name, added([most[c], *shares]))
            n_ahead = p.let("classes surely before", name, p.count(ahead.values()))
            is_needed = p.any_of([f"{n_ahead} < 2", f"{rest} > {p.number(self.error)}"])
            sets.append(p.any_of([kept[c], p.all_of([is_undecided, is_needed])]))
        return sets

    def sure_from(self, thresholds: Floats) -> Sequence[float]:
        return [max(thresholds[0], 0.5)] * 2

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        also, stop = "Also", ""
        if np.isfinite(thresholds[0]):
            least = f"{thresholds[0]:.4g} or more"
            also = f"Unless that leaves only the most probable class, with a P of {least}: also"
            stop = f" Stop if one class is left, with a Least of {least}."
        return card.among_many(
            closed=f"{also} keep the most probable classes until their P adds up to "
            f"{1 - self.error:.4g}, and at least two.",
            opened=f"Also keep each class whose Most reaches the greatest Least.{stop} Then look "
            "at each class that is left out. Another is ahead of it if the other's Least is above "
            "its Most. For each class that is not ahead, itself included, add up the smaller of "
            "that one's Most and its own. Keep it if fewer than two are ahead, or if the sum is "
            f"above {self.error:.4g}.",
        )


def _sureness(rows: Forecast) -> Floats:
    """Return each row's top probability, or -1 where the base does not decide for that class.

    An open row has the least of its fillings', and must lead in them all.
    """
    best = np.arange(len(rows.probabilities)), rows.probabilities.argmax(axis=1)
    is_decided = rows.base_sets[best] & (rows.base_sets.sum(axis=1) == 1)
    top = rows.probabilities[best]
    if span := rows.span:
        is_decided &= ~span.is_open | (span.may_lead().sum(axis=1) == 1)
        top = np.where(span.is_open, span.least[best], top)
    return np.where(is_decided, top, -1.0)


class Tally(NamedTuple):
    """For each threshold: the weight of the decided rows and of the wrong ones."""

    thresholds: Floats
    decided: Floats
    wrong: Floats
    #: The decided rows as plain rows, for the confidence bound.
    effective: Floats

    @property
    def error(self) -> Floats:
        return self.wrong / np.maximum(self.decided, 1e-300)

    def error_upper(self, confidence: float) -> Floats:
        return upper_bound(self.error, self.effective, confidence)

    def take(self, chosen: Ints | Bools | slice) -> "Tally":
        return Tally(*(part[chosen] for part in self))


def tally(rows: Forecast, thresholds: Floats | None = None) -> Tally:
    """Count at the given thresholds, or else at every row's top probability, from high to low."""
    confidence, weights = _sureness(rows), rows.weights
    is_wrong = rows.probabilities.argmax(axis=1) != rows.truth
    if thresholds is None:
        thresholds = np.unique(confidence[confidence >= 0])[::-1]
    order = np.argsort(-confidence, kind="stable")
    n_decided = np.searchsorted(-confidence[order], TOLERANCE - thresholds, side="right")
    # A row adds (b + w)² - b² to Σ (a group's weight)², if its group has decided b before it.
    weights, groups = weights[order], rows.groups[order]
    before = np.zeros(len(weights))
    if rows.n_groups < len(groups):
        before = pd.Series(weights).groupby(groups).cumsum().to_numpy() - weights
    decided, wrong, squares = (
        np.append(0, x.cumsum())[n_decided]
        for x in (weights, weights * is_wrong[order], weights * (weights + 2 * before))
    )
    return Tally(thresholds, decided, wrong, effective_rows(decided, squares))


def boldest_threshold(counts: Tally, error: float, confidence: float) -> float:
    """Return the lowest threshold whose bound keeps to the limit, or infinity."""
    # The bound exceeds the share itself, so only these can pass; the boldest are tried first.
    hopeful = np.flatnonzero(counts.error < error)
    for stop in range(len(hopeful), 0, -_BATCH):
        some = counts.take(hopeful[max(stop - _BATCH, 0) : stop])
        if (passes := some.error_upper(confidence) <= error + TOLERANCE).any():
            return float(some.thresholds[passes][-1])
    return np.inf


def planned_thresholds(counts: Tally, held_out_ratio: float, confidence: float) -> Floats:
    """Order the thresholds to test on held-out rows, from the training rows' `counts` alone.

    The first is the one with the lowest bound to be expected there, for `held_out_ratio` times as
    many rows. The others decide more and more rows, in even steps.
    """
    if not len(counts.thresholds):
        return np.zeros(1)
    counts = thinned(counts, 200)
    # Half a wrong row more keeps a lucky run of a few rows from looking best.
    error = (counts.error * counts.effective + 0.5) / (counts.effective + 1)
    start = upper_bound(error, counts.effective * held_out_ratio, confidence).argmin()
    steps = ceil(_HOLDOUT_STEPS * (1 - counts.decided[start] / counts.decided[-1])) + 1
    return np.append(thinned(counts.take(slice(start, None)), steps).thresholds, 0)


def tested_threshold(held_out: Tally, error: float, confidence: float) -> float:
    """Test the thresholds in their order, and return the last before the first failure.

    A bound within the limit is the exact binomial test. As the order was fixed beforehand, the
    chance of returning a threshold whose true error is over the limit is at most 1 - confidence.
    """
    fails = np.append(held_out.error_upper(confidence) > error + TOLERANCE, True)
    return float(held_out.thresholds[fails.argmax() - 1]) if not fails[0] else np.inf


def thinned(counts: Tally, most: int) -> Tally:
    """Keep at most this many thresholds, from first to last in even steps of decided rows."""
    if len(counts.decided) <= most:
        return counts
    marks = np.linspace(counts.decided[0], counts.decided[-1], most)
    return counts.take(np.unique(np.searchsorted(counts.decided, marks)))


def growth_needed(counts: Tally, error: float, confidence: float) -> float | None:
    """Return how many times more rows would meet the limit at the same error rates, if any."""
    # A few rows say too little about their rate.
    counts = thinned(counts.take((counts.error < error) & (counts.effective >= 10)), 200)
    for growth in 1.1 ** np.arange(1, 49):
        if (upper_bound(counts.error, counts.effective * growth, confidence) <= error).any():
            return float(growth)
    return None
