"""New rows with the classes that they turned out to have, and what may make them a poor test."""

from typing import NamedTuple

import numpy as np
from Orange.base import Model
from Orange.data import Table

from ..base.any_model import classes_of, profile_of
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import Bools, Ints
from ..core.common.progress import Progress
from ..core.monitoring.shift import LEVEL, shift_between
from ..data.classes import true_classes, with_outcomes
from ..data.tables import NewRows, as_table
from ..data.targets import weights_or_ones
from ..data.words import listed, percent
from ..explain.overlap import count_training_rows

#: Outcomes are selective if one kind of answer has them this many times as often as another.
_TIMES_AS_OFTEN = 1.1
#: A kind of answer with this many rows and no outcome is named, even where that may be chance.
_NONE_KNOWN = 10


class NoOutcomesError(ValueError):
    """No row of the table has a known class."""


class Outcomes(NamedTuple):
    reading: Reading
    #: Each row's index in `reading.class_var`, or -1 if it has no outcome or no weight.
    truth: Ints
    #: Clauses that say so if outcomes are known for only some kinds of answer, and if the model
    #: has seen these rows.
    selective: str
    seen: str


def read_with_outcomes(model: Model, data: NewRows) -> Reading:
    return read(model, with_outcomes(classes_of(model), as_table(data, model)))


def outcomes_of(reading: Reading, progress: Progress) -> Outcomes:
    model, table = reading.model, reading.table
    sets = reading.for_user(reading.sets(progress)[0])
    truth = np.where(weights_or_ones(table) > 0, true_classes(reading.class_var, table), -1)
    if not (is_known := truth >= 0).any():
        raise NoOutcomesError(
            f"No row has a known outcome. Add the column '{reading.class_var.name}' with the "
            "classes that the rows turned out to have."
        )
    answers = np.where(sets.sum(axis=1) == 1, sets.argmax(axis=1), sets.shape[1])
    kinds = [*(f"answered '{name}'" for name in reading.class_var.values), "left undecided"]
    known = table if is_known.all() else table[is_known]
    return Outcomes(reading, truth, _selective(answers, kinds, is_known), _seen(model, known))


def _selective(answers: Ints, kinds: list[str], is_known: Bools) -> str:
    known, unknown = (np.bincount(answers, x, len(kinds)) for x in (is_known, ~is_known))
    present = np.flatnonzero(rows := known + unknown)
    shares = known[present] / rows[present]
    is_uneven = shares.max() > _TIMES_AS_OFTEN * shares.min()
    # Where half of all rows have an outcome, ten in a row without one are no chance.
    is_lacking = (known == 0) & (rows * is_known.mean() >= _NONE_KNOWN / 2)
    if not (is_lacking.any() or (is_uneven and shift_between(known, unknown, False).p < LEVEL)):
        return ""
    parts = [
        f"{known[k]:,.0f} of the {rows[k]:,.0f} rows {kinds[k]}" for k in present[shares.argsort()]
    ]
    return f"outcomes are known for some kinds of answer more than for others: {listed(parts, 4)}"


def _seen(model: Model, rows: Table) -> str:
    """A model in memory knows its rows' ids. A loaded one can only recognise many rows at once."""
    profile, share = profile_of(model), count_training_rows(model, rows) / len(rows)
    if not (share := share or (profile.share_seen(rows) if profile else 0)):
        return ""
    which = "these are" if share == 1 else f"about {percent(share, 0)} of these are"
    return f"{which} training rows, which the model has seen"
