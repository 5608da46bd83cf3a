"""One row's answer in plain words: which class rules out which, on what evidence, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..core.common.arrays import Bools, Floats, Ints
from ..core.reasons.diagnosis import Cause, ranked
from ..data.unfamiliar import Problem
from ..data.words import estimated, points_text, quoted

MORE_CASES = "Add training rows like these, merge rare values"
_UNLIKE = "Undecided because the row is unlike the training data"
CLASS_TERM = "(class frequencies)"
EVIDENCE_COLUMNS = ["value", "lower", "upper", "worst", "count_a", "total_a", "count_b", "total_b"]


@dataclass(frozen=True)
class Measurement:
    """What measuring one missing feature would give."""

    feature: str
    #: The set that each value would give.
    sets: dict[str, tuple[str, ...]]
    #: The chance, by the precise counterpart, that the row is decided afterwards.
    chance_decided: float


@dataclass(frozen=True, eq=False)
class Explanation:
    #: The row's set, most probable class first.
    classes: tuple[str, ...]
    approximate: bool
    #: Every (a, b) where a is more probable than b under all models of the credal set.
    rules_out: list[tuple[str, str]]
    #: "decided", "balanced", "few cases", "training gaps", "row gaps", a decision "rule", or
    #: "unfamiliar" for a row that is unlike the training data
    cause: Cause
    cause_features: tuple[str, ...]
    sentence: str
    #: The classes that `evidence` compares; None if the model has only one.
    pair: tuple[str, str] | None
    #: A row per term: its `value`; the `lower` and `upper` log evidence for the pair's first class;
    #: the term under the `worst` prior; and `count_a`, `total_a`, `count_b`, `total_b`.
    evidence: pd.DataFrame
    #: A lower bound on the pair's log odds. Where `worst` is given it is exact, and their sum.
    margin: float
    #: For an undecided row, one per gap, the most useful first.
    measure_next: list[Measurement]
    #: The classes that `pair` may name.
    all_classes: tuple[str, ...] = ()
    #: For an undecided row, the class that `sentence` says the best guess cannot rule out.
    rival: str = ""
    #: The row's own values that speak most for its best guess, and most for the `runner_up`.
    factors_for: str = ""
    factors_against: str = ""
    runner_up: str = ""
    #: All classes from the lowest to the highest, if the model's sets are ranges of them.
    order: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.sentence


class Reason(NamedTuple):
    """The short form of an explanation, which `explain_all` gives for every row."""

    cause: Cause
    sentence: str
    #: The leading class of the set.
    best_guess: str
    #: The missing feature that is most worth measuring, or "" if none would change the set.
    measure_next: str = ""
    cause_features: tuple[str, ...] = ()
    #: For an undecided row, the class that the best guess cannot rule out.
    rival: str = ""


_Why = TypeVar("_Why", Reason, Explanation)


class GapTrial(NamedTuple):
    """What measuring an undecided row's gaps, or clearing marks, would give."""

    #: If that decides the row: the cause, sentence and features, with no classes yet.
    blame: Reason | None
    measurements: list[Measurement]


def worth_measuring(classes: Sequence[str], measurements: Sequence[Measurement]) -> str:
    """Return the first feature with a value that would make the set of `classes` smaller."""
    helpful = (m for m in measurements if min(map(len, m.sets.values())) < len(classes))
    return next((m.feature for m in helpful), "")


def unfamiliar_reason(problems: Sequence[Problem]) -> Reason:
    features = tuple(problem.feature for problem in problems if problem.feature)
    is_cured = features and all(problem.is_blank for problem in problems)
    return Reason("unfamiliar", f"{_UNLIKE}.", "", features[0] if is_cured else "", features)


def with_total(why: _Why, lowest: int, highest: int) -> _Why:
    sentence = f"{why.sentence} The total is {points_text(lowest, highest)}."
    return (
        why._replace(sentence=sentence)
        if isinstance(why, Reason)
        else replace(why, sentence=sentence)
    )


