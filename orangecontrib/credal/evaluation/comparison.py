"""Tests of whether one learner is better than another, and words that claim no more."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from math import isnan
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from baycomp.single import Posterior

from ..core.common.arrays import Floats
from ..core.common.scores import PROBABILITY_SCORE_NAMES
from ..data.words import amount, listed, number, percent
from ..deciding.assessment import missed_text
from ..deciding.counts import neglected_classes

#: The chance of any false claim of a difference, over all the pairs of learners that are compared.
_LEVEL = 0.05
LOWER_IS_BETTER = ("cost", "indeterminate_size", "log_loss", "worst_miss_rate")
#: A learner can look good on these by deciding other rows, so they name no winner.
_PARTIAL = {
    "determinacy": "share of rows decided",
    "single_accuracy": "accuracy on decided rows",
    "set_accuracy": "accuracy of undecided rows' sets",
    "indeterminate_size": "size of undecided rows' sets",
    "precise_accuracy_determinate": "accuracy of a guess on decided rows",
    "precise_accuracy_indeterminate": "accuracy of a guess on undecided rows",
    "worst_miss_rate": "miss rate of its worst class",
}
#: Which of two sets is the better answer for a row says nothing about these.
NOT_BY_ROWS = (*PROBABILITY_SCORE_NAMES, *_PARTIAL)
_WORDS = {"discounted_accuracy": "discounted accuracy", "cost": "mean cost", **_PARTIAL}
_WORDS |= {"auc": "AUC", "log_loss": "log loss"}
_NO_SHARES = ("cost", "indeterminate_size", *PROBABILITY_SCORE_NAMES)
Standing: TypeAlias = Literal["ahead", "behind", "alike", "same", "unclear"]


class RankTest(NamedTuple):
    """The weight of the rows that the first learner wins and loses, and the p-value."""

    wins: float
    losses: float
    p_value: float

    @property
    def outcome(self) -> Literal["win", "tie", "loss"]:
        """The first learner's result at the 5% level."""
        if self.p_value >= _LEVEL:
            return "tie"
        return "win" if self.wins > self.losses else "loss"


class BayesianComparison(NamedTuple):
    """The probabilities that the first learner's score is higher, about the same, and lower."""

    higher: float
    negligible: float
    lower: float


def correlated_t_test(differences: Floats, test_to_train: float, rope: float) -> BayesianComparison:
    """Compare scores over folds that share training rows (Nadeau and Bengio's correction)."""
    if not rope >= 0:
        raise ValueError(f"rope must be 0 or more, not {rope!r}.")
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return BayesianComparison(np.nan, np.nan, np.nan)
    mean = float(differences.mean())
    variance = float(differences.var(ddof=1)) * (1 / len(differences) + test_to_train)
    if variance < 1e-24:
        return BayesianComparison(float(mean > rope), float(abs(mean) <= rope), float(mean < -rope))
    lower, *_, higher = Posterior(mean, variance, len(differences) - 1, rope).probs()
    return BayesianComparison(float(higher), max(0.0, float(1 - lower - higher)), float(lower))


class Matchup(NamedTuple):
    """What is known about one learner against another."""

    bayesian: BayesianComparison
    rank: RankTest
    #: The difference in the score, fold by fold.
    differences: Floats

    def ahead(self, score: str) -> float:
        """The probability that the first is better."""
        return self.bayesian.lower if score in LOWER_IS_BETTER else self.bayesian.higher

    def standing(self, score: str, n_learners: int) -> Standing:
        """The folds decide if there are several, and otherwise the rows."""
        level, differences = _level(n_learners), self.differences[~np.isnan(self.differences)]
        if len(self.differences) < 2:
            if self.rank.p_value >= 2 * level or score in NOT_BY_ROWS:
                return "unclear"
            return "ahead" if self.rank.wins > self.rank.losses else "behind"
        if len(differences) < 2:
            return "unclear"
        if np.ptp(differences) < 1e-12:  # no spread to judge by, which is not certainty
            return "same" if abs(differences[0]) < 1e-12 else "unclear"
        ahead, alike = self.ahead(score), self.bayesian.negligible
        if max(ahead, alike) >= 1 - level:
            return "ahead" if ahead >= 1 - level else "alike"
        return "behind" if 1 - ahead - alike >= 1 - level else "unclear"


