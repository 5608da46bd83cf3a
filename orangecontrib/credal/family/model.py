"""The model of any family: the core's state, with the names of its features and classes."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, TypeVar

import numpy as np
from Orange.data import Table

from ..core.common.arrays import NON_MAR, Floats, Ints
from ..core.common.progress import Progress, no_progress
from ..core.counting.codes import Codes, as_mar, features_with
from ..core.credal.family import Family
from ..core.network.precise import Precise
from ..data.classes import spread, true_classes
from ..data.encoding import Encoder
from ..data.marks import Mark
from ..data.matching import aligned
from ..data.notices import notify
from ..data.words import quoted
from ..interface.memo import once
from ..interface.model import Guesses, MatchedModel
from ..interface.parameters import Parameter, checked_params
from ..interface.saving import check_format

_T = TypeVar("_T")


def without_marks(codes: Codes, encoder: Encoder, name: str) -> Codes:
    """Return the codes with all gaps as MAR, naming the features whose marks that ignores."""
    if not len(marked := np.flatnonzero(features_with(codes, NON_MAR))):
        return codes
    notify(
        f"{name} takes all gaps as missing at random, and ignores the nonMAR marks of "
        f"{quoted(encoder.features[j].name for j in marked)}. NCC and TANC use them."
    )
    return as_mar(codes)


class FamilyModel(MatchedModel):
    """Calling a model gives the precise counterpart, so that Orange's own widgets work."""

    FAMILY: ClassVar[Family[Any]]
    PARAMETERS: ClassVar[tuple[Parameter, ...]]
    #: The version of what `__getstate__` returns.
    FORMAT: ClassVar[int] = 1

    def __init__(
        self, encoder: Encoder, state: Any, classes: Ints, params: dict[str, Any], name: str
    ) -> None:
        super().__init__(encoder.domain, encoder.original)
        self.name, self.params = name, params
        self.original_data = None
        self.used_vals = [classes]
        self._encoder, self._state = encoder, state
        self._class_names = [self.domain.class_var.values[c] for c in classes]
        #: What was built from the state, and the parameters that it was built with.
        self._parts: dict[str, Any] = {}
        self._built_with = deepcopy(params)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.name}' {self.params}>"

    @property
    def empty_classes(self) -> tuple[str, ...]:
        """The declared classes that were left out for having no training rows."""
        kept = set(self._class_names)
        return tuple(value for value in self.domain.class_var.values if value not in kept)

    @property
    def unused_features(self) -> tuple[str, ...]:
        """The features with a single value, such as numeric ones with no informative cut."""
        return tuple(v.name for v in self.domain.attributes if len(v.values) < 2)

    def _current_params(self) -> dict[str, Any]:
        """Return the checked parameters. A script may have changed `params` since the last call."""
        if self.params != self._built_with:
            if unknown := set(self.params) - {p.name for p in self.PARAMETERS}:
                raise ValueError(f"{self.name} has no parameter {quoted(sorted(unknown))}.")
            params = checked_params(self.PARAMETERS, self.params)
            for name in (p.name for p in self.PARAMETERS if p.needs_fit):
                if params.get(name) != self._built_with.get(name):
                    raise ValueError(f"{name} cannot change in a fitted model. Fit a new one.")
            self._parts, self._built_with = {}, params
        return self._built_with

    def _part(self, name: str, build: Callable[[Any, dict[str, Any]], _T]) -> _T:
        """Return what `build` makes of the state and the parameters, made once while they last."""
        params = self._current_params()
        if name not in self._parts:
            self._parts[name] = build(self._state, params)
        return self._parts[name]

    @property
    def _precise(self) -> Precise:
        return self._part("precise", self.FAMILY.precise)

    def _codes(self, data: Table) -> Codes:
        codes = once(self._encoder, data, self._encoder.encode)
        return codes if self.FAMILY.uses_marks else without_marks(codes, self._encoder, self.name)

    def _probabilities(self, codes: Codes) -> Floats:
        own = self._precise.probabilities(codes)
        return spread(own, self._class_names, self.domain.class_var)

    def _guesses(self, data: Table) -> Guesses:
        probabilities = self._probabilities(self._codes(data))
        return Guesses(probabilities.argmax(axis=1), probabilities)

    def predict(self, X: Floats) -> Floats:
        return self._probabilities(self._encoder.encode_array(X))

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        X = aligned(data, self.original_domain, self.domain.attributes).X
        targets = true_classes(self.domain.class_var, data)
        progress_callback(1)
        y = np.where(targets < 0, np.nan, targets)
        return Table.from_numpy(self.domain, X, y, ids=data.ids)

    def __getstate__(self) -> dict[str, Any]:
        """Keep plain data only: no training rows, and no private class that may move."""
        return {
            "format": self.FORMAT,
            "name": self.name,
            "params": dict(self._current_params()),
            "original_domain": self.original_domain,
            "domain": self.domain,
            "marks": [tuple(mark) for mark in self._encoder.marks],
            "classes": self.used_vals[0],
            "counts": self.FAMILY.to_arrays(self._state),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_format(saved, self.FORMAT)
        marks = [Mark(*mark) for mark in saved["marks"]]
        encoder = Encoder(saved["original_domain"], saved["domain"], marks)
        state = self.FAMILY.from_arrays(saved["counts"])
        FamilyModel.__init__(self, encoder, state, saved["classes"], saved["params"], saved["name"])
