"""Puts a comparison in plain words, claiming no more than its tests show."""

from collections.abc import Callable, Mapping
from math import isnan
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from ..core.common.arrays import Floats
from ..data.words import amount, listed, number, percent
from .comparison import BayesianComparison, RankTest

#: The chance of any false claim of a difference, over all pairs of learners.
_LEVEL = 0.05
LOWER_IS_BETTER = ("cost", "indeterminate_size")
#: A learner can look good on these by deciding other rows, so they name no winner.
_PARTIAL = {
    "determinacy": "share of rows decided",
    "single_accuracy": "accuracy on decided rows",
    "set_accuracy": "accuracy of undecided rows' sets",
    "indeterminate_size": "size of undecided rows' sets",
    "precise_accuracy_determinate": "accuracy of a guess on decided rows",
    "precise_accuracy_indeterminate": "accuracy of a guess on undecided rows",
}
_WORDS = {"discounted_accuracy": "discounted accuracy", "cost": "mean cost", **_PARTIAL}


class Matchup(NamedTuple):
    """What is known about one learner against another."""

    bayesian: BayesianComparison
    rank: RankTest
    #: The difference in the score, fold by fold.
    differences: Floats
    #: Per tested row: positive where the first gave the better answer, negative where the second.
    leads: Floats


def verdict(
    score: str,
    values: Mapping[str, float],
    evidence: Callable[[str, str], Matchup],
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
    # The leader is picked after the fact, so every ordered pair shares the level (Bonferroni).
    level = _LEVEL / (len(values) * (len(values) - 1))
    found = {name: evidence(leader, name) for name in others}
    shown = number(values[leader], 3) if is_lower else percent(values[leader])
    tied = [name for name in values if abs(values[name] - values[leader]) < 1e-12]
    who = f"{listed(tied)} share" if len(tied) > 1 else f"{leader} has"
    sentences = [f"{who} the {'lowest' if is_lower else 'highest'} {word} here, {shown}."]
    if len(found[others[0]].differences) < 2:
        sentences.append("One test set cannot show whether that is more than chance.")
        sentences += _by_rows(leader, found, level, score)
    else:
        sentences += _by_folds(leader, found, level, is_lower)
    if score in _PARTIAL:
        sentences.append("This score alone does not make a learner better; u65 or a cost can.")
    return " ".join(sentences)


def _by_folds(leader: str, found: Mapping[str, Matchup], level: float, lower: bool) -> list[str]:
    groups: dict[str, list[str]] = {"beaten": [], "alike": [], "same": [], "open": []}
    for name, (chances, _, differences, _) in found.items():
        ahead = chances.lower if lower else chances.higher
        differences = differences[~np.isnan(differences)]
        if len(differences) < 2:
            groups["open"].append(name)
        elif np.ptp(differences) < 1e-12:  # no spread to judge by, which is not certainty
            groups["same" if abs(differences[0]) < 1e-12 else "open"].append(name)
        elif chances.negligible >= 1 - level:
            groups["alike"].append(f"{name} ({percent(chances.negligible)} probable)")
        else:
            kind = "beaten" if ahead >= 1 - level else "open"
            groups[kind].append(f"{name} ({percent(ahead)} probable)")
    wording = {
        "beaten": "{leader} is clearly ahead of {names}.",
        "alike": "{leader} differs only negligibly from {names}.",
        "same": "{leader} scored the same as {names} in every fold.",
        "open": "The folds do not show that {leader} is ahead of {names}; that takes {bar}.",
    }
    bar = f"a probability of {percent(1 - level)}"
    sentences = [
        wording[kind].format(leader=leader, names=listed(names), bar=bar)
        for kind, names in groups.items()
        if names
    ]
    if against := [name for name, own in found.items() if own.rank.outcome == "loss"]:
        sentences.append(f"Row by row, however, the rank test favours {listed(against)}.")
    return sentences


def _by_rows(leader: str, found: Mapping[str, Matchup], level: float, score: str) -> list[str]:
    sentences = []
    for name, own in found.items():
        wins, losses = int((own.leads > 0).sum()), int((own.leads < 0).sum())
        # The rank test is approximate and takes weights for rows, so the exact test must agree.
        exact = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
        agree = (wins > losses) == (own.rank.wins > own.rank.losses)
        if agree and max(exact, own.rank.p_value) < 2 * level:
            better, worse = (leader, name) if wins > losses else (name, leader)
            most, least = sorted(own.rank[:2], reverse=True)
            sentences.append(
                f"Row by row, {better} gave the better answer clearly more often than {worse} "
                f"({amount(most)} against {amount(least)})."
            )
    if not sentences:
        return [f"Row by row, no clear difference from {leader} is shown."]
    return [*sentences, "That count ignores the costs."] if score == "cost" else sentences
