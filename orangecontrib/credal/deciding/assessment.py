"""What may be relied on: a rule's counts on rows that its base did not see, in a sentence."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.common.arrays import TOLERANCE, Bools
from ..core.common.binomial import effective_rows, upper_bound
from ..core.common.progress import Progress
from ..core.common.scores import Answers, share
from ..core.decisions.costs import answer_costs
from ..core.decisions.sets import top_class
from ..data.words import amount, counted, percent
from .policies import CostPolicy, Labelled, Policy, Shortfall
from .rules import Coverage, ErrorLimit, Rule, as_percent

_CONFIDENCE = 0.9
_COSTS_MORE = (
    "The rule costs more than always answering. Many rows are left undecided, "
    "so try a bolder classifier, or check the cost of an undecided row."
)
_ASSUMES = (
    "It assumes that new rows are drawn like these: independently, with no drift over time, "
    "and with gaps that arise in the same way."
)


@dataclass(frozen=True)
class Assessment:
    """Counts are over the inner folds' rows, or the held-out ones, and are weighted."""

    rows: float
    decided: float
    wrong: float
    #: The one-sided Clopper–Pearson bound on the share of decided rows that are wrong.
    error_upper: float
    confidence: float
    #: Whether the sentence's promise is proved. For `ErrorLimit` and `Coverage` that promise is
    #: the aim itself, and otherwise it is `error_upper`.
    guaranteed: bool
    #: False if the aim cannot be met, so that nothing is decided.
    met: bool
    #: The rows whose set holds the true class.
    covered: float
    #: The rows on which the most probable class is wrong.
    wrong_if_forced: float
    #: With `Costs`: the mean cost of the answers, and of always naming the most probable class.
    cost: float | None = None
    cost_if_forced: float | None = None
    sentence: str = ""
    #: What keeps the rule from deciding, and what would help. It is also in the sentence.
    advice: str = ""

    def __str__(self) -> str:
        return self.sentence


class Basis(NamedTuple):
    """What kind of rows a rule was tested on. A guarantee needs both."""

    is_held_out: bool
    has_equal_weights: bool


def assess(
    policy: Policy,
    rows: Labelled,
    basis: Basis,
    shortfall: Shortfall | None,
    progress: Progress,
) -> Assessment:
    rule, (chances, truth, weights) = policy.rule, rows
    sets, forced = policy.sets(chances, progress), top_class(chances.probabilities)
    totals = Answers(sets, truth, weights).totals()
    wrong = float(weights[(sets.sum(axis=1) == 1) & ~sets[np.arange(len(truth)), truth]].sum())
    confidence = rule.confidence if isinstance(rule, ErrorLimit) else _CONFIDENCE
    n_decided = effective_rows(totals.decided, totals.decided_squares)
    met = not (shortfall and shortfall.decides_nothing)

    def mean_cost(answers: Bools) -> float | None:
        if not isinstance(policy, CostPolicy):
            return None
        return float(
            np.average(answer_costs(policy.loss, rule.undecided, answers, truth), None, weights)
        )

    found = Assessment(
        rows=_count(totals.rows),
        decided=_count(totals.decided),
        wrong=_count(wrong),
        error_upper=float(upper_bound(share(wrong, totals.decided), n_decided, confidence)),
        confidence=confidence,
        guaranteed=all(basis) and met and totals.decided > 0,
        met=met,
        covered=_count(totals.decided_right + totals.undecided_right),
        wrong_if_forced=_count(weights[~forced[np.arange(len(truth)), truth]].sum()),
        cost=mean_cost(sets),
        cost_if_forced=mean_cost(forced),
        advice=shortfall.advice if shortfall else "",
    )
    is_dear = (found.cost or 0) > 1.1 * (found.cost_if_forced or 0) + TOLERANCE
    if is_dear and found.decided < 0.8 * found.rows:
        found = replace(found, advice=_COSTS_MORE)
    if not met:
        return replace(
            found, sentence=f"The aim cannot be met, so nothing is decided. {found.advice}"
        )
    parts = [
        _counts(found, rule, basis.is_held_out),
        _standing(found, rule, basis),
        found.advice,
    ]
    return replace(found, sentence=" ".join(filter(None, parts)))


def _count(total: float) -> float:
    return int(total) if total % 1 == 0 else float(total)


def _counts(found: Assessment, rule: Rule, is_held_out: bool) -> str:
    rows = counted(found.rows, "held-out row" if is_held_out else "row")
    text = f"{amount(found.decided)} of {rows} {_were(found.decided)} decided"
    if not is_held_out:
        text = f"In cross-validation {text}"
    if found.decided:
        error = percent(found.wrong / found.decided)
        # Where held-out rows chose the threshold, only the aim is proved, and not this bound.
        if not (is_held_out and isinstance(rule, ErrorLimit | Coverage)):
            error += f"; at most {_bound(found)}"
        text += f" and {amount(found.wrong)} of them {_were(found.wrong)} wrong ({error})"
    if isinstance(rule, Coverage):
        text += (
            f"; the set held the true class in {percent(found.covered / found.rows)} of the rows"
        )
    if found.cost is not None:
        text += (
            f"; a row cost {found.cost:.3g} on average, against {found.cost_if_forced:.3g} for "
            "always naming the most probable class"
        )
    return text + "."


def _were(count: float) -> str:
    return "was" if count == 1 else "were"


def _bound(found: Assessment) -> str:
    return f"{percent(found.error_upper)} at {as_percent(found.confidence)} confidence"


def _standing(found: Assessment, rule: Rule, basis: Basis) -> str:
    if not found.guaranteed:
        has_weights = basis.is_held_out and not basis.has_equal_weights
        return f"This is an estimate{', since the rows differ in weight' if has_weights else ''}."
    if isinstance(rule, ErrorLimit):
        return f"This gives a guarantee of {rule}. {_ASSUMES}"
    if isinstance(rule, Coverage):
        return f"This gives a guarantee, on average, of {rule}. {_ASSUMES}"
    return f"The bound on the error is a guarantee. {_ASSUMES}"
