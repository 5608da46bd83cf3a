"""What may be relied on: a rule's counts on rows that its base did not see, in a sentence."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..core.common.arrays import Bools
from ..core.common.binomial import effective_rows, upper_bound
from ..core.common.scores import Answers, share
from ..data.words import amount, as_percent, counted, percent
from .rules.rule import Forecast, Rule, Settled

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


def assess(rule: Rule, setting: Settled, tested: Forecast, sets: Bools, basis: Basis) -> Assessment:
    truth, weights, review = tested.truth, tested.weights, rule.review(tested, sets)
    answers = Answers(sets, truth, weights)
    totals, wrong = answers.totals(), float(weights[(answers.sizes == 1) & ~answers.hits].sum())
    n_decided = effective_rows(totals.decided, totals.decided_squares)
    found = Assessment(
        rows=_count(totals.rows),
        decided=_count(totals.decided),
        wrong=_count(wrong),
        error_upper=float(upper_bound(share(wrong, totals.decided), n_decided, rule.confidence)),
        confidence=rule.confidence,
        guaranteed=all(basis) and setting.met and totals.decided > 0,
        met=setting.met,
        covered=_count(totals.decided_right + totals.undecided_right),
        wrong_if_forced=_count(weights[tested.probabilities.argmax(axis=1) != truth].sum()),
        cost=review.cost,
        cost_if_forced=review.cost_if_forced,
        advice=review.advice or setting.advice,
    )
    parts = ["The aim cannot be met, so nothing is decided."]
    if setting.met:
        counts = _counts(found, rule, basis.is_held_out)
        parts = [
            "; ".join(filter(None, [counts, review.clause])) + ".",
            _standing(found, rule, basis),
        ]
    return replace(found, sentence=" ".join(filter(None, [*parts, found.advice])))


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
        if not (is_held_out and rule.promise()):
            error += f"; at most {_bound(found)}"
        text += f" and {amount(found.wrong)} of them {_were(found.wrong)} wrong ({error})"
    return text


def _were(count: float) -> str:
    return "was" if count == 1 else "were"


def _bound(found: Assessment) -> str:
    return f"{percent(found.error_upper)} at {as_percent(found.confidence)} confidence"


def _standing(found: Assessment, rule: Rule, basis: Basis) -> str:
    if not found.guaranteed:
        has_weights = basis.is_held_out and not basis.has_equal_weights
        return f"This is an estimate{', since the rows differ in weight' if has_weights else ''}."
    if rule.promise():
        return f"This gives {rule.promise()}. {_ASSUMES}"
    return f"The bound on the error is a guarantee. {_ASSUMES}"
