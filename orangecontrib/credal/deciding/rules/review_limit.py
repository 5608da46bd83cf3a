"""Chooses how probable a class must be, so that the undecided rows keep to a limit.

Equally sure rows go together, and a new fit can move them all across a threshold. So without a
holdout the threshold is lowered if the final base leaves too many of the training rows undecided.
For whole points those rows set it alone. The assessment then counts the folds at the same share.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats
from ...core.common.binomial import fewest_rows, upper_bound
from ...core.common.progress import Progress
from ...core.decisions.sets import Span
from ...data.words import as_percent, counted, percent, told_apart
from ..counts import RuleCounts
from .card import Card
from .formulas import Chances, Formulas, possible_leaders, reaching
from .rule import CONFIDENCE, OPEN, Forecast, Review, Rule, Settled, safe_threshold

REVIEWED = NumberParameter("share", "Review limit", **OPEN)
#: Whole points are as sure on one side of even odds as on the other. Taking the first of two
#: classes for this much less sure lets the limit fall between the two, and so halves its steps.
_HAIR = 1e-6
#: The sureness of a row that no threshold decides.
_NEVER = -1.0
#: A rule that uses less than this part of its limit says why.
_LITTLE_USED = 2 / 3
_UNFORCED = {
    "blanks": "rows whose blanks could turn the answer",
    "unfamiliar": "unfamiliar rows",
    "ties": "exact ties",
}


@dataclass(frozen=True)
class ReviewLimit(Rule):
    """Leave at most `share` of the rows undecided, the least sure first.

    A row is as sure as its most probable class, and the base's own doubt takes no part. Unfamiliar
    rows, ties, and rows whose blanks could turn the answer count toward the share, and are never
    forced. `confidence` sets the margin that is left for chance: a higher one decides more rows.

    >>> print(ReviewLimit(0.15))
    at most 15% of the rows left undecided, at 90% confidence
    """

    share: float
    confidence: float = 0.9

    TITLE = KIND = "review limit"
    HEEDS_BASE = False
    CALIBRATING_SHARE = 0.0

    def __post_init__(self) -> None:
        self._check_shares(REVIEWED, CONFIDENCE)

    def __str__(self) -> str:
        limit, confidence = as_percent(self.share), as_percent(self.confidence)
        return f"at most {limit} of the rows left undecided, at {confidence} confidence"

    def settle(self, tested: Forecast, inner: Forecast | None) -> Settled:
        """Each class gets the probability from which it is the answer, if it leads alone."""
        hairs, sureness = _hairs(tested), _sureness(tested)
        values, ranks = tested.ranked(sureness)
        threshold = safe_threshold(values, ranks, self.share, self.confidence)
        if threshold <= _NEVER:
            shortfall = self._unmet(tested, sureness == _NEVER, ranks[-1], inner is not None)
            return Settled(np.zeros(len(hairs)), shortfall, met=False)
        if (used := _share_under(tested, threshold)) >= _LITTLE_USED * self.share:
            return Settled(threshold + hairs)
        with_next = _share_under(tested, threshold + 2 * TOLERANCE)
        return Settled(threshold + hairs, {"cause": "step", "used": used, "with_next": with_next})

    def resettle(
        self, settled: Settled, tested: Forecast, refitted: Callable[[], Forecast], is_card: bool
    ) -> Settled:
        """Many rows may be equally sure, and a new fit may move them all across the threshold.

        The share needs no outcomes, so the final base's own answers show that. They set a card's
        threshold. Any other base may be surer of rows that it has seen, so they only lower it.
        """
        if not settled.met:
            return settled
        rows = refitted()
        if not is_card and _share_under(rows, settled.thresholds[-1]) <= self.share:
            return settled
        settled = self.settle(rows, None)
        values, ranks = tested.ranked(_sureness(tested))
        n_undecided = _share_under(rows, settled.thresholds[-1]) * ranks[-1]
        alike = values[np.searchsorted(ranks[:-1], n_undecided + 1e-6)]
        return settled._replace(in_folds=max(alike, 0) + _hairs(tested))

    def _unmet(
        self, tested: Forecast, is_unforced: Bools, n_rows: float, is_held_out: bool
    ) -> dict[str, Any]:
        if floor(n_rows) < fewest_rows(self.share, self.confidence):
            return {"cause": "few rows", "is_held_out": is_held_out}
        is_open, is_doubted = tested.ends().is_open, tested.base_sets.sum(axis=1) > 1
        kinds = np.select([is_open, is_doubted], ["blanks", "unfamiliar"], "ties")
        shares = {
            kind: float(np.average(is_unforced & (kinds == kind), weights=tested.weights))
            for kind in _UNFORCED
        }
        bound = float(upper_bound(sum(shares.values()), floor(n_rows), self.confidence))
        return {"cause": "unforced", "shares": shares, "bound": bound}

    def advice(self, shortfall: Mapping[str, Any]) -> str:
        limit = f"the limit of {as_percent(self.share)}"
        if shortfall["cause"] == "few rows":
            row = "held-out row" if shortfall["is_held_out"] else "row"
            return (
                f"Setting {limit} takes {counted(fewest_rows(self.share, self.confidence), row)}, "
                "so every row is decided that can be. Add rows, or raise the limit."
            )
        if shortfall["cause"] == "unforced":
            return self._on_unforced(shortfall["shares"], shortfall["bound"])
        why = "leaves too little margin for chance. Add rows, or lower the confidence"
        if shortfall["with_next"] > self.share:
            why = "is too many. Raise the limit, or use a model with finer steps"
        return (
            f"Only {percent(shortfall['used'])} of the rows are left undecided. Equally sure rows "
            f"go together, and the next would make it {percent(shortfall['with_next'])}, "
            f"which {why}."
        )

    def _on_unforced(self, shares: Mapping[str, float], bound: float) -> str:
        total = sum(shares.values())
        kinds = " and ".join(_UNFORCED[kind] for kind, share in shares.items() if share)
        relation = "over" if total > self.share else "too near to"
        cure = "Mend such rows"
        if bound < 0.99:
            cure += f", or raise the limit to {ceil(100 * bound)}% or more"
        return (
            f"{kinds.capitalize()} are never forced, and alone make {percent(total)} of the rows, "
            f"which is {relation} the limit of {as_percent(self.share)}. Every other row is "
            f"decided, however unsure. {cure}."
        )

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        return self.open_sets(rows, Span.at(rows.probabilities), thresholds, progress)

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        leaders = span.may_lead()
        is_reached = (leaders & (span.least >= thresholds - TOLERANCE)).any(axis=1)
        is_decided = is_reached & (leaders.sum(axis=1) == 1)
        is_likely = span.most >= _kept_from(thresholds) - TOLERANCE
        return np.asarray(leaders | (is_likely & ~is_decided[:, None]))

    def review(self, counts: RuleCounts) -> Review:
        if not counts.decided:
            return Review()
        share = 1 - counts.decided / counts.rows
        relation = "over" if share > self.share + TOLERANCE else "within"
        left = f"{percent(share)} undecided, {relation} the limit of {as_percent(self.share)}"
        return Review(
            clause=f"the rule left {left}",
            headline=f"Leaves {left}. Of the rest {percent(counts.wrong / counts.decided)} are "
            f"wrong, and answering every row gets {percent(counts.wrong_if_forced / counts.rows)} "
            "wrong.",
        )

    def most_undecided(self) -> float:
        return self.share

    def promise(self) -> str:
        return f"a guarantee of {self}"

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        first, second = kept[:2]
        if row.probabilities[first] - row.probabilities[second] <= TOLERANCE:
            return f"'{row.classes[first]}' and '{row.classes[second]}' are equally probable"
        has = row.probabilities[first]
        why = f"it is among the least sure rows: '{row.classes[first]}' is"
        limit = f"the review limit of {as_percent(self.share)}"
        if thresholds[first] - has <= _HAIR + TOLERANCE:
            return f"{why} {percent(has, 0)} probable, and {limit} asks for more"
        shown, needs = told_apart(has, thresholds[first])
        return f"{why} {shown} probable, and {limit} asks for {needs}"

    def exported(self, classes: Sequence[str], thresholds: Floats) -> dict[str, Any]:
        return {
            "share": self.share,
            "thresholds": thresholds.tolist(),
            "kept_from": _kept_from(thresholds),
        }

    def formulas(self, p: Formulas, chances: Chances, thresholds: Floats) -> list[str]:
        least, most = chances.ends()
        leaders = possible_leaders(p, (least, most))[1]
        both = zip(leaders, reaching(p, least, thresholds), strict=True)
        is_decided = p.all_of([f"{p.count(leaders)} = 1", p.any_of(map(p.all_of, both))])
        is_undecided = p.flag("undecided", "", p.negated(is_decided))
        are_likely = reaching(p, most, np.full(len(most), _kept_from(thresholds)))
        return [
            p.any_of([may_lead, p.all_of([is_undecided, is_likely])])
            for may_lead, is_likely in zip(leaders, are_likely, strict=True)
        ]

    def sure_from(self, thresholds: Floats) -> Sequence[float]:
        return np.maximum(thresholds, 0.5).tolist()

    def many_class_steps(self, card: Card, thresholds: Floats) -> list[str]:
        least, most = ("Least", "Most") if card.may_be_open else ("P", "P")
        return card.among_many(
            first=f"Keep each class whose {most} reaches the greatest {least}. Unless that leaves "
            f"one class, with a {least} of {thresholds[0]:.4g} or more: also keep each class whose "
            f"{most} reaches {_kept_from(thresholds):.4g}."
        )


def _hairs(rows: Forecast) -> Floats:
    """The last class has none, so its threshold is the one on the sureness."""
    return np.array([_HAIR, 0]) if len(rows.classes) == 2 else np.zeros(len(rows.classes))


def _share_under(rows: Forecast, threshold: float) -> float:
    return float(np.average(_sureness(rows) < threshold - TOLERANCE, weights=rows.weights))


def _sureness(rows: Forecast) -> Floats:
    """Return the least probability of each row's one possible leader, less that class's hair."""
    span = rows.ends()
    leaders = span.may_lead() | rows.base_sets  # which has every class for an unfamiliar row
    least = ((span.least - _hairs(rows)) * leaders).sum(axis=1)
    return np.where(leaders.sum(axis=1) == 1, least, _NEVER)


def _kept_from(thresholds: Floats) -> float:
    """An undecided row keeps each class that reaches (1 - t) / (k - 1), for k classes.

    The runner-up always does, and the set is then at least as probable as a decided answer.
    """
    return float((1 - thresholds.max()) / (len(thresholds) - 1))
