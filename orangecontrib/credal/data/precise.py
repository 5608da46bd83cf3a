"""Any Orange classifier's own answers, with columns and classes matched by name."""

import numpy as np
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Table

from ..core.common.arrays import Floats, Ints
from .classes import shared_classes, spread
from .matching import aligned
from .plan.planner import Plan
from .plan.reader import Reader
from .tables import copied


def precise_prediction(model: Model, data: Table) -> tuple[DiscreteVariable, Ints, Floats]:
    """Return the classes, each row's best class and its probabilities, matching all by name."""
    own = model.domain.class_var
    if own is None or not own.is_discrete:
        raise ValueError("This model does not predict one categorical target. Use a classifier.")
    class_var = shared_classes(own, data)
    if not len(data):
        return class_var, np.zeros(0, dtype=int), np.zeros((0, len(class_var.values)))
    predicted, probabilities = model(_as_model_expects(model, data), Model.ValueProbs)
    if np.isnan(predicted).any():
        raise ValueError("The model gave no class for some rows. Check its training data.")
    places = np.array([class_var.values.index(value) for value in own.values])
    probabilities = spread(probabilities, list(own.values), class_var)
    return class_var, places[predicted.astype(int)], probabilities


def training_domain(model: Model) -> Domain:
    """Return the columns that any model was trained on, before its preprocessors."""
    original = getattr(model, "original_domain", None)
    return model.domain if original is None else original


def _as_model_expects(model: Model, data: Table) -> Table:
    """Return the rows with no target, so that no class is lost, and with columns matched."""
    original, domain = training_domain(model), data.domain
    is_ready = list(map(id, domain.attributes)) == list(map(id, original.attributes))
    if is_ready or getattr(model, "matches_columns", False):
        unlabelled = Domain(domain.attributes, None, domain.metas)
        return copied(data, unlabelled, Y=np.empty((len(data), 0)))
    plan = Plan(domain, original)
    features = model.domain.attributes
    if (
        features
        and not all(map(plan.holds, original.attributes))
        and all(map(plan.holds, features))
    ):
        return _preprocessed(model, Reader(data, plan))
    return aligned(data, original, original.attributes)


def _preprocessed(model: Model, reader: Reader) -> Table:
    """Return rows that have the model's own features under its very domain.

    Under any other, Orange would go back to the original columns and impute those that are gone.
    """
    domain, n_rows = model.domain, len(reader.table)
    metas = np.tile(np.array([v.Unknown for v in domain.metas], dtype=object), (n_rows, 1))
    X, Y = reader.matrix(domain.attributes), np.full(n_rows, np.nan)
    return copied(reader.table, domain, X=X, Y=Y, metas=metas)