class Neglect(NamedTuple):
    #: The classes that a learner misses much more often than the rest, the worst first.
    classes: tuple[str, ...]
    text: str


def neglect_in(by_class: pd.DataFrame) -> Neglect:
    """`by_class` has each true class's `rows`, and how many of them were `missed`."""
    classes = neglected_classes(by_class, limit_of=lambda _: 0)
    return Neglect(classes, missed_text(by_class, classes))


def _level(n_learners: int) -> float:
    """The leader is picked after the fact, so every ordered pair shares the level (Bonferroni)."""
    return _LEVEL / (n_learners * (n_learners - 1))


def verdict(
    score: str,
    values: Mapping[str, float],
    evidence: Callable[[str, str], Matchup],
    neglect_of: Callable[[str], Neglect],
    is_on_training: bool,
) -> str:
    """Name the learner that leads on the score, and say against whom the lead is shown."""
    word, is_lower = _WORDS.get(score, score), score in LOWER_IS_BETTER
    values = {name: value for name, value in values.items() if not isnan(value)}
    if len(values) < 2:
        return f"No verdict: it takes two learners whose {word} is defined."
    if is_on_training:
        return "No verdict: scores on the training data favour whichever learner memorises it."
    leader, *others = sorted(values, key=values.__getitem__, reverse=not is_lower)
    found = {name: evidence(leader, name) for name in others}
    shown = number(values[leader], 3) if score in _NO_SHARES else percent(values[leader])
    tied = [name for name in values if abs(values[name] - values[leader]) < 1e-12]
    who = f"{listed(tied)} share" if len(tied) > 1 else f"{leader} has"
    sentences = [f"{who} the {'lowest' if is_lower else 'highest'} {word} here, {shown}."]
    if len(found[others[0]].differences) < 2:
        sentences.append("One test set cannot show whether other training rows would agree.")
        sentences += [] if score in NOT_BY_ROWS else _by_rows(leader, found, score)
    else:
        sentences += _by_folds(leader, found, score)
    ahead = [name for name in others if found[name].standing(score, len(values)) == "behind"]
    neglects = {name: neglect_of(name).text for name in dict.fromkeys([*tied, *ahead])}
    if misses := [f"{name} misses {text}" for name, text in neglects.items() if text]:
        sentences.append(f"But {'; '.join(misses[:3])}.")
        if score != "worst_miss_rate":
            sentences.append("If that matters, compare by the worst class's miss rate, or by cost.")
    if score in _PARTIAL:
        sentences.append("This score alone does not make a learner better; u65 or a cost can.")
    return " ".join(sentences)


def _by_folds(leader: str, found: Mapping[str, Matchup], score: str) -> list[str]:
    n_learners, groups = len(found) + 1, defaultdict(list)
    for name, own in found.items():
        standing = own.standing(score, n_learners)
        chance = own.bayesian.negligible if standing == "alike" else own.ahead(score)
        has_chance = standing in ("ahead", "alike")
        groups[standing].append(f"{name} ({percent(chance)} probable)" if has_chance else name)
    wording: dict[Standing, str] = {
        "ahead": "{leader} is clearly ahead of {names}.",
        "alike": "{leader} differs only negligibly from {names}.",
        "same": "{leader} scored the same as {names} in every fold.",
        "behind": "Fold by fold, however, {leader} is clearly behind {names}.",
        "unclear": "The folds do not show that {leader} is ahead of {names}. "
        "Among {n} learners one may lead by luck, so that takes a probability of {bar}.",
    }
    bar = percent(1 - _level(n_learners))
    return [
        text.format(leader=leader, names=listed(groups[standing]), n=n_learners, bar=bar)
        for standing, text in wording.items()
        if groups[standing]
    ]


def _by_rows(leader: str, found: Mapping[str, Matchup], score: str) -> list[str]:
    sentences = []
    for name, own in found.items():
        if (standing := own.standing(score, len(found) + 1)) != "unclear":
            better, worse = (leader, name) if standing == "ahead" else (name, leader)
            most, least = sorted(own.rank[:2], reverse=True)
            sentences.append(
                f"Row by row, {better} gave the better answer clearly more often than {worse} "
                f"({amount(most)} against {amount(least)})."
            )
    if not sentences:
        return [f"Row by row, no clear difference from {listed(found)} is shown."]
    return [*sentences, "That count ignores the costs."] if score == "cost" else sentences
