"""A row's answer before and after some of its values are changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from Orange.base import Model
from Orange.data import Table

from ..base.explanation import Explanation
from ..base.model import read
from ..base.reading import SHOWN_LEVEL, Reading
from ..core.common.progress import no_progress
from ..data.tables import NewRows, one_row
from ..data.words import set_text
from ..prediction import bounds_of
from .editing import EditableRow, Value

CAVEAT = "These describe the model, not causes in the world."


@dataclass(frozen=True, eq=False)
class WhatIf:
    #: Both compare the same pair of classes. An ordinary model's have no evidence.
    before: Explanation
    after: Explanation
    #: A row per class: `before` and `after`, and their bounds `before_lower`, `before_upper`,
    #: `after_lower` and `after_upper`. A model with a 95% interval adds `before_interval_lower`
    #: and so on.
    probabilities: pd.DataFrame
    #: The changed row, as a new table.
    row: Table

    def __str__(self) -> str:
        before, after = (set_text(x.classes, order=x.order) for x in (self.before, self.after))
        return f"Before: {before}. After: {after}. {CAVEAT}"


class Answer(NamedTuple):
    explanation: Explanation
    #: A row per class, with its `lower` and `upper` bound and the model's own `probability`.
    probabilities: pd.DataFrame


def what_if(
    model: Model,
    row: NewRows,
    changes: Mapping[str, Value],
    pair: tuple[str, str] | None = None,
) -> WhatIf:
    """Let a `model` answer for a `row` as it is, and with some columns changed or set to None.

    `changes` maps a column's name to its new value. `pair` names the two classes whose evidence is
    compared.

    >>> from orangecontrib.credal import NCCLearner
    >>> iris = Table("iris")
    >>> found = what_if(NCCLearner()(iris), iris[53], {"petal length": 6, "petal width": 2.2})
    >>> found.before.classes, found.after.classes
    (('Iris-versicolor',), ('Iris-virginica',))
    """
    row = one_row(row, model)
    before = answer(read(model, row), pair)
    return compared(model, before, EditableRow(model, row).changed(changes))


def compared(model: Model, before: Answer, changed: Table) -> WhatIf:
    after = answer(read(model, changed), before.explanation.pair)
    columns = {
        f"{when}_{kind}".removesuffix("_probability"): own.probabilities[kind].reindex(
            before.probabilities.index, fill_value=0.0
        )
        for when, own in (("before", before), ("after", after))
        for kind in own.probabilities
    }
    return WhatIf(before.explanation, after.explanation, pd.DataFrame(columns), changed)


def answer(reading: Reading, pair: tuple[str, str] | None = None) -> Answer:
    """Explain any classifier's answer. The evidence is by default for the pair in the sentence."""
    why = reading.checked_explanation(pair)
    if pair is None and why.pair and why.rival and why.rival not in why.pair:
        why = reading.checked_explanation((why.classes[0], why.rival))
    (lower,), (upper,) = bounds_of(reading, no_progress)
    (own,) = reading.for_user(reading.guesses.probabilities)
    columns = {"probability": own, "lower": lower, "upper": upper}
    if interval := reading.interval(SHOWN_LEVEL, no_progress):
        (columns["interval_lower"],), (columns["interval_upper"],) = map(reading.for_user, interval)
    return Answer(why, pd.DataFrame(columns, pd.Index(reading.class_var.values, name="class")))
