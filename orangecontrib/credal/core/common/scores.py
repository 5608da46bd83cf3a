"""Scores of set-valued predictions. A score over no rows is NaN."""

from typing import NamedTuple

import numpy as np
from scipy.stats import chi2

from .arrays import Bools, Floats, Ints


class Answers(NamedTuple):
    """What the scores need to know of each test row."""

    sizes: Ints
    #: The set holds the true class.
    hits: Bools
    #: The precise counterpart names the true class.
    precise_hits: Bools
    weights: Floats

    def take(self, rows: Ints | Bools | slice) -> "Answers":
        return Answers(
            self.sizes[rows], self.hits[rows], self.precise_hits[rows], self.weights[rows]
        )

    def mean(self, values: Floats | Ints | Bools, among: Bools | slice = slice(None)) -> float:
        total = self.weights[among].sum()
        return float(values[among] @ self.weights[among] / total) if total else np.nan


def utility(discounted: Floats, value_of_half: float) -> Floats:
    """Return the quadratic utility that pays `value_of_half` for a right set of two classes."""
    bonus = 4 * value_of_half - 2
    return (1 + bonus) * discounted - bonus * discounted**2


def set_scores(answers: Answers) -> dict[str, float]:
    decided, discounted = answers.sizes == 1, answers.hits / answers.sizes
    return {
        "determinacy": answers.mean(decided),
        "single_accuracy": answers.mean(answers.hits, decided),
        "set_accuracy": answers.mean(answers.hits, ~decided),
        "indeterminate_size": answers.mean(answers.sizes, ~decided),
        "discounted_accuracy": answers.mean(discounted),
        "u65": answers.mean(utility(discounted, 0.65)),
        "u80": answers.mean(utility(discounted, 0.80)),
        "precise_accuracy_determinate": answers.mean(answers.precise_hits, decided),
        "precise_accuracy_indeterminate": answers.mean(answers.precise_hits, ~decided),
    }


def outcome_shares(answers: Answers) -> dict[str, float]:
    decided, hits = answers.sizes == 1, answers.hits
    return {
        "decided_right": answers.mean(decided & hits),
        "decided_wrong": answers.mean(decided & ~hits),
        "undecided_with_truth": answers.mean(~decided & hits),
        "undecided_without_truth": answers.mean(~decided & ~hits),
    }


def rank_test(first: Answers, second: Answers, weights: Floats) -> tuple[float, float, float]:
    """Return the weight of the rows that each classifier wins, and the p-value of the difference.

    A right set beats a wrong one, and a smaller right set a larger. For two classifiers,
    Friedman's statistic with the tie correction is (wins - losses)² / (wins + losses).
    """
    lead = first.hits / first.sizes - second.hits / second.sizes
    wins, losses = float(weights[lead > 0].sum()), float(weights[lead < 0].sum())
    if not wins + losses:
        return wins, losses, 1.0
    return wins, losses, float(chi2.sf((wins - losses) ** 2 / (wins + losses), df=1))


_NO_ANSWERS = Answers(np.ones(0, int), np.ones(0, bool), np.ones(0, bool), np.ones(0))
SCORE_NAMES = tuple(set_scores(_NO_ANSWERS))
OUTCOME_NAMES = tuple(outcome_shares(_NO_ANSWERS))
