"""Any Orange classifier's own answers, with columns and classes matched by name."""

import numpy as np
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain, Table

from ..core.common.arrays import Floats, Ints
from .classes import shared_classes, spread
from .columns import Columns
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


def _as_model_expects(model: Model, data: Table) -> Table:
    """Return the rows with no target, so that no class is lost, and with columns matched."""
    original = getattr(model, "original_domain", None)
    original = model.domain if original is None else original
    features = [id(variable) for variable in data.domain.attributes]
    is_ready = any(features == list(map(id, d.attributes)) for d in (original, model.domain))
    if is_ready or getattr(model, "_matches_columns", False):
        domain = data.domain
        unlabelled = Domain(domain.attributes, None, domain.metas)
        return copied(data, unlabelled, Y=np.empty((len(data), 0)))
    columns = Columns(data, original)
    aligned = columns.aligned(original.attributes)
    columns.report()
    return aligned
