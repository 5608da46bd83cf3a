"""The base of models that read a table by name."""

from collections.abc import Mapping
from typing import Any, Self, SupportsIndex

import numpy as np
import pandas as pd
from Orange.base import Model as AnyModel
from Orange.classification import Model
from Orange.data import Domain, Instance, Table, Variable

from ..core.common.arrays import Floats
from ..core.common.progress import Progress
from ..data.classes import as_table_declares, spread, true_classes
from ..data.columns import check_codes
from ..data.frames import indexed, is_named_frame
from ..data.matching import aligned
from ..data.matching.sources import RARE
from ..data.names import as_number
from ..data.profile import Profile
from ..data.ranges import SpecialValues
from ..data.tables import NewRows, as_table
from ..upgrades.pickles import format_of, upgraded
from .any_model import OPTIONAL_METHODS, offers
from .disclosure import without_metas
from .notebook import model_html
from .reading import Guesses, Reading

_PACKAGE = "orangecontrib.credal"


class MatchedModel(Model):
    """Calling it gives single answers as Orange's widgets expect, with columns matched by name."""

    matches_columns = True
    #: For the checks on new rows. It is no part of the public API.
    training_profile: Profile | None = None

    def _read(self, table: Table) -> Reading:
        raise NotImplementedError

    def _curves(self) -> dict[str, SpecialValues]:
        """Return, by training column, what the model knows of numbers that have special values."""
        return {}

    def _frame_guesses(self, frame: pd.DataFrame) -> Guesses:
        """`predict` takes what an array would hold, so numbers may be the indices of words."""
        frame, original = frame.copy(deep=False), self.original_domain
        for name in frame.select_dtypes("number"):
            feature = original[name] if isinstance(name, str) and name in original else None
            if feature is not None and _has_only_words(feature):
                codes = frame[name].to_numpy(float, na_value=np.nan)
                check_codes(codes[:, None], [feature])
                frame[name] = pd.Categorical.from_codes(
                    np.fmax(codes, -1).astype(int), feature.values
                )
        return self._read(as_table(frame, self)).warned().guesses

    def _repr_html_(self) -> str:
        return model_html(self)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        make, arguments, state, *rest = super().__reduce_ex__(protocol)
        return make, arguments, without_metas(state, self.domain.variables, MatchedModel), *rest

    def __copy__(self) -> Self:
        """A copy that stays in memory shares the columns as they are."""
        model = object.__new__(type(self))
        model.__setstate__(self.__getstate__())
        return model

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the training rows, which Orange's learner widgets hang on a model."""
        left_out = "instances", "training_profile"
        state = {name: x for name, x in super().__getstate__().items() if name not in left_out}
        return {**state, "format": format_of("model"), "profile": self._saved_profile()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgraded("model", state)
        self.__dict__.update({name: x for name, x in state.items() if name != "profile"})
        self._load_profile(state)

    def _saved_profile(self) -> dict[str, Any] | None:
        profile = self.training_profile
        return {"format": format_of("profile"), **profile.saved()} if profile else None

    def _load_profile(self, state: Mapping[str, Any]) -> None:
        if saved := state.get("profile"):
            context = self.original_domain, self._curves()
            self.training_profile = Profile.loaded(upgraded("profile", saved, *context), *context)

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if not isinstance(data, NewRows) or ret not in range(3):
            return super().__call__(data, ret)
        table, class_var = as_table(data, self), self.domain.class_var
        best, own = self._read(table).warned().guesses
        probabilities = preference = as_table_declares(own, class_var, table)
        if (best != own.argmax(axis=1)).any():  # the guess leads wherever the table declares it
            is_best = best[:, None] == np.arange(own.shape[1])
            preference = as_table_declares(own + 2 * is_best, class_var, table)
        rows = 0 if isinstance(data, Instance) else slice(None)
        values, probabilities = preference.argmax(axis=1)[rows], probabilities[rows]
        return indexed((values, probabilities, (values, probabilities))[ret], data, class_var)


def _has_only_words(feature: Variable) -> bool:
    is_named = feature.is_discrete and feature.values != (RARE,)
    return bool(is_named) and all(as_number(value) is None for value in feature.values)


def read(model: AnyModel, data: NewRows) -> Reading:
    """Return any classifier's reading. A subclass that replaces a method is asked through it."""
    methods = (getattr(model, name) for name in OPTIONAL_METHODS if offers(model, name))
    is_ours = all(getattr(method, "__module__", "").startswith(_PACKAGE) for method in methods)
    if isinstance(model, MatchedModel) and is_ours:
        return model._read(as_table(data, model))
    return Reading(model, as_table(data, model))


def matched_table(model: AnyModel, data: Table, progress: Progress) -> Table:
    """Return the rows in the model's own domain, with columns and classes matched by name."""
    X = aligned(data, model.original_domain, model.domain.attributes).X
    targets = true_classes(model.domain.class_var, data)
    progress(1)
    y = np.where(targets < 0, np.nan, targets)
    return Table.from_numpy(model.domain, X, y, ids=data.ids)


class ReorderedModel(MatchedModel):
    """A model that was fitted with its classes in another order. Saved files name this class."""

    def __init__(self, model: AnyModel, data: Table) -> None:
        super().__init__(Domain(model.domain.attributes, data.domain.class_var), data.domain)
        self.model, self.name, self.original_data = model, model.name, data

    def _read(self, table: Table) -> Reading:
        reading, own = Reading(self, table), self.model.domain.class_var
        reading.guesses = read(self.model, table).guesses.in_classes(own, self.domain.class_var)
        return reading

    def predict(self, X: Floats) -> Floats:
        if is_named_frame(X):
            return self._frame_guesses(X).probabilities
        names = list(self.model.domain.class_var.values)
        return spread(self.model(X, Model.Probs), names, self.domain.class_var)
