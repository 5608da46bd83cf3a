"""Makes an Orange learner and model of any family in the core, and saves the model."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table

from ..base.factors import Weights, among_own_classes
from ..base.learner import DeclaredLearner, SetLearner
from ..base.model import MatchedModel, matched_table
from ..base.parameters import Parameter, changed_params
from ..base.reading import Guesses, Reading
from ..core.common.arrays import NON_MAR, Floats, Ints
from ..core.common.progress import Progress, no_progress, part_of
from ..core.counting.codes import Codes, as_mar, features_with
from ..core.counting.counts import Counts
from ..core.credal.dominance import CredalClassifier
from ..core.credal.family import CredalFamily, Family
from ..core.discretization.mdl import mdl_cuts
from ..core.network.precise import Precise
from ..data.classes import spread
from ..data.encoding import Encoder
from ..data.frames import is_named_frame
from ..data.marks import USE_MARKS, Mark
from ..data.matching.sources import is_filled_in
from ..data.notices import notify
from ..data.training import encode_training
from ..data.words import quoted
from ..upgrades.pickles import format_of, upgraded


def without_marks(codes: Codes, encoder: Encoder, name: str) -> Codes:
    """Return the codes with all gaps as MAR, naming the features whose marks that ignores."""
    if not len(marked := np.flatnonzero(features_with(codes, NON_MAR))):
        return codes
    notify(
        f"{name} takes all gaps as missing at random, and ignores the nonMAR marks of "
        f"{quoted(encoder.features[j].name for j in marked)}. {USE_MARKS}"
    )
    return as_mar(codes)


@dataclass(frozen=True, eq=False)
class CodedModel:
    """A model as the core sees it. It also answers for coded rows that no table holds."""

    family: Any
    encoder: Encoder
    state: Any
    #: The names of the core's classes.
    classes: list[str]
    params: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds the classifiers again."""
        return CodedModel, (self.family, self.encoder, self.state, self.classes, self.params)

    @cached_property
    def precise(self) -> Precise:
        return self.family.precise(self.state, self.params)

    @cached_property
    def classifier(self) -> CredalClassifier:
        return self.family.build(self.state, self.params)

    @property
    def is_credal(self) -> bool:
        return isinstance(self.family, CredalFamily)

    @property
    def counts(self) -> Counts:
        return self.classifier.counts if self.is_credal else self.state

    def assuming_mar(self, features: Ints) -> CredalClassifier:
        """Return the classifier without these features' training marks."""
        return self.family.build(self.family.assuming_mar(self.state, features), self.params)

    def encode(self, table: Table, name: str) -> Codes:
        codes = self.encoder.encode(table)
        return codes if self.family.uses_marks else without_marks(codes, self.encoder, name)

    def declared(self, values: np.ndarray) -> np.ndarray:
        """Give the core's answers a column per declared class."""
        return spread(values, self.classes, self.encoder.domain.class_var)

    def probabilities(self, codes: Codes) -> Floats:
        return self.declared(self.precise.probabilities(codes))


class FamilyReading(Reading):
    def __init__(self, model: Model, table: Table, coded: CodedModel, codes: Codes) -> None:
        super().__init__(model, table)
        self.coded, self.codes = coded, codes

    @cached_property
    def averages_blanks(self) -> bool:  # type: ignore[override]
        return not any(map(is_filled_in, self.coded.encoder.features))

    @cached_property
    def guesses(self) -> Guesses:
        probabilities = self.coded.probabilities(self.codes)
        return Guesses(probabilities.argmax(axis=1), probabilities)

    def value_weights(self) -> Weights:
        coded, declared = self.coded, self.model.domain.class_var.values

        def weigh(rows: slice, a: Ints, b: Ints) -> Floats:
            return coded.precise.value_weights(np.asarray(self.codes[rows]), a, b)

        of_rows = among_own_classes(weigh, coded.classes, declared)
        return Weights(coded.encoder.features, of_rows, 16 * len(coded.encoder.features))

    def class_rows(self) -> Floats:
        return np.asarray(self.coded.declared(self.coded.counts.per_class[None])[0])

    def _of_rows(self, rows: Ints) -> Self:
        return type(self)(self.model, self.table[rows], self.coded, self.codes[rows])


