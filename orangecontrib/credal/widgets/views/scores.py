"""The tables of Credal Test and Score."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from AnyQt.QtGui import QColor

from ...evaluation import EvaluationResults, SetConfusion
from . import painting
from .table_model import Column, number_column, text_column
from .text import amount, number, percent, shortened

#: Each score's title and meaning.
SCORES = {
    "determinacy": ("Decided", "Determinacy: the share of rows that get a single class."),
    "single_accuracy": (
        "Right when\ndecided",
        "Single accuracy: the share of decided rows that are right.",
    ),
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


def score_title(score: str) -> str:
    return SCORES[score][0].replace("\n", " ")


def approximate_text(results: EvaluationResults) -> str:
    """Return the learners' shares of flagged rows, or nothing if all sets are exact."""
    shares = {name: results.predictions(name).approximate.mean() for name in results.succeeded}
    return ", ".join(f"{percent(share)} for {name}" for name, share in shares.items() if share)


def score_column(score: str, scores: pd.DataFrame, spread: pd.DataFrame | None = None) -> Column:
    values = scores[score].to_numpy()
    deviations = np.full(len(values), np.nan) if spread is None else spread[score].to_numpy()
    is_size = score == "indeterminate_size"

    def text(row: int) -> str:
        value = number(values[row]) if is_size else percent(values[row])
        if np.isnan(values[row] + deviations[row]):
            return value
        return (
            f"{value} ±{number(deviations[row]) if is_size else number(100 * deviations[row], 1)}"
        )

    title, meaning = SCORES[score]
    return Column(title, text, lambda: values, meaning, lambda _: meaning, is_number=True)


def score_columns(results: EvaluationResults, detail: str) -> tuple[list[Column], int]:
    """Return the columns and the number of rows. `detail` is "pooled", "spread" or "folds"."""
    scores = results.fold_scores() if detail == "folds" else results.scores()
    names = list(scores.index.get_level_values("learner"))
    labels = [f"{name} (failed)" if name in results.errors else name for name in names]
    columns = [text_column("Learner", labels, tip=lambda r: results.errors.get(names[r], names[r]))]
    if detail == "folds":
        folds = scores.index.get_level_values("fold")
        columns.append(text_column("Fold", list(folds), keys=lambda: pd.factorize(folds)[0]))
    spread = results.score_spread() if detail == "spread" else None
    return columns + [score_column(score, scores, spread) for score in SCORES], len(scores)


def comparison_columns(
    results: EvaluationResults, score: str, rope: float
) -> tuple[list[Column], int]:
    """Return a row per pair of learners."""
    pairs = list(combinations(results.succeeded, 2))
    ranks = [results.rank_test(*pair) for pair in pairs]
    chances = np.array([results.bayesian_comparison(*p, score, rope) for p in pairs]).reshape(-1, 3)
    title = score_title(score)
    rank_help = (
        "Row by row, a right set beats a wrong one, and a smaller right set beats a larger. "
        "It is a win or a loss for A when p is below 0.05."
    )
    meanings = {
        "A higher": f"The probability that A's {title} is higher, and not negligibly.",
        "Alike": f"The probability that the difference in {title} is negligible.",
        "B higher": f"The probability that B's {title} is higher, and not negligibly.",
    }
    columns = [
        text_column("A", [pair[0] for pair in pairs]),
        text_column("B", [pair[1] for pair in pairs]),
        text_column("Rank test, for A", [rank.outcome for rank in ranks], help=rank_help),
        text_column(
            "Rows won : lost",
            [f"{amount(r.wins)} : {amount(r.losses)}" for r in ranks],
            help=rank_help,
        ),
        number_column("p", [rank.p_value for rank in ranks], _p_value, help=rank_help),
    ]
    for values, (heading, meaning) in zip(chances.T, meanings.items(), strict=True):
        columns.append(
            number_column(heading, values, percent, help=meaning + " It needs several folds.")
        )
    return columns, len(pairs)


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def confusion_columns(confusion: SetConfusion) -> list[Column]:
    counts, classes = confusion.counts.to_numpy(), list(confusion.counts.index)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)

    def colour(column: int, row: int) -> QColor | None:
        if not counts[row, column]:
            return None
        names = confusion.sets[column]
        base = painting.BLUE if classes[row] in names else painting.RED if names else painting.GREY
        return painting.faded(base, 0.15 + 0.5 * shares[row, column])

    def tip(column: int, row: int) -> str:
        answer = confusion.counts.columns[column]
        share = percent(shares[row, column])
        return f"True class: {classes[row]}\nAnswer: {answer}\n{share} of this class"

    def heading(names: tuple[str, ...]) -> str:
        lines = [shortened(name, 16) for name in names]
        return "\nor ".join(lines if len(lines) < 4 else [*lines[:2], f"{len(lines) - 2} more"])

    columns = [text_column("True class", classes)]
    for c, (label, names) in enumerate(zip(confusion.counts.columns, confusion.sets, strict=True)):
        options = {
            "tip": partial(tip, c),
            "background": partial(colour, c),
            "short": heading(names),
        }
        columns.append(
            number_column(label, counts[:, c], lambda n: amount(n) if n else "·", **options)
        )
    return columns
