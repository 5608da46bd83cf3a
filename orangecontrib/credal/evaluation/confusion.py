"""True classes against the sets that were answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from ..core.common.arrays import Ints, distinct_rows
from ..core.common.scores import Answers
from ..data.words import set_text


@dataclass(frozen=True, eq=False)
class SetConfusion:
    #: The weight of the tested rows, as true classes × predicted sets.
    counts: pd.DataFrame
    #: Each column's classes; none for the column that gathers the rare sets.
    sets: list[tuple[str, ...]]
    #: Each tested row's place in `counts`: its row and its column.
    cells: tuple[Ints, Ints]

    def rows(self, true_class: int, column: int) -> Ints:
        """Return the rows of `EvaluationResults.to_table()` that one cell counts.

        `true_class` and `column` are the cell's indices in `counts`.
        """
        return np.flatnonzero((self.cells[0] == true_class) & (self.cells[1] == column))


def set_confusion(
    answers: Answers, names: Sequence[str], most_sets: int, class_order: Sequence[str] = ()
) -> SetConfusion:
    mask, truth, weights, *_ = answers
    column, undecided = mask.argmax(axis=1), np.flatnonzero(mask.sum(axis=1) > 1)
    first, which = distinct_rows(mask[undecided])
    order = np.argsort(-np.bincount(which, weights[undecided]), kind="stable")
    shown = len(order) if len(order) <= most_sets + 1 else most_sets
    column[undecided] = len(names) + np.minimum(np.argsort(order), shown)[which]
    common = mask[undecided[first[order[:shown]]]]
    sets = [(name,) for name in names] + [tuple(compress(names, kept)) for kept in common]
    if shown < len(order):
        sets.append(())
    labels = [
        set_text(own, order=class_order) or f"{len(order) - shown} other sets" for own in sets
    ]
    counts = np.zeros((len(names), len(labels)))
    np.add.at(counts, (truth, column), weights)
    return SetConfusion(pd.DataFrame(counts, list(names), labels), sets, (truth, column))
