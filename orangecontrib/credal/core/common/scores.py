"""Scores of set-valued predictions. A score over no rows is NaN."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from .arrays import Bools, Floats, Ints
from .binomial import effective_rows, squares_by_group, upper_bound


class Totals(NamedTuple):
    """Weighted sums over rows, from which every score follows. Those of two folds add up."""

    rows: float = 0.0
    decided: float = 0.0
    decided_right: float = 0.0
    undecided: float = 0.0
    undecided_right: float = 0.0
    undecided_classes: float = 0.0
    #: Σ z and Σ z², with z = 1/|set| where the set holds the true class, and else 0.
    discounted: float = 0.0
    discounted_squares: float = 0.0
    #: The rows on which the best guess is right.
    guessed_decided: float = 0.0
    guessed_undecided: float = 0.0
    #: Σ w² over the decided rows, with a group as one row.
    decided_squares: float = 0.0

    def plus(self, other: "Totals") -> "Totals":
        return Totals(*np.add(self, other).tolist())


class Answers(NamedTuple):
    """The sets of some test rows, with their true classes and weights."""

    #: rows × classes
    mask: Bools
    truth: Ints
    weights: Floats
    #: The class that the model names when it must name one, if that is known.
    guesses: Ints | None = None
    #: Each row's group, if some rows belong together.
    groups: Ints | None = None
    #: rows × classes, if they are known.
    probabilities: Floats | None = None

    def take(self, rows: Ints | Bools | slice) -> "Answers":
        return Answers._make(None if part is None else part[rows] for part in self)

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.mask.sum(axis=1))

    @property
    def hits(self) -> Bools:
        """Per row: the set holds the true class."""
        return np.asarray(self.mask[np.arange(len(self.mask)), self.truth])

    def totals(self) -> Totals:
        sizes, hits = self.sizes, self.hits
        decided, z = sizes == 1, hits / sizes
        guessed = np.nan if self.guesses is None else self.guesses == self.truth
        terms = (
            np.ones(len(sizes)),
            *(decided, decided & hits),
            *(~decided, ~decided & hits, ~decided * sizes),
            *(z, z * z),
            *(decided * guessed, ~decided * guessed),
        )
        sums = [float((term * self.weights).sum()) for term in terms]
        return Totals._make([*sums, squares_by_group(decided * self.weights, self.groups)])


def utility(discounted: Floats, value_of_half: float) -> Floats:
    """Return the quadratic utility that pays `value_of_half` for a right set of two classes."""
    bonus = 4 * value_of_half - 2
    return (1 + bonus) * discounted - bonus * discounted**2


def share(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def set_scores(t: Totals) -> dict[str, float]:
    return {
        "determinacy": share(t.decided, t.rows),
        "single_accuracy": share(t.decided_right, t.decided),
        "set_accuracy": share(t.undecided_right, t.undecided),
        "indeterminate_size": share(t.undecided_classes, t.undecided),
        "discounted_accuracy": share(t.discounted, t.rows),
        # The means of 1.6z - 0.6z² and 2.2z - 1.2z², written so that z = 1 gives exactly 1.
        "u65": share(t.discounted + 0.6 * (t.discounted - t.discounted_squares), t.rows),
        "u80": share(t.discounted + 1.2 * (t.discounted - t.discounted_squares), t.rows),
        "precise_accuracy_determinate": share(t.guessed_decided, t.decided),
        "precise_accuracy_indeterminate": share(t.guessed_undecided, t.undecided),
    }


def class_auc(probabilities: Floats, is_own: Bools, weights: Floats) -> float:
    """Return the chance that a row of the class gets more than a row of another; a tie is half."""
    _, rank = np.unique(probabilities, return_inverse=True)
    own, other = (np.bincount(rank, weights * rows) for rows in (is_own, ~is_own))
    return share(float(own @ (other.cumsum() - other / 2)), float(own.sum() * other.sum()))


def probability_scores(probabilities: Floats, truth: Ints, weights: Floats) -> dict[str, float]:
    """Return the AUC and the log loss, as Orange's Test and Score has them.

    With several classes, each one's AUC against the rest counts by its number of pairs of rows.
    """
    per_class, total = np.bincount(truth, weights), float(weights.sum())
    pairs = per_class * (per_class.sum() - per_class)
    each = (
        pairs[c] * class_auc(probabilities[:, c], truth == c, weights) for c in pairs.nonzero()[0]
    )
    given = probabilities[np.arange(len(truth)), truth].clip(np.finfo(float).eps, 1)
    return {
        "auc": share(float(sum(each)), float(pairs.sum())),
        "log_loss": share(float(weights @ np.log(1 / given)), total),
    }


def class_misses(answers: Answers) -> tuple[Floats, Floats]:
    """Return, per class, the weight of its rows and of those whose set lacks it."""
    n_classes, weights = answers.mask.shape[1], answers.weights
    rows, missed = (np.bincount(answers.truth, weights * x, n_classes) for x in (1, ~answers.hits))
    return rows.astype(float), missed.astype(float)


def worst_miss_rate(answers: Answers) -> float:
    rows, missed = class_misses(answers)
    return float(max(missed[rows > 0] / rows[rows > 0], default=np.nan))


def outcome_shares(t: Totals) -> dict[str, float]:
    return {
        "decided_right": share(t.decided_right, t.rows),
        "decided_wrong": share(t.decided - t.decided_right, t.rows),
        "undecided_with_truth": share(t.undecided_right, t.rows),
        "undecided_without_truth": share(t.undecided - t.undecided_right, t.rows),
    }


def decided_counts(t: Totals, repeats: float = 1.0) -> dict[str, float]:
    """Return the counts behind the single accuracy, and its exact 95% interval.

    A row that was tested `repeats` times counts once.
    """
    right, n_rows = share(t.decided_right, t.decided), effective_rows(t.decided, t.decided_squares)
    wrong_upper, right_upper = upper_bound([1 - right, right], n_rows / repeats, 0.975)
    return {
        "rows": t.rows / repeats,
        "decided": t.decided / repeats,
        "wrong": max(t.decided - t.decided_right, 0) / repeats,
        "single_accuracy_lower": 1 - wrong_upper if t.decided else np.nan,
        "single_accuracy_upper": right_upper if t.decided else np.nan,
    }


def rank_test(
    first: Answers, second: Answers, weights: Floats, units: Ints
) -> tuple[float, float, float]:
    """Return the weight of the rows that each classifier wins, and the p-value of the difference.

    A right set beats a wrong one, and a smaller right set a larger. For two classifiers,
    Friedman's test is a sign test on the rows that are not tied, and this is its exact form.
    Rows with one number in `units` are not independent.
    """
    lead = first.hits / first.sizes - second.hits / second.sizes
    wins, losses = float(weights[lead > 0].sum()), float(weights[lead < 0].sum())
    if not wins + losses:
        return wins, losses, 1.0
    n = effective_rows(wins + losses, squares_by_group(weights * (lead != 0), units))
    fewer = n * min(wins, losses) / (wins + losses)
    # P(Binomial(n, 1/2) ≤ fewer), on both sides.
    return wins, losses, min(2 * float(betainc(n - fewer, fewer + 1, 0.5)), 1.0)


SCORE_NAMES = tuple(set_scores(Totals()))
PROBABILITY_SCORE_NAMES = ("auc", "log_loss")
OUTCOME_NAMES = tuple(outcome_shares(Totals()))
COUNT_NAMES = tuple(decided_counts(Totals()))