class FamilyModel(MatchedModel):
    """Calling a model gives the precise counterpart, so that Orange's own widgets work."""

    FAMILY: ClassVar[Family[Any]]
    PARAMETERS: ClassVar[tuple[Parameter, ...]]
    #: The kind of saved object whose formats it has.
    SAVED_AS: ClassVar[str] = "model"

    def __init__(
        self, encoder: Encoder, state: Any, classes: Ints, params: dict[str, Any], name: str
    ) -> None:
        super().__init__(encoder.domain, encoder.original)
        self.name, self.params = name, params
        self.original_data = None
        self.used_vals = [classes]
        self._encoder, self._state = encoder, state
        names = [self.domain.class_var.values[c] for c in classes]
        self._built = CodedModel(self.FAMILY, encoder, state, names, deepcopy(params))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} '{self.name}' {self.params}>"

    @property
    def empty_classes(self) -> tuple[str, ...]:
        """The declared classes that were left out for having no training rows."""
        kept = set(self._built.classes)
        return tuple(value for value in self.domain.class_var.values if value not in kept)

    @property
    def unused_features(self) -> tuple[str, ...]:
        """The features with a single value, such as numeric ones with no informative cut."""
        return tuple(v.name for v in self.domain.attributes if len(v.values) < 2)

    @property
    def _coded(self) -> CodedModel:
        """Built with the checked parameters. A script may change `params` between two calls."""
        if self.params != self._built.params:
            params = changed_params(self.PARAMETERS, self.params, self._built.params, self.name)
            self._built = replace(self._built, params=params)
        return self._built

    def predict(self, X: Floats) -> Floats:
        if is_named_frame(X):
            return self._frame_guesses(X).probabilities
        return self._coded.probabilities(self._encoder.encode_array(X))

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        return matched_table(self, data, progress_callback)

    def __getstate__(self) -> dict[str, Any]:
        """Keep plain data only: no training rows, and no private class that may move."""
        return {
            "format": format_of(self.SAVED_AS),
            "name": self.name,
            "params": dict(self._coded.params),
            "original_domain": self.original_domain,
            "domain": self.domain,
            "marks": [tuple(mark) for mark in self._encoder.marks],
            "classes": self.used_vals[0],
            "counts": self.FAMILY.to_arrays(self._state),
            "profile": self._saved_profile(),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        saved = upgraded(self.SAVED_AS, saved)
        marks = [Mark(*mark) for mark in saved["marks"]]
        encoder = Encoder(saved["original_domain"], saved["domain"], marks)
        state = self.FAMILY.from_arrays(saved["counts"])
        FamilyModel.__init__(self, encoder, state, saved["classes"], saved["params"], saved["name"])
        self._load_profile(saved)


class FamilyLearner(DeclaredLearner):
    """Runs any preprocessors, then always cuts numeric features into intervals. Never imputes."""

    __returns__: ClassVar[type[FamilyModel]]

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> FamilyModel:
        family, params = self.__returns__.FAMILY, self.params
        keep_empty = params.get("keep_empty_classes", False)
        coding = part_of(progress, 0, 0.4)
        encoder, sample, classes = encode_training(rows, original, mdl_cuts, keep_empty, coding)
        if not family.uses_marks:
            sample = replace(sample, codes=without_marks(sample.codes, encoder, self.name))
        state = family.fit(sample, self._coded(params, encoder), part_of(progress, 0.4, 1))
        return self.__returns__(encoder, state, classes, params, self.name)

    def _coded(self, params: dict[str, Any], encoder: Encoder) -> dict[str, Any]:
        """Return the parameters with features as the core knows them: by index."""
        return params


class CredalLearner(FamilyLearner, SetLearner):
    """A learner whose models answer with the classes that the data cannot rule out."""

    caution_parameter = "s"
