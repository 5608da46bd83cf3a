"""How a rule did on rows that its base did not see, in numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.common.scores import Answers, share

#: A class is neglected if it is missed twice as often as the rest, and this much above the total.
_MUCH_WORSE = 0.1


@dataclass(frozen=True, kw_only=True)
class RuleCounts:
    rows: float
    decided: float
    wrong: float
    #: The rows whose set holds the true class.
    covered: float
    #: The rows on which the most probable class is wrong: in all, and by line of `by_class`.
    wrong_if_forced: float
    missed_if_forced: tuple[float, ...]
    #: With `Costs`: the mean cost of the answers, and of always naming the most probable class.
    cost: float | None
    cost_if_forced: float | None
    #: The lines of `by_class`, as plain data.
    class_counts: tuple[tuple[str, float, float, float, float], ...]

    @property
    def by_class(self) -> pd.DataFrame:
        """A row per true class: its `rows`, and how many were decided `right`, were `undecided`
        with the class in their set, or were `missed`. It is empty for a model of release 0.2.
        """
        names = pd.Index([name for name, *_ in self.class_counts], name="class")
        counts = np.reshape([counts for _, *counts in self.class_counts], (-1, 4))
        return pd.DataFrame(counts, names, ["rows", "right", "undecided", "missed"])


def whole_if_so(total: float) -> float:
    return int(total) if total % 1 == 0 else float(total)


def counts_by_class(
    answers: Answers, names: Sequence[str], shown: Sequence[int]
) -> tuple[Any, ...]:
    """Return a line for each class that is `shown`, in that order."""
    hits, is_decided = answers.hits, answers.sizes == 1
    kinds = 1, hits & is_decided, hits & ~is_decided, ~hits
    counts = np.transpose(
        [np.bincount(answers.truth, answers.weights * x, len(names)) for x in kinds]
    )
    return tuple((names[c], *map(whole_if_so, counts[c])) for c in shown if counts[c, 0])


def neglected_classes(by_class: pd.DataFrame, limit_of: Callable[[str], float]) -> tuple[str, ...]:
    sizes, misses = by_class["rows"].tolist(), by_class["missed"].tolist()
    rates, all_rows, all_missed = {}, sum(sizes), sum(misses)
    for name, rows, missed in zip(by_class.index, sizes, misses, strict=True):
        rest, usual = share(all_missed - missed, all_rows - rows), all_missed / all_rows
        if missed / rows >= max(2 * rest, max(usual, limit_of(name)) + _MUCH_WORSE):
            rates[name] = missed / rows
    return tuple(sorted(rates, key=rates.__getitem__, reverse=True))
