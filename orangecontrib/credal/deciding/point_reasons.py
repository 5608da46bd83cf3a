"""The features that cost a row most of its whole points, as lenders state their reasons."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from Orange.base import Model

from ..additive.model import AdditiveModel
from ..additive.reading import AdditiveReading
from ..additive.wording import Wording, check_names, reason_for, reworded
from ..base.model import read
from ..base.reading import Reading
from ..core.common.progress import Progress, no_progress, part_of
from ..data.frames import indexed
from ..data.recipes import lineage
from ..data.tables import NewRows
from ..prediction import totals_of
from .measuring import by_concern
from .model import DecisionModel
from .totals import card_of

TOTAL_TITLES = "total", "lowest total", "highest total"
REASON_TITLES = "reason 1", "reason 2", "reason 3", "reason 4"


def totals_and_reasons(
    model: Model,
    data: NewRows,
    *,
    reasons: Mapping[str, str] | None = None,
    risk_of: str | None = None,
    callback: Progress = no_progress,
) -> pd.DataFrame:
    """Return each row's total of whole points, and the four features that cost it most.

    The columns are those that an export of the `model` gives for this `data`. A feature costs the
    points between the row's band and its best one, which speaks least for the class `risk_of`.
    A blank, or a number such as >20, costs the least that it may. Of equal costs the earlier
    feature comes first, and one that costs nothing is not named.

    `reasons` has the user's wording by feature. Both arguments are as in `export`, and a loaded
    model brings its own. `callback` is as in `predict_set`.

    >>> from Orange.data import Table
    >>> from orangecontrib.credal import AdditiveLearner, WholePoints
    >>> heart = Table("heart_disease")
    >>> model = AdditiveLearner(max_features=5, whole_points=WholePoints())(heart)
    >>> wording = {"major vessels colored": "Blocked vessels"}
    >>> totals_and_reasons(model, heart[1], reasons=wording).loc[0, "reason 1"]
    'Blocked vessels'
    """
    changes = {"reasons": reasons, "risk_of": risk_of}
    columns = total_columns(read(model, data).warned(), changes, callback)
    return indexed(pd.DataFrame(columns), data)


def total_columns(reading: Reading, changes: Wording, progress: Progress) -> dict[str, np.ndarray]:
    model, inner = reading.model, reading.innermost
    lowest, highest = totals_of(reading, part_of(progress, 0, 0.5))
    assert isinstance(inner, AdditiveReading)
    check_wording(model, changes)
    wording = reworded(model.wording, changes)
    costs = inner.point_costs(wording.get("risk_of") or usual_risk_of(model))
    features = inner.model._named.features
    names = ([[*lineage(feature)][-1].name, feature.name] for feature in features)
    texts = np.array([*(reason_for(wording, each) for each in names), ""], dtype=object)
    # Features that cost nothing stand in where there are fewer than four.
    costs = np.pad(costs, [(0, 0), (0, len(REASON_TITLES))])
    order = np.argsort(-costs, axis=1, kind="stable")[:, : len(REASON_TITLES)]
    chosen = np.where(np.take_along_axis(costs, order, axis=1) > 0, order, -1)
    progress(1)
    columns = inner.plain_totals(), lowest, highest, *texts[chosen].T
    return dict(zip(TOTAL_TITLES + REASON_TITLES, columns, strict=True))


def check_wording(model: AdditiveModel | DecisionModel, changes: Wording) -> None:
    """Texts may be given for any column of the training table, be it used or not."""
    original = model.original_domain
    variables = *original.attributes, *original.metas, *model.domain.attributes
    columns = dict.fromkeys(source.name for variable in variables for source in lineage(variable))
    check_names(changes, columns, _base_of(model)._named.classes)


def risk_classes(reading: Reading) -> list[str]:
    """Return any model's classes, first the one whose risk its card, worklists and audits show."""
    model, rows = reading.model, reading.innermost.class_rows()
    rows = reading.guesses.probabilities.sum(axis=0) if rows is None else rows
    rule = model.rule if isinstance(model, DecisionModel) else None
    classes = by_concern(model.domain.class_var.values, rows, rule)
    if not isinstance(_base_of(model), AdditiveModel):
        return classes
    first = model.wording.get("risk_of") or usual_risk_of(model)
    return sorted(classes, key=lambda name: name != first)


def usual_risk_of(model: AdditiveModel | DecisionModel) -> str:
    """Return the class that the rule guards most, or else the rarest.

    But a scale that is set at odds above 1, as a lender's is, counts toward the welcome class.
    """
    card, named = card_of(model), _base_of(model)._named
    if card is not None and card.at is not None and card.at[1] > 1:
        return card.other
    rows, is_ruled = named.class_rows.round(6), isinstance(model, DecisionModel)
    guarding = model.rule.guarding(named.classes, rows) if is_ruled else np.zeros(len(rows))
    is_other = np.array([card is not None and name == card.other for name in named.classes])
    return named.classes[np.lexsort((is_other, rows, -guarding))[0]]


def _base_of(model: AdditiveModel | DecisionModel) -> AdditiveModel:
    return model.base if isinstance(model, DecisionModel) else model
