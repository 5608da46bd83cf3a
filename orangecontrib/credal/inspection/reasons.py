"""The reasons for all rows of a table, from any model."""

import numpy as np
from Orange.base import Model
from Orange.data import DiscreteVariable, Table

from ..core.common.arrays import Bools
from ..core.common.progress import Progress
from ..core.reasons.diagnosis import ranked
from ..data.words import percent
from ..interface.model import guesses
from ..interface.protocols import offers
from .explanation import Reason, worth_measuring


def reasons_of(model: Model, data: Table, progress: Progress) -> list[Reason] | None:
    """Return a reason per row, in batches if the model can. None if it explains nothing."""
    offered = offers(model)
    if offered.explain_all:
        frame = offered.explain_all(data, progress, details=True)
        return [Reason(*row) for row in frame[list(Reason._fields)].to_numpy().tolist()]
    if offered.explain is None:
        return None
    reasons = []
    for row in range(len(data)):
        progress(row / len(data))
        found = offered.explain(data[[row]], None)
        best, rival, *_ = *found.classes, ""
        to_measure = worth_measuring(found.classes, found.measure_next)
        reasons.append(
            Reason(found.cause, found.sentence, best, to_measure, found.cause_features, rival)
        )
    return reasons


def plain_reasons(
    model: Model, data: Table, sets: Bools, class_var: DiscreteVariable
) -> list[Reason]:
    """Return what its probabilities alone say, for a model that explains nothing."""
    found = guesses(model, data).in_classes(model.domain.class_var, class_var).probabilities
    # A probability of exactly 1 may be rounding, so none is shown as certain.
    chances, names = found.clip(1e-9, 1 - 1e-9), class_var.values

    def reason(row: int, kept: list[int]) -> Reason:
        odds = " against ".join(f"{percent(chances[row, c], 0)} for '{names[c]}'" for c in kept)
        if len(kept) == 1:
            return Reason("decided", f"Decided: the model gives {odds}.", names[kept[0]])
        sentence = f"Undecided because the model's own rule keeps several classes: {odds}."
        return Reason("rule", sentence, names[kept[0]], rival=names[kept[1]])

    leaders, sizes = ranked(sets, found)[:, :2].tolist(), np.asarray(sets.sum(axis=1)).tolist()
    return [reason(row, leaders[row][:size]) for row, size in enumerate(sizes)]
