"""A row's answer before and after some of its values are changed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Instance, Table

from ..core.reasons.diagnosis import ranked
from ..data.notices import collect
from ..data.words import set_text
from ..inspection.explanation import Explanation, no_evidence, one_row
from ..inspection.reasons import plain_reasons
from ..interface.memo import reading_once
from ..interface.model import guesses
from ..interface.protocols import offers
from ..prediction import predict_set
from .editing import EditableRow, Value

CAVEAT = "These describe the model, not causes in the world."


@dataclass(frozen=True, eq=False)
class WhatIf:
    #: Both compare the same pair of classes. An ordinary model's have no evidence.
    before: Explanation
    after: Explanation
    #: A row per class: `before` and `after`, and their bounds `before_lower`, `before_upper`,
    #: `after_lower` and `after_upper`.
    probabilities: pd.DataFrame
    #: The changed row, as a new table.
    row: Table

    def __str__(self) -> str:
        before, after = set_text(self.before.classes), set_text(self.after.classes)
        return f"Before: {before}. After: {after}. {CAVEAT}"


class Answer(NamedTuple):
    explanation: Explanation
    #: A row per class, with its `lower` and `upper` bound and the model's own `probability`.
    probabilities: pd.DataFrame


def what_if(
    model: Model,
    row: Table | Instance,
    changes: Mapping[str, Value],
    pair: tuple[str, str] | None = None,
) -> WhatIf:
    """Answer for a row as it is, and with some columns set to other values, or to None.

    >>> from orangecontrib.credal import NCCLearner
    >>> iris = Table("iris")
    >>> found = what_if(NCCLearner()(iris), iris[53], {"petal length": 6, "petal width": 2.2})
    >>> found.before.classes, found.after.classes
    (('Iris-versicolor',), ('Iris-virginica',))
    """
    row = one_row(row)
    before = answer(model, row, pair)
    return compared(model, before, EditableRow(model, row).changed(changes))


def compared(model: Model, before: Answer, changed: Table) -> WhatIf:
    with collect():  # the row as it was has given the notices
        after = answer(model, changed, before.explanation.pair)
    columns = {
        when + suffix: own.probabilities[kind].reindex(before.probabilities.index, fill_value=0.0)
        for when, own in (("before", before), ("after", after))
        for kind, suffix in (("probability", ""), ("lower", "_lower"), ("upper", "_upper"))
    }
    return WhatIf(before.explanation, after.explanation, pd.DataFrame(columns), changed)


def answer(model: Model, row: Table, pair: tuple[str, str] | None = None) -> Answer:
    """Explain any classifier's answer. The evidence is by default for the pair in the sentence."""
    with reading_once():
        sets = predict_set(model, row, bounds=True)
        names = sets.class_var.values
        own = guesses(model, row).in_classes(model.domain.class_var, sets.class_var).probabilities
        if explain := offers(model).explain:
            found = explain(row, pair)
            if pair is None and found.rival and found.rival not in (found.pair or ()):
                found = explain(row, (found.classes[0], found.rival))
        else:
            (why,) = plain_reasons(model, row, sets.mask, sets.class_var)
            kept = tuple(names[c] for c in ranked(sets.mask, own)[0, : sets.sizes[0]])
            found = Explanation(
                kept, False, [], why.cause, (), why.sentence, None, no_evidence(), np.nan, []
            )
            found = replace(found, approximate=bool(sets.approximate[0]), rival=why.rival)
    lower, upper = sets.bounds or (own, own)
    columns = {"probability": own[0], "lower": lower[0], "upper": upper[0]}
    return Answer(found, pd.DataFrame(columns, pd.Index(names, name="class")))
