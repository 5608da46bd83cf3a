"""The scores in words, and as columns of a table."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from Orange.base import Learner

from ...base.learner import settings_of
from ...core.common.arrays import Floats
from ...data.words import DASH, amount, number, percent
from ...evaluation.results import EvaluationResults
from .columns import ViewColumn

#: Each score's title and meaning.
SCORES = {
    "determinacy": ("Decided", "Determinacy: the share of rows that get a single class."),
    "single_accuracy": (
        "Right when\ndecided",
        "Single accuracy: the share of decided rows that are right.",
    ),
    "cost": ("Mean\ncost", "The mean cost of a row, as the Costs tab has them. Lower is better."),
    "set_accuracy": (
        "Truth in\nthe set",
        "Set accuracy: the share of undecided rows whose set holds the true class.",
    ),
    "indeterminate_size": ("Set\nsize", "The mean number of classes in the undecided rows' sets."),
    "discounted_accuracy": (
        "Discounted\naccuracy",
        "A right set of k classes earns 1/k, as much as guessing among them.",
    ),
    "u65": (
        "u65",
        "Like accuracy, but a right set of two classes earns 0.65. "
        "The usual single score for comparing cautious and ordinary classifiers.",
    ),
    "u80": ("u80", "Like u65, for when mistakes are dear: a right set of two classes earns 0.80."),
    "worst_miss_rate": (
        "Worst class\nmissed",
        "The share of a class's rows whose answer leaves that class out, for the class where it "
        "is largest. Lower is better.",
    ),
    "auc": (
        "AUC",
        "How well the probabilities rank all rows, decided or not: 0.5 is chance, 1 is perfect.",
    ),
    "log_loss": (
        "Log\nloss",
        "How far the probabilities of all rows are from the truth. Lower is better.",
    ),
    "precise_accuracy_determinate": (
        "Best guess,\ndecided",
        "The precise counterpart always names one class. This is its accuracy on the decided rows.",
    ),
    "precise_accuracy_indeterminate": (
        "Best guess,\nundecided",
        "The precise counterpart's accuracy on the undecided rows. "
        "When it is low, holding back was wise.",
    ),
}


def telling_scores(results: EvaluationResults) -> list[str]:
    """With two classes, an undecided row's set always has both, and so the true one."""
    hidden = ["cost"] if results.costs is None else []
    if len(results.class_var.values) == 2:
        hidden += ["set_accuracy", "indeterminate_size"]
    return [score for score in SCORES if score not in hidden]


def settings_text(learner: Learner) -> str:
    try:
        return "; ".join(f"{label}: {value}" for label, value in settings_of(learner))
    except ValueError as error:  # a script has set a parameter out of range
        return str(error)


def score_title(score: str) -> str:
    return SCORES[score][0].replace("\n", " ")


def approximate_text(results: EvaluationResults) -> str:
    """Return the learners' shares of flagged rows, or nothing if all sets are exact."""
    shares = {name: results.predictions(name).approximate.mean() for name in results.succeeded}
    return ", ".join(f"{percent(share)} for {name}" for name, share in shares.items() if share)


def _column(title: str, meaning: str, keys: Floats, text: Callable[[int], str]) -> ViewColumn:
    """Every cell tells the column's meaning."""
    return ViewColumn(title, text, lambda: keys, meaning, lambda _: meaning, is_number=True)


def score_column(
    score: str, scores: pd.DataFrame, spread: pd.DataFrame | None = None
) -> ViewColumn:
    values = scores[score].to_numpy()
    deviations = np.full(len(values), np.nan) if spread is None else spread[score].to_numpy()
    decimals = {"indeterminate_size": 2, "cost": 3, "auc": 3, "log_loss": 3}.get(score)

    def text(row: int) -> str:
        value = number(values[row], decimals) if decimals else percent(values[row])
        if np.isnan(values[row] + deviations[row]):
            return value
        deviation = deviations[row] if decimals else 100 * deviations[row]
        return f"{value} ±{number(deviation, decimals or 1)}"

    return _column(*SCORES[score], values, text)


def wrong_text(wrong: float, decided: float) -> str:
    return f"{amount(wrong)} of {amount(decided)}" if decided > 0 else DASH


def interval_text(lower: float, upper: float) -> str:
    """Rounds outwards, so that the interval is never shown narrower than it is."""
    if np.isnan(lower):
        return DASH
    return f"{np.floor(100 * lower + 1e-9):.0f}–{np.ceil(100 * upper - 1e-9):.0f}%"


def count_columns(counts: pd.DataFrame) -> list[ViewColumn]:
    """Return the interval and the counts behind "right when decided"."""
    names = ("wrong", "decided", "single_accuracy_lower", "single_accuracy_upper")
    wrong, decided, lower, upper = (counts[name].to_numpy() for name in names)
    interval_help = (
        "Where the share that is right when decided plausibly lies, given so many decided rows. "
        "It is an estimate, for new rows like these."
    )
    wrong_help = (
        "Wrong answers, of the decided rows. A row that is tested several times counts once."
    )
    intervals = list(map(interval_text, lower, upper))
    errors = list(map(wrong_text, wrong, decided))
    return [
        _column("95%\ninterval", interval_help, lower, lambda row: intervals[row]),
        _column("Wrong, of\ndecided", wrong_help, wrong, lambda row: errors[row]),
    ]
