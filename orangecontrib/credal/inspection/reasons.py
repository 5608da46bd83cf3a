"""The reasons for all rows of a table, from any model that explains."""

from Orange.base import Model
from Orange.data import Table

from ..core.common.arrays import Progress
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