def with_problems(why: _Why, problems: Sequence[Problem]) -> _Why:
    """Blame a value that could not be read. It is not there to measure either."""
    if why.cause == "unfamiliar" or not any(problem.is_unread for problem in problems):
        return why
    blamed = why if why.cause == "decided" else unfamiliar_reason(problems)
    changes = {name: getattr(blamed, name) for name in ("cause", "sentence", "cause_features")}
    if isinstance(why, Reason):
        return why._replace(measure_next="", **changes)
    return replace(why, measure_next=[], **changes)


def full_sentence(why: Reason | Explanation, problems: str) -> str:
    """Return the sentence that also says what is wrong with an unfamiliar row."""
    if why.cause == "unfamiliar":
        return f"{_UNLIKE}: {problems}."
    return f"{why.sentence} But {problems}."


def reason_of(why: Explanation) -> Reason:
    best, rival, *_ = *why.classes, ""
    to_measure = worth_measuring(why.classes, why.measure_next)
    return Reason(why.cause, why.sentence, best, to_measure, why.cause_features, rival)


def plain_reasons(sets: Bools, probabilities: Floats, names: Sequence[str]) -> list[Reason]:
    """Return what its probabilities alone say, for a model that explains nothing."""

    def reason(row: int, kept: list[int]) -> Reason:
        chances = probabilities[row]
        odds = " against ".join(f"{estimated(chances[c], 0)} for '{names[c]}'" for c in kept)
        if len(kept) == 1:
            return Reason("decided", f"Decided: the model gives {odds}.", names[kept[0]])
        sentence = f"Undecided because the model's own rule keeps several classes: {odds}."
        return Reason("rule", sentence, names[kept[0]], rival=names[kept[1]])

    leaders, sizes = ranked(sets, probabilities)[:, :2].tolist(), sets.sum(axis=1).tolist()
    return [reason(row, leaders[row][:size]) for row, size in enumerate(sizes)]


def no_explanation() -> Explanation:
    evidence = pd.DataFrame(columns=EVIDENCE_COLUMNS)
    return Explanation((), False, [], "decided", (), "", None, evidence, np.nan, [])


def comparing(
    classes: Sequence[str],
    order: Ints,
    beats: Bools,
    pair: Sequence[str] | None,
    weigh: Callable[[int, int], tuple[pd.DataFrame, float]],
) -> Explanation:
    """Return a row's evidence for `pair`, or for the first two in `order`, as yet with no answer.

    `beats` tells which class rules out which. `weigh` gives two classes' evidence and margin.
    """
    chosen = order[:2].tolist() if pair is None else checked_pair(pair, classes)
    rules_out = [(classes[a], classes[b]) for a in order for b in order if beats[a, b]]
    why = replace(no_explanation(), rules_out=rules_out, all_classes=tuple(classes), margin=np.inf)
    if len(chosen) < 2:
        return why
    a, b = chosen
    evidence, margin = weigh(a, b)
    return replace(why, pair=(classes[a], classes[b]), evidence=evidence, margin=margin)


def evidence_frame(terms: Sequence[str], columns: Sequence[Any]) -> pd.DataFrame:
    by_title = dict(zip(EVIDENCE_COLUMNS, columns, strict=True))
    return pd.DataFrame(by_title, pd.Index(terms, name="feature"))


def with_answer(
    why: Explanation,
    classes: Sequence[str],
    approximate: bool,
    reason: Reason,
    to_measure: list[Measurement],
) -> Explanation:
    """Put a row's set and reason beside the evidence of `why`."""
    return replace(
        why,
        classes=tuple(classes),
        approximate=bool(approximate),
        rules_out=[(a, b) for a, b in why.rules_out if b not in classes],
        cause=reason.cause,
        cause_features=reason.cause_features,
        sentence=reason.sentence,
        measure_next=to_measure,
        rival=reason.rival,
    )


def checked_pair(pair: Sequence[str], classes: Sequence[str]) -> list[int]:
    if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(classes):
        raise ValueError(f"pair must be two different classes among {quoted(classes)}.")
    return [classes.index(name) for name in pair]
