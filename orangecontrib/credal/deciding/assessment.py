"""What may be relied on: a rule's counts on rows that its base did not see, in plain words."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..core.common.arrays import Bools
from ..core.common.binomial import effective_rows, upper_bound
from ..core.common.scores import Answers, share
from ..data.grouping import Grouping
from ..data.words import amount, as_percent, counted, listed, percent, quoted
from .rules.rule import Forecast, Rule, Settled

_ASSUMES = (
    "It assumes that new {rows} are drawn like these: independently, with no drift over time, and "
    "with gaps that arise in the same way. It also assumes that no feature was chosen or tuned on "
    "these rows: such steps belong in the learner's Preprocessor input, not before the data."
)
#: A class is neglected if it is missed twice as often as the rest, and this much above the total.
_MUCH_WORSE = 0.1
#: The latest rows went worse if this many more of them were wrong, at this level of a test.
_DRIFT, _DRIFT_LEVEL = 0.05, 0.01
_MANY_UNFAMILIAR = 0.05
_UNMET = "The aim cannot be met, so nothing is decided."


@dataclass(frozen=True)
class Assessment:
    """Counts are over the inner folds' rows, or the held-out ones, and are weighted.

    >>> from Orange.data import Table
    >>> from orangecontrib.credal import DecisionLearner, NCCLearner
    >>> DecisionLearner(NCCLearner())(Table("iris")).assessment.by_class["rows"].tolist()
    [50, 50, 50]
    """

    rows: float
    decided: float
    wrong: float
    #: The one-sided Clopper–Pearson bound on the share of decided rows that are wrong. It has its
    #: `confidence` only if the rows chose no threshold.
    error_upper: float
    confidence: float
    #: Whether the sentence's promise is proved. For a rule with a limit or a coverage that promise
    #: is the aim itself, and otherwise it is `error_upper`.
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
    #: The gist of the sentence: what the aim is about, and whether it is proved.
    headline: str = ""
    #: Says why the automatic rule limits the misses, if it does. It is also in the sentence.
    choice: str = ""
    #: What keeps the rule from doing its job, and what would help. It is also in the sentence.
    advice: str = ""
    #: The classes that are missed much more often than the rest, the worst first.
    neglected: tuple[str, ...] = ()
    #: How many rows repeat another, and were kept with it.
    copies: int = 0
    #: The lines of `by_class`, as plain data.
    class_counts: tuple[tuple[str, float, float, float, float], ...] = ()
    #: The columns that the rows were split by.
    group: str | None = None
    time: str | None = None

    @property
    def by_class(self) -> pd.DataFrame:
        """A row per true class: its `rows`, and how many were decided `right`, were `undecided`
        with the class in their set, or were `missed`. It is empty for a model of release 0.2.
        """
        names = pd.Index([name for name, *_ in self.class_counts], name="class")
        counts = np.reshape([counts for _, *counts in self.class_counts], (-1, 4))
        return pd.DataFrame(counts, names, ["rows", "right", "undecided", "missed"])

    def __str__(self) -> str:
        return self.sentence


class Circumstances(NamedTuple):
    """How the rows that test a rule were chosen, and what is known against them."""

    is_held_out: bool
    grouping: Grouping
    has_equal_weights: bool
    #: The features that were made with the classes in view.
    supervised: Sequence[str]
    #: The declared classes that have no rows.
    empty: Sequence[str]
    #: Says so if the latest rows went worse than earlier ones.
    drift: str = ""
    #: Says so if many tested rows were unfamiliar.
    unfamiliar: str = ""
    #: Any other reason why held-out rows prove nothing, as a clause.
    objection: str = ""
    #: Names a feature that alone separates the classes, if one does.
    leak: str = ""
    #: Says why this rule was chosen, if the user gave none.
    choice: str = ""


def assess(
    rule: Rule, settled: Settled, tested: Forecast, sets: Bools, basis: Circumstances
) -> Assessment:
    truth, weights, review = tested.truth, tested.weights, rule.review(tested, sets)
    answers = Answers(sets, truth, weights, groups=tested.groups)
    totals, wrong = answers.totals(), float(weights[(answers.sizes == 1) & ~answers.hits].sum())
    n_decided = effective_rows(totals.decided, totals.decided_squares)
    is_proof = basis.is_held_out and not _against_proof(basis)
    found = Assessment(
        rows=_count(totals.rows),
        decided=_count(totals.decided),
        wrong=_count(wrong),
        error_upper=float(upper_bound(share(wrong, totals.decided), n_decided, rule.confidence)),
        confidence=rule.confidence,
        guaranteed=is_proof and settled.met and totals.decided > 0,
        met=settled.met,
        covered=_count(totals.decided_right + totals.undecided_right),
        wrong_if_forced=_count(weights[tested.probabilities.argmax(axis=1) != truth].sum()),
        cost=review.cost,
        cost_if_forced=review.cost_if_forced,
        copies=int(basis.grouping.is_copy.sum()),
        class_counts=_class_counts(answers, tested.classes),
        group=basis.grouping.group,
        time=basis.grouping.time,
    )
    advice = review.advice or settled.advice
    if settled.advice and basis.grouping.group:
        advice += f" The rows of one '{basis.grouping.group}' count as one."
    never_named = "" if settled.advice else _never_named(tested, sets)
    advice = " ".join(filter(None, [basis.drift, basis.unfamiliar, never_named, advice]))
    found = replace(
        found, advice=advice, neglected=neglected_classes(found.by_class, rule.limit_of)
    )
    result, standing = _UNMET, ""
    if found.met:
        # The aim's own figures come first, unless those are the errors.
        counts = _counts(found, rule, basis)
        result = f"{_capital(review.clause)}. {counts}." if review.clause else f"{counts}."
        result = " ".join(filter(None, [result, on_neglected(found.by_class, found.neglected)]))
        standing = _standing(found, rule, basis)
    parts = [basis.leak, basis.choice, result, advice, standing]
    return replace(
        found,
        sentence=" ".join(filter(None, parts + _on_the_data(found, basis, tested.classes))),
        headline=_headline(found, review.headline, bool(rule.promise())),
        choice=basis.choice,
        advice=" ".join(filter(None, [basis.leak, advice])),
    )


def _capital(clause: str) -> str:
    return clause[0].upper() + clause[1:]


def _headline(found: Assessment, of_rule: str, has_promise: bool) -> str:
    if not found.decided:
        return "No row is decided." if found.met else _UNMET
    decided = f"Decides {percent(found.decided / found.rows, 0)} of the rows"
    parts = [of_rule, f"{decided}."]
    if not of_rule:
        parts = [
            f"{decided}, and {percent(found.wrong / found.decided)} of those are wrong.",
            f"Answering every row gets {percent(found.wrong_if_forced / found.rows)} wrong.",
        ]
    if found.neglected:
        parts.insert(0, f"Misses {missed_text(found.by_class, found.neglected)}.")
    proved = "The aim is guaranteed." if has_promise else "A bound on the error is guaranteed."
    return " ".join([*parts, proved if found.guaranteed else "This is an estimate."])


def _count(total: float) -> float:
    return int(total) if total % 1 == 0 else float(total)


def _class_counts(answers: Answers, names: Sequence[str]) -> tuple[Any, ...]:
    hits, is_decided = answers.hits, answers.sizes == 1
    kinds = 1, hits & is_decided, hits & ~is_decided, ~hits
    counts = np.transpose(
        [np.bincount(answers.truth, answers.weights * x, len(names)) for x in kinds]
    )
    return tuple(
        (name, *map(_count, own)) for name, own in zip(names, counts, strict=True) if own[0]
    )


def neglected_classes(by_class: pd.DataFrame, limit_of: Callable[[str], float]) -> tuple[str, ...]:
    sizes, misses = by_class["rows"].tolist(), by_class["missed"].tolist()
    rates, all_rows, all_missed = {}, sum(sizes), sum(misses)
    for name, rows, missed in zip(by_class.index, sizes, misses, strict=True):
        rest, usual = share(all_missed - missed, all_rows - rows), all_missed / all_rows
        if missed / rows >= max(2 * rest, max(usual, limit_of(name)) + _MUCH_WORSE):
            rates[name] = missed / rows
    return tuple(sorted(rates, key=rates.__getitem__, reverse=True))


def missed_text(by_class: pd.DataFrame, names: Sequence[str]) -> str:
    """Return "30 of 32 rows of 'DIE' (94%)", for these classes."""
    lines = by_class.loc[list(names), ["rows", "missed"]].itertuples()
    return listed(
        (
            f"{amount(m)} of {counted(n, 'row')} of '{name}' ({percent(m / n, 0)})"
            for name, n, m in lines
        ),
        3,
    )


def on_neglected(by_class: pd.DataFrame, neglected: Sequence[str]) -> str:
    if not neglected:
        return ""
    return (
        f"The total hides that it missed {missed_text(by_class, neglected)}, against "
        f"{percent(by_class['missed'].sum() / by_class['rows'].sum(), 0)} of all rows. "
        "A miss limit protects each class by itself."
    )


def _never_named(tested: Forecast, sets: Bools) -> str:
    is_named = sets[sets.sum(axis=1) == 1].any(axis=0)
    never = [tested.classes[c] for c in np.unique(tested.truth) if not is_named[c]]
    if not never or not is_named.any():
        return ""
    return (
        f"The rule never answers {quoted(never)}: each such row was missed or left undecided. "
        "Choose another aim, or check its numbers."
    )


def _counts(found: Assessment, rule: Rule, basis: Circumstances) -> str:
    group, time = basis.grouping.group, basis.grouping.time
    rows = counted(found.rows, "held-out row" if basis.is_held_out else "row")
    if basis.is_held_out and group and not time:
        rows += f", one of each '{group}',"
    text = f"{amount(found.decided)} of {rows} {_were(found.decided)} decided"
    if not basis.is_held_out:
        by = " and ".join(f"'{name}'" for name in dict.fromkeys((group, time)) if name)
        text = f"In cross-validation{f' by {by}' if by else ''} {text}"
    if found.decided:
        error = percent(found.wrong / found.decided)
        # Where the rows chose a threshold, only the aim is proved, and not this bound.
        if found.guaranteed and not rule.promise():
            error += f"; at most {percent(found.error_upper)}"
            error += f" at {as_percent(found.confidence)} confidence"
        text += f" and {amount(found.wrong)} of them {_were(found.wrong)} wrong ({error})"
    return text


def _were(count: float) -> str:
    return "was" if count == 1 else "were"


def _against_proof(basis: Circumstances) -> str:
    """Say why held-out rows prove nothing here, if they do not."""
    if basis.objection:
        return basis.objection
    if basis.supervised:
        return (
            f"{quoted(basis.supervised, 3)} had seen the classes of the tested rows. Give the "
            "learner the data as it was, and that step in its Preprocessor input"
        )
    if basis.grouping.time:
        return "later rows may differ again"
    return "" if basis.has_equal_weights or not basis.is_held_out else "the rows differ in weight"


def _standing(found: Assessment, rule: Rule, basis: Circumstances) -> str:
    group, time = basis.grouping.group, basis.grouping.time
    if found.guaranteed:
        text = (
            f"The held-out rows give {rule.promise()}."
            if rule.promise()
            else "The bound on the error is a guarantee."
        )
        if group:
            text += f" It speaks of a row drawn at random from a new '{group}'."
        return f"{text} {_ASSUMES.format(rows='groups' if group else 'rows')}"
    since = _against_proof(basis)
    text = f"This is an estimate{f', since {since}' if since else ''}."
    if time and basis.is_held_out and not basis.objection:
        return (
            f"{'The aim' if rule.promise() else 'That'} held on the latest rows by '{time}'. {text}"
        )
    return text


def _on_the_data(found: Assessment, basis: Circumstances, classes: Sequence[str]) -> list[str]:
    notes = []
    if basis.empty:
        notes.append(f"No row has the class {quoted(basis.empty)}, so none of this holds for it.")
    known = {*basis.empty, *(name for name, *_ in found.class_counts)}
    if untested := [name for name in classes if name not in known]:
        notes.append(f"No row of {quoted(untested)} was tested, so none of this holds for it.")
    if found.copies:
        copies = "row is a copy of another" if found.copies == 1 else "rows are copies of others"
        notes.append(f"{found.copies:,} {copies}; a row and its copies were kept together.")
    return notes


def on_unfamiliar(is_unfamiliar: Bools, by_feature: Counter[str]) -> str:
    """A few rows of any table are unfamiliar. Many show a feature that moves on, as a date does."""
    if (n := int(is_unfamiliar.sum())) < max(_MANY_UNFAMILIAR * len(is_unfamiliar), 5):
        return ""
    where = "".join(f", mostly in '{name}'," for name, _ in by_feature.most_common(1))
    return (
        f"{n:,} tested rows were unlike the rows learned from{where} and were left undecided. "
        "If its numbers move on, as dates do, allow it an open range. If it has blanks that this "
        "classifier cannot try, use the additive model."
    )


def drift_between(earlier: Forecast, latest: Forecast) -> str:
    """Say so if the best guess is wrong more often on the latest rows, beyond chance."""
    (before, n_before), (now, n_now) = (
        (np.average(x.probabilities.argmax(axis=1) != x.truth, None, x.weights), x.n_independent())
        for x in (earlier, latest)
    )
    pooled = (before * n_before + now * n_now) / (n_before + n_now)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / n_before + 1 / n_now))
    if now - before < _DRIFT or ndtr((before - now) / spread) > _DRIFT_LEVEL:
        return ""
    return (
        f"The model did worse on the latest rows: {percent(now, 0)} of its best guesses were "
        f"wrong, against {percent(before, 0)} before. What it learned may no longer hold, so "
        "expect the worse figure, or learn from recent rows only."
    )
