"""The base of models that read a table by name, and any classifier's best guess."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from Orange.base import Model as AnyModel
from Orange.classification import Model
from Orange.data import DiscreteVariable, Instance, Table

from ..core.common.arrays import Floats, Ints
from ..data.classes import as_table_declares, spread
from ..data.precise import precise_prediction
from ..data.tables import as_table
from .memo import once


class Guesses(NamedTuple):
    """Each row's single best class and its probabilities, in the classes of the model's domain."""

    best: Ints
    probabilities: Floats

    def in_classes(self, own: DiscreteVariable, other: DiscreteVariable) -> "Guesses":
        """Move from the classes `own` to `other`. A best class that `other` lacks becomes -1."""
        place = {value: index for index, value in enumerate(other.values)}
        places = np.array([place.get(value, -1) for value in own.values], dtype=int)
        return Guesses(places[self.best], spread(self.probabilities, list(own.values), other))


class MatchedModel(Model):
    """Calling it gives single answers as Orange's widgets expect, with columns matched by name."""

    matches_columns = True

    def _guesses(self, data: Table) -> Guesses:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the training rows, which Orange's learner widgets hang on a model."""
        return {name: x for name, x in super().__getstate__().items() if name != "instances"}

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if not isinstance(data, Table | Instance) or ret not in range(3):
            return super().__call__(data, ret)
        table, class_var = as_table(data), self.domain.class_var
        best, own = self._guesses(table)
        probabilities = preference = as_table_declares(own, class_var, table)
        if (best != own.argmax(axis=1)).any():  # the guess leads wherever the table declares it
            is_best = best[:, None] == np.arange(own.shape[1])
            preference = as_table_declares(own + 2 * is_best, class_var, table)
        rows = slice(None) if data is table else 0
        values, probabilities = preference.argmax(axis=1)[rows], probabilities[rows]
        return (values, probabilities, (values, probabilities))[ret]


def guesses(model: AnyModel, data: Table) -> Guesses:
    """Return any classifier's guesses."""
    if isinstance(model, MatchedModel):
        return model._guesses(data)
    return once(model, data, partial(_ordinary_guesses, model))


def _ordinary_guesses(model: AnyModel, data: Table) -> Guesses:
    class_var, best, probabilities = precise_prediction(model, data)
    return Guesses(best, probabilities).in_classes(class_var, model.domain.class_var)
