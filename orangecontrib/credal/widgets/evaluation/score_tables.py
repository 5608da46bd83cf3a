"""The tables of Credal Test and Score."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from AnyQt.QtGui import QColor

from ...data.words import DASH, amount, listed, number, percent
from ...evaluation.comparison import LOWER_IS_BETTER, NOT_BY_ROWS
from ...evaluation.confusion import SetConfusion
from ...evaluation.results import EvaluationResults
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.scores import (
    count_columns,
    score_column,
    score_title,
    settings_text,
    telling_scores,
    wrong_text,
)
from ..views.text import shortened

_MOST_LETTERS = 36
_VERDICTS = {
    "ahead": "A is ahead",
    "behind": "B is ahead",
    "alike": "alike",
    "same": "the same",
    "unclear": "no clear lead",
}
#: A guess on rows of one class says little that the other scores do not.
_NOT_BY_CLASS = ("discounted_accuracy", "precise_accuracy_determinate")


def score_columns(results: EvaluationResults, detail: str) -> tuple[list[ViewColumn], int]:
    """Return the columns and the number of rows. `detail` is "pooled", "spread" or "folds"."""
    scores = results.fold_scores() if detail == "folds" else results.scores()
    names = list(scores.index.get_level_values("learner"))
    labels = [f"{name} (failed)" if name in results.errors else name for name in names]
    tips = {
        name: results.errors.get(name) or f"{name}\n{settings_text(learner)}".strip()
        for name, learner in zip(results.names, results.learners, strict=True)
    }
    spread = results.score_spread() if detail == "spread" else None
    columns = [score_column(score, scores, spread) for score in telling_scores(results)]
    if detail == "folds":
        folds = scores.index.get_level_values("fold")
        columns.insert(0, text_column("Fold", list(folds), keys=lambda: pd.factorize(folds)[0]))
    else:
        columns[2:2] = [*count_columns(results.decided_counts()), _errors_column(results)]
    return [text_column("Learner", labels, tip=lambda r: tips[names[r]]), *columns], len(scores)


def _errors_column(results: EvaluationResults) -> ViewColumn:
    """Name the true classes of the wrong decisions, first the one that fares worst."""
    cells, tips = [], []
    for name in results.names:
        errors = []
        if name not in results.errors:
            frame = results.class_scores(name).sort_values("single_accuracy", kind="stable")
            wrong = frame[frame["wrong"] > 0]
            errors = [(c, wrong_text(row["wrong"], row["decided"])) for c, row in wrong.iterrows()]
        parts = [f"{shortened(c, 12)}: {text}" for c, text in errors]
        # A longer cell would be cut in the middle, which joins one class to another's count.
        shown = listed(parts, 2 if len(listed(parts, 2)) <= _MOST_LETTERS else 1)
        cells.append(shown or (DASH if name in results.errors else "none"))
        tips.append("\n".join(f"{c}: {text} decided rows wrong" for c, text in errors[:20]))
    hint = (
        "For each true class, how many of its decided rows were wrong. "
        "A high accuracy can hide that all errors fall on a rare class. See the By Class tab."
    )
    return text_column(
        "Wrong, by\ntrue class", cells, is_number=True, help=hint, tip=lambda row: tips[row] or hint
    )


def class_columns(results: EvaluationResults) -> tuple[list[ViewColumn], int]:
    """Return a row per learner and true class that has rows."""
    frame = pd.concat({name: results.class_scores(name) for name in results.succeeded})
    frame = frame[frame["rows"] > 0]
    shown = {x: score_column(x, frame) for x in telling_scores(results) if x not in _NOT_BY_CLASS}
    shown["worst_miss_rate"] = replace(shown["worst_miss_rate"], title="Missed")
    columns = list(shown.values())
    wrong = np.nan_to_num(1 - frame["single_accuracy"].to_numpy())
    columns[1].background = lambda row: painting.faded(painting.RED, 0.6 * wrong[row])
    columns[2:2] = count_columns(frame)
    labels = [
        text_column("Learner", list(frame.index.get_level_values(0))),
        text_column("True class", list(frame.index.get_level_values(1))),
        number_column("Rows", frame["rows"], amount),
    ]
    return labels + columns, len(frame)


def comparison_columns(
    results: EvaluationResults, score: str, rope: float
) -> tuple[list[ViewColumn], int]:
    """Return a row per pair of learners, with only the test that the verdict rests on."""
    pairs, title = results.comparisons(score, rope), score_title(score)
    rank_help = (
        "Row by row, a right set beats a wrong one, and a smaller right set beats a larger. "
        "It ignores costs."
    )
    counts = [f"{amount(won)} : {amount(lost)}" for won, lost in pairs[["wins", "losses"]].values]
    verdict_help = "The more learners there are, the more evidence a clear lead needs."
    verdicts = [
        _VERDICTS[word] + (f", but neglects '{shortened(name, 20)}'" if name else "")
        for word, name in pairs[["verdict", "neglected"]].to_numpy()
    ]
    columns = [
        text_column("A", pairs["first"].tolist()),
        text_column("B", pairs["second"].tolist()),
    ]
    has_folds = len(results.fold_scores()) > len(results.names)
    if not has_folds and (score in NOT_BY_ROWS or results.is_on_training):
        return [*columns, text_column("Verdict", ["not tested"] * len(pairs))], len(pairs)
    columns += [
        text_column("Verdict", verdicts, help=verdict_help),
        text_column("Rows won : lost", counts, help=rank_help),
    ]
    if not has_folds:
        p_help = f"{rank_help} It is multiplied by the number of pairs, and clear below 0.05."
        p_values = np.minimum(pairs["p_value"] * len(pairs), 1)
        return [*columns, number_column("p", p_values, _p_value, help=p_help)], len(pairs)
    way, other = ("lower", "higher") if score in LOWER_IS_BETTER else ("higher", "lower")
    for key, heading, meaning in (
        (way, f"A {way}", f"A's {title} is {way}, and not negligibly"),
        ("negligible", "Alike", f"the difference in {title} is negligible"),
        (other, f"B {way}", f"B's {title} is {way}, and not negligibly"),
    ):
        hint = f"The probability that {meaning}."
        columns.append(number_column(heading, pairs[key], percent, help=hint))
    return columns, len(pairs)


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def confusion_columns(confusion: SetConfusion) -> list[ViewColumn]:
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
        column = number_column(label, counts[:, c], lambda n: amount(n) if n else "·")
        column.tip, column.background = partial(tip, c), partial(colour, c)
        column.short = heading(names)
        columns.append(column)
    return columns
