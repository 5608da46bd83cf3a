"""The direction in which the data lean, for each number."""

from copy import copy

import numpy as np
from Orange.data import Table

from ..core.common.progress import Progress, no_progress
from ..data.notices import collect
from .learner import AdditiveLearner
from .portraits import portray

_FREE = {
    **dict.fromkeys(("whole_points", "max_features", "monotone", "cuts", "straight")),
    "max_pairs": 0,
}


def suggest_directions(
    data: Table, learner: AdditiveLearner | None = None, callback: Progress = no_progress
) -> dict[str, str]:
    """Return a `monotone` argument: for each number, the class that higher values favour.

    It follows the trend of each free curve on `data`, with the other features held equal. A
    `learner` gives the group, the special values and the features to leave out. `callback` is told
    the share of the work done, and cancels it by raising.

    >>> directions = suggest_directions(Table("heart_disease"))
    >>> directions["max HR"], directions["ST by exercise"]
    ('0', '1')
    """
    free = copy(learner or AdditiveLearner())
    for argument, value in _FREE.items():
        setattr(free, argument, value)
    with collect():  # the fit with these directions will tell the same
        model = free(data, callback)
    if (n_classes := len(model._named.classes)) != 2:
        raise ValueError(
            f"Directions need two classes, and the data has {n_classes}. "
            "Merge classes in Edit Domain, or leave the curves free."
        )
    portrait, directions = portray(model), {}
    for name in (feature.name for feature in data.domain.attributes):
        if (fitted := portrait.features.get(name)) is None or len(fitted.knots) < 2:
            continue
        assert fitted.term.points is not None
        rows = fitted.term.hits.sum(axis=0)[: len(fitted.knots)] + 1e-9
        ranks = rows.cumsum() - rows / 2
        trend = rows * (ranks - np.average(ranks, weights=rows)) @ fitted.term.points[: len(rows)]
        directions[name] = portrait.pair[0 if trend > 0 else 1]
    return directions
